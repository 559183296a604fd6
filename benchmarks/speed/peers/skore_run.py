"""What `heldout run` does, with skore: the same models and kind of folds, checks and a page."""

import json
import sys
from pathlib import Path

import pandas as pd
import skore
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, StandardScaler


def encoded(encoder, model):
    texts = make_column_selector(dtype_exclude="number")
    columns = make_column_transformer((encoder, texts), remainder=StandardScaler())
    return make_pipeline(columns, model)


X = pd.read_csv(sys.argv[1], sep=None, engine="python")
y = X.pop("y")
X, _, y, _ = train_test_split(X, y, test_size=0.15, stratify=y, random_state=0)
ranks = OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1)
boosting = HistGradientBoostingClassifier(
    early_stopping=False, l2_regularization=1.0, max_leaf_nodes=7
)
models = {
    "baseline": DummyClassifier(),
    "linear": encoded(
        OneHotEncoder(handle_unknown="ignore", sparse_output=False),
        LogisticRegression(max_iter=500),
    ),
    "forest": encoded(ranks, RandomForestClassifier(min_samples_leaf=3, random_state=0)),
    "boosting": encoded(ranks, boosting),
}
folds = StratifiedKFold(5, shuffle=True, random_state=0)
report = skore.evaluate(models, X, y, splitter=folds, pos_label="yes")
# The page holds the metrics and skore's quick checks; its slow checks are not run.
Path("skore.html").write_text(report._repr_html_())
print(json.dumps(report.metrics.roc_auc(aggregate="mean").to_numpy().ravel().tolist()))
