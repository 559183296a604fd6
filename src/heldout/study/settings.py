"""What the user has told a study, and how a new command changes it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from heldout.core.errors import InputError
from heldout.core.wording import listed, option, quoted
from heldout.data.task import Task
from heldout.files.columns import find_column
from heldout.splits.ratios import parse_ratios

_COLUMNS = ("target", "group", "time", "id", "split_column")
_SPLIT = ("group", "time", "split", "split_column", "ratios", "gap", "seed")
_AFTER_THE_SPLIT = ("drop", "accept", "folds", "metric", "threshold", "level")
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

    def places_like(self, other: "Settings") -> bool:
        """Whether every row would stay where it is, and so would what the split was chosen by."""
        return replace(self, **{name: getattr(other, name) for name in _AFTER_THE_SPLIT}) == other


def tidied(given: Mapping[str, Any]) -> dict[str, Any]:
    """What was given, as the plain values that a study stores."""
    if unknown := given.keys() - {field.name for field in fields(Settings)}:
        raise InputError(f"A study has no setting {listed(sorted(unknown), 'or')}.")
    new = {name: it.item() if isinstance(it, np.generic) else it for name, it in given.items()}
    new = {name: value for name, value in new.items() if value is not None}
    for name in new.keys() & {*_COLUMNS, "positive", "gap", "threshold"}:
        if _is_several(new[name]):
            raise InputError(
                f"{option(name)} takes one name or value. Put a column's values in the table."
            )
        new[name] = str(new[name])
    for name in new.keys() & {"drop", "accept"}:
        new[name] = [str(it) for it in (new[name] if _is_several(new[name]) else [new[name]])]
    if "ratios" in new:
        new["ratios"] = list(parse_ratios(new["ratios"]))
    return {name: value for name, value in new.items() if value != []}


def updated(old: Settings | None, given: Mapping[str, Any], columns: Sequence[str]) -> Settings:
    """The remembered settings with this command's laid over them, checked against the table."""
    new = dict(given)
    for role in _COLUMNS:
        if role in new:
            new[role] = find_column(columns, new[role], role)
    if old is None and "target" not in new:
        raise no_target(columns)
    old = old or Settings(new["target"])
    if new.get("target", old.target) != old.target:
        raise InputError(
            f"This study predicts {quoted(old.target)}. "
            f"For {quoted(new['target'])}, name another folder with {option('study')}."
        )
    drop, accept = (
        [find_column(columns, name, role) for name in new.get(role, ())]
        for role in ("drop", "accept")
    )
    withdrawn = _withdrawn(old, new)
    if (
        old.split_column
        and (withdrawn | new).get("split_column", old.split_column) != old.split_column
    ):
        drop.append(old.split_column)  # it must not turn into a feature
    if both := [name for name in drop if name in accept]:
        raise InputError(f"{listed(both)} cannot be both dropped and accepted. Choose one.")
    new["drop"] = list(dict.fromkeys([*(it for it in old.drop if it not in accept), *drop]))
    new["accept"] = list(dict.fromkeys([*(it for it in old.accept if it not in drop), *accept]))
    return _checked(replace(old, **withdrawn | new), columns)


def _withdrawn(old: Settings, new: Mapping[str, Any]) -> dict[str, Any]:
    changed = [name for name in _OVERRULES if name in new and new[name] != getattr(old, name)]
    names = [name for cause in changed for name in _OVERRULES[cause]]
    if new.get("split") in ("random", "stratified"):
        names += ["group", "time", "gap"]
    if old.split == "hash" and "split_column" not in new:
        names = [name for name in names if name != "split"]
    return dict.fromkeys(names)


def _is_several(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str)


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


def no_target(columns: Sequence[str]) -> InputError:
    return InputError(
        f"Name the column to predict with {option('target')}. The table has {listed(columns)}."
    )
