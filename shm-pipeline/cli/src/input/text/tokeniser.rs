//! Splits text into records and fields with `csv-core`.
//!
//! The wrapper adds what RFC 4180 lacks: padding around fields, runs of whitespace as the delimiter, and an error
//! for an unbalanced quote, which would otherwise absorb the following rows.

use std::borrow::Cow;

use csv_core::ReadFieldResult;
use memchr::{memchr, memchr2, memchr2_iter, memrchr2};

/// The delimiter that stands for any run of spaces and tabs.
pub const WHITESPACE: u8 = b' ';
/// The delimiter of a single-column table: a byte that never occurs in text.
pub const NO_DELIMITER: u8 = 0;
/// The maximum number of fields in a record.
pub const MAX_COLUMN_COUNT: usize = 100_000;

/// A quoted field whose closing quote is missing, or is not followed by a delimiter or line terminator.
pub struct UnclosedQuote;

/// A trimmed, unquoted field.
pub struct Field<'a> {
    pub text: Cow<'a, str>,
    pub ends_record: bool,
}

/// A cursor over text that consists of complete lines.
pub struct Tokeniser<'a> {
    text: &'a str,
    offset: usize,
    line_index: u64,
    delimiter: u8,
    reader: csv_core::Reader,
    unescaped: Vec<u8>,
}

impl<'a> Tokeniser<'a> {
    pub fn new(text: &'a str, delimiter: u8) -> Self {
        let reader = csv_core::ReaderBuilder::new().delimiter(delimiter).build();
        Self { text, offset: 0, line_index: 0, delimiter, reader, unescaped: Vec::new() }
    }

    /// The byte offset of the cursor.
    pub fn offset(&self) -> usize {
        self.offset
    }

    /// The number of lines before the cursor.
    pub fn line_index(&self) -> u64 {
        self.line_index
    }

    pub fn is_at_end(&self) -> bool {
        self.offset >= self.text.len()
    }

    /// Returns the rest of the current line, without its terminator.
    pub fn peek_line(&self) -> &'a str {
        get_first_line(self.remainder())
    }

    pub fn skip_line(&mut self) {
        self.offset += self.peek_line().len();
        self.skip_field_end();
    }

    /// Reads the next field and the delimiter or line terminator after it.
    pub fn read_field(&mut self) -> Result<Field<'a>, UnclosedQuote> {
        self.skip_padding();
        let remainder = self.remainder();
        let is_quoted = remainder.starts_with('"');
        let raw = &remainder[..self.scan_field(is_quoted)];
        let text = if is_quoted {
            let quoted = raw.trim_end_matches([' ', '\t']).strip_circumfix('"', '"').ok_or(UnclosedQuote)?;
            // csv-core accepts text after a closing quote, which leaves an unpaired quote inside.
            if quoted.split("\"\"").any(|part| part.contains('"')) {
                return Err(UnclosedQuote);
            }
            self.line_index += count_lines(quoted.as_bytes());
            let quoted = quoted.trim();
            if quoted.contains('"') { quoted.replace("\"\"", "\"").into() } else { quoted.into() }
        } else {
            raw.trim().into()
        };
        self.offset += raw.len();
        Ok(Field { text, ends_record: self.skip_field_end() })
    }

    /// Reads the next record. A line with an unbalanced quote, such as a title, becomes a single field.
    pub fn read_record(&mut self) -> Vec<Cow<'a, str>> {
        let start = (self.offset, self.line_index);
        let mut fields = Vec::new();
        while let Ok(field) = self.read_field() {
            fields.push(field.text);
            if field.ends_record || fields.len() > MAX_COLUMN_COUNT {
                return fields;
            }
        }
        (self.offset, self.line_index) = start;
        let line = self.peek_line();
        self.skip_line();
        vec![line.into()]
    }

    /// Moves the cursor to the start of `line` and reads it as one record.
    pub fn split_line(&mut self, line: &'a str) -> Vec<Cow<'a, str>> {
        (self.text, self.offset, self.line_index) = (line, 0, 0);
        self.read_record()
    }

    fn remainder(&self) -> &'a str {
        &self.text[self.offset..]
    }

    /// Returns the byte length of the field at the cursor, including its quotes.
    fn scan_field(&mut self, is_quoted: bool) -> usize {
        let input = self.remainder().as_bytes();
        // csv-core takes one delimiter byte, and skips line terminators at the start of a record.
        if (self.delimiter == WHITESPACE && !is_quoted) || matches!(input, [] | [b'\r' | b'\n', ..]) {
            return input.iter().position(|byte| b" \t\r\n".contains(byte)).unwrap_or(input.len());
        }
        self.reader.reset();
        self.unescaped.resize(256, 0);
        let mut length = 0;
        loop {
            let (result, consumed, _) = self.reader.read_field(&input[length..], &mut self.unescaped);
            length += consumed;
            match result {
                ReadFieldResult::Field { .. } if consumed > 0 => return length - 1,
                ReadFieldResult::OutputFull => {}
                _ => return length,
            }
        }
    }

    fn skip_padding(&mut self) {
        // Concatenated files have byte-order marks at the start of a line.
        let is_padding = |c| c == ' ' || c == '\u{feff}' || (c == '\t' && self.delimiter != b'\t');
        self.offset = self.text.len() - self.remainder().trim_start_matches(is_padding).len();
    }

    /// Consumes a delimiter or line terminator, and returns whether the record ended.
    fn skip_field_end(&mut self) -> bool {
        if self.delimiter == WHITESPACE {
            self.skip_padding();
        }
        let (length, ends_record) = match self.remainder().as_bytes() {
            [] => (0, true),
            [b'\r', b'\n', ..] => (2, true),
            [b'\r' | b'\n', ..] => (1, true),
            _ => (usize::from(self.delimiter != WHITESPACE), false),
        };
        self.offset += length;
        self.line_index += u64::from(ends_record);
        ends_record
    }
}

/// Returns `text` up to its first CR or LF.
pub fn get_first_line(text: &str) -> &str {
    &text[..memchr2(b'\n', b'\r', text.as_bytes()).unwrap_or(text.len())]
}

/// Whether `line` holds only delimiters and whitespace, or is a Markdown code fence.
pub fn is_blank(line: &str) -> bool {
    line.starts_with("```") || line.chars().all(|c| c.is_whitespace() || ",;|\"\u{1a}".contains(c))
}

/// Returns the length of the longest prefix of `bytes` that consists of complete records, for any delimiter.
pub fn find_last_record_end(bytes: &[u8]) -> usize {
    let find_line_start = |end: usize| memrchr2(b'\n', b'\r', &bytes[..end]).map_or(0, |index| index + 1);
    // A final CR may be the first half of a CRLF.
    let end = find_line_start(bytes.len() - usize::from(bytes.ends_with(b"\r")));
    let (mut offset, mut record_start) = (0, 0);
    while let Some(quote) = memchr(b'"', &bytes[offset..end]).map(|index| offset + index) {
        if let Some(line_end) = memrchr2(b'\n', b'\r', &bytes[offset..quote]) {
            record_start = offset + line_end + 1;
        }
        let previous = bytes[..quote].iter().rfind(|&&byte| byte != b' ');
        let opens_field = previous.is_none_or(|byte| b",;\t|\r\n".contains(byte));
        match if opens_field { measure_quoted_field(&bytes[quote..end]) } else { Some(1) } {
            Some(length) => offset = quote + length,
            None => return record_start,
        }
    }
    end
}

/// Returns the length of the quoted field that starts `bytes`, including both quotes.
fn measure_quoted_field(bytes: &[u8]) -> Option<usize> {
    let mut length = 1;
    loop {
        length += memchr(b'"', &bytes[length..])? + 1;
        if bytes.get(length) != Some(&b'"') {
            return Some(length);
        }
        length += 1;
    }
}

/// Counts LF, CRLF and CR line terminators.
pub fn count_lines(bytes: &[u8]) -> u64 {
    memchr2_iter(b'\n', b'\r', bytes).filter(|&index| !bytes[index..].starts_with(b"\r\n")).count() as u64
}
