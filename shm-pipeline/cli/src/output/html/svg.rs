//! Renders a plot as SVG with plotters.

use std::fmt::Write as _;

use anyhow::Result;
use plotters::coord::Shift;
use plotters::element::DashedPathElement;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};
use unicode_width::UnicodeWidthStr;

use super::downsample::{Pixel, downsample_line, downsample_points, merge_spans};
use super::plot::{Mark, Plot, SeriesColour, Shape};
use crate::sanitise::replace_control_characters;

// plotters rounds to integer pixels, so a plot is laid out at twice its displayed size.
const HALF_WIDTH: i32 = 840;
const FULL_WIDTH: i32 = 1736;
const HEIGHT: i32 = 520;
const BAR_ROW_HEIGHT: i32 = 36;
const FONT_SIZE: u32 = 30;
const CHARACTER_WIDTH: i32 = 15;
const LINE_HEIGHT: i32 = 28;
const MARGIN: i32 = 14;
const RIGHT_MARGIN: i32 = 56;
const X_LABELS_HEIGHT: i32 = 76;
const MAX_LABEL_LENGTH: usize = 32;
/// The number of positions that a label may take above its point, and below it.
const LABEL_TIER_COUNT: i32 = 3;

type Canvas<'a> = DrawingArea<SVGBackend<'a>, Shift>;

/// The resolution of the plots on one page. It falls as their number grows, to bound the size of the page.
#[derive(Clone, Copy)]
pub(super) struct Resolution {
    column_width: i32,
    max_point_count: usize,
}

impl Resolution {
    pub fn for_plot_count(count: usize) -> Self {
        Self { column_width: 2 + count as i32 / 30, max_point_count: (2500 / count.max(1)).clamp(16, 500) }
    }
}

pub(super) fn render_svg(plot: &Plot, resolution: Resolution) -> Result<String> {
    let mut svg = String::new();
    let width = if plot.is_full_width { FULL_WIDTH } else { HALF_WIDTH };
    let height = plot
        .row_count
        .map_or(HEIGHT, |count| 3 * MARGIN + X_LABELS_HEIGHT + BAR_ROW_HEIGHT * count.max(4) as i32);
    let backend = SVGBackend::with_string(&mut svg, (width as u32, height as u32));
    let cell_paths = draw_plot(plot, resolution, &backend.into_drawing_area())?;
    // plotters writes an element for each rectangle, which is too large for a map.
    svg.insert_str(svg.find('>').map_or(0, |index| index + 1), &cell_paths);
    Ok(svg)
}

/// Draws `plot` on `canvas`, except for its cells, whose SVG paths it returns.
fn draw_plot(plot: &Plot, resolution: Resolution, canvas: &Canvas) -> Result<String> {
    let (width, height) = (canvas.dim_in_pixel().0 as i32, canvas.dim_in_pixel().1 as i32);
    let (tick_counts, max_tick_length) =
        if plot.is_full_width { ([12, 7], MAX_LABEL_LENGTH) } else { ([7, 7], 16) };
    let mut ranges = [0, 1].map(|axis| {
        plot.axes[axis]
            .compute_range(if axis == 1 && plot.row_count.is_some() { 0.0 } else { plot.margin }, |include| {
                plot.marks.iter().for_each(|mark| mark.shape.visit_coordinates(axis, include))
            })
    });
    let measure_label_width = |range| {
        let max_label_length =
            plot.axes[1].build_scale(range, 7).ticks.iter().map(|(_, text)| text.width()).max().unwrap_or(0);
        52 + CHARACTER_WIDTH * max_label_length.min(max_tick_length) as i32
    };
    let area_size = |left: i32| [width - MARGIN - RIGHT_MARGIN - left, height - 2 * MARGIN - X_LABELS_HEIGHT];
    let mut left = measure_label_width(ranges[1]);
    if plot.has_equal_scales {
        // Widening a range can lengthen its labels, which narrows the plotting area.
        left = left.max(measure_label_width(equalise_scales(ranges, area_size(left))[1]));
        ranges = equalise_scales(ranges, area_size(left));
    }
    let [x, y] = [0, 1].map(|axis| plot.axes[axis].build_scale(ranges[axis], tick_counts[axis]));
    let mut chart = ChartBuilder::on(canvas)
        .margin(MARGIN)
        .margin_right(RIGHT_MARGIN)
        .x_label_area_size(X_LABELS_HEIGHT)
        .y_label_area_size(left)
        .build_cartesian_2d(x.clone(), y.clone())?;
    chart
        .configure_mesh()
        .bold_line_style(BLACK.mix(0.09))
        .axis_style(RGBColor(120, 120, 120))
        .label_style(("sans-serif", FONT_SIZE))
        .set_all_tick_mark_size(6)
        .x_label_formatter(&|&tick| truncate_text(&x.get_tick_label(tick), 16))
        .y_label_formatter(&|&tick| truncate_text(&y.get_tick_label(tick), max_tick_length))
        .x_desc(truncate_text(&x.label, 50))
        .y_desc(truncate_text(&y.label, 34))
        .draw()?;

    let (columns, rows) = chart.plotting_area().get_pixel_range();
    let to_pixel = |[x, y]: [f64; 2]| (!x.is_nan() && !y.is_nan()).then(|| chart.backend_coord(&(x, y)));
    let mut renderer = MarkRenderer {
        canvas,
        to_pixel: &to_pixel,
        resolution,
        frame: [(columns.start, rows.start), (columns.end, rows.end)],
        label_boxes: Vec::new(),
        cell_paths: String::new(),
    };
    plot.marks.iter().try_for_each(|mark| renderer.draw_mark(mark))?;
    canvas.present()?;
    Ok(renderer.cell_paths)
}

/// Widens one range so that a unit takes as many pixels along both axes.
fn equalise_scales(ranges: [[f64; 2]; 2], area_size: [i32; 2]) -> [[f64; 2]; 2] {
    let per_pixel = [0, 1].map(|axis| (ranges[axis][1] - ranges[axis][0]) / f64::from(area_size[axis]));
    [0, 1].map(|axis| {
        let half = per_pixel[0].max(per_pixel[1]) * f64::from(area_size[axis]) / 2.0;
        let middle = ranges[axis][0].midpoint(ranges[axis][1]);
        [middle - half, middle + half]
    })
}

fn truncate_text(text: &str, max_length: usize) -> String {
    let text = replace_control_characters(text);
    if text.chars().count() <= max_length {
        text
    } else {
        text.chars().take(max_length - 1).chain(['…']).collect()
    }
}

fn to_plotters_colour(colour: SeriesColour) -> RGBColor {
    let [red, green, blue] = colour.to_rgb();
    RGBColor(red, green, blue)
}

struct MarkRenderer<'a, 'b> {
    canvas: &'a Canvas<'b>,
    to_pixel: &'a dyn Fn([f64; 2]) -> Option<Pixel>,
    resolution: Resolution,
    /// The top left and bottom right of the plotting area.
    frame: [Pixel; 2],
    /// The bounding boxes of the labels drawn so far.
    label_boxes: Vec<[Pixel; 2]>,
    cell_paths: String,
}

impl MarkRenderer<'_, '_> {
    fn draw_mark(&mut self, Mark { shape, colour, .. }: &Mark) -> Result<()> {
        let (canvas, to_pixel, width) = (self.canvas, self.to_pixel, self.resolution.column_width);
        let [(left, top), (right, bottom)] = self.frame;
        let tint = to_plotters_colour(*colour).mix(0.2).filled();
        match shape {
            Shape::Line { points, is_dashed } => {
                for segment in downsample_line(points.iter().map(|&point| to_pixel(point)), width) {
                    self.draw_line(segment, *colour, *is_dashed)?;
                }
            }
            Shape::Points(points) => {
                let pixels = downsample_points(
                    points.iter().filter_map(|&point| to_pixel(point)),
                    self.resolution.max_point_count,
                );
                let size = if pixels.len() > 150 { 4 } else { 6 };
                pixels.into_iter().try_for_each(|pixel| self.draw_marker(pixel, *colour, size))?;
            }
            Shape::Band(steps) => {
                let is_complete = |step: &[f64; 3]| step.iter().all(|value| !value.is_nan());
                let side = |bound: usize| {
                    downsample_line(
                        steps
                            .iter()
                            .map(|step| to_pixel([step[0], step[bound]]).filter(|_| is_complete(step))),
                        width,
                    )
                };
                for (mut ring, upper) in side(1).into_iter().zip(side(2)) {
                    ring.extend(upper.into_iter().rev());
                    canvas.draw(&Polygon::new(ring, tint))?;
                }
            }
            Shape::Region(ring) => {
                let mut ring: Vec<Pixel> = ring.iter().filter_map(|&point| to_pixel(point)).collect();
                ring.dedup();
                canvas.draw(&Polygon::new(ring.clone(), tint))?;
                ring.extend(ring.first().copied());
                self.draw_line(ring, *colour, false)?;
            }
            Shape::Rule { axis, value } => {
                let (x, y) = to_pixel([*value; 2]).unwrap_or_default();
                let ends = if *axis == 0 { [(x, top), (x, bottom)] } else { [(left, y), (right, y)] };
                self.draw_line(ends.to_vec(), *colour, true)?;
            }
            Shape::Spans(spans) => {
                let columns = spans
                    .iter()
                    .filter_map(|&[from, to]| Some([to_pixel([from; 2])?.0, to_pixel([to; 2])?.0]));
                for [from, to] in merge_spans(columns, 2 * width) {
                    canvas.draw(&Rectangle::new([(from, top), (to, bottom)], tint))?;
                }
            }
            Shape::Label { position, text, is_fixed: true } => {
                let style =
                    TextStyle::from(("sans-serif", FONT_SIZE)).pos(Pos::new(HPos::Left, VPos::Center));
                canvas.draw(&Text::new(text.as_str(), to_pixel(*position).unwrap_or((left, top)), style))?;
            }
            Shape::Label { position, text, .. } => to_pixel(*position)
                .map_or(Ok(()), |pixel| self.draw_label(pixel, &truncate_text(text, MAX_LABEL_LENGTH)))?,
            Shape::Cells(cells) => self.add_cell_path(cells, *colour)?,
        }
        Ok(())
    }

    fn draw_line(&self, segment: Vec<Pixel>, colour: SeriesColour, is_dashed: bool) -> Result<()> {
        let is_thin = segment.len() > 150 || colour == SeriesColour::Faint;
        let style = to_plotters_colour(colour).stroke_width(if is_thin { 2 } else { 3 });
        Ok(match segment[..] {
            [pixel] => self.canvas.draw(&Circle::new(pixel, 3, style.filled())),
            _ if is_dashed => {
                // Each dash is an SVG element, so a coarser resolution uses longer dashes.
                let (dash_length, gap_length) =
                    (6 * self.resolution.column_width, 4 * self.resolution.column_width);
                self.canvas.draw(&DashedPathElement::new(
                    segment,
                    dash_length,
                    gap_length,
                    to_plotters_colour(colour).stroke_width(3),
                ))
            }
            _ => self.canvas.draw(&PathElement::new(segment, style)),
        }?)
    }

    fn draw_marker(&self, pixel: Pixel, colour: SeriesColour, size: i32) -> Result<()> {
        Ok(match colour {
            SeriesColour::Alarm => {
                self.canvas.draw(&TriangleMarker::new(pixel, size + 4, to_plotters_colour(colour).filled()))
            }
            SeriesColour::Caution => {
                self.canvas.draw(&Cross::new(pixel, size, to_plotters_colour(colour).stroke_width(3)))
            }
            _ => self.canvas.draw(&Circle::new(pixel, size, to_plotters_colour(colour).filled())),
        }?)
    }

    /// Draws `text` at the nearest position above or below the pixel that overlaps no earlier label.
    fn draw_label(&mut self, (x, y): Pixel, text: &str) -> Result<()> {
        let half = (CHARACTER_WIDTH + 1) * text.width() as i32 / 2 + 7;
        let [(left, top), (right, bottom)] = self.frame;
        let centre = x.max(left + half).min(right + RIGHT_MARGIN - half);
        for tier in 0..LABEL_TIER_COUNT {
            let distance = 12 + tier * (LINE_HEIGHT + 4);
            for (upper, edge) in [(y - distance - LINE_HEIGHT, y - distance), (y + distance, y + distance)] {
                let [from, to] = [(centre - half, upper), (centre + half, upper + LINE_HEIGHT)];
                let overlaps = |[a, b]: &[Pixel; 2]| from.0 < b.0 && a.0 < to.0 && from.1 < b.1 && a.1 < to.1;
                if from.1 < top - MARGIN || to.1 > bottom || self.label_boxes.iter().any(overlaps) {
                    continue;
                }
                self.label_boxes.push([from, to]);
                if tier > 0 {
                    self.draw_line(
                        vec![(x, y + 8 * (edge - y).signum()), (x, edge)],
                        SeriesColour::Faint,
                        false,
                    )?;
                }
                let style =
                    TextStyle::from(("sans-serif", FONT_SIZE)).pos(Pos::new(HPos::Center, VPos::Center));
                return Ok(self.canvas.draw(&Text::new(text, (centre, upper + LINE_HEIGHT / 2), style))?);
            }
        }
        Ok(())
    }

    /// Adds one SVG path that holds all of `cells`.
    fn add_cell_path(&mut self, cells: &[[[f64; 2]; 2]], colour: SeriesColour) -> std::fmt::Result {
        let [red, green, blue] = colour.to_rgb();
        write!(
            self.cell_paths,
            r##"<path shape-rendering="crispEdges" fill="#{red:02x}{green:02x}{blue:02x}" d=""##
        )?;
        for corners in cells {
            if let [Some((left, top)), Some((right, bottom))] = corners.map(self.to_pixel) {
                write!(self.cell_paths, "M{left} {top}H{right}V{bottom}H{left}z")?;
            }
        }
        write!(self.cell_paths, r#""/>"#)
    }
}
