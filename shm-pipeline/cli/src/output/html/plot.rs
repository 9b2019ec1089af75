//! The content of a plot, independent of its rendering.

use super::axis::Axis;
use crate::output::number_format::format_number;

/// The maximum number of rows in a [bar chart](Plot::with_rows).
pub const MAX_BAR_COUNT: usize = 24;
/// The number of shades in a heat map, for each sign.
const SHADE_COUNT: u8 = 8;

/// A colour by its meaning, from the palette of Okabe and Ito, which colour-blind readers can tell apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SeriesColour {
    /// The data: blue.
    Data,
    /// Baselines, history and comparisons: grey.
    Muted,
    /// Alarms and cracks: vermilion. Its points are triangles, so that they also stand out in print.
    Alarm,
    /// Faults and what could not be assessed: amber. Its points are crosses.
    Caution,
    /// Limits: black.
    Limit,
    /// A second series, or a forecast: green.
    Second,
    /// A third series: purple.
    Third,
    /// Context behind the data: light grey.
    Faint,
    /// A cell of a map, by its red, green and blue.
    Shade([u8; 3]),
}

impl SeriesColour {
    pub(super) fn to_rgb(self) -> [u8; 3] {
        match self {
            Self::Data => [0, 114, 178],
            Self::Muted => [140, 140, 140],
            Self::Alarm => [213, 94, 0],
            Self::Caution => [230, 159, 0],
            Self::Limit => [30, 30, 30],
            Self::Second => [0, 158, 115],
            Self::Third => [204, 121, 167],
            Self::Faint => [196, 196, 196],
            Self::Shade(rgb) => rgb,
        }
    }
}

pub(super) enum Shape {
    Line {
        points: Vec<[f64; 2]>,
        is_dashed: bool,
    },
    Points(Vec<[f64; 2]>),
    /// `[x, low, high]`.
    Band(Vec<[f64; 3]>),
    Region(Vec<[f64; 2]>),
    /// A dashed line across the plot, where coordinate `axis` has the value.
    Rule {
        axis: usize,
        value: f64,
    },
    Spans(Vec<[f64; 2]>),
    Label {
        position: [f64; 2],
        text: String,
        /// It starts at `position`, and is drawn whatever it overlaps.
        is_fixed: bool,
    },
    /// Opaque rectangles behind the other marks, each given by two opposite corners.
    Cells(Vec<[[f64; 2]; 2]>),
}

pub(super) struct Mark {
    pub shape: Shape,
    pub colour: SeriesColour,
    /// Its entry in the legend. Empty and repeated names get none.
    pub name: String,
}

/// A plot. Marks are drawn in the order given, and the axes cover them all. A NaN breaks a line.
///
/// Pass all the data: rendering downsamples it and preserves peaks.
pub struct Plot {
    pub(super) title: String,
    pub(super) caption: String,
    pub(super) axes: [Axis; 2],
    pub(super) marks: Vec<Mark>,
    pub(super) has_equal_scales: bool,
    pub(super) is_full_width: bool,
    /// The number of rows of a bar chart, which sets its height.
    pub(super) row_count: Option<usize>,
    /// The fraction by which each axis extends beyond the marks.
    pub(super) margin: f64,
}

impl Plot {
    /// Creates an empty plot.
    pub fn new(title: &str, x: Axis, y: Axis) -> Self {
        Self {
            title: title.to_owned(),
            caption: String::new(),
            axes: [x, y],
            marks: Vec::new(),
            has_equal_scales: false,
            is_full_width: false,
            row_count: None,
            margin: 0.04,
        }
    }

    /// Creates a bar chart of full width. The row of `names[index]` lies at y = `index`, the first at the top.
    pub fn with_rows(title: &str, x: Axis, names: Vec<String>) -> Self {
        let row_count = names.len();
        let ticks = names.into_iter().enumerate().map(|(index, name)| (index as f64, name)).collect();
        let y = Axis::new("").named_ticks(ticks).covering(-0.5, row_count as f64 - 0.5).reversed();
        Self { row_count: Some(row_count), ..Self::new(title, x, y).full_width() }
    }

    /// Makes the plot as wide as the page.
    pub fn full_width(self) -> Self {
        Self { is_full_width: true, ..self }
    }

    /// Ends the axes at the marks, as for a map.
    pub fn without_margin(self) -> Self {
        Self { margin: 0.0, ..self }
    }

    /// Sets the caption.
    pub fn caption(self, text: &str) -> Self {
        Self { caption: text.to_owned(), ..self }
    }

    /// Gives both axes the same scale.
    pub fn equal_scales(self) -> Self {
        Self { has_equal_scales: true, ..self }
    }

    /// Adds a line through `points`. To close it, repeat the first point.
    pub fn line(self, name: &str, colour: SeriesColour, points: Vec<[f64; 2]>) -> Self {
        self.add_mark(name, colour, Shape::Line { points, is_dashed: false })
    }

    /// Adds a dashed line through `points`.
    pub fn dashed_line(self, name: &str, colour: SeriesColour, points: Vec<[f64; 2]>) -> Self {
        self.add_mark(name, colour, Shape::Line { points, is_dashed: true })
    }

    /// Adds a marker at each point.
    pub fn points(self, name: &str, colour: SeriesColour, points: Vec<[f64; 2]>) -> Self {
        self.add_mark(name, colour, Shape::Points(points))
    }

    /// Adds a tinted band through `[x, low, high]`, in order of x. An infinite bound reaches the edge.
    pub fn band(self, name: &str, colour: SeriesColour, steps: Vec<[f64; 3]>) -> Self {
        self.add_mark(name, colour, Shape::Band(steps))
    }

    /// Adds a tinted polygon with its outline: a shape, or a histogram's bars.
    pub fn region(self, name: &str, colour: SeriesColour, ring: Vec<[f64; 2]>) -> Self {
        self.add_mark(name, colour, Shape::Region(ring))
    }

    /// Adds a tinted rectangle with its outline. An infinite bound reaches the edge.
    pub fn rectangle(
        self,
        name: &str,
        colour: SeriesColour,
        [left, right]: [f64; 2],
        [low, high]: [f64; 2],
    ) -> Self {
        self.region(name, colour, vec![[left, low], [right, low], [right, high], [left, high]])
    }

    /// Adds a bar over the x range `span`, in `row` of a [bar chart](Self::with_rows).
    pub fn bar(self, name: &str, colour: SeriesColour, row: usize, span: [f64; 2]) -> Self {
        self.rectangle(name, colour, span, [row as f64 - 0.32, row as f64 + 0.32])
    }

    /// Adds a tinted circle, which is round when the plot has [equal scales](Self::equal_scales).
    pub fn circle(self, name: &str, colour: SeriesColour, [x, y]: [f64; 2], radius: f64) -> Self {
        let angles = (0..48).map(|step| f64::from(step) * std::f64::consts::TAU / 48.0);
        self.region(
            name,
            colour,
            angles.map(|angle| [x + radius * angle.cos(), y + radius * angle.sin()]).collect(),
        )
    }

    /// Adds a dashed horizontal line at `y`, unless `y` is NaN.
    pub fn horizontal_line(self, name: &str, colour: SeriesColour, y: f64) -> Self {
        self.add_mark(name, colour, Shape::Rule { axis: 1, value: y })
    }

    /// Adds a dashed vertical line at `x`, unless `x` is NaN.
    pub fn vertical_line(self, name: &str, colour: SeriesColour, x: f64) -> Self {
        self.add_mark(name, colour, Shape::Rule { axis: 0, value: x })
    }

    /// Adds tinted ranges `[from, to]` of the x axis.
    pub fn spans(self, name: &str, colour: SeriesColour, spans: Vec<[f64; 2]>) -> Self {
        self.add_mark(name, colour, Shape::Spans(spans))
    }

    /// Adds `text` beside `position`. A label that would overlap an earlier one is omitted.
    pub fn label(self, position: [f64; 2], text: &str) -> Self {
        self.add_mark(
            "",
            SeriesColour::Limit,
            Shape::Label { position, text: text.to_owned(), is_fixed: false },
        )
    }

    /// Adds `text` starting at `position`, as in an empty row of a bar chart.
    pub fn note(self, position: [f64; 2], text: &str) -> Self {
        self.add_mark(
            "",
            SeriesColour::Limit,
            Shape::Label { position, text: text.to_owned(), is_fixed: true },
        )
    }

    /// Adds opaque rectangles, each given by two opposite corners. They keep their legend entry if there are none.
    pub fn cells(self, name: &str, colour: SeriesColour, corners: Vec<[[f64; 2]; 2]>) -> Self {
        self.add_mark(name, colour, Shape::Cells(corners))
    }

    /// Adds a row-major matrix of signed values, with cell `(row, column)` centred on x = column, y = row.
    pub fn heat_map(mut self, values: &[f64], column_count: usize) -> Self {
        let max_magnitude = values.iter().fold(0.0, |max_magnitude, value| value.abs().max(max_magnitude));
        let column_count = column_count.max(1);
        for (sign, word, colour) in
            [(1.0, "increase", SeriesColour::Alarm), (-1.0, "decrease", SeriesColour::Data)]
        {
            for shade in 1..=SHADE_COUNT {
                let mut corners = Vec::new();
                for (index, value) in values.iter().enumerate() {
                    if (sign * value / max_magnitude * f64::from(SHADE_COUNT)).round() == f64::from(shade) {
                        let [x, y] =
                            [index % column_count, index / column_count].map(|position| position as f64);
                        corners.push([[x - 0.5, y - 0.5], [x + 0.5, y + 0.5]]);
                    }
                }
                let fraction = f64::from(shade) / f64::from(SHADE_COUNT);
                let rgb = colour.to_rgb().map(|channel| (255.0 - fraction * f64::from(255 - channel)) as u8);
                let name =
                    (shade == SHADE_COUNT).then(|| format!("{word} of {}", format_number(max_magnitude)));
                self = self.cells(&name.unwrap_or_default(), SeriesColour::Shade(rgb), corners);
            }
        }
        let [x, y] = self.axes;
        let ends = [column_count, values.len() / column_count].map(|count| count as f64 - 0.5);
        Self { axes: [x.covering(-0.5, ends[0]), y.covering(-0.5, ends[1])], margin: 0.0, ..self }
    }

    fn add_mark(mut self, name: &str, colour: SeriesColour, shape: Shape) -> Self {
        let is_empty = match &shape {
            Shape::Line { points, .. }
            | Shape::Points(points)
            | Shape::Region(points)
            | Shape::Spans(points) => points.is_empty(),
            Shape::Band(steps) => steps.is_empty(),
            Shape::Rule { value, .. } => !value.is_finite(),
            Shape::Label { .. } | Shape::Cells(_) => false,
        };
        self.marks.extend((!is_empty).then(|| Mark { shape, colour, name: name.to_owned() }));
        self
    }
}

impl Shape {
    /// Calls `visit` with each coordinate of the shape along `axis`.
    pub fn visit_coordinates(&self, axis: usize, visit: &mut dyn FnMut(f64)) {
        match self {
            Self::Line { points, .. } | Self::Points(points) | Self::Region(points) => {
                points.iter().for_each(|point| visit(point[axis]));
            }
            Self::Band(steps) => {
                steps.iter().flat_map(|step| &step[axis..=2 * axis]).for_each(|&value| visit(value))
            }
            Self::Rule { axis: rule_axis, value } if *rule_axis == axis => visit(*value),
            Self::Spans(spans) if axis == 0 => spans.as_flattened().iter().for_each(|&value| visit(value)),
            Self::Label { position, .. } => visit(position[axis]),
            Self::Cells(cells) => cells.as_flattened().iter().for_each(|corner| visit(corner[axis])),
            _ => {}
        }
    }
}
