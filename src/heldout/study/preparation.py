"""From a split table to a bench: the features, the folds, and the audit under them."""

from contextlib import suppress
from dataclasses import replace

from heldout.checks.inspect import inspect
from heldout.core.errors import InputError
from heldout.core.wording import listed, option
from heldout.data.parts import TEST, TRAIN, VALIDATION
from heldout.metrics.measure import check_level
from heldout.metrics.thresholds import parse_rule
from heldout.splits.plan import should_cross_validate
from heldout.study.bench import Bench
from heldout.study.records import State
from heldout.study.snapshot import Snapshot, digest

_FOLDS = 5


def prepared(state: State, snapshot: Snapshot) -> Bench:
    bench = _bench(_checked(state), snapshot)
    bench.state = _audited(bench, snapshot)
    return bench


def _checked(state: State) -> State:
    """The state with its features worked out, once its settings are known to fit the task."""
    settings = state.settings
    check_level(settings.level)
    if settings.threshold is not None and parse_rule(settings.threshold) and state.task != "binary":
        raise InputError(f"{option('threshold')} needs two classes, and the task is {state.task}.")
    ids = [name for name in state.ids if name not in settings.accept]
    roles = [settings.target, settings.split_column, settings.id, settings.group, state.split.group]
    barred = {*roles, *ids, *settings.drop}
    features = [name for name in state.columns if name not in barred]
    if not features:
        others = [name for name in state.columns if name != settings.target]
        cause = f"{listed(others)} cannot be used" if others else "the table has only the target"
        raise InputError(
            f"No column is left to predict from: {cause}. "
            f"Add one, or let an id or a dropped column in with {option('accept')}."
        )
    return replace(state, features=features)


def _bench(state: State, snapshot: Snapshot) -> Bench:
    """Choose between one validation part and folds, and see that the folds can be made."""
    asked, validation = state.settings.folds, state.split.sizes["validation"]
    data = snapshot.of(TRAIN, VALIDATION)

    def with_folds(k: int | None) -> Bench:
        return Bench(replace(state, split=replace(state.split, folds=k)), data)

    is_given = state.split.strategy == "column" and validation > 0
    if asked is not None or is_given or not should_cross_validate(validation):
        return with_folds(asked)
    for k in range(_FOLDS, 1, -1):  # few groups or times allow fewer folds
        with suppress(InputError):
            return with_folds(k)
    return with_folds(None if validation else 2)


def _audited(bench: Bench, snapshot: Snapshot) -> State:
    state, data, settings = bench.state, bench.data, bench.state.settings
    version, roles = state.versions[-1], [state.split.group, state.split.time, settings.seed]
    key = digest(version, *state.classes, roles, list(state.features), list(settings.accept))
    if key == state.audited:
        return state
    findings = inspect(
        data.frame,
        bench.target,
        features=state.features,
        parts=data.parts,
        group=state.split.group,
        time=state.split.time,
        copies=data.copies,
        accept=settings.accept,
        sealed=snapshot.of(TEST).frame.drop(settings.target),
        seed=settings.seed,
    )
    return replace(state, findings=findings, audited=key)
