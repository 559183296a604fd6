"""From a path or standard input to bytes, and from bytes to text."""

import gzip
import io
import sys
import zlib
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import BinaryIO, TextIO

from heldout.core.errors import InputError
from heldout.core.wording import read_option

# A file stays a path for as long as Polars can scan it where it lies.
Content = Path | bytes

_SMALL = 1 << 26  # bytes

_WITH_MARK = {"utf-8": "utf-8-sig"}  # "utf-16" and "utf-32" write theirs unasked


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
    with as_file(content) as file:
        return file.read(size)


def is_small(content: Content) -> bool:
    return (content.stat().st_size if isinstance(content, Path) else len(content)) <= _SMALL


@dataclass(frozen=True)
class TextFile:
    """A text file: as UTF-8 `content` for Polars, and as text. A large one has only its `start`."""

    content: Content
    start: str
    encoding: str  # the Python codec that would write a file like it

    @classmethod
    def open(cls, content: Content, encoding: str | None) -> TextFile:
        if encoding is None and beginning(content, 1) not in b"\xfe\xff":  # UTF-16 has no scan
            with as_file(content) as file:
                start, codec = decode(file.read(_SMALL) + file.readline(), None)
            if codec.startswith("utf-8"):
                return cls(content, start, codec)
        text, codec = decode(beginning(content), encoding)
        return cls(text.encode(), text, codec)

    def whole(self) -> str:
        return self.start if is_small(self.content) else decode(beginning(self.content), "utf-8")[0]


def decode(raw: bytes, encoding: str | None) -> tuple[str, str]:
    """The text and its codec: a byte-order mark's, the one named, UTF-8 or Windows-1252."""
    from bs4.dammit import UnicodeDammit  # slow to load, and only text files need it

    wanted = (encoding or "utf-8,cp1252").split(",")
    read = UnicodeDammit(raw, user_encodings=wanted)
    codec, marked = str(read.original_encoding), read.detector.sniffed_encoding
    if codec not in ([marked] if marked else map(read.find_codec, wanted)):
        raise InputError(
            f"The file is not {encoding or 'UTF-8, UTF-16 or Windows-1252'} text. "
            f"Name its encoding, as in {read_option('encoding', 'cp1251')}."
        )
    return str(read.unicode_markup), _WITH_MARK.get(codec, codec[:6]) if marked else codec


def as_file(content: Content) -> BinaryIO:
    return content.open("rb") if isinstance(content, Path) else io.BytesIO(content)
