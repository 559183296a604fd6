"""Messages name the command's flags. On a page they name its controls, and offer to set them."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple, cast

from heldout.checks.finding import Finding
from heldout.core.wording import option
from heldout.playground.form import Button, Control
from heldout.playground.scene import Drawing, Offer
from heldout.views.blocks import Facts, Findings, Text, Verdict

_FLAG = re.compile(r"`[^`]*`|(?<![\w-])--([a-z][a-z-]*)")  # users' text is in backticks
# Where any text would do, a plain word after the flag is more likely the rest of the sentence.
_VALUE = re.compile(r"[ =]('[^']*'|(?![a-z]+\b(?![\d-]))[^\s']+?)(?=[.,;]?(\s|$))")


class _Mention(NamedTuple):
    """A flag in a message, as long as it is there. `value` is what the control would be set to."""

    length: int
    control: Control
    value: str | None

    @property
    def words(self) -> str:
        control = self.control
        if self.value is None or control.kind == "switch":
            return control.label
        return f"{control.column or control.label}: {control.options.get(self.value, self.value)}"


class _Worded(NamedTuple):
    """What is shown of a finding."""

    status: str
    code: str
    message: str
    price: str | None
    fix: str | None


@dataclass(frozen=True)
class Answers:
    controls: Iterable[Control]

    def worded(self, text: str) -> str:
        pieces, end = [], 0
        for start, mention in self._mentions(text):
            between = text[end:start]
            pieces += [", " if end and between == " " else between, f"“{mention.words}”"]
            end = start + mention.length
        return "".join([*pieces, text[end:]])

    def block[Shown](self, block: Shown) -> Shown:
        if isinstance(block, Verdict | Text):
            return cast(Shown, replace(block, text=self.worded(block.text)))
        if isinstance(block, Facts):
            return cast(Shown, Facts([(label, self.worded(text)) for label, text in block.items]))
        if isinstance(block, Findings):
            return cast(Shown, Findings([self._finding(finding) for finding in block.findings]))
        return block

    def offered(self, message: Verdict | Text) -> Drawing:
        """The message, with a button for each setting that it proposes."""
        yield self.block(message)
        buttons = {}
        for _, mention in self._mentions(message.text):
            _, control, value = mention
            control.is_named = True
            if value is not None and value != control.value:
                value = f"{control.value}; {value}" if control.repeats and control.value else value
                buttons[mention.words] = Button(mention.words, {control.name: value})
        if buttons:
            yield Offer(list(buttons.values()))

    def _finding(self, found: Finding) -> Finding:
        message, fix = self.worded(found.message), found.fix and self.worded(found.fix)
        return cast(Finding, _Worded(found.status, found.code, message, found.price, fix))

    def _mentions(self, text: str) -> Iterator[tuple[int, _Mention]]:
        end = 0
        for flag in _FLAG.finditer(text):
            if flag[1] and flag.start() >= end:
                readings = self._readings(flag[1].replace("-", "_"), text[flag.start() :])
                if mention := max(readings, key=lambda it: it.length, default=None):
                    end = flag.start() + mention.length
                    yield flag.start(), mention

    def _readings(self, name: str, text: str) -> Iterator[_Mention]:
        """What a text that starts with the flag of this name could mean."""
        bare = len(option(name))
        for control in self.controls:
            choices = {}
            if control.column and name in control.options:
                choices = {control.column: name}
            elif control.option == name:
                yield _Mention(bare, control, "on" if control.kind == "switch" else None)
                if control.kind == "text" and (typed := _VALUE.match(text, bare)):
                    yield _Mention(typed.end(), control, typed[1].strip("'"))
                choices = {key: key for key in control.options if key and control.kind == "select"}
            for given, value in choices.items():
                spelt = option(name, given)
                if text.startswith(spelt) and not text[len(spelt) :][:1].isalnum():
                    yield _Mention(len(spelt), control, value)
