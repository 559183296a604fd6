"""What a split must respect, and the two calls through which a study learns it."""

import numpy as np
import polars as pl
import pytest

import heldout
from heldout.checks.survey import about_ids, before_split, under_split
from heldout.data.dataset import Dataset
from heldout.data.roles import Roles
from heldout.files.load import load
from heldout.splits.resampling import Resampling


def surveyed(frame, strategy=None, parts=None, **roles):
    dataset = Dataset.of(load(frame).frame, Roles(target="y", **roles), parts=parts, sealed=True)
    return before_split(dataset, Resampling(split=strategy), enforced=True)


def design(frame, **options):
    """The roles that a study would split by, and its findings by their code."""
    dataset, findings = surveyed(frame, **options)
    return dataset.roles, {finding.code: finding for finding in findings}


def test_an_entity_is_found_without_a_telling_name(visits):
    made, found = design(visits)
    assert (made.group, made.time, found["group_leak"].status) == ("code", None, "fixed")
    (entity,) = found["group_leak"].evidence
    assert (entity.rows, entity.values, entity.fixed) == (600, 60, ("height",))
    assert found["group_leak"].remedy.options == {"split": ("random",)}


def test_dates_typed_as_text_or_as_numbers_are_split_by(drifting):
    compact = drifting.with_columns(pl.col("when").str.replace_all("-", "").cast(pl.Int64))
    for frame in (drifting, compact, drifting.sample(fraction=1, shuffle=True, seed=0)):
        made, found = design(frame)
        assert (made.time, made.group, found["time_leak"].status) == ("when", None, "fixed")


@pytest.mark.parametrize(("table", "code"), [("visits", "group_leak"), ("drifting", "time_leak")])
def test_an_overruled_split_still_warns_with_its_price(request, table, code):
    made, found = design(request.getfixturevalue(table), strategy="random")
    assert (made.group, made.time, found[code].status) == (None, None, "warning")
    assert found[code].effect.leaky > found[code].effect.honest + 0.1


def test_a_named_column_comes_first_and_the_found_one_is_asked_about(visits):
    made, found = design(visits.with_columns(day=pl.row_index()), time="day")
    assert (made.group, made.time, found["group_leak"].status) == (None, "day", "warning")
    assert design(visits, accept=["code"])[1]["group_leak"].status == "passed"


@pytest.mark.parametrize("name", ["neighbourhood", "where"])
def test_an_ordinary_category_is_not_split_by(honest, random, name):
    place = random.integers(0, 12, 600)
    frame = honest.with_columns(
        pl.Series(name, np.array(list("abcdefghijkl"))[place]),
        y=pl.col("y") + random.normal(0, 2, 12)[place],
    )
    assert design(frame)[0].group is None


@pytest.mark.parametrize("name", ["job_ad_id", "class", "model_serial"])
@pytest.mark.parametrize(("traits", "is_split_by"), [("p", False), ("pqrs", True)])
def test_strong_signs_outweigh_a_name_like_a_category(honest, random, name, traits, is_split_by):
    unit = random.permutation(np.arange(600) // 4)
    frame = honest.with_columns(
        pl.Series(name, random.permutation(150)[unit]),
        *(pl.Series(trait, random.normal(size=150)[unit]) for trait in traits),
        y=pl.col("y") + random.normal(0, 5, 150)[unit],
    )
    made, found = design(frame)
    expected = (name, "fixed") if is_split_by else (None, "warning")
    assert (made.group, found["group_leak"].status) == expected


def test_an_amount_is_no_entity(honest, random):
    years = np.sort(random.integers(20, 60, 600))
    made, found = design(honest.with_columns(v=years, y=pl.col("y") + years / 3))
    assert (made.group, found["group_leak"].status) == (None, "passed")


@pytest.mark.parametrize("name", ["date_of_birth", "d2"])
def test_a_birth_date_forces_nothing(honest, random, name):
    days = random.integers(0, 50 * 365, 600)
    born = pl.Series(name, np.datetime64("1950-01-01") + days.astype("m8[D]"))
    assert design(honest.with_columns(born, y=pl.col("y") - days / 2_000))[0].time is None


def test_dates_with_gaps_are_asked_about(drifting):
    made, found = design(drifting.with_columns(pl.when(pl.row_index() % 50 > 0).then("when")))
    assert (made.time, found["time_leak"].status) == (None, "warning")
    assert found["time_leak"].evidence[0].missing == 12


def test_ids_are_kept_from_models_unless_accepted(honest):
    frame = honest.with_row_index("n")
    dataset, finding = about_ids(surveyed(frame)[0], 0, enforced=True)
    assert (dataset.ids, "n" in dataset.features, finding.status) == (("n",), False, "fixed")
    assert finding.remedy.options == {"accept": ("n",)}
    assert "n" in surveyed(frame, accept=("n",))[0].features


def test_a_fixed_split_is_judged_without_its_test_targets(visits, random):
    frame = pl.concat([visits, visits[:60]]).with_row_index("n")
    parts = np.repeat([0, 1, 2], [400, 100, 160])
    changed = frame.with_columns(y=np.where(parts == 2, random.normal(size=660), frame["y"]))
    _, found = design(frame, parts=parts)
    assert found == design(changed, parts=parts)[1]
    assert found["group_leak"].status == found["duplicates"].status == "failed"


def test_inspection_sees_a_leak_and_a_shift_in_the_sealed_rows(labelled):
    is_test = pl.row_index() >= 500
    frame = labelled.with_columns(z=pl.col("y"), b=pl.col("b") + 2 * is_test)
    parts = np.repeat([0, 1, 2], [400, 100, 100])
    dataset = Dataset.of(frame, Roles(target="y"), parts=parts, sealed=True)
    findings, _ = under_split(dataset, 0, enforced=True)
    raised = {(f.code, f.status, f.columns) for f in findings if f.status != "passed"}
    assert raised == {("target_leak", "failed", ("z",)), ("shift", "warning", ("b",))}


def test_the_same_seed_gives_the_same_audit(visits):
    first, second = (heldout.audit(visits, target="y", seed=3).to_dict() for _ in range(2))
    assert first == second


@pytest.mark.parametrize(("own_level", "group"), [(0.6, "v"), (0, None)])
def test_an_entity_that_only_a_stronger_model_would_exploit(own_level, group):
    random = np.random.default_rng(0)
    who, week = np.repeat(np.arange(25), 12), np.tile(np.arange(12), 25)
    traits = {name: random.integers(0, 2, 25)[who] for name in "ab"}
    y = 3 * week + own_level * random.normal(size=25)[who] + random.normal(0, 0.3, 300)
    frame = pl.DataFrame({"v": random.permutation(900)[who], **traits, "week": week, "y": y})
    assert design(frame)[0].group == group


def test_a_study_does_not_ask_about_its_time_column(drifting, tmp_path):
    report = heldout.Study(tmp_path / "s", drifting, target="y", time="when").report()
    assert "when" in report.to_dict()["features"]
    assert all("when" not in it.columns for it in report.open_questions)


def test_a_birth_date_of_a_narrow_span_is_not_taken_for_the_time_of_events(honest, random):
    days = np.sort(random.integers(0, 5 * 365, 600))
    born = pl.Series(np.datetime64("2010-01-01") + days.astype("m8[D]"))
    children = honest.with_columns(y=pl.col("y") - days / 200)
    assert design(children.with_columns(born=born))[1]["time_leak"].status == "passed"
    assert design(children.with_columns(seen=born))[0].time == "seen"


def test_a_leak_does_not_hide_what_an_entity_costs(visits):
    assert design(visits.with_columns(again=pl.col("y") * 2))[0].group == "code"


@pytest.mark.parametrize(
    ("years", "time", "action"), [(10, "year", "was_split"), (5, None, "ask_split")]
)
def test_plain_years_under_a_drift_are_split_by_unless_few(drifting, years, time, action):
    year = 2011 + pl.row_index() * years // pl.len()
    made, found = design(drifting.drop("when").with_columns(year=year))
    assert (made.time, found["time_leak"].remedy.action) == (time, action)
