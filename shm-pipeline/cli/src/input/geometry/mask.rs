//! Segments a mask into defect and background. The background is the most frequent colour on the border, so
//! polarity is irrelevant.

use std::collections::{HashMap, HashSet};

use anyhow::{Result, bail, ensure};

use super::Points;
use super::raster::{Colour, Pixel, Raster, Run};
use crate::input::reserve;

/// An image with at most this many colours is a label image, in which every label but the background is defect.
const MAX_FLAT_COLOUR_COUNT: usize = 8;
/// Colours are counted up to this limit.
const MAX_COUNTED_COLOURS: usize = 4096;
/// For a larger defect, only the pixels on its boundary are returned.
const MAX_FILLED_PIXEL_COUNT: usize = 1_000_000;
/// Anti-aliasing reaches this many pixels from the defect.
const EDGE_WIDTH: usize = 3;
const THRESHOLD_ADVICE: &str = "pass --mask-threshold with the level that separates defect from background";

// Pixel classes.
const BACKGROUND: u8 = 0;
/// Between a quarter and a half of the way from the background to the most distant colour.
const FAINT: u8 = 1;
const DEFECT: u8 = 2;
const TRANSPARENT: u8 = 3;

/// Returns the defect pixels and the image's bounds. `threshold` is a luminance in the image's own scale.
pub(super) fn find_defect_pixels(raster: &Raster, threshold: Option<f64>) -> Result<Points> {
    let view = View::choose(raster)?;
    let statistics = view.collect_statistics();
    let mut classes = Vec::new();
    reserve(&mut classes, raster.width * raster.height)?;
    classes.resize(raster.width * raster.height, TRANSPARENT);
    let mut paint = |classify: &mut dyn FnMut(Colour, usize) -> u8| {
        view.for_each_run(&mut |run| {
            classes[run.y * raster.width..][run.x.clone()].fill(classify(run.pixel.colour, run.x.len()));
        });
    };
    let (background, contrast) = (statistics.find_background().0, statistics.measure_contrast());
    let to_class = |is_defect: bool| if is_defect { DEFECT } else { BACKGROUND };
    if let Some(threshold) = threshold {
        let is_above = |colour: Colour| compute_luminance(colour) > threshold;
        let above_count: usize =
            statistics.border().filter(|&(colour, _)| is_above(colour)).map(|(_, count)| count).sum();
        let is_background_above = 2 * above_count > statistics.border().map(|(_, count)| count).sum();
        paint(&mut |colour, _| to_class(is_above(colour) != is_background_above));
    } else if statistics.is_label_image() {
        paint(&mut |colour, _| to_class(colour != background));
    } else {
        let (mut intermediate_count, mut total_count) = (0, 0);
        paint(&mut |colour, count| {
            let fraction = measure_distance(colour, background) / contrast;
            total_count += count;
            intermediate_count += if fraction > 0.25 && fraction < 0.75 { count } else { 0 };
            u8::from(fraction > 0.25) + u8::from(fraction > 0.5)
        });
        // Measurements, such as wall thickness, have noise in the background and no natural threshold.
        ensure!(
            intermediate_count < total_count / 10 && statistics.has_saturated_background(),
            "the values have too many grey levels for a mask; {THRESHOLD_ADVICE}"
        );
        check_faint_pixels(&classes, raster.width)?;
    }
    let points = list_defect_pixels(&classes, raster.width)?;
    let bounds = find_bounds(&classes, raster.width, &points);
    Ok(Points::Pixels { points, bounds })
}

/// Returns the image's bounds, each moved to any of `points` beyond which that row or column is transparent.
fn find_bounds(classes: &[u8], width: usize, points: &[[f64; 2]]) -> [[usize; 2]; 2] {
    let size = [width, classes.len() / width];
    let (mut min, mut max) = ([0; 2], size.map(|count| count - 1));
    for point in points.iter().map(|point| point.map(|coordinate| coordinate as usize)) {
        for (axis, stride) in [1, width].into_iter().enumerate() {
            let start = point[0] + point[1] * width - point[axis] * stride;
            let is_transparent = |position: usize| classes[start + position * stride] == TRANSPARENT;
            if (0..point[axis]).rev().all(is_transparent) {
                min[axis] = min[axis].max(point[axis]);
            }
            if (point[axis] + 1..size[axis]).all(is_transparent) {
                max[axis] = max[axis].min(point[axis]);
            }
        }
    }
    [min, max]
}

fn compute_luminance([red, green, blue]: Colour) -> f64 {
    // The Rec. 709 weights, arranged so that grey is exact.
    green + 0.2126 * (red - green) + 0.0722 * (blue - green)
}

/// Returns the largest difference in any channel.
fn measure_distance(a: Colour, b: Colour) -> f64 {
    (0..3).map(|channel| (a[channel] - b[channel]).abs()).fold(0.0, f64::max)
}

/// How transparency is interpreted.
#[derive(Clone, Copy)]
enum Transparency {
    /// The opacity is constant.
    Ignored,
    /// The defect is painted on a transparent layer, so the opacity is the image.
    Layer,
    /// Pixels with less than this opacity are outside the image.
    Margin(f64),
}

struct View<'a> {
    raster: &'a Raster,
    transparency: Transparency,
}

impl<'a> View<'a> {
    fn choose(raster: &'a Raster) -> Result<Self> {
        let (mut min_opacity, mut max_opacity) = (f64::INFINITY, 0.0_f64);
        raster.for_each_run(&mut |run| {
            (min_opacity, max_opacity) =
                (min_opacity.min(run.pixel.opacity), max_opacity.max(run.pixel.opacity));
        });
        if min_opacity >= max_opacity {
            return Ok(Self { raster, transparency: Transparency::Ignored });
        }
        let margin_view = Self { raster, transparency: Transparency::Margin(max_opacity) };
        let opaque = margin_view.collect_statistics();
        let (background, border_fraction) = opaque.find_background();
        let is_grey = background.iter().all(|&level| level == background[0]);
        let is_black_or_white = is_grey && [0.0, max_opacity].contains(&background[0]);
        let transparency = match (
            opaque.colours.len(),
            is_black_or_white || (is_grey && opaque.is_rectangle()),
        ) {
            (1, _) | (_, false) => Transparency::Layer,
            _ if border_fraction >= 0.75 => return Ok(margin_view),
            _ => bail!(
                "the opaque pixels could be the defect, or an image inside a transparent margin; save the mask without transparency"
            ),
        };
        Ok(Self { raster, transparency })
    }

    /// Calls `visit` for each run inside the image.
    fn for_each_run(&self, visit: &mut dyn FnMut(Run)) {
        self.raster.for_each_run(&mut |run| match self.transparency {
            Transparency::Margin(opacity) if run.pixel.opacity < opacity => {}
            Transparency::Layer => {
                visit(Run { pixel: Pixel { colour: [run.pixel.opacity; 3], opacity: 1.0 }, ..run })
            }
            _ => visit(run),
        });
    }

    fn collect_statistics(&self) -> Statistics {
        let mut statistics = Statistics::default();
        let (mut first_row, mut row): (Option<usize>, Vec<Run>) = (None, Vec::new());
        self.for_each_run(&mut |run| {
            statistics.add_run(&run);
            if row.first().is_some_and(|first| first.y != run.y) {
                statistics.add_border(&row, Some(row[0].y) == first_row);
                row.clear();
            }
            first_row.get_or_insert(run.y);
            row.push(run);
        });
        statistics.add_border(&row, true);
        statistics
    }
}

#[derive(Default)]
struct Statistics {
    /// Colours as bit patterns, up to `MAX_COUNTED_COLOURS`.
    colours: HashSet<[u64; 3]>,
    border_counts: HashMap<[u64; 3], usize>,
    /// The minimum and maximum of each channel.
    range: Option<[Colour; 2]>,
    /// The bounding box as `[left, top, right, bottom]`, with exclusive ends.
    bounds: Option<[usize; 4]>,
    pixel_count: usize,
}

impl Statistics {
    fn add_run(&mut self, Run { y, x, pixel }: &Run) {
        if self.colours.len() < MAX_COUNTED_COLOURS {
            self.colours.insert(pixel.colour.map(f64::to_bits));
        }
        let [min, max] = self.range.get_or_insert([pixel.colour; 2]);
        for (channel, &level) in pixel.colour.iter().enumerate() {
            (min[channel], max[channel]) = (min[channel].min(level), max[channel].max(level));
        }
        let [left, top, right, _] = self.bounds.unwrap_or([x.start, *y, x.end, 0]);
        self.bounds = Some([left.min(x.start), top, right.max(x.end), y + 1]);
        self.pixel_count += x.len();
    }

    /// Counts the end pixels of `row`, or all its pixels if it is the top or bottom row.
    fn add_border(&mut self, row: &[Run], is_outer_row: bool) {
        let mut add = |run: &Run, count| {
            *self.border_counts.entry(run.pixel.colour.map(f64::to_bits)).or_default() += count
        };
        [row.first(), row.last()].into_iter().flatten().for_each(|run| add(run, 1));
        row.iter().filter(|_| is_outer_row).for_each(|run| add(run, run.x.len()));
    }

    fn border(&self) -> impl Iterator<Item = (Colour, usize)> {
        self.border_counts.iter().map(|(bits, &count)| (bits.map(f64::from_bits), count))
    }

    /// Returns the most frequent colour on the border, the darker in a tie, and its fraction of the border.
    fn find_background(&self) -> (Colour, f64) {
        let mode = self.border_counts.iter().max_by_key(|&(&bits, &count)| (count, std::cmp::Reverse(bits)));
        let total_count: usize = self.border_counts.values().sum();
        mode.map_or_default(|(bits, &count)| (bits.map(f64::from_bits), count as f64 / total_count as f64))
    }

    /// Returns the distance from the background to the most distant colour.
    fn measure_contrast(&self) -> f64 {
        let background = self.find_background().0;
        self.range
            .into_iter()
            .flatten()
            .map(|extreme| measure_distance(extreme, background))
            .fold(0.0, f64::max)
    }

    fn is_rectangle(&self) -> bool {
        self.bounds
            .is_some_and(|[left, top, right, bottom]| (right - left) * (bottom - top) == self.pixel_count)
    }

    /// Whether the background is one flat colour, or is near zero as in a map of probabilities.
    fn has_saturated_background(&self) -> bool {
        let (background, border_fraction) = self.find_background();
        border_fraction >= 0.25 || measure_distance(background, [0.0; 3]) < 0.1 * self.measure_contrast()
    }

    /// Whether the colours are labels: there are few, or they are nearly consecutive integers on a flat zero.
    fn is_label_image(&self) -> bool {
        let ((background, border_fraction), contrast) = (self.find_background(), self.measure_contrast());
        let are_integers = || self.colours.iter().flatten().all(|&bits| f64::from_bits(bits).fract() == 0.0);
        // An 8-bit image that reaches past half of its range is more likely anti-aliased.
        let is_consecutive =
            contrast <= 2.0 * self.colours.len() as f64 && !(128.0..=255.0).contains(&contrast);
        self.colours.len() <= MAX_FLAT_COLOUR_COUNT
            || (background == [0.0; 3] && border_fraction >= 0.5 && is_consecutive && are_integers())
    }
}

/// Checks that every faint pixel is the anti-aliased edge of a defect, and not a fainter part of it.
fn check_faint_pixels(classes: &[u8], width: usize) -> Result<()> {
    for index in memchr::memchr_iter(FAINT, classes) {
        let (x, y) = (index % width, index / width);
        let columns = x.saturating_sub(EDGE_WIDTH)..width.min(x + EDGE_WIDTH + 1);
        let mut rows =
            classes.chunks_exact(width).take(y + EDGE_WIDTH + 1).skip(y.saturating_sub(EDGE_WIDTH));
        ensure!(
            rows.any(|row| row[columns.clone()].contains(&DEFECT)),
            "the pixel at column {x}, row {y} is faint, and could be defect or background; {THRESHOLD_ADVICE}"
        );
    }
    Ok(())
}

fn list_defect_pixels(classes: &[u8], width: usize) -> Result<Vec<[f64; 2]>> {
    let is_filled = memchr::memchr_iter(DEFECT, classes).count() <= MAX_FILLED_PIXEL_COUNT;
    let mut pixels = Vec::new();
    let mut rows = classes.chunks_exact(width).enumerate().peekable();
    let mut above: Option<&[u8]> = None;
    while let Some((y, row)) = rows.next() {
        let neighbours = above.replace(row).zip(rows.peek().map(|&(_, below)| below)).filter(|_| !is_filled);
        let is_interior = |x: usize| {
            neighbours.is_some_and(|(above, below)| {
                x > 0 && x + 1 < width && [above[x], below[x], row[x - 1], row[x + 1]] == [DEFECT; 4]
            })
        };
        let Some((first, last)) = memchr::memchr(DEFECT, row).zip(memchr::memrchr(DEFECT, row)) else {
            continue;
        };
        reserve(&mut pixels, last - first + 1)?;
        pixels.extend(
            (first..=last).filter(|&x| row[x] == DEFECT && !is_interior(x)).map(|x| [x as f64, y as f64]),
        );
    }
    Ok(pixels)
}
