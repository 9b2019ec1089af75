"""Peers of spc: branch-free Numba loops that flag each reading, and scikit-posthocs."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

import numba
import numpy as np
from harness import Request
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Flags: TypeAlias = NDArray[np.uint8]


def nelson(x: Floats, centre: float, sigma: float) -> Flags:
    """A byte per reading, with a bit for each rule that it completes."""
    flags = np.empty(len(x), np.uint8)
    above = below = rising = falling = turns = inner = outer = 0
    high_one = low_one = high_two = low_two = 0
    previous, per_sigma = x[0], 1 / sigma
    for i in range(len(x)):
        z = (x[i] - centre) * per_sigma
        rose, fell = x[i] > previous, x[i] < previous
        previous = x[i]
        turns = (turns + 1) * ((rose & (falling > 0)) | (fell & (rising > 0)))
        rising, falling = (rising + 1) * rose, (falling + 1) * fell
        above, below = (above + 1) * (z > 0), (below + 1) * (z < 0)
        inner, outer = (inner + 1) * (abs(z) <= 1), (outer + 1) * (abs(z) > 1)
        high_one, low_one = (high_one << 1 | (z > 1)) & 31, (low_one << 1 | (z < -1)) & 31
        high_two, low_two = (high_two << 1 | (z > 2)) & 7, (low_two << 1 | (z < -2)) & 7
        # Each constant has a bit set for every history that completes its rule.
        flags[i] = (
            (abs(z) > 3)
            | ((above >= 9) | (below >= 9)) << 1
            | ((rising >= 5) | (falling >= 5)) << 2
            | (turns >= 12) << 3
            | ((0xA8 >> high_two | 0xA8 >> low_two) & 1) << 4
            | ((0xA8808000 >> high_one | 0xA8808000 >> low_one) & 1) << 5
            | (inner >= 15) << 6
            | (outer >= 8) << 7
        )
    return flags


def ewma(x: Floats, centre: float, sigma: float) -> Flags:
    flags = np.empty(len(x), np.uint8)
    average, limit = 0.0, 3 * sigma * np.sqrt(0.2 / 1.8)
    for i in range(len(x)):
        average = 0.8 * average + 0.2 * (x[i] - centre)
        flags[i] = abs(average) > limit
    return flags


def cusum(x: Floats, centre: float, sigma: float) -> Flags:
    flags = np.empty(len(x), np.uint8)
    upper = lower = 0.0
    for i in range(len(x)):
        upper = max(0.0, upper + (x[i] - (centre + 0.5 * sigma)))
        lower = max(0.0, lower + ((centre - 0.5 * sigma) - x[i]))
        flags[i] = (upper > 5 * sigma) | (lower > 5 * sigma)
    return flags


def signal_codes(flags: Flags) -> NDArray[np.intp]:
    """Eight times the index, plus the rule, for each signal."""
    return np.flatnonzero(np.unpackbits(flags, bitorder="little"))


def main() -> None:
    request = Request()
    x = request.array("x")
    if request.job == "esd":
        from scikit_posthocs import outliers_gesd

        request.measure(
            "scikit-posthocs", partial(outliers_gesd, x, request.options["most"], hypo=True), np.flatnonzero
        )
        return
    loops: dict[str, Callable[..., Flags]] = {"nelson": nelson, "ewma": ewma, "cusum": cusum}
    # Relaxed arithmetic helps some of these loops and slows others, so both run.
    for name, fastmath in (("Numba", False), ("Numba, fastmath", True)):
        loop: Any = numba.njit(fastmath=fastmath, error_model="numpy")(loops[request.job])
        request.measure(
            name, partial(loop, x, request.options["centre"], request.options["sigma"]), signal_codes
        )


if __name__ == "__main__":
    main()
