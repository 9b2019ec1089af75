//! One interface to convex shapes in 2-D and 3-D.

use crate::error::check_parameter;
use crate::kernel::bucket_sort::argsort;
use crate::{ConvexPolygon, ConvexPolyhedron, Result, convex_hull, convex_hull_3d};

/// Vertices closer than this fraction of a rebuilt shape's radius are merged.
pub(crate) const VERTEX_TOLERANCE: f64 = 1e-6;

/// A point or direction. In 2-D its third coordinate is 0.
pub(crate) type Vector = nalgebra::Vector3<f64>;

pub(crate) fn to_vector(coordinates: &[f64]) -> Vector {
    Vector::from_fn(|axis, _| coordinates.get(axis).copied().unwrap_or(0.0))
}

pub(crate) fn sort_by_decreasing_norm(vectors: &[Vector]) -> Vec<Vector> {
    let negated_norms: Vec<f64> = vectors.iter().map(|vector| -vector.norm()).collect();
    argsort(&negated_norms).iter().map(|&index| vectors[index]).collect()
}

fn to_array<const D: usize>(vector: &Vector) -> [f64; D] {
    std::array::from_fn(|axis| vector[axis])
}

/// A convex shape whose dimension is chosen at run time.
///
/// Its methods take and return points with three coordinates; in 2-D the third is 0.
///
/// ```
/// let shape = hull::ConvexShape::from_coordinates(&[0.0, 0.0, 4.0, 0.0, 0.0, 3.0], 2)?;
/// assert_eq!((shape.length(), shape.content(), shape.extent([0.0, 1.0, 0.0])), (5.0, 6.0, 3.0));
/// # Ok::<(), hull::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub enum ConvexShape {
    /// In 2-D.
    Flat(ConvexPolygon),
    /// In 3-D.
    Solid(ConvexPolyhedron),
}

/// Evaluates one expression on either variant of a [`ConvexShape`].
macro_rules! dispatch {
    ($shape:expr, $inner:ident => $value:expr) => {
        match $shape {
            ConvexShape::Flat($inner) => $value,
            ConvexShape::Solid($inner) => $value,
        }
    };
}

impl ConvexShape {
    /// Returns the convex hull of points that have `dimension` consecutive coordinates each.
    ///
    /// # Errors
    /// If `dimension` is not 2 or 3 or does not divide the number of coordinates, and as [`convex_hull`].
    pub fn from_coordinates(coordinates: &[f64], dimension: usize) -> Result<Self> {
        check_parameter(matches!(dimension, 2 | 3), "dimension", dimension as f64, "2 or 3")?;
        let count = coordinates.len();
        check_parameter(
            count.is_multiple_of(dimension),
            "the coordinate count",
            count as f64,
            "a multiple of dimension",
        )?;
        Ok(if dimension == 2 {
            Self::Flat(convex_hull(coordinates.as_chunks().0)?.into_shape())
        } else {
            Self::Solid(convex_hull_3d(coordinates.as_chunks().0)?.into_shape())
        })
    }

    /// Returns the convex hull of the first `dimension` coordinates of `points`.
    ///
    /// # Errors
    /// As [`Self::from_coordinates`].
    pub fn from_points(points: &[[f64; 3]], dimension: usize) -> Result<Self> {
        let coordinates = points.iter().flat_map(|point| point.iter().copied().take(dimension));
        Self::from_coordinates(&coordinates.collect::<Vec<_>>(), dimension)
    }

    /// Returns 2 or 3.
    pub fn dimension(&self) -> usize {
        if matches!(self, Self::Flat(_)) { 2 } else { 3 }
    }

    /// Returns the 2 or 3 coordinates of each vertex. In 2-D the vertices run counter-clockwise.
    pub fn vertices(&self) -> Vec<&[f64]> {
        dispatch!(self, shape => shape.vertices().iter().map(|vertex| &vertex[..]).collect())
    }

    /// Returns the vertices with three coordinates each.
    pub fn to_points(&self) -> Vec<[f64; 3]> {
        self.to_vectors().iter().map(to_array).collect()
    }

    /// Returns the diameter, the greatest distance between two points of the shape.
    pub fn length(&self) -> f64 {
        dispatch!(self, shape => shape.diameter())
    }

    /// Returns the ends of the diameter.
    pub fn farthest_pair(&self) -> [[f64; 3]; 2] {
        self.find_diameter_ends().map(Into::into)
    }

    /// Returns the area; in 3-D, that of the surface.
    pub fn area(&self) -> f64 {
        match self {
            Self::Flat(shape) => shape.area(),
            Self::Solid(shape) => shape.surface_area(),
        }
    }

    /// Returns the area in 2-D and the volume in 3-D.
    pub fn content(&self) -> f64 {
        match self {
            Self::Flat(shape) => shape.area(),
            Self::Solid(shape) => shape.volume(),
        }
    }

    /// Returns the intersection over union, from 0 to 1. It is 0 if the dimensions differ.
    pub fn iou(&self, other: &Self) -> f64 {
        match (self, other) {
            (Self::Flat(first), Self::Flat(second)) => first.iou(second),
            (Self::Solid(first), Self::Solid(second)) => first.iou(second),
            _ => 0.0,
        }
    }

    /// Returns the fraction of `other` that this shape covers. It is 0 if the dimensions differ.
    pub fn overlap(&self, other: &Self) -> f64 {
        match (self, other) {
            (Self::Flat(first), Self::Flat(second)) => first.overlap(second),
            (Self::Solid(first), Self::Solid(second)) => first.overlap(second),
            _ => 0.0,
        }
    }

    /// Returns whether every vertex of `other` lies in this shape.
    pub fn contains_shape(&self, other: &Self) -> bool {
        other.to_vectors().iter().all(|vertex| dispatch!(self, shape => shape.contains(to_array(vertex))))
    }

    /// Returns the largest dot product of `direction` with a point of the shape.
    pub fn support(&self, direction: [f64; 3]) -> f64 {
        self.compute_support(&direction.into(), &Vector::zeros())
    }

    /// Returns the width along the unit vector `direction`.
    pub fn extent(&self, direction: [f64; 3]) -> f64 {
        let direction = Vector::from(direction);
        self.compute_support(&direction, &self.find_support_point(&-direction))
    }

    /// Returns the vertices of the projection on the plane of two axes (0 is x), counter-clockwise.
    pub fn shadow(&self, axes: [usize; 2]) -> Vec<[f64; 2]> {
        let project = |vertex: &Vector| axes.map(|axis| vertex.get(axis).copied().unwrap_or(0.0));
        let points: Vec<[f64; 2]> = self.to_vectors().iter().map(project).collect();
        convex_hull(&points).map_or(points, |shadow| shadow.vertices().to_vec())
    }

    pub(crate) fn from_vectors(points: impl IntoIterator<Item = Vector>, dimension: usize) -> Result<Self> {
        Self::from_points(&points.into_iter().map(Into::into).collect::<Vec<_>>(), dimension)
    }

    /// Returns the hull of `extra_points` and of the shape with these `supports` in `directions`, all relative to
    /// `centre`. If the half-spaces have no point in common, it returns `self`.
    pub(crate) fn rebuild(
        &self,
        centre: &Vector,
        directions: &[Vector],
        supports: &[f64],
        extra_points: &[Vector],
    ) -> Result<Self> {
        // Without a margin, rounding could empty a shape that has no thickness.
        let margin = 1e-10 * supports.iter().fold(0.0, |largest, support| support.abs().max(largest));
        let supports: Vec<f64> = supports.iter().map(|support| support + margin).collect();
        let shape = if self.dimension() == 2 {
            let directions: Vec<_> = directions.iter().map(to_array).collect();
            ConvexPolygon::from_support(&directions, &supports)?.map(Self::Flat)
        } else {
            let directions: Vec<_> = directions.iter().map(to_array).collect();
            ConvexPolyhedron::from_support(&directions, &supports)?.map(Self::Solid)
        };
        let Some(shape) = shape else { return Ok(self.clone()) };
        // Several planes through one corner leave a cluster of vertices there, which a mesher would reject.
        let vertices = sort_by_decreasing_norm(&[&shape.to_vectors(), extra_points].concat());
        let tolerance = VERTEX_TOLERANCE * vertices[0].norm();
        let mut distinct = Vec::<(f64, Vector)>::with_capacity(vertices.len());
        for vertex in vertices {
            let radius = vertex.norm();
            let mut candidates = distinct.iter().rev().take_while(|kept| kept.0 - radius <= tolerance);
            if !candidates.any(|kept| (kept.1 - vertex).norm_squared() <= tolerance * tolerance) {
                distinct.push((radius, vertex));
            }
        }
        Self::from_vectors(distinct.iter().map(|(_, vertex)| vertex + centre), self.dimension())
    }

    pub(crate) fn to_vectors(&self) -> Vec<Vector> {
        dispatch!(self, shape => shape.vertices().iter().map(|vertex| to_vector(vertex)).collect())
    }

    pub(crate) fn find_diameter_ends(&self) -> [Vector; 2] {
        dispatch!(self, shape => shape.farthest_pair().map(|end| to_vector(&end)))
    }

    pub(crate) fn find_support_point(&self, direction: &Vector) -> Vector {
        dispatch!(self, shape => to_vector(&shape.support_point(to_array(direction))))
    }

    /// Returns the support function in `direction`, measured from `origin`.
    pub(crate) fn compute_support(&self, direction: &Vector, origin: &Vector) -> f64 {
        (self.find_support_point(direction) - origin).dot(direction)
    }

    /// As [`Self::compute_support`] for each of `directions`, which is faster in 3-D.
    pub(crate) fn compute_supports(&self, directions: &[Vector], origin: &Vector) -> Vec<f64> {
        let Self::Solid(shape) = self else {
            return directions.iter().map(|direction| self.compute_support(direction, origin)).collect();
        };
        let points = shape.support_points(&directions.iter().map(to_array).collect::<Vec<_>>());
        points
            .iter()
            .zip(directions)
            .map(|(point, direction)| (to_vector(point) - origin).dot(direction))
            .collect()
    }

    /// Returns the outward unit normals of the `max_count` longest edges, or in 3-D largest faces.
    pub(crate) fn find_main_normals(&self, max_count: usize) -> Vec<Vector> {
        let vertices = self.to_vectors();
        let mut normals: Vec<Vector> = match self {
            Self::Flat(_) => {
                let edges = vertices.iter().zip(vertices.iter().cycle().skip(1));
                edges.map(|(from, to)| (to - from).cross(&Vector::z())).collect()
            }
            Self::Solid(shape) => {
                let corners = shape.faces().iter().map(|face| face.map(|index| vertices[index]));
                corners.map(|[a, b, c]| (b - a).cross(&(c - a))).collect()
            }
        };
        if normals.len() > max_count {
            normals = sort_by_decreasing_norm(&normals);
            normals.truncate(max_count);
        }
        normals.iter().filter_map(|normal| normal.try_normalize(0.0)).collect()
    }
}
