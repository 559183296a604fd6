"""What all results share: plain data out, and three ways of being shown."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any, ClassVar

from heldout.core.errors import InputError
from heldout.core.wording import listed, quoted

if TYPE_CHECKING:
    import polars as pl


class Result(ABC):
    """The base of every result. Subclasses are `@dataclass(frozen=True, repr=False)`."""

    layout: ClassVar[str]  # the module in `heldout.views.layouts` that shows this result

    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """The result as strict JSON data: what `--json` prints."""

    @abstractmethod
    def to_frame(self) -> pl.DataFrame:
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


class KeyedResult[Item](Result):
    """A result whose metrics, models or findings are looked up by name, as in a dict."""

    @property
    @abstractmethod
    def _by_name(self) -> Mapping[str, Item]: ...

    def _name_of(self, key: object) -> str:
        return str(key)

    def __getitem__(self, key: object) -> Item:
        if (name := self._name_of(key)) not in self._by_name:
            raise KeyError(f"{quoted(name)} is not among {listed(self._by_name, most=40)}.")
        return self._by_name[name]

    def __contains__(self, key: object) -> bool:
        try:
            return self._name_of(key) in self._by_name
        except InputError:
            return False

    def __iter__(self) -> Iterator[str]:
        return iter(self._by_name)


def _renderer() -> ModuleType:
    from heldout.views import render

    return render
