//! The centre line of an elongated 2-D cloud.

use nalgebra::Vector2;

use crate::error::check_parameter;
use crate::kernel::bucket_sort::sort_pairs;
use crate::{ConvexShape, Result, convex_hull};

type Point = Vector2<f64>;

/// The cloud is binned into square cells, this many to its diameter.
const CELLS_PER_DIAMETER: f64 = 48.0;
/// The cloud is subsampled to at most this many points.
const MAX_SAMPLE_SIZE: usize = 4096;
/// An end's heading is measured over this many segments.
const HEADING_SEGMENT_COUNT: usize = 3;

/// An open polyline along the middle of an elongated 2-D cloud, however it curves.
///
/// It is the longest path in the minimum spanning tree of the binned points, refined by averaging the points
/// nearest to each vertex, and extended to the cloud's ends.
///
/// ```
/// let arc: Vec<[f64; 2]> = (0..=300).map(|k| f64::from(k) / 100.0).map(|t| [t.cos(), t.sin()]).collect();
/// let line = hull::CentreLine::new(&arc)?;
/// assert!((line.length() - 3.0).abs() < 0.01 && line.half_width() < 0.01);
/// # Ok::<(), hull::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct CentreLine {
    vertices: Vec<Point>,
    half_width: f64,
    max_gap: f64,
}

impl CentreLine {
    /// Finds the centre line of `points`.
    ///
    /// # Errors
    /// If all points coincide, and as [`convex_hull`].
    pub fn new(points: &[[f64; 2]]) -> Result<Self> {
        let hull = convex_hull(points)?;
        let diameter = hull.diameter();
        check_parameter(
            (1e-150..1e150).contains(&diameter),
            "the cloud's diameter",
            diameter,
            "from 1e-150 to 1e150",
        )?;
        let stride = points.len().div_ceil(MAX_SAMPLE_SIZE);
        let hull_sample = hull.vertices().iter().step_by(hull.vertices().len().div_ceil(MAX_SAMPLE_SIZE));
        let sample: Vec<Point> =
            points.iter().step_by(stride).chain(hull_sample).map(|&point| point.into()).collect();
        let cell_size = diameter / CELLS_PER_DIAMETER;
        let get_cell = |point: Point| {
            let offset = (point - sample[0]) / cell_size;
            ((offset.x.round() as i64) << 32) + offset.y.round() as i64
        };
        let (path, max_gap) = find_longest_path(&compute_centroids(&sample, &get_cell));

        // Keeping every second vertex removes the staircase of the cells.
        let last = path.len() - 1;
        let mut vertices: Vec<Point> = (0..last).step_by(2).chain([last]).map(|index| path[index]).collect();
        for _ in 0..3 {
            let find_nearest = |point: Point| {
                let distances = (0..).zip(vertices.iter().map(|vertex| (vertex - point).norm_squared()));
                distances
                    .fold((0_i64, f64::INFINITY), |best, next| if next.1 < best.1 { next } else { best })
                    .0
            };
            vertices = compute_centroids(&sample, &find_nearest);
        }
        let mut line = Self { vertices, half_width: 0.0, max_gap };
        let (length, mut overhangs) = (line.length(), [0.0_f64; 2]);
        for &point in &sample {
            let position = line.project(point.into())[0];
            for (end, is_beyond) in [position <= 0.0, position >= length].into_iter().enumerate() {
                if is_beyond {
                    let (tip, heading) = line.get_end(end);
                    overhangs[end] = overhangs[end].max((point - tip).dot(&heading));
                }
            }
        }
        line = line.extend(overhangs);
        line.half_width = sample.iter().map(|&point| line.project(point.into())[1]).fold(0.0, f64::max);
        Ok(line)
    }

    /// Returns the vertices, from one end to the other.
    pub fn to_vertices(&self) -> Vec<[f64; 2]> {
        self.vertices.iter().map(|&vertex| vertex.into()).collect()
    }

    /// Returns the arc length.
    pub fn length(&self) -> f64 {
        self.vertices.array_windows().map(|[from, to]| (to - from).norm()).sum()
    }

    /// Returns the largest distance from the line to a sample of at most 4,096 of the points and the hull's vertices.
    /// It is large for a cloud that is wide or branched.
    pub fn half_width(&self) -> f64 {
        self.half_width
    }

    /// Returns the longest step between occupied cells along the line. It is large where the line bridges a gap.
    pub fn max_gap(&self) -> f64 {
        self.max_gap
    }

    /// Returns the arc length from the first vertex to the line's point nearest to `point`, and the distance to it.
    pub fn project(&self, point: [f64; 2]) -> [f64; 2] {
        let (point, mut start, mut nearest) = (Point::from(point), 0.0, [0.0, f64::INFINITY]);
        for [from, to] in self.vertices.array_windows() {
            let length = (to - from).norm();
            let fraction = ((point - from).dot(&(to - from)) / (length * length)).clamp(0.0, 1.0);
            let squared_distance = (point - from.lerp(to, fraction)).norm_squared();
            if squared_distance < nearest[1] {
                nearest = [start + fraction * length, squared_distance];
            }
            start += length;
        }
        [nearest[0], nearest[1].sqrt()]
    }

    /// Returns the line with a straight segment added at its first and its last vertex, along the heading there.
    /// An element of `lengths` that is not positive adds none.
    #[must_use]
    pub fn extend(&self, lengths: [f64; 2]) -> Self {
        let [first, last] = [0, 1].map(|end| {
            let (tip, heading) = self.get_end(end);
            Some(tip + heading * lengths[end]).filter(|&point| lengths[end] > 0.0 && point != tip)
        });
        Self {
            vertices: first.into_iter().chain(self.vertices.iter().copied()).chain(last).collect(),
            ..*self
        }
    }

    /// Extends the line until its diameter is `diameter`. Each end moves in proportion to its distance beyond the
    /// `earlier` shape, so an end that has not advanced stays.
    #[must_use]
    pub fn extend_to_diameter(&self, earlier: &ConvexShape, diameter: f64) -> Self {
        let vertices = earlier.to_points();
        let positions = vertices.iter().map(|&[x, y, _]| self.project([x, y])[0]);
        let advances =
            [positions.clone().fold(f64::MAX, f64::min), self.length() - positions.fold(0.0, f64::max)]
                .map(|advance| (advance - self.half_width).max(1e-9 * diameter));
        let extend = |distance: f64| {
            self.extend(advances.map(|advance| distance * advance / (advances[0] + advances[1])))
        };
        // The diameter grows no faster than the line, so this iteration approaches the root from below.
        let get_shortfall = |distance| {
            convex_hull(&extend(distance).to_vertices()).map_or(0.0, |hull| diameter - hull.diameter())
        };
        extend((0..50).fold(0.0, |distance, _| distance + get_shortfall(distance).max(0.0)))
    }

    /// Returns the first (`end` 0) or last (`end` 1) vertex, and the outward unit heading there.
    fn get_end(&self, end: usize) -> (Point, Point) {
        let last = self.vertices.len() - 1;
        let count = HEADING_SEGMENT_COUNT.min(last);
        let [tip, inner] = [[0, count], [last, last - count]][end].map(|index| self.vertices[index]);
        (tip, (tip - inner).try_normalize(0.0).unwrap_or_default())
    }
}

/// Returns the centroid of the points of each key, in the order of the keys.
fn compute_centroids(points: &[Point], get_key: &dyn Fn(Point) -> i64) -> Vec<Point> {
    let mut order = Vec::from_fn(points.len(), |index| (get_key(points[index]), index));
    sort_pairs(&mut order);
    let compute_mean = |bin: &[(i64, usize)]| {
        let update = |mean: Point, (&(_, index), count): (&(i64, usize), u32)| {
            mean + (points[index] - mean) / f64::from(count)
        };
        bin.iter().zip(1..).fold(Point::zeros(), update)
    };
    order.chunk_by(|a, b| a.0 == b.0).map(compute_mean).collect()
}

/// Returns the longest path in the Euclidean minimum spanning tree of `points`, and its longest edge.
fn find_longest_path(points: &[Point]) -> (Vec<Point>, f64) {
    // Prim's algorithm from `root`. Returns each point's parent, and the point that is farthest along the tree.
    let grow_tree = |root: usize| {
        let (mut parents, mut depths) = (vec![root; points.len()], vec![0.0; points.len()]);
        // Each point outside the tree, with its squared distance from it.
        let mut pending = Vec::from_fn(points.len(), |index| (index, f64::INFINITY));
        let mut nearest = (root, 0.0_f64);
        while !pending.is_empty() {
            let (added, _) = pending.swap_remove(nearest.0);
            depths[added] = depths[parents[added]] + nearest.1.sqrt();
            nearest = (0, f64::INFINITY);
            for (position, (index, distance)) in pending.iter_mut().enumerate() {
                let new_distance = (points[*index] - points[added]).norm_squared();
                if new_distance < *distance {
                    (*distance, parents[*index]) = (new_distance, added);
                }
                if *distance < nearest.1 {
                    nearest = (position, *distance);
                }
            }
        }
        (parents, (0..points.len()).max_by(|&a, &b| depths[a].total_cmp(&depths[b])).unwrap_or(root))
    };
    let root = grow_tree(0).1;
    let (parents, leaf) = grow_tree(root);
    let indices = std::iter::successors(Some(leaf), |&index| (index != root).then(|| parents[index]));
    let path: Vec<Point> = indices.map(|index| points[index]).collect();
    let max_edge = path.array_windows().map(|[from, to]| (to - from).norm()).fold(0.0, f64::max);
    (path, max_edge)
}
