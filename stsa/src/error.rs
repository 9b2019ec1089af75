//! The crate's error type, and the argument checks that return it.

/// The result of a fallible call in this crate.
pub type Result<T> = std::result::Result<T, Error>;

/// Why an input was rejected.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A value is NaN or infinite.
    #[error("value {index} is {value}, not a finite number")]
    NonFinite {
        /// Its index in the input.
        index: usize,
        /// The value.
        value: f64,
    },
    /// The input is too short.
    #[error("too few {what}: needed {needed}, found {found}")]
    TooFew {
        /// What was counted.
        what: &'static str,
        /// The minimum count.
        needed: usize,
        /// The actual count.
        found: usize,
    },
    /// The baseline has fewer distinct values than there are symbols.
    #[error("{needed} symbols need as many distinct levels, but the baseline has only {found}")]
    TooFewLevels {
        /// The number of cells asked for.
        needed: usize,
        /// The number of distinct values.
        found: usize,
    },
    /// Two inputs that must be of one size are not.
    #[error("expected {expected} {what}, found {found}")]
    LengthMismatch {
        /// What was counted.
        what: &'static str,
        /// The size required.
        expected: usize,
        /// The size given.
        found: usize,
    },
    /// An option or a value is outside its range.
    #[error("{name} is {value}, expected {expected}")]
    InvalidParameter {
        /// Its name.
        name: &'static str,
        /// The value given.
        value: f64,
        /// The accepted values.
        expected: &'static str,
    },
    /// The state space is too large to hold.
    #[error("{symbols} symbols at depth {depth} need a matrix of more than {limit} cells")]
    TooLarge {
        /// The size of the alphabet.
        symbols: usize,
        /// The depth.
        depth: usize,
        /// [`MAX_CELLS`](crate::MAX_CELLS).
        limit: usize,
    },
    /// A symbol is not in the alphabet.
    #[error("symbol {index} is {symbol}, outside an alphabet of {symbols}")]
    UnknownSymbol {
        /// Its index in the input.
        index: usize,
        /// The symbol.
        symbol: u8,
        /// The size of the alphabet.
        symbols: usize,
    },
    /// A row has a negative entry, or does not sum to 1.
    #[error("row {row} is not a probability distribution")]
    NotStochastic {
        /// The row.
        row: usize,
    },
    /// A matrix's rows are not the words of one length over its columns.
    #[error("{rows} states are not the words of one length over {columns} symbols")]
    NotAMachine {
        /// The number of rows.
        rows: usize,
        /// The number of columns.
        columns: usize,
    },
    /// A history matches none of a variable-depth machine's contexts, or more than one.
    #[error("history {word} matches {contexts} contexts, expected exactly one")]
    BadContexts {
        /// The history, numbered as a state of the D-Markov machine is.
        word: usize,
        /// How many contexts were found to match.
        contexts: usize,
    },
    /// The chain has several closed classes, so its limiting distribution depends on the initial state.
    #[error("no single stationary distribution: state {from} never reaches the recurrent state {to}")]
    Reducible {
        /// A state that never reaches `to`.
        from: usize,
        /// A recurrent state.
        to: usize,
    },
    /// A large chain mixes too slowly for its stationary distribution to be found.
    #[error("the stationary distribution of {states} states did not converge in {sweeps} sweeps")]
    NotConverged {
        /// The number of states.
        states: usize,
        /// The sweeps made.
        sweeps: usize,
    },
    /// One of several windows was rejected.
    #[error("window {window}: {cause}")]
    InWindow {
        /// The window's index.
        window: usize,
        /// What is wrong with it.
        cause: Box<Error>,
    },
    /// One of several simultaneous channels was rejected.
    #[error("channel {channel}: {cause}")]
    InChannel {
        /// The channel's index.
        channel: usize,
        /// What is wrong with it.
        cause: Box<Error>,
    },
}

impl Error {
    pub(crate) fn in_window(self, window: usize) -> Self {
        Self::InWindow { window, cause: Box::new(self) }
    }

    pub(crate) fn in_channel(self, channel: usize) -> Self {
        Self::InChannel { channel, cause: Box::new(self) }
    }

    /// Converts an index within a chunk that begins at `start` to an index within the whole input.
    pub(crate) fn with_offset(self, start: usize) -> Self {
        match self {
            Self::NonFinite { index, value } => Self::NonFinite { index: start + index, value },
            Self::UnknownSymbol { index, symbol, symbols } => {
                Self::UnknownSymbol { index: start + index, symbol, symbols }
            }
            other => other,
        }
    }
}

pub(crate) fn check_min_count(what: &'static str, needed: usize, found: usize) -> Result<()> {
    (found >= needed).ok_or(Error::TooFew { what, needed, found })
}

pub(crate) fn check_length(what: &'static str, expected: usize, found: usize) -> Result<()> {
    (found == expected).ok_or(Error::LengthMismatch { what, expected, found })
}

pub(crate) fn require(condition: bool, name: &'static str, value: f64, expected: &'static str) -> Result<()> {
    condition.ok_or(Error::InvalidParameter { name, value, expected })
}

pub(crate) fn check_all_finite(values: impl IntoIterator<Item = f64>) -> Result<()> {
    match values.into_iter().enumerate().find(|(_, value)| !value.is_finite()) {
        Some((index, value)) => Err(Error::NonFinite { index, value }),
        None => Ok(()),
    }
}
