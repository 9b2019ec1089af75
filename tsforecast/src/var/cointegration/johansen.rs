//! Johansen's tests of the cointegration rank.

use std::fmt;

use crate::error::{Result, require, require_at_most};
use crate::format::{format_cells, format_headings, format_number};
use crate::sample::{AcceptsRegressors, Sample, to_f64};
use crate::var::cointegration::asymptotic::AsymptoticDistribution;
use crate::var::cointegration::bootstrap::RankBootstrap;
use crate::var::cointegration::deterministic::Deterministic;
use crate::var::cointegration::quantiles::MAX_DIM;
use crate::var::cointegration::reduced_rank::ReducedRankRegression;
use crate::var::design::{Design, Input};

/// Johansen's tests of the cointegration rank: the number of stationary linear combinations of several series
/// with unit roots.
///
/// ```
/// use tsforecast::{Deterministic, Johansen};
///
/// // The second series is twice the first, a random walk, plus stationary noise.
/// let noise = |t: u64, modulus: u64| (t.pow(3) % modulus) as f64 / modulus as f64 - 0.5;
/// let mut walk = 0.0;
/// let rows: Vec<f64> = (100..300)
///     .flat_map(|t| {
///         walk += noise(t, 1009);
///         [walk, 2.0 * walk + noise(t, 557)]
///     })
///     .collect();
/// let test = Johansen::new(1, Deterministic::RestrictedTrend).test(&rows, 2)?;
/// assert_eq!(test.select_rank(0.01)?, 1);
/// # Ok::<(), tsforecast::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[must_use]
pub struct Johansen {
    lags: usize,
    deterministic: Deterministic,
}

/// The result of Johansen's tests. Entry `r` of each list tests the null hypothesis that the rank is at most
/// `r`. `Display` prints a table, with the [`p_values`](Self::p_values).
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct JohansenTest {
    /// The squared canonical correlations of the differences and the lagged levels, largest first.
    pub eigenvalues: Vec<f64>,
    /// The trace tests, against the alternative of full rank.
    pub trace: Vec<RankTest>,
    /// The maximum-eigenvalue tests, against the alternative of rank `r + 1`.
    pub max_eigenvalue: Vec<RankTest>,
    /// The number of rows in the regression.
    pub observations: usize,
    /// The columns of the regressors that were dropped because each is zero or a linear combination of the
    /// deterministic terms and earlier regressors.
    pub dropped_regressors: Vec<usize>,
    options: Johansen,
    /// The input, from which the bootstrap estimates its models.
    input: Input,
}

/// The p-values of both tests of one cointegration rank, from [`JohansenTest::p_values`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct RankPValues {
    /// The p-value of the trace test.
    pub trace: f64,
    /// The p-value of the maximum-eigenvalue test.
    pub max_eigenvalue: f64,
}

/// A likelihood-ratio statistic of one cointegration rank, with its asymptotic distribution, as urca and
/// statsmodels give it. That distribution rejects too often unless there are many rows per coefficient, so
/// decide by [`JohansenTest::p_values`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct RankTest {
    /// The statistic. A large value rejects the rank.
    pub statistic: f64,
    /// Interpolated between simulated quantiles, and extrapolated below 0.01 and above 0.9.
    pub asymptotic_p_value: f64,
    /// The asymptotic critical values at 10%, 5% and 1%.
    pub critical_values: [f64; 3],
}

impl Johansen {
    /// A test with `lags` lagged differences: one fewer than the lags of the VAR in levels, which
    /// [`Var::select`](crate::Var::select) can choose.
    pub fn new(lags: usize, deterministic: Deterministic) -> Self {
        Self { lags, deterministic }
    }

    /// Tests row-major `rows`, which hold one value of each of `dim` series per time.
    ///
    /// # Errors
    /// If a value is not finite, the rows are incomplete or too few, `dim` is zero or above 12, or a series
    /// is constant, noise-free or collinear with the others.
    pub fn test<T: Sample>(&self, rows: &[T], dim: usize) -> Result<JohansenTest> {
        self.test_with::<T, f64>(rows, dim, &[], 0)
    }

    /// As [`test`](Self::test), with `columns` row-major `regressors` outside the relations. A collinear one
    /// is [dropped](JohansenTest::dropped_regressors). The p-values hold for centred seasonal dummies, Fourier
    /// terms and single impulses, but not for steps or trends.
    ///
    /// # Errors
    /// As for [`test`](Self::test), and if the regressors have the wrong length or are not finite.
    pub fn test_with<T: Sample + AcceptsRegressors<U>, U: Sample>(
        &self,
        rows: &[T],
        dim: usize,
        regressors: &[U],
        columns: usize,
    ) -> Result<JohansenTest> {
        self.test_f64(&to_f64(rows), dim, &to_f64(regressors), columns)
    }

    fn build_design(&self, input: &Input) -> Result<Design> {
        require_at_most("the number of series", MAX_DIM, input.dim)?;
        self.deterministic.build_design(&input.rows, input.dim, &input.regressors, input.columns)
    }

    fn test_f64(&self, rows: &[f64], dim: usize, regressors: &[f64], columns: usize) -> Result<JohansenTest> {
        let input = Input { rows: rows.to_vec(), dim, regressors: regressors.to_vec(), columns };
        let regression =
            ReducedRankRegression::new(&self.build_design(&input)?, self.lags, self.deterministic)?;
        let (squares, _) = regression.decompose(false)?;
        let [trace, max_eigenvalue] = [0, 1].map(|index| {
            Vec::from_fn(dim, |rank| {
                let statistic = regression.compute_statistics(&squares, rank)[index];
                let distribution = &AsymptoticDistribution::new_pair(self.deterministic, dim - rank)[index];
                let [_, _, critical_values @ ..] = *distribution.quantiles;
                RankTest {
                    statistic,
                    asymptotic_p_value: distribution.compute_p_value(statistic),
                    critical_values,
                }
            })
        });
        Ok(JohansenTest {
            eigenvalues: squares.iter().map(|square| square / (1.0 + square)).collect(),
            trace,
            max_eigenvalue,
            observations: regression.row_count,
            dropped_regressors: regression.dropped_regressors,
            options: *self,
            input,
        })
    }
}

impl JohansenTest {
    /// Returns the p-values of the hypothesis that the rank is at most `rank`, corrected for the sample size
    /// by a parametric bootstrap. It tests 400 series simulated from the model of that rank, with a fixed seed.
    ///
    /// # Errors
    /// If `rank` is not below the number of series, an equation has over 300 coefficients, or the model of
    /// that rank is too explosive to simulate.
    pub fn p_values(&self, rank: usize) -> Result<RankPValues> {
        require(rank < self.input.dim, "rank", rank as f64, "below the number of series")?;
        let [trace, max_eigenvalue] = self.build_bootstrap()?.compute_p_values(rank)?;
        Ok(RankPValues { trace, max_eigenvalue })
    }

    /// Returns the smallest rank that the trace test, by its [`p_values`](Self::p_values), does not reject at
    /// the significance level `alpha`. The number of series means that all of them are stationary.
    ///
    /// # Errors
    /// As for [`p_values`](Self::p_values), and if `alpha` is not strictly between 0 and 1.
    pub fn select_rank(&self, alpha: f64) -> Result<usize> {
        require(alpha > 0.0 && alpha < 1.0, "alpha", alpha, "strictly between 0 and 1")?;
        let (bootstrap, mut rank) = (self.build_bootstrap()?, 0);
        while rank < self.input.dim && bootstrap.compute_p_values(rank)?[0] < alpha {
            rank += 1;
        }
        Ok(rank)
    }

    fn build_bootstrap(&self) -> Result<RankBootstrap> {
        RankBootstrap::new(
            self.options.build_design(&self.input)?,
            self.options.lags,
            self.options.deterministic,
        )
    }
}

impl fmt::Display for JohansenTest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "Johansen's cointegration tests on {} rows", self.observations)?;
        writeln!(f, "Critical values are asymptotic; p-values are corrected for the sample size")?;
        for index in &self.dropped_regressors {
            writeln!(f, "regressor {index} dropped: constant or collinear")?;
        }
        let headings =
            ["eigenvalue", "trace", "5% critical", "p-value", "max eigen", "5% critical", "p-value"];
        write!(f, "rank <={}", format_headings(&headings))?;
        for (rank, (&eigenvalue, tests)) in
            self.eigenvalues.iter().zip(self.trace.iter().zip(&self.max_eigenvalue)).enumerate()
        {
            write!(f, "\n{rank:>7}{}", format_cells(&[eigenvalue]))?;
            let p_values = match self.p_values(rank) {
                Ok(RankPValues { trace, max_eigenvalue }) => [trace, max_eigenvalue].map(format_number),
                Err(_) => ["undefined"; 2].map(String::from),
            };
            for (test, p_value) in [tests.0, tests.1].into_iter().zip(p_values) {
                write!(f, "{} {p_value:>12}", format_cells(&[test.statistic, test.critical_values[1]]))?;
            }
        }
        Ok(())
    }
}
