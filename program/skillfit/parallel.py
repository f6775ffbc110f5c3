"""Running independent tasks here or on a Dask cluster, with the same results either way."""

import gc
import os
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, wait
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import cache, partial
from importlib import import_module
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

from skillfit.errors import InputError, SkillfitError
from skillfit.progress import tracked
from skillfit.threads import Runner, has_helpers, helped_by, start, stop_if_dismissed

Result = TypeVar("Result")

# Starting a worker process takes about this long, so shorter work runs in the caller.
_WORTH_WORKERS_SECONDS = 0.8
# A worker ends by itself after this long without work, as when its caller has been killed.
_IDLE_SECONDS = 300
_HEED_SECONDS = 0.1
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
    at_once: int | None = None,
    as_threads: bool = False,
) -> Iterator[Result]:
    """Yield `function(*task)` for each task, in order, with at most `at_once` running here.

    The caller works on them too. The other workers are processes, unless `as_threads`, which suits
    tasks that share large arrays. Inside `sharing_cores` these begin at once, beside the caller;
    otherwise they begin when the first result is asked for.
    """
    calls = [partial(function, *task) for task in tasks]
    if workers.scheduler is not None:
        return tracked(_on_cluster(calls, workers.scheduler), label, len(calls))
    short = workers.jobs is None and expected_seconds < _WORTH_WORKERS_SECONDS
    at_once = 1 if short or len(calls) < 2 else min(workers.limit, at_once or len(calls))
    begin = partial(start, calls, at_once)
    if not as_threads:
        begin = partial(begin, partial(_own_process, function.__module__))
    return tracked(begin() if has_helpers() else _sharing(workers, begin), label, len(calls))


def _sharing(workers: Workers, begin: Callable[[], Iterator[Result]]) -> Iterator[Result]:
    with sharing_cores(workers):
        yield from begin()


@contextmanager
def _own_process(module: str) -> Iterator[Runner]:
    """A process for a helper thread, which then takes no turns at the interpreter.

    It is ready when it has imported `module`. Until then, the caller may take all of the work.
    """
    from joblib.externals.loky import ProcessPoolExecutor

    process = ProcessPoolExecutor(1, timeout=_IDLE_SECONDS, initializer=_prepare_worker)

    def run(call: Callable[[], Result]) -> Result:
        future = process.submit(_run_task, call)
        try:
            while not wait([future], _HEED_SECONDS).done:
                stop_if_dismissed()
        except CancelledError:
            process.shutdown(kill_workers=True)
            raise
        return future.result()

    try:
        process.submit(_import, module).result()
        yield run
    finally:
        process.shutdown(wait=False)


def _prepare_worker() -> None:
    # Ctrl-C reaches the workers too, and it is the caller's to stop them.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    tune_process()


def _import(module: str) -> None:
    import_module(module)


def _run_task(call: Callable[[], Result]) -> Result:
    with one_blas_thread():
        return call()


def _on_cluster(calls: Sequence[Callable[[], Result]], scheduler: str) -> Iterator[Result]:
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
        delayed = (joblib.delayed(_run_task)(call) for call in calls)
        yield from joblib.Parallel(return_as="generator")(delayed)
