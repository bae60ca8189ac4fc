"""The command line, from start to exit."""

from functools import partial
from math import isqrt
from pathlib import Path

from benchmarks.harness import Row, Side, command

SMALL = [
    "solve isle-mdp --set fail_probability=0.2",
    "solve tram --draw tram.svg",
    "draw isle isle.svg --method dp",
    "table isle",
    "explain isle",
    "check tram walk tram tram walk",
    "convert isle isle.json",
    "evaluate gridworld random --sweeps 3 --steps",
    "costs romania",
    "stationary inventory random",
    "worksheet search -o quiz.tex",
    "compare romania",
    "sweep tram-mdp fail_probability 0:1:0.1",
    "simulate gridworld",
    "learn gridworld",
    "distances romania",
    "paths romania -k 3",
    "benchmark tram --set destination=100:500:100 --method ucs,dp",
]
TRAM = "--set destination={size}"
ISLE = "--set nb_rows={side} --set nb_cols={side} --set fail_probability=0.2"
LARGE = {
    "solve tram --method dp": (f"solve tram {TRAM} --method dp", 100_000),
    "solve tram-mdp": (f"solve tram-mdp {TRAM}", 100_000),
    "solve tram --steps": (f"solve tram {TRAM} --steps", 100_000),
    "solve tram-mdp --max-rows all": (f"solve tram-mdp {TRAM} --max-rows all", 20_000),
    "solve tram-mdp --format json": (f"solve tram-mdp {TRAM} --format json", 100_000),
    "solve tram-mdp -o policy.csv": (f"solve tram-mdp {TRAM} -o policy.csv", 100_000),
    "solve roads.csv": ("solve roads.csv --start 1 --goal {size}", 50_000),
    "distances roads.csv": ("distances roads.csv --source 1 --source 2 --target {size}", 50_000),
    "paths roads.csv": ("paths roads.csv --start 1 --goal {size} -k 3", 5_000),
    "draw isle-mdp --grid --solve": (f"draw isle-mdp {ISLE} heat.png --grid --solve", 25_000),
    "costs tram": (f"costs tram {TRAM}", 100_000),
    "table tram": (f"table tram {TRAM}", 100_000),
    "explain isle-mdp": (f"explain isle-mdp {ISLE}", 25_000),
    "check tram-mdp policy.csv": (f"check tram-mdp {TRAM} policy.csv", 50_000),
    "convert tram": (f"convert tram {TRAM} tram.json", 50_000),
    "compare tram": (f"compare tram {TRAM}", 20_000),
    "sweep tram-mdp": (f"sweep tram-mdp {TRAM} fail_probability 0:0.8:0.2 --max-solves 0", 50_000),
    "simulate isle-mdp": (f"simulate isle-mdp {ISLE}", 25_000),
    "learn tram-mdp": (f"learn tram-mdp {TRAM} --episodes 1000 --format json", 10_000),
}


def rows(data):
    # It may take twice as long as the imports that it cannot do without.
    yield Row("solve tram, from start to exit", start_up, target=0.5)
    for line in SMALL:
        yield Row(line, partial(run, line))
    for name, (line, size) in LARGE.items():
        yield Row(name, partial(run, line), size, growth=True)


def start_up():
    yield from run("solve tram")
    yield Side("import networkx, numpy", command("-c", "import networkx, numpy"))


def run(line, size=0):
    if "roads.csv" in line:
        roads = (f"{a},{b},{b - a}\n" for a in range(1, size) for b in (a + 1, min(a + 7, size)))
        Path("roads.csv").write_text("from,to,cost\n" + "".join(roads))
    if line.startswith("check") and size:
        next(run(f"solve tram-mdp {TRAM} -o policy.csv", size)).run()
    words = line.format(size=size, side=isqrt(size)).split()
    yield Side("graphplan", command("-m", "graphplan", *words))
