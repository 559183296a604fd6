"""Which class is positive, and whose score is whose."""

from collections.abc import Sequence

import polars as pl

from heldout.core.errors import InputError
from heldout.core.wording import listed, option, quoted
from heldout.tables.coding import TRUTH_VALUES
from heldout.tables.columns import folded
from heldout.tables.labels import conventional_positive, label_text

_OPPOSITES = {
    "0": "1",
    "1": "0",
    "-1": "1",
    "false": "true",
    "true": "false",
    "no": "yes",
    "yes": "no",
}


def spelt(labels: Sequence[object]) -> list[str]:
    return list(label_text(pl.Series([str(label).strip() for label in labels], dtype=pl.String)))


def named_class(column: str, classes: Sequence[str]) -> str | None:
    """The class that a column is named after: `spam`, `p_spam`, `spam_score`; the longest fit."""
    name = folded(column)
    if column in classes:
        return column

    def fits(label: str) -> bool:
        if name.endswith(label) and not name.removesuffix(label)[-1:].isalnum():
            return True
        return name.startswith(label) and not name.removeprefix(label)[:1].isalnum()

    fitting = sorted((c for c in classes if c and fits(folded(c))), key=len, reverse=True)
    rivals = [other for other in fitting[1:] if folded(other) not in folded(fitting[0])]
    tie = len(fitting) > 1 and len(fitting[0]) == len(fitting[1])
    return fitting[0] if fitting and not rivals and not tie else None


def pair_up(
    found: Sequence[str], positive: object, score_names: Sequence[str], has_scores: bool
) -> tuple[tuple[str, str], str] | None:
    """(negative, positive) and why, or None where any choice would do for the labels alone."""
    wanted = None if positive is None else spelt([positive])[0]
    classes = list(found)
    if len(classes) == 1:
        lone = classes[0]
        other = wanted if wanted is not None and folded(wanted) != folded(lone) else None
        classes.append(other or _OPPOSITES.get(folded(lone), f"not {lone}"))
    if wanted is not None:
        fits = [c for c in classes if c == wanted] or [
            c
            for c in classes
            if TRUTH_VALUES.get(c, folded(c)) == TRUTH_VALUES.get(wanted, folded(wanted))
        ]
        if len(fits) != 1:
            raise InputError(
                f"{quoted(positive)} is not a class. "
                f"Give {option('positive')} {listed(classes, 'or')}."
            )
        chosen, why = fits[0], "as given"
    elif (usual := conventional_positive(classes)) is not None:
        chosen, why = usual, "by convention"
    elif len(found) == 1:
        chosen, why = found[0], "as the only class"
    elif len(named := {scored_class(name, classes) for name in score_names}) == 1 and all(named):
        chosen, why = str(named.pop()), "as the scores are named after it"
    elif has_scores:
        raise InputError(
            f"Which class do high scores mean, {listed(classes, 'or')}? "
            f"Say so with {option('positive', classes[0])} or {option('positive', classes[1])}."
        )
    else:
        return None
    return (classes[1 - classes.index(chosen)], chosen), why


def scored_class(column: str, classes: Sequence[str]) -> str | None:
    """As `named_class`, for a lone column: `model_1` or `not_spam` is no class's name."""
    label = named_class(column, classes)
    if label is None or folded(label) == folded(column):
        return label
    rest = folded(column).replace(folded(label), "", 1).strip("_.-:() ")
    return label if rest in ("p", "pr", "prob", "proba", "probability", "pred", "score") else None
