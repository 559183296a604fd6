"""A control for each option of `heldout run` that its messages can name."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import get_args

import fastexcel

from heldout.checks.finding import SPLIT_CODES
from heldout.core.names import TaskName
from heldout.files.options import ReadOptions
from heldout.metrics.registry import METRICS
from heldout.playground.form import Control, Form, Place
from heldout.playground.studies.steps import Options
from heldout.splits.strategies import STRATEGIES
from heldout.study.records import State
from heldout.study.settings import Settings

_WHOLE = ("header_line", "folds", "seed")
_LISTS = ("missing", "not_missing")
_BY_COLUMN = ("drop", "accept", "as_text", "as_number")
_SWITCHES = ("no_header", "rename_repeats", "calibrate")
_MOST_DIGITS = 9

# Each option's label, and its choices or else a hint on what to type.
Declared = Mapping[str, tuple[str, Sequence[str] | str]]

_READING: Declared = {
    "decimal": ("Decimal mark", ("point", "comma")),
    "date_order": ("Order of dates", ("day-first", "month-first")),
    "ragged": ("Short or long lines", ("fill", "skip")),
    "extra_rows": ("Totals and repeated headers", ("skip", "keep")),
    "header_line": ("Line of the column names", "Counted from 1"),
    "no_header": ("The first line is data", ""),
    "rename_repeats": ("Number columns of the same name", ""),
    "separator": ("Separator", "One character, or tab"),
    "encoding": ("Encoding", "Such as cp1251"),
    "missing": ("Means no value", "Such as -200; unknown"),
    "not_missing": ("Is a real value", "Such as NA; None"),
}
ROLES = {
    "group": "Rows that belong together",
    "time": "Order in time",
    "id": "Row names",
    "weight": "Weights",
    "series": "Series",
    "baseline": "Your own rule's predictions",
    "split_column": "Parts given in",
}
_MORE: Declared = {
    "task": ("Task", get_args(TaskName)),
    "positive": ("Positive class", ""),
    "metric": ("Metric", [name for name, metric in METRICS.items() if metric.better]),
    "threshold": ("Threshold", "A number, or a rule such as f1 or recall>=0.9"),
    "calibrate": ("Calibrate probabilities", ""),
    "split": ("Kind of split", list(STRATEGIES)),
    "ratios": ("Shares", "Train, validation and test, such as 80/10/10"),
    "gap": ("Gap in time", "Such as 7d"),
    "horizon": ("Horizon", "Such as 4w"),
    "folds": ("Folds", ""),
    "seed": ("Seed", ""),
}
NAMES = (*ROLES, *_MORE)


def remembered(state: State) -> Options:
    """What a study was told, of the options that have a control."""
    told = vars(state.settings) | vars(state.source.reading)
    usual = vars(Settings()) | vars(ReadOptions())
    if told["ratios"]:
        told["ratios"] = "/".join(f"{100 * share:.12g}" for share in told["ratios"])
    return {
        name: tuple(sorted(told[name])) if name in _BY_COLUMN else told[name]
        for name in ("sheet", *_READING, *NAMES, *_BY_COLUMN)
        if told[name] != usual[name]
    }


def ask_reading(form: Form, path: Path, known: Options, prefix: str = "") -> Options:
    """With a `prefix`, these are the controls of the new rows."""
    sheets: Declared = {"sheet": ("Sheet", names)} if len(names := _sheets(path)) > 1 else {}
    if prefix:
        return _ask(form, {**sheets, **_READING}, known, "rows", prefix)
    chosen = _ask(form, sheets, known, "side") | _ask(form, _READING, known, "reading")
    if sheets:  # another sheet has other columns
        form.controls["sheet"].clears = " ".join([*NAMES, "target truth score use_* type_*"])
    return chosen


def ask_settings(
    form: Form, columns: Sequence[str], known: Options, state: State | None
) -> Options:
    """`columns` are all but the target. A group or a time may also be a key that was found."""
    findings = (*state.findings, *state.design_findings) if state else ()
    keys = [finding.split_by for finding in findings if finding.code in SPLIT_CODES]
    chosen: Options = {}
    for role, label in ROLES.items():
        choices = [*columns, *(key for found in keys for key in found.get(role, ()))]
        place: Place = "side" if role in ("group", "time") else "more"
        chosen |= _ask(form, {role: (label, choices)}, known, place)
    more = dict(_MORE)
    if state and len(state.classes) == 2:
        more["positive"] = (more["positive"][0], state.classes)
    return chosen | _ask(form, more, known, "more")


def _ask(form: Form, declared: Declared, known: Options, place: Place, prefix: str = "") -> Options:
    chosen: Options = {}
    for name, (label, choices) in declared.items():
        told = known.get(name, "")
        shown = "; ".join(told) if name in _LISTS else str(told)
        if name in _SWITCHES:
            chosen[name] = form.switch(prefix + name, label, place, bool(told))
        elif isinstance(choices, str):
            control = form.add(Control("text", prefix + name, label, place, shown, choices))
            chosen[name] = _typed(name, control)
        else:
            offered = [*choices, *filter(None, [shown])]
            blank = "None" if name in ("weight", "baseline", "split_column") else "Find out for me"
            chosen[name] = form.select(prefix + name, label, offered, shown, blank, place=place)
        form.controls[prefix + name].option = name
    return {name: value for name, value in chosen.items() if value}


def _typed(name: str, control: Control) -> object:
    text = control.value if name == "separator" else control.value.strip()
    if name in _LISTS:
        control.repeats = True
        return tuple(dict.fromkeys(filter(None, map(str.strip, text.split(";")))))
    if name not in _WHOLE or not text:
        return text
    if text.isdecimal() and len(text) <= _MOST_DIGITS and (int(text) or name == "seed"):
        return int(text)
    control.message = "Enter a whole number, or leave it empty."
    return None


@lru_cache(maxsize=8)
def _sheets(path: Path) -> list[str]:
    with suppress(fastexcel.FastExcelError):
        return fastexcel.read_excel(path).sheet_names
    return []
