//! Hotelling's T² chart of several variables at once.

use std::cell::Cell;

use crate::charts::phase_one::{Candidate, compute_beta_limit, screen_points};
use crate::detection::monitor::sealed::Sealed;
use crate::error::{
    Result, check_in_range, check_length, check_max_count, check_min_count, check_no_infinity,
};
use crate::numeric::sort::{Reading, sort_readings};
use crate::outliers::multivariate::{find_masked_outliers, fit_whitening};
use crate::readings::read_table;
use crate::regression::whitening::{Whitening, is_complete};
use crate::{Distribution, Limit, Monitor, PhaseOne, Readings, Screening, Signal, Signals, Table};

const MAX_VARIABLES: usize = 2000;

/// The options of a T² chart, which also detects a row that violates the correlation between the variables
/// while each stays in its own range. Tables are row-major, and a row with a NaN is a gap.
///
/// ```
/// let baseline: Vec<f64> = (0..40).flat_map(|i| [f64::from(i), f64::from(i + i % 3)]).collect();
/// let chart = spc::Hotelling::new(2).fit(&baseline)?;
/// assert_eq!(chart.signals(&[30.0, 31.0, 10.0, 20.0])?[0].index, 1);
/// # Ok::<(), spc::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Hotelling {
    dim: usize,
    limit: Limit,
}

impl Hotelling {
    /// For rows of `dim` variables, at most 2,000, with the false-alarm rate of three-sigma limits.
    pub fn new(dim: usize) -> Self {
        Self { dim, limit: Limit::Sigmas(3.0) }
    }

    /// Sets the false-alarm rate; [`Limit::Sigmas`] gives that of a Shewhart chart with such limits.
    /// The rate per row is exact for any length of baseline, and that per record is an upper bound.
    pub fn limit(self, limit: Limit) -> Self {
        Self { limit, ..self }
    }

    /// Creates the chart from independent in-control rows, which fixes its limit.
    ///
    /// No row of a short baseline can reach the limit for new rows. The chart therefore records the rows above
    /// the Phase I limit as its [`baseline_outliers`](HotellingChart::baseline_outliers), and they signal too.
    /// Several outliers can mask each other from that limit, so use [`screen`](Self::screen) for an unchecked baseline.
    ///
    /// # Errors
    /// If the table is ragged, has an infinite value or no more complete rows than variables, if a
    /// variable is constant or follows from the others, if a row is so extreme that the covariance is singular, or if the
    /// limit is out of range.
    pub fn fit<M>(&self, baseline: &(impl Table<M> + ?Sized)) -> Result<HotellingChart> {
        self.fit_rows(&read_table(baseline, check_dimension(self.dim)?)?)
    }

    /// Creates the chart of a process whose mean and row-major covariance matrix are known.
    ///
    /// # Errors
    /// If a length is wrong, the matrix is not symmetric and positive definite, or the limit is out
    /// of range.
    pub fn known<M, N>(
        &self,
        mean: &(impl Readings<M> + ?Sized),
        covariance: &(impl Table<N> + ?Sized),
    ) -> Result<HotellingChart> {
        let distribution = Distribution::ChiSquared(check_dimension(self.dim)? as f64);
        let limit = distribution.upper_quantile(self.limit.compute_point_probability()?)?;
        let whitening =
            Whitening::from_parameters(self.dim, &mean.to_f64_slice(), covariance.to_row_major())?;
        Ok(HotellingChart { whitening, limit, baseline_outliers: Vec::new() })
    }

    /// Tests `baseline` against its exact Phase I limit, a beta quantile (Tracy, Young and Mason, 1992). Several
    /// outliers can mask each other from this test; [`screen`](Self::screen) finds them.
    ///
    /// # Errors
    /// As for [`fit`](Self::fit), or if there are fewer than `dim + 2` complete rows.
    pub fn phase_one<M>(&self, baseline: &(impl Table<M> + ?Sized)) -> Result<PhaseOne<HotellingChart>> {
        let table = read_table(baseline, check_dimension(self.dim)?)?;
        let chart = self.fit_phase_one(&table)?;
        Ok(PhaseOne { signals: chart.collect_signals(&table)?, chart })
    }

    /// Fits the chart to `baseline` without its out-of-control rows. The first round measures each row against
    /// the most compact half of the baseline, so outliers do not mask each other.
    ///
    /// # Errors
    /// As for [`phase_one`](Self::phase_one), or if half of the rows are excluded.
    pub fn screen<M>(&self, baseline: &(impl Table<M> + ?Sized)) -> Result<Screening<HotellingChart>> {
        let mut table = read_table(baseline, check_dimension(self.dim)?)?.into_owned();
        let excluded = self.exclude_rows(&mut table, &|_| Ok(Vec::new()))?;
        Ok(Screening { chart: self.fit_rows(&table)?, excluded })
    }

    /// Screens `table` by robust distances, then by T² and, in a round where no row exceeds that limit, by
    /// `find_other_candidates`.
    pub(crate) fn exclude_rows(
        &self,
        table: &mut [f64],
        find_other_candidates: &dyn Fn(&[f64]) -> Result<Vec<Candidate>>,
    ) -> Result<Vec<usize>> {
        let present_count =
            table.chunks(self.dim).filter(|row| !row.iter().any(|value| value.is_nan())).count();
        let masked =
            Cell::new(find_masked_outliers(table, self.dim, self.limit.compute_point_probability()?)?);
        screen_points(table, (self.dim, f64::NAN), present_count, &|table| {
            let masked = masked.take();
            if !masked.is_empty() {
                return Ok(masked.iter().map(|row| Candidate { index: row.index, deviation: 1.0 }).collect());
            }
            let HotellingChart { whitening, limit, .. } = self.fit_phase_one(table)?;
            let outliers = find_outliers(&whitening, table, limit);
            if outliers.is_empty() {
                return find_other_candidates(table);
            }
            Ok(outliers
                .iter()
                .map(|&(index, statistic)| Candidate { index, deviation: statistic.sqrt() })
                .collect())
        })
    }

    fn fit_phase_one(&self, table: &[f64]) -> Result<HotellingChart> {
        let alpha = self.limit.compute_point_probability()?;
        let (whitening, count) = fit_whitening(table, self.dim)?;
        check_min_count("complete rows", self.dim + 2, count)?;
        let limit = compute_beta_limit(self.dim, count, alpha)?;
        Ok(HotellingChart { whitening, limit, baseline_outliers: Vec::new() })
    }

    fn fit_rows(&self, table: &[f64]) -> Result<HotellingChart> {
        let alpha = self.limit.compute_point_probability()?;
        let (whitening, count) = fit_whitening(table, self.dim)?;
        let limit = compute_prediction_limit(self.dim, count, 1.0, alpha)?;
        // With `dim + 1` rows every T² is the same, and there is no Phase I limit.
        let baseline_outliers = compute_beta_limit(self.dim, count, alpha)
            .map_or_default(|phase_one_limit| find_outliers(&whitening, table, phase_one_limit));
        Ok(HotellingChart::new(whitening, limit, baseline_outliers))
    }
}

pub(crate) fn check_dimension(dim: usize) -> Result<usize> {
    check_min_count("variables", 1, dim)?;
    check_max_count("the number of variables", MAX_VARIABLES, dim).map(|()| dim)
}

/// Returns the T² that a new point exceeds with probability `alpha`, for estimates from `count` rows, where the
/// covariance of the point is `variance_ratio` times that of a row.
pub(crate) fn compute_prediction_limit(
    dim: usize,
    count: usize,
    variance_ratio: f64,
    alpha: f64,
) -> Result<f64> {
    let (m, p) = (count as f64, dim as f64);
    let quantile = Distribution::F(p, m - p).upper_quantile(alpha)?;
    check_in_range("the limit", (1.0 + 1.0 / (m * variance_ratio)) * p * (m - 1.0) / (m - p) * quantile)
}

/// Returns the index and the T² of each row of `table` above `limit`.
fn find_outliers(whitening: &Whitening, table: &[f64], limit: f64) -> Vec<(usize, f64)> {
    whitening
        .compute_distances(table)
        .into_iter()
        .enumerate()
        .filter(|&(_, statistic)| statistic > limit)
        .collect()
}

/// What one variable adds to a row's T².
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Contribution {
    /// The decrease in T² without this variable: its squared residual, in sigmas, given the others. The
    /// largest identifies the faulty variable.
    pub unique: f64,
    /// Its term in an additive decomposition of T². It can be negative.
    pub additive: f64,
}

/// A T² chart, made by [`Hotelling`].
#[derive(Clone, Debug, PartialEq)]
pub struct HotellingChart {
    whitening: Whitening,
    limit: f64,
    /// The index and the T² of each baseline row above the Phase I limit, in ascending order of T², by which such
    /// a row is recognised.
    baseline_outliers: Vec<(usize, f64)>,
}

impl Sealed for HotellingChart {
    type State = ();
}

impl HotellingChart {
    fn new(whitening: Whitening, limit: f64, baseline_outliers: Vec<(usize, f64)>) -> Self {
        let mut readings: Vec<_> =
            baseline_outliers.iter().map(|&(index, value)| Reading { value, index }).collect();
        sort_readings(&mut readings);
        let baseline_outliers = readings.iter().map(|reading| (reading.index, reading.value)).collect();
        Self { whitening, limit, baseline_outliers }
    }

    /// The indices of the baseline's rows above the Phase I limit, the most extreme first. They distort the mean and
    /// the covariance; [`Hotelling::screen`] fits without them.
    pub fn baseline_outliers(&self) -> impl ExactSizeIterator<Item = usize> {
        self.baseline_outliers.iter().rev().map(|outlier| outlier.0)
    }

    /// The mean of each variable.
    pub fn centre(&self) -> &[f64] {
        self.whitening.mean()
    }

    /// The T² above which a new row signals.
    pub fn limit(&self) -> f64 {
        self.limit
    }

    /// The T² of each row; NaN for a gap.
    ///
    /// # Errors
    /// If the table is ragged or has an infinite value.
    pub fn statistics<M>(&self, table: &(impl Table<M> + ?Sized)) -> Result<Vec<f64>> {
        self.compute_statistics(&read_table(table, self.centre().len())?)
    }

    fn compute_statistics(&self, table: &[f64]) -> Result<Vec<f64>> {
        let dim = self.centre().len();
        let mut statistics = self.whitening.compute_distances(table);
        for (index, (statistic, row)) in statistics.iter_mut().zip(table.chunks(dim)).enumerate() {
            *statistic = classify_non_finite(*statistic, row, index)?;
        }
        Ok(statistics)
    }

    /// The rows whose T² is above the limit, and those equal to one of the [`baseline_outliers`](Self::baseline_outliers).
    ///
    /// # Errors
    /// If the table is ragged or has an infinite value.
    pub fn signals<M>(&self, table: &(impl Table<M> + ?Sized)) -> Result<Vec<Signal>> {
        self.collect_signals(&read_table(table, self.centre().len())?)
    }

    fn collect_signals(&self, table: &[f64]) -> Result<Vec<Signal>> {
        let statistics = self.compute_statistics(table)?.into_iter().enumerate();
        Ok(statistics.filter_map(|(index, statistic)| self.evaluate(statistic, index).next()).collect())
    }

    /// Each variable's contribution to the T² of `row`.
    ///
    /// # Errors
    /// If `row` has the wrong length, a gap or an infinite value.
    pub fn contributions<M>(&self, row: &(impl Readings<M> + ?Sized)) -> Result<Vec<Contribution>> {
        let row = &*row.to_f64_slice();
        check_length("values in the row", self.centre().len(), row.len())?;
        check_no_infinity("value", row)?;
        check_min_count(
            "readings in the row",
            row.len(),
            row.iter().filter(|value| !value.is_nan()).count(),
        )?;
        let deviations = row.iter().zip(self.centre()).map(|(value, mean)| value - mean);
        let contribution = |((slope, precision), deviation): ((f64, f64), f64)| {
            Ok(Contribution {
                unique: check_in_range("a variable's contribution", slope * slope / precision)?,
                additive: slope * deviation,
            })
        };
        self.whitening.compute_gradient(row).into_iter().zip(deviations).map(contribution).collect()
    }

    /// A monitor that gives the same signals one row at a time.
    pub fn monitor(&self) -> Monitor<Self> {
        Monitor::new(self.clone())
    }

    #[inline]
    fn evaluate(&self, statistic: f64, index: usize) -> Signals {
        Signals::from_limit_flags(index, statistic > self.limit || self.is_baseline_outlier(statistic), false)
    }

    #[inline]
    fn is_baseline_outlier(&self, statistic: f64) -> bool {
        // The tolerance covers a stored chart whose numbers have lost their last bit.
        let (low, high) = (statistic * (1.0 - 1e-11), statistic * (1.0 + 1e-11));
        let outliers = &self.baseline_outliers;
        outliers.first().is_some_and(|smallest| smallest.1 <= high)
            && outliers
                .get(outliers.partition_point(|outlier| outlier.1 < low))
                .is_some_and(|next| next.1 <= high)
    }
}

impl Monitor<HotellingChart> {
    /// Evaluates the next row.
    ///
    /// # Errors
    /// If the row has the wrong length or an infinite value; the monitor is then unchanged.
    pub fn push<M>(&mut self, row: &(impl Readings<M> + ?Sized)) -> Result<Signals> {
        let row = &*row.to_f64_slice();
        check_length("values in the row", self.chart.centre().len(), row.len())?;
        let statistic = classify_non_finite(self.chart.whitening.compute_distance(row), row, self.count)?;
        let index = self.advance_index();
        Ok(self.chart.evaluate(statistic, index))
    }
}

/// Classifies a non-finite `statistic`: NaN if `row` has a gap, an error if it has an infinite value, and
/// infinity after an overflow.
#[inline]
fn classify_non_finite(statistic: f64, row: &[f64], index: usize) -> Result<f64> {
    if statistic.is_finite() {
        return Ok(statistic);
    }
    Ok(if is_complete(row, index)? { f64::INFINITY } else { f64::NAN })
}

#[cfg(feature = "serde")]
mod stored {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    use super::HotellingChart;
    use crate::serde_extension::{Extended, Layout};

    const LAYOUT: Layout = ("HotellingChart", &["whitening", "limit", "baseline"]);

    impl Serialize for HotellingChart {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            let extension = (!self.baseline_outliers.is_empty()).then_some(&self.baseline_outliers);
            Extended { base: &self.whitening, limit: self.limit, extension }.write(serializer, LAYOUT)
        }
    }

    impl<'de> Deserialize<'de> for HotellingChart {
        fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
            let Extended { base, limit, extension } = Extended::read(deserializer, LAYOUT)?;
            Ok(Self::new(base, limit, extension.unwrap_or_default()))
        }
    }
}
