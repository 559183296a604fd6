"""The metric that a study ranks by. A user's own may not exist in a later process."""

from heldout.core.errors import InputError
from heldout.core.wording import quoted
from heldout.metrics.registry import default_metric, find_metric
from heldout.study.records import State


def ranking_metric(state: State) -> str:
    """The remembered metric if it can be had, and else the task's usual one."""
    wanted = None if lost_metric(state) else state.settings.metric
    return find_metric(wanted or default_metric(state.task), state.task).name


def lost_metric(state: State) -> str | None:
    """A sentence to show where the remembered metric cannot be had."""
    try:
        find_metric(state.settings.metric or default_metric(state.task), state.task)
    except InputError:
        return f"The study ranks by {quoted(state.settings.metric)}, which is not to be had here."
    return None
