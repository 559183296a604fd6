"""Times whose zone is an offset such as +05:30, which Arrow allows and Polars refuses."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import polars as pl

_SWITCH = "POLARS_IGNORE_TIMEZONE_PARSE_ERROR"
_LOCK = threading.RLock()


@contextmanager
def any_zone() -> Iterator[None]:
    """Let Polars take such zones for a moment. Its only switch is an environment variable."""
    with _LOCK:
        was_unset = _SWITCH not in os.environ
        os.environ.setdefault(_SWITCH, "1")
        try:
            yield
        finally:
            if was_unset:
                del os.environ[_SWITCH]


def without_offsets(frame: pl.LazyFrame) -> pl.LazyFrame:
    """The frame with such times in UTC. It is then held whole, as a later scan would fail."""
    with any_zone():
        offsets = [
            at
            for at, kind in enumerate(frame.collect_schema().dtypes())
            if isinstance(kind, pl.Datetime) and ":" in (kind.time_zone or "")
        ]
        if not offsets:
            return frame
        return frame.with_columns(pl.nth(offsets).dt.convert_time_zone("UTC")).collect().lazy()
