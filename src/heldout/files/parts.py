"""Which files of a folder or a pattern make up one Parquet table."""

import glob
import re
from pathlib import Path

from heldout.core.errors import InputError
from heldout.core.wording import count, quoted
from heldout.files.content import beginning

_SUFFIXES = (".parquet", ".pq", ".parq")
_PRIVATE = (".", "_")  # how writers start the names of their logs, checksums and summaries
_LEFTOVERS = (".bak", ".old", ".orig", ".tmp", "~")
# These formats keep superseded rows beside current ones, and only their log says which are which.
_LOGS = {"_delta_log": "Delta Lake", "metadata/*.metadata.json": "Iceberg", ".hoodie": "Hudi"}


def parquet_parts(place: Path) -> list[Path]:
    """The files of a folder or a pattern, with part-9 before part-10."""
    if place.is_dir():
        matches = [
            path
            for path in place.rglob("*")
            if not any(part.startswith(_PRIVATE) for part in path.relative_to(place).parts)
        ]
    else:
        matches = [Path(path) for path in glob.glob(str(place), recursive=True)]  # noqa: PTH207
    if parts := [path for path in matches if path.is_file() and _is_part(path)]:
        _refuse_versioned(parts)
        return sorted(parts, key=lambda path: re.sub(r"\d+", lambda n: n[0].zfill(20), str(path)))
    shown = quoted(place, 200)
    if place.is_dir() or matches:
        raise InputError(
            f"{shown} has {count(len(matches), 'file')} and none is Parquet, the only format that "
            "is read from several files. Name one file."
        )
    raise InputError(f"There is no file {shown}. Check the path.")


def _is_part(path: Path) -> bool:
    """Hive, Athena and Trino give their parts no extension."""
    if path.suffix.lower() in _SUFFIXES:
        return True
    set_aside = path.name.startswith(_PRIVATE) or path.name.lower().endswith(_LEFTOVERS)
    return not set_aside and beginning(path, 4) == b"PAR1"


def _refuse_versioned(parts: list[Path]) -> None:
    homes = {folder.resolve() for folder in {part.parent for part in parts}}
    for folder in sorted(homes.union(*(home.parents for home in homes))):
        for log, kind in _LOGS.items():
            if any(folder.glob(log)):
                raise InputError(
                    f"{quoted(folder, 200)} is a table in {kind} format, whose files also hold "
                    f"rows that were since changed or deleted. Read it with a {kind} reader, and "
                    "save its current rows as one Parquet file."
                )
