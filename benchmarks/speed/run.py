"""heldout beside its peers: python benchmarks/speed/run.py [ROW ...]. Linux only."""

import argparse
import contextlib
import os
import platform
import tempfile
from importlib.metadata import version
from pathlib import Path

import commands
import fitting
import scoring
import splitting
from race import Lap, Race, run_race

RACES = scoring.RACES | splitting.RACES | fitting.RACES | commands.RACES
_VERSIONS = "heldout numpy polars scikit-learn pandas rapidstats scors polars-ds duckdb skore"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", help=f"by default all of: {' '.join(RACES)}")
    parser.add_argument("--table", type=Path, help="a CSV file with a yes/no column y, for `run`")
    parser.add_argument("--alone", action="store_true", help="time heldout without its peers")
    parser.add_argument("--turns", type=int, default=5, help="turns after the first")
    options = parser.parse_args()
    if unknown := [name for name in options.rows if name not in RACES]:
        parser.error(f"no row {', '.join(unknown)}; choose from {' '.join(RACES)}")
    table = options.table and options.table.read_bytes()
    if not options.alone:
        print(", ".join(f"{name} {version(name)}" for name in _VERSIONS.split()))
    print(f"Python {platform.python_version()}, {os.cpu_count()} cores\n")
    print("| row | work | heldout | peers | faster by | goal |\n|---|---|---|---|---|---|")
    for name in options.rows or RACES:
        race = RACES[name]
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            if table and name == "run":
                Path(fitting.TABLE).write_bytes(table)
            elif race.files:
                race.files()
            entrants = list(race.entrants)[: 1 if options.alone else None]
            laps = run_race(race, entrants, options.turns)
        print(_row(name, race, laps), flush=True)


def _row(name: str, race: Race, laps: dict[str, Lap]) -> str:
    ours, *theirs = laps.values()
    peers = "; ".join(f"{peer} {_lap(lap)}" for peer, lap in list(laps.items())[1:])
    ratio = ""
    if theirs:
        best = min(theirs, key=lambda lap: lap.seconds)
        ratio = f"{best.seconds / ours.seconds:.1f}× ({best.cpu / ours.cpu:.1f}× CPU)"
    return f"| `{name}` | {race.work} | {_lap(ours)} | {peers} | {ratio} | {race.goal} |"


def _lap(lap: Lap) -> str:
    took = f"{lap.seconds:.3g} s" if lap.seconds >= 0.9995 else f"{lap.seconds * 1000:.3g} ms"
    return f"{took}, {lap.megabytes:,.0f} MB"


if __name__ == "__main__":
    main()
