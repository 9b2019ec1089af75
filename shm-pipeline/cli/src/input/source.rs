//! Random access to the bytes of a binary file, decompressed if it is gzipped.

use std::io::{self, BufRead, BufReader, Cursor, Read, Seek, SeekFrom};
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result, ensure};
use flate2::bufread::MultiGzDecoder;

/// The limit on data that is decompressed into memory, in bytes.
pub(super) const MAX_DECOMPRESSED_SIZE: u64 = 1 << 30;
const GZIP_SIGNATURE: &[u8] = b"\x1f\x8b\x08";

trait ReadSeek: Read + Seek + Send {}
impl<T: Read + Seek + Send> ReadSeek for T {}

/// An unbuffered reader whose clones have independent positions. All binary formats are read through this one
/// type, so each library's generic code is instantiated once.
#[derive(Clone)]
pub(super) struct ByteSource {
    reader: Arc<Mutex<dyn ReadSeek>>,
    size: u64,
    position: u64,
}

impl ByteSource {
    pub fn new(mut reader: impl Read + Seek + Send + 'static) -> Result<Self> {
        let size = reader.seek(SeekFrom::End(0))?;
        let source = Self { reader: Arc::new(Mutex::new(reader)), size, position: 0 };
        if !source.read_prefix(GZIP_SIGNATURE.len())?.starts_with(GZIP_SIGNATURE) {
            return Ok(source);
        }
        let bytes = read_decompressed(&mut MultiGzDecoder::new(BufReader::new(source)))?;
        Ok(Self { size: bytes.len() as u64, reader: Arc::new(Mutex::new(Cursor::new(bytes))), position: 0 })
    }

    /// The length in bytes.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// Returns up to `max_size` bytes from the start.
    pub fn read_prefix(&self, max_size: usize) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(max_size.min(self.size as usize))?;
        self.clone_at(0).take(max_size as u64).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    pub fn read_all(&self) -> io::Result<Vec<u8>> {
        self.read_prefix(usize::MAX)
    }

    pub fn clone_at(&self, position: u64) -> Self {
        Self { position, ..self.clone() }
    }
}

impl Read for ByteSource {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut reader = super::lock(&self.reader);
        reader.seek(SeekFrom::Start(self.position.min(self.size)))?;
        let count = reader.read(buffer)?;
        self.position += count as u64;
        Ok(count)
    }
}

impl Seek for ByteSource {
    fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        let position = match target {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::End(offset) => self.size.checked_add_signed(offset),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}

/// Wraps `reader` in a streaming decompressor if it starts with the gzip signature.
pub(super) fn decompress_stream(reader: Box<dyn Read + Send>) -> io::Result<Box<dyn Read + Send>> {
    let mut reader = BufReader::new(reader);
    let is_gzip = reader.fill_buf()?.starts_with(GZIP_SIGNATURE);
    Ok(if is_gzip { Box::new(MultiGzDecoder::new(reader)) } else { Box::new(reader) })
}

/// Reads `decoder` to its end, up to [`MAX_DECOMPRESSED_SIZE`].
pub(super) fn read_decompressed(decoder: &mut dyn Read) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    (decoder.take(MAX_DECOMPRESSED_SIZE).read_to_end(&mut bytes)).context("cannot decompress the data")?;
    ensure!(
        (bytes.len() as u64) < MAX_DECOMPRESSED_SIZE,
        "the compressed data exceeds the limit of 1 GB; save it uncompressed, or in several files"
    );
    Ok(bytes)
}
