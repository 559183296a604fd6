"""Your data: one study, from its first report to its test and its predictions.

The address holds only the changes that have not been run. Every action carries the stamp of the
study that the page showed, and is refused if that is no longer the study's own.
"""

from collections.abc import Sequence
from pathlib import Path
from urllib.parse import urlencode
from uuid import UUID, uuid4

from heldout.core.wording import count, listed, quoted
from heldout.data.keys import key_columns
from heldout.models.builtin import DEFAULT_MODELS
from heldout.playground import settings
from heldout.playground.answers import Answers
from heldout.playground.form import Button, Control, Form, Place, plain_text
from heldout.playground.preview import Preview, ask_types, ask_uses, control_name, read
from heldout.playground.scene import Document, Drawing, Link, Offer, Working
from heldout.playground.studies.jobs import Job, Jobs
from heldout.playground.studies.opened import Opened, opened
from heldout.playground.studies.shelf import key_of
from heldout.playground.studies.steps import CHANGED, READING, Options, Step, changes, reading_of
from heldout.playground.uploads import Uploads
from heldout.study.report import Report
from heldout.views import story
from heldout.views.blocks import Heading, Text, Verdict
from heldout.views.layouts import run as layout

PATH = "/data/table"
ALL_STUDIES = Link("← All studies", PATH)

_MODELS = {
    ",".join(DEFAULT_MODELS): "Linear, boosting and their blend",
    "linear": "Linear only: quickest",
    "boosting": "Boosting only",
    "forest": "Random forest only",
}
_ROWS = "rows"  # the control of the file of new rows


def address(key: str, **values: str) -> str:
    return f"{PATH}?{urlencode({'study': key, **values})}"


def predictions_file(uploads: Uploads, number: UUID) -> Path:
    return uploads.folder / f"{number}.csv"


def action(label: str, verb: str, folder: Path, *, enabled: bool = True) -> Button:
    """`job` tells this press from any other, so that only its own page hears how it ended."""
    sets = {"study": key_of(folder), "job": uuid4().hex[:8]}
    return Button(label, sets, verb, enabled=enabled)


def ask_models(form: Form, tried: Sequence[str]) -> Options:
    """Models are not remembered, so the choice starts at those which stand."""
    usual = next(iter(_MODELS))
    same = ",".join(tried) if tried and set(tried) != set(DEFAULT_MODELS) else usual
    offered = _MODELS | {same: _MODELS.get(same, ", ".join(tried))}
    chosen = form.choice("models", "Models", offered, same, "side", "select")
    return {} if chosen == usual else {"models": tuple(chosen.split(","))}


def start(jobs: Jobs, step: Step, form: Form) -> Drawing:
    job = jobs.start(step, dict(form.given))
    form.controls.clear()
    yield from progress(form, job, job.working or Working("Finishing"))


def progress(form: Form, job: Job, working: Working) -> Drawing:
    """A test cannot be cancelled: the user could not tell whether its look was spent."""
    if job.step.verb != "test" and form.action == "cancel":
        job.cancel()
    yield Working("Stopping") if job.is_cancelled else working
    if job.step.verb != "test":
        yield Offer([Button("Cancel", action="cancel", enabled=not job.is_cancelled)])


def outcome(job: Job | None, form: Form, answers: Answers) -> Drawing:
    """How the job that this page started has ended, until the page is changed."""
    if job is None or not _is_from(job, form):
        return
    if job.is_cancelled:
        yield Verdict("Cancelled. Models that had finished need not be fitted again.", "warning")
    elif job.error:
        yield from answers.offered(Verdict(job.error, "bad"))
    else:
        if job.step.verb == "predict":
            saved = f"/data/predicted/{Path(job.step.options['out']).stem}"
            yield Link("Save the predictions", saved, "One for each new row, in the same order.")
        yield from (answers.block(Text(note, "warning")) for note in job.notes)


def roles(
    columns: Sequence[str], target: str, options: Options, report: Report | None = None
) -> dict[str, str]:
    """What each column is for. Without a report, as far as the user has said."""
    said = dict.fromkeys(columns, "feature")
    features = report.state.features if report else ()
    if report:
        said |= {name: "id, not used" for name in report.state.ids if name not in features}
        split = report.split
        options = options | {"group": split.group, "time": split.time, "series": report.series}
    said |= dict.fromkeys(options.get("drop", ()), "dropped")
    for role in settings.ROLES:
        for name in key_columns(options.get(role), columns):
            also = " and feature" * (name in features)
            said[name] = role.replace("_", " ") + also
    return said | {target: "target"}


def draw(uploads: Uploads, jobs: Jobs, folder: Path, form: Form) -> Drawing:
    key, study, file = key_of(folder), opened(jobs.shelf, folder), jobs.shelf.file_of(folder)
    report, state, job = study.report, study.report.state, jobs.get(key)
    verb, _, seen = form.action.partition(" ")
    is_unsaved = "unsaved" in form.given
    if is_stale := (verb not in ("", "cancel") and seen != study.stamp) or is_unsaved:
        form.move(study=key)
    elif job and job.has_succeeded and job.address == dict(form.given):
        form.move(**_settled(job))
    yield ALL_STUDIES
    if file:
        again = f"{PATH}?{urlencode({'file': folder.parent.name})}"
        yield Link("Predict another column of this file", again)
    yield Heading(layout.title(report))

    _ask_questions(form, report)
    known = settings.remembered(state)
    options = {name: known[name] for name in READING if name in known}
    options = ask_types(form, file, known) if file else options
    is_reread = reading_of(options) != reading_of(known)
    frame = read(file, reading_of(options)).frame if file and is_reread else study.train
    others = [name for name in frame.columns if name != state.target]
    options |= settings.ask_settings(form, others, known, state) | ask_uses(form, others, known)
    told, models = changes(known, options), ask_models(form, report.sources)
    is_current = not told and models == ask_models(Form({}), report.sources)
    is_ready = is_current and report.has_candidates
    reason = _ask_reason(form, report)
    test = _ask_test(form, study, is_ready, reason)
    on_rows = _ask_rows(uploads, form, study, is_ready, reason)
    # A message on the new rows means their options for reading, and any other the table's.
    answers = Answers([c for c in form.controls.values() if not c.name.startswith(f"{_ROWS}_")])
    of_rows = Answers([c for c in form.controls.values() if c.name.startswith((_ROWS, "reopen"))])

    run = Step("run", str(folder), study.stamp, told | models, str(file) if is_reread else None)
    steps = {"run": run, **test, **on_rows} if form.valid and not is_stale else {}
    if verb in steps:
        yield from start(jobs, steps[verb], form)
        return
    if is_stale:
        refusal = "Nothing was saved: the study has changed." if is_unsaved else CHANGED
        yield Verdict(f"{refusal} This is how it stands now.", "warning")
    if (asked := verb.removeprefix("ask-")) in steps:
        yield from _confirmation(study, asked, steps[asked])
    is_of_rows = job is not None and job.step.verb != "run" and job.step.file is not None
    yield from outcome(job, form, of_rows if is_of_rows else answers)
    now = roles(frame.columns, state.target, options, None if told else report)
    yield Preview.of(form, frame, now, "row" if is_reread else "training row", is_open=False)
    if not is_current:
        yield Verdict("This report is from before your changes. Press Run to renew it.", "warning")
    yield Document(study.fragment(answers), f"/data/report/{key}/{study.stamp}")


def _settled(job: Job) -> dict[str, str]:
    """The address without the changes, which have now been run. The new rows stay."""
    kept = ("study", "job", _ROWS)
    return {name: value for name, value in job.address.items() if name.startswith(kept)}


def _is_from(job: Job, form: Form) -> bool:
    return dict(form.given) == (_settled(job) if job.has_succeeded else job.address)


def _ask_questions(form: Form, report: Report) -> None:
    """Their buttons set the column's use, as its control in the preview does."""
    for column in (name for question in report.open_questions for name in question.columns):
        name = control_name("use", column)
        buttons = (
            Button(label, {name: use}, pressed=form.given.get(name) == use)
            for label, use in [("Yes, accept it", "accept"), ("No, drop it", "drop")]
        )
        form.buttons(f"known_{name}", f"Is “{column}” known when you predict?", *buttons)


def _ask_reason(form: Form, report: Report) -> Options:
    place: Place = "side" if report.looks else "more"
    control = form.add(Control("text", "reopen", "Reason for another look", place, option="reopen"))
    return {"reopen": reason} if (reason := control.value.strip()) else {}


def _ask_test(form: Form, study: Opened, is_ready: bool, reason: Options) -> dict[str, Step]:
    """Declare Run and the final test, and return the test's step if it may be taken."""
    report = study.report
    hint = story.seal_fact(report)
    is_blocked = bool(report.state.suspects(blocking=True))
    can_test = is_ready and report.split.sizes["test"] > 0 and not is_blocked
    can_test &= not study.has_tested_leader
    if is_blocked and not report.looks:
        hint = "Answer the questions, and run again, before the final test."
    label = "Test again…" if report.looks else "Final test…"
    form.buttons(
        "actions",
        "",
        action("Run", f"run {study.stamp}", study.folder),
        action(label, f"ask-test {study.stamp}", study.folder, enabled=can_test),
        place="bar",
    )
    form.controls["actions"].hint = plain_text(hint)
    step = Step("test", str(study.folder), study.stamp, reason)
    return {"test": step} if can_test else {}


def _ask_rows(
    uploads: Uploads, form: Form, study: Opened, is_ready: bool, reason: Options
) -> dict[str, Step]:
    """Declare the new rows' controls, and return the steps that may be taken with them."""
    path = uploads.ask(form, "New rows", _ROWS, "rows")
    form.controls[_ROWS].option = "data"
    if path is None:
        return {}
    folder, stamp, state = study.folder, study.stamp, study.report.state
    form.buttons(
        "use_rows",
        "",
        action("Predict", f"predict {stamp}", folder, enabled=is_ready),
        action("Test on them…", f"ask-test-rows {stamp}", folder, enabled=is_ready),
        place="rows",
    )
    reading = settings.ask_reading(form, path, {}, f"{_ROWS}_")
    keep = tuple(dict.fromkeys(filter(None, [state.settings.id, *state.ids])))
    output = {"keep": keep, "out": str(predictions_file(uploads, uuid4()))}
    steps = {
        "predict": Step("predict", str(folder), stamp, reading | output, str(path)),
        "test-rows": Step("test", str(folder), stamp, reading | reason, str(path)),
    }
    return steps if is_ready else {}


def _confirmation(study: Opened, verb: str, step: Step) -> Drawing:
    report = study.report
    rows = f"the {count(report.split.sizes['test'], 'test row')}"
    rows = f"the rows of {quoted(Path(step.file).name)}" if step.file else rows
    yield Verdict(f"Score {quoted(report.selected)} on {rows}?", "warning")
    if not step.file and (report.looks or report.looks_elsewhere):
        yield Text("These rows have been scored before, so the result will be marked as not clean.")
    elif not step.file and report.is_repeat:
        yield Text(story.seal_fact(report))
    else:
        yield Text("This works once and cannot be undone. Any later look at them is not clean.")
    if asked := [name for question in report.open_questions for name in question.columns]:
        yield Text(f"You have not said whether {listed(asked)} will be known when you predict.")
    yield Offer([Button("Not yet"), action("Use the test", f"{verb} {study.stamp}", study.folder)])
