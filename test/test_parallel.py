"""Worker processes: they work beside the caller, and stop with it."""

import os
import time

import psutil
import pytest

from skillfit.parallel import Workers, run_tasks, sharing_cores


def wait_for_company(folder, number):
    (folder / str(os.getpid())).touch()
    deadline = time.monotonic() + 60
    while len(list(folder.iterdir())) < 2 and time.monotonic() < deadline:
        time.sleep(0.01)
    return number, os.getpid()


def never_end(folder):
    (folder / str(os.getpid())).touch()
    time.sleep(300)


def test_the_caller_is_one_of_the_workers(tmp_path):
    tasks = [(tmp_path, number) for number in range(6)]
    done = run_tasks(wait_for_company, tasks, workers=Workers(2), label="")
    numbers, processes = zip(*done, strict=True)
    assert numbers == tuple(range(6))
    assert os.getpid() in processes and len(set(processes)) == 2


def test_a_worker_at_work_is_stopped_with_its_caller(tmp_path):
    deadline = time.monotonic() + 60
    with pytest.raises(KeyboardInterrupt), sharing_cores(Workers(2)):
        run_tasks(never_end, [(tmp_path,)] * 2, workers=Workers(2), label="")
        while not any(tmp_path.iterdir()) and time.monotonic() < deadline:
            time.sleep(0.01)
        raise KeyboardInterrupt
    (worker,) = tmp_path.iterdir()
    assert time.monotonic() < deadline and not psutil.pid_exists(int(worker.name))
