"""Progress of long work, sent to whichever front end listens. The library itself prints nothing."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

Item = TypeVar("Item")
Listener = Callable[[str, int, int], None]
"""Called with a stage's label, the units done and the units in all."""

_listener: ContextVar[Listener | None] = ContextVar("progress listener", default=None)


@contextmanager
def listening(listener: Listener | None) -> Iterator[None]:
    """Send the progress of the work inside this block to `listener`."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def announce(label: str, done: int = 0, total: int = 1) -> None:
    """Say that `done` of a stage's `total` units are finished."""
    if listener := _listener.get():
        listener(label, done, total)


def tracked(items: Iterable[Item], label: str, total: int) -> Iterator[Item]:
    """Yield `items`, announcing each one as done."""
    announce(label, 0, total)
    for done, item in enumerate(items, 1):
        yield item
        announce(label, done, total)
