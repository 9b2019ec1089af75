use crate::criterion::Criterion;

/// The search strategy of [`AutoArima`]: which orders it evaluates, and how it ranks them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Strategy {
    /// Hyndman and Khandakar's (2008) local search over neighbouring orders, as in R's `auto.arima`. Tests
    /// select the differences, and an information criterion selects the AR and MA orders.
    #[default]
    Stepwise,
    /// Every order within the limits, ranked by the information criterion.
    Grid,
    /// Every order within the limits, including every `d`, ranked by the mean squared forecast error on the
    /// last `len` values. The best order is then refitted to the whole series.
    HoldOut {
        /// The number of values to hold out.
        len: usize,
    },
}

/// Chooses the order of a seasonal ARIMA model, and fits it. The defaults are those of R's `auto.arima`.
///
/// A polynomial, a geometric sequence or another noise-free linear recurrence is detected and extrapolated
/// exactly. Coarsely quantised values can satisfy a recurrence by coincidence, so they need at least 14
/// observations. A series of three values or fewer is forecast by its mean.
///
/// ```
/// use tsforecast::{AutoArima, Strategy};
///
/// let y: Vec<f64> = (0..20).map(|t| 2.0 * 1.1_f64.powi(t)).collect();
/// let fit = AutoArima::new().strategy(Strategy::HoldOut { len: 4 }).fit(&y)?;
/// assert!((fit.forecast(1)?.mean[0] - 2.0 * 1.1_f64.powi(20)).abs() < 1e-9);
/// # Ok::<(), tsforecast::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[must_use]
pub struct AutoArima {
    pub(crate) period: usize,
    pub(crate) strategy: Strategy,
    pub(crate) criterion: Criterion,
    pub(crate) max_p: usize,
    pub(crate) max_d: usize,
    pub(crate) max_q: usize,
    pub(crate) max_seasonal_p: usize,
    pub(crate) max_seasonal_q: usize,
    pub(crate) max_terms: usize,
    pub(crate) d: Option<usize>,
    pub(crate) seasonal_d: Option<usize>,
    pub(crate) drift: bool,
}

impl Default for AutoArima {
    fn default() -> Self {
        Self::new()
    }
}

impl AutoArima {
    /// A stepwise search by AICc, with no season.
    pub fn new() -> Self {
        Self {
            period: 1,
            strategy: Strategy::Stepwise,
            criterion: Criterion::Aicc,
            max_p: 5,
            max_d: 2,
            max_q: 5,
            max_seasonal_p: 2,
            max_seasonal_q: 2,
            max_terms: 5,
            d: None,
            seasonal_d: None,
            drift: true,
        }
    }

    /// Sets the number of observations per season, such as 12 for monthly data. 1 means no seasonality.
    pub fn period(self, period: usize) -> Self {
        Self { period, ..self }
    }

    /// Sets the search strategy. The default is [`Strategy::Stepwise`].
    pub fn strategy(self, strategy: Strategy) -> Self {
        Self { strategy, ..self }
    }

    /// Sets the criterion of the stepwise and grid searches. The default is AICc.
    pub fn criterion(self, criterion: Criterion) -> Self {
        Self { criterion, ..self }
    }

    /// Sets the maximum autoregressive order. The default is 5.
    pub fn max_p(self, max_p: usize) -> Self {
        Self { max_p, ..self }
    }

    /// Sets the maximum number of differences. The default is 2.
    pub fn max_d(self, max_d: usize) -> Self {
        Self { max_d, ..self }
    }

    /// Sets the maximum moving-average order. The default is 5.
    pub fn max_q(self, max_q: usize) -> Self {
        Self { max_q, ..self }
    }

    /// Sets the maximum seasonal autoregressive order. The default is 2.
    pub fn max_seasonal_p(self, max_seasonal_p: usize) -> Self {
        Self { max_seasonal_p, ..self }
    }

    /// Sets the maximum seasonal moving-average order. The default is 2.
    pub fn max_seasonal_q(self, max_seasonal_q: usize) -> Self {
        Self { max_seasonal_q, ..self }
    }

    /// Sets the maximum total of AR and MA terms in the grid and hold-out searches. The default is 5.
    pub fn max_terms(self, max_terms: usize) -> Self {
        Self { max_terms, ..self }
    }

    /// Fixes the number of differences, which KPSS tests otherwise choose.
    pub fn d(self, d: usize) -> Self {
        Self { d: Some(d), ..self }
    }

    /// Fixes the number of seasonal differences. Otherwise there is one if the
    /// [seasonal strength](crate::seasonal_strength) is above 0.64.
    pub fn seasonal_d(self, seasonal_d: usize) -> Self {
        Self { seasonal_d: Some(seasonal_d), ..self }
    }

    /// Sets whether a model with one difference may include a drift. The default is `true`. An undifferenced
    /// model always includes its mean, so that the selected order is invariant to the series' origin.
    pub fn drift(self, drift: bool) -> Self {
        Self { drift, ..self }
    }
}
