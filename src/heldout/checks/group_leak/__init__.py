"""Rows of one patient, customer or speaker on both sides of a split."""

from collections.abc import Iterable, Iterator

from heldout.checks.columns import group_labels
from heldout.checks.group_leak.signs import Candidate, candidate, with_attributes
from heldout.checks.group_or_time import Role, split_finding
from heldout.checks.quick_model import Fit, contrast, fit
from heldout.checks.subsample import subsample
from heldout.checks.table import AuditedTable, Suggestion
from heldout.core.finding import Finding
from heldout.core.wording import count, listed, quoted

_STUDIED = 8
_SURE, _CERTAIN = 3, 6  # signs: enough to split by if that costs anything, and even if not
_SIGNS_TO_PRICE = (1, 2, 3)
_COST_TO_ASK = {1: 0.15, 2: 0.05}  # by signs
_COST_IF_SPARSE = 0.15
_PLAIN_COST = 0.08
_SHARED_ERROR = 0.25


_GROUP = Role(
    option="group",
    sought="repeated entities",
    new_rows="unseen ones",
    kept="each stays in one part",
    harm="test on ones already seen",
    crossed="belong to one seen in an earlier part",
    crossing=lambda table, name: table.crossing(group_labels(table.frame[name])),
)
CODE = _GROUP.code


def check(table: AuditedTable) -> Iterator[Finding]:
    yield split_finding(table, _GROUP, table.group, table.entity)


def find_entity(table: AuditedTable, columns: Iterable[str]) -> Suggestion | None:
    """The likeliest entity among the columns, if a random split over it would flatter."""
    found = _likeliest(made for name in columns if (made := candidate(table, name)))
    studied = _likeliest(with_attributes(table, made) for made in found[:_STUDIED])
    suggestions = []
    # Pricing takes fits, so each further candidate must show more signs to earn one.
    for made, least in zip(studied, _SIGNS_TO_PRICE, strict=False):
        if made.signs >= least and (suggestion := _priced(table, made)):
            suggestions.append(suggestion)
            if suggestion.sure and suggestion.cost >= _PLAIN_COST:
                break
    return max(suggestions, key=lambda suggestion: (suggestion.sure, suggestion.cost), default=None)


def _likeliest(candidates: Iterable[Candidate]) -> list[Candidate]:
    return sorted(candidates, key=lambda made: (-made.signs, -made.labels.max()))


def _priced(table: AuditedTable, made: Candidate) -> Suggestion | None:
    name, series = made.name, table.frame[made.name]
    sample = subsample(table, [*table.features, name], group_labels(series))
    if sample is None:
        return None
    needed = max(_COST_TO_ASK.get(made.signs, 0), _COST_IF_SPARSE * made.sparse)
    if needed and sample.shared_within_units(sample.y) < needed:
        return None
    recall = name if name in table.features else None
    copies = None if table.near_copies is None else table.near_copies[sample.rows]

    def fits(names: list[str]) -> tuple[Fit, Fit]:
        return fit(sample, names, sample.folds_by(copies), recall), fit(sample, names, sample.folds)

    # A number may still say something about unseen values; a name cannot.
    columns = [other for other in table.features if other != name or not sample.is_text(name)]
    cost, told = contrast(sample, columns, fits, quoted(name))
    if cost <= needed and (made.sparse or made.ordinary):
        return None
    if cost <= needed and made.signs < _CERTAIN:
        # A stronger model than the quick one would learn each entity's own level from its traits.
        if made.signs <= _SURE or len(made.fixed) < 2:
            return None
        errors = sample.y - fit(sample, columns, sample.folds).prediction
        if (shared := sample.shared_within_units(errors)) < _SHARED_ERROR:
            return None
        told = f"{shared:.0%} of a model's error is common to the rows of each."
    values = count(series.drop_nulls().n_unique(), "value")
    evidence = f"{count(series.count(), 'row')} share {values} of {quoted(name)}"
    if made.fixed:
        evidence += f", each with one {listed(made.fixed[:2])}"
    # One word of a name, as in `job_ad_id`, must not outweigh all that the data shows.
    is_sure = made.signs >= (_CERTAIN if made.ordinary else _SURE)
    return Suggestion(name, is_sure, evidence, told, cost)
