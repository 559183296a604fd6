"""What a sheet's XML says and fastexcel does not: how far its cells reach, and which are merged."""

import posixpath
import re
import zlib
from dataclasses import dataclass
from xml.etree import ElementTree
from zipfile import BadZipFile, ZipFile

import polars as pl

from heldout.files.content import Content, as_file, beginning
from heldout.files.source import readable

_FILLED_CELL = r"""<(?:\w+:)?c\s(?:[^>]*\s)?r=["'][A-Z]+[0-9]+["'][^>/]*>\s*<[^/]"""
_MERGE = re.compile(r"""mergeCell\s+ref=["']([A-Z]+)([0-9]+):[A-Z]+([0-9]+)""")
_BLOCK = 1 << 22  # bytes
# The reader takes about 100 bytes for each cell of the rectangle round a sheet's cells.
_SMALL_AREA = 4_000_000
_LEAST_FILLED = 0.01


@dataclass(frozen=True)
class Merge:
    """The first column of a merged range, and its first and last rows, all from 0."""

    column: int
    top: int
    bottom: int


@dataclass(frozen=True)
class Outline:
    """A sheet's count of filled cells, the last row and the columns that have one, and merges."""

    filled: int
    last_row: int
    columns: list[str]
    merges: list[Merge]
    visible: bool

    @property
    def is_scattered(self) -> bool:
        """Whether a stray cell makes the sheet vast and nearly empty."""
        if not self.columns:
            return False
        area = self.last_row * (_position(self.columns[-1]) - _position(self.columns[0]) + 1)
        return area > max(_SMALL_AREA, self.filled / _LEAST_FILLED)


def outline(content: Content, sheet: str) -> Outline:
    """A sheet's outline, which is empty if the workbook is not xlsx."""
    if beginning(content, 2) == b"PK":
        damage = (BadZipFile, zlib.error, EOFError, LookupError, ElementTree.ParseError)
        with readable(*damage), as_file(content) as file, ZipFile(file) as archive:
            members = {name.lower().replace("\\", "/"): name for name in archive.namelist()}
            if "xl/workbook.xml" in members:
                return _scan(archive, *_locate(archive, members, sheet))
    return Outline(0, 0, [], [], True)


def _locate(archive: ZipFile, members: dict[str, str], sheet: str) -> tuple[str, bool]:
    """The archive's member that holds a sheet, and whether the sheet is visible."""
    book = ElementTree.fromstring(archive.read(members["xl/workbook.xml"]))
    links = ElementTree.fromstring(archive.read(members["xl/_rels/workbook.xml.rels"]))
    entry = {entry.get("name"): entry for entry in book.iterfind(".//{*}sheet")}[sheet]
    link = {key.rpartition("}")[2]: value for key, value in entry.items()}["id"]
    target = {link.get("Id"): link.get("Target", "") for link in links}[link].lower()
    path = posixpath.normpath(posixpath.join("/xl", target))[1:]
    return members[path if path in members else target], entry.get("state", "visible") == "visible"


def _scan(archive: ZipFile, member: str, visible: bool) -> Outline:
    """Patterns over blocks of rows: an XML parser would take longer than reading the cells."""
    filled, last_row, rest = 0, 0, b""
    columns: set[str] = set()
    merges: list[Merge] = []
    with archive.open(member) as file:
        while xml := rest + (block := file.read(_BLOCK)):
            end = xml.rfind(b"row>") + 1 if block else len(xml)
            text, rest = xml[:end].decode("latin-1"), xml[end:]  # only ASCII markup is sought
            tags = pl.Series([text]).str.extract_all(_FILLED_CELL).explode().drop_nulls()
            places = tags.str.extract_groups(r"\sr=.([A-Z]+)([0-9]+)").struct.unnest()
            filled += places.height
            columns.update(places["1"].unique())
            last_row = max([last_row, *places["2"].cast(pl.Int64).top_k(1)])
            merges += [
                Merge(_position(column), int(top) - 1, int(bottom) - 1)
                for column, top, bottom in _MERGE.findall(text)
            ]
    return Outline(filled, last_row, sorted(columns, key=_position), merges, visible)


def _position(letters: str) -> int:
    """0 for column A, and 26 for AA."""
    number = 0
    for letter in letters:
        number = 26 * number + ord(letter) - ord("A") + 1
    return number - 1
