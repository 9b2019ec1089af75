use crate::arima::model::subset::ExcludedLags;

/// The estimation method for ARIMA coefficients.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Method {
    /// Maximise the exact Gaussian likelihood.
    #[default]
    MaximumLikelihood,
    /// Minimise the sum of squared residuals, conditional on the first observations and on zero presample
    /// innovations. The model is constrained to be stationary and invertible. The series must have no
    /// interior gap.
    ConditionalSumOfSquares,
}

/// The estimation method and the coefficients that it holds at zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(from = "StoredEstimation", into = "StoredEstimation"))]
pub(crate) struct Estimation {
    pub method: Method,
    pub excluded_lags: ExcludedLags,
}

impl From<Method> for Estimation {
    fn from(method: Method) -> Self {
        Self { method, excluded_lags: ExcludedLags::default() }
    }
}

/// Without excluded lags, this is serialised as a [`Method`]. A further variant, unlike a further field,
/// leaves stored models readable in positional formats too.
#[cfg(feature = "serde")]
#[derive(serde::Serialize, serde::Deserialize)]
#[serde(rename = "Method", rename_all = "snake_case")]
enum StoredEstimation {
    MaximumLikelihood,
    ConditionalSumOfSquares,
    Subset { method: Method, excluded_lags: ExcludedLags },
}

#[cfg(feature = "serde")]
impl From<Estimation> for StoredEstimation {
    fn from(Estimation { method, excluded_lags }: Estimation) -> Self {
        match method {
            _ if !excluded_lags.is_empty() => Self::Subset { method, excluded_lags },
            Method::MaximumLikelihood => Self::MaximumLikelihood,
            Method::ConditionalSumOfSquares => Self::ConditionalSumOfSquares,
        }
    }
}

#[cfg(feature = "serde")]
impl From<StoredEstimation> for Estimation {
    fn from(stored: StoredEstimation) -> Self {
        match stored {
            StoredEstimation::MaximumLikelihood => Method::MaximumLikelihood.into(),
            StoredEstimation::ConditionalSumOfSquares => Method::ConditionalSumOfSquares.into(),
            StoredEstimation::Subset { method, excluded_lags } => Self { method, excluded_lags },
        }
    }
}
