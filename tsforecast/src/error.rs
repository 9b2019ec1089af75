/// The error of a fit, test or forecast.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A value is infinite, or is NaN where gaps are not allowed.
    #[error("value {index} of the {what} is {value}, not a finite number")]
    NonFinite {
        /// The name of the input that contains the value.
        what: &'static str,
        /// Its index in that slice.
        index: usize,
        /// The value.
        value: f64,
    },
    /// A value is outside the domain of a Box-Cox transformation or its inverse.
    #[error("value {index} of the {what} is {value}, expected {expected}")]
    OutOfDomain {
        /// The name of the input that contains the value.
        what: &'static str,
        /// Its index in that slice.
        index: usize,
        /// The value.
        value: f64,
        /// A description of the valid values.
        expected: &'static str,
    },
    /// The gaps in the series leave an autocorrelation undefined.
    #[error("the {quantity} at lag {lag} is undefined, because {reason}")]
    UndefinedAtLag {
        /// The name of the quantity.
        quantity: &'static str,
        /// The first lag at which it is undefined.
        lag: usize,
        /// The cause.
        reason: &'static str,
    },
    /// The series is too short for the model or test.
    #[error("too few {what}: needed {needed}, found {found}")]
    TooFew {
        /// The name of the counted items.
        what: &'static str,
        /// The minimum count.
        needed: usize,
        /// The actual count, excluding gaps.
        found: usize,
    },
    /// A slice does not hold the number of values that the other arguments imply.
    #[error("expected {expected} values in the {what}, found {found}")]
    LengthMismatch {
        /// The name of the input.
        what: &'static str,
        /// The expected length.
        expected: usize,
        /// The actual length.
        found: usize,
    },
    /// An option is outside its range.
    #[error("{name} is {value}, expected {expected}")]
    InvalidParameter {
        /// The option.
        name: &'static str,
        /// Its value.
        value: f64,
        /// A description of the valid values.
        expected: &'static str,
    },
    /// A size exceeds a documented limit.
    #[error("{what} is {found}, above the limit of {limit}")]
    TooLarge {
        /// The name of the size.
        what: &'static str,
        /// The maximum value.
        limit: usize,
        /// The actual value.
        found: usize,
    },
    /// A regressor is a linear combination of the deterministic terms and the earlier regressors.
    /// Fits and tests drop such a regressor, so they do not return this error.
    #[error("regressor {index} is a linear combination of the deterministic terms and earlier regressors")]
    CollinearRegressor {
        /// The regressor's column.
        index: usize,
    },
    /// A series has no variation of its own, so Johansen's test and the VECM are undefined.
    #[error("series {index} is constant, noise-free, or collinear with the other series and terms")]
    CollinearSeries {
        /// The series' column.
        index: usize,
    },
    /// Every value at some position in the period is a gap, so the seasonal difference cannot be initialised.
    #[error(
        "seasonal differencing needs an observation at every position in the period, but one has only gaps"
    )]
    UnobservedSeason,
    /// A VAR has at least as many coefficients in each equation as rows to fit them to.
    #[error(
        "each equation has {coefficients} coefficients but only {rows} rows: \
         use fewer lags or series, or select the minimum-norm or ridge estimator"
    )]
    NotIdentified {
        /// Coefficients in one equation.
        coefficients: usize,
        /// The number of rows minus the number of lags.
        rows: usize,
    },
    /// The quantity is undefined for this data.
    #[error("{quantity} is undefined, because {reason}")]
    Undefined {
        /// The name of the quantity.
        quantity: &'static str,
        /// The cause.
        reason: &'static str,
    },
    /// A forecast or impulse response exceeds the range of `f64`.
    #[error("the result overflows at step {step}")]
    Overflow {
        /// The first step that is out of range, from 0.
        step: usize,
    },
    /// A backtest has no valid forecast from one origin.
    #[error("forecast from origin {origin}: {cause}")]
    AtOrigin {
        /// The index of the first value to forecast.
        origin: usize,
        /// The error at that origin.
        cause: Box<Error>,
    },
}

impl Error {
    pub(crate) fn at_origin(self, origin: usize) -> Self {
        Self::AtOrigin { origin, cause: Box::new(self) }
    }

    /// If the error names a value of `window`, adds the window's `start` to its index.
    pub(crate) fn offset_index(mut self, window: &[f64], start: usize) -> Self {
        if let Self::NonFinite { what, index, value } | Self::OutOfDomain { what, index, value, .. } =
            &mut self
            && (what.starts_with("series") || *what == "rows")
            && window.get(*index).is_some_and(|found| found == value || (found.is_nan() && value.is_nan()))
        {
            *index += start;
        }
        self
    }
}

/// The result of every fallible call in this crate.
pub type Result<T> = std::result::Result<T, Error>;

pub(crate) fn require(is_valid: bool, name: &'static str, value: f64, expected: &'static str) -> Result<()> {
    is_valid.ok_or(Error::InvalidParameter { name, value, expected })
}

pub(crate) fn require_positive(name: &'static str, value: usize) -> Result<()> {
    require(value > 0, name, 0.0, "at least 1")
}

pub(crate) fn require_at_most(what: &'static str, limit: usize, found: usize) -> Result<()> {
    (found <= limit).ok_or(Error::TooLarge { what, limit, found })
}

pub(crate) fn require_observations(needed: usize, found: usize) -> Result<()> {
    (found >= needed).ok_or(Error::TooFew { what: "observations", needed, found })
}

pub(crate) fn require_length(what: &'static str, expected: usize, found: usize) -> Result<()> {
    (found == expected).ok_or(Error::LengthMismatch { what, expected, found })
}

pub(crate) fn require_finite(what: &'static str, values: &[f64]) -> Result<()> {
    reject_first_invalid(what, values, |value| !value.is_finite())
}

pub(crate) fn require_no_infinity(what: &'static str, values: &[f64]) -> Result<()> {
    reject_first_invalid(what, values, f64::is_infinite)
}

fn reject_first_invalid(what: &'static str, values: &[f64], is_invalid: impl Fn(f64) -> bool) -> Result<()> {
    match values.iter().position(|&value| is_invalid(value)) {
        Some(index) => Err(Error::NonFinite { what, index, value: values[index] }),
        None => Ok(()),
    }
}
