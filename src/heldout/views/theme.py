"""The look that all charts share, and the way from a chart to SVG."""

import json
import re
from threading import Thread

import vl_convert

from heldout.views.blocks import Spec

# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
BLUE = "#0072b2"
ORANGE = "#e69f00"
GREEN = "#009e73"
RED = "#d55e00"
PURPLE = "#cc79a7"
SKY = "#56b4e9"
GREY = "#8a919c"
INK = "currentColor"  # follows the page, light or dark

_NOT_XML = re.compile(r"\\u00[01].|\\[bf]|[\ud800-\udfff\ufffe\uffff]")  # as JSON spells them
# Long names often differ only at the end, so they are cut in the middle.
_SHORT = "replace(datum.label, /^(.{13}).{2,}(.{13})$/, '$1…$2')"
_WORDS = {"labelColor": INK, "titleColor": INK, "labelFontSize": 12, "titleFontSize": 12}
CONFIG: Spec = {
    "background": "transparent",
    "font": "Helvetica, Arial, sans-serif",
    "view": {"stroke": None, "continuousWidth": 320, "continuousHeight": 220},
    "axis": {
        **_WORDS,
        "labelExpr": _SHORT,
        "labelLimit": 0,
        "titleFontWeight": "normal",
        "domainColor": GREY,
        "tickColor": GREY,
        "gridColor": GREY,
        "gridOpacity": 0.2,
        "tickCount": 5,
    },
    "legend": {**_WORDS, "orient": "top", "title": None},
    "mark": {"color": BLUE},
    "text": {"color": INK},
    "range": {"category": [BLUE, ORANGE, GREEN, RED, PURPLE, SKY]},
}


def warm_up() -> None:
    """Start the chart engine on another core: it takes half a second, and needs no GIL."""
    Thread(target=svg, args=({"data": {"values": [{}]}, "mark": "point"},)).start()


def svg(spec: Spec) -> str:
    # These characters cannot stand in XML, and the chart engine aborts the process on them.
    text = json.dumps(spec, ensure_ascii=False).replace("\\\\", "\\u005c")
    safe = _NOT_XML.sub("\ufffd", text)
    return vl_convert.vegalite_to_svg(safe, config=CONFIG, allowed_base_urls=[])
