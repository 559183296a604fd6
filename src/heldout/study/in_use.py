"""Which of a study's models predicts, and the rows that it has learnt from."""

import polars as pl

from heldout.core.wording import count, quoted
from heldout.data.parts import TEST
from heldout.study.records import Learnt, Look
from heldout.study.store import Store


def last_tested(store: Store, but: str | None = None) -> Look | None:
    """Not one that lost to the model in use, nor the one with the key `but`."""
    looks = (look for look in reversed(store.looks()) if look.trained_on and not look.rejected)
    return next((look for look in looks if look.key != but), None)


def in_use(store: Store) -> Look | None:
    """The last tested model, or its refit. None where the leader on validation stands in."""
    tested, state = last_tested(store), store.state()
    refit = state and state.refit
    if refit and tested and refit.learnt and tested.key in (refit.key, refit.learnt.refit_of):
        return refit
    return tested


def recipe_tested(store: Store, look: Look) -> Look:
    """For a refit, the look that tested its recipe. For any other model, its own first look."""
    key = (look.learnt and look.learnt.refit_of) or look.key
    return next(old for old in store.looks() if old.key == key)


def learnt_rows(store: Store, look: Look) -> tuple[pl.DataFrame, ...]:
    """An older look does not say which version of the table it was, so all of them count."""
    state = store.state()
    assert state is not None
    frames = []
    for learnt in [look.learnt] if look.learnt else map(Learnt, state.versions):
        frame = store.read_frame(learnt.version.table)
        is_open = store.read_frame(learnt.version.parts)["part"] < TEST
        frames += [frame if learnt.refit_of else frame.filter(is_open)]
        frames += map(store.read_frame, learnt.fresh)
    return tuple(frames)


def said_of(look: Look | None, leader: str | None) -> str:
    """Which model predicts, and how far its test can be trusted."""
    if look is None:
        return f"Predicting with {quoted(leader)}, the leader on validation. It is not tested."
    if look.learnt and look.learnt.refit_of:
        return (
            f"Predicting with {quoted(look.model)}, refitted on all "
            f"{count(look.trained_on or 0, 'labelled row')} on {look.time}. Its recipe was tested."
        )
    taint = f", at look {look.turn}: no longer a clean test" if look.turn > 1 else ""
    return f"Predicting with {quoted(look.model)}, as tested on {look.time}{taint}."
