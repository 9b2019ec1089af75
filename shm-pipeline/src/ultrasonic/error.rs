//! The workflow's error, and the checks that raise it.

use super::method::Method;

/// Why the ultrasonic workflow refused its input.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A setting is out of range.
    #[error("{name} is {value}, but must be {expected}")]
    InvalidParameter {
        /// The setting.
        name: &'static str,
        /// Its value.
        value: f64,
        /// What it may be.
        expected: &'static str,
    },
    /// There is too little of something.
    #[error("too few {what}: {needed} needed, {found} found")]
    TooFew {
        /// What was counted.
        what: &'static str,
        /// The least that will do.
        needed: usize,
        /// How many there are.
        found: usize,
    },
    /// The records are not as long as those that the model was trained on.
    #[error("the records have {found} samples, but the model is for records of {expected}")]
    LengthMismatch {
        /// The model's record length.
        expected: usize,
        /// The length found.
        found: usize,
    },
    /// A specimen does not have one label per record.
    #[error("there are {labels} labels for {records} records")]
    LabelCount {
        /// The number of records.
        records: usize,
        /// The number of labels.
        labels: usize,
    },
    /// A record in the baseline is labelled as cracked.
    #[error("record {index} is labelled as cracked, but lies in the baseline of {baseline} healthy records")]
    CrackedBaseline {
        /// The record, counting from 0.
        index: usize,
        /// The length of the baseline.
        baseline: usize,
    },
    /// The model holds other specimens' baselines, and no baseline was given for this one.
    #[error("the model holds no baseline of that name, only of {}", known.join(", "))]
    UnknownSpecimen {
        /// The specimens that the model holds.
        known: Vec<String>,
    },
    /// The model has no channel of that name.
    #[error("the model has no channel {name}, only {}", known.join(", "))]
    UnknownChannel {
        /// The name that was asked for.
        name: String,
        /// The model's channels.
        known: Vec<String>,
    },
    /// The baseline's records are too long or too many to fit.
    #[error(
        "not enough memory for a baseline with records of {samples} samples: it needs at least {megabytes} MB"
    )]
    OutOfMemory {
        /// The samples in one record.
        samples: usize,
        /// The memory that could not be reserved.
        megabytes: usize,
    },
    /// A saved state does not belong to this detector.
    #[error("the saved state cannot be resumed: its {what} differs from the detector's")]
    StateMismatch {
        /// What differs.
        what: &'static str,
    },
    /// The model was trained for another method than the one asked for.
    #[error("the model is for the {found} method, not the {expected} method")]
    MethodMismatch {
        /// The method asked for.
        expected: Method,
        /// The model's method.
        found: Method,
    },
    /// A stored model breaks one of its own rules.
    #[error("the model is damaged: {reason}")]
    DamagedModel {
        /// The rule that it breaks.
        reason: &'static str,
    },
    /// One specimen is at fault.
    #[error("specimen {name}: {cause}")]
    InSpecimen {
        /// Its name.
        name: String,
        /// What is wrong with it.
        cause: Box<Error>,
    },
    /// The symbolic analysis refused its input.
    #[error(transparent)]
    Symbolic(#[from] stsa::Error),
    /// A statistic could not be computed.
    #[error(transparent)]
    Statistics(#[from] spc::Error),
}

/// The result of the ultrasonic workflow.
pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    pub(super) fn in_specimen(self, name: &str) -> Self {
        Self::InSpecimen { name: name.to_owned(), cause: Box::new(self) }
    }
}

pub(super) fn check_min_count(what: &'static str, needed: usize, found: usize) -> Result<()> {
    if found < needed { Err(Error::TooFew { what, needed, found }) } else { Ok(()) }
}

pub(super) fn require(holds: bool, name: &'static str, value: f64, expected: &'static str) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::InvalidParameter { name, value, expected }) }
}
