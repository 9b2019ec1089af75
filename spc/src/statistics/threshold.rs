//! The fit of [`Family::Auto`]: a distribution with a threshold parameter, so that neither the readings' offset nor
//! the direction of their skew affects it.

use crate::error::{Error, Result, check_min_count};
use crate::numeric::sort::sort_scores;
use crate::statistics::families::{TestedFit, check_fit, fit_positive_readings};
use crate::{Family, FittedDistribution, Moments};

/// The fewest readings from which three parameters are estimated and extrapolated to the 0.135% points.
const MIN_READING_COUNT: usize = 50;
const MIN_DISTINCT_COUNT: usize = 5;
/// The most order statistics on which a threshold is searched and the fit is tested.
const MAX_SAMPLE_COUNT: usize = 2048;
/// Each family, with the log-likelihood by which it must exceed the log-normal, whose tail lies between the others'.
/// Small samples barely distinguish them, and a lighter tail needs more evidence because it raises the indices.
const SELECTION_MARGINS: [(Family, f64); 4] =
    [(Family::LogNormal, 0.0), (Family::LogLogistic, 1.0), (Family::Gamma, 2.0), (Family::Weibull, 2.0)];

pub(crate) fn fit_with_threshold(values: &[f64]) -> Result<TestedFit> {
    let moments = Moments::from_checked(values, MIN_READING_COUNT)?;
    let (count, std_dev) = (moments.count(), moments.std_dev()?);
    (std_dev > 0.0).ok_or(Error::NoSpread)?;
    let present = values.iter().filter(|value| !value.is_nan());
    let mut scores: Vec<f64> = present.map(|&value| moments.deviation(value) / std_dev).collect();
    let is_mirrored = scores.iter().map(|score| score.powi(3)).sum::<f64>() < 0.0;
    let sign = if is_mirrored { -1.0 } else { 1.0 };
    scores.iter_mut().for_each(|score| *score *= sign);
    let mut scores = sort_scores(&scores);
    spread_ties(&mut scores)?;
    let min_score = scores[0];
    scores.iter_mut().for_each(|score| *score -= min_score);

    let stride = (count as f64 / MAX_SAMPLE_COUNT as f64).max(1.0);
    let sample =
        Vec::from_fn(count.min(MAX_SAMPLE_COUNT), |rank| scores[((rank as f64 + 0.5) * stride) as usize]);
    // The first term is about the 0.2% point for three estimated parameters. The second accepts a discrepancy of about
    // 0.06 standard deviations, which enough readings would otherwise always detect.
    let max_statistic = 1.0 + 0.002 * count as f64;
    let candidates = SELECTION_MARGINS.iter().filter_map(|&(family, margin)| {
        let fit = fit_at_distance(&scores, family, find_threshold_distance(&sample, family)).ok()?;
        let statistic = stride * compute_anderson_darling(&sample, &fit);
        Some((
            fit,
            check_fit("the Anderson-Darling statistic", statistic, max_statistic),
            fit.log_likelihood - margin,
        ))
    });
    let (best, test, _) = candidates
        .max_by(|a, b| a.1.is_ok().cmp(&b.1.is_ok()).then(a.2.total_cmp(&b.2)))
        .ok_or(Error::NoSpread)?;
    let distribution = FittedDistribution {
        scale: best.scale * std_dev,
        threshold: moments.mean()? + sign * std_dev * (min_score + best.threshold),
        is_mirrored,
        log_likelihood: best.log_likelihood - count as f64 * std_dev.ln(),
        ..best
    };
    Ok(TestedFit { distribution, count, test })
}

/// Spreads each group of equal values of `sorted` evenly over its rounding interval, whose width is the smallest
/// difference between values.
fn spread_ties(sorted: &mut [f64]) -> Result<()> {
    let differences = sorted.array_windows().map(|[low, high]| high - low).filter(|&step| step > 0.0);
    check_min_count("distinct readings", MIN_DISTINCT_COUNT, differences.clone().count() + 1)?;
    let resolution = differences.fold(f64::MAX, f64::min);
    for group in sorted.chunk_by_mut(|a, b| a == b) {
        let length = group.len() as f64;
        for (rank, value) in group.iter_mut().enumerate() {
            *value += resolution * ((rank as f64 + 0.5) / length - 0.5);
        }
    }
    Ok(())
}

fn fit_at_distance(values: &[f64], family: Family, distance: f64) -> Result<FittedDistribution> {
    let shifted: Vec<f64> = values.iter().map(|value| value + distance).collect();
    Ok(FittedDistribution { threshold: -distance, ..fit_positive_readings(&shifted, family)? })
}

/// Returns the distance `d` below 0 of the threshold of `family`, for `sorted` values that start at 0 and have a
/// standard deviation of about 1. At the largest `d` the log-normal and the gamma distribution are practically normal.
///
/// The likelihood is unbounded as `d` tends to 0, where one value has an infinite density. The search therefore
/// maximises it times `d / (d + sorted[1])`, which is near 1 elsewhere.
fn find_threshold_distance(sorted: &[f64], family: Family) -> f64 {
    let select_best = |best: (f64, f64), log_distance: f64| {
        let distance = log_distance.exp();
        let penalty = (sorted[1] / distance).ln_1p();
        match fit_at_distance(sorted, family, distance).map(|fit| fit.log_likelihood - penalty) {
            Ok(objective) if objective > best.1 => (log_distance, objective),
            _ => best,
        }
    };
    // A grid of `ln d` from -25 to 5, and then steps that halve.
    let mut best = (0..16).map(|node| f64::from(2 * node - 25)).fold((0.0, f64::MIN), select_best);
    for step in (0..8).map(|level| 0.5f64.powi(level)) {
        best = [best.0 - step, best.0 + step].into_iter().fold(best, select_best);
    }
    best.0.exp()
}

fn compute_anderson_darling(sorted: &[f64], distribution: &FittedDistribution) -> f64 {
    let n = sorted.len() as f64;
    let terms = sorted.iter().enumerate().map(|(rank, &value)| {
        let (lower, upper) = distribution.compute_tails(value);
        let [log_lower, log_upper] = [lower, upper].map(|tail| tail.max(f64::MIN_POSITIVE).ln());
        let position = (2 * rank + 1) as f64 / n;
        -1.0 - position * log_lower - (2.0 - position) * log_upper
    });
    terms.sum()
}
