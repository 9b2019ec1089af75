//! Directions that are fixed to a shape's own axes, so that they rotate with it.

use std::f64::consts::FRAC_PI_2;

use crate::ConvexShape;
use crate::shape::convex_shape::{Vector, to_vector};

/// Two sets of directions, each symmetric about a shape's axes.
#[derive(Clone, Debug)]
pub(super) struct DirectionSet {
    /// The uniform directions, then as many that would be uniform if the shape were scaled to equal widths.
    /// The second set is dense around the normals of a thin shape's flanks, which determine its area.
    pub directions: Vec<Vector>,
    pub uniform_count: usize,
    /// The largest angle between neighbouring uniform directions, in radians.
    pub spacing: f64,
    /// The direction of the diameter, then the other axes, widest first.
    pub axes: Vec<Vector>,
    /// The midpoint of the diameter, from which every support is measured.
    pub centre: Vector,
}

impl DirectionSet {
    pub fn new(shape: &ConvexShape) -> Self {
        let [from, to] = shape.find_diameter_ends();
        let long_axis = (to - from).try_normalize(0.0).unwrap_or_else(Vector::x);
        let centre = (from + to) / 2.0;
        let (axes, uniform, spacing) = if shape.dimension() == 2 {
            let uniform = crate::directions(64).iter().map(|direction| to_vector(direction)).collect();
            (vec![long_axis, Vector::z().cross(&long_axis)], uniform, FRAC_PI_2 / 16.0)
        } else {
            let normals = shape.to_vectors().into_iter().map(|vertex| long_axis.cross(&(vertex - centre)));
            let normal = normals
                .max_by(|a, b| a.norm_squared().total_cmp(&b.norm_squared()))
                .filter(|normal| normal.norm() > 1e-9 * (to - from).norm())
                .map_or_else(|| find_perpendicular(&long_axis), |normal| normal.normalize());
            (vec![long_axis, normal.cross(&long_axis), normal], make_octahedral_directions(7), 0.35)
        };
        let widths: Vec<f64> = axes.iter().map(|&axis| shape.extent(axis.into())).collect();
        let get_scale = |width: f64| if widths[0] > 0.0 { (widths[0] / width.abs()).min(1e3) } else { 1.0 };
        let scaled_axes: Vec<Vector> =
            axes.iter().zip(&widths).map(|(axis, &width)| axis * get_scale(width)).collect();
        let to_global = |axes: &[Vector], local: &Vector| {
            axes.iter()
                .zip(local.iter())
                .map(|(axis, &component)| axis * component)
                .sum::<Vector>()
                .normalize()
        };
        let directions = [&axes, &scaled_axes]
            .into_iter()
            .flat_map(|axes| uniform.iter().map(|local| to_global(axes, local)))
            .collect();
        Self { directions, uniform_count: uniform.len(), spacing, axes, centre }
    }

    /// Returns an orthonormal basis of the directions perpendicular to `direction`, within the shape's space.
    pub fn find_tangents(&self, direction: &Vector) -> Vec<Vector> {
        if self.axes.len() == 2 {
            return vec![Vector::z().cross(direction)];
        }
        let normal = self.axes.iter().map(|axis| axis.cross(direction)).find(|normal| normal.norm() > 0.55);
        let first = normal.map_or_else(|| find_perpendicular(direction), |normal| normal.normalize());
        vec![first, first.cross(direction)]
    }

    /// Returns the mean width of a shape whose supports, in the order of `directions`, start with `supports`.
    pub fn compute_mean_width(&self, supports: &[f64]) -> f64 {
        2.0 * supports[..self.uniform_count].iter().sum::<f64>() / self.uniform_count as f64
    }
}

fn find_perpendicular(direction: &Vector) -> Vector {
    Vector::ith(direction.iamin(), 1.0).cross(direction).normalize()
}

/// Returns the integer points with an L1 norm of `radius`, normalised. Unlike a spiral, the set is invariant under
/// a change of any axis's sign.
fn make_octahedral_directions(radius: i32) -> Vec<Vector> {
    let mut directions = Vec::new();
    for x in -radius..=radius {
        for y in x.abs() - radius..=radius - x.abs() {
            let z = radius - x.abs() - y.abs();
            let signs = if z == 0 { &[1][..] } else { &[1, -1] };
            directions.extend(
                signs.iter().map(|sign| Vector::new(x.into(), y.into(), (sign * z).into()).normalize()),
            );
        }
    }
    directions
}
