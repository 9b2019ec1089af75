//! Connected components of a fixed-radius graph, by union-find over grid cells whose diagonal is below the radius.

use std::array::from_fn;

use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::cloud::bvh::Bvh;
use crate::error::check_parameter;
use crate::kernel::bucket_sort::argsort;
use crate::kernel::input::{PointSource, READ_LEN, cast_dimension, check_points};
use crate::kernel::local_frame::Frame;
use crate::kernel::simd::set_bits;
use crate::kernel::vector::{bounds, max_norm, squared_distance, sub};
use crate::{Points, Result};

const NO_INDEX: u32 = u32::MAX;
/// Cells with more points than this are compared through a BVH.
const MAX_BRUTE_FORCE_POINTS: usize = 8;
/// For each axis, the mask of a block's cells that have coordinate 0 on that axis.
const FIRST_ROW_MASKS: [u64; 3] = [0x1111_1111_1111_1111, 0x000F_000F_000F_000F, 0xFFFF];

/// The connected groups of a cloud, labelled by decreasing size. Groups of equal size are ordered by their first
/// points.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Groups {
    /// The group of each point.
    pub labels: Vec<usize>,
    /// The number of points in each group.
    pub sizes: Vec<usize>,
}

/// Splits a 2-D or 3-D cloud into the groups that steps of at most `gap` from point to point connect.
///
/// ```
/// let points = [[9.0, 9.0], [0.0, 0.0], [1.0, 0.0], [2.0, 1.0]];
/// let groups = hull::groups(&points, 2.0 * hull::spacing(&points)?)?;
/// assert_eq!(groups.labels, [1, 0, 0, 0]);
/// # Ok::<(), hull::Error>(())
/// ```
///
/// # Errors
/// If there are no points or more than 2^29, a coordinate is not finite, or `gap` is less than 10^-12 of the
/// cloud's extent.
pub fn groups<K, const D: usize>(points: &(impl Points<K, D> + ?Sized), gap: f64) -> Result<Groups> {
    const { assert!(1 <= D && D <= 3, "groups takes points of 1 to 3 coordinates") };
    let points = &*points.to_arrays()?;
    check_points(points)?;
    let corners = bounds(points);
    if const { D == 2 } {
        label_components_2d(&cast_dimension::<_, D, 2>(points), cast_dimension(&corners), gap)
    } else if const { D == 3 } {
        label_components_3d(&cast_dimension::<_, D, 3>(points), cast_dimension(&corners), gap)
    } else {
        label_components(&points, &corners, gap)
    }
}

#[inline(never)]
fn label_components_2d(source: &dyn PointSource<2>, corners: &[[f64; 2]], gap: f64) -> Result<Groups> {
    label_components(source, corners, gap)
}

#[inline(never)]
fn label_components_3d(source: &dyn PointSource<3>, corners: &[[f64; 3]], gap: f64) -> Result<Groups> {
    label_components(source, corners, gap)
}

/// Labels the points of `source`, whose bounding box has the minimum and maximum `corners`.
fn label_components<const D: usize>(
    source: &dyn PointSource<D>,
    corners: &[[f64; D]],
    gap: f64,
) -> Result<Groups> {
    let frame = Frame::scaling(Frame::max_abs_coordinate(&[corners]));
    let (low, radius) = (frame.to_local(corners[0]), frame.to_local_length(gap).min(1e10));
    let min_radius = 1e-12 * max_norm(sub(frame.to_local(corners[1]), low));
    check_parameter(gap >= 0.0 && radius >= min_radius, "gap", gap, "at least 1e-12 of the cloud's extent")?;

    let grid = Grid::new(source, frame, [low, frame.to_local(corners[1])], radius);
    let mut sets = UnionFind((0..grid.cells.len() as u32).collect());
    // Testing only the next cell along each axis connects nearly all of the largest component.
    for (cell, Cell { position, .. }) in grid.cells.iter().enumerate() {
        for axis in 0..D {
            if let Some(other) = grid.cell_map.get(from_fn(|k| position[k] + i64::from(k == axis)))
                && sets.find(cell as u32) != sets.find(other)
                && grid.has_link_in_prefix(cell as u32, other)
            {
                sets.union(cell as u32, other);
            }
        }
    }
    // Every remaining link has an endpoint outside that component, so only those cells need the full search.
    let sizes = grid.count_points_by_root(&mut sets);
    let largest = (0..sizes.len()).max_by_key(|&root| sizes[root]).unwrap_or(0) as u32;
    let is_in_largest: Vec<bool> = (0..sizes.len() as u32).map(|cell| sets.find(cell) == largest).collect();
    let mut occupied = None;
    for (cell, Cell { position, .. }) in
        grid.cells.iter().enumerate().filter(|(cell, _)| !is_in_largest[*cell])
    {
        for near in
            occupied.get_or_insert_with(|| Occupancy::from_cells(&grid.cells)).iter_neighbours(*position)
        {
            let Some(other) = grid.cell_map.get(near) else { continue };
            if (is_in_largest[other as usize] || other < cell as u32)
                && sets.find(cell as u32) != sets.find(other)
                && grid.has_link(cell as u32, other)
            {
                sets.union(cell as u32, other);
            }
        }
    }
    Ok(grid.assign_labels(&mut sets))
}

struct Cell<const D: usize> {
    position: [i64; D],
    /// The cell's first point, which usually proves a link without reading the others.
    first_point: [f64; D],
    last_point: u32,
    count: u32,
}

/// Maps a grid position to its cell index, or to [`NO_INDEX`].
enum CellMap<const D: usize> {
    /// An array with these side lengths, for a cloud that fills its bounding box.
    Dense([i64; D], Vec<u32>),
    Sparse(FxHashMap<[i64; D], u32>),
}

impl<const D: usize> CellMap<D> {
    fn new(last_position: [i64; D], points: usize) -> Self {
        // One extra row keeps the neighbours of the last cells in bounds.
        let sides = last_position.map(|position| position + 2);
        match sides.iter().try_fold(1_usize, |size, &side| size.checked_mul(usize::try_from(side).ok()?)) {
            Some(size) if size / 8 <= points => Self::Dense(sides, vec![NO_INDEX; size]),
            _ => Self::Sparse(FxHashMap::with_capacity_and_hasher(points / 2, FxBuildHasher)),
        }
    }

    #[inline]
    fn to_dense_index(sides: &[i64; D], position: [i64; D]) -> usize {
        (0..D).fold(0, |index, k| index * sides[k] + position[k]) as usize
    }

    #[inline]
    fn get(&self, position: [i64; D]) -> Option<u32> {
        match self {
            Self::Dense(sides, cell_map) => Some(cell_map[Self::to_dense_index(sides, position)])
                .filter(|&cell_index| cell_index != NO_INDEX),
            Self::Sparse(cell_map) => cell_map.get(&position).copied(),
        }
    }

    #[inline]
    fn entry(&mut self, position: [i64; D]) -> &mut u32 {
        match self {
            Self::Dense(sides, cell_map) => &mut cell_map[Self::to_dense_index(sides, position)],
            Self::Sparse(cell_map) => cell_map.entry(position).or_insert(NO_INDEX),
        }
    }
}

/// One bit for each non-empty cell, in blocks of four cells along each axis.
struct Occupancy<const D: usize>(FxHashMap<[i64; D], u64>);

impl<const D: usize> Occupancy<D> {
    fn from_cells(cells: &[Cell<D>]) -> Self {
        let mut blocks = FxHashMap::with_capacity_and_hasher(cells.len() / 4, FxBuildHasher);
        for Cell { position, .. } in cells {
            let bit: i64 = (0..D).map(|k| (position[k] & 3) << (2 * k)).sum();
            *blocks.entry(position.map(|v| v >> 2)).or_default() |= 1 << bit;
        }
        Self(blocks)
    }

    /// Iterates over the non-empty cells within two steps of `position` on every axis, which is the maximum span of a
    /// link.
    fn iter_neighbours(&self, position: [i64; D]) -> impl Iterator<Item = [i64; D]> {
        (0..1 << D).flat_map(move |corner: i64| {
            let block: [i64; D] = from_fn(|k| ((position[k] - 2) >> 2) + (corner >> k & 1));
            let mask_axis = |bits: u64, k: usize| {
                let rows = (0..4).filter(|row| (4 * block[k] + row - position[k]).abs() <= 2);
                bits & rows.map(|row| FIRST_ROW_MASKS[k] << (row << (2 * k))).sum::<u64>()
            };
            let bits = self.0.get(&block).map_or(0, |&bits| (0..D).fold(bits, mask_axis));
            set_bits(bits).map(move |bit| from_fn(|k| 4 * block[k] + (bit as i64 >> (2 * k) & 3)))
        })
    }
}

struct Grid<'a, const D: usize> {
    source: &'a dyn PointSource<D>,
    frame: Frame<D>,
    squared_radius: f64,
    /// In order of their first points.
    cells: Vec<Cell<D>>,
    cell_map: CellMap<D>,
    /// For each point, its cell index and the previous point in that cell.
    members: Vec<(u32, u32)>,
}

impl<'a, const D: usize> Grid<'a, D> {
    fn new(source: &'a dyn PointSource<D>, frame: Frame<D>, [low, high]: [[f64; D]; 2], radius: f64) -> Self {
        // A cell's diagonal is 1% below `radius`, which exceeds any rounding error.
        let cells_per_unit = 1.01 * (D as f64).sqrt() / radius.max(f64::MIN_POSITIVE);
        let to_cell_position = |point: [f64; D]| sub(point, low).map(|v| (v * cells_per_unit) as i64);
        let point_count = source.point_count();
        let mut cell_map = CellMap::new(to_cell_position(high), point_count);
        let mut cells: Vec<Cell<D>> = Vec::with_capacity(point_count / 4);
        let mut previous_cell = ([-1; D], 0);
        let mut insert_point = |(&point, index): (&[f64; D], usize)| {
            let first_point = frame.to_local(point);
            let position = to_cell_position(first_point);
            // Consecutive pixels of a mask usually share a cell, which saves the lookup.
            if (0..D).fold(false, |differs, k| differs | (position[k] != previous_cell.0[k])) {
                let cell_index = cell_map.entry(position);
                if *cell_index == NO_INDEX {
                    *cell_index = cells.len() as u32;
                    cells.push(Cell { position, first_point, last_point: NO_INDEX, count: 0 });
                }
                previous_cell = (position, *cell_index);
            }
            let cell_index = previous_cell.1;
            let cell = &mut cells[cell_index as usize];
            cell.count += 1;
            (cell_index, std::mem::replace(&mut cell.last_point, index as u32))
        };
        let (mut members, mut buffer) = (Vec::with_capacity(point_count), Vec::new());
        for start in (0..point_count).step_by(READ_LEN) {
            let range = start..point_count.min(start + READ_LEN);
            members.extend(
                source.read_block(range.clone(), &mut buffer).iter().zip(range).map(&mut insert_point),
            );
        }
        Self { source, frame, squared_radius: radius * radius, cells, cell_map, members }
    }

    fn iter_cell_points(&self, cell: u32) -> impl Iterator<Item = [f64; D]> {
        let previous_point =
            |&index: &u32| Some(self.members[index as usize].1).filter(|&previous| previous != NO_INDEX);
        std::iter::successors(Some(self.cells[cell as usize].last_point), previous_point)
            .map(|index| self.frame.to_local(self.source.get_point(index as usize)))
    }

    fn has_link_in_prefix(&self, a: u32, b: u32) -> bool {
        let near = |p| {
            self.iter_cell_points(b)
                .take(MAX_BRUTE_FORCE_POINTS)
                .any(|q| squared_distance(p, q) <= self.squared_radius)
        };
        squared_distance(self.cells[a as usize].first_point, self.cells[b as usize].first_point)
            <= self.squared_radius
            || self.iter_cell_points(a).take(MAX_BRUTE_FORCE_POINTS).any(near)
    }

    fn has_link(&self, a: u32, b: u32) -> bool {
        let is_large =
            [a, b].iter().any(|&cell| self.cells[cell as usize].count as usize > MAX_BRUTE_FORCE_POINTS);
        self.has_link_in_prefix(a, b)
            || is_large && {
                let [a, b] = [a, b].map(|cell| self.iter_cell_points(cell).collect::<Vec<_>>());
                Bvh::build(&a).has_pair_within(&Bvh::build(&b), self.squared_radius)
            }
    }

    /// Returns the point count of each root cell's component, and 0 for other cells.
    fn count_points_by_root(&self, sets: &mut UnionFind) -> Vec<usize> {
        let mut sizes = vec![0; self.cells.len()];
        for (cell_index, cell) in self.cells.iter().enumerate() {
            sizes[sets.find(cell_index as u32) as usize] += cell.count as usize;
        }
        sizes
    }

    fn assign_labels(&self, sets: &mut UnionFind) -> Groups {
        let sizes = self.count_points_by_root(sets);
        let roots: Vec<usize> = (0..sizes.len()).filter(|&root| sizes[root] > 0).collect();
        let negated_sizes: Vec<f64> = roots.iter().map(|&root| -(sizes[root] as f64)).collect();
        let roots: Vec<usize> = argsort(&negated_sizes).iter().map(|&index| roots[index]).collect();
        let mut labels = vec![0; sizes.len()];
        roots.iter().enumerate().for_each(|(label, &root)| labels[root] = label);
        (0..sizes.len()).for_each(|cell| labels[cell] = labels[sets.find(cell as u32) as usize]);
        Groups {
            labels: self.members.iter().map(|&(cell, _)| labels[cell as usize]).collect(),
            sizes: roots.iter().map(|&root| sizes[root]).collect(),
        }
    }
}

/// Disjoint sets with path halving, each represented by its lowest member.
struct UnionFind(Vec<u32>);

impl UnionFind {
    #[inline]
    fn find(&mut self, mut member: u32) -> u32 {
        while self.0[member as usize] != member {
            self.0[member as usize] = self.0[self.0[member as usize] as usize];
            member = self.0[member as usize];
        }
        member
    }

    #[inline]
    fn union(&mut self, a: u32, b: u32) {
        let (a, b) = (self.find(a), self.find(b));
        self.0[a.max(b) as usize] = a.min(b);
    }
}
