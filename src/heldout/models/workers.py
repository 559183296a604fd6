"""Where fits run: in threads on this machine's cores, or on a Dask cluster."""

import pickle
import sys
import warnings
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, redirect_stdout
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from heldout.core.errors import InputError
from heldout.core.wording import option, quoted

Progress = Callable[[int, int, str], None]  # fits done, fits in all, the model just fitted

_LARGE = 50_000  # rows


@dataclass(frozen=True)
class Workers:
    """Where fits run, and who is told of their progress."""

    jobs: int | None = None
    scheduler: str | None = None
    progress: Progress | None = None

    def __post_init__(self) -> None:
        if self.jobs is not None and self.jobs < 1 and self.jobs != -1:
            raise InputError(f"{option('jobs')} is a number of cores from 1, or -1 for all.")

    @property
    def cores(self) -> int:
        from joblib import cpu_count

        return int(cpu_count() if self.jobs in (None, -1) else min(self.jobs, cpu_count()))

    def threads_for(self, rows: int) -> int:
        """For a lone fit or prediction. On few rows threads only wait, and spin on a busy core."""
        return self.cores if rows >= _LARGE else 1

    def each(
        self,
        work: Callable[..., Any],
        shared: object,
        tasks: Sequence[Any],
        at_once: int,
        own_modules: Collection[str],
    ) -> Iterator[tuple[int, Any]]:
        """Each task's place and `work(shared, task, threads)`, as they finish.

        On a cluster, `shared` is sent to each worker once, and the code of `own_modules`, which
        is not installed there, travels with the tasks.
        """
        from joblib import Parallel, delayed
        from sklearn import get_config

        threads = self.cores // at_once
        with quietly(threads) as modules, _cluster(self.scheduler, shared, own_modules) as remote:
            setting = threads, modules, get_config()
            pool = Parallel(
                -1 if remote else at_once, prefer="threads", return_as="generator_unordered"
            )
            results = pool(
                delayed(_task)(work, shared, at, task, *setting)
                for at, task in enumerate(map(_packed, tasks) if remote else tasks)
            )
            with closing(results):  # an interrupt then cancels the rest quietly
                yield from results


@contextmanager
def quietly(threads: int) -> Iterator[int]:
    """Limit models' threads, silence their warnings, and keep their prints off standard output."""
    import sklearn.ensemble  # noqa: F401  (loads the thread pools, and not in two threads at once)

    modules = len(sys.modules)
    with (
        warnings.catch_warnings(record=True),  # scikit-learn's threads can empty the filters
        redirect_stdout(sys.stderr),
        _pools(modules).limit(limits=threads),
    ):
        warnings.resetwarnings()  # scikit-learn copies every filter for every tree
        warnings.simplefilter("ignore")
        yield modules


def _task(
    work: Callable[..., Any],
    shared: object,
    at: int,
    task: Any,
    threads: int,
    modules: int,
    config: Any,
) -> tuple[int, Any]:
    from sklearn import config_context

    # Each thread has its own OpenMP limit, and its own scikit-learn settings.
    with config_context(**config), _pools(modules).select(user_api="openmp").limit(limits=threads):
        return at, work(shared, pickle.loads(task) if isinstance(task, bytes) else task, threads)


def _packed(task: object) -> bytes:
    """Dask's own pickling would only name the user's classes."""
    from cloudpickle import dumps

    return bytes(dumps(task))


@lru_cache(1)
def _pools(modules: int) -> Any:
    """Looked for again when the count of modules has changed: an import may bring a pool."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


@contextmanager
def _cluster(address: str | None, shared: object, own_modules: Collection[str]) -> Iterator[bool]:
    """Send fits to the scheduler at `address`, or to a Dask client that is already active."""
    if address is None and "distributed" not in sys.modules:
        yield False
        return
    try:
        from distributed import Client, default_client
    except ImportError:
        raise InputError(f"{option('scheduler')} needs Dask: install `heldout[dask]`.") from None
    import cloudpickle
    from joblib import parallel_config

    with ExitStack() as stack:
        try:
            client = stack.enter_context(Client(address)) if address else default_client()
        except (OSError, ValueError) as error:
            if address:
                raise InputError(f"No scheduler answers at {quoted(address)}: {error}") from None
            client = None
        if client is None:
            yield False
            return
        loaded = sys.modules.keys() & own_modules
        for name in loaded - cloudpickle.list_registry_pickle_by_value():
            cloudpickle.register_pickle_by_value(sys.modules[name])
            stack.callback(cloudpickle.unregister_pickle_by_value, sys.modules[name])
        try:
            with parallel_config(backend="dask", client=client, scatter=[shared]):
                yield True
        except Exception as error:  # a model's own errors are caught where it is fitted
            raise InputError(
                f"The cluster could not run the fits: {type(error).__name__}: {error}. Give its "
                "scheduler and workers the same heldout and model packages as here."
            ) from error
