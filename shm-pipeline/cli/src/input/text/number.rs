//! Locale-dependent numbers, and the markers for a missing value.

use clap::ValueEnum;

use super::units::is_unit;

const MISSING_MARKERS: [&str; 20] = [
    "",
    "na",
    "n/a",
    "n.a.",
    "nan",
    "-nan",
    "+nan",
    "#n/a",
    "#nv",
    "<na>",
    "nat",
    "null",
    "none",
    "-",
    "--",
    "---",
    "–",
    "1.#qnan",
    "-1.#ind",
    "-nan(ind)",
];
/// Thousands separators that are valid with either decimal mark.
const NEUTRAL_GROUP_SEPARATORS: [char; 5] = [' ', '\u{a0}', '\u{202f}', '\u{2009}', '\''];

/// The decimal mark.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Decimal {
    /// 1,234.5
    Point,
    /// 1.234,5
    Comma,
}

impl Decimal {
    /// Returns the decimal mark and the thousands separator.
    fn to_separators(self) -> (char, char) {
        if self == Self::Point { ('.', ',') } else { (',', '.') }
    }
}

/// The quantity in a table, which selects the sentinels for a missing value. Overflow sentinels always apply.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Values {
    /// Logger readings: -9999, -99999, -999999 and -1000000 are missing values.
    #[default]
    Readings,
    /// Sizes from inspections, with the sentinels of `Readings`. Each row could change the verdict, so a truncated
    /// last row or a title between rows is an error, as it is for `Coordinates`.
    Inspections,
    /// Waveform samples, which may pass through -9999: only -1000000 is a missing value.
    Samples,
    /// Coordinates, which can be any finite number.
    Coordinates,
}

impl Values {
    /// Whether loggers write `value` in place of a missing value.
    #[inline]
    pub(in crate::input) fn is_sentinel(self, value: f64) -> bool {
        let magnitude = value.abs();
        let is_overflow = magnitude == f64::INFINITY
            || (9.9e37..=9.91e37).contains(&magnitude)
            || (3.4e38..3.403e38).contains(&magnitude);
        let sentinels: &[f64] = match self {
            Self::Readings | Self::Inspections => &[-9999.0, -99_999.0, -999_999.0, -1e6],
            Self::Samples => &[-1e6],
            Self::Coordinates => &[],
        };
        is_overflow || sentinels.contains(&value)
    }
}

/// Whether `cell` is empty or a marker for a missing value.
pub fn is_missing(cell: &str) -> bool {
    MISSING_MARKERS.iter().any(|marker| cell.eq_ignore_ascii_case(marker))
}

/// Whether `cell` is a spreadsheet error such as `#DIV/0!`, or a value below a detection limit such as `<1`.
pub fn is_unreadable(cell: &str) -> bool {
    if let Some(code) = cell.strip_prefix('#') {
        let is_upper_case = code.starts_with(char::is_uppercase) && !code.contains(char::is_lowercase);
        return (is_upper_case && code.ends_with(['!', '?']))
            || code.starts_with("##") && code.trim_matches('#').is_empty();
    }
    cell.strip_prefix(['<', '≤']).is_some_and(|limit| {
        let limit = limit.trim_start_matches(['=', ' ']);
        let value = split_quantity(limit).map_or(limit, |(value, _)| value);
        !value.starts_with(['-', '−']) && interpret(value) != Interpretation::NotANumber
    })
}

/// Splits a number with a unit, such as `4.5 mm`. A single capital letter, as in the label `1A`, needs a space.
pub fn split_quantity(cell: &str) -> Option<(&str, &str)> {
    let value_end = cell.find(|c: char| (c.is_alphabetic() && !"eE".contains(c)) || "%‰°".contains(c))?;
    let (value, unit) = (cell[..value_end].trim_end(), &cell[value_end..]);
    let is_label = value.len() == value_end && unit.len() == 1 && unit.starts_with(char::is_uppercase);
    let is_number =
        value.ends_with(|c: char| c.is_ascii_digit()) && interpret(value) != Interpretation::NotANumber;
    (is_number && !is_label && is_unit(unit)).then_some((value, unit))
}

/// Counts the fractional digits of the number at the end of `text`.
pub fn count_fraction_digits(text: &str) -> usize {
    let prefix = text.trim_end_matches(|c: char| c.is_ascii_digit());
    if prefix.ends_with(['.', ',']) { text.len() - prefix.len() } else { 0 }
}

/// Whether `cell` has one thousands separator and no decimal mark, so that it is valid with either mark.
pub fn is_ambiguous_group(cell: &str, decimal: Decimal) -> bool {
    let (mark, group_separator) = decimal.to_separators();
    cell.contains(group_separator) && !cell.contains(mark) && interpret(cell) == Interpretation::Ambiguous
}

/// Whether a column may have thousands separators: it uses them unambiguously or repeatedly, or holds integers.
pub fn allows_grouping(cells: &[&str], decimal: Decimal) -> bool {
    let (mark, group_separator) = decimal.to_separators();
    let mut grouped =
        cells.iter().filter(|cell| cell.contains(group_separator) && parse(cell, decimal).is_some());
    grouped.next().is_some_and(|cell| !is_ambiguous_group(cell, decimal) || grouped.next().is_some())
        || !cells.iter().any(|cell| cell.contains(mark))
}

/// Parses a number with the mark `decimal`, and optionally thousands separators, a Unicode minus or a `D` exponent.
pub fn parse(cell: &str, decimal: Decimal) -> Option<f64> {
    let (mark, group_separator) = decimal.to_separators();
    let plain_value = match decimal {
        Decimal::Comma if cell.contains('.') => None,
        Decimal::Comma if cell.contains(',') => parse_plain(&cell.replace(',', ".")),
        _ => parse_plain(cell),
    };
    if plain_value.is_some() {
        return plain_value;
    }
    let (sign, unsigned) = match cell.strip_prefix(['-', '−', '–']) {
        Some(unsigned) => (-1.0, unsigned),
        None => (1.0, cell.trim_prefix('+')),
    };
    if !unsigned.trim_prefix(mark).starts_with(|c: char| c.is_ascii_digit()) {
        return None;
    }
    let (integer, fraction) = unsigned.split_once(mark).unwrap_or((unsigned, ""));
    let groups: Vec<&str> =
        integer.split(|c| c == group_separator || NEUTRAL_GROUP_SEPARATORS.contains(&c)).collect();
    if let [first, rest @ ..] = &groups[..]
        && !rest.is_empty()
        && (!(1..=3).contains(&first.len()) || first.starts_with('0') || rest.iter().any(|g| g.len() != 3))
    {
        return None;
    }
    let point = if unsigned.contains(mark) { "." } else { "" };
    let normalised = format!("{}{point}{}", groups.concat(), fraction.replace(['D', 'd'], "e"));
    parse_plain(&normalised.replace('−', "-")).map(|value| sign * value)
}

/// Parses a number in Rust's syntax. The only call of `fast_float2`, so that it is instantiated once.
pub fn parse_plain(text: &str) -> Option<f64> {
    fast_float2::parse(text).ok()
}

/// The result of parsing a cell with both decimal marks.
#[derive(Clone, Copy, PartialEq)]
pub enum Interpretation {
    /// The same value with either mark.
    Invariant(f64),
    /// A number with this mark only.
    Requires(Decimal, f64),
    /// Two different values, as in `1,234`.
    Ambiguous,
    NotANumber,
}

pub fn interpret(cell: &str) -> Interpretation {
    match (parse(cell, Decimal::Point), parse(cell, Decimal::Comma)) {
        (Some(point), Some(comma)) if point == comma => Interpretation::Invariant(point),
        (Some(_), Some(_)) => Interpretation::Ambiguous,
        (Some(value), None) => Interpretation::Requires(Decimal::Point, value),
        (None, Some(value)) => Interpretation::Requires(Decimal::Comma, value),
        (None, None) => Interpretation::NotANumber,
    }
}

/// Returns the decimal mark that the majority of the unambiguous `cells` require.
pub fn infer_decimal_mark<'a>(cells: impl Iterator<Item = &'a str>) -> Option<Decimal> {
    let balance: isize = (cells.map(interpret))
        .map(|interpretation| match interpretation {
            Interpretation::Requires(Decimal::Point, _) => 1,
            Interpretation::Requires(Decimal::Comma, _) => -1,
            _ => 0,
        })
        .sum();
    (balance != 0).then_some(if balance > 0 { Decimal::Point } else { Decimal::Comma })
}

/// Parses a cell of a numeric column; a missing value is NaN. If `decimal` is `None`, only a comma is ambiguous.
pub fn parse_cell(cell: &str, decimal: Option<Decimal>) -> Result<f64, &'static str> {
    if is_missing(cell) {
        return Ok(f64::NAN);
    }
    let assumed = decimal.or_else(|| (!cell.contains(',')).then_some(Decimal::Point));
    if let Some(value) = assumed.and_then(|mark| parse(cell, mark)) {
        return Ok(value);
    }
    match interpret(cell) {
        Interpretation::Invariant(value) | Interpretation::Requires(_, value) if assumed.is_none() => {
            Ok(value)
        }
        Interpretation::Ambiguous => Err(
            "could have a decimal comma or a thousands separator; pass --decimal comma or --decimal point",
        ),
        Interpretation::Requires(..) => {
            Err("has a different decimal mark from the rest of its column; correct it, or check --decimal")
        }
        _ => Err("is not a number; correct it, or write NA for a missing value"),
    }
}
