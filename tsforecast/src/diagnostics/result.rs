//! The results of the statistical tests. `Display` prints a summary of each.

use std::fmt;

use crate::format::format_number;

/// A test's result, or the reason why its statistic is undefined for the series.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
pub enum Outcome<T> {
    /// The test ran.
    Tested(T),
    /// The series does not vary.
    Constant,
    /// The residuals of the test's regression are zero to rounding, as for an exact line.
    Deterministic,
}

impl<T> Outcome<T> {
    /// The result, if the test ran.
    pub fn tested(self) -> Option<T> {
        match self {
            Self::Tested(test) => Some(test),
            Self::Constant | Self::Deterministic => None,
        }
    }
}

/// The result of an augmented Dickey-Fuller test.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct AdfTest {
    /// The t statistic of the lagged level.
    pub statistic: f64,
    /// From MacKinnon's (1994) response surface. A small value rejects the unit root.
    pub p_value: f64,
    /// The number of lagged differences in the regression.
    pub lags: usize,
    /// The number of rows in the regression.
    pub observations: usize,
    /// The statistic's critical values at 1%, 5% and 10% for that many rows (MacKinnon, 2010).
    pub critical_values: [f64; 3],
}

/// The result of a KPSS test.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct KpssTest {
    /// The statistic. A large value rejects stationarity.
    pub statistic: f64,
    /// Interpolated in the published table, and so clamped to the range 0.01 to 0.10.
    pub p_value: f64,
    /// The number of autocovariances in the long-run variance.
    pub lags: usize,
    /// The statistic's critical values at 10%, 5%, 2.5% and 1%.
    pub critical_values: [f64; 4],
}

/// The result of a Ljung-Box test.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct LjungBoxTest {
    /// The statistic, chi-squared if the series is white noise.
    pub statistic: f64,
    /// A small value means that autocorrelation remains.
    pub p_value: f64,
    /// The number of lags minus the number of fitted coefficients.
    pub degrees_of_freedom: usize,
}

impl<T: fmt::Display> fmt::Display for Outcome<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Tested(test) => test.fmt(f),
            Self::Constant => write!(f, "not tested: the series is constant"),
            Self::Deterministic => write!(f, "not tested: the series is deterministic"),
        }
    }
}

impl fmt::Display for AdfTest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { statistic, p_value, lags, observations, critical_values: [one, five, ten] } = *self;
        writeln!(f, "Augmented Dickey-Fuller test; null hypothesis: a unit root")?;
        writeln!(
            f,
            "statistic {statistic:.4}, p-value {}, lags {lags}, rows {observations}",
            format_number(p_value)
        )?;
        write!(f, "critical values: {one:.3} (1%), {five:.3} (5%), {ten:.3} (10%)")
    }
}

impl fmt::Display for KpssTest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { statistic, p_value, lags, critical_values: [ten, five, _, one] } = *self;
        let bound = match statistic {
            _ if statistic < ten => "> ",
            _ if statistic > one => "< ",
            _ => "",
        };
        writeln!(f, "KPSS test; null hypothesis: stationarity")?;
        writeln!(f, "statistic {statistic:.4}, p-value {bound}{p_value:.4}, lags {lags}")?;
        write!(f, "critical values: {one:.3} (1%), {five:.3} (5%), {ten:.3} (10%)")
    }
}

impl fmt::Display for LjungBoxTest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { statistic, p_value, degrees_of_freedom } = *self;
        writeln!(f, "Ljung-Box test; null hypothesis: no autocorrelation")?;
        write!(
            f,
            "statistic {statistic:.4}, p-value {}, degrees of freedom {degrees_of_freedom}",
            format_number(p_value)
        )
    }
}
