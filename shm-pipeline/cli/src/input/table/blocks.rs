//! Splits a byte stream into blocks of complete records, and decodes a block to text.

use std::borrow::Cow;
use std::io::{BufReader, Read};

use anyhow::{Result, ensure};
use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::input::text::tokeniser::find_last_record_end;

/// In bytes: small enough for a core's cache, and large enough to amortise the cost of a task.
const BLOCK_SIZE: usize = 256 << 10;
const MAX_ROW_SIZE: usize = 16 << 20;

pub(super) struct BlockReader {
    reader: Box<dyn Read + Send>,
    /// Whether the input is a pipe, from which a block is returned as soon as it has one complete record.
    pub is_live: bool,
    /// The block from `push_front`.
    pending_block: Option<Vec<u8>>,
    /// The incomplete record after the previous block.
    remainder: Vec<u8>,
    has_records: bool,
    pub is_at_end: bool,
}

impl BlockReader {
    /// Transcodes to UTF-8 from the encoding in the byte-order mark, or else from `encoding`.
    pub fn new(reader: Box<dyn Read + Send>, is_live: bool, encoding: Option<&'static Encoding>) -> Self {
        let reader = DecodeReaderBytesBuilder::new()
            .encoding(encoding)
            .bom_override(true)
            .utf8_passthru(true)
            .strip_bom(true)
            .build(reader);
        Self {
            reader: Box::new(reader),
            is_live,
            pending_block: None,
            remainder: Vec::new(),
            has_records: false,
            is_at_end: false,
        }
    }

    /// Makes `records` the next block.
    pub fn push_front(&mut self, records: Vec<u8>) {
        self.pending_block = Some(records);
    }

    /// Replaces the content of `block` with the next block, which is empty only at the end of the input.
    pub fn read_block(&mut self, block: &mut Vec<u8>) -> Result<()> {
        block.clear();
        if let Some(pending) = self.pending_block.take() {
            block.extend(pending);
            return Ok(());
        }
        block.append(&mut self.remainder);
        while !self.is_at_end {
            let old_length = block.len();
            // Doubling keeps the search for the end of a very long row linear.
            let read_size = BLOCK_SIZE.max(old_length);
            if self.is_live {
                block.resize(old_length + read_size / 4, 0);
                let count = self.reader.read(&mut block[old_length..])?;
                block.truncate(old_length + count);
                self.is_at_end = count == 0;
            } else {
                block.reserve(read_size);
                self.is_at_end = self.reader.by_ref().take(read_size as u64).read_to_end(block)? < read_size;
            }
            if let Some(nul_offset) = memchr::memchr(0, &block[old_length..]).map(|index| old_length + index)
            {
                // A power failure leaves a log padded with NUL bytes.
                let rest = BufReader::new(block[nul_offset..].chain(&mut self.reader));
                ensure!(
                    (self.has_records || block[..nul_offset].contains(&b'\n'))
                        && rest.bytes().all(|byte| matches!(byte, Ok(0))),
                    "the input contains NUL bytes, so it is not text; pass a workbook as a file, give the type of raw samples with --raw, or name the encoding with --encoding"
                );
                block.truncate(nul_offset);
                self.is_at_end = true;
            }
            let end = if self.is_at_end { block.len() } else { find_last_record_end(block) };
            if end > 0 {
                self.remainder.extend(block.drain(end..));
                self.has_records = true;
                return Ok(());
            }
            ensure!(
                block.len() <= MAX_ROW_SIZE,
                "a row exceeds the limit of 16 MB, or a quote is never closed"
            );
        }
        Ok(())
    }
}

/// Decodes a block that [`BlockReader`] did not transcode: UTF-8, or else Latin-1.
pub(super) fn decode_block(block: &[u8]) -> Cow<'_, str> {
    rama_utils::str::decode_utf8_or_latin1(block)
}
