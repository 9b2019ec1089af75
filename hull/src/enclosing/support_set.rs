//! The few points that determine a smallest enclosing ball, and their update by one more point.

use crate::kernel::simd::set_bits;
use crate::kernel::vector::{add, dot, scale, squared_distance, sub};

/// The size of a support set in three dimensions.
const MAX_LEN: usize = 4;
/// The least barycentric coordinate that counts as not negative.
const MIN_WEIGHT: f64 = -1e-12;

/// Affinely independent points, all on the boundary of the smallest ball around them.
pub(super) struct SupportSet<const D: usize> {
    pub centre: [f64; D],
    /// The centre relative to the last point, which keeps the digits that `centre` loses far from the origin.
    offset: [f64; D],
    /// The maximum over the points, whose distances differ by rounding.
    squared_radius: f64,
    points: [[f64; D]; MAX_LEN],
    len: usize,
}

impl<const D: usize> SupportSet<D> {
    #[inline]
    pub fn from_point(point: [f64; D]) -> Self {
        Self { centre: point, offset: [0.0; D], squared_radius: 0.0, points: [point; MAX_LEN], len: 1 }
    }

    /// Whether the squared distance of `point` exceeds the squared radius by at most the fraction `tolerance`.
    #[inline]
    pub fn encloses(&self, point: [f64; D], tolerance: f64) -> bool {
        squared_distance(sub(point, self.points[self.len - 1]), self.offset)
            <= self.squared_radius * (1.0 + tolerance)
    }

    /// Becomes the support set of its own points and `pivot`, which must be outside its ball.
    pub fn add_pivot(&mut self, pivot: [f64; D]) {
        // The first pivot of every cloud needs no search: two points are a diameter.
        if self.len == 1 {
            let offset = scale(sub(self.points[0], pivot), 0.5);
            (self.centre, self.offset, self.squared_radius) =
                (add(pivot, offset), offset, dot(offset, offset));
            (self.points[1], self.len) = (pivot, 2);
            return;
        }
        let mut search = SubsetSearch {
            offsets: [[0.0; MAX_LEN]; D],
            basis: [([0.0; D], 0.0, [0.0; MAX_LEN]); D],
            best: (f64::INFINITY, [0.0; D], 0),
        };
        for k in 0..D {
            for index in 0..MAX_LEN {
                // Unused entries repeat the pivot, which is on the boundary of every ball.
                search.offsets[k][index] =
                    if index < self.len { self.points[index][k] - pivot[k] } else { 0.0 };
            }
        }
        let ball = Circumball { centre: [0.0; D], weights: [0.0; MAX_LEN], members: 0 };
        search.try_supersets(0, &ball, (1 << self.len) - 1);
        let (_, offset, members) = search.best;
        (self.centre, self.offset, self.squared_radius, self.len) =
            (add(pivot, offset), offset, dot(offset, offset), 0);
        for index in set_bits(members) {
            let point = self.points[index % MAX_LEN];
            self.squared_radius = squared_distance(sub(point, pivot), offset).max(self.squared_radius);
            self.points[self.len] = point;
            self.len += 1;
        }
        self.points[self.len] = pivot;
        self.len += 1;
    }
}

/// The smallest ball that has the pivot and a subset of the other points on its boundary.
struct Circumball<const D: usize> {
    /// Relative to the pivot.
    centre: [f64; D],
    /// The centre's barycentric coordinate on each other point. The pivot has the rest of 1.
    weights: [f64; MAX_LEN],
    /// A bit for each point of the subset.
    members: u64,
}

/// A depth-first search of all subsets. It tries the farthest point first, which usually leads to the answer.
struct SubsetSearch<const D: usize> {
    /// The coordinates of the points relative to the pivot, by axis.
    offsets: [[f64; MAX_LEN]; D],
    /// An orthogonal basis of the current subset's offsets: each vector, the inverse of its squared length, and the
    /// vector as a combination of the offsets.
    basis: [([f64; D], f64, [f64; MAX_LEN]); D],
    /// The least squared radius around all points so far, with that ball's centre and members. Only balls that are
    /// the smallest around their own subset count.
    best: (f64, [f64; D], u64),
}

impl<const D: usize> SubsetSearch<D> {
    /// Tries `ball`, which has `depth` members, with each subset of `candidates` added. Returns whether one of those
    /// balls is the smallest around all points, which ends the search.
    fn try_supersets(&mut self, depth: usize, ball: &Circumball<D>, mut candidates: u64) -> bool {
        let mut distances = [0.0; MAX_LEN];
        for k in 0..D {
            let differences = sub(self.offsets[k], [ball.centre[k]; MAX_LEN]);
            for index in 0..MAX_LEN {
                distances[index] += differences[index] * differences[index];
            }
        }
        let max = |a: f64, b: f64| if a > b { a } else { b };
        let has_no_negative_weight = ball.weights.iter().all(|&weight| weight >= MIN_WEIGHT)
            && 1.0 - ball.weights.iter().sum::<f64>() >= MIN_WEIGHT;
        if depth > 0 && has_no_negative_weight {
            let subset_squared_radius = set_bits(ball.members)
                .map(|index| distances[index % MAX_LEN])
                .fold(dot(ball.centre, ball.centre), max);
            let squared_radius = distances.into_iter().fold(subset_squared_radius, max);
            if squared_radius < self.best.0 || squared_radius <= subset_squared_radius {
                self.best = (squared_radius, ball.centre, ball.members);
            }
            if squared_radius <= subset_squared_radius {
                return true;
            }
        }
        while depth < D && candidates != 0 {
            let mut farthest = candidates.trailing_zeros() as usize % MAX_LEN;
            for index in set_bits(candidates) {
                if distances[index % MAX_LEN] > distances[farthest] {
                    farthest = index % MAX_LEN;
                }
            }
            candidates ^= 1 << farthest;
            if let Some(larger) = self.add_member(depth, ball, farthest)
                && self.try_supersets(depth + 1, &larger, candidates)
            {
                return true;
            }
        }
        false
    }

    /// Adds point `index` to `ball` by a Gram-Schmidt step. Returns `None` if it is in the members' affine hull.
    #[inline(always)]
    fn add_member(&mut self, depth: usize, ball: &Circumball<D>, index: usize) -> Option<Circumball<D>> {
        let (mut offset, mut combination) = ([0.0; D], [0.0; MAX_LEN]);
        for k in 0..D {
            offset[k] = self.offsets[k][index];
        }
        for (other, coefficient) in combination.iter_mut().enumerate() {
            *coefficient = f64::from(other == index);
        }
        let mut vector = offset;
        for &(axis, inverse_squared_length, axis_combination) in &self.basis[..depth] {
            let component = dot(vector, axis) * inverse_squared_length;
            vector = sub(vector, scale(axis, component));
            combination = sub(combination, scale(axis_combination, component));
        }
        let inverse_squared_length = dot(vector, vector).recip();
        // Half the difference of the squared distances from the centre to the point and to the pivot, factorised.
        let step = dot(offset, sub(scale(offset, 0.5), ball.centre)) * inverse_squared_length;
        self.basis[depth] = (vector, inverse_squared_length, combination);
        step.is_finite().then(|| Circumball {
            centre: add(ball.centre, scale(vector, step)),
            weights: add(ball.weights, scale(combination, step)),
            members: ball.members | 1 << index,
        })
    }
}
