/// Why input cannot continue a monitor, or a journal cannot change.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The input is new, but belongs before input that the monitor has already taken.
    #[error("the input is older than the latest that was evaluated")]
    OlderInput {
        /// The latest time that was evaluated, if the input has times.
        last_time: Option<f64>,
    },
    /// A file without times starts like an earlier one, but differs within the rows that were evaluated.
    #[error("it starts like a file that was evaluated, but differs within that file's {row_count} rows")]
    ChangedFile {
        /// The number of rows that were evaluated.
        row_count: usize,
    },
    /// A new baseline would drop an alarm.
    #[error("the alarm on {subject} has not been acknowledged")]
    UnacknowledgedAlarm {
        /// The gauge or specimen in alarm.
        subject: String,
    },
}

/// The result of a monitoring step.
pub type Result<T> = std::result::Result<T, Error>;
