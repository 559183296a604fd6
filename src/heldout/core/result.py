"""What all results share: plain data out, and three ways of being shown."""

from abc import ABC, abstractmethod
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any, ClassVar

if TYPE_CHECKING:
    import polars as pl


class Result(ABC):
    """The base of every result. Subclasses are `@dataclass(frozen=True, repr=False)`."""

    layout: ClassVar[str]  # the module in `heldout.views.layouts` that shows this result

    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """The result as strict JSON data: what `--json` prints."""

    @abstractmethod
    def to_frame(self) -> "pl.DataFrame":
        """The result's main table."""

    @property
    def ok(self) -> bool:
        """False when a check or a requirement failed: the command then exits with status 1."""
        return True

    def to_html(self, path: str | Path | None = None) -> str:
        """One offline page, which is also written to `path` when that is given."""
        page: str = _renderer().page(self, path)
        return page

    def __repr__(self) -> str:
        text: str = _renderer().text(self)
        return text

    def _repr_html_(self) -> str:
        fragment: str = _renderer().fragment(self)
        return fragment


def _renderer() -> ModuleType:
    from heldout.views import render

    return render
