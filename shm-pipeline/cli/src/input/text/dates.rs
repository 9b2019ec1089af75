//! Dates and times in common formats, as seconds since 1970.
//!
//! A time with an offset is converted to UTC. One without is treated as UTC, so the result does not depend on
//! the local time zone.

use std::borrow::Cow;

use clap::ValueEnum;
use jiff::civil::{Date, Time};
use jiff::fmt::strtime::BrokenDownTime;
use jiff::{Timestamp, tz::Offset};

const SECONDS_PER_DAY: f64 = 86_400.0;
const EPOCH: Date = jiff::civil::date(1970, 1, 1);

const YEAR_FIRST: [&str; 4] = ["%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y_%m_%d"];
const NAMED_MONTH: [&str; 8] =
    ["%d %B %Y", "%d %b %Y", "%d-%b-%Y", "%d-%b-%y", "%B %d, %Y", "%b %d, %Y", "%B %d %Y", "%b %d %Y"];
const DAY_FIRST: [&str; 5] = ["%d/%m/%Y", "%d-%m-%Y", "%d.%m.%Y", "%d/%m/%y", "%d.%m.%y"];
const MONTH_FIRST: [&str; 4] = ["%m/%d/%Y", "%m-%d-%Y", "%m.%d.%Y", "%m/%d/%y"];
const TIME_FORMATS: [&str; 4] = ["%H:%M:%S%.f", "%H:%M", "%I:%M:%S%.f %p", "%I:%M %p"];
/// Formats without colons, which file names cannot contain.
const FILE_NAME_TIME_FORMATS: [&str; 4] = ["%H-%M-%S%.f", "%H.%M.%S", "%H_%M_%S", "%H%M%S"];

/// The order of the fields in a date that ends with its year.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum DateOrder {
    /// 31/01/2024
    #[value(alias = "dmy")]
    DayFirst,
    /// 01/31/2024
    #[value(alias = "mdy")]
    MonthFirst,
}

/// Parses a date with an optional time of day into seconds since 1970.
pub fn parse(text: &str, order: DateOrder) -> Option<f64> {
    let (date, rest) = parse_date_prefix(text, order)?;
    let midnight = date.duration_since(EPOCH).as_secs_f64();
    if rest.is_empty() {
        return Some(midnight);
    }
    let time = rest.strip_prefix(['T', 't', ' ', '-', '_', ','])?.trim_start();
    Some(midnight + parse_time(time, &TIME_FORMATS).or_else(|| parse_time(time, &FILE_NAME_TIME_FORMATS))?)
}

/// Parses a time of day or an elapsed time into seconds.
pub(in crate::input) fn parse_time_of_day(text: &str) -> Option<f64> {
    text.split_once(':')
        .filter(|(hours, _)| hours.parse::<u16>().is_ok())
        .and_then(|_| parse_time(text, &TIME_FORMATS))
}

/// Infers the order of day and month from `texts`.
///
/// # Errors
/// Returns the first ambiguous date if no date determines the order.
pub fn infer_order<T: AsRef<str>>(texts: impl IntoIterator<Item = T>) -> Result<DateOrder, T> {
    let mut ambiguous = None;
    for item in texts {
        let text = item.as_ref();
        // Dotted dates are always day first, and a leading year or a month name is unambiguous.
        let may_be_ambiguous = text.get(1..3).is_some_and(|start| start.contains(['/', '-']));
        match (parse(text, DateOrder::DayFirst), parse(text, DateOrder::MonthFirst)) {
            (Some(_), None) => return Ok(DateOrder::DayFirst),
            (None, Some(_)) => return Ok(DateOrder::MonthFirst),
            (Some(_), _) if !may_be_ambiguous => break,
            (day, month) if day != month => ambiguous = ambiguous.or(Some(item)),
            _ => {}
        }
    }
    ambiguous.map_or(Ok(DateOrder::DayFirst), Err)
}

/// The error message that follows a date which [`infer_order`] rejected.
pub const AMBIGUOUS: &str =
    "could have its day or its month first; pass --date-order day-first or --date-order month-first";

/// Formats `seconds` since 1970 as an ISO 8601 date, with the time of day to the millisecond unless it is midnight.
pub fn format(seconds: f64) -> String {
    match Timestamp::from_millisecond((seconds * 1e3).round() as i64)
        .map(|time| Offset::UTC.to_datetime(time))
    {
        Ok(time) if seconds.is_finite() && time.time() == Time::midnight() => time.date().to_string(),
        Ok(time) if seconds.is_finite() => time.to_string(),
        _ => "beyond the calendar".to_owned(),
    }
}

pub(in crate::input) fn is_date(text: &str) -> bool {
    [DateOrder::DayFirst, DateOrder::MonthFirst].iter().any(|&order| parse(text, order).is_some())
}

/// Parses a date in the format `YYYYMMDD`.
pub(in crate::input) fn parse_compact(text: &str) -> Option<f64> {
    let date = Date::strptime("%Y%m%d", text)
        .ok()
        .filter(|date| text.len() == 8 && (1900..2200).contains(&date.year()))?;
    Some(date.duration_since(EPOCH).as_secs_f64())
}

fn parse_date_prefix(text: &str, order: DateOrder) -> Option<(Date, &str)> {
    let digit_count = text.bytes().take_while(u8::is_ascii_digit).count();
    let formats: &[&str] = match (digit_count, text.as_bytes().get(digit_count + 1)) {
        _ if text.len() < 6 => return None,
        (4, _) if text.len() == 7 && text.as_bytes()[4] == b'-' => {
            return Some((parse_date_prefix(&format!("{text}-01"), order)?.0, ""));
        }
        (4, _) => &YEAR_FIRST,
        (8, Some(_)) => &["%Y%m%d"],
        (1 | 2, Some(b'0'..=b'9')) if order == DateOrder::DayFirst => &DAY_FIRST,
        (1 | 2, Some(b'0'..=b'9')) => &MONTH_FIRST,
        // A failed parse is slow, so a name such as `G12345` is excluded first.
        (0, _) if !text.as_bytes()[..3].iter().all(u8::is_ascii_alphabetic) || !text.contains(' ') => {
            return None;
        }
        (0..=2, _) => &NAMED_MONTH,
        _ => return None,
    };
    formats.iter().find_map(|format| {
        let (fields, length) = BrokenDownTime::parse_prefix(format, text).ok()?;
        let date = fields.to_date().ok().filter(|date| date.year() >= 1800)?;
        Some((date, text.get(length..)?))
    })
}

fn parse_time(text: &str, formats: &[&str]) -> Option<f64> {
    let text: &str =
        &if text.contains(',') { Cow::Owned(text.replace(',', ".")) } else { Cow::Borrowed(text) };
    // Elapsed times can exceed 23 hours, and some loggers write midnight as 24:00.
    if let Some((hours, rest)) = text.split_once(':')
        && let Ok(hours @ 24..) = hours.parse::<u16>()
    {
        return Some(f64::from(hours) * 3600.0 + parse_time_of_day(&format!("0:{rest}"))?);
    }
    formats.iter().find_map(|format| {
        let (fields, length) = BrokenDownTime::parse_prefix(format, text).ok()?;
        // Digits beyond nanosecond precision are ignored.
        let zone =
            text.get(length..)?.trim_start_matches(|c: char| c.is_ascii_digit() && length > 16).trim_start();
        let offset = match zone {
            "" | "Z" | "z" | "UTC" | "GMT" => 0,
            _ => ["%:z", "%z", "%:::z"]
                .iter()
                .find_map(|format| BrokenDownTime::parse(format, zone).ok()?.offset())?
                .seconds(),
        };
        let seconds = fields.to_time().ok()?.duration_since(Time::midnight()).as_secs_f64();
        Some(seconds - f64::from(offset))
    })
}

/// Converts a spreadsheet's serial day number to seconds since 1970.
pub(in crate::input) fn convert_serial_date(days: f64, has_1904_epoch: bool) -> f64 {
    const DAYS_BEFORE_1970: f64 = 25_569.0;
    const DAYS_BEFORE_1904: f64 = 1462.0;
    let days = if has_1904_epoch { days + DAYS_BEFORE_1904 } else { days };
    ((days - DAYS_BEFORE_1970) * SECONDS_PER_DAY * 1e3).round() / 1e3
}
