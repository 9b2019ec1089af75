"""Times the ARIMA fits of rustima and pmdarima-rs, and reports their log-likelihoods."""

from functools import partial

import pmdarima_rs
import rustima
from harness import Request

request = Request()
series = request.array("y").reshape(request.options["series"], -1)
p, d, q, seasonal_p, seasonal_d, seasonal_q, period = request.options["order"]
order, seasonal = (p, d, q), (seasonal_p, seasonal_d, seasonal_q, period if period > 1 else 0)
parameters = p + q + seasonal_p + seasonal_q + 1


def with_rustima(**options: bool) -> list[float]:
    return [rustima.sarimax_fit(y, order, seasonal, **options)["loglike"] for y in series]


def with_pmdarima_rs() -> list[float]:
    model = partial(pmdarima_rs.ARIMA, order, seasonal, with_intercept=False, suppress_warnings=True)
    return [parameters - model().fit(y).aic() / 2 for y in series]


is_slow = series.size > 10_000
request.measure("rustima", with_rustima, list, once=is_slow)
request.measure(
    "rustima, differenced first",
    partial(with_rustima, concentrate_scale=True, simple_differencing=True),
    list,
)
request.measure("pmdarima-rs", with_pmdarima_rs, list, once=is_slow)
