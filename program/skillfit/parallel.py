"""Running independent tasks here or on a Dask cluster, with the same results either way."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

from skillfit.errors import InputError, SkillfitError
from skillfit.progress import tracked

Part = TypeVar("Part")
Result = TypeVar("Result")

# Starting worker processes costs about this much, so shorter work runs in the caller.
_WORTH_WORKERS_SECONDS = 1.5
_CONNECT_SECONDS = 10
# More threads than this on the parts of one fit would mostly wait for the interpreter.
_MOST_PART_THREADS = 4
# Arrow sizes its pool for computing by OMP_NUM_THREADS.
_POOL_SIZES = (
    *("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"),
    *("OMP_NUM_THREADS", "ARROW_IO_THREADS"),
)

_part_threads: ContextVar[Executor | None] = ContextVar("threads for parts", default=None)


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
    """For work that runs alone: inside this block, `map_parts` uses several threads."""
    count = min(workers.limit, _MOST_PART_THREADS)
    with ThreadPoolExecutor(count) as threads, one_blas_thread():
        token = _part_threads.set(threads if count > 1 else None)
        try:
            yield
        finally:
            _part_threads.reset(token)


def map_parts(function: Callable[[Part], Result], parts: Sequence[Part]) -> Iterator[Result]:
    """Results come in order, so sums over them do not depend on the number of threads."""
    threads = _part_threads.get()
    return threads.map(function, parts) if threads and len(parts) > 1 else map(function, parts)


def start_no_blas_threads() -> None:
    """For front ends, before NumPy is imported: all parallel work is then that of `Workers`.

    BLAS and Arrow would each start a thread a core, which is also half of NumPy's import time.
    """
    os.environ.update(dict.fromkeys(_POOL_SIZES, "1"))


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
    share large arrays and spend their time in NumPy.
    """
    short = workers.jobs is None and expected_seconds < _WORTH_WORKERS_SECONDS
    if workers.scheduler is None and (short or workers.jobs == 1 or len(tasks) < 2):
        for task in tracked(tasks, label, len(tasks)):
            with sharing_cores(workers):
                result = function(*task)
            yield result
        return
    import joblib

    jobs = min(workers.limit, threads or len(tasks))
    local = joblib.parallel_config("threading" if threads else "loky", n_jobs=jobs)
    with one_blas_thread(), local, _cluster(workers.scheduler):
        calls = (joblib.delayed(_run_task)(function, *task) for task in tasks)
        yield from tracked(joblib.Parallel(return_as="generator")(calls), label, len(tasks))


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
