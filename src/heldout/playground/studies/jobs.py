"""Steps under way. Each has a process of its own, so that it can be cancelled at any moment."""

import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from contextvars import copy_context
from dataclasses import dataclass, field
from pathlib import Path
from threading import Lock, Thread

import msgspec
from msgspec.structs import replace

from heldout.core.errors import HeldoutError
from heldout.models.builtin import BASELINE
from heldout.playground.scene import Working
from heldout.playground.studies import worker
from heldout.playground.studies.shelf import Shelf, key_of, stamp_of
from heldout.playground.studies.steps import Step
from heldout.study.store import Store
from heldout.study.study import Study

# Python tidies up after a process that was cancelled, and would warn that it had to.
_WORKER = [sys.executable, "-P", "-W", "ignore:resource_tracker", "-m", worker.__name__]
_BEGINNINGS = {
    "run": "Reading, auditing and splitting the table",
    "test": "Refitting the model and scoring it",
    "predict": "Predicting the new rows",
}


@dataclass
class Job:
    """`address` holds the values of the page that started it, which is told how it ended."""

    step: Step
    address: Mapping[str, str]
    process: subprocess.Popen[bytes]
    working: Working | None
    entries: int  # on the study's record when it began
    notes: list[str] = field(default_factory=list)
    error: str = ""
    is_cancelled: bool = False

    @property
    def has_succeeded(self) -> bool:
        return not (self.working or self.error or self.is_cancelled)

    def cancel(self) -> None:
        """A study is written in whole transactions, so it may be stopped anywhere."""
        if self.process.poll() is None:
            self.is_cancelled = True
            self.process.kill()


class Jobs:
    """The latest job of each study, by its key."""

    def __init__(self, shelf: Shelf) -> None:
        self.shelf = shelf
        self._jobs: dict[str, Job] = {}
        self._threads: list[Thread] = []
        self._starting = Lock()

    def get(self, key: str) -> Job | None:
        return self._jobs.get(key)

    def under_way(self) -> list[Path]:
        return [Path(job.step.folder) for job in list(self._jobs.values()) if job.working]

    def start(self, step: Step, address: Mapping[str, str]) -> Job:
        """The new job, or the one that the study is still busy with."""
        key, pipe = key_of(Path(step.folder)), subprocess.PIPE
        with self._starting:
            if (job := self.get(key)) and job.working:
                return job
            entries = len(Store(step.folder).entries()) if step.stamp else 0
            # In its own session, Ctrl+C reaches only the server, which then stops it.
            process = subprocess.Popen(_WORKER, stdin=pipe, stdout=pipe, start_new_session=True)
            first = Working(_BEGINNINGS[step.verb])
            job = self._jobs[key] = Job(step, address, process, first, entries)
            # A thread starts with no context, and would spell options as Python does.
            self._threads.append(Thread(target=copy_context().run, args=(self._follow, job)))
            self._threads[-1].start()
            return job

    def stop(self) -> None:
        for job in self._jobs.values():
            job.cancel()
        for thread in self._threads:
            thread.join()

    def _follow(self, job: Job) -> None:
        try:
            with suppress(BrokenPipeError), job.process:
                _listen(job)
            if job.process.returncode and not job.is_cancelled:
                job.error = "The work ended unexpectedly. The terminal has the details."
            self._finish(job)
        except (HeldoutError, OSError) as error:
            job.error = str(error)
        finally:
            job.working = None

    def _finish(self, job: Job) -> None:
        step, folder = job.step, Path(job.step.folder)
        if not (stamp := stamp_of(folder)):
            if all(other == folder or other.parent != folder.parent for other in self.under_way()):
                self.shelf.release(folder)
        elif stamp != step.stamp and not job.error:
            if job.is_cancelled and len(Store(folder).entries()) == job.entries:
                # Its settings and its split stand, but none of its models.
                step = replace(step, options=step.options | {"models": (BASELINE,)})
            self.shelf.record(folder, step.stamp, step.command)
            if not job.is_cancelled:
                job.working = Working("Writing the report")
                report = Study(folder).report()
                report.to_html(report.path)


def _listen(job: Job) -> None:
    """Only fits are counted, and more work follows them, so the bar is never shown full."""
    assert job.process.stdin and job.process.stdout
    job.process.stdin.write(msgspec.json.encode(job.step))
    job.process.stdin.close()
    doing = "Fitting the models"
    for line in job.process.stdout:
        try:
            event = msgspec.json.decode(line, type=worker.Event)
        except msgspec.DecodeError:  # a model's compiled code printed it
            continue
        job.error = job.error or event.error
        job.notes += filter(None, [event.note])
        if event.done < event.total:
            fits = f"{doing}: {event.done:,} of {event.total:,} fits done"
            job.working = Working(fits, event.done, event.total)
        elif event.total:
            job.working = Working("Ranking the models, and measuring what the leader rests on")
            doing = "Checking the models with further fits"
