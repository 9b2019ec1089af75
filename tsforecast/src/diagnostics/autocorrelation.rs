//! Autocorrelations, and the test that they are all zero.

use statrs::function::gamma::gamma_ur;

use crate::diagnostics::result::LjungBoxTest;
use crate::diagnostics::yule_walker::Autoregression;
use crate::error::{Error, Result, require, require_at_most, require_no_infinity, require_observations};
use crate::numeric::lagged_products::compute_lagged_products;
use crate::numeric::scale::{ROUNDING_ERROR, count_observed, is_constant, normalise_series};
use crate::sample::{Sample, to_f64};

/// The maximum number of partial autocorrelations, whose recursion takes quadratic time.
const MAX_PARTIAL_LAGS: usize = 20_000;

/// The sums from which the autocorrelations of a series follow, for each lag from 0.
struct LaggedSums {
    /// The sum of the products of the centred observations, over the pairs without a gap.
    products: Vec<f64>,
    /// The number of those pairs.
    pair_counts: Vec<f64>,
}

impl LaggedSums {
    fn new(y: &[f64], lags: usize) -> Result<Self> {
        require_no_infinity("series", y)?;
        let observed_count = count_observed(y);
        require_observations(lags.saturating_add(1), observed_count)?;
        let values = centre_series(y, observed_count)?;
        let first = y.iter().take_while(|value| value.is_nan()).count();
        let pair_counts = if count_observed(&y[first..first + observed_count]) == observed_count {
            Vec::from_fn(lags + 1, |lag| (observed_count - lag) as f64)
        } else {
            let is_observed: Vec<f64> = y.iter().map(|value| f64::from(!value.is_nan())).collect();
            let mut counts = compute_lagged_products(&is_observed, lags);
            counts.iter_mut().for_each(|count| *count = count.round());
            counts
        };
        Ok(Self { products: compute_lagged_products(&values, lags), pair_counts })
    }

    fn compute_correlations(&self) -> Result<Vec<f64>> {
        if let Some(lag) = self.pair_counts.iter().position(|&count| count == 0.0) {
            let reason = "no two observations are that far apart";
            return Err(Error::UndefinedAtLag { quantity: "autocorrelation", lag, reason });
        }
        // Without gaps, the divisor is the length of the series at every lag.
        let covariance = |lag: usize| self.products[lag] / (self.pair_counts[lag] + lag as f64);
        Ok(Vec::from_fn(self.products.len(), |lag| (covariance(lag) / covariance(0)).clamp(-1.0, 1.0)))
    }
}

/// Returns the normalised deviations of `y` from its mean, with zero for a gap.
fn centre_series(y: &[f64], observed_count: usize) -> Result<Vec<f64>> {
    let mut values = normalise_series(y, true);
    if is_constant(&values, ROUNDING_ERROR) {
        return Err(Error::Undefined { quantity: "autocorrelation", reason: "the series is constant" });
    }
    let mean = values.iter().filter(|value| !value.is_nan()).sum::<f64>() / observed_count as f64;
    values.iter_mut().for_each(|value| *value = if value.is_nan() { 0.0 } else { *value - mean });
    Ok(values)
}

/// Returns the autocorrelations of `y` at lags 0 to `lags`. NaN is a gap: each lag uses the pairs in which
/// both values are observed, as R's `acf` does with `na.pass`.
///
/// # Errors
/// If a value is infinite, the series is constant, `lags` is not below the number of observations, or the
/// gaps leave a lag without a pair.
pub fn acf<T: Sample>(y: &[T], lags: usize) -> Result<Vec<f64>> {
    LaggedSums::new(&to_f64(y), lags)?.compute_correlations()
}

/// The partial autocorrelations of `y` at lags 0 to `lags`, from the Yule-Walker equations as in R.
/// The one at lag 0 is 1, so that the lag is the index, as for [`acf`].
///
/// With gaps, each autocorrelation has different pairs, and the equations amplify their inconsistency. So an
/// autoregression of order `lags` is also fitted, by the EM algorithm. Its partial autocorrelations are
/// returned unless all of R's are within two standard errors of them.
///
/// # Errors
/// As for [`acf`], and if `lags` is above 20,000. Also if the autocorrelations are inconsistent, and the gaps
/// and lags exceed the [limit](crate#conventions-and-limits) of the EM algorithm; the error names the lag.
pub fn pacf<T: Sample>(y: &[T], lags: usize) -> Result<Vec<f64>> {
    compute_pacf(&to_f64(y), lags)
}

fn compute_pacf(y: &[f64], lags: usize) -> Result<Vec<f64>> {
    require_at_most("the number of lags", MAX_PARTIAL_LAGS, lags)?;
    let sums = LaggedSums::new(y, lags)?;
    let pairwise = Autoregression::new(&sums.compute_correlations()?).map(|model| model.partials);
    let observed_count = sums.pair_counts[0] as usize;
    if observed_count == y.len() {
        return pairwise;
    }
    let is_observed = |value: &f64| !value.is_nan();
    let y = &y[y.iter().position(is_observed).unwrap_or(0)..=y.iter().rposition(is_observed).unwrap_or(0)];
    let gaps: Vec<usize> = (0..y.len()).filter(|&time| y[time].is_nan()).collect();
    let Some(model) = Autoregression::fit_with_gaps(centre_series(y, observed_count)?, &gaps, lags) else {
        return pairwise;
    };
    let tolerance = 2.0 / (observed_count as f64).sqrt();
    Ok(pairwise.ok().filter(|partials| model.is_within(tolerance, partials)).unwrap_or(model.partials))
}

/// The Ljung-Box test that the first `lags` autocorrelations are zero. For a model's residuals, `fitted` is
/// its number of AR and MA coefficients; otherwise it is 0.
///
/// NaN is a gap. Each lag is weighted by its number of observed pairs, so the test keeps its size. A lag
/// without a pair is omitted, with its degree of freedom.
///
/// # Errors
/// If a value is infinite, the series is constant, `lags` is not below the number of observations, or no
/// more than `fitted` lags have a pair.
pub fn ljung_box<T: Sample>(y: &[T], lags: usize, fitted: usize) -> Result<LjungBoxTest> {
    compute_ljung_box(&to_f64(y), lags, fitted)
}

fn compute_ljung_box(y: &[f64], lags: usize, fitted: usize) -> Result<LjungBoxTest> {
    require(lags > fitted, "lags", lags as f64, "above the number of fitted coefficients")?;
    let LaggedSums { products, pair_counts } = LaggedSums::new(y, lags)?;
    let observed_lags = (1..=lags).filter(|&lag| pair_counts[lag] > 0.0);
    let found = observed_lags.clone().count();
    if found <= fitted {
        return Err(Error::TooFew { what: "lags with a pair of observations", needed: fitted + 1, found });
    }
    // For n values of white noise, `products[lag] / products[0]` has the variance `pair_count / (n (n + 2))`.
    let sum: f64 = observed_lags.map(|lag| (products[lag] / products[0]).powi(2) / pair_counts[lag]).sum();
    let (statistic, degrees_of_freedom) = (pair_counts[0] * (pair_counts[0] + 2.0) * sum, found - fitted);
    let p_value =
        if statistic > 0.0 { gamma_ur(0.5 * degrees_of_freedom as f64, 0.5 * statistic) } else { 1.0 };
    Ok(LjungBoxTest { statistic, p_value, degrees_of_freedom })
}
