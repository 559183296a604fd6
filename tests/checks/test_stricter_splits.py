"""Rows that belong together in ways that no single column spells out."""

import datetime as dt

import numpy as np
import polars as pl
import pytest

import heldout


def measured(centres, random, spread=0.3):
    noisy = centres + random.normal(0, spread, centres.shape)
    return pl.DataFrame(noisy, [f"x{at}" for at in range(centres.shape[1])])


def recordings(random, subjects=40, takes=15):
    """Each subject has a voice and a class, and the two are unrelated: no score is honest."""
    who = np.repeat(np.arange(subjects), takes)
    label = random.permutation(np.arange(subjects) % 2)
    return who, measured(random.normal(size=(subjects, 8))[who], random).with_columns(y=label[who])


def raised(result):
    return {found.code for found in result.findings if found.status in ("failed", "warning")}


@pytest.mark.parametrize("by_class", [False, True])
def test_recordings_in_consecutive_rows_are_split_into_blocks(random, tmp_path, by_class):
    frame = (
        recordings(random)[1].sort("y", maintain_order=True) if by_class else recordings(random)[1]
    )
    report = heldout.Study(tmp_path / "s", frame, target="y").select("forest")
    (found,) = [it for it in report.findings if it.code == "order_leak"]
    assert (report.split.strategy, found.status) == ("blocks", "fixed")
    assert found.effect.leaky > 0.95
    assert report.comparison["forest"].estimate.value < 0.75


def test_overruling_blocks_puts_the_lower_score_beside_the_headline(random, tmp_path):
    frame = recordings(random)[1]
    report = heldout.Study(tmp_path / "s", frame, target="y", split="random").select("forest")
    (stricter,) = report.to_dict()["stricter_splits"]
    assert stricter["options"] == {"split": "blocks"}
    assert stricter["estimate"]["value"] < 0.75 < 0.95 < report.comparison["forest"].estimate.value
    assert "split='blocks'" in " ".join(repr(report).split()).partition("Task")[0]


def test_a_given_split_that_deals_out_neighbours_fails(random):
    frame = recordings(random)[1]
    dealt, cut = (
        random.choice(["train", "test"], 600, p=[0.8, 0.2]),
        ["train"] * 480 + ["test"] * 120,
    )
    statuses = [
        heldout.audit(frame.with_columns(part=pl.Series(part)), target="y", split_column="part")
        for part in (dealt, cut)
    ]
    assert [result["order_leak"].status for result in statuses] == ["failed", "passed"]


@pytest.mark.parametrize("keys", [["x0"], ["y"], ["y", "x1"], ["kind", "x0"], ["kind", "y"]])
@pytest.mark.parametrize("classes", [False, True])
def test_a_table_that_is_merely_sorted_has_no_order_leak(random, keys, classes):
    kind, size = random.integers(0, 4, 600), random.normal(size=600)
    frame = measured(np.outer(size + kind, np.ones(6)), random, 0.5)
    y = size + kind + random.normal(0, 0.3, 600)
    frame = frame.with_columns(
        kind=pl.Series(list("cadb")).gather(kind), y=y > 1.5 if classes else y
    )
    result = heldout.audit(frame.sort(keys), target="y")
    assert result["order_leak"].status == "passed"


def test_columns_that_follow_the_sort_key_are_no_order_leak(random):
    y, size = np.arange(400) // 200, np.sort(random.normal(size=(2, 200))).ravel()
    frame = measured(np.outer(size, np.ones(5)) + np.outer(y, [0.1, -0.1, 0, 0.1, 0]), random, 0.05)
    result = heldout.audit(frame.with_columns(size=size, y=y), target="y")
    assert result["order_leak"].status == "passed"


@pytest.mark.parametrize(
    "pattern",
    [
        "phon_R01_S{who:02}_{take}",
        "{take}-speaker{who}.wav",
        "P{who}T{take}",
        "{who}_{take}",
        "03-01-{take:02}-02-01-01-{who:02}.wav",
    ],
)
def test_an_entity_is_found_inside_an_id(random, tmp_path, pattern):
    who, frame = recordings(random)
    names = [pattern.format(who=it, take=at % 15) for at, it in enumerate(who)]
    frame = frame.with_columns(file=pl.Series(names), who=who).sample(
        fraction=1, shuffle=True, seed=0
    )
    study = heldout.Study(tmp_path / "s", frame.drop("who"), target="y")
    trained, tested = (
        set(frame.join(it, on="file")["who"]) for it in (study.train, study.test_features)
    )
    assert tested and not trained & tested
    assert "file" not in study.report().state.features


@pytest.mark.parametrize("speakers", [6, 12])
def test_a_few_even_groups_that_each_hold_every_class(random, speakers):
    who, word = np.divmod(np.arange(speakers * 120) % (speakers * 4), 4)
    voices = 1.5 * random.normal(size=(speakers, 1, 8)) + random.normal(size=(speakers, 4, 8))
    frame = measured(voices[who, word] + 0.5 * random.normal(size=(4, 8))[word], random)
    frame = frame.with_columns(v=who, y=word).sample(fraction=1, shuffle=True, seed=0)
    assert heldout.audit(frame, target="y").group == "v"


def test_an_even_category_that_says_nothing_is_no_entity(honest, random):
    frame = honest.with_columns(v=random.permutation(honest.height) % 6)
    assert heldout.audit(frame, target="y")["group_leak"].status == "passed"


@pytest.mark.parametrize(("of_school", "group"), [(0, "pupil"), (1.5, "v")])
def test_of_nested_entities_the_score_picks_the_level(random, of_school, group):
    pupil = np.repeat(np.arange(300), 4)
    school = pupil // 10
    traits = np.hstack([random.normal(size=(300, 2))[pupil], random.normal(size=(30, 3))[school]])
    y = random.normal(size=300)[pupil] + of_school * random.normal(size=30)[school]
    frame = measured(traits, random, 0).with_columns(
        pupil=random.permutation(300)[pupil],
        v=random.permutation(30)[school],
        hours=random.normal(size=1200),
        y=y + random.normal(0, 0.3, 1200),
    )
    assert heldout.audit(frame, target="y").group == group


def wandering(random, steps):
    """A target whose level wanders with time, and a column that tells the time."""
    level = np.convolve(random.normal(size=steps.max() + 1), np.ones(5), "same")[steps]
    x = random.normal(size=len(steps))
    y = x + level + 8 * steps / steps.max() + random.normal(0, 0.3, len(steps))
    return pl.DataFrame({"x": x, "z": random.normal(size=len(steps)), "y": y})


@pytest.mark.parametrize(
    ("time", "columns"),
    [
        ("year", lambda month: {"year": 2001 + month // 12}),
        ("yr", lambda month: {"yr": (94 + month // 12) % 100}),
        ("sale_date", lambda month: {"sale_date": 2001 + month / 12}),
        ("v", lambda month: {"v": (2001 + month // 12) * 100 + month % 12 + 1}),
        ("v", lambda month: {"v": [f"{2001 + it // 12} Q{it % 12 // 3 + 1}" for it in month]}),
        ("year+weekofyear", lambda week: {"year": 2001 + week // 50, "weekofyear": week % 50 + 1}),
        ("Year+Month", lambda month: {"Month": month % 12 + 1, "Year": 2001 + month // 12}),
        (
            "order_year+order_month+order_day",
            lambda month: {
                "order_year": 2001 + month // 12,
                "order_month": [dt.date(2000, it % 12 + 1, 1).strftime("%B") for it in month],
                "order_day": np.arange(len(month)) % 28 + 1,
                "birth_month": np.arange(len(month)) % 12 + 1,
            },
        ),
    ],
)
def test_time_is_found_however_it_is_written(random, tmp_path, time, columns):
    month = random.integers(0, 144, 900)
    frame = wandering(random, month).hstack(pl.DataFrame(columns(month)))
    study = heldout.Study(tmp_path / "s", frame, target="y")
    assert study.report().split.time == time
    months = frame.with_columns(true=month)
    trained, tested = (months.join(it, on="x")["true"] for it in (study.train, study.test_features))
    assert trained.max() < tested.min()


def test_a_counter_in_the_order_of_the_file_is_a_time(random):
    frame = wandering(random, np.arange(400)).with_columns(t=np.arange(400))
    frame = frame.with_columns(z=pl.col("t") + pl.Series(random.normal(0, 20, 400)))
    assert heldout.audit(frame, target="y").time == "t"


def test_a_panel_may_have_several_series_for_each_entity(random):
    shop, item, year = (axis.ravel() for axis in np.mgrid[:30, :3, :10])
    y = 3 * random.normal(size=30)[shop] + item + random.normal(size=900)
    columns = {"shop": [f"s{it}" for it in shop], "item": [f"i{it}" for it in item]}
    assert heldout.audit(columns | {"year": 2010 + year, "y": y}, target="y").time == "year"


def test_the_year_that_a_house_was_built_is_no_time(random):
    built = random.integers(0, 110, 900)
    frame = wandering(random, built).with_columns(year_built=1900 + built)
    assert heldout.audit(frame, target="y")["time_leak"].status == "passed"


def test_a_panel_is_split_by_time_and_asks_about_new_entities(random, tmp_path):
    shop, year = np.divmod(np.arange(16 * 30), 30)
    y = 3 * random.normal(size=40)[shop] + random.normal(0, 0.5, 480)
    frame = pl.DataFrame({"v": [f"k{it}" for it in shop], "year": 1990 + year, "y": y})
    frame = frame.with_columns(x=random.normal(size=480))
    report = heldout.Study(tmp_path / "s", frame, target="y").select("linear")
    assert (report.split.time, report.split.group) == ("year", None)
    assert "v" in report.state.features
    (question,) = report.questions.splits
    assert question.finding.columns == ("v",)
    assert question.estimate.value > 2 * report.comparison["linear"].estimate.value
    answered = heldout.Study(tmp_path / "s", accept="v").report()
    afresh = heldout.Study(tmp_path / "t", frame, target="y", accept="v").report()
    for report in (answered, afresh):
        assert (report.split.time, report.questions.splits) == ("year", ())


@pytest.mark.parametrize("kind", ["class", "quantity"])
def test_a_date_of_the_outcome_is_named_and_not_split_by(random, kind):
    start = np.datetime64("2020-01-01") + random.integers(0, 900, 800).astype("m8[D]")
    wait = random.integers(1, 60, 800)
    frame = pl.DataFrame(
        {
            "closed": start + wait.astype("m8[D]"),
            "opened": start,
            "x": random.normal(size=800),
            "y": wait > 30 if kind == "class" else wait,
        }
    )
    result = heldout.audit(frame.sort("closed"), target="y")
    assert result.time != "closed"
    assert (result["target_leak"].status, result["target_leak"].columns) == ("failed", ("closed",))


def test_a_last_visit_that_ends_with_the_study_is_not_split_by(random):
    left = random.random(600) < 0.5
    day = np.where(left, random.integers(0, 600, 600), random.integers(640, 700, 600))
    seen = np.datetime64("2020-01-01") + day.astype("m8[D]")
    frame = measured(np.zeros((600, 3)), random).with_columns(seen=seen, y=left)
    result = heldout.audit(frame.sort("seen"), target="y")
    assert result.time is None
    assert "seen" in result["target_leak"].columns


@pytest.mark.parametrize("kind", [pl.Int8, pl.Float64])
def test_two_digit_years_wrap_though_some_are_skipped(kind):
    years = pl.Series("year", [90, 92, 94, 96, 98, 2, 4, 6, 8, 10]).cast(kind)
    result = heldout.split(years.to_frame(), time="year", ratios="80/20")
    assert result.test["year"].to_list() == [8, 10]


def test_a_dated_table_with_every_column_accepted_is_not_split_by_time(drifting):
    accepted = drifting.drop("y").columns
    assert heldout.audit(drifting, target="y", accept=accepted).time is None
