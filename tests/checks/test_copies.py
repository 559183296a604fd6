import numpy as np
import polars as pl
import pytest

import heldout
from heldout.data.dataset import Dataset
from heldout.data.roles import Roles

CHANGES = {
    "none": ("duplicates", pl.col("a")),
    "case": ("near_duplicates", pl.col("kind").str.to_uppercase().str.replace(" ", "  ")),
    "jitter": ("near_duplicates", pl.col("a", "b") * 1.001),
}


def design(frame):
    return Dataset.of(frame, Roles(target="y"))


def repeats(finding):
    return finding.evidence[0].repeats, finding.evidence[0].rows


def assert_joined_exactly(labels, originals):
    """The rows after the first 600 are copies of these, and no others are joined."""
    assert np.array_equal(labels[600:], labels[originals])
    assert len(set(labels)) == 600


@pytest.mark.parametrize("change", CHANGES)
def test_copies_behind_an_id_are_kept_together(honest, change, tmp_path):
    code, changed = CHANGES[change]
    frame = pl.concat([honest, honest[:90].with_columns(changed)]).with_row_index("n")
    assert_joined_exactly(design(frame).copies, np.arange(90))
    findings = heldout.Study(tmp_path / "s", frame, target="y").report().findings
    (found,) = [finding for finding in findings if finding.code == code]
    assert (found.status, *repeats(found)) == ("fixed", 90, 690)


@pytest.mark.parametrize("change", CHANGES)
def test_copies_across_files_fail(honest, change):
    code, changed = CHANGES[change]
    test = pl.concat([honest[500:], honest[:25].with_columns(changed)]).drop("y")
    found = heldout.audit(honest[:500], test, target="y")[code]
    assert found.status == "failed"
    assert repeats(found) == (25, 125)


def test_copies_within_one_part_pass(honest):
    train = pl.concat([honest[:500], honest[:100]])
    assert heldout.audit(train, honest[500:], target="y")["duplicates"].status == "passed"


def test_conflicting_targets_are_counted(honest):
    again = honest[:40].with_columns(y=pl.col("y") + (pl.row_index() < 7))
    found = heldout.audit(pl.concat([honest, again]), target="y")["duplicates"]
    assert found.evidence[0].conflicts == 7


@pytest.mark.parametrize(
    ("is_noisy", "copies", "status"),
    [(True, 60, "warning"), (False, 60, "passed"), (False, 250, "passed")],
)
def test_repeats_in_coarse_columns_pass_unless_they_flatter(random, is_noisy, copies, status):
    frame = pl.DataFrame(random.integers(0, 20, (600, 6)), list("abcdef"))
    y = random.random(600) < 0.5 if is_noisy else frame["a"] > 9
    once = frame.with_columns(y=y, a=pl.col("a") > 9)
    found = heldout.audit(pl.concat([once, once[:copies]]), target="y")["duplicates"]
    assert found.status == status
    assert repeats(found) == (copies, 600 + copies)


def test_reworded_texts_are_joined_and_a_shared_footer_joins_nothing(honest, random):
    words = np.char.add("w", random.integers(0, 3_000, (600, 20)).astype(str))
    edited = words[:50].copy()
    edited[:, 7] = "other"
    footer = " sent from my phone please excuse any errors and do not reply to this address" * 3
    texts = [" ".join(row) + footer for row in np.vstack([words, edited])]
    frame = pl.concat([honest, honest[100:150]]).select("y", text=pl.Series(texts))
    assert_joined_exactly(design(frame).copies, np.arange(50))


@pytest.mark.parametrize("seed", range(4))
def test_crowded_or_smooth_rows_are_not_near_copies(seed):
    random = np.random.default_rng(seed)
    line = random.normal(size=2_000)
    for x in (random.normal(size=(2_000, 2)), np.column_stack([line, 2 * line, line**3])):
        assert design(pl.DataFrame(x).with_columns(y=random.normal(size=2_000))).copies is None


def test_one_copy_is_found_far_beyond_the_models_sample(random):
    frame = pl.DataFrame(random.normal(size=(50_000, 3))).with_columns(y=np.arange(50_000) % 2)
    labels = design(pl.concat([frame, frame[31_415]])).copies
    assert labels[-1] == labels[31_415]
    assert len(set(labels)) == 50_000


@pytest.mark.parametrize("change", CHANGES)
def test_the_split_that_the_audit_advises_passes_it(cli, honest, change):
    code, changed = CHANGES[change]
    pl.concat([honest, honest[:300].with_columns(changed)]).write_csv("rows.csv")
    frame = pl.read_csv("rows.csv")
    assert (
        heldout.audit(frame[:600], frame[600:], target="y")[code].remedy.action == "remove_copies"
    )
    cli("split", "rows.csv", "--target", "y", "--out", "parts")
    parts = [f"parts/{part}.csv" for part in ("train", "validation", "test")]
    assert repeats(heldout.audit(*parts, target="y")[code]) == (0, 270)


@pytest.mark.parametrize("as_array", [False, True])
def test_a_long_table_keeps_its_jittered_copies_together(random, as_array):
    rows = random.normal(size=(120_000, 6))
    rows = np.vstack([rows, rows[:6_000] + random.normal(0, 1e-3, (6_000, 6))])
    parts = heldout.split(rows if as_array else pl.DataFrame(rows)).parts
    assert np.mean(parts[:6_000] == parts[-6_000:]) > 0.995


@pytest.mark.parametrize("roles", [{}, {"group": "shop"}, {"id": "shop"}, {"drop": "a"}])
def test_split_and_a_study_give_the_same_parts(honest, random, tmp_path, roles):
    again = honest[:90].with_columns(CHANGES["jitter"][1])
    frame = pl.concat([honest, again]).with_columns(shop=random.integers(0, 400, 690))
    frame = frame if "shop" in roles.values() else frame.drop("shop")
    study = heldout.Study(tmp_path / "s", frame, target="y", **roles)
    assert study.train.equals(heldout.split(frame, target="y", **roles).train)


def test_respelt_copies_are_found_in_a_very_wide_table_of_mixed_columns():
    random = np.random.default_rng(0)
    numbers = {f"x{at}": random.normal(size=40).round(3) for at in range(1_001)}
    rows = pl.DataFrame({**numbers, "kind": ["kind a", "kind b"] * 20})
    table = pl.concat([rows, rows.with_columns(pl.col("kind").str.to_uppercase())])
    parts = heldout.split(table).parts
    assert (parts[:40] == parts[40:]).all()
