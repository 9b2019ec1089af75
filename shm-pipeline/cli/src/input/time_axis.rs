//! The time axis of an index, a log or a table of inspections.

use anyhow::{Context, Result, anyhow, bail};
use serde::Serialize;

use super::column_names::{TimeContext, list_time_names};
use super::{Column, DateOrder, Kind, Table, dates, to_name_key};

const SECONDS_PER_DAY: f64 = 86_400.0;
/// The year 9000, in seconds since 1970. A later date counts as unbounded.
const MAX_DATE: f64 = 7030.0 * 365.25 * SECONDS_PER_DAY;

/// The name, unit and kind of a column of times.
#[derive(Clone, Debug)]
pub struct TimeAxis {
    /// The column's name.
    pub name: String,
    /// The unit that the column declares.
    pub unit: Option<String>,
    /// [`Kind::Date`] is seconds since 1970, [`Kind::Clock`] seconds since midnight, and any other a plain number.
    pub kind: Kind,
    /// [`Self::format_rounded`] rounds down to a multiple of this.
    resolution: f64,
}

/// A time in JSON or in an export, in the input's own notation.
#[derive(Debug, Serialize)]
#[serde(untagged)]
pub enum TimeValue {
    /// A value on a numeric axis.
    Number(f64),
    /// An ISO 8601 date.
    Date(String),
}

impl std::fmt::Display for TimeValue {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Number(number) => number.fmt(formatter),
            Self::Date(date) => date.fmt(formatter),
        }
    }
}

impl TimeAxis {
    /// Creates an axis with no unit.
    pub fn new(name: &str, kind: Kind) -> Self {
        Self { name: name.to_owned(), unit: None, kind, resolution: 1.0 }
    }

    /// Creates the axis of `column`.
    pub fn from_column(column: &Column) -> Self {
        Self { unit: column.unit.clone(), ..Self::new(&column.name, column.kind) }
    }

    /// Whether the times are seconds since 1970.
    pub fn is_date(&self) -> bool {
        self.kind == Kind::Date
    }

    /// Returns the unit of a difference between two times.
    pub fn duration_unit(&self) -> Option<&str> {
        if self.kind.is_time() { Some("s") } else { self.unit.as_deref() }
    }

    /// Sets the display resolution to suit times that are typically `interval` apart.
    pub fn set_resolution(&mut self, interval: f64) {
        self.resolution = match self.is_date() {
            true => {
                [SECONDS_PER_DAY, 60.0, 1.0].into_iter().find(|unit| interval >= 2.0 * unit).unwrap_or(1e-3)
            }
            false => 10_f64.powf((interval / 20.0).log10().floor()).min(1.0),
        };
    }

    /// Parses `texts`, the values of the command-line option `flag`, as times on this axis.
    ///
    /// # Errors
    /// When a value is not of this axis's kind, or its day and month are ambiguous and `order` is `None`.
    pub fn parse_times(&self, flag: &str, texts: &[String], order: Option<DateOrder>) -> Result<Vec<f64>> {
        let texts = texts.iter().map(|text| text.trim());
        if !self.is_date() {
            let parse_number = |text: &str| {
                text.parse().ok().with_context(|| {
                    format!("{flag} {text} is not a number, but column \"{}\" is numeric", self.name)
                })
            };
            return texts.map(parse_number).collect();
        }
        let order = order
            .map_or_else(|| dates::infer_order(texts.clone()), Ok)
            .map_err(|text| anyhow!("{flag} {text} {}", dates::AMBIGUOUS))?;
        let parse_date = |text| {
            dates::parse(text, order).with_context(|| {
                format!("{flag} {text} is not a date such as 2031-05-17, but the input's times are dates")
            })
        };
        texts.map(parse_date).collect()
    }

    /// Returns `time` at full precision, or `None` for a date after the year 9000.
    pub fn to_value(&self, time: f64) -> Option<TimeValue> {
        match self.is_date() {
            true => (time < MAX_DATE).then(|| {
                TimeValue::Date(dates::format(if self.resolution >= 60.0 { time.round() } else { time }))
            }),
            false => Some(TimeValue::Number(time)),
        }
    }

    /// Formats `time` as an ISO 8601 date or time of day. Returns `None` on a numeric axis.
    pub fn format_timestamp(&self, time: f64) -> Option<String> {
        match self.kind {
            Kind::Date => Some(dates::format(time)),
            Kind::Clock => Some(dates::format(time).get(11..).unwrap_or("00:00:00").to_owned()),
            _ => None,
        }
    }

    /// Formats `time` at the display resolution. It rounds down, which is conservative for a critical time.
    pub fn format_rounded(&self, time: f64) -> String {
        let rounded = (time / self.resolution + 1e-3).floor() * self.resolution;
        if self.is_date() {
            let text = dates::format(rounded).replace('T', " ");
            return if self.resolution >= 60.0 { text.trim_suffix(":00").to_owned() } else { text };
        }
        let text = format!("{rounded:.*}", -self.resolution.log10().round() as usize);
        if text.contains('.') { text.trim_end_matches('0').trim_suffix('.').to_owned() } else { text }
    }

    /// As [`Self::format_rounded`], for use in a sentence: `40000 cycles`, `12 h`, `time 3` or a date.
    pub fn format_with_unit(&self, time: f64) -> String {
        let text = self.format_rounded(time);
        match &self.unit {
            _ if self.is_date() => text,
            Some(unit) => format!("{text} {unit}"),
            None if self.name.ends_with(['s', 'S']) => format!("{text} {}", self.name),
            None => format!("{} {text}", self.name),
        }
    }

    /// Formats the heading of a column of times: the name, with the unit in brackets.
    pub fn format_heading(&self) -> String {
        match &self.unit {
            Some(unit) if !self.is_date() => format!("{} [{unit}]", self.name),
            _ => self.name.clone(),
        }
    }
}

/// Returns the index of the column that orders the rows: one with a known time name, or else the first of dates.
///
/// # Errors
/// When a name is ambiguous, or the named column has times of day that are separate from a column of dates, or dates
/// such as `2019.07` that would be misread as numbers.
pub fn find_time_column(table: &Table) -> Result<Option<usize>> {
    let columns = table.columns();
    let date_index = columns.iter().position(|column| column.kind == Kind::Date);
    let named_index = table.find(&list_time_names(TimeContext::Index).collect::<Vec<_>>())?;
    if let Some((clock_index, date_index)) = named_index.zip(date_index)
        && columns[clock_index].kind == Kind::Clock
    {
        bail!(
            "{}: the times of day in \"{}\" cannot order rows from several dates; move that column to just after \"{}\"",
            table.source(),
            columns[clock_index].name,
            columns[date_index].name
        );
    }
    if let Some(column) = named_index.map(|index| &columns[index])
        && column.kind == Kind::Number
        && ["date", "datetime"].contains(&to_name_key(&column.name).as_str())
        && let Some(value) = column.preview.iter().find(|&&value| !is_linear_date(value))
    {
        bail!(
            "{}: column \"{}\" has the number {value}, which could be a month or a day in several notations; write dates like 2031-05 or 2031-05-17, or name the column \"time\" if it holds plain numbers",
            table.source(),
            column.name
        );
    }
    Ok(named_index.or(date_index))
}

/// Whether a number in a column of dates is missing or proportional to time: a whole year or day count, a MATLAB
/// serial day from 1970 to 2100, or Unix seconds.
fn is_linear_date(value: f64) -> bool {
    value.is_nan()
        || (value.fract() == 0.0 && value < 1e4)
        || (719_529.0..767_011.0).contains(&value)
        || (1e8..1e10).contains(&value)
}
