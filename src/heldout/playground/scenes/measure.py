"""Scene 2: a confusion matrix, its metrics, and a threshold over scores that fit it."""

from dataclasses import replace
from functools import lru_cache

import numpy as np
from scipy.special import expit, ndtri

from heldout.core.arrays import Floats
from heldout.data.parts import TRAIN, VALIDATION
from heldout.data.task import Binary
from heldout.metrics.evaluate import evaluate
from heldout.metrics.predictions import Predictions
from heldout.metrics.result import Score
from heldout.models.polynomial import Polynomial
from heldout.playground.form import Button, Form
from heldout.playground.plots import Axis
from heldout.playground.scene import Drawing, Scene
from heldout.playground.scenes.threshold import AREAS, Counts, explore
from heldout.playground.wave import Wave

_CELLS = ("True positives", "False positives", "False negatives", "True negatives")
_PRESETS = {
    "Balanced": Counts(45, 6, 5, 44),
    "Imbalanced": Counts(8, 12, 22, 958),
    "Never predicts positive": Counts(0, 0, 5, 95),
}
_MOST_IN_A_CELL = 100_000


def _draw(form: Form) -> Drawing:
    wave = Wave.ask(Form(form.given))  # the Split scene shows these controls
    cells = zip(Counts._fields, _CELLS, _PRESETS["Balanced"], strict=True)
    counts = Counts(*(form.whole(*cell, (0, _MOST_IN_A_CELL), "matrix", "cell") for cell in cells))
    threshold = form.slider("threshold", "Threshold", 0.5, (0, 1), 0.01)
    inverted = form.given.get("inverted") == "yes"

    def button(label: str, to: Counts, cut: float, flipped: bool, pressed: bool) -> Button:
        sets = {**to._asdict(), "threshold": f"{cut:g}", "inverted": "yes" if flipped else "no"}
        return Button(label, sets, pressed=pressed)

    presets = {**_PRESETS, "From the Split scene": _from_wave(wave)}
    form.buttons(
        "presets",
        "Presets",
        *(
            replace(button(name, to, 0.5, False, form.valid and to == counts), mends=True)
            for name, to in presets.items()
        ),
    )
    if counts == presets["From the Split scene"]:
        form.controls["presets"].hint = "A cubic fit predicts whether y > 0 on the validation rows."
    flip = counts.inverted(), 1 - threshold, not inverted
    form.buttons("invert", "", button("Invert the positive class", *flip, inverted))
    if not any(counts):
        form.controls["tp"].message = "The matrix needs at least one row."
        return
    scored = _scored(counts, inverted, wave.seed)
    assert scored.ranking is not None
    if form.valid and threshold != 0.5:
        _follow(form, Counts.at(scored.ranking, threshold))
    yield from explore(scored, threshold, Axis("score", 0, 1))


def _follow(form: Form, moved: Counts) -> None:
    """The cells show the counts at the threshold. Editing one makes them the matrix at 0.5."""
    for name, rows in moved._asdict().items():
        cell = form.controls[name]
        cell.value, cell.hint = str(rows), f"{float(cell.value):,.0f} at 0.5"
        cell.sets = {**moved._asdict(), "threshold": 0.5}


def _from_wave(wave: Wave) -> Counts:
    x, y = wave.rows(VALIDATION)
    said = Polynomial(3).fit(*wave.rows(TRAIN)).predict(x) > 0
    tn, fn, fp, tp = np.bincount(2 * said + (y > 0), minlength=4).tolist()
    return Counts(tp, fp, fn, tn)


@lru_cache(maxsize=8)
def _scored(counts: Counts, inverted: bool, seed: int) -> Score:
    """Made-up scores that give back `counts` at 0.5. Inverting mirrors the same rows' scores."""
    tp, fp, fn, tn = counts.inverted() if inverted else counts
    random = np.random.default_rng(seed)
    scores = np.concatenate([_bell(fn, tp, random), _bell(tn, fp, random)])
    truth = np.repeat([1, 0], [tp + fn, fp + tn])
    if inverted:
        truth, scores = 1 - truth, 1 - scores
    sample = Predictions(Binary(("negative", "positive")), truth, scores=scores)
    return evaluate(sample, metrics=AREAS)


def _bell(below: int, above: int, random: np.random.Generator) -> Floats:
    """One class's scores: a bell curve of log-odds, placed to put so many on each side of 0.5."""
    cut = (below + 0.5) / (below + above + 1)

    def spread(rows: int) -> Floats:
        return (np.arange(rows) + random.uniform(0.02, 0.98, rows)) / max(rows, 1)

    quantiles = np.concatenate([cut * spread(below), cut + (1 - cut) * spread(above)])
    return np.asarray(expit(1.2 * (ndtri(quantiles) - ndtri(cut))))


SCENE = Scene(
    "/measure",
    "Measure",
    "Four counts, five stories",
    [
        "A yes-or-no model can be right in two ways and wrong in two. Each metric divides some of "
        "those counts by others, so each hides something. Edit a count, or try a preset.",
        "Underneath, a model gives scores, and a threshold turns them into answers. The scores "
        "here are made up to match your matrix at 0.5. Move it to trade misses for false alarms.",
    ],
    _draw,
)
