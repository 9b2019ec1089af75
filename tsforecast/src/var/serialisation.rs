//! The serialised form of a fitted VAR.

use serde::{Deserialize, Serialize};

use crate::criterion::Criterion;
use crate::diagnostics::deterministic_terms::Trend;
use crate::error::{Error, Result};
use crate::var::design::Input;
use crate::var::fit::VarFit;
use crate::var::options::{Var, VarEstimator};

/// The options and the input rows. The fit is deterministic, so deserialisation repeats it.
#[derive(Serialize, Deserialize)]
pub(crate) struct StoredVar {
    options: StoredOptions,
    dim: usize,
    rows: Vec<f64>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename = "Var")]
struct StoredOptions {
    lags: usize,
    criterion: Option<Criterion>,
    trend: StoredFixedTerms,
    estimator: VarEstimator,
}

/// Without regressors, this is serialised as a [`Trend`]. A further variant, unlike a further field, leaves
/// stored models readable in positional formats too.
#[derive(Serialize, Deserialize)]
#[serde(rename = "Trend", rename_all = "snake_case")]
enum StoredFixedTerms {
    None,
    Constant,
    Linear,
    WithRegressors { trend: Trend, regressors: Vec<f64>, columns: usize },
}

impl From<VarFit> for StoredVar {
    fn from(fit: VarFit) -> Self {
        let Var { lags, criterion, trend, estimator } = fit.options;
        let Input { rows, dim, regressors, columns } = fit.design.input;
        let trend = match trend {
            _ if columns > 0 => StoredFixedTerms::WithRegressors { trend, regressors, columns },
            Trend::None => StoredFixedTerms::None,
            Trend::Constant => StoredFixedTerms::Constant,
            Trend::Linear => StoredFixedTerms::Linear,
        };
        Self { options: StoredOptions { lags, criterion, trend, estimator }, dim, rows }
    }
}

impl TryFrom<StoredVar> for VarFit {
    type Error = Error;

    fn try_from(stored: StoredVar) -> Result<Self> {
        let StoredOptions { lags, criterion, trend, estimator } = stored.options;
        let (trend, regressors, columns) = match trend {
            StoredFixedTerms::None => (Trend::None, Vec::new(), 0),
            StoredFixedTerms::Constant => (Trend::Constant, Vec::new(), 0),
            StoredFixedTerms::Linear => (Trend::Linear, Vec::new(), 0),
            StoredFixedTerms::WithRegressors { trend, regressors, columns } => (trend, regressors, columns),
        };
        Var { lags, criterion, trend, estimator }.fit_with(&stored.rows, stored.dim, &regressors, columns)
    }
}
