"""A small run of the simulation in benchmarks/coverage. The bounds allow for its few samples."""

from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

SMALL = {"repeats": 60, "sizes": [100], "population": 50_000}


@pytest.fixture
def simulate(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks" / "coverage")
    return import_module("simulate")


def test_intervals_cover_without_being_wide(simulate):
    cells = [cell for one in simulate.SCENARIOS for cell in simulate.single(one, **SMALL)]
    assert np.mean([cell.coverage for cell in cells]) >= 0.95
    assert [cell for cell in cells if cell.coverage < 0.85 and cell.kind != "heavy tails"] == []
    assert max(cell.width for cell in cells if cell.scenario == "balanced") <= 1.3


def test_equal_models_are_seldom_called_worse(simulate):
    cells = [cell for one in simulate.SCENARIOS[::4] for cell in simulate.paired(one, **SMALL)]
    assert np.mean([cell.coverage for cell in cells]) >= 0.94
    assert np.mean([cell.other for cell in cells]) <= 0.05
