"""From a path or standard input to bytes, and from bytes to UTF-8."""

import codecs
import glob
import gzip
import io
import re
import sys
import zlib
from functools import lru_cache
from pathlib import Path
from typing import BinaryIO, TextIO

from charset_normalizer import from_bytes

from heldout.core.errors import InputError
from heldout.core.wording import count, quoted
from heldout.files.options import setting

# A file stays a path for as long as Polars can scan it where it lies.
Content = Path | bytes

_SMALL = 1 << 26  # bytes
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_PARQUET_SUFFIXES = (".parquet", ".pq", ".parq")


def parquet_parts(place: Path) -> list[Path]:
    """The files of a folder or a pattern, with part-9 before part-10."""
    if place.is_dir():
        found = [
            path
            for path in place.rglob("*")
            if not any(part.startswith((".", "_")) for part in path.relative_to(place).parts)
        ]
    else:
        found = [Path(path) for path in glob.glob(str(place), recursive=True)]  # noqa: PTH207
    parts = [path for path in found if path.suffix.lower() in _PARQUET_SUFFIXES and path.is_file()]
    if parts:
        return sorted(parts, key=lambda path: re.sub(r"\d+", lambda n: n[0].zfill(20), str(path)))
    shown = quoted(place, 200)
    if place.is_dir() or found:
        raise InputError(
            f"{shown} has {count(len(found), 'file')} and none is Parquet, the only format that "
            "is read from several files. Name one file."
        )
    raise InputError(f"There is no file {shown}. Check the path.")


def fetch(path: Path | None) -> tuple[Content, bool]:
    """What a file holds, or standard input for None, and whether it was gzipped."""
    content: Content
    if path is None:
        content = _standard_input(sys.stdin)
    else:
        content = path.absolute() if path.is_file() else _pipe(path, path.stat().st_ino)
    if beginning(content, 2) != b"\x1f\x8b":
        return content, False
    try:
        return gzip.decompress(beginning(content)), True
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise InputError(f"The gzip file is damaged ({error}). Copy or save it again.") from None


# A stream can be read only once, and a command may ask for its table several times.
@lru_cache(maxsize=1)
def _standard_input(stream: TextIO | None) -> bytes:
    if stream is None or stream.isatty():
        raise InputError("`-` means standard input, but nothing is piped in. Name a file.")
    return stream.buffer.read() if hasattr(stream, "buffer") else stream.read().encode()


@lru_cache(maxsize=3)
def _pipe(path: Path, inode: int) -> bytes:
    return path.read_bytes()


def beginning(content: Content, size: int = -1) -> bytes:
    """The first `size` bytes, or all of them."""
    with _opened(content) as file:
        return file.read(size)


def is_small(content: Content) -> bool:
    return (content.stat().st_size if isinstance(content, Path) else len(content)) <= _SMALL


def as_utf8(content: Content, encoding: str | None) -> tuple[Content, str]:
    """The content as UTF-8, and the codec that it was in. A large file is judged by its start."""
    if encoding is None:
        with _opened(content) as file:
            start = file.read(_SMALL) + file.readline()
        fits = from_bytes(
            start, steps=1, threshold=99, cp_isolation=_ENCODINGS, preemptive_behaviour=False
        )
        # Nearly any bytes are Windows-1252, so that is the last resort.
        encoding = min((fit.encoding for fit in fits), key="cp1252".__eq__, default="utf-8")
        if encoding == "utf_8":
            return content, "utf-8-sig" if start.startswith(codecs.BOM_UTF8) else "utf-8"
    raw = beginning(content)
    try:
        return raw.decode(encoding).encode(), codecs.lookup(encoding).name
    except LookupError:
        problem = f"{quoted(encoding)} is not a text encoding"
    except UnicodeError as error:
        line = raw.count(b"\n", 0, getattr(error, "start", 0)) + 1
        problem = f"Line {line:,} is not {encoding} text"
    raise InputError(f"{problem}. Name the file's encoding, as in {setting('encoding', 'cp1251')}.")


def _opened(content: Content) -> BinaryIO:
    return content.open("rb") if isinstance(content, Path) else io.BytesIO(content)
