"""`heldout predict`."""

import json as json_module
from pathlib import Path

import heldout
from heldout.cli import flags
from heldout.cli.output import table_writer, tell


def predict(
    study: flags.StudyPath,
    data: flags.Data,
    /,
    *,
    out: Path | None = None,
    interval: float | None = None,
    keep: tuple[str, ...] = (),
    trust: tuple[str, ...] = (),
    force: bool = False,
    json: bool = False,
    reading: flags.Reading = None,
) -> int:
    """Apply a study's final model to new rows, and print a CSV row for each.

    Parameters
    ----------
    out
        Write to this file instead, in the format of its extension.
    interval
        For an amount, add `low` and `high`: a range that should hold this share of the true
        values, such as 0.9.
    keep
        A column of DATA to put beside the predictions, such as an id. Repeatable.
    trust
        A type of your own that loading the model may use. Repeatable.
    force
        Replace the file at --out.
    json
        Print one JSON document instead of CSV.
    """
    from heldout.checks.finding import Finding
    from heldout.core.wording import count
    from heldout.files.write import csv_text
    from heldout.views.terminal import spelt_out

    write = table_writer(out, force, data) if out else None
    findings: list[Finding] = []
    table = heldout.Study(study).predict(
        data,
        interval=interval,
        keep=keep,
        trust=trust,
        reading=reading,
        tell=tell,
        warn=findings.append,
    )
    for finding in findings:
        tell(f"warning: {finding.message} {finding.fix}")
    if write:
        write(table)
        tell(f"Wrote {count(table.height, 'prediction')} to {out}.")
    if json:
        rows = json_module.loads(table.write_json())
        print(json_module.dumps({"predictions": rows, "findings": [f.to_dict() for f in findings]}))
    elif not out:
        print(spelt_out(csv_text(table), but="\r\n\t"), end="")
    return 0
