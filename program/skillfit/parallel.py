"""Running independent tasks here or on a Dask cluster, with the same results either way."""

import gc
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

from skillfit.errors import InputError, SkillfitError
from skillfit.progress import tracked
from skillfit.threads import has_helpers, helped_by, start

Result = TypeVar("Result")

# Starting worker processes costs about this much, so shorter work runs in the caller.
_WORTH_WORKERS_SECONDS = 1.5
_CONNECT_SECONDS = 10
# Arrow sizes its pool for computing by OMP_NUM_THREADS.
_POOL_SIZES = (
    *("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"),
    *("OMP_NUM_THREADS", "ARROW_IO_THREADS"),
)


@dataclass(frozen=True)
class Workers:
    """Where tasks run: on `jobs` local workers, or on the Dask cluster at `scheduler`.

    With `jobs=None`, work that is long enough to gain from it uses every core that it may.
    """

    jobs: int | None = None
    scheduler: str | None = None

    def __post_init__(self) -> None:
        if self.jobs is not None and self.jobs < 1:
            raise InputError(f"The number of jobs must be at least 1, not {self.jobs}.")

    @property
    def limit(self) -> int:
        """On processes and threads alike. joblib heeds LOKY_MAX_CPU_COUNT, affinity and quotas."""
        import joblib

        return self.jobs or joblib.cpu_count()


@cache
def _thread_pools(with_scipy: bool) -> ThreadpoolController:
    """Finding the libraries is slow, so it is done again only when SciPy has loaded its own."""
    return ThreadpoolController()


def one_blas_thread() -> AbstractContextManager[Any]:
    """Threaded BLAS splits its sums by core count, which would change the last digits."""
    return _thread_pools("scipy.linalg" in sys.modules).limit(limits=1, user_api="blas")


@contextmanager
def sharing_cores(workers: Workers) -> Iterator[None]:
    """Inside this block, work that `skillfit.threads` hands out may use all of the workers."""
    with one_blas_thread(), helped_by(workers.limit - 1):
        yield


def tune_process() -> None:
    """For front ends, before NumPy is imported: all parallel work is then that of `Workers`.

    BLAS and Arrow would each start a thread a core, which is also half of NumPy's import time.
    """
    os.environ.update(dict.fromkeys(_POOL_SIZES, "1"))
    # A thread that comes back from NumPy waits this long for one that runs plain Python.
    sys.setswitchinterval(0.0002)
    # Imports and figures make many small objects, and hardly any garbage.
    gc.set_threshold(50_000)
    # Once it has freed a block of this size, glibc reuses smaller ones. Otherwise it hands each
    # array back to the system, and the next one is slow to fill.
    bytes(31 * 2**20)


def run_tasks(
    function: Callable[..., Result],
    tasks: Sequence[tuple[Any, ...]],
    *,
    workers: Workers,
    label: str,
    expected_seconds: float = float("inf"),
    threads: int | None = None,
) -> Iterator[Result]:
    """Yield `function(*task)` for each task, in order.

    `threads` asks for at most that many threads in place of processes. That suits tasks that
    share large arrays and spend their time in NumPy. Inside `sharing_cores` these begin at once,
    beside the caller; all other tasks begin when the first result is asked for.
    """
    short = workers.jobs is None and expected_seconds < _WORTH_WORKERS_SECONDS
    if short or workers.jobs == 1 or len(tasks) < 2:
        threads = 1
    if workers.scheduler is not None or threads is None:
        return tracked(_on_processes(function, tasks, workers), label, len(tasks))
    begin = partial(start, [partial(function, *task) for task in tasks], threads)
    return tracked(begin() if has_helpers() else _sharing(workers, begin), label, len(tasks))


def _sharing(workers: Workers, begin: Callable[[], Iterator[Result]]) -> Iterator[Result]:
    with sharing_cores(workers):
        yield from begin()


def _on_processes(
    function: Callable[..., Result], tasks: Sequence[tuple[Any, ...]], workers: Workers
) -> Iterator[Result]:
    import joblib

    local = joblib.parallel_config("loky", n_jobs=min(workers.limit, len(tasks)))
    with one_blas_thread(), local, _cluster(workers.scheduler):
        calls = (joblib.delayed(_run_task)(function, *task) for task in tasks)
        yield from joblib.Parallel(return_as="generator")(calls)


def _run_task(function: Callable[..., Result], *arguments: Any) -> Result:
    with one_blas_thread():
        return function(*arguments)


@contextmanager
def _cluster(scheduler: str | None) -> Iterator[None]:
    if scheduler is None:
        yield
        return
    import joblib

    try:
        from distributed import Client
    except ImportError as error:
        raise SkillfitError("A scheduler needs Dask: pip install distributed.") from error
    try:
        client = Client(scheduler, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {scheduler}; check the address, or leave it out."
        ) from error
    with client, joblib.parallel_config("dask", n_jobs=-1):
        yield
