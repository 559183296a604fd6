"""Traps where a random split puts a row's close relatives on the other side."""

import numpy as np
from scipy.spatial import KDTree

from heldout.core.arrays import Array, Floats
from heldout.core.wording import number
from heldout.data.parts import TEST, TRAIN
from heldout.playground import plots
from heldout.playground.form import Form
from heldout.playground.plots import Axis, Plot
from heldout.playground.scene import Drawing, Tile
from heldout.playground.traps.lesson import error_rate, lesson, squared_error, truth
from heldout.playground.wave import part_points
from heldout.splits.resampling import Resampling
from heldout.splits.rows import Rows
from heldout.views.theme import GREEN, INK, ORANGE

_FIRST_YEAR, _LAST_YEAR, _A_YEAR = 2019, 2023, 2_000
_RECENT = 400
_SPLITS = {"random": "By row", "group": "By patient"}
_PATIENTS, _NEW_PATIENTS, _SHOWN_PATIENTS = 400, 4_000, 20


def _shuffled_time(form: Form) -> Drawing:
    drift = form.slider("drift", "Drift a year", 2.5, (0, 4), 0.1)
    kind = form.choice("split", "Show the split", {"random": "Shuffled", "time": "By time"})
    rows = (_LAST_YEAR + 1 - _FIRST_YEAR) * _A_YEAR
    times = _FIRST_YEAR + (np.arange(rows + _A_YEAR // 2) + 0.5) / _A_YEAR
    y = drift * (times - _FIRST_YEAR) + np.random.default_rng(2).standard_normal(len(times))
    past, future = np.arange(rows), np.arange(rows, len(times))

    def predict(known: Array, asked: Array) -> Floats:
        """The mean of the known records that are nearest in time."""
        start = (known.searchsorted(asked) - _RECENT // 2).clip(0, len(known) - _RECENT)
        sums = np.r_[0, y[known].cumsum()]
        return np.asarray((sums[start + _RECENT] - sums[start]) / _RECENT)

    def error(known: Array, asked: Array) -> float:
        return squared_error(y[asked], predict(known, asked))

    splits = {
        name: Resampling(split=name, ratios="80/10/10").assign(Rows(rows, times=times[past]))
        for name in ("random", "time")
    }
    for name, label, colour in [
        ("random", "a shuffled split", ORANGE),
        ("time", "a split by time", GREEN),
    ]:
        parts = splits[name].parts
        estimate = error(past[parts != TEST], past[parts == TEST])
        yield Tile(f"Reported by {label}", number(estimate), "test MSE", colour)
    yield truth(error(past, future), "MSE in the next half year, after a refit on all rows")
    parts, shown = splits[kind].parts, past[::25]
    sizes = ", ".join(f"{size:,} {name}" for name, size in splits[kind].sizes.items())
    sparse = np.r_[past[::100], past[-1]]
    by_part = [shown[parts[shown] == part] for part in range(3)]
    yield Plot(
        "Shuffled: test rows sit among training rows"
        if kind == "random"
        else "By time: test rows come last",
        f"{sizes}; one in 25 is drawn. The model averages the {_RECENT} records nearest in time.",
        Axis("year", _FIRST_YEAR, _LAST_YEAR + 1, format="d", whole=True),
        Axis("outcome", -4, 4 + 5 * max(drift, 2.5)),
        [
            *(part_points(times[own], y[own], part, 30) for part, own in enumerate(by_part)),
            plots.line("model", INK, x=times[sparse], y=predict(past[parts != TEST], sparse)),
        ],
        height=340,
    )


def _patients(form: Form) -> Drawing:
    visits = form.whole("visits", "Visits a patient", 8, (1, 12))
    kind = form.choice("split", "Show the split", _SPLITS)
    random = np.random.default_rng(3)
    people = random.uniform(0, 1, (_PATIENTS + _NEW_PATIENTS, 2))
    ill = random.random(len(people)) < 0.2 + 0.6 * people[:, 0]
    patient = np.tile(np.arange(_PATIENTS), visits)
    readings = people[patient] + random.normal(0, 0.004, (len(patient), 2))

    def error(known: Array, asked: Floats, actual: Array) -> float:
        _, nearest = KDTree(readings[known]).query(asked)
        like: Array = patient[known].take(nearest)
        said: Array = ill.take(like)
        mistakes = np.count_nonzero(actual != said)
        return error_rate(int(mistakes), len(actual)).value

    splits = {
        name: Resampling(ratios="60/40").assign(Rows(len(patient), groups=groups)).parts
        for name, groups in [("random", None), ("group", patient)]
    }
    for name, label, colour in [
        ("random", "a split by row", ORANGE),
        ("group", "a split by patient", GREEN),
    ]:
        train, test = splits[name] == TRAIN, splits[name] == TEST
        estimate = error(train, readings[test], ill[patient[test]])
        seen = np.isin(patient[test], patient[train])
        note = f"{seen.sum():,} of {len(seen):,} test visits are by a patient seen in training"
        yield Tile(f"Reported by {label}", number(estimate), note, colour)
    new = slice(_PATIENTS, None)
    yield truth(
        error(splits[kind] == TRAIN, people[new], ill[new]), f"on {_NEW_PATIENTS:,} new patients"
    )
    visit = np.arange(len(patient)) // _PATIENTS + 1
    shown = {part: (patient < _SHOWN_PATIENTS) & (splits[kind] == part) for part in (TRAIN, TEST)}
    both = len(np.intersect1d(patient[splits[kind] == TRAIN], patient[splits[kind] == TEST]))
    where = f"{both} of the {_PATIENTS} patients are on both sides"
    yield Plot(
        f"{_SPLITS[kind]}: {where if both else 'each patient is on one side'}",
        f"A column a patient, for {_SHOWN_PATIENTS} of the {_PATIENTS}. The model copies the "
        "diagnosis of the most similar training visit.",
        Axis("patient", 0.3, _SHOWN_PATIENTS + 0.7),
        Axis("visit", 0.3, max(visits, 8) + 0.7, format="d", whole=True),
        [part_points(patient[own] + 1, visit[own], part, 90) for part, own in shown.items()],
    )


SHUFFLED_TIME = lesson(
    slug="shuffled-time",
    name="Shuffled time",
    title="Predicting the past",
    story="You have 2,000 records a year from 2019 to 2023, of an outcome that drifts. You shuffle "
    "them, split 80/10/10, and get a pleasing test error.",
    question="What will the error be in 2024?",
    answers=["Higher", "About the same", "Lower"],
    right=0,
    why="After shuffling, the model has seen the days before and after each test row. In use it "
    "will only ever know the past. Take the drift away, and the splits differ only by luck.",
    experiment=_shuffled_time,
)

PATIENTS = lesson(
    slug="patients",
    name="Repeated patients",
    title="The model that knows faces",
    story="Each of 400 patients visits a clinic eight times, with much the same readings each "
    "time. You split the visits at random, and the model gets nearly every test diagnosis right.",
    question="How will it do on new patients?",
    answers=["About as well", "A little worse", "Possibly little better than a coin"],
    right=2,
    why="It need only recognise a patient and recall the diagnosis, which is no help with a "
    "stranger. Go down to one visit each, and the leak is gone.",
    experiment=_patients,
)
