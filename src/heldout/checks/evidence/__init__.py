"""What detectors measure. Each kind is plain data, and is put into words only when shown."""

from heldout.checks.evidence.columns import (
    Bands,
    Cut,
    Dominant,
    Equal,
    Explains,
    Formula,
    Giveaway,
    Handover,
    Lookup,
    Operation,
    OutcomeDate,
    Recoded,
    Reliance,
    RowIds,
    SettlingValues,
    TellingCells,
)
from heldout.checks.evidence.measurement import Measurement, Recorded
from heldout.checks.evidence.parts import (
    ClassSize,
    HeldOutSize,
    MovedPredictions,
    OneClassTest,
    Shift,
)
from heldout.checks.evidence.rows import (
    Crossing,
    Dates,
    Entity,
    MadeUpRows,
    Order,
    RepeatedRows,
    UnrecognisedRows,
)

Evidence = (
    Recorded
    | (RepeatedRows | MadeUpRows | UnrecognisedRows | Entity | Dates | Order | Crossing | RowIds)
    | (Handover | Dominant)
    | (Shift | MovedPredictions | ClassSize | OneClassTest | HeldOutSize)
)

__all__ = [
    "Bands",
    "ClassSize",
    "Crossing",
    "Cut",
    "Dates",
    "Dominant",
    "Entity",
    "Equal",
    "Evidence",
    "Explains",
    "Formula",
    "Giveaway",
    "Handover",
    "HeldOutSize",
    "Lookup",
    "MadeUpRows",
    "Measurement",
    "MovedPredictions",
    "OneClassTest",
    "Operation",
    "Order",
    "OutcomeDate",
    "Recoded",
    "Recorded",
    "Reliance",
    "RepeatedRows",
    "RowIds",
    "SettlingValues",
    "Shift",
    "TellingCells",
    "UnrecognisedRows",
]
