//! The main components of a cloud, and the stray points around them.

use std::f64::consts::GOLDEN_RATIO;

use crate::kernel::bucket_sort::sort_indices;
use crate::shape::convex_shape::{Vector, sort_by_decreasing_norm, to_vector};
use crate::{ConvexShape, Groups, Result, groups, nearest, spacing};

/// Points are connected within this many times their typical spacing.
const GAP_IN_SPACINGS: f64 = 8.0;
/// A component with a smaller fraction of the points is minor.
const MIN_MAJOR_FRACTION: f64 = 0.02;
/// A cloud with fewer points is a list of vertices, and is not split.
const MIN_POINT_COUNT: usize = 24;
/// A minor component within this fraction of the body's width in its direction is a fragment of the body.
const FRAGMENT_DISTANCE: f64 = 0.1;
/// A trail has at least this many points, and is this many times as long as it is wide.
const MIN_TRAIL_SIZE: usize = 4;
/// The tangent of the largest angle between a trail's points and its ray from the body.
const TRAIL_SLOPE: f64 = 0.1;
const MAX_RAY_COUNT: usize = 32;
/// The spacing of a cloud with more points is measured in strips across it.
const MAX_WHOLE_SPACING_COUNT: usize = 16_384;

/// The convex hull of a cloud without its stray points.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct TrimmedHull {
    /// The hull of the points that were kept.
    pub shape: ConvexShape,
    /// The indices of the stray points, in increasing order.
    pub outlier_indices: Vec<usize>,
    /// The stray points, in the same order. In 2-D the third coordinate is 0.
    pub outliers: Vec<[f64; 3]>,
    /// The diameter of the whole cloud.
    pub untrimmed_length: f64,
    /// The number of separate filled regions among the points kept. The arcs of a drawn outline count as one.
    pub part_count: usize,
}

impl TrimmedHull {
    /// Returns the hull of all points, which have `dimension` consecutive coordinates each.
    ///
    /// # Errors
    /// As [`ConvexShape::from_coordinates`].
    pub fn untrimmed(coordinates: &[f64], dimension: usize) -> Result<Self> {
        let shape = ConvexShape::from_coordinates(coordinates, dimension)?;
        let (outlier_indices, outliers) = Default::default();
        Ok(Self { untrimmed_length: shape.length(), shape, outlier_indices, outliers, part_count: 1 })
    }

    /// Returns the hull without the minor components that lie well outside the major ones.
    ///
    /// A minor component has under 2% of the points. It is kept if it lies within 8 point spacings of the hull, or
    /// within 10% of the hull's width in that direction, or if most strays form a trail in line with the centre.
    /// A cloud of fewer than 24 points is kept whole.
    ///
    /// ```
    /// let mut points: Vec<[f64; 2]> = (0..100).map(|k| [k % 10, k / 10].map(f64::from)).collect();
    /// points.push([50.0, 50.0]);
    /// let trimmed = hull::TrimmedHull::new(points.as_flattened(), 2)?;
    /// assert_eq!((trimmed.shape.area(), trimmed.outlier_indices), (81.0, vec![100]));
    /// # Ok::<(), hull::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`ConvexShape::from_coordinates`].
    pub fn new(coordinates: &[f64], dimension: usize) -> Result<Self> {
        let (whole, cloud) = (Self::untrimmed(coordinates, dimension)?, Cloud { coordinates, dimension });
        let Some(Components { major, mut minor, gap }) = cloud.split(None, &whole.shape)? else {
            return Ok(whole);
        };
        let mut body = major.concat();
        let mut shape = cloud.compute_hull(&body)?;
        // Fragments join in rounds. The rounds are few, so that scattered points cannot chain outwards.
        for _ in 0..3 {
            let (is_near, count) = (make_proximity_test(&shape, gap), body.len());
            let fragments =
                minor.extract_if(.., |indices| indices.iter().any(|&index| is_near(cloud.get_point(index))));
            body.extend(fragments.flatten());
            if body.len() == count {
                break;
            }
            shape = cloud.compute_hull(&body)?;
        }
        let mut outlier_indices = minor.concat();
        let trail = cloud.extract_trail(&mut outlier_indices, &shape);
        if !trail.is_empty() {
            body.extend(trail);
            shape = cloud.compute_hull(&body)?;
        }
        sort_indices(&mut outlier_indices);
        let mut part_count = 0;
        if major.len() > 1 {
            let body = Cloud { coordinates: &cloud.select(&body), dimension };
            for indices in body
                .split(Some(gap.max(0.03 * shape.length())), &shape)?
                .iter()
                .flat_map(|parts| &parts.major)
            {
                part_count += usize::from(4 * body.compute_hull(indices)?.vertices().len() < indices.len());
            }
        }
        let outliers = outlier_indices.iter().map(|&index| cloud.get_point(index).into()).collect();
        Ok(Self { shape, outlier_indices, outliers, part_count: part_count.max(1), ..whole })
    }

    /// Returns about `max_count` points at most of the `coordinates` that this hull was made from, without stray ones.
    ///
    /// A sample is quasi-random, so that it does not alias with a raster's rows, and includes the hull's vertices.
    pub fn sample_inliers(&self, coordinates: &[f64], max_count: usize) -> Vec<f64> {
        let cloud = Cloud { coordinates, dimension: self.shape.dimension() };
        let count = coordinates.len() / cloud.dimension;
        let (mut indices, mut sample) = (Vec::from_iter(0..count.min(max_count)), Vec::new());
        if count > max_count {
            for index in &mut indices {
                let position = *index as f64 + (*index as f64 * GOLDEN_RATIO).fract();
                *index = (position / max_count as f64 * count as f64) as usize;
            }
            sample = self.shape.vertices().concat();
        }
        indices.retain(|index| self.outlier_indices.binary_search(index).is_err());
        sample.extend(cloud.select(&indices));
        sample
    }
}

/// Returns the point indices of each connected component that has at least 2% of the points, largest first.
///
/// Points have `dimension` consecutive coordinates, and are connected within `gap`. By default that is the least of
/// 8, 32 and 128 point spacings at which these components hold half of the points. If the cloud does not split so,
/// it is returned as one component.
///
/// # Errors
/// As [`ConvexShape::from_coordinates`] and [`groups`].
pub fn find_major_components(
    coordinates: &[f64],
    dimension: usize,
    gap: Option<f64>,
) -> Result<Vec<Vec<usize>>> {
    let shape = ConvexShape::from_coordinates(coordinates, dimension)?;
    let components = Cloud { coordinates, dimension }.split(gap, &shape)?;
    Ok(components
        .map_or_else(|| vec![(0..coordinates.len() / dimension).collect()], |components| components.major))
}

/// Splits each of `clouds` among the [major components](find_major_components) of `reference`, by giving each point
/// to the nearest. The result has the clouds of each component, ordered by the components' least first coordinates.
///
/// # Errors
/// As [`find_major_components`] and [`nearest`].
pub fn split_by_components<const D: usize>(
    clouds: &[Vec<[f64; D]>],
    reference: &[[f64; D]],
    gap: Option<f64>,
) -> Result<Vec<Vec<Vec<[f64; D]>>>> {
    let mut components = find_major_components(reference.as_flattened(), D, gap)?;
    if components.len() == 1 {
        return Ok(vec![clouds.to_vec()]);
    }
    let find_min =
        |indices: &[usize]| indices.iter().map(|&index| reference[index][0]).fold(f64::MAX, f64::min);
    components.sort_by(|a, b| find_min(a).total_cmp(&find_min(b)));
    let (labels, points): (Vec<usize>, Vec<[f64; D]>) = (components.iter().enumerate())
        .flat_map(|(label, indices)| indices.iter().map(move |&index| (label, reference[index])))
        .unzip();
    let mut neighbours = nearest(&clouds.concat(), &points)?.into_iter();
    let mut parts = vec![vec![Vec::new(); clouds.len()]; components.len()];
    for (index, cloud) in clouds.iter().enumerate() {
        for (&point, neighbour) in cloud.iter().zip(&mut neighbours) {
            parts[labels[neighbour]][index].push(point);
        }
    }
    Ok(parts)
}

struct Cloud<'a> {
    coordinates: &'a [f64],
    dimension: usize,
}

struct Components {
    major: Vec<Vec<usize>>,
    minor: Vec<Vec<usize>>,
    gap: f64,
}

impl Cloud<'_> {
    fn get_point(&self, index: usize) -> Vector {
        to_vector(&self.coordinates[index * self.dimension..][..self.dimension])
    }

    fn select(&self, indices: &[usize]) -> Vec<f64> {
        let mut selected = Vec::with_capacity(indices.len() * self.dimension);
        for index in indices {
            selected.extend(self.coordinates[index * self.dimension..][..self.dimension].iter());
        }
        selected
    }

    fn compute_hull(&self, indices: &[usize]) -> Result<ConvexShape> {
        ConvexShape::from_coordinates(&self.select(indices), self.dimension)
    }

    /// Returns the typical distance between neighbours, given the cloud's `hull`.
    ///
    /// The cost is proportional to the number of points, so a large cloud is measured in 8 strips across its
    /// diameter that cover an eighth of it, unless those hold an unrepresentative fraction of the points.
    fn estimate_spacing(&self, hull: &ConvexShape) -> Result<f64> {
        let mut strips = Vec::new();
        if self.coordinates.len() > MAX_WHOLE_SPACING_COUNT * self.dimension {
            let [from, to] = hull.find_diameter_ends();
            let axis = (to - from).iamax();
            let scale = 64.0 / (to[axis] - from[axis]);
            for point in self.coordinates.chunks_exact(self.dimension) {
                if ((point[axis] - from[axis]) * scale) as i32 & 7 == 4 {
                    strips.extend(point.iter());
                }
            }
        }
        let is_representative = (6 * strips.len()..12 * strips.len()).contains(&self.coordinates.len());
        let coordinates = if is_representative { &strips } else { self.coordinates };
        match self.dimension {
            2 => spacing(coordinates.as_chunks::<2>().0),
            _ => spacing(coordinates.as_chunks::<3>().0),
        }
    }

    /// Returns `None` if the cloud, whose hull is `hull`, is connected, or if the major components hold under half of it.
    fn split(&self, gap: Option<f64>, hull: &ConvexShape) -> Result<Option<Components>> {
        let (flat, solid) = (self.coordinates.as_chunks::<2>().0, self.coordinates.as_chunks::<3>().0);
        let (is_flat, count) = (self.dimension == 2, self.coordinates.len() / self.dimension);
        let gaps = match gap {
            Some(gap) => vec![gap],
            None if count < MIN_POINT_COUNT => return Ok(None),
            None => {
                let gap = GAP_IN_SPACINGS * self.estimate_spacing(hull)?;
                [gap, 4.0 * gap, 16.0 * gap].into_iter().filter(|&gap| gap > 0.0).collect()
            }
        };
        for gap in gaps {
            let Groups { labels, sizes } = if is_flat { groups(flat, gap)? } else { groups(solid, gap)? };
            if sizes.len() <= 1 {
                break;
            }
            let mut components: Vec<Vec<usize>> = sizes.into_iter().map(Vec::with_capacity).collect();
            labels.into_iter().enumerate().for_each(|(index, label)| components[label].push(index));
            let min_size = (MIN_MAJOR_FRACTION * count as f64).max(3.0);
            let (major, minor): (Vec<_>, _) =
                components.into_iter().partition(|part| part.len() as f64 >= min_size);
            if 2 * major.iter().map(Vec::len).sum::<usize>() >= count {
                return Ok(Some(Components { major, minor, gap }));
            }
        }
        Ok(None)
    }

    /// Removes and returns the `outliers` on one ray from the centre of `body`, if two thirds of them are on it.
    fn extract_trail(&self, outliers: &mut Vec<usize>, body: &ConvexShape) -> Vec<usize> {
        let [from, to] = body.find_diameter_ends();
        let get_offset = |index: usize| self.get_point(index) - (from + to) / 2.0;
        let is_on_ray =
            |ray: &Vector, offset: &Vector| offset.cross(ray).norm() <= TRAIL_SLOPE * offset.dot(ray).abs();
        let offsets = sort_by_decreasing_norm(&outliers.iter().copied().map(get_offset).collect::<Vec<_>>());
        let is_trail = |ray: &Vector| {
            let trail: Vec<&Vector> = offsets.iter().filter(|offset| is_on_ray(ray, offset)).collect();
            trail.len() >= MIN_TRAIL_SIZE && 3 * trail.len() >= 2 * offsets.len() && {
                let max_width = (trail[0].norm() - trail[trail.len() - 1].norm()) / MIN_TRAIL_SIZE as f64;
                trail.iter().all(|&offset| (offset - trail[0]).cross(ray).norm() < max_width)
            }
        };
        let candidates = offsets.iter().step_by(offsets.len().div_ceil(MAX_RAY_COUNT).max(1));
        let ray = candidates.filter_map(|offset| offset.try_normalize(0.0)).find(is_trail);
        ray.map_or_default(|ray| {
            outliers.extract_if(.., |&mut index| is_on_ray(&ray, &get_offset(index))).collect()
        })
    }
}

/// Returns a test of whether a point is within `gap` of `shape`, or within [`FRAGMENT_DISTANCE`] of its width.
fn make_proximity_test(shape: &ConvexShape, gap: f64) -> impl Fn(Vector) -> bool + use<> {
    let [origin, end] = shape.find_diameter_ends();
    let mut directions = shape.find_main_normals(128);
    directions.extend((end - origin).try_normalize(0.0).into_iter().flat_map(|axis| [axis, -axis]));
    let compute_limit = |&direction: &Vector| {
        shape.compute_support(&direction, &origin)
            + gap.max(FRAGMENT_DISTANCE * shape.extent(direction.into()))
    };
    let limits: Vec<f64> = directions.iter().map(compute_limit).collect();
    move |point| {
        directions.iter().zip(&limits).all(|(direction, &limit)| (point - origin).dot(direction) <= limit)
    }
}
