//! WAV and RF64 recordings. Integer samples keep their stored scale.

use std::io::{BufReader, Read};

use anyhow::{Result, bail, ensure};
use waveadapter::SampleFormat;

use super::SampleType;
use super::variable::{Content, Variable};
use crate::input::source::ByteSource;

const PCM_FORMAT_CODE: u16 = 1;

const OFFSET_U8: SampleType =
    SampleType::new(1, |bytes, values| values.extend(bytes.iter().map(|&byte| f64::from(byte) - 128.0)));
const PACKED_I24: SampleType = SampleType::new(3, |bytes, values| {
    values.extend(
        bytes.as_chunks().0.iter().map(|&[a, b, c]| f64::from(i32::from_le_bytes([0, a, b, c]) >> 8)),
    );
});
/// 24 bits, left-justified in 32.
const PADDED_I24: SampleType = SampleType::new(4, |bytes, values| {
    values.extend(bytes.as_chunks().0.iter().map(|&sample| f64::from(i32::from_le_bytes(sample)) / 256.0));
});

/// Returns one variable per channel, named `channel 1` and so on.
pub(super) fn read_variables(source: ByteSource) -> Result<Vec<Variable>> {
    let header = waveadapter::header::read_wav_header(BufReader::new(source.clone()))?;
    let mut format = header.fmt.clone();
    if format.format_code == PCM_FORMAT_CODE && !format.bits_per_sample.is_multiple_of(8) {
        // A sample of 12 or 20 bits is left-justified in whole bytes.
        format.bits_per_sample = format.bits_per_sample.saturating_add(7) / 8 * 8;
    }
    let sample_type = match format.sample_format() {
        Some(SampleFormat::U8) => OFFSET_U8,
        Some(SampleFormat::I16) => "i16".parse()?,
        Some(SampleFormat::I24_3) => PACKED_I24,
        Some(SampleFormat::I24_4) => PADDED_I24,
        Some(SampleFormat::I32) => "i32".parse()?,
        Some(SampleFormat::F32) => "f32".parse()?,
        Some(SampleFormat::F64) => "f64".parse()?,
        _ => bail!(
            "the WAV format code {:#x} with {} bits is not supported; save it as PCM of up to 32 bits, or as floating point",
            header.fmt.format_code,
            header.fmt.bits_per_sample
        ),
    };
    let available_size = source.size().saturating_sub(header.data_offset);
    let size = if header.length_is_unknown() { available_size } else { header.data_length };
    ensure!(
        size <= available_size,
        "the header declares {size} bytes of samples, but {available_size} remain"
    );
    let channel_count = header.channels();
    let frame_size = sample_type.size * channel_count;
    let frame_count = size as usize / frame_size;
    let sample_interval = (header.sample_rate() > 0).then(|| (header.sample_rate() as f64).recip());

    Ok(Vec::from_fn(channel_count, |channel| {
        let data = source.clone_at(header.data_offset);
        let open = move || {
            let frames = Box::new(data.clone().take((frame_count * frame_size) as u64));
            Ok(sample_type.stream_channel(frames, channel, channel_count))
        };
        let content = Content::Numbers(Box::new(open));
        Variable {
            sample_interval,
            ..Variable::new(format!("channel {}", channel + 1), vec![frame_count], content)
        }
    }))
}
