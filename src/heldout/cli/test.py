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
    against: str | None = None,
    reopen: str | None = None,
    drop: flags.Drop = (),
    accept: flags.Accept = (),
    by: tuple[str, ...] = (),
    interval: float | None = None,
    require: flags.Require = (),
    trust: tuple[str, ...] = (),
    jobs: flags.Cores = None,
    reading: flags.Reading = None,
    output: flags.OutputFlags | None = None,
) -> int:
    """Refit a study's leader on train + validation and score it on the test rows, once.

    Parameters
    ----------
    model
        A name on the leaderboard, in place of the leader; or `tested` or `refitted`.
    data
        Score on this table of rows that the study has never seen.
    predictions
        Score this file of predictions made elsewhere, joined by row id.
    prediction
        Its column of predicted classes or numbers, where the name does not tell.
    score
        Its column of scores; one for each class where there are more than two.
    against
        Score this model too, in the same look: a name as for --model, or another study's folder.
    trust
        A type of your own that loading a stored model may use. Repeatable.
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
        against=against,
        reopen=reopen,
        by=by,
        interval=interval,
        require=require,
        trust=trust,
        reading=reading,
        jobs=jobs,
    )
    status = show(result, output)
    write_report(opened.report())
    return status
