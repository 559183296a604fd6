"""One piece of work on a study. The same record is carried out and shown as a command."""

import shlex
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct

from heldout.core.errors import StudyError
from heldout.core.wording import option
from heldout.files.load import column_names
from heldout.files.options import ReadOptions
from heldout.files.write import write_table
from heldout.models.workers import Progress, Workers
from heldout.playground.studies.shelf import stamp_of
from heldout.study import commands
from heldout.study.study import Study

Options = dict[str, Any]  # by keyword; what is left to heldout is absent

READING = tuple(field.name for field in fields(ReadOptions))
CHANGED = "The study has changed since that page was drawn, so nothing was done."


def reading_of(options: Options) -> ReadOptions:
    return ReadOptions(**{name: options[name] for name in READING if name in options})


def changes(old: Options, new: Options) -> Options:
    """What to tell a study that remembers `old`, so that it remembers `new`."""
    told = {name: value for name, value in new.items() if value != old.get(name)}
    forget = tuple(
        name
        for name, value in old.items()
        if name not in new or (isinstance(value, tuple) and not set(value) <= set(new[name]))
    )
    return ({"forget": forget} if forget else {}) | told


class Step(Struct, frozen=True):
    """`stamp` is that of the study which the user saw. `file` is its table, or new rows."""

    verb: Literal["run", "test", "predict"]
    folder: str
    stamp: str
    options: Options = {}
    file: str | None = None

    @property
    def command(self) -> str:
        """For a study of the same name in the reader's working folder."""
        study = shlex.quote(f"./{Path(self.folder).name}")
        if self.file is None:
            words = [study]
        elif self.verb == "run":
            words = [shlex.quote(self.file), "--study", study]
        else:  # new rows are not kept, so the reader supplies them
            words = [study, option("data", Path(self.file).name)]
        for name, value in self.options.items():
            words.append(option(name, *(value if isinstance(value, tuple) else [value])))
        return " ".join(["heldout", self.verb, *words])

    def carry_out(self, progress: Progress, tell: Callable[[str], None]) -> None:
        folder, reading = Path(self.folder), reading_of(self.options)
        given = {name: value for name, value in self.options.items() if name not in READING}
        if stamp_of(folder) != self.stamp:
            raise StudyError(CHANGED)
        if self.verb == "run":
            models, workers = given.pop("models", ()), Workers(progress=progress)
            data = self.file or folder
            report = commands.run(data, folder, given, reading, models, (), False, workers)
            for news in report.news:
                tell(news)
            for name, error in report.failures.items():
                tell(f"`{name}` could not be fitted. {error}")
        elif self.verb == "test":
            tested = Study(folder).test(data=self.file, reading=reading, **given)
            if tested.unregistered:
                tell(tested.unregistered)
        else:
            study, present = Study(folder), column_names(self.file, reading)
            keep = [name for name in given["keep"] if name in present]
            table = study.predict(self.file, keep=keep, reading=reading, tell=tell)
            write_table(table, Path(given["out"]))
