"""`heldout split`."""

from pathlib import Path
from typing import Any

import heldout
from heldout.cli import flags
from heldout.cli.output import show


def split(
    data: flags.Data,
    /,
    *,
    out: Path,
    target: flags.Target = None,
    task: flags.Task = None,
    positive: flags.Positive = None,
    group: flags.Group = None,
    time: flags.Time = None,
    id: flags.Id = None,
    split: flags.Split = None,
    split_column: flags.SplitColumn = None,
    ratios: flags.Ratios = None,
    gap: flags.Gap = None,
    folds: flags.Folds = None,
    seed: flags.Seed = None,
    drop: flags.Drop = (),
    accept: flags.Accept = (),
    ignore_copies: bool = False,
    seal: bool = False,
    force: bool = False,
    reading: flags.Reading = None,
    output: flags.Output | None = None,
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
    settings: dict[str, Any] = {
        "target": target,
        "task": task,
        "group": group,
        "time": time,
        "id": id,
        "split": split,
        "split_column": split_column,
        "ratios": ratios,
        "gap": gap,
        "folds": folds,
        "seed": seed or 0,
        "drop": drop,
    }
    if not seal:
        if positive or accept:
            raise heldout.InputError("--positive and --accept are for a study. Add --seal.")
        result = heldout.split(data, **settings, ignore_copies=ignore_copies, reading=reading)
        return show(result.write(out, force=force), output)
    if force or ignore_copies or folds:
        raise heldout.InputError(
            "--seal starts a new study that keeps copies together and writes three parts. "
            "Leave out --force, --ignore-copies and --folds."
        )

    from heldout.study import sealed_split

    settings |= {"positive": positive, "accept": accept}
    return show(sealed_split.seal(data, out, settings, reading), output)
