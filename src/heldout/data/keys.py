"""What a group or a time is read from.

A key is a column (`patient`), several columns (`site+patient`, `year+month+day`), or pieces of a
text (`file[:2]`). A column whose own name looks like one of these is simply that column.
"""

import re
from collections.abc import Sequence

import polars as pl

from heldout.core.errors import InputError
from heldout.core.wording import quoted
from heldout.data.calendar import in_order, moments
from heldout.files.columns import find_column, folded
from heldout.files.labels import label_text

LONGEST_KEY = 150  # in letters, as it is shown
_SLICED = re.compile(r"(.+)\[(-?\d{1,3}|-?\d{0,3}:-?\d{0,3})\]", re.DOTALL)
_PIECE = r"\p{L}*\d+|\p{L}+"  # `phon_R01S02.wav` is phon, R01, S02 and wav


def find_key(names: Sequence[str], wanted: str, role: str) -> str:
    """The key that `wanted` means, with its columns spelt as the table does."""
    if folded(str(wanted)) in map(folded, names):
        return find_column(names, wanted, role)
    if role != "time" and (sliced := _SLICED.fullmatch(str(wanted))):
        return f"{find_column(names, sliced[1], role)}[{sliced[2]}]"
    return "+".join(find_column(names, name, role) for name in str(wanted).split("+"))


def key_columns(key: str | None, names: Sequence[str]) -> list[str]:
    """The columns that a key reads."""
    if key is None or key in names:
        return [] if key is None else [key]
    sliced = _SLICED.fullmatch(key)
    return [sliced[1]] if sliced else key.split("+")


def group_values(frame: pl.DataFrame, key: str) -> pl.Series:
    if key in frame:
        return frame[key]
    if (sliced := _SLICED.fullmatch(key)) is None:
        cells = pl.DataFrame([label_text(frame[name]) for name in key.split("+")])
        return cells.select(pl.concat_str(pl.all(), separator="+").alias(key)).to_series()
    values = joined_pieces(pieces(label_text(frame[sliced[1]])), sliced[2]).alias(key)
    if not values.count():
        raise InputError(
            f"No value of {quoted(sliced[1])} has the pieces that {quoted(key)} asks for. "
            "Pieces are its words and numbers, counted from 0."
        )
    return values


def time_values(frame: pl.DataFrame, key: str) -> pl.Series:
    if key in frame:
        return in_order(frame[key])
    return moments([frame[name] for name in key.split("+")]).alias(key)


def pieces(text: pl.Series) -> pl.Series:
    return text.str.extract_all(_PIECE)


def joined_pieces(pieces: pl.Series, span: str) -> pl.Series:
    """The pieces that `span`, such as `1` or `:-1`, takes in Python. Null where there are none."""
    start, colon, stop = span.partition(":")
    if not colon:
        return pieces.list.get(int(start), null_on_oob=True)
    size = pl.first().list.len().cast(pl.Int64)
    low, high = (
        size if end is None else (size * (end < 0) + end).clip(0, size)
        for end in (int(start or 0), int(stop) if stop else None)
    )
    taken = pl.first().list.slice(low, (high - low).clip(0)).list.join("_")
    return pieces.to_frame().select(taken.replace("", None)).to_series()
