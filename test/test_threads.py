"""Helper threads: results in order, within the limits, and no work left running."""

import threading
import time
import tracemalloc
import weakref
from functools import partial
from itertools import count

import pytest

from skillfit.threads import helped_by, map_parts, start


@pytest.mark.parametrize("helpers", [0, 1, 5])
def test_parts_come_in_order_up_to_the_first_error(helpers):
    def square(number):
        time.sleep(number % 3 / 1000)
        if number >= 30:
            raise ValueError(number)
        return number**2

    found = []
    with helped_by(helpers), pytest.raises(ValueError, match="30"):
        for value in map_parts(square, count()):
            found += [value]
    assert found == [number**2 for number in range(30)]


@pytest.mark.parametrize(("helpers", "at_once", "expected"), [(0, 9, 1), (1, 9, 2), (5, 3, 3)])
def test_the_caller_counts_among_the_threads_at_work(helpers, at_once, expected):
    together = threading.Barrier(expected, timeout=10)

    def work(number):
        together.wait()
        time.sleep(0.005)
        return number, threading.get_ident()

    with helped_by(helpers), helped_by(helpers):
        numbers, threads = zip(*start([partial(work, n) for n in range(12)], at_once), strict=True)
    assert numbers == tuple(range(12))
    assert len(set(threads)) == expected


def test_a_helper_begins_at_once_and_stops_with_its_caller():
    begun, before = threading.Event(), threading.active_count()

    def long_work():
        for _ in map_parts(time.sleep, [0.01] * 1000):
            begun.set()

    with pytest.raises(KeyboardInterrupt), helped_by(1):
        start([long_work], at_once=2)
        assert begun.wait(10)
        stopped = time.perf_counter()
        raise KeyboardInterrupt
    assert time.perf_counter() - stopped < 5
    assert threading.active_count() == before


def test_offers_to_a_busy_helper_do_not_pile_up():
    released = threading.Event()
    with helped_by(1):
        start([partial(released.wait, 60)], at_once=2)
        tracemalloc.start()
        total = sum(map_parts(abs, range(10_000)))
        kept = tracemalloc.get_traced_memory()[0]
        tracemalloc.stop()
        released.set()
    assert total == sum(range(10_000)) and kept < 2_000_000


def test_a_busy_helper_keeps_no_result_alive():
    released = threading.Event()
    with helped_by(1):
        start([partial(released.wait, 10)], at_once=2)
        results = [weakref.ref(each) for each in map_parts(lambda n: {n}, range(10))]
        alive = [each for each in results if each()]
        released.set()
    assert len(results) == 10 and not alive
