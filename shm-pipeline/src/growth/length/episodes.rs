//! The hypotheses that the rate has been retarded for a while, or has surged.

use super::clock::{Load, Warp};
use super::prior::Hypothesis;
use super::rate_curve::RateCurve;
use crate::growth::history::Series;
use crate::growth::parameters::*;
use crate::growth::result::Law;

/// The even steps into which the history is divided, as the candidate ends of an episode.
const STEP_COUNT: usize = 24;
/// Episodes are combined with one Paris law in this many.
const PARIS_STRIDE: usize = 7;

/// Combines `laws` with the episodes that fit `series` best. The evidence is raised to the power `tempering`.
pub(super) fn list_episodes(
    series: &Series,
    load: &Load,
    laws: &[Hypothesis],
    tempering: f64,
) -> Vec<Hypothesis> {
    let (mut hypotheses, unit) = (Vec::new(), series.find_max());
    let exposures = load.accumulate(&series.times, PARIS_EXPONENT.median);
    let times: Vec<f64> = exposures.iter().map(|time| time / exposures[series.len() - 1]).collect();
    for (law, prior, factors) in [
        (Law::Paris, RETARDATION_PRIOR, &RETARDATION_FACTORS[..]),
        (Law::Paris, SURGE_PRIOR, &SURGE_FACTORS),
        (Law::Linear, SURGE_PRIOR, &SURGE_FACTORS),
    ] {
        let (power, stride) =
            if law == Law::Paris { (PARIS_EXPONENT.median / 2.0, PARIS_STRIDE) } else { (0.0, 1) };
        let curve = RateCurve::from_power(power);
        let coordinates =
            Vec::from_fn(series.len(), |i| curve.compute_coordinate((series.values[i] / unit).ln()));
        let Some((warp, occam_factor)) = find_episode(&times, &coordinates, factors, tempering) else {
            continue;
        };
        let weight = prior * occam_factor * stride as f64;
        let sample = laws.iter().filter(|base| base.law == law).step_by(stride);
        hypotheses.extend(sample.map(|base| Hypothesis { prior: base.prior * weight, warp, ..base.clone() }));
    }
    hypotheses
}

/// Returns the episode with one of `factors` that makes `coordinates` most nearly linear in `times`, with the Occam
/// factor that pays for the choice. One that lasts to the present has no end, and a surge must be such a one.
fn find_episode(times: &[f64], coordinates: &[f64], factors: &[f64], tempering: f64) -> Option<(Warp, f64)> {
    let count = times.len() as f64;
    let mean = coordinates.iter().sum::<f64>() / count;
    let total_squares: f64 = coordinates.iter().map(|value| (value - mean).powi(2)).sum();
    let boundaries = Vec::from_fn(STEP_COUNT, |step| (step + 1) as f64 / STEP_COUNT as f64);
    let latest = times.iter().rev().take_while(|&&time| time > boundaries[STEP_COUNT - 2]);
    let mut candidates = Vec::new();
    for &factor in factors {
        let ends = if factor > 1.0 { &[1.0][..] } else { &boundaries };
        for &start in boundaries.iter().chain(latest.clone().filter(|_| factor > 1.0)) {
            for &end in ends.iter().filter(|&&end| end > start) {
                let (mut sum, mut squares, mut product) = (0.0, 0.0, 0.0);
                for (&time, value) in times.iter().zip(coordinates) {
                    let warped = Warp::Episode { start, end, factor }.apply(time);
                    (sum, squares, product) =
                        (sum + warped, squares + warped * warped, product + warped * (value - mean));
                }
                let residual = total_squares - product.max(0.0).powi(2) / (squares - sum * sum / count);
                candidates.push((residual.max(1e-9 * total_squares + f64::MIN_POSITIVE), start, end, factor));
            }
        }
    }
    let &(min_residual, start, end, factor) = candidates.iter().min_by(|a, b| a.0.total_cmp(&b.0))?;
    let power = tempering * (count - 2.0) / 2.0;
    let likelihoods = candidates.iter().map(|candidate| (min_residual / candidate.0).powf(power));
    let occam_factor = likelihoods.sum::<f64>() / candidates.len() as f64;
    Some((Warp::Episode { start, end: if end < 1.0 { end } else { f64::INFINITY }, factor }, occam_factor))
}
