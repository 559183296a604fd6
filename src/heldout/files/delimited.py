"""CSV and its relatives.

Polars scans a file in place, but it pads short lines and, when asked for some columns only, cuts
long ones without a word. So every line is checked first, and a file that fails the check is
taken apart here, cell by cell, which also finds the line at fault.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import polars as pl

from heldout.core.errors import InputError
from heldout.core.wording import count, read_option
from heldout.files.content import Content, TextFile, is_small
from heldout.files.grid import lines_text, open_grid
from heldout.files.header import HEAD_ROWS, Layout, Row, find_header, is_value
from heldout.files.options import ReadOptions
from heldout.files.source import LINE, Body, Source, check_width

_SEPARATORS = "\t;,|"  # the first wins a tie, since commas also come inside numbers
_HEAD_SIZES = (1 << 20, 1 << 23, 1 << 26)
_SPARED_ROWS = 70  # of the head, where rows are so long that reading them all would drag
_CELLS_A_BATCH = 500_000
_COUNTED_BY_PATTERN = 1_000  # cells: a pattern for many more is too large to compile
_QUOTED_AND_SPACED = re.compile(r'"[^"\r\n]*"(?: "[^"\r\n]*")+[\r\n]')  # as R writes names
_LINE_END = re.compile(r"\r*\n|\r")


def open_delimited(file: TextFile, reading: ReadOptions) -> Source:
    """A small file is parsed once and held; a large one at each use."""
    content, (separator, head, line_end) = file.content, _sniff(file.start, reading)
    layout = find_header(head, reading, "line")
    if layout.header and _has_row_names(layout.header, layout.body, separator, file.start):
        names = Row(layout.header.line, [None, *layout.header.cells])
        layout = find_header(
            [names if row is layout.header else row for row in head], reading, "line"
        )
        note = "The header is one cell short, so the first column is read as the names of the rows."
        layout = replace(layout, notes=(*layout.notes, note))
    start, width = layout.body[0].line, _width(layout)

    def read() -> Body:
        regular, only_data = _check_lines(content, separator, layout, width)
        if not regular or separator == " " or line_end == "\r":
            return _take_apart(file.whole(), separator, start, width, reading)
        rows = pl.scan_csv(
            content,
            has_header=False,
            separator=separator,
            skip_lines=start - 1,
            schema={str(at): pl.String for at in range(width)},
            row_index_name=LINE,
            row_index_offset=start,
            glob=False,
        )
        return Body(rows.collect().lazy() if is_small(content) else rows, only_data=only_data)

    opened = open_grid("csv", layout, width, read, reading)
    suffix = ".tsv" if separator == "\t" else ".csv"
    return replace(opened, suffix=suffix, separator=separator, line_end=line_end)


def _sniff(start: str, reading: ReadOptions) -> tuple[str, list[Row], str]:
    """The separator, the first rows and the line end."""
    wanted = HEAD_ROWS + max(reading.header_line or 0, 0)
    for size in _HEAD_SIZES:
        text = start[:size]
        declared = re.match(r'"?sep=(.)"?[,;\t]*(?=[\r\n])', text, re.IGNORECASE)
        text = text[declared.end() :] if declared else text
        given = _given(reading.separator) or (declared and declared[1])
        given = given or (" " if _QUOTED_AND_SPACED.match(text) else None)
        options = [given] if given else [mark for mark in _SEPARATORS if mark in text] or [","]
        heads = {mark: _first_rows(text, mark, wanted) for mark in options}
        separator = max(heads, key=lambda mark: _fit(heads[mark]))
        head = heads[separator]
        if len(start) < size:
            break
        head = head[:-1] or head  # the last may be cut short
        if len(head) >= wanted - _SPARED_ROWS:
            break
    if not given and not _fit(head):
        spaced = _first_rows(text, " ", wanted)[: len(head)]
        named = len(spaced) > 1 and _has_row_names(spaced[0], spaced[1:], " ", text)
        rows = spaced[1:] if named else spaced
        even = rows and _fit(rows) == 2 * len(rows)
        if even and any(map(is_value, spaced[-1].filled.values())):
            separator, head = " ", spaced
    check_width(max((len(row.cells) for row in head), default=0))
    line_end = _LINE_END.search(text)
    return separator, head, line_end[0][-2:] if line_end else "\n"


def _has_row_names(header: Row, body: list[Row], separator: str, text: str) -> bool:
    """Whether the header leaves out a first column of distinct names, as R's `write.table` does."""
    width = len(header.cells)
    longer = [row.filled for row in body if len(row.cells) == width + 1]
    names = {cells[0] for cells in longer if 0 in cells}
    # An unquoted comma in each row also makes one cell too many, so commas need R's quotes.
    in_quotes = (
        text.startswith('"') and f'\n"{body[0].cells[0]}"{separator}' in text[: _HEAD_SIZES[0]]
    )
    return (
        len(header.filled) == width > 1
        and 2 * len(longer) > len(body)
        and len(names) == len(longer)
        and any(width in cells for cells in longer)
        and (separator in " \t" or in_quotes)
    )


def _given(separator: str | None) -> str | None:
    separator = "\t" if separator in ("tab", r"\t") else separator
    if separator is not None and (len(separator.encode()) != 1 or separator in '"\r\n'):
        raise InputError(
            f"{read_option('separator')} must be one character, such as `;`, or `tab`."
        )
    return separator


def _first_rows(text: str, separator: str, wanted: int) -> list[Row]:
    return list(islice((row for row in _rows(text, separator) if row.filled), wanted))


def _fit(rows: list[Row]) -> int:
    """A point for each row that a separator divides, and one more if into the usual number."""
    widths = Counter(len(row.cells) for row in rows if len(row.cells) > 1)
    fit = widths.total() + max(widths.values(), default=0)
    return fit if 2 * widths.total() >= len(rows) else 0


def _width(layout: Layout) -> int:
    """The cells that every line should have. Separators may trail the header, or the rows."""
    [(usual, _)] = Counter(len(row.cells) for row in layout.body).most_common(1)
    if layout.header is None:
        return usual
    written = len(layout.header.cells)
    trailing = all(max(row.filled) < written for row in layout.body if len(row.cells) == usual)
    return usual if usual > max(layout.header.filled) and trailing else written


def _check_lines(content: Content, separator: str, layout: Layout, width: int) -> tuple[bool, bool]:
    """Whether each line of the body is empty or one well-quoted row of `width` cells.

    And whether none could be blank or the header again, which saves parsing the file to find out.
    """
    mark = rf"\x{ord(separator):02x}"
    cell = rf'(?:"(?:[^"]|"")*"|[^"{mark}\r]*)'
    line = pl.col("line")
    if width <= _COUNTED_BY_PATTERN:
        fits = line.str.contains(f"^{cell}(?:{mark}{cell}){{{width - 1}}}$")
    else:
        marks = line.str.replace_all('"[^"]*"', "").str.count_matches(separator, literal=True)
        fits = line.str.contains(f"^{cell}(?:{mark}{cell})*$") & (marks == width - 1)
    first_name = pl.escape_regex(min(layout.names.items(), default=(0, "\0"))[1].partition('"')[0])
    no_data = line.str.contains(rf'^[\s"\ufeff{mark}]*(?:$|{first_name})')
    in_body = pl.col("index") >= layout.body[0].line - 1
    regular = pl.when(in_body).then((line == "") | fits).otherwise(~line.str.contains("\r"))
    lines = pl.scan_lines(content, row_index_name="index", glob=False)
    summary = lines.select(regular=regular.all(), no_data=(in_body & no_data).any()).collect()
    return summary["regular"].item(), not summary["no_data"].item()


def _take_apart(text: str, separator: str, start: int, width: int, reading: ReadOptions) -> Body:
    ragged: list[int] = []

    def even() -> Iterator[list[object]]:
        for row in _rows(text.rstrip("\x1a"), separator):
            extra = len(row.cells) - width
            if row.line < start or (extra and not row.filled):
                continue
            if extra:
                ragged.append(row.line)
                if reading.ragged == "skip":
                    continue
                if reading.ragged is None or max(row.filled) >= width:
                    raise _ragged(row, width)
            yield [row.line, *row.cells[:width], *[None] * -extra]

    schema = {LINE: pl.Int64, **{str(at): pl.String for at in range(width)}}
    batches, rows = [pl.DataFrame(schema=schema)], even()
    while batch := list(islice(rows, _CELLS_A_BATCH // width)):
        batches.append(pl.DataFrame(batch, schema=schema, orient="row"))
    done = "Left out" if reading.ragged == "skip" else "Filled out with missing values"
    notes = (f"{done}, as ragged: {lines_text(ragged)}.",) if ragged else ()
    return Body(pl.concat(batches).lazy(), notes)


def _ragged(row: Row, width: int) -> InputError:
    skip = read_option("ragged", "skip")
    fix = f"Put quotes round any cell that holds the separator, or use {skip}"
    if max(row.filled) < width:
        fix = f"Use {read_option('ragged', 'fill')} if only empty cells at the end differ, or "
        fix += read_option("ragged", "skip")
    return InputError(
        f"Line {row.line:,} has {count(len(row.cells), 'cell')}, but the table has "
        f"{count(width, 'column')}. {fix} to leave out such lines."
    )


def _rows(text: str, separator: str) -> Iterator[Row]:
    """Cut text into rows. Quotes count only when they enclose a whole cell.

    The `csv` module would drop other quotes, or swallow the lines after one that is never closed.
    """
    mark = re.escape(separator)
    pad, gap = ("", " +(?![ \r\n]|$)") if separator == " " else (" *", mark)
    lead, end = " *", r"\r*\n|\r|\Z" if pad else r" *(?:\r*\n|\r|\Z)"
    # R's `write.table` writes a quote inside a cell as \". The usual "" is tried first.
    by_backslash = r' *"((?:[^"\\\r\n]++|\\"|\\)*+)"' if separator in " \t" else "(?!)()"
    cell = re.compile(
        rf'(?:{lead}"([^"]*+(?:""[^"]*+)*+)"{pad}|{by_backslash}'
        rf"|{'' if pad else lead}([^{mark}\r\n]*+))(?:({gap})|{end})"
    )
    line, breaks = 1, 0
    cells: list[str | None] = []
    for match in cell.finditer(text):
        quoted, escaped, plain, more = match.groups()
        if escaped is not None:
            cells.append(escaped.replace('\\"', '"'))
        elif quoted is None:
            cells.append(plain or None)
        else:
            cells.append(quoted.replace('""', '"'))
            breaks += len(_LINE_END.findall(quoted))
        if more is None:
            yield Row(line, cells)
            line, breaks, cells = line + breaks + 1, 0, []
