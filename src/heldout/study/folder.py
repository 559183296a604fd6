"""Which folder a study is in, and what that folder may hold."""

import re
from pathlib import Path
from typing import Any

from heldout.core.errors import InputError
from heldout.core.objects import home_of
from heldout.core.wording import option, quoted
from heldout.files.columns import find_column
from heldout.files.formats import path_of
from heldout.files.load import column_names, table_name
from heldout.files.options import ReadOptions
from heldout.study import ledger
from heldout.study.settings import no_target


def located(
    data: Any, folder: str | Path | None, target: str | None, reading: ReadOptions | None
) -> tuple[Path, Any]:
    """The study's folder and its table. `data` may be a study itself, which has its own table."""
    path = path_of(data)
    if path is not None and (path / ledger.FILE).is_file():
        if folder is not None and Path(folder).resolve() != path.resolve():
            raise InputError(f"{quoted(path)} is a study itself. Leave out {option('study')}.")
        return path, None
    if folder is not None:
        return Path(folder), data
    columns = column_names(data, reading)
    if target is None:
        raise no_target(columns)
    safe = re.sub(r'[\x00-\x1f\x7f/\\:*?"<>|]', "_", find_column(columns, target, "target").strip())
    return Path(f"{table_name(data)}.{safe[:40]}.heldout"), data


def require_free(folder: Path) -> None:
    """Never write a study over someone's files."""
    ours = (ledger.FILE, "table-", "parts-", ".")
    if (
        folder.exists()
        and (not folder.is_dir() or any(not it.name.startswith(ours) for it in folder.iterdir()))
        and ledger.stored_state(folder) is None
    ):
        raise InputError(
            f"{quoted(folder)} holds other files and is not a study. Name a new or empty folder."
        )


def refuse_own_code(folder: Path, name: str | None) -> None:
    """A study remembers names such as `module:object`, but may not bring the code behind them."""
    if name and ":" in name and (home := home_of(name)) and home.is_relative_to(folder.resolve()):
        raise InputError(
            f"{quoted(name)} is code inside the study's folder, which heldout never runs. "
            "If you trust it, move it out of that folder and name it again."
        )
