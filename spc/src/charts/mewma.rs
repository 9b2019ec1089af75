//! The multivariate exponentially weighted moving average chart (Lowry et al., 1992).

use fearless_simd::{f64x8, prelude::*};

use crate::charts::hotelling::{check_dimension, compute_prediction_limit};
use crate::charts::phase_one::collect_candidates;
use crate::detection::monitor::sealed::Sealed;
use crate::error::{Error, Result, check_in_range, check_lambda, check_length, check_positive};
use crate::numeric::simd::dispatch_simd;
use crate::numeric::special::normal_upper_quantile;
use crate::outliers::multivariate::fit_whitening;
use crate::readings::read_table;
use crate::regression::whitening::{Whitening, is_complete};
use crate::{
    Distribution, Hotelling, Limit, Monitor, PhaseOne, Readings, RunLength, Screening, Signal, Signals, Table,
};

/// The largest `threshold / (lambda * (2 - lambda))` that a design tries: just within the range of [`RunLength::mewma`].
const MAX_SCALED_THRESHOLD: f64 = 9_999.0;

/// The options of a MEWMA chart, which detects a small sustained shift of several variables sooner than T² does.
/// Tables are row-major, and a row with a NaN is a gap.
///
/// The statistic is the T² of the average under its steady-state covariance, `lambda / (2 - lambda)` times that of
/// the rows.
///
/// ```
/// use spc::{Limit, Mewma};
///
/// let options = Mewma::new(2, 0.1).limit(Limit::RunLength(200.0));
/// let chart = options.known(&[0.0, 0.0], &[1.0, 0.5, 0.5, 1.0])?;
/// assert!((chart.limit() - 8.63).abs() < 0.01);
/// assert_eq!(chart.signals(&[1.0, -1.0].repeat(10))?[0].index, 3);
/// # Ok::<(), spc::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Mewma {
    dim: usize,
    lambda: f64,
    limit: Limit,
    threshold: Option<f64>,
}

impl Mewma {
    /// For rows of `dim` variables, at most 2,000, each new row with the weight `lambda`; 0.1 is usual. The default
    /// false-alarm rate is that of a Shewhart chart with three-sigma limits.
    ///
    /// A limit for a rate must be below `10,000 * lambda * (2 - lambda)`, which allows about 1,700 variables at
    /// `lambda = 0.1` and 800 at 0.05. Beyond that, set the [`threshold`](Self::threshold).
    pub fn new(dim: usize, lambda: f64) -> Self {
        Self { dim, lambda, limit: Limit::Sigmas(3.0), threshold: None }
    }

    /// Sets the false-alarm rate; [`Limit::Sigmas`] gives that of a Shewhart chart with such limits.
    ///
    /// The rate is exact for known parameters. For estimates, the limit is widened until a steady-state point exceeds
    /// it with the same probability, which errs towards fewer false alarms.
    pub fn limit(self, limit: Limit) -> Self {
        Self { limit, threshold: None, ..self }
    }

    /// Sets the limit on the statistic directly, in place of a rate: the `h` of published tables.
    pub fn threshold(self, threshold: f64) -> Self {
        Self { threshold: Some(threshold), ..self }
    }

    /// Creates the chart from independent in-control rows, which fixes its limit.
    ///
    /// # Errors
    /// As for [`Hotelling::fit`], or if `lambda` is out of range or no limit gives the rate requested.
    pub fn fit<M>(&self, baseline: &(impl Table<M> + ?Sized)) -> Result<MewmaChart> {
        let known_limit = self.compute_known_limit()?;
        self.fit_rows(&read_table(baseline, self.dim)?, known_limit)
    }

    /// Creates the chart of a process whose mean and covariance matrix are known.
    ///
    /// # Errors
    /// As for [`Hotelling::known`], or if `lambda` is out of range or no limit gives the rate requested.
    pub fn known<M, N>(
        &self,
        mean: &(impl Readings<M> + ?Sized),
        covariance: &(impl Table<N> + ?Sized),
    ) -> Result<MewmaChart> {
        let limit = self.compute_known_limit()?;
        let whitening =
            Whitening::from_parameters(self.dim, &mean.to_f64_slice(), covariance.to_row_major())?;
        Ok(MewmaChart { whitening, lambda: self.lambda, limit })
    }

    /// Tests `baseline` against its own Phase I limit, which treats the estimates as known. A single outlier in a
    /// short baseline cannot reach it; [`Hotelling::phase_one`] finds those.
    ///
    /// # Errors
    /// As for [`fit`](Self::fit).
    pub fn phase_one<M>(&self, baseline: &(impl Table<M> + ?Sized)) -> Result<PhaseOne<MewmaChart>> {
        let known_limit = self.compute_known_limit()?;
        self.test_baseline(&read_table(baseline, self.dim)?, known_limit)
    }

    /// Fits the chart to `baseline` without the rows that signal on it or that [`Hotelling::screen`] excludes.
    ///
    /// # Errors
    /// As for [`fit`](Self::fit) and [`Hotelling::screen`].
    pub fn screen<M>(&self, baseline: &(impl Table<M> + ?Sized)) -> Result<Screening<MewmaChart>> {
        let known_limit = self.compute_known_limit()?;
        self.screen_rows(read_table(baseline, self.dim)?.into_owned(), known_limit)
    }

    fn compute_known_limit(&self) -> Result<f64> {
        check_dimension(self.dim)?;
        check_lambda(self.lambda)?;
        if let Some(threshold) = self.threshold {
            return check_positive("threshold", threshold);
        }
        let alpha = self.limit.compute_point_probability()?;
        let rate = if self.limit.is_designed() { self.limit } else { Limit::RunLength(alpha.recip()) };
        // The limit for `lambda = 1` is an upper bound.
        let upper_bound = Distribution::ChiSquared(self.dim as f64).upper_quantile(alpha)?;
        let max_threshold = MAX_SCALED_THRESHOLD * self.lambda * (2.0 - self.lambda);
        // The search starts at a normal quantile, which this factor maps to the smaller of the two.
        let factor = upper_bound.min(max_threshold) / normal_upper_quantile(0.5 * alpha);
        match rate.solve(None, |limit, _, _, _| RunLength::mewma(self.dim, self.lambda, factor * limit)) {
            Err(_) if upper_bound > max_threshold => Err(Error::Unsupported {
                reason: "the MEWMA limit for this rate is above 10,000 * lambda * (2 - lambda): \
                         use fewer variables, a larger lambda or a `threshold`",
            }),
            result => Ok(factor * result?),
        }
    }

    fn fit_rows(&self, table: &[f64], known_limit: f64) -> Result<MewmaChart> {
        let (whitening, count) = fit_whitening(table, self.dim)?;
        let limit = if self.threshold.is_some() {
            known_limit
        } else {
            let alpha = Distribution::ChiSquared(self.dim as f64).tail(known_limit)?;
            compute_prediction_limit(self.dim, count, self.lambda / (2.0 - self.lambda), alpha)?
        };
        Ok(MewmaChart { whitening, lambda: self.lambda, limit })
    }

    fn test_baseline(&self, table: &[f64], known_limit: f64) -> Result<PhaseOne<MewmaChart>> {
        let chart = self.threshold(known_limit).fit_rows(table, known_limit)?;
        Ok(PhaseOne { signals: chart.signals(table)?, chart })
    }

    fn screen_rows(&self, mut table: Vec<f64>, known_limit: f64) -> Result<Screening<MewmaChart>> {
        let excluded = Hotelling::new(self.dim).limit(self.limit).exclude_rows(&mut table, &|table| {
            let PhaseOne { chart, signals } = self.test_baseline(table, known_limit)?;
            let get_distance = |index: usize| chart.whitening.compute_distance(&table[index * self.dim..]);
            Ok(collect_candidates(&signals, &|index| get_distance(index).sqrt()))
        })?;
        Ok(Screening { chart: self.fit_rows(&table, known_limit)?, excluded })
    }
}

/// A MEWMA chart, made by [`Mewma`]. The average starts at the mean, and a gap leaves it as it is.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct MewmaChart {
    whitening: Whitening,
    #[cfg_attr(feature = "serde", serde(deserialize_with = "crate::serde_checks::deserialize_smoothing"))]
    lambda: f64,
    #[cfg_attr(feature = "serde", serde(deserialize_with = "crate::serde_checks::deserialize_positive"))]
    limit: f64,
}

impl Sealed for MewmaChart {
    /// For each variable, the average's deviation from the mean over `lambda`; empty before the first row.
    type State = Vec<f64>;
}

impl MewmaChart {
    /// The mean of each variable.
    pub fn centre(&self) -> &[f64] {
        self.whitening.mean()
    }

    /// The weight of each new row.
    pub fn lambda(&self) -> f64 {
        self.lambda
    }

    /// The statistic above which a row signals.
    pub fn limit(&self) -> f64 {
        self.limit
    }

    /// The statistic after each row; NaN for a gap.
    ///
    /// # Errors
    /// If the table is ragged or has an infinite value.
    pub fn statistics<M>(&self, table: &(impl Table<M> + ?Sized)) -> Result<Vec<f64>> {
        self.compute_statistics(&read_table(table, self.centre().len())?)
    }

    /// The rows whose statistic is above the limit.
    ///
    /// # Errors
    /// If the table is ragged or has an infinite value.
    pub fn signals<M>(&self, table: &(impl Table<M> + ?Sized)) -> Result<Vec<Signal>> {
        let statistics = self.statistics(table)?.into_iter().enumerate();
        Ok(statistics.filter_map(|(index, statistic)| self.evaluate(statistic, index).next()).collect())
    }

    /// A monitor that gives the same signals one row at a time.
    pub fn monitor(&self) -> Monitor<Self> {
        Monitor { state: vec![0.0; self.centre().len()], ..Monitor::new(self.clone()) }
    }

    #[inline]
    fn evaluate(&self, statistic: f64, index: usize) -> Signals {
        Signals::from_limit_flags(index, statistic > self.limit, false)
    }

    /// Updates `sums` with row `index`, and returns the statistic.
    fn advance(&self, sums: &mut [f64], row: &[f64], index: usize) -> Result<f64> {
        if !is_complete(row, index)? {
            return Ok(f64::NAN);
        }
        for ((sum, value), mean) in sums.iter_mut().zip(row).zip(self.centre()) {
            *sum = (*sum * (1.0 - self.lambda) + (value - mean)).clamp(f64::MIN, f64::MAX);
        }
        let statistic = self.whitening.compute_norm(sums, 0.0) * (self.lambda * (2.0 - self.lambda));
        // With finite sums, NaN can only come from an overflow.
        Ok(if statistic.is_nan() { f64::INFINITY } else { statistic })
    }

    /// Evaluates eight rows at a time, with the same rounding as `advance`, which takes over for a block with a
    /// non-finite result.
    fn compute_statistics(&self, table: &[f64]) -> Result<Vec<f64>> {
        let dim = self.centre().len();
        let (decay, scale) = (1.0 - self.lambda, self.lambda * (2.0 - self.lambda));
        let mut statistics = Vec::with_capacity(table.len() / dim);
        let (mut sums, mut next_sums) = (vec![0.0; dim], vec![0.0; dim]);
        dispatch_simd!(simd => {
            let zero = f64x8::splat(simd, 0.0);
            let mut columns = vec![zero; dim];
            for block in table.chunks(8 * dim) {
                if block.len() == 8 * dim {
                    let rows: [&[f64]; 8] = std::array::from_fn(|lane| &block[lane * dim..][..dim]);
                    for (variable, &mean) in self.centre().iter().enumerate() {
                        let (mut sum, mut lanes) = (sums[variable], [0.0; 8]);
                        for (lane, row) in lanes.iter_mut().zip(rows) {
                            sum = sum * decay + (row[variable] - mean);
                            *lane = sum;
                        }
                        (columns[variable], next_sums[variable]) = (f64x8::from_slice(simd, &lanes), sum);
                    }
                    let block_statistics = self.whitening.compute_norm(&columns, zero) * scale;
                    if block_statistics.is_finite().all_true() {
                        statistics.extend(block_statistics.to_array());
                        std::mem::swap(&mut sums, &mut next_sums);
                        continue;
                    }
                }
                for row in block.chunks(dim) {
                    statistics.push(self.advance(&mut sums, row, statistics.len())?);
                }
            }
            Ok(statistics)
        })
    }
}

impl Monitor<MewmaChart> {
    /// Evaluates the next row.
    ///
    /// # Errors
    /// If the row has the wrong length or an infinite value, or a deserialised state is corrupt; the monitor is then
    /// unchanged.
    pub fn push<M>(&mut self, row: &(impl Readings<M> + ?Sized)) -> Result<Signals> {
        let (row, dim) = (row.to_f64_slice(), self.chart.centre().len());
        check_length("values in the row", dim, row.len())?;
        if self.state.is_empty() {
            self.state.resize(dim, 0.0);
        }
        check_length("averages in the saved state", dim, self.state.len())?;
        self.state.iter().try_for_each(|&sum| check_in_range("a saved average", sum).map(drop))?;
        let statistic = self.chart.advance(&mut self.state, &row, self.count)?;
        let index = self.advance_index();
        Ok(self.chart.evaluate(statistic, index))
    }
}
