//! A shape paired with the input indices of its vertices.

use std::ops::Deref;

/// The hull of a point cloud: a shape, and the indices of its vertices in that cloud.
///
/// It dereferences to the shape, which has the measures and comparisons.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Hull<Shape> {
    pub(crate) indices: Vec<usize>,
    pub(crate) shape: Shape,
}

impl<Shape> Hull<Shape> {
    /// The input index of each of the shape's vertices. Among duplicate points, it is the lowest index.
    pub fn indices(&self) -> &[usize] {
        &self.indices
    }

    /// Returns the shape without the indices.
    pub fn into_shape(self) -> Shape {
        self.shape
    }
}

impl<Shape> Deref for Hull<Shape> {
    type Target = Shape;

    fn deref(&self) -> &Shape {
        &self.shape
    }
}
