"""The score of the whole choice, where there are no test rows to give one.

Each fold's training rows are cross-validated on their own, and the model and threshold that they
choose predict that fold. So nothing that a row scores has seen it, not even through another fold.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from heldout.core.estimate import Estimate, Measured, Undefined
from heldout.core.wording import listed
from heldout.data.task import Output
from heldout.experiment.choices import Options, applied
from heldout.experiment.experiment import Experiment
from heldout.experiment.fits import FitRecord
from heldout.experiment.leaderboard import Leaderboard, adjusted
from heldout.metrics.measure import measure
from heldout.metrics.rank import corrected_for, difference, rank
from heldout.metrics.result import Score
from heldout.metrics.tails import with_tail
from heldout.models.adjustment import Adjustment
from heldout.models.candidates import Candidate
from heldout.models.workers import Workers


@dataclass(frozen=True)
class Nested:
    """What to expect of the leader, by nested cross-validation.

    Attributes
    ----------
    estimate, lead
        The ranking metric, and that minus the baseline's. Undefined where folds cannot be nested.
    chosen
        The model that each fold's training rows chose.
    others
        The models that were tried but do not stand on the leaderboard. They are in no fold's
        choice, so `estimate` is corrected for them as "expect" is.
    score
        Every metric, without that correction.
    """

    estimate: Measured
    lead: Measured
    chosen: tuple[str, ...] = ()
    others: int = 0
    score: Score | None = None

    def to_dict(self) -> dict[str, Any]:
        results = {"estimate": self.estimate, "lead": self.lead, "score": self.score}
        plain = {name: result and result.to_dict() for name, result in results.items()}
        return {**plain, "chosen": list(self.chosen), "others": self.others}


def fit_inside(
    experiment: Experiment,
    candidates: Sequence[Candidate],
    records: Mapping[str, FitRecord],
    workers: Workers,
) -> None:
    """Cross-validate within each fold the candidates that have these records."""
    fitted = [candidate for candidate in candidates if candidate.name in records]
    for inner in experiment.inner:
        inner.fit([candidate for candidate in fitted if candidate.identity.vouched], workers)
        for own in (candidate for candidate in fitted if not candidate.identity.vouched):
            inner.fit([own], workers, identity=records[own.name].identity)


def nested(
    board: Leaderboard, others: int, by: Sequence[str] = (), require: Sequence[str] = ()
) -> Nested:
    """From the cache, once `fit_inside` has filled it."""
    experiment, metric, level = board.experiment, board.metric, board.criterion.level
    names, settings = list(board.fits), dict[int, tuple[int, Adjustment]]()

    def undefined(reason: str) -> Nested:
        nothing = Undefined(reason, board.comparison.rows)
        return Nested(nothing, nothing)

    if not experiment.inner:
        return undefined("a fold's training rows are too few to be folded again")
    for fold, inner in enumerate(experiment.inner):
        records = ((name, fit.record) for name, fit in board.fits.items())
        fits = {name: fit for name, r in records if (fit := inner.cached(r.identity, r.columns))}
        if missing := [name for name in names if name not in fits]:
            return undefined(f"{listed(missing)} could not be fitted inside the folds")
        within = Leaderboard(inner, fits, replace(board.criterion, metric=metric.name), len(fits))
        best = within.comparison.best
        settings[fold] = names.index(best), within.adjustment(best)
    predictions = with_tail(applied(list(map(board.untuned, names)), settings, _output))
    estimate, constant = measure(predictions, metric, level), board.predictions(board.rival)
    if others and isinstance(estimate, Estimate):
        # Nesting has taken out the luck of the standing models, which leaves that of the others.
        models = {name: board.predictions(name) for name in names}
        few, many = (rank(models, metric, tried=len(names) + n).flattery or 0 for n in (0, others))
        lucky = max(many - few, 0)
        estimate = corrected_for(estimate, predictions, metric, lucky, level, 1 + others)
    return Nested(
        estimate,
        difference(predictions, constant, metric, level=level, comparisons=1 + others)[0],
        tuple(names[at] for at, _ in settings.values()),
        others,
        board.evaluated(predictions, by, require),
    )


def _output(setting: tuple[int, Adjustment], models: Options) -> Output:
    at, adjustment = setting
    return adjusted(adjustment, [models[at]])
