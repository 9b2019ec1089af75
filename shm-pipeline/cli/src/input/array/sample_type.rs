//! Binary number formats, and the streaming of headerless samples.

use std::io::Read;
use std::str::FromStr;

use anyhow::{Result, bail, ensure};

use crate::input::reserve;

/// The maximum number of samples in a chunk.
const CHUNK_SIZE: usize = 1 << 16;

/// A sequence of samples, in chunks.
pub type Chunks<'a> = Box<dyn Iterator<Item = Result<Vec<f64>>> + Send + 'a>;

/// The binary format of one sample.
#[derive(Clone, Copy, Debug)]
pub struct SampleType {
    /// In bytes.
    pub(in crate::input) size: usize,
    decoder: fn(&[u8], &mut Vec<f64>),
}

impl SampleType {
    /// Creates a type whose `decoder` appends the value of every complete sample of `size` bytes.
    pub(in crate::input) const fn new(size: usize, decoder: fn(&[u8], &mut Vec<f64>)) -> Self {
        Self { size, decoder }
    }

    /// Returns the type with the Rust name `name`, such as `i16`, in the given byte order.
    pub(in crate::input) fn from_name(name: &str, is_big_endian: bool) -> Result<Self> {
        macro_rules! match_types {
            ($($sample:ty),*) => {
                match (name, is_big_endian) {
                    $((stringify!($sample), false) => Self::new(size_of::<$sample>(), |bytes, values| {
                        values.extend(bytes.as_chunks().0.iter().map(|&sample| <$sample>::from_le_bytes(sample) as f64));
                    }),
                    (stringify!($sample), true) => Self::new(size_of::<$sample>(), |bytes, values| {
                        values.extend(bytes.as_chunks().0.iter().map(|&sample| <$sample>::from_be_bytes(sample) as f64));
                    }),)*
                    _ => bail!("the sample type {name} is not supported; use integers, f32 or f64"),
                }
            };
        }
        Ok(match_types!(i8, u8, i16, u16, i32, u32, i64, u64, f32, f64))
    }

    /// Appends the value of every complete sample in `bytes` to `values`.
    pub(in crate::input) fn decode_into(self, bytes: &[u8], values: &mut Vec<f64>) {
        (self.decoder)(bytes, values);
    }

    pub(in crate::input) fn decode(self, bytes: &[u8]) -> Result<Vec<f64>> {
        let mut values = Vec::new();
        reserve(&mut values, bytes.len() / self.size)?;
        self.decode_into(bytes, &mut values);
        Ok(values)
    }

    /// Streams the samples of `reader`. Each chunk is the result of one read, so a pipe is processed without delay.
    pub(in crate::input) fn stream(self, reader: Box<dyn Read + Send>) -> Chunks<'static> {
        self.stream_channel(reader, 0, 1)
    }

    /// As [`Self::stream`], for one of `channel_count` interleaved channels. `channel_count` is below [`CHUNK_SIZE`].
    pub(in crate::input) fn stream_channel(
        self,
        mut reader: Box<dyn Read + Send>,
        channel: usize,
        channel_count: usize,
    ) -> Chunks<'static> {
        let frame_size = self.size * channel_count;
        // Most files are far shorter than a chunk, so the buffer grows only when a read fills it.
        let mut buffer = vec![0; CHUNK_SIZE / 16 * self.size];
        let mut partial_size = 0;
        let mut read_chunk = move || {
            let count = reader.read(&mut buffer[partial_size..])?;
            if count == 0 {
                ensure!(partial_size == 0, "the input ends inside a {}-byte sample; check --raw", self.size);
                return Ok(None);
            }
            let filled_size = partial_size + count;
            let frame_count = filled_size / frame_size;
            if channel_count > 1 {
                for frame in 0..frame_count {
                    let start = frame * frame_size + channel * self.size;
                    buffer.copy_within(start..start + self.size, frame * self.size);
                }
            }
            let chunk = self.decode(&buffer[..frame_count * self.size])?;
            partial_size = filled_size % frame_size;
            buffer.copy_within(filled_size - partial_size..filled_size, 0);
            if filled_size == buffer.len() {
                buffer.resize(CHUNK_SIZE * self.size, 0);
            }
            Ok(Some(chunk))
        };
        Box::new(std::iter::from_fn(move || read_chunk().transpose()))
    }
}

impl FromStr for SampleType {
    type Err = anyhow::Error;

    fn from_str(name: &str) -> Result<Self> {
        let name = name.to_lowercase();
        match name.strip_suffix("be") {
            Some(name) => Self::from_name(name, true),
            None => Self::from_name(name.trim_suffix("le"), false),
        }
    }
}

/// Concatenates `chunks`.
pub fn concatenate(mut chunks: Chunks<'_>) -> Result<Vec<f64>> {
    let mut values = chunks.next().transpose()?.unwrap_or_default();
    for chunk in chunks {
        let chunk = chunk?;
        reserve(&mut values, chunk.len())?;
        values.extend(chunk);
    }
    Ok(values)
}
