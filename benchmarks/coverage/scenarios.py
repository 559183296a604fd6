"""Populations whose true metrics are known from a very large sample."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, softmax

from heldout.data.task import Binary, Multiclass, Regression
from heldout.metrics.predictions import Predictions

GROUP_SIZE = 10


def binary(prevalence, gap, *, spread=1.0, ties=False, missed=0.0):
    """Normal scores `gap` apart. A `missed` share of the positives looks like the negatives."""

    def draw(random, noise, chance):
        truth = (chance < prevalence).astype(int)
        visible = truth * (random.random(len(truth)) >= missed)
        signal = noise * np.where(truth, spread, 1) + gap * visible
        signal = signal.round() if ties else signal
        odds = gap * (signal - gap / 2) + np.log(prevalence / (1 - prevalence))
        return {"task": Binary(), "truth": truth, "scores": expit(odds)}

    return draw


def multiclass(shares, gap):
    def draw(random, noise, chance):
        truth = np.searchsorted(np.cumsum(shares)[:-1], chance)
        own = np.eye(len(shares))[truth]
        signal = np.where(own, noise[:, None] + gap, random.normal(size=own.shape))
        scores = softmax(gap * signal + np.log(shares), axis=1)
        task = Multiclass(tuple(map(str, range(len(shares)))))
        return {"task": task, "truth": truth, "scores": scores}

    return draw


def regression(shape):
    def draw(random, noise, chance):
        prediction = 10 + 10 * chance
        return {"task": Regression(), "truth": prediction + shape(noise), "prediction": prediction}

    return draw


def plain(random, rows):
    return random.normal(size=rows), {}


def weighted(random, rows):
    return random.normal(size=rows), {"weights": random.lognormal(0, 0.75, rows)}


def folded(random, rows):
    return random.normal(size=rows), {"folds": np.arange(rows) % 5}


def grouped(alike):
    """Groups of ten rows, whose noise has this correlation."""

    def design(random, rows):
        groups = np.arange(rows) // GROUP_SIZE
        shared = random.normal(size=groups[-1] + 1)[groups]
        noise = alike**0.5 * shared + (1 - alike) ** 0.5 * random.normal(size=rows)
        return noise, {"groups": groups}

    return design


def in_time(random, rows):
    """Noise that drifts over about five rows, with blocks of twenty rows as the groups."""
    memory = 0.8 ** np.arange(40)
    noise = np.convolve(random.normal(size=rows + 39), memory / np.linalg.norm(memory), "valid")
    return noise, {"groups": np.arange(rows) // 20}


@dataclass(frozen=True)
class Scenario:
    name: str
    kind: str
    population: Callable
    design: Callable = plain

    def sample(self, random, rows):
        return self.models(random, rows, [1])[0]

    def models(self, random, rows, noisiness, alike=0.5):
        """Models of the same rows whose noise is partly shared, and scaled by `noisiness`."""
        chance = random.random(rows)
        common, design = self.design(random, rows)
        noises = (
            alike**0.5 * common + (1 - alike) ** 0.5 * self.design(random, rows)[0]
            for _ in noisiness
        )
        drawn = [
            self.population(random, n * s, chance) for n, s in zip(noises, noisiness, strict=True)
        ]
        if drawn[0]["task"] == Regression():  # one truth, and each model's own errors
            truth = drawn[0]["truth"] if len(drawn) == 1 else drawn[0]["prediction"]
            drawn = [
                {**d, "truth": truth, "prediction": truth - d["truth"] + d["prediction"]}
                for d in drawn
            ]
        return [Predictions(**model, **design) for model in drawn]


_EVEN, _NORMAL = binary(0.5, 1.5), regression(lambda noise: noise)
SCENARIOS = [
    Scenario("balanced", "independent", _EVEN),
    Scenario("5% positives", "independent", binary(0.05, 2)),
    Scenario("near-perfect", "independent", binary(0.3, 4)),
    Scenario("near-perfect, 5% positives", "independent", binary(0.05, 4, spread=1.5)),
    Scenario("a few hopeless positives", "independent", binary(0.2, 4, missed=0.05)),
    Scenario("tied scores", "independent", binary(0.3, 1.2, ties=True)),
    Scenario("3 uneven classes", "independent", multiclass([0.6, 0.3, 0.1], 1.5)),
    Scenario("10 classes", "independent", multiclass([0.1] * 10, 2.5)),
    Scenario("normal errors", "independent", _NORMAL),
    Scenario("log-normal errors", "heavy tails", regression(lambda noise: np.exp(noise) / 2 - 0.8)),
    Scenario("weighted classes", "weights", binary(0.3, 2), weighted),
    Scenario("weighted amounts", "weights", _NORMAL, weighted),
    Scenario("grouped classes", "groups", _EVEN, grouped(0.3)),
    Scenario("rare errors in a few groups", "groups", binary(0.5, 4), grouped(0.8)),
    Scenario("grouped amounts", "groups", _NORMAL, grouped(0.5)),
    Scenario("amounts in time", "time", _NORMAL, in_time),
    Scenario("classes in 5 folds", "folds", binary(0.3, 1.5), folded),
]
