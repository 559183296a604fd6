"""A study's methods, as a paragraph for a paper."""

import platform

from heldout.core.wording import count, joined, listed, percent, quoted
from heldout.models.builtin import BUILT_IN
from heldout.study.report import Report
from heldout.views import story


def methods(report: Report) -> str:
    state, comparison = report.state, report.comparison
    settings = state.settings
    sizes = joined(f"{size:,} {part}" for part, size in report.split.sizes.items())
    seed = "" if report.split.strategy == "column" else f" (seed {settings.seed})"
    columns = f"{count(len(state.features), 'column')} of " if comparison else ""
    split = f"split {story.split_kind(report)}{seed} into {sizes} rows"
    if report.split.is_nested:
        split = f"holding none out and making folds {story.split_kind(report)}{seed}"
    said = [
        f"We predicted {quoted(settings.target)} ({state.task}) from {columns}"
        f"{count(report.rows, 'row')}, {split}."
    ]
    fixed = {finding.code for finding in report.findings if finding.status == "fixed"}
    if fixed & {"duplicates", "near_duplicates"}:
        said.append("Copies of a row were kept from crossing between parts.")
    if unused := [*settings.drop, *(name for name in state.ids if name not in state.features)]:
        said.append(f"Models were not given {listed(dict.fromkeys(unused), 'or')}.")
    if settings.weight:
        said.append(f"Fits and scores were weighted by {quoted(settings.weight)}.")
    if comparison:
        names = [model.name for model in comparison.models]
        described = {*report.built_in, *(name for name in report.rivals if name in BUILT_IN)}
        kinds = [
            BUILT_IN[name].description if name in described else quoted(name) for name in names
        ]
        said.append(
            f"We compared {joined(kinds)} by {comparison.title} on "
            f"{story.validation_kind(report)}, with all preprocessing fitted on training rows "
            f"only, and {quoted(comparison.best)} "
            f"ranked first of {count(comparison.tried, 'candidate')} tried in all."
        )
        if settings.calibrate:
            said.append("Probabilities were calibrated on validation by a logistic fit.")
        if report.dropped_trials:
            said.append(
                f"A race dropped {count(report.dropped_trials, 'trial')} in the first folds."
            )
        if settings.tried:
            said.append(f"Of those, {settings.tried:,} were tuned outside the study.")
    if (nested := report.nested) and nested.estimate.method:
        said.append(
            "The whole choice was repeated by cross-validation within each fold's training rows, "
            f"and scored on that fold ({percent(settings.level)} interval: "
            f"{nested.estimate.method})."
        )
    if test := report.test:
        record = test.record
        how = (
            f"{quoted(test.model)} was refitted on {count(record.trained_on, 'row')} and scored"
            if record.trained_on
            else "Predictions made elsewhere were scored"
        )
        when = "once" if test.look == 1 else f"at look {test.look}, so not as a clean test,"
        rows = count(test.score.rows, "fresh row" if record.table else "test row")
        estimate = test.metrics[record.metric]
        interval = (
            f" ({percent(record.level)} interval: {estimate.method})" if estimate.method else ""
        )
        said.append(f"{how} {when} on {rows}{interval}.")
    elif report.split.sizes["test"]:
        said.append("The test rows have not been scored.")
    tools = {"Python": platform.python_version(), **report.versions}
    names = [
        f"{name.replace('sklearn', 'scikit-learn')} {version}" for name, version in tools.items()
    ]
    return " ".join([*said, f"Software: {joined(names)}."])
