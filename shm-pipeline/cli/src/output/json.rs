//! Results as JSON on standard output.

use std::io::{self, BufWriter, Write};

use anyhow::Result;
use serde::Serialize;

use super::terminal::ignore_broken_pipe;
use crate::sanitise::is_control_character;

const FORMAT_VERSION: u32 = 1;

#[derive(Serialize)]
struct Envelope<'a, T> {
    format_version: u32,
    method: &'a str,
    #[serde(flatten)]
    result: &'a T,
    warnings: &'a [String],
}

/// Prints a result on one line, with the keys that all results share. It is also the last of the JSON Lines.
///
/// # Errors
/// When standard output fails, other than with a broken pipe.
pub fn print_json(method: &str, warnings: &[String], result: &impl Serialize) -> Result<()> {
    ignore_broken_pipe(write_line(&Envelope { format_version: FORMAT_VERSION, method, result, warnings }))
}

/// Prints one event of a stream, and flushes it.
///
/// # Errors
/// When standard output fails. Propagate the error: a broken pipe then ends the run without a message.
pub fn print_json_line(event: &impl Serialize) -> Result<()> {
    Ok(write_line(event)?)
}

/// Compact JSON that also escapes the control characters which JSON allows in a string, but a terminal obeys.
struct EscapingFormatter;

impl serde_json::ser::Formatter for EscapingFormatter {
    fn write_string_fragment<W: ?Sized + Write>(
        &mut self,
        writer: &mut W,
        mut fragment: &str,
    ) -> io::Result<()> {
        while let Some((index, control)) =
            fragment.char_indices().find(|&(_, character)| is_control_character(character))
        {
            write!(writer, "{}\\u{:04x}", &fragment[..index], u32::from(control))?;
            fragment = &fragment[index + control.len_utf8()..];
        }
        writer.write_all(fragment.as_bytes())
    }
}

fn write_line(value: &impl Serialize) -> io::Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    value.serialize(&mut serde_json::Serializer::with_formatter(&mut out, EscapingFormatter))?;
    writeln!(out)?;
    out.flush()
}
