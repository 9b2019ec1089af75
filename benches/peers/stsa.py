"""Peers of stsa: fused Numba loops, and pyts.

Each normalises every window, symbolises it, counts the words and smooths the counts.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numba
import numpy as np
from harness import Request
from numpy.typing import NDArray

Array = NDArray[Any]
EDGE_MARGIN = 1e-9


def plain(windows: Array, edges: Array, symbols: int) -> Array:
    """The fused loop at depth 1 as it is usually written. Gives each window's three probes."""
    length = windows.shape[1]
    probes = np.empty((len(windows), 3))
    counts = np.empty((symbols, symbols))
    for index in range(len(windows)):
        window = windows[index]
        mean = window.mean()
        squares = 0.0
        for t in range(length):
            squares += (window[t] - mean) ** 2
        std_dev = np.sqrt(squares / (length - 1))
        counts[:] = 1
        state = 0
        for t in range(length):
            value = (window[t] - mean) / std_dev + EDGE_MARGIN
            symbol = 0
            for edge in range(symbols - 1):
                symbol += value >= edges[edge]
            if t > 0:
                counts[state, symbol] += 1
            state = symbol
        morph = counts / counts.sum(axis=1).reshape(-1, 1)
        probes[index] = mean, std_dev, morph[0, 0]
    return probes


def tuned(symbols: int, depth: int) -> Callable[[Array, Array], Array]:
    """The same, compiled for one alphabet and depth, in passes that the compiler can vectorise."""
    states = symbols**depth

    def loop(windows: Array, edges: Array) -> Array:
        length = windows.shape[1]
        probes = np.empty((len(windows), 3))
        counts = np.empty((states, symbols), np.int32)
        morph = np.empty((states, symbols))
        cells = counts.reshape(-1)
        cuts = np.empty(symbols - 1)
        sequence = np.empty(length, np.uint32)
        for index in range(len(windows)):
            window = windows[index]
            total = squares = 0.0
            for t in range(length):
                value = np.float64(window[t])
                total += value
                squares += value * value
            mean = total / length
            std_dev = np.sqrt((squares - total * mean) / (length - 1))
            for edge in range(symbols - 1):
                cuts[edge] = mean + std_dev * (edges[edge] - EDGE_MARGIN)
            for t in range(length):
                symbol = 0
                for edge in range(symbols - 1):
                    symbol += window[t] >= cuts[edge]
                sequence[t] = symbol
            cells[:] = 0
            for t in range(length - depth):
                word = 0
                for age in range(depth + 1):
                    word = word * symbols + sequence[np.uint64(t + age)]
                cells[np.uint64(word)] += 1
            for state in range(states):
                scale = 1.0 / (symbols + counts[state].sum())
                for symbol in range(symbols):
                    morph[state, symbol] = (1 + counts[state, symbol]) * scale
            probes[index] = mean, std_dev, morph[0, 0]
        return probes

    compiled: Callable[[Array, Array], Array] = numba.njit(fastmath=True, error_model="numpy")(loop)
    return compiled


def with_pyts(windows: Array, symbols: int) -> Array:
    """The SAX symbols of each window."""
    from pyts.approximation import SymbolicAggregateApproximation
    from pyts.preprocessing import StandardScaler

    # pyts divides by n where stsa divides by n - 1.
    scaled = StandardScaler().transform(windows) * np.sqrt(1 - 1 / windows.shape[1])
    sax = SymbolicAggregateApproximation(n_bins=symbols, strategy="normal", alphabet="ordinal")
    return np.asarray(sax.transform(scaled))


def main() -> None:
    request = Request()
    options = request.options
    windows = request.array("x").astype(options["type"]).reshape(-1, options["window"])
    if request.job == "plain":
        compiled = numba.njit(fastmath=True, error_model="numpy")(plain)
        work = partial(compiled, windows, request.array("edges"), options["symbols"])
        request.measure("Numba, plain", work, lambda probes: probes)
    elif request.job == "tuned":
        loop = tuned(options["symbols"], options["depth"])
        request.measure("Numba, tuned", partial(loop, windows, request.array("edges")), lambda probes: probes)
    else:
        sax = partial(with_pyts, windows, options["symbols"])
        request.measure("pyts", sax, lambda sequences: sequences.sum(axis=1))


if __name__ == "__main__":
    main()
