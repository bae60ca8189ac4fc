"""The command as a process: on a terminal, in a pipe, and interrupted."""

import logging
import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from graphplan.cli.process import exit_status

GRAPHPLAN = [sys.executable, "-m", "graphplan"]
PIPES = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
LONG = "table tram --set destination=3000"
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs terminals and signals")


def on_a_terminal(line, **environment):
    ours, theirs = os.openpty()
    environment = {**os.environ, "TERM": "xterm", "NO_COLOR": "", **environment}
    command = [*GRAPHPLAN, *line.split()]
    with subprocess.Popen(command, stdout=theirs, stderr=theirs, env=environment):
        os.close(theirs)
        seen = b""
        with suppress(OSError):  # How Linux says that the other side has closed.
            while chunk := os.read(ours, 65536):
                seen += chunk
    os.close(ours)
    return seen.decode()


@posix_only
def test_a_terminal_gets_colour_and_an_abridged_table():
    seen = on_a_terminal(LONG)
    assert "\x1b[" in seen and "60 of 4,497 rows shown" in seen and "--max-rows all" in seen
    seen = on_a_terminal(f"{LONG} --max-rows all", NO_COLOR="1")
    assert "\x1b" not in seen and seen.count("\n") > 4497


@posix_only
def test_long_work_shows_on_a_terminal_only(shell):
    Path("slow.py").write_text("import time\ntime.sleep(0.7)\nmdp = {'end': {}}\n")
    assert "loading" in on_a_terminal("solve slow.py:mdp")
    assert shell.run("solve slow.py:mdp").err == ""


def test_a_pipe_gets_no_colour_and_is_told_of_missing_rows(shell):
    ran = shell.run(LONG)
    assert "\x1b" not in ran.out and "1,000 of 4,497 rows shown" in ran.out
    assert "abridged" in ran.err
    assert shell.text(f"{LONG} --max-rows all").count("\n") == 4497 + 4
    assert shell.text(f"{LONG} --format csv").count("\n") == 1 + 4497


def test_a_closed_pipe_is_quiet():
    with subprocess.Popen([*GRAPHPLAN, *LONG.split(), "--max-rows", "all"], **PIPES) as process:
        assert "state" in process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == ""


@posix_only
@pytest.mark.parametrize(
    "line",
    [
        "solve slow.py:Slow",
        "solve slow.py:deaf",
        "sweep slow.py:Slow size 1:99 --jobs 2",
        "benchmark slow.py:Slow --set size=1:9 --method ucs",
    ],
)
def test_ctrl_c_is_quiet(shell, line):
    Path("slow.py").write_text(
        "import time\n"
        "class Slow:\n"
        "    starting = 0\n"
        "    def __init__(self, size=1): pass\n"
        "    def is_end_state(self, state): return False\n"
        "    def outcome_from_state_and_action(self, state, action): return 0, 1\n"
        "    def actions_from_state(self, state):\n"
        "        print('busy', flush=True)\n"
        "        time.sleep(600)\n"
        "def deaf():\n"
        "    try: Slow().actions_from_state(0)\n"
        "    except KeyboardInterrupt: time.sleep(600)\n"
    )
    process = subprocess.Popen([*GRAPHPLAN, *line.split(), "-o", "out.txt"], **PIPES)
    assert process.stderr.readline().startswith("busy")
    process.send_signal(signal.SIGINT)
    out, err = process.communicate(timeout=60)
    assert (process.returncode, out, err.replace("busy", "").strip()) == (130, "", "")
    assert not Path("out.txt").exists()


def test_a_class_sized_solve_loads_no_heavy_library():
    heavy = {"matplotlib", "scipy", "numba", "pygraphviz", "rich", "charset_normalizer"}
    code = (
        "import sys; from graphplan.cli import main; main(['solve', 'tram']); "
        f"main(['solve', 'isle-mdp']); print({heavy} & set(sys.modules))"
    )
    environment = {**os.environ, "GRAPHPLAN_KERNELS": ""}
    printed = subprocess.check_output([sys.executable, "-c", code], text=True, env=environment)
    assert printed.splitlines()[-1] == "set()"


def test_compiling_is_mentioned_once(capsys):
    def compile_thrice():
        for _ in range(3):
            logging.getLogger("graphplan.kernels").info("compiling")
        return 0

    assert exit_status(compile_thrice) == 0
    assert capsys.readouterr() == ("", "graphplan: compiling\n")


def test_redirected_output_keeps_names_under_a_code_page(tmp_path):
    (path := tmp_path / "roads.csv").write_text("from,to,cost\na,b,1\na,Iași,1\n", "utf-8")
    command = [*GRAPHPLAN, "table", str(path), "--format", "csv"]
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    assert "Iași" in subprocess.check_output(command, env=environment).decode()
