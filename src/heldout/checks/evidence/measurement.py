"""What all evidence and prices have in common."""

import re

from msgspec import Struct


def _kind(name: str) -> str:
    return re.sub("(?<=.)(?=[A-Z])", "_", name).lower()


class Measurement(Struct, frozen=True, tag_field="kind", tag=_kind):
    """In JSON, `kind` is the class's name in snake case."""


class Recorded(Measurement, frozen=True):
    """A sentence from a study of format 1, which stored no more."""

    text: str

    def __str__(self) -> str:
        return self.text
