"""Writing a split's parts as files like the input."""

import gzip
import json
import re
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any, TextIO

import numpy as np
import polars as pl

from heldout.core.arrays import Array
from heldout.core.errors import InputError
from heldout.core.names import LEDGER
from heldout.core.wording import listed, option, quoted
from heldout.data.parts import PART_NAMES, TEST, part_sizes
from heldout.files.columns import find_column, usable
from heldout.files.load import load_verbatim, open_table
from heldout.files.options import ReadOptions
from heldout.files.source import Source

MANIFEST = "manifest.json"

Paths = dict[int, Path]  # by part
AddedColumns = dict[str, pl.Series]


def write_parts(
    source: Any,
    reading: ReadOptions | None,
    parts: Array,
    out: str | Path,
    *,
    force: bool,
    manifest: dict[str, Any],
    withhold: Sequence[str] = (),
    add: AddedColumns | None = None,
) -> dict[str, Path]:
    """Write a file for each part that has rows, and the manifest: all of them or none.

    `withhold` names columns to leave out of the test file, and `add` holds further columns with a
    value for every row of the source. Returns the files by part.
    """
    table = open_table(source, reading)
    out, add = Path(out), add or {}
    if taken := [name for name in add if name in table.names]:
        raise InputError(f"The table already has a column {listed(taken)}. Rename it.")
    withheld = [find_column(table.names, name) for name in withhold]
    suffix = table.suffix or f".{table.format}"
    files = {name: name + suffix for name, size in part_sizes(parts).items() if size}
    with _all_or_none(out, _earlier_split(out, suffix, table.path, force)) as scratch:
        paths = {PART_NAMES.index(name): scratch / file for name, file in files.items()}
        write = _write_typed if table.typed else _write_records if table.records else _write_csv
        try:
            write(table, parts, paths, add, withheld)
        except pl.exceptions.PolarsError as error:
            cause = str(error).splitlines()[0]
            raise InputError(f"The parts could not be written: {cause}") from error
        record = {"heldout": version("heldout"), **manifest, "files": files}
        (scratch / MANIFEST).write_text(json.dumps(record, indent=2) + "\n", encoding="utf-8")
    return {name: out / file for name, file in files.items()}


def _earlier_split(out: Path, suffix: str, source: Path | None, force: bool) -> list[Path]:
    """The files to replace. A part left over from another split would overlap the new ones."""
    if out.exists() and not out.is_dir():
        raise InputError(f"{quoted(out)} is a file. Give {option('out')} a folder.")
    if (out / LEDGER).exists() and force:
        raise InputError(
            f"{quoted(out)} is a study, whose test rows are sealed. "
            f"Give {option('out')} another folder."
        )
    names = {MANIFEST, *(name + suffix for name in PART_NAMES)}
    with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
        listed_files = json.loads((out / MANIFEST).read_bytes())["files"].values()
        names.update(
            file.name for file in map(Path, listed_files) if file.name.startswith(PART_NAMES)
        )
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
    scratch = Path(tempfile.mkdtemp(prefix=".part-", dir=out.absolute()))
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


def _write_typed(
    table: Source, parts: Array, paths: Paths, add: AddedColumns, withheld: Sequence[str]
) -> None:
    for part, path in paths.items():
        rows = _as_written(table, add, withheld if part == TEST else ())
        rows = rows.filter(pl.Series(parts == part))
        (rows.sink_ipc if table.format == "arrow" else rows.sink_parquet)(path)


def _write_csv(
    table: Source, parts: Array, paths: Paths, add: AddedColumns, withheld: Sequence[str]
) -> None:
    """One pass for all parts. Polars' own sinks would queue the rows of the slowest in memory."""
    rows, done = _as_written(table, add, ()), 0
    test_columns = _as_written(table, add, withheld).collect_schema().names()
    with ExitStack() as stack:
        files = {part: stack.enter_context(_open(table, path)) for part, path in paths.items()}
        for batch in rows.collect_batches(maintain_order=True):
            own = parts[done : done + batch.height]
            for part, file in files.items():
                picked = batch[np.flatnonzero(own == part)]
                text = (picked[test_columns] if withheld and part == TEST else picked).write_csv(
                    include_header=not (done or table.reading.no_header),
                    separator=table.separator or ",",
                    line_terminator=table.line_end,
                )
                file.write(text)
            done += batch.height


def _write_records(
    table: Source, parts: Array, paths: Paths, add: AddedColumns, withheld: Sequence[str]
) -> None:
    """Each record's own text, on one line."""
    added = {name: values.to_list() for name, values in add.items()}
    for part, path in paths.items():
        dropped = [table.members[name] for name in withheld if part == TEST]
        with _open(table, path) as file:
            for at in np.flatnonzero(parts == part).tolist():
                line = " ".join(piece.strip() for piece in re.split("[\r\n]+", table.records[at]))
                if added or dropped:
                    kept = [text for key, text in _members(line) if key not in dropped]
                    kept += [f"{json.dumps(key)}: {json.dumps(added[key][at])}" for key in added]
                    line = "{" + ", ".join(kept) + "}"
                file.write(line + "\n")


def _as_written(table: Source, add: AddedColumns, withheld: Sequence[str]) -> pl.LazyFrame:
    """The rows, with each name that was made safe from Polars' patterns back as it was."""
    rows = load_verbatim(table).with_columns(**add).drop(withheld)
    return rows.rename(
        {name: name[:-1] for name in rows.collect_schema() if name == usable(name[:-1])}
    )


def _open(table: Source, path: Path) -> TextIO:
    opener = gzip.open if table.suffix.endswith(".gz") else open
    return opener(path, "wt", encoding=table.encoding, newline="")


def _members(line: str) -> Iterator[tuple[str, str]]:
    """A JSON object's keys, each with its text as written: parsing would turn 1.50 into 1.5."""
    decode, end = json.JSONDecoder(strict=False).raw_decode, 0
    while (start := line.find('"', end)) >= 0:
        key, end = decode(line, start)
        _, end = decode(line, len(line) - len(line[end:].lstrip(": \t\r\n")))
        yield key, line[start:end]
