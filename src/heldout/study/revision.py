"""A study with a new table or new settings, checked in full before anything is written."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from msgspec import structs

from heldout.checks import reliance
from heldout.checks.evidence import Reliance
from heldout.checks.survey import under_split
from heldout.checks.target_leak import whole_fit
from heldout.core.arrays import Array
from heldout.core.errors import InputError
from heldout.core.wording import Advice, Note, count, listed, option, quoted
from heldout.data.dataset import Dataset
from heldout.data.digests import digest
from heldout.data.keys import key_columns
from heldout.data.parts import TEST
from heldout.data.series import find_series
from heldout.data.target import Target
from heldout.data.task import TASKS, Task
from heldout.data.weights import with_ratio
from heldout.experiment.experiment import Experiment
from heldout.experiment.rivals import check_given
from heldout.files.columns import folded
from heldout.files.formats import path_of
from heldout.files.load import column_names, load
from heldout.files.options import ReadOptions, laid_over
from heldout.files.schema import Schema
from heldout.metrics.predictions import Predictions
from heldout.metrics.slices import slice_rows
from heldout.models.adapter import CallersTable
from heldout.models.builtin import Deviance
from heldout.splits.timeline import parse_span
from heldout.study import format_1
from heldout.study.partition import Partition, crossing_copies, partition, partition_again
from heldout.study.records import Origin, Snapshot, State, Version, file_name
from heldout.study.settings import Settings, forgotten, tidied, to_forget
from heldout.study.store import Store

_FEWEST_ROWS = 12


@dataclass(frozen=True)
class Revision:
    """A study as it will be once saved. `events` say what became of the `old` one's rows."""

    old: State | None
    state: State
    snapshot: Snapshot
    experiment: Experiment
    events: tuple[Note, ...] = ()

    @property
    def task(self) -> Task:
        return self.snapshot.dataset.target.task

    @property
    def deviance(self) -> Deviance | None:
        """What the built-in models are to minimise, if not their usual loss."""
        task, y, weights, _ = self.experiment.goal
        return self.state.settings.deviance(Predictions(task, y, weights=weights))

    @cached_property
    def schema(self) -> Schema:
        source = self.state.source
        frame = self.snapshot.dataset.frame
        return source.schema or format_1.schema_of(source, frame.columns).completed(frame)

    @cached_property
    def quick_reliance(self) -> Reliance:
        return reliance.measure(whole_fit(self.snapshot.dataset, self.state.settings.seed))

    def save(self, store: Store) -> None:
        if self.state != self.old:
            facts = (event.fact if isinstance(event, Advice) else event for event in self.events)
            store.save(self.old, self.state, self.snapshot, [*facts, *self._changes()])

    def _changes(self) -> Iterator[str]:
        old, new = self.old, self.state
        if old is None:
            yield f"Started with {count(new.rows, 'row')} of {quoted(new.source.name)}."
        for role, verb in [("drop", "Dropped"), ("accept", "Accepted")]:
            before = getattr(old.settings, role) if old else ()
            if added := [name for name in getattr(new.settings, role) if name not in before]:
                yield f"{verb} {listed(added)}."
        said = (*old.settings.drop, *old.settings.accept) if old else ()
        if back := [n for n in said if n not in (*new.settings.drop, *new.settings.accept)]:
            yield f"Took back what was said of {listed(back)}."
        if (weight := new.settings.weight) != (old.settings.weight if old else None):
            yield f"Weighted the rows by {quoted(weight)}." if weight else "Took back the weights."
        if new.settings.tried != (old.settings.tried if old else 0):
            yield f"Declared {count(new.settings.tried, 'model')} tried outside the study."
        if old and old.split.folds != new.split.folds and old.split.sizes == new.split.sizes:
            yield "The folds changed, which clears the leaderboard."


def revise(
    store: Store | None, data: Any, given: Mapping[str, Any], reading: ReadOptions | None = None
) -> Revision:
    """The stored study, or a new one, with this table and these settings. It may have no store.

    Among the settings, `forget` names those to take back first.
    """
    old, given = store.state() if store else None, dict(given)
    forget = to_forget(given.pop("forget", None), has_table=data is not None)
    given = tidied(given)
    events: tuple[Note, ...] = ()
    if store:
        store.refuse_own_code(given.get("metric", old and old.settings.metric))
    if store and old:
        state, snapshot, events = _next_state(store, old, data, given, reading, forget)
    else:
        if store and data is None:
            raise InputError(
                f"{quoted(store.folder)} is not a study. Start one from a table and a target."
            )
        if store:
            store.require_free()
        frame, numbers, settings, source = _read(data, given, reading, None)
        made = partition(frame, numbers, settings)
        state, snapshot = _state(made, settings, source, None), made.snapshot
    task = snapshot.dataset.target.task
    state.settings.check(task)
    if "metric" in given:
        state.settings.ranking_metric(task)
    if "by" in given and state.settings.by:  # too many slices must not be remembered
        slice_rows(snapshot.dataset.frame[snapshot.dataset.open_rows, list(state.settings.by)])
    return _prepared(old, state, snapshot, events)


def _next_state(
    store: Store,
    old: State,
    data: Any,
    given: Mapping[str, Any],
    reading: ReadOptions | None,
    forget: Sequence[str],
) -> tuple[State, Snapshot, tuple[Note, ...]]:
    source = replace(old.source, reading=forgotten(old.source.reading, forget))
    kept = replace(old, settings=forgotten(old.settings, forget), source=source)
    if data is None:
        frame = store.read_frame(old.versions[-1].table)
        settings = kept.settings.updated(given, frame.columns)
    else:
        frame, _, settings, source = _read(data, given, reading, kept)
    is_same = data is None or file_name("table", frame) == old.versions[-1].table
    if is_same and settings.places_like(old.settings):
        snapshot, findings = _stored(store, frame, old), old.design_findings
        if set(settings.drop) != set(old.settings.drop):  # they were priced with other columns
            findings = tuple(structs.replace(finding, effect=None) for finding in findings)
        # A column that is now dropped may have been all that told rows in different parts apart.
        if set(settings.drop) <= set(old.settings.drop) or not crossing_copies(
            Dataset.of(frame, settings, parts=snapshot.dataset.parts, sealed=True)
        ):
            return (
                replace(old, settings=settings, source=source, design_findings=findings),
                snapshot,
                (),
            )
    made = partition_again(store, frame, settings, old)
    if made.is_new and store.has_sealed_files():
        raise InputError(
            f"That would split {quoted(store.folder)} again, and move rows of the training files "
            "that it handed out into the test. Seal a new split in another folder, and train anew."
        )
    return _state(made, settings, source, old), made.snapshot, made.events


def _read(
    data: Any, given: Mapping[str, Any], reading: ReadOptions | None, old: State | None
) -> tuple[pl.DataFrame, Array, Settings, Origin]:
    """The rows that have a target, and their places in the table."""
    file = path.name if (path := path_of(data)) else None
    settings = old.settings if old else Settings()
    if old:
        reading = _reading_again(old.source, data, file, reading)
    table = load(data, reading, labels=replace(settings, **given).labels)
    whole = _as_spelt_before(table.frame, old) if old else table.frame
    whole = with_ratio(whole, settings.target or given.get("target"))
    settings = settings.updated(given, whole.columns)
    has_target = whole[str(settings.target)].is_not_null()
    if (rows := int(has_target.sum())) < _FEWEST_ROWS:
        raise InputError(
            f"The table has {count(rows, 'row')} with a value in {quoted(settings.target)}, and "
            f"training, validating and testing need at least {_FEWEST_ROWS}. Add rows."
        )
    spellings = dict(zip(whole.columns, table.frame.columns, strict=False))
    source = Origin(
        table.name,
        file,
        reading or ReadOptions(),
        CallersTable.of(data),
        whole.height - rows,
        table.notes,
        table.spelling.applied_to(spellings).completed(whole),
    )
    return whole.filter(has_target), np.flatnonzero(has_target.to_numpy()), settings, source


def _reading_again(
    source: Origin, data: Any, file: str | None, given: ReadOptions | None
) -> ReadOptions:
    """For a table that replaces the study's own: all that was said of its cells still holds."""
    known, reading = source.reading, source.reading_for(None, file)
    names = set[str]()
    if known.as_text or known.as_number:  # only these need the table to be opened first
        names.update(map(folded, column_names(data, laid_over(given, reading))))
    cells = ReadOptions(
        decimal=known.decimal,
        date_order=known.date_order,
        as_text=tuple(name for name in known.as_text if folded(name) in names),
        as_number=tuple(name for name in known.as_number if folded(name) in names),
    )
    return laid_over(given, laid_over(cells, replace(reading, as_text=(), as_number=())))


def _as_spelt_before(frame: pl.DataFrame, old: State) -> pl.DataFrame:
    """A dropped column must stay dropped when the file comes back with `BOAT` for `boat`."""
    absent = {folded(name): name for name in old.columns if name not in frame}
    strangers = [name for name in frame.columns if name not in old.columns]
    return frame.rename({n: absent.pop(folded(n)) for n in strangers if folded(n) in absent})


def _stored(store: Store, frame: pl.DataFrame, state: State) -> Snapshot:
    marks, task = store.read_frame(state.versions[-1].parts), TASKS[state.task](state.classes)
    parts = marks["part"].to_numpy()
    copies, places = (marks[n].to_numpy() if n in marks else None for n in ("copy", "place"))
    values = task.encode(frame[state.target].filter(parts < TEST))
    target = Target(state.target, task, values, state.target_note).spread_over(parts < TEST)
    dataset = Dataset(frame, state.settings, target, parts, state.ids, copies, places=places)
    return Snapshot(dataset, marks["number"].to_numpy())


def _state(made: Partition, settings: Settings, source: Origin, old: State | None) -> State:
    earlier, dataset = old.versions if old else (), made.snapshot.dataset
    split = (earlier[-1].split if earlier else 0) + made.is_new
    version = Version(
        file_name("table", dataset.frame), file_name("parts", made.snapshot.marks), split
    )
    return State(
        settings,
        source,
        versions=(*(other for other in earlier if other != version), version),
        split=made.split,
        task=dataset.target.task.name,
        classes=dataset.target.classes,
        target_note=dataset.target.note,
        columns=tuple(dataset.frame.columns),
        ids=dataset.ids,
        design_findings=made.findings,
        split_notes=made.notes,
        findings=old.findings if old else (),
        audited=old.audited if old else "",
        since=made.since,
        refit=old.refit if old else None,
    )


def _prepared(
    old: State | None, state: State, snapshot: Snapshot, events: tuple[Note, ...]
) -> Revision:
    """With the roles that the split respects, the features, the folds and the audit under them."""
    settings, split = state.settings, state.split
    overruled = () if settings.group in (None, split.group) else (str(settings.group),)
    roles = replace(settings, group=split.group, time=split.time, drop=settings.drop + overruled)
    ids = tuple(name for name in state.ids if name not in settings.accept)
    dataset = replace(snapshot.dataset, roles=roles, ids=ids)
    dataset = _with_series(dataset, state)
    check_given(dataset)
    _ = dataset.weights  # those of the test rows are checked now, and not at the test
    if not dataset.features:
        others = [name for name in state.columns if name != state.target]
        cause = f"{listed(others)} cannot be used" if others else "the table has only the target"
        raise InputError(
            f"No column is left to predict from: {cause}. "
            f"Add one, or let an id or a dropped column in with {option('accept')}."
        )
    # The rule for using folds may have changed since these rows were split, but their fits stand.
    is_same = old is not None and old.versions[-1] == state.versions[-1] and not old.settings.folds
    is_same &= old is not None and old.settings.horizon == settings.horizon
    folded = old.split.folds is not None if old and is_same else None
    experiment = Experiment.of(dataset, settings, state.source.table, folded)
    state = replace(
        state,
        features=tuple(dataset.features),
        split=replace(split, folds=experiment.resampling.folds),
    )
    scope = [split.group, split.time, settings.seed], dataset.features, list(settings.accept)
    if (key := digest(state.versions[-1], *state.classes, *scope)) != state.audited:
        findings, _ = under_split(dataset, settings.seed, enforced=True)
        state = replace(state, findings=tuple(findings), audited=key)
    return Revision(old, state, snapshot._replace(dataset=dataset), experiment, events)


def _with_series(dataset: Dataset, state: State) -> Dataset:
    """Under a split by time, with the series that the user named or that the open rows show."""
    roles, frame, horizon = dataset.roles, dataset.frame, state.settings.horizon
    if dataset.times is None or roles.time is None:
        if roles.series or horizon:
            raise InputError(
                f"{option('series' if roles.series else 'horizon')} needs a split by time. "
                f"Give {option('time')} too."
            )
        return dataset
    if horizon is not None and not parse_span(horizon, dataset.is_dated, "horizon"):
        raise InputError(f"{option('horizon')} must be longer than zero, such as 1d.")
    if roles.series or roles.group:  # held-out groups have no past
        return dataset
    taken = (*key_columns(roles.time, frame.columns), roles.weight, roles.baseline)
    names, rows = [name for name in dataset.inputs if name not in taken], dataset.open_rows
    panels = (getattr(it, "panel", None) for f in state.design_findings for it in f.evidence)
    found = find_series(frame[rows, names], dataset.times[rows]) or next(filter(None, panels), None)
    return replace(dataset, roles=replace(roles, series=found))
