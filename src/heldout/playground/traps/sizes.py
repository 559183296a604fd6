"""Traps of size: a share is not a count, and precision grows with the square root of the rows."""

import numpy as np

import heldout
from heldout.core.wording import count, number
from heldout.playground import plots
from heldout.playground.form import Button, Form
from heldout.playground.plots import Axis, Plot
from heldout.playground.scene import Drawing, Tile
from heldout.playground.traps.lesson import error_rate, lesson, truth
from heldout.stats.sizes import rate_error, rate_margin
from heldout.views.blocks import Text, Verdict
from heldout.views.theme import BLUE, GREEN, INK, ORANGE

_TRUE = 0.30
_TABLES = ((2_000_000, 1), (1_000, 1), (40_000, 10))
_REPEATS = 25


def _shares(form: Form) -> Drawing:
    rows = form.size("rows", "Rows in the table", 2_000_000, (100, 10_000_000))
    share = form.whole("share", "Each held-out part, %", 1, (1, 25))
    seed = form.seed(4, "bar")
    tables = (
        Button(
            f"{n:,} at {s}%", {"rows": n, "share": s}, pressed=(n, s) == (rows, share), mends=True
        )
        for n, s in _TABLES
    )
    form.buttons("tables", "", *tables, place="bar")
    plan = heldout.plan(rows, ratios=(100 - 2 * share, share, share))
    test = plan.parts["test"]
    mistakes = np.random.default_rng(seed).binomial(test.rows, _TRUE, _REPEATS)
    rates = [error_rate(int(wrong), test.rows) for wrong in mistakes]
    yield Tile.of("Reported error", rates[0], ORANGE)
    yield truth(_TRUE)
    sizes = " / ".join(f"{size:,}" for size in plan.sizes.values())
    note = f"the parts hold {sizes}; the final refit uses {plan.refit:,}"
    yield Tile("Test rows", f"{test.rows:,}", note, GREEN)
    yield Verdict(
        f"A test part of {count(test.rows, 'row')} is {test.grade}: its standard error is at most "
        f"{number(test.standard_error)}.",
        "good" if test.grade in ("enough", "plenty") else "warning",
    )
    values, lows, highs = np.array([(one.value, one.low, one.high) for one in rates]).T
    luck = "Yours hits the truth exactly, by luck. " * bool(abs(values[0] - _TRUE) < 1e-9)
    yield Text(
        f"{luck}These {_REPEATS} tests of the same model report from {number(values.min())} to "
        f"{number(values.max())}. Redraw for other test rows."
    )
    repeats = np.arange(1, _REPEATS + 1)
    yield Plot(
        f"The same model on {_REPEATS} test parts of this size",
        "Each line is a 95% interval. In real work you get only the first.",
        Axis("test part", 0, _REPEATS + 1),
        Axis("error", min(0.2, *lows) - 0.02, max(0.4, *highs) + 0.02),
        [
            plots.dashed("true error", INK, y=_TRUE),
            plots.rules(ORANGE, x=repeats, y=lows, y2=highs),
            plots.points("reported error", ORANGE, size=35, x=repeats, y=values),
        ],
    )


def _root(form: Form) -> Drawing:
    rows = form.size("rows", "Test rows", 100, (10, 1_000_000))
    seed = form.seed(1, "bar")
    random = np.random.default_rng(seed)
    sizes = np.geomspace(10, 1e6, 250).round().astype(int)
    others = random.binomial(sizes, _TRUE) / sizes
    rate = error_rate(random.binomial(rows, _TRUE), rows)
    yield Tile.of("Reported error", rate, ORANGE)
    yield truth(_TRUE)
    formula = f"√({_TRUE} × {1 - _TRUE:g} / {rows:,})"
    yield Tile("Standard error", f"{rate_error(_TRUE, rows):.3g}", formula, BLUE)
    margins = np.array([rate_margin(_TRUE, size, 0.95) for size in sizes])
    y = Axis("reported error", 0, max(0.7, rate.value, *others))
    yield Plot(
        "The funnel narrows slowly",
        "Drag the line. Each small point is one test of the same model.",
        Axis("test rows (log scale)", 9, 1.1e6, True, "~s", [10**power for power in range(1, 7)]),
        y,
        [
            plots.band("about 95% of tests", BLUE, x=sizes, y=_TRUE - margins, y2=_TRUE + margins),
            plots.points("", BLUE, size=18, opacity=0.6, x=sizes, y=others),
            plots.dashed("true error", INK, y=_TRUE),
            *plots.handle(rows, y),
            plots.points("your test", ORANGE, "square", 140, 1, x=rows, y=rate.value),
        ],
        drags="rows",
    )


SHARES = lesson(
    slug="sizing",
    name="Sizing",
    title="Is 1% enough?",
    story="You have 2,000,000 rows, and a colleague splits them 98/1/1. Every tutorial that you "
    "remember held out at least a tenth.",
    question="Can 1% of the rows judge the model?",
    answers=["No: always hold out 10% or more", "Yes, on a table this large", "Yes, always"],
    right=1,
    why="A test's precision depends on how many rows it has, not on their share. Try the same 1% "
    "on a table of 1,000 rows.",
    experiment=_shares,
)

ROOT = lesson(
    slug="square-root",
    name="The 1/√n law",
    title="The price of one more digit",
    story="A model is wrong on 30% of new rows. Measured on 100 of them, its error wobbles by "
    "several points from one test to the next.",
    question="How many test rows make the wobble ten times smaller?",
    answers=["1,000", "10,000", "100,000"],
    right=1,
    why="The standard error falls with the square root of the rows, so each further digit costs a "
    "hundred times as many. Try 100, 10,000 and 1,000,000.",
    experiment=_root,
)
