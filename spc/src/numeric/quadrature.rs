//! Gauss-Legendre quadrature.

use std::f64::consts::PI;

/// The roots refined together, so that the recurrence vectorises.
const GROUP_LENGTH: usize = 8;

/// Fills `nodes` with the Gauss-Legendre nodes on `[from, to]`, ascending, each with its weight. It does not allocate,
/// because a monitor may call it.
pub(crate) fn fill_gauss_legendre(nodes: &mut [(f64, f64)], from: f64, to: f64) {
    let (count, n, half_width) = (nodes.len(), nodes.len() as f64, 0.5 * (to - from));
    for start in (0..count.div_ceil(2)).step_by(GROUP_LENGTH) {
        let get_index = |lane: usize| (start + lane).min((count - 1) / 2);
        let mut roots: [f64; GROUP_LENGTH] =
            std::array::from_fn(|lane| -(PI * (get_index(lane) as f64 + 0.75) / (n + 0.5)).cos());
        let mut derivatives = [1.0; GROUP_LENGTH];
        for _ in 0..4 {
            let (mut values, mut previous) = ([1.0; GROUP_LENGTH], [0.0; GROUP_LENGTH]);
            for degree in 1..count + 1 {
                let ratio = 1.0 - 1.0 / degree as f64;
                for ((value, previous), x) in values.iter_mut().zip(&mut previous).zip(&roots) {
                    (*value, *previous) = (x * *value + ratio * (x * *value - *previous), *value);
                }
            }
            for (lane, x) in roots.iter_mut().enumerate() {
                derivatives[lane] = n * (*x * values[lane] - previous[lane]) / (*x * *x - 1.0);
                *x -= values[lane] / derivatives[lane];
            }
        }
        for (lane, (x, derivative)) in roots.into_iter().zip(derivatives).enumerate() {
            let weight = 2.0 * half_width / ((1.0 - x * x) * derivative * derivative);
            nodes[count - 1 - get_index(lane)] = (from + half_width * (1.0 - x), weight);
            nodes[get_index(lane)] = (from + half_width * (1.0 + x), weight);
        }
    }
}
