"""CPU seconds beside pysubgroup and scikit-learn: python benchmarks/explain/speed.py PEER_PYTHON.

pysubgroup needs NumPy 1, so PEER_PYTHON is the interpreter of an environment of its own.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.inspection import permutation_importance
from threadpoolctl import threadpool_limits

import heldout
from heldout.analysis.importance import alike_columns, donors, importance, shuffled_outputs
from heldout.analysis.segments import weak_segments
from heldout.data.task import Binary
from heldout.metrics.predictions import Predictions
from heldout.metrics.registry import METRICS
from heldout.models.adapter import CallersTable
from heldout.models.candidates import candidates_from
from heldout.models.model import Examples, fit_model

PEER = """
import sys, time, numpy, pandas, pysubgroup as ps
table = pandas.DataFrame(dict(numpy.load(sys.argv[1])))
def seconds(search, bins):
    start = time.process_time()
    conditions = ps.create_selectors(table, nbins=bins, ignore=["wrong"])
    task = ps.SubgroupDiscoveryTask(
        table, ps.BinaryTarget("wrong", True), conditions, depth=2, qf=ps.StandardQF(0.5)
    )
    search.execute(task)
    return time.process_time() - start
for bins in (5, 10):
    for search in (ps.BeamSearch(), ps.DFS(ps.BitSetRepresentation)):
        print(f"{type(search).__name__} on {bins} bins", min(seconds(search, bins) for _ in "ab"))
"""


def seconds(work, turns=5):
    def once():
        start = time.process_time()
        work()
        return time.process_time() - start

    return min(once() for _ in range(turns))


def table(random, rows):
    return pl.DataFrame({f"x{at}": random.normal(size=rows) for at in range(20)})


def segments(random, peer_python):
    frame = table(random, 100_000)
    inside = ((frame["x0"] > 0.76) & (frame["x1"] > 0.76)).to_numpy()
    truth, wrong = random.integers(2, size=len(frame)), random.random(len(frame))
    wrong = wrong < np.where(inside, 0.25, 0.1)
    said = truth ^ wrong
    search = seconds(lambda: weak_segments(Predictions(Binary(), truth, said), frame))
    whole = seconds(lambda: heldout.explain(truth, said, data=frame))
    print(f"segments: the search {search:.3f} s, all of heldout.explain {whole:.3f} s")
    with tempfile.TemporaryDirectory() as folder:
        np.savez(path := Path(folder, "table.npz"), wrong=wrong, **frame.to_dict())
        ran = subprocess.run([peer_python, "-c", PEER, path], capture_output=True, check=True)
    for line in ran.stdout.decode().splitlines():
        name, took = line.rsplit(maxsplit=1)
        print(f"  pysubgroup, {name}: {float(took):.2f} s, {float(took) / search:.1f}×")


def importances(random, name, rows):
    """The same fitted model and held-out rows. Ours includes its intervals and encoding."""
    frame = table(random, 5_000 + rows)
    y = (
        (frame["x0"] + frame["x1"] * frame["x2"]).to_numpy() > random.logistic(size=len(frame))
    ) * 1
    (candidate,) = candidates_from(name, Binary())
    model = fit_model(candidate, Examples(frame[rows:], y[rows:], Binary(), 0, CallersTable()))
    held, truth = frame[:rows], y[:rows]

    def ours():
        sets, donor = alike_columns(held), donors(rows, 0)
        outputs = shuffled_outputs(model.output, held, held[donor], sets)
        importance(Predictions(Binary(), truth), outputs, sets, donor, METRICS["roc_auc"], 0.95)

    x = model.preparer.transform(held)
    own, peer = (
        seconds(ours, 3),
        seconds(lambda: permutation_importance(model.estimator, x, truth), 2),
    )
    print(f"importance, {name}, {rows:,} rows: {own:.3f} s against {peer:.3f} s, {peer / own:.1f}×")


if __name__ == "__main__":
    with threadpool_limits(1):
        segments(np.random.default_rng(0), sys.argv[1])
        for model in ("forest", "boosting", "linear"):
            for size in (1_000, 5_000):
                importances(np.random.default_rng(0), model, size)
