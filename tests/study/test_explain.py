"""Explanations, slices, costs and ranges in studies."""

import shutil

import numpy as np
import polars as pl
import pytest
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import roc_auc_score

import heldout

ROWS = 2_000


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture
def patients(random):
    """The dose works the other way in one ward, which a linear model cannot see."""
    dose, noise = random.normal(size=(2, ROWS))
    ward = random.choice(["a", "b", "c", "d"], ROWS)
    ill = 2 * dose * np.where(ward == "d", -1, 1) > random.logistic(size=ROWS)
    names = [f"p{at:04}" for at in random.permutation(ROWS)]
    columns = {"name": names, "dose": dose, "noise": noise, "ward": ward}
    return pl.DataFrame({**columns, "sex": random.choice(["f", "m"], ROWS), "ill": ill})


@pytest.fixture
def study(patients, tmp_path):
    return heldout.Study(tmp_path / "s", patients, target="ill", id="name", drop="sex")


def sales(random, rows=ROWS):
    size, noise = random.uniform(0, 3, (2, rows))
    price = np.exp(size) * random.lognormal(0, 0.5, rows)
    return pl.DataFrame({"size": size, "noise": noise, "price": price})


def test_validation_predictions_are_those_of_models_that_never_saw_the_row(study, patients):
    report = study.select({"own": LogisticRegression(), "linear": "linear"}, drop="ward")
    table = study.validation_predictions("own")
    assert table[patients.columns].equals(
        patients.filter(pl.col("name").is_in(table["name"].implode()))
    )
    assert set(table["name"]) == set(patients["name"]) - set(study.test_features["name"])
    x, areas = ["dose", "noise"], []
    for fold in table["fold"].unique():
        rest, own = (table.filter((pl.col("fold") == fold) == held) for held in (False, True))
        said = (
            LogisticRegression()
            .fit(rest[x].to_numpy(), rest["ill"])
            .predict_proba(own[x].to_numpy())
        )
        assert own["probability_true"].to_numpy() == pytest.approx(said[:, 1], abs=1e-4)
        assert (own["prediction"] == (own["probability_true"] > 0.5)).all()
        areas.append(roc_auc_score(own["ill"], said[:, 1]))
    assert report.comparison["own"].estimate.value == pytest.approx(np.mean(areas), abs=1e-3)


def test_a_study_is_explained_without_its_test(study, patients, tmp_path):
    report = study.select("linear")
    result = study.explain()
    assert (result.segments[0].rule, result.segments[0].bias) == ("ward = d", "too extreme")
    assert result.importance[0].columns == ("dose",) and result.searched == (
        "dose",
        "noise",
        "ward",
    )
    assert result.segments == report.explanation.segments and "ward = d" in repr(report)
    worst = study.validation_predictions().sort(abs(pl.col("ill") - pl.col("probability_true")))
    assert [it.id for it in result.mistakes] == worst["name"].reverse().head(20).to_list()
    assert study.report().looks == 0
    assert [patients["name"][it.row - 1] for it in result.mistakes] == [
        it.id for it in result.mistakes
    ]
    page, first = report.to_html().partition("Where not to trust it")[2], result.mistakes[0]
    assert "already known" in page and f">{first.row}<" in page
    assert first.id not in page and first.id in result.to_html()

    is_test = pl.col("name").is_in(study.test_features["name"].implode())
    parts = pl.when(is_test).then(pl.lit("test")).otherwise(pl.lit("train"))

    def explained(folder, ill):
        frame = patients.with_columns(part=parts, ill=ill)
        other = heldout.Study(
            tmp_path / folder, frame, target="ill", id="name", split_column="part"
        )
        other.select("linear")
        return other.explain().to_dict()

    assert explained("a", pl.col("ill")) == explained("b", pl.col("ill") ^ is_test)


def test_importance_agrees_with_scikit_learn_and_joins_like_columns(random, tmp_path):
    a, b, c, noise = random.normal(size=(4, ROWS))
    band = np.array(["low", "mid", "high"])[np.digitize(c, [-0.5, 0.5])]
    frame = pl.DataFrame(
        {"a": a, "b": b, "noise": noise, "y": 2 * a + b + random.normal(size=ROWS)}
    )
    study = heldout.Study(tmp_path / "s", frame, target="y")
    study.select(LinearRegression())
    x, y = frame.drop("y").to_numpy(), frame["y"].to_numpy()
    peer = permutation_importance(
        LinearRegression().fit(x, y), x, y, scoring="neg_root_mean_squared_error", random_state=0
    )
    found = study.explain().importance
    assert [it.columns for it in found] == [("a",), ("b",), ("noise",)]
    assert [it.estimate.value for it in found] == pytest.approx(peer.importances_mean, abs=0.08)
    assert [it.is_clear for it in found] == [True, True, False]

    twins = frame.with_columns(cube=-(a**3) + random.normal(0, 0.1, ROWS), c=c, band=band)
    other = heldout.Study(tmp_path / "twins", twins, target="y")
    assert other.select("linear").rests_on == ("a", "cube", "b")
    assert ("c", "band") in [it.columns for it in other.explain().importance]


class Counted(LogisticRegression):
    fits = 0

    def fit(self, X, y):
        Counted.fits += 1
        return super().fit(X, y)


def test_a_users_model_is_fitted_for_importance_only_on_request_and_once(study):
    report = study.select(Counted(), drop="ward")
    assert report.explanation.importance == () and report.rests_on[0] == "dose"
    assert "not measured" in heldout.Study(study.folder).explain().notes[0]
    first, fits = study.explain().importance, Counted.fits
    assert study.explain().importance == first and Counted.fits == fits
    assert heldout.Study(study.folder).report().explanation.importance == first


def test_a_rare_class_keeps_its_rows_in_a_runs_quick_importance(random, tmp_path):
    x = random.normal(size=(8_000, 40))
    frame = pl.DataFrame(x).with_columns(y=x[:, 7] - 4.5 > random.logistic(size=len(x)))
    study = heldout.Study(tmp_path / "s", frame, target="y")
    report = study.select("linear")
    (quick, *_), (thorough, *_) = report.explanation.importance, study.explain().importance
    assert report.rests_on[0] == "column_7" and quick.is_clear
    assert quick.estimate.n < thorough.estimate.n / 5
    assert quick.estimate.low < thorough.estimate.value < quick.estimate.high


def test_slices_are_remembered_gated_and_no_new_look(study, patients):
    report = study.select("linear", by="WARD", require="roc_auc>=0.6 in every slice")
    (check,) = report.validation.requirements
    assert not report.ok and list(check.failed_slices) == ["d"]
    table = study.validation_predictions().filter(ward="d")
    ward = report.validation.slices[3]
    assert ward.metrics["accuracy"].value == pytest.approx(
        (table["prediction"] == table["ill"]).mean()
    )
    assert [it.name for it in study.explain(by="sex").score.slices] == ["f", "m"]

    assert heldout.Study(study.folder).test().score.by == "ward"
    again = study.test(by=["sex", "ward"])
    assert again.replayed and again.look == 1 and len(again.score.slices) == 8
    held = patients.join(study.test_features[["name"]], on="name").filter(sex="f", ward="a")
    hits = study.predict(held, warn=lambda _: None)["prediction"] == held["ill"]
    assert again.score.slices[0].metrics["accuracy"].value == pytest.approx(hits.mean())
    assert study.select("linear", by="").validation.slices == ()


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"by": "nothing"}, "`nothing`"),
        ({"require": "recall>=0.5 in every slice"}, "needs slices"),
        ({"interval": 0.9}, "an amount"),
    ],
)
def test_a_slip_does_not_spend_the_look(study, given, cause):
    study.select("linear")
    with pytest.raises(heldout.InputError, match=cause):
        study.test(**given)
    assert study.report().looks == 0


def test_too_many_slices_are_not_remembered(study):
    with pytest.raises(heldout.InputError, match="1,000"):
        study.select("linear", by="name")
    assert study.select("linear").validation.slices == ()


def test_fresh_rows_are_sliced_if_they_have_the_column(study, patients, random):
    study.select("linear", by="sex")
    new = patients.head(300).with_columns(
        pl.col("name") + "x", pl.col("dose", "noise") * random.normal(size=300)
    )
    assert sum(it.rows for it in study.test(data=new[:150]).score.slices) == 150
    assert "cannot be sliced" in study.test(data=new[150:].drop("sex")).score.notes[-1]


def test_a_cost_rule_prices_validation_and_the_test(study, patients):
    def cost(said, truth):
        return ((said & ~truth).sum() + 4 * (~said & truth).sum()) / len(truth)

    decision = study.select("linear", threshold="cost=1:4").validation.decision
    table = study.validation_predictions()
    assert decision.cost.value == pytest.approx(cost(table["prediction"], table["ill"]))
    assert decision.everyone.value == pytest.approx(1 - table["ill"].mean())
    tested = study.test(require="cost<=0.01")
    held = patients.join(study.test_features[["name"]], on="name")
    expected = cost(study.predict(held)["prediction"], held["ill"])
    assert tested["cost"].value == pytest.approx(expected) and not tested.ok
    study.select("linear", threshold="cost=1:9")
    assert study.report().test.score.decision.costs == (1, 4)
    assert "flagging" in repr(tested)


def test_models_can_be_ranked_by_their_cost(study):
    with pytest.raises(heldout.InputError, match="cost=1:5"):
        study.select("linear", metric="cost")
    report = study.select(["linear", "boosting"], metric="cost", threshold="cost=2:3")
    assert report.selected == "boosting" and report.beats_baseline
    assert report.comparison["boosting"].estimate.value == report.validation.decision.cost.value
    assert report.comparison["baseline"].estimate.value == report.validation.decision.everyone.value
    assert study.test().lead.high < 0


def test_a_nested_estimate_is_sliced_and_priced(patients, tmp_path):
    study = heldout.Study(tmp_path / "s", patients[:600], target="ill", ratios="100/0")
    gate = "roc_auc>=0.6 in every slice"
    report = study.select("linear", by="ward", threshold="cost=1:2", require=gate)
    (check,) = report.nested.score.requirements
    assert "d" in check.failed_slices and not report.ok
    assert report.nested.score.decision.costs == (1, 2)


def test_weights_reach_importance_and_ranges(random, tmp_path):
    a, b = random.normal(size=(2, 4_000))
    counts = random.random(4_000) < 0.5
    y = np.where(counts, a + random.normal(size=4_000), 5 * b + 10 * random.normal(size=4_000))
    frame = pl.DataFrame({"a": a, "b": b, "w": counts * 1.0, "y": y})
    study = heldout.Study(tmp_path / "s", frame, target="y", weight="w")
    study.select("linear")
    first = study.explain().importance[0]
    assert first.columns == ("a",) and first.estimate.low < 3**0.5 - 1 < first.estimate.high
    table = study.predict(frame, interval=0.9)
    assert (table["high"] - table["low"]).mean() == pytest.approx(2 * 1.645, rel=0.1)


def test_ranges_widen_with_the_prediction_and_hold_in_every_fifth(random, tmp_path):
    study = heldout.Study(tmp_path / "s", sales(random, 4_000), target="price")
    study.select("linear")
    new = sales(random, 10_000)
    table = study.predict(new, interval=0.9).hstack(new).sort("prediction")
    held = table.select(pl.col("price").is_between("low", "high")).to_numpy().reshape(5, -1)
    widths = (table["high"] - table["low"]).to_numpy().reshape(5, -1).mean(axis=1)
    assert 0.86 <= held.mean(axis=1).min() <= held.mean() <= 0.92
    assert widths[-1] > 3 * widths[0] and table["low"].min() >= 0


def test_ranges_take_in_a_common_zero(random, tmp_path):
    frame = sales(random, 14_000).with_columns(pl.col("price") * (random.random(14_000) < 0.7))
    study = heldout.Study(tmp_path / "s", frame[:4_000], target="price")
    study.select("linear")
    table = study.predict(new := frame[4_000:], interval=0.9)
    assert table["low"].max() == 0
    assert (new["price"] <= table["high"]).mean() == pytest.approx(0.9, abs=0.02)


def test_the_test_says_how_often_ranges_held_and_they_outlive_the_split(random, tmp_path):
    frame = sales(random, 1_500).with_row_index("key")
    study = heldout.Study(tmp_path / "s", frame, target="price", id="key")
    study.select("linear")
    rows = frame.join(study.test_features[["key"]], on="key")
    for share in (None, 0.5):
        coverage, table = (
            study.test(interval=share).coverage,
            study.predict(rows, interval=share or 0.9),
        )
        held = rows["price"].is_between(table["low"], table["high"])
        assert coverage.held.value == pytest.approx(held.mean()) and not coverage.is_short
    assert heldout.Study(study.folder, seed=1).predict(rows, interval=0.5).equals(table)
    drifted = sales(random, 300).with_row_index("key", ROWS).with_columns(pl.col("price") * 3)
    study.select("linear")
    assert "too narrow" in repr(study.test(data=drifted))


@pytest.mark.parametrize(("share", "cause"), [(90, "below 1"), (0.9999, "validation rows")])
def test_a_range_that_cannot_be_had_is_refused(random, tmp_path, share, cause):
    study = heldout.Study(tmp_path / "s", sales(random, 300), target="price")
    study.select("linear")
    with pytest.raises(heldout.InputError, match=cause):
        study.predict(sales(random, 3), interval=share)


def test_the_commands(cli, penguins, tmp_path):
    ran = cli(
        "run",
        penguins,
        "--target",
        "body_mass_g",
        "--models",
        "linear",
        "--study",
        "s",
        "--by",
        "sex",
    )
    assert "slices by `sex`" in ran.text
    document = cli("explain", "s", "--json").json
    leading = [name for it in document["importance"] for name in it["columns"]]
    assert cli("report", "s", "--json").json["rests_on"][0] == leading[0]
    assert "What it relies on" in (tmp_path / "s" / "report.html").read_text(encoding="utf-8")
    rows = pl.read_csv(penguins, null_values="NA")
    worst = document["mistakes"][0]
    assert rows["body_mass_g"][int(worst["id"]) - 1] == worst["truth"]
    assert cli("predict", "s", penguins, "--interval", "0.8").out.startswith(
        "prediction,low,high\n"
    )
    assert "90% ranges that `predict` gives held" in cli("test", "s").text
    for line in (["s", "--truth", "sex"], [penguins, "--model", "linear"], [penguins]):
        assert cli("explain", *line).status == 2
    shutil.copy(penguins, next((tmp_path / "s").glob("importance-*")))
    assert cli("explain", "s", "--json").json["importance"] == document["importance"]
