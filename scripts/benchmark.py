"""Time graphplan beside its peers, check the answers, and print Markdown tables.

`python scripts/benchmark.py paths mdps --data DIR` prints the comparison with the fastest peers.
The tables go to stdout at the end, and each row goes to stderr as it is measured.
"""

import argparse
import json
import signal
import subprocess
import sys
from dataclasses import asdict
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks._report import Result, preamble, progress_line, report
from benchmarks.harness import Measurement, measure

SCRIPT = Path(__file__).resolve()
TOPICS = sorted({path.stem for path in SCRIPT.parent.glob("benchmarks/[!_]*.py")} - {"harness"})
SMALL = 1_000
"""Sizes up to this one are small already, and `--scale` leaves them alone."""


def main():
    """Run the chosen topics. The exit status is 1 if a row failed or an answer was wrong."""
    settings = parse_arguments()
    if settings.job:
        return work(settings)
    results = []
    try:
        for result in run_topics(settings):
            print(progress_line(result), file=sys.stderr)
            results.append(result)
    except KeyboardInterrupt:
        print("interrupted; the tables have the rows measured so far", file=sys.stderr)
        status = 130
    else:
        status = int(any(result.faults for result in results))
    if not results:
        return status or f"no row's name has the text {settings.only!r}"
    print(preamble(results, settings), report(results), sep="\n\n")
    return status


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("topics", nargs="*", help=f"any of {', '.join(TOPICS)}; by default all")
    parser.add_argument("--data", type=lambda name: Path(name).resolve(), help="the public files")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the large sizes")
    parser.add_argument("--only", default="", help="run the rows whose name has this text")
    parser.add_argument("--seconds", type=float, default=2, help="how long to repeat each row")
    parser.add_argument("--timeout", type=float, default=900, help="the seconds allowed to a row")
    parser.add_argument("--job", type=json.loads, help=argparse.SUPPRESS)
    settings = parser.parse_args()
    for topic in sorted(set(settings.topics) - set(TOPICS)):
        parser.error(f"there is no topic {topic!r}; the topics are {', '.join(TOPICS)}")
    if settings.data and not settings.data.is_dir():
        parser.error(f"{settings.data} is not a folder")
    return settings


def run_topics(settings):
    """The result of each chosen row, which is also measured at 10 times the size if it asks."""
    for topic in settings.topics or TOPICS:
        module = import_module(f"benchmarks.{topic}")
        title = module.__doc__.splitlines()[0].rstrip(".")
        for place, row in enumerate(module.rows(settings.data)):
            if settings.only.lower() not in row.name.lower():
                continue
            size = row.size
            if size and size > SMALL:
                size = max(round(size * settings.scale), 10)
            found = in_own_process(topic, [place, size, True], settings)
            larger = row.growth and in_own_process(topic, [place, 10 * size, False], settings)
            yield Result(title, row, found, larger or None)


def in_own_process(topic, job, settings, crashed=()):
    """Measure in a new process, so that no row inherits the memory or the caches of another.

    If a peer takes the process down, the row is measured again without it.
    """
    arguments = [topic, "--job", json.dumps([*job, crashed]), "--seconds", str(settings.seconds)]
    arguments += ["--data", str(settings.data)] if settings.data else []
    with TemporaryDirectory() as folder:
        turn = Path(folder, "turn.json")
        turn.write_text("null")
        reason = failure([sys.executable, SCRIPT, *arguments], folder, settings.timeout)
        if reason is None:
            return Measurement(**json.loads(Path(folder, "measurement.json").read_text()))
        peer = json.loads(turn.read_text())
    if peer is None or peer in crashed:
        return Measurement(job[1], faults=[reason])
    found = in_own_process(topic, job, settings, (*crashed, peer))
    found.notes.insert(0, f"{peer} crashed: {reason}")
    return found


def failure(line, folder, timeout):
    """Run a command, and say why it failed, if it did."""
    try:
        done = subprocess.run(line, cwd=folder, capture_output=True, text=True, timeout=timeout)
    except subprocess.TimeoutExpired:
        return f"not done in {timeout:g} s"
    if done.returncode == 0:
        return None
    print(done.stderr, file=sys.stderr)
    if done.returncode < 0:
        return signal.strsignal(-done.returncode)
    return done.stderr.strip().rpartition("\n")[2][:200] or f"exit status {done.returncode}"


def work(settings):
    """Measure one row. The result goes to a file, since some peers print."""
    place, size, with_peers, crashed = settings.job
    result, turn = Path("measurement.json").resolve(), Path("turn.json").resolve()

    def announce(peer):
        turn.with_suffix(".new").write_text(json.dumps(peer))
        turn.with_suffix(".new").replace(turn)  # A timeout must not find it half written.

    row = list(import_module(f"benchmarks.{settings.topics[0]}").rows(settings.data))[place]
    found = measure(row, size, settings.seconds, with_peers, crashed, announce)
    result.write_text(json.dumps(asdict(found)))


if __name__ == "__main__":
    sys.exit(main())
