"""What makes two models the same: their classes, and the parameters that were set."""

import hashlib
import inspect
import re
import sys
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

_PLAIN = str | bytes | int | float | complex | None
_INSTALLED = re.compile(r"[\\/](site|dist)-packages[\\/]")


@dataclass
class Identity:
    """A digest that outlasts upgrades of Python and of the model's libraries.

    Attributes
    ----------
    vouched
        Equal digests mean equal models. That cannot be said of users' own code, which may read
        anything, so its fits are never reused.
    versions, own_modules
        The installed packages that the model is made of, and the user's modules.
    """

    digest: str = ""
    vouched: bool = True
    versions: dict[str, str] = field(default_factory=dict)
    own_modules: set[str] = field(default_factory=set)

    @classmethod
    def of(cls, model: object) -> Identity:
        identity = cls()
        identity.digest = hashlib.sha256(repr(identity._describe(model, ())).encode()).hexdigest()
        return identity

    def _describe(self, value: Any, within: tuple[int, ...]) -> object:
        if isinstance(value, _PLAIN):
            return repr(value)
        if id(value) in within:
            return "cycle"
        if callable(value) and hasattr(value, "__qualname__") and not inspect.ismethod(value):
            return self._code(value)
        within += (id(value),)
        if isinstance(value, dict | set | frozenset):
            items = value.items() if isinstance(value, dict) else value
            return sorted(repr(self._describe(item, within)) for item in items)
        parts = value if isinstance(value, list | tuple) else self._parts(value)
        return [self._describe(part, within) for part in parts]

    def _parts(self, value: Any) -> list[Any]:
        if hasattr(value, "get_params"):
            # What copies itself, as a frozen model does, keeps a state outside its parameters.
            self.vouched &= (
                not hasattr(value, "__sklearn_clone__") or value.__sklearn_clone__() is not value
            )
            return [
                type(value),
                set_parameters(value),
                getattr(value, "_sklearn_output_config", None),
            ]
        try:
            return [type(value), value.__reduce_ex__(2)[:3]]
        except Exception:  # what cannot be pickled cannot be compared
            self.vouched = False
            return [type(value)]

    def _code(self, code: Any) -> object:
        module, name = getattr(code, "__module__", None) or "", code.__qualname__
        top = module.partition(".")[0]
        package = sys.modules.get(top)
        if top == "heldout" or _INSTALLED.search(getattr(package, "__file__", None) or ""):
            self.versions[top] = str(getattr(package, "__version__", ""))
        elif top not in sys.stdlib_module_names:
            self.own_modules.add(top)
        # A closure or a wrapper may bear a library's name without being what that name means.
        is_listed = getattr(sys.modules.get(module), name, None) is code
        if is_listed and (self.versions.get(top) or top in sys.stdlib_module_names):
            return top, name
        self.vouched = False
        with suppress(OSError, TypeError):
            return name, inspect.getsource(code)
        return name


def set_parameters(estimator: Any) -> dict[str, Any]:
    """Those that differ from their defaults, which a new version may add to."""
    declared = inspect.signature(type(estimator).__init__).parameters
    return {
        name: value
        for name, value in estimator.get_params(deep=False).items()
        if not _is_same(value, getattr(declared.get(name), "default", None))
    }


def _is_same(value: object, default: object) -> bool:
    return value is default or (type(value) is type(default) and repr(value) == repr(default))
