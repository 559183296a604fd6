"""Telling a harness's log from any other file."""

import zlib
from compression.zstd import ZstdError
from itertools import chain
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from heldout.core.errors import InputError
from heldout.files.content import TextFile, as_file, beginning, fetch
from heldout.files.inspect_log import is_inspect, read_inspect, unpacked
from heldout.files.lm_eval_log import is_lm_eval, read_lm_eval
from heldout.files.log import Log
from heldout.files.records import each_record

_BLANK = b"\xef\xbb\xbf\xfe\xff\0 \t\r\n"  # with byte-order marks, and UTF-16's other halves
_DAMAGE = (BadZipFile, ZstdError, zlib.error, EOFError, NotImplementedError, RecursionError)
_MISSHAPEN = (AttributeError, KeyError, OverflowError, TypeError, ValueError)


def read_log(path: Path | None, encoding: str | None = None) -> Log | None:
    """The log in this file or on standard input; None if it holds anything else."""
    try:
        log = _read(path, encoding)
        if log and not log.values:
            raise InputError("No item in the log has a score. Score it with its harness first.")
    except InputError as error:
        problem = str(error)
    except (*_DAMAGE, *_MISSHAPEN) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)[:200]
        problem = f"The log cannot be read ({cause}). Copy or write it again."
    else:
        return log
    raise InputError(f"{path.name}: {problem}" if path else problem)


def _read(path: Path | None, encoding: str | None) -> Log | None:
    content, _ = fetch(path)
    start = beginning(content, 256)
    if start.startswith(b"PK\x03\x04") and not (path and path.suffix.lower() == ".xlsx"):
        with as_file(content) as file, ZipFile(file) as archive:
            document = unpacked(archive)
        return read_inspect(document) if document else None
    is_named = path and path.suffix.lower() in (".json", ".jsonl")
    if not (is_named or start.lstrip(_BLANK).startswith((b'{"', b"{\n", b"{\r", b"{\0"))):
        return None
    records = each_record(TextFile.open(content, encoding).whole())
    if (first := next(records, None)) and is_lm_eval(first[2]):
        return read_lm_eval(chain([first], records), path)
    return read_inspect(first[2]) if first and is_inspect(first[2]) else None
