/// Why a defect could not be forecast.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// There is not one observation per time.
    #[error("there are {expected} times but {found} observations")]
    LengthMismatch {
        /// The number of times.
        expected: usize,
        /// The number of observations.
        found: usize,
    },
    /// A time is not a finite number.
    #[error("the time at index {index} is not a finite number")]
    NonFinite {
        /// Its index in the input.
        index: usize,
    },
    /// A length is negative or infinite.
    #[error("the length at index {index} is {value}, but a length is finite and not negative")]
    InvalidLength {
        /// Its index in the input.
        index: usize,
        /// The length.
        value: f64,
    },
    /// The method needs more inspections.
    #[error("too few inspections show the defect: {found}, where at least {needed} are needed")]
    TooFew {
        /// The minimum number.
        needed: usize,
        /// How many show the defect.
        found: usize,
    },
    /// A forecast was asked for a time before the last inspection.
    #[error("cannot forecast for {time}, which is before the last inspection at {last}")]
    InThePast {
        /// The time asked for.
        time: f64,
        /// The time of the last inspection.
        last: f64,
    },
    /// A forecast was asked for more inspection intervals ahead than the limit.
    #[error("the forecast lies {steps:.0} inspection intervals ahead, and the limit is {limit}")]
    TooFarAhead {
        /// The intervals asked for.
        steps: f64,
        /// The most allowed.
        limit: usize,
    },
    /// An option is out of its range.
    #[error("{name} is {value}, but must be {expected}")]
    InvalidParameter {
        /// The option.
        name: &'static str,
        /// Its value.
        value: f64,
        /// What it may be.
        expected: &'static str,
    },
    /// A length does not fit in a part of the given width.
    #[error("{name} is {length}, which is not less than the width of {width}")]
    ExceedsWidth {
        /// Which length it is.
        name: &'static str,
        /// Its value.
        length: f64,
        /// The length at which the crack would sever the part.
        width: f64,
    },
    /// A future stress range was given for a defect whose past stress range is unknown.
    #[error("a future stress range needs the past one to compare with, and the inspections have none")]
    NoPastStress,
    /// The points have no usable hull.
    #[error(transparent)]
    Geometry(#[from] hull::Error),
    /// A time-series model could not be fitted.
    #[error(transparent)]
    Model(#[from] tsforecast::Error),
}

impl Error {
    pub(super) fn require(
        is_valid: bool,
        name: &'static str,
        value: f64,
        expected: &'static str,
    ) -> Result<()> {
        is_valid.ok_or(Self::InvalidParameter { name, value, expected })
    }

    pub(super) fn require_positive(name: &'static str, value: Option<f64>) -> Result<()> {
        let value = value.unwrap_or(1.0);
        Self::require(value > 0.0 && value.is_finite(), name, value, "a positive number")
    }
}

/// The result of the growth workflow's fallible calls.
pub type Result<T> = std::result::Result<T, Error>;
