/// Why a model file could not be opened.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The text is not a model file, or the model violates one of its invariants.
    #[error("the model file is damaged: {reason}")]
    Damaged {
        /// The syntax error with its position, or the violated invariant.
        reason: String,
    },
    /// A later release wrote the file.
    #[error(
        "the model file has format version {found}, which is newer than this release reads ({supported})"
    )]
    NewerVersion {
        /// The file's format version.
        found: u64,
        /// The newest format version that this release reads.
        supported: u64,
    },
    /// The file holds a model of another workflow.
    #[error("the model file is for the {found} workflow, not the {expected} workflow")]
    WorkflowMismatch {
        /// The workflow that was requested.
        expected: &'static str,
        /// The workflow named in the file.
        found: String,
    },
}

/// The result of opening a model file.
pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    pub(super) fn damaged(reason: impl ToString) -> Self {
        Self::Damaged { reason: reason.to_string() }
    }
}
