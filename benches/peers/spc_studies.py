"""Peers of spc's studies: NumPy and SciPy, and Numba loops where no library has the chart."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from harness import Request
from numpy.typing import NDArray

Array = NDArray[Any]
SUBGROUP_SIZE = 5
DIM = 8


def screen(x: Array) -> Array:
    """Flags the readings that iterated individuals limits exclude, by the rule of `Screening`."""
    excluded = np.zeros(len(x), np.bool_)
    while True:
        total = ranges = 0.0
        count = pair_count = 0
        for i in range(len(x)):
            if not excluded[i]:
                total += x[i]
                count += 1
                if i > 0 and not excluded[i - 1]:
                    ranges += abs(x[i] - x[i - 1])
                    pair_count += 1
        centre, limit, extreme = total / count, 1.5 * np.sqrt(np.pi) * ranges / pair_count, 0.0
        for i in range(len(x)):
            if not excluded[i] and abs(x[i] - centre) > abs(extreme):
                extreme = x[i] - centre
        if abs(extreme) <= limit:
            return excluded
        sign, cutoff = np.sign(extreme), max(limit, abs(extreme) / 2)
        for i in range(len(x)):
            excluded[i] |= sign * (x[i] - centre) > cutoff


def subgroup_ewma(x: Array) -> Array:
    flags = np.empty(len(x) // SUBGROUP_SIZE, np.uint8)
    average = variance = 0.0
    for i in range(len(flags)):
        total = 0.0
        for j in range(SUBGROUP_SIZE):
            total += x[SUBGROUP_SIZE * i + j]
        average, variance = 0.8 * average + 0.2 * total, 0.64 * variance + 0.04 * SUBGROUP_SIZE
        flags[i] = average * average > 9 * variance
    return flags


def subgroup_cusum(x: Array) -> Array:
    flags = np.empty(len(x) // SUBGROUP_SIZE, np.uint8)
    upper = lower = 0.0
    sigma = np.sqrt(SUBGROUP_SIZE)
    for i in range(len(flags)):
        total = 0.0
        for j in range(SUBGROUP_SIZE):
            total += x[SUBGROUP_SIZE * i + j]
        upper, lower = max(0.0, upper + (total - 0.5 * sigma)), max(0.0, lower - (total + 0.5 * sigma))
        flags[i] = (upper > 5 * sigma) | (lower > 5 * sigma)
    return flags


def upper_cusum(x: Array) -> Array:
    flags = np.empty(len(x), np.uint8)
    upper = 2.5
    for i in range(len(x)):
        upper = max(0.0, upper + (x[i] - 0.5))
        flags[i] = upper > 5
    return flags


def mewma(rows: Array, mean: Array, weights: Array) -> Array:
    """The statistic of each row, where `weights` is the inverse Cholesky factor of the covariance."""
    statistics, sums = np.empty(len(rows)), np.zeros(len(mean))
    for i in range(len(rows)):
        total = 0.0
        for j in range(len(mean)):
            sums[j] = 0.9 * sums[j] + (rows[i, j] - mean[j])
            score = 0.0
            for k in range(j + 1):
                score += weights[j, k] * sums[k]
            total += score * score
        statistics[i] = 0.19 * total
    return statistics


def flag_baseline_rows(rows: Array, limit: float) -> Array:
    """Flags the rows whose T², under their own mean and covariance, is above `limit`."""
    deviations = rows - rows.mean(axis=0)
    scores = deviations @ np.linalg.inv(np.linalg.cholesky(deviations.T @ deviations / (len(rows) - 1))).T
    return np.asarray(np.einsum("ij,ij->i", scores, scores) > limit)


def rate_with_threshold(x: Array, upper: float) -> float:
    """Ppk under the likeliest family with a free location, after the margins of `Family::Auto`."""
    from scipy import stats

    margins = [(stats.lognorm, 0), (stats.fisk, 1), (stats.gamma, 2), (stats.weibull_min, 2)]
    fits = [(family(*family.fit(x)), margin) for family, margin in margins]
    best, _ = max(fits, key=lambda fit: fit[0].logpdf(x).sum() - fit[1])
    median, high = best.ppf([0.5, stats.norm.cdf(3)])
    return float((upper - median) / (high - median))


def main() -> None:
    request = Request()
    x = request.array("x")
    if request.job in ("shapiro", "anderson"):
        from scipy import stats

        test = stats.shapiro if request.job == "shapiro" else partial(stats.anderson, method="interpolate")
        request.measure("SciPy", partial(test, x), lambda result: result.statistic)
        return
    if request.job == "threshold":
        request.measure("SciPy", partial(rate_with_threshold, x, 30.0), float)
        return
    if request.job == "hotelling":
        from scipy.special import betaincinv

        rows, count = x.reshape(-1, DIM), len(x) // DIM

        def run_phase_one() -> Array:
            limit = (count - 1) ** 2 / count * betaincinv(DIM / 2, (count - DIM - 1) / 2, 0.99)
            return flag_baseline_rows(rows, limit)

        request.measure("NumPy", run_phase_one, np.flatnonzero)
        return

    import numba

    compile_loop = numba.njit(fastmath=True, error_model="numpy")
    if request.job == "mewma":
        baseline = request.array("baseline").reshape(-1, DIM)
        weights = np.linalg.inv(np.linalg.cholesky(np.cov(baseline.T)))
        work = partial(compile_loop(mewma), x.reshape(-1, DIM), baseline.mean(axis=0), weights)
        request.measure("Numba", work, np.asarray)
        return
    loops: list[Callable[[Array], Array]] = [screen, subgroup_ewma, subgroup_cusum, upper_cusum]
    loop = next(loop for loop in loops if loop.__name__ == request.job)
    request.measure("Numba", partial(compile_loop(loop), x), np.flatnonzero)


if __name__ == "__main__":
    main()
