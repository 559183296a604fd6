"""Charts of one model's predictions."""

from collections.abc import Sequence
from typing import Any

from heldout.core.wording import number
from heldout.metrics.curves import Benefit, Bin, Curve
from heldout.views.blocks import Spec
from heldout.views.theme import BLUE, GREY, INK, ORANGE, RED

_RULES = ["model", "flag everyone", "flag no one"]
_SIZE = {"width": 290, "height": 250}


def short_names(names: Sequence[str], longest: int = 18) -> list[str]:
    """Names that fit an axis and still differ from each other."""
    half = longest // 2  # settings of one model differ at the end
    cut = [name if len(name) <= longest else f"{name[: half - 1]}…{name[-half:]}" for name in names]
    return [f"{name} ({at + 1})" if cut.count(name) > 1 else name for at, name in enumerate(cut)]


def confusion_matrix(
    classes: Sequence[str], matrix: Sequence[Sequence[float]], shown: Sequence[int]
) -> Spec:
    """Rows predicted and columns actual, from a matrix by actual and then predicted class."""
    totals = [sum(row) for row in matrix]
    shown = shown[::-1] if len(matrix) == 2 else shown
    names = short_names([classes[at] for at in shown])
    cells = [
        {
            "actual": across,
            "predicted": down,
            "text": f"{amount:,}" if isinstance(amount, int) else number(amount),
            "share": amount / totals[actual] if amount else 0,
            "hit": actual == predicted,
        }
        for across, actual in zip(names, shown, strict=True)
        for down, predicted in zip(names, shown, strict=True)
        for amount in [matrix[actual][predicted]]
    ]
    axis = {"ticks": False, "domain": False, "labelPadding": 6}
    top = {**axis, "orient": "top", "labelAngle": 0 if len("".join(names)) < 36 else -40}
    colours = {"domain": [True, False], "range": [BLUE, RED]}
    return {
        **_SIZE,
        "data": {"values": cells},
        "encoding": {
            "x": {"field": "actual", "type": "nominal", "sort": None, "axis": top},
            "y": {"field": "predicted", "type": "nominal", "sort": None, "axis": axis},
        },
        "config": {"scale": {"bandPaddingInner": 0.05}},
        "layer": [
            {
                "mark": {"type": "rect", "cornerRadius": 4},
                "encoding": {
                    "color": {"field": "hit", "type": "nominal", "scale": colours, "legend": None},
                    "opacity": {
                        **_number("share"),
                        "scale": {"domain": [0, 1], "range": [0.05, 0.6]},
                        "legend": None,
                    },
                },
            },
            {
                "mark": {"type": "text", "fontSize": max(8, 22 - 2 * len(shown))},
                "encoding": {"text": {"field": "text"}},
            },
        ],
    }


def roc(curves: Sequence[Curve], at: tuple[float, float] | None = None) -> Spec:
    """`at` marks a threshold, as (false positive rate, recall)."""
    lines = [[(0.0, 0.0), *((p.false_positive_rate, p.recall) for p in c.points)] for c in curves]
    layers = [_guide((0, 0), (1, 1)), *_lines(curves, lines, "linear"), _dot(at)]
    return _unit_square("false positive rate", "recall", layers)


def precision_recall(curves: Sequence[Curve], at: tuple[float, float] | None = None) -> Spec:
    """`at` marks a threshold, as (recall, precision). The steps are those of average precision."""
    lines = [
        [(0.0, c.points[0].precision), *((p.recall, p.precision) for p in c.points)] for c in curves
    ]
    chance = [_guide((0, c.prevalence), (1, c.prevalence)) for c in curves if len(curves) == 1]
    return _unit_square(
        "recall", "precision", [*chance, *_lines(curves, lines, "step-before"), _dot(at)]
    )


def calibration(bins: Sequence[Bin]) -> Spec:
    rule = {"type": "rule", "strokeWidth": 2, "opacity": 0.45, "color": BLUE}
    layers = [_guide((0, 0), (1, 1)), *_binned(bins, rule)]
    return _unit_square("predicted probability", "observed share", layers)


def net_benefit(curve: Sequence[Benefit], at: float | None) -> Spec:
    """`at` marks a threshold. Losses are cut off, as flagging everyone soon falls off any scale."""
    top = max(max(point.model, point.everyone) for point in curve) or 1
    ends = sorted([-abs(top) / 4, abs(top) * 1.05])
    values = [
        {"x": threshold, "y": benefit, "rule": rule}
        for threshold, model, everyone in curve
        for rule, benefit in zip(_RULES, (model, everyone, 0), strict=True)
    ]
    colours = {"domain": _RULES, "range": [BLUE, ORANGE, GREY]}
    lines = {
        "data": {"values": values},
        "mark": {"type": "line", "strokeWidth": 2.2, "clip": True},
        "encoding": {"color": {"field": "rule", "type": "nominal", "scale": colours}},
    }
    return {
        **_SIZE,
        "encoding": {
            "x": {**_number("x"), "title": "threshold probability", "axis": {"format": "~g"}},
            "y": {**_number("y"), "title": "net benefit", "scale": {"domain": ends, "nice": False}},
        },
        "layer": [_guide(*((at, end) for end in ends if at)), lines],
    }


def residuals(bins: Sequence[Bin]) -> Spec:
    band = {"type": "area", "opacity": 0.2, "color": BLUE}
    return {
        **_SIZE,
        "encoding": {
            "x": {**_number("x"), "title": "prediction", "scale": {"zero": False}},
            "y": {**_number("y"), "title": "truth − prediction"},
        },
        "layer": [_guide((bins[0].predicted, 0), (bins[-1].predicted, 0)), *_binned(bins, band)],
    }


def _number(field: str) -> dict[str, Any]:
    return {"field": field, "type": "quantitative"}


def _unit_square(across: str, up: str, layers: list[Spec]) -> Spec:
    unit = {"scale": {"domain": [0, 1]}, "axis": {"format": "~g"}}
    encoding = {
        "x": {**_number("x"), **unit, "title": across},
        "y": {**_number("y"), **unit, "title": up},
    }
    return {**_SIZE, "encoding": encoding, "layer": layers}


def _points(points: Sequence[tuple[float, float]]) -> dict[str, Any]:
    return {"values": [{"x": x, "y": y} for x, y in points]}


def _guide(*ends: tuple[float, float]) -> Spec:
    mark = {"type": "line", "color": GREY, "strokeDash": [4, 4], "strokeWidth": 1}
    return {"data": _points(ends), "mark": mark}


def _dot(at: tuple[float, float] | None) -> Spec:
    mark = {
        "type": "circle",
        "size": 130,
        "color": ORANGE,
        "opacity": 1,
        "stroke": INK,
        "strokeWidth": 1,
    }
    return {"data": _points([at] if at else []), "mark": mark}


def _lines(
    curves: Sequence[Curve], lines: list[list[tuple[float, float]]], shape: str
) -> list[Spec]:
    data = {
        "values": [
            {"class": name, "order": order, "x": round(x, 4), "y": round(y, 4)}
            for name, line in zip(short_names([c.name for c in curves]), lines, strict=True)
            for order, (x, y) in enumerate(line)
        ]
    }
    mark = {"type": "line", "interpolate": shape, "strokeWidth": 2.2, "strokeJoin": "round"}
    encoding: Spec = {"order": _number("order")}
    line = {"data": data, "mark": mark, "encoding": encoding}
    if len(curves) > 1:
        encoding["color"] = {
            "field": "class",
            "type": "nominal",
            "sort": None,
            "legend": {"columns": 2 if max(len(curve.name) for curve in curves) > 5 else 6},
        }
        return [line]
    area = {"type": "area", "interpolate": shape, "opacity": 0.12, "color": BLUE}
    under = {"y": {**_number("y"), "stack": None}}
    return [{"data": data, "mark": area, "encoding": under}, line]


def _binned(bins: Sequence[Bin], spread: Spec) -> list[Spec]:
    data = {
        "values": [{"x": b.predicted, "y": b.observed, "low": b.low, "high": b.high} for b in bins]
    }
    ends = {"y": _number("low"), "y2": {"field": "high"}}
    line = {"type": "line", "strokeWidth": 2, "point": {"size": 45, "color": BLUE}}
    return [{"data": data, "mark": spread, "encoding": ends}, {"data": data, "mark": line}]
