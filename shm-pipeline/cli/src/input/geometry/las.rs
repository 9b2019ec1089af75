//! The points of a LAS or LAZ file.

use std::io::{BufReader, Read};
use std::panic::{AssertUnwindSafe, catch_unwind};

use anyhow::{Result, bail, ensure};

use crate::input::reserve;
use crate::input::source::ByteSource;

/// The offset of the byte with the classification flags in a point record.
const FLAGS_OFFSET: usize = 15;
/// The bits of the point format that mark LAZ compression.
const COMPRESSION_BITS: u8 = 0xc0;

/// Returns the points that are not withheld, which is the format's way to delete one.
pub(super) fn read_points(source: ByteSource) -> Result<Vec<[f64; 3]>> {
    let file_size = source.size();
    let header = las::raw::Header::read_from(source.clone())?;
    let count = (header.large_file.map_or(0, |large| large.number_of_point_records))
        .max(header.number_of_point_records.into());
    let is_compressed = header.point_data_record_format & COMPRESSION_BITS != 0;
    let record_size = if is_compressed { 0 } else { header.point_data_record_length.into() };
    let declared_size = count.saturating_mul(record_size).saturating_add(header.offset_to_point_data.into());
    ensure!(
        declared_size <= file_size,
        "the header declares {count} points in {declared_size} bytes, but the file has {file_size}"
    );
    if is_compressed {
        check_chunk_count(&source, header.offset_to_point_data.into())?;
    }
    // The laz crate panics on some corrupt streams.
    catch_unwind(AssertUnwindSafe(|| decode_points(source, count)))
        .unwrap_or_else(|_| bail!("the points are corrupt"))
}

/// Checks the size of the chunk table, which the laz crate allocates unchecked. Its offset precedes the points.
fn check_chunk_count(source: &ByteSource, points_offset: u64) -> Result<()> {
    let read_u64 = |offset: u64| {
        let mut bytes = [0; 8];
        source.clone_at(offset).read_exact(&mut bytes).ok().map(|()| u64::from_le_bytes(bytes))
    };
    // The table starts with a version and a count, of 32 bits each.
    let (chunk_count, file_size) =
        (read_u64(points_offset).and_then(read_u64).unwrap_or(0) >> 32, source.size());
    ensure!(
        chunk_count <= file_size,
        "the chunk table declares {chunk_count} chunks in a file of {file_size} bytes"
    );
    Ok(())
}

fn decode_points(source: ByteSource, count: u64) -> Result<Vec<[f64; 3]>> {
    let mut reader = las::Reader::new(BufReader::new(source))?;
    let mut points = Vec::new();
    reserve(&mut points, count as usize)?;
    loop {
        let chunk = reader.read_points(1 << 16)?;
        if chunk.is_empty() {
            return Ok(points);
        }
        let withheld_flag = if chunk.format().is_extended { 1 << 2 } else { 1 << 7 };
        let records = chunk.raw_bytes().chunks_exact(chunk.record_len());
        for (((x, y), z), record) in chunk.x().zip(chunk.y()).zip(chunk.z()).zip(records) {
            if record[FLAGS_OFFSET] & withheld_flag == 0 {
                points.push([x, y, z]);
            }
        }
    }
}
