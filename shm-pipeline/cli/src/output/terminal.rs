//! Styled text on standard output.

use std::fmt::Write as _;
use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use anyhow::Result;
use shm_pipeline::Verdict;
use unicode_width::UnicodeWidthStr;

use super::number_format::format_count;
use super::summary::Summary;
use super::table::TextTable;
use crate::sanitise::replace_control_characters;

/// Returns the display name of `verdict`.
pub fn format_verdict(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Alarm => "Alarm",
        Verdict::NoAlarm => "No alarm",
        Verdict::CannotAssess => "Cannot assess",
    }
}

/// Text for standard output. Its styles are printed only to a terminal, and not under `NO_COLOR`.
#[derive(Debug, Default)]
pub struct TerminalText(String);

impl TerminalText {
    /// Creates a text that opens with `summary`.
    pub fn with_summary(summary: &Summary) -> Self {
        let mut text = Self::default();
        match summary.verdict {
            Some(verdict) => {
                let colour = match verdict {
                    Verdict::Alarm => AnsiColor::Red,
                    Verdict::NoAlarm => AnsiColor::Blue,
                    Verdict::CannotAssess => AnsiColor::Yellow,
                };
                let style = colour.on_default().bold();
                text.0 = format!("{style}{}{style:#}: ", format_verdict(verdict).to_uppercase());
                text.add_line(&summary.finding)
            }
            None => text.add_heading(&summary.finding),
        };
        text.add_table(TextTable::from_properties(summary.list_fields()));
        text
    }

    /// Adds `table` under `title`, cut to `max_row_count` rows. An empty table is omitted.
    pub fn add_titled_table(&mut self, title: &str, mut table: TextTable, max_row_count: usize) -> &mut Self {
        let omitted_count = table.truncate_rows(max_row_count);
        if !table.rows.is_empty() {
            self.add_heading(title).add_table(table);
        }
        if omitted_count > 0 {
            self.add_line(&format!(
                "  Not shown: {}, which --json lists.",
                format_count(omitted_count, "more row")
            ));
        }
        self
    }

    /// Adds a bold line, after a blank line unless it is the first.
    pub fn add_heading(&mut self, text: &str) -> &mut Self {
        let (separator, bold) = (if self.0.is_empty() { "" } else { "\n" }, Style::new().bold());
        let _ = writeln!(self.0, "{separator}{bold}{}{bold:#}", replace_control_characters(text));
        self
    }

    /// Adds a line, which may be empty.
    pub fn add_line(&mut self, text: &str) -> &mut Self {
        let _ = writeln!(self.0, "{}", replace_control_characters(text));
        self
    }

    /// Adds an aligned table. If it has a header, numeric columns are right-aligned.
    pub fn add_table(&mut self, mut table: TextTable) -> &mut Self {
        for cell in table.rows.iter_mut().flatten().chain(&mut table.header) {
            *cell = replace_control_characters(cell);
        }
        let is_numeric = table.find_numeric_columns();
        let TextTable { header, rows } = &table;
        let mut widths = vec![0; is_numeric.len()];
        for row in rows.iter().chain([header]) {
            for (width, cell) in widths.iter_mut().zip(row) {
                *width = cell.width().max(*width);
            }
        }
        self.0.push('\n');
        let mut add_row = |row: &[String], style: Style| {
            let mut line = String::new();
            for (index, cell) in row.iter().enumerate() {
                let padding = " ".repeat(widths[index] - cell.width());
                let is_right_aligned = is_numeric[index] && !header.is_empty();
                let [left, right] = if is_right_aligned { [&padding, cell] } else { [cell, &padding] };
                let _ = write!(line, "  {left}{right}");
            }
            let _ = writeln!(self.0, "{style}{}{style:#}", line.trim_end());
        };
        if !header.is_empty() {
            add_row(header, Style::new().bold());
        }
        for row in rows {
            add_row(row, Style::new());
        }
        self
    }

    /// Prints the text, followed by `warnings`.
    ///
    /// # Errors
    /// When standard output fails, other than with a broken pipe.
    pub fn print(&self, warnings: &[String]) -> Result<()> {
        let style = AnsiColor::Yellow.on_default();
        let mut footer = String::from(if warnings.is_empty() { "" } else { "\n" });
        for warning in warnings {
            let _ = writeln!(footer, "{style}warning{style:#}: {}", replace_control_characters(warning));
        }
        ignore_broken_pipe(write!(anstream::stdout().lock(), "{}{footer}", self.0))
    }

    /// Prints the text as one event of a stream.
    ///
    /// # Errors
    /// When standard output fails. Propagate the error: a broken pipe then ends the run without a message.
    pub fn print_event(&self) -> Result<()> {
        Ok(anstream::stdout().write_all(self.0.as_bytes())?)
    }
}

/// Treats a broken pipe as success, so that the exit status of a finished analysis still gives its verdict.
pub(super) fn ignore_broken_pipe(result: io::Result<()>) -> Result<()> {
    match result {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(anyhow::Error::new(error).context("cannot print"))
        }
        _ => Ok(()),
    }
}
