"""Peers of stsa's symbolic methods: AntroPy, pyts, tslearn, PyWavelets, PyInform and NumPy."""

import os
from functools import partial
from statistics import NormalDist
from typing import Any

import numpy as np
from harness import Request
from numpy.typing import NDArray

Array = NDArray[Any]
SEGMENT_LENGTH = 10
SYMBOL_COUNT = 4
# Below this, pyts spends longer validating its input than NumPy takes, and its import is slow.
MIN_PYTS_LENGTH = 10_000


def measure_entropy(request: Request, x: Array, _: Array) -> None:
    # `perm_entropy` is plain NumPy. The import would spend seconds compiling other functions.
    os.environ["NUMBA_DISABLE_JIT"] = "1"
    from antropy import perm_entropy

    request.measure("AntroPy", partial(perm_entropy, x, request.options["order"], normalize=True), np.asarray)


def measure_paa(request: Request, x: Array, _: Array) -> None:
    request.measure("NumPy", lambda: x.reshape(-1, SEGMENT_LENGTH).mean(axis=1), np.asarray)
    if len(x) >= MIN_PYTS_LENGTH:
        from pyts.approximation import PiecewiseAggregateApproximation

        paa = PiecewiseAggregateApproximation(SEGMENT_LENGTH)
        request.measure("pyts", partial(paa.transform, x[None]), np.asarray)


def measure_sax(request: Request, x: Array, _: Array) -> None:
    edges = np.array([NormalDist().inv_cdf(edge / SYMBOL_COUNT) for edge in range(1, SYMBOL_COUNT)])

    def compute_word() -> Array:
        return np.digitize(x.reshape(-1, SEGMENT_LENGTH).mean(axis=1), x.mean() + x.std(ddof=1) * edges)

    request.measure("NumPy", compute_word, np.asarray)
    if len(x) >= MIN_PYTS_LENGTH:
        from pyts.approximation import PiecewiseAggregateApproximation, SymbolicAggregateApproximation

        paa = PiecewiseAggregateApproximation(SEGMENT_LENGTH)
        sax = SymbolicAggregateApproximation(SYMBOL_COUNT, strategy="normal", alphabet="ordinal")
        request.measure(
            "pyts", lambda: sax.transform((paa.transform(x[None]) - x.mean()) / x.std(ddof=1)), np.asarray
        )


def measure_mindist(request: Request, x: Array, y: Array) -> None:
    from tslearn.metrics.cysax import cydist_sax

    first, second = (word.astype(np.int64)[:, None] for word in (x, y))
    request.measure("tslearn", partial(cydist_sax, first, second, request.array("edges"), len(x)), np.asarray)


def measure_wavelet(request: Request, x: Array, _: Array) -> None:
    import pywt

    for method in ("conv", "fft"):
        work = partial(pywt.cwt, x, request.array("scales"), "mexh", method=method)
        request.measure(f"PyWavelets, {method}", work, lambda result: result[0][:, 500])


def measure_joint(request: Request, x: Array, y: Array) -> None:
    edges = request.array("edges").reshape(2, -1)

    def symbolise(signal: Array, normalised_edges: Array) -> Array:
        cuts = signal.mean() + signal.std(ddof=1) * normalised_edges
        return np.asarray(sum((signal >= cut).view(np.uint8) for cut in cuts))

    request.measure(
        "NumPy", lambda: symbolise(x, edges[0]) * SYMBOL_COUNT + symbolise(y, edges[1]), np.asarray
    )


def measure_transfer(request: Request, x: Array, y: Array) -> None:
    from pyinform import transfer_entropy

    request.measure(
        "PyInform", partial(transfer_entropy, x.astype(np.int32), y.astype(np.int32), 2), np.asarray
    )


def main() -> None:
    request = Request()
    globals()[f"measure_{request.job}"](request, request.array("x"), request.array("y"))


if __name__ == "__main__":
    main()
