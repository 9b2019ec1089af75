//! Tells data rows from the other lines that occur among them.

use std::collections::HashSet;

use crate::input::table::layout::Layout;
use crate::input::text::tokeniser::{Tokeniser, WHITESPACE, is_blank};
use crate::input::text::units::to_alphanumeric;
use crate::input::text::{Kind, number};

const TOTAL_LABELS: [&str; 2] = ["total", "totals"];
/// As normalised by [`to_alphanumeric`].
const STATISTIC_LABELS: &str = "total totals sum mean average avg median mode max maximum min minimum range count n \
    std stdev stddev sd standarddeviation deviation variance var rms peak peaktopeak pkpk pp cov cv statistics summary \
    mittelwert summe standardabweichung moyenne";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum LineClass {
    Data,
    Blank,
    /// A line that starts with `#`.
    Comment,
    /// A row of totals or statistics.
    Summary,
    /// A repeat of a line above the data, as in concatenated files.
    RepeatedHeader,
    /// A sentence, or a variant of a line above the data, as when a logger restarts.
    Title,
}

pub(super) struct LineClassifier {
    delimiter: u8,
    has_several_columns: bool,
    /// Whether the first field is a label, which can be any text.
    starts_with_label: bool,
    preamble_lines: HashSet<String>,
    preamble_keys: HashSet<String>,
}

impl LineClassifier {
    pub fn new(layout: &Layout, starts_with_label: bool) -> Self {
        let titles = layout.preamble_lines.iter().filter(|line| !layout.header_lines.contains(line));
        Self {
            delimiter: layout.delimiter,
            has_several_columns: layout.min_field_count > 1,
            starts_with_label,
            preamble_lines: layout
                .preamble_lines
                .iter()
                .map(|line| normalise_line(line).to_owned())
                .collect(),
            preamble_keys: titles.map(|line| get_key(line)).filter(|key| !key.is_empty()).collect(),
        }
    }

    pub fn classify(&self, line: &str) -> LineClass {
        if starts_with_number(line.as_bytes()) {
            return LineClass::Data;
        }
        if is_blank(line) {
            return LineClass::Blank;
        }
        let line = normalise_line(line);
        if self.preamble_lines.contains(line) {
            return LineClass::RepeatedHeader;
        }
        let first_field = get_first_field(line.trim_start_matches([',', ';', '\t', '|', ' ']));
        if self.starts_with_label {
            // Only a line without further fields can be told from a row with a label such as `#2`.
            let is_one_field = self.delimiter != WHITESPACE && !line.contains(char::from(self.delimiter));
            return match line.starts_with('#') {
                true if is_one_field && self.has_several_columns => LineClass::Comment,
                _ if TOTAL_LABELS.iter().any(|total| first_field.eq_ignore_ascii_case(total)) => {
                    LineClass::Summary
                }
                _ => LineClass::Data,
            };
        }
        if number::is_missing(first_field) || number::is_unreadable(first_field) {
            LineClass::Data
        } else if line.starts_with('#') {
            LineClass::Comment
        } else if self.is_statistic(first_field) {
            LineClass::Summary
        } else if (self.is_sentence(line) || self.preamble_keys.contains(&get_key(line)))
            && !self.starts_with_value(line)
        {
            LineClass::Title
        } else {
            LineClass::Data
        }
    }

    fn is_statistic(&self, first_field: &str) -> bool {
        // With a whitespace delimiter, `first_field` includes the values after the label.
        let label_end =
            first_field.find(|c: char| c.is_ascii_digit()).filter(|_| self.delimiter == WHITESPACE);
        let label = to_alphanumeric(&first_field[..label_end.unwrap_or(first_field.len())]);
        STATISTIC_LABELS.split_whitespace().any(|statistic| statistic == label)
    }

    /// Whether the first field is a value that starts with a letter, such as `Mar 15, 2024`.
    fn starts_with_value(&self, line: &str) -> bool {
        Kind::classify_cell(&Tokeniser::new(line, self.delimiter).read_record()[0]).is_value()
    }

    /// Whether `line` is words without further fields. With a whitespace delimiter, digits could be fields.
    fn is_sentence(&self, line: &str) -> bool {
        let text = line.trim_end_matches(char::from(self.delimiter));
        let is_prose = if self.delimiter == WHITESPACE {
            text.chars().all(|c| c.is_alphabetic() || " .*-=".contains(c))
                && !text.split_whitespace().any(number::is_missing)
        } else {
            !text.contains(char::from(self.delimiter))
                && text.starts_with(|c: char| c.is_alphabetic() || "*-=[".contains(c))
        };
        self.has_several_columns && is_prose
    }
}

fn normalise_line(line: &str) -> &str {
    line.trim_prefix('\u{feff}').trim_end()
}

fn get_first_field(line: &str) -> &str {
    line.trim_start_matches('"').split([',', ';', ':', '=', '\t', '|', '"']).next().unwrap_or_default().trim()
}

/// Returns the letters of the first field, which stay the same when a logger rewrites a line with other values.
fn get_key(line: &str) -> String {
    get_first_field(line).chars().filter(|c| c.is_alphabetic()).collect()
}

/// Does not branch on the sign, which is unpredictable in a waveform.
fn starts_with_number(line: &[u8]) -> bool {
    let line = line.trim_ascii_start().trim_prefix(b"\"");
    line.get(usize::from(matches!(line.first(), Some(b'-' | b'+')))).is_some_and(u8::is_ascii_digit)
}
