"""From a split table to a bench: the features, the folds, and the audit under them."""

from dataclasses import replace

from heldout.checks.inspect import inspect
from heldout.core.errors import InputError
from heldout.core.wording import listed, option
from heldout.metrics.measure import check_level
from heldout.metrics.thresholds import parse_rule
from heldout.splits.parts import TEST
from heldout.splits.plan import should_cross_validate
from heldout.study.bench import Bench
from heldout.study.records import State
from heldout.study.snapshot import Snapshot, digest

_FOLDS = 5


def prepared(state: State, snapshot: Snapshot) -> Bench:
    bench = _bench(_checked(state), snapshot)
    return replace(bench, state=_audited(bench, snapshot))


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
    is_given = state.split.strategy == "column" and validation > 0
    choices: list[int | None] = [asked]
    if asked is None and not is_given and should_cross_validate(validation):
        choices = list(range(_FOLDS, 1, -1))  # few groups or times allow fewer folds
    for folds in choices:
        bench = Bench.of(replace(state, split=replace(state.split, folds=folds)), snapshot)
        try:
            _ = bench.folds
            break
        except InputError:
            if asked is not None or (folds == choices[-1] and not validation):
                raise
    else:
        return Bench.of(replace(state, split=replace(state.split, folds=None)), snapshot)
    return bench


def _audited(bench: Bench, snapshot: Snapshot) -> State:
    state, data = bench.state, bench.data
    sealed = snapshot.of(TEST).frame.drop(state.settings.target)
    key = digest(bench.digest(state.features), list(state.settings.accept), sealed.height)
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
        accept=state.settings.accept,
        sealed=sealed,
        seed=state.settings.seed,
    )
    return replace(state, findings=findings, audited=key)
