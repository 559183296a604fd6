"""The models to try: built-in names, users' estimators, and grids of their parameters."""

import inspect
from collections.abc import Iterable, Mapping, Sequence, Sized
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from importlib.metadata import version
from typing import Any

import numpy as np

from heldout.core.arrays import Array
from heldout.core.errors import InputError
from heldout.core.limits import MAX_CANDIDATES
from heldout.core.objects import load_object
from heldout.core.wording import joined, listed, option, quoted
from heldout.data.task import Task
from heldout.models.builtin import BASELINE, BUILT_IN, DEFAULT_MODELS, BuiltIn
from heldout.models.description import describe
from heldout.models.identity import Identity

Grid = Mapping[str, Iterable[Any]]


@dataclass(frozen=True, eq=False)
class Candidate:
    """A recipe for an unfitted model.

    Attributes
    ----------
    source
        A built-in name or `module:object`, from which it can be made again; else None.
    template
        The user's estimator; None for a built-in one.
    params
        Settings laid over the template's or the built-in model's own.
    """

    name: str
    source: str | None
    template: Any = None
    params: Mapping[str, Any] = field(default_factory=dict)

    @property
    def built_in(self) -> BuiltIn | None:
        return BUILT_IN[str(self.source)] if self.template is None else None

    def build(self, task: Task, y: Array) -> Any:
        estimator = self.built_in.make(task, y) if self.built_in else _copy(self.template)
        return estimator.set_params(**_copy(dict(self.params))) if self.params else estimator

    def description(self, task: Task, y: Array) -> dict[str, Any]:
        """Its class and parameters. A built-in model's follow from the training rows."""
        try:
            return describe(self.build(task, y))
        except Exception:  # a user's model can raise anything, and then does so when it is fitted
            return {"class": type(self.template).__qualname__, "params": {}}

    def columns_used(self, columns: Sequence[str]) -> list[str]:
        return [] if self.source == BASELINE else list(columns)

    @cached_property
    def identity(self) -> Identity:
        """The same for the same model and parameters, whatever the name."""
        return Identity.of([self.source if self.built_in else self.template, dict(self.params)])

    @property
    def versions(self) -> dict[str, str]:
        """A fit is done again when one of these has changed."""
        return _own_versions() | self.identity.versions

    def varied(self, grid: Grid, task: Task) -> list["Candidate"]:
        """One candidate for each combination of the grid's values."""
        from sklearn.model_selection import ParameterGrid

        estimator = self.build(task, np.zeros(1, int))
        known = estimator.get_params() if hasattr(estimator, "get_params") else {}
        if unknown := [name for name in grid if name not in known]:
            raise InputError(
                f"{quoted(self.name)} has no parameter {listed(unknown, 'or')}. "
                f"It has {listed(known, most=30) or 'none'}."
            )
        settings = ParameterGrid({name: _values(name, values) for name, values in grid.items()})
        _check_count(len(settings))
        return [
            replace(
                self,
                name=self.name + "".join(f" {key}={params[key]}" for key in grid),
                params=_copy(params),
            )
            for params in settings
        ]

    @property
    def recipe(self) -> dict[str, Any] | None:
        """What a study stores to make this candidate again, if plain data can say it."""
        plain = all(isinstance(value, str | int | float | None) for value in self.params.values())
        return (
            {"source": self.source, "params": dict(self.params)} if self.source and plain else None
        )

    @classmethod
    def from_recipe(cls, name: str, recipe: Mapping[str, Any], task: Task) -> "Candidate":
        (base,) = _expand(name, recipe["source"], task)
        return replace(base, params=recipe["params"])


CONSTANT = Candidate(BASELINE, BASELINE)


def candidates_from(models: Any, task: Task) -> list[Candidate]:
    """Candidates from a name or estimator, a list of them, or a mapping by name.

    In place of any model may stand a pair of it and a grid: `(model, {"alpha": [0.1, 1, 10]})`.
    """
    if models is None:
        models = DEFAULT_MODELS
    if isinstance(models, Mapping):
        named = [(str(name), model) for name, model in models.items()]
    else:
        several = isinstance(models, list | tuple) and not _is_pair(models)
        named = [("", model) for model in (models if several else [models])]
    expanded = [candidate for name, model in named for candidate in _expand(name, model, task)]
    _check_count(len(expanded))
    by_name: dict[str, Candidate] = {}
    for candidate in expanded:
        other, identity = by_name.setdefault(candidate.name, candidate), candidate.identity
        is_same = other.identity.digest == identity.digest and (identity.vouched or other.source)
        if other is not candidate and not is_same:
            raise InputError(
                f"Two models are named {quoted(candidate.name)}. Name each: {{'a': model, ...}}."
            )
        if candidate.name == BASELINE and candidate.source != BASELINE:
            raise InputError(f"The name {quoted(BASELINE)} is the constant model's. Use another.")
    return list(by_name.values())


def _check_count(candidates: int) -> None:
    if not 0 < candidates <= MAX_CANDIDATES:
        raise InputError(f"Give from 1 to {MAX_CANDIDATES:,} models at once, not {candidates:,}.")


@cache
def _own_versions() -> dict[str, str]:
    return {"heldout": version("heldout"), "sklearn": version("scikit-learn")}


def _expand(name: str, model: Any, task: Task) -> list[Candidate]:
    if isinstance(model, Candidate):
        return [model]
    if _is_pair(model):
        (base,) = _expand(name, model[0], task)
        return base.varied(model[1], task)
    source = model if isinstance(model, str) else None
    if source is not None and ":" not in source:
        return [Candidate(name or source, _built_in_name(source, task))]
    if source is not None:
        model, name = load_object(source), name or source.rpartition(":")[2]
    is_maker = inspect.isfunction(model) or (isinstance(model, type) and hasattr(model, "fit"))
    if is_maker and _takes_nothing(model):
        model = model()
    if isinstance(model, type) or not (hasattr(model, "fit") and hasattr(model, "predict")):
        raise InputError(
            f"{quoted(source or name or model)} is not a model. Give an object with `fit` and "
            "`predict`, or a class or function that makes one without arguments."
        )
    last = model.steps[-1][1] if hasattr(model, "steps") else model
    return [Candidate(name or type(last).__name__, source, _copy(model))]


def _built_in_name(name: str, task: Task) -> str:
    if name not in BUILT_IN:
        raise InputError(
            f"There is no model {quoted(name)}. Give {option('models')} one of "
            f"{joined(BUILT_IN, 'or')}, or your own as `module:object`."
        )
    if task.name not in (tasks := BUILT_IN[name].tasks):
        raise InputError(
            f"{quoted(name)} is a model for {joined(tasks, 'or')}, and the task is {task.name}. "
            f"Choose another model, or use {option('task', tasks[0])}."
        )
    return name


def _copy(model: Any) -> Any:
    """An unfitted copy, which later changes to the caller's object cannot reach."""
    from sklearn.base import clone

    try:
        return clone(model, safe=False)
    except Exception as error:  # a user's model can raise anything
        raise InputError(
            f"{quoted(type(model).__name__)} cannot be copied, as each fold needs: {error}"
        ) from error


def _values(name: str, values: Iterable[Any]) -> list[Any]:
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise InputError(f"Give a list of values for {quoted(name)}, not {quoted(values)}.")
    if isinstance(values, Sized):
        _check_count(len(values))
    return [value.item() if isinstance(value, np.generic) else value for value in values]


def _is_pair(model: Any) -> bool:
    return isinstance(model, tuple) and len(model) == 2 and isinstance(model[1], Mapping)


def _takes_nothing(make: Any) -> bool:
    try:
        inspect.signature(make).bind()
    except TypeError:
        return False
    return True
