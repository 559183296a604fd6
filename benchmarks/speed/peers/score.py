"""Some of what `heldout score` prints, without intervals, by pandas and scikit-learn."""

import json
import sys

import pandas as pd
from sklearn import metrics

frame = pd.read_parquet(sys.argv[1], columns=["y", "p"])
y, p = frame["y"], frame["p"]
said = p >= 0.5
found = [
    metrics.roc_auc_score(y, p),
    metrics.average_precision_score(y, p),
    metrics.accuracy_score(y, said),
    *metrics.precision_recall_fscore_support(y, said, average="binary")[:3],
    metrics.log_loss(y, p),
    metrics.brier_score_loss(y, p),
]
print(json.dumps(found))
