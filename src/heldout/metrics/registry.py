"""Every metric, declared once. The commands, the manual and the invariant tests read this list."""

import math
from collections.abc import Mapping
from dataclasses import replace
from difflib import get_close_matches
from typing import Any

from heldout.core.errors import InputError
from heldout.core.names import ITEMS
from heldout.core.objects import load_object
from heldout.core.wording import listed, option, quoted
from heldout.data.task import Task
from heldout.metrics import calibration, losses, rates
from heldout.metrics.areas import Area
from heldout.metrics.calibration import Calibration
from heldout.metrics.costs import Costs, Priced
from heldout.metrics.definition import UNBOUNDED, Metric, Over
from heldout.metrics.item_means import ItemMean
from heldout.metrics.losses import Explained, MeanLoss
from heldout.metrics.rates import Agreement, Rate


def _with_averages[OfClass: (Rate, Area)](metric: OfClass) -> list[OfClass]:
    """The metric for the positive class, and its two means over all classes."""
    tasks = metric.tasks if isinstance(metric, Rate) else ("multiclass",)
    means: dict[Over, str] = {
        "macro": "mean over classes",
        "weighted": "mean over classes, weighted by their rows",
    }
    return [replace(metric, tasks=("binary",))] + [
        replace(
            metric,
            name=f"{metric.name}_{over}",
            title=f"{over} {metric.title}",
            meaning=f"{metric.title} of each class against the rest: the {mean}",
            tasks=tasks,
            over=over,
        )
        for over, mean in means.items()
    ]


_LOSS: dict[str, Any] = {"better": "lower", "bounds": (0.0, math.inf)}
_ERROR: dict[str, Any] = {**_LOSS, "tasks": ("regression",)}
_SQUARED: dict[str, Any] = {
    **_ERROR,
    "loss": losses.squared_error,
    "surprise": lambda sample: sample.unseen_error**2,
}
_CALIBRATION: dict[str, Any] = {"tasks": ("binary",), "needs": "probabilities", "better": None}
_RECALL = Rate(
    "recall",
    "recall",
    "the share of positives that are found",
    hits=lambda c: c.tp,
    trials=lambda c: c.actual,
    empty="no row is {}",
)

_DECLARED: list[Metric] = [
    Rate(
        "accuracy",
        "accuracy",
        "the share of rows given the right class",
        hits=rates.all_hits,
        trials=rates.all_rows,
        over=0,
    ),
    replace(
        _RECALL,
        name="balanced_accuracy",
        title="balanced accuracy",
        meaning="the mean of the classes' recalls",
        over="macro",
    ),
    *_with_averages(
        Rate(
            "precision",
            "precision",
            "the share of predicted positives that are positive",
            hits=lambda c: c.tp,
            trials=lambda c: c.predicted,
            empty="no row is predicted {}",
        )
    ),
    *_with_averages(_RECALL),
    *_with_averages(
        Rate(
            "specificity",
            "specificity",
            "the share of negatives that are predicted negative",
            hits=lambda c: c.tn,
            trials=lambda c: c.total - c.actual,
            empty="every row is {}",
        )
    ),
    *_with_averages(
        Rate(
            "npv",
            "NPV",
            "the share of predicted negatives that are negative",
            hits=lambda c: c.tn,
            trials=lambda c: c.total - c.predicted,
            empty="every row is predicted {}",
        )
    ),
    *_with_averages(
        Rate(
            "f1",
            "F1",
            "the harmonic mean of precision and recall",
            hits=lambda c: c.tp,
            trials=lambda c: c.actual + c.predicted - c.tp,
            rescale=lambda jaccard: 2 * jaccard / (1 + jaccard),
            needs_hit=True,
            empty="no row is or is predicted {}",
        )
    ),
    Agreement(
        "mcc",
        "MCC",
        "Matthews' correlation between the true and the predicted class",
        formula=rates.matthews,
        bounds=(-1.0, 1.0),
        empty="the truth or the prediction is the same in every row",
    ),
    Agreement(
        "kappa",
        "kappa",
        "Cohen's agreement beyond chance",
        formula=rates.kappa,
        bounds=(-1.0, 1.0),
        empty="the truth and the prediction are all one class",
    ),
    *_with_averages(
        Area(
            "roc_auc",
            "ROC AUC",
            "the chance that a positive scores above a negative, with ties as half",
            needs="scores",
            is_auc=True,
        )
    ),
    *_with_averages(
        Area(
            "average_precision",
            "average precision",
            "the mean of the precision at each positive's score",
            needs="scores",
            is_auc=False,
        )
    ),
    MeanLoss(
        "log_loss",
        "log loss",
        "the mean of −ln of the true class's probability, taken as at least 2.2e-16",
        needs="probabilities",
        loss=losses.log_loss,
        surprise=lambda sample: math.log(sample.rows * len(sample.classes)),
        **_LOSS,
    ),
    MeanLoss(
        "brier",
        "Brier score",
        "the mean squared error of the probabilities, summed over classes if more than two",
        needs="probabilities",
        loss=losses.brier,
        surprise=losses.worst_brier,
        worst=losses.worst_brier,
        better="lower",
        bounds=(0.0, 2.0),
    ),
    Calibration(
        "calibration_slope",
        "calibration slope",
        "the slope of a logistic regression of the truth on the predicted log odds",
        fit=calibration.slope,
        ideal=1.0,
        bounds=UNBOUNDED,
        **_CALIBRATION,
    ),
    Calibration(
        "calibration_intercept",
        "calibration intercept",
        "that regression's intercept with its slope held at 1",
        fit=calibration.intercept,
        ideal=0.0,
        bounds=UNBOUNDED,
        **_CALIBRATION,
    ),
    Calibration(
        "observed_expected",
        "observed over expected",
        "the number of positives over the sum of the probabilities",
        fit=calibration.observed_expected,
        ideal=1.0,
        bounds=(0.0, math.inf),
        **_CALIBRATION,
    ),
    Priced(
        "cost",
        "cost",
        "the cost of the false positives and false negatives, over the number of rows",
        tasks=("binary",),
        **_LOSS,
    ),
    Priced(
        "net_benefit",
        "net benefit",
        "true positives less false ones at the ratio of the costs, over the number of rows",
        tasks=("binary",),
        bounds=(-math.inf, 1.0),
    ),
    MeanLoss("mse", "MSE", "the mean squared error", **_SQUARED),
    MeanLoss("rmse", "RMSE", "the root of MSE", root=True, **_SQUARED),
    MeanLoss(
        "mae",
        "MAE",
        "the mean absolute error",
        loss=losses.absolute_error,
        surprise=lambda sample: sample.unseen_error,
        centre=losses.median,
        **_ERROR,
    ),
    Explained(
        "r2",
        "R²",
        "one minus MSE over the variance of the truth",
        loss=losses.squared_error,
        tasks=("regression",),
        bounds=(-math.inf, 1.0),
    ),
    MeanLoss(
        "mape",
        "MAPE",
        "the mean absolute error as a share of the truth: 0.1 is 10%",
        loss=losses.relative_error,
        centre=lambda rows: losses.median(rows, relative=True),
        outside=losses.zero_truth,
        **_ERROR,
    ),
    MeanLoss(
        "mase",
        "MASE",
        "the mean absolute error, as a share of the series' mean step in the training rows",
        loss=losses.scaled_error,
        outside=losses.no_scales,
        centre=losses.median,
        **_ERROR,
    ),
    MeanLoss(
        "poisson_deviance",
        "Poisson deviance",
        "the mean of 2(y ln(y/p) − y + p), for counts and rates",
        loss=losses.poisson_deviance,
        outside=losses.outside_poisson,
        on_request=True,
        **_ERROR,
    ),
    MeanLoss(
        "gamma_deviance",
        "gamma deviance",
        "the mean of 2(y/p − 1 − ln(y/p)), for positive amounts whose errors grow with them",
        loss=losses.gamma_deviance,
        outside=losses.outside_gamma,
        on_request=True,
        **_ERROR,
    ),
    ItemMean(
        "mean",
        "mean",
        "the mean over items of each item's mean value, corrected by any trusted grades",
        tasks=(ITEMS,),
        corrected=1,
    ),
    ItemMean(
        "judge_mean",
        "judge's mean",
        "that mean as the judge gave it",
        tasks=(ITEMS,),
        given=1,
    ),
    ItemMean(
        "judge_bias",
        "judge's bias",
        "the judge's mean minus the corrected one",
        tasks=(ITEMS,),
        better=None,
        given=1,
        corrected=-1,
    ),
]

BUILT_IN: Mapping[str, Metric] = {metric.name: metric for metric in _DECLARED}
METRICS = dict(BUILT_IN)  # with the user's own
# Programs had metrics of their own by such names first, and those still take precedence.
REPLACEABLE = frozenset(m.name for m in _DECLARED if isinstance(m, Calibration | Priced))
# A user's metric by one of these names suits other tasks, so the two live side by side.
_OF_ITEMS = {m.name: m for m in _DECLARED if isinstance(m, ItemMean)}
REPLACEABLE |= _OF_ITEMS.keys()


_OTHER_NAMES = {"auc": "roc_auc", "auroc": "roc_auc", "sensitivity": "recall", "ppv": "precision"}


def metric_name(given: object) -> str:
    """The name in `METRICS` that a name, a decorated function or its `module:object` stands for."""
    if isinstance(given, str) and ":" not in given:
        plain = given.strip().lower().replace("-", "_").replace(" ", "_")
        return given if given in METRICS else _OTHER_NAMES.get(plain, plain)
    function = load_object(given) if isinstance(given, str) else given
    name = getattr(function, "heldout_metric", None)
    if not isinstance(name, str):
        shown = given if isinstance(given, str) else getattr(given, "__name__", given)
        raise InputError(f"{quoted(shown)} is not a metric. Decorate it with `@heldout.metric`.")
    return name


def find_metric(name: object, task: Task) -> Metric:
    """The metric for this task. Among several classes, a bare `f1` means `f1_macro`.

    A `module:object` is imported, so never pass one on from a source that is not the user.
    """
    if isinstance(name, Metric):
        return name
    key = metric_name(name)
    for metric in (METRICS.get(key), METRICS.get(f"{key}_macro"), _OF_ITEMS.get(key)):
        if metric and task.name in metric.tasks:
            return metric.suited_to(task)
    fitting = [metric.name for metric in METRICS.values() if task.name in metric.tasks]
    if key in METRICS:
        problem = f"{quoted(key)} is not a metric for {_kind(task)}."
    else:
        problem = f"There is no metric {quoted(key)}."
        if near := get_close_matches(key, fitting, 1):
            raise InputError(f"{problem} Did you mean {quoted(near[0])}?")
    raise InputError(f"{problem} Choose from {listed(fitting, 'or', most=len(fitting))}.")


def _kind(task: Task) -> str:
    return f"a {task.name} task" if task.has_baseline else "per-item scores"


def priced(metric: Metric, costs: Costs | None) -> Metric:
    """With these costs of errors, if it uses any."""
    return replace(metric, costs=costs) if costs and isinstance(metric, Priced) else metric


def rankable_metric(name: object, task: Task) -> Metric:
    """As `find_metric`, for one that says which way is better."""
    metric = find_metric(name, task)
    if isinstance(metric, Calibration):
        raise InputError(
            f"{quoted(metric.name)} is best at {metric.ideal:g}, so it cannot rank models. "
            "`log_loss` and `brier` reward true probabilities."
        )
    if isinstance(metric, Priced) and metric.costs is None:
        raise InputError(
            f"Models cannot be ranked by {quoted(metric.name)}. Rank by another metric, and give "
            f"`score` each model with {option('costs', '1:5')}."
        )
    if metric.better is None and metric.built_in:
        raise InputError(f"{quoted(metric.name)} cannot rank models. Choose another metric.")
    if metric.better is None:
        raise InputError(
            f"Ranking by {quoted(metric.name)} needs to know which way is better. Declare it "
            "with `@heldout.metric(higher_is_better=True)`, or False."
        )
    return metric
