"""Giving a study's rows their parts: afresh, or so that known rows keep theirs."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from heldout.checks.design import Design, choose_design
from heldout.core.arrays import Array
from heldout.core.errors import InputError
from heldout.core.finding import Finding
from heldout.core.wording import count, option, quoted
from heldout.data.copies import find_repeats
from heldout.data.parts import TEST, TRAIN, UNUSED, VALIDATION, part_sizes, read_parts
from heldout.data.target import Target, read_target
from heldout.splits.assign import assign
from heldout.splits.links import linked
from heldout.splits.rows import describe_rows
from heldout.study import ledger
from heldout.study.recognition import UNKNOWN, crossing_rows, find_again
from heldout.study.records import Look, SplitFacts, State
from heldout.study.settings import Settings, require_column
from heldout.study.snapshot import Snapshot, coded, read_frame

_SPLIT_CODES = ("group_leak", "time_leak")


@dataclass(frozen=True)
class Placement:
    snapshot: Snapshot
    split: SplitFacts
    design: Design
    target: Target  # as the train and validation rows show it
    notes: tuple[str, ...]
    is_new_split: bool = True
    events: tuple[str, ...] = ()


def place_afresh(frame: pl.DataFrame, numbers: Array, settings: Settings) -> Placement:
    return _place(frame, numbers, settings, None, None)


def place_again(frame: pl.DataFrame, settings: Settings, old: State, folder: Path) -> Placement:
    """Place a table that the study may have seen, and say what became of its rows."""
    with ledger.opened(folder) as book:
        looks = book.looks()
    known, numbers, used = _recall(frame, settings, old, folder)
    # In the old order, a reordered file is the same table, and its fits are remembered.
    order = np.argsort(numbers, kind="stable")
    places = {name: at for at, name in enumerate(old.columns)}
    frame = frame[sorted(frame.columns, key=lambda name: places.get(name, len(places)))]
    frame, known, numbers, used = frame[order], known[order], numbers[order], used[order]
    recognised = int(np.count_nonzero(known != UNKNOWN))
    is_familiar = 2 * recognised >= min(frame.height, old.rows)
    keeps = is_familiar and settings.splits_like(old.settings)
    placed = _place(frame, numbers, settings, old if keeps else None, known if keeps else None)
    events = []
    crossing = crossing_rows(placed.snapshot, placed.snapshot.copies)
    if keeps and crossing and not settings.split_column:
        events.append(f"In the columns now used, {crossing:,} held-out rows copy earlier ones.")
        placed = _place(frame, numbers, settings, None, None)
    placed = _without_spent_rows(placed, settings, folder, looks)
    parts = placed.snapshot.parts
    if is_familiar and np.all((parts == known)[known != UNKNOWN]):
        joined, gone = frame.height - recognised, max(0, old.rows - recognised)
        if joined or gone:
            events.append(
                f"The table changed: {count(recognised, 'row')} kept their parts, "
                f"{joined:,} joined by the same rule and {gone:,} left."
            )
        return replace(placed, is_new_split=False, events=tuple(events))
    if not is_familiar:
        events.append(
            f"Only {recognised:,} of {count(frame.height, 'row')} could be recognised, so the "
            f"table was split afresh and the leaderboard cleared. {option('id')} keeps rows known; "
            f"other data belongs in another {option('study')}."
        )
    else:
        moved = int(np.count_nonzero(used & (parts == TEST)))
        events.append(
            f"The split changed, which clears the leaderboard; {count(moved, 'row')} used for "
            "training or choosing moved into the test."
        )
    if spent := sum(look.table is None for look in looks):
        events.append(f"The test was already used, so the next one is look {spent + 1}: not clean.")
    return replace(placed, events=tuple(events))


def _recall(
    frame: pl.DataFrame, settings: Settings, old: State, folder: Path
) -> tuple[Array, Array, Array]:
    """Each row's part under the current split, its number, and whether models have seen it."""
    known, numbers = np.full(frame.height, UNKNOWN, np.int8), np.full(frame.height, UNKNOWN)
    highest = UNKNOWN
    for version in reversed(old.versions):
        lost = np.flatnonzero(numbers == UNKNOWN)
        if not len(lost) or version.split != old.versions[-1].split:
            break
        earlier = Snapshot.read(folder, version)
        highest = max(highest, int(earlier.numbers.max()))
        earlier = earlier.take(np.flatnonzero(~np.isin(earlier.numbers, numbers)))
        origin = find_again(frame[lost], earlier.frame, settings.target, settings.id, old.ids)
        rows, origin = lost[origin != UNKNOWN], origin[origin != UNKNOWN]
        known[rows], numbers[rows] = earlier.parts[origin], earlier.numbers[origin]
    new = numbers == UNKNOWN
    numbers[new] = highest + 1 + np.arange(np.count_nonzero(new))
    return known, numbers, np.isin(known, (TRAIN, VALIDATION))


def _without_spent_rows(
    placed: Placement, settings: Settings, folder: Path, looks: list[Look]
) -> Placement:
    """Fresh rows that were scored once cannot serve as test rows again."""
    data = placed.snapshot
    parts = data.parts.copy()
    for name in {look.table for look in looks if look.table}:
        spent = read_frame(folder, name)
        origin = find_again(data.frame, spent, settings.target, settings.id, placed.design.ids)
        parts[(origin != UNKNOWN) & (parts == TEST)] = UNUSED
    split = replace(placed.split, sizes=part_sizes(parts))
    return replace(placed, snapshot=replace(data, parts=parts), split=split)


def _place(
    frame: pl.DataFrame, numbers: Array, settings: Settings, old: State | None, known: Array | None
) -> Placement:
    column = frame[settings.target]
    given = read_parts(frame[settings.split_column]) if settings.split_column else None
    if given is None:
        target = read_target(column, settings.task, settings.positive)
    else:
        target = _open_target(column, given, settings)
        target = replace(target, values=coded(column, target.classes))
    design = _design(frame, target, settings, old, given)
    if settings.id and (same_id := find_repeats(frame[settings.id])) is not None:
        design = replace(design, copies=linked(same_id, design.copies))
    if given is not None:
        parts, notes = given, ()
        split = SplitFacts("column", design.group, design.time, None, part_sizes(parts))
        snapshot = Snapshot(frame, parts, design.copies, numbers)
        return Placement(snapshot, split, design, _open_target(column, parts, settings), notes)
    rows = describe_rows(
        frame,
        target=target,
        group=design.group,
        time=design.time,
        id=settings.id,
        copies=design.copies,
        strategy=settings.split,
    )
    ratios = old.split.ratios if old else settings.ratios
    found = assign(
        rows, settings.split, ratios=ratios, seed=settings.seed, gap=settings.gap, known=known
    )
    group = design.group if rows.groups is not None else None
    time = design.time if rows.times is not None else None
    split = SplitFacts(found.strategy, group, time, list(found.ratios), found.sizes)
    design = replace(design, findings=(*design.findings, *_one_class_test(target, found.parts)))
    if target.task == "regression":
        settings = replace(settings, task="regression")
    snapshot = Snapshot(frame, found.parts, design.copies, numbers)
    return Placement(
        snapshot, split, design, _open_target(column, found.parts, settings), found.notes
    )


def _design(
    frame: pl.DataFrame, target: Target, settings: Settings, old: State | None, given: Array | None
) -> Design:
    """What the split must respect. A split that is being kept is not chosen again."""
    group, time = (old.split.group, old.split.time) if old else (None, None)
    for role, name in [("group", group), ("time", time)]:
        if name:
            require_column(name, role, frame.columns)
    design = choose_design(
        frame.drop(settings.split_column or []),
        target,
        group=group or settings.group,
        time=time or settings.time,
        id=settings.id,
        strategy=settings.split,
        ignore=[name for name in settings.drop if name in frame.columns],
        accept=settings.accept,
        seed=settings.seed,
        parts=given,
    )
    if old is None or given is not None:
        return design
    kept = [it for it in old.design_findings if it.code in _SPLIT_CODES]
    fresh = [it for it in design.findings if it.code not in _SPLIT_CODES]
    if found := (not (group or time) and (design.group or design.time)):
        role = "group" if design.group else "time"
        kept = [it for it in kept if it.code != f"{role}_leak"] + [
            replace(
                it,
                status="warning",
                message=f"Rows kept their parts, but now call for a split by {quoted(found)}.",
                fix=f"Split afresh with {option(role, found)}.",
            )
            for it in design.findings
            if it.code == f"{role}_leak"
        ]
    return replace(design, group=group, time=time, findings=(*fresh, *kept))


def _one_class_test(target: Target, parts: Array) -> Iterator[Finding]:
    """Part of judging the split itself: better known now than after all the choosing."""
    if target.classes and len(tested := np.unique(target.values[parts == TEST])) == 1:
        yield Finding(
            "rare_class",
            "warning",
            f"Every test row is {quoted(target.classes[tested[0]])}, so the test cannot show "
            "whether a model tells the classes apart.",
            (target.name,),
            fix=f"Hold out more with {option('ratios')}, or split another way.",
        )


def _open_target(column: pl.Series, parts: Array, settings: Settings) -> Target:
    """The task, the classes and the positive one, without a glance at the test rows."""
    shown = column.filter(pl.Series(parts <= VALIDATION))
    if shown.n_unique() < 2 <= len(shown) and column.n_unique() > 1:
        raise InputError(
            f"{quoted(column.name)} has one value in all the train and validation rows, so there "
            "is nothing to learn. Add rows of the other kind, or split another way."
        )
    return read_target(shown, settings.task, settings.positive)
