"""`score` and `split` on a file larger than memory allows: python benchmarks/speed/memory.py."""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
from race import commands_cpu, status

_BATCH = 2_000_000


def write_rows(path: Path, rows: int) -> None:
    """An id, a class, its score, and three features in which one row in a thousand is a copy."""

    def batches(*_):
        for start in range(0, rows, _BATCH):
            random, size = np.random.default_rng(start), min(_BATCH, rows - start)
            y = (random.random(size) < 0.3).astype(np.int64)
            batch = pl.DataFrame(
                {
                    "y": y,
                    "p": (1 / (1 + np.exp(1.2 - 1.3 * y - random.normal(size=size)))).round(8),
                    "amount": random.lognormal(5, 1, size).round(2),
                    "visits": random.poisson(20, size),
                    "region": pl.Series(["north", "south", "east"])[random.integers(3, size=size)],
                }
            )
            at = np.arange(size)
            yield batch[at - (at % 1_000 == 1)].with_columns(id=start + at)

    table = pl.io.plugins.register_io_source(batches, schema=next(batches()).schema)
    (table.sink_csv if path.suffix == ".csv" else table.sink_parquet)(path)


def capped(gigabytes: float, *arguments: str) -> tuple[dict, float, float]:
    """A command's answer, CPU seconds and peak GB, where the kernel refuses it any more memory."""

    def cap() -> None:
        resource.setrlimit(resource.RLIMIT_DATA, (int(gigabytes * 1e9),) * 2)

    command, start, peak = (
        [sys.executable, "-m", "heldout", *arguments, "--json"],
        commands_cpu(),
        0,
    )
    with tempfile.TemporaryFile() as output:
        child = subprocess.Popen(command, stdout=output, preexec_fn=cap)
        # The kernel's own peak would count the mapped input file, which it can drop at will.
        while child.poll() is None:
            peak = max(peak, status("RssAnon", child.pid))
            time.sleep(0.01)
        if child.returncode:
            raise SystemExit(f"`{arguments[0]}` failed at {peak * 1024 / 1e9:.1f} GB")
        output.seek(0)
        return json.load(output), commands_cpu() - start, peak * 1024 / 1e9


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("formats", nargs="*", default=["parquet", "csv"])
    parser.add_argument("--rows", type=float, default=1e8)
    parser.add_argument("--cap", type=float, default=4, help="in GB")
    options = parser.parse_args()
    rows = int(options.rows)
    print("| command | file | CPU time | peak |\n|---|---|---|---|")
    for kind in options.formats:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, f"rows.{kind}")
            write_rows(path, rows)
            for words, verb, *flags in (
                ("", "score", "--truth", "y", "--score", "p"),
                (", text labels", "score", "--truth", "region", "--prediction", "region"),
                ("", "split", "--target", "y", "--out", f"{folder}/parts"),
            ):
                answer, seconds, peak = capped(options.cap, verb, str(path), *flags)
                assert answer["rows"] == rows
                file = f"{kind}, {path.stat().st_size / 1e9:.1f} GB"
                print(f"| `{verb}`{words} | {file} | {seconds:.0f} s | {peak:.1f} GB |", flush=True)


if __name__ == "__main__":
    main()
