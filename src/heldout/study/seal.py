"""The seal: who may look at held-out rows. Nothing else has their targets scored.

A score is worked out in memory and recorded in one transaction before anyone sees it. So a look
either happened whole or, whatever killed it, not at all.
"""

from collections.abc import Sequence
from dataclasses import replace

from heldout.core.errors import InputError, SealError
from heldout.core.wording import count, listed, option, quoted
from heldout.data.digests import rows_digest
from heldout.study import register
from heldout.study.entrants import Entrants, HeldRows
from heldout.study.final_test import Asked, FinalTest, replay
from heldout.study.records import Look, State, series_of
from heldout.study.revision import Revision
from heldout.study.scoring import scored
from heldout.study.settings import check_requirements
from heldout.study.store import Store


def look(
    store: Store,
    revision: Revision,
    held: HeldRows,
    entrants: Entrants,
    reopen: str | None,
    asked: Asked,
) -> FinalTest:
    """Replay, refuse, or score and record."""
    state, frame, (submission, _, against) = revision.state, held.dataset.frame, entrants
    if reopen is not None and not (isinstance(reopen, str) and reopen.strip()):
        raise InputError(f"{option('reopen')} needs a reason, which goes on the record.")
    check_requirements(asked.require, revision.task, asked.by, is_paired=against is not None)
    rows = rows_digest(frame if held.fresh else frame[[state.target, *state.features]])

    def is_same(old: Look) -> bool:
        has_other = against is None or (old.against and old.against.key == against.key)
        return bool((old.key, old.rows) == (submission.key, rows) and has_other)

    def earlier(looks: list[Look]) -> tuple[Look | None, int]:
        looks = series_of(looks, rows if held.fresh else None, state.since)
        if (same := next(filter(is_same, looks), None)) is None:
            _check_allowed(state, looks, entrants, reopen)
        return same, len(looks)

    def registered(test: FinalTest) -> FinalTest:
        return replace(test, unregistered=register.enter(frame, state.target, submission.key))

    if same := earlier(store.looks())[0]:
        return registered(replay(store, same, asked))
    record, said = scored(revision, held, entrants, rows, asked)
    models, own = register.models_scored(frame, state.target), {old.key for old in store.looks()}
    record = replace(record, elsewhere=register.others_before(models, submission.key, own))
    if name := record.table or record.subset:
        store.write_frame(name, frame)

    def admit(looks: list[Look]) -> tuple[Look, str | None]:
        same, spent = earlier(looks)  # another process may have looked meanwhile
        where = count(frame.height, "fresh row" if held.fresh else "test row")
        where += f" against {against.about}" if against else ""
        why = f", reopened because: {reopen}" if spent else ""
        numbered = replace(record, number=spent + 1, reason=reopen if spent else None)
        event = f"Look {numbered.turn}: scored {quoted(record.model)} on {where}{why}."
        return (same, None) if same else (numbered, event)

    # A first look is shown from its record, as a replay is, so that the two cannot differ.
    record, is_new = store.add_look(state, admit, *said[:2], submission.validated, said.other)
    return registered(replace(replay(store, record, asked), replayed=not is_new))


def _check_allowed(
    state: State, looks: Sequence[Look], entrants: Entrants, reopen: str | None
) -> None:
    if columns := state.suspects(blocking=True):
        raise SealError(
            f"The test stays sealed while {listed(columns)} may give the target away. If known "
            f"when you predict, add {option('accept', *columns)}. If not, compare the models "
            f"again with {option('drop', *columns)}."
        )
    if looks and reopen is None:
        (submission, _, against), used = entrants, looks[0]
        other = quoted(submission.name)
        if against and submission.key == used.key:
            other = f"{quoted(against.name)} too"
        elif submission.name == used.model:
            other = "it again after a change to the model, the rows or the split"
        raise SealError(
            f"These test rows were used on {used.time} to score {quoted(used.model)}. Scoring "
            f"{other} would make them part of the choosing, and flatter the result. For a clean "
            f"second opinion give new rows with {option('data')}; to look anyway, on the record, "
            f"give a reason with {option('reopen')}. `report` shows the recorded score."
        )
