//! Root finding on the positive real axis.

use std::cell::RefCell;

use argmin::core::{CostFunction, IterState, Problem, Solver, State};
use argmin::solver::brent::BrentRoot;

use crate::error::{Error, Result, require};

/// The search covers `ln x` from `-MAX_LN` to `MAX_LN`: the normal positive `f64` values.
const MAX_LN: f64 = 708.0;
/// Brent's method needs at most about the square of the 62 bisections that reach the last digit.
const MAX_ITERATIONS: usize = 4096;

/// Returns the positive `x` at which the increasing function `f` crosses zero: for example a control limit from
/// its false-alarm rate, or a quantile from a distribution function. The relative error is about
/// `tolerance * max(1, |ln x|)`.
///
/// The search is on `ln x`. It brackets the root by doubling steps from `guess`, and then applies Brent's method.
/// `f` may be infinite, which confines the search.
///
/// ```
/// use spc::{Rules, RunLength};
///
/// let excess = |sigmas| Ok((RunLength::shewhart(Rules::LIMITS, sigmas, 0.0)?.mean() / 370.4).ln());
/// assert!((spc::positive_root(2.0, 1e-9, excess)? - 3.0).abs() < 1e-4);
/// # Ok::<(), spc::Error>(())
/// ```
///
/// # Errors
/// Those of `f`; [`Error::OutOfRange`] if `f` is NaN or never rises through zero; or if `guess` or `tolerance` is
/// negative.
pub fn positive_root(guess: f64, tolerance: f64, mut f: impl FnMut(f64) -> Result<f64>) -> Result<f64> {
    find_root(guess, tolerance, &mut f)
}

/// Not generic, so that the solver is compiled once.
fn find_root(guess: f64, tolerance: f64, f: &mut dyn FnMut(f64) -> Result<f64>) -> Result<f64> {
    require(guess >= 0.0, "guess", guess, "a number of at least 0")?;
    require(tolerance >= 0.0, "tolerance", tolerance, "a number of at least 0")?;
    let mut evaluate = |ln_x: f64| {
        let value = f(ln_x.exp())?;
        (!value.is_nan()).ok_or(Error::OutOfRange { name: "f(x)", value }).map(|()| value)
    };
    let bracket @ [(start, _), (end, end_value)] = find_bracket(guess, &mut evaluate)?;
    if end_value == 0.0 {
        return Ok(end.exp());
    }
    let solver = BrentRoot::new(
        start,
        end,
        tolerance.max(2.0 * f64::EPSILON) * end.abs().clamp(1.0, start.abs().max(1.0)),
    );
    let objective = Objective { bracket, evaluate: RefCell::new(&mut evaluate) };
    // The bracket and the tolerance are valid, so any error is one that `evaluate` returned.
    run_solver(solver, objective).map(f64::exp).map_err(|error| {
        error
            .downcast()
            .unwrap_or(Error::OutOfRange { name: "the end of the root's bracket", value: end.exp() })
    })
}

/// Returns two points `(ln x, f(x))` between which `f` changes sign, or of which the second is a root.
fn find_bracket(guess: f64, evaluate: &mut dyn FnMut(f64) -> Result<f64>) -> Result<[(f64, f64); 2]> {
    let ln_guess = guess.ln().clamp(-MAX_LN, MAX_LN);
    let mut end = (ln_guess, evaluate(ln_guess)?);
    let (mut start, mut step) = (end, -0.05f64.copysign(end.1));
    while end.1 != 0.0 && (start.1 > 0.0) == (end.1 > 0.0) {
        if end.0 * step.signum() >= MAX_LN {
            return Err(Error::OutOfRange { name: "the bound on the root", value: end.0.exp() });
        }
        let next = (end.0 + step).clamp(-MAX_LN, MAX_LN);
        (start, end) = (end, (next, evaluate(next)?));
        step *= 2.0;
    }
    Ok([start, end])
}

/// Iterates `solver` directly, without the timers and observers of argmin's executor.
fn run_solver(
    mut solver: BrentRoot<f64>,
    objective: Objective,
) -> std::result::Result<f64, argmin::core::Error> {
    let start = objective.bracket[0].0;
    let mut problem = Problem::new(objective);
    let (mut state, _) = solver.init(&mut problem, IterState::new())?;
    for _ in 0..MAX_ITERATIONS {
        (state, _) = solver.next_iter(&mut problem, state)?;
        if state.terminated() {
            break;
        }
    }
    Ok(state.param.unwrap_or(start))
}

/// `f` as a function of `ln x`, with its known values at the ends of the bracket.
struct Objective<'a> {
    bracket: [(f64, f64); 2],
    evaluate: RefCell<&'a mut dyn FnMut(f64) -> Result<f64>>,
}

impl CostFunction for Objective<'_> {
    type Param = f64;
    type Output = f64;

    fn cost(&self, ln_x: &f64) -> std::result::Result<f64, argmin::core::Error> {
        match self.bracket.iter().find(|point| point.0 == *ln_x) {
            Some(&(_, value)) => Ok(value),
            None => Ok(self.evaluate.borrow_mut()(*ln_x)?),
        }
    }
}
