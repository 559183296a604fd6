"""`heldout test`."""

import heldout
from heldout.cli import flags
from heldout.cli.output import show, warm_up_charts, write_report


def test(
    study: flags.StudyPath,
    /,
    *,
    model: str | None = None,
    data: str | None = None,
    predictions: str | None = None,
    prediction: str | None = None,
    score: tuple[str, ...] = (),
    reopen: str | None = None,
    drop: flags.Drop = (),
    accept: flags.Accept = (),
    by: tuple[str, ...] = (),
    interval: float | None = None,
    require: flags.Require = (),
    jobs: flags.Cores = None,
    reading: flags.Reading = None,
    output: flags.OutputFlags | None = None,
) -> int:
    """Refit a study's leader on train + validation and score it on the test rows, once.

    Parameters
    ----------
    model
        A name on the leaderboard, in place of the leader.
    data
        Score on this table of rows that the study has never seen.
    predictions
        Score this file of predictions made elsewhere, joined by row id.
    prediction
        Its column of predicted classes or numbers, where the name does not tell.
    score
        Its column of scores; one for each class where there are more than two.
    reopen
        The reason for another look. The test is then marked as no longer clean.
    by
        Also score each slice of this column, in place of the study's own. Repeat it to cross.
    interval
        For an amount, check the ranges that should hold this share of the truths; 0.9 unless given.
    """
    warm_up_charts()
    opened = heldout.Study(study, drop=drop, accept=accept)
    result = opened.test(
        model,
        data=data,
        predictions=predictions,
        prediction=prediction,
        scores=score,
        reopen=reopen,
        by=by,
        interval=interval,
        require=require,
        reading=reading,
        jobs=jobs,
    )
    status = show(result, output)
    write_report(opened.report())
    return status
