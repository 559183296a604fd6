"""Reading what format 1 stored. Records are upgraded as they are read, and never rewritten."""

import io
import json
import re
import zipfile
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from msgspec import structs

from heldout.files.schema import ColumnSchema, Schema
from heldout.study.records import Origin

# How each fix began, and the action and the options that it stood for. `by` is a group or a time.
_FIXES: dict[str, tuple[str, ...]] = {
    "Only": ("kept_together", "split_column"),
    "Remove": ("remove_copies",),
    "Overrule with": ("was_split", "split"),
    "To score": ("stop_overruling", "split"),
    "If so, use": ("ask_split", "by", "accept"),
    "If so, fill": ("fill_in", "by", "accept"),
    "Split again": ("split_again", "by"),
    "Split afresh": ("split_afresh", "by"),
    "If not": ("ask_known", "drop", "accept"),
    "Unless": ("check_population",),
    "Collect more.": ("collect",),
    "Collect more,": ("collect_or_merge",),
    "Hold out": ("hold_out_more", "ratios"),
    "Go by": ("read_interval",),
}
# Stored models name classes by their path: the new module and name, and any renamed attribute.
_CLASSES = {
    ("heldout.models.baseline", "Mean"): ("heldout.models.baseline", "Constant", "mean_", "value"),
    ("heldout.models.baseline", "Shares"): (
        "heldout.models.baseline",
        "ClassShares",
        "shares_",
        "value",
    ),
    ("heldout.models.handover", "Handover"): (
        "heldout.models.adapter",
        "Adapter",
        "feed",
        "input_format",
    ),
}


def upgraded(record: dict[str, Any]) -> dict[str, Any]:
    """The state or a fit as format 2 has it. Any other record comes back as it is."""
    if "feed" in record:
        record["input_format"] = record.pop("feed")
    if "feed" in (source := record.get("source", {})):
        source["table"] = {"input_format": source["feed"], "categorical": source["categorical"]}
        for name in ("design_findings", "findings"):
            record[name] = [_finding(**finding) for finding in record[name]]
    return record


def schema_of(source: Origin, names: Sequence[str]) -> Schema:
    """The spelling that its options and its notes show."""
    notes, reading = " ".join(map(str, source.notes)), source.reading
    mark = reading.decimal or (
        "comma" if re.search(r"the `\.` of \S+ is read as", notes) else "point"
    )
    usual = ColumnSchema(mark=mark, date_order=reading.date_order)
    columns = defaultdict[str, ColumnSchema](lambda: usual)
    for name in re.findall("`([^`]+)` is in per cent", notes):
        columns[name] = structs.replace(usual, unit="%")
    for name in reading.as_number:
        columns[name] = structs.replace(columns[name], any_word_is_missing=True)
    return Schema({name: columns[name] for name in names})


def upgraded_model(content: bytes) -> bytes:
    """A skops file under today's names."""

    def renamed(node: dict[str, Any]) -> dict[str, Any]:
        if new := _CLASSES.get((str(node.get("__module__")), str(node.get("__class__")))):
            node["__module__"], node["__class__"], old_name, name = new
            attributes = node["content"]["content"]
            node["content"]["content"] = {
                name if key == old_name else key: value for key, value in attributes.items()
            }
        return node

    with (
        zipfile.ZipFile(io.BytesIO(content)) as old,
        zipfile.ZipFile(buffer := io.BytesIO(), "w") as new,
    ):
        for name in old.namelist():
            member = old.read(name)
            new.writestr(
                name,
                json.dumps(json.loads(member, object_hook=renamed))
                if name == "schema.json"
                else member,
            )
    return buffer.getvalue()


def _finding(
    code: str, status: str, message: str, columns: list[str], price: str | None, fix: str | None
) -> dict[str, Any]:
    """Its sentences are kept. The fix, which was spelt for one interface, becomes data."""
    action, *names = next(
        (new for old, new in _FIXES.items() if (fix or "").startswith(old)), [None]
    )
    if code == "id_column" and action:
        action, names = "was_hidden", ["accept"]
    bare = {"split_column": [], "ratios": [], "split": ["random"] * (action == "was_split")}
    options = {
        code.removesuffix("_leak") if name == "by" else name: bare.get(str(name), columns)
        for name in names
    }
    return {
        "code": code,
        "status": status,
        "columns": columns,
        "evidence": [{"kind": "recorded", "text": message}],
        "effect": price and {"kind": "recorded", "text": price},
        "remedy": action and {"action": action, "options": options},
    }
