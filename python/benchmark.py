"""Time tacho.solve against SciPy's spsolve, and what a call adds to the time in Go.

python benchmark.py [FILE.mtx...]      # by default, small grids and a chain
"""

import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import scipy.io
import scipy.sparse as sp
from scipy.sparse.linalg import spsolve

import tacho


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def grid(*sides: int, wind: float = 0.0) -> sp.csr_array:
    a = sp.csr_array((1, 1))
    for side in sides:
        line = sp.diags_array([-1 - wind, 2, -1 + wind], offsets=[-1, 0, 1], shape=(side, side), dtype=np.float64)
        a = sp.csr_array(sp.kronsum(a, line))
    a.eliminate_zeros()
    return a


def problems() -> Iterator[tuple[str, sp.csr_array]]:
    for path in sys.argv[1:]:
        yield Path(path).stem, sp.csr_array(scipy.io.mmread(path))
    if not sys.argv[1:]:
        for sides in [(1000,), (100_000,), (32, 32), (10, 10, 10), (100, 100)]:
            for wind in 0.0, 0.3:
                yield "x".join(map(str, sides)) + (" windy" if wind else ""), grid(*sides, wind=wind)


def added_to_a_solve(f: tacho.Factor, b: np.ndarray) -> float:
    """The median of the wall time less that of the phases."""
    gaps = [seconds(lambda: f.solve(b)) - sum(p.seconds for p in f.phases if p.name in ("solve", "check")) for _ in range(21)]
    return float(np.median(gaps))


def one_copy(b: np.ndarray) -> float:
    return float(np.median([seconds(b.copy) for _ in range(21)]))


def main() -> None:
    print(f"{'problem':20}{'rows':>8}{'tacho ms':>10}{'spsolve ms':>12}{'ratio':>8}{'f.solve adds µs':>17}{'b.copy µs':>11}")
    for name, rows in problems():
        a, b = rows.tocsc(), np.ones(rows.shape[0])
        ours: list[float] = []
        theirs: list[float] = []
        while len(ours) < 30 and sum(theirs) < 0.5:
            ours += [seconds(partial(tacho.solve, a, b))]
            theirs += [seconds(partial(spsolve, a, b))]
        best, peer, added = min(ours), min(theirs), added_to_a_solve(tacho.factorize(a), b)
        times = f"{1e3 * best:10.2f}{1e3 * peer:12.2f}{best / peer:8.3f}{1e6 * added:17.1f}{1e6 * one_copy(b):11.1f}"
        print(f"{name:20}{len(b):8}{times}", flush=True)


if __name__ == "__main__":
    main()
