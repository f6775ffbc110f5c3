"""Running independent tasks here or on a Dask cluster, with the same results either way."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

from skillfit.errors import InputError, SkillfitError
from skillfit.progress import tracked

Result = TypeVar("Result")

# Starting worker processes costs about this much, so shorter work runs in the caller.
_WORTH_WORKERS_SECONDS = 1.5
_CONNECT_SECONDS = 10


@dataclass(frozen=True)
class Workers:
    """Where tasks run: on `jobs` local workers, or on the Dask cluster at `scheduler`.

    With `jobs=None`, work that is long enough to gain from it uses every core.
    """

    jobs: int | None = None
    scheduler: str | None = None

    def __post_init__(self) -> None:
        if self.jobs is not None and self.jobs < 1:
            raise InputError(f"The number of jobs must be at least 1, not {self.jobs}.")


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def one_blas_thread() -> AbstractContextManager[Any]:
    """Threaded BLAS splits its sums by core count, which would change the last digits."""
    return _thread_pools().limit(limits=1, user_api="blas")


def start_no_blas_threads() -> None:
    """For a front end that will only fit AFM: starting them is half of NumPy's import time."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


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
    with one_blas_thread():
        if workers.scheduler is None and (short or workers.jobs == 1 or len(tasks) < 2):
            yield from tracked((function(*task) for task in tasks), label, len(tasks))
            return
        import joblib

        jobs = workers.jobs or min(joblib.cpu_count(), threads or len(tasks))
        local = joblib.parallel_config("threading" if threads else "loky", n_jobs=jobs)
        with local, _cluster(workers.scheduler):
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
