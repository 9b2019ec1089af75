//! The data type of a cell or column.

use super::dates;
use super::number::{self, Decimal};

/// The data type of a column, inferred from the table's first rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Numbers, possibly with missing values.
    Number,
    /// Dates with an optional time of day, as seconds since 1970. An adjacent time-of-day column is merged in.
    Date,
    /// Times of day, as seconds since midnight.
    Clock,
    /// Free text.
    Text,
    /// Only missing values in the sampled rows.
    Empty,
}

impl Kind {
    /// Whether it is [`Date`](Self::Date) or [`Clock`](Self::Clock).
    pub fn is_time(self) -> bool {
        matches!(self, Self::Date | Self::Clock)
    }

    /// Whether it is a number, date or time of day.
    pub(in crate::input) fn is_value(self) -> bool {
        !matches!(self, Self::Text | Self::Empty)
    }

    /// Returns the type of one trimmed, unquoted cell.
    pub(in crate::input) fn classify_cell(cell: &str) -> Self {
        if number::is_missing(cell) || number::is_unreadable(cell) {
            Self::Empty
        } else if [Decimal::Point, Decimal::Comma].iter().any(|&mark| number::parse(cell, mark).is_some()) {
            Self::Number
        } else if dates::parse_time_of_day(cell).is_some() {
            Self::Clock
        } else if dates::is_date(cell) {
            Self::Date
        } else {
            Self::Text
        }
    }

    /// Returns the most frequent type other than `Empty`. `Text` loses ties.
    pub(in crate::input) fn find_mode(kinds: impl Iterator<Item = Self>) -> Self {
        let mut counts = [0_usize; 5];
        kinds.for_each(|kind| counts[kind as usize] += 1);
        [Self::Text, Self::Clock, Self::Date, Self::Number]
            .into_iter()
            .filter(|&kind| counts[kind as usize] > 0)
            .max_by_key(|&kind| counts[kind as usize])
            .unwrap_or(Self::Empty)
    }
}
