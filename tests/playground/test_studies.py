"""Run a table, as a browser would drive it. Each run is a process, so there are few of them."""

import html
import io
import re
import shlex
import sqlite3
import time
from contextlib import closing

import numpy as np
import polars as pl
import pytest

PATH = "/data/table"


def table(seed, rows=120):
    random = np.random.default_rng(seed)
    a, b = random.normal(size=(2, rows)).round(3)
    y = (a + b + random.normal(size=rows)).round(3)
    return pl.DataFrame({"a": a, "b": b, "site": np.arange(rows) // 4, "y": y})


def upload(server, frame, name="t.csv"):
    return server.upload(name, frame.write_csv().encode())


def key_of(drawn, title):
    return re.search(rf'study=(\w+)">{re.escape(title)}<', drawn.html)[1]


def commands(drawn):
    block = re.search(r"(?s)step by step.*?<code>(.*?)</code>", drawn.html)[1]
    return [shlex.split(line)[1:] for line in html.unescape(block).splitlines()]


def role(drawn, column):
    cells = rf'(?s)<th scope="row">{column}</th>.*?<span>.*?<span>(.*?)</span>'
    return re.search(cells, drawn.html)[1]


def test_a_study_outlives_the_server_and_its_commands_reproduce_it(start_server, cli, tmp_path):
    frame, home = table(1), tmp_path / "home"
    with start_server(home) as server:
        drawn = server.draw(PATH, file=upload(server, frame), target="y", folds=20)
        # All the usual models take long enough to be cancelled once the split has been saved.
        running = server.press(drawn, "Run", wait=False)
        while "Reading" in running.text:
            time.sleep(0.05)
            running = server.draw(PATH, **running.values)
        stopped = server.press(running, "Cancel")
        assert "Cancelled" in stopped.text and stopped.button("Final test…")[2]
        dropped = {stopped.chosen("Use of b")[0]: "drop", "models": "linear"}
        ran = server.press(server.draw(PATH, **stopped.values | dropped), "Run")
        assert (role(ran, "a"), role(ran, "b")) == ("feature", "dropped")
        assert ran.values.keys() == {"study", "job"}
        tested = server.press(server.press(ran, "Final test…"), "Use the test")
        verdict = re.search(r"linear scores RMSE [\d.]+ \[.*?\]", tested.text)[0]
    with start_server(home) as server:
        assert server.request("/")[2]["Location"] == PATH
        again = server.draw(PATH, file=upload(server, frame, "renamed.csv"), target="y")
        assert "already has a study" in again.text and "1 look at the test" in again.text
        study = server.draw(PATH, study=key_of(again, "t.csv: predicting y"))
        assert verdict in study.text and study.button("Test again…")[2]
        changed = server.draw(PATH, **study.values, seed=4)
        assert "before your changes" in changed.text and "sealed" not in changed.text
        for command in commands(study):
            replayed = cli(*command)
            assert replayed.status == 0, replayed.err
        assert verdict in replayed.text.replace("`", "")
        expected = re.search(r"Allowing for the .*? of the leader", study.text)[0]
        assert expected in cli("report", "t.y.heldout").text
        asked = server.press(server.draw(PATH), "Delete…")
        assert list(home.rglob("t.csv"))
        assert "Deleted" in server.press(asked, "Delete it").text
    assert not list((home / "studies").iterdir())


def test_a_study_made_by_the_command_opens_and_only_its_files_are_deleted(server, cli, monkeypatch):
    table(2).write_csv("made.csv")
    folder, foreign = server.folder / "made", server.folder / "accounts"
    command = "run", "made.csv", "--target", "y", "--models", "linear", "--study", folder
    assert cli(*command).status == 0
    (folder / "notes.txt").write_text("mine")
    foreign.mkdir()
    with closing(sqlite3.connect(foreign / "ledger.sqlite")) as db:
        db.execute("CREATE TABLE payments (amount)")
    listed = server.draw(PATH)
    assert "accounts" not in listed.text
    study = server.draw(PATH, study=key_of(listed, "made.csv: predicting y"))
    assert "linear leads" in study.text and f"heldout report {folder}" in study.text
    with monkeypatch.context() as patch:
        patch.setenv("HELDOUT_HOME", str(server.home))
        assert cli(*command[:-1], "twin", "--test").status == 0
    assert "only repeats that" in server.draw(PATH, **study.values).text
    asked = server.press(listed, "Delete…")
    assert cli(*command, "--drop", "b").status == 0
    assert "nothing was done" in server.press(asked, "Delete it").text
    assert "nothing was done" in server.press(study, "Run").text
    assert "were left" in server.press(server.press(listed, "Delete…"), "Delete it").text
    assert [path.name for path in folder.iterdir()] == ["notes.txt"]
    assert "no longer here" in server.draw(PATH, **study.values).text


ROWS = [f"{n},{n % 7},{n % 3}" for n in range(30)]


@pytest.mark.parametrize(
    ("lines", "answer", "shown"),
    [
        (["a,b,y", *ROWS, "5,6"], "Short or long lines: skip", "3 columns, 30 rows"),
        (["a,b,y", *ROWS, "Total,85,30"], "Totals and repeated headers: skip", "30 rows"),
        (["a;y", "1,234;1", "5,678;2"], "Decimal mark: comma", "1.234 · 5.678"),
        (["day,y", "01/02/2024,1", "03/04/2024,2"], "Order of dates: day-first", "2024-02-01"),
        (["a,a,y", *ROWS], "Number columns of the same name", "a_2"),
        (["a,b,y", *ROWS, "x?,1,1"], "Means no value: x?", "3 columns, 31 rows"),
        (["a,b,y", *ROWS, "x?,1,1"], "a: text", "a text"),
    ],
)
def test_a_message_on_reading_is_answered_by_a_button(server, lines, answer, shown):
    drawn = server.draw(PATH, file=server.upload("r.csv", "\n".join(lines).encode()))
    assert f"“{answer}”" in drawn.text and not re.search(r"--\w", drawn.text)
    answered = server.press(drawn, answer)
    assert shown in answered.text and f"“{answer}”" not in answered.text


def test_a_sheet_can_be_chosen(server):
    from xlsxwriter import Workbook

    with Workbook(book := io.BytesIO()) as workbook:
        table(3).write_excel(workbook, "first")
        table(4).rename({"a": "other"}).write_excel(workbook, "second")
    token = server.upload("book.xlsx", book.getvalue())
    assert "For another, use “Sheet”" in server.draw(PATH, file=token).text
    assert role(server.draw(PATH, file=token, sheet="second", target="y"), "other") == "feature"


def test_a_refused_run_is_answered_on_the_page_and_keeps_no_file(server):
    drawn = server.draw(PATH, file=upload(server, table(5), "refused.csv"), target="y", ratios="9")
    refused = server.press(drawn, "Run")
    assert "“Shares: 9” is not two or three shares" in refused.text
    assert refused.sets("Shares: 80/10/10") == {"ratios": "80/10/10"}
    assert not list(server.home.rglob("refused*"))
    bad = server.draw(PATH, **drawn.values, folds="many")
    assert "whole number" in bad.messages["folds"] and bad.button("Run")[2]


def test_a_group_a_drop_and_a_way_of_reading_can_be_taken_back(server):
    drawn = server.draw(PATH, file=upload(server, table(6), "back.csv"), target="y")
    use, kind = drawn.chosen("Use of b")[0], drawn.chosen("Type of a")[0]
    told = {"group": "site", use: "drop", kind: "as_text"}
    ran = server.press(server.draw(PATH, **drawn.values, **told, models="linear"), "Run")
    assert "by group site" in ran.text and role(ran, "b") == "dropped"
    back = server.press(server.draw(PATH, **ran.values, **dict.fromkeys(told, "")), "Run")
    assert "by group" not in back.text and "a numbers" in back.text
    assert (role(back, "b"), back.chosen("Use of b")[1]) == ("feature", "")
    assert commands(back)[1].count("--forget") == 3
