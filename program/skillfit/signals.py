"""Stopping cleanly: with no worker left running, and no results half in place."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

# Windows has no SIGHUP.
_STOPS = [stop for stop in signal.Signals if stop.name in ("SIGINT", "SIGTERM", "SIGHUP")]


def stop_like_ctrl_c() -> None:
    """For front ends: termination or a closed terminal unwinds the job, except under nohup."""
    for stop in _STOPS:
        if signal.getsignal(stop) != signal.SIG_IGN:
            signal.signal(stop, signal.default_int_handler)


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Hold back a request to stop until the block has ended."""
    held: list[int] = []
    stops = _STOPS if threading.current_thread() is threading.main_thread() else []
    before = {stop: signal.signal(stop, lambda number, _: held.append(number)) for stop in stops}
    try:
        yield
    finally:
        for stop, handler in before.items():
            signal.signal(stop, handler)
        for number in held:
            signal.raise_signal(number)
