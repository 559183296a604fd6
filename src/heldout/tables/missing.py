"""The spellings of "no value"."""

import re

import polars as pl

from heldout.tables.labels import conventional_positive

_SPREADSHEET_ERRORS = "#N/A #DIV/0! #VALUE! #REF! #NAME? #NUM! #NULL! #SPILL! #CALC! #ERROR! #NV"
_ANYWHERE = r"NA N/A n/a ? NaN nan NULL null <NA> NaT \N"
_AMONG_VALUES = "none nil missing (null) n.a. -nan - -- – — . .."

# In any column, spelt exactly so: `Na` is sodium and `Nan` is a name.
NO_VALUE = frozenset(["", *_ANYWHERE.split(), *_SPREADSHEET_ERRORS.split()])
# Among numbers, dates or truth values, in any letter case.
NO_NUMBER = frozenset([*map(str.lower, NO_VALUE), *_AMONG_VALUES.split()])


def na_is_a_class(labels: pl.Series) -> bool:
    """Whether `NA` stands among codes like itself, as with EU and APAC, and so is one of them."""
    codes = [label for label in labels.head(300) if label not in NO_VALUE]
    return (
        all(re.fullmatch("[A-Z]{2,5}", code) for code in codes)
        and any(len(code) == 2 and code not in ("NO", "OK") for code in codes)
        and conventional_positive(codes) is None
    )
