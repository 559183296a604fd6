"""Text without the differences that cannot be seen."""

from unicodedata import normalize

import polars as pl

_WIDE_SPACES = "\u00a0\u2007\u2009\u202f\u3000"
PADDING = " \t\r\n\0\x1a\u200b\ufeff" + _WIDE_SPACES


def tidy(text: pl.Series) -> pl.Series:
    """Cells without padding, and with one spelling of each accent and of the space."""
    text = text.str.strip_chars(PADDING)
    if text.str.len_bytes().sum() == text.str.len_chars().sum():
        return text
    return text.str.normalize("NFC").str.replace_all(f"[{_WIDE_SPACES}]", " ")


def tidy_name(name: str) -> str:
    """A column's name, likewise, and on one line."""
    name = normalize("NFC", name.strip(PADDING))
    return " ".join(name.translate(dict.fromkeys(map(ord, _WIDE_SPACES), " ")).splitlines())


def is_blank(cell: pl.Expr) -> pl.Expr:
    return cell.is_null() | (cell.str.strip_chars() == "")
