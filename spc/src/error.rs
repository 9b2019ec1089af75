//! The crate's error type, and the argument checks that return it.

/// Why a statistic, a test or a chart could not be computed.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A value is infinite. NaN is a gap, and is an error only for principal components.
    #[error("{what} {index} is {value}, not a finite number")]
    NonFinite {
        /// What the index counts: values, or the subgroups or rows that hold them.
        what: &'static str,
        /// Its position.
        index: usize,
        /// The value.
        value: f64,
    },
    /// Too few values remain once the gaps are excluded.
    #[error("too few {what}: needed {needed}, found {found}")]
    TooFew {
        /// What was counted.
        what: &'static str,
        /// The minimum count.
        needed: usize,
        /// The actual count.
        found: usize,
    },
    /// Two inputs that must have equal lengths do not.
    #[error("expected {expected} {what}, found {found}")]
    LengthMismatch {
        /// What was counted.
        what: &'static str,
        /// The required length.
        expected: usize,
        /// The length given.
        found: usize,
    },
    /// An option or argument is out of its range.
    #[error("{name} is {value}, expected {expected}")]
    InvalidParameter {
        /// The parameter.
        name: &'static str,
        /// Its value.
        value: f64,
        /// The values that it may take.
        expected: &'static str,
    },
    /// A sample of an attribute chart cannot have been observed.
    #[error("sample {index} has count {count} and size {size}, expected {expected}")]
    InvalidSample {
        /// The sample's position.
        index: usize,
        /// Its count.
        count: f64,
        /// Its size.
        size: f64,
        /// What it must satisfy.
        expected: &'static str,
    },
    /// A reading lies outside the support of its distribution.
    #[error("value {index} is {value}, expected {expected}")]
    InvalidReading {
        /// Its position.
        index: usize,
        /// The reading.
        value: f64,
        /// What it must satisfy.
        expected: &'static str,
    },
    /// Screening excluded half of the baseline, so no in-control majority exists.
    #[error(
        "the baseline is not in control: screening excluded {excluded_count} of its {point_count} points"
    )]
    UnstableBaseline {
        /// The number of points excluded when screening stopped.
        excluded_count: usize,
        /// The number of points, gaps not counted.
        point_count: usize,
    },
    /// The readings have zero variance, so no scale can be estimated.
    #[error("the readings have no spread")]
    NoSpread,
    /// A variable is constant, or a linear combination of those before it.
    #[error("variable {index} is constant or a linear combination of the variables before it")]
    Collinear {
        /// The variable's column.
        index: usize,
    },
    /// A row is so far from the others that their covariance is lost to rounding.
    #[error(
        "row {index} is so far from the other rows that the covariance is singular: remove it, or use `screen`"
    )]
    ExtremeRow {
        /// The index of the most distant row.
        index: usize,
    },
    /// The readings contradict the distribution fitted to them, so its tails cannot rate the process.
    #[error(
        "the fitted distribution does not describe the readings: {name} is {value:.3}, above the limit of {limit:.3}"
    )]
    PoorFit {
        /// The statistic that measures the discrepancy.
        name: &'static str,
        /// Its value.
        value: f64,
        /// The largest accepted value.
        limit: f64,
    },
    /// A result or an intermediate value overflows or underflows an `f64`.
    #[error("{name} is {value:e}: the input is infinite, or too large or too small to compute with")]
    OutOfRange {
        /// The quantity that is out of range.
        name: &'static str,
        /// Its computed value.
        value: f64,
    },
    /// No limit gives the false-alarm rate requested.
    #[error("no limit gives that false-alarm rate with these options, or the baseline is too short for it")]
    Unreachable,
    /// The options are incompatible.
    #[error("{reason}")]
    Unsupported {
        /// Which options, and why.
        reason: &'static str,
    },
    /// A size exceeds a stated limit.
    #[error("{what} is {found}, above the limit of {limit}")]
    TooLarge {
        /// What is too large.
        what: &'static str,
        /// The maximum accepted value.
        limit: usize,
        /// The requested value.
        found: usize,
    },
}

/// A result with this crate's [`Error`].
pub type Result<T> = std::result::Result<T, Error>;

pub(crate) fn require(
    condition: bool,
    name: &'static str,
    value: f64,
    expected: &'static str,
) -> Result<f64> {
    condition.ok_or(Error::InvalidParameter { name, value, expected }).map(|()| value)
}

pub(crate) fn check_probability(name: &'static str, value: f64) -> Result<f64> {
    require(value > 0.0 && value < 1.0, name, value, "a number between 0 and 1, both excluded")
}

pub(crate) fn check_positive(name: &'static str, value: f64) -> Result<f64> {
    require(value > 0.0 && value.is_finite(), name, value, "a finite number above 0")
}

/// Checks a limit's distance from the centre, in sigmas. Outside this range, limits or their squares
/// underflow or overflow.
pub(crate) fn check_sigmas(value: f64) -> Result<f64> {
    require((1e-6..=1e6).contains(&value), "sigmas", value, "a number from 1e-6 to 1e6")
}

pub(crate) fn check_finite(name: &'static str, value: f64) -> Result<f64> {
    require(value.is_finite(), name, value, "a finite number")
}

pub(crate) fn check_min_count(what: &'static str, needed: usize, found: usize) -> Result<()> {
    (found >= needed).ok_or(Error::TooFew { what, needed, found })
}

pub(crate) fn check_max_count(what: &'static str, limit: usize, found: usize) -> Result<()> {
    (found <= limit).ok_or(Error::TooLarge { what, limit, found })
}

pub(crate) fn check_length(what: &'static str, expected: usize, found: usize) -> Result<()> {
    (found == expected).ok_or(Error::LengthMismatch { what, expected, found })
}

/// Checks that the computed quantity `name` is finite.
pub(crate) fn check_in_range(name: &'static str, value: f64) -> Result<f64> {
    if value.is_finite() { Ok(value) } else { Err(Error::OutOfRange { name, value }) }
}

pub(crate) fn check_no_infinity(what: &'static str, values: &[f64]) -> Result<()> {
    match values.iter().position(|value| value.is_infinite()) {
        Some(index) => Err(Error::NonFinite { what, index, value: values[index] }),
        None => Ok(()),
    }
}

pub(crate) fn check_lambda(lambda: f64) -> Result<f64> {
    require((1e-9..=1.0).contains(&lambda), "lambda", lambda, "a number from 1e-9 to 1")
}

pub(crate) fn check_allowance(k: f64) -> Result<f64> {
    require(k >= 0.0 && k.is_finite(), "k", k, "a finite number of at least 0")
}

pub(crate) fn check_head_start(fraction: f64) -> Result<f64> {
    require((0.0..1.0).contains(&fraction), "head_start", fraction, "a fraction of h from 0, below 1")
}

pub(crate) fn check_pattern_length(points: usize) -> Result<f64> {
    require((2..=16).contains(&points), "the length of a run or trend", points as f64, "from 2 to 16 points")
}
