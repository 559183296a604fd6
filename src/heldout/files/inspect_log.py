"""Inspect's logs: a `.json` document, or the same in pieces in an `.eval` archive."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from zipfile import ZipFile

from heldout.core.errors import InputError
from heldout.core.wording import quoted
from heldout.files.log import Log, Row, with_facts

_HEADERS = ("header.json", "_journal/start.json")  # a run that did not end has only the second
_GRADES = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}
_WORDS = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}
_MOST_SAMPLES = 10_000_000
_KEPT = ("id", "epoch", "input", "target", "total_time", "working_time")


def is_inspect(record: Row) -> bool:
    return isinstance(about := record.get("eval"), dict) and {"task", "model"} <= about.keys()


def unpacked(archive: ZipFile) -> Row | None:
    """An archive as the one document. Transcripts are read only if no summary will do."""
    names = dict.fromkeys(archive.namelist())

    def member(name: str) -> Any:
        return json.loads(archive.read(name)) if name in names else []

    if not (header := next((name for name in _HEADERS if name in names), None)):
        return None
    samples = member("summaries.json")
    if not any("metadata" in sample for sample in samples):
        whole = (member(name) for name in names if name.startswith("samples/") and name[-1] != "/")
        samples = [{key: it.get(key) for key in (*_KEPT, "scores", "metadata")} for it in whole]
    return {**member(header), "samples": samples, "reductions": member("reductions.json")}


def read_inspect(document: Row) -> Log:
    about, results = document["eval"], document.get("results") or {}
    if not document.get("samples"):
        raise InputError("The log has no samples. Run Inspect again without `--no-log-samples`.")
    # Samples that were planned but never logged stay, as rows without a score.
    epochs = range(1, int((about.get("config") or {}).get("epochs") or 1) + 1)
    planned = (about.get("dataset") or {}).get("sample_ids") or ()
    if len(planned) * len(epochs) > _MOST_SAMPLES:
        raise InputError(f"The log plans more than the limit of {_MOST_SAMPLES:,} samples.")
    rows = {
        (str(item), epoch): {"id": item, "epoch": epoch} for item in planned for epoch in epochs
    }
    reductions, values = _reductions(document.get("reductions") or ()), dict[str, None]()
    for sample in document["samples"]:
        scores: Row = {}
        for scorer, score in (sample.get("scores") or {}).items():
            scores.update(_numbers(scorer, score["value"]))
        for (name, reducer), by_item in reductions.items():
            if scores.get(name) is not None:
                scores[f"{name},{reducer}"] = by_item.get(str(sample["id"]))
        values |= dict.fromkeys(scores)
        own = {key: sample.get(key) for key in _KEPT} | scores
        row = with_facts(own, sample.get("metadata"), "metadata", values)
        rows[str(sample["id"]), int(sample["epoch"])] = row
    entries = {_entry_name(entry): entry for entry in results.get("scores") or ()}
    headline = results.get("headline") or {}
    first = _entry_name(headline | {"name": headline.get("score")})
    return Log(
        task=about["task"],
        model=about["model"],
        rows=list(rows.values()),
        item="id",
        content=("input", "target"),
        values=tuple(name for name in dict.fromkeys([first, *entries, *values]) if name in values),
        reported={
            name: metric["value"]
            for name, entry in entries.items()
            for kind, metric in entry["metrics"].items()
            if kind in ("accuracy", "mean") and isinstance(metric["value"], int | float)
        },
        reduced=frozenset(f"{name},{reducer}" for name, reducer in reductions),
        faults=tuple(_faults(document)),
    )


def _numbers(scorer: str, value: object) -> Iterator[tuple[str, object]]:
    """A score as Inspect counts it, by column. What it would count as 0 unread stays as it is."""
    if isinstance(value, dict):
        for key, part in value.items():
            yield from _numbers(f"{scorer}.{key}", part)
        return
    if isinstance(value, str):
        value = _GRADES.get(value, _WORDS.get(value.lower(), value))
    if isinstance(value, str | int):
        with suppress(ValueError):
            value = float(value)
    yield scorer, value if value == value else None


def _reductions(entries: Any) -> dict[tuple[str, str], Row]:
    """Each item's score by every rule but the mean, such as pass@k."""
    found: dict[tuple[str, str], Row] = {}
    for entry in entries:
        if entry.get("reducer") not in (None, "mean"):
            for sample in entry["samples"]:
                for name, value in _numbers(entry["scorer"], sample["value"]):
                    found.setdefault((name, entry["reducer"]), {})[str(sample["sample_id"])] = value
    return found


def _entry_name(entry: Row) -> str:
    """The column that an entry of the results is about."""
    name, scorer, reducer = entry["name"], entry.get("scorer"), entry.get("reducer")
    column = name if scorer in (None, name) else f"{scorer}.{name}"
    return str(column) if reducer in (None, "mean") else f"{column},{reducer}"


def _faults(document: Row) -> Iterator[str]:
    if (status := document.get("status", "started")) != "success":
        yield f"is of a run that did not finish: its status is {quoted(status)}."
    if document.get("invalidated"):
        yield "has samples that were marked as invalid. They are counted like the others."
