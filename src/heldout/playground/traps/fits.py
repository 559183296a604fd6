"""Traps in reading training error against validation error."""

from collections.abc import Sequence
from operator import attrgetter

import numpy as np

import heldout
from heldout.core.arrays import Mask
from heldout.core.wording import number
from heldout.data.parts import TRAIN, VALIDATION
from heldout.models.polynomial import Polynomial
from heldout.playground import plots, wave
from heldout.playground.form import Form
from heldout.playground.plots import Axis, Plot
from heldout.playground.scene import Drawing, Tile
from heldout.playground.traps.lesson import lesson, squared_error, truth
from heldout.views.blocks import Text, Verdict
from heldout.views.theme import BLUE, GREY, INK, ORANGE

_RULES = {"train": "Training error", "gap": "Gap", "validation": "Validation error"}
_TRAIN, _VALIDATION, _TRUE = 0.25, 0.20, 0.27
_R_IN_STORY = 0.38
_DRAWS = 4_000
_POINTS = 10
_NOISE = 0.8


def _three_models(form: Form) -> Drawing:
    rule = form.choice("rule", "Choose the lowest", _RULES)
    held = form.slider("r", "R's validation error", _R_IN_STORY, (0.01, 0.5), 0.01)
    diagnosis = heldout.diagnose({"P": (0.40, 0.42), "Q": (0.12, 0.15), "R": (0.01, held)})
    chosen = min(diagnosis.models, key=attrgetter(rule))
    best = diagnosis[diagnosis.best]
    yield Tile("Your rule picks", chosen.name, chosen.label, GREY)
    yield Tile("Reported error", number(chosen.train), "on its own training rows", BLUE)
    yield truth(chosen.validation, "as the validation rows estimate it")
    moved = f"With R moved from the story's {_R_IN_STORY} to {held:g}: " * (held != _R_IN_STORY)
    if chosen.validation == best.validation:
        yield Verdict(f"{moved}{chosen.name} can be kept, as none does better on new rows.", "good")
    else:
        cost = number(chosen.validation - best.validation)
        yield Verdict(
            f"{moved}{best.name} does better on new rows, so that rule costs {cost} in error.",
            "warning",
        )
    lanes = np.arange(len(diagnosis.models))
    train, validation = np.array([(fit.train, fit.validation) for fit in diagnosis.models]).T
    yield Plot(
        "Training and validation error",
        "Lower is better. The line between them is the gap. Drag to move R.",
        Axis("error", 0, 0.52),
        Axis("model", 2.5, -0.5, names=[fit.name for fit in diagnosis.models]),
        [
            plots.rules(GREY, 3, x=train, x2=validation, y=lanes),
            plots.points("train", BLUE, "circle", 170, 1, x=train, y=lanes),
            plots.points("validation", ORANGE, "square", 170, 1, x=validation, y=lanes),
            plots.labels(
                x=((train + validation) / 2).clip(0.07, 0.44),
                y=lanes,
                text=[f"gap {fit.gap:.2f}, {fit.label}" for fit in diagnosis.models],
            ),
        ],
        drags="r",
        height=240,
    )


def _negative_gap(form: Form) -> Drawing:
    rows = form.size("rows", "Validation rows", 100, (20, 10_000))
    (fit,) = heldout.diagnose(train=_TRAIN, validation=_VALIDATION, rows=rows).models
    (bare,) = heldout.diagnose(train=_TRAIN, validation=_VALIDATION).models
    mistakes = np.random.default_rng(0).binomial(rows, _TRUE, _DRAWS)
    errors, times = np.unique(mistakes / rows, return_counts=True)
    lucky = errors <= _VALIDATION
    yield Tile(
        "Reported error", number(_VALIDATION), f"{-fit.gap:.2f} below the training error", ORANGE
    )
    yield truth(_TRUE, "of a simulated model with nothing wrong")
    yield Tile(
        "Draws this lucky",
        f"{times[lucky].sum() / _DRAWS:.1%}",
        f"{times[lucky].sum():,} of {_DRAWS:,} simulated validation parts",
        BLUE,
    )
    if fit.verdict == "negative_gap":
        yield Verdict(
            f"On {rows:,} rows the negative gap is beyond noise. Find its cause.", "warning"
        )
    else:
        yield Verdict(f"On {rows:,} rows the gap is within noise: luck alone can explain it.")
    yield Text(bare.advice)
    y = Axis("share of draws", 0, 1.1 * times.max() / _DRAWS, format=".1~%")

    def bars(name: str, colour: str, chosen: Mask) -> plots.Layer:
        middle, half = errors[chosen], 0.45 / rows
        return plots.boxes(
            name, colour, x=middle - half, x2=middle + half, y=0, y2=times[chosen] / _DRAWS
        )

    yield Plot(
        "What validation parts of this size report",
        "The model is the same each time. Only the rows differ.",
        Axis("validation error", 0, max(0.55, errors.max() + 0.5 / rows)),
        y,
        [
            bars("0.20 or lower", ORANGE, lucky),
            bars("higher", BLUE, ~lucky),
            plots.dashed("true error", INK, x=_TRUE),
            plots.rules(ORANGE, x=_VALIDATION),
            plots.labels(x=_VALIDATION, y=y.high, dy=-8, text="reported"),
        ],
    )


def _interpolation(form: Form) -> Drawing:
    degree = form.whole("degree", "Polynomial degree", _POINTS - 1, (1, _POINTS - 1))
    random = np.random.default_rng(form.seed(1, "bar"))
    own = np.linspace(-3.8, 3.8, _POINTS) + random.uniform(-0.2, 0.2, _POINTS)
    new = random.uniform(wave.GRID[0], wave.GRID[-1], 60)
    y, new_y = (wave.signal(x) + _NOISE * random.standard_normal(len(x)) for x in (own, new))
    model = Polynomial(degree).fit(own, y)
    train = squared_error(y, model.predict(own))
    validation = squared_error(new_y, model.predict(new))
    is_exact = degree + 1 == _POINTS
    yield Tile(
        "Reported error",
        "0.000" if is_exact else number(train),
        f"MSE on its {_POINTS} training points",
        BLUE,
    )
    trues = [wave.true_error(Polynomial(d).fit(own, y), _NOISE) for d in range(1, _POINTS)]
    yield truth(trues[degree - 1])
    yield Tile("Validation error", number(validation), f"MSE on {len(new)} new points", ORANGE)
    if is_exact:
        yield Verdict(f"It interpolates: {degree + 1} coefficients for {_POINTS} points.", "bad")
    else:
        yield Verdict(f"{degree + 1} coefficients for {_POINTS} points: it cannot hit them all.")
    yield Text(_against_exact(degree, trues))
    yield Plot(
        f"The fit of degree {degree}",
        "Look at what the curve does between the training points, and beyond them.",
        wave.X,
        Axis("y", -9, 9),
        [
            wave.signal_line(),
            wave.part_points(new, new_y, VALIDATION, 25),
            plots.line("fit", INK, x=wave.GRID, y=model.predict(wave.GRID)),
            wave.part_points(own, y, TRAIN, 150),
        ],
        height=340,
    )


def _against_exact(degree: int, trues: Sequence[float]) -> str:
    """`trues` are the true errors from degree 1 up. Which way they go depends on the points."""
    here, exact, best = number(trues[degree - 1]), number(trues[-1]), int(np.argmin(trues)) + 1
    lowest = f"On these points the true error is lowest at degree {best}: {number(min(trues))}."
    if degree == len(trues):
        return lowest
    way = "lower" if trues[degree - 1] < trues[-1] else "higher"
    compared = f"{here} here, {way} than the {exact}" if here != exact else "about the same as that"
    return f"The true error is {compared} of degree {len(trues)}. {lowest}"


THREE_MODELS = lesson(
    slug="three-models",
    name="P, Q or R",
    title="Three models, one to keep",
    story="Training and validation errors: P has 0.40 and 0.42, Q has 0.12 and 0.15, and R has "
    "0.01 and 0.38.",
    question="Which do you keep?",
    answers=["P, with the smallest gap", "Q, in between", "R, nearly perfect in training"],
    right=1,
    why="Only the error on new rows counts. The gap is for diagnosis: in the story P is evenly "
    "poor, so it underfits, and R has learnt its training rows by heart. Try each rule, and then "
    "change the story by moving R.",
    experiment=_three_models,
)

NEGATIVE_GAP = lesson(
    slug="negative-gap",
    name="Negative gap",
    title="Better on rows it has never seen?",
    story="A model's training error is 0.25, and its validation error is 0.20.",
    question="What does that show?",
    answers=["It could be luck, or a fault", "It generalises very well", "There must be a bug"],
    right=0,
    why="No model gains from not having seen a row. On few rows this is often luck; on many, the "
    "two parts were not measured alike. Add rows until luck runs out.",
    experiment=_negative_gap,
)

INTERPOLATION = lesson(
    slug="interpolation",
    name="Interpolation",
    title="A perfect score",
    story="A polynomial of degree 9 is fitted to 10 noisy points. Its training error is zero.",
    question="What does the zero say about new points?",
    answers=["They will fit closely too", "The data has no noise", "Nothing"],
    right=2,
    why="Ten coefficients can pass through any ten points, whatever their values, so the zero was "
    "certain before any data came. Lower the degree: the reported error can only rise, while the "
    "true one may go either way.",
    experiment=_interpolation,
)
