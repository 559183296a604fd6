"""Live Vega-Lite plots. Only `datasets` and `params` vary, so the browser compiles each once."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from heldout.core.arrays import Floats
from heldout.views.blocks import Spec
from heldout.views.theme import CONFIG, INK

_PADDING = {"left": 52, "right": 14, "top": 20, "bottom": 42}


@dataclass(frozen=True)
class Axis:
    """With `low` above `high`, it runs backwards."""

    title: str
    low: float
    high: float
    log: bool = False
    format: str = ",.10~r"
    ticks: Sequence[float] | None = None
    names: Sequence[str] = ()  # shown for the ticks 0, 1, 2 and so on
    whole: bool = False  # ticks fall on whole numbers
    mirrored: bool = False  # labels drop their sign

    def even(self, points: int) -> Floats:
        """Values from end to end, as far apart on the screen as each other."""
        ends = self.low, self.high
        return np.geomspace(*ends, points) if self.log else np.linspace(*ends, points)


@dataclass(frozen=True)
class Layer:
    """Marks of one look. Columns are channels (x, y, x2, y2, text, detail); scalars repeat."""

    mark: Spec
    columns: dict[str, Any]
    name: str = ""  # in the legend
    swatch: str = "line"


@dataclass(frozen=True)
class Plot:
    """`drags` names the slider that follows the pointer along the x axis."""

    title: str
    caption: str
    x: Axis
    y: Axis
    layers: Sequence[Layer] = field(repr=False)
    drags: str = ""
    height: int = 300

    @property
    def legend(self) -> list[Layer]:
        return [layer for layer in self.layers if layer.name and _rows(layer)]

    @property
    def spec(self) -> Spec:
        axes = {"x": self.x, "y": self.y}
        layers = [_layer(f"rows{at}", layer, axes) for at, layer in enumerate(self.layers)]
        for channel, axis in axes.items():
            first = next(layer["encoding"] for layer in layers if channel in layer["encoding"])
            first[channel] |= _guide(channel, axis)
        return {
            "config": CONFIG,
            "autosize": {"type": "none", "contains": "padding"},
            "padding": _PADDING,
            "height": self.height,
            "layer": layers,
            "params": [
                {"name": f"{channel}_ends", "value": sorted([float(axis.low), float(axis.high)])}
                for channel, axis in axes.items()
            ],
            "datasets": {f"rows{at}": _rows(layer) for at, layer in enumerate(self.layers)},
        }


def points(
    name: str, colour: str, shape: str = "circle", size: int = 55, opacity: float = 0.85, **at: Any
) -> Layer:
    mark = {"type": "point", "filled": True, "shape": shape, "size": size, "opacity": opacity}
    return Layer({**mark, "color": colour}, at, name, shape)


def line(
    name: str, colour: str, width: float = 2.5, opacity: float = 1, steps: bool = False, **at: Any
) -> Layer:
    mark = {"type": "line", "color": colour, "strokeWidth": width, "opacity": opacity}
    joints = {"strokeJoin": "round", "interpolate": "step-before" if steps else "linear"}
    return Layer({**mark, **joints, "order": False}, at, name)


def dashed(name: str, colour: str, **at: Any) -> Layer:
    """A line, or with only `x` or only `y`, a rule across the plot."""
    kind = "line" if at.keys() >= {"x", "y"} else "rule"
    mark = {"type": kind, "color": colour, "strokeWidth": 1.5, "strokeDash": [5, 4]}
    return Layer(mark, at, name, "dashed")


def rules(colour: str, width: float = 2, opacity: float = 1, **at: Any) -> Layer:
    return Layer({"type": "rule", "color": colour, "strokeWidth": width, "opacity": opacity}, at)


def band(name: str, colour: str, **at: Any) -> Layer:
    return Layer({"type": "area", "color": colour, "opacity": 0.16}, at, name, "band")


def boxes(name: str, colour: str, opacity: float = 0.85, **at: Any) -> Layer:
    return Layer({"type": "rect", "color": colour, "opacity": opacity}, at, name, "square")


def labels(align: str = "center", dx: int = 0, dy: int = -14, **at: Any) -> Layer:
    mark = {"type": "text", "color": INK, "fontSize": 12, "align": align, "dx": dx, "dy": dy}
    return Layer({**mark, "clip": False}, at)


def handle(x: float, y: Axis) -> list[Layer]:
    """The line and knob that show where a plot can be dragged."""
    knob = {"type": "point", "filled": True, "size": 150, "opacity": 1, "clip": False}
    return [rules(INK, 1.5, x=x), Layer({**knob, "color": INK}, {"x": x, "y": y.high})]


def _layer(data: str, layer: Layer, axes: dict[str, Axis]) -> Spec:
    kinds = dict.fromkeys(axes, "quantitative") | {"text": "nominal", "detail": "nominal"}
    encoding = {
        channel: {"field": channel} | ({"type": kinds[channel]} if channel in kinds else {})
        for channel in layer.columns
    }
    mark = {"clip": True, "aria": False, **layer.mark}
    return {"data": {"name": data}, "mark": mark, "encoding": encoding}


def _guide(channel: str, axis: Axis) -> Spec:
    scale = {"type": "log" if axis.log else "linear", "domain": {"expr": f"{channel}_ends"}}
    shown: Spec = {"title": axis.title, "format": axis.format, "labelOverlap": True}
    if axis.ticks is not None:
        shown |= {"values": list(axis.ticks), "tickCount": len(axis.ticks)}
    if axis.whole:
        shown["tickMinStep"] = 1
    if axis.names:
        shown["values"] = list(range(len(axis.names)))
        shown["labelExpr"] = f"{list(axis.names)}[datum.value]"
    if axis.mirrored:
        shown["labelExpr"] = "format(abs(datum.value), '" + axis.format + "')"
    if channel == "y":
        shown["titleX"] = 12 - _PADDING["left"]
    return {"scale": {**scale, "nice": False, "reverse": bool(axis.low > axis.high)}, "axis": shown}


def _rows(layer: Layer) -> list[Spec]:
    columns = np.broadcast_arrays(*map(np.atleast_1d, layer.columns.values()))
    rows = zip(*(column.ravel().tolist() for column in columns), strict=True)
    return [dict(zip(layer.columns, row, strict=True)) for row in rows]
