"""Fits the coefficients of `src/outliers/esd_calibration.rs`: by how much to lower alpha in Rosner's formula.

The true size of the generalized ESD test is simulated for normal samples, down to one in a million
by importance sampling, and ln(size / nominal alpha) is fitted by least squares. Needs NumPy and SciPy.
"""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import special, stats

Floats: TypeAlias = NDArray[np.float64]

SAMPLE_SIZES = [4, 5, 6, 7, 8, 9, 10, 12, 14, 16, 20, 24, 30, 40, 60, 100]
ALPHAS = np.array([0.5, 0.3, 0.2, 0.1, 0.05, 0.02, 1e-2, 3e-3, 1e-3, 1e-4, 1e-5, 1e-6])
NOMINAL = np.geomspace(1e-9, 0.9, 120)
RUNS = 200_000
PLAIN_SHARE = 0.4


def peel(samples: Floats, steps: int) -> tuple[Floats, NDArray[np.intp]]:
    """Each row's readings in the order that the test removes them, then the rest; and their columns."""
    rows, n = np.arange(len(samples)), samples.shape[1]
    order = samples.argsort(axis=1)
    ranked = np.take_along_axis(samples, order, axis=1)
    low, high = np.zeros(len(samples), int), np.full(len(samples), n - 1)
    total, taken = ranked.sum(axis=1), []
    for step in range(steps):
        upper = ranked[rows, high] + ranked[rows, low] > 2 * total / (n - step)
        taken.append(np.where(upper, high, low))
        total -= ranked[rows, taken[-1]]
        high, low = high - upper, low + ~upper
    places = np.column_stack([*taken, low[:, None] + np.arange(n - steps)])
    return np.take_along_axis(ranked, places, axis=1), np.take_along_axis(order, places, axis=1)


def true_sizes(n: int, rng: np.random.Generator) -> Floats:
    """The size for each bound on the outliers (rows, from 1) and each nominal alpha (columns)."""
    steps = n // 2
    most = min(steps, 12)
    scales = np.geomspace(3, max(6, 3 * 10 ** (8 / (n - steps - 1))), 8 if n < 12 else 4)
    # Widen the first `wide` readings of a row, and keep the row if those are the first removed.
    wide = rng.integers(1, most + 1, RUNS) * (rng.random(RUNS) > PLAIN_SHARE)
    widened = np.arange(n) < wide[:, None]
    samples = rng.normal(size=(RUNS, n)) * np.where(widened, rng.choice(scales, RUNS)[:, None], 1)
    peeled, columns = peel(samples, steps)
    peeled = peeled[((columns < wide[:, None]) == widened).all(axis=1)]

    density = np.full(len(peeled), PLAIN_SHARE)
    spread = n * peeled.var(axis=1)
    for k in range(1, most + 1):
        outer, inner = peeled[:, :k], peeled[:, k:]
        gap = (outer.mean(axis=1) - inner.mean(axis=1)) ** 2
        outer_squares, inner_squares = k * outer.var(axis=1), (n - k) * inner.var(axis=1)
        for scale in scales:
            weight = k / scale**2
            total = weight + n - k
            squares = inner_squares + outer_squares / scale**2 + gap * weight * (n - k) / total
            ratio = scale**-k * np.sqrt(n / total) * (spread / squares) ** ((n - 1) / 2)
            density += (1 - PLAIN_SHARE) / (most * len(scales)) * ratio / special.comb(n, k)

    first_rejecting, sizes = np.full(len(peeled), len(NOMINAL)), []
    for step in range(steps):
        m, rest = n - step, peeled[:, step + 1 :]
        t = np.abs(peeled[:, step] - rest.mean(axis=1)) / rest.std(axis=1, ddof=1) * np.sqrt(1 - 1 / m)
        critical = stats.t.isf(NOMINAL / (2 * m), m - 2)
        first_rejecting = np.minimum(first_rejecting, np.searchsorted(-critical, -t))
        sizes.append(np.bincount(first_rejecting, 1 / density, len(NOMINAL) + 1).cumsum()[:-1] / RUNS)
    return np.array(sizes)


def terms(n: int, bound: int, alpha: float) -> list[float]:
    """The basis that `src/outliers/esd_calibration.rs` evaluates, in the same order."""
    smallness, depth, rarity = 4 / (n - bound + 2), 1 - 1 / bound, np.sqrt(-np.log(alpha)) / 2
    return [smallness**i * depth**j * rarity**k for i in (1, 2, 3) for j in (1, 2, 3) for k in (0, 1, 2, 3)]


def main() -> None:
    rng = np.random.default_rng(1)
    basis, targets = [], []
    for n in SAMPLE_SIZES:
        sizes = np.log(np.maximum(true_sizes(n, rng), 1e-300))
        for bound in sorted({min(n // 2, b) for b in (2, 3, 4, 5, 6, 8, 10, 15, 50)}):
            # Measured against the single Grubbs test, whose size Rosner's formula bounds.
            excess = sizes[bound - 1] - sizes[0]
            basis += [terms(n, bound, alpha) for alpha in ALPHAS]
            targets += list(np.interp(np.log(ALPHAS), np.log(NOMINAL) + excess, excess))
    coefficients = np.linalg.lstsq(np.array(basis), np.array(targets), rcond=None)[0]
    errors = np.array(basis) @ coefficients - targets
    print(f"// error in ln(size): {errors.std():.3f} rms, {np.abs(errors).max():.3f} at most")
    print(np.round(coefficients, 4).reshape(3, 3, 4).tolist())


if __name__ == "__main__":
    main()
