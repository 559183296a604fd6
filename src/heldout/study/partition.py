"""Giving a study's rows their parts: afresh, or so that known rows keep theirs."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl
from msgspec import structs

from heldout.checks.evidence import OneClassTest, UnrecognisedRows
from heldout.checks.finding import SPLIT_CODES, Finding, Remedy
from heldout.checks.policy import Policy
from heldout.checks.survey import about_ids, before_split
from heldout.core.arrays import Array, Mask
from heldout.core.wording import Advice, Note, Option, count
from heldout.data.dataset import Dataset
from heldout.data.keys import time_values
from heldout.data.matching import UNKNOWN, by_id, find_again
from heldout.data.parts import TEST, TRAIN, UNUSED, VALIDATION, count_crossings, part_sizes
from heldout.data.times import as_times
from heldout.splits.resampling import Assignment
from heldout.splits.rows import Rows
from heldout.splits.timeline import parse_span
from heldout.study.records import Look, Snapshot, SplitInForce, State, series_of
from heldout.study.settings import Settings
from heldout.study.store import Store

_TOLERATED = 0.05  # of the held-out rows: a few chance matches do not justify a new split


class Partition(NamedTuple):
    """A table's split, the reasons for it, and what became of the rows that the study knew."""

    snapshot: Snapshot
    split: SplitInForce
    findings: tuple[Finding, ...]
    notes: tuple[Note, ...] = ()
    is_new: bool = True
    events: tuple[Note, ...] = ()
    since: int = 0


class Kept(NamedTuple):
    """A split that stays in force, each row's part in it if known, and the rows in file order."""

    state: State
    known: Array
    order: Array


def partition(
    frame: pl.DataFrame, numbers: Array, settings: Settings, kept: Kept | None = None
) -> Partition:
    old, known, order = kept or (None, None, None)
    if old is not None:
        group, time = old.split.group or settings.group, old.split.time or settings.time
        settings = replace(settings, group=group, time=time, ratios=old.split.ratios).found_in(
            frame.columns
        )
    named = Dataset.of(frame, settings, sealed=True)
    dataset, findings = before_split(named, settings, enforced=True)
    if named.parts is not None:
        split = SplitInForce("column", settings.group, settings.time, None, part_sizes(named.parts))
        named, about = about_ids(named, settings.seed, enforced=True)
        return Partition(Snapshot(named, numbers), split, (*findings, about))
    if old is not None:
        in_blocks = old.split.strategy == "blocks"
        calls_for_more = dataset.roles != named.roles or (dataset.places is not None) > in_blocks
        findings = _under_kept_split(findings, old, calls_for_more)
        dataset = replace(dataset, roles=named.roles, places=None)
        dataset = dataset.in_blocks(order) if in_blocks else dataset
    rows, roles, target = Rows.of(dataset, settings.split), dataset.roles, dataset.target
    made = _assigned(rows, dataset.made_up, settings, known)
    if target.classes and len(tested := np.unique(target.values[made.parts == TEST])) == 1:
        # Better known now than after all the choosing.
        findings.append(Policy(dataset).one_class(OneClassTest(target.classes[tested[0]])))
    group = None if rows.groups is None else roles.group
    time = None if rows.times is None else roles.time
    split = SplitInForce(made.strategy, group, time, made.ratios, made.sizes)
    dataset, about = about_ids(dataset.sealed(made.parts), settings.seed, enforced=True)
    return Partition(Snapshot(dataset, numbers), split, (*findings, about), made.notes)


def _assigned(
    rows: Rows, made_up: Mask | None, settings: Settings, known: Array | None
) -> Assignment:
    """Made-up rows are unused, unless they have a part already."""
    if made_up is None:
        return settings.assign(rows, known)
    real = ~made_up if known is None else ~made_up | (known != UNKNOWN)
    made = settings.assign(rows.take(real), None if known is None else known[real])
    parts = np.full(rows.count, UNUSED, np.int8)
    parts[real] = made.parts
    return replace(made, parts=parts)


def partition_again(store: Store, frame: pl.DataFrame, settings: Settings, old: State) -> Partition:
    """Split a table that the study may have seen, and say what became of its rows."""
    known, numbers = _recall(store, frame, settings, old)
    # In the old order, a reordered file is the same table, and its fits are remembered.
    order = np.argsort(numbers, kind="stable")
    # A new row still lies after the known one that it follows in the file.
    follows = pl.Series(numbers).scatter(np.flatnonzero(known == UNKNOWN), None)
    in_file = np.argsort(follows.forward_fill().fill_null(-1).to_numpy()[order], kind="stable")
    places = {name: at for at, name in enumerate(old.columns)}
    frame = frame[order, sorted(frame.columns, key=lambda name: places.get(name, len(places)))]
    known, numbers = known[order], numbers[order]
    recognised = int(np.count_nonzero(known != UNKNOWN))
    is_familiar = 2 * recognised >= min(frame.height, old.rows)
    keeps = is_familiar and settings.splits_like(old.settings)
    events, looks, since = list[Note](), store.looks(), old.since
    # Fresh rows that were scored once cannot serve as test rows again.
    is_spent = np.zeros(frame.height, bool)
    for name in {look.table for look in looks if look.table}:
        origin = find_again(frame, store.read_frame(name), old.target, settings.id, old.ids)
        is_spent |= origin != UNKNOWN
    may_move = keeps and not store.has_sealed_files()
    if may_move and (moved_on := _moved_on(frame, known, is_spent, old, looks)) is not None:
        known, since = moved_on, len(looks)
    made = partition(frame, numbers, settings, Kept(old, known, in_file) if keeps else None)
    if keeps and not settings.split_column and (crossing := crossing_copies(made.snapshot.dataset)):
        events.append(f"In the columns now used, {crossing:,} held-out rows copy earlier ones.")
        made = partition(frame, numbers, settings)
    parts = np.asarray(made.snapshot.dataset.parts)
    parts[is_spent & (parts == TEST)] = UNUSED
    made = made._replace(split=replace(made.split, sizes=part_sizes(parts)))
    unknown = _unrecognised(store, old, numbers, parts)
    if unknown and not (is_familiar and _is_known_by_id(store, frame, settings, old)):
        doubt = Finding("near_duplicates", "warning", (unknown,))
        others = (f for f in made.findings if (f.code, f.status) != (doubt.code, "passed"))
        made = made._replace(findings=(*others, doubt))
    if is_familiar and np.all((parts == known)[known != UNKNOWN]):
        joined, gone = frame.height - recognised, max(0, old.rows - recognised)
        if since != old.since:
            test = count(made.split.sizes["test"], "later row")
            events.append(
                f"The table grew by {count(joined, 'row')}. Rows that were tested on now serve for "
                f"training and validation, and the test is the {test} that no model has met."
                if made.split.sizes["test"]
                else f"The table grew by {count(joined, 'row')}. All of them have been tested on, "
                "so they now serve for training and validation, and a test needs newer rows."
            )
        elif joined or gone:
            events.append(
                f"The table changed: {count(recognised, 'row')} kept their parts, "
                f"{joined:,} joined by the same rule and {gone:,} left."
            )
        return made._replace(is_new=False, events=tuple(events), since=since)
    if is_familiar:
        moved = int(np.count_nonzero(np.isin(known, (TRAIN, VALIDATION)) & (parts == TEST)))
        events.append(
            f"The split changed, which clears the leaderboard; {count(moved, 'row')} used for "
            "training or choosing moved into the test."
        )
    else:
        fact = (
            f"Only {recognised:,} of {count(frame.height, 'row')} could be recognised, so the "
            "table was split afresh and the leaderboard cleared."
        )
        advice = "{} keeps rows known; other data belongs in another {}."
        events.append(Advice(fact, advice, (Option("id"), Option("study"))))
    if spent := len(series_of(looks, None, 0)):
        events.append(f"The test was already used, so the next one is look {spent + 1}: not clean.")
    return made._replace(events=tuple(events))


def _moved_on(
    frame: pl.DataFrame, known: Array, is_spent: Mask, old: State, looks: list[Look]
) -> Array | None:
    """The known parts once a used test has moved on to later rows; None where it stays.

    Otherwise every new row would join that test, and no model could ever learn from one.
    """
    split = old.split
    if split.strategy != "time" or split.time is None or split.is_nested:
        return None
    if split.sizes["test"] and not series_of(looks, None, old.since):
        return None
    values = time_values(frame, split.time)
    times, is_met = as_times(values), (known != UNKNOWN) | is_spent
    if not (times > times[known != UNKNOWN].max()).any():
        return None
    is_later = times > times[is_met].max()
    parts = np.where((known == TEST) | (is_spent & (known == UNKNOWN)), VALIDATION, known)
    parts[(parts == UNKNOWN) & (times > times[known == TRAIN].max())] = VALIDATION
    if is_later.any():
        gap = parse_span(old.settings.gap, not values.dtype.is_numeric())
        parts[times >= times[is_later].min() - gap] = UNUSED
        parts[is_later] = TEST
    return parts.astype(np.int8)


def crossing_copies(dataset: Dataset) -> int:
    """The held-out rows that have a copy in an earlier part, if they are enough to matter."""
    assert dataset.parts is not None
    crossing = count_crossings(dataset.parts, dataset.copies)
    held = np.count_nonzero(np.isin(dataset.parts, (VALIDATION, TEST)))
    return crossing if crossing > max(2, _TOLERATED * held) else 0


def _recall(
    store: Store, frame: pl.DataFrame, settings: Settings, old: State
) -> tuple[Array, Array]:
    """Each row's part under the current split, and its lasting number."""
    known, numbers = np.full(frame.height, UNKNOWN, np.int8), np.full(frame.height, UNKNOWN)
    highest = UNKNOWN
    for version in reversed(old.versions):
        lost = np.flatnonzero(numbers == UNKNOWN)
        if not len(lost) or version.split != old.versions[-1].split:
            break
        marks = store.read_frame(version.parts)
        parts, earlier = marks["part"].to_numpy(), marks["number"].to_numpy()
        highest, free = max(highest, int(earlier.max())), np.flatnonzero(~np.isin(earlier, numbers))
        origin = find_again(
            frame[lost], store.read_frame(version.table)[free], old.target, settings.id, old.ids
        )
        rows, origin = lost[origin != UNKNOWN], free[origin[origin != UNKNOWN]]
        known[rows], numbers[rows] = parts[origin], earlier[origin]
    new = numbers == UNKNOWN
    numbers[new] = highest + 1 + np.arange(np.count_nonzero(new))
    return known, numbers


def _unrecognised(
    store: Store, old: State, numbers: Array, parts: Array
) -> UnrecognisedRows | None:
    """Where used rows left and others joined the test, those may be the same rows, edited."""
    for version in old.versions:
        marks = store.read_frame(version.parts)
        earlier, was_used = marks["number"].to_numpy(), marks["part"].to_numpy() < TEST
        gone = np.count_nonzero(~np.isin(earlier[was_used], numbers))
        joined = np.count_nonzero(~np.isin(numbers[parts == TEST], earlier))
        if gone and joined:
            return UnrecognisedRows(int(gone), int(joined))
    return None


def _is_known_by_id(store: Store, frame: pl.DataFrame, settings: Settings, old: State) -> bool:
    return by_id(frame, store.read_frame(old.versions[-1].table), settings.id) is not None


def _under_kept_split(findings: list[Finding], old: State, calls_for_more: bool) -> list[Finding]:
    """A split that is kept keeps its reasons. One that the table now calls for is only advised."""
    reasons: dict[str, Finding] = {f.code: f for f in old.design_findings if f.code in SPLIT_CODES}
    for finding in findings:
        if calls_for_more and finding.code in reasons and finding.status == "fixed":
            remedy = Remedy("split_afresh", finding.split_by)
            reasons[finding.code] = structs.replace(finding, status="warning", remedy=remedy)
    return [reasons.get(finding.code, finding) for finding in findings]
