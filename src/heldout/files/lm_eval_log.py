"""The `samples_*.jsonl` files of lm-evaluation-harness."""

import json
import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from heldout.core.errors import InputError
from heldout.core.wording import quoted
from heldout.files.log import Log, Row, with_facts

_NAME = re.compile(r"samples_(.+)_(\d{4}-\d\d-\d\dT[\d.-]+?)\.jsonl?(\.gz)?")
_NOT_SCORES = {"doc_id", "doc", "target", "arguments", "resps", "filtered_resps", "filter"}
# The harness logs each item's log-likelihood under the name of what it makes of their mean.
_RENAMED = {"perplexity": "log_likelihood"}


def is_lm_eval(record: Row) -> bool:
    return "doc_id" in record and ("filtered_resps" in record or {"filter", "metrics"} <= {*record})


def read_lm_eval(records: Iterable[tuple[int, str, Row]], path: Path | None) -> Log:
    """An item has a line for each filter. Those become columns, so that it counts once."""
    rows: dict[Any, Row] = {}
    is_number: dict[str, bool] = {}
    seen: Counter[tuple[Any, str | None]] = Counter()
    for line, _, record in records:
        item, variant = record["doc_id"], record.get("filter")
        seen[item, variant] += 1
        if (times := seen[item, variant]) > 1:
            if variant is not None:
                raise InputError(
                    f"Line {line:,} repeats item {quoted(item)} for the filter {quoted(variant)}. "
                    "Keep each run and each task in a file of its own."
                )
            variant = str(times)  # older versions do not name the filter
        if item not in rows:
            own = {name: record.get(name) for name in ("doc_id", "doc_hash", "target")}
            rows[item] = with_facts(own, record.get("doc"), "doc", _scores(record))
        for name in _scores(record):
            column, value = _column(_RENAMED.get(name, name), variant), record.get(name)
            rows[item][column] = float(value) if isinstance(value, int) else value
            is_number[column] = is_number.get(column, False) or isinstance(value, int | float)
    named = _NAME.fullmatch(path.name) if path else None
    task = named[1] if named else None
    results = _results(path.with_name(f"results_{named[2]}.json")) if path and named else {}
    figures = (results.get("results") or {}).get(task) or {}
    ways = (results.get("higher_is_better") or {}).get(task) or {}
    ran = ((results.get("n-samples") or {}).get(task) or {}).get("effective") or 0
    is_cut = len(rows) < ran
    return Log(
        task=task,
        model=results.get("model_name") or None,
        rows=list(rows.values()),
        item="doc_id",
        content=("doc_hash",),
        values=tuple(sorted(is_number, key=lambda n: (not is_number[n], n in _RENAMED.values()))),
        reported={
            name.removesuffix(",none"): figure
            for name, figure in figures.items()
            if isinstance(figure, int | float) and not is_cut
        },
        lower=frozenset(name for name in is_number if ways.get(name.partition(",")[0]) is False),
        faults=(f"has only {len(rows):,} of the {ran:,} items that were run.",) * is_cut,
    )


def _scores(record: Row) -> list[str]:
    """Older versions do not list them."""
    others = (name for name in record if name not in _NOT_SCORES and not name.endswith("_hash"))
    return list(record.get("metrics", others))


def _column(score: str, variant: str | None) -> str:
    return score if variant in (None, "none") else f"{score},{variant}"


def _results(path: Path) -> Row:
    """The file of the same date has the model's name and the harness's own figures."""
    if not path.is_file():
        return {}
    try:
        return dict(json.loads(path.read_bytes()))
    except ValueError, TypeError:
        raise InputError(
            f"{quoted(path.name)}, which belongs to it, is damaged. Mend or remove that file."
        ) from None
