import numpy as np
import polars as pl
import pytest

from heldout.data.copies import find_copies

RNG = np.random.default_rng(0)
FLOATS = pl.DataFrame(RNG.normal(size=(1_000, 4)).round(3), schema=["a", "*", "^c$", "count"])


def first_equal_row(frame):
    seen = {}
    return [seen.setdefault(row, at) for at, row in enumerate(frame.rows())]


@pytest.mark.parametrize("lazy", [False, True])
def test_copies_get_the_number_of_their_first_row(lazy):
    frame = FLOATS.with_columns(text=pl.when(pl.col("a") > 0).then(pl.lit("x")))
    frame = frame[RNG.integers(0, 1_000, 1_500)]
    assert list(find_copies(frame.lazy() if lazy else frame)) == first_equal_row(frame)


def test_no_copies():
    assert find_copies(FLOATS) is None
    assert find_copies(FLOATS.head(0)) is None
    assert find_copies(pl.DataFrame()) is None


@pytest.mark.parametrize("kind", [np.asarray, pl.DataFrame, pl.LazyFrame])
@pytest.mark.parametrize("first_column_repeats", [False, True])
def test_rows_that_share_only_a_hash_or_a_cell_are_told_apart(kind, first_column_repeats):
    cells = RNG.normal(size=(300_000, 2))  # about ten pairs share a hash of 32 bits
    if first_column_repeats:
        cells[:, 0] = np.tile(cells[:3_000, 0], 100)
    picked = np.r_[:300_000, :100]
    assert np.array_equal(find_copies(kind(cells[picked])), picked)


def test_a_few_discrete_columns_merely_coincide():
    assert find_copies(pl.DataFrame(RNG.integers(0, 6, (2_000, 4)))) is None


def test_a_column_that_restates_another_is_no_evidence():
    codes = pl.DataFrame(RNG.integers(0, 8, (1_000, 3)))
    restated = [(pl.all() * factor).name.suffix(str(factor)) for factor in (2, 3, 4)]
    assert find_copies(codes.with_columns(restated)) is None


def test_a_very_common_default_row_is_no_copy_but_others_beside_it_are():
    wide = np.r_[RNG.normal(size=(1_000, 20)), np.zeros((400, 20))]
    labels = find_copies(pl.DataFrame(np.r_[wide, wide[:3]]))
    assert list(labels) == [*range(1_400), 0, 1, 2]


def test_an_oversampled_class_is_copies():
    frame = FLOATS[np.r_[:1_000, np.repeat(np.arange(10), 90)]]
    assert list(find_copies(frame)) == first_equal_row(frame)


def test_one_column_of_sentences_can_hold_copies_and_one_of_long_categories_cannot():
    texts = [f"This is review number {at}, and it is long." for at in range(200)]
    assert list(find_copies(pl.DataFrame({"text": texts + texts[:2]}))[-2:]) == [0, 1]
    assert find_copies(pl.DataFrame({"text": texts[:12] * 15})) is None
