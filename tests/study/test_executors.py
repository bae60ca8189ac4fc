import itertools
import multiprocessing
import os
import signal
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace

import pytest

import graphplan as gp
from graphplan.study import jobs
from tests.support import built_in


def process_pool():
    return ProcessPoolExecutor(2, multiprocessing.get_context("spawn"))


@pytest.fixture(scope="module", params=["processes", "dask"])
def executor(request):
    if request.param == "processes":
        with process_pool() as pool:
            yield pool
        return
    with dask_client(1) as client:
        yield client.get_executor()


@contextmanager
def dask_client(workers):
    distributed = pytest.importorskip("distributed")
    cluster = distributed.LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    )
    with cluster, distributed.Client(cluster) as client:
        yield client


def untimed(comparison):
    return [replace(run, seconds=None) for run in comparison]


def test_a_sweep_gives_the_serial_results(executor):
    def run(**keywords):
        values = [0, 0.5, 1, 2]
        return gp.sweep(
            lambda fail: gp.MDPMagicTram(2, 13, fail), values, max_solves=30, **keywords
        )

    here, there = run(), run(executor=executor)
    assert (there.changes, there.values, there.errors) == (here.changes, here.values, here.errors)
    assert len(there.changes) == 2
    assert [tuple(s) for s in there.results[:3]] == [tuple(s) for s in here.results[:3]]
    assert there.results[1].qualities(3) == here.results[1].qualities(3)


@pytest.mark.parametrize("name", ["isle", "game"])
def test_a_comparison_gives_the_serial_results(executor, name):
    model = built_in(name)
    keywords = {"extra": [lambda model: gp.solve(model)]}
    there = gp.compare(model, executor=executor, **keywords)
    assert untimed(there) == untimed(gp.compare(model, **keywords))
    assert there["lambda"].value == pytest.approx(there.optimum)


def just(function):
    def job():
        yield None
        return function()

    return job


def test_jobs_really_leave_this_process(executor):
    [(_, process)] = jobs.Runner(executor, None).run([just(os.getpid)], lambda done: None)
    assert isinstance(process, int)
    assert process != os.getpid()


def test_models_are_made_no_faster_than_they_are_solved(monkeypatch):
    monkeypatch.setattr(jobs, "MOST_WAITING", 3)
    made = []
    with ThreadPoolExecutor(2) as threads:
        endless = (made.append(k) or just(lambda k=k: k) for k in range(100))
        outcomes = jobs.Runner(threads, None).run(endless, lambda done: None)
        first = next(outcomes)
        assert len(made) <= 3
        assert sorted([first, *outcomes]) == [(k, k) for k in range(100)]


def test_a_job_that_cannot_be_pickled_runs_here(executor):
    lock = threading.Lock()
    extra = {"mine": lambda model: lock and gp.solve(model)}
    assert gp.compare(built_in("tram"), methods=[], extra=extra, executor=executor)["mine"].gap == 0


def test_an_executor_that_gives_out_costs_only_the_unfinished_points():
    threads = ThreadPoolExecutor(1)

    def make(fail):
        if fail == 1:
            threads.shutdown()
        return gp.MDPMagicTram(2, 13, fail)

    result = gp.sweep(make, [0, 1], executor=threads)
    assert result.values == [-6, None]
    assert "shutdown" in result.errors[1]


def test_a_benchmark_makes_its_models_on_the_workers_and_outlives_a_crash(executor):
    here = os.getpid()

    def tram():
        assert os.getpid() != here
        return gp.MagicTramProblem(2, 13)

    methods = {"crash": lambda model: os._exit(3), "ucs": "ucs"}
    runs = gp.benchmark({"tram": tram}, methods, executor=executor)
    assert [(run.status, run.gap) for run in runs] == [("error", None), ("solved", 0)]


def test_a_timeout_stops_an_endless_loop_on_an_executor(executor):
    methods = {"endless": lambda model: sum(itertools.count())}
    [run] = gp.benchmark({"tram": built_in("tram")}, methods, timeout=0.2, executor=executor)
    assert run.status == "timeout"


def test_a_run_that_the_executor_lost_is_not_recorded(tmp_path):
    threads, models, file = ThreadPoolExecutor(1), {"tram": built_in("tram")}, tmp_path / "runs"
    threads.shutdown()
    assert gp.benchmark(models, ["ucs"], executor=threads, resume=file).runs[0].status == "error"
    assert gp.benchmark(models, ["ucs"], resume=file).runs[0].gap == 0


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_a_dask_worker_that_is_killed_midway_costs_nothing(tmp_path):
    psutil, sign = pytest.importorskip("psutil"), tmp_path / "stuck"

    def stuck_once(model):
        if model.destination == 15 and not sign.exists():
            sign.with_suffix(".new").write_text(f"{os.getppid()} {os.getpid()}")
            sign.with_suffix(".new").rename(sign)
            while True:
                time.sleep(0.01)
        return gp.solve(model)

    def is_alive(pid):
        try:
            return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    models = {stops: gp.MagicTramProblem(2, stops) for stops in range(10, 20)}
    with dask_client(2) as client, ThreadPoolExecutor(1) as thread:
        workers = client.run(os.getpid).values()
        study = thread.submit(gp.benchmark, models, [stuck_once], executor=client.get_executor())
        while not (sign.exists() or study.done()):
            time.sleep(0.05)
        worker, child = map(int, sign.read_text().split())
        assert worker in workers
        os.kill(worker, signal.SIGKILL)
        runs = study.result(600)
    assert [run.value for run in runs] == [gp.solve(model).cost for model in models.values()]
    deadline = time.monotonic() + 600
    while is_alive(child):
        assert time.monotonic() < deadline, "the endless run outlived its worker"
        time.sleep(0.05)
