"""How often intervals and verdicts on per-item scores are right, in simulation.

    python benchmarks/items/simulate.py [--samples 1000] [means differences runs gates]

Everything goes through `heldout.score` and `heldout.compare`. README.md holds a whole run.
"""

import argparse
from functools import cache

import numpy as np
from scipy import special

import heldout

SIZES = (20, 50, 200)


def right(share):
    return lambda random, ease: (
        random.random(len(ease)) < special.expit(special.logit(share) + ease)
    )


def rare_zeros(share):
    def draw(random, ease):
        is_zero = random.random(len(ease)) < special.expit(special.logit(share) - ease)
        return np.where(is_zero, 0, random.beta(18, 2, len(ease)))

    return draw


def collapsing(usual):
    """The hardest tenth of the clusters score 0 on every item."""
    return lambda random, ease: np.where(ease < -1.38, 0, usual(random, np.zeros(len(ease))))


def ratings(random, ease):
    usual = np.clip(np.round(4.4 + (ease + random.normal(size=len(ease))) / 2), 1, 5)
    return np.where(random.random(len(ease)) < 0.03, 1, usual)


def normal(random, ease):
    return ease + random.normal(size=len(ease))


def skewed(random, ease):
    return np.exp(normal(random, ease) * 0.7) * 100


# How a value is drawn from an item's ease, the design, and what the user states.
SCENARIOS = {
    "right 50%": (right(0.5), "plain", {}),
    "right 90%": (right(0.93), "plain", {}),
    "right 98%": (right(0.988), "plain", {}),
    "graded, 3% zeros": (rare_zeros(0.02), "plain", {}),
    "graded, 10% zeros": (rare_zeros(0.07), "plain", {}),
    "ratings 1 to 5": (ratings, "plain", {"scale": "1:5"}),
    "ratings, scale not stated": (ratings, "plain", {}),
    "normal": (normal, "plain", {}),
    "log-normal": (skewed, "plain", {}),
    "right 90%, 1 to 6 repeats": (right(0.93), "repeats", {}),
    "3% zeros, 1 to 6 repeats": (rare_zeros(0.02), "repeats", {}),
    "right 50%, clusters": (right(0.5), "clusters", {}),
    "right 90%, clusters": (right(0.93), "clusters", {}),
    "10% zeros, clusters": (rare_zeros(0.07), "clusters", {}),
    "10% zeros, clusters and repeats": (rare_zeros(0.07), "clusters repeats", {}),
    "graded, a tenth of the clusters all 0": (collapsing(rare_zeros(1e-9)), "whole clusters", {}),
    "right 90%, a tenth of the clusters all 0": (collapsing(right(0.9)), "whole clusters", {}),
    "normal, clusters": (normal, "clusters", {}),
    "right 90%, weights": (right(0.93), "weights", {}),
    "right 50%, judged": (right(0.5), "judged", {}),
    "right 90%, judged": (right(0.93), "judged", {}),
}


def sample(name, random, items, shifts=(0.0,)):
    """A long table of models whose ease is shifted so, and the keywords that describe it."""
    draw, design, stated = SCENARIOS[name]
    items *= 5 if design == "judged" else 1  # a fifth have trusted grades
    ease, table = random.normal(size=items), {"item": np.arange(items)}
    own = random.normal(size=(len(shifts), items)) * 0.4
    if "clusters" in design:  # of uneven size, and each model has its own good and bad ones
        clusters = min(max(items // 4, 5), 20)
        odds = np.linspace(1, 3, clusters)
        table["group"] = group = random.choice(clusters, items, p=odds / odds.sum())
        shared = random.normal(size=clusters)[group]
        ease = shared if "whole" in design else 0.8 * shared + 0.6 * ease
        own = random.normal(size=(len(shifts), clusters))[:, group] * 0.4
    if design == "weights":
        table["weight"] = random.lognormal(0, 0.7, items)
    rows = np.repeat(table["item"], random.integers(1, 7, items) if "repeats" in design else 1)
    table = {key: np.tile(column[rows], len(shifts)) for key, column in table.items()}
    eases = (ease + own + np.array(shifts)[:, None])[:, rows].ravel()
    table["value"] = values = draw(random, eases).astype(float)
    if design == "judged":  # the judge passes 30% of wrong answers and fails 5% of right ones
        table["value"] = random.random(len(values)) < np.where(values, 0.95, 0.3)
        table["truth"] = np.where(table["item"] % 5 == 0, values, np.nan)
    if len(shifts) > 1:
        table["model"] = np.repeat(["new", "old"], len(rows))
    return table | stated


@cache
def true_mean(name, shift):
    random, (draw, *_) = np.random.default_rng(1), SCENARIOS[name]
    return draw(random, shift + random.normal(size=2_000_000) * np.hypot(1, 0.4)).mean()


def holds(estimate, truth):
    """No interval claims nothing, and so is not wrong."""
    return estimate.low is None or estimate.low <= truth <= estimate.high


def mean_covers(name, random, items):
    return holds(heldout.score(**sample(name, random, items))["mean"], true_mean(name, 0.0))


def gap(name, random, items, shift):
    return heldout.compare(**sample(name, random, items, (shift, 0.0)), against="old").versus[0]


def difference_covers(name, random, items):
    truth = true_mean(name, 0.5) - true_mean(name, 0.0)
    return holds(gap(name, random, items, 0.5).difference, truth)


def seeded(random, items, runs, noise, ranked):
    """Two equal methods, each run of which has a skill of its own."""
    ease, truth = random.normal(size=items), random.integers(2, size=items)
    skill = 1 + noise * random.normal(size=(sum(runs), 1))
    margins = skill + ease + random.normal(size=(sum(runs), items)) / 2
    table = {
        "model": np.repeat(["new", "old"], np.multiply(runs, items)),
        "run": np.repeat(np.arange(sum(runs)), items),
        "item": np.tile(np.arange(items), sum(runs)),
    }
    if ranked:
        scores = (margins * (2 * truth - 1)).ravel()
        return table | {"truth": np.tile(truth, sum(runs)), "scores": scores}
    return table | {"value": margins.ravel() > 0}


def runs_differ(random, *design, allowed=True):
    table = seeded(random, *design)
    if not allowed:
        del table["run"]
    return heldout.compare(**table, against="old").versus[0].verdict != "tied"


def gate(random, items, flips, change):
    """Models that disagree on a share `flips` of the items, and whose means differ by `change`."""
    odds = [(flips + change) / 2, (flips - change) / 2, 1 - flips]
    kind = random.choice(3, items, p=odds)
    models = {"new": kind != 1, "old": kind != 0}
    (check,) = heldout.compare(
        value=models, against="old", require="difference>=-0.02"
    ).requirements
    return check


def settles(random, items, flips):
    """Whether the number of items that a gate asks for would do, were the difference as seen."""
    while (first := gate(random, items, flips, 0)).verdict != "too_few" or first.estimate.value:
        pass
    return gate(random, first.rows_to_settle, flips, 0).holds


def rate(samples, event, *given, **options):
    random = np.random.default_rng(0)
    return f"{np.mean([event(*given, random=random, **options) for _ in range(samples)]):.1%}"


def show(title, columns, rows):
    print(f"\n## {title}\n\n| {' | '.join(columns)} |\n|{'---|' * len(columns)}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)


def by_size(title, event, samples):
    rows = ([it, *(rate(samples, event, it, items=n) for n in SIZES)] for it in SCENARIOS)
    show(title, ["scenario", *(f"{n} items" for n in SIZES)], rows)


def means(samples):
    by_size("Coverage of a mean's 95% interval", mean_covers, samples)


def differences(samples):
    by_size("Coverage of a difference's 95% interval", difference_covers, samples // 2)


def runs(samples):
    def row(items, runs, noise):
        def differs(random, ranked=False, allowed=True):
            return runs_differ(random, items, runs, noise, ranked, allowed=allowed)

        rates = [rate(samples // 2, differs), rate(samples // 5, differs, ranked=True)]
        return [items, "{} and {}".format(*runs), noise, *rates, rate(50, differs, allowed=False)]

    designs = [(2, 2), (3, 3), (5, 5), (1, 3), (2, 6)]
    show(
        "Equal methods that are called different",
        ["items", "runs", "sd of a run's skill", "mean", "ROC AUC", "mean, without `--run`"],
        (row(n, it, noise) for n, noise in ((200, 0.2), (2000, 0.3)) for it in designs),
    )


def gates(samples):
    def row(items, flips):
        def passes(random):
            return gate(random, items, flips, -0.02).holds

        def is_worse(random):
            return gate(random, items, flips, -0.02).verdict == "worse"

        settled = rate(100, settles, items=items, flips=flips) if items < 200 else ""
        return [items, flips, rate(samples // 2, passes), rate(samples // 2, is_worse), settled]

    show(
        "A gate at -0.02, for a model that is just 0.02 worse",
        [
            "items",
            "share that flip",
            "passes",
            "is called worse",
            "an equal one passes when settled",
        ],
        (row(items, flips) for items in (100, 2000) for flips in (0.03, 0.2)),
    )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (means, differences, runs, gates)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--samples", type=int, default=1000)
    options = parser.parse_args()
    for name in options.parts:
        parts[name](options.samples)
