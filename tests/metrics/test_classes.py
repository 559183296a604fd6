from collections import Counter

import numpy as np
from sklearn.metrics import f1_score

import heldout


def test_of_300_classes_the_worst_and_the_commonest_mistakes_are_shown():
    random = np.random.default_rng(0)
    truth = random.integers(300, size=20_000)
    truth[:600] = 0
    said = np.where(random.random(20_000) < 0.1, random.integers(300, size=20_000), truth)
    said[truth == 299], said[:100] = 7, 5
    names = np.array([f"c{code:03}" for code in range(300)])
    result = heldout.score(names[truth], names[said])

    f1, text = f1_score(truth, said, average=None), repr(result)
    lines = [line.split()[0] for line in text.splitlines() if "[" in line and line[0] == "c"]
    assert [f1[int(name[1:])] for name in lines] == sorted(f1)[:12]
    assert "The 12 worst of 300 classes" in text and len(text.splitlines()) < 60
    assert result.per_class[299].metrics["recall"].high > 0
    assert [part.name for part in result.per_class] == names.tolist()

    mistakes = Counter(zip(names[truth[truth != said]], names[said[truth != said]], strict=True))
    assert [(it[:2], it.rows) for it in result.confusions[:2]] == mistakes.most_common(2)
    assert result.confusions[1].share == 1
    assert "12 of 300 classes" in result.to_html()


def test_the_curves_are_those_of_the_worst_classes():
    random = np.random.default_rng(0)
    truth = random.integers(10, size=2000)
    scores = random.normal(size=(2000, 10)) + np.eye(10)[truth] * np.repeat([5, 0.5], [4, 6])
    result = heldout.score(truth, scores=scores, metrics="roc_auc")
    assert [curve.name for curve in result.curves] == [*"456789"]
    assert "The 6 worst classes" in result.to_html()
