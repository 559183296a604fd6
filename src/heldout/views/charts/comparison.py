"""Estimates side by side, each a dot on its interval."""

from collections.abc import Sequence

from heldout.core.estimate import Measured
from heldout.views.blocks import Spec
from heldout.views.charts.predictions import short_names
from heldout.views.theme import BLUE, GREEN, GREY

MOST_ROWS = 25
_COLOURS = {"best": GREEN, "better": GREEN, "tied": BLUE, "worse": GREY}


def intervals(rows: Sequence[tuple[str, Measured, str]], title: str, mark: float | None) -> Spec:
    """A row for each (name, estimate, verdict or ""), with a dashed line at `mark`."""
    shown = [row for row in rows if row[1].value is not None][:MOST_ROWS]
    values = [
        {
            "name": name,
            "value": estimate.value,
            "low": estimate.low,
            "high": estimate.high,
            "verdict": kind,
        }
        for name, (_, estimate, kind) in zip(short_names([r[0] for r in shown]), shown, strict=True)
    ]
    kinds = [kind for kind in _COLOURS if any(row[2] == kind for row in shown)]
    scale = {"domain": kinds, "range": [_COLOURS[kind] for kind in kinds]}
    across = {"type": "quantitative", "title": title, "scale": {"zero": False, "padding": 10}}
    axis = {"title": None, "ticks": False, "domain": False, "labelPadding": 8}
    row = {
        "y": {"field": "name", "type": "nominal", "sort": None, "axis": axis},
        "color": {"field": "verdict", "type": "nominal", "scale": scale}
        if kinds
        else {"value": BLUE},
    }
    return {
        "width": 300,
        "height": {"step": 30 if len(shown) < 9 else 18},
        "data": {"values": values},
        "layer": [
            {
                "data": {"values": [] if mark is None else [{"value": mark}]},
                "mark": {"type": "rule", "color": GREY, "strokeDash": [4, 4]},
                "encoding": {"x": {"field": "value", **across}},
            },
            {
                "mark": {"type": "rule", "strokeWidth": 3, "strokeCap": "round", "opacity": 0.55},
                "encoding": {**row, "x": {"field": "low", **across}, "x2": {"field": "high"}},
            },
            {
                "mark": {"type": "circle", "size": 90, "opacity": 1},
                "encoding": {**row, "x": {"field": "value", **across}},
            },
        ],
    }
