//! Quantiles of a distribution function that is costly to evaluate.

/// A quantile is found to within about this fraction of the distribution's scale.
const TOLERANCE: f64 = 2e-5;
const MAX_ITERATION_COUNT: usize = 50;

/// Returns the first argument at which `function` reaches each of the increasing `probabilities`.
///
/// The increasing `bounds` bracket the roots, which the Pegasus method then refines. A quantile below the first
/// bound is that bound, and one above the last is `None`.
pub(super) fn find_quantiles<const N: usize>(
    function: &dyn Fn(f64) -> f64,
    bounds: &[f64],
    probabilities: [f64; N],
) -> [Option<f64>; N] {
    let evaluate = |argument: f64| [argument, linearise(function(argument))];
    let mut points = bounds.iter().copied().map(evaluate).peekable();
    let mut below = None;
    probabilities.map(linearise).map(|target| {
        while let Some(point) = points.next_if(|point| point[1] < target) {
            below = Some(point);
        }
        let above = *points.peek()?;
        let [mut old, mut new] = [below.unwrap_or(above), above].map(|[x, y]| [x, y - target]);
        for _ in 0..MAX_ITERATION_COUNT {
            if new[1].abs() < TOLERANCE || old[0] == new[0] {
                break;
            }
            let [argument, value] = evaluate(new[0] - new[1] * (new[0] - old[0]) / (new[1] - old[1]));
            let error = value - target;
            old = if error * new[1] < 0.0 { new } else { [old[0], old[1] * new[1] / (new[1] + error)] };
            new = [argument, error];
            below = if error < 0.0 { Some([argument, value]) } else { below };
        }
        Some(new[0])
    })
}

/// Approximates the quantile function of a Student t with 4 degrees of freedom, which makes the search nearly linear.
fn linearise(probability: f64) -> f64 {
    let probability = probability.clamp(1e-9, 1.0 - 1e-9);
    (probability - 0.5) / (probability * (1.0 - probability)).sqrt().sqrt()
}
