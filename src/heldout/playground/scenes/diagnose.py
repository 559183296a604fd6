"""Scene 3: a polynomial's degree, the verdict on its fit, and a test that works once."""

import numpy as np

from heldout.core.arrays import Floats
from heldout.core.wording import number
from heldout.data.parts import TEST, TRAIN, VALIDATION
from heldout.metrics.measure import measure
from heldout.playground import plots
from heldout.playground.form import Form
from heldout.playground.plots import Axis, Plot
from heldout.playground.scene import Drawing, Scene, Tile
from heldout.playground.scenes import looks
from heldout.playground.scenes.degrees import DEGREES, FOLDS, Degrees, try_degrees
from heldout.playground.wave import GRID, Wave, X, signal_line
from heldout.views.blocks import Text, Verdict
from heldout.views.theme import BLUE, GREEN, INK, ORANGE, RED

_ERROR_TICKS = (0.001, 0.01, 0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50, 100)


def _draw(form: Form) -> Drawing:
    degree, wave = now = looks.Look.ask(form)
    folded = form.switch("folds", f"{FOLDS}-fold cross-validation")
    spent = looks.ask_looks(form, now)
    degrees = try_degrees(wave, folded)
    sweep, fit, by_round = degrees.sweep, degrees.sweep[degree], degrees.by_round(degree)

    word = fit.lean or fit.verdict.replace("_", " ")
    proof = "it leans that way; not proven" if fit.lean else f"at degree {degree}"
    yield Tile("Verdict", word, proof, GREEN if word == "good" else RED)
    parts = ("Training", "Validation"), degrees.predictions(degree), (BLUE, ORANGE)
    for name, predictions, colour in zip(*parts, strict=True):
        r2 = measure(predictions, "r2", None)
        yield Tile.of(f"{name} MSE", measure(predictions, "mse", None), colour, f"R² {r2}")
    yield looks.tile(wave, spent)
    if len(spent) > 1:
        yield from looks.taint(spent)
    yield _fit_plot(wave, degrees.curves(degree).clip(-50, 50), degree, revealed=bool(spent))
    yield _error_plot(degrees, degree)
    yield Verdict(f"Degree {degree}: {fit.label}.", "good" if fit.verdict == "good" else "warning")
    yield Text(f"{fit.reason} {fit.advice}")
    if folded:
        yield Text(
            f"One split wobbles: the {FOLDS} folds put this degree's validation MSE anywhere from "
            f"{number(by_round.min())} to {number(by_round.max())}. A single "
            "validation part is one such draw; together they use every row that is not sealed."
        )
    if sweep.best != sweep.recommended:
        yield Text(
            f"The lowest validation error is at degree {sweep.best}, but degree "
            f"{sweep.recommended} is simpler and within one standard error of it, so that is the "
            "one to take."
        )


def _fit_plot(wave: Wave, curves: Floats, degree: int, revealed: bool) -> Plot:
    rounds = len(curves)
    seen = [wave.scatter(TRAIN), wave.scatter(VALIDATION)]
    if rounds > 1:
        x, y = wave.rows(TRAIN, VALIDATION)
        seen = [plots.points("train and validation, in turn", BLUE, size=70, x=x, y=y)]
    look = (2.5, 1.0) if rounds == 1 else (1.5, 0.6)
    return Plot(
        f"The fit of degree {degree}",
        "It is fitted to the training points alone."
        if rounds == 1
        else "Each curve is fitted without a different fifth of the points.",
        X,
        wave.y_axis,
        [
            signal_line(),
            *seen,
            *([wave.scatter(TEST)] if revealed else []),
            plots.line("fit", INK, *look, x=GRID, y=curves, detail=np.arange(rounds)[:, None]),
        ],
    )


def _error_plot(degrees: Degrees, degree: int) -> Plot:
    sweep = degrees.sweep
    errors = np.array([(fit.train, fit.validation) for fit in sweep.models]).T
    # Exact and exploding fits run off the edges, so that they do not flatten the rest.
    low, high = max(errors.min(), 1e-3) / 1.5, min(errors.max() * 1.5, 100)
    y = Axis("MSE (log scale)", low, high, log=True, ticks=_ERROR_TICKS)
    train, validation = errors.clip(low / 9, high * 9)
    folds = np.array(list(map(degrees.by_round, DEGREES))).T.clip(low / 9, high * 9)
    folds = folds if len(folds) > 1 else folds[:0]

    def marker(label: str, name: str, colour: str, shape: str, size: int) -> plots.Layer:
        at, height = int(name), max(sweep[name].validation, low)
        return plots.points(f"{label}: {at}", colour, shape, size, 1, x=at, y=height)

    return Plot(
        "Error against degree",
        "Drag the line. Only the training error is sure to fall.",
        Axis("degree", 0.5, DEGREES[-1] + 0.5, ticks=[1, 3, 6, 9, 12, 15, 18]),
        y,
        [
            *plots.handle(degree, y),
            plots.line(
                "", ORANGE, 1, 0.5, x=DEGREES, y=folds, detail=np.arange(len(folds))[:, None]
            ),
            plots.line("", BLUE, x=DEGREES, y=train),
            plots.line("", ORANGE, x=DEGREES, y=validation),
            plots.points("train", BLUE, "circle", 35, 1, x=DEGREES, y=train),
            plots.points("validation", ORANGE, "square", 35, 1, x=DEGREES, y=validation),
            marker("recommended", sweep.recommended, GREEN, "diamond", 340),
            marker("lowest", sweep.best, INK, "triangle", 130),
        ],
        drags="degree",
    )


SCENE = Scene(
    "/diagnose",
    "Diagnose",
    "Too stiff, too loose, or about right",
    [
        "A curve that is too stiff misses the pattern, and is poor on every row: it underfits. One "
        "that is too loose chases the noise, and is good only on its training rows: it overfits.",
        "Move the degree and watch the two errors part. When you have made up your mind, run the "
        "final test. It works once.",
    ],
    _draw,
)
