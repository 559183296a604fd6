"""Charts of training against validation error."""

from collections.abc import Mapping, Sequence

from heldout.analysis.diagnosis import Diagnosis, Fit
from heldout.core.estimate import Measured
from heldout.experiment.errors import Point
from heldout.views.blocks import Spec
from heldout.views.theme import BLUE, GREY, INK, ORANGE

_MOST_POINTS = 200
_PARTS = ["train", "validation"]
_BY_PART: Spec = {
    "color": {"field": "part", "scale": {"domain": _PARTS, "range": [BLUE, ORANGE]}},
    "shape": {"field": "part", "scale": {"domain": _PARTS, "range": ["circle", "square"]}},
}


def gaps(diagnosis: Diagnosis, fits: Sequence[Fit]) -> Spec:
    """A row a model, with a line from its training error to its validation error."""
    x = {"field": "error", "type": "quantitative", "title": diagnosis.loss}
    y = {"field": "name", "type": "nominal", "sort": None, "title": None}
    return {
        "data": {"values": _points(fits)},
        "height": {"step": 30},
        "encoding": {"x": x, "y": y},
        "layer": [
            {"mark": {"type": "line", "color": GREY}, "encoding": {"detail": {"field": "name"}}},
            {
                "mark": {"type": "point", "filled": True, "size": 90, "opacity": 1},
                "encoding": _BY_PART,
            },
        ],
    }


def curve(
    points: Sequence[Fit | Point],
    loss: str,
    setting: str,
    marks: Mapping[str, str],
    estimates: Sequence[Measured] = (),
    *,
    close_up: bool = False,
) -> Spec:
    """Both errors against a setting or a step. `marks` maps a label to its setting.

    A `close_up` is half as wide, and its scale need not start at zero.
    """
    every = -(-len(points) // _MOST_POINTS)
    shown = [fit for at, fit in enumerate(points) if at % every == 0 or fit.name in marks.values()]
    names = [fit.name for fit in shown]
    errors = [error for fit in shown for error in (fit.train, fit.validation)]
    typical = sorted(errors)[len(errors) // 2]
    scale: Spec = {"domain": [0, 1.3 * max(errors) or 1]}
    if close_up:
        room = 0.2 * (max(errors) - min(errors)) + 0.01 * max(errors)
        scale = {"domain": [max(min(errors) - room, 0), max(errors) + room or 1]}
    if max(errors) > 30 * typical > 0:  # one exploding fit would flatten all the others
        scale = {"type": "log", "domain": [max(min(errors), typical / 1e3) / 2, 2 * max(errors)]}
    y = {"type": "quantitative", "title": loss, "scale": {**scale, "clamp": True}}
    band = [
        {"name": fit.name, "low": estimate.low, "high": estimate.high}
        for fit, estimate in zip(points, estimates, strict=False)
        if estimate.high is not None and fit.name in names
    ]
    labels = {name: " and ".join(k for k in marks if marks[k] == name) for name in marks.values()}
    pointers = {"values": [{"name": name, "label": label} for name, label in labels.items()]}
    axis = {"labelAngle": 0, "values": names[:: -(-len(names) // 20)], "labelOverlap": "greedy"}
    return {
        "width": 340 if close_up else 480,
        "height": 260,
        "config": {"legend": {"orient": "bottom"}},
        "data": {"values": _points(shown)},
        "encoding": {
            "x": {
                "field": "name",
                "type": "ordinal",
                "scale": {"domain": names},
                "title": setting,
                "axis": axis,
            }
        },
        "layer": [
            {
                "data": {"values": band},
                "mark": {"type": "area", "color": ORANGE, "opacity": 0.16},
                "encoding": {"y": {**y, "field": "low"}, "y2": {"field": "high"}},
            },
            {
                "mark": "line",
                "encoding": {"y": {**y, "field": "error"}, "color": _BY_PART["color"]},
            },
            {
                "mark": {"type": "point", "filled": True, "size": 45 if len(names) < 40 else 0},
                "encoding": {"y": {**y, "field": "error"}, **_BY_PART},
            },
            {"data": pointers, "mark": {"type": "rule", "color": GREY, "strokeDash": [4, 3]}},
            *(
                {
                    "data": {"values": [pointer]},
                    "mark": {"type": "text", "color": INK, "y": -7 - 14 * at, "fontSize": 12},
                    "encoding": {"text": {"field": "label"}},
                }
                for at, pointer in enumerate(pointers["values"])
            ),
        ],
    }


def _points(fits: Sequence[Fit | Point]) -> list[Spec]:
    return [
        {"name": fit.name, "part": part, "error": getattr(fit, part)}
        for fit in fits
        for part in _PARTS
    ]
