"""Numbers as people type them."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

Mark = Literal["point", "comma"]

LEADING_ZERO = "^0[0-9]"
# 1.234 or 1,234: a fraction in one country and a thousand in the next.
_TWO_WAYS = r"^[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}$"
EXACT_BELOW = 2.0**53

_LOOK_ALIKES = dict(zip("０１２３４５６７８９．，＋－−–’", "0123456789.,+---'", strict=True))
_BEGINNING = "^(?:[^A-Za-z0-9]|[A-Z]{1,3}[$ ])*[0-9０-９]|^[+-]?(?i:inf|infinity)$"
_CURRENCY = r"(?:US|R|A|C)?\p{Sc}|(?:USD|EUR|GBP|CHF|JPY|INR) "
_UNIT = rf"(?:{_CURRENCY})|%|°[CF]?|[mkµ]?g|[mck]m|m[ls]|lbs?| [\p{{L}}°][\p{{L}}/²³]*"
_WITH_UNIT = rf"^(?<sign>[-+(]?)(?<before>{_CURRENCY})? ?(?<digits>[-+.,0-9][-+.,' 0-9]*?)"
_WITH_UNIT += rf" ??(?<after>{_UNIT})?(?<close>\)?)$"


@dataclass(frozen=True)
class Numerals:
    """Cells spelt as Polars reads numbers, under each decimal mark; null where they are none."""

    point: pl.Series
    comma: pl.Series
    units: pl.Series


def numerals(text: pl.Series, *, known: bool = False) -> Numerals:
    """Read cells such as `(1,200.50)`, `12 kg` or `−3`.

    Cells that are all in brackets are labels, unless the column is `known` to hold numbers.
    """
    units = pl.Series(dtype=pl.String).extend_constant(None, len(text))
    if text.str.contains("[^-+.,0-9eE]|-$").any():
        parts = text.str.replace_many(_LOOK_ALIKES).str.extract_groups(_WITH_UNIT).struct.unnest()
        unit = pl.concat_str("before", "after", ignore_nulls=True).str.strip_chars()
        bare, units = parts.select(pl.concat_str("sign", "digits", "close"), unit.replace("", None))
        text = bare.fill_null(text).str.replace(r"^([0-9.,' ]+)-$", "-$1")
        if known or not text.str.starts_with("(").all():
            text = text.str.replace(r"^\(([0-9.,' ]+)\)$", "-$1")
    return Numerals(_spelt(text, ".", ","), _spelt(text, ",", "."), units)


def has_numbers(text: pl.Series) -> bool:
    """Whether any cell can be read as a number."""
    likely = text.filter(text.str.contains(_BEGINNING))
    return len(likely) > 0 and bool((read := numerals(likely)).point.count() or read.comma.count())


def _spelt(text: pl.Series, decimal: str, thousands: str) -> pl.Series:
    grouped = f"[1-9][0-9]{{0,2}}(?:[{thousands}][0-9]{{2}})*(?:[{thousands} '][0-9]{{3}})+"
    number = f"(?:{grouped}|[0-9]*)(?:[{decimal}][0-9]*)?(?:[eE][+-]?[0-9]+)?"
    bare = text.set(~text.str.contains(f"^[+-]?(?:{number}|(?i:inf|infinity))$"), None)
    bare = bare.str.replace_many({thousands: "", " ": "", "'": "", decimal: "."})
    return bare.set(to_floats(bare).is_null(), None)


def to_floats(text: pl.Series) -> pl.Series:
    return text.cast(pl.Float64, strict=False)


def to_numbers(text: pl.Series) -> pl.Series | None:
    """Integers if all are whole, else floats; None for whole numbers that neither holds exactly."""
    floats = to_floats(text)
    if (floats.abs() >= EXACT_BELOW).any() and text.str.contains(r"^[+-]?[0-9]+(\.0*)?$").all():
        whole = text.str.replace(r"\.0*$", "").cast(pl.Int64, strict=False)
        return whole if whole.null_count() == text.null_count() else None
    return narrowed(floats)


def narrowed(floats: pl.Series) -> pl.Series:
    """Integers if all are whole: 12.0 is how pandas and spreadsheets save 12."""
    exact = floats.dtype.is_float() and are_whole(floats, EXACT_BELOW)
    return floats.cast(pl.Int64) if exact else floats


def are_whole(floats: pl.Series, below: float = np.inf) -> bool:
    for part in (floats.head(100), floats):
        values = part.to_numpy()
        if np.count_nonzero((values == np.trunc(values)) & (np.abs(values) < below)) < part.count():
            return False
    return True


def table_mark(cells: pl.Series) -> Mark | None:
    """The decimal mark that a sample of a table's cells shows beyond doubt, if only one."""
    sure = cells.filter(~cells.str.contains(_TWO_WAYS))
    point = sure.str.contains(r"^[+-]?[0-9,]*\.[0-9]+$").any()
    comma = sure.str.contains(r"^[+-]?[0-9. ]*,[0-9]+$").any()
    return None if point == comma else "point" if point else "comma"
