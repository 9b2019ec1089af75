//! Local coordinates, in which measures neither overflow nor lose precision to a distant origin.

use crate::kernel::input::{Coordinate, widen};
use crate::kernel::vector::{add, bounds, max_by_axis, max_norm, min_by_axis, scale, sub};

/// A translation to a point of the shape, and a scaling by a power of two that brings coordinates near 1.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Frame<const D: usize> {
    origin: [f64; D],
    inverse_scale: f64,
    scale_factor: f64,
}

impl<const D: usize> Frame<D> {
    /// Returns a frame without translation, for coordinates up to `max_coordinate`. The scaling is exact, so it
    /// preserves ties.
    pub fn scaling(max_coordinate: f64) -> Self {
        let scale_factor =
            f64::from_bits(max_coordinate.clamp(1e-300, 1e300).to_bits() & f64::INFINITY.to_bits());
        Self { origin: [0.0; D], inverse_scale: 1.0 / scale_factor, scale_factor }
    }

    /// Returns the frame for several non-empty `clouds`, with its origin at the first point of the first.
    pub fn enclosing<T: Coordinate>(clouds: &[&[[T; D]]]) -> Self {
        Self::scaling(Self::max_abs_coordinate(clouds)).centred_on(widen(clouds[0][0]))
    }

    #[inline(never)]
    pub fn max_abs_coordinate<T: Coordinate>(clouds: &[&[[T; D]]]) -> f64 {
        let mut max_value = 0.0;
        for cloud in clouds {
            let [low, high] = bounds(cloud);
            max_value = max_norm([max_value, max_norm(low), max_norm(high)]);
        }
        max_value
    }

    pub fn centred_on(self, origin: [f64; D]) -> Self {
        Self { origin: scale(origin, self.inverse_scale), ..self }
    }

    #[inline(always)]
    pub fn to_local<T: Coordinate>(self, point: [T; D]) -> [f64; D] {
        sub(scale(widen(point), self.inverse_scale), self.origin)
    }

    #[inline(never)]
    pub fn to_local_points<T: Coordinate>(self, points: &[[T; D]]) -> Vec<[f64; D]> {
        points.iter().map(|&p| self.to_local(p)).collect()
    }

    pub fn to_global(self, point: [f64; D]) -> [f64; D] {
        min_by_axis(
            [f64::MAX; D],
            max_by_axis([f64::MIN; D], scale(add(point, self.origin), self.scale_factor)),
        )
    }

    pub fn to_local_length(self, length: f64) -> f64 {
        length * self.inverse_scale
    }

    pub fn to_global_length(self, local: f64) -> f64 {
        local * self.scale_factor
    }

    pub fn to_global_area(self, local: f64) -> f64 {
        local * self.scale_factor * self.scale_factor
    }

    pub fn to_global_volume(self, local: f64) -> f64 {
        self.to_global_area(local) * self.scale_factor
    }
}
