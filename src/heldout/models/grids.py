"""A parameter and its values, as they are typed after `--vary`."""

import ast
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from heldout.core.errors import InputError
from heldout.core.wording import option

_RANGE_STEPS = 10


def parse_grid(text: str) -> dict[str, Sequence[Any]]:
    """`degree=1..18`, `depth=2..20:2`, `alpha=0.001..1000.0` or `kernel=rbf,linear`."""
    name, _, values = (part.strip() for part in text.partition("="))
    if whole := re.fullmatch(r"(-?\d{1,15})\.\.(-?\d{1,15})(?::([1-9]\d*))?", values):
        return {name: range(int(whole[1]), int(whole[2]) + 1, int(whole[3] or 1))}
    if ".." in values:
        ends = [_value(end) for end in values.split("..")]
        are_numbers = all(isinstance(end, int | float) and abs(end) < 1e300 for end in ends)
        if len(ends) == 2 and are_numbers:
            spaced: Any = np.geomspace if 0 < 100 * ends[0] <= ends[1] else np.linspace
            return {name: [float(f"{step:.3g}") for step in spaced(ends[0], ends[1], _RANGE_STEPS)]}
    elif name and values:
        return {name: [_value(text.strip()) for text in values.split(",")]}
    raise InputError(
        f"{option('vary', text)} is not a range. Write `rows`, or a parameter and its values: "
        "`degree=1..18`, `alpha=0.001..1000.0` or `max_depth=2,5,None`."
    )


def _value(text: str) -> Any:
    try:
        return ast.literal_eval(text)
    except ValueError, SyntaxError:
        return text
