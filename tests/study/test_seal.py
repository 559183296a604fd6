"""The test rows are scored once, and there is no quiet way round."""

import shutil
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import accuracy_score, roc_auc_score

import heldout


def test_the_same_model_replays_and_another_is_refused(cli, study):
    first = cli("test", study.folder, "--json").json
    again = cli("test", study.folder, "--json").json
    assert again == {**first, "replayed": True}
    refused = cli("test", study.folder, "--model", "baseline", "--json")
    assert refused.status == 1
    assert "--reopen" in refused.json["refused"]
    assert study.report().looks == 1


def test_after_reopening_every_output_says_so(cli, study, csv):
    first = study.test()
    study.select("boosting")
    with pytest.raises(heldout.InputError, match="reason"):
        study.test("boosting", reopen=" ")
    second = cli("test", study.folder, "--model", "boosting", "--reopen", "a typo", "--json").json
    assert (second["look"], second["clean"], second["reason"]) == (2, False, "a typo")
    assert second["first"]["metrics"]["roc_auc"] == first["roc_auc"].to_dict()
    outputs = [
        cli("test", study.folder, "--model", "boosting").text,
        cli("test", study.folder, "--model", "linear").text,
        cli("report", study.folder).text,
        cli("run", study.folder, "--models", "linear").text,
        cli("sweep", study.folder, "--model", "linear", "--vary", "max_iter=50,60").text,
        (study.folder / "report.html").read_text(),
    ]
    for output in outputs:
        assert "look 2: no longer a clean test" in output
        assert str(first["roc_auc"]) in output
    assert "look 2: no longer a clean test" in cli("predict", study.folder, csv).err


def held(study):
    return set(study.test_features["usage"])


@pytest.mark.parametrize(
    "change",
    [
        lambda table: table.sample(fraction=1, shuffle=True, seed=1),
        lambda table: table.select(reversed(table.columns)).to_pandas(),
        lambda table: table.with_columns(pl.col("usage", "tenure").cast(pl.Float32)),
        lambda table: table.rename(str.upper),
    ],
    ids=["reordered", "columns reordered", "narrower floats", "capital headers"],
)
def test_the_same_rows_saved_again_are_the_same_test(study, table, change):
    first, before = study.test(), study.test_features["row_id"]
    again = heldout.Study(study.folder, change(table))
    assert again.test_features["row_id"].equals(before)
    again.select("linear")
    replayed = again.test()
    assert replayed.replayed
    assert replayed.metrics == first.metrics


@pytest.mark.parametrize(
    "change",
    [
        lambda table: table.drop("noise"),
        lambda table: table.with_columns(extra=pl.col("usage") ** 2).reverse(),
        lambda table: table.reverse().with_row_index("line").drop("plan"),
        lambda table: table.with_columns(churned=table["churned"].scatter(range(0, 400, 9), "no")),
    ],
    ids=["column removed", "column added", "renumbered", "labels mended"],
)
def test_a_changed_table_keeps_its_parts_and_its_spent_look(study, table, change):
    study.test()
    again = heldout.Study(study.folder, change(table))
    assert held(again) == held(study)
    again.select("linear")
    with pytest.raises(heldout.SealError):
        again.test()
    assert again.test(reopen="the table changed").look == 2


def test_new_rows_join_and_removed_rows_come_back_to_their_parts(study, table, make_table):
    study.test()
    before = held(study)
    heldout.Study(study.folder, table.head(250))
    grown = heldout.Study(study.folder, pl.concat([make_table(200, seed=9), table]))
    assert held(grown) & set(table["usage"]) >= before
    assert len(grown.test_features) == pytest.approx(90, abs=2)
    assert "200 joined by the same rule" in grown.select("linear").news[0]
    with pytest.raises(heldout.SealError):
        grown.test()


def test_new_rows_of_a_known_group_join_its_part(table, make_table, tmp_path):
    def with_shops(frame):
        return frame.with_columns(shop=pl.int_range(pl.len()) % 40)

    old = heldout.Study(tmp_path / "s", with_shops(table), target="churned", group="shop")
    new = heldout.Study(old.folder, pl.concat([with_shops(table), with_shops(make_table(80, 3))]))
    assert set(new.test_features["shop"]) == set(old.test_features["shop"])
    assert not set(new.test_features["shop"]) & set(new.train["shop"])


def test_an_id_keeps_rows_known_when_their_values_change(table, tmp_path):
    named = table.with_row_index("customer")
    old = heldout.Study(tmp_path / "s", named, target="churned", id="customer")
    new = heldout.Study(old.folder, named.with_columns(pl.col("usage") * 100).reverse())
    assert set(new.test_features["customer"]) == set(old.test_features["customer"])


@pytest.mark.parametrize("setting", [{"seed": 3}, {"ratios": "60/10/30"}, {"split": "hash"}])
def test_a_changed_split_is_said_and_counted(study, table, setting):
    study.test()
    used = set(study.train["usage"]) | set(study.validation["usage"])
    again = heldout.Study(study.folder, table, **setting)
    moved = len(
        again.test_features.filter(~pl.col("row_id").is_in(study.test_features["row_id"].implode()))
    )
    assert held(again) & used
    news = " ".join(again.select("linear").news)
    assert f"{moved} rows used for training or choosing moved into the test" in news
    with pytest.raises(heldout.SealError):
        again.test()
    assert again.test(reopen="another split").look == 2


def test_rows_that_cannot_be_recognised_are_said_and_counted(study, table):
    study.test()
    again = heldout.Study(study.folder, table.with_columns(pl.col(pl.Float64).exp()))
    assert "could be recognised" in again.select("linear").news[0]
    with pytest.raises(heldout.SealError):
        again.test()


def test_fresh_rows_are_a_clean_test_once(study, table, make_table):
    study.test()
    study.select("boosting")
    fresh = make_table(150, seed=4)
    opinion = study.test("boosting", data=pl.concat([fresh, table.head(30)]))
    assert (opinion.look, opinion.warning, opinion.score.rows) == (1, None, 150)
    assert "Left out 30 rows" in repr(opinion)
    truth = fresh["churned"] == "yes"
    assert opinion["roc_auc"].value == pytest.approx(
        roc_auc_score(truth, study.model.predict_proba(fresh)[:, 1])
    )

    assert study.test("boosting", data=fresh.reverse()).replayed
    for used in (fresh, fresh.head(100), table):
        with pytest.raises(heldout.SealError):
            study.test("linear", data=used)
    assert study.test("linear", data=pl.concat([fresh, make_table(40, 5)])).score.rows == 40
    assert study.test("linear", data=fresh, reopen="curious").look == 2


def test_fresh_rows_leave_the_seal_whole_and_never_join_the_test(study, table, make_table):
    fresh = make_table(150, seed=4)
    study.test(data=fresh)
    grown = heldout.Study(study.folder, pl.concat([table, fresh]))
    assert grown.test_features["row_id"].equals(study.test_features["row_id"])
    grown.select("linear")
    assert grown.test().look == 1


def test_fresh_rows_of_a_trained_group_are_left_out(make_table, tmp_path):
    def shops(frame, first):
        return frame.with_columns(shop=first + pl.int_range(pl.len()) % 40)

    study = heldout.Study(tmp_path / "s", shops(make_table(), 0), target="churned", group="shop")
    study.select("linear")
    fresh, seen = shops(make_table(200, 1), 20), {*study.train["shop"], *study.validation["shop"]}
    assert study.test(data=fresh).score.rows == sum(it not in seen for it in fresh["shop"])


def test_fresh_rows_that_cannot_be_told_from_old_ones_count_as_a_look(make_table, tmp_path):
    def coarse(frame):
        return frame.select("plan", "churned", high=pl.col("usage") > 0)

    study = heldout.Study(tmp_path / "s", coarse(make_table()), target="churned")
    study.select("linear")
    with pytest.raises(heldout.SealError, match="cannot show whether"):
        study.test(data=coarse(make_table(100, 1)))
    counted = study.test(data=coarse(make_table(100, 1)), reopen="no ids")
    assert "counts as a look" in counted.to_dict()["doubts"][0]
    assert study.report().looks == 1

    named = coarse(make_table(500)).with_row_index("customer")
    study = heldout.Study(tmp_path / "named", named.head(400), target="churned")
    study.select("linear")
    assert study.test(data=named.tail(150)).score.rows == 100
    assert study.report().looks == 0


@pytest.mark.parametrize(
    "disguise",
    [
        lambda table: table.with_columns(pl.col("usage", "tenure", "noise").round(3)),
        lambda table: table.with_columns(pl.col("usage", "tenure", "noise").cast(pl.Float32)),
        lambda table: table.with_columns(pl.col("customer") + 1000),
        lambda table: table.with_columns(pl.col("customer").reverse()),
    ],
    ids=["rounded", "narrower floats", "new ids", "ids dealt afresh"],
)
@pytest.mark.parametrize("id", [None, "customer"])
def test_old_rows_in_disguise_are_not_fresh(table, make_table, tmp_path, disguise, id):
    named = table.with_row_index("customer")
    study = heldout.Study(tmp_path / "s", named, target="churned", id=id)
    study.select("linear")
    new = make_table(100, seed=7).with_row_index("customer", offset=5000)
    offered = pl.concat([disguise(named), new], how="vertical_relaxed")
    assert study.test(data=offered).score.rows == 100


def test_ids_that_start_again_do_not_make_rows_old_or_move_them(table, make_table, tmp_path):
    study = heldout.Study(tmp_path / "s", table.with_row_index("n"), target="churned", id="n")
    study.select("linear")
    assert study.test(data=make_table(100, 7).with_row_index("n")).score.rows == 100
    before = held(study)
    assert held(heldout.Study(study.folder, table.reverse().with_row_index("n"))) == before


def test_fresh_rows_with_other_spellings_of_the_classes_are_refused(study, make_table):
    with pytest.raises(heldout.InputError, match="Spell them alike"):
        study.test(data=make_table(50, 3).with_columns(pl.col("churned").str.to_titlecase()))


@pytest.mark.parametrize("by_flag", [True, False])
def test_copies_that_a_dropped_column_hid_do_not_cross_the_split(table, tmp_path, by_flag):
    stamps = dict(zip("abcd", np.random.default_rng(0).normal(size=(4, 800)), strict=True))
    twice = pl.concat([table, table]).with_columns(**stamps)
    study = heldout.Study(tmp_path / "s", twice, target="churned")
    assert len(held(study) & set(study.train["usage"])) > 30
    answer = {"drop": list(stamps)} if by_flag else {"data": twice.drop(stamps)}
    study = heldout.Study(study.folder, **answer)
    pairs = [set(it.select("usage", "tenure").rows()) for it in (study.test_features, study.train)]
    assert not pairs[0] & pairs[1]
    assert "copy earlier ones" in study.report().news[0]


def test_an_old_test_is_not_passed_off_as_the_new_leaders(study):
    test, before = study.test(), study.report()
    after = study.select("linear", drop="noise")
    assert (test.record.key in before.keys, test.record.key in after.keys) == (True, False)
    said = ["no longer stands" in " ".join(repr(report).split()) for report in (before, after)]
    assert said == [False, True]


def test_a_bare_score_needs_an_agreed_positive_class(penguins, tmp_path):
    study = heldout.Study(tmp_path / "s", penguins, target="sex")
    rows = study.test_features
    with pytest.raises(heldout.InputError, match="probability_female"):
        study.test(predictions=rows.select("row_id", score="body_mass_g"))


def test_a_moved_study_still_works(cli, study, csv):
    first = study.test()
    shutil.move(study.folder, "elsewhere")
    assert heldout.Study("elsewhere").test().metrics == first.metrics
    assert cli("predict", "elsewhere", csv).out.count("\n") == 401


@pytest.fixture
def sealed(cli, table):
    """Test rows with a model's outputs and, for checking, the truth that their file lacks."""
    table.with_columns(churned=table["churned"].scatter([0, 5], None)).write_csv("churn.csv")
    ran = cli("split", "churn.csv", "--target", "churned", "--out", "parts", "--seal", "--json")
    test = pl.read_csv("parts/test.csv")
    assert (ran.status, len(test)) == (0, ran.json["sizes"]["test"])
    assert "churned" not in test
    assert "churned" in pl.read_csv("parts/validation.csv")
    chance = 1 / (1 + (pl.col("tenure") - pl.col("usage") + 1).exp())
    called = pl.when(chance > 0.5).then(pl.lit("yes")).otherwise(pl.lit("no"))
    known = test.join(table.select("usage", "tenure", "churned"), on=["usage", "tenure"])
    return known.select("row_id", "churned", yes=chance, no=1 - chance, prediction=called)


@pytest.mark.parametrize("columns", [["prediction"], ["yes"], ["no", "yes", "prediction"]])
def test_predictions_made_elsewhere_are_joined_by_id_and_scored_once(cli, sealed, columns):
    sealed.select("row_id", *columns).reverse().write_csv("net.csv")
    tested = cli("test", "parts", "--predictions", "net.csv", "--json").json
    metrics = {name: it["value"] for name, it in tested["metrics"].items()}
    assert (tested["model"], tested["look"]) == ("net", 1)
    assert metrics["accuracy"] == accuracy_score(sealed["churned"], sealed["prediction"])
    if "yes" in columns:
        assert metrics["roc_auc"] == pytest.approx(
            roc_auc_score(sealed["churned"] == "yes", sealed["yes"])
        )
    sealed.select("row_id", *columns).write_csv("same.csv")
    assert cli("test", "parts", "--predictions", "same.csv", "--json").json["replayed"]
    sealed.select("row_id", score=pl.col("yes") / 2).write_csv("other.csv")
    assert cli("test", "parts", "--predictions", "other.csv").status == 1
    assert cli("report", "parts").status == 0


@pytest.mark.parametrize(
    ("spoil", "said"),
    [
        (lambda rows: rows.head(-2), "lacks 2 ids"),
        (lambda rows: pl.concat([rows, rows.head(1)]), "repeats 1 id"),
        (
            lambda rows: pl.concat([rows, rows.head(1).with_columns(row_id=pl.lit("x"))]),
            "adds 1 id",
        ),
        (lambda rows: rows.drop("row_id"), "row_id"),
        (lambda rows: rows.with_columns(prediction=pl.lit("maybe")), "`maybe`"),
        (lambda rows: rows.with_columns(yes=rows["yes"].scatter(3, np.nan)), "missing"),
        (lambda rows: rows.select("row_id", a="yes", b="yes"), "--prediction"),
        (lambda rows: rows.select("row_id", no="yes"), "`yes`"),
    ],
)
def test_a_faulty_file_does_not_spend_the_look(cli, sealed, spoil, said):
    spoil(sealed.select("row_id", "prediction", "yes")).write_csv("net.csv")
    ran = cli("test", "parts", "--predictions", "net.csv")
    assert ran.status == 2
    assert said in ran.err
    assert heldout.Study("parts").report().looks == 0


def test_sealing_never_wipes_a_study(cli, sealed):
    before = {it: it.read_bytes() for it in Path("parts").iterdir()}
    for extra in ([], ["--force"]):
        assert (
            cli(
                "split", "churn.csv", "--target", "churned", "--out", "parts", "--seal", *extra
            ).status
            == 2
        )
    assert {it: it.read_bytes() for it in Path("parts").iterdir()} == before


def test_outside_probabilities_match_classes_by_name(penguins, tmp_path):
    frame = pl.read_csv(penguins, null_values="NA").with_row_index("bird")
    study = heldout.Study(tmp_path / "s", frame, target="species", id="bird")
    truth = study.test_features.select("bird").join(frame, on="bird")
    chances = {
        f"P_{name.upper()}": np.where(truth["species"] == name, 0.8, 0.1)
        for name in ["Gentoo", "Adelie", "Chinstrap"]
    }
    result = study.test(predictions={"bird": truth["bird"], **chances})
    assert result["log_loss"].value == pytest.approx(-np.log(0.8))


def test_a_saved_index_is_not_taken_for_a_classs_scores(cli, table):
    study = heldout.Study(
        "s", table.with_columns((pl.col("churned") == "yes").cast(int)), target="churned"
    )
    answers = study.test_features.select("row_id", score=pl.col("usage") - pl.col("tenure"))
    answers.to_pandas().to_csv("net.csv")  # its nameless first column is read as `column_1`
    tested = cli("test", "s", "--predictions", "net.csv", "--json").json
    assert tested["metrics"]["roc_auc"]["value"] > 0.7
    assert "Read predictions from `score`" in " ".join(tested["notes"])


def test_old_rows_in_other_units_are_not_fresh(study, table, make_table):
    mixed = pl.concat([table, make_table(150, seed=9)])
    opinion = study.test(data=mixed.with_columns(pl.col("noise", "tenure") * 2.54 + 0.00001))
    assert 140 <= opinion.score.rows <= 150


def test_a_test_of_one_class_is_announced_and_costs_no_look(table, tmp_path):
    late = pl.int_range(pl.len()) >= 300
    dated = table.with_columns(
        day=pl.int_range(pl.len()), churned=pl.when(late).then(pl.lit("no")).otherwise("churned")
    )
    study = heldout.Study(tmp_path / "s", dated, target="churned", time="day", drop="day")
    assert "Every test row is `no`" in repr(study.select("linear"))
    with pytest.raises(heldout.InputError, match="not spent"):
        study.test()
    assert study.select("linear", metric="accuracy").looks == 0
    assert study.test().look == 1


def test_a_saved_index_beside_the_only_column_of_predictions(study):
    rows = study.test_features
    called = rows.select("row_id", mine=pl.lit("yes")).with_row_index("column_1")
    assert study.test(predictions=called)["recall"].value == 1


def test_a_dropped_copy_of_the_target_stays_out_of_the_test_rows(cli, table):
    table.with_columns(again="churned").write_ndjson("churn.jsonl")
    cli("split", "churn.jsonl", "--target", "churned", "--drop", "again", "--out", "s", "--seal")
    assert "again" in pl.read_ndjson("s/train.jsonl")
    for rows in (pl.read_ndjson("s/test.jsonl"), heldout.Study("s").test_features):
        assert set(rows.columns) == {"usage", "tenure", "noise", "plan", "row_id"}


def test_next_years_days_are_fresh_though_their_calendar_is_the_same(tmp_path):
    def year(seed):
        warmth, noise = np.random.default_rng(seed).normal(size=(2, 336))
        month, day = np.divmod(np.arange(336), 28)
        return pl.DataFrame({"m": month, "d": day, "warmth": warmth, "y": warmth + noise > 0})

    study = heldout.Study(tmp_path / "s", year(0), target="y", accept="warmth", split="random")
    study.select("linear")
    assert study.test(data=year(1)).score.rows == 336
    again = heldout.Study(study.folder, year(0).with_columns(extra=pl.col("warmth") ** 2))
    assert again.test_features["row_id"].equals(study.test_features["row_id"])
