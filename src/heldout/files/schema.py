"""How each column of a table was read. It is decided once, and later tables are read by it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

import polars as pl
from msgspec import Struct, structs

from heldout.files.dates import Order
from heldout.files.labels import label_text
from heldout.files.numbers import LEADING_ZERO, Mark, to_floats
from heldout.files.text import NO_VALUE
from heldout.files.write import inert

Zone = Literal["utc", "local"]

_MOST_ALIASES = 1_000
_WHOLE = (pl.Int8, pl.Int16, pl.Int32, pl.Int64, pl.UInt8, pl.UInt16, pl.UInt32, pl.UInt64)
_TYPES = {
    kind.__name__: kind
    for kind in (*_WHOLE, pl.Float32, pl.Float64, pl.Boolean, pl.Date, pl.Datetime, pl.String)
}


class ColumnSchema(Struct, frozen=True, omit_defaults=True):
    """One column's type and spelling. A field is empty where the table did not show it.

    Attributes
    ----------
    kind
        The name of its Polars type.
    largest
        The largest size of a column in per cent, as a fraction.
    date_digits
        The strptime format of dates that are written as six digits.
    zone
        Its times had a zone: UTC, or a local one from which they were converted.
    missing, any_word_is_missing
        Words among its numbers or dates that were read as missing.
    real
        Usual spellings of a missing value that are values in this column.
    code_width, aliases
        What gives its text back after a spreadsheet has changed it: the width of codes such as
        `007`, and other spellings of its values.
    """

    kind: str = "String"
    mark: Mark | None = None
    unit: str | None = None
    largest: float | None = None
    date_order: Order | None = None
    date_digits: str | None = None
    zone: Zone | None = None
    missing: tuple[str, ...] = ()
    any_word_is_missing: bool = False
    real: tuple[str, ...] = ()
    code_width: int | None = None
    aliases: dict[str, str] = {}

    @property
    def dtype(self) -> pl.DataType:
        return _TYPES.get(self.kind, pl.String)()


@dataclass(frozen=True)
class Schema:
    """`separator` is that of a text file, which says whose conventions a later one follows."""

    columns: dict[str, ColumnSchema] = field(default_factory=dict)
    separator: str | None = None

    def completed(self, frame: pl.DataFrame) -> Schema:
        """The spellings that the reader noted, with what this table's values show."""
        columns = {
            column.name: _completed(self.columns.get(column.name, ColumnSchema()), column)
            for column in frame
        }
        return replace(self, columns=columns)

    def of_columns(self, names: Iterable[str | None]) -> Schema:
        return self.applied_to({name: name for name in names if name is not None})

    def applied_to(self, names: Mapping[str, str]) -> Schema:
        """For a table whose columns, the keys, hold what these of ours did."""
        known = {new: self.columns[old] for new, old in names.items() if old in self.columns}
        return replace(self, columns=known)


def _completed(noted: ColumnSchema, column: pl.Series) -> ColumnSchema:
    schema = structs.replace(noted, kind=column.dtype.base_type().__name__)
    if schema.unit == "%":
        sizes = column.filter(column.is_finite()).abs().to_numpy()
        return structs.replace(schema, largest=float(sizes.max(initial=0)))
    if column.dtype != pl.String:
        return schema
    levels = column.drop_nulls().unique(maintain_order=True)
    digits = levels.filter(levels.str.contains("^[0-9]+$"))
    is_padded = digits.str.contains(LEADING_ZERO).any() and digits.str.len_bytes().n_unique() == 1
    unpadded = levels.filter(~levels.is_in(digits.implode())) if is_padded else levels
    return structs.replace(
        schema,
        real=tuple(sorted(levels.filter(levels.is_in(list(NO_VALUE))))),
        code_width=len(digits[0]) if is_padded else None,
        aliases=_aliases(levels, unpadded),
    )


def _aliases(levels: pl.Series, unpadded: pl.Series) -> dict[str, str]:
    """Each value as a number or a truth value is printed, and as it is guarded in a CSV file."""
    as_number = label_text(to_floats(unpadded)).fill_null(label_text(unpadded))
    aliases, meant = pl.concat([as_number, inert(levels)]), pl.concat([unpadded, levels])
    is_clear = ~aliases.is_in(levels.implode()) & aliases.is_unique()
    pairs = (side.filter(is_clear).head(_MOST_ALIASES) for side in (aliases, meant))
    return dict(zip(*pairs, strict=True))
