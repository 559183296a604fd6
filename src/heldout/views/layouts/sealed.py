"""A split whose test targets stay in the study."""

from collections.abc import Iterator

from heldout.core.wording import count, joined, listed, quoted
from heldout.data.task import TASKS
from heldout.study.sealed_split import SealedSplit
from heldout.views import story
from heldout.views.blocks import Block, Command, Facts, Findings, Text, Verdict
from heldout.views.commands import study_command


def title(result: SealedSplit) -> str:
    return f"Sealed split of {result.report.state.source.name}"


def summary(result: SealedSplit) -> Iterator[Block]:
    report = result.report
    lacking, tested = listed(report.state.withheld, "or"), report.split.sizes["test"]
    yield Verdict(f"Sealed {count(tested, 'test row')}: their file has no {lacking}.", "good")
    yield from story.warnings(report)
    files = joined(str(path) for path in result.files.values())
    split = f"{story.sizes(report)}, {story.split_kind(report)}."
    yield Facts([("Task", str(report.state.target_note)), ("Split", split), ("Files", files)])
    if shown := [f for f in report.findings if f.status not in ("passed", "skipped")]:
        yield Findings(shown)
    yield from (Text(str(note), "quiet") for note in report.state.notes)
    state = report.state
    unfit = [name for name in state.columns if name not in (*state.features, state.settings.target)]
    if unfit:
        yield Text(
            f"The other files keep every column. Do not give models {listed(unfit, 'or')}.",
            "warning",
        )
    scored = TASKS[state.task](state.classes).scored_classes
    scores = (
        f" (or {listed(f'probability_{name}' for name in scored[:3])}{', …' * (len(scored) > 3)})"
    )
    yield Command(
        f"Train elsewhere. Then give {quoted(result.id)} and `prediction`{scores * bool(scored)} "
        "for each test row, once:",
        study_command("test", report.study, predictions=["PREDICTIONS.csv"]),
    )


page = summary
