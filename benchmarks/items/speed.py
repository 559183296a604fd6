"""CPU time to compare 10 models on 5,000 items, from a long table in memory.

    python benchmarks/items/speed.py heldout
    python benchmarks/items/speed.py evalstats    # in an environment that has it

evalstats is timed with each of its quick methods, and with whatever can be turned off turned off.
"""

import sys
import time
import warnings

import numpy as np
import pandas as pd

MODELS, ITEMS = 10, 5_000


def table(graded):
    random = np.random.default_rng(0)
    margins = random.normal(size=ITEMS) + random.normal(size=(MODELS, ITEMS))
    margins += np.linspace(0.5, 1, MODELS)[:, None]
    scores = 1 / (1 + np.exp(-margins)) if graded else margins > 0
    return pd.DataFrame(
        {
            "model": np.repeat([f"model {at}" for at in range(MODELS)], ITEMS),
            "item": np.tile([f"q{at}" for at in range(ITEMS)], MODELS),
            "score": scores.ravel().astype(float),
        }
    )


def heldout_calls(data, graded):
    import heldout

    yield "default", lambda: heldout.compare(data=data, value="score", model="model", item="item")


def evalstats_calls(data, graded):
    import evalstats

    def call(method):
        least = {"p_values": False, "omnibus": False, "correction": "none", "n_bootstrap": 1}
        return evalstats.compare(evalstats.load_from(data), factors="model", method=method, **least)

    for method in ("t_interval", "logit_t") if graded else ("t_interval", "newcombe", "wilson"):
        yield method, lambda method=method: call(method)


def cpu(call):
    start = time.process_time()
    call()
    return time.process_time() - start


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    calls = {"heldout": heldout_calls, "evalstats": evalstats_calls}[sys.argv[1]]
    for graded in (False, True):
        for name, call in calls(table(graded), graded):
            seconds = min(cpu(call) for _ in range(5))
            print(f"{'graded' if graded else '0 or 1'}, {name}: {seconds:.3f} s", flush=True)
