"""Finding the column that names a repeated patient, customer or speaker."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from heldout.checks.case import Case, Lead, codes
from heldout.checks.draw import draw
from heldout.checks.entity_signs import Candidate, candidate, with_attributes
from heldout.checks.quick import Fit, contrast, fit
from heldout.core.arrays import Integers
from heldout.core.wording import count, listed, quoted

_STUDIED = 8
_SURE, _CERTAIN = 3, 6  # signs: enough to split by if that costs anything, and even if not
_SIGNS_TO_PRICE = (1, 2, 3)
_COST_TO_ASK = {1: 0.15, 2: 0.05}  # by signs
_COST_IF_SPARSE = 0.15
_PLAIN_COST = 0.08


def find_entity(case: Case, columns: Iterable[str]) -> Lead | None:
    """The likeliest entity among the columns, if a random split over it would flatter."""
    found = _likeliest(made for name in columns if (made := candidate(case, name)))
    studied = _likeliest(with_attributes(case, made) for made in found[:_STUDIED])
    leads = []
    # Pricing takes fits, so each further candidate must show more signs to earn one.
    for made, least in zip(studied, _SIGNS_TO_PRICE, strict=False):
        if made.signs >= least and (lead := _priced(case, made)):
            leads.append(lead)
            if lead.sure and lead.cost >= _PLAIN_COST:
                break
    return max(leads, key=lambda lead: (lead.sure, lead.cost), default=None)


def entity_labels(series: pl.Series) -> Integers:
    """A label a row. Rows with no value are strangers to each other."""
    labels = codes(series)
    return np.where(labels == 0, labels.max() + 1 + np.arange(len(labels)), labels)


def _likeliest(candidates: Iterable[Candidate]) -> list[Candidate]:
    return sorted(candidates, key=lambda made: (-made.signs, -made.labels.max()))


def _priced(case: Case, made: Candidate) -> Lead | None:
    name, series = made.name, case.frame[made.name]
    drawn = draw(case, [*case.features, name], entity_labels(series))
    if drawn is None:
        return None
    needed = max(_COST_TO_ASK.get(made.signs, 0), _COST_IF_SPARSE * made.sparse)
    if needed and drawn.shared_within_units() < needed:
        return None
    recall = name if name in case.features else None
    copies = None if case.near_copies is None else case.near_copies[drawn.rows]

    def fits(names: list[str]) -> tuple[Fit, Fit]:
        return fit(drawn, names, drawn.folds_by(copies), recall), fit(drawn, names, drawn.folds)

    # A number may still say something about unseen values; a name cannot.
    columns = [other for other in case.features if other != name or not drawn.is_text(name)]
    cost, told = contrast(drawn, columns, fits, quoted(name))
    if cost <= needed and (made.signs < _CERTAIN or made.sparse or made.ordinary):
        return None
    values = count(series.drop_nulls().n_unique(), "value")
    evidence = f"{count(series.count(), 'row')} share {values} of {quoted(name)}"
    if made.fixed:
        evidence += f", each with one {listed(made.fixed[:2])}"
    return Lead(name, made.signs >= _SURE and not made.ordinary, evidence, told, cost)
