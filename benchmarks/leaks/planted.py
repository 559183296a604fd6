"""Leaks planted in real tables: python benchmarks/leaks/planted.py tuning|unseen."""

import sys

import numpy as np
import polars as pl
from judge import inflates
from plants import COLUMN, Host, Leak, planted
from tables import Real, tables
from threadpoolctl import threadpool_limits

import heldout
from heldout.data.target import read_target

HOSTS, HOST_ROWS, HOST_COLUMNS = 16, 1_200, 15
SPLITS = ("group", "time")


def raised(result) -> list:
    return [found for found in result.findings if found.status in ("failed", "warning")]


def host(table: Real, seed: int) -> Host:
    frame = table.frame.sample(min(HOST_ROWS, table.frame.height), shuffle=True, seed=seed)
    target = read_target(frame[table.target])
    x = frame.drop(table.target)[:, :HOST_COLUMNS]
    return Host(x, target.values, bool(target.classes), np.random.default_rng(seed))


def caught(leak: Leak, classes: bool) -> str:
    task = None if classes else "regression"
    y = pl.Series("outcome", leak.y.astype(str) if classes else leak.y)
    result = heldout.audit(leak.x.with_columns(y), target="outcome", task=task)
    for found in raised(result):
        if leak.code in found.code and _names_leak(found.columns, leak):
            return "acted" if found.status == "failed" or result.strategy in SPLITS else "warned"
    return "missed"


def _names_leak(columns: tuple[str, ...], leak: Leak) -> bool:
    """Any column that keeps each planted entity whole serves as well as the planted one."""
    if leak.code == "group_leak":
        pairs = leak.x.select(pl.struct(*{COLUMN, *columns}).n_unique()).item()
        return pairs == leak.x[COLUMN].n_unique()
    return not leak.columns or bool(set(leak.columns) & set(columns))


def leaks(which: str) -> None:
    rows = []
    for seed, table in enumerate(tables("clean", which)[::2][:HOSTS]):
        made = host(table, seed)
        for kind, strength, leak in planted(made):
            outcome, matters = caught(leak, made.classes), inflates(leak, made.classes)
            rows.append((table.name, kind, float(strength), matters, outcome))
    report(pl.DataFrame(rows, ["table", "kind", "strength", "inflates", "outcome"], orient="row"))


def report(results: pl.DataFrame) -> None:
    inflates, found = pl.col("inflates"), pl.col("outcome") != "missed"
    counts = {
        "planted": pl.len(),
        "caught": found.sum(),
        "inflating": inflates.sum(),
        "of_them_caught": (inflates & found).sum(),
        "failed_or_split": (inflates & (pl.col("outcome") == "acted")).sum(),
    }
    with pl.Config(tbl_rows=-1, tbl_formatting="ASCII_MARKDOWN", tbl_hide_column_data_types=True):
        print(results.filter(inflates & ~found).drop("inflates"))
        print(results.group_by("kind", "strength", maintain_order=True).agg(**counts))
        print(results.select(**counts))


if __name__ == "__main__":
    with threadpool_limits(1):
        leaks(sys.argv[1])
