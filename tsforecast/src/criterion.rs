/// An information criterion: smaller is better.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Criterion {
    /// Akaike's criterion, with a penalty of 2 per parameter.
    Aic,
    /// Akaike's criterion, corrected for small samples.
    Aicc,
    /// Schwarz's criterion, with a penalty of `ln n` per parameter.
    Bic,
    /// Hannan and Quinn's criterion, with a penalty of `2 ln ln n` per parameter.
    Hqic,
    /// Akaike's final prediction error, as its logarithm.
    Fpe,
}

impl Criterion {
    /// Returns the penalty that is added to `-2` times the log-likelihood.
    pub(crate) fn penalty(self, parameter_count: usize, observation_count: usize) -> f64 {
        let (k, n) = (parameter_count as f64, observation_count as f64);
        match self {
            Self::Aic => 2.0 * k,
            Self::Aicc if n > k + 1.0 => 2.0 * k * n / (n - k - 1.0),
            Self::Bic => k * n.ln(),
            Self::Hqic if n > 1.0 => 2.0 * k * n.ln().ln(),
            Self::Fpe if n > k => n * ((n + k) / (n - k)).ln(),
            Self::Aicc | Self::Hqic | Self::Fpe => f64::INFINITY,
        }
    }
}
