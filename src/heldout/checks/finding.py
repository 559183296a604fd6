"""One check's result as data, and the sentences that it becomes when it is shown."""

from collections.abc import Iterable
from typing import Any, Literal, get_args

from msgspec import Struct, json

from heldout.checks.evidence import Evidence
from heldout.checks.prices import Price
from heldout.core.wording import listed, option, quoted

Status = Literal["failed", "warning", "fixed", "skipped", "passed"]
Code = Literal[
    "duplicates",
    "near_duplicates",
    "synthetic_rows",
    "group_leak",
    "time_leak",
    "order_leak",
    "id_column",
    "target_leak",
    "shift",
    "rare_class",
    "small_sample",
]
SPLIT_CODES = ("group_leak", "time_leak", "order_leak")

# What a check that has no evidence says: when it passes, and when it is skipped.
_NOTHING: dict[Code, tuple[str, str]] = {
    "duplicates": ("No two rows are identical, other than by coincidence", "a feature"),
    "near_duplicates": ("No two rows are nearly identical", "a feature"),
    "synthetic_rows": ("There is no sign of rows made up by oversampling", "a target of classes"),
    "order_leak": ("There is no sign of neighbouring rows that flatter the score", "20 rows"),
    "group_leak": ("There is no sign of repeated entities that flatter the score", "20 rows"),
    "time_leak": ("There is no sign of dated events that flatter the score", "20 rows"),
    "id_column": ("No column looks like a row id", ""),
    "target_leak": ("No column gives the target away", "two features, and 20 rows that differ"),
    "shift": ("The held-out rows resemble the training rows", "a feature, and parts of 20 rows"),
    "rare_class": ("No class is much too rare to be scored", "a target of classes"),
}
_WORDS = {
    "group_leak": ("unseen ones", "each stays in one part", "test on ones already seen"),
    "time_leak": ("later dates", "the latest are held out", "learn from the future"),
    "order_leak": (
        "rows from another recording",
        "blocks of them are held out",
        "test on neighbours of training rows",
    ),
}
# How each action ends the message, and what its fix says. A field is an option or a word above.
_ACTIONS = {
    "kept_together": ("; each set stays in one part.", "Only {split_column} overrules this."),
    "keep_together": (".", "Keep each set in one part, as `heldout run` does."),
    "remove_copies": (
        ".",
        "Remove them from the held-out rows, or split again with `heldout split`.",
    ),
    "seal_again": (
        ".",
        "Remove them from the held-out rows, or split again with `heldout split --seal`.",
    ),
    "was_split": (", so {kept}.", "Overrule with {split}."),
    "split_by": (", so a random split would {harm}.", "Split with {by}."),
    "stop_overruling": (", and this split will {harm}.", "To score {new}, leave out {split}."),
    "ask_split": (". Will you predict for {new}?", "If so, use {by}; if not, {accept}."),
    "ask_or_shuffle": (". Will you predict for {new}?", "If so, use {by}; if not, {shuffle}."),
    "were_set_aside": (", so they are left unused.", "Overrule with {split}."),
    "use_real_rows": (
        ", so a score on this table will be too good.",
        "Use the table from before oversampling, and oversample only within training.",
    ),
    "fill_in": (
        ". Will you predict for {new}?",
        "If so, fill them in and use {by}; if not, {accept}.",
    ),
    "split_again": (".", "Split again with {by}."),
    "split_or_accept": (
        ".",
        "Split again with {by}, or {accept} if you will not predict for {new}.",
    ),
    "split_afresh": (", but the rows kept their parts.", "Split afresh with {by}."),
    "was_hidden": (", so models do not use {them}.", "Overrule with {accept}."),
    "hide": (".", "Keep it from models: {drop}."),
    "ask_known": (". {are_they} known when you predict?", "If not, {drop}; if so, {accept}."),
    "check_population": (".", "Unless new rows will differ so, split again."),
    "check_new_rows": (
        ".",
        "Check the units and the spelling. If the rows have really changed, the tested score may "
        "not hold for them.",
    ),
    "collect": (".", "Collect more."),
    "collect_or_merge": (".", "Collect more, or merge classes."),
    "hold_out_more": (".", "Hold out more with {ratios}, or split another way."),
    "read_interval": (".", "Go by the interval, or collect more data."),
}
# How evidence that calls for nothing ends.
_HARMLESS = {
    "repeated_rows": ", which hardly affects a score.",
    "entity": "; the split need not respect that.",
    "dates": "; the split need not respect that.",
    "order": "; the split need not respect that.",
    "made_up_rows": "; the held-out rows are real.",
    "shift": ", as later rows will.",
}
_MOST_SHOWN = 2


class Remedy(Struct, frozen=True):
    """What to do or what was done, and the values of each option that it names."""

    action: str
    options: dict[str, tuple[str, ...]] = {}


class Finding(Struct, frozen=True):
    """`evidence`, `effect` and `remedy` are data. `message`, `price` and `fix` are their words.

    A check that passes without evidence lists the columns that were `accepted` and so not judged.
    """

    code: Code
    status: Status
    evidence: tuple[Evidence, ...] = ()
    columns: tuple[str, ...] = ()
    effect: Price | None = None
    remedy: Remedy | None = None
    accepted: tuple[str, ...] = ()

    @property
    def message(self) -> str:
        if not self.evidence:
            return self._without_evidence()
        shown, hidden = self.evidence[:_MOST_SHOWN], len(self.evidence) - _MOST_SHOWN
        facts = "; ".join(map(str, shown)) + f"; likewise {hidden:,} more" * (hidden > 0)
        kind = str(self.evidence[0].__struct_config__.tag)
        if kind == "recorded":
            return facts
        if self.remedy:
            return _sentence(facts, self._worded(self.remedy)[0])
        return _sentence(facts, _HARMLESS.get(kind, "."))

    @property
    def price(self) -> str | None:
        return None if self.effect is None else _sentence(str(self.effect).removesuffix("."), ".")

    @property
    def fix(self) -> str | None:
        return self._worded(self.remedy)[1] if self.remedy else None

    @property
    def split_by(self) -> dict[str, tuple[str, ...]]:
        """For one of the `SPLIT_CODES`, the option that makes a split respect it."""
        if self.code == "order_leak":
            return {"split": ("blocks",)}
        return {self.code.removesuffix("_leak"): self.columns}

    def to_dict(self) -> dict[str, Any]:
        words = {"message": self.message, "price": self.price, "fix": self.fix}
        return {**json.decode(json.encode(self)), **words}

    def _without_evidence(self) -> str:
        if self.columns:
            return f"Split by {quoted(self.columns[0])}, as asked."
        passed, needs = _NOTHING[self.code]
        accepted = f" (accepted: {listed(self.accepted, most=4)})" * bool(self.accepted)
        return f"This check needs {needs}." if self.status == "skipped" else f"{passed}{accepted}."

    def _worded(self, remedy: Remedy) -> list[str]:
        fields = {name: option(name, *values) for name, values in remedy.options.items()}
        fields |= zip(("new", "kept", "harm"), _WORDS.get(self.code, ()), strict=False)
        one = len(self.columns) == 1
        fields |= {"them": "it" if one else "them", "are_they": "Is it" if one else "Are they"}
        by = fields.get("group") or fields.get("time") or fields.get("split")
        fields["shuffle"] = option("split", "stratified")
        return [template.format(**fields, by=by) for template in _ACTIONS[remedy.action]]


def gravest_first(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    return tuple(sorted(findings, key=lambda finding: get_args(Status).index(finding.status)))


def _sentence(words: str, ending: str) -> str:
    return f"{words[0].upper()}{words[1:]}{ending}"
