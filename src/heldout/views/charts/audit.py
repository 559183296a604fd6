"""The audit's chart."""

from collections.abc import Collection, Mapping

from heldout.views.blocks import Spec
from heldout.views.theme import BLUE, RED


def strength_bars(strengths: Mapping[str, float], suspects: Collection[str]) -> Spec:
    """A bar a column, with suspects set apart."""
    values = [
        {"column": name, "skill": max(0, skill), "kind": "suspect" if name in suspects else "other"}
        for name, skill in strengths.items()
    ]
    return {
        "data": {"values": values},
        "width": 420,
        "mark": "bar",
        "encoding": {
            "y": {"field": "column", "type": "nominal", "sort": None, "title": None},
            "x": {
                "field": "skill",
                "type": "quantitative",
                "title": "share of the target explained",
                "scale": {"domain": [0, 1]},
            },
            "color": {
                "field": "kind",
                "type": "nominal",
                "scale": {"domain": ["suspect", "other"], "range": [RED, BLUE]},
                "legend": {} if suspects else None,
            },
        },
    }
