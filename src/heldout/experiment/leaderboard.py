"""Choosing among an experiment's fits."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from heldout.core.arrays import Integers
from heldout.core.errors import InputError
from heldout.core.estimate import is_clear_lead
from heldout.core.limits import MAX_TRIED
from heldout.core.wording import option, quoted
from heldout.data.digests import digest
from heldout.data.task import Output, Task
from heldout.experiment.choices import Options, cross_fitted
from heldout.experiment.errors import Parts
from heldout.experiment.experiment import Experiment
from heldout.experiment.fits import CrossFit, FitRecord
from heldout.metrics.comparison import Comparison
from heldout.metrics.costs import Costs, Priced
from heldout.metrics.definition import Metric
from heldout.metrics.evaluate import evaluate
from heldout.metrics.measure import check_level, measure, usable_metric
from heldout.metrics.predictions import Predictions
from heldout.metrics.rank import difference, rank
from heldout.metrics.registry import find_metric, priced, rankable_metric
from heldout.metrics.result import Score, Threshold
from heldout.metrics.slices import banding_notes
from heldout.metrics.thresholds import choose_threshold, costs_of, parse_rule
from heldout.models.adjustment import Adjustment, Calibration
from heldout.models.builtin import BASELINE, Deviance

_DEVIANCES: dict[str | None, Deviance] = {"poisson_deviance": "poisson", "gamma_deviance": "gamma"}


@dataclass(frozen=True, kw_only=True)
class Criterion:
    """How models are judged. Each field is the flag and keyword of its name."""

    metric: str | None = None
    threshold: str | None = None
    level: float = 0.95
    tried: int = 0  # models that were tuned outside the study
    calibrate: bool = False

    @property
    def costs(self) -> Costs | None:
        return costs_of(self.threshold)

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

        if type(self.calibrate) is not bool:
            raise InputError(f"{option('calibrate')} is either True or False.")
        if self.calibrate and not task.classes:
            raise InputError(
                f"{option('calibrate', True)} mends the probabilities of classes, and the task is "
                f"{task.name}. Leave it out."
            )

    def racing_metric(self, task: Task) -> str:
        """Trials race before any calibration or threshold, so with those by the usual metric."""
        chosen = None if self.threshold or self.calibrate else self.available_metric(task)
        return chosen.name if chosen else task.metrics[0]

    def deviance(self, truth: Predictions) -> Deviance | None:
        """The one that ranks the models, if it is defined on these rows."""
        if (metric := self.available_metric(truth.task)) is None or metric.name not in _DEVIANCES:
            return None
        is_defined = measure(truth.answering(truth.baseline[0]), metric, None).value is not None
        return _DEVIANCES[metric.name] if is_defined else None

    def ranking_metric(self, task: Task) -> Metric | None:
        """The chosen metric, if there is one. Raises if it cannot rank in this process."""
        if self.metric is None:
            return None
        metric = priced(find_metric(self.metric, task), self.costs)
        if isinstance(metric, Priced) and not self.costs:
            raise InputError(
                f"Ranking by {quoted(metric.name)} needs the costs of errors. Give them as "
                f"{option('threshold', 'cost=1:5')}."
            )
        return rankable_metric(metric, task)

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
    _calibrations: dict[str, tuple[Predictions, Calibration | None]] = field(
        default_factory=dict, init=False
    )

    @cached_property
    def metric(self) -> Metric:
        """Unless the user chose one, a metric that every candidate can give."""
        chosen = self.criterion.available_metric(self.experiment.dataset.target.task)
        return chosen or usable_metric([self._calibrated(name)[0] for name in self.fits])

    @cached_property
    def comparison(self) -> Comparison:
        models = {name: self.predictions(name) for name in self.fits}
        return rank(models, self.metric, level=self.criterion.level, tried=self.tried)

    def predictions(self, name: str) -> Predictions:
        """What the model is ranked on. No row in them scores a choice that it helped to make."""
        return self._tuned_fits[name][0]

    def untuned(self, name: str) -> Predictions:
        return self.baseline(self.metric) if name == BASELINE else self._untuned[name]

    def baseline(self, metric: Metric) -> Predictions:
        return self.experiment.validated.baseline(self.fits[BASELINE].outputs, metric)

    @cached_property
    def rivals(self) -> list[str]:
        """The constant and the rules, the strongest first."""
        return [n for n in self.comparison if n == BASELINE or self.fits[n].record.is_rule]

    @property
    def rival(self) -> str:
        """The one to beat."""
        return self.rivals[0]

    @property
    def best_model(self) -> str | None:
        return next((name for name in self.comparison if name not in self.rivals), None)

    def rival_for(self, metric: Metric) -> Predictions:
        return self.baseline(metric) if self.rival == BASELINE else self.predictions(self.rival)

    def constant(self, name: str) -> float | None:
        """The final baseline's answer, where the metric calls for another than its own."""
        return self.experiment.validated.best_constant(self.metric) if name == BASELINE else None

    def threshold(self, name: str) -> float | None:
        return self._tuned_fits[name][1]

    def adjustment(self, name: str) -> Adjustment:
        """The final model's, which all the validation rows choose."""
        return Adjustment(self._calibrated(name)[1], self.threshold(name))

    def parts(self, name: str) -> Parts:
        """What its fit is diagnosed on: after any calibration, and before any threshold."""
        (validation, calibration), fit = self._calibrated(name), self.fits[name]
        training = self.experiment.training(fit)
        output = Adjustment(calibration).applied(training.task, training.output)
        return Parts(training.with_output(output), validation)

    def key(self, name: str) -> str:
        """What a look at this model is recorded under."""
        chosen = self.constant(name) if name == BASELINE else self.threshold(name)
        return look_key(self.fits[name].record, chosen, self._calibrated(name)[1] is not None)

    def beats(self, name: str, other: str) -> bool:
        """Whether it does so by more than noise, allowing for all that were tried."""
        pair, level = (self.predictions(name), self.predictions(other)), self.criterion.level
        lead, _ = difference(*pair, self.metric, level=level, comparisons=self.tried)
        is_outranked = self.comparison[other].verdict == "worse"
        return is_outranked and is_clear_lead(lead, self.metric.higher_is_better)

    @cached_property
    def rows(self) -> Integers:
        """The experiment's rows that the predictions are for."""
        return np.concatenate([held for _, held in self.experiment.folds])

    def score(self, name: str, by: Sequence[str] = (), require: Sequence[str] = ()) -> Score:
        """A model's whole score on validation."""
        rule, value = self.criterion.threshold, self.threshold(name)
        cut = None if rule is None or value is None else Threshold(value, parse_rule(rule).words)
        score = self.evaluated(self.predictions(name), by, require, cut)
        if rule is None or cut or name == BASELINE:
            return score
        remark = f"{quoted(name)} cannot meet {option('threshold', rule)}."
        return replace(score, remarks=(remark, *score.remarks))

    def evaluated(
        self,
        predictions: Predictions,
        by: Sequence[str],
        require: Sequence[str],
        threshold: Threshold | None = None,
    ) -> Score:
        """Any predictions for the validation rows, sliced `by` some columns."""
        slicer = self.experiment.dataset.frame[self.rows, list(by)] if by else None
        score = evaluate(
            predictions,
            level=self.criterion.level,
            baseline=self.rival_for,
            require=require,
            by=slicer,
            costs=self.criterion.costs,
            threshold=threshold,
        )
        return score if slicer is None else replace(score, notes=tuple(banding_notes(slicer)))

    @cached_property
    def _untuned(self) -> dict[str, Predictions]:
        return {name: self.experiment.validation(fit) for name, fit in self.fits.items()}

    @cached_property
    def _tuned_fits(self) -> dict[str, tuple[Predictions, float | None]]:
        return {name: self._tuned(name) for name in self.fits}

    def _calibrated(self, name: str) -> tuple[Predictions, Calibration | None]:
        own = self._untuned[name]
        if not (
            self.criterion.calibrate and own.offers("scores") and self.fits[name].record.columns
        ):
            return own, None
        if name not in self._calibrations:
            self._calibrations[name] = calibrated(own), Calibration.of(own, own.has_probabilities)
        return self._calibrations[name]

    def _tuned(self, name: str) -> tuple[Predictions, float | None]:
        """Cross-fitted at the rule's threshold, if it can pick one; and the final model's."""
        rule = self.criterion.threshold
        predictions = self.untuned(name) if name == BASELINE else self._calibrated(name)[0]
        if rule is None or not self.fits[name].record.columns:
            return predictions, None

        def choose(options: Options) -> Adjustment:
            try:
                return Adjustment(threshold=choose_threshold(options[0], rule))
            except InputError:  # rows that cannot meet the rule call nothing positive
                return Adjustment(threshold=math.inf)

        if (threshold := choose([predictions]).threshold) == math.inf:
            return predictions, None
        return cross_fitted([predictions], choose, adjusted), threshold


def adjusted(adjustment: Adjustment, options: Options) -> Output:
    return adjustment.applied(options[0].task, options[0].output)


def calibrated(predictions: Predictions) -> Predictions:
    """Each fold under the calibration that the other folds give."""

    def choose(options: Options) -> Adjustment:
        return Adjustment(Calibration.of(options[0], predictions.has_probabilities))

    return cross_fitted([predictions], choose, adjusted)


def look_key(fit: FitRecord, threshold: float | None, is_calibrated: bool) -> str:
    return digest(fit.key, threshold, *["calibrated"] * is_calibrated)[:24]
