"""A candidate's fit over the folds, and what is recorded of it."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

from heldout.experiment.errors import Curve
from heldout.experiment.fitting import FoldOutputs
from heldout.models.adapter import InputFormat
from heldout.models.complexity import Complexity


@dataclass(frozen=True)
class FitRecord:
    """What was fitted over the folds.

    Attributes
    ----------
    identity
        The candidate's digest; where that cannot be vouched for, with its predictions mixed in.
    data
        A digest of the rows, columns and folds.
    candidate
        The candidate's digest alone. Format 1 did not record it.
    encoded_because
        The error that it raised on the columns as they are.
    model
        Its class and parameters. Older studies did not record them.
    tuned
        The parameters that it chose for itself, which the final model takes.
    dropped_after
        The folds after which a race dropped it. It then has outputs for those alone.
    unweighted
        The rows have weights, and its `fit` takes none.
    """

    identity: str
    data: str
    columns: tuple[str, ...]
    input_format: InputFormat
    versions: dict[str, str]
    candidate: str | None = None
    encoded_because: str | None = None
    model: dict[str, Any] | None = None
    tuned: dict[str, Any] = field(default_factory=dict)
    complexity: Complexity | None = None
    curves: tuple[Curve, ...] = ()
    dropped_after: int | None = None
    unweighted: bool = False
    is_rule: bool = False

    @property
    def key(self) -> str:
        return fit_key(self.identity, self.data)


class CrossFit(NamedTuple):
    record: FitRecord
    outputs: FoldOutputs

    @property
    def is_whole(self) -> bool:
        return self.record.dropped_after is None


class FitCache(Protocol):
    def get(self, key: str, /) -> CrossFit | None: ...
    def __setitem__(self, key: str, fit: CrossFit, /) -> None: ...


def fit_key(identity: str, data: str) -> str:
    return f"{identity[:20]}{data[:20]}"
