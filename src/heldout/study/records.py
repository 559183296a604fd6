"""What a study stores about its table, its fits and its looks. All of it is plain JSON data."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from heldout.core.finding import Finding
from heldout.data.parts import PART_NAMES
from heldout.data.task import Task
from heldout.models.handover import Feed
from heldout.study.settings import Settings


@dataclass(frozen=True)
class SplitFacts:
    """The split in force. `folds` is None where one validation part does the choosing."""

    strategy: str
    group: str | None
    time: str | None
    ratios: Sequence[float] | None
    sizes: Mapping[str, int]
    folds: int | None = None

    @property
    def interval_notes(self) -> list[str]:
        """What an interval's "groups" are, where the user named none."""
        return ["The groups are blocks of time."] if self.time and not self.group else []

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
class Source:
    """Where the table came from, how it was read, and in what form models are given it."""

    name: str
    file: str | None
    reading: Mapping[str, Any]
    feed: Feed
    categorical: Sequence[str]
    without_target: int
    notes: Sequence[str]


@dataclass(frozen=True)
class State:
    """A study's settings and table, and what was found in it."""

    settings: Settings
    source: Source
    versions: Sequence[Version]  # the last is the one in use
    split: SplitFacts
    task: Task
    classes: Sequence[str]
    target_note: str
    columns: Sequence[str]
    ids: Sequence[str]
    features: Sequence[str]
    design_findings: Sequence[Finding]
    split_notes: Sequence[str]
    findings: Sequence[Finding] = ()
    audited: str = ""  # a digest of what `findings` were found in

    @property
    def rows(self) -> int:
        return sum(self.split.sizes.values())

    @property
    def notes(self) -> list[str]:
        return [*self.source.notes, *self.split_notes]

    @property
    def withheld(self) -> list[str]:
        """What test rows are handed out without. A dropped column may hold the answers too."""
        roles = (self.settings.id, self.split.group, self.split.time)
        dropped = [it for it in self.settings.drop if it in self.columns and it not in roles]
        return [self.settings.target, *dropped]

    @property
    def failed(self) -> list[Finding]:
        return [it for it in (*self.findings, *self.design_findings) if it.status == "failed"]

    @property
    def blocking(self) -> list[Finding]:
        """The questions that must be answered before the test."""
        return [it for it in self.findings if it.code == "target_leak" and it.status == "failed"]

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> "State":
        findings = {
            name: [Finding.from_dict(it) for it in stored[name]]
            for name in ("design_findings", "findings")
        }
        nested = {
            "settings": Settings(**stored["settings"]),
            "source": Source(**stored["source"]),
            "versions": [Version(**it) for it in stored["versions"]],
            "split": SplitFacts(**stored["split"]),
        }
        return cls(**{**stored, **findings, **nested})


@dataclass(frozen=True)
class FitRecord:
    """One model fitted over the folds. `data` is a digest of the rows, columns and folds it saw."""

    identity: str
    data: str
    columns: Sequence[str]
    feed: Feed
    versions: Mapping[str, str]

    @property
    def key(self) -> str:
        return fit_key(self.identity, self.data)


def fit_key(identity: str, data: str) -> str:
    return f"{identity[:20]}{data[:20]}"


@dataclass(frozen=True)
class Entry:
    """A name on the leaderboard. `fit` is None where the model failed."""

    name: str
    fit: FitRecord | None
    recipe: Mapping[str, Any] | None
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
        1 for the first look at these rows.
    """

    model: str
    key: str
    rows: str
    table: str | None
    task: Task
    classes: Sequence[str]
    metric: str
    level: float
    metrics: Mapping[str, Mapping[str, Any]]
    baselines: Mapping[str, Mapping[str, Any]]
    lead: Mapping[str, Any]
    trained_on: int | None
    threshold: float | None = None
    model_file: str | None = None
    notes: Sequence[str] = field(default_factory=list)
    doubts: Sequence[str] = field(default_factory=list)
    reason: str | None = None
    number: int = 1
    time: str = ""
