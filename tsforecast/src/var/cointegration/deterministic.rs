//! Johansen's five cases of deterministic terms.

use crate::diagnostics::deterministic_terms::Trend;
use crate::error::Result;
use crate::var::design::Design;

/// The deterministic terms of an error-correction model. A *restricted* term appears only inside the
/// cointegrating relations.
///
/// There is no default, because a test is valid only if its case describes the series. If you cannot tell
/// whether they drift, test with [`RestrictedTrend`](Self::RestrictedTrend), which is valid either way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
pub enum Deterministic {
    /// The series do not drift, and the relations have a mean of zero. statsmodels' `"n"`.
    None,
    /// The series do not drift, and the relations have a mean. urca's `"const"`; statsmodels' `"ci"`.
    RestrictedConstant,
    /// The series drift, and the relations have a mean. urca's `"none"`; statsmodels' `"co"`.
    Constant,
    /// The series may drift, and the relations may have a trend. urca's `"trend"`; statsmodels' `"coli"`.
    RestrictedTrend,
    /// The series have quadratic trends. statsmodels' `"colo"`.
    Trend,
}

impl Deterministic {
    /// Returns the design of the equivalent VAR in levels.
    pub(super) fn build_design(
        self,
        rows: &[f64],
        dim: usize,
        regressors: &[f64],
        columns: usize,
    ) -> Result<Design> {
        // Centring a regressor adds an unrestricted constant.
        let has_unrestricted_constant = !matches!(self, Self::None | Self::RestrictedConstant);
        Design::new(rows, dim, self.to_trend())?.with_regressors(
            regressors,
            columns,
            has_unrestricted_constant,
        )
    }

    /// Returns the terms of the equivalent VAR in levels.
    fn to_trend(self) -> Trend {
        match self {
            Self::None => Trend::None,
            Self::RestrictedConstant | Self::Constant => Trend::Constant,
            Self::RestrictedTrend | Self::Trend => Trend::Linear,
        }
    }

    /// Returns the number of restricted terms. If there is one, it is the last of
    /// [`to_trend`](Self::to_trend).
    pub(super) fn restricted_count(self) -> usize {
        usize::from(matches!(self, Self::RestrictedConstant | Self::RestrictedTrend))
    }
}
