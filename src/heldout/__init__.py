"""Honest model evaluation: from a table to a test score that can be defended."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from heldout.analysis.compare import compare as compare
    from heldout.analysis.diagnose import diagnose as diagnose
    from heldout.analysis.explain import explain as explain
    from heldout.checks.audit import audit as audit
    from heldout.core.errors import HeldoutError as HeldoutError
    from heldout.core.errors import InputError as InputError
    from heldout.core.errors import SealError as SealError
    from heldout.core.errors import StudyError as StudyError
    from heldout.core.estimate import Estimate as Estimate
    from heldout.core.estimate import Undefined as Undefined
    from heldout.files.options import ReadOptions as ReadOptions
    from heldout.metrics.custom import metric as metric
    from heldout.metrics.score import score as score
    from heldout.models.polynomial import Polynomial as Polynomial
    from heldout.splits.folds import Folds as Folds
    from heldout.splits.plan import plan as plan
    from heldout.splits.split import split as split
    from heldout.study.commands import sweep as sweep
    from heldout.study.study import Study as Study

# Loaded on first use, so that `import heldout` does not wait for Polars or scikit-learn.
_HOMES = {
    "Estimate": "core.estimate",
    "Folds": "splits.folds",
    "HeldoutError": "core.errors",
    "InputError": "core.errors",
    "Polynomial": "models.polynomial",
    "ReadOptions": "files.options",
    "SealError": "core.errors",
    "Study": "study.study",
    "StudyError": "core.errors",
    "Undefined": "core.estimate",
    "audit": "checks.audit",
    "compare": "analysis.compare",
    "diagnose": "analysis.diagnose",
    "explain": "analysis.explain",
    "metric": "metrics.custom",
    "plan": "splits.plan",
    "score": "metrics.score",
    "split": "splits.split",
    "sweep": "study.commands",
}
__all__ = list(_HOMES)
__version__ = "0.2.0"

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'heldout' has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"heldout.{_HOMES[name]}"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
