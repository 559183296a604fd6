"""Real processes: racing, killed, and out of disk."""

import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

import heldout

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")

RACER = """
import sys, heldout, heldout.study.study
study = heldout.Study(sys.argv[1])
rows = study.test_features
answers = {"row_id": rows["row_id"], "score": rows["usage"] + int(sys.argv[2])}
print("ready", flush=True)
sys.stdin.read()
try:
    print("look", study.test(predictions=answers).look)
except heldout.SealError:
    print("refused")
"""

# Forks a child for each moment: child k is killed at its k-th SQL statement or file operation.
# The fork comes before Polars has started any thread.
KILLER = """
import itertools, os, shutil, signal, sqlite3, sys
import heldout.study.study, sklearn.ensemble, sklearn.linear_model, skops.io
template, data, step = sys.argv[1:]
for moment in itertools.count():
    folder = f"{template}-{moment}"
    if os.path.exists(template):
        shutil.copytree(template, folder)
    if not (child := os.fork()):
        ticks = itertools.count()
        def tick(*_):
            if next(ticks) == moment:
                os.kill(os.getpid(), signal.SIGKILL)
        connect = sqlite3.connect
        def watched(*args, **kwargs):
            db = connect(*args, **kwargs)
            def writes(sql):
                return sql.startswith("INSERT") or (sql == "COMMIT" and db.total_changes)
            db.set_trace_callback(lambda sql: writes(sql) and tick())
            return db
        sqlite3.connect = watched
        sys.addaudithook(lambda event, _: event == "os.rename" and tick())
        study = heldout.Study(folder, data, target="churned", folds=2)
        study.test() if step == "test" else study.select("linear")
        tick()
        os._exit(0)
    if os.waitpid(child, 0)[1] != signal.SIGKILL:
        break
print(moment)
"""


def test_of_eight_racing_processes_one_gets_the_look(study):
    racers = [
        subprocess.Popen(
            [sys.executable, "-c", RACER, study.folder, str(number)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        for number in range(8)
    ]
    assert [racer.stdout.readline() for racer in racers] == ["ready\n"] * 8
    for racer in racers:
        racer.stdin.close()
    said = []
    for racer in racers:
        with racer:
            said.append(racer.stdout.read().strip())
    assert sorted(said) == ["look 1"] + ["refused"] * 7
    assert study.report().looks == 1


@posix_only
@pytest.mark.parametrize("step", ["select", "test"])
def test_a_kill_at_any_write_leaves_a_study_that_can_be_finished(csv, tmp_path, step):
    def finished(folder):
        study = heldout.Study(folder, csv, target="churned", folds=2)
        return study.select("linear").comparison.to_dict(), study

    comparison, whole = finished(tmp_path / "whole")
    if step == "test":
        shutil.copytree(whole.folder, tmp_path / "killed")
    command = [sys.executable, "-c", KILLER, tmp_path / "killed", csv, step]
    moments = int(subprocess.run(command, capture_output=True, check=True).stdout)
    assert moments >= 4
    replayed = []
    for moment in range(moments):
        found, study = finished(tmp_path / f"killed-{moment}")
        assert found == comparison
        if step == "test":
            test = study.test()
            assert (test.look, test.metrics) == (1, whole.test().metrics)
            replayed.append(test.replayed)
    # Only the kills after the commit find the look recorded: two in the register, and the last.
    assert replayed == ([False] * (moments - 3) + [True] * 3 if step == "test" else [])


def with_files_capped(size, *arguments):
    """Run heldout where no file can grow past `size` bytes, as on a full disk."""
    script = (
        "import resource, sys; from heldout.cli.app import main;"
        f"resource.setrlimit(resource.RLIMIT_FSIZE, ({size}, {size})); main()"
    )
    return subprocess.run(
        [sys.executable, "-c", script, *arguments], capture_output=True, text=True
    )


@posix_only
@pytest.mark.parametrize("room", [1_000, 20_000])
def test_a_full_disk_leaves_no_half_study(csv, tmp_path, room):
    ran = with_files_capped(room, "run", csv, "--target", "churned", "--study", tmp_path / "s")
    assert (ran.returncode, ran.stdout, ran.stderr.count("\n")) == (2, "", 1)
    assert not (tmp_path / "s").exists()


@posix_only
def test_a_look_that_cannot_be_recorded_is_not_shown(study, tmp_path):
    study.test_features.select("row_id", score="usage").write_csv(tmp_path / "net.csv")
    ran = with_files_capped(1_000, "test", study.folder, "--predictions", tmp_path / "net.csv")
    assert (ran.returncode, ran.stdout) == (2, "")
    assert "free space" in ran.stderr
    assert study.test().look == 1


def test_a_newer_format_is_refused_untouched(cli, study):
    ledger = study.folder / "ledger.sqlite"
    with closing(sqlite3.connect(ledger)) as db:
        db.execute("PRAGMA user_version = 99")
    before = ledger.read_bytes()
    ran = cli("report", study.folder)
    assert (ran.status, ledger.read_bytes()) == (2, before)
    assert "format 99" in ran.err


@pytest.mark.parametrize("pattern", ["ledger.sqlite", "table-*", "parts-*"])
def test_a_damaged_study_says_so(cli, study, pattern):
    next(study.folder.glob(pattern)).write_bytes(b"rubbish" * 100)
    ran = cli("report", study.folder)
    assert ran.status == 2
    assert "restore" in ran.err.lower()
