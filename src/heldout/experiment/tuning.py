"""The built-in models' choice of their own settings. No row scores a choice that it made."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from heldout.data.task import Output
from heldout.experiment.choices import Options, cross_fitted
from heldout.experiment.errors import Curve, Errors, Parts
from heldout.experiment.fitting import FoldOutputs
from heldout.experiment.race import Field, Raced
from heldout.experiment.validation import Validation
from heldout.metrics.losses import ROW_LOSSES, mean_losses
from heldout.metrics.predictions import Predictions
from heldout.models.builtin import Goal, Path
from heldout.models.candidates import Candidate
from heldout.models.complexity import knobs_of

_NEIGHBOURS = 3  # on a flat path, the first fold says little of which end is better
_SHARES = np.linspace(0, 1, 11).round(1).tolist()


class Tuned(NamedTuple):
    """Each fold's output under the setting that the others choose; and the choice of all."""

    outputs: FoldOutputs
    params: dict[str, Any]
    curves: tuple[Curve, ...]


@dataclass
class Tuning:
    """One model's settings, as they come in from their race."""

    candidate: Candidate
    goal: Goal
    results: dict[Candidate, Raced | str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        built_in, goal = self.candidate.built_in, self.goal
        assert built_in and built_in.paths
        self.loss = _loss(self.candidate, bool(goal.task.classes))
        self.paths: list[tuple[Path, list[Candidate]]] = [
            (path, [self._at(path, value) for value in path.values])
            for path in built_in.paths(goal._replace(deviance=self.candidate.deviance))
        ]
        self.field = Field([c for _, path in self.paths for c in path], self.loss, self._spanned)

    def outcome(self, validated: Validation) -> Tuned | str:
        results = {c: self.results[c] for c in self.field.candidates}
        fits = {
            candidate: result.fitted.outputs
            for candidate, result in results.items()
            if isinstance(result, Raced) and not result.dropped_after
        }
        if not fits:
            return next(error for error in results.values() if isinstance(error, str))
        options = [validated.truth.with_output(outputs.validation) for outputs in fits.values()]
        best = list(fits)[self._choose(options)]
        said = cross_fitted(options, self._choose, lambda at, options: options[at].output)
        outputs = fits[best]._replace(validation=said.output)
        return Tuned(outputs, dict(best.params), (self._curve(best, fits, validated),))

    def _at(self, path: Path, value: float) -> Candidate:
        return self.candidate.with_params({path.parameter: value, **path.fixed})

    def _choose(self, options: Options) -> int:
        return int(np.argmin([_mean_loss(option, self.loss) for option in options]))

    def _spanned(self, contenders: list[Candidate]) -> list[Candidate]:
        """Those, the ones between them and the leader's neighbours, so that a curve has no holes.

        Fewer rounds come free with more.
        """
        kept: list[Candidate] = []
        for path, settings in self.paths:
            places = [
                settings.index(candidate) for candidate in contenders if candidate in settings
            ]
            is_staged = path.parameter == "max_iter"
            if contenders[0] in settings:
                reach = 1 if is_staged else _NEIGHBOURS
                places += [max(places[0] - reach, 0), places[0] + reach]
            if places:
                kept += settings[0 if is_staged else min(places) : max(places) + 1]
        return kept

    def _curve(
        self, best: Candidate, fits: Mapping[Candidate, FoldOutputs], validated: Validation
    ) -> Curve:
        path, settings = next(pair for pair in self.paths if best in pair[1])
        errors = {
            candidate: Errors.of(f"{value:g}", _parts(fits[candidate], validated), self.loss)
            for candidate, value in zip(settings, path.values, strict=True)
            if candidate in fits
        }
        knob = next(k for k in knobs_of(best.build(self.goal)) if k.name == path.parameter)
        return replace(Curve.of(knob, self.loss, [*errors.values()], errors[best]), is_tuned=True)


def blended(candidate: Candidate, members: Mapping[str, Tuned], validated: Validation) -> Tuned:
    """The second member's share is chosen like any other setting."""
    task = validated.truth.task
    loss, (one, other) = _loss(candidate, bool(task.classes)), members.values()

    def mixed(share: float, outputs: Sequence[Output]) -> Output:
        a, b = (np.asarray(output[bool(task.classes)]) for output in outputs)
        mean = (1 - share) * a + share * b
        return Output(task.likeliest(mean).astype(np.int16), mean) if task.classes else Output(mean)

    def apply(share: float, options: Options) -> Output:
        return mixed(share, [option.output for option in options])

    def choose(options: Options) -> float:
        rows = options[0]
        return float(
            min(_SHARES, key=lambda s: _mean_loss(rows.with_output(apply(s, options)), loss))
        )

    options = [validated.truth.with_output(m.outputs.validation) for m in (one, other)]
    share = choose(options)
    used = {n: m for (n, m), w in zip(members.items(), (1 - share, share), strict=True) if w}
    if len(used) == 1:  # it is that member, and must not come out ahead of it by chance
        outputs = next(iter(used.values())).outputs
    else:
        outputs = one.outputs._replace(
            validation=cross_fitted(options, choose, apply).output,
            training=mixed(share, [one.outputs.training, other.outputs.training]),
        )
    params = {f"{n}__{key}": value for n, m in used.items() for key, value in m.params.items()}
    curves = tuple(curve.within(name) for name, member in used.items() for curve in member.curves)
    return Tuned(outputs, {"share": share, **params}, curves)


def _loss(candidate: Candidate, has_classes: bool) -> str:
    """What the model itself minimises, which is less noisy than most metrics."""
    if candidate.deviance:
        return f"{candidate.deviance}_deviance"
    return "log_loss" if has_classes else "mse"


def _mean_loss(predictions: Predictions, loss: str) -> float:
    if not predictions.total:  # a lone validation row has no others to choose for it
        return 0.0
    with np.errstate(all="ignore"):
        return float(
            np.nan_to_num(mean_losses(predictions, [ROW_LOSSES[loss].by_row])[0], nan=np.inf)
        )


def _parts(outputs: FoldOutputs, validated: Validation) -> Parts:
    return Parts(validated.training(outputs), validated.truth.with_output(outputs.validation))
