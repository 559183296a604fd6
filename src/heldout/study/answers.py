"""A fitted model's output for held-out rows, in the study's own classes."""

import numpy as np
import polars as pl

from heldout.core.errors import HeldoutError, InputError
from heldout.core.wording import listed, quoted
from heldout.data.task import Output, Task
from heldout.data.weights import read_weights
from heldout.models.model import Model, failure
from heldout.models.workers import Workers, quietly
from heldout.study.revision import Revision
from heldout.study.store import Store


def model_output(
    store: Store, revision: Revision, model: Model, name: str, frame: pl.DataFrame
) -> Output:
    """`frame` has the target, which only a rule with a horizon is shown, once it is old enough."""
    target, weight = revision.state.target, revision.state.settings.weight
    if lacking := [column for column in model.empty.columns if column not in frame]:
        raise InputError(f"{quoted(name)} needs {listed(lacking)}, which these rows lack.")
    try:
        if model.rolls:
            batches = (store.read_frame(look.table) for look in store.looks() if look.table)
            for rows in (revision.snapshot.dataset.frame, *batches, frame):
                weights = read_weights(rows[weight]) if weight and weight in rows else None
                model = model.knowing(rows, model.task.encode(rows[target]), weights)
        with quietly(Workers().threads_for(frame.height)):
            return model.output(frame.drop(target))
    except HeldoutError:
        raise
    except Exception as error:  # a user's model can raise anything
        raise InputError(
            f"{quoted(name)} failed on the test rows, and the look was not spent. {failure(error)}"
        ) from error


def recoded(output: Output, own: Task, wanted: Task, name: str) -> Output:
    """Another study's classes, or those of an earlier table, may be fewer or in another order."""
    if own.classes == wanted.classes:
        return output
    if strange := [label for label in own.classes if label not in wanted.classes]:
        raise InputError(
            f"{quoted(name)} predicts {listed(strange)}, and this study's classes are "
            f"{listed(wanted.classes)}. Spell them alike."
        )
    places = np.array([wanted.classes.index(label) for label in own.classes], np.int16)
    prediction = None if output.prediction is None else places[output.prediction]
    if output.scores is None:
        return Output(prediction)
    table = own.by_class(output.scores)
    scores = np.full((len(table), len(wanted.classes)), min(0.0, table.min()))
    scores[:, places] = table
    return Output(prediction, wanted.scores_from(scores))
