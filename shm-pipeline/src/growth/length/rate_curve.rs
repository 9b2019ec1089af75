//! The dependence of the growth rate on size, and the coordinate in which growth is linear.

use std::rc::Rc;

/// A rate `g(a)` that is a power law between knots. The outer segments extend to 0 and to infinity.
#[derive(Clone, Debug)]
pub(super) struct RateCurve {
    segments: Rc<[Segment]>,
    /// The index of the segment that holds size 1.
    origin: usize,
}

#[derive(Clone, Copy, Debug)]
struct Segment {
    log_size: f64,
    log_rate: f64,
    power: f64,
    /// `a / g(a)` at the segment's start.
    time_scale: f64,
    coordinate: f64,
}

impl Segment {
    fn integrate(&self, log_size: f64) -> f64 {
        let (distance, power) = (log_size - self.log_size, 1.0 - self.power);
        self.time_scale
            * if power.abs() < 1e-6 { distance } else { ((power * distance).min(200.0).exp() - 1.0) / power }
    }
}

impl RateCurve {
    /// Interpolates at least two `[ln a, ln g]` knots, in increasing order of size.
    pub fn new(knots: &[[f64; 2]]) -> Self {
        let make_segment = |&[[log_size, log_rate], next]: &[[f64; 2]; 2]| {
            let power = (next[1] - log_rate) / (next[0] - log_size);
            Segment { log_size, log_rate, power, time_scale: (log_size - log_rate).exp(), coordinate: 0.0 }
        };
        let mut segments: Vec<Segment> = knots.array_windows().map(make_segment).collect();
        // The sums start near size 1, where the forecast needs their precision.
        let origin = segments[1..].partition_point(|segment| segment.log_size <= 0.0);
        for index in origin + 1..segments.len() {
            segments[index].coordinate =
                segments[index - 1].coordinate + segments[index - 1].integrate(knots[index][0]);
        }
        for index in (0..origin).rev() {
            segments[index].coordinate =
                segments[index + 1].coordinate - segments[index].integrate(knots[index + 1][0]);
        }
        Self { segments: segments.into(), origin }
    }

    /// Returns `g(a) = a^power`.
    pub fn from_power(power: f64) -> Self {
        Self::new(&[[0.0, 0.0], [1.0, power]])
    }

    /// Returns the curve that follows `knots` within their range, and the slopes of `self` outside it.
    pub fn splice(&self, knots: &[[f64; 2]]) -> Self {
        let (first, last) = (knots[0], knots[knots.len() - 1]);
        let shift = |anchor: [f64; 2], log_size: f64| {
            [log_size, anchor[1] + self.compute_log_rate(log_size) - self.compute_log_rate(anchor[0])]
        };
        let starts = self.segments.iter().map(|segment| segment.log_size);
        let above = starts.filter(|&start| start > last[0] + 1e-6);
        let end = self.segments[self.segments.len() - 1].log_size.max(last[0]) + 0.01;
        let tail = above.chain([end]).map(|log_size| shift(last, log_size));
        Self::new(
            &[shift(first, first[0] - 0.5)]
                .into_iter()
                .chain(knots.iter().copied())
                .chain(tail)
                .collect::<Vec<_>>(),
        )
    }

    pub fn compute_log_rate(&self, log_size: f64) -> f64 {
        let segment = &self.segments[self.find_segment(log_size)];
        segment.log_rate + segment.power * (log_size - segment.log_size)
    }

    /// Returns `z = ∫ da / g(a)`, from an origin near size 1.
    pub fn compute_coordinate(&self, log_size: f64) -> f64 {
        let segment = &self.segments[self.find_segment(log_size)];
        segment.coordinate + segment.integrate(log_size)
    }

    /// Returns the difference in the coordinate between two log sizes.
    pub fn compute_distance(&self, [from, to]: [f64; 2]) -> f64 {
        self.compute_coordinate(to) - self.compute_coordinate(from)
    }

    /// Searches linearly from `origin`, since most sizes are within a few segments of it.
    fn find_segment(&self, log_size: f64) -> usize {
        let (below, above) = self.segments[1..].split_at(self.origin);
        self.origin + above.iter().take_while(|segment| segment.log_size <= log_size).count()
            - below.iter().rev().take_while(|segment| segment.log_size > log_size).count()
    }
}
