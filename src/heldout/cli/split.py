"""`heldout split`."""

from pathlib import Path

import heldout
from heldout.cli import flags
from heldout.cli.output import show


def split(
    data: flags.Data,
    /,
    *,
    out: Path,
    table: flags.SplitFlags | None = None,
    ignore_copies: bool = False,
    seal: bool = False,
    force: bool = False,
    reading: flags.Reading = None,
    output: flags.OutputFlags | None = None,
) -> int:
    """Write train, validation and test files.

    Parameters
    ----------
    out
        The folder to write to.
    ignore_copies
        Do not keep copies of a row together.
    seal
        Make the folder a study, and keep the test rows' targets back for `heldout test`.
    force
        Replace an earlier split in that folder.
    """
    settings = flags.given(table)
    if not seal:
        if settings.keys() & {"positive", "accept"}:
            raise heldout.InputError("--positive and --accept are for a study. Add --seal.")
        result = heldout.split(data, **settings, ignore_copies=ignore_copies, reading=reading)
        return show(result.write(out, force=force), output)
    if force or ignore_copies or "folds" in settings:
        raise heldout.InputError(
            "--seal starts a new study that keeps copies together and writes three parts. "
            "Leave out --force, --ignore-copies and --folds."
        )

    from heldout.study.sealed_split import seal_split

    return show(seal_split(data, out, settings, reading), output)
