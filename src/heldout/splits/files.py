"""Writing a split's parts as files like the input."""

import gzip
import json
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from heldout.core.arrays import Array
from heldout.core.errors import InputError
from heldout.core.wording import listed, option, quoted
from heldout.splits.parts import PART_NAMES, TEST, part_sizes
from heldout.tables.columns import find_column, usable
from heldout.tables.load import load_verbatim, open_table
from heldout.tables.options import ReadOptions
from heldout.tables.source import Source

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
    out, add = Path(out), add or {}
    if taken := [name for name in add if name in table.names]:
        raise InputError(f"The table already has a column {listed(taken)}. Rename it.")
    withheld = withhold and find_column(table.names, withhold, "target")
    suffix = table.suffix or f".{table.format}"
    files = {name: name + suffix for name, size in part_sizes(parts).items() if size}
    with _all_or_none(out, _earlier_split(out, suffix, table.path, force)) as scratch:
        paths = {PART_NAMES.index(name): scratch / file for name, file in files.items()}
        if table.format == "jsonl":
            _write_records(table, parts, paths, add, withheld)
        else:
            _write_columns(table, parts, paths, add, withheld)
        record = {"heldout": version("heldout"), **manifest, "files": files}
        (scratch / MANIFEST).write_text(json.dumps(record, indent=2) + "\n", encoding="utf-8")
    return {name: out / file for name, file in files.items()}


def _earlier_split(out: Path, suffix: str, source: Path | None, force: bool) -> list[Path]:
    """The files to replace. A part left over from another split would overlap the new ones."""
    if out.exists() and not out.is_dir():
        raise InputError(f"{quoted(out)} is a file. Give {option('out')} a folder.")
    names = {MANIFEST, *(name + suffix for name in PART_NAMES)}
    with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
        listed_files = json.loads((out / MANIFEST).read_bytes())["files"].values()
        names.update(it.name for it in map(Path, listed_files) if it.name.startswith(PART_NAMES))
    earlier = [out / name for name in sorted(names) if (out / name).exists()]
    read = source and source.resolve()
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


def _write_columns(
    table: Source,
    parts: Array,
    paths: dict[int, Path],
    add: dict[str, pl.Series],
    withheld: str | None,
) -> None:
    """Write all the parts from one pass over the rows."""
    rows = load_verbatim(table).with_columns(**add)
    # A name that was made safe from Polars' patterns goes back to what it was.
    spelt = {name: name[:-1] for name in table.names if name == usable(name[:-1])}
    which = "part".ljust(max(map(len, rows.collect_schema())) + 1, "_")
    rows = rows.with_columns(pl.Series(which, parts)).cache()
    sinks = []
    for part, path in paths.items():
        own = rows.filter(pl.col(which) == part).drop(which)
        own = own.drop(withheld) if withheld and part == TEST else own
        sinks.append(_sink(own.rename(spelt, strict=False), table, path))
    try:
        pl.collect_all(sinks)
    except pl.exceptions.PolarsError as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"The parts could not be written: {cause}") from error
    if not table.encoding.startswith("utf-8") or table.suffix.endswith(".gz"):
        for path in paths.values():
            _write_text(path.read_bytes().decode("utf-8-sig"), table, path)


def _sink(rows: pl.LazyFrame, table: Source, path: Path) -> pl.LazyFrame:
    if table.typed:
        return (rows.sink_ipc if table.format == "arrow" else rows.sink_parquet)(path, lazy=True)
    return rows.sink_csv(
        path,
        include_bom=table.encoding == "utf-8-sig",
        include_header=not table.reading.no_header,
        separator=table.separator or ",",
        line_terminator=table.line_end,
        check_extension=False,
        lazy=True,
    )


def _write_text(text: str, table: Source, path: Path) -> None:
    raw = text.encode(table.encoding)
    path.write_bytes(gzip.compress(raw, 6, mtime=0) if table.suffix.endswith(".gz") else raw)


def _write_records(
    table: Source,
    parts: Array,
    paths: dict[int, Path],
    add: dict[str, pl.Series],
    withheld: str | None,
) -> None:
    """Write each record's own text, on one line."""
    added = {name: values.to_list() for name, values in add.items()}
    for part, path in paths.items():
        dropped = table.members[withheld] if withheld and part == TEST else None
        lines = []
        for at in np.flatnonzero(parts == part).tolist():
            line = " ".join(piece.strip() for piece in re.split("[\r\n]+", table.records[at]))
            if added or dropped:
                kept = [text for key, text in _members(line) if key != dropped]
                kept += [f"{json.dumps(key)}: {json.dumps(added[key][at])}" for key in added]
                line = "{" + ", ".join(kept) + "}"
            lines.append(line + "\n")
        _write_text("".join(lines), table, path)


def _members(line: str) -> Iterator[tuple[str, str]]:
    """A JSON object's keys, each with its text as written: parsing would turn 1.50 into 1.5."""
    decode, end = json.JSONDecoder(strict=False).raw_decode, 0
    while (start := line.find('"', end)) >= 0:
        key, end = decode(line, start)
        _, end = decode(line, len(line) - len(line[end:].lstrip(": \t\r\n")))
        yield key, line[start:end]
