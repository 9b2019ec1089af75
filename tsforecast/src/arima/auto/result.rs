//! The result of an order search.

use std::fmt;

use crate::arima::fit::ArimaFit;
use crate::arima::model::order::Order;
use crate::format::format_cells;

/// The selected model and the candidates of an order search. `Display` prints both.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Search {
    /// The selected model.
    pub best: ArimaFit,
    /// Every candidate, in the order of evaluation. Empty if the series is noise-free or has at most three
    /// observations.
    pub candidates: Vec<Candidate>,
}

impl fmt::Display for Search {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Candidate { order, constant, score } in &self.candidates {
            let name = format!("ARIMA{order}{}", if *constant { " with constant" } else { "" });
            match score {
                Ok(score) => writeln!(f, "{name:<38}{}", format_cells(&[*score]))?,
                Err(reason) => writeln!(f, "{name:<38} rejected: {reason}")?,
            }
        }
        write!(f, "Selected {}", self.best)
    }
}

/// One model that a search evaluated.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Candidate {
    /// Its order.
    pub order: Order,
    /// Whether it has a mean or drift.
    pub constant: bool,
    /// Its information criterion or the root mean square of its hold-out errors, or the reason for its
    /// rejection.
    pub score: std::result::Result<f64, Rejection>,
}

/// The reason why a search rejected a candidate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Rejection {
    /// An AR or MA root has a modulus under 1.01, or the conditional estimate is not stationary.
    #[error("a root is too near the unit circle")]
    RootNearUnitCircle,
    /// The series has too few observations for the number of coefficients.
    #[error("too few observations")]
    TooFew,
    /// The model exceeds a limit, its drift is collinear with a regressor, or its likelihood is not finite.
    #[error("the model cannot be estimated")]
    NotEstimable,
}
