"""Scene 3: a polynomial's degree, the verdict on its fit, and a test that works once."""

import re
from collections.abc import Sequence

import numpy as np

from heldout.core.arrays import Floats
from heldout.core.wording import count, number
from heldout.data.parts import TEST, TRAIN, VALIDATION
from heldout.data.task import Regression
from heldout.metrics.measure import measure
from heldout.metrics.predictions import Predictions
from heldout.models.polynomial import Polynomial
from heldout.playground import plots
from heldout.playground.form import Button, Form
from heldout.playground.plots import Axis, Plot
from heldout.playground.scene import Drawing, Scene, Tile
from heldout.playground.scenes.degrees import DEGREES, FOLDS, Degrees, try_degrees
from heldout.playground.wave import GRID, Wave, X, signal_line, true_error
from heldout.views.blocks import Table, Text, Verdict
from heldout.views.theme import BLUE, GREEN, GREY, INK, ORANGE, RED

_MOST_LOOKS = 40
_ERROR_TICKS = (0.001, 0.01, 0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50, 100)


def _draw(form: Form) -> Drawing:
    degree = form.whole("degree", "Polynomial degree", 3, (DEGREES[0], DEGREES[-1]))
    folded = form.switch("folds", f"{FOLDS}-fold cross-validation")
    wave = Wave.ask(form)
    looks = _ask_looks(form, wave, degree)
    degrees = try_degrees(wave, folded)
    sweep, fit, by_round = degrees.sweep, degrees.sweep[degree], degrees.by_round(degree)

    word = fit.lean or fit.verdict.replace("_", " ")
    proof = "it leans that way; not proven" if fit.lean else f"at degree {degree}"
    yield Tile("Verdict", word, proof, GREEN if word == "good" else RED)
    parts = ("Training", "Validation"), degrees.predictions(degree), (BLUE, ORANGE)
    for name, predictions, colour in zip(*parts, strict=True):
        r2 = measure(predictions, "r2", None)
        yield Tile.of(f"{name} MSE", measure(predictions, "mse", None), colour, f"R² {r2}")
    yield _test_tile(wave, looks)
    if len(looks) > 1:
        yield from _taint(wave, looks)
    yield _fit_plot(wave, degrees.curves(degree).clip(-50, 50), degree, revealed=bool(looks))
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


def _ask_looks(form: Form, wave: Wave, degree: int) -> list[int]:
    """The degrees that have been tested on these rows, from entries such as `1a2b3c4d.5`."""
    entries = re.findall(r"([0-9a-f]{8})\.([0-9]{1,2})", form.given.get("looks", ""))[:_MOST_LOOKS]
    looks = [int(tested) for tag, tested in entries if tag == wave.tag and int(tested) in DEGREES]
    own_first = sorted([*entries, (wave.tag, str(degree))], key=lambda entry: entry[0] != wave.tag)
    after = "_".join(map(".".join, own_first[:_MOST_LOOKS]))
    label = "Test again" if looks else "Final test"
    form.buttons("final", "", Button(label, {"looks": after}, final=True), place="bar")
    return looks


def _tested(wave: Wave, degree: int) -> tuple[Polynomial, Predictions]:
    model = Polynomial(degree).fit(*wave.rows(TRAIN, VALIDATION))
    x, y = wave.rows(TEST)
    return model, Predictions(Regression(), y, model.predict(x))


def _test_tile(wave: Wave, looks: Sequence[int]) -> Tile:
    if not looks:
        hidden = count(len(wave.rows(TEST)[0]), "row")
        return Tile("Test MSE", "sealed", f"{hidden} hidden until the final test", GREY)
    estimate = measure(_tested(wave, looks[-1])[1], "mse")
    if len(looks) > 1:
        return Tile.of(
            f"Test MSE of degree {looks[-1]}, tainted", estimate, RED, f"Look {len(looks)}."
        )
    refit = "Refitted on train + validation."
    return Tile.of(f"Test MSE of degree {looks[0]}", estimate, GREEN, refit)


def _taint(wave: Wave, looks: Sequence[int]) -> Drawing:
    yield Verdict("This number is tainted: you had already seen the test rows.", "bad")
    yield Text(
        "Keep whichever look you like best, and the test rows have become a second validation "
        "part: the lowest of several noisy scores tends to be too low. Only the first look may be "
        "reported. Here a new seed buys fresh test rows; in real work you must collect them."
    )
    rows = []
    for look, degree in enumerate(looks, 1):
        model, predictions = _tested(wave, degree)
        name = f"{look}, {'clean' if look == 1 else 'tainted'}"
        rows.append(
            (name, degree, measure(predictions, "mse", None), true_error(model, wave.noise))
        )
    yield Table(["look", "degree", "test MSE", "true MSE"], rows, marked=0)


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
