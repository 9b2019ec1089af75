//! The gradient and Hessian of a cost, from one batch of finite differences.

use crate::numeric::matrix::{Matrix, Svd, multiply, multiply_transposed, tabulate};
use crate::numeric::simd::resize_buffer;

/// The curvature above which differences along the coordinate axes are inaccurate in the flatter directions.
const STIFF_CURVATURE: f64 = 300.0;
/// The range of a step along a principal axis: well above rounding, and within the quadratic approximation.
const MIN_STEP: f64 = 1e-10;
const MAX_STEP: f64 = 1e-3;

/// A function to minimise, with local coordinates around each point.
pub(crate) trait Objective {
    /// Writes the cost of each of `parameter_sets`. Only the first is required if it is not below `cutoff`.
    fn evaluate_costs(&mut self, parameter_sets: &[f64], cutoff: f64, costs: &mut [f64]);
    /// Returns coordinate `index` after a local `step` from `value`. It is linear in `step` near zero.
    fn shift_coordinate(&self, index: usize, value: f64, step: f64) -> f64;
    /// Replaces `parameters` by equivalent feasible ones, or returns `false` if there are none.
    fn project_to_feasible(&self, parameters: &mut [f64]) -> bool;
    /// Returns the step size for finite differences at `parameters`.
    fn step_size(&self, parameters: &[f64]) -> f64;
    /// Returns an increase of the cost that is well above its rounding error, but statistically negligible.
    fn target_cost_increase(&self) -> f64;
}

/// The derivatives at the last evaluated point, and buffers that are reused across points.
#[derive(Default)]
pub(crate) struct Stencil {
    pub gradient: Vec<f64>,
    /// Symmetric.
    pub hessian: Vec<f64>,
    parameter_sets: Vec<f64>,
    costs: Vec<f64>,
}

impl Stencil {
    /// If the cost at `centre` is below `cutoff`, computes the derivatives there and returns that cost.
    ///
    /// With `is_refined`, the stencil has more points and follows the principal axes of the previous Hessian.
    /// That is for ill-conditioned minima: at an MA unit root the width is the reciprocal of the series'
    /// length.
    pub fn evaluate_derivatives(
        &mut self,
        objective: &mut impl Objective,
        centre: &[f64],
        cutoff: f64,
        is_refined: bool,
    ) -> Option<f64> {
        let step_size = objective.step_size(centre);
        if is_refined
            && let Some((axes, step_divisors)) =
                self.compute_principal_axes(step_size, objective.target_cost_increase())
        {
            return self.evaluate_along_axes(objective, centre, cutoff, step_size, &axes, &step_divisors);
        }
        // A size known at compile time unrolls the loops, which cost as much as a small model's likelihood.
        match (centre.len(), is_refined) {
            (2, _) => self.evaluate_along_coordinates(objective, &centre[..2], cutoff, step_size, false),
            (3, _) => self.evaluate_along_coordinates(objective, &centre[..3], cutoff, step_size, false),
            (4, false) => self.evaluate_along_coordinates(objective, &centre[..4], cutoff, step_size, false),
            _ => self.evaluate_along_coordinates(objective, centre, cutoff, step_size, is_refined),
        }
    }

    #[inline(always)]
    fn evaluate_along_coordinates(
        &mut self,
        objective: &mut impl Objective,
        centre: &[f64],
        cutoff: f64,
        step_size: f64,
        is_refined: bool,
    ) -> Option<f64> {
        let layout = Layout::new(centre.len(), is_refined);
        resize_buffer(&mut self.parameter_sets, layout.point_count() * layout.size, 0.0);
        let parameter_sets = &mut self.parameter_sets[..layout.point_count() * layout.size];
        for parameters in parameter_sets.chunks_exact_mut(layout.size) {
            parameters.copy_from_slice(centre);
        }
        for (i, &value) in centre.iter().enumerate() {
            let step = objective.shift_coordinate(i, value, step_size) - value;
            layout.add_offset(parameter_sets, i, i, step);
        }
        self.compute_differences(objective, layout, cutoff, step_size)
    }

    /// Takes the differences along the columns of `axes`, each with `step_size` over its divisor, and transforms
    /// the derivatives back to the parameters.
    #[inline(never)]
    fn evaluate_along_axes(
        &mut self,
        objective: &mut impl Objective,
        centre: &[f64],
        cutoff: f64,
        step_size: f64,
        axes: &Matrix,
        step_divisors: &[f64],
    ) -> Option<f64> {
        let (size, layout) = (centre.len(), Layout::new(centre.len(), true));
        self.parameter_sets = centre.repeat(layout.point_count());
        for (j, &value) in centre.iter().enumerate() {
            let step = objective.shift_coordinate(j, value, step_size) - value;
            for (i, divisor) in step_divisors.iter().enumerate() {
                layout.add_offset(&mut self.parameter_sets, i, j, step * axes[(j, i)] / divisor);
            }
        }
        let cost = self.compute_differences(objective, layout, cutoff, step_size)?;
        let transform = tabulate(size, size, &|i, j| axes[(j, i)] * step_divisors[i]);
        let gradient = multiply(&tabulate(1, size, &|_, j| self.gradient[j]), &transform);
        let hessian = multiply_transposed(&transform, &multiply(&self.hessian_matrix(), &transform));
        self.gradient.copy_from_slice(gradient.as_slice());
        self.hessian.copy_from_slice(hessian.as_slice());
        Some(cost)
    }

    /// Evaluates the points. If the centre's cost is below `cutoff`, sets the derivatives and returns that cost.
    #[inline(always)]
    fn compute_differences(
        &mut self,
        objective: &mut impl Objective,
        layout: Layout,
        cutoff: f64,
        step_size: f64,
    ) -> Option<f64> {
        let size = layout.size;
        resize_buffer(&mut self.costs, layout.point_count(), 0.0);
        let costs = &mut self.costs[..layout.point_count()];
        objective.evaluate_costs(&self.parameter_sets, cutoff, costs);
        let cost = costs[0];
        if cost >= cutoff || !costs.iter().sum::<f64>().is_finite() {
            return None;
        }

        let (increase, inverse_square) =
            (|point: usize| costs[point] - cost, (step_size * step_size).recip());
        resize_buffer(&mut self.gradient, size, 0.0);
        resize_buffer(&mut self.hessian, size * size, 0.0);
        let (gradient, hessian) = (&mut self.gradient[..size], &mut self.hessian[..size * size]);
        for i in 0..size {
            let (forward, backward) = (increase(layout.axis_index(0, i)), increase(layout.axis_index(1, i)));
            gradient[i] = (forward - backward) * 0.5 * step_size * inverse_square;
            hessian[i * size + i] = (forward + backward) * inverse_square;
            for j in 0..i {
                let mixed_difference = |direction| {
                    increase(layout.pair_index(direction, i, j))
                        - increase(layout.axis_index(direction, i))
                        - increase(layout.axis_index(direction, j))
                };
                hessian[j * size + i] = 0.5
                    * (mixed_difference(0) + mixed_difference(layout.pair_directions - 1))
                    * inverse_square;
                hessian[i * size + j] = hessian[j * size + i];
            }
        }
        Some(cost)
    }

    pub fn hessian_matrix(&self) -> Matrix {
        Matrix::from_vec(self.gradient.len(), self.gradient.len(), self.hessian.clone())
    }

    /// Returns the Hessian's principal axes and, for each, the divisor of `step_size` that gives a step with a
    /// cost `increase`. Returns `None` unless the Hessian is stiff.
    #[inline(never)]
    fn compute_principal_axes(&self, step_size: f64, increase: f64) -> Option<(Matrix, Vec<f64>)> {
        if self.hessian.iter().all(|curvature| curvature.abs() < STIFF_CURVATURE) {
            return None;
        }
        let Svd { u, mut values, .. } = Svd::new(self.hessian_matrix(), true, false)?;
        for value in &mut values {
            *value =
                step_size / (2.0 * increase / value.abs()).sqrt().clamp(MIN_STEP, MAX_STEP.max(step_size));
        }
        Some((u, values))
    }
}

/// The order of a stencil's points: the centre, a step in both directions along each axis, then a step along
/// each pair of axes.
#[derive(Clone, Copy)]
struct Layout {
    size: usize,
    /// 1 if the pairs step forward only. Both directions are more accurate, and for small models need no
    /// further SIMD pass.
    pair_directions: usize,
}

impl Layout {
    #[inline]
    fn new(size: usize, is_refined: bool) -> Self {
        Self { size, pair_directions: if is_refined || size <= 3 { 2 } else { 1 } }
    }

    #[inline]
    fn point_count(self) -> usize {
        1 + 2 * self.size + self.pair_directions * (self.size * (self.size - 1) / 2)
    }

    #[inline]
    fn axis_index(self, direction: usize, axis: usize) -> usize {
        1 + direction * self.size + axis
    }

    /// Requires `j < i`.
    #[inline]
    fn pair_index(self, direction: usize, i: usize, j: usize) -> usize {
        1 + 2 * self.size + direction * (self.size * (self.size - 1) / 2) + i * (i - 1) / 2 + j
    }

    /// Adds `offset` to parameter `index` of each point that steps forward along `axis`, and subtracts it for
    /// each that steps backward.
    #[inline(always)]
    fn add_offset(self, parameter_sets: &mut [f64], axis: usize, index: usize, offset: f64) {
        parameter_sets[self.axis_index(0, axis) * self.size + index] += offset;
        parameter_sets[self.axis_index(1, axis) * self.size + index] -= offset;
        for other in 0..self.size {
            if other != axis {
                let (i, j) = (axis.max(other), axis.min(other));
                parameter_sets[self.pair_index(0, i, j) * self.size + index] += offset;
                if self.pair_directions == 2 {
                    parameter_sets[self.pair_index(1, i, j) * self.size + index] -= offset;
                }
            }
        }
    }
}
