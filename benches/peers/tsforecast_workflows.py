"""Times coreforecast, SciPy and statsmodels on transformations, simulation and multivariate models."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from harness import Request
from numpy.typing import NDArray

Array = NDArray[np.float64]
Transform = Callable[[Array, float], Array]
request = Request()
options = request.options


# Each job imports its own peers, because the imports take longer than the timings.
def time_acf() -> None:
    from statsmodels.tsa.stattools import acf

    y = request.array("y")
    request.measure("statsmodels", lambda: acf(y, nlags=options["lags"], fft=True), np.asarray)


def time_guerrero() -> None:
    from coreforecast import scalers

    y = request.array("y")
    request.measure("coreforecast", lambda: scalers.boxcox_lambda(y, "guerrero", 12), float)


def time_transform() -> None:
    from coreforecast import scalers
    from scipy import special

    y, power = request.array("y"), options["lambda"]

    def round_trip(forward: Transform, inverse: Transform) -> list[Array]:
        transformed = forward(y, power)
        return [inverse(transformed, power), transformed]

    request.measure("SciPy", partial(round_trip, special.boxcox, special.inv_boxcox), np.asarray)
    request.measure("coreforecast", partial(round_trip, scalers.boxcox, scalers.inv_boxcox), np.asarray)


def time_simulation() -> None:
    from statsmodels.tsa.arima.model import ARIMA

    fit = ARIMA(request.array("y"), order=(0, 1, 1), seasonal_order=(0, 1, 1, 12)).fit()
    forecast = fit.get_forecast(options["steps"])

    def summarise(paths: Array) -> list[float]:
        scores = (paths[-1] - forecast.predicted_mean[-1]) / forecast.se_mean[-1]
        return [scores.mean(), np.sqrt(np.mean(scores**2))]

    simulate = partial(fit.simulate, options["steps"], anchor="end", repetitions=options["paths"])
    request.measure("statsmodels", simulate, summarise, once=options["paths"] >= 1000)


def time_var() -> None:
    from statsmodels.tsa.vector_ar.var_model import VAR

    rows = request.array("rows").reshape(-1, options["dim"])
    regressors = request.array("regressors").reshape(len(rows), -1)

    def fit_var() -> Any:
        return VAR(rows, regressors).fit(options["lags"])

    fixed_count = 1 + regressors.shape[1]
    if request.job == "var":
        request.measure("statsmodels", fit_var, lambda fit: fit.params[1:fixed_count].T)
    elif request.job == "var_std_errors":
        request.measure("statsmodels", lambda: fit_var().stderr, lambda errors: errors[fixed_count:].T)
    else:
        request.measure("statsmodels", partial(fit_var().fevd, 24), lambda fevd: fevd.decomp.swapaxes(0, 1))


def time_cointegration() -> None:
    from statsmodels.tsa.vector_ar.vecm import VECM, coint_johansen

    dim, lags = options["dim"], options["lags"]
    rows = request.array("rows").reshape(-1, dim)
    if request.job == "johansen":
        request.measure("statsmodels", lambda: coint_johansen(rows, 0, lags), lambda test: test.trace_stat)
    else:
        model = partial(VECM, rows, k_ar_diff=lags, coint_rank=dim - 1, deterministic="co")
        request.measure("statsmodels", lambda: model().fit(), lambda fit: fit.beta.T)


JOBS = {
    "acf": time_acf,
    "guerrero": time_guerrero,
    "transform": time_transform,
    "simulation": time_simulation,
    "var": time_var,
    "var_std_errors": time_var,
    "variance_decomposition": time_var,
    "johansen": time_cointegration,
    "vecm": time_cointegration,
}
JOBS[request.job]()
