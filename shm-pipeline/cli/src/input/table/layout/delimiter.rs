//! Delimiter inference.

use anyhow::{Result, bail};

use crate::input::text::Kind;
use crate::input::text::number::{self, Decimal, Interpretation};
use crate::input::text::tokeniser::{NO_DELIMITER, Tokeniser, WHITESPACE, is_blank};

/// The number of lines on which the candidate delimiters are scored.
const SCORED_LINE_COUNT: usize = 8;

/// Returns the delimiter under which the most text, at the end of the first `max_line_count` lines, parses as values.
pub(super) fn infer_delimiter(text: &str, max_line_count: usize, decimal: Option<Decimal>) -> Result<u8> {
    let mut tokeniser = Tokeniser::new(text, WHITESPACE);
    let read_line = || {
        let line = (!tokeniser.is_at_end()).then(|| tokeniser.peek_line());
        tokeniser.skip_line();
        line
    };
    let lines: Vec<&str> =
        std::iter::from_fn(read_line).filter(|line| !is_blank(line)).take(max_line_count).collect();
    let scored_lines = &lines[(lines.len() / 2).max(lines.len().saturating_sub(SCORED_LINE_COUNT))..];
    let score = |delimiter| Candidate::score(scored_lines, delimiter);

    // `max_by_key` returns the last of equal scores, and a tab is the strongest evidence.
    let best = b"|,;\t".iter().copied().filter_map(score).max_by_key(|candidate| candidate.value_byte_count);
    let whitespace = score(WHITESPACE).filter(|whitespace| match &best {
        Some(best) => whitespace.text_cell_count == 0 && best.text_cell_count > 0,
        None => {
            whitespace.text_cell_count == 0
                || lines.iter().any(|line| is_header(&tokeniser.split_line(line), whitespace.field_count))
        }
    });
    let Some(Candidate { delimiter, .. }) = whitespace.or(best) else { return Ok(NO_DELIMITER) };
    if delimiter == b',' && scored_lines.iter().all(|line| is_one_number(line) || !line.contains(',')) {
        return resolve_comma(&lines, decimal);
    }
    Ok(delimiter)
}

fn is_one_number(line: &str) -> bool {
    line.contains(',') && number::interpret(line.trim()) != Interpretation::NotANumber
}

/// Decides whether lines such as `12,5` are two integers, or one number with a decimal comma.
fn resolve_comma(lines: &[&str], decimal: Option<Decimal>) -> Result<u8> {
    let first_number = lines.iter().position(|line| is_one_number(line)).unwrap_or(0);
    let has_fraction = |line: &&str| {
        let (integer, fraction) = line.trim().split_once(',').unwrap_or_default();
        integer == "-0" || (fraction.len() > 1 && fraction.starts_with('0'))
    };
    match (lines[..first_number].last(), decimal) {
        (Some(header), _) if header.contains(',') => Ok(b','),
        (_, Some(Decimal::Point)) => Ok(b','),
        (Some(_), _) | (_, Some(Decimal::Comma)) => Ok(NO_DELIMITER),
        _ if lines.iter().any(has_fraction) => Ok(NO_DELIMITER),
        _ => bail!(
            "\"{}\" could be two columns or one number; pass --decimal point for two, or --decimal comma for one",
            lines[first_number].trim()
        ),
    }
}

/// Whether `cells` could be the names of `column_count` columns.
fn is_header(cells: &[std::borrow::Cow<str>], column_count: usize) -> bool {
    cells.iter().filter(|cell| !cell.starts_with(['(', '[', '#'])).count() == column_count
        && cells.iter().all(|cell| Kind::classify_cell(cell) == Kind::Text && !cell.contains('.'))
}

struct Candidate {
    delimiter: u8,
    /// The median over the lines that the delimiter splits.
    field_count: usize,
    value_byte_count: usize,
    text_cell_count: usize,
}

impl Candidate {
    /// Returns `None` unless `delimiter` splits at least half of `lines`.
    fn score(lines: &[&str], delimiter: u8) -> Option<Self> {
        let mut candidate = Self { delimiter, field_count: 0, value_byte_count: 0, text_cell_count: 0 };
        let (mut tokeniser, mut field_counts) = (None, Vec::new());
        for line in lines.iter().filter(|line| line.contains(char::from(delimiter))) {
            let cells = tokeniser.get_or_insert_with(|| Tokeniser::new("", delimiter)).split_line(line);
            field_counts.extend((cells.len() > 1).then_some(cells.len()));
            for cell in &cells {
                match Kind::classify_cell(cell) {
                    Kind::Text if number::split_quantity(cell).is_none() => candidate.text_cell_count += 1,
                    _ => candidate.value_byte_count += cell.len(),
                }
            }
        }
        field_counts.sort_unstable();
        candidate.field_count = *field_counts.get(field_counts.len() / 2)?;
        candidate.text_cell_count += lines.len() - field_counts.len();
        (2 * field_counts.len() >= lines.len()).then_some(candidate)
    }
}
