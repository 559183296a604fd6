from pathlib import Path

import numpy as np
import pytest

import heldout


def test_three_models_underfit_good_and_overfit(cli):
    Path("models.csv").write_text("model,train,validation\nP,0.40,0.42\nQ,0.12,0.15\nR,0.01,0.38\n")
    found = cli("diagnose", "models.csv", "--json").json
    assert found["best"] == "Q"
    assert [it["gap"] for it in found["models"]] == pytest.approx([0.02, 0.03, 0.37])
    assert [it["verdict"] for it in found["models"]] == ["underfit", "good", "overfit"]
    in_python = heldout.diagnose({"P": (0.40, 0.42), "Q": (0.12, 0.15), "R": (0.01, 0.38)})
    assert in_python.to_dict()["models"] == found["models"]
    Path("models.csv").write_text("validation,train,model\n.42,.40,P\n.15,.12,Q\n.38,.01,R\n")
    assert cli("diagnose", "models.csv", "--json").json == found
    assert "<svg" in in_python.to_html()


def test_a_negative_gap_lists_harmless_and_harmful_causes(cli):
    ran = cli("diagnose", "--train", 0.25, "--validation", 0.20)
    assert ran.text.startswith("Negative gap")
    for words in ["-0.050", "lucky draw", "dropout", "noisier", "also in training", "populations"]:
        assert words in ran.text


@pytest.mark.parametrize(
    ("train", "validation", "lean"),
    [
        (0.40, 0.42, "underfit"),
        (0.12, 0.15, "good"),
        (0.01, 0.38, "overfit"),
        (3.0, 900, "overfit"),
    ],
)
def test_two_errors_alone_only_lean(train, validation, lean):
    found = heldout.diagnose(train=train, validation=validation)
    assert (found.models[0].verdict, found.models[0].lean) == ("inconclusive", lean)
    assert "Noise could not be judged" in repr(found)


@pytest.mark.parametrize(
    ("train", "validation", "rows", "verdict"),
    [
        (0.12, 0.15, 5000, "good"),
        (0.48, 0.49, 500, "no_skill"),
        (0.0, 0.7, 500, "overfit"),
        (0.25, 0.20, 5000, "negative_gap"),
        (0.25, 0.20, 40, "good"),
        (0.3, 0.4, 10, "inconclusive"),
    ],
)
def test_a_baseline_and_the_rows_settle_more(train, validation, rows, verdict):
    found = heldout.diagnose(train=train, validation=validation, baseline=0.5, rows=rows)
    assert found.models[0].verdict == verdict


def test_a_training_log_names_the_epoch_to_keep(cli):
    epochs = np.arange(1, 301)
    train = 2 * np.exp(-epochs / 20) + 0.01
    validation = train + 0.2 + 0.002 * np.maximum(0, epochs - 60)
    rows = [f"{e},{t},{v}" for e, t, v in zip(epochs, train, validation, strict=True)]
    Path("log.csv").write_text("\n".join(["epoch,loss,val_loss", *reversed(rows)]))
    flags = ["diagnose", "log.csv", "--train", "loss", "--validation", "val_loss"]
    found = cli(*flags, "--json").json
    assert found["best"] == str(epochs[validation.argmin()])
    assert int(found["overfits_from"]) == epochs[(validation <= 1.05 * validation.min())][-1] + 1
    assert found["models"][0]["verdict"] == "underfit"
    assert len(cli(*flags, "--html", "log.html").out.splitlines()) < 45
    assert heldout.diagnose(train=train, validation=validation).best == found["best"]


def test_scores_are_turned_into_errors():
    found = heldout.diagnose({"a": (0.99, 0.62), "b": (0.88, 0.85)}, higher_is_better=True)
    assert (found.best, found["a"].verdict) == ("b", "overfit")


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        ("", "Give a table"),
        ("--train 0.1", "Give a table"),
        ("--train abc --validation 0.2", "finite number"),
        ("--train nan --validation 0.2", "finite number"),
        ("--train=-1 --validation 0.2", "never negative"),
        ("--train 3 --validation 4 --rows 50", "between 0 and 1"),
        ("twice.csv", "own name"),
    ],
)
def test_bad_input(cli, flags, said):
    Path("twice.csv").write_text("model,train,validation\na,1,2\na,1,3\n")
    ran = cli("diagnose", *flags.split())
    assert ran.status == 2
    assert said in ran.err


def test_a_model_with_several_times_a_rivals_error_is_not_good_however_bad_the_baseline():
    found = heldout.diagnose({"P": (0.09, 0.1), "Q": (1.4, 1.5), "R": (0.1, 0.12)}, baseline=100)
    assert [it.verdict for it in found.models] == ["good", "underfit", "good"]


def test_a_beaten_model_with_the_smaller_gap_is_not_told_to_be_simpler():
    found = heldout.diagnose({"deep": (0.119, 0.143), "shallow": (0.150, 0.158)}, baseline=0.236)
    assert found["shallow"].verdict == "underfit"
