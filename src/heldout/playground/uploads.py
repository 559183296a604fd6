"""The user's files, in a temporary folder and under names of the server's choosing."""

import re
import secrets
import shutil
from collections.abc import AsyncIterable
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

import polars as pl

from heldout.core.errors import InputError
from heldout.files.load import load
from heldout.playground.form import Control, Form, plain_text

MOST_BYTES = 100_000_000
_MOST_FILES = 20
_TOO_LARGE = f"That file is over {MOST_BYTES // 10**6} MB. Use the command line for it."


@dataclass
class Uploads:
    """`files` maps a random token, which is all that a request can name, to a stored file."""

    folder: Path
    files: dict[str, Path] = field(default_factory=dict)

    async def store(self, name: str, declared: int, chunks: AsyncIterable[bytes]) -> str:
        if declared > MOST_BYTES:
            raise InputError(_TOO_LARGE)
        token = secrets.token_urlsafe(12)
        # The name is kept for the report's title and for its extension, but cannot steer the path.
        plain = re.sub(r"[^\w.-]", "_", name)[-50:].lstrip("_.")
        path = self.folder / token / (plain or "table")
        path.parent.mkdir()
        try:
            with path.open("wb") as stored:
                async for chunk in chunks:
                    if stored.tell() + len(chunk) > MOST_BYTES:
                        raise InputError(_TOO_LARGE)
                    stored.write(chunk)
        except BaseException:
            shutil.rmtree(path.parent)
            raise
        self.files[token] = path
        if len(self.files) > _MOST_FILES:
            shutil.rmtree(self.files.pop(next(iter(self.files))).parent)
        return token

    def ask(self, form: Form, label: str) -> Path | None:
        """Declare the drop zone, and return its file if that can be read."""
        control = form.add(Control("file", "file", label, "side", high=MOST_BYTES))
        if not control.value:
            return None
        path = self.files.get(control.value)
        if path is None:
            control.message = "That file is no longer here. Choose it again."
            return None
        try:
            frame = read(path)
        except InputError as error:
            control.message = plain_text(str(error).replace(str(path), path.name))
            return None
        control.hint = f"{path.name}: {frame.height:,} rows, {frame.width:,} columns"
        return path


@lru_cache(maxsize=2)
def read(path: Path) -> pl.DataFrame:
    return load(path).frame
