"""Later tables are read as the study's own was, whatever else is in them."""

import csv
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from lightgbm import LGBMRegressor
from polars.testing import assert_frame_equal
from sklearn.linear_model import Ridge
from xgboost import XGBRegressor

import heldout

ROWS = 200


def day(amount):
    return date(2020, 1, 1) + timedelta(int(amount))


# Each spells a whole number from 1 to 2,999, in a way that a lone cell leaves open.
SPELLINGS = {
    "thousands": lambda n: f"{n:,}".replace(",", ".") + ",5" * (n % 7 == 0),
    "decimals": lambda n: f"{n / 1000:.3f}".replace(".", ","),
    "per cent": lambda n: f"{n // 30}%",
    "unit": lambda n: f"{n} kg",
    "debit": lambda n: f"({n})" if n % 2 else str(n),
    "code": lambda n: f"{n // 300 * 2252:05}",
    "day first": lambda n: f"{day(n):%d/%m/%Y}",
    "month first": lambda n: f"{day(n):%m/%d/%Y}",
    "six digits": lambda n: f"{day(n):%y%m%d}",
    "stray word": lambda n: "unknown" if n % 60 == 0 else str(n),
    "truth": lambda n: "TRUE" if n > 1500 else "false",
    "mostly codes": lambda n: ["1", "2", "x", "y", "1.50"][n % 5],
}


def write(path, rows, separator="\t", encoding="utf-8"):
    with Path(path).open("w", newline="", encoding=encoding) as file:
        csv.writer(file, delimiter=separator).writerows(rows)
    return path


@pytest.fixture
def trained(tmp_path):
    """A tested study of one spelt column, and its rows with their header."""

    def trained(spell, separator="\t", encoding="utf-8", **reading):
        random = np.random.default_rng(0)
        amounts = random.integers(1, 3000, ROWS).tolist()
        rows = [("x date", "z", "y")] + [
            (spell(n), random.integers(900), n + random.integers(3000)) for n in amounts
        ]
        path = write(tmp_path / "t.csv", rows, separator, encoding)
        options = heldout.ReadOptions(encoding=None if encoding == "utf-8" else encoding, **reading)
        study = heldout.Study(
            tmp_path / "s", path, target="y", accept=["x date"], split="random", reading=options
        )
        study.select("linear")
        study.test("linear")
        return heldout.Study(study.folder), rows

    return trained


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_row_predicts_the_same_alone_as_in_a_batch(trained, tmp_path, spelling):
    study, (header, *rows) = trained(SPELLINGS[spelling])
    whole = study.predict(tmp_path / "t.csv")["prediction"].to_numpy()
    stored = study.predict(pl.concat([study.train, study.validation]))["prediction"].to_numpy()
    assert np.isclose(stored[:, None], whole).any(axis=1).all()
    random = np.random.default_rng(1)
    for size in [1] * 25 + [2, 7]:
        some = random.choice(ROWS, size, replace=False)
        path = write(tmp_path / "some.csv", [header, *(rows[at] for at in some)])
        reading = heldout.ReadOptions(header_line=1, extra_rows="keep")
        assert study.predict(path, reading=reading)["prediction"].to_numpy() == pytest.approx(
            whole[some]
        )


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("source", ["frame", "file"])
def test_a_frame_predicts_the_same_as_its_csv(tmp_path, seed, source):
    random = np.random.default_rng(seed)
    amounts = random.integers(0, 2000, ROWS)
    table = pl.DataFrame(
        {
            "y": amounts + random.normal(0, 2000, ROWS),
            "float": (amounts / 1000 + random.random(ROWS)).round(3),
            "narrow": random.random(ROWS).astype(np.float32),
            "code": random.choice(["007", "012", "100"], ROWS),
            "word": random.choice(["NA", "?", "none", "a", " b ", "1"], ROWS),
            "flag": random.random(ROWS) < 0.5,
            "day": [day(n) for n in random.integers(0, 9000, ROWS)],
        }
    )
    table.write_csv(path := tmp_path / "t.csv")
    study = heldout.Study(
        tmp_path / "s", table if source == "frame" else path, target="y", split="random"
    )
    study.select("linear")
    model = study.load_model() if seed % 2 else (study.test("linear"), study.model)[1]
    for rows in (table, *(table.sample(size, seed=seed) for size in (1, 1, 3))):
        rows.write_csv(path := tmp_path / "some.csv")
        for other in (path, rows.to_pandas(), pd.read_csv(path, keep_default_na=False)):
            assert model.predict(other) == pytest.approx(model.predict(rows), rel=1e-5)


@pytest.mark.parametrize(
    ("spelling", "cell", "separator"),
    [
        ("per cent", "25", "\t"),
        ("unit", "25 lb", "\t"),
        ("debit", "25%", "\t"),
        ("thousands", "2.5", "\t"),
        ("thousands", "7.078", ","),
        ("day first", "12/25/2021", "\t"),
        ("day first", "2021-03-04 10:00+02:00", "\t"),
        ("truth", "2", "\t"),
        ("stray word", "many", "\t"),
    ],
)
def test_a_contradiction_is_refused_before_the_look(trained, tmp_path, spelling, cell, separator):
    study, (header, *_) = trained(SPELLINGS[spelling])
    path = write(tmp_path / "new.csv", [header, ("", 1, 2), (cell, 3, 4)], separator)
    for use in (study.predict, lambda data, **more: study.test("linear", data=data, **more)):
        with pytest.raises(heldout.InputError, match=r"`x date`.*line 3"):
            use(path, reading=heldout.ReadOptions(header_line=1, extra_rows="keep"))
    assert len(study.report().tests) == 1


def test_a_frame_of_per_cents_without_their_sign_is_refused(trained):
    study, _ = trained(SPELLINGS["per cent"])
    assert_frame_equal(*(study.predict({"x date": [x], "z": [1]}) for x in (0.25, "25%")))
    with pytest.raises(heldout.InputError, match=r"`x date`.*row 1"):
        study.predict({"x date": [25], "z": [1]})


def test_codes_get_their_zeros_back(trained, tmp_path):
    study, (header, *_) = trained(SPELLINGS["code"])
    path, said = write(tmp_path / "new.csv", [header, ("2252", 1, 2)]), []
    right = study.predict({"x date": ["02252"], "z": [1]})
    assert_frame_equal(study.predict(path, tell=said.append), right)
    assert_frame_equal(study.predict({"x date": [2252.0], "z": [1]}), right)
    assert "`02252`" in said[-1]


def test_a_file_of_another_kind_may_show_its_own_decimal_mark(trained, tmp_path):
    study, (header, *_) = trained(SPELLINGS["decimals"], ";")
    path = write(tmp_path / "new.csv", [header, ("2.5", 1, 2), ("1.250", 1, 2)], ",")
    assert_frame_equal(study.predict(path), study.predict({"x date": [2.5, 1.25], "z": [1, 1]}))


@pytest.mark.parametrize("later", ["cp1251", "utf-8"])
def test_the_encoding_is_remembered(trained, tmp_path, later):
    study, rows = trained(lambda n: "высокий" if n > 1500 else "низкий", encoding="cp1251")
    path = write(tmp_path / "new.csv", rows, encoding=later)
    assert_frame_equal(study.predict(path), study.predict(tmp_path / "t.csv"))
    assert study.predict(path)["prediction"].std() > 500


def test_options_for_reading_add_up(cli, tmp_path):
    rows = [(f"{n % 9 + 1},{n:03}", -999 if n % 10 == 0 else n, n % 3, n % 7) for n in range(100)]
    write(tmp_path / "d.csv", [("a", "b", "c", "y"), *rows], ";")
    start = ["run", "d.csv", "--target", "y", "--study", "s", "--models", "linear"]
    assert cli(*start, "--missing=-999", "--decimal", "comma").status != 2
    assert cli(*start, "--as-text", "c").status != 2
    train = heldout.Study("s").train
    assert (train["a"].max() < 10, train["b"].min() > 0, train["c"].dtype) == (
        True,
        True,
        pl.String,
    )


def test_kept_cells_are_copied_as_they_are(cli, study, tmp_path):
    header = ["usage", "tenure", "noise", "plan", "version", "phone", "prediction", "number"]
    rows = [
        [1, 2, 3, "pro", "1.10", "+4412345", "mine", 1],
        [1, 2, 3, "pro", "1.1", "007", "NA", 2],
    ]
    write(tmp_path / "new.csv", [header, *rows], ",")
    ran = cli("predict", study.folder, "new.csv", *(f"--keep={name}" for name in header[4:]))
    printed = list(csv.reader(ran.out.splitlines()))
    assert printed[0][:5] == ["version", "phone", "input_prediction", "number", "prediction"]
    assert [row[:4] for row in printed[1:]] == [list(map(str, row[4:])) for row in rows]


@pytest.mark.parametrize("classes", [("+", "-"), ("1.1", "1.10"), ("=a", "@b")])
def test_odd_classes_stay_apart_and_come_back_from_predict(cli, table, classes):
    table.with_columns(pl.col("churned").replace(["yes", "no"], classes)).write_csv("t.csv")
    cli("split", "t.csv", "--target", "churned", "--out", "s", "--seal")
    assert set(cli("run", "s", "--models", "linear", "--json").json["classes"]) == set(classes)
    cli("predict", "s", "s/test.csv", "--keep", "row_id", "--out", "p.csv")
    ran = cli("test", "s", "--predictions", "p.csv", "--json")
    assert ran.status == 0, ran.err
    assert ran.json["metrics"]["accuracy"]["value"] > 0.7


def test_score_keeps_such_classes_apart_where_a_column_has_only_one(cli):
    pl.DataFrame({"y": ["1.1", "1.10"] * 9 + ["1.10"] * 2, "p": "1.10"}).write_csv("t.csv")
    ran = cli("score", "t.csv", "--truth", "y", "--prediction", "p", "--json")
    assert ran.json["metrics"]["accuracy"]["value"] == 11 / 20


def test_predict_prints_no_escape_code(cli, table):
    table.with_columns(pl.col("churned").replace("yes", "\x1b[2Jyes")).write_csv("t.csv")
    cli("run", "t.csv", "--target", "churned", "--study", "s", "--models", "linear")
    out = cli("predict", "s", "t.csv").out
    assert "\x1b" not in out and "[2Jyes" in out


@pytest.fixture
def shops():
    """The shop's number says nothing of its level, and one declared month has a single row."""
    random = np.random.default_rng(0)
    shop, months = random.integers(0, 8, 400), ["Mar-2018", "Jan-2019", "Feb-2017", "May-2020"]
    month = np.append(random.choice(months[:3], 399), months[3])
    return pd.DataFrame(
        {
            "shop": pd.Categorical(shop),
            "month": pd.Categorical(month, months, ordered=True),
            "x": random.normal(size=400),
            "y": shop % 2 * 3 + random.normal(size=400),
        }
    )


def test_whole_numbers_that_are_categories_are_not_fitted_as_amounts(shops, tmp_path):
    study = heldout.Study(tmp_path / "s", shops, target="y")
    assert study.select("linear").comparison["linear"].estimate.value < 1.1
    assert study.test()["rmse"].value < 1.2


def test_declared_levels_reach_a_model_in_their_order(shops, tmp_path):
    seen = set()

    class Watcher(Ridge):
        def fit(self, X, y):
            seen.add((X["shop"].dtype, tuple(X["month"].cat.categories), X["month"].cat.ordered))
            return super().fit(X[["x"]], y)

        def predict(self, X):
            return super().predict(X[["x"]])

    heldout.Study(tmp_path / "s", shops, target="y").select(Watcher())
    assert seen == {(shops["shop"].dtype, tuple(shops["month"].cat.categories), True)}


@pytest.mark.parametrize("library", ["pandas", "polars"])
@pytest.mark.parametrize(
    "model",
    [
        LGBMRegressor(verbose=-1, n_estimators=30),
        XGBRegressor(enable_categorical=True, n_estimators=10),
    ],
)
def test_boosting_libraries_take_categories_as_they_are(shops, tmp_path, model, library):
    table = shops if library == "pandas" else pl.from_pandas(shops.astype({"shop": int}))
    study = heldout.Study(tmp_path / "s", table, target="y")
    report = study.select({"own": model})
    assert (report.failures, report.encoded) == ({}, {})
    assert study.test("own")["rmse"].value < 1.4
    assert len(study.predict({"shop": [99], "month": ["Dec-2030"], "x": [0.0]})) == 1


def test_a_retry_on_encoded_columns_shows_its_cause(table, tmp_path):
    study = heldout.Study(tmp_path / "s", table, target="usage")
    study.select({"own": LGBMRegressor(verbose=-1, n_estimators=5)})
    assert "ValueError" in str(heldout.Study(study.folder).report())


@pytest.mark.parametrize("period", ["M", "Q", "D"])
def test_an_index_of_periods_is_time(tmp_path, period):
    random, index = np.random.default_rng(0), pd.period_range("1950", periods=300, freq=period)
    table = pd.DataFrame(
        {"x": random.normal(size=300), "y": random.normal(size=300).cumsum()}, index
    )
    assert heldout.audit(table, target="y").time == "index"
