"""Flags that mean the same in every command, declared once."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Group as HelpGroup
from cyclopts import Parameter

from heldout.core.errors import InputError
from heldout.core.names import TaskName
from heldout.files.options import ReadOptions

Data = Annotated[str, Parameter(help="The table to read.", allow_leading_hyphen=True)]
DataOrStudy = Annotated[
    str, Parameter(help="The table to read, or a study's folder.", allow_leading_hyphen=True)
]

TaskFlag = Annotated[TaskName | None, Parameter(help="Overrule the guess of the task.")]
Positive = Annotated[str | None, Parameter(help="The class that counts as positive.")]
GroupFlag = Annotated[
    str | None, Parameter(help="A column whose rows belong together, such as a patient.")
]
RatiosFlag = Annotated[str | None, Parameter(help="Train, validation and test shares: 80/10/10.")]
FoldsFlag = Annotated[int | None, Parameter(help="The number of cross-validation folds.")]

Drop = Annotated[tuple[str, ...], Parameter(help="A column that models may not use. Repeatable.")]
Accept = Annotated[
    tuple[str, ...], Parameter(help="A suspect column that is known when you predict. Repeatable.")
]
Level = Annotated[
    float, Parameter(help="The confidence level of the intervals.", show_default=True)
]
Require = Annotated[
    tuple[str, ...],
    Parameter(help="Exit with 1 unless the whole interval meets this: 'recall>=0.8'. Repeatable."),
]
Reading = Annotated[
    ReadOptions | None, Parameter(name="*", group=HelpGroup("Reading files", sort_key=3))
]


@Parameter(name="*", group=HelpGroup("Output", sort_key=2))
@dataclass(frozen=True, kw_only=True)
class OutputFlags:
    """Where a result goes.

    Parameters
    ----------
    json
        Print one JSON document instead of text.
    html
        Also write the result to this file, as an offline page.
    """

    json: bool = False
    html: Path | None = None

    def __post_init__(self) -> None:
        # Checked before any work, and so that a slip cannot overwrite a table.
        path = self.html
        if path and not (path.suffix.lower() in (".html", ".htm") and path.parent.is_dir()):
            raise InputError(f"--html needs a name ending in .html in a folder that exists: {path}")
        if path:
            from heldout.views.render import check_replaceable

            check_replaceable(path)


StudyPath = Annotated[Path, Parameter(help="The study's folder.")]
Cores = Annotated[int | None, Parameter(help="The number of cores to use; all unless given.")]
Scheduler = Annotated[str | None, Parameter(help="Fit on the Dask cluster at this address.")]


@Parameter(name="*", group=HelpGroup("Columns and the split", sort_key=1))
@dataclass(frozen=True, kw_only=True)
class TableFlags:
    """What `audit`, `split` and a study are told about a table.

    Parameters
    ----------
    target
        The column to predict.
    time
        A column of dates or numbers that orders the rows, or several: year+month+day.
    id
        A column that names each row.
    split
        Overrule the kind of split. `blocks` holds out consecutive rows.
    split_column
        A column that already says train, validation or test.
    seed
        The seed of the split; 0 unless given.
    """

    target: str | None = None
    task: TaskFlag = None
    positive: Positive = None
    group: GroupFlag = None
    time: str | None = None
    id: str | None = None
    split: Literal["random", "stratified", "group", "time", "blocks", "hash"] | None = None
    split_column: str | None = None
    seed: int | None = None
    drop: Drop = ()
    accept: Accept = ()


@dataclass(frozen=True, kw_only=True)
class SplitFlags(TableFlags):
    ratios: RatiosFlag = None
    gap: Annotated[
        str | None, Parameter(help="Time left unused before each cut of a time split, such as 7d.")
    ] = None
    folds: FoldsFlag = None


@Parameter(name="*", group=HelpGroup("Settings that the study remembers", sort_key=1))
@dataclass(frozen=True, kw_only=True)
class StudyFlags(SplitFlags):
    series: Annotated[
        str | None, Parameter(help="A column whose rows continue one another in time: a store.")
    ] = None
    horizon: Annotated[
        str | None, Parameter(help="How long before each row its forecast is made, such as 4w.")
    ] = None
    baseline: Annotated[
        str | None, Parameter(help="A column of your own rule's predictions, to be beaten too.")
    ] = None
    weight: Annotated[
        str | None, Parameter(help="A column of how much each row counts, such as an exposure.")
    ] = None
    level: Annotated[
        float | None, Parameter(help="The confidence level of the intervals; 0.95 unless given.")
    ] = None


def given(flags: TableFlags | None) -> dict[str, Any]:
    """The flags that were given, as keywords."""
    return {
        name: value
        for name, value in vars(flags or TableFlags()).items()
        if value not in (None, ())
    }


StudyFolder = Annotated[
    Path | None, Parameter(help="The study's folder; DATA.TARGET.heldout unless given.")
]
