"""Threads that help the calling one, which works too.

Work is offered to the helpers, and whoever needs a result that none of them has begun works it out
itself. So nothing waits in a queue, and without helpers all of it runs in the caller, in order.
"""

import operator
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from functools import partial
from threading import Event, Semaphore
from typing import Any, Generic, TypeVar

Part = TypeVar("Part")
Result = TypeVar("Result")
Runner = Callable[[Callable[[], Any]], Any]
"""Makes a call, here or elsewhere, and returns its result."""

# More threads than this on the parts of one piece of work would mostly wait for the interpreter.
_PARTS_AT_ONCE = 4
_MOST_OFFERS = 100

_helpers: ContextVar["_Helpers | None"] = ContextVar("helpers of this thread", default=None)
_dismissed: ContextVar[Event | None] = ContextVar("tells a helper to stop", default=None)


class _Helpers(ThreadPoolExecutor):
    def __init__(self, count: int, dismissed: Event) -> None:
        super().__init__(count, initializer=_dismissed.set, initargs=(dismissed,))
        self._room = Semaphore(_MOST_OFFERS)

    def offer(self, run: Callable[[], None]) -> None:
        """Helpers may be busy for as long as the job lasts, so offers must not pile up."""
        if self._room.acquire(blocking=False):
            self.submit(run).add_done_callback(lambda _: self._room.release())


class _Task(Generic[Result]):
    """A call that runs once, on the first thread to `run` it.

    `run` may wait long in a busy helper's queue, so it holds neither the call nor its result after.
    """

    def __init__(self, call: Callable[[], Result]) -> None:
        self.future: Future[Result] = Future()
        self.run = partial(_claim, [(call, self.future)])


def _claim(
    unclaimed: list[tuple[Callable[[], Result], Future[Result]]], runner: Runner = operator.call
) -> None:
    try:
        call, future = unclaimed.pop()
    except IndexError:
        return
    try:
        future.set_result(runner(call))
    except Exception as error:
        future.set_exception(error)


@contextmanager
def helped_by(count: int) -> Iterator[None]:
    """Inside this block the caller has `count` helpers, unless it has some already.

    Helpers that still work when it ends, after an error or Ctrl-C, stop at their next part.
    """
    if has_helpers() or not count:
        yield
        return
    dismissed = Event()
    helpers = _Helpers(count, dismissed)
    token = _helpers.set(helpers)
    try:
        yield
    finally:
        _helpers.reset(token)
        dismissed.set()
        helpers.shutdown(cancel_futures=True)


def has_helpers() -> bool:
    return _helpers.get() is not None


def start(
    calls: Sequence[Callable[[], Result]],
    at_once: int,
    open_runner: Callable[[], AbstractContextManager[Runner]] = lambda: nullcontext(operator.call),
) -> Iterator[Result]:
    """Helpers begin now, and the caller joins in when it asks for the results, which are in order.

    No more than `at_once` threads work on the calls, the caller included. Each helper makes its
    calls through a runner of its own. One that cannot open it leaves them to the others.
    """
    waiting = deque(map(_Task, calls))
    runs = [task.run for task in waiting]

    def work() -> None:
        if not waiting:
            return
        with open_runner() as runner:
            for run in runs:
                stop_if_dismissed()
                run(runner)

    if helpers := _helpers.get():
        for _ in range(min(at_once - 1, len(calls))):
            helpers.submit(work)
    return (_first_result(waiting) for _ in calls)


def map_parts(function: Callable[[Part], Result], parts: Iterable[Part]) -> Iterator[Result]:
    """Results come in order, so sums over them do not depend on the number of threads."""
    helpers = None if isinstance(parts, Sequence) and len(parts) < 2 else _helpers.get()
    waiting: deque[_Task[Result]] = deque()
    for part in parts:
        stop_if_dismissed()
        waiting.append(_Task(partial(function, part)))
        if helpers:
            helpers.offer(waiting[-1].run)
        if len(waiting) == _PARTS_AT_ONCE:
            yield _first_result(waiting)
    while waiting:
        yield _first_result(waiting)


def _first_result(waiting: deque[_Task[Result]]) -> Result:
    """While a helper has the first task, the caller runs later ones."""
    for task in waiting:
        if waiting[0].future.done():
            break
        task.run()
    return waiting.popleft().future.result()


def stop_if_dismissed() -> None:
    if (dismissed := _dismissed.get()) and dismissed.is_set():
        raise CancelledError
