"""`compare` by item: layouts, runs, a reference and its gates."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy import stats

import heldout
from heldout import InputError


def pair(both, lost, gained, neither=0):
    old = np.repeat([1, 1, 0, 0], [both, lost, gained, neither])
    return {"old": old, "new": np.repeat([1, 0, 1, 0], [both, lost, gained, neither])}


def gate(models, require="difference>=-0.01", **options):
    return heldout.compare(value=models, against="old", require=require, **options)


def test_every_layout_gives_mcnemars_answer_whatever_the_order_of_rows(cli):
    wide = pl.DataFrame(pair(60, 17, 5, 18)).with_row_index("id")
    long = wide.unpivot(index="id", variable_name="system", value_name="ok")
    long = long.sample(fraction=1, shuffle=True, seed=0)
    wide.write_csv("wide.csv")
    long.write_csv("long.csv")
    long.filter(system="old").write_csv("old.csv")
    long.filter(system="new").cast({"id": pl.Float64, "ok": pl.Boolean}).write_parquet(
        "new.parquet"
    )
    for line in (
        "wide.csv --value old --value new",
        "wide.csv --value * --item id",
        "long.csv --value ok --model system --item id",
        "new.parquet old.csv --value ok --item id",
    ):
        found = cli("compare", *line.split(), "--json").json
        loser = found["models"][1]
        assert (found["best"], loser["name"], loser["verdict"]) == ("old", "new", "worse")
        assert loser["p_value"] == pytest.approx(stats.binomtest(5, 22).pvalue)
    ran = cli("compare", "old.csv", "new.parquet", "--value", "ok")
    assert (ran.status, "never by the order of rows" in ran.err) == (2, True)


def test_files_of_predictions_are_paired_by_item(cli):
    random = np.random.default_rng(0)
    y = random.choice(["cat", "dog", "fox"], 90)
    said = {name: np.where(random.random(90) < 0.7, y, "cat") for name in ("old", "new")}
    for seed, (name, labels) in enumerate(said.items()):
        Path(name).mkdir()
        table = pl.DataFrame({"id": range(90), "y": y, "said": labels})[seed * 2 :]
        table.sample(fraction=1, shuffle=True, seed=seed).write_csv(f"{name}/out.csv")
    line = "old/out.csv new/out.csv --truth y --prediction said --item id --against old --json"
    found = cli("compare", *line.split()).json
    wanted = heldout.compare(y[2:], {name: labels[2:] for name, labels in said.items()})
    assert found["models"] == wanted.to_dict()["models"]
    assert [(it["model"], it["items"]) for it in found["unscored"]] == [("new", ["0", "1"])]
    lost = [str(at) for at in range(2, 90) if said["old"][at] == y[at] != said["new"][at]]
    assert [flip["item"] for flip in found["versus"][0]["flips"]["lost"]] == lost


def test_graded_differences_on_many_items_are_the_paired_t_test():
    random = np.random.default_rng(0)
    old, new = random.beta(2, 2, (2, 5000))
    found = heldout.compare(value={"old": old, "new": new}, against="old").versus[0]
    wanted = stats.ttest_rel(new, old)
    assert found.p_value == pytest.approx(wanted.pvalue, abs=0.02)
    assert (found.difference.low, found.difference.high) == pytest.approx(
        wanted.confidence_interval(), abs=3e-4
    )


def test_a_steady_gain_is_found_in_a_few_groups_but_a_small_loss_is_not_ruled_out():
    random = np.random.default_rng(0)
    old, noise, group = (
        random.uniform(0.3, 0.7, 400),
        random.normal(0, 0.02, 400),
        np.arange(400) // 10,
    )
    assert gate({"old": old, "new": old + 0.15 + noise}, group=group).versus[0].verdict == "better"
    assert gate({"old": old, "new": old + noise}, "difference>=-0.02").ok
    assert not gate({"old": old, "new": old + noise}, "difference>=-0.02", group=group).ok


@pytest.mark.parametrize(
    ("counts", "verdict", "words"),
    [
        ((900, 10, 30), "holds", "holds over the whole interval"),
        ((900, 60, 5), "worse", "the model is worse"),
        ((90, 3, 3), "too_few", "too few to tell"),
        ((30, 0, 0), "too_few", "would pass"),
    ],
)
def test_a_gate_tells_worse_from_too_few(counts, verdict, words):
    result = gate(pair(*counts))
    assert (result.ok, result.requirements[0].verdict) == (verdict == "holds", verdict)
    assert words in " ".join(str(result).split())
    assert (result.versus[0].flips.worse, result.versus[0].flips.better) == counts[1:]


@pytest.mark.parametrize(("counts", "end"), [((94, 3, 3), "holds"), ((90, 7, 3), "worse")])
def test_the_items_named_would_settle_a_gate(counts, end):
    needed = gate(pair(*counts)).requirements[0].rows_to_settle
    verdicts = [
        gate(pair(*np.multiply(counts, needed // share))).requirements[0].verdict
        for share in (100, 400)
    ]
    assert verdicts == [end, "too_few"]


def test_above_zero_is_better_for_losses_too():
    random = np.random.default_rng(0)
    y, noise = random.normal(size=(2, 300))
    errors = {"old": abs(noise), "new": abs(noise) / 2}
    of_values = gate(errors, "difference>0", lower_is_better=True)
    said = {name: y + error for name, error in errors.items()}
    of_amounts = heldout.compare(y, said, metric="mae", against="old", require="difference>0")
    for result in (of_values, of_amounts):
        assert result.ok
        assert result.versus[0].difference.value == pytest.approx(abs(noise).mean() / 2)
        assert result.versus[0].flips.gained[0].item == f"row {abs(noise).argmax() + 1}"


def test_slices_allow_for_their_number():
    models = pair(30, 9, 1)
    models = {name: np.append(values, np.ones(160)) for name, values in models.items()}
    result = gate(models, "difference>=-0.1", by={"task": np.arange(200) // 40})
    first = result.versus[0].slices[0]
    assert first.p_value == pytest.approx(5 * stats.binomtest(1, 10).pvalue)
    assert (first.verdict, result.ok) == ("tied", True)
    each = gate(models, "difference>=-0.15 in every slice", by={"task": np.arange(200) // 40})
    assert [*each.requirements[0].failed_slices] == ["0"]


def test_missing_items_never_make_a_gate_easier():
    def lacking(name, **options):
        tables = {it: pl.DataFrame({"id": range(500), "ok": 1}) for it in ("old", "new")}
        tables[name] = tables[name][50:]
        return gate("ok", "difference>=-0.02", data=tables, item="id", **options)

    result = lacking("new")
    assert (result.rows, result.ok, result.requirements[0].verdict) == (450, False, "unscored")
    assert result.unscored[0].items == tuple(map(str, range(50)))
    assert lacking("new", unscored="skip").ok
    assert lacking("new", unscored="worst").versus[0].difference.value == pytest.approx(-0.1)
    assert lacking("old", unscored="worst").versus[0].difference.value == 0


def test_other_requirements_are_on_each_model_but_the_reference():
    result = gate(pair(50, 0, 50), "mean>=0.9")
    assert [(it.model, it.holds) for it in result.requirements] == [("new", True)]
    assert not heldout.compare(value=pair(50, 0, 50), require="mean>=0.9").ok


def seeds(random, items=1000, runs=3):
    margins = 1 + random.normal(size=items) + random.normal(size=(2, runs, 1)) * 0.3
    model, run, item = np.indices(margins.shape).reshape(3, -1)
    return {"value": margins.ravel() > 0, "model": model, "run": run, "item": item}


def test_equal_methods_with_noisy_seeds_tie():
    random = np.random.default_rng(0)
    tables = [seeds(random) for _ in range(150)]

    def differing(**options):
        return np.mean(
            [heldout.compare(**it | options).models[1].verdict != "tied" for it in tables]
        )

    assert differing() <= 0.05
    assert differing(run=None) > 0.5


def test_on_many_items_runs_are_welchs_test_and_more_are_asked_for():
    shares = {"old": [0.60, 0.66, 0.63], "new": [0.70, 0.62, 0.69]}
    table = {
        f"{name}_{at}": np.arange(50_000) < share * 50_000
        for name, own in shares.items()
        for at, share in enumerate(own)
    }
    tie = heldout.compare(data=table, value=["old_*", "new_*"], run="*")["old"]
    wanted = stats.ttest_ind(*shares.values(), equal_var=False).pvalue
    assert tie.p_value == pytest.approx(wanted, rel=0.01)
    assert tie.runs_to_settle > 3


def test_two_seeds_are_not_two_classes(cli):
    random = np.random.default_rng(0)
    y = random.integers(2, size=200)
    names = ["old_0", "old_1", "new_0", "new_1"]
    table = pl.DataFrame({"y": y} | {it: random.random(200) * 0.7 + y * 0.3 for it in names})
    table.write_csv("wide.csv")
    long = table.with_row_index("id").unpivot(index=["id", "y"], value_name="p")
    parts = pl.col("variable").str.split("_").list
    long.with_columns(method=parts.first(), seed=parts.last()).write_csv("long.csv")
    wide = "compare wide.csv --truth y --score old_* --score new_*"
    for line in (wide, "score wide.csv --truth y --score old_0 --score old_1"):
        ran = cli(*line.split())
        assert (ran.status, "do not add up to 1" in ran.err, "--run" in ran.err) == (2, True, True)
    found = cli(*wide.split(), "--run", "*", "--json").json
    line = "compare long.csv --truth y --score p --model method --run seed --item id --json"
    assert cli(*line.split()).json["models"] == found["models"]
    each = [heldout.score(y, scores=table[f"{found['best']}_{at}"])["roc_auc"].value for at in "01"]
    assert found["models"][0]["estimate"]["value"] == pytest.approx(np.mean(each))


def test_a_column_for_each_of_two_classes_still_works():
    y, p = np.array([0, 0, 1, 1]), np.array([0.1, 0.6, 0.4, 0.9])
    for columns in ([1 - p, p], [3 - 9 * p, 8 * p]):
        assert heldout.score(y, scores=np.transpose(columns))["roc_auc"].value == 0.75


def test_files_can_be_runs(cli):
    for name, share in {"old_1": 50, "old_2": 60, "new_1": 70, "new_2": 90}.items():
        pl.DataFrame({"id": range(100), "ok": np.arange(100) < share}).write_csv(f"{name}.csv")
    line = ["compare", "old_*.csv", "new_*.csv", "--value", "ok", "--item", "id"]
    assert "--run file" in cli(*line).err
    found = cli(*line, "--run", "file", "--json").json["models"]
    assert [(it["name"], it["estimate"]["value"], it["verdict"]) for it in found] == [
        ("new", pytest.approx(0.8), "best"),
        ("old", pytest.approx(0.55), "tied"),
    ]


def test_a_threshold_calls_each_models_classes():
    y, a, b = np.random.default_rng(0).random((3, 200))
    found = heldout.compare(y > 0.5, scores={"a": a + y, "b": b}, threshold=0.8)
    assert found.models == heldout.compare(y > 0.5, {"a": a + y >= 0.8, "b": b >= 0.8}).models
    tuned = heldout.compare(y > 0.5, scores={"a": a, "b": b}, threshold="f1", metric="f1")
    assert "tuned on these rows" in tuned.remarks[0]


def test_a_judge_that_favours_one_model_is_corrected():
    random = np.random.default_rng(0)
    truth = random.random((2, 2000)) < 0.6
    judge = truth | (random.random((2, 2000)) < [[0.0], [0.5]])
    model, item = np.indices(truth.shape).reshape(2, -1)
    table = {"value": judge.ravel(), "model": model, "item": item, "against": "0"}
    assert heldout.compare(**table).versus[0].verdict == "better"
    corrected = heldout.compare(np.where(item < 300, truth.ravel(), np.nan), **table).versus[0]
    assert corrected.verdict == "tied"


def test_users_text_stays_text():
    table = {"<b>id": ["<script>x", "b"], "old": [1, 0], "<i>new": [0, 0], "by": ["<u>", "<u>"]}
    result = gate(["old", "<i>new"], data=table, item="<b>id", by="by")
    assert [it for it in ("<script>x", "<i>new", "<u>") if it in result.to_html()] == []
    assert "<script>x" in str(result)


TWO = {"old": [1, 0], "new": [1, 1]}
LONG = {"model": list("aabb"), "item": [1, 2, 1, 2]}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"value": TWO, "against": "older"}, "no model `older`"),
        ({"value": TWO, "require": "difference>=0"}, "against="),
        ({"value": TWO, "against": "old", "require": "difference<=0"}, "asks for a worse"),
        ({"value": TWO, "against": "old", "require": "difference>=-1"}, "tests nothing"),
        ({"value": TWO, "truth": [1, 0]}, "one model's answer"),
        ({"value": TWO, "run": "*"}, "no pattern matches several"),
        ({"value": [1, 0], "model": ["a", "a"], "item": [1, 2]}, "not 1"),
        ({"value": [1, 0], "model": ["a", "b"], "item": [1, 2]}, "No item has a score"),
        ({"truth": [0, 1, 1, 1], "prediction": [0] * 4, **LONG}, "two values of `truth`"),
        ({"truth": [1] * 4, "prediction": [1] * 4, **LONG, "item": [1] * 4}, "several predictions"),
        ({"value": [1] * 1001, "model": range(1001), "item": [1] * 1001}, "limit"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(InputError, match=message):
        heldout.compare(**options)
