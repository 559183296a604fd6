"""Intervals for proportions, and for other quantities between 0 and 1."""

from scipy import special


def clopper_pearson(share: float, trials: float, level: float) -> tuple[float, float]:
    """The exact binomial interval. `trials` may be an effective, fractional count."""
    tail = (1 - level) / 2

    def lower(p: float) -> float:
        return float(special.betaincinv(p * trials, (1 - p) * trials + 1, tail)) if p > 0 else 0.0

    return lower(share), 1 - lower(1 - share)


def padded_beta(value: float, variance: float, step: float, level: float) -> tuple[float, float]:
    """Clopper and Pearson's idea for any mean of numbers between 0 and 1.

    Each end is a quantile of the Beta distribution that has the estimate's mean and variance once
    half of an unseen row, whose whole weight is `step`, has been put at that extreme. So a sample
    that happens to hold no bad row still allows for one.
    """

    def lower(p: float) -> float:
        if p <= 0:
            return 0.0
        mean = p / (1 + step / 2)
        spread = (variance + (step * p) ** 2 / 2) / (1 + step / 2) ** 2
        size = max(mean * (1 - mean) / spread, 1)
        return float(special.betaincinv(mean * size, (1 - mean) * size, (1 - level) / 2))

    return lower(value), 1 - lower(1 - value)
