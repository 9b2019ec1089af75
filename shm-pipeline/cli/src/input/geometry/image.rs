//! Decodes PNG and TIFF images.

use std::io::{BufReader, Cursor};
use std::num::NonZeroUsize;

use anyhow::{Context, Result, bail, ensure};
use tiff::ColorType;
use tiff::decoder::{Decoder, Limits};
use tiff::tags::{ByteOrder, PhotometricInterpretation, SampleFormat, Tag};

use super::raster::{Colour, MAX_DECODED_SIZE, Raster, check_size};
use crate::input::array::SampleType;
use crate::input::reserve;
use crate::input::source::ByteSource;

const MAX_PAGE_COUNT: usize = 10_000;

type TiffDecoder<'a> = Decoder<Cursor<&'a [u8]>>;

/// Decodes a PNG, or `page` of a TIFF.
pub(super) fn decode_image(source: ByteSource, page: Option<NonZeroUsize>) -> Result<Raster> {
    if source.read_prefix(1)? == [0x89] { decode_png(source) } else { decode_tiff(source.read_all()?, page) }
}

fn allocate_zeroed(size: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reserve(&mut bytes, size)?;
    bytes.resize(size, 0);
    Ok(bytes)
}

fn decode_png(source: ByteSource) -> Result<Raster> {
    let mut decoder = png::Decoder::new(BufReader::new(source));
    decoder.set_transformations(png::Transformations::EXPAND);
    let mut reader = decoder.read_info()?;
    let ((width, height), size) = (reader.info().size(), reader.output_buffer_size().unwrap_or(usize::MAX));
    check_size(width, height, size)?;
    let frame_count = reader.info().animation_control.map_or(1, |animation| animation.num_frames);
    ensure!(
        frame_count <= 1,
        "the PNG is an animation of {frame_count} frames; save each as a file of its own"
    );
    let mut bytes = allocate_zeroed(size)?;
    let frame = reader.next_frame(&mut bytes)?;
    let sample_type = if frame.bit_depth == png::BitDepth::Sixteen { "u16be" } else { "u8" }.parse()?;
    let channel_count = frame.color_type.samples();
    Ok(Raster {
        width: width as usize,
        height: height as usize,
        bytes,
        sample_type,
        channel_count,
        palette: Vec::new(),
    })
}

fn open_tiff(bytes: &[u8]) -> Result<TiffDecoder<'_>> {
    let mut limits = Limits::default();
    (limits.decoding_buffer_size, limits.intermediate_buffer_size) = (MAX_DECODED_SIZE, MAX_DECODED_SIZE);
    Ok(Decoder::new(Cursor::new(bytes))?.with_limits(limits))
}

fn decode_tiff(mut file: Vec<u8>, page: Option<NonZeroUsize>) -> Result<Raster> {
    let mut decoder = open_tiff(&file)?;
    let image_index = find_page(&mut decoder, page)?;
    decoder.seek_to_image(image_index)?;
    let palette = read_palette(&mut decoder)?;
    if !palette.is_empty() {
        // The tiff crate rejects palette images, so their indices are decoded as grey levels.
        let is_big_endian = decoder.byte_order() == ByteOrder::BigEndian;
        let directory_offset = decoder.ifd_pointer().map_or(0, |pointer| pointer.0 as usize);
        relabel_as_grey(&mut file, directory_offset, is_big_endian)
            .context("the TIFF directory is corrupt")?;
    }
    let mut decoder = open_tiff(&file)?;
    decoder.seek_to_image(image_index)?;

    let ((width, height), layout) = (decoder.dimensions()?, decoder.image_buffer_layout()?);
    check_size(width, height, layout.complete_len)?;
    let colour_type = decoder.colortype()?;
    let (channel_count, bit_depth) =
        (usize::from(colour_type.num_samples()), usize::from(colour_type.bit_depth()));
    ensure!(
        channel_count <= 4 && !matches!(colour_type, ColorType::CMYK(_)),
        "the TIFF is CMYK or has over 4 channels; save it as grey or RGB"
    );
    let is_packed = matches!(bit_depth, 1 | 2 | 4) && channel_count == 1;
    let type_code = match layout.sample_format {
        SampleFormat::Int => 'i',
        SampleFormat::IEEEFP => 'f',
        _ => 'u',
    };
    let type_name = format!("{type_code}{}", if is_packed { 8 } else { bit_depth });
    let sample_type = SampleType::from_name(&type_name, cfg!(target_endian = "big"))?;
    let mut bytes = allocate_zeroed(layout.complete_len)?;
    decoder.read_image_bytes(&mut bytes)?;

    let (width, height) = (width as usize, height as usize);
    if is_packed {
        bytes = unpack_bits(&bytes, width, height, bit_depth)?;
    } else if layout.planes > 1 {
        bytes = interleave_planes(&bytes, layout.planes, sample_type.size)?;
    }
    let expected_size = width * height * channel_count * sample_type.size;
    ensure!(bytes.len() == expected_size, "the TIFF has extra channels; save it as grey or RGB");
    Ok(Raster { width, height, bytes, sample_type, channel_count, palette })
}

/// Returns the index of the image that is `page`, or the only page. Thumbnails are not pages.
fn find_page(decoder: &mut TiffDecoder, page: Option<NonZeroUsize>) -> Result<usize> {
    const REDUCED_RESOLUTION_FLAG: u32 = 1;
    let mut image_indices = Vec::new();
    for index in 0..MAX_PAGE_COUNT {
        if decoder.find_tag_unsigned(Tag::NewSubfileType)?.unwrap_or(0) & REDUCED_RESOLUTION_FLAG == 0 {
            image_indices.push(index);
        }
        if !decoder.more_images() {
            break;
        }
        decoder.next_image()?;
    }
    let count = image_indices.len();
    match page {
        None if count <= 1 => Ok(image_indices.first().copied().unwrap_or(0)),
        Some(page) if let Some(&index) = image_indices.get(page.get() - 1) => Ok(index),
        _ => bail!("the TIFF has {count} pages; choose one of 1 to {count} with --page"),
    }
}

/// Returns the colour map on a scale of 0 to 255, or an empty vector if the image has none.
fn read_palette(decoder: &mut TiffDecoder) -> Result<Vec<Colour>> {
    let interpretation = decoder.find_tag_unsigned(Tag::PhotometricInterpretation)?;
    if interpretation != Some(PhotometricInterpretation::RGBPalette.to_u16()) {
        return Ok(Vec::new());
    }
    let levels = decoder.get_tag_u16_vec(Tag::ColorMap)?;
    let count = levels.len() / 3;
    Ok(Vec::from_fn(count, |index| {
        [0, 1, 2].map(|channel| f64::from(levels[channel * count + index]) / 257.0)
    }))
}

/// Sets the photometric interpretation in the directory at `offset` to `BlackIsZero`.
fn relabel_as_grey(file: &mut [u8], offset: usize, is_big_endian: bool) -> Option<()> {
    let encode = if is_big_endian { u16::to_be_bytes } else { u16::to_le_bytes };
    let is_big_tiff = file[2..4] == encode(43);
    let (count_size, entry_size, value_offset) = if is_big_tiff { (8, 20, 12) } else { (2, 12, 8) };
    let tag = encode(Tag::PhotometricInterpretation.to_u16());
    let mut entries = file.get_mut(offset.checked_add(count_size)?..)?.chunks_exact_mut(entry_size);
    let value = &mut entries.find(|entry| entry.starts_with(&tag))?[value_offset..][..2];
    value.copy_from_slice(&encode(PhotometricInterpretation::BlackIsZero.to_u16()));
    Some(())
}

/// Expands samples of `bit_depth` bits to one byte each. Each row starts on a byte boundary.
fn unpack_bits(packed: &[u8], width: usize, height: usize, bit_depth: usize) -> Result<Vec<u8>> {
    let mut bytes = allocate_zeroed(width * height)?;
    for (row, packed_row) in
        bytes.chunks_exact_mut(width).zip(packed.chunks_exact((width * bit_depth).div_ceil(8)))
    {
        for (sample, bit) in row.iter_mut().zip((0..).step_by(bit_depth)) {
            *sample = packed_row[bit / 8] << (bit % 8) >> (8 - bit_depth);
        }
    }
    Ok(bytes)
}

fn interleave_planes(planar: &[u8], plane_count: usize, sample_size: usize) -> Result<Vec<u8>> {
    let mut bytes = allocate_zeroed(planar.len())?;
    for (index, plane) in planar.chunks_exact(planar.len() / plane_count).enumerate() {
        let targets = bytes.chunks_exact_mut(sample_size).skip(index).step_by(plane_count);
        targets
            .zip(plane.chunks_exact(sample_size))
            .for_each(|(target, sample)| target.copy_from_slice(sample));
    }
    Ok(bytes)
}
