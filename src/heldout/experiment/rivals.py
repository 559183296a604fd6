"""The rules that a study's models must beat, beside the constant."""

import numpy as np

from heldout.core.errors import InputError
from heldout.core.wording import listed, option, quoted
from heldout.data.dataset import Dataset
from heldout.data.series import Clock
from heldout.models.builtin import BUILT_IN, GIVEN
from heldout.models.candidates import Candidate

_FEWEST_TIMES = 3


def rules_for(dataset: Dataset, horizon: str | float | None) -> list[Candidate]:
    """Those that apply to these rows."""
    return [*_naive(dataset, horizon), *_given(dataset)]


def _naive(dataset: Dataset, horizon: str | float | None) -> list[Candidate]:
    roles, times = dataset.roles, dataset.times
    if times is None or roles.time is None or len(distinct := np.unique(times)) < _FEWEST_TIMES:
        return []

    from heldout.models.rules import seasons

    clock = Clock.of(times, dataset.is_dated)
    # Among many unnamed rows a time, such as a day's bookings, no class continues another.
    is_one = clock.is_regular and (not dataset.target.classes or len(distinct) == len(times))
    if not (roles.series or is_one):
        return []
    names, y = ["last_value"], dataset.target.values.astype(float)
    names += ["last_season"] * bool(seasons(clock, clock.steps(times), dataset.series, y))
    names += ["series_mean"] * bool(roles.series)
    given = {"time": roles.time, "series": roles.series, "horizon": horizon and str(horizon)}
    return [Candidate(name, name, params={k: v for k, v in given.items() if v}) for name in names]


def _given(dataset: Dataset) -> list[Candidate]:
    if (name := dataset.roles.baseline) is None:
        return []
    return [
        Candidate(f"{name} column" if name in BUILT_IN else name, GIVEN, params={"column": name})
    ]


def check_given(dataset: Dataset) -> None:
    """That the column of `baseline` holds predictions of this target."""
    if (name := dataset.roles.baseline) is None:
        return

    from heldout.models.rules import holds_scores

    cells, task = dataset.frame[name].drop_nulls(), dataset.target.task
    is_usable = cells.dtype.is_numeric()
    if task.classes and not holds_scores(cells, task):
        is_usable = 2 * int(task.is_known(task.encode(cells)).sum()) > len(cells)
    if not (is_usable and len(cells)):
        wanted = f"the classes {listed(task.classes)}" if task.classes else "amounts"
        wanted += f", or scores for {quoted(task.positive)}" * bool(task.positive)
        raise InputError(
            f"{option('baseline', name)} must hold a rule's predictions: {wanted}. "
            "Name another column."
        )
