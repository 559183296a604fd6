"""Totals, subtotals and closing notes, which a report puts among its rows."""

import re

import numpy as np
import polars as pl

from heldout.core.arrays import Array
from heldout.core.wording import listed, quoted
from heldout.files.header import Layout, Row, is_value
from heldout.files.numbers import numerals, to_floats
from heldout.files.source import LINE
from heldout.files.text import NO_NUMBER

_TOTAL = r"(grand |sub-?)?totals?\b.*"
_SUM = "(sum|average|mean|overall|summe|gesamt|totaal|totale|итого|合计):?"
_CLOSING_LABEL = re.compile(f"{_TOTAL}|{_SUM}", re.IGNORECASE)
_SUBTOTAL_LABEL = rf"(?i)^\s*({_TOTAL}|{_SUM}|.* (sub-?)?total:?|zwischensumme.*)\s*$"
_LAST_ROWS = 3
_JUDGED_ROWS = 10_000
_JUDGED_COLUMNS = 30


def subtotals(rows: pl.LazyFrame, layout: Layout, keys: list[str]) -> dict[int, str]:
    """The rows labelled as totals, if most of the first hold the sum of the rows just above."""
    valued = [key for key in keys if int(key) in layout.head.valued][:_JUDGED_COLUMNS]
    labels = [key for key in keys if key == keys[0] or key not in valued][:_JUDGED_COLUMNS]
    head = rows.select({*labels, *valued}).head(_JUDGED_ROWS).collect()
    for key in labels:
        ends = head[key].str.contains(_SUBTOTAL_LABEL).arg_true().to_numpy()
        # One label near the end is the footer's business.
        if not len(ends) or ends[0] >= head.height - _LAST_ROWS:
            continue
        if any(_are_sums(head[other], ends).mean() >= 0.5 for other in valued):
            labelled = rows.select(LINE, key).filter(pl.col(key).str.contains(_SUBTOTAL_LABEL))
            return {
                line: f"looks like a subtotal ({quoted(label)})"
                for line, label in labelled.collect().rows()
            }
    return {}


def _are_sums(cells: pl.Series, ends: Array) -> Array:
    """Whether each of these cells is the sum of two or more numbers since the one before."""
    spelt = numerals(cells.str.strip_chars())
    values = to_floats(max(spelt.point, spelt.comma, key=pl.Series.count)).to_numpy()
    values = np.where(np.abs(values) < 1e100, values, 0)
    starts = np.r_[0, ends[:-1] + 1]
    sums, terms = (
        np.cumulative_sum(cells, include_initial=True) for cells in (values, values != 0)
    )
    stated = values[ends]
    equal = np.isclose(sums[ends] - sums[starts], stated, rtol=1e-9, atol=0)
    return np.asarray(equal & (stated != 0) & (terms[ends] - terms[starts] >= 2))


def footer(rows: pl.LazyFrame, layout: Layout) -> dict[int, str]:
    """The last rows, for as long as they are totals or notes."""
    totals, tail = {}, rows.tail(_LAST_ROWS).collect()
    for line, cells in zip(tail[LINE][::-1], tail.drop(LINE).rows()[::-1], strict=True):
        above = [row.filled for row in layout.body if row.line < line]
        filled = Row(line, cells).filled
        if len(above) < 2:
            break
        if _is_note(filled, above):
            kind = "a note"
        elif _is_total(filled, above, rows.filter(pl.col(LINE) <= line)):
            kind = "a row of totals"
        else:
            break
        totals[line] = f"looks like {kind} ({listed(filled.values(), most=4)})"
    return totals


def _is_note(cells: dict[int, str], above: list[dict[int, str]]) -> bool:
    [text, *others] = cells.values()
    lone = not others and not is_value(text) and (" " in text or not text[0].isalnum())
    return lone and sum(len(other) < 3 for other in above) < _LAST_ROWS <= max(map(len, above))


def _is_total(cells: dict[int, str], above: list[dict[int, str]], rows: pl.LazyFrame) -> bool:
    """Whether `cells`, the last of `rows`, sum up the others."""
    values = {at: cell for at, cell in cells.items() if is_value(cell)}
    words = {
        at: cell for at, cell in cells.items() if at not in values and cell.lower() not in NO_NUMBER
    }
    if words:
        [(at, word), *others] = words.items()
        uses = rows.select((pl.col(str(at)).str.strip_chars() == word).sum())
        labelled = not others and bool(values and _CLOSING_LABEL.fullmatch(word))
        return labelled and uses.collect().item() == 1
    # Without a label, it must leave a cell empty that is always filled, and hold a true sum.
    if not values or set.intersection(*map(set, above)) <= cells.keys():
        return False
    numbers = pl.col(map(str, values)).str.strip_chars().str.replace(",", ".")
    numbers = numbers.cast(pl.Float64, strict=False)
    whole = numbers.sum().is_close(2 * numbers.last()) & ((numbers > 0).sum() > 3)
    return any(rows.select(whole & (numbers.last() != 0)).collect().row(0))
