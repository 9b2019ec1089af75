//! A trust-region Newton solver for argmin that evaluates all its finite differences in one batch.
//!
//! The batch fills the SIMD lanes, so the Hessian of a small model costs as much as one value. argmin's
//! solvers evaluate one point at a time, and their allocations per step cost more than such a batch.

use argmin::core::{Error, Executor, IterState, KV, Problem, Solver, State, TerminationReason};

use crate::numeric::finite_difference::{Objective, Stencil};
use crate::numeric::linear_algebra::{dot, eliminate, solve_eliminated_inline};
use crate::numeric::simd::resize_buffer;
use crate::numeric::termination::Termination;

const INITIAL_RADIUS: f64 = 0.5;
const MAX_RADIUS: f64 = 2.0;
const MIN_RADIUS: f64 = 1e-8;
/// The number of iterations between two tests for a stall.
const STALL_TEST_INTERVAL: u64 = 6;

#[derive(Clone, Debug)]
pub(crate) struct Minimum {
    pub parameters: Vec<f64>,
    pub cost: f64,
    pub iterations: usize,
    pub termination: Termination,
}

impl Minimum {
    pub fn has_converged(&self) -> bool {
        self.termination == Termination::Converged
    }
}

/// The solver. Its buffers are reused across runs.
#[derive(Default)]
pub(crate) struct TrustRegionNewton {
    /// A run converges when a full Newton step is predicted to lower the cost by less than this value.
    pub tolerance: f64,
    /// The best minimum from other starting points.
    incumbent: Option<Minimum>,
    /// The cost at the last test for a stall.
    checkpoint_cost: f64,
    radius: f64,
    /// The damping of the last step: the initial guess for the next.
    damping: f64,
    stencil: Stencil,
    shifted_hessian: Vec<f64>,
    step: Vec<f64>,
    trial: Vec<f64>,
}

type SolverState = IterState<Vec<f64>, (), (), (), (), f64>;

impl TrustRegionNewton {
    /// Minimises `objective` from `start`, and terminates early if the run cannot improve on `incumbent`.
    /// Returns `None` if the cost at `start` is not finite.
    pub fn minimise(
        &mut self,
        objective: &mut impl Objective,
        start: Vec<f64>,
        max_iterations: usize,
        incumbent: Option<&Minimum>,
    ) -> Option<Minimum> {
        self.incumbent = incumbent.cloned();
        let executor = Executor::new(objective, self).timer(false).ctrlc(false);
        let mut state =
            executor.configure(|state| state.param(start).max_iters(max_iterations as u64)).run().ok()?.state;
        let termination = match state.get_termination_reason()? {
            TerminationReason::SolverConverged => Termination::Converged,
            TerminationReason::MaxItersReached => Termination::IterationLimit,
            _ => Termination::Stalled,
        };
        let (cost, iterations) = (state.cost, state.iter as usize);
        cost.is_finite().then_some(Minimum { parameters: state.take_param()?, cost, iterations, termination })
    }

    /// Whether a full Newton step ends near the incumbent, or its `predicted_decrease` leaves `cost` far
    /// above it.
    fn is_dominated(&self, cost: f64, predicted_decrease: f64) -> bool {
        self.incumbent.as_ref().is_some_and(|incumbent| {
            let is_near = self.trial.iter().zip(&incumbent.parameters).all(|(a, b)| (a - b).abs() < 0.06);
            cost > incumbent.cost && (is_near || cost - incumbent.cost > 10.0 * predicted_decrease)
        })
    }

    /// Whether the decrease since the last test is negligible, or too small to reach the incumbent. Such runs
    /// approach an AR unit root asymptotically along a ridge.
    fn has_stalled(&mut self, cost: f64) -> bool {
        let progress = std::mem::replace(&mut self.checkpoint_cost, cost) - cost;
        let excess_cost = self.incumbent.as_ref().map_or(0.0, |incumbent| cost - incumbent.cost);
        progress > 0.0 && (progress < 10.0 * self.tolerance || excess_cost > 3.0 * progress)
    }

    /// Evaluates the trial point. If its cost is below `cutoff`, computes the derivatives there and returns
    /// the cost.
    fn evaluate_trial(
        &mut self,
        objective: &mut impl Objective,
        cutoff: f64,
        is_refined: bool,
    ) -> Option<f64> {
        if !objective.project_to_feasible(&mut self.trial) {
            return None;
        }
        self.stencil.evaluate_derivatives(objective, &self.trial, cutoff, is_refined)
    }

    /// Computes a step inside the trust region, and returns its damping and length.
    fn compute_step(&mut self) -> Option<(f64, f64)> {
        let (stencil, radius, guess, step) = (&self.stencil, self.radius, self.damping, &mut self.step[..]);
        // A size known at compile time keeps the search in registers.
        let result = match step.len() {
            2 => find_damping_fixed_size::<2>(stencil, radius, guess, step),
            3 => find_damping_fixed_size::<3>(stencil, radius, guess, step),
            4 => find_damping_fixed_size::<4>(stencil, radius, guess, step),
            _ => find_damping(stencil, radius, guess, &mut self.shifted_hessian, step),
        };
        result.inspect(|&(damping, _)| self.damping = damping)
    }
}

fn find_damping_fixed_size<const N: usize>(
    stencil: &Stencil,
    radius: f64,
    guess: f64,
    step: &mut [f64],
) -> Option<(f64, f64)> {
    let (mut matrix, mut local_step) = ([[0.0; N]; N], [0.0; N]);
    let result = find_damping(stencil, radius, guess, matrix.as_flattened_mut(), &mut local_step);
    step.copy_from_slice(&local_step);
    result
}

/// Finds a Levenberg-Marquardt damping whose step has a length near `radius`. Tries zero first, then `guess`.
#[inline(always)]
fn find_damping(
    stencil: &Stencil,
    radius: f64,
    guess: f64,
    matrix: &mut [f64],
    step: &mut [f64],
) -> Option<(f64, f64)> {
    let (mut damping, mut lower_bound, mut upper_bound) = (0.0, 0.0_f64, f64::INFINITY);
    for attempt in 0..60 {
        match solve_damped_step(stencil, damping, matrix, step) {
            Some(length) if length <= radius => {
                if damping == 0.0 || length > 0.4 * radius || upper_bound < 1.2 * lower_bound || attempt > 12
                {
                    return Some((damping, length));
                }
                upper_bound = damping;
            }
            _ => lower_bound = damping,
        }
        damping = match (lower_bound > 0.0, upper_bound.is_finite()) {
            (true, true) => 0.5 * (lower_bound + upper_bound),
            (true, false) => 4.0 * lower_bound,
            (false, true) => 0.25 * upper_bound,
            (false, false) if guess > 0.0 => guess,
            (false, false) => (0.5 * dot(&stencil.gradient, &stencil.gradient).sqrt() / radius).max(1e-9),
        };
    }
    None
}

/// Sets `step` to the minimum of the quadratic model with `damping` added to its curvature, and
/// returns the step's length. Returns `None` if that model has no minimum.
#[inline(always)]
fn solve_damped_step(stencil: &Stencil, damping: f64, matrix: &mut [f64], step: &mut [f64]) -> Option<f64> {
    let size = step.len();
    matrix.copy_from_slice(&stencil.hessian[..matrix.len()]);
    for (i, (step, slope)) in step.iter_mut().zip(&stencil.gradient[..size]).enumerate() {
        matrix[i * size + i] += damping;
        *step = -slope;
    }
    eliminate(matrix, size);
    if !(0..size).all(|i| matrix[i * size + i] > 0.0) {
        return None;
    }
    solve_eliminated_inline(matrix, size, step);
    Some(dot(step, step).sqrt())
}

impl<S: Objective> Solver<&mut S, SolverState> for &mut TrustRegionNewton {
    fn name(&self) -> &str {
        "batched trust-region Newton"
    }

    fn init(
        &mut self,
        problem: &mut Problem<&mut S>,
        mut state: SolverState,
    ) -> Result<(SolverState, Option<KV>), Error> {
        let (Some(objective), Some(parameters)) = (&mut problem.problem, &mut state.param) else {
            return Ok((terminate_as_stalled(state), None));
        };
        (self.radius, self.damping) = (INITIAL_RADIUS, 0.0);
        self.trial.clone_from(parameters);
        resize_buffer(&mut self.step, parameters.len(), 0.0);
        resize_buffer(&mut self.shifted_hessian, parameters.len() * parameters.len(), 0.0);
        let Some(cost) = self.evaluate_trial(*objective, f64::INFINITY, false) else {
            return Ok((terminate_as_stalled(state), None));
        };
        parameters.copy_from_slice(&self.trial);
        self.checkpoint_cost = cost;
        Ok((state.cost(cost), None))
    }

    fn next_iter(
        &mut self,
        problem: &mut Problem<&mut S>,
        mut state: SolverState,
    ) -> Result<(SolverState, Option<KV>), Error> {
        let (Some(objective), Some(parameters), Some((damping, length))) =
            (&mut problem.problem, &mut state.param, self.compute_step())
        else {
            return Ok((terminate_as_stalled(state), None));
        };
        let predicted_decrease = 0.5 * (damping * length * length - dot(&self.stencil.gradient, &self.step));
        for (i, (trial, step)) in self.trial.iter_mut().zip(&self.step).enumerate() {
            *trial = objective.shift_coordinate(i, parameters[i], *step);
        }
        if predicted_decrease < self.tolerance && (damping == 0.0 || self.radius > 1e-2) {
            // A Newton step this short is accepted without evaluation: it doubles the number of correct
            // digits.
            if damping == 0.0 && length < 1e-2 && objective.project_to_feasible(&mut self.trial) {
                parameters.copy_from_slice(&self.trial);
                state.cost -= predicted_decrease;
            }
            return Ok((state.terminate_with(TerminationReason::SolverConverged), None));
        }
        if damping == 0.0 && self.is_dominated(state.cost, predicted_decrease) {
            return Ok((terminate_as_stalled(state), None));
        }
        // Slow convergence usually means an ill-conditioned Hessian, for which the basic stencil is
        // inaccurate.
        let actual_decrease = self
            .evaluate_trial(*objective, state.cost, state.iter >= 2 * STALL_TEST_INTERVAL)
            .map_or(0.0, |cost| {
                parameters.copy_from_slice(&self.trial);
                let actual_decrease = state.cost - cost;
                state.cost = cost;
                actual_decrease
            });
        if actual_decrease < 0.25 * predicted_decrease {
            self.radius = 0.35 * length;
        } else if actual_decrease > 0.7 * predicted_decrease {
            // A damped step can be much shorter than the radius, so its length alone might never enlarge the
            // region.
            let min_radius = if damping > 0.0 { 1.5 * self.radius } else { self.radius };
            self.radius = min_radius.max(2.0 * length).min(MAX_RADIUS);
        }
        if (state.iter + 1).is_multiple_of(STALL_TEST_INTERVAL) && self.has_stalled(state.cost) {
            return Ok((terminate_as_stalled(state), None));
        }
        Ok((if self.radius < MIN_RADIUS { terminate_as_stalled(state) } else { state }, None))
    }
}

fn terminate_as_stalled(state: SolverState) -> SolverState {
    state.terminate_with(TerminationReason::SolverExit(String::new()))
}
