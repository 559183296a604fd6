"""`heldout predict`."""

import json as json_module
from pathlib import Path

import heldout
from heldout.cli import flags
from heldout.cli.output import tell


def predict(
    study: flags.Study,
    data: flags.Data,
    /,
    *,
    out: Path | None = None,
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
    keep
        A column of DATA to put beside the predictions, such as an id. Repeatable.
    trust
        A type of your own that loading the model may use. Repeatable.
    force
        Replace the file at --out.
    json
        Print one JSON document instead of CSV.
    """
    from heldout.core.wording import count, quoted
    from heldout.tables.write import check_destination, csv_text, write_table

    if out and check_destination(out) and out.exists() and not force:
        raise heldout.InputError(f"{quoted(out)} exists. Choose another name, or add --force.")
    table = heldout.Study(study).predict(data, keep=keep, trust=trust, reading=reading, tell=tell)
    if out:
        write_table(table, out)
        tell(f"Wrote {count(table.height, 'prediction')} to {out}.")
    if json:
        print(json_module.dumps({"predictions": json_module.loads(table.write_json())}))
    elif not out:
        print(csv_text(table), end="")
    return 0
