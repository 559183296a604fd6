"""`heldout split --seal`: a study whose parts are files, with the test rows' targets kept back."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import polars as pl

from heldout.core.errors import InputError
from heldout.core.result import Result
from heldout.core.wording import option, quoted
from heldout.data.parts import UNUSED
from heldout.files.load import open_table
from heldout.files.options import ReadOptions
from heldout.splits.files import MANIFEST, write_parts
from heldout.study.records import ROW_ID, row_ids
from heldout.study.report import Report, read_report
from heldout.study.revision import revise
from heldout.study.store import Store


@dataclass(frozen=True, repr=False)
class SealedSplit(Result):
    """The files of a sealed split. Predictions come back with the column `id`."""

    layout: ClassVar[str] = "sealed"

    report: Report
    id: str
    files: Mapping[str, Path]

    @property
    def ok(self) -> bool:
        return self.report.ok

    def to_dict(self) -> dict[str, Any]:
        return {
            **self.report.split.to_dict(),
            "id": self.id,
            "files": {part: str(path) for part, path in self.files.items()},
            "findings": [finding.to_dict() for finding in self.report.findings],
        }

    def to_frame(self) -> pl.DataFrame:
        sizes = self.report.split.sizes
        return pl.DataFrame({"part": list(sizes), "rows": list(sizes.values())})


def seal_split(
    data: Any, out: Path, settings: Mapping[str, Any], reading: ReadOptions | None
) -> SealedSplit:
    if (store := Store(out)).state():
        raise InputError(
            f"{quoted(out)} is already a study, and sealing again would wipe its record of looks. "
            f"Give {option('out')} a new folder."
        )
    data = open_table(data, reading)
    revision = revise(store, data, settings, reading)
    state, (rows, numbers) = revision.state, revision.snapshot
    if state.split.is_nested:
        raise InputError(
            f"No row is held out, so there is nothing to seal. Change {option('ratios')}."
        )
    id = state.settings.id
    if id and (rows.frame[id].null_count() or rows.frame[id].is_duplicated().any()):
        raise InputError(
            f"{quoted(id)} is empty or repeated in some rows, so predictions could not be joined "
            f"by it. Leave out {option('id')} to get a new column {quoted(ROW_ID)}."
        )
    parts = np.full(state.rows + state.source.without_target, UNUSED, np.int8)
    parts[numbers] = np.asarray(rows.parts)  # a new study numbers rows by their place in the file
    files = write_parts(
        data,
        reading,
        parts,
        out,
        force=False,
        manifest={**state.split.to_dict(), "seed": state.settings.seed, "id": id or ROW_ID},
        withhold=state.withheld,
        add=None if id else {ROW_ID: row_ids(np.arange(len(parts)))},
    )
    try:
        revision.save(store)
        return SealedSplit(read_report(store, revision), id or ROW_ID, files)
    except BaseException:
        for path in [*files.values(), out / MANIFEST]:
            path.unlink(missing_ok=True)
        raise
