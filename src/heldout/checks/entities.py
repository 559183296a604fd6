"""Finding the column that names a repeated patient, customer or speaker."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from heldout.checks.case import Case, Lead, codes, words_of
from heldout.checks.draw import draw
from heldout.checks.quick import fit, gain, ordinary, price
from heldout.core.arrays import Integers
from heldout.core.wording import count, listed, quoted

FEWEST_LEVELS = 8
_PAIRS = 1_000
_STUDIED, _PRICED = 12, 2
_ASK, _SURE, _CERTAIN = 2, 3, 6
_ENTITY_WORDS = {
    *("id", "uid", "uuid", "pid", "subject", "subj", "patient", "participant", "person"),
    *("individual", "respondent", "customer", "client", "user", "account", "member", "speaker"),
    *("writer", "author", "rater", "student", "child", "household", "animal", "player"),
    *("driver", "device", "session", "firm", "company"),
}


@dataclass(frozen=True)
class _Candidate:
    name: str
    labels: Integers
    rows: Integers  # the filled ones, with one of each set of copies
    signs: int
    fixed: tuple[str, ...] = ()  # columns that never vary within one of its values


def find_entity(case: Case, columns: list[str]) -> Lead | None:
    """The likeliest entity among the columns, if a random split over it would flatter."""
    rows = case.open_rows
    if case.near_copies is not None:
        rows = np.sort(rows[np.unique(case.near_copies[rows], return_index=True)[1]])
    found = [made for name in columns if (made := _candidate(case, name, rows))]
    studied = [_with_attributes(case, made) for made in _likeliest(found)[:_STUDIED]]
    likely = [made for made in _likeliest(studied) if made.signs >= _ASK]
    leads = [lead for made in likely[:_PRICED] if (lead := _priced(case, made))]
    return max(leads, key=lambda lead: lead.sure, default=None)


def entity_labels(series: pl.Series) -> Integers:
    """A label a row. Rows with no value are strangers to each other."""
    labels = codes(series)
    return np.where(labels == 0, labels.max() + 1 + np.arange(len(labels)), labels)


def _likeliest(candidates: list[_Candidate]) -> list[_Candidate]:
    return sorted(candidates, key=lambda made: -made.signs)


def _candidate(case: Case, name: str, rows: Integers) -> _Candidate | None:
    series = case.frame[name]
    whole = series.dtype.is_integer() or (
        series.dtype.is_float() and series.head(_PAIRS).round().equals(series.head(_PAIRS))
    )
    if not (whole or series.dtype == pl.String) or series.n_unique() < FEWEST_LEVELS:
        return None
    labels = codes(series)
    filled = rows[labels[rows] > 0]
    own = labels[filled]
    sizes = np.bincount(own)
    used = sizes[sizes > 0]
    repeated = used[used > 1].sum() / max(1, len(rows))
    if len(used) < FEWEST_LEVELS or repeated < 0.2 or used.max() > len(rows) / 4:
        return None
    named = bool(words_of(name) & _ENTITY_WORDS)
    even = len(own) ** 2 / (used**2).sum() / len(used)
    runs = np.count_nonzero(own[1:] == own[:-1]) / (len(own) - len(used))
    values = series.drop_nulls().head(_PAIRS)
    if whole:
        coded = False
        amount = _is_amount(own, case.target.values[filled], sizes)
    else:
        coded, amount = bool(values.str.contains(r"^\S*\d\S*$").all()), False
    many = len(used) >= 30 and len(used) ** 2 >= len(own)
    signs = 2 * named + (runs >= 0.8) + (even >= 0.75) + many + coded
    signs -= 2 * (amount and not named) + 2 * (repeated < 0.5 and not named)
    return _Candidate(name, labels, filled, int(signs))


def _is_amount(labels: Integers, y: np.ndarray, sizes: Integers) -> bool:
    """Whether neighbouring values behave alike, as ages do and customer numbers do not."""
    used = sizes > 0
    means = np.bincount(labels, y)[used] / sizes[used]
    for series in (means, np.log(sizes[used])):
        centred = series - series.mean()
        if centred[1:] @ centred[:-1] > max(0.4 * centred @ centred, 1e-9):
            return True
    return False


def _with_attributes(case: Case, made: _Candidate) -> _Candidate:
    """Add the columns that are fixed for each value, such as a patient's sex."""
    random = np.random.default_rng(case.seed)
    order = random.permutation(made.rows)
    order = order[np.argsort(made.labels[order], kind="stable")]
    pairs = random.permutation(np.flatnonzero(np.diff(made.labels[order]) == 0))[:_PAIRS]
    one, same = order[pairs], order[pairs + 1]
    other = random.permutation(same)
    left, right, strangers = (case.frame[rows] for rows in (one, same, other))
    alike = np.mean(made.labels[one] == made.labels[other])
    fixed = []
    for name in case.frame.columns:
        if name != made.name and left[name].eq_missing(right[name]).sum() >= 0.98 * len(one):
            chance = left[name].eq_missing(strangers[name]).sum() / len(one)
            # A second spelling of a category, such as its code, is not an attribute of it.
            renamed = chance == alike and made.labels.max() < 30
            fixed += [name] if chance < 0.85 and not renamed else []
    return _Candidate(
        made.name, made.labels, made.rows, made.signs + min(2, len(fixed)), tuple(fixed)
    )


def _priced(case: Case, made: _Candidate) -> Lead | None:
    name = made.name
    drawn = draw(case, [*case.features, name], entity_labels(case.frame[name]))
    if drawn is None:
        return None
    others = ordinary(drawn, [column for column in case.features if column != name])
    used = name in case.features
    # A number may still say something about unseen values; a name cannot.
    columns = [*others, name] if used and not drawn.is_text(name) else others
    copies = None if case.near_copies is None else codes(pl.Series(case.near_copies[drawn.rows]))
    mixed = fit(drawn, columns, drawn.folds_by(copies), recall=name if used else None)
    apart = fit(drawn, columns, drawn.folds)
    cost, error = gain(mixed, apart)
    needed = 0.02 if made.signs >= _SURE else 0.05
    if cost < max(needed, 1.645 * error) and made.signs < _CERTAIN:
        return None
    series = case.frame[name]
    evidence = (
        f"{count(series.count(), 'row')} share "
        f"{count(series.drop_nulls().n_unique(), 'value')} of {quoted(name)}"
    )
    if made.fixed:
        evidence += f", each with one {listed(made.fixed[:2])}"
    told = price(mixed, "split at random", apart, f"split by {quoted(name)}")
    return Lead(name, made.signs >= _SURE, evidence, told, cost)
