"""Your data: a table, the main job, and its report."""

from functools import partial

from heldout.playground.form import Button, Form
from heldout.playground.jobs import Choices, Jobs
from heldout.playground.scene import Document, Drawing, Scene
from heldout.playground.uploads import Uploads, read
from heldout.study.report import Report
from heldout.views.blocks import Text, Verdict

_ANSWERS = {"yes": "Yes", "no": "No, drop it"}


def scene(uploads: Uploads, jobs: Jobs) -> Scene:
    return Scene(
        "/data/table",
        "Run a table",
        "Try it on your own table",
        [
            "Name the column to predict. heldout checks for leaks, chooses a split, compares "
            "models and writes a report. Any flag that the report names belongs to the command "
            "“heldout run”, which does the same with more options.",
            "The file goes only to the program on this machine, and is deleted when you stop it. "
            "CSV, Parquet, Excel and JSON Lines all work.",
        ],
        partial(_draw, uploads, jobs),
    )


def _draw(uploads: Uploads, jobs: Jobs, form: Form) -> Drawing:
    path = uploads.ask(form, "A table")
    if path is None:
        yield Text("The report on your table will appear here.", "quiet")
        return
    columns = read(path).columns
    target = form.select("target", "Column to predict", columns, "", "Choose…", "group time")
    if not target:
        yield Text("Choose the column to predict.", "quiet")
        return
    job = jobs.find(path, columns.index(target))
    working = job.working  # read first: once it is None, the rest of the job stands still
    choices = _ask_choices(form, columns, job.choices or Choices(target), job.suspects)
    current = job.report if job.choices == choices else None
    testable = current is not None and current.ok and current.test is None
    if form.valid and (form.action == "run" or (form.action == "test" and testable)):
        working = jobs.start(job, choices, test=form.action == "test")
    form.buttons(
        "actions",
        "",
        Button("Run", action="run", enabled=not working),
        Button("Final test", action="test", final=True, enabled=testable and not working),
        place="bar",
    )
    form.controls["actions"].hint = _next_step(current)
    if working:
        yield working
        return
    if job.error:
        yield Verdict(job.error, "bad")
    if job.report is None:
        yield Text("Press Run, and the report will appear here.", "quiet")
        return
    if current is None:
        yield Verdict("This report is from before your changes. Press Run to renew it.", "warning")
    yield Document(job.html, f"/report/{path.parent.name}/{columns.index(target)}")


def _next_step(report: Report | None) -> str:
    if report is None:
        return "Running leaves the test rows sealed, so you can run as often as you like."
    if report.test:
        return "The test rows have had their one look."
    if not report.ok:
        return "Settle what the report asks, and run again, before the final test."
    return "The final test works once. Keep it until you have made up your mind."


def _ask_choices(form: Form, columns: list[str], last: Choices, suspects: list[str]) -> Choices:
    """A study remembers what it was told, so an answer can be changed but not taken back."""
    others = [name for name in columns if name != last.target]
    group, time = (
        form.select(name, label, others, told, "" if told else "Find out for me")
        for name, label, told in [
            ("group", "Rows that belong together", last.group),
            ("time", "Order in time", last.time),
        ]
    )
    answers = {}
    for name in suspects:
        told = "no" if name in last.drop else "yes" if name in last.accept else ""
        options = _ANSWERS if told else {"": "Not sure", **_ANSWERS}
        label = f"Is “{name}” known when you predict?"
        answers[name] = form.choice(f"known{columns.index(name)}", label, options, told, "side")
    drop, accept = (tuple(n for n in answers if answers[n] == said) for said in ("no", "yes"))
    return Choices(last.target, group, time, drop, accept)
