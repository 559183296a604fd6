"""From evidence to a status and a remedy.

Costs and leads are in skill: a quick model's out-of-fold R², which for classes is the Brier skill.
"""

from dataclasses import dataclass
from typing import Literal

from heldout.checks import evidence as seen
from heldout.checks.finding import Code, Finding, Remedy, Status
from heldout.checks.prices import FewRows, Margin, NoGain, Price, Share
from heldout.checks.subsample import FEWEST_ROWS
from heldout.core.limits import STREAMED_CELLS
from heldout.data.dataset import Dataset
from heldout.stats.sizes import rate_margin

# The share of rows from which copies matter. In coarse columns, some honest rows are alike too.
_COPIES, _CROSSING_COPIES, _COARSE_COPIES, _HARMLESS_COPIES = 0.01, 0.005, 0.04, 0.1
# An entity's signs: enough to split by if that costs anything, and enough even if it does not.
_SURE_SIGNS, _CERTAIN_SIGNS = 3, 6
_COST_TO_ASK = {1: 0.15, 2: 0.05}  # by signs
_COST_IF_SPARSE = 0.15
_PLAIN_COST = 0.08  # from here on, no other entity is looked for
_SHARED_ERROR = 0.25
_DATE_COST = 0.04
_RECENT_YEARS = 15  # births spread wider than this; most records of events do not
_FEWEST_DATES = 8
_SETTLED_ROWS, _SETTLED_CLASS = 0.1, 0.9  # shares that a few values must settle to fail a column
_PLAIN_TERMS = 3
# What leaving a column out must cost to raise a question: so much, and this share of the skill.
_ECHO_LEAD, _TWO_VALUED_LEAD, _LOOSE_LEAD, _TIED_LEAD = 0.04, 0.35, (0.12, 0.5), (0.25, 0.55)
_LOOSE_TIE = 0.04
_STRONG_LEAD, _STRONG_ECHO = 0.02, 0.2  # for a strong column: the least, and a share of the error
_USELESS = 0.05
_RARE_ROWS, _FEWEST_TEST_ROWS, _FEWEST_TEST_GROUPS = 5, 30, 10
STRONG = 0.6  # a column's skill alone
STANDARD_ERRORS = 2

Role = Literal["group", "time"]


@dataclass(frozen=True)
class Suggestion:
    """A column that the split may have to respect: `sure` enough to split by, or else to ask."""

    evidence: seen.Entity | seen.Dates
    price: Price | None
    sure: bool
    cost: float

    @property
    def settles(self) -> bool:
        return self.sure and self.cost >= _PLAIN_COST


def needed_cost(entity: seen.Entity) -> float:
    """What grouping must cost before a column with these signs is brought up."""
    return max(_COST_TO_ASK.get(entity.signs, 0), _COST_IF_SPARSE * entity.sparse)


def entity_suggestion(entity: seen.Entity, price: Price | None) -> Suggestion | None:
    is_free = entity.cost <= needed_cost(entity)
    if is_free and entity.sparse:
        return None
    if is_free and entity.signs < _CERTAIN_SIGNS:
        # A stronger model than the quick one would learn each entity's own level from its traits.
        has_traits = entity.signs > _SURE_SIGNS and len(entity.fixed) > 1
        if not has_traits or entity.shared_error < _SHARED_ERROR:
            return None
        price = Share("error", entity.shared_error)
    # One word of a name, as in `job_ad_id`, must not outweigh all that the data shows.
    is_sure = entity.signs >= (_CERTAIN_SIGNS if entity.category_name else _SURE_SIGNS)
    return Suggestion(entity, price, is_sure, entity.cost)


def date_suggestion(dates: seen.Dates, price: Price | None) -> Suggestion | None:
    """Over a long span a smooth trend only asks, since birth dates show one too."""
    costly, recent = dates.cost >= _DATE_COST, dates.years <= _RECENT_YEARS
    are_events = dates.ordered or ((dates.trend or costly) if recent else dates.spells)
    if not (costly and (dates.ordered or recent) if dates.plain_years else costly or are_events):
        return None
    usable = dates.values >= _FEWEST_DATES and not dates.missing and not dates.plain_years
    return Suggestion(
        dates, price, are_events and usable and dates.classes_recur, dates.cost * costly
    )


def chosen_split(
    strategy: str | None, entity: Suggestion | None, dates: Suggestion | None, *, is_named: bool
) -> dict[str, str]:
    """The found column to split by, under its role: one at most, and none beside a named one."""
    if strategy is None and not is_named and dates and dates.sure:
        strategy = "group" if entity and entity.sure and entity.cost > 2 * dates.cost else "time"
    elif strategy in (None, "hash") and not is_named and entity and entity.sure:
        strategy = "group"
    chosen = {"group": entity, "time": dates}.get(strategy or "")
    return {str(strategy): chosen.evidence.column} if chosen else {}


def copies_matter(copies: seen.RepeatedRows) -> bool:
    if not copies.detailed:
        return (copies.repeats - copies.conflicts) / copies.rows >= _COARSE_COPIES
    least = _CROSSING_COPIES if copies.across_parts else _COPIES
    return copies.repeats > 1 and copies.repeats / copies.rows >= least


def is_blatant(giveaway: seen.Giveaway, features: int) -> bool:
    """Whether the column fails. If not, an honest one could do the same, and it is asked about."""
    match giveaway:
        case seen.Formula(weighted=True):
            return len(giveaway.columns) <= min(_PLAIN_TERMS, features - 1)
        case seen.SettlingValues():
            return giveaway.share >= _SETTLED_ROWS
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
    # Of two columns, one of them useless, the other is simply the model.
    has_rivals = others > 1 or leaned_on.rest >= _USELESS
    return has_rivals and leaned_on.lead >= max(needed, STANDARD_ERRORS * leaned_on.error)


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
        is_few = not copies.detailed and copies.repeats / copies.rows < _HARMLESS_COPIES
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
        if (name := suggestion.evidence.column if suggestion else used) is None:
            return self.nothing(code, could_run=len(self.dataset.open_rows) >= FEWEST_ROWS)
        by: dict[str, tuple[str, ...]] = {role: (name,)}
        price = suggestion.price if suggestion else None
        answers = {**by, "accept": (name,)}
        if crossing and crossing.crossed:
            remedy = Remedy("split_or_accept", answers) if suggestion else Remedy("split_again", by)
            status: Status = "failed" if used == name else "warning"
            return Finding(code, status, (crossing,), (name,), price, remedy)
        if crossing or suggestion is None:
            return Finding(code, "passed", (crossing,) if crossing else (), (name,))
        evidence, is_shuffled = suggestion.evidence, self.strategy in ("random", "stratified")
        status = "warning"
        if used == name and self.enforced:
            status, remedy = "fixed", Remedy("was_split", {"split": ("random",)})
        elif used == name:
            remedy = Remedy("split_by", by)
        elif is_shuffled and suggestion.sure:
            remedy = Remedy("stop_overruling", {"split": ()})
        elif is_shuffled or (self.dataset.roles.group and not suggestion.cost):
            return Finding(code, "passed", (evidence,), (name,), price)
        else:
            has_gaps = isinstance(evidence, seen.Dates) and evidence.missing
            remedy = Remedy("fill_in" if has_gaps else "ask_split", answers)
        return Finding(code, status, (evidence,), (name,), price, remedy)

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
        return self.enforced and self.dataset.roles.time is not None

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
