//! National Instruments TDMS files: a sequence of segments, each with incremental metadata and raw data. Each
//! channel is a variable named `group/channel`.

use std::collections::HashMap;
use std::io::{BufReader, Read, Seek};

use anyhow::{Context, Result, bail, ensure};

use super::SampleType;
use super::variable::{Content, MAX_VARIABLE_COUNT, Variable};
use crate::input::reserve;
use crate::input::source::ByteSource;

const LEAD_IN_SIZE: u64 = 28;

// The flags in a segment's table of contents.
const HAS_METADATA: u32 = 1 << 1;
const HAS_NEW_OBJECT_LIST: u32 = 1 << 2;
const HAS_RAW_DATA: u32 = 1 << 3;
const IS_INTERLEAVED: u32 = 1 << 5;
const IS_BIG_ENDIAN: u32 = 1 << 6;

// The special values of an object's raw data index.
const SAME_INDEX: u32 = 0;
const NO_RAW_DATA: u32 = u32::MAX;
const DAQMX_INDICES: [u32; 2] = [0x1269, 0x126a];

// Type codes.
const STRING: u32 = 0x20;
const TIMESTAMP: u32 = 0x44;

/// The seconds from LabVIEW's epoch, 1904-01-01, to 1970-01-01.
const EPOCH_OFFSET: f64 = 2_082_844_800.0;
/// A 128-bit fixed-point count of seconds, with 64 fractional bits.
const TIMESTAMP_TYPE: SampleType = SampleType::new(16, |bytes, values| {
    let to_seconds = |&sample| i128::from_le_bytes(sample) as f64 / 2_f64.powi(64) - EPOCH_OFFSET;
    values.extend(bytes.as_chunks().0.iter().map(to_seconds));
});

/// Returns the little-endian sample type of `type_code`.
fn get_sample_type(type_code: u32) -> Result<SampleType> {
    match type_code {
        1..=10 => ["i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64", "f32", "f64"]
            [type_code as usize - 1]
            .parse(),
        0x19 => "f32".parse(),
        0x1a => "f64".parse(),
        0x21 => "u8".parse(),
        TIMESTAMP => Ok(TIMESTAMP_TYPE),
        _ => bail!(
            "the data type {type_code:#x} is not supported; use integers, floats, timestamps or strings"
        ),
    }
}

pub(super) fn read_variables(source: ByteSource) -> Result<Vec<Variable>> {
    let (mut index, mut offset) = (FileIndex::default(), 0);
    while offset < source.size() {
        offset =
            index.add_segment(&source, offset).with_context(|| format!("TDMS segment at byte {offset}"))?;
    }
    let channels = index.objects.into_iter().filter(|object| !object.extents.is_empty());
    Ok(channels.map(|channel| channel.into_variable(&source)).collect())
}

/// A cursor over a segment's lead-in or metadata.
struct FieldReader<'a> {
    bytes: &'a [u8],
    is_big_endian: bool,
}

impl FieldReader<'_> {
    fn read_bytes(&mut self, size: usize) -> Result<&[u8]> {
        let available_size = self.bytes.len();
        self.bytes
            .split_off(..size)
            .with_context(|| format!("a field needs {size} bytes, but {available_size} remain"))
    }

    /// Reads a value of `size` bytes, and returns them in little-endian order.
    fn read_value(&mut self, size: usize) -> Result<Vec<u8>> {
        let mut bytes = self.read_bytes(size)?.to_vec();
        if self.is_big_endian {
            bytes.reverse();
        }
        Ok(bytes)
    }

    fn read_u32(&mut self) -> Result<u32> {
        Ok(u32::from_le_bytes(self.read_value(4)?[..].try_into()?))
    }

    fn read_u64(&mut self) -> Result<u64> {
        Ok(u64::from_le_bytes(self.read_value(8)?[..].try_into()?))
    }

    fn read_string(&mut self) -> Result<String> {
        let size = self.read_u32()? as usize;
        Ok(String::from_utf8_lossy(self.read_bytes(size)?).into_owned())
    }
}

/// The location of a channel's values in one segment: `chunk_count` runs of `value_count` values.
#[derive(Clone, Copy)]
struct Extent {
    offset: u64,
    value_count: u64,
    /// The distance between consecutive values in bytes.
    stride: u64,
    chunk_count: u64,
    chunk_size: u64,
    is_big_endian: bool,
}

/// The file, a group or a channel.
#[derive(Default)]
struct Object {
    path: String,
    type_code: u32,
    /// The number of values and of bytes in each chunk, from the latest raw data index.
    value_count: u64,
    byte_count: u64,
    has_data: bool,
    is_listed: bool,
    extents: Vec<Extent>,
    texts: HashMap<String, String>,
    numbers: HashMap<String, f64>,
}

#[derive(Default)]
struct FileIndex {
    objects: Vec<Object>,
    indices_by_path: HashMap<String, usize>,
    /// The objects of the current segment, in the order of their data.
    listed_indices: Vec<usize>,
}

impl FileIndex {
    /// Adds the segment at `offset`, and returns the offset of the next.
    fn add_segment(&mut self, source: &ByteSource, offset: u64) -> Result<u64> {
        let mut reader = source.clone_at(offset);
        let mut lead_in = [0; LEAD_IN_SIZE as usize];
        reader.read_exact(&mut lead_in).ok().context("the lead-in is truncated")?;
        ensure!(lead_in.starts_with(b"TDSm"), "the lead-in does not start with TDSm");
        let flags = u32::from_le_bytes(lead_in[4..8].try_into()?);
        let is_big_endian = flags & IS_BIG_ENDIAN != 0;
        let mut fields = FieldReader { bytes: &lead_in[12..], is_big_endian };
        let (size, metadata_size) = (fields.read_u64()?, fields.read_u64()?);
        let available_size = source.size() - offset - LEAD_IN_SIZE;
        ensure!(
            size <= available_size,
            "the lead-in declares {size} bytes, but {available_size} remain; if the logger was interrupted, defragment the file"
        );
        ensure!(metadata_size <= size, "the lead-in declares {metadata_size} bytes of metadata in {size}");

        if flags & HAS_METADATA != 0 {
            if flags & HAS_NEW_OBJECT_LIST != 0 {
                self.listed_indices.drain(..).for_each(|index| self.objects[index].is_listed = false);
            }
            let mut metadata = Vec::new();
            reader.take(metadata_size).read_to_end(&mut metadata)?;
            let mut fields = FieldReader { bytes: &metadata, is_big_endian };
            for _ in 0..fields.read_u32()? {
                self.read_object(&mut fields)?;
            }
        }
        if flags & HAS_RAW_DATA != 0 && size > metadata_size {
            self.add_extents(offset + LEAD_IN_SIZE + metadata_size, size - metadata_size, flags)?;
        }
        Ok(offset + LEAD_IN_SIZE + size)
    }

    fn read_object(&mut self, fields: &mut FieldReader) -> Result<()> {
        ensure!(
            self.objects.len() < MAX_VARIABLE_COUNT,
            "the file exceeds the limit of {MAX_VARIABLE_COUNT} channels"
        );
        let index = *self.indices_by_path.entry(fields.read_string()?).or_insert_with_key(|path| {
            // `/'group'/'channel'`, in which a quote is doubled.
            let path = path.trim_prefix("/'").trim_suffix('\'').replace("'/'", "/").replace("''", "'");
            self.objects.push(Object { path, ..Object::default() });
            self.objects.len() - 1
        });
        let object = &mut self.objects[index];
        if !std::mem::replace(&mut object.is_listed, true) {
            self.listed_indices.push(index);
        }
        object.read_raw_data_index(fields).with_context(|| format!("channel \"{}\"", object.path))?;
        for _ in 0..fields.read_u32()? {
            let (name, type_code) = (fields.read_string()?, fields.read_u32()?);
            if type_code == STRING {
                object.texts.insert(name, fields.read_string()?);
            } else {
                let sample_type =
                    get_sample_type(type_code).with_context(|| format!("property \"{name}\""))?;
                object.numbers.insert(name, sample_type.decode(&fields.read_value(sample_type.size)?)?[0]);
            }
        }
        Ok(())
    }

    /// Divides the `size` bytes of raw data at `offset` among the listed channels.
    fn add_extents(&mut self, mut offset: u64, size: u64, flags: u32) -> Result<()> {
        let has_values = |&index: &usize| self.objects[index].has_data && self.objects[index].value_count > 0;
        let indices: Vec<usize> = self.listed_indices.iter().copied().filter(has_values).collect();
        let channels = || indices.iter().map(|&index| &self.objects[index]);
        let chunk_size = channels().fold(0, |size: u64, channel| size.saturating_add(channel.byte_count));
        ensure!(
            size.is_multiple_of(chunk_size),
            "{size} bytes of raw data are not a whole number of chunks of {chunk_size}"
        );
        let is_interleaved = flags & IS_INTERLEAVED != 0 && indices.len() > 1;
        let row_count = self.objects[indices[0]].value_count;
        ensure!(
            !is_interleaved
                || channels().all(|channel| channel.value_count == row_count && channel.type_code != STRING),
            "the interleaved channels hold strings or differ in length"
        );
        for index in indices {
            let Object { value_count, byte_count, ref mut extents, .. } = self.objects[index];
            let value_size = byte_count / value_count;
            extents.push(Extent {
                offset,
                value_count,
                stride: if is_interleaved { chunk_size / row_count } else { value_size },
                chunk_count: size / chunk_size,
                chunk_size,
                is_big_endian: flags & IS_BIG_ENDIAN != 0,
            });
            offset += if is_interleaved { value_size } else { byte_count };
        }
        Ok(())
    }
}

impl Object {
    fn read_raw_data_index(&mut self, fields: &mut FieldReader) -> Result<()> {
        let marker = fields.read_u32()?;
        ensure!(
            !DAQMX_INDICES.contains(&marker),
            "DAQmx raw data is not supported; export the scaled values from LabVIEW, DIAdem or npTDMS"
        );
        self.has_data = marker != NO_RAW_DATA;
        if matches!(marker, NO_RAW_DATA | SAME_INDEX) {
            return Ok(());
        }
        let (type_code, _dimension_count, value_count) =
            (fields.read_u32()?, fields.read_u32()?, fields.read_u64()?);
        ensure!(
            self.extents.is_empty() || type_code == self.type_code,
            "the data type changes between segments"
        );
        self.byte_count = match type_code {
            // Each string has an offset of 4 bytes.
            STRING => fields.read_u64()?.max(value_count.saturating_mul(4)),
            _ if value_count == 0 => 0,
            _ => value_count.saturating_mul(get_sample_type(type_code)?.size as u64),
        };
        (self.type_code, self.value_count) = (type_code, value_count);
        Ok(())
    }

    fn into_variable(mut self, source: &ByteSource) -> Variable {
        let length =
            self.extents.iter().map(|extent| extent.value_count * extent.chunk_count).sum::<u64>() as usize;
        let content = match (get_sample_type(self.type_code), self.find_linear_scale()) {
            (Err(_), _) => Content::Unsupported("a channel of strings".to_owned()),
            (_, None) => Content::Unsupported("a channel with a non-linear NI scale".to_owned()),
            (Ok(sample_type), Some((slope, intercept))) => {
                let (source, extents) = (source.clone(), std::mem::take(&mut self.extents));
                Content::from_loader(move || {
                    let mut values = Vec::new();
                    reserve(&mut values, length)?;
                    read_extents(source.clone_at(0), &extents, sample_type, &mut values)?;
                    values.iter_mut().for_each(|value| *value = *value * slope + intercept);
                    Ok(values)
                })
            }
        };
        Variable {
            unit: self.texts.remove("unit_string").filter(|unit| !unit.is_empty()),
            sample_interval: self
                .numbers
                .remove("wf_increment")
                .filter(|interval| interval.is_normal() && *interval > 0.0),
            is_timestamp: self.type_code == TIMESTAMP,
            ..Variable::new(self.path, vec![length], content)
        }
    }

    /// Returns the slope and intercept that the channel's scales compose to, or `None` if one is not linear.
    fn find_linear_scale(&self) -> Option<(f64, f64)> {
        const MAX_SCALE_COUNT: usize = 16;
        let (mut slope, mut intercept) = (1.0, 0.0);
        let is_scaled = self.texts.get("NI_Scaling_Status").is_some_and(|status| status == "scaled");
        for index in (0..MAX_SCALE_COUNT).filter(|_| !is_scaled) {
            let Some(scale_type) = self.texts.get(&format!("NI_Scale[{index}]_Scale_Type")) else { continue };
            let get_coefficient = |name: &str| self.numbers.get(&format!("NI_Scale[{index}]_Linear_{name}"));
            let factor = get_coefficient("Slope").filter(|_| scale_type == "Linear")?;
            (slope, intercept) = (slope * factor, intercept * factor + get_coefficient("Y_Intercept")?);
        }
        Some((slope, intercept))
    }
}

/// Appends the values in `extents`, which are in file order, to `values`. `source` must be at offset 0.
fn read_extents(
    source: ByteSource,
    extents: &[Extent],
    sample_type: SampleType,
    values: &mut Vec<f64>,
) -> Result<()> {
    const READ_SIZE: u64 = 1 << 16;
    let (mut reader, mut position) = (BufReader::new(source), 0);
    let (mut bytes, mut samples, size) = (Vec::new(), Vec::new(), sample_type.size);
    for &Extent { offset, value_count, stride, chunk_count, chunk_size, is_big_endian } in extents {
        let max_count = READ_SIZE.div_ceil(stride);
        for chunk in 0..chunk_count {
            for first in (0..value_count).step_by(max_count as usize) {
                let start = offset + chunk * chunk_size + first * stride;
                bytes.resize(((max_count.min(value_count - first) - 1) * stride) as usize + size, 0);
                Seek::seek_relative(&mut reader, (start - position) as i64)?;
                reader.read_exact(&mut bytes)?;
                position = start + bytes.len() as u64;
                samples.clear();
                bytes.chunks(stride as usize).for_each(|value| samples.extend_from_slice(&value[..size]));
                if is_big_endian {
                    samples.chunks_exact_mut(size).for_each(<[u8]>::reverse);
                }
                sample_type.decode_into(&samples, values);
            }
        }
    }
    Ok(())
}
