"""A digest of a model's parameters and of the user's code behind it."""

import dis
import functools
import hashlib
import re
import secrets
import sys
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

_STORES = ("STORE_GLOBAL", "STORE_ATTR", "STORE_DEREF")
_ATTRIBUTES = ("LOAD_ATTR", "LOAD_METHOD")
_ADDERS = ("append", "extend", "add", "update", "setdefault", "write", "put")
_PROCESS = secrets.token_hex()
_INSTALLED = re.compile(r"[\\/](site|dist)-packages[\\/]")


class Fingerprint(NamedTuple):
    digest: str
    versions: dict[str, str]  # of the installed packages that the model is made of
    own_modules: set[str]  # the user's


def fingerprint(model: object) -> Fingerprint:
    walk = _Walk()
    digest = hashlib.sha256(repr(walk.describe(model)).encode()).hexdigest()
    return Fingerprint(digest, walk.versions, walk.own_modules)


class _Walk:
    def __init__(self) -> None:
        self.versions: dict[str, str] = {}
        self.own_modules: set[str] = set()
        self._open: list[int] = []

    def describe(self, it: Any) -> object:
        if it is None or isinstance(it, str | bytes | int | float | complex | range | slice):
            return repr(it)
        if id(it) in self._open:
            return "cycle"
        self._open.append(id(it))
        try:
            return self._inside(it)
        finally:
            self._open.pop()

    def _inside(self, it: Any) -> object:
        match it:
            case list() | tuple():
                return [self.describe(item) for item in it]
            case set() | frozenset():
                return sorted(repr(self.describe(item)) for item in it)
            case dict():
                return sorted(repr(self.describe(pair)) for pair in it.items())
            case CodeType():
                return it.co_code, it.co_names, self.describe(it.co_consts)
            case FunctionType():
                return self._function(it)
            case MethodType():
                return self.describe([it.__func__, it.__self__])
            case staticmethod() | classmethod():
                return self.describe(it.__func__)
            case property():
                return self.describe(it.fget)
            case functools.partial():
                return self.describe([it.func, it.args, it.keywords])
            case ModuleType():
                return it.__name__
            case type():
                return self._class(it)
        if hasattr(it, "get_params"):
            # `set_output` and `FrozenEstimator` keep what matters outside the parameters.
            hidden = [getattr(it, "_sklearn_output_config", None), _fitted_state(it)]
            return self.describe([type(it), it.get_params(deep=False), hidden])
        if hasattr(it, "__dict__") and not self._is_library(type(it).__module__):
            return self.describe([type(it), vars(it)])
        return _content(it)

    def _function(self, function: FunctionType) -> object:
        written = _written(function.__code__)
        free = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
        cells = [cell.cell_contents for name, cell in free if name not in written]
        if self._is_library(function.__module__):
            return function.__module__, function.__qualname__, self.describe(cells)
        names = _names(function.__code__) - written
        used = {name: it for name, it in function.__globals__.items() if name in names}
        for module in [it for it in used.values() if isinstance(it, ModuleType)]:
            if not self._is_library(module.__name__):
                used |= {f".{name}": it for name, it in vars(module).items() if name in names}
        defaults = [function.__defaults__, function.__kwdefaults__]
        return self.describe([function.__code__, defaults, cells, used])

    def _class(self, kind: type) -> object:
        if self._is_library(kind.__module__):
            return kind.__module__.partition(".")[0], kind.__qualname__
        methods = [it for it in vars(kind).values() if isinstance(it, FunctionType)]
        written = {name for method in methods for name in _written(method.__code__)}
        members = {
            name: member
            for name, member in vars(kind).items()
            if isinstance(member, FunctionType)
            or not (name in written or name.startswith(("__", "_abc")))
        }
        return self.describe([kind.__qualname__, kind.__bases__, members])

    def _is_library(self, module_name: str | None) -> bool:
        top = (module_name or "").partition(".")[0]
        package = sys.modules.get(top)
        if top == "heldout" or _INSTALLED.search(getattr(package, "__file__", None) or ""):
            self.versions[top] = str(getattr(package, "__version__", ""))
            return True
        if top not in sys.stdlib_module_names:
            self.own_modules.add(top)
        return top in sys.stdlib_module_names


def _names(code: CodeType) -> set[str]:
    inner = (_names(it) for it in code.co_consts if isinstance(it, CodeType))
    return set(code.co_names).union(*inner)


def _written(code: CodeType) -> set[str]:
    """The names that this code changes, such as a counter or a log: they are not its settings."""
    steps = list(dis.get_instructions(code))
    written = {it.argval for it in steps if it.opname in _STORES}
    for at, step in enumerate(steps):
        if step.opname == "STORE_SUBSCR" or (step.opname in _ATTRIBUTES and step.argval in _ADDERS):
            # The container is the last name loaded from where the same expression starts.
            owners = (it for it in reversed(steps[:at]) if _start(it) == _start(step))
            written.add(next((it.argval for it in owners if isinstance(it.argval, str)), ""))
    return written


def _start(step: dis.Instruction) -> object:
    return step.positions and (step.positions.lineno, step.positions.col_offset)


def _fitted_state(estimator: Any) -> str | None:
    """Fitted state counts only where cloning keeps it."""
    from sklearn.base import clone

    keeps = hasattr(estimator, "__sklearn_is_fitted__") and clone(estimator) is estimator
    return _content(estimator) if keeps else None


def _content(it: object) -> str:
    import joblib

    try:
        return str(joblib.hash(it))
    except Exception:  # what cannot be compared is only ever taken for itself
        return f"{_PROCESS}{id(it)}"
