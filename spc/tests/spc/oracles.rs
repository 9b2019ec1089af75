//! Naive implementations that follow each algorithm's definition.

use spc::{Rule, Side, Ties};

pub type RuleSignal = (usize, Rule, Side);

/// Nelson's rules on standardised points.
pub fn rules(z: &[f64], run: usize, trend: usize, ties: Ties) -> Vec<RuleSignal> {
    let mut signals = Vec::new();
    for index in 0..z.len() {
        // All three newest first. A gap is NaN in each, and so satisfies nothing.
        let points: Vec<f64> = z[..=index].iter().rev().copied().collect();
        let counted = |values: Vec<f64>| match ties {
            Ties::Skip if values.first() != Some(&0.0) => values.into_iter().filter(|&v| v != 0.0).collect(),
            _ => values,
        };
        let sides: Vec<f64> = counted(points.clone());
        let steps: Vec<f64> = counted(points.windows(2).map(|pair| pair[0] - pair[1]).collect());
        let all = |values: &[f64], count: usize, predicate: &dyn Fn(f64) -> bool| {
            values.len() >= count && values[..count].iter().all(|&value| predicate(value))
        };
        for rule in Rule::ALL {
            let completes = |sign: f64| {
                let beyond =
                    |count: usize, edge: f64| points.iter().take(count).filter(|&&z| sign * z > edge).count();
                match rule {
                    Rule::BeyondLimits => beyond(1, 3.0) == 1,
                    Rule::Run => all(&sides, run, &|z| sign * z > 0.0),
                    Rule::Trend => all(&steps, trend - 1, &|step| sign * step > 0.0),
                    Rule::Alternation => {
                        steps.len() >= 13 && steps[..13].windows(2).all(|s| s[0] * s[1] < 0.0)
                    }
                    Rule::TwoOfThree => beyond(1, 2.0) == 1 && beyond(3, 2.0) >= 2,
                    Rule::FourOfFive => beyond(1, 1.0) == 1 && beyond(5, 1.0) >= 4,
                    Rule::Stratification => all(&points, 15, &|z| z.abs() <= 1.0),
                    _ => all(&points, 8, &|z| z.abs() > 1.0),
                }
            };
            match (completes(1.0), completes(-1.0)) {
                (true, true) => signals.push((index, rule, Side::Both)),
                (true, false) => signals.push((index, rule, Side::Upper)),
                (false, true) => signals.push((index, rule, Side::Lower)),
                (false, false) => {}
            }
        }
    }
    signals
}

pub fn mean_and_std_dev(values: &[f64]) -> (f64, f64) {
    let n = values.len() as f64;
    let mean = values.iter().sum::<f64>() / n;
    (mean, (values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / (n - 1.0)).sqrt())
}

/// Checks that each removal took a most extreme reading of those left, and gave its statistic.
pub fn check_esd(values: &[f64], max_outliers: usize, test: &spc::OutlierTest) {
    let mut remaining = values.to_vec();
    let present =
        |remaining: &[f64]| remaining.iter().copied().filter(|value| !value.is_nan()).collect::<Vec<_>>();
    for step in &test.steps {
        let (mean, std_dev) = mean_and_std_dev(&present(&remaining));
        let largest = remaining.iter().map(|value| (value - mean).abs() / std_dev).fold(0.0, f64::max);
        crate::support::assert_relative(step.statistic, largest, 1e-9);
        crate::support::assert_relative((remaining[step.index] - mean).abs() / std_dev, largest, 1e-9);
        remaining[step.index] = f64::NAN;
    }
    let remaining = present(&remaining);
    assert!(
        test.steps.len() == max_outliers
            || remaining.len() == 2
            || remaining.iter().all(|&value| value == remaining[0])
    );
    let significant =
        test.steps.iter().rposition(|step| step.statistic > step.critical).map_or(0, |count| count + 1);
    assert_eq!(test.outliers, test.steps[..significant].iter().map(|step| step.index).collect::<Vec<_>>());
}

/// The average after each standardised point, and whether it is beyond its limit.
pub fn ewma(z: &[f64], lambda: f64, sigmas: f64, start_up: bool) -> Vec<(f64, bool)> {
    let (mut average, mut count) = (0.0, 0);
    let next = |&z: &f64| {
        if z.is_nan() {
            return (average, false);
        }
        average += lambda * (z - average);
        count += 1;
        let variance_fraction = if start_up { 1.0 - (1.0 - lambda).powi(2 * count) } else { 1.0 };
        (average, f64::abs(average) > sigmas * (lambda / (2.0 - lambda) * variance_fraction).sqrt())
    };
    z.iter().map(next).collect()
}

/// Both sums after each standardised point.
pub fn cusum(z: &[f64], k: f64) -> Vec<[f64; 2]> {
    let mut sums = [0.0f64; 2];
    let next = |&z: &f64| {
        if !z.is_nan() {
            sums = [(sums[0] + z - k).max(0.0), (sums[1] - z - k).max(0.0)];
        }
        sums
    };
    z.iter().map(next).collect()
}
