//! Quickhull in 3-D. Points are assigned to faces with SIMD plane tests, and an exact test decides the uncertain
//! cases.
//!
//! Always inserting the highest point takes quadratic time on some inputs, such as a cylinder's rims. Once the work
//! exceeds a budget, the remaining points are inserted in pseudo-random order, for O(n log n) expected time.

use std::collections::BinaryHeap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::ops::Range;

use fearless_simd::prelude::*;

use crate::convex_3d::face_lookup::FaceLookup;
use crate::convex_3d::mesh::Mesh;
use crate::kernel::bucket_sort::sort_pairs;
use crate::kernel::simd::{PackedPoints, dispatch_up_to_avx2, project, set_bits};

/// The number of points in one `u64` mask.
const BATCH_LEN: usize = 64;
/// Above this number of new faces, a binary search is faster than testing each face.
const MAX_LINEAR_SEARCH_FACES: usize = 256;
/// The faces allowed per vertex: twice the number that an insertion typically creates.
const FACE_BUDGET: usize = 12;
/// The plane tests allowed per point and per doubling of the point count: several times the typical number.
const TEST_BUDGET: usize = 48;

/// Returns the hull's mesh, starting from `tetrahedron`, and the input index of every vertex that was inserted.
///
/// A point is inserted only if its entry in `probes` is outside the mesh, so the mesh encloses all probes. They must
/// be within `extent` of every point. Returns `None` if a probe is above a face and its point is not.
pub(crate) fn build_mesh(
    points: &[[f64; 3]],
    probes: &[[f64; 3]],
    tetrahedron: [usize; 4],
    extent: [f64; 3],
) -> Option<(Mesh, Vec<usize>)> {
    dispatch_up_to_avx2!(simd => run_quickhull(simd, points, probes, tetrahedron, extent))
}

#[inline(always)]
fn run_quickhull<S: Simd>(
    simd: S,
    points: &[[f64; 3]],
    probes: &[[f64; 3]],
    tetrahedron: [usize; 4],
    extent: [f64; 3],
) -> Option<(Mesh, Vec<usize>)> {
    let mut mesh = Mesh::tetrahedron(tetrahedron.map(|i| points[i]), extent);
    let mut conflicts = ConflictLists::new(probes, tetrahedron);
    let mut remaining_tests = TEST_BUDGET * points.len() * points.len().ilog2() as usize;
    let mut created_face_count = 0;
    let mut random_order: Option<RandomOrder> = None;
    // Each inlined step has one call site, so that it is compiled once per SIMD level.
    loop {
        conflicts.assign_points(simd, &mesh);
        let mut next = None;
        while next.is_none()
            && random_order.is_none()
            && created_face_count < FACE_BUDGET * (mesh.vertices.len() + 16)
            && remaining_tests > 0
            && let Some(face) = conflicts.pending_faces.pop()
        {
            next = conflicts.find_highest(points, &mesh, face).map(|apex| (face, apex));
        }
        let Some((face, apex)) = next.or_else(|| {
            random_order.get_or_insert_with(|| RandomOrder::new(points, &conflicts)).pop_next(&mut conflicts)
        }) else {
            return Some((mesh, conflicts.input_indices));
        };
        if !std::ptr::eq(probes, points) && !mesh.is_above(face, &points[apex]) {
            return None;
        }
        conflicts.input_indices.push(apex);
        // A block copy of the point would stall the narrower loads of its coordinates.
        let [x, y, z] = points[apex];
        mesh.insert([x, y, z], face);
        for &face in &mesh.removed {
            let list = std::mem::take(&mut conflicts.ranges[face as usize]);
            conflicts.unassign_points(probes, list, probes[apex]);
        }
        remaining_tests =
            remaining_tests.saturating_sub(conflicts.unassigned_indices.len() * mesh.added.len());
        created_face_count += mesh.added.len();
    }
}

/// A deterministic pseudo-random insertion order, in which duplicate points have equal priority.
struct RandomOrder {
    priorities: Vec<u32>,
    /// For each face: the highest priority in its conflict list, that point, the face, and the list's start.
    queue: BinaryHeap<(u32, u32, u32, usize)>,
}

impl RandomOrder {
    #[inline(never)]
    fn new(points: &[[f64; 3]], conflicts: &ConflictLists) -> Self {
        let hasher = BuildHasherDefault::<DefaultHasher>::new();
        let hash_point = |point: &[f64; 3]| hasher.hash_one(point.map(|v| (v + 0.0).to_bits())) as u32;
        let priorities = if conflicts.pending_faces.is_empty() {
            Vec::new()
        } else {
            points.iter().map(hash_point).collect()
        };
        Self { priorities, queue: BinaryHeap::new() }
    }

    /// Returns the next face and the point above it to insert, or `None` when every conflict list is empty.
    #[inline(never)]
    fn pop_next(&mut self, conflicts: &mut ConflictLists) -> Option<(u32, usize)> {
        while let Some(face) = conflicts.pending_faces.pop() {
            let priority = |index: u32| self.priorities[index as usize];
            if let Some(&apex) = conflicts.get_list(face).iter().rev().max_by_key(|&&index| priority(index)) {
                self.queue.push((priority(apex), apex, face, conflicts.ranges[face as usize].start));
            }
        }
        loop {
            let (_, apex, face, start) = self.queue.pop()?;
            // An entry is stale if its face has been removed since it was queued.
            if conflicts.ranges[face as usize].contains(&start) {
                return Some((face, apex as usize));
            }
        }
    }
}

/// The points outside the mesh, each in the conflict list of one face that it is above.
struct ConflictLists {
    /// The input index of each vertex of the mesh.
    input_indices: Vec<usize>,
    lists: Vec<u32>,
    /// The range of each face's conflict list in `lists`.
    ranges: Vec<Range<usize>>,
    /// The unprocessed faces that were created with a non-empty conflict list.
    pending_faces: Vec<u32>,
    /// The points of removed faces, until they are assigned to new faces.
    unassigned_points: PackedPoints<3>,
    unassigned_indices: Vec<u32>,
    /// One bit for each unassigned point, cleared when a face takes that point.
    unassigned_masks: Vec<u64>,
}

impl ConflictLists {
    /// Starts with every point unassigned.
    #[inline(never)]
    fn new(points: &[[f64; 3]], tetrahedron: [usize; 4]) -> Self {
        let count = points.len();
        let mut conflicts = Self {
            input_indices: tetrahedron.to_vec(),
            lists: Vec::with_capacity(4 * count),
            ranges: Vec::with_capacity(128),
            pending_faces: Vec::with_capacity(64),
            unassigned_points: PackedPoints::new(),
            unassigned_indices: Vec::with_capacity(count),
            unassigned_masks: Vec::new(),
        };
        conflicts.lists.extend(0..count as u32);
        conflicts.unassign_points(points, 0..count, points[tetrahedron[0]]);
        conflicts.lists.clear();
        conflicts
    }

    #[inline(always)]
    fn get_list(&self, face: u32) -> &[u32] {
        &self.lists[self.ranges[face as usize].clone()]
    }

    /// Returns the first point at the maximum height above `face`, or `None` if its conflict list is empty.
    #[inline(always)]
    fn find_highest(&self, points: &[[f64; 3]], mesh: &Mesh, face: u32) -> Option<usize> {
        let (list, face) = (self.get_list(face), &mesh.faces[face as usize]);
        let initial = (f64::NEG_INFINITY, *list.first()?);
        let mut best = initial;
        for &index in list {
            let height = face.plane.height(points[index as usize]);
            best = std::hint::select_unpredictable(height > best.0, (height, index), best);
        }
        if best.0 < face.plane.margin {
            let precise_plane = mesh.exact_test(face).plane;
            best = initial;
            for &index in list {
                let height = precise_plane.height(points[index as usize]);
                best = std::hint::select_unpredictable(height > best.0, (height, index), best);
            }
        }
        Some(best.1 as usize)
    }

    /// Appends the points in the range `list` to the unassigned points, except for duplicates of `apex`.
    #[inline(always)]
    fn unassign_points(&mut self, points: &[[f64; 3]], list: Range<usize>, apex: [f64; 3]) {
        let mut len = self.unassigned_indices.len();
        self.unassigned_points.ensure_len(len + list.len());
        self.unassigned_indices.extend_from_slice(&self.lists[list.clone()]);
        for &index in &self.lists[list] {
            let point = points[index as usize];
            self.unassigned_points.set(len, point);
            self.unassigned_indices[len] = index;
            len += usize::from((point[0] != apex[0]) | (point[1] != apex[1]) | (point[2] != apex[2]));
        }
        self.unassigned_indices.truncate(len);
    }

    /// Equivalent to [`Self::assign_points`], for more than [`MAX_LINEAR_SEARCH_FACES`] new faces.
    #[inline(never)]
    fn assign_points_by_lookup(&mut self, mesh: &Mesh, lookup: &FaceLookup) {
        let find_assignment = |(offset, index): (usize, u32)| {
            let point = self.unassigned_points.get(offset);
            let face = lookup.find_face(point);
            (mesh.signed_height(&mesh.faces[face as usize], point) > 0.0)
                .then_some((i64::from(face), index as usize))
        };
        let mut assignments: Vec<(i64, usize)> =
            self.unassigned_indices.drain(..).enumerate().filter_map(find_assignment).collect();
        sort_pairs(&mut assignments);
        for list in assignments.chunk_by(|a, b| a.0 == b.0) {
            self.ranges[list[0].0 as usize] = self.lists.len()..self.lists.len() + list.len();
            self.lists.extend(list.iter().map(|&(_, index)| index as u32));
            self.pending_faces.push(list[0].0 as u32);
        }
    }

    /// Assigns each unassigned point to the first new face that it is above, and discards the rest as interior.
    #[inline(always)]
    fn assign_points<S: Simd>(&mut self, simd: S, mesh: &Mesh) {
        let len = self.unassigned_indices.len();
        self.ranges.resize(mesh.faces.len(), 0..0);
        if len == 0 {
            return;
        }
        if mesh.added.len() > MAX_LINEAR_SEARCH_FACES
            && let Some(lookup) = FaceLookup::new(mesh)
        {
            return self.assign_points_by_lookup(mesh, &lookup);
        }
        self.unassigned_masks.clear();
        self.unassigned_masks.extend(
            (0..len).step_by(BATCH_LEN).map(|first| u64::MAX >> (BATCH_LEN - BATCH_LEN.min(len - first))),
        );
        for &face_index in &mesh.added {
            let face = &mesh.faces[face_index as usize];
            let (plane, start) = (face.plane, self.lists.len());
            for (batch, unassigned_masks) in self.unassigned_masks.iter_mut().enumerate() {
                let first = batch * BATCH_LEN;
                let (mut above, mut not_above) = (0, 0);
                for offset in (0..BATCH_LEN.min(len - first)).step_by(S::f64s::LEN) {
                    let height = project::<S, 3>(
                        self.unassigned_points.load(simd, first + offset),
                        plane.anchor,
                        plane.normal,
                    );
                    above |= height.simd_gt(plane.margin).to_bitmask() << offset;
                    not_above |= height.simd_le(-plane.margin).to_bitmask() << offset;
                }
                let uncertain = *unassigned_masks & !(above | not_above);
                if uncertain != 0 {
                    let exact_test = mesh.exact_test(face);
                    for bit in set_bits(uncertain) {
                        above |= u64::from(
                            exact_test.signed_height(self.unassigned_points.get(first + bit)) > 0.0,
                        ) << bit;
                    }
                }
                for bit in set_bits(*unassigned_masks & above) {
                    self.lists.push(self.unassigned_indices[first + bit]);
                }
                *unassigned_masks &= !above;
            }
            if self.lists.len() > start {
                self.ranges[face_index as usize] = start..self.lists.len();
                self.pending_faces.push(face_index);
            }
        }
        self.unassigned_indices.clear();
    }
}
