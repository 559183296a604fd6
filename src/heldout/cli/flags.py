"""Flags that mean the same in every command, declared once."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Group as HelpGroup
from cyclopts import Parameter

from heldout.core.errors import InputError
from heldout.data.task import Task as TaskName
from heldout.files.options import ReadOptions

Data = Annotated[str, Parameter(help="The table to read.", allow_leading_hyphen=True)]
DataOrStudy = Annotated[
    str, Parameter(help="The table to read, or a study's folder.", allow_leading_hyphen=True)
]
Target = Annotated[str | None, Parameter(help="The column to predict.")]
Task = Annotated[TaskName | None, Parameter(help="Overrule the guess of the task.")]
Positive = Annotated[str | None, Parameter(help="The class that counts as positive.")]
Group = Annotated[
    str | None, Parameter(help="A column whose rows belong together, such as a patient.")
]
Time = Annotated[str | None, Parameter(help="A column of dates or numbers that orders the rows.")]
Id = Annotated[str | None, Parameter(help="A column that names each row.")]
Split = Annotated[
    Literal["random", "stratified", "group", "time", "hash"] | None,
    Parameter(help="Overrule the kind of split."),
]
SplitColumn = Annotated[
    str | None, Parameter(help="A column that already says train, validation or test.")
]
Ratios = Annotated[str | None, Parameter(help="Train, validation and test shares: 80/10/10.")]
Gap = Annotated[
    str | None, Parameter(help="Time left unused before each cut of a time split, such as 7d.")
]
Folds = Annotated[int | None, Parameter(help="The number of cross-validation folds.")]
Seed = Annotated[int | None, Parameter(help="The seed of the split; 0 unless given.")]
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
class Output:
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


Study = Annotated[Path, Parameter(help="The study's folder.")]
Jobs = Annotated[int | None, Parameter(help="The number of cores to use; all unless given.")]
Scheduler = Annotated[str | None, Parameter(help="Fit on the Dask cluster at this address.")]


@Parameter(name="*", group=HelpGroup("Settings that the study remembers", sort_key=1))
@dataclass(frozen=True, kw_only=True)
class StudySettings:
    target: Target = None
    task: Task = None
    positive: Positive = None
    group: Group = None
    time: Time = None
    id: Id = None
    split: Split = None
    split_column: SplitColumn = None
    ratios: Ratios = None
    gap: Gap = None
    folds: Folds = None
    seed: Seed = None
    drop: Drop = ()
    accept: Accept = ()
    level: Annotated[
        float | None, Parameter(help="The confidence level of the intervals; 0.95 unless given.")
    ] = None


Settings = StudySettings | None
StudyFolder = Annotated[
    Path | None, Parameter(help="The study's folder; DATA.TARGET.heldout unless given.")
]
