"""The logs of lm-evaluation-harness and Inspect."""

import gzip
import json
import runpy
import shutil
from pathlib import Path
from zipfile import ZIP_ZSTANDARD, ZipFile

import pytest
from conftest import ROOT

import heldout

DATE = "2026-01-02T03-04-05.678901"


@pytest.mark.parametrize("suffix", ["eval", "json"])
@pytest.mark.parametrize("run", "ab")
def test_inspects_own_means(shared, run, suffix):
    folder = shared / "evals" / "inspect"
    for entry in json.loads((folder / f"{run}.json").read_text())["results"]["scores"]:
        result = heldout.score(data=folder / f"{run}.{suffix}", value=entry["name"], group="topic")
        wanted = next(iter(entry["metrics"].values()))["value"]
        assert (result["mean"].value, result.rows) == (pytest.approx(wanted), 30)
        assert not result.remarks


def test_logs_of_one_model_are_named_by_their_files(shared):
    files = [shared / "evals" / "inspect" / name for name in ("a.eval", "b.json")]
    (found,) = heldout.compare(data=files, against="a", by="topic").versus
    assert (found.name, found.difference.value, len(found.slices)) == ("b", pytest.approx(-0.2), 6)


def test_real_lm_eval_logs_name_their_models_and_say_that_they_are_cut(shared):
    files = sorted((shared / "evals" / "lm-eval").glob("samples_gsm8k_*"))
    result = heldout.compare(data=files, against=files[0].stem)
    assert (result.against, result.best) == ("gemma3:12b-u1", "gemma3:12b-it-q4_K_M")
    assert [it.estimate.value for it in result.models] == pytest.approx([2 / 3, 1 / 3])
    assert result.versus[0].flips.gained == (("18", 0, 1),)
    assert "only 3 of the 100 items" in result.remarks[0]


def lm_eval(folder, task, filters, model="m", without=(), **about):
    """`filters` has each filter's scores, by item."""
    Path(folder).mkdir(exist_ok=True)
    lines = [
        {"doc_id": at, "doc": {"kind": at % 2}, "filtered_resps": [], "filter": name}
        | {"metrics": ["em"], "doc_hash": f"{task}{at}", "em": score}
        for name, scores in filters.items()
        for at, score in enumerate(scores)
    ]
    path = Path(folder, f"samples_{task}_{DATE}.jsonl")
    kept = ({key: it for key, it in line.items() if key not in without} for line in lines)
    path.write_text("\n".join(map(json.dumps, kept)))
    Path(folder, f"results_{DATE}.json").write_text(json.dumps({"model_name": model} | about))
    return path


def mean(cli, *arguments):
    found = cli("score", *arguments, "--json").json
    return found["metrics"]["mean"]["value"], found["rows"]


def test_filters_are_never_mixed(cli):
    filters = {"strict": [1, 0, 0, 0], "flexible": [1, 1, 1, 0]}
    path = lm_eval("m", "maths", filters)
    assert mean(cli, path) == mean(cli, path, "--value", "em") == (0.25, 4)
    assert mean(cli, path, "--value", "em,flexible") == (0.75, 4)
    assert "can also be `em,flexible`" in cli("score", path).text
    older = lm_eval("older", "maths", filters, without=("filter", "metrics"))
    assert (mean(cli, older), mean(cli, older, "--value", "em,2")) == ((0.25, 4), (0.75, 4))


def test_a_folder_is_a_model_and_ids_start_again_in_each_task(cli):
    for folder, maths in (("old", [1, 1]), ("new", [1, 0])):
        lm_eval(folder, "maths", {"strict": maths}, folder.upper())
        lm_eval(folder, "law", {"none": [0, 1, 1]}, folder.upper())
    assert mean(cli, "old") == mean(cli, *Path("old").glob("samples*")) == (0.8, 5)
    for places in (["old", "new"], ["."]):
        found = cli(
            "compare",
            *places,
            "--against",
            "old/" if places[1:] else "OLD",
            "--by",
            "task",
            "--json",
        ).json
        (gap,) = found["versus"]
        assert (gap["name"], gap["flips"]["lost"][0]["item"]) == ("NEW", "maths/1")
        assert [it["difference"]["value"] for it in gap["slices"]] == [0, -0.5]
    assert "use `compare`" in cli("score", ".").err
    assert "only totals" in cli("score", f"old/results_{DATE}.json").err


def test_the_harnesss_direction_and_figure_are_heeded(cli):
    about = {"higher_is_better": {"t": {"em": False}}, "results": {"t": {"em,none": 0.3}}}
    found = cli("score", lm_eval("m", "t", {"none": [1, 0]}, **about), "--json").json
    assert found["values"]["better"] == "lower"
    assert "the harness reported 0.300" in found["remarks"][0]


def test_an_id_that_stands_for_another_question_is_refused(cli):
    old, new = (lm_eval(name, "t", {"none": [1, 0]}, name) for name in ("old", "new"))
    new.write_text(new.read_text().replace('"t0"', '"x"').replace('"t1"', '"t0"'))
    assert "--item doc_hash" in cli("compare", old, new).err
    found = cli("compare", old, new, "--item", "doc_hash", "--json").json
    assert (found["rows"], found["best"], len(found["unscored"])) == (1, "old", 2)


def inspect_log(scores, **more):
    """`scores` has each item's value in each epoch; None is an error."""
    samples = [
        {"id": item, "epoch": epoch, "input": item, "target": "", "metadata": {}}
        | ({"error": "boom"} if value is None else {"scores": {"grade": {"value": value}}})
        for item, values in scores.items()
        for epoch, value in enumerate(values, 1)
    ]
    about = {"task": "t", "model": "m", "dataset": {"sample_ids": [*scores]}}
    return {"status": "success", "eval": about, "samples": samples} | more


def saved(document, name="log.json"):
    Path(name).write_text(json.dumps(document, indent=2))
    return name


def test_failed_samples_are_named_and_never_zero(cli):
    scores = {"a": ["C", "P"], "b": ["N", None], "c": [None], "d": [float("nan")], "e": []}
    found = cli("score", saved(inspect_log(scores)), "--json").json
    assert found["metrics"]["mean"]["value"] == 0.375
    assert [it["items"] for it in found["unscored"]] == [["c", "d", "e"], ["b"]]


def test_a_reducer_and_the_parts_of_a_score(cli):
    scores = {"a": [{"x": 1, "y": "no"}, {"x": 0, "y": "yes"}], "b": [{"x": 0, "y": True}] * 2}
    best = [{"sample_id": it, "value": {"x": x, "y": 1}} for it, x in (("a", 1), ("b", 0))]
    entry = {"name": "x", "scorer": "grade", "reducer": "max", "metrics": {"mean": {"value": 0.5}}}
    reductions = [{"scorer": "grade", "reducer": "max", "samples": best}]
    name = saved(inspect_log(scores, results={"scores": [entry]}, reductions=reductions))
    assert mean(cli, name) == (0.5, 2)
    assert [mean(cli, name, "--value", it)[0] for it in ("grade.x", "grade.y")] == [0.25, 0.75]


def test_an_archive_of_a_run_that_was_killed(cli):
    log = inspect_log({"a": ["C"], "b": ["I"], "c": []})
    with ZipFile("log.eval", "w", ZIP_ZSTANDARD) as archive:
        archive.writestr("_journal/start.json", json.dumps({"eval": log["eval"]}))
        for sample in log["samples"]:
            archive.writestr(f"samples/{sample['id']}_epoch_1.json", json.dumps(sample))
    ran = cli("score", "log.eval", "--require", "mean>=0")
    assert (ran.status, mean(cli, "log.eval")) == (1, (0.5, 2))
    assert "did not finish" in ran.text
    Path("log.eval").write_bytes(Path("log.eval").read_bytes()[:-30])
    assert "log.eval: The log cannot be read" in cli("score", "log.eval").err


def test_a_log_may_be_gzipped_or_in_utf_16(cli):
    text = json.dumps(inspect_log({"a": ["C"], "b": ["I"]}))
    Path("log.json.gz").write_bytes(gzip.compress(text.encode()))
    Path("log.txt").write_text(text, "utf-16")
    assert mean(cli, "log.json.gz") == mean(cli, "log.txt") == (0.5, 2)


@pytest.mark.parametrize(
    ("document", "message"),
    [
        (inspect_log({"a": []}), "no samples"),
        (inspect_log({"a": [None]}), "No item in the log has a score"),
        (inspect_log({"a": ["C", "maybe"]}), "maybe"),
        (inspect_log({"a": [[1, 0]]}), "one number a row"),
        (inspect_log({}, samples=[{"epoch": 1}]), "it lacks 'id'"),
        (inspect_log({}, samples=[3]), "cannot be read"),
    ],
)
def test_bad_logs(cli, document, message):
    ran = cli("score", saved(document))
    assert (ran.status, message in ran.err) == (2, True), ran.err


def test_the_example_logs_are_what_their_script_makes(tmp_path):
    runpy.run_path(shutil.copy(ROOT / "examples" / "make_logs.py", tmp_path))
    for name in ("old.jsonl", "new.jsonl"):
        assert (tmp_path / name).read_text() == (ROOT / "examples" / name).read_text()
