"""Studies of uploaded tables, run in the background so that the page can show progress."""

import warnings
from contextvars import copy_context
from dataclasses import dataclass, field
from pathlib import Path
from threading import Lock, Thread

from msgspec.structs import replace

import heldout
from heldout.checks.finding import Remedy
from heldout.core.errors import HeldoutError
from heldout.playground.scene import Working
from heldout.study.report import Report
from heldout.views import html
from heldout.views.blocks import Block, Command, Findings
from heldout.views.layouts import run as layout


@dataclass(frozen=True)
class Choices:
    """What the user asked of a table."""

    target: str
    group: str = ""
    time: str = ""
    drop: tuple[str, ...] = ()
    accept: tuple[str, ...] = ()


@dataclass
class Job:
    """The study of one table's target. `suspects` keeps the columns that it has asked about."""

    path: Path
    folder: Path
    choices: Choices | None = None  # what `report` answers
    report: Report | None = None
    html: str = ""
    suspects: list[str] = field(default_factory=list)
    working: Working | None = None
    error: str = ""


class Jobs:
    """One job runs at a time."""

    def __init__(self) -> None:
        self._jobs: dict[tuple[str, int], Job] = {}
        self._running = Lock()
        self._stopped = False

    def find(self, path: Path, column: int) -> Job:
        """The job for an upload and the column to predict."""
        new = Job(path, path.parent / f"study-{column}")
        return self._jobs.setdefault((path.parent.name, column), new)

    def saved_page(self, token: str, column: int) -> str | None:
        job = self._jobs.get((token, column))
        if job is None or job.report is None:
            return None
        return html.page(layout.title(job.report), _blocks(job.report))

    def start(self, job: Job, choices: Choices, test: bool) -> Working | None:
        """The job's progress, unless another job is in its way."""
        if not self._running.acquire(blocking=False):
            job.error = "" if job.working else "Another run is under way. Try again after it."
            return job.working
        first = Working("Testing the chosen model" if test else "Auditing and splitting", 0, 0)
        job.error, job.working = "", first
        # A thread starts with no context, and would spell options as Python does.
        Thread(target=copy_context().run, args=(self._run, job, choices, test), daemon=True).start()
        return first

    def stop(self) -> None:
        """End the running job at its next step, so that it writes nothing after the clean-up."""
        self._stopped = True
        warnings.filterwarnings("ignore", module="joblib")  # it objects to fits being abandoned
        self._running.acquire(timeout=5)

    def _run(self, job: Job, choices: Choices, test: bool) -> None:
        def progress(done: int, total: int, name: str) -> None:
            if self._stopped:
                raise SystemExit
            job.working = Working(f"Fitting models: {name}", done, total)

        try:
            study = heldout.Study(
                job.folder,
                job.path,
                target=choices.target,
                group=choices.group or None,
                time=choices.time or None,
                drop=choices.drop,
                accept=choices.accept,
            )
            if test:
                study.test()
            report = study.report() if test else study.select(progress=progress)
            asked = (name for question in report.open_questions for name in question.columns)
            job.suspects = list(dict.fromkeys([*job.suspects, *asked]))
            job.choices = choices
            job.report = report
            job.html = html.fragment(map(_answerable, _blocks(report)))
        except (HeldoutError, OSError) as error:
            job.error = str(error)
        except Exception:
            job.error = "The run failed unexpectedly. The terminal has the details."
            raise
        finally:
            job.working = None
            self._running.release()


def _blocks(report: Report) -> list[Block]:
    """The report without its commands: they name a study in the server's temporary folder."""
    return [block for block in layout.page(report) if not isinstance(block, Command)]


def _answerable(block: Block) -> Block:
    """Point to the page's controls for the questions that they answer."""
    if not isinstance(block, Findings):
        return block
    answer = Remedy("ask_on_page")
    return Findings(
        [
            replace(f, remedy=answer) if f.code == "target_leak" and f.remedy else f
            for f in block.findings
        ]
    )
