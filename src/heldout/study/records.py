"""What a study stores, as JSON. A key that a stored record lacks takes its default."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from heldout.checks.evidence import UnrecognisedRows
from heldout.checks.finding import Finding
from heldout.core.arrays import Array
from heldout.core.names import TaskName
from heldout.core.wording import Note
from heldout.data.dataset import Dataset
from heldout.data.digests import digest
from heldout.data.keys import key_columns
from heldout.data.parts import PART_NAMES
from heldout.experiment.fits import FitRecord
from heldout.files.options import ReadOptions, after_utf8, laid_over
from heldout.files.schema import Schema
from heldout.metrics.costs import Costs
from heldout.models.adapter import CallersTable
from heldout.models.adjustment import Calibration
from heldout.models.builtin import BASELINE
from heldout.stats.codes import mix
from heldout.study.settings import Settings

ROW_ID = "row_id"  # the column that names test rows where the user names no id


@dataclass(frozen=True)
class SplitInForce:
    """`folds` is None where one validation part does the choosing."""

    strategy: str
    group: str | None
    time: str | None
    ratios: tuple[float, ...] | None
    sizes: dict[str, int]
    folds: int | None = None

    @property
    def is_nested(self) -> bool:
        """Whether no row is held out, so that nested cross-validation gives the result."""
        return not (self.sizes["validation"] or self.sizes["test"])

    def sources(self, columns: Sequence[str]) -> list[str]:
        """The columns that it reads."""
        return key_columns(self.group, columns) + key_columns(self.time, columns)

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {
            "ratios": self.ratios and dict(zip(PART_NAMES, self.ratios, strict=False))
        }


@dataclass(frozen=True)
class Version:
    """The files of one table and of its rows' parts. `split` counts the study's splits."""

    table: str
    parts: str
    split: int


@dataclass(frozen=True)
class Learnt:
    """A model's rows: a version's train and validation rows; for a refit all, and `fresh` files.

    `refit_of` is the key of the tested model whose recipe it has.
    """

    version: Version
    fresh: tuple[str, ...] = ()
    refit_of: str | None = None


@dataclass(frozen=True)
class Against:
    """Another model in the same look. `difference` is above zero where the tested one is better."""

    model: str
    about: str
    key: str
    estimate: dict[str, Any]
    difference: dict[str, Any]


@dataclass(frozen=True)
class Origin:
    """Where the table came from, how it was read, and in what form models are given it."""

    name: str
    file: str | None
    reading: ReadOptions
    table: CallersTable
    without_target: int
    notes: tuple[Note, ...]
    schema: Schema | None = None  # format 1 has none

    def reading_for(self, given: ReadOptions | None, file: str | None = None) -> ReadOptions:
        """Over what was said of the study's file. For another file, over what holds of any."""
        known = self.reading
        if file is None or file != self.file:
            cells = ReadOptions(missing=known.missing, not_missing=known.not_missing)
            known = replace(cells, encoding=after_utf8(known.encoding))
        return laid_over(given, known)


@dataclass(frozen=True)
class State:
    """A study's settings and table, and what was found in it: before its split, and under it."""

    settings: Settings
    source: Origin
    versions: tuple[Version, ...]  # the last is the one in use
    split: SplitInForce
    task: TaskName
    classes: tuple[str, ...]
    target_note: Note
    columns: tuple[str, ...]
    ids: tuple[str, ...]
    design_findings: tuple[Finding, ...]
    split_notes: tuple[Note, ...]
    features: tuple[str, ...] = ()
    findings: tuple[Finding, ...] = ()
    audited: str = ""  # a digest of what `findings` were found in
    since: int = 0  # the looks that came before the test rows last moved on in time
    refit: Look | None = None  # the look that tested its recipe, with the refit's own file and rows

    @property
    def target(self) -> str:
        return str(self.settings.target)

    @property
    def rows(self) -> int:
        return sum(self.split.sizes.values())

    @property
    def notes(self) -> list[Note]:
        return [*self.source.notes, *self.split_notes]

    @property
    def withheld(self) -> list[str]:
        """What test rows are handed out without. A dropped column may hold the answers too."""
        roles = (self.settings.id, *self.split.sources(self.columns))
        return [
            self.target,
            *(n for n in self.settings.drop if n in self.columns and n not in roles),
        ]

    @property
    def failed(self) -> list[Finding]:
        return [f for f in (*self.findings, *self.design_findings) if f.status == "failed"]

    @property
    def oversampled(self) -> list[Finding]:
        """That made-up rows are in the parts, and flatter every score."""
        wanted = "synthetic_rows", "warning"
        return [f for f in self.design_findings if (f.code, f.status) == wanted]

    @property
    def lost_track(self) -> list[Finding]:
        """That rows which were used, and then edited, may have joined the test."""
        return [
            finding
            for finding in self.design_findings
            if any(isinstance(evidence, UnrecognisedRows) for evidence in finding.evidence)
        ]

    def suspects(self, *, blocking: bool) -> tuple[str, ...]:
        """The columns that may give the target away: those that block the test, or the milder."""
        wanted = "target_leak", "failed" if blocking else "warning"
        leaks = (finding for finding in self.findings if (finding.code, finding.status) == wanted)
        return tuple(dict.fromkeys(name for finding in leaks for name in finding.columns))


class Snapshot(NamedTuple):
    """A version of the table, split and sealed, with each row's lasting number."""

    dataset: Dataset
    numbers: Array

    @property
    def marks(self) -> pl.DataFrame:
        marks = {"part": self.dataset.parts, "number": self.numbers, "copy": self.dataset.copies}
        marks["place"] = self.dataset.places
        return pl.DataFrame({name: values for name, values in marks.items() if values is not None})


@dataclass(frozen=True)
class Entry:
    """A name on the leaderboard. `fit` is None where the model failed."""

    name: str
    fit: FitRecord | None
    recipe: dict[str, Any] | None
    error: str | None = None


@dataclass(frozen=True)
class Look:
    """One scoring of a model on rows that were held out.

    Attributes
    ----------
    key
        What was scored: the fit and its threshold, or a digest of predictions made elsewhere.
    rows
        A digest of the rows.
    table
        For fresh rows, the file that holds them; None for the study's own test rows.
    number
        1 for this study's first look at these rows.
    schema, seed
        How the model's columns were read, and the seed of its fit. Format 1 has neither.
    elsewhere
        The other models that other studies had scored on these rows.
    caution
        That heavy tails may defeat the main metric's interval.
    costs, version
        What errors cost, and the study's table at the time. Older looks have neither.
    rival, rivals
        The constant or the rule that did best on these rows, which `baselines` and `lead` are of;
        and the main metric of each.
    subset
        The file of the test rows that were scored, where some were left out.
    period
        The first and the last of the rows' times.
    rejected
        It lost to the model in use, which therefore stays in use.
    """

    model: str
    key: str
    rows: str
    table: str | None
    task: TaskName
    classes: tuple[str, ...]
    metric: str
    level: float
    metrics: dict[str, dict[str, Any]]
    baselines: dict[str, dict[str, Any]]
    lead: dict[str, Any]
    trained_on: int | None
    threshold: float | None = None
    model_file: str | None = None
    notes: tuple[Note, ...] = ()
    doubts: tuple[str, ...] = ()
    reason: str | None = None
    number: int = 1
    time: str = ""
    schema: Schema | None = None
    seed: int | None = None
    elsewhere: int = 0
    caution: Note | None = None
    weight: str | None = None
    calibration: Calibration | None = None
    costs: Costs | None = None
    version: Version | None = None
    learnt: Learnt | None = None
    since: int = 0
    rival: str = BASELINE
    rivals: dict[str, dict[str, Any]] = field(default_factory=dict)
    subset: str | None = None
    period: tuple[str, str] | None = None
    next_period: dict[str, Any] | None = None
    against: Against | None = None
    rejected: bool = False

    @property
    def turn(self) -> int:
        """Which look at these rows this is, counting those of other studies."""
        return self.number + self.elsewhere


def series_of(looks: Sequence[Look], fresh_rows: str | None, since: int) -> list[Look]:
    """The looks at these fresh rows; for None, at the study's own test rows under any split."""
    if fresh_rows:
        return [look for look in looks if look.table and look.rows == fresh_rows]
    return [look for look in looks if (look.table, look.since) == (None, since)]


def row_ids(numbers: Array) -> pl.Series:
    """Ids that survive a spreadsheet and hide the rows' order, which may follow the target."""
    return pl.Series(ROW_ID, [f"r{bits:016x}" for bits in mix(numbers.astype(np.uint64)).tolist()])


def file_name(kind: str, frame: pl.DataFrame) -> str:
    """Files are named by their content, so one that a ledger points to is never changed."""
    return f"{kind}-{digest(frame, frame.columns, list(map(str, frame.dtypes)))[:16]}.parquet"
