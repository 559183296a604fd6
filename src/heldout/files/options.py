"""How to read a file where the file alone cannot say."""

from dataclasses import dataclass, fields, replace
from typing import Literal, get_args, get_origin

from heldout.core.errors import InputError
from heldout.core.names import added_up
from heldout.core.wording import Advice, Option, listed, option


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """Each field is also a flag of every command that reads a file.

    Parameters
    ----------
    missing
        Text that means "no value" in this file, such as -200. Repeatable.
    not_missing
        Text that is a real value here, such as a class named NA. Repeatable.
    as_text
        A column to keep as text, however it looks. Repeatable.
    as_number
        A column of numbers, in which any word counts as missing. Repeatable.
    date_order
        How to read a date such as 01/02/2024.
    decimal
        The decimal mark, which settles a number such as 1,234.
    sheet
        The workbook's sheet, by name or by number from 1.
    no_header
        The first row is data. Columns are named column_1, column_2 and so on.
    header_line
        The line that holds the column names, from 1.
    rename_repeats
        Tell columns of one name apart as x, x_2, x_3.
    ragged
        Lines with too few or too many cells: fill short ones with missing values, or skip them.
    extra_rows
        Skip, or keep as data, a second header or a row of totals.
    separator
        The character between cells, or "tab".
    encoding
        The text encoding, such as cp1251 or shift_jis.
    """

    missing: tuple[str, ...] = ()
    not_missing: tuple[str, ...] = ()
    as_text: tuple[str, ...] = ()
    as_number: tuple[str, ...] = ()
    date_order: Literal["day-first", "month-first"] | None = None
    decimal: Literal["point", "comma"] | None = None
    sheet: str | None = None
    no_header: bool = False
    header_line: int | None = None
    rename_repeats: bool = False
    ragged: Literal["fill", "skip"] | None = None
    extra_rows: Literal["skip", "keep"] | None = None
    separator: str | None = None
    encoding: str | None = None

    def __post_init__(self) -> None:
        for field in fields(self):
            value = getattr(self, field.name)
            choices = get_args(next(iter(get_args(field.type)), None))
            if get_origin(field.type) is tuple:
                several = value if isinstance(value, list | tuple | set) else [value]
                object.__setattr__(self, field.name, tuple(map(str, several)))
            elif choices and value not in (None, *choices):
                raise InputError(f"{option(field.name)} must be {listed(choices, 'or')}.")


def laid_over(given: ReadOptions | None, known: ReadOptions) -> ReadOptions:
    """Earlier options with new ones added. Of two opposite options, the newer holds."""
    new = {name: value for name, value in vars(given or ReadOptions()).items() if value}
    for pair in (("missing", "not_missing"), ("as_text", "as_number")):
        added = [new.get(name, ()) for name in pair]
        for name, own, opposite in zip(pair, added, added[::-1], strict=True):
            new[name] = added_up(getattr(known, name), own, opposite)
    if new.get("no_header") or new.get("header_line"):
        known = replace(known, no_header=False, header_line=None)
    return replace(known, **new)


def advice(fact: str, fix: str, *options: tuple[str, ...], column: str | None = None) -> Advice:
    """A note whose `fix` has a `{}` for each option: a field of `ReadOptions`, and any value."""
    return Advice(
        fact, fix, tuple(Option(name, tuple(value), True) for name, *value in options), column
    )


def after_utf8(encoding: str | None) -> str | None:
    """The encodings to try on a later file, which may have been saved as UTF-8 meanwhile."""
    if encoding is None or "," in encoding or "a".encode(encoding) != b"a":
        return encoding
    return f"utf-8,{encoding}"
