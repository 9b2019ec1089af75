//! The shape that a sequence grows into at a given size.

use std::cell::OnceCell;

use super::direction_set::DirectionSet;
use super::pattern::{GrowthPattern, PatternBacktest, ShapeError};
use super::sequence::{ShapeSequence, smooth_support};
use crate::error::check_parameter;
use crate::shape::convex_shape::{VERTEX_TOLERANCE, Vector};
use crate::{ConvexShape, Result};

/// The most edges or faces of the last shape whose normals are extrapolated.
const MAX_NORMAL_COUNT: usize = 256;
const MAX_TIP_COUNT: usize = 12;

/// The support in one direction, and its gain per unit gain in mean width.
#[derive(Clone, Debug)]
struct HalfSpace {
    direction: Vector,
    support: f64,
    gain: f64,
}

/// The pattern in which a [`ShapeSequence`] grows. It gives the shape for a size that the caller has forecast.
///
/// Growth in mean width is distributed over directions as it was in the last 1, 2, 4, 8 or all steps, or
/// isotropically; a backtest within the sequence weighs those windows. The result rotates and scales with the input.
///
/// ```
/// use hull::{ConvexShape, ShapeGrowth, ShapeSequence};
///
/// // A triangle whose apex moves along x.
/// let make_triangle = |x: f64| ConvexShape::from_coordinates(&[0.0, -1.0, 0.0, 1.0, x, 0.0], 2);
/// let shapes = [make_triangle(4.0)?, make_triangle(5.0)?, make_triangle(6.0)?];
/// let sequence = ShapeSequence::new(&shapes)?;
/// let widths = sequence.mean_widths();
/// let next = ShapeGrowth::fit(&sequence, 1.0, 0.9)?.extrapolate(2.0 * widths[2] - widths[1])?;
/// assert!(next.iou(&make_triangle(7.0)?) > 0.98);
/// # Ok::<(), hull::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct ShapeGrowth<'a> {
    last: &'a ConvexShape,
    frame: &'a DirectionSet,
    half_spaces: Vec<HalfSpace>,
    /// The position of each local maximum of growth, and its displacement per unit gain in mean width.
    tips: Vec<(Vector, Vector)>,
    mean_width: f64,
    error: ShapeError,
}

impl<'a> ShapeGrowth<'a> {
    /// Fits the pattern. After an abrupt change of direction, only the later shapes count.
    ///
    /// `signal_fraction` is 1 for exact shapes. As it falls to 0, the last shape is smoothed with the earlier ones.
    /// `level` is the fraction of the backtest's errors that [`Self::enclose`] allows for.
    ///
    /// # Errors
    /// If `signal_fraction` or `level` is not from 0 to 1.
    pub fn fit(sequence: &'a ShapeSequence<'a>, signal_fraction: f64, level: f64) -> Result<Self> {
        check_parameter(
            (0.0..=1.0).contains(&signal_fraction),
            "signal_fraction",
            signal_fraction,
            "from 0 to 1",
        )?;
        check_parameter((0.0..=1.0).contains(&level), "level", level, "from 0 to 1")?;
        let backtest = PatternBacktest::new(sequence, signal_fraction);
        let windows = backtest.weigh_windows();
        let model =
            Self::from_windows(sequence, signal_fraction, sequence.find_turn().unwrap_or(0), &windows);
        Ok(Self { error: backtest.estimate_error(&windows, level), ..model })
    }

    /// Returns the last shape of `sequence` after `multiple` times its growth since the first.
    ///
    /// # Errors
    /// If `multiple` is not finite.
    pub fn extrapolate_linearly(sequence: &'a ShapeSequence<'a>, multiple: f64) -> Result<ConvexShape> {
        check_parameter(multiple.is_finite(), "multiple", multiple, "a finite number")?;
        let model = Self::from_windows(sequence, 1.0, 0, &[(usize::MAX, 1.0)]);
        model.extrapolate(
            model.mean_width + multiple * sequence.compute_mean_increase(0, sequence.shapes.len() - 1),
        )
    }

    /// Returns the mean width of the smoothed last shape.
    pub fn mean_width(&self) -> f64 {
        self.mean_width
    }

    /// Returns the shape grown to `mean_width`. It does not shrink below [`Self::mean_width`].
    ///
    /// # Errors
    /// If `mean_width` is not finite.
    pub fn extrapolate(&self, mean_width: f64) -> Result<ConvexShape> {
        check_parameter(mean_width.is_finite(), "mean_width", mean_width, "a finite number")?;
        let growth = (mean_width - self.mean_width).max(0.0);
        let (directions, supports): (Vec<Vector>, Vec<f64>) =
            self.half_spaces.iter().map(|side| (side.direction, side.support + growth * side.gain)).unzip();
        let tips: Vec<Vector> =
            self.tips.iter().map(|(position, velocity)| position + velocity * growth).collect();
        self.last.rebuild(&self.frame.centre, &directions, &supports, &tips)
    }

    /// Scales `shape` along its diameter to `length`. Each end moves in proportion to its distance beyond the last
    /// shape of the sequence.
    ///
    /// # Errors
    /// If `length` is not a positive number.
    pub fn stretch(&self, shape: &ConvexShape, length: f64) -> Result<ConvexShape> {
        check_parameter(length > 0.0 && length.is_finite(), "length", length, "a positive number")?;
        let [from, to] = shape.find_diameter_ends();
        let Some(axis) = (to - from).try_normalize(0.0) else { return Ok(shape.clone()) };
        let [back, front] = [(from, -axis), (to, axis)]
            .map(|(end, outward)| (-self.last.compute_support(&outward, &end)).max(0.0) + 1e-6 * length);
        let fixed_point = from.lerp(&to, back / (back + front));
        let strain = length / (to - from).norm() - 1.0;
        let displace = |vertex: Vector| vertex + axis * (strain * axis.dot(&(vertex - fixed_point)));
        ConvexShape::from_vectors(shape.to_vectors().into_iter().map(displace), shape.dimension())
    }

    /// Returns a shape that contains `shape` and the extrapolation to `mean_width`, is at least `length` long, and
    /// has a margin for the backtest's errors in shape.
    ///
    /// # Errors
    /// If `mean_width` or `length` is not finite.
    pub fn enclose(&self, shape: &ConvexShape, mean_width: f64, length: f64) -> Result<ConvexShape> {
        check_parameter(length.is_finite(), "length", length, "a finite number")?;
        let DirectionSet { centre, directions, .. } = self.frame;
        let growth =
            self.frame.compute_mean_width(&shape.compute_supports(directions, centre)) - self.mean_width;
        let margin = self.error.compute_margin(growth.max(0.0));
        let grown = self.extrapolate(mean_width)?;
        let largest = self.stretch(&grown, grown.length().max(length - 2.0 * margin))?;
        let directions = [directions.clone(), largest.find_main_normals(MAX_NORMAL_COUNT / 4)].concat();
        let supports: Vec<f64> = (largest.compute_supports(&directions, centre).into_iter())
            .zip(shape.compute_supports(&directions, centre))
            .map(|(first, second)| first.max(second) + margin + 10.0 * VERTEX_TOLERANCE * length)
            .collect();
        shape.rebuild(centre, &directions, &supports, &[])
    }

    fn from_windows(
        sequence: &'a ShapeSequence<'a>,
        signal_fraction: f64,
        min_index: usize,
        windows: &[(usize, f64)],
    ) -> Self {
        let ShapeSequence { shapes, frame, supports, .. } = sequence;
        let last = shapes.len() - 1;
        let pattern = GrowthPattern::new(sequence, last, min_index, windows);
        let make_half_space = |direction: Vector, get_support: &dyn Fn(usize) -> f64| HalfSpace {
            direction,
            support: smooth_support(get_support, last, signal_fraction),
            gain: pattern.compute_gain(get_support),
        };
        let mut half_spaces = Vec::from_fn(frame.directions.len(), |k| {
            make_half_space(frame.directions[k], &|i| supports[i][k])
        });
        let mean_width =
            frame.compute_mean_width(&half_spaces.iter().map(|side| side.support).collect::<Vec<_>>());

        // Fixed directions alone would widen a thin shape, so the last shape's normals are added. Those clip a
        // moving tip, which is therefore added back as a point. The vertices of a noisy shape are not tips.
        let measure =
            |direction| make_half_space(direction, &|i| shapes[i].compute_support(&direction, &frame.centre));
        let candidates = if signal_fraction > 0.5 { &half_spaces[..frame.uniform_count] } else { &[] };
        let make_tip = |HalfSpace { direction, support, gain }| {
            let vertex = shapes[last].find_support_point(&direction) - frame.centre;
            (vertex + direction * (support - vertex.dot(&direction)), direction * gain)
        };
        let tips = find_peaks(frame, candidates, &measure).into_iter().map(make_tip).collect();
        let normals = shapes[last].find_main_normals(MAX_NORMAL_COUNT);
        let rows = vec![OnceCell::new(); shapes.len()];
        let get_row = |i: usize| rows[i].get_or_init(|| shapes[i].compute_supports(&normals, &frame.centre));
        half_spaces.extend((0..normals.len()).map(|k| make_half_space(normals[k], &|i| get_row(i)[k])));
        Self { last: &shapes[last], frame, half_spaces, tips, mean_width, error: ShapeError::default() }
    }
}

/// Returns the local maxima of the gain among `candidates`, each refined by a compass search on its direction.
fn find_peaks(
    frame: &DirectionSet,
    candidates: &[HalfSpace],
    measure: &dyn Fn(Vector) -> HalfSpace,
) -> Vec<HalfSpace> {
    let min_cosine = (1.1 * frame.spacing).cos();
    let max_gain = candidates.iter().map(|side| side.gain).fold(0.0, f64::max);
    let is_peak = |side: &&HalfSpace| {
        let dominates =
            |other: &HalfSpace| other.gain > side.gain && other.direction.dot(&side.direction) > min_cosine;
        side.gain > 0.2 * max_gain && !candidates.iter().any(dominates)
    };
    let mut peaks: Vec<&HalfSpace> = candidates.iter().filter(is_peak).collect();
    peaks.sort_by(|a, b| b.gain.total_cmp(&a.gain));
    let refine = |start: &HalfSpace| {
        let mut best = measure(start.direction);
        for angle in (1..=8).map(|halving| frame.spacing / f64::from(1 << halving)) {
            for tangent in frame.find_tangents(&best.direction) {
                let trials =
                    [angle, -angle].map(|angle| measure((best.direction + tangent * angle).normalize()));
                best = trials
                    .into_iter()
                    .fold(best, |best, trial| if trial.gain > best.gain { trial } else { best });
            }
        }
        best
    };
    peaks.into_iter().take(MAX_TIP_COUNT).map(refine).collect()
}
