//! The distinct vertices of an STL mesh.

use std::io::Cursor;

use anyhow::{Context, Result, ensure};

const COUNT_OFFSET: usize = 80;
const HEADER_SIZE: u64 = 84;
const TRIANGLE_SIZE: u64 = 50;

pub(super) fn read_points(mut bytes: Vec<u8>) -> Result<Vec<[f64; 3]>> {
    let triangle_count =
        bytes.get(COUNT_OFFSET..).and_then(<[u8]>::first_chunk).copied().map(u32::from_le_bytes);
    let (declared_size, size) =
        (HEADER_SIZE + TRIANGLE_SIZE * u64::from(triangle_count.unwrap_or(0)), bytes.len() as u64);
    if declared_size == size {
        // Some programs start a binary file with "solid", by which stl_io recognises text.
        bytes[0] = 0;
    } else if bytes.starts_with(b"solid") {
        // stl_io requires a space before the name, which is optional.
        bytes.insert(b"solid".len(), b' ');
    } else {
        ensure!(
            declared_size <= size,
            "the STL header declares {declared_size} bytes, but the file has {size}"
        );
    }
    let mesh =
        stl_io::read_stl(&mut Cursor::new(bytes)).ok().context("the STL facets are corrupt or truncated")?;
    Ok(mesh.vertices.iter().map(|vertex| [0, 1, 2].map(|axis| f64::from(vertex[axis]))).collect())
}
