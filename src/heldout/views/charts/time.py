"""Charts of scores over time."""

from collections.abc import Sequence

from heldout.core.estimate import Measured
from heldout.views.blocks import Spec
from heldout.views.theme import BLUE, GREY, ORANGE

Line = tuple[str, Sequence[Measured | None]]


def scores(steps: Sequence[str], lines: Sequence[Line], x_title: str, y_title: str) -> Spec:
    """A line a model over some steps. The first line's intervals are drawn too."""
    points = [
        {"step": step, "model": name, "value": score.value}
        | ({"low": score.low, "high": score.high} if name == lines[0][0] else {})
        for name, line in lines
        for step, score in zip(steps, line, strict=True)
        if score and score.value is not None
    ]
    values = [s.value for _, line in lines for s in line if s and s.value is not None] or [0.0]
    room = (max(values) - min(values)) * 0.35 or abs(values[0]) * 0.1 or 1
    domain = [max(min(values) - room, min(0, *values)), max(values) + room]
    y = {"type": "quantitative", "title": y_title, "scale": {"domain": domain, "clamp": True}}
    names = [name for name, _ in lines]
    colours = {"domain": names, "range": [BLUE, ORANGE, GREY][: len(names)]}
    colour = {"field": "model", "scale": colours, "title": None}
    axis = {"labelAngle": -30 if len(steps) > 4 else 0, "labelOverlap": "greedy"}
    x = {"field": "step", "type": "ordinal", "sort": list(steps), "title": x_title, "axis": axis}
    return {
        "width": 320,
        "height": 220,
        "data": {"values": points},
        "encoding": {"x": x},
        "layer": [
            {
                "mark": {"type": "rule", "color": BLUE, "opacity": 0.35, "strokeWidth": 3},
                "encoding": {"y": {**y, "field": "low"}, "y2": {"field": "high"}},
            },
            {"mark": "line", "encoding": {"y": {**y, "field": "value"}, "color": colour}},
            {
                "mark": {"type": "point", "filled": True, "size": 60, "opacity": 1},
                "encoding": {
                    "y": {**y, "field": "value"},
                    "color": colour,
                    "shape": colour | {"scale": {"domain": names}},
                },
            },
        ],
    }
