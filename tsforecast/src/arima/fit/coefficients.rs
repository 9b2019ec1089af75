use std::fmt;

/// The model term that a coefficient multiplies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Term {
    /// The autoregressive term at this lag.
    Ar(usize),
    /// The moving-average term at this lag.
    Ma(usize),
    /// The seasonal autoregressive term at this lag, in periods.
    SeasonalAr(usize),
    /// The seasonal moving-average term at this lag, in periods.
    SeasonalMa(usize),
    /// The mean of a model without differences.
    Mean,
    /// The drift: the coefficient of `t` with one difference, and of `tᵏ / k!` with `k` differences.
    Drift,
    /// The regressor with this zero-based column index.
    Regressor(usize),
}

impl fmt::Display for Term {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Ar(lag) => write!(f, "ar{lag}"),
            Self::Ma(lag) => write!(f, "ma{lag}"),
            Self::SeasonalAr(lag) => write!(f, "sar{lag}"),
            Self::SeasonalMa(lag) => write!(f, "sma{lag}"),
            Self::Mean => write!(f, "mean"),
            Self::Drift => write!(f, "drift"),
            Self::Regressor(column) => write!(f, "regressor {column}"),
        }
    }
}

/// One estimated coefficient.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Coefficient {
    /// The term that it multiplies.
    pub term: Term,
    /// The estimate.
    pub value: f64,
    /// `None` for an exact fit or a dropped regressor, or where the likelihood is flat or not at a maximum.
    pub std_error: Option<f64>,
}
