//! Groups alarmed gauges by position, and locates each group's source.

use nalgebra::Vector3;

use crate::strain::error::{Error, Result, check_count};
use crate::strain::parameters::{MAX_CRACK_EXTENT, NEIGHBOUR_RADIUS};
use crate::strain::result::Region;

/// The gauges' positions.
pub(in crate::strain) struct Map {
    positions: Vec<Vector3<f64>>,
    /// The distance from each gauge to the nearest one at another position; infinite if there is none.
    pitches: Vec<f64>,
}

/// Gives planar `positions` a third coordinate of 0.
pub(in crate::strain) fn embed_positions(positions: Option<&[[f64; 2]]>) -> Option<Vec<[f64; 3]>> {
    positions.map(|positions| positions.iter().map(|&[x, y]| [x, y, 0.0]).collect())
}

impl Map {
    pub fn new(positions: Option<&[[f64; 3]]>, gauge_count: usize) -> Result<Option<Self>> {
        let Some(positions) = positions else { return Ok(None) };
        check_count("positions", gauge_count, positions.len())?;
        let positions: Vec<Vector3<f64>> = positions.iter().copied().map(Vector3::from).collect();
        if let Some(index) = positions.iter().position(|position| !position.norm().is_finite()) {
            return Err(Error::NonFinite { index });
        }
        let find_pitch = |from: &Vector3<f64>| {
            positions
                .iter()
                .map(|to| (to - from).norm_squared())
                .filter(|&square| square > 0.0)
                .fold(f64::INFINITY, f64::min)
                .sqrt()
        };
        Ok(Some(Self { pitches: positions.iter().map(find_pitch).collect(), positions }))
    }

    fn distance(&self, a: usize, b: usize) -> f64 {
        (self.positions[a] - self.positions[b]).norm()
    }

    fn are_neighbours(&self, a: usize, b: usize) -> bool {
        self.distance(a, b) <= NEIGHBOUR_RADIUS * self.pitches[a].max(self.pitches[b])
    }

    /// Returns one group per peak among `alarmed`, which holds gauges and their changes, the largest first.
    pub fn group_gauges(&self, alarmed: &[(usize, f64)]) -> Vec<Vec<usize>> {
        let (mut groups, mut group_indices) = (Vec::<Vec<usize>>::new(), Vec::new());
        for (rank, &(gauge, size)) in alarmed.iter().enumerate() {
            // A crack's field falls off with the square of the distance, and has lobes that skip a gauge.
            let explains_gauge = |&(larger, larger_size): &(usize, f64)| {
                self.are_neighbours(gauge, larger)
                    || size
                        < 0.5 * larger_size * (self.pitches[larger] / self.distance(gauge, larger)).powi(2)
            };
            let group = alarmed[..rank]
                .iter()
                .position(explains_gauge)
                .map_or(groups.len(), |larger| group_indices[larger]);
            groups.resize(groups.len().max(group + 1), Vec::new());
            groups[group].push(gauge);
            group_indices.push(group);
        }
        groups
    }

    /// Returns whether the neighbours that changed about as much as `peak` extend further than a crack's field.
    pub fn is_widespread(&self, peak: usize, changes: &[f64]) -> bool {
        let (mut plateau, mut visited_count) = (vec![peak], 0);
        while let Some(&gauge) = plateau.get(visited_count) {
            if plateau
                .iter()
                .any(|&other| self.distance(gauge, other) > MAX_CRACK_EXTENT * self.pitches[peak])
            {
                return true;
            }
            let is_similar = |&other: &usize| {
                (changes[other] / changes[peak] - 1.0).abs() < 0.25 && self.are_neighbours(gauge, other)
            };
            let added: Vec<usize> =
                (0..changes.len()).filter(is_similar).filter(|other| !plateau.contains(other)).collect();
            plateau.extend(added);
            visited_count += 1;
        }
        false
    }

    /// Returns the centroid of `peak` and its most changed neighbours: one on a line, two on a surface.
    ///
    /// The root of a change is inversely proportional to the distance to the crack. With the roots as weights, two
    /// gauges on either side of a crack therefore locate it exactly.
    pub fn locate_source(&self, peak: usize, changes: &[f64]) -> Region {
        let mut others: Vec<usize> = (0..changes.len())
            .filter(|&other| self.distance(peak, other) > 0.0 && changes[other].is_finite())
            .collect();
        others.sort_by(|&a, &b| self.distance(peak, a).total_cmp(&self.distance(peak, b)));
        // Where gauges are unevenly spaced, the next one on the other side counts too.
        let nearest = others.first().copied().unwrap_or(peak);
        let second = others.iter().find(|&&other| self.distance(nearest, other) > 0.0);
        let radius = second.map_or(0.0, |&second| self.distance(peak, second)).min(3.0 * self.pitches[peak]);
        others.retain(|&other| {
            self.are_neighbours(peak, other)
                || (self.distance(peak, other) <= radius
                    && self.distance(other, nearest) > self.distance(other, peak))
        });
        others.sort_by(|&a, &b| changes[b].abs().total_cmp(&changes[a].abs()));

        let mut corners = vec![peak];
        if let Some(&second) = others.first() {
            let direction = |gauge: usize| (self.positions[gauge] - self.positions[peak]).normalize();
            let spans_triangle = |&&third: &&usize| {
                direction(second).cross(&direction(third)).norm() > 0.5 && self.are_neighbours(second, third)
            };
            corners.extend([&second].into_iter().chain(others.iter().find(spans_triangle)));
        }
        let weight = |gauge: usize| changes[gauge].abs().sqrt().max(if gauge == peak { 1e-100 } else { 0.0 });
        let total: f64 = corners.iter().map(|&gauge| weight(gauge)).sum();
        let centre: Vector3<f64> =
            corners.iter().map(|&gauge| self.positions[gauge] * (weight(gauge) / total)).sum();
        let pitch = corners.get(1).map_or(self.pitches[peak], |&second| self.distance(peak, second));
        Region {
            centre: [centre.x, centre.y],
            z: centre.z,
            radius: if corners.len() == 3 { 0.75 * self.pitches[peak] } else { 0.5 * pitch },
        }
    }
}
