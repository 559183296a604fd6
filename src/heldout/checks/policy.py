"""From evidence to a status and a remedy.

Costs and leads are in skill: a quick model's out-of-fold R², which for classes is the Brier skill.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from heldout.checks import evidence as seen
from heldout.checks.finding import Code, Finding, Remedy, Status
from heldout.checks.prices import FewRows, Margin, NoGain, Price
from heldout.checks.subsample import FEWEST_ROWS
from heldout.checks.suggestions import Suggestion
from heldout.core.arrays import Mask
from heldout.core.limits import STREAMED_CELLS
from heldout.data.dataset import Dataset
from heldout.data.keys import key_columns
from heldout.data.parts import TEST, VALIDATION
from heldout.stats.sizes import rate_margin

# The share of rows from which copies matter. In coarse columns, some honest rows are alike too.
_COPIES, _CROSSING_COPIES, _COARSE_COPIES = 0.01, 0.005, 0.04
_HARMLESS_COPIES = 1.0, 0.2  # if they raise no score: in coarse columns, and in detailed ones
_CROSSING_NEIGHBOURS, _MADE_UP = 0.2, 0.02  # shares of the held-out rows
_SETTLED_ROWS, _SETTLED_CLASS = 0.1, 0.9  # shares that a few values must settle to fail a column
_PLAIN_TERMS = 3
# What leaving a column out must cost to raise a question: so much, and this share of the skill.
_ECHO_LEAD, _TWO_VALUED_LEAD, _LOOSE_LEAD, _TIED_LEAD = 0.04, 0.35, (0.12, 0.5), (0.3, 0.55)
_LOOSE_TIE = 0.03
_LEAD_ERRORS = 3.5  # the likeliest of many columns is tested
_STRONG_LEAD, _STRONG_ECHO = 0.02, 0.2  # for a strong column: the least, and a share of the error
_USELESS = 0.05
_RARE_ROWS, _FEWEST_TEST_ROWS, _FEWEST_TEST_GROUPS = 5, 30, 10
STRONG = 0.6  # a column's skill alone
STANDARD_ERRORS = 2

Role = Literal["group", "time"]


def copies_matter(copies: seen.RepeatedRows) -> bool:
    if not copies.detailed:
        return (copies.repeats - copies.conflicts) / copies.rows >= _COARSE_COPIES
    least = _CROSSING_COPIES if copies.across_parts else _COPIES
    return copies.repeats > 1 and copies.repeats / copies.rows >= least


def is_blatant(giveaway: seen.Giveaway, features: int) -> bool:
    """Whether the column fails. If not, an honest one could do the same, and it is asked about."""
    match giveaway:
        case seen.Equal():
            return not giveaway.rounded
        case seen.Formula(weighted=True):
            return len(giveaway.columns) <= min(_PLAIN_TERMS, features - 1)
        case seen.SettlingValues():
            return giveaway.share >= _SETTLED_ROWS
        case seen.OutcomeDate():
            return giveaway.share >= _SETTLED_CLASS
        case seen.Lookup() | seen.Cut():
            return len(giveaway.columns) <= features / 2
        case seen.TellingCells():
            return giveaway.reach >= _SETTLED_CLASS
    return True


def is_dominant(leaned_on: seen.Dominant, others: int) -> bool:
    """Whether the score leans on these columns enough for one question."""
    skill, error = leaned_on.skill, 1 - leaned_on.skill
    least, share = _LOOSE_LEAD if leaned_on.tie < _LOOSE_TIE else _TIED_LEAD
    # Honest two-valued columns, such as sex or treatment, often carry half of a modest score.
    needed = _TWO_VALUED_LEAD if leaned_on.two_valued else max(least, share * skill)
    needed = _ECHO_LEAD if leaned_on.echo else needed
    if len(leaned_on.columns) > 1:
        needed = skill / 2
    elif leaned_on.alone >= STRONG:
        needed = min(needed, _STRONG_ECHO * error if leaned_on.echo else max(_STRONG_LEAD, error))
    errors = STANDARD_ERRORS if leaned_on.alone >= STRONG else _LEAD_ERRORS
    # Of two columns, one of them useless, the other is simply the model.
    has_rivals = others > 1 or leaned_on.rest >= _USELESS
    return has_rivals and leaned_on.lead >= max(needed, errors * leaned_on.error)


@dataclass(frozen=True)
class Policy:
    """The findings on a dataset, which may come with its parts.

    Attributes
    ----------
    strategy
        The kind of split that the user asked for.
    enforced
        The caller acts on the findings, as a study does: what it mends is `fixed`.
    """

    dataset: Dataset
    strategy: str | None = None
    enforced: bool = False

    def nothing(self, code: Code, *, could_run: bool = True) -> Finding:
        is_answerable = could_run and code in ("group_leak", "time_leak", "target_leak")
        accepted = self.dataset.roles.accept if is_answerable else ()
        return Finding(code, "passed" if could_run else "skipped", accepted=accepted)

    def copies(self, code: Code, copies: seen.RepeatedRows, price: Price | None) -> Finding:
        matter, cells = copies_matter(copies), self.dataset.frame.height * self.dataset.frame.width
        is_few = copies.repeats / copies.rows < _HARMLESS_COPIES[copies.detailed]
        status: Status
        if copies.across_parts and copies.repeats:
            status = "failed" if matter else "warning"
            action = (
                "seal_again" if copies.differences and cells > STREAMED_CELLS else "remove_copies"
            )
            remedy = Remedy(action)
        elif self.enforced and not copies.across_parts:
            status, remedy = "fixed", Remedy("kept_together", {"split_column": ()})
        elif matter and not (is_few and price == NoGain()):
            status, remedy = "warning", Remedy("keep_together")
        else:
            return Finding(code, "passed", (copies,), effect=price)
        return Finding(code, status, (copies,), (), price, remedy)

    def split_column(
        self, role: Role, suggestion: Suggestion | None, crossing: seen.Crossing | None
    ) -> Finding:
        """On the column that the split respects, or that the data suggests it should."""
        code: Code = "group_leak" if role == "group" else "time_leak"
        used = getattr(self.dataset.roles, role)
        if (name := suggestion.key if suggestion else used) is None:
            return self.nothing(code, could_run=len(self.dataset.open_rows) >= FEWEST_ROWS)
        by: dict[str, tuple[str, ...]] = {role: (name,)}
        price = suggestion.price if suggestion else None
        # Accepting an id would let models use it, so a piece of one is declined by `split`.
        columns = tuple(key_columns(name, self.dataset.frame.columns))
        answers = by if role == "group" and name not in columns else {**by, "accept": columns[:1]}
        if crossing and crossing.crossed:
            remedy = Remedy("split_again", by)
            if suggestion and "accept" in answers:
                remedy = Remedy("split_or_accept", answers)
            status: Status = "failed" if used == name else "warning"
            return Finding(code, status, (crossing,), (name,), price, remedy)
        if crossing or suggestion is None:
            return Finding(code, "passed", (crossing,) if crossing else (), (name,))
        has_gaps = isinstance(suggestion.evidence, seen.Dates) and suggestion.evidence.missing
        question = (
            "fill_in" if has_gaps else "ask_split" if "accept" in answers else "ask_or_shuffle"
        )
        return self._suggested(code, suggestion, used == name, by, Remedy(question, answers))

    def order(self, suggestion: Suggestion | None, crossing: seen.Crossing | None) -> Finding:
        by: dict[str, tuple[str, ...]] = {"split": ("blocks",)}
        is_used = self.dataset.places is not None
        if suggestion is None:
            return self.nothing("order_leak", could_run=len(self.dataset.open_rows) >= FEWEST_ROWS)
        if crossing is None:
            return self._suggested(
                "order_leak", suggestion, is_used, by, Remedy("ask_or_shuffle", by)
            )
        if crossing.crossed < _CROSSING_NEIGHBOURS * crossing.rows:
            return Finding("order_leak", "passed", (crossing,))
        status: Status = "failed" if is_used else "warning"
        evidence = suggestion.evidence, crossing
        return Finding(
            "order_leak", status, evidence, (), suggestion.price, Remedy("split_again", by)
        )

    def _suggested(
        self,
        code: Code,
        suggestion: Suggestion,
        is_used: bool,
        by: Mapping[str, tuple[str, ...]],
        question: Remedy,
    ) -> Finding:
        status: Status = "warning"
        remedy: Remedy | None = question
        if is_used and self.enforced:
            status, remedy = "fixed", Remedy("was_split", {"split": ("random",)})
        elif is_used:
            remedy = Remedy("split_by", dict(by))
        elif self._is_shuffled and suggestion.sure:
            remedy = Remedy("stop_overruling", {"split": ()})
        elif self._is_shuffled or (self.dataset.roles.group and not suggestion.cost):
            status, remedy = "passed", None
        columns = (suggestion.key,) if suggestion.key else ()
        return Finding(code, status, (suggestion.evidence,), columns, suggestion.price, remedy)

    @property
    def _is_shuffled(self) -> bool:
        return self.strategy in ("random", "stratified")

    def sets_aside(self, made_up: seen.MadeUpRows) -> bool:
        return made_up.known and self.dataset.parts is None and not self._is_shuffled

    def made_up(self, made_up: seen.MadeUpRows, rows: Mask, price: Price | None) -> Finding:
        status: Status = "warning"
        remedy: Remedy | None = Remedy("use_real_rows")
        if self.sets_aside(made_up) and self.enforced:
            status, remedy = "fixed", Remedy("were_set_aside", {"split": ("random",)})
        elif (parts := self.dataset.parts) is not None:
            held = np.isin(parts, (VALIDATION, TEST)) & self.dataset.labelled
            if held.any() and rows[held].mean() >= _MADE_UP:
                status = "failed"
            elif held.any():  # oversampling the training rows alone is sound
                status, remedy, price = "passed", None, None
        return Finding("synthetic_rows", status, (made_up,), (), price, remedy)

    def ids(self, ids: seen.RowIds, price: Price | None) -> Finding:
        status: Status = "warning" if ids.tracking else "passed"
        remedy = Remedy("hide", {"drop": ids.tracking}) if ids.tracking else None
        if self.enforced:
            status, remedy = "fixed", Remedy("was_hidden", {"accept": ids.columns})
        return Finding("id_column", status, (ids,), ids.columns, price, remedy)

    def suspects(
        self, evidence: tuple[seen.Evidence, ...], columns: tuple[str, ...], price: Price | None
    ) -> Finding:
        features = len(self.dataset.features)
        fails = isinstance(evidence[0], seen.Giveaway) and is_blatant(evidence[0], features)
        remedy = Remedy("ask_known", {"drop": columns, "accept": columns})
        return Finding(
            "target_leak", "failed" if fails else "warning", evidence, columns, price, remedy
        )

    @property
    def expects_shift(self) -> bool:
        is_in_order = self.dataset.roles.time is not None or self.dataset.places is not None
        return self.enforced and is_in_order

    def shift(self, shift: seen.Shift, price: Price | None) -> Finding:
        if self.expects_shift:
            return Finding("shift", "passed", (shift,), shift.columns)
        return Finding(
            "shift", "warning", (shift,), shift.columns, price, Remedy("check_population")
        )

    def classes(self, sizes: list[seen.ClassSize]) -> Finding:
        # Where every class is short of rows, the sample is small and no class is rare.
        few = min(_RARE_ROWS, sum(size.expected for size in sizes) / max(len(sizes), 1) / 2)
        rare = [size for size in sizes if size.expected < few or not size.in_training]
        if not rare:
            return self.nothing("rare_class", could_run=bool(sizes))
        rare.sort(key=lambda size: (size.in_training, size.rows))
        price = FewRows(min(size.expected for size in rare)) if rare[0].in_training else None
        remedy = Remedy("collect_or_merge" if len(sizes) > 2 else "collect")
        return Finding(
            "rare_class", "warning", tuple(rare), (self.dataset.target.name,), price, remedy
        )

    def one_class(self, test: seen.OneClassTest) -> Finding:
        remedy = Remedy("hold_out_more", {"ratios": ()})
        return Finding("rare_class", "warning", (test,), (self.dataset.target.name,), None, remedy)

    def held_out_size(self, size: seen.HeldOutSize) -> Finding:
        has_groups = size.groups is None or size.groups >= _FEWEST_TEST_GROUPS
        if size.rows >= _FEWEST_TEST_ROWS and has_groups:
            return Finding("small_sample", "passed", (size,))
        units = size.rows if size.groups is None else size.groups
        rate = (
            min(1, rate_margin(0.5, max(1, units), 0.95)) if self.dataset.target.classes else None
        )
        return Finding(
            "small_sample", "warning", (size,), (), Margin(rate), Remedy("read_interval")
        )
