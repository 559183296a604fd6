"""The trap of trusting one fold."""

import numpy as np

from heldout.core.arrays import Mask
from heldout.core.wording import number
from heldout.playground import plots
from heldout.playground.form import Form
from heldout.playground.plots import Axis, Plot
from heldout.playground.scene import Drawing, Tile
from heldout.playground.traps.lesson import error_rate, lesson, truth
from heldout.splits.resampling import Resampling
from heldout.splits.rows import Rows
from heldout.views.theme import BLUE, GREEN, INK, ORANGE

_ROWS = 1_000
_TRUE = 0.32
_STORY = (0.30, 0.34, 0.28, 0.32, 0.36)


def _mistakes(seed: int) -> Mask:
    """The rows that the model gets wrong: those of the story, or with a seed, a new sample's."""
    if seed:
        return np.random.default_rng(seed).random(_ROWS) < _TRUE
    wrong = np.zeros(_ROWS, bool)
    for (_, held), error in zip(
        Resampling(folds=len(_STORY)).fold_indices(Rows(_ROWS)), _STORY, strict=True
    ):
        wrong[np.random.default_rng(0).permutation(held)[: round(error * len(held))]] = True
    return wrong


def _folds(form: Form) -> Drawing:
    k = form.whole("folds", "Folds", len(_STORY), (2, 20))
    wrong = _mistakes(form.seed(0, "bar"))
    folds = Resampling(folds=k).fold_indices(Rows(_ROWS))
    errors = np.array([wrong[held].mean() for _, held in folds])
    overall = error_rate(int(wrong.sum()), _ROWS)
    yield Tile(
        "Reported by the best fold",
        number(errors.min()),
        f"the worst says {number(errors.max())}",
        ORANGE,
    )
    yield Tile.of("Reported by all folds", overall, GREEN)
    yield truth(_TRUE)
    rounds = np.arange(1, k + 1)
    edges = np.cumsum([0, *(len(held) for _, held in folds)])
    lanes = {"y": rounds - 0.4, "y2": rounds + 0.4}
    train, held = folds[0]
    yield Plot(
        "Every row is validated once",
        f"The first round trains on {len(train):,} rows and validates on the other {len(held):,}.",
        Axis("rows, sorted by fold", 0, _ROWS),
        Axis("round", k + 0.5, 0.5, format="d", whole=True),
        [
            plots.boxes("train", BLUE, 0.45, x=0, x2=_ROWS, **lanes),
            plots.boxes("validation", ORANGE, 1, x=edges[:-1], x2=edges[1:], **lanes),
        ],
    )
    yield Plot(
        "Each fold's error",
        "Smaller folds tend to scatter more. The error over all the rows stays the same.",
        Axis("round", 0.5, k + 0.5, format="d", whole=True),
        Axis("error", min(0.15, errors.min() - 0.02), max(0.5, errors.max() + 0.02)),
        [
            plots.line("all folds", GREEN, x=[0.5, k + 0.5], y=overall.value),
            plots.dashed("true error", INK, y=_TRUE),
            plots.points("one fold", ORANGE, "square", 90, 1, x=rounds, y=errors),
        ],
    )


FOLDS = lesson(
    slug="folds",
    name="Folds",
    title="Five folds, five answers",
    story="You cross-validate one model on 1,000 rows. Its five folds give errors of 0.30, 0.34, "
    "0.28, 0.32 and 0.36.",
    question="Which error do you report?",
    answers=["0.28, the best", "0.32, the mean", "0.36, to be safe"],
    right=1,
    why="The folds differ by the luck of their rows, and any one of them is what a single split "
    "might have told you. The mean uses every row once.",
    experiment=_folds,
)
