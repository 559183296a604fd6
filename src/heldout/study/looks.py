"""The seal: who may look at held-out rows, and the record of each look.

A score is worked out in memory and recorded in one transaction before anyone sees it. So a look
either happened whole or, whatever killed it, not at all.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from heldout.core.errors import InputError, SealError
from heldout.core.estimate import measured_from_dict
from heldout.core.wording import count, listed, option, quoted
from heldout.data.digests import row_digests
from heldout.metrics.evaluate import evaluate
from heldout.metrics.requirements import parse_requirement
from heldout.metrics.result import Threshold
from heldout.study import ledger
from heldout.study.bench import Bench
from heldout.study.records import Look, State
from heldout.study.results import FinalTest
from heldout.study.scoring import HeldRows, Submission, samples_of, scored_look
from heldout.study.snapshot import digest, write_frame


def look(
    folder: Path,
    bench: Bench,
    held: HeldRows,
    submission: Submission,
    reopen: str | None,
    require: Sequence[str],
) -> FinalTest:
    """Replay, refuse, or score and record."""
    state = bench.state
    if reopen is not None and not (isinstance(reopen, str) and reopen.strip()):
        raise InputError(f"{option('reopen')} needs a reason, which goes on the record.")
    for requirement in require:
        parse_requirement(requirement, state.task)
    scored = [state.settings.target, *state.features]
    rows = rows_digest(held.data.frame if held.fresh else held.data.frame[scored])

    def earlier(book: ledger.Ledger) -> tuple[Look | None, int]:
        looks = _series(book.looks(), rows if held.fresh else None)
        same = next((it for it in looks if (it.key, it.rows) == (submission.key, rows)), None)
        if same is None:
            _check_allowed(state, looks, submission, reopen)
        return same, len(looks)

    with ledger.opened(folder) as book:
        if same := earlier(book)[0]:
            return recalled(folder, book, same, require)
    record, arrays = scored_look(bench, held, submission, rows, require)
    if record.table:
        write_frame(folder, record.table, held.data.frame)
    with ledger.opened(folder, write=True) as book:
        same, spent = earlier(book)  # another process may have looked meanwhile
        if same:
            return recalled(folder, book, same, require)
        book.require_state(state)
        record = replace(record, number=spent + 1, reason=reopen if spent else None)
        record = book.add_look(record, arrays)
        where = count(len(arrays["truth"]), "fresh row" if held.fresh else "test row")
        why = f", reopened because: {reopen}" if spent else ""
        book.note(f"Look {record.number}: scored {quoted(record.model)} on {where}{why}.")
        return replace(recalled(folder, book, record, require), replayed=False)


def recalled(
    folder: Path, book: ledger.Ledger, record: Look, require: Sequence[str] = ()
) -> FinalTest:
    """A recorded look. Its numbers are the stored ones, whatever has changed in heldout since."""
    sample, constant = samples_of(book.look_arrays(record), record.task, record.classes)
    score = evaluate(sample, level=record.level, baseline=constant, require=require)
    metrics = {**score.metrics, **{k: measured_from_dict(v) for k, v in record.metrics.items()}}
    score = replace(
        score,
        metrics=metrics,
        baselines={name: measured_from_dict(it) for name, it in record.baselines.items()},
        requirements=tuple(
            replace(it, estimate=metrics[it.requirement.metric]) for it in score.requirements
        ),
        threshold=None
        if record.threshold is None
        else Threshold(record.threshold, "fixed before the test"),
        notes=tuple(record.notes),
    )
    series = _series(book.looks(), record.rows if record.table else None)
    lead = measured_from_dict(record.lead)
    return FinalTest(record, score, lead, True, tuple(series), str(folder))


def rows_digest(frame: pl.DataFrame) -> str:
    """The same for the same rows in any order."""
    return digest(np.sort(row_digests(frame)))


def _series(looks: Sequence[Look], fresh_rows: str | None) -> list[Look]:
    """The looks at these fresh rows; for None, at the study's own test rows under any split."""
    return [it for it in looks if (it.rows if it.table else None) == fresh_rows]


def _check_allowed(
    state: State, looks: Sequence[Look], submission: Submission, reopen: str | None
) -> None:
    if columns := [name for finding in state.blocking for name in finding.columns]:
        raise SealError(
            f"The test stays sealed while {listed(columns)} may give the target away. If known "
            f"when you predict, add {option('accept', *columns)}. If not, compare the models "
            f"again with {option('drop', *columns)}."
        )
    if looks and reopen is None:
        used = looks[0]
        other = quoted(submission.name)
        if submission.name == used.model:
            other = "it again after a change to the model, the rows or the split"
        raise SealError(
            f"These test rows were used on {used.time} to score {quoted(used.model)}. Scoring "
            f"{other} would make them part of the choosing, and flatter the result. For a clean "
            f"second opinion give new rows with {option('data')}; to look anyway, on the record, "
            f"give a reason with {option('reopen')}. `report` shows the recorded score."
        )
