//! The notation of a column's values, and the conversion of a cell to `f64`.

use super::dates::{self, DateOrder};
use super::number::{self, Decimal, Values};

const INVALID_DATE: &str = "does not match the date format of its column; write it as 2024-01-31 14:05:00";
const INVALID_TIME: &str = "is not a time of day; write it as 14:05:00";
const AMBIGUOUS_GROUP: &str = "could have a thousands separator, or a different decimal mark from the rest of its \
                               column; correct it, or pass --decimal";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Notation {
    Number {
        decimal: Option<Decimal>,
        /// Whether `1.234` is 1234 when the decimal mark is a comma, and vice versa. If it is `false` and
        /// `decimal` is `None`, such a cell is an error.
        allows_grouping: bool,
    },
    Date {
        /// `None` if the data does not determine the order of day and month.
        order: Option<DateOrder>,
        /// Whether the next field holds the time of day.
        has_time_field: bool,
    },
    /// `YYYYMMDD`.
    CompactDate,
    /// A spreadsheet's serial day number.
    SerialDate {
        decimal: Option<Decimal>,
        has_1904_epoch: bool,
    },
    TimeOfDay,
}

impl Notation {
    /// The decimal mark that the fast path may accept without a check for ambiguity, if any.
    pub fn get_safe_decimal_mark(self) -> Option<u8> {
        match self {
            Self::Number { decimal: Some(Decimal::Comma), .. } => Some(b','),
            Self::Number { decimal: None, allows_grouping: false } => None,
            _ => Some(b'.'),
        }
    }

    /// Returns the value of `cell`, or an error message to follow the quoted cell.
    pub fn parse_cell(self, cell: &str, cache: &mut MinuteCache) -> Result<f64, &'static str> {
        match self {
            Self::Number { decimal: Some(decimal), allows_grouping: false }
                if number::is_ambiguous_group(cell, decimal) =>
            {
                Err(AMBIGUOUS_GROUP)
            }
            Self::Number { decimal: None, allows_grouping: false }
                if number::is_ambiguous_group(cell, Decimal::Comma) =>
            {
                Err(
                    "could have a decimal point or a thousands separator; pass --decimal point or --decimal comma",
                )
            }
            Self::Number { decimal, .. } => number::parse_cell(cell, decimal),
            _ if number::is_missing(cell) => Ok(f64::NAN),
            Self::Date { order: None, .. } => Err(dates::AMBIGUOUS),
            Self::Date { order: Some(order), .. } => {
                cache.parse_time(cell, |text| dates::parse(text, order)).ok_or(INVALID_DATE)
            }
            Self::CompactDate => dates::parse_compact(cell).ok_or(INVALID_DATE),
            Self::SerialDate { decimal, has_1904_epoch } => {
                number::parse_cell(cell, decimal).map(|days| dates::convert_serial_date(days, has_1904_epoch))
            }
            Self::TimeOfDay => cache.parse_time(cell, dates::parse_time_of_day).ok_or(INVALID_TIME),
        }
    }

    /// Returns the value of `cell`, or NaN: errors are reported only when the column is selected.
    pub fn parse_preview(self, cell: &str, next_cell: &str) -> f64 {
        let parse = |notation: Self, cell| notation.parse_cell(cell, &mut MinuteCache::default());
        let has_time_field = matches!(self, Self::Date { has_time_field: true, .. });
        let time_of_day = if has_time_field { parse(Self::TimeOfDay, next_cell) } else { Ok(0.0) };
        let value = parse(self, cell).and_then(|value| Ok(value + time_of_day?));
        value.ok().filter(|&value| !Values::Readings.is_sentinel(value)).unwrap_or(f64::NAN)
    }
}

/// A column's latest timestamp with its seconds set to zero. Consecutive rows mostly differ only in the seconds.
#[derive(Clone, Default)]
pub struct MinuteCache {
    text: String,
    seconds_offset: Option<usize>,
    value: f64,
}

impl MinuteCache {
    fn parse_time(&mut self, cell: &str, parse: impl Fn(&str) -> Option<f64>) -> Option<f64> {
        self.look_up(cell).or_else(|| {
            let seconds_offset = (cell.find(':').map(|colon| colon + 4))
                .filter(|&offset| cell.as_bytes().get(offset - 1) == Some(&b':'));
            let text = match seconds_offset {
                Some(offset) => format!("{}00{}", &cell[..offset], split_seconds(&cell[offset..])?.1),
                None => cell.to_owned(),
            };
            *self = Self { value: parse(&text)?, text, seconds_offset };
            self.look_up(cell)
        })
    }

    fn look_up(&self, cell: &str) -> Option<f64> {
        let Some(offset) = self.seconds_offset else { return (cell == self.text).then_some(self.value) };
        let (seconds, suffix) = split_seconds(cell.strip_prefix(&self.text[..offset])?)?;
        (suffix == &self.text[offset + 2..]).then_some(self.value + seconds)
    }
}

/// Parses the seconds at the start of `text` to the nanosecond, and returns them with the remaining text.
fn split_seconds(text: &str) -> Option<(f64, &str)> {
    let [tens @ b'0'..=b'6', ones @ b'0'..=b'9', ref rest @ ..] = *text.as_bytes() else { return None };
    let mut weight = 1_000_000_000;
    let (mut nanoseconds, mut length) = (i64::from((tens - b'0') * 10 + ones - b'0') * weight, 2);
    if let [b'.' | b',', fraction @ ..] = rest {
        length += 1;
        for digit in fraction.iter().take_while(|byte| byte.is_ascii_digit()) {
            weight /= 10;
            nanoseconds += weight * i64::from(digit - b'0');
            length += 1;
        }
    }
    (nanoseconds < 61_000_000_000).then(|| (nanoseconds as f64 / 1e9, &text[length..]))
}
