"""`heldout explain`."""

from pathlib import Path

import heldout
from heldout.cli import flags
from heldout.cli.output import show, warm_up_charts, write_report
from heldout.cli.score import Classes, Truth, Weight
from heldout.core.names import LEDGER
from heldout.core.wording import joined, option

_STUDY_ONLY = ("model", "jobs", "scheduler")
_SHARED = ("data", "by", "require", "output", "reading")


def explain(
    data: flags.DataOrStudy,
    /,
    *,
    truth: Truth = None,
    prediction: str | None = None,
    score: tuple[str, ...] = (),
    task: flags.TaskFlag = None,
    positive: flags.Positive = None,
    classes: Classes = (),
    threshold: str | None = None,
    costs: str | None = None,
    weight: Weight = None,
    group: flags.GroupFlag = None,
    id: str | None = None,
    drop: tuple[str, ...] = (),
    by: tuple[str, ...] = (),
    level: float | None = None,
    require: flags.Require = (),
    model: str | None = None,
    jobs: flags.Cores = None,
    scheduler: flags.Scheduler = None,
    reading: flags.Reading = None,
    output: flags.OutputFlags | None = None,
) -> int:
    """Say where a model fails, what it relies on, and whether its numbers can be acted on.

    Give a study, whose test stays sealed, or a table of predictions beside their features.

    Parameters
    ----------
    prediction
        The column of predicted classes or amounts.
    score
        The column of the positive class's probabilities or scores; or repeat it for each class.
    threshold
        The score from which a row is positive, or a rule such as cost=1:5.
    costs
        What a false positive and a false negative cost, such as 1:5.
    id
        The column that names each row.
    drop
        A column to leave out of the search for weak segments. Repeatable.
    by
        Also score each slice of this column; repeat it to cross columns.
    level
        The confidence level of the intervals; 0.95 unless given.
    model
        In a study, a name on the leaderboard in place of the leader.
    """
    given = {name: value for name, value in locals().items() if value not in (None, ())}
    is_study = Path(data, LEDGER).is_file()
    if not is_study:
        if wrong := [option(name) for name in _STUDY_ONLY if name in given]:
            raise heldout.InputError(f"Only a study takes {joined(wrong)}, and DATA is a table.")
        keywords = {
            name: value for name, value in given.items() if name not in ("score", "output", "truth")
        }
        return show(heldout.explain(truth, scores=score or None, **keywords), output)
    if wrong := [option(name) for name in given if name not in (*_STUDY_ONLY, *_SHARED)]:
        raise heldout.InputError(
            f"A study is explained with its own settings, so leave out {joined(wrong)}. "
            "`heldout run STUDY` changes them: for costs, with --threshold cost=1:5."
        )
    warm_up_charts()
    study = heldout.Study(data)
    status = show(
        study.explain(model, by=by, require=require, jobs=jobs, scheduler=scheduler), output
    )
    write_report(study.report())
    return status
