//! The validated series and regressors of an ARIMA model.

use std::borrow::Cow;

use crate::error::{Result, require_at_most, require_length, require_no_infinity};

/// The cost of a filter step is quadratic in the number of regressors.
pub(crate) const MAX_REGRESSORS: usize = 500;

/// A series `y` and its row-major `regressors`, with `regressor_count` values per observation. `y` is NaN
/// wherever a regressor is.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Observations<'a> {
    #[cfg_attr(feature = "serde", serde(with = "nan_as_none"))]
    pub y: Cow<'a, [f64]>,
    #[cfg_attr(feature = "serde", serde(deserialize_with = "deserialise_null_as_nan"))]
    pub regressors: Cow<'a, [f64]>,
    #[cfg_attr(feature = "serde", serde(rename = "columns"))]
    pub regressor_count: usize,
    /// The columns that a model estimated from these observations omits.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub dropped: Vec<usize>,
}

impl<'a> Observations<'a> {
    pub fn new(y: &'a [f64], regressors: &'a [f64], regressor_count: usize) -> Result<Self> {
        require_at_most("the number of regressors", MAX_REGRESSORS, regressor_count)?;
        require_length("regressors", y.len() * regressor_count, regressors.len())?;
        require_no_infinity("series", y)?;
        require_no_infinity("regressors", regressors)?;
        let mut y = Cow::Borrowed(y);
        for (index, _) in regressors.iter().enumerate().filter(|(_, value)| value.is_nan()) {
            y.to_mut()[index / regressor_count] = f64::NAN;
        }
        Ok(Self { y, regressors: regressors.into(), regressor_count, dropped: Vec::new() })
    }

    pub fn head(&self, len: usize) -> Observations<'_> {
        let (y, regressors) = (self.y[..len].into(), self.regressors[..len * self.regressor_count].into());
        Observations { y, regressors, regressor_count: self.regressor_count, dropped: self.dropped.clone() }
    }

    pub fn regressors_at(&self, time: usize) -> &[f64] {
        &self.regressors[time * self.regressor_count..][..self.regressor_count]
    }

    pub fn to_owned(&self) -> Observations<'static> {
        let (y, regressors) = (self.y.to_vec().into(), self.regressors.to_vec().into());
        Observations { y, regressors, regressor_count: self.regressor_count, dropped: self.dropped.clone() }
    }
}

/// Deserialises numbers among which a text format, such as JSON, has written NaN as null.
#[cfg(feature = "serde")]
fn deserialise_null_as_nan<'a, 'de, D: serde::Deserializer<'de>>(
    deserializer: D,
) -> std::result::Result<Cow<'a, [f64]>, D::Error> {
    use serde::Deserialize;

    #[derive(Deserialize)]
    #[serde(untagged)]
    enum Cell {
        Number(f64),
        Null,
    }
    if !deserializer.is_human_readable() {
        return Vec::deserialize(deserializer).map(Cow::Owned);
    }
    let cells = Vec::<Cell>::deserialize(deserializer)?;
    Ok(cells.into_iter().map(|cell| if let Cell::Number(value) = cell { value } else { f64::NAN }).collect())
}

/// Serialises NaN as `None`, because JSON cannot represent it.
#[cfg(feature = "serde")]
mod nan_as_none {
    use std::borrow::Cow;

    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(values: &[f64], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(values.iter().map(|value| Some(value).filter(|value| !value.is_nan())))
    }

    pub fn deserialize<'a, 'de, D: Deserializer<'de>>(deserializer: D) -> Result<Cow<'a, [f64]>, D::Error> {
        let values = Vec::<Option<f64>>::deserialize(deserializer)?;
        Ok(values.into_iter().map(|value| value.unwrap_or(f64::NAN)).collect())
    }
}
