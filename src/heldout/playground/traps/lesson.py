"""The shape of every trap: a question, a guess, and only then the experiment."""

from collections.abc import Callable, Sequence

from heldout.core.arrays import Floats
from heldout.core.estimate import Estimate
from heldout.core.wording import number
from heldout.data.task import Regression
from heldout.metrics.measure import measure
from heldout.metrics.predictions import Predictions
from heldout.playground.form import Button, Form
from heldout.playground.scene import Drawing, Scene, Tile
from heldout.stats.proportions import clopper_pearson
from heldout.views.blocks import Text
from heldout.views.theme import INK


def lesson(
    *,
    slug: str,
    name: str,
    title: str,
    story: str,
    question: str,
    answers: Sequence[str],
    right: int,
    why: str,
    experiment: Callable[[Form], Drawing],
) -> Scene:
    """`why` is fixed, so it may speak only of the story. What is on screen, `experiment` says."""

    def draw(form: Form) -> Drawing:
        keys = "abcd"[: len(answers)]
        guess = form.given.get("guess")
        buttons = (
            Button(answer, {"guess": key}, pressed=key == guess, mends=True)
            for key, answer in zip(keys, answers, strict=True)
        )
        form.buttons("guess", question, *buttons, place="question")
        if guess not in tuple(keys):
            yield Text("Make a guess, and the experiment appears here.", "quiet")
            return
        wrong = f"✗ Not quite.\nIn the story, the answer is “{answers[right]}”."
        mark = "✓ Right, for the story." if guess == keys[right] else wrong
        form.controls["guess"].hint = f"{mark}\n{why}"
        yield from experiment(form)

    return Scene(f"/traps/{slug}", name, title, [story], draw)


def truth(error: float, note: str = "on new rows: only a simulation knows it") -> Tile:
    return Tile("True error", number(error), note, INK)


def error_rate(mistakes: int, rows: int) -> Estimate:
    """With an interval even on one row, where `score` gives none: its width is the lesson."""
    rate = float(mistakes / rows)
    return Estimate(rate, *clopper_pearson(rate, rows, 0.95), "Clopper–Pearson", rows)


def squared_error(actual: Floats, predicted: Floats) -> float:
    measured = measure(Predictions(Regression(), actual, predicted), "mse", None)
    assert measured.value is not None, "a lesson always has rows"
    return measured.value
