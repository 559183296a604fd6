"""From what the user asks to try to the candidates that are fitted."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from heldout.analysis.sweep import Sweep, SweepPlan
from heldout.core.errors import InputError
from heldout.core.wording import option, quoted
from heldout.experiment.fits import CrossFit
from heldout.experiment.rivals import rules_for
from heldout.models.candidates import CONSTANT, Candidate, candidates_from
from heldout.models.workers import Workers
from heldout.study.revision import Revision
from heldout.study.store import Store


def checked_candidates(
    store: Store, revision: Revision, models: Any, trials: int | None
) -> list[Candidate]:
    """These models, once nothing about them is amiss."""
    candidates = candidates_from(models, revision.task, trials, revision.state.settings.seed)
    for candidate in candidates:
        store.refuse_own_code(candidate.source)
    with_rivals(revision, candidates)
    return candidates


def with_rivals(revision: Revision, candidates: Sequence[Candidate]) -> list[Candidate]:
    """After the constant and the rules that apply, and minimising what the study ranks by."""
    rules = rules_for(revision.experiment.dataset, revision.state.settings.horizon)
    rivals = {rival.name: rival for rival in (CONSTANT, *rules)}
    for candidate in candidates:
        if candidate.is_rule and candidate.name not in rivals:
            raise InputError(
                f"{quoted(candidate.name)} is a rule, which joins by itself where it applies: "
                f"see {option('time')}, {option('series')} and {option('baseline')}."
            )
        if candidate.name in rivals and candidate.source != rivals[candidate.name].source:
            raise InputError(f"The name {quoted(candidate.name)} is a rule's. Use another.")
    models = (model.minimising(revision.deviance) for model in candidates)
    return [*rivals.values(), *(model for model in models if model.name not in rivals)]


def audited_sweep(
    plan: SweepPlan, revision: Revision, workers: Workers
) -> tuple[Sweep, dict[str, CrossFit | str]]:
    """A sweep whose notes begin with the checks that failed."""
    settings = revision.state.settings
    sweep, fits = plan.run(revision.experiment, workers, settings.level, settings.metric)
    alarms = (f"{finding.message} {finding.fix or ''}" for finding in revision.state.failed)
    return replace(sweep, notes=(*alarms, *sweep.notes)), fits
