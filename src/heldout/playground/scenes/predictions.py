"""Your data: a file of predictions, and its threshold."""

import math
from functools import lru_cache, partial
from pathlib import Path

import heldout
from heldout.core.errors import InputError
from heldout.core.wording import quoted
from heldout.data.classes import in_order
from heldout.files.labels import conventional_positive, label_text
from heldout.metrics.ranking import Ranking
from heldout.metrics.result import Score
from heldout.playground.form import Form
from heldout.playground.scene import Drawing, Scene
from heldout.playground.scenes.threshold import AREAS, Counts, explore
from heldout.playground.uploads import Uploads, read
from heldout.views.blocks import Table, Text, Verdict


def scene(uploads: Uploads) -> Scene:
    return Scene(
        "/data/predictions",
        "Explore predictions",
        "Your model's threshold",
        [
            "Bring a file from any framework, with a column of true classes (two of them) and a "
            "column of scores. Then see what each threshold would catch and what it would cost.",
            "The file goes only to the program on this machine, and is deleted when you stop it.",
        ],
        partial(_draw, uploads),
    )


def _draw(uploads: Uploads, form: Form) -> Drawing:
    path = uploads.ask(form, "Predictions")
    if path is None:
        yield Text("The metrics and curves of your file will appear here.", "quiet")
        return
    classes, numeric = _candidates(path)
    if not classes or not numeric or len({*classes, *numeric}) < 2:
        lacks = "column of numeric scores" if classes else "column with exactly two classes"
        form.controls["file"].message = f"This file has no {lacks}. Choose another."
        return
    truths = [name for name in classes if set(numeric) - {name}]
    truth = form.select("truth", "True class", truths, clears="score positive threshold")
    others = [name for name in numeric if name != truth]
    score = form.select("score", "Score", others, clears="threshold")
    known = score if score in classes[truth] else conventional_positive(classes[truth])
    positive = form.select("positive", "High scores mean", classes[truth], known or "", "Choose…")
    if not form.valid:
        return
    if not positive:
        yield Verdict(f"Which class do high values of {quoted(score)} stand for? Choose it.")
        return
    scored = _scored(path, truth, score, positive)
    assert scored.ranking is not None
    low, middle, high, step = _reach(scored.ranking)
    threshold = form.slider("threshold", "Threshold", middle, (low, high), step)
    yield from explore(scored, threshold, (low, high))
    tp, fp, fn, tn = Counts.at(scored.ranking, threshold)
    no, yes = scored.classes
    yield Table(
        ["", f"actually {yes}", f"actually {no}"],
        [[f"predicted {yes}", tp, fp], [f"predicted {no}", fn, tn]],
    )
    yield from (Text(remark, "warning") for remark in scored.remarks)
    yield Text("A threshold chosen here is tuned to these rows. Judge it on others.", "quiet")


@lru_cache(maxsize=2)
def _candidates(path: Path) -> tuple[dict[str, tuple[str, ...]], list[str]]:
    """The columns that could be the truth, with their classes, and those that could be scores."""
    frame = read(path)
    pairs = {c.name: label_text(c.drop_nulls().unique()) for c in frame if c.n_unique() <= 3}
    classes = {name: in_order(labels) for name, labels in pairs.items() if len(labels) == 2}
    numeric = [column for column in frame if column.dtype.is_numeric()]
    return classes, [c.name for c in sorted(numeric, key=lambda c: not c.dtype.is_float())]


@lru_cache(maxsize=4)
def _scored(path: Path, truth: str, score: str, positive: str) -> Score:
    return heldout.score(truth, scores=score, data=path, positive=positive, metrics=AREAS)


def _reach(ranking: Ranking) -> tuple[float, float, float, float]:
    """A slider's lowest, first and highest value and its step, all round numbers."""
    sides = ranking.positive.scores, ranking.negative.scores  # each is sorted
    least, most = min(float(side[0]) for side in sides), max(float(side[-1]) for side in sides)
    if least >= 0 and most <= 1:
        return 0, 0.5, 1, 0.001
    span = max(most - least, 1e-6 * max(abs(least), abs(most)))
    if not 1e-100 < span < 1e100:
        raise InputError("These scores are too large or too small to draw. Rescale them.")
    power = math.floor(math.log10(span)) - 2
    step = 10.0**power
    between = sum(float(side[len(side) // 2]) for side in sides) / 2
    low, middle, high = (
        round(math.floor(at / step) * step, -power) for at in (least, between, most + step)
    )
    return low, middle, high, step
