use crate::arima::estimation::{Estimator, MAX_ITERATIONS, multistart, noise_free, subset};
use crate::arima::fit::{ArimaFit, fit_each_series};
use crate::arima::likelihood::regression::{Regression, drop_collinear_regressors};
use crate::arima::model::Model;
use crate::arima::model::method::{Estimation, Method};
use crate::arima::model::normalisation::Normalisation;
use crate::arima::model::observations::Observations;
use crate::arima::model::order::Order;
use crate::arima::model::subset::build_exclusion_mask;
use crate::error::{Error, Result, require_observations, require_positive};
use crate::numeric::scale::count_observed;
use crate::sample::{AcceptsRegressors, Sample, to_f64};

/// A seasonal ARIMA model of a given order, optionally a regression with ARIMA errors.
///
/// ```
/// let y = [50.8, 51.9, 52.4, 52.3, 52.7, f64::NAN, 53.4, 55.5, 55.8, 56.0, 57.3, 58.4];
/// let fit = tsforecast::Arima::new(0, 1, 0).constant(true).fit(&y)?;
/// let drift = (58.4 - 50.8) / 11.0;
/// assert!((fit.forecast(1)?.mean[0] - (58.4 + drift)).abs() < 1e-9);
/// # Ok::<(), tsforecast::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[must_use]
pub struct Arima {
    pub(crate) order: Order,
    constant: Option<bool>,
    #[cfg_attr(feature = "serde", serde(rename = "method"))]
    estimation: Estimation,
    max_iterations: usize,
}

impl From<Order> for Arima {
    fn from(order: Order) -> Self {
        Self { order, constant: None, estimation: Estimation::default(), max_iterations: MAX_ITERATIONS }
    }
}

impl Arima {
    /// A model with `p` autoregressive terms, `d` differences and `q` moving-average terms.
    pub fn new(p: usize, d: usize, q: usize) -> Self {
        Order { p, d, q, ..Order::WHITE_NOISE }.into()
    }

    /// Adds seasonal terms and differences, at lags that are multiples of `period`.
    pub fn seasonal(mut self, p: usize, d: usize, q: usize, period: usize) -> Self {
        self.order = Order { seasonal_p: p, seasonal_d: d, seasonal_q: q, period, ..self.order };
        self
    }

    /// Estimates autoregressive coefficients only at `lags`, and fixes the others at zero. It replaces `p` by
    /// the longest lag.
    ///
    /// ```
    /// let mut y: Vec<f64> = (0..200_u32).map(|t| f64::from(t.pow(3) % 211)).collect();
    /// (7..200).for_each(|t| y[t] += 0.6 * y[t - 7]);
    /// let ar = tsforecast::Arima::new(0, 0, 0).ar_lags(&[1, 7]).fit(&y)?.ar();
    /// assert_eq!(ar[1..6], [0.0; 5]);
    /// assert!((ar[6] - 0.6).abs() < 0.15);
    /// # Ok::<(), tsforecast::Error>(())
    /// ```
    pub fn ar_lags(mut self, lags: &[usize]) -> Self {
        (self.order.p, self.estimation.excluded_lags.ar) = build_exclusion_mask(lags);
        self
    }

    /// Estimates moving-average coefficients only at `lags`, and fixes the others at zero. It replaces `q` by
    /// the longest lag. If no invertible maximum is found the estimate is not invertible, which
    /// [`ArimaFit::has_root_near_unit_circle`] reports.
    pub fn ma_lags(mut self, lags: &[usize]) -> Self {
        (self.order.q, self.estimation.excluded_lags.ma) = build_exclusion_mask(lags);
        self
    }

    /// Sets whether the model has a constant: the mean with no difference, the drift with one, the
    /// acceleration with two. By default only an undifferenced model has one.
    pub fn constant(mut self, constant: bool) -> Self {
        self.constant = Some(constant);
        self
    }

    /// Sets the estimation method. The default is exact maximum likelihood.
    pub fn method(mut self, method: Method) -> Self {
        self.estimation.method = method;
        self
    }

    /// Sets the maximum number of Newton iterations from each starting point. The default is 200.
    pub fn max_iterations(mut self, max_iterations: usize) -> Self {
        self.max_iterations = max_iterations;
        self
    }

    /// Fits the model to `y`, in which NaN is a gap.
    ///
    /// # Errors
    /// If a value is infinite, if differencing leaves no more observations than there are coefficients, or if
    /// the order exceeds the [limits](crate#conventions-and-limits).
    pub fn fit<T: Sample>(&self, y: &[T]) -> Result<ArimaFit> {
        self.fit_with::<T, f64>(y, &[], 0)
    }

    /// Fits a regression with ARIMA errors. `regressors` is row-major, with `columns` values for each of `y`.
    /// A row with a NaN is a gap. A collinear regressor is [dropped](ArimaFit::dropped_regressors).
    ///
    /// # Errors
    /// As for [`fit`](Self::fit), and if the regressors have the wrong length or an infinite value.
    pub fn fit_with<T: Sample + AcceptsRegressors<U>, U: Sample>(
        &self,
        y: &[T],
        regressors: &[U],
        columns: usize,
    ) -> Result<ArimaFit> {
        self.fit_f64(&to_f64(y), &to_f64(regressors), columns)
    }

    /// Fits each of many series, in parallel with the `rayon` feature.
    pub fn fit_each<Y: AsRef<[T]> + Sync, T: Sample>(&self, series: &[Y]) -> Vec<Result<ArimaFit>> {
        fit_each_series(&series.iter().map(|y| to_f64(y.as_ref())).collect::<Vec<_>>(), &|y| self.fit(y))
    }

    fn fit_f64(&self, y: &[f64], regressors: &[f64], columns: usize) -> Result<ArimaFit> {
        let mut observations = Observations::new(y, regressors, columns)?;
        self.order.validate()?;
        self.estimation.excluded_lags.validate(self.order)?;
        require_positive("max_iterations", self.max_iterations)?;
        let constant = self.constant.unwrap_or(self.order.difference_count() == 0);
        let mut model = match self.estimate(&observations, constant) {
            Err(Error::CollinearRegressor { .. }) => {
                drop_collinear_regressors(&mut observations, self.order, constant)?;
                self.estimate(&observations, constant)
            }
            result => result,
        }?;
        model.estimation = self.estimation;
        ArimaFit::new(model, &observations)
    }

    fn estimate(&self, observations: &Observations, constant: bool) -> Result<Model> {
        let Self { order, estimation: Estimation { method, excluded_lags }, .. } = *self;
        let (normalisation, differencing) =
            (Normalisation::new(observations, order, constant), order.differencing());
        let is_conditional = method == Method::ConditionalSumOfSquares;
        let conditioning_count = differencing.len() + if is_conditional { order.ar_lags() } else { 0 };
        require_observations(
            conditioning_count + order.terms() - excluded_lags.count() + normalisation.terms() + 1,
            count_observed(&observations.y),
        )?;

        let regression = Regression::new(observations, normalisation, differencing)?;
        if is_conditional && regression.design.diffuse_steps.is_some() {
            let start = regression.design.span.start;
            let index = start + observations.y[start..].iter().take_while(|value| !value.is_nan()).count();
            return Err(Error::NonFinite { what: "series for a conditional fit", index, value: f64::NAN });
        }
        if regression.sum_of_squares() == 0.0 {
            return Ok(noise_free::build_exact_model(&regression, order, method, Vec::new()));
        }
        if order.p > 0
            && let Some(model) =
                noise_free::find_exact_model(observations, &regression.normalisation, order, method)
            && model
                .recurrence
                .iter()
                .flatten()
                .enumerate()
                .all(|(index, value)| !excluded_lags.contains(order, index) || value.abs() < 1e-9)
        {
            return Ok(model);
        }
        Estimator::with_thread_local(self.max_iterations, |estimator| {
            let minimum = if excluded_lags.is_empty() {
                multistart::find_best_minimum(estimator, &regression, order, method)
            } else {
                subset::find_best_minimum(estimator, &regression, order, self.estimation)
            };
            estimator.build_model(&regression, order, method, minimum)
        })
    }
}
