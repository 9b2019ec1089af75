//! A decoded image or matrix, read as runs of equal pixels.

use std::ops::Range;

use anyhow::{Result, ensure};

use crate::input::array::SampleType;

const MAX_PIXEL_COUNT: u64 = 100_000_000;
pub(super) const MAX_DECODED_SIZE: usize = 400_000_000;

/// Red, green and blue in the file's own scale. They are equal in a grey image.
pub(super) type Colour = [f64; 3];

#[derive(Clone, Copy)]
pub(super) struct Pixel {
    pub colour: Colour,
    /// The alpha sample, or 1 without an alpha channel. It is 0 for NaN.
    pub opacity: f64,
}

/// Consecutive equal pixels in one row.
pub(super) struct Run {
    pub y: usize,
    pub x: Range<usize>,
    pub pixel: Pixel,
}

pub(super) struct Raster {
    pub width: usize,
    pub height: usize,
    /// Interleaved samples, row by row from the top left.
    pub bytes: Vec<u8>,
    pub sample_type: SampleType,
    /// Grey, grey and alpha, RGB, or RGBA.
    pub channel_count: usize,
    /// If it is not empty, each sample is an index into it.
    pub palette: Vec<Colour>,
}

pub(super) fn check_size(width: u32, height: u32, decoded_size: usize) -> Result<()> {
    ensure!(width > 0 && height > 0, "the image is empty");
    ensure!(
        u64::from(width) * u64::from(height) <= MAX_PIXEL_COUNT && decoded_size <= MAX_DECODED_SIZE,
        "{width} x {height} pixels exceeds the limit of 100 megapixels or 400 MB; crop the mask"
    );
    Ok(())
}

impl Raster {
    /// Creates a grey raster from `columns` of equal length.
    pub fn from_columns(columns: &[Vec<f64>]) -> Result<Self> {
        let (width, height) = (columns.len(), columns[0].len());
        let size = width * height * size_of::<f64>();
        check_size(width as u32, height.try_into()?, size)?;
        let mut bytes = Vec::new();
        crate::input::reserve(&mut bytes, size)?;
        for row in 0..height {
            columns.iter().for_each(|column| bytes.extend(column[row].to_le_bytes()));
        }
        Ok(Self { width, height, bytes, sample_type: "f64".parse()?, channel_count: 1, palette: Vec::new() })
    }

    /// Calls `visit` for each run, in row-major order.
    pub fn for_each_run(&self, visit: &mut dyn FnMut(Run)) {
        let pixel_size = self.sample_type.size * self.channel_count;
        let mut samples = Vec::new();
        for (y, row) in self.bytes.chunks_exact(self.width * pixel_size).enumerate() {
            let mut start = 0;
            while start < self.width {
                let rest = &row[start * pixel_size..];
                let end = start + 1 + count_equal_bytes(rest, &rest[pixel_size..]) / pixel_size;
                samples.clear();
                self.sample_type.decode_into(&rest[..pixel_size], &mut samples);
                visit(Run { y, x: start..end, pixel: self.to_pixel(&samples) });
                start = end;
            }
        }
    }

    fn to_pixel(&self, samples: &[f64]) -> Pixel {
        let (colour, opacity) = match *samples {
            _ if !samples.iter().all(|sample| sample.is_finite()) => ([0.0; 3], 0.0),
            [index] if let Some(&colour) = self.palette.get(index as usize) => (colour, 1.0),
            [grey, opacity] => ([grey; 3], opacity),
            [red, green, blue] => ([red, green, blue], 1.0),
            [red, green, blue, opacity] => ([red, green, blue], opacity),
            _ => ([samples[0]; 3], 1.0),
        };
        // Adding zero turns -0 into 0, so that equal colours have equal bits.
        Pixel { colour: colour.map(|level| level + 0.0), opacity }
    }
}

/// Returns the length of the common prefix of `a` and `b`.
fn count_equal_bytes(a: &[u8], b: &[u8]) -> usize {
    let chunks = a.as_chunks::<16>().0.iter().zip(b.as_chunks::<16>().0);
    let offset = 16 * chunks.take_while(|(a, b)| a == b).count();
    offset + a[offset..].iter().zip(&b[offset..]).take_while(|(a, b)| a == b).count()
}
