//! The column names that more than one reader recognises.

use super::to_name_key;

/// The names of a column that identifies the specimen.
pub const SPECIMEN_NAMES: [&str; 3] = ["specimen", "specimen id", "specimen no"];

/// A context in which a name denotes time. For example, `cycles` orders inspections, but is a counter in a log.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TimeContext {
    /// The name of the column that orders an index or a table of inspections.
    Index,
    /// The name of a waveform's sample axis.
    Waveform,
    /// A word in the name of a log's time column.
    Log,
    /// As `Log`, but only if the values are monotonic and the name has no other kind of word.
    MonotonicLog,
}

use TimeContext::{Index, Log, MonotonicLog, Waveform};

/// Where a table has several of the `Index` names, the first in this list takes precedence.
const TIME_NAMES: &[(&str, &[TimeContext])] = &[
    ("cycles", &[Index]),
    ("cycle", &[Index]),
    ("time", &[Index, Waveform, Log]),
    ("date", &[Index, Log]),
    ("datetime", &[Index, Log]),
    ("timestamp", &[Index, Waveform, Log]),
    ("hours", &[Index, MonotonicLog]),
    ("days", &[Index, MonotonicLog]),
    ("years", &[Index]),
    ("year", &[Index]),
    ("seconds", &[Waveform, Log]),
    ("zeit", &[Waveform, Log]),
    ("t", &[Waveform, MonotonicLog]),
    ("times", &[Waveform]),
    ("second", &[Waveform]),
    ("x", &[Waveform]),
    ("xaxis", &[Waveform]),
    ("xvalue", &[Waveform]),
    ("distance", &[Waveform]),
    ("sample", &[Waveform]),
    ("index", &[Waveform]),
    ("elapsed", &[Log]),
    ("epoch", &[Log]),
    ("uhrzeit", &[Log]),
    ("datum", &[Log]),
    ("temps", &[Log]),
    ("tiempo", &[Log]),
    ("ts", &[MonotonicLog]),
    ("utc", &[MonotonicLog]),
    ("unix", &[MonotonicLog]),
    ("millis", &[MonotonicLog]),
    ("micros", &[MonotonicLog]),
    ("secs", &[MonotonicLog]),
    ("minutes", &[MonotonicLog]),
    ("mins", &[MonotonicLog]),
    ("hrs", &[MonotonicLog]),
];

/// Returns the lower-case names that denote time in `context`, in order of precedence.
pub fn list_time_names(context: TimeContext) -> impl Iterator<Item = &'static str> {
    TIME_NAMES.iter().filter(move |(_, contexts)| contexts.contains(&context)).map(|&(name, _)| name)
}

/// Whether the lower-case `word` denotes time in `context`.
pub fn is_time_name(word: &str, context: TimeContext) -> bool {
    list_time_names(context).any(|name| name == word)
}

/// Whether `name` denotes a waveform's sample axis, whatever its case and spacing.
pub fn is_axis_name(name: &str) -> bool {
    is_time_name(&to_name_key(name), Waveform)
}
