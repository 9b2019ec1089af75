/// Why a strain record could not be analysed.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// There is no gauge.
    #[error("there is no gauge")]
    NoGauges,
    /// The baseline is too short to show the gauges' noise.
    #[error("the baseline needs at least {needed} rows, but has {found}")]
    TooFew {
        /// The fewest rows that serve.
        needed: usize,
        /// The rows given.
        found: usize,
    },
    /// A count exceeds its documented limit.
    #[error("there are {found} {what}, and the limit is {limit}")]
    TooMany {
        /// What was counted.
        what: &'static str,
        /// The maximum count.
        limit: usize,
        /// The count given.
        found: usize,
    },
    /// The model was trained for another method than the requested one.
    #[error("the model is for the {found} method, not the {expected} method")]
    MethodMismatch {
        /// The name of the requested method.
        expected: &'static str,
        /// The name of the model's method.
        found: &'static str,
    },
    /// Two counts that must agree do not.
    #[error("expected {expected} {what}, but found {found}")]
    LengthMismatch {
        /// What was counted.
        what: &'static str,
        /// The count that the other input sets.
        expected: usize,
        /// The count given.
        found: usize,
    },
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
    /// A gauge's position is NaN or infinite.
    #[error("the position of gauge {index} is not finite")]
    NonFinite {
        /// The gauge.
        index: usize,
    },
    /// A selected gauge does not exist, or is selected twice.
    #[error("gauge index {index} is repeated or not below the gauge count, {count}")]
    InvalidGaugeIndex {
        /// The index.
        index: usize,
        /// The number of gauges in the model.
        count: usize,
    },
    /// A deserialised model contradicts itself.
    #[error("the model is damaged: its parts do not fit together")]
    DamagedModel,
    /// A statistic could not be computed.
    #[error(transparent)]
    Statistics(#[from] spc::Error),
    /// The readings could not be clustered.
    #[error(transparent)]
    Clustering(#[from] hclust::Error),
}

/// The result of a step of the strain workflow.
pub type Result<T> = std::result::Result<T, Error>;

pub(super) fn check_count(what: &'static str, expected: usize, found: usize) -> Result<()> {
    if expected == found { Ok(()) } else { Err(Error::LengthMismatch { what, expected, found }) }
}

pub(super) fn check_gauge_indices(indices: &[usize], count: usize) -> Result<()> {
    (!indices.is_empty()).ok_or(Error::NoGauges)?;
    let mut is_selected = vec![false; count];
    let is_invalid =
        |&&index: &&usize| is_selected.get_mut(index).is_none_or(|flag| std::mem::replace(flag, true));
    indices.iter().find(is_invalid).map_or(Ok(()), |&index| Err(Error::InvalidGaugeIndex { index, count }))
}
