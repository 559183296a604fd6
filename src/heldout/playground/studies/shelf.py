"""The studies that the playground can open: its own, and those that the command made.

Its own lie in a folder for each uploaded file, beside that file and the commands that made them.
"""

import os
import re
import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import msgspec
from platformdirs import user_data_path

from heldout.core.atomic import replacing
from heldout.core.errors import InputError, StudyError
from heldout.core.names import LEDGER
from heldout.core.wording import quoted
from heldout.data.digests import digest
from heldout.files.load import table_name
from heldout.study.records import State
from heldout.study.report import REPORT_FILE
from heldout.study.store import Store

_UPLOAD = "file"
_STUDY_FILE = re.compile(
    r"(table|parts|fresh|subset)-\w+\.parquet|model-\w+\.skops|importance-\w+\.json"
)


class _Journal(msgspec.Struct):
    """The commands that bring a study from nothing to this stamp."""

    stamp: str = ""
    commands: list[str] = []


def key_of(folder: Path) -> str:
    """All that a request may say of a study."""
    return digest(str(folder))[:16]


def stamp_of(folder: Path) -> str:
    """It changes with the study's settings, models and looks, and is empty before it starts."""
    store = Store(folder)
    if (state := store.state()) is None:
        return ""
    return digest(msgspec.json.encode([state, store.entries(), store.looks()]))[:16]


@dataclass(frozen=True)
class Shelf:
    """`places` are the user's own folders: studies, or folders that hold some."""

    home: Path
    places: Sequence[Path]

    @classmethod
    def of(cls, places: Sequence[Path]) -> Shelf:
        for place in places:
            if not place.is_dir():
                raise InputError(
                    f"{quoted(place, 200)} is not a folder. Name a study, or a folder of studies."
                )
        home = Path(os.environ.get("HELDOUT_HOME") or user_data_path("heldout", appauthor=False))
        return cls((home / "studies").resolve(), [place.resolve() for place in places])

    def folders(self) -> list[Path]:
        """The latest first."""
        patterns = [(self.home, "*/*/"), *((at, own) for at in self.places for own in ("", "*/"))]
        ledgers = {}
        for place, inside in patterns:
            for ledger in place.glob(inside + LEDGER):
                with suppress(OSError):
                    ledgers[ledger.parent.resolve()] = ledger.stat().st_mtime
        # Another program may have a file of the ledger's name.
        studies = (folder for folder in ledgers if self.is_own(folder) or _is_study(folder))
        return sorted(studies, key=ledgers.__getitem__, reverse=True)

    def find(self, key: str) -> Path | None:
        return next((folder for folder in self.folders() if key_of(folder) == key), None)

    def is_own(self, folder: Path) -> bool:
        return folder.parent.parent == self.home

    def upload(self, token: str) -> Path | None:
        """The uploaded file of this name, if a study keeps it."""
        return next(self.home.glob(f"{token}/{_UPLOAD}/[!.]*"), None) if token.isalnum() else None

    def file_of(self, folder: Path) -> Path | None:
        return self.upload(folder.parent.name) if self.is_own(folder) else None

    def folder_for(self, token: str, file: Path, target: str, sheet: str | None) -> Path:
        """The study of this file's sheet and target, or else where it would start."""
        box = self.home / token
        for folder in self.folders():
            state = _state(folder) if folder.parent == box else None
            if state and (state.target, state.source.reading.sheet) == (target, sheet):
                return folder
        stem = re.sub(r"[^\w.-]", "_", f"{table_name(file)[:25]}.{target[:25]}")
        folders = (box / f"{stem}{f'.{n}' * (n > 1)}.heldout" for n in count(1))
        return next(folder for folder in folders if not (folder / LEDGER).exists())

    def keep(self, folder: Path, file: Path) -> Path:
        """Copy an upload to where a study that starts in this folder will look for it."""
        if kept := self.file_of(folder):
            return kept
        self.home.mkdir(0o700, parents=True, exist_ok=True)
        kept = folder.parent / _UPLOAD / file.name
        kept.parent.mkdir(parents=True, exist_ok=True)
        with replacing(kept) as scratch:
            shutil.copyfile(file, scratch)
        return kept

    def commands(self, folder: Path, stamp: str) -> list[str]:
        """Those that made the study as it stands; none if something else has had a hand in it."""
        with suppress(OSError, msgspec.DecodeError):
            journal = msgspec.json.decode(_journal(folder).read_bytes(), type=_Journal)
            if self.is_own(folder) and journal.stamp == stamp:
                return journal.commands
        return []

    def record(self, folder: Path, before: str, command: str) -> None:
        """Note a command that began at the stamp `before`, if it changed the study."""
        earlier, after = self.commands(folder, before), stamp_of(folder)
        if after != before and (earlier or not before):
            with replacing(_journal(folder)) as scratch:
                scratch.write_bytes(msgspec.json.encode(_Journal(after, [*earlier, command])))

    def delete(self, folder: Path) -> bool:
        """Remove the files that a study writes, and no others. Returns whether that was all."""
        for path in list(folder.iterdir()):
            if path.name in (LEDGER, REPORT_FILE) or _STUDY_FILE.fullmatch(path.name):
                path.unlink()
        with suppress(OSError):
            folder.rmdir()
        if self.is_own(folder):
            _journal(folder).unlink(missing_ok=True)
            self.release(folder)
        return not folder.exists()

    def release(self, folder: Path) -> None:
        """Remove the copy of its upload, unless a study is left that was made from it."""
        if (file := self.file_of(folder)) and not any(folder.parent.glob(f"*/{LEDGER}")):
            file.unlink()
            with suppress(OSError):
                file.parent.rmdir()
                folder.parent.rmdir()


def _state(folder: Path) -> State | None:
    with suppress(StudyError):
        return Store(folder).state()
    return None


def _is_study(folder: Path) -> bool:
    return any(folder.glob("parts-*.parquet"))


def _journal(folder: Path) -> Path:
    return folder.with_suffix(".json")
