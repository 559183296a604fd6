"""From what a caller gave as `data` to its files, and a name for each."""

import glob
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from heldout.core.errors import InputError
from heldout.core.limits import MAX_CANDIDATES
from heldout.core.wording import quoted
from heldout.files.content import beginning
from heldout.files.formats import path_of
from heldout.files.log import Log
from heldout.files.options import ReadOptions
lazy from heldout.files.logs import read_log

_LOG_SUFFIXES = (".eval", ".json", ".jsonl")
_TOTALS = "results_????-??-??T??-??-??.??????.json"


@dataclass(frozen=True)
class Input:
    """A table or a log. `source` names what the caller gave: this file, its folder or a pattern."""

    source: str
    name: str
    data: Any
    log: Log | None


def is_several(data: Any) -> bool:
    """A list of paths, or a dict from names to paths or tables."""
    if isinstance(data, Mapping):
        return bool(data) and all(_is_path(it) or _is_frame(it) for it in data.values())
    return isinstance(data, list | tuple) and bool(data) and all(map(_is_path, data))


def find_inputs(data: Any, reading: ReadOptions | None, *, logs: bool) -> list[Input]:
    """Every table, in order. With `logs`, a harness's log is read as one."""
    if isinstance(data, Mapping) and is_several(data):
        sources = {str(name): given for name, given in data.items()}
    else:
        given = list(data) if is_several(data) else [data]
        if len(given) > MAX_CANDIDATES:
            raise InputError(
                f"There are {len(given):,} files, and the limit is {MAX_CANDIDATES:,}."
            )
        sources = dict(zip(_names(given), given, strict=True))
    encoding = reading.encoding if reading else None
    found = [
        (source, *file) for source, it in sources.items() for file in _files(it, encoding, logs)
    ]
    names = list(sources) if len(found) == len(sources) else _names([it[1] for it in found])
    return [Input(source, name, *rest) for name, (source, *rest) in zip(names, found, strict=True)]


def _is_path(given: Any) -> bool:
    return isinstance(given, str | PathLike)


def _is_frame(given: Any) -> bool:
    return hasattr(type(given), "columns") and getattr(given, "shape", (0, 2))[1] > 1


def _files(given: Any, encoding: str | None, logs: bool) -> list[tuple[Any, Log | None]]:
    """A folder stands for the logs in it and a pattern for its matches, unless they are Parquet."""
    if not _is_path(given):
        return [(given, None)]
    path = path_of(given)
    if logs and path and path.match(_TOTALS):
        raise InputError(
            f"{quoted(path.name)} holds only totals. Give the `samples_` files that "
            "lm-evaluation-harness writes with `--log_samples`, or their folder."
        )
    if path is None or (path.exists() and not path.is_dir()):
        return [(given, read_log(path, encoding) if logs else None)]
    if path.is_dir():
        within = (it for it in path.rglob("[!.]*") if logs and it.suffix in _LOG_SUFFIXES)
    else:
        within = (Path(it) for it in glob.glob(str(path), recursive=True))  # noqa: PTH207
    files = sorted(it for it in within if it.is_file())
    if any(beginning(it, 4) == b"PAR1" for it in files):
        return [(given, None)]
    read = [(it, read_log(it, encoding) if logs else None) for it in files]
    return [it for it in read if it[1]] or ([] if path.is_dir() else [*read]) or [(given, None)]


def _names(given: Sequence[Any]) -> list[str]:
    """The stems, or else the shortest of a few spellings that tells all apart."""
    paths = [(path_of(it) or Path("table")).absolute() for it in given]
    stems = [_stem(path) or path.parent.name for path in paths]
    for names in (
        stems,
        [path.parent.name for path in paths],
        [f"{path.parent.name}/{stem}" for path, stem in zip(paths, stems, strict=True)],
        [path.name for path in paths],
        [str(it) for it in given if _is_path(it)],
    ):
        if len(set(names)) == len(given):
            return names
    twice = next(it for at, it in enumerate(given) if paths[at] in paths[:at])
    raise InputError(f"{quoted(twice, 200)} is given twice. Give it once.")


def _stem(path: Path) -> str:
    if path.is_dir():
        return path.resolve().name
    stem = Path(path.name.removesuffix(".gz")).stem
    return stem if path.exists() else stem.replace("*", "").strip("_.- ")
