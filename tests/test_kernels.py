"""When kernels are interpreted and when compiled, and that Numba's cache is never required."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from typing import NamedTuple

import numpy as np
import pytest

from graphplan.engine.kernels import Kernel, helper, in_parts, prefetch, signed
from graphplan.engine.thresholds import CLASS_SIZED, LARGE, WORTH_COMPILING


class Rows(NamedTuple):
    first: np.ndarray
    scale: float


@helper
def gap(rows, row):
    return signed(rows.first[row]) - signed(rows.first[row + 1])


def total_gap(rows):
    total = 0
    for row in range(len(rows.first) - 1):
        prefetch(rows.first, row + 10**9)
        total += gap(rows, row)
    return total * rows.scale


@pytest.fixture
def spied(monkeypatch):
    """A kernel that says which form ran."""
    monkeypatch.delenv("GRAPHPLAN_KERNELS", raising=False)
    monkeypatch.setattr(Kernel, "seconds_interpreted", 0)
    kernel = Kernel(lambda: "interpreted")
    kernel.compiled = lambda: "compiled"
    return kernel


def run_python(code, *arguments, **variables):
    environment = {**os.environ, "GRAPHPLAN_KERNELS": "", **variables}
    command = [sys.executable, "-c", code, *map(str, arguments)]
    return subprocess.check_output(command, env=environment, text=True)


def test_both_forms_agree_from_any_thread():
    kernel, rows = Kernel(total_gap), Rows(np.array([0, 3, 7], np.uint32), 0.5)
    with ThreadPoolExecutor(4) as pool:
        compiled = list(pool.map(lambda _: kernel.compiled(rows), range(4)))
    assert compiled == [kernel.interpreted(rows)] * 4 == [-3.5] * 4


def test_size_alone_decides_for_small_and_large_jobs(spied):
    assert {spied.sized(CLASS_SIZED - 1)() for _ in range(100)} == {"interpreted"}
    assert spied.sized(LARGE)() == "compiled"
    assert spied.sized(CLASS_SIZED)() == "compiled"
    assert spied.sized(CLASS_SIZED - 1)() == "interpreted"


def test_interpreting_stops_once_it_has_cost_as_much_as_loading(spied, monkeypatch):
    monkeypatch.setattr(
        "graphplan.engine.kernels.perf_counter", count(0, WORTH_COMPILING / 9.5).__next__
    )
    forms = [spied.sized(CLASS_SIZED)() for _ in range(20)]
    assert forms == ["interpreted"] * 10 + ["compiled"] * 10


def test_many_passes_make_a_job_large_unless_it_is_class_sized(spied):
    assert spied.sized(CLASS_SIZED - 1, passes=LARGE)() == "interpreted"
    assert spied.sized(LARGE // 10, passes=9)() == "interpreted"
    assert spied.sized(LARGE // 10, passes=10)() == "compiled"


@pytest.mark.parametrize("form", ["interpreted", "compiled"])
def test_the_environment_forces_a_form(spied, monkeypatch, form):
    monkeypatch.setenv("GRAPHPLAN_KERNELS", form)
    assert spied.sized(1)() == spied.sized(LARGE)() == form


CLASSWORK = """
import sys
import graphplan as gp
from graphplan.problems.catalogue import BUILT_INS, DISCOUNTS

for name in BUILT_INS.keys() - {"puzzle"}:
    model, discount = BUILT_INS[name](), DISCOUNTS.get(name)
    answer = gp.solve(model, discount)
    assert gp.check(model, answer)
    gp.explain(model), gp.simulate(model, answer, episodes=20)
gp.solve(gp.SlidingPuzzle())
gp.compare(BUILT_INS["isle"]()), gp.compare(BUILT_INS["isle-mdp"]())
gp.sweep(lambda fail: gp.MDPMagicTram(2, 101, fail), [0, 1])
gp.q_learning(gp.stay_or_quit())
print("numba" in sys.modules)
"""


def test_classwork_never_imports_numba():
    assert run_python(CLASSWORK) == "False\n"


INSTALLED = """
from graphplan.engine.kernels import Kernel

@Kernel
def double(number):
    return 2 * number
"""
USE = """
import logging, sys
logging.basicConfig(stream=sys.stdout, format="%(message)s")
logging.getLogger("graphplan").setLevel("INFO")
sys.path.append(sys.argv[1])
from installed import double
print(double.compiled(21))
"""


def test_a_read_only_install_caches_at_home_or_else_does_without(tmp_path):
    # Permissions do not bind root, so a file stands wherever a cache folder would be made.
    (tmp_path / "installed.py").write_text(INSTALLED)
    (tmp_path / "__pycache__").touch()

    def use(home):
        folders = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "LOCALAPPDATA"], str(home))
        return run_python(USE, tmp_path, NUMBA_CACHE_DIR="", **folders).splitlines()

    notice = "compiling the fast solvers, once for this installation"
    assert use(tmp_path / "installed.py") == [notice, "42"]
    assert use(tmp_path / "home") == [notice, "42"]
    assert list((tmp_path / "home").rglob("*.nbc"))


@pytest.mark.parametrize("damage", ["*.nbi", "*.nbc"])
def test_a_torn_cache_is_compiled_around(tmp_path, damage):
    (tmp_path / "installed.py").write_text(INSTALLED)
    run_python(USE, tmp_path, NUMBA_CACHE_DIR="")
    [torn] = tmp_path.rglob(damage)
    torn.write_bytes(b"")
    assert run_python(USE, tmp_path, NUMBA_CACHE_DIR="").endswith("42\n")


HELPED = """
from graphplan.engine.kernels import Kernel
from middle import middle

@Kernel
def double(number):
    return middle(number)
"""
MIDDLE = """
from graphplan.engine.kernels import helper
from inner import inner

@helper
def middle(number):
    return inner(number)
"""
INNER = """
from graphplan.engine.kernels import helper

@helper
def inner(number):
    return {} * number
"""


def test_the_cache_notices_an_edit_to_a_helper_in_another_file(tmp_path):
    (tmp_path / "installed.py").write_text(HELPED)
    (tmp_path / "middle.py").write_text(MIDDLE)
    for factor in (2, 100):
        (tmp_path / "inner.py").write_text(INNER.format(factor))
        assert run_python(USE, tmp_path, NUMBA_CACHE_DIR="").split()[-1] == str(21 * factor)
    assert len(list(tmp_path.rglob("*.nbc"))) == 2


def test_a_full_disk_is_compiled_around(tmp_path):
    pytest.importorskip("resource")
    (tmp_path / "installed.py").write_text(INSTALLED)
    full = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (64, 64))"
    quiet = {"NUMBA_CACHE_DIR": "", "PYTHONDONTWRITEBYTECODE": "1"}
    assert run_python(full + USE, tmp_path, **quiet).endswith("42\n")


FORKED = """
import multiprocessing
from graphplan.engine.kernels import in_parts

def halves(_):
    return in_parts(lambda first, last: last - first, 11, 10**9)

print(halves(0), *multiprocessing.get_context("fork").Pool(1).map_async(halves, [0]).get(60))
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")
def test_a_forked_process_does_not_wait_for_its_parents_threads():
    assert run_python(FORKED) == "[5, 6] [5, 6]\n"


def test_both_halves_run_for_many_callers_and_pass_their_errors_on():
    def total(size):
        return sum(in_parts(lambda first, last: sum(range(first, last)), size, 10**9))

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(total, range(200))) == [n * (n - 1) // 2 for n in range(200)]
    with pytest.raises(ZeroDivisionError):
        in_parts(lambda first, last: 1 / (4 - last), 4, 10**9)
