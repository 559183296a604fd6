"""A step each way in a model's complexity, on the same folds. Probes are on no leaderboard."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import polars as pl

from heldout.experiment.errors import Curve, Errors, errors_of
from heldout.experiment.experiment import Experiment
from heldout.experiment.fits import CrossFit
from heldout.experiment.leaderboard import Criterion, Leaderboard
from heldout.models.builtin import BASELINE
from heldout.models.candidates import Candidate
from heldout.models.complexity import (
    MORE_FLEXIBLE,
    SIMPLER,
    Direction,
    Knob,
    is_too_wide,
    knobs_of,
    label,
)
from heldout.models.stages import has_stages
from heldout.models.workers import Workers

_MOST_STEPS = 4  # along a stretch where the parameter has no effect
_NO_EFFECT = 0.02  # of the training error
_WIDE_GAP = 0.05  # of the validation error
_LITTLE_SKILL = 0.9  # of the baseline's error
_MOST_LEVELS = 50


class _Probe(NamedTuple):
    """`knob` has the value to try."""

    model: Candidate
    knob: Knob
    direction: Direction

    @property
    def candidate(self) -> Candidate:
        name, value = self.knob.name, self.knob.value
        stepped = self.model.with_params({name: value})
        return replace(stepped, name=f"{self.model.name} {name}={value:g}", is_trial=False)


def fit_and_probe(
    experiment: Experiment, candidates: Sequence[Candidate], criterion: Criterion, workers: Workers
) -> dict[str, CrossFit | str]:
    """Fit the candidates, and give each its curves. Of a grid or a search, only the best."""
    alone = [candidate for candidate in candidates if candidate.space is None]
    free = [probe.candidate for model in alone for probe in _free_probes(model, experiment)]
    free = [probe for probe in free if all(probe.name != other.name for other in candidates)]
    metric = criterion.racing_metric(experiment.dataset.target.task)
    known = experiment.fit([*candidates, *free], workers, race_by=metric)
    fits = {candidate.name: known[candidate.name] for candidate in candidates}
    whole = {name: fit for name, fit in fits.items() if isinstance(fit, CrossFit) and fit.is_whole}
    if BASELINE not in whole:
        return fits
    board = Leaderboard(experiment, whole, criterion, len(whole))
    models = _one_of_each([c for c in candidates if c.name in whole and _knobs(c, board)], board)
    tried = defaultdict[Candidate, dict[_Probe, CrossFit]](dict)
    probes = [probe for model in models for probe in _first_probes(model, board)]
    for _ in range(_MOST_STEPS):
        new = {c.name: c for probe in probes if (c := probe.candidate).name not in known}
        known |= experiment.fit([*new.values()], workers)
        fitted = {p: fit for p in probes if isinstance(fit := known[p.candidate.name], CrossFit)}
        for probe, fit in fitted.items():
            tried[probe.model][probe] = fit
        probes = [further for probe, fit in fitted.items() for further in _on(probe, fit, board)]
    for model in tried:
        fit, curves = whole[model.name], _curves(model, tried[model], board)
        if curves != fit.record.curves:
            fit = fit._replace(record=replace(fit.record, curves=curves))
            fits[model.name] = experiment.cache[fit.record.key] = fit
    return fits


def _knobs(model: Candidate, board: Leaderboard) -> list[Knob]:
    """Those to step, which for a model that has tuned itself are none."""
    if model.tunes_itself or not board.fits[model.name].record.complexity:
        return []
    return [knob for knob in knobs_of(model.build(board.experiment.goal)) if knob.probed]


def _one_of_each(models: list[Candidate], board: Leaderboard) -> list[Candidate]:
    if any(model.space for model in models):
        places = {name: place for place, name in enumerate(board.comparison)}
        models = sorted(models, key=lambda model: places[model.name])
    return [*{model.space or model.name: model for model in reversed(models)}.values()]


def _free_probes(model: Candidate, experiment: Experiment) -> list[_Probe]:
    """Fewer rounds, which are read from the model's own fit."""
    if model.tunes_itself or not experiment.record_of(model).complexity:
        return []
    estimator = model.build(experiment.goal)
    rounds = [knob for knob in knobs_of(estimator) if knob.is_rounds and has_stages(estimator)]
    return [probe for knob in rounds for probe in _steps(model, knob, SIMPLER)]


def _first_probes(model: Candidate, board: Leaderboard) -> list[_Probe]:
    dataset, estimator = board.experiment.dataset, model.build(board.experiment.goal)
    columns = sum(
        min(column.n_unique(), _MOST_LEVELS) if column.dtype == pl.String else 1
        for column in dataset.frame[dataset.features]
    )
    return [
        probe
        for knob in _knobs(model, board)
        for direction in (SIMPLER, MORE_FLEXIBLE)
        for probe in _steps(model, knob, direction)
        if not is_too_wide(estimator, knob, probe.knob.value, dataset.frame.height, columns)
    ]


def _steps(model: Candidate, knob: Knob, direction: Direction) -> list[_Probe]:
    return [_Probe(model, replace(knob, value=value), direction) for value in knob.steps(direction)]


def _on(probe: _Probe, fit: CrossFit, board: Leaderboard) -> list[_Probe]:
    """The next step, where this one changed nothing though there is room that way."""
    if probe.knob.least is not None and probe.knob.parameter != "max_depth":
        return []
    fits = {"own": board.fits[probe.model.name], "step": fit, BASELINE: board.fits[BASELINE]}
    own, step, constant = _errors(fits, board)[0].values()
    has_room = own.gap > _WIDE_GAP * own.validation
    if probe.direction == MORE_FLEXIBLE:
        has_room = own.train > _LITTLE_SKILL * constant.train
    if has_room and abs(step.train - own.train) <= _NO_EFFECT * own.validation:
        return _steps(probe.model, probe.knob, probe.direction)
    return []


def _errors(fits: Mapping[str, CrossFit], board: Leaderboard) -> tuple[dict[str, Errors], str]:
    own = replace(board, fits=fits)
    return errors_of({name: own.parts(name) for name in fits}, board.criterion.metric)


def _curves(
    model: Candidate, probes: Mapping[_Probe, CrossFit], board: Leaderboard
) -> tuple[Curve, ...]:
    curves = []
    for knob in _knobs(model, board):
        fits = {p.knob.value: fit for p, fit in probes.items() if p.knob.name == knob.name}
        if fits:
            fits[knob.value] = board.fits[model.name]
            values = sorted(fits, reverse=knob.more == SIMPLER)
            errors, loss = _errors({label(value): fits[value] for value in values}, board)
            curve = Curve.of(knob, loss, [*errors.values()], errors[label(knob.value)])
            curves.append(replace(curve, is_calibrated=board.criterion.calibrate))
    return tuple(curves)
