"""Rows that score predictions. Each entrant gets the form of input that suits it, ready made."""

from functools import partial
from types import SimpleNamespace

import numpy as np
import polars as pl
from commands import heldout_command, peer_script
from race import Race

import heldout

_FILE = "predictions.parquet"
_AREAS = ["roc_auc", "average_precision"]
_RATES = ["accuracy", "precision", "recall", "f1"]


def columns(**values) -> SimpleNamespace:
    return SimpleNamespace(**values, frame=pl.DataFrame(values))


def scored(rows: int, seed: int = 0) -> SimpleNamespace:
    """Three rows in ten are positive, and nearly all scores differ."""
    random = np.random.default_rng(seed)
    y = (random.random(rows) < 0.3).astype(np.int8)
    p = 1 / (1 + np.exp(1.2 - 1.3 * y - random.normal(size=rows)))
    return columns(y=y, p=p, w=random.uniform(0.5, 2, rows))


def labelled(classes: int, text: bool = False) -> SimpleNamespace:
    random, rows = np.random.default_rng(0), 10_000_000
    y, other = random.integers(classes, size=(2, rows))
    said = np.where(random.random(rows) < 0.7, y, other)
    if text:
        names = pl.Series([f"class {at}" for at in range(classes)])
        y, said = names.gather(y), names.gather(said)
    data = columns(y=y, said=said)
    data.pandas = data.frame.to_pandas()
    return data


def amounts() -> SimpleNamespace:
    y, noise = np.random.default_rng(0).normal(size=(2, 10_000_000))
    return columns(y=y, said=y + noise / 2)


def values(result) -> list[float]:
    return [found.value for found in result.metrics.values()]


def our_areas(data):
    return values(heldout.score(data.y, scores=data.p, metrics=_AREAS, level=None))


def rapidstats_areas(data):
    from rapidstats import metrics

    return metrics.roc_auc(data.y, data.p), metrics.average_precision(data.y, data.p)


def scors_areas(data):
    import scors

    return scors.roc_auc(data.y, data.p), scors.average_precision(data.y, data.p)


def sklearn_areas(data):
    from sklearn import metrics

    return metrics.roc_auc_score(data.y, data.p), metrics.average_precision_score(data.y, data.p)


def our_weighted(data):
    found = heldout.score(data.y, scores=data.p, weight=data.w, metrics="roc_auc", level=None)
    return values(found)


def rapidstats_weighted(data):
    from rapidstats import metrics

    return [metrics.roc_auc(data.y, data.p, data.w)]


def our_curve(data):
    table = heldout.score(data.y, scores=data.p, metrics="roc_auc", level=None).thresholds()
    return lambda: table.select("threshold", "recall", 1 - pl.col("specificity")).to_numpy()[::997]


def polars_ds_curve(data):
    import polars_ds

    table = data.frame.select(polars_ds.query_tpr_fpr("y", "p").alias("curve")).unnest("curve")
    return lambda: table.to_numpy()[-2::-997]


def our_rates(data):
    return values(heldout.score(data.y, data.said, metrics=_RATES, level=None))


def rates_of(matrix) -> list[float]:
    hits, actual, said = matrix.diagonal(), matrix.sum(axis=1), matrix.sum(axis=0)
    each = hits / said, hits / actual, 2 * hits / (actual + said)
    return [hits.sum() / actual.sum(), *(it[1] if len(it) == 2 else it.mean() for it in each)]


def polars_rates(data):
    cells = data.frame.group_by("y", "said").len().sort("y", "said")["len"].to_numpy()
    return rates_of(cells.reshape(round(len(cells) ** 0.5), -1))


def pandas_rates(data):
    return rates_of(data.pandas.groupby(["y", "said"]).size().unstack().to_numpy())


def polars_ds_rates(data):
    import polars_ds

    cells = data.frame.select(polars_ds.query_confusion_matrix("y", "said")).item()
    return rates_of(np.array([[cells["tn"], cells["fp"]], [cells["fn"], cells["tp"]]]))


def our_errors(data):
    return values(heldout.score(data.y, data.said, metrics=["mse", "mae", "r2"], level=None))


def polars_ds_errors(data):
    import polars_ds

    queries = {"mse": polars_ds.query_l2, "mae": polars_ds.query_l1, "r2": polars_ds.query_r2}
    return data.frame.select(**{name: it("y", "said") for name, it in queries.items()}).row(0)


def our_intervals(metrics, data):
    found = heldout.score(data.y, scores=data.p, metrics=metrics).metrics.values()
    return [(it.low, it.high) for it in found]


def rapidstats_intervals(metrics, data):
    from rapidstats import Bootstrap

    bootstrap = Bootstrap(1_000, seed=0)
    found = [
        bootstrap.confusion_matrix(data.y, data.p >= 0.5).fbeta
        if name == "f1"
        else getattr(bootstrap, name)(data.y, data.p)
        for name in metrics
    ]
    return [(low, high) for low, _, high in found]


def write_predictions() -> None:
    scored(20_000_000).frame.write_parquet(_FILE)


def our_command(_):
    found = heldout_command("score", _FILE, "--truth", "y", "--score", "p")["metrics"]
    return [found[name]["value"] for name in (*_AREAS, *_RATES, "log_loss", "brier")]


def _intervals(work: str, goal: str, metrics: list[str]) -> Race:
    entrants = {"heldout": our_intervals, "rapidstats, 1,000 resamples": rapidstats_intervals}
    entrants = {name: partial(it, metrics) for name, it in entrants.items()}
    return Race(work, goal, partial(scored, 100_000), entrants, tolerance=0.003)


_RANKERS = {"heldout": our_areas, "rapidstats": rapidstats_areas, "scors": scors_areas}
_COUNTERS = {"heldout": our_rates, "Polars": polars_rates, "pandas": pandas_rates}
RACES = {
    "areas": Race("AUC + average precision, 1e7 rows", "4×", partial(scored, 10**7), _RANKERS),
    "areas-medium": Race("the same, 1e5 rows", "2×", partial(scored, 10**5), _RANKERS),
    "areas-small": Race(
        "the same, 1e3 rows",
        "10×",
        partial(scored, 1_000),
        {"heldout": our_areas, "scikit-learn": sklearn_areas},
    ),
    "weighted": Race(
        "weighted AUC, 1e7",
        "2×",
        partial(scored, 10**7),
        {"heldout": our_weighted, "rapidstats": rapidstats_weighted},
    ),
    "curve": Race(
        "every threshold, 1e6",
        "3×",
        partial(scored, 10**6),
        {"heldout": our_curve, "polars-ds": polars_ds_curve},
    ),
    "binary": Race(
        "accuracy, precision, recall and F1, 1e7",
        "2×",
        partial(labelled, 2),
        _COUNTERS | {"polars-ds": polars_ds_rates},
    ),
    "classes": Race("the same, 100 classes", "2×", partial(labelled, 100), _COUNTERS),
    "text": Race("the same, 10 text labels", "2×", partial(labelled, 10, True), _COUNTERS),
    "errors": Race(
        "MSE + MAE + R², 1e7", "2×", amounts, {"heldout": our_errors, "polars-ds": polars_ds_errors}
    ),
    "intervals": _intervals(
        "AUC, average precision and F1 with intervals, 1e5", "50×", [*_AREAS, "f1"]
    ),
    "auc-interval": _intervals("AUC with its interval, 1e5", "10×", ["roc_auc"]),
    "score": Race(
        "`heldout score`, 2e7 Parquet rows, whole process",
        "8×, under 1 GB",
        partial(str, _FILE),
        {"heldout": our_command, "pandas + scikit-learn": partial(peer_script, "score.py")},
        files=write_predictions,
    ),
}
