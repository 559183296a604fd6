"""Choosing among an experiment's fits."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from heldout.core.errors import InputError
from heldout.core.estimate import is_clear_lead
from heldout.core.limits import MAX_TRIED
from heldout.core.wording import option, quoted
from heldout.data.digests import digest
from heldout.data.task import Output, Task
from heldout.experiment.choices import Options, cross_fitted
from heldout.experiment.experiment import CrossFit, Experiment, FitRecord
from heldout.metrics.comparison import Comparison
from heldout.metrics.definition import Metric
from heldout.metrics.evaluate import evaluate
from heldout.metrics.measure import check_level, usable_metric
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
    tried: int = 0  # models that were tuned outside the study

    def check(self, task: Task) -> None:
        check_level(self.level)
        if type(self.tried) is not int or not 0 <= self.tried <= MAX_TRIED // 2:
            raise InputError(
                f"{option('tried', self.tried)} must be a whole number of models, "
                f"from 0 to {MAX_TRIED // 2:,}."
            )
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
    """Fits by name. `tried` counts every different model ever compared, wherever that was."""

    experiment: Experiment
    fits: Mapping[str, CrossFit]
    criterion: Criterion
    tried: int

    @cached_property
    def metric(self) -> Metric:
        """Unless the user chose one, a metric that every candidate can give."""
        chosen = self.criterion.available_metric(self.experiment.dataset.target.task)
        return chosen or usable_metric(self._untuned.values())

    @cached_property
    def comparison(self) -> Comparison:
        models = {name: self.predictions(name) for name in self.fits}
        return rank(models, self.metric.name, level=self.criterion.level, tried=self.tried)

    def predictions(self, name: str) -> Predictions:
        """What the model is ranked on. No row in them scores a choice that it helped to make."""
        return self._tuned_fits[name][0]

    def untuned(self, name: str) -> Predictions:
        return self.baseline(self.metric) if name == BASELINE else self._untuned[name]

    def baseline(self, metric: Metric) -> Predictions:
        return self.experiment.validated.baseline(self.fits[BASELINE].outputs, metric)

    def constant(self, name: str) -> float | None:
        """The final baseline's answer, where the metric calls for another than its own."""
        return self.experiment.validated.best_constant(self.metric) if name == BASELINE else None

    def threshold(self, name: str) -> float | None:
        return self._tuned_fits[name][1]

    def key(self, name: str) -> str:
        """What a look at this model is recorded under."""
        chosen = self.constant(name) if name == BASELINE else self.threshold(name)
        return look_key(self.fits[name].record, chosen)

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
            baseline=self.baseline,
            require=require,
        )
        if asked is None or best == BASELINE:
            return score
        if (value := self.threshold(best)) is None:
            remark = f"{quoted(best)} cannot meet {option('threshold', asked)}."
            return replace(score, remarks=(remark, *score.remarks))
        return replace(score, threshold=Threshold(value, parse_rule(asked).words))

    @cached_property
    def _untuned(self) -> dict[str, Predictions]:
        return {name: self.experiment.validation(fit) for name, fit in self.fits.items()}

    @cached_property
    def _tuned_fits(self) -> dict[str, tuple[Predictions, float | None]]:
        return {name: self._tuned(name) for name in self.fits}

    def _tuned(self, name: str) -> tuple[Predictions, float | None]:
        """Cross-fitted at the rule's threshold, if it can pick one; and the final model's."""
        predictions, rule = self.untuned(name), self.criterion.threshold
        if rule is None or not self.fits[name].record.columns:
            return predictions, None

        def choose(options: Options) -> float:
            try:
                return choose_threshold(options[0], rule)
            except InputError:  # rows that cannot meet the rule call nothing positive
                return math.inf

        if (threshold := choose([predictions])) == math.inf:
            return predictions, None
        return cross_fitted([predictions], choose, at_threshold), threshold


def at_threshold(threshold: float, options: Options) -> Output:
    scores = options[0].given_scores
    return Output((scores >= threshold).astype(np.int16), scores)


def look_key(fit: FitRecord, threshold: float | None) -> str:
    return digest(fit.key, threshold)[:24]
