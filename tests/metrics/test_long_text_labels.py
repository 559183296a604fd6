"""Text classes in a long file, which are held as codes."""

import numpy as np
import polars as pl
import pytest

import heldout

ROWS = 270_000
random = np.random.default_rng(0)


@pytest.mark.parametrize("kind", ["csv", "parquet"])
@pytest.mark.parametrize("words", [["no", "yes", " yes"], ["ant", "bee", "cow"], ["true", "false"]])
def test_a_long_file_of_text_classes_is_scored_as_its_frame_is(tmp_path, kind, words):
    y, said = (pl.Series(words)[random.integers(len(words), size=ROWS)] for _ in range(2))
    frame = pl.DataFrame({"y": y, "said": said.scatter(ROWS - 1, "late")})
    getattr(frame, f"write_{kind}")(path := tmp_path / f"long.{kind}")
    one, other = (
        heldout.score("y", "said", data=it, by="y", metrics="accuracy") for it in (frame, path)
    )
    assert (one.classes, one.confusion) == (other.classes, other.confusion)
    assert one.slices == other.slices
