"""Text as the reader sees it: padding, the spellings of "no value", and a name's words."""

import re
from unicodedata import normalize

import polars as pl

_WIDE_SPACES = "\u00a0\u2007\u2009\u202f\u3000"
_PADDING = " \t\r\n\0\x1a\u200b\ufeff" + _WIDE_SPACES
_SPREADSHEET_ERRORS = "#N/A #DIV/0! #VALUE! #REF! #NAME? #NUM! #NULL! #SPILL! #CALC! #ERROR! #NV"
_ANYWHERE = r"NA N/A n/a ? NaN nan NULL null <NA> NaT \N"
_AMONG_VALUES = "none nil missing (null) n.a. -nan - -- – — . .."

# In any column, spelt exactly so: `Na` is sodium and `Nan` is a name.
NO_VALUE = frozenset(["", *_ANYWHERE.split(), *_SPREADSHEET_ERRORS.split()])
# Among numbers, dates or truth values, in any letter case.
NO_NUMBER = frozenset([*map(str.lower, NO_VALUE), *_AMONG_VALUES.split()])


def tidy(text: pl.Series) -> pl.Series:
    """Cells without padding, and with one spelling of each accent and of the space."""
    text = text.str.strip_chars(_PADDING)
    if text.str.len_bytes().sum() == text.str.len_chars().sum():
        return text
    return text.str.normalize("NFC").str.replace_all(f"[{_WIDE_SPACES}]", " ")


def tidy_name(name: str) -> str:
    """A column's name, likewise, and on one line."""
    name = normalize("NFC", name.strip(_PADDING))
    return " ".join(name.translate(dict.fromkeys(map(ord, _WIDE_SPACES), " ")).splitlines())


def is_blank(cell: pl.Expr) -> pl.Expr:
    return cell.is_null() | (cell.str.strip_chars() == "")


def words_of(name: str) -> list[str]:
    """The words in a column's name, however they are joined."""
    return [word.lower() for word in re.findall("[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]
