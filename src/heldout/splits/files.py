"""Writing a split's parts as files like the input."""

import gzip
import json
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

import polars as pl

from heldout.core.arrays import Array
from heldout.core.errors import InputError
from heldout.core.wording import listed, option, quoted
from heldout.splits.parts import PART_NAMES, TEST, part_sizes
from heldout.tables.columns import find_column, usable
from heldout.tables.load import load_verbatim, open_table
from heldout.tables.options import ReadOptions
from heldout.tables.verbatim import Verbatim

MANIFEST = "manifest.json"


def write_parts(
    source: Any,
    reading: ReadOptions | None,
    parts: Array,
    out: str | Path,
    *,
    force: bool,
    manifest: dict[str, Any],
    withhold: str | None = None,
    add: dict[str, pl.Series] | None = None,
) -> dict[str, Path]:
    """Write a file for each part that has rows, and the manifest: all of them or none.

    `withhold` is a column to leave out of the test file, and `add` holds further columns with a
    value for every row of the source. Returns the files by part.
    """
    table = open_table(source, reading)
    out, saved, add = Path(out), load_verbatim(table, reading), add or {}
    names = saved.frame.collect_schema().names()
    if taken := [name for name in add if name in names]:
        raise InputError(f"The table already has a column {listed(taken)}. Rename it.")
    withheld = withhold and find_column(names, withhold, "target")
    suffix = ".csv" if saved.format == "xlsx" else saved.suffix
    files = {name: name + suffix for name, size in part_sizes(parts).items() if size}
    earlier = _earlier_split(out, suffix, table.origin, force)
    with _all_or_none(out, earlier) as scratch:
        for name, file in files.items():
            part = PART_NAMES.index(name)
            _write(saved, parts == part, add, withheld if part == TEST else None, scratch / file)
        record = {"heldout": version("heldout"), **manifest, "files": files}
        (scratch / MANIFEST).write_text(json.dumps(record, indent=2) + "\n", encoding="utf-8")
    return {name: out / file for name, file in files.items()}


def _earlier_split(out: Path, suffix: str, source: Any, force: bool) -> list[Path]:
    """The files to replace. A part left over from another split would overlap the new ones."""
    if out.exists() and not out.is_dir():
        raise InputError(f"{quoted(out)} is a file. Give {option('out')} a folder.")
    names = {MANIFEST, *(name + suffix for name in PART_NAMES)}
    with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
        listed_files = json.loads((out / MANIFEST).read_bytes())["files"].values()
        names.update(it.name for it in map(Path, listed_files) if it.name.startswith(PART_NAMES))
    earlier = [out / name for name in sorted(names) if (out / name).exists()]
    read = Path(source).resolve() if isinstance(source, str | Path) else None
    for path in earlier:
        if path.is_dir() or (read and path.resolve().match(str(read))) or path.resolve() == read:
            what = "a folder" if path.is_dir() else "the table being split"
            raise InputError(f"{quoted(path)} is {what}. Give {option('out')} another folder.")
    if earlier and not force:
        raise InputError(
            f"{quoted(out)} already holds {listed(path.name for path in earlier)}. Choose another "
            f"folder, or replace them with {option('force', True)}."
        )
    return earlier


@contextmanager
def _all_or_none(out: Path, earlier: list[Path]) -> Iterator[Path]:
    """Yield a scratch folder whose files take the place of `earlier` if the block succeeds."""
    made = [folder for folder in (out, *out.parents) if not folder.exists()]
    out.mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(prefix=".part-", dir=out))
    done: list[tuple[Path, Path]] = []
    try:
        yield scratch
        # The manifest leaves first and arrives last, so it only ever stands beside its own files.
        written = sorted(scratch.iterdir(), key=lambda path: path.name == MANIFEST)
        moves = [(path, scratch / f"old-{path.name}") for path in earlier]
        for old, new in [*moves, *((path, out / path.name) for path in written)]:
            done.append((old, old.replace(new)))
        done, made = [], []
    finally:
        for old, new in reversed(done):
            new.replace(old)
        shutil.rmtree(scratch)
        for folder in made:
            with suppress(OSError):
                folder.rmdir()


def _write(
    saved: Verbatim, mask: Array, add: dict[str, pl.Series], withheld: str | None, path: Path
) -> None:
    table = saved.frame.drop(withheld or ()) if saved.lines is None else saved.lines
    if saved.format == "xlsx":  # a workbook has only floats, and shows 7.0 as 7
        table = table.with_columns(pl.col(pl.Float64).cast(pl.String).str.strip_suffix(".0"))
    rows = table.with_columns(values.alias(name) for name, values in add.items())
    rows = rows.filter(pl.Series(mask))
    rows = rows.rename({it: it[:-1] for it in rows.collect_schema() if it == usable(it[:-1])})
    try:
        if saved.format == "parquet":
            rows.sink_parquet(path)
        elif saved.format == "arrow":
            rows.sink_ipc(path)
        else:
            pieces = (
                _csv(rows, saved)
                if saved.lines is None
                else _json_lines(rows, saved.keys[withheld] if withheld else None)
            )
            opener = gzip.open if saved.gzip else open
            with opener(path, "wt", encoding=saved.dialect.encoding, newline="") as file:
                file.writelines(pieces)
    except pl.exceptions.PolarsError as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"{quoted(path.name)} could not be written: {cause}") from error


def _csv(rows: pl.LazyFrame, saved: Verbatim) -> Iterator[str]:
    dialect = saved.dialect
    for at, batch in enumerate(rows.collect_batches(maintain_order=True)):
        yield batch.write_csv(
            include_header=dialect.header and not at,
            separator=dialect.separator,
            line_terminator=dialect.line_end,
        )


def _json_lines(rows: pl.LazyFrame, withheld: str | None) -> Iterator[str]:
    for batch in rows.collect_batches(maintain_order=True):
        for row in batch.iter_rows(named=True):
            line = row.pop("line")
            if row or withheld:
                kept = [text for key, text in _members(line) if key != withheld]
                added = [json.dumps(row, ensure_ascii=False)[1:-1]] if row else []
                line = "{" + ", ".join(kept + added) + "}"
            yield line + "\n"


def _members(line: str) -> Iterator[tuple[str, str]]:
    """A JSON object's keys, each with its text as written: parsing would turn 1.50 into 1.5."""
    decode, end = json.JSONDecoder(strict=False).raw_decode, 0
    while (start := line.find('"', end)) >= 0:
        key, end = decode(line, start)
        _, end = decode(line, len(line) - len(line[end:].lstrip(": \t\r\n")))
        yield key, line[start:end]
