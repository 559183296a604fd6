"""Whether a leak inflates a score beyond its margin, by a model that the audit does not use."""

import numpy as np
import polars as pl
from plants import COLUMN, Leak
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.model_selection import GroupKFold, KFold
from sklearn.preprocessing import TargetEncoder


def inflates(leak: Leak, classes: bool) -> bool:
    """Whether the leaky loss is under the honest loss's 95% interval."""
    # For classes the loss is the Brier score of the commonest class against the rest.
    y = (leak.y == np.bincount(leak.y).argmax()) * 1.0 if classes else leak.y
    shuffled = list(KFold(3, shuffle=True, random_state=0).split(y))
    folds = shuffled
    if leak.units is not None:
        folds = list(GroupKFold(3).split(y, groups=leak.units))
    elif leak.times is not None:
        order = np.argsort(leak.times)
        folds = [tuple(np.split(order, [len(y) * 2 // 3]))]
    x = leak.x if leak.columns else leak.x.drop(COLUMN)
    leaky = _losses(x, y, shuffled, leak.times is not None)
    honest = _losses(x.drop(leak.columns), y, folds, False)
    scored = ~np.isnan(honest)
    margin = 1.96 * honest[scored].std() / np.sqrt(scored.sum())
    return bool(honest[scored].mean() - leaky[scored].mean() > margin)


def _losses(x: pl.DataFrame, y: np.ndarray, folds: list, dated: bool) -> np.ndarray:
    text = [s.name for s in x if s.dtype == pl.String and not (dated and s.name == COLUMN)]
    numbers = x.drop(text).select(pl.all().rank("dense").cast(pl.Float64)).to_numpy()
    numbers = numbers.reshape(len(y), -1)
    losses = np.full(len(y), np.nan)
    for train, held in folds:
        known, unseen = numbers[train], numbers[held]
        if text:
            words = x[text].fill_null("").to_numpy()
            encoder = TargetEncoder(target_type="continuous", cv=KFold(3))
            known = np.hstack([known, encoder.fit_transform(words[train], y[train])])
            unseen = np.hstack([unseen, encoder.transform(words[held])])
        model = HistGradientBoostingRegressor(
            learning_rate=0.2, max_iter=20, max_bins=63, min_samples_leaf=10, random_state=0
        )
        losses[held] = (y[held] - model.fit(known, y[train]).predict(unseen)) ** 2
    return losses
