"""Fits on a real Dask scheduler with two worker processes, on loopback."""

import gc
import os
import socket
import time
from pathlib import Path

import numpy as np
import pytest
from sklearn.dummy import DummyClassifier

import heldout

# Dask leaves sockets to the garbage collector.
pytestmark = pytest.mark.filterwarnings(
    "ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning"
)


@pytest.fixture(scope="module")
def cluster():
    from distributed import LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with LocalCluster(n_workers=2, processes=True, **options) as started:
        yield started
    gc.collect()


def test_a_cluster_gives_the_same_results_as_one_machine(cli, penguins, cluster):
    run = ["run", penguins, "--target", "sex", "--folds", 3, "--json"]
    sweep = ["sweep", penguins, "--target", "body_mass_g", "--model", "linear", "--json"]
    for command in (run, [*sweep, "--vary", "alpha=1,10,100"]):
        here = cli(*command, "--study", f"{command[0]}-here")
        there = cli(*command, "--study", command[0], "--scheduler", cluster.scheduler_address)
        assert there.json == here.json


def test_an_active_client_is_used_and_each_worker_gets_the_table_once(penguins, cluster, tmp_path):
    from distributed import Client

    deadline = time.time() + 60

    class Witness(DummyClassifier):
        def fit(self, X, y):
            (tmp_path / f"fitted-in-{os.getpid()}").touch()
            # Instant fits could all go to one worker, so stay busy until the other has taken one.
            while len(list(tmp_path.glob("fitted-in-*"))) < 2 and time.time() < deadline:
                time.sleep(0.01)
            return super().fit(X, y)

    def tables_held(dask_worker):
        return sum("Examples" in str(key) for key in dask_worker.data)

    study = heldout.Study(tmp_path / "s", penguins, target="species", folds=10)
    with Client(cluster) as client:
        tables = []
        study.select(Witness(), progress=lambda *_: tables.append(client.run(tables_held)))
        workers = set(client.run(os.getpid).values())
    assert {int(it.name.rpartition("-")[2]) for it in tmp_path.glob("fitted-in-*")} == workers
    assert np.max([list(it.values()) for it in tables], axis=0).tolist() == [1, 1]


def test_a_scheduler_that_does_not_answer(cli, penguins):
    import dask

    with socket.socket() as unused, dask.config.set({"distributed.comm.timeouts.connect": "1s"}):
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        ran = cli("run", penguins, "--target", "species", "--scheduler", address)
    assert ran.status == 2
    assert "No scheduler answers" in ran.err


def test_a_model_from_the_working_folder_reaches_the_workers(cli, penguins, cluster):
    Path("local_models.py").write_text(
        "from sklearn.linear_model import LogisticRegression\n"
        "class Mine(LogisticRegression):\n"
        "    pass\n"
    )
    run = ["run", penguins, "--target", "sex", "--folds", 2, "--models", "local_models:Mine"]
    there = cli(*run, "--json", "--scheduler", cluster.scheduler_address).json
    assert there["selected"] == "Mine"
    assert there == cli(*run, "--json", "--study", "here").json
