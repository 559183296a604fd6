"""The Diagnose scene's test: which rows have been looked at, and what each look said."""

import re
from collections.abc import Sequence
from dataclasses import astuple, replace
from typing import NamedTuple

import numpy as np

from heldout.core.wording import count
from heldout.data.parts import TEST, TRAIN, VALIDATION
from heldout.data.task import Regression
from heldout.metrics.measure import measure
from heldout.metrics.predictions import Predictions
from heldout.models.polynomial import Polynomial
from heldout.playground.form import Button, Form
from heldout.playground.scene import Drawing, Tile
from heldout.playground.scenes.degrees import DEGREES
from heldout.playground.wave import Wave, true_error
from heldout.views.blocks import Table, Text, Verdict
from heldout.views.theme import GREEN, GREY, RED

_MOST_LOOKS = 100  # an address has room for more
_FIELDS = ("degree", "samples", "noise", "seed", "validation", "test")


class Look(NamedTuple):
    """In an address it is its `_FIELDS`, such as `5*90*0.8*7*15*15`."""

    degree: int
    wave: Wave

    def __str__(self) -> str:
        values = self.degree, *astuple(self.wave)
        return "*".join(f"{value:.10f}".rstrip("0").rstrip(".") for value in values)

    @classmethod
    def ask(cls, form: Form) -> Look:
        degree = form.whole("degree", "Polynomial degree", 3, (DEGREES[0], DEGREES[-1]))
        return cls(degree, Wave.ask(form))

    def shared_rows(self, wave: Wave) -> int:
        """A seed fixes each row's x and its luck, whatever the samples, the noise or the shares."""
        if self.wave.seed != wave.seed:
            return 0
        then, now = (np.flatnonzero(own.parts == TEST) for own in (self.wave, wave))
        return len(np.intersect1d(then, now))

    def scored(self) -> tuple[Polynomial, Predictions]:
        model = Polynomial(self.degree).fit(*self.wave.rows(TRAIN, VALIDATION))
        x, y = self.wave.rows(TEST)
        return model, Predictions(Regression(), y, model.predict(x))


def ask_looks(form: Form, now: Look) -> list[Look]:
    """Declare the test's button, and return the looks at any of the present test rows."""
    entries = list(dict.fromkeys(re.findall(r"[\d.*]+", form.given.get("looks", ""))))
    looks = []
    for entry in entries:
        values = Form(dict(zip(_FIELDS, entry.split("*"), strict=False)))
        look = Look.ask(values)
        if values.valid and str(look) == entry and look.shared_rows(now.wave):
            looks.append(look)
    # The same model on the same rows would only say the same again.
    is_new = str(now) not in entries
    after = "_".join([*entries, *[str(now)] * is_new])
    is_open = is_new and len(entries) < _MOST_LOOKS
    button = Button("Test again" if looks else "Final test", {"looks": after}, final=True)
    form.buttons("final", "", replace(button, enabled=is_open), place="bar")
    if is_new and not is_open:
        form.controls["final"].hint = "Press Reset to start again."
    return looks


def tile(wave: Wave, looks: Sequence[Look]) -> Tile:
    rows = count(len(wave.rows(TEST)[0]), "row")
    if not looks:
        return Tile("Test MSE", "sealed", f"{rows} hidden until the final test", GREY)
    last = looks[-1]
    label, note = f"Test MSE of degree {last.degree}", "Refitted on train + validation."
    if last.wave != wave:
        note = f"From before the data changed: it used {last.shared_rows(wave)} of these {rows}."
    if len(looks) > 1:
        label, note = f"{label}, tainted", f"Look {len(looks)}. {note}"
    shown = Tile.of(label, measure(last.scored()[1], "mse"), RED if looks[1:] else GREEN, note)
    return replace(shown, is_result=True)


def taint(looks: Sequence[Look]) -> Drawing:
    yield Verdict("This number is tainted: you had already seen test rows.", "bad")
    yield Text(
        "Keep whichever look you like best, and the test rows have become a second validation "
        "part: the lowest of several noisy scores tends to be too low. Only the first look may be "
        "reported. Here a new seed buys fresh test rows; in real work you must collect them."
    )
    rows = []
    for number, look in enumerate(looks, 1):
        model, predictions = look.scored()
        errors = measure(predictions, "mse", None), true_error(model, look.wave.noise)
        name = f"{number}, {'first' if number == 1 else 'tainted'}"
        rows.append((name, look.degree, *errors, look.wave.samples))
    yield Table(["look", "degree", "test MSE", "true MSE", "samples"], rows, marked=0)
