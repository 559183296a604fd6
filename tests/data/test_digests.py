from datetime import date

import numpy as np
import polars as pl

from heldout.data.digests import row_digests
from heldout.files.load import load
from heldout.stats.codes import mix

FRAME = pl.DataFrame(
    {
        "n": [1, -2, None, 0],
        "x": [0.1, 2.0, 1 / 3, None],
        "text": ["é", "007", None, "a b"],
        "flag": [True, False, None, True],
        "day": [date(2024, 2, 29), None, date(1960, 1, 1), date(2024, 3, 1)],
    }
)


def same(a, b):
    return list(row_digests(a)) == list(row_digests(b))


def test_the_mixer_is_splitmix64():
    assert mix(np.zeros(1, np.uint64))[0] == 0xE220A8397B1DCDAF


def test_digests_never_change():
    # Studies on users' disks hold these. Never update them to pass.
    assert row_digests(FRAME).tolist() == [
        9400174504314775804,
        5143109509446724016,
        9195689104229186358,
        16554470254045213592,
    ]


def test_column_order_and_types_do_not_matter():
    assert same(FRAME, FRAME.select(reversed(FRAME.columns)))
    assert same(FRAME, FRAME.cast({"n": pl.Float64, "day": pl.Datetime("ns")}))
    assert same(FRAME, FRAME.cast({"n": pl.Int8}))
    assert same(FRAME, FRAME.cast({"n": pl.String, "x": pl.String}))
    assert same(FRAME.head(2), FRAME.head(2).cast({"x": pl.Float32}))


def test_saving_again_does_not_matter(tmp_path):
    FRAME.write_csv(tmp_path / "again.csv", float_precision=15)
    assert same(FRAME, load(tmp_path / "again.csv").frame)


def test_different_rows_differ():
    texts = ["ab", "ba", "7", "07", "", None, "0", "a" * 2_000_000, "a" * 2_000_001, "x"]
    assert len(set(row_digests(pl.DataFrame({"t": texts})))) == len(texts)
    assert len(set(row_digests(pl.DataFrame({"a": [1, 2], "b": [2, 1]})))) == 2
    assert len(set(row_digests(pl.DataFrame({"id": [10**18, 10**18 + 1]})))) == 2


def test_a_text_does_not_depend_on_its_neighbours():
    frame = pl.DataFrame({"t": [f"row {at} " * 20 for at in range(20_000)]})
    assert list(row_digests(frame)) == list(row_digests(frame.reverse())[::-1])
