"""From the fall in the score under a stricter split to a decision: split so, ask, or let it be.

Costs are in skill: a quick model's out-of-fold R², which for classes is the Brier skill.
"""

from dataclasses import dataclass
from math import inf

from heldout.checks import evidence as seen
from heldout.checks.prices import Price, Share

# An entity's signs: enough to split by if that costs anything, and enough even if it does not.
SURE_SIGNS, _CERTAIN_SIGNS = 3, 6
_COST_TO_ASK = {1: 0.15, 2: 0.05}  # by signs
_COST_IF_SPARSE = 0.15
_PLAIN_COST = 0.08  # from here on, no other entity is looked for
_SHARED_ERROR = 0.25
_CROSSED_COSTS = (0.06, 0.12), (0.22, 0.35)  # to ask and to split; and that with no other sign
_MANY_CROSSED, _MANY = 8, 15
_OUTER_COST = 0.05
_DATE_COST, _YEAR_COST = 0.04, 0.12
_RECENT_YEARS = 15  # births spread wider than this; most records of events do not
_FEWEST_DATES, _FEWEST_PANEL_DATES = 8, 5
_CLOSE, _CLOSER = 0.7, 0.6
_FEWEST_ALIKE, _MANY_ALIKE, _NEARLY_ALL = 3, 10, 0.9
# By how much neighbours differ: the cost of short blocks to ask and to split, then that of long.
_ORDER_COSTS = {
    0.3: (0.05, 0.15, 0.1, 0.2),
    _CLOSER: (0.05, 0.15, 0.1, inf),
    _CLOSE: (0.1, 0.15, inf, inf),
    inf: (0.2, inf, inf, inf),
}
_SERIES = 1.5  # rows a time
_ALTERED_COSTS, _RESAMPLED = (0.1, 0.03), 0.45


@dataclass(frozen=True)
class Suggestion:
    """What the split may have to respect: `sure` enough to split by, or else to ask about."""

    evidence: seen.Entity | seen.Dates | seen.Order
    price: Price | None
    sure: bool
    cost: float

    @property
    def settles(self) -> bool:
        return self.sure and self.cost >= _PLAIN_COST

    @property
    def key(self) -> str | None:
        return None if isinstance(self.evidence, seen.Order) else self.evidence.column


def needed_cost(entity: seen.Entity) -> float:
    """What grouping must cost before a column with these signs is brought up."""
    # A category fixes the columns that were made from it, and a name's first word may be any word.
    is_doubtful = entity.signs < _CERTAIN_SIGNS and (entity.values < _MANY or entity.example)
    doubts = _COST_IF_SPARSE * entity.sparse, _PLAIN_COST * bool(is_doubtful)
    return max(_COST_TO_ASK.get(entity.signs, 0), *doubts)


def for_entity(entity: seen.Entity, price: Price | None) -> Suggestion | None:
    is_few = entity.values < _MANY_CROSSED
    if entity.crossed and (is_few or entity.signs < SURE_SIGNS):
        # Such a column says nothing itself, so only a fall without it tells it from a category.
        cost = min(entity.cost, entity.recognised_cost) * (not entity.category_name)
        to_ask, to_split = _CROSSED_COSTS[is_few and entity.signs < 2]
        if cost >= to_ask or is_few:
            return Suggestion(entity, price, cost >= to_split, cost) if cost >= to_ask else None
    is_free = entity.cost <= needed_cost(entity)
    if entity.signs < 1 or (is_free and entity.sparse):
        return None
    if is_free and entity.signs < _CERTAIN_SIGNS:
        # A stronger model than the quick one would learn each entity's own level from its traits.
        has_traits = entity.signs > SURE_SIGNS and len(entity.fixed) > 1
        if not has_traits or entity.shared_error < _SHARED_ERROR:
            return None
        price = Share("error", entity.shared_error)
    # One word of a name, as in `job_ad_id`, must not outweigh all that the data shows.
    is_sure = entity.signs >= (_CERTAIN_SIGNS if entity.category_name else SURE_SIGNS)
    return Suggestion(entity, price, is_sure, entity.cost)


def for_outer_entity(entity: seen.Entity, price: Price | None) -> Suggestion | None:
    """For one that holds the found entity, as a school its pupils, and costs more on top of it."""
    if entity.cost < max(_OUTER_COST, needed_cost(entity)) or entity.category_name:
        return None
    is_sure = entity.signs >= SURE_SIGNS and entity.values >= _MANY
    return Suggestion(entity, price, is_sure, entity.cost)


def for_dates(dates: seen.Dates, price: Price | None) -> Suggestion | None:
    """Over a long span a smooth trend only asks, since birth dates show one too."""
    costly, recent = dates.cost >= _DATE_COST, dates.years <= _RECENT_YEARS and not dates.counter
    are_events = dates.ordered or ((dates.trend or costly) if recent else dates.spells)
    matter = costly or are_events
    are_events &= dates.ordered or costly or dates.spells
    if dates.spread and not costly:  # a month is often there for the season alone
        matter = are_events = dates.ordered and dates.rows < _SERIES * dates.values
    if dates.plain_years:  # as often a trait of the row, such as the year that a house was built
        matter = dates.cost >= (_DATE_COST if dates.ordered or recent else _YEAR_COST)
        are_events = (dates.ordered or recent) and dates.cost >= _YEAR_COST
    if not (matter or dates.panel):
        return None
    is_usable = dates.values >= (_FEWEST_PANEL_DATES if dates.panel else _FEWEST_DATES)
    is_usable &= dates.classes_recur and not dates.missing
    is_sure = is_usable and (are_events or dates.panel is not None)
    return Suggestion(dates, price, is_sure, dates.cost * costly)


def is_worth_pricing(order: seen.Order) -> bool:
    return order.difference <= _CLOSE or order.alike > max(_FEWEST_ALIKE, order.columns / 3)


def for_order(order: seen.Order, price: Price | None) -> Suggestion | None:
    """Long blocks cost something in any sorted file, so they count only if neighbours are close."""
    # Likeness in nearly all of many columns counts as closeness.
    is_throughout = order.alike >= max(_MANY_ALIKE, _NEARLY_ALL * order.columns)
    difference = min(order.difference, _CLOSER) if is_throughout else order.difference
    costs = next(costs for most, costs in _ORDER_COSTS.items() if difference <= most)
    short_to_ask, short_to_split, long_to_ask, long_to_split = costs
    is_sure = order.cost >= long_to_split
    is_sure |= order.short_cost >= short_to_split and order.alike >= _FEWEST_ALIKE
    matters = is_sure or order.short_cost >= short_to_ask or order.cost >= long_to_ask
    return Suggestion(order, price, is_sure, max(order.cost, order.short_cost)) if matters else None


def resampled_copies_matter(share: float, cost: float) -> bool:
    """A few rows that agree so well may be relatives; many are a resampled table."""
    return cost >= _ALTERED_COSTS[share >= _RESAMPLED]


def chosen_split(
    strategy: str | None, entity: Suggestion | None, dates: Suggestion | None, *, is_named: bool
) -> dict[str, str]:
    """The found key to split by, under its role: one at most, and none beside a named one."""
    if strategy is None and not is_named and dates and dates.sure:
        is_panel = isinstance(dates.evidence, seen.Dates) and dates.evidence.panel
        by_group = entity and entity.sure and entity.cost > 2 * dates.cost and not is_panel
        strategy = "group" if by_group else "time"
    elif strategy in (None, "hash") and not is_named and entity and entity.sure:
        strategy = "group"
    chosen = {"group": entity, "time": dates}.get(strategy or "")
    return {str(strategy): str(chosen.key)} if chosen else {}
