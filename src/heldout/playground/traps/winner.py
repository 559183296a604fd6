"""The winner's curse."""

from functools import lru_cache
from itertools import islice

import numpy as np

from heldout.core.estimate import Estimate, Measured
from heldout.core.wording import number
from heldout.data.task import Binary
from heldout.metrics.predictions import Predictions
from heldout.metrics.rank import rank
from heldout.playground import plots
from heldout.playground.form import Form
from heldout.playground.plots import Axis, Plot
from heldout.playground.scene import Drawing, Tile
from heldout.playground.traps.lesson import lesson, truth
from heldout.views.blocks import Verdict
from heldout.views.theme import BLUE, GREEN, INK, ORANGE

_TRUE = 0.25
_MOST_MODELS = 50


def _best_of_many(form: Form) -> Drawing:
    tried = form.whole("models", "Models tried", _MOST_MODELS, (1, _MOST_MODELS))
    rows = form.size("rows", "Validation rows", 200, (50, 2_000))
    samples = dict(islice(_models(rows, form.seed(1, "bar")).items(), tried))
    comparison = rank(samples, "accuracy")
    errors = np.array([_as_error(comparison[name].estimate).value for name in samples])
    best = int(comparison.best)
    which = f"the best of {tried} models" if tried > 1 else "of the only model"
    yield Tile("Reported error", number(errors[best]), which, ORANGE)
    yield truth(_TRUE, "of every model here")
    yield Tile.of("Corrected for the picking", _as_error(comparison.corrected), GREEN)
    if tried == 1:
        yield Verdict(
            "With one model nothing is picked, so there is no curse: only luck, either way."
        )
    elif (short := round(_TRUE - errors[best], 9)) > 0:
        share = f"{100 * short / _TRUE:.2g}%"
        yield Verdict(
            f"The winner's error is understated by {number(short)}, or {share}.", "warning"
        )
    else:
        yield Verdict("This time, luck did not favour the winner.")
    y = Axis("validation error", min(0.12, errors.min() - 0.02), max(0.38, errors.max() + 0.02))
    yield Plot(
        "Equal models, unequal luck",
        "Drag the line to try more models or fewer.",
        Axis("model", 0, _MOST_MODELS + 1),
        y,
        [
            plots.dashed("true error", INK, y=_TRUE),
            plots.line(
                "best so far",
                ORANGE,
                1.5,
                x=np.arange(1, tried + 1),
                y=np.minimum.accumulate(errors),
            ),
            plots.points("a model", BLUE, x=np.arange(1, tried + 1), y=errors),
            *plots.handle(tried, y),
            plots.points(
                "the winner" * (tried > 1), ORANGE, "diamond", 240, 1, x=best + 1, y=errors[best]
            ),
        ],
        drags="models",
    )


@lru_cache(maxsize=4)
def _models(rows: int, seed: int) -> dict[str, Predictions]:
    """Kept, since predictions remember their metrics while the number tried is dragged."""
    wrong = np.random.default_rng(seed).random((_MOST_MODELS, rows)) < _TRUE
    actual = np.arange(rows) % 2 == 0
    return {str(at): Predictions(Binary(), actual, actual ^ own) for at, own in enumerate(wrong)}


def _as_error(accuracy: Measured) -> Estimate:
    assert isinstance(accuracy, Estimate)
    return accuracy.complement()


BEST_OF_MANY = lesson(
    slug="best-of-50",
    name="Best of 50",
    title="The winner's curse",
    story="You try 50 models on the same 200 validation rows. The best has an error of 0.18.",
    question="What should you expect of it on new rows?",
    answers=["Less than 0.18", "0.18", "More than 0.18"],
    right=2,
    why="Picking the lowest score picks good luck along with any skill, and the luck does not come "
    "again. Here all the models are equally good. This is why the test rows are kept apart.",
    experiment=_best_of_many,
)
