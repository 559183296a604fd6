"""Telling a file's format from its first bytes."""

import re
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl

from heldout.core.errors import InputError
from heldout.core.wording import read_option
from heldout.files.content import Content, TextFile, beginning, fetch
from heldout.files.delimited import open_delimited
from heldout.files.foreign import SIGNATURE_SIZE, refuse_foreign
from heldout.files.frames import open_memory, open_parts, open_typed
from heldout.files.options import ReadOptions, advice
from heldout.files.records import open_records
from heldout.files.sheets import open_workbook
from heldout.files.source import Source, empty
from heldout.files.zones import any_zone

_TEXT_SUFFIXES = (".csv", ".tsv", ".tab", ".txt", ".data", ".dat", ".jsonl", ".ndjson")
_JSON = re.compile(r'(\s|//[^\r\n]*)*+(\[\s*)?\{\s*["}]')


def path_of(source: Any) -> Path | None:
    """The path that `source` names; None for standard input and for tables in memory."""
    if isinstance(source, Source):
        return source.path
    if not isinstance(source, str | PathLike) or str(source) == "-":
        return None
    if not str(source) or len(str(source)) > 4096 or "\0" in str(source):
        raise InputError("That is not a path. Name the file that holds the table.")
    path = Path(source)
    return path.expanduser() if path.parts[:1] == ("~",) else path


def open_source(source: Any, reading: ReadOptions) -> Source:
    """Open a path, "-" or a table in memory."""
    if not isinstance(source, str | PathLike):
        with any_zone():
            return open_memory(source, reading)
    path = path_of(source)
    if path is not None and (path.is_dir() or not path.exists()):
        return replace(open_parts(path, reading), path=path)
    content, zipped = fetch(path)
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix if path else ""
    opened = _open(content, suffix, reading)
    if opened.format in ("csv", "jsonl"):
        suffix = suffix if suffix in _TEXT_SUFFIXES else opened.suffix
        opened = replace(opened, suffix=suffix + ".gz" * zipped)
    return replace(opened, path=path)


def _open(content: Content, suffix: str, reading: ReadOptions) -> Source:
    start = beginning(content, SIGNATURE_SIZE)
    if start.startswith(b"PAR1") and suffix not in _TEXT_SUFFIXES:
        return open_typed(pl.scan_parquet(content, glob=False), "parquet", reading)
    if start.startswith(b"ARROW1\0"):
        return open_typed(pl.scan_ipc(content, glob=False), "arrow", reading)
    if start.startswith(b"\xff\xff\xff\xff"):
        with any_zone():
            return open_typed(pl.read_ipc_stream(beginning(content)).lazy(), "arrow", reading)
    if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")) and suffix != ".zip":
        return open_workbook(content, reading)
    refuse_foreign(start)
    if start.startswith(b"PK\x03\x04") or (start and suffix == ".parquet"):
        raise _unknown()
    if not start.strip(b"\xef\xbb\xbf\xfe\xff"):  # at most a byte-order mark
        raise empty()
    file = TextFile.open(content, reading.encoding)
    text, encoding = file.start[:4096], file.encoding
    if len(re.findall(r"[\x00-\x08\x0e-\x19]", text)) > len(text) // 16:
        raise _unknown()
    if suffix in (".json", ".jsonl", ".ndjson") or _JSON.match(text):
        opened = open_records(file.whole(), reading)
    else:
        opened = replace(open_delimited(file, reading), encoding=encoding)
    if encoding != "cp1252" or reading.encoding:
        return opened
    fact = "The file is not UTF-8, so it is read as Windows-1252."
    note = advice(fact, "If letters look wrong, use {}.", ("encoding",))
    return replace(opened, notes=(note, *opened.notes))


def _unknown() -> InputError:
    return InputError(
        "The file is not CSV, JSON Lines, Parquet, Arrow or xlsx. Unpack it or save it as one of "
        f"those; if it is text, name its encoding, as in {read_option('encoding', 'utf-16-le')}."
    )
