//! Overlap and IoU, defined once for every kind of shape.

/// The areas or volumes of two shapes and of their intersection, in one unit.
pub(crate) struct OverlapMeasures {
    first: f64,
    second: f64,
    pub intersection: f64,
}

impl OverlapMeasures {
    pub fn new(first: f64, second: f64, intersection: f64) -> Self {
        Self { first, second, intersection: intersection.max(0.0).min(first).min(second) }
    }

    /// Returns the covered fraction of the second shape or, if its measure is 0, `is_contained()` as 0 or 1.
    pub fn overlap(&self, is_contained: impl FnOnce() -> bool) -> f64 {
        if self.second > 0.0 { self.intersection / self.second } else { f64::from(is_contained()) }
    }

    /// Returns the intersection over union or, if both measures are 0, `is_equal` as 0 or 1.
    pub fn iou(&self, is_equal: bool) -> f64 {
        let union = self.first + self.second - self.intersection;
        if union > 0.0 && !is_equal { (self.intersection / union).min(1.0) } else { f64::from(is_equal) }
    }
}
