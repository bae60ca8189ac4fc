"""The sizes at which the work changes hands, each with its reason."""

CLASS_SIZED = 1_000
"""A model with fewer edges stays a NetworkX graph, and never loads Numba. Loading it takes half a
second, which is longer than any algorithm takes on such a graph."""

SHORT_CUT = 20_000
"""A built-in with this many edges goes straight to arrays. Below, calling its methods takes a few
hundredths of a second, and an edit to them counts."""

TWO_WAY = 100
"""On a NetworkX graph with this many nodes, `solve` searches from both ends. On a smaller one that
saves nothing, and a student can follow uniform cost search."""

FIRST_LOOK = 20_000
"""On arrays, `solve` looks at this many edges from the start alone, and one for every two states.
Setting up a search from the other end takes about as long."""

SHORT_SEARCH = 0.003
"""A search that expands at most this share of a large graph is not worth packing for. Trying it
adds a few per cent to the time of packing."""

LARGE_GRAPH = 50_000
"""A NetworkX graph with this many nodes is packed for Dijkstra's algorithm. Packing visits each
edge once, as the search would, so it wins only where the search outgrows the processor's cache."""

LARGE = 200_000
"""A kernel is compiled at once for this many edges, as a few interpreted passes would cost more."""

WORTH_COMPILING = 0.4
"""For smaller jobs kernels are interpreted, until that has taken so many seconds in all. Loading
Numba takes about as long, so a script never pays much more than twice what it must. A count of
edges would not do, as the cost of one varies thirtyfold between kernels and models."""

WORTH_A_THREAD = 400_000
"""A pass over this many edges takes several times as long as waking a thread."""

DENSE = 200
"""Up to this many states, NumPy solves a policy's equations before SciPy would have loaded, and
sooner than sweeps would converge."""

EVERY_TIE = 1_000
"""Up to this many states, values are solved to the last digit so that every tie shows. It costs a
few more rounds, which nobody notices at that size. A larger one waits to be asked for ties."""

EXACT_LOOPS = 40
"""Loops with rewards of both signs are decided in fractions, and so without any margin, if they
have at most this many states. Beyond that the fractions grow too long."""
