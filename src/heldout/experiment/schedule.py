"""How each kind of candidate is fitted: on every fold, in a race, or by tuning itself."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from heldout.experiment.fitting import Fitter, FoldOutputs
from heldout.experiment.race import Field, race
from heldout.experiment.tuning import Tuning
from heldout.experiment.validation import Validation
from heldout.models.candidates import Candidate
from heldout.models.model import Examples
from heldout.models.workers import Workers


class Outcome(NamedTuple):
    """`facts` are fields of the fit's record."""

    outputs: FoldOutputs
    facts: dict[str, Any]


def outcomes(
    candidates: Sequence[Candidate],
    examples: Examples,
    validated: Validation,
    workers: Workers,
    race_by: str | None,
) -> Iterator[tuple[Candidate, Outcome | str]]:
    """Each candidate's outcome or its error, as it ends. Trials only race `race_by` a metric."""
    tunings = [Tuning(model, examples.goal) for model in candidates if model.tunes_itself]
    spaces = defaultdict[str | None, list[Candidate]](list)
    for model in candidates:
        if not model.tunes_itself:
            spaces[model.space if model.is_trial and race_by else None].append(model)
    plain = spaces.pop(None, [])
    fields = [*(t.field for t in tunings), *(Field(trials, race_by) for trials in spaces.values())]
    fits = len(plain) + sum(len(field.candidates) for field in fields)
    fitter = Fitter(examples, validated.folds, workers, fits * len(validated.folds))
    for model, fitted in fitter.fit(plain):
        if isinstance(fitted, str):
            yield model, fitted
        else:
            yield model, Outcome(fitted.outputs, {"encoded_because": fitted.encoded_because})
    owners = {setting: tuning for tuning in tunings for setting in tuning.field.candidates}
    for model, raced in race(fields, fitter, validated.truth) if fields else ():
        if tuning := owners.get(model):
            tuning.results[model] = raced
            if len(tuning.results) < len(tuning.field.candidates):
                continue
            if isinstance(tuned := tuning.outcome(validated), str):
                yield tuning.candidate, tuned
            else:
                facts = {"tuned": tuned.params, "curves": tuned.curves}
                yield tuning.candidate, Outcome(tuned.outputs, facts)
        elif isinstance(raced, str):
            yield model, raced
        else:
            (outputs, error), folds = raced
            yield model, Outcome(outputs, {"encoded_because": error, "dropped_after": folds})
