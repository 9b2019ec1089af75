//! Rolling-origin evaluation of a forecasting method.

pub(crate) mod baseline;
pub(crate) mod result;

use crate::backtest::baseline::{Baseline, RollingBaseline};
use crate::backtest::result::{Accuracy, BacktestResult};
use crate::box_cox::forecast::BoxCoxForecast;
use crate::error::{
    Error, Result, require, require_at_most, require_finite, require_length, require_no_infinity,
    require_observations, require_positive,
};
use crate::forecast::{Forecast, Interval, MAX_FORECAST_COUNT, compute_interval_quantile, require_level};
use crate::numeric::scale::Scale;
use crate::parallel;
use crate::sample::{Sample, to_f64};

/// Takes the past, the step count and the origin. Returns a forecast, and its interval if that is not normal.
type Forecaster<'a> = dyn Fn(&[f64], usize, usize) -> Result<(Forecast, Option<Interval>)> + Sync + 'a;

/// A rolling-origin backtest: forecasts from each of many origins, using only the observations before it.
///
/// ```
/// use tsforecast::{Arima, Backtest};
///
/// let y: Vec<f64> = (0..40).map(|t| f64::from(2 * t)).collect();
/// let no_change = Arima::new(0, 1, 0);
/// let result = Backtest::new(20).horizon(3).run(&y, |past, steps| no_change.fit(past)?.forecast(steps))?;
/// assert_eq!(result.by_step[2].mae, 6.0);
/// # Ok::<(), tsforecast::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Backtest {
    first_origin: usize,
    horizon: usize,
    stride: usize,
    window: usize,
    level: f64,
    period: usize,
}

impl Backtest {
    /// One-step forecasts from every origin that has at least `first_origin` values before it.
    pub fn new(first_origin: usize) -> Self {
        Self { first_origin, horizon: 1, stride: 1, window: usize::MAX, level: 0.95, period: 1 }
    }

    /// Sets the number of steps to forecast from each origin. The default is 1.
    pub fn horizon(self, horizon: usize) -> Self {
        Self { horizon, ..self }
    }

    /// Sets the number of steps between origins. The default is 1.
    pub fn stride(self, stride: usize) -> Self {
        Self { stride, ..self }
    }

    /// Limits the forecaster's input to the last `window` values. The default is all earlier values.
    pub fn window(self, window: usize) -> Self {
        Self { window, ..self }
    }

    /// Sets the nominal coverage of the evaluated intervals. The default is 0.95.
    pub fn level(self, level: f64) -> Self {
        Self { level, ..self }
    }

    /// Sets the lag of the naive forecast that scales the MASE, and of the seasonal naive baseline. The
    /// default is 1.
    pub fn period(self, period: usize) -> Self {
        Self { period, ..self }
    }

    /// Calls `forecaster` with the earlier values and a step count at each origin, in parallel with the
    /// `rayon` feature, and scores its forecasts. Gaps (NaN) in `y` are not scored.
    ///
    /// # Errors
    /// The forecaster's first error; if it names a value of the window, its index is into `y`.
    /// [`Error::AtOrigin`] if a forecast has the wrong length, a mean that is not finite or a `std_dev` that is
    /// negative or NaN. Also if an option is zero or out of range, a value is infinite, or every forecast
    /// value is a gap.
    pub fn run<T: Sample>(
        &self,
        y: &[T],
        forecaster: impl Fn(&[f64], usize) -> Result<Forecast> + Sync,
    ) -> Result<BacktestResult> {
        self.run_dyn(&to_f64(y), &|past, steps, origin| {
            let forecast =
                forecaster(past, steps).map_err(|error| error.offset_index(past, origin - past.len()))?;
            Ok((forecast, None))
        })
    }

    /// As [`run`](Self::run), for a Box-Cox model. It scores the bias-adjusted means and the asymmetric
    /// intervals. Each returned forecast has that mean, and a quarter of its 95.45% interval as `std_dev`.
    ///
    /// # Errors
    /// As for [`run`](Self::run), with the forecaster's error also inside [`Error::AtOrigin`].
    pub fn run_box_cox<T: Sample>(
        &self,
        y: &[T],
        forecaster: impl Fn(&[f64], usize) -> Result<BoxCoxForecast> + Sync,
    ) -> Result<BacktestResult> {
        self.run_dyn(&to_f64(y), &|past, steps, origin| {
            forecaster(past, steps)
                .and_then(|forecast| self.summarise_box_cox(forecast))
                .map_err(|error| error.offset_index(past, origin - past.len()).at_origin(origin))
        })
    }

    /// As [`run`](Self::run), for a `baseline`. Without a window, its cost is linear in the length of `y`.
    ///
    /// Where gaps leave a position in the period without an earlier observation, or the drift with only one,
    /// the naive forecast is used, so that every baseline is scored on the same values.
    ///
    /// # Errors
    /// As for [`run`](Self::run), and [`Error::AtOrigin`] with the other errors of [`Baseline::forecast`].
    pub fn run_baseline<T: Sample>(&self, y: &[T], baseline: Baseline) -> Result<BacktestResult> {
        self.run_baseline_f64(&to_f64(y), baseline)
    }

    /// Runs the naive baseline, the seasonal naive one if the [period](Self::period) is above 1, and the
    /// drift. They have the origins and steps of [`run`](Self::run), so their accuracy is comparable with a
    /// model's.
    ///
    /// # Errors
    /// As for [`run_baseline`](Self::run_baseline).
    pub fn run_baselines<T: Sample>(&self, y: &[T]) -> Result<Vec<(Baseline, BacktestResult)>> {
        let (y, period) = (to_f64(y), self.period);
        [
            Some(Baseline::Naive),
            (period > 1).then_some(Baseline::SeasonalNaive { period }),
            Some(Baseline::Drift),
        ]
        .into_iter()
        .flatten()
        .map(|baseline| Ok((baseline, self.run_baseline_f64(&y, baseline)?)))
        .collect()
    }

    fn summarise_box_cox(&self, forecast: BoxCoxForecast) -> Result<(Forecast, Option<Interval>)> {
        /// The probability within two standard deviations of a normal mean.
        const TWO_SIGMA_LEVEL: f64 = 0.954_499_736_103_641_6;
        let (interval, Interval { lower, upper }) =
            (forecast.interval(self.level)?, forecast.interval(TWO_SIGMA_LEVEL)?);
        let std_dev = upper.iter().zip(lower).map(|(upper, lower)| 0.25 * (upper - lower).abs()).collect();
        Ok((Forecast::new(forecast.mean, std_dev), Some(interval)))
    }

    /// Validates the options against `y`, and returns the origins.
    fn list_origins(&self, y: &[f64]) -> Result<Vec<usize>> {
        let Self { first_origin, horizon, stride, window, level, period } = *self;
        let sizes = [first_origin, horizon, stride, window, period];
        let names = ["the first origin", "horizon", "stride", "window", "period"];
        names.into_iter().zip(sizes).try_for_each(|(name, size)| require_positive(name, size))?;
        require_level(level)?;
        require_no_infinity("series", y)?;
        require_observations(first_origin.saturating_add(1), y.len())?;
        let origins: Vec<usize> = (first_origin..y.len()).step_by(stride).collect();
        let value_count = origins.len().saturating_mul(horizon.min(y.len() - first_origin));
        require_at_most("the number of values forecast", MAX_FORECAST_COUNT, value_count)?;
        Ok(origins)
    }

    /// The non-generic body of [`run`](Self::run), compiled once for all callers.
    fn run_dyn(&self, y: &[f64], forecaster: &Forecaster) -> Result<BacktestResult> {
        let origins = self.list_origins(y)?;
        let forecast_from = |index: usize| {
            let origin = origins[index];
            let steps = self.horizon.min(y.len() - origin);
            let (forecast, interval) =
                forecaster(&y[origin.saturating_sub(self.window)..origin], steps, origin)?;
            validate_forecast(&forecast, steps).map_err(|error| error.at_origin(origin))?;
            Ok((forecast, interval))
        };
        let observation_count = origins.iter().map(|&origin| origin.min(self.window)).sum();
        let (forecasts, intervals): (Vec<_>, Vec<_>) =
            parallel::map_indices(origins.len(), observation_count, &forecast_from)
                .into_iter()
                .collect::<Result<_>>()?;
        self.score_forecasts(y, origins, forecasts, &intervals)
    }

    fn run_baseline_f64(&self, y: &[f64], baseline: Baseline) -> Result<BacktestResult> {
        let origins = self.list_origins(y)?;
        let scale = Scale::from_values(y, false);
        let (mut rolling, mut naive) =
            (RollingBaseline::new(baseline, y, scale), RollingBaseline::new(Baseline::Naive, y, scale));
        let mut forecasts = Vec::with_capacity(origins.len());
        for &origin in &origins {
            let (past, steps) =
                (origin.saturating_sub(self.window)..origin, self.horizon.min(y.len() - origin));
            let forecast = rolling.advance(past.clone()).and_then(|walk| {
                walk.forecast(steps, None)
                    .or_else(|_| walk.forecast(steps, Some(&naive.advance(past)?.forecast(steps, None)?)))
            });
            forecasts.push(forecast.map_err(|error| error.at_origin(origin))?);
        }
        self.score_forecasts(y, origins, forecasts, &[])
    }

    /// Scores the forecast from each of `origins`. One without an entry in `intervals` has a normal interval.
    fn score_forecasts(
        &self,
        y: &[f64],
        origins: Vec<usize>,
        forecasts: Vec<Forecast>,
        intervals: &[Option<Interval>],
    ) -> Result<BacktestResult> {
        let Self { first_origin, horizon, level, period, .. } = *self;
        let quantile = compute_interval_quantile(level)?;
        let mut scored =
            Vec::from_fn(horizon.min(y.len() - first_origin), |_| Vec::with_capacity(origins.len()));
        for (index, (&origin, forecast)) in origins.iter().zip(&forecasts).enumerate() {
            for (step, (actual, mean)) in y[origin..].iter().zip(&forecast.mean).enumerate() {
                let bounds = match intervals.get(index) {
                    Some(Some(interval)) => interval.lower[step]..=interval.upper[step],
                    _ => mean - quantile * forecast.std_dev[step]..=mean + quantile * forecast.std_dev[step],
                };
                if !actual.is_nan() {
                    scored[step].push((actual - mean, bounds.contains(actual)));
                }
            }
        }
        let history = &y[..first_origin];
        let changes =
            history.iter().zip(history.iter().skip(period)).map(|(before, after)| (after - before).abs());
        let changes: Vec<f64> = changes.filter(|change| !change.is_nan()).collect();
        let naive_mae = changes.iter().map(|change| change / changes.len() as f64).sum();
        let by_step = (1..)
            .zip(&scored)
            .filter_map(|(step, scored)| compute_accuracy(Some(step), scored, naive_mae))
            .collect();
        let overall = compute_accuracy(None, &scored.concat(), naive_mae)
            .ok_or(Error::Undefined { quantity: "accuracy", reason: "every value forecast is a gap" })?;
        Ok(BacktestResult { origins, forecasts, by_step, overall })
    }
}

fn validate_forecast(forecast: &Forecast, steps: usize) -> Result<()> {
    require_length("forecast", steps, forecast.mean.len())?;
    require_length("forecast's std_dev", steps, forecast.std_dev.len())?;
    for &std_dev in &forecast.std_dev {
        require(std_dev >= 0.0, "a forecast's std_dev", std_dev, "at least 0")?;
    }
    require_finite("forecast", &forecast.mean)
}

/// Summarises pairs of a forecast error and whether the interval covered the observation.
fn compute_accuracy(step: Option<usize>, scored: &[(f64, bool)], naive_mae: f64) -> Option<Accuracy> {
    let count = Some(scored.len()).filter(|&count| count > 0)?;
    let errors: Vec<f64> = scored.iter().map(|(error, _)| *error).collect();
    let unit = Scale::from_values(&errors, false).unit;
    let mean = |f: fn(f64) -> f64| errors.iter().map(|error| f(error / unit)).sum::<f64>() / count as f64;
    let mae = mean(f64::abs) * unit;
    Some(Accuracy {
        step,
        count,
        bias: mean(|error| error) * unit,
        mae,
        rmse: mean(|error| error * error).sqrt() * unit,
        mase: (naive_mae > 0.0).then(|| mae / naive_mae),
        coverage: scored.iter().filter(|(_, is_covered)| *is_covered).count() as f64 / count as f64,
    })
}
