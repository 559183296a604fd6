"""The models to try: built-in names, users' estimators, and grids of their parameters."""

import inspect
from collections.abc import Iterable, Mapping, Sequence, Sized
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from importlib.metadata import version
from typing import Any

import numpy as np

from heldout.core.errors import InputError
from heldout.core.limits import MAX_CANDIDATES
from heldout.core.objects import load_object
from heldout.core.wording import joined, listed, option, quoted
from heldout.data.keys import key_columns
from heldout.data.task import Task
from heldout.models.builtin import BASELINE, BUILT_IN, DEFAULT_MODELS, BuiltIn, Deviance, Goal
from heldout.models.identity import Identity

Space = Mapping[str, Any]  # for each parameter, a list of values or a distribution

_TRIALS = 20  # from a distribution, unless the user says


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
    deviance
        What a built-in model minimises, where the study ranks by a deviance.
    space, is_trial
        The name of the model whose grid or space it is from, and whether it was drawn at random.
    """

    name: str
    source: str | None
    template: Any = None
    params: Mapping[str, Any] = field(default_factory=dict)
    deviance: Deviance | None = None
    space: str | None = None
    is_trial: bool = False

    @property
    def built_in(self) -> BuiltIn | None:
        return BUILT_IN[str(self.source)] if self.template is None else None

    @property
    def is_rule(self) -> bool:
        return bool(self.built_in and self.built_in.is_rule)

    def own_columns(self, table: Sequence[str]) -> list[str]:
        """Those that a rule reads, whether or not models may use them."""
        keys = (self.params.get(name) for name in ("time", "series", "column") if self.is_rule)
        return [*dict.fromkeys(name for key in keys for name in key_columns(key, table))]

    @property
    def tunes_itself(self) -> bool:
        built_in = self.built_in
        return bool(built_in and (built_in.paths or built_in.members) and not self.params)

    @property
    def members(self) -> list[Candidate]:
        """The models whose fits it is made from."""
        names = self.built_in.members if self.built_in and self.tunes_itself else ()
        return [Candidate(name, name, deviance=self.deviance) for name in names]

    def build(self, goal: Goal) -> Any:
        goal = goal._replace(deviance=self.deviance)
        estimator = self.built_in.make(goal) if self.built_in else _copy(self.template)
        return estimator.set_params(**_copy(dict(self.params))) if self.params else estimator

    def with_params(self, params: Mapping[str, Any]) -> Candidate:
        return replace(self, params={**self.params, **params}) if params else self

    def minimising(self, deviance: Deviance | None) -> Candidate:
        """A user's model minimises what the user made it to."""
        is_able = self.built_in and self.built_in.takes_deviance
        return replace(self, deviance=deviance) if is_able else self

    def columns_used(self, columns: Sequence[str]) -> list[str]:
        return [] if self.source == BASELINE else list(columns)

    @cached_property
    def identity(self) -> Identity:
        """The same for the same model and parameters, whatever the name."""
        traits = filter(None, [self.deviance, self.tunes_itself])
        model = self.source if self.built_in else self.template
        return Identity.of([model, dict(self.params), *traits])

    @property
    def versions(self) -> dict[str, str]:
        """A fit is done again when one of these has changed."""
        return _own_versions() | self.identity.versions

    def varied(
        self, space: Space, task: Task, trials: int | None = None, seed: int = 0
    ) -> list[Candidate]:
        """A candidate for each combination of the values, or for so many random ones."""
        from sklearn.model_selection import ParameterGrid, ParameterSampler

        estimator = self.build(Goal(task, np.zeros(1, int)))
        known = estimator.get_params() if hasattr(estimator, "get_params") else {}
        if unknown := [name for name in space if name not in known]:
            raise InputError(
                f"{quoted(self.name)} has no parameter {listed(unknown, 'or')}. "
                f"It has {listed(known, most=30) or 'none'}."
            )
        lists = {name: _values(name, given) for name, given in space.items() if not _draws(given)}
        if len(lists) < len(space):
            trials = trials or _TRIALS
        elif trials:
            trials = min(trials, len(ParameterGrid(lists)))
        settings = ParameterGrid(lists)
        if trials:
            drawn = ParameterSampler({**space, **lists}, trials, random_state=seed % 2**32)
            settings = [
                {name: value if name in lists else _short(value) for name, value in trial.items()}
                for trial in drawn
            ]
        _check_count(len(settings))
        return [
            replace(
                self,
                name=self.name + "".join(f" {key}={params[key]}" for key in space),
                params=_copy(params),
                space=self.name,
                is_trial=bool(trials),
            )
            for params in settings
        ]

    @property
    def recipe(self) -> dict[str, Any] | None:
        """What a study stores to make this candidate again, if plain data can say it."""
        plain = all(isinstance(value, str | int | float | None) for value in self.params.values())
        if not (self.source and plain):
            return None
        deviance = {"deviance": self.deviance} if self.deviance else {}
        return {"source": self.source, "params": dict(self.params), **deviance}

    @classmethod
    def from_recipe(cls, name: str, recipe: Mapping[str, Any], task: Task) -> Candidate:
        base, _ = _model_and_space(name, recipe["source"], task)
        return replace(base, params=recipe["params"], deviance=recipe.get("deviance"))


CONSTANT = Candidate(BASELINE, BASELINE)


def candidates_from(
    models: Any, task: Task, trials: int | None = None, seed: int = 0
) -> list[Candidate]:
    """Candidates from a name or estimator, a list of them, or a mapping by name.

    In place of any model may stand a pair of it and a space: `(model, {"alpha": [0.1, 1, 10]})`.
    """
    if trials is not None and (type(trials) is not int or not 0 < trials <= MAX_CANDIDATES):
        raise InputError(
            f"{option('trials', trials)} must be a whole number from 1 to {MAX_CANDIDATES:,}."
        )
    if models is None:
        models = DEFAULT_MODELS
    if isinstance(models, Mapping):
        named = [(str(name), model) for name, model in models.items()]
    else:
        several = isinstance(models, list | tuple) and not _is_pair(models)
        named = [("", model) for model in (models if several else [models])]
    expanded = []
    for base, space in (_model_and_space(name, model, task) for name, model in named):
        expanded += [base] if space is None else base.varied(space, task, trials, seed)
    if trials and not any(candidate.is_trial for candidate in expanded):
        raise InputError(
            f"{option('trials')} draws from a model's space, and no model here has one. Give "
            f"{option('models')} a pair such as `(model, {{'alpha': loguniform(0.01, 100)}})`. "
            "`linear` and `boosting` tune themselves without it."
        )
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


def _model_and_space(name: str, model: Any, task: Task) -> tuple[Candidate, Space | None]:
    if isinstance(model, Candidate):
        return model, None
    source = model if isinstance(model, str) and ":" in model else None
    if source is not None:
        model, name = load_object(source), name or source.rpartition(":")[2]
    model, space = model if _is_pair(model) else (model, None)
    if not isinstance(model, str) or (source and space is None):
        return _own(name, source, model), space
    if ":" in model:
        return _model_and_space(name, model, task)[0], space
    return Candidate(name or model, _built_in_name(model, task)), space


def _own(name: str, source: str | None, model: Any) -> Candidate:
    is_maker = inspect.isfunction(model) or (isinstance(model, type) and hasattr(model, "fit"))
    if is_maker and _takes_nothing(model):
        model = model()
    if isinstance(model, type) or not (hasattr(model, "fit") and hasattr(model, "predict")):
        raise InputError(
            f"{quoted(source or name or model)} is not a model. Give an object with `fit` and "
            "`predict`, or a class or function that makes one without arguments."
        )
    last = model.steps[-1][1] if hasattr(model, "steps") else model
    return Candidate(name or type(last).__name__, source, _copy(model))


def _built_in_name(name: str, task: Task) -> str:
    if name not in BUILT_IN:
        choices = (choice for choice in BUILT_IN if not BUILT_IN[choice].is_rule)
        raise InputError(
            f"There is no model {quoted(name)}. Give {option('models')} one of "
            f"{joined(choices, 'or')}, or your own as `module:object`."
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
        raise InputError(
            f"Give a list of values or a distribution for {quoted(name)}, not {quoted(values)}."
        )
    if isinstance(values, Sized):
        _check_count(len(values))
    return [value.item() if isinstance(value, np.generic) else value for value in values]


def _draws(given: Any) -> bool:
    return hasattr(given, "rvs")


def _short(drawn: Any) -> Any:
    """To three digits, so that a trial's name gives its very value."""
    value = drawn.item() if isinstance(drawn, np.generic) else drawn
    return float(f"{value:.3g}") if isinstance(value, float) else value


def _is_pair(model: Any) -> bool:
    return isinstance(model, tuple) and len(model) == 2 and isinstance(model[1], Mapping)


def _takes_nothing(make: Any) -> bool:
    try:
        inspect.signature(make).bind()
    except TypeError:
        return False
    return True
