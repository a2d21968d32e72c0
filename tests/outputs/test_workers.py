"""Workers die with their parent, and a lost worker or scheduler ends in one line."""

import contextlib
import os
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import distributed
import pandas as pd
import psutil
import pytest

import nuforecast as nf

LOCAL = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": None}


def wait_for(condition):
    for _ in range(2400):
        if found := condition():
            return found
        time.sleep(0.05)
    pytest.fail("it never happened")


@contextlib.contextmanager
def endless_toys(*options):
    command = [sys.executable, "-m", "nuforecast", "toys", "daya-bay-ii", "-n", "10000000", "--out", "run", *options]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as run:
        try:
            yield run
        finally:
            run.kill()


def busy_worker(run):
    def find():
        children = psutil.Process(run.pid).children()
        return next((c for c in children if "LokyProcess" in " ".join(c.cmdline()) and c.cpu_times().user > 2), None)

    return wait_for(find)


def is_gone(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def assert_one_line(run, words):
    message = run.communicate(timeout=120)[1]
    assert (message.count("\n"), words in message, run.returncode) == (1, True, 1), message
    assert len(pd.read_parquet("run/toys"))


def test_workers_die_with_a_killed_parent():
    with endless_toys("--workers", "2") as run:
        worker = busy_worker(run)
    try:
        wait_for(lambda: is_gone(worker))
    finally:
        with contextlib.suppress(psutil.NoSuchProcess):
            worker.kill()


def test_a_dead_worker_is_reported():
    with endless_toys("--workers", "2") as run:
        busy_worker(run).kill()
        assert_one_line(run, "a worker died")


def test_a_dead_scheduler_is_reported():
    script = f"""
import distributed, sys
cluster = distributed.LocalCluster(n_workers=1, threads_per_worker=1, processes=False, **{LOCAL})
print(cluster.scheduler_address, flush=True)
sys.stdin.read()
"""
    with (
        subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as scheduler,
        endless_toys("--scheduler", scheduler.stdout.readline().decode().strip()) as run,
    ):
        wait_for(lambda: list(Path("run/toys").glob("*.parquet")))
        scheduler.kill()
        assert_one_line(run, "lost the Dask scheduler")


def test_a_scheduler_without_workers_is_reported(monkeypatch, caplog):
    monkeypatch.setattr("nuforecast.runs.cluster._QUIET_S", 0.1)
    monkeypatch.setattr("nuforecast.runs.cluster._NO_WORKERS_S", 0)
    with distributed.LocalCluster(n_workers=0, **LOCAL) as cluster, pytest.raises(ChildProcessError, match="no worker"):
        nf.toys("daya-bay-ii", 10, workers=cluster.scheduler_address)
    assert "has no workers" in caplog.text


def test_work_aside_runs_elsewhere_and_ends_with_a_failure_here():
    with nf.Workers(1).aside(os.getpid) as alone, nf.Workers(2).aside(os.getpid) as shared:
        assert alone() == os.getpid() != shared()
        worker = psutil.Process(shared())
    with pytest.raises(ZeroDivisionError), nf.Workers(2).aside(partial(time.sleep, 600)):
        raise ZeroDivisionError
    wait_for(lambda: is_gone(worker))
