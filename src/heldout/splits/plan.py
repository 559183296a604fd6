"""Sizing a split before making it."""

ENOUGH_VALIDATION = 1_000


def should_cross_validate(validation_rows: int) -> bool:
    """Whether one validation part of this size is too noisy to choose a model by."""
    return validation_rows < ENOUGH_VALIDATION
