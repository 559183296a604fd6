"""A study as the page shows it, read again only once it has changed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import polars as pl

from heldout.core.wording import option
from heldout.data.parts import TEST
from heldout.playground.answers import Answers
from heldout.playground.studies.shelf import Shelf, stamp_of
from heldout.study import register
from heldout.study.records import Version
from heldout.study.report import Report
from heldout.study.store import Store
from heldout.study.study import Study
from heldout.views import html
from heldout.views.blocks import Block, Command, Heading, Text
from heldout.views.commands import study_command
from heldout.views.layouts import run as layout

_BUTTONS = {"run": "Run", "test": "Final test", "predict": "Predict"}


@dataclass
class Opened:
    """`commands` made it, if they are known."""

    folder: Path
    stamp: str
    report: Report
    train: pl.DataFrame
    commands: Sequence[str]
    _fragment: str = ""

    @property
    def has_tested_leader(self) -> bool:
        report, since = self.report, self.report.state.since
        return any(
            (look.table, look.since, look.model) == (None, since, report.selected)
            and look.key in report.keys
            for look in (test.record for test in report.tests)
        )

    def page(self) -> str:
        return html.page(layout.title(self.report), self._blocks())

    def fragment(self, answers: Answers) -> str:
        if not self._fragment:
            blocks = (self._as_buttons(block) for block in self._blocks())
            self._fragment = html.fragment(map(answers.block, blocks))
        return self._fragment

    def _blocks(self) -> Iterator[Block]:
        yield from layout.page(self.report)
        yield Heading("From the command line")
        if self.commands:
            why = "To reproduce this study, step by step, in an empty folder:"
            yield Command(why, "\n".join(self.commands))
        yield Command("To show this very study:", study_command("report", self.report.study))

    def _as_buttons(self, block: Block) -> Block:
        """A next step that the page can take itself."""
        for verb, button in _BUTTONS.items():
            start = study_command(verb, self.report.study)
            if isinstance(block, Command) and block.line.startswith(start):
                same_models = option("models", *self.report.sources)
                given = block.line.removeprefix(start).removesuffix(same_models).strip()
                if verb == "predict" or (verb == "test" and "--data" in given):
                    button = button if verb == "predict" else "Test on them"
                    return Text(f"{block.why} give “New rows”, and press {button}.")
                if verb == "run" or not given:
                    choose = f"choose {given}, and " if given else ""
                    return Text(f"{block.why} {choose}press {button}.")
        return block


def opened(shelf: Shelf, folder: Path) -> Opened:
    """Another study can use up this one's test rows, so the register of looks counts too."""
    state, stamp = Store(folder).state(), stamp_of(folder)
    assert state is not None
    scored = register.models_scored(_test_rows(folder, state.versions[-1]), state.target)
    return _opened(folder, stamp, tuple(shelf.commands(folder, stamp)), len(scored))


@lru_cache(maxsize=2)
def _opened(folder: Path, stamp: str, commands: tuple[str, ...], scored: int) -> Opened:
    """`stamp` and `scored`, the models that its test rows have seen, say when to read again."""
    study = Study(folder)
    return Opened(folder, stamp, study.report(), study.train, commands)


@lru_cache(maxsize=2)
def _test_rows(folder: Path, version: Version) -> pl.DataFrame:
    store = Store(folder)
    return store.read_frame(version.table).filter(store.read_frame(version.parts)["part"] == TEST)
