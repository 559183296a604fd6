"""What the user has told a study, and how a new command changes it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

from heldout.core.errors import InputError
from heldout.core.task import Task
from heldout.core.wording import listed, option, quoted
from heldout.splits.ratios import parse_ratios
from heldout.tables.columns import find_column

_COLUMNS = ("target", "group", "time", "id", "split_column")
_SPLIT = ("group", "time", "split", "split_column", "ratios", "gap", "seed")
# Giving the first withdraws what was said before of the others.
_OVERRULES = {
    "split": ("split_column",),
    "ratios": ("split_column",),
    "split_column": ("split", "ratios", "gap"),
    "group": ("split",),
    "time": ("split",),
    "task": ("positive", "metric", "threshold"),
}


@dataclass(frozen=True)
class Settings:
    target: str
    task: Task | None = None
    positive: str | None = None
    group: str | None = None
    time: str | None = None
    id: str | None = None
    split: str | None = None
    split_column: str | None = None
    ratios: Sequence[float] | None = None
    gap: str | None = None
    folds: int | None = None
    seed: int = 0
    drop: Sequence[str] = ()
    accept: Sequence[str] = ()
    metric: str | None = None
    threshold: str | None = None
    level: float = 0.95

    def splits_like(self, other: "Settings") -> bool:
        return all(getattr(self, name) == getattr(other, name) for name in _SPLIT)


def updated(old: Settings | None, given: Mapping[str, Any], columns: Sequence[str]) -> Settings:
    """The remembered settings with this command's laid over them, checked against the table."""
    new = {name: value for name, value in given.items() if value is not None}
    if unknown := new.keys() - {field.name for field in fields(Settings)}:
        raise InputError(f"A study has no setting {listed(sorted(unknown), 'or')}.")
    for role in _COLUMNS:
        if role in new:
            new[role] = find_column(columns, str(new[role]), role)
    if old is None and "target" not in new:
        raise InputError(
            f"Name the column to predict with {option('target')}. The table has {listed(columns)}."
        )
    old = old or Settings(new["target"])
    if new.get("target", old.target) != old.target:
        raise InputError(
            f"This study predicts {quoted(old.target)}. "
            f"For {quoted(new['target'])}, name another folder with {option('study')}."
        )
    for name in ("positive", "gap", "threshold"):
        if name in new:
            new[name] = str(new[name])
    if "ratios" in new:
        new["ratios"] = list(parse_ratios(new["ratios"]))
    drop, accept = (_named(new.get(role, ()), columns, role) for role in ("drop", "accept"))
    if both := [name for name in drop if name in accept]:
        raise InputError(f"{listed(both)} cannot be both dropped and accepted. Choose one.")
    new["drop"] = list(dict.fromkeys([*(it for it in old.drop if it not in accept), *drop]))
    new["accept"] = list(dict.fromkeys([*(it for it in old.accept if it not in drop), *accept]))
    return _checked(replace(old, **_withdrawn(old, new) | new), columns)


def _withdrawn(old: Settings, new: Mapping[str, Any]) -> dict[str, Any]:
    changed = [name for name in _OVERRULES if name in new and new[name] != getattr(old, name)]
    names = [name for cause in changed for name in _OVERRULES[cause]]
    if new.get("split") in ("random", "stratified"):
        names += ["group", "time", "gap"]
    if old.split == "hash" and "split_column" not in new:
        names = [name for name in names if name != "split"]
    return dict.fromkeys(names)


def _named(names: str | Sequence[str], columns: Sequence[str], role: str) -> list[str]:
    return [
        find_column(columns, str(it), role) for it in ([names] if isinstance(names, str) else names)
    ]


def _checked(settings: Settings, columns: Sequence[str]) -> Settings:
    for role in _COLUMNS:
        name = getattr(settings, role)
        if name is not None:
            require_column(name, role, columns)
        if role != "target" and name == settings.target:
            raise InputError(f"The target cannot be {option(role)} too. Name another column.")
    if settings.target in settings.drop:
        raise InputError(
            f"The target is never a feature: leave out {option('drop', settings.target)}."
        )
    return settings


def require_column(name: str, role: str, columns: Sequence[str]) -> None:
    if name not in columns:
        raise InputError(
            f"This study uses {quoted(name)} as its {role.replace('_', ' ')}, and the table has no "
            f"such column. Put it back, or start another study with {option('study')}."
        )
