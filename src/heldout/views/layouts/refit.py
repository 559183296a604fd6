"""A tested recipe that was fitted on every labelled row."""

from collections.abc import Iterator

from heldout.core.wording import count, quoted
from heldout.study.refit import Refit
from heldout.views.blocks import Block, Command, Text, Verdict
from heldout.views.commands import new_rows, study_command


def title(result: Refit) -> str:
    return f"Refit of {result.model}"


def summary(result: Refit) -> Iterator[Block]:
    fresh = f", {result.fresh_rows:,} of them from fresh batches" * bool(result.fresh_rows)
    yield Verdict(f"Refitted {quoted(result.model)} on {count(result.rows, 'row')}{fresh}.", "good")
    yield Text(
        f"The test scored the same recipe on {count(result.tested_rows, 'training row')}, and "
        "that is still the score to quote. Only new rows can score this fit."
    )
    yield Command("Next, to use it:", study_command("predict", result.study, new_rows()))


page = summary
