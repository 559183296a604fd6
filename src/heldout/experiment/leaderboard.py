"""Choosing among an experiment's fits."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from heldout.core.errors import InputError
from heldout.core.estimate import Measured, is_clear_lead
from heldout.core.wording import option, quoted
from heldout.data.digests import digest
from heldout.data.task import Task
from heldout.experiment.experiment import CrossFit, Experiment, FitRecord
from heldout.metrics.comparison import Comparison
from heldout.metrics.definition import Metric
from heldout.metrics.evaluate import evaluate
from heldout.metrics.measure import check_level, measure, usable_metric
from heldout.metrics.predictions import Predictions
from heldout.metrics.rank import difference, rank
from heldout.metrics.registry import rankable_metric
from heldout.metrics.result import Score, Threshold
from heldout.metrics.thresholds import choose_threshold, parse_rule
from heldout.models.builtin import BASELINE


@dataclass(frozen=True, kw_only=True)
class Criterion:
    """How models are judged. Each field is the flag and keyword of its name."""

    metric: str | None = None
    threshold: str | None = None
    level: float = 0.95

    def check(self, task: Task) -> None:
        check_level(self.level)
        if self.threshold is not None and parse_rule(self.threshold) and task.positive is None:
            raise InputError(
                f"{option('threshold')} needs two classes, and the task is {task.name}."
            )

    def ranking_metric(self, task: Task) -> Metric | None:
        """The chosen metric, if there is one. Raises if it cannot rank in this process."""
        return None if self.metric is None else rankable_metric(self.metric, task)

    def available_metric(self, task: Task) -> Metric | None:
        """None also for a user's own metric that has not been declared here."""
        try:
            return self.ranking_metric(task)
        except InputError:
            return None


@dataclass(frozen=True)
class Leaderboard:
    """Fits by name. `tried` counts every different model ever compared, retired ones too."""

    experiment: Experiment
    fits: Mapping[str, CrossFit]
    criterion: Criterion
    tried: int

    @cached_property
    def metric(self) -> Metric:
        """Unless the user chose one, a metric that every candidate can give."""
        chosen = self.criterion.available_metric(self.experiment.dataset.target.task)
        return chosen or usable_metric([self.predictions(name) for name in self.fits])

    @cached_property
    def comparison(self) -> Comparison:
        models = {name: self.predictions(name) for name in self.fits}
        return rank(models, self.metric.name, level=self.criterion.level, tried=self.tried)

    def predictions(self, name: str) -> Predictions:
        return self._tuned_fits[name][0]

    def threshold(self, name: str) -> float | None:
        return self._tuned_fits[name][1]

    def key(self, name: str) -> str:
        """What a look at this model is recorded under."""
        return look_key(self.fits[name].record, self.threshold(name))

    def beats_baseline(self, name: str) -> bool:
        """Whether this model does so by more than noise, allowing for all that were tried."""
        pair, level = (self.predictions(name), self.predictions(BASELINE)), self.criterion.level
        lead, _ = difference(*pair, self.metric.name, level=level, comparisons=self.tried)
        is_outranked = self.comparison[BASELINE].verdict == "worse"
        return is_outranked and is_clear_lead(lead, self.metric.higher_is_better)

    def score(self, require: Sequence[str] = ()) -> Score:
        """The leader's whole score on validation."""
        best = self.comparison.best
        level, asked = self.criterion.level, self.criterion.threshold
        score = evaluate(
            self.predictions(best),
            level=level,
            baseline=self.predictions(BASELINE),
            require=require,
        )
        if asked is None or best == BASELINE:
            return score
        if (value := self.threshold(best)) is None:
            remark = f"{quoted(best)} cannot meet {option('threshold', asked)}."
            return replace(score, remarks=(remark, *score.remarks))
        rule = parse_rule(asked)
        return replace(score, threshold=Threshold(value, rule.words, rule.kind != "fixed"))

    def leader_without(self, columns: Sequence[str]) -> Measured | None:
        """The leader's score when fitted without some columns, if it has been."""
        record = self.fits[self.comparison.best].record
        fit = self.experiment.cached(
            record.identity, [c for c in record.columns if c not in columns]
        )
        return fit and measure(self._tuned(fit)[0], self.metric, self.criterion.level)

    @cached_property
    def _tuned_fits(self) -> dict[str, tuple[Predictions, float | None]]:
        return {name: self._tuned(fit) for name, fit in self.fits.items()}

    def _tuned(self, fit: CrossFit) -> tuple[Predictions, float | None]:
        """Validation predictions at the threshold that the rule picks, if it can pick one."""
        predictions, rule = self.experiment.validation(fit), self.criterion.threshold
        if rule is None or not fit.record.columns:
            return predictions, None
        try:
            threshold = choose_threshold(predictions, rule)
        except InputError:
            return predictions, None
        called = (predictions.given_scores >= threshold).astype(np.int16)
        return replace(predictions, prediction=called), threshold


def look_key(fit: FitRecord, threshold: float | None) -> str:
    return digest(fit.key, threshold)[:24]
