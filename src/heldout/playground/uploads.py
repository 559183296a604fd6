"""The user's files, each known by a digest of its content."""

import hashlib
import re
from collections.abc import AsyncIterable
from dataclasses import dataclass
from pathlib import Path
from tempfile import NamedTemporaryFile

from heldout.core.errors import InputError
from heldout.playground.form import Control, Form, Place
from heldout.playground.studies.shelf import Shelf

MOST_BYTES = 100_000_000
_TOO_LARGE = f"That file is over {MOST_BYTES // 10**6} MB. Use the command line for it."


@dataclass(frozen=True)
class Uploads:
    """`folder` is temporary. A file outlives it only if a study on the shelf is made from it."""

    folder: Path
    shelf: Shelf

    async def store(self, name: str, declared: int, chunks: AsyncIterable[bytes]) -> str:
        """Returns the file's token, which is all that a request can say of it."""
        if declared > MOST_BYTES:
            raise InputError(_TOO_LARGE)
        content = hashlib.sha256()
        with NamedTemporaryFile(dir=self.folder, delete_on_close=False) as stored:
            async for chunk in chunks:
                if stored.tell() + len(chunk) > MOST_BYTES:
                    raise InputError(_TOO_LARGE)
                stored.write(chunk)
                content.update(chunk)
            stored.close()
            # The name is kept for the report's title and its extension, but cannot steer the path.
            plain = re.sub(r"[^\w.-]", "_", name)[-50:].lstrip("_.") or "table"
            content.update(Path(plain).suffix.lower().encode())  # it bears on how a file is read
            token = content.hexdigest()[:16]
            if not any(self.folder.glob(f"{token}/*")):
                (self.folder / token).mkdir(exist_ok=True)
                Path(stored.name).replace(self.folder / token / plain)
        return token

    def ask(self, form: Form, label: str, name: str = "file", place: Place = "side") -> Path | None:
        """Declare a drop zone, and return its file."""
        clears = "*" if name == "file" else f"{name}_*"
        control = form.add(Control("file", name, label, place, high=MOST_BYTES, clears=clears))
        if not (token := control.value):
            return None
        path = next(self.folder.glob(f"{token}/*"), None) if token.isalnum() else None
        if path := path or self.shelf.upload(token):
            control.hint = path.name
        else:
            control.message = "That file is no longer here. Choose it again."
        return path
