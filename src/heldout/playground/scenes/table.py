"""Your data: the list of studies, and the way from an uploaded table to a new one."""

from functools import partial
from pathlib import Path

from heldout.core.errors import StudyError
from heldout.core.wording import count, quoted
from heldout.playground import settings
from heldout.playground.answers import Answers
from heldout.playground.form import Button, Form
from heldout.playground.preview import Preview, ask_types, ask_uses, read
from heldout.playground.scene import Drawing, Link, Offer, Scene
from heldout.playground.scenes import study
from heldout.playground.studies.jobs import Jobs
from heldout.playground.studies.shelf import key_of, stamp_of
from heldout.playground.studies.steps import CHANGED, Step, reading_of
from heldout.playground.uploads import Uploads
from heldout.study.records import series_of
from heldout.study.store import Store
from heldout.views.blocks import Heading, Text, Verdict


def scene(uploads: Uploads, jobs: Jobs) -> Scene:
    return Scene(
        study.PATH,
        "Run a table",
        "Try it on your own table",
        [
            "Name the column to predict. heldout checks for leaks, chooses a split, compares "
            "models and writes a report. CSV, Parquet, Excel and JSON Lines all work.",
            "The file goes only to the program on this machine. Once you run it, it is kept with "
            "its study until you delete that.",
        ],
        partial(_draw, uploads, jobs),
    )


def _draw(uploads: Uploads, jobs: Jobs, form: Form) -> Drawing:
    key = form.given.get("study", "")
    if (job := jobs.get(key)) and (working := job.working):
        yield from study.progress(form, job, working)
    elif (folder := jobs.shelf.find(key)) and stamp_of(folder):
        yield from study.draw(uploads, jobs, folder, form)
    elif path := uploads.ask(form, "A table"):
        yield from _new_study(jobs, path, form)
    else:
        if key:
            yield Verdict("That study is no longer here.", "warning")
        yield from _deleting(jobs, form)
        if folders := list(dict.fromkeys([*jobs.under_way(), *jobs.shelf.folders()])):
            yield Heading("Your studies")
            yield from (_listed(jobs, folder) for folder in folders)
        else:
            yield Text("Your studies will be listed here.", "quiet")


def _new_study(jobs: Jobs, path: Path, form: Form) -> Drawing:
    yield study.ALL_STUDIES
    options = ask_types(form, path, {})
    reading = reading_of(options)
    columns = read(path, reading).frame.columns
    clears = " ".join([*settings.NAMES, "use_* study"])
    target = form.select("target", "Column to predict", columns, "", "Choose…", clears)
    form.controls["target"].option = "target"
    table = read(path, reading, (target,)) if target else read(path, reading)
    answers, roles = Answers(form.controls.values()), {}
    if target:
        folder = jobs.shelf.folder_for(form.given["file"], path, target, reading.sheet)
        if folder in jobs.under_way() or stamp_of(folder):
            yield Verdict(f"This file already has a study of {quoted(target)}. Go on with that.")
            yield _listed(jobs, folder, can_delete=False)
            return
        others = [name for name in columns if name != target]
        options |= settings.ask_settings(form, others, {}, None) | ask_uses(form, others, {})
        options = {"target": target, **options, **study.ask_models(form, ())}
        if form.action == "run" and form.valid:
            step = Step("run", str(folder), "", options, str(jobs.shelf.keep(folder, path)))
            yield from study.start(jobs, step, form)
            return
        form.buttons("actions", "", study.action("Run", "run", folder), place="bar")
        form.controls["actions"].hint = "A run leaves the test rows sealed."
        yield from study.outcome(jobs.get(key_of(folder)), form, answers)
        roles = study.roles(columns, target, options)
    else:
        yield Verdict("Check how the columns were read, and choose the one to predict.")
    yield Preview.of(form, table.frame, roles, "row", is_open=True)
    for note in table.notes:
        yield from answers.offered(Text(str(note), "warning"))


def _listed(jobs: Jobs, folder: Path, *, can_delete: bool = True) -> Link:
    key, store, name = key_of(folder), Store(folder), folder.name
    if folder in jobs.under_way():
        return Link(name, study.address(key), "Work is under way.")
    try:
        state, looks = store.state(), store.looks()
    except StudyError as error:
        return Link(name, study.address(key), str(error))
    about = "It was stopped before it had started."
    if state:
        name = f"{state.source.file or name}: predicting {state.target}"
        name += f", in the sheet {sheet}" if (sheet := state.source.reading.sheet) else ""
        used = len(series_of(looks, None, state.since))
        about = (
            f"{count(state.rows, 'row')}; {count(used, 'look')} at the test; "
            f"last changed {store.history()[-1][0]}."
        )
    about += "" if jobs.shelf.is_own(folder) else f" In {folder}"
    delete = Button("Delete…", action=f"ask-delete {key}")
    return Link(name, study.address(key), about, [delete] * can_delete)


def _deleting(jobs: Jobs, form: Form) -> Drawing:
    """The confirmation carries the study's stamp, so one that has changed since is spared."""
    verb, key, seen, *_ = [*form.action.split(" "), "", ""]
    folder = jobs.shelf.find(key) if verb in ("ask-delete", "delete") else None
    if folder is None:
        return
    name, stamp = quoted(_listed(jobs, folder).text, 200), stamp_of(folder)
    if verb == "ask-delete":
        yield Verdict(f"Delete {name}?", "warning")
        yield Text(
            f"Its copy of the table, its models and its results in {quoted(folder, 400)} will be "
            "gone for good. Test rows that it has scored stay used."
        )
        yield Offer([Button("Keep it"), Button("Delete it", action=f"delete {key} {stamp}")])
    elif seen != stamp or folder in jobs.under_way():
        yield Verdict(CHANGED, "warning")
    elif jobs.shelf.delete(folder):
        yield Verdict(f"Deleted {name}.")
    else:
        yield Verdict(f"Deleted {name}. Other files in {quoted(folder, 400)} were left.")
