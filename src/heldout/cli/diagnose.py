"""`heldout diagnose`."""

import heldout
from heldout.cli import flags
from heldout.cli.output import show


def diagnose(
    data: flags.Data | None = None,
    /,
    *,
    train: str | None = None,
    validation: str | None = None,
    baseline: float | None = None,
    rows: int | None = None,
    higher_is_better: bool = False,
    reading: flags.Reading = None,
    output: flags.OutputFlags | None = None,
) -> int:
    """Tell underfitting from overfitting, from two errors, a table of models or a training log.

    Parameters
    ----------
    train
        The training error; or, with a file, its column if not called train.
    validation
        The validation error; or, with a file, its column if not called validation.
    baseline
        The validation error of predicting a constant.
    rows
        The number of validation rows, to judge the noise in error rates.
    higher_is_better
        The numbers are scores, such as accuracy, and not errors.
    """
    result = heldout.diagnose(
        data,
        train=train,
        validation=validation,
        baseline=baseline,
        rows=rows,
        higher_is_better=higher_is_better,
        reading=reading,
    )
    return show(result, output)
