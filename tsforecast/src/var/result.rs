//! The coefficients and tests of a fitted VAR.

use std::fmt;

use statrs::function::beta::beta_reg;

use crate::format::format_number;

/// The result of a test for Granger causality.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct GrangerTest {
    /// The F statistic.
    pub statistic: f64,
    /// A small value means that the causes' past helps to predict the effects.
    pub p_value: f64,
    /// The degrees of freedom of the numerator and the denominator.
    pub degrees_of_freedom: (usize, usize),
}

impl fmt::Display for GrangerTest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { statistic, p_value, degrees_of_freedom: (numerator, denominator) } = *self;
        writeln!(f, "Granger causality test; null hypothesis: the causes do not predict the effects")?;
        write!(f, "F({numerator}, {denominator}) {statistic:.4}, p-value {}", format_number(p_value))
    }
}

/// The term of a VAR equation that a coefficient multiplies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum VarTerm {
    /// An earlier value of a series.
    Lag {
        /// The lag, from 1.
        lag: usize,
        /// The zero-based index of the series.
        series: usize,
    },
    /// The constant.
    Intercept,
    /// The time, counted from 1.
    Trend,
    /// The regressor with this zero-based column index.
    Regressor(usize),
}

impl fmt::Display for VarTerm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Lag { lag, series } => write!(f, "series {series}, lag {lag}"),
            Self::Intercept => write!(f, "intercept"),
            Self::Trend => write!(f, "trend"),
            Self::Regressor(column) => write!(f, "regressor {column}"),
        }
    }
}

/// One estimated coefficient of a VAR equation.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct VarCoefficient {
    /// The term that it multiplies.
    pub term: VarTerm,
    /// The estimate.
    pub value: f64,
    /// `None` for a collinear term, or a fit that is not by least squares.
    pub std_error: Option<f64>,
    /// The equation's residual degrees of freedom; zero for a fit that is not by least squares.
    pub degrees_of_freedom: usize,
}

impl VarCoefficient {
    /// The estimate divided by its standard error, if that is positive.
    pub fn t_statistic(&self) -> Option<f64> {
        Some(self.value / self.std_error?).filter(|statistic| statistic.is_finite())
    }

    /// The two-sided p-value of the t test that the coefficient is zero.
    pub fn p_value(&self) -> Option<f64> {
        let (statistic, dof) = (self.t_statistic()?, self.degrees_of_freedom as f64);
        (dof > 0.0).then(|| beta_reg(0.5 * dof, 0.5, dof / (dof + statistic * statistic)))
    }
}
