"""The data set that the scenes share: a sine wave with noise, split in three."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from heldout.core.arrays import Array, Floats
from heldout.data.parts import PART_NAMES
from heldout.models.polynomial import Polynomial
from heldout.playground import plots
from heldout.playground.form import Form, Place
from heldout.splits.resampling import Resampling
from heldout.splits.rows import Rows
from heldout.views.theme import BLUE, GREEN, GREY, ORANGE

COLOURS = (BLUE, ORANGE, GREEN)  # of train, validation and test
SHAPES = ("circle", "square", "triangle")
GRID = -4 * np.cos(np.linspace(0, np.pi, 91))  # closer at the ends, where polynomials swing
X = plots.Axis("x", -4.2, 4.2)


def signal(x: Floats) -> Floats:
    return 3 * np.sin(x)


def true_error(model: Polynomial, noise: float) -> float:
    """The MSE on endless new rows, which only a simulation can know."""
    x = np.linspace(GRID[0], GRID[-1], 4001)
    return float(np.mean((model.predict(x) - signal(x)) ** 2) + noise**2)


def part_points(x: Array, y: Array, part: int, size: int = 70) -> plots.Layer:
    return plots.points(PART_NAMES[part], COLOURS[part], SHAPES[part], size, x=x, y=y)


def signal_line() -> plots.Layer:
    return plots.dashed("true pattern", GREY, x=GRID[::2], y=signal(GRID[::2]))


@dataclass(frozen=True)
class Wave:
    """`validation` and `test` are percentages."""

    samples: int
    noise: float
    seed: int
    validation: int
    test: int

    @classmethod
    def ask(cls, form: Form, place: Place = "side") -> Wave:
        """Declare the data set's controls, with those that set the counts in `place`."""
        samples = form.whole("samples", "Samples", 90, (20, 300), place)
        noise = form.slider("noise", "Noise", 0.8, (0, 2), 0.05, "side")
        validation = form.whole("validation", "Validation %", 15, (5, 40), place)
        test = form.whole("test", "Test %", 15, (5, 40), place)
        wave = cls(samples, noise, form.seed(7), validation, test)
        form.controls["test"].hint = f"Training gets the rest: {wave.ratios}"
        return wave

    @property
    def ratios(self) -> str:
        return f"{100 - self.validation - self.test}/{self.validation}/{self.test}"

    @cached_property
    def points(self) -> tuple[Floats, Floats]:
        # A stream each, so that more samples add to the points already there.
        noises, places = np.random.default_rng(self.seed).spawn(2)
        x = places.uniform(GRID[0], GRID[-1], self.samples)
        return x, signal(x) + self.noise * noises.standard_normal(self.samples)

    @cached_property
    def parts(self) -> Array:
        return Resampling(ratios=self.ratios, seed=self.seed).assign(Rows(self.samples)).parts

    @property
    def y_axis(self) -> plots.Axis:
        reach = max(5.5, np.abs(self.points[1]).max() + 0.3)
        return plots.Axis("y", -reach, reach)

    def rows(self, *parts: int) -> tuple[Floats, Floats]:
        chosen = np.isin(self.parts, parts)
        return self.points[0][chosen], self.points[1][chosen]

    def scatter(self, part: int) -> plots.Layer:
        return part_points(*self.rows(part), part)
