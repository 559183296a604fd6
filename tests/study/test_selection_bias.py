import runpy

from conftest import ROOT


def test_the_test_interval_covers_after_fifty_candidates_and_the_raw_best_does_not():
    simulate = runpy.run_path(str(ROOT / "benchmarks" / "selection.py"))["simulate"]
    raw, corrected, test = simulate(20).values()
    assert raw[0] < 0.7 < 0.85 <= min(corrected[0], test[0])
    assert raw[1] > 0.07
    assert abs(test[1]) < 0.03
