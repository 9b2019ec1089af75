//! CUSUM variants, EWMA and CUSUM on subgroups, and MEWMA.

use proptest::prelude::*;
use spc::{Autocorrelation, Cusum, Ewma, Hotelling, Limit, Mewma, RunLength, Side, Signal, Spread};

use crate::support::{
    CHART_REFERENCE, GAP, assert_all_relative, assert_error_contains, assert_near, assert_relative,
    collect_indices, config, normal, read_number, read_numbers,
};

#[test]
fn cusum_run_lengths_match_r() {
    for case in CHART_REFERENCE["cusum"].as_array().unwrap() {
        let [shift, head_start, expected] =
            ["shift", "head_start", "run_length"].map(|key| read_number(&case[key]));
        let sides: &[_] = if case["sided"] == "one" {
            &[(Side::Upper, shift), (Side::Lower, -shift)]
        } else {
            &[(Side::Both, shift)]
        };
        for &(side, shift) in sides {
            let run = RunLength::cusum_on_side(0.5, 4.0, shift, side, head_start).unwrap();
            assert_relative(run.mean(), expected, 1e-6);
        }
    }
    let chart = Cusum::new(0.5).side(Side::Lower).limit(Limit::RunLength(500.0)).known(0.0, 1.0).unwrap();
    assert_relative(
        chart.decision_interval(),
        read_number(&CHART_REFERENCE["cusum_decision_interval"]),
        1e-6,
    );
}

#[test]
fn mean_run_length_is_the_sum_of_survival_probabilities() {
    let runs = [
        RunLength::cusum_on_side(0.25, 6.0, 0.1, Side::Upper, 0.5),
        RunLength::cusum_on_side(0.5, 3.0, -0.3, Side::Both, 0.5),
        RunLength::cusum_on_side(0.0, 12.0, 0.0, Side::Both, 0.25),
        RunLength::cusum(0.5, 4.0, 45.0),
        RunLength::ewma(0.05, 2.6, 0.5),
        RunLength::ewma(0.5, 3.0, -60.0),
        RunLength::mewma(3, 0.2, 8.0),
    ];
    for run in runs.map(Result::unwrap) {
        let sum: f64 = (0..3000).map(|points| 1.0 - run.probability_within(points)).sum();
        assert_relative(run.mean(), sum, 1e-8);
    }
}

#[test]
fn mean_run_length_keeps_its_digits_until_it_overflows() {
    for sigmas in [7.0, 30.0] {
        let expected = 0.5 / spc::Distribution::Normal.tail(sigmas).unwrap();
        assert_relative(RunLength::ewma(1.0, sigmas, 0.0).unwrap().mean(), expected, 1e-9);
    }
    let runs = [
        RunLength::ewma(0.9, 60.0, 0.0),
        RunLength::cusum(20.0, 40.0, 0.0),
        RunLength::cusum_on_side(0.5, 4.0, 50.0, Side::Lower, 0.9),
    ];
    assert_eq!(runs.map(|run| run.unwrap().mean()), [f64::INFINITY; 3]);
}

#[test]
fn long_series_of_subgroups_signal_as_their_monitor() {
    let mut readings = normal(3, 3 * 70_001);
    readings.iter_mut().skip(40_000).step_by(9001).for_each(|reading| *reading = GAP);
    readings[150_000..150_006].fill(GAP);
    let chart = Cusum::new(0.5).subgroups(Spread::Pooled).known(0.0, 1.0, 3).unwrap();
    let mut monitor = chart.monitor();
    let expected: Vec<Signal> =
        readings.chunks(3).flat_map(|subgroup| monitor.push(subgroup).unwrap()).collect();
    assert_eq!(chart.signals(readings.chunks(3)).unwrap(), expected);
    assert_eq!(chart.statistics(readings.chunks(3)).unwrap().len(), 70_001);
    for index in [32_767, 32_768, 65_538, 70_000].into_iter().rev() {
        readings[3 * index + 1] = f64::INFINITY;
        assert_error_contains(chart.signals(readings.chunks(3)), &format!("subgroup {index} "));
    }
}

#[test]
fn one_sided_cusum_holds_its_rate_over_short_baselines() {
    let limit = Limit::FalseAlarm { probability: 0.1, readings: 50 };
    let options = Cusum::new(0.5).side(Side::Upper).head_start(0.5).autocorrelation(Autocorrelation::Ignore);
    let h = options.limit(limit).fit(&normal(1, 20)).unwrap().decision_interval();
    let fixed = options.limit(Limit::Sigmas(h)).estimator(spc::Estimator::StdDev);
    let has_alarm = |values: &&[f64]| !fixed.fit(&values[..20]).unwrap().signals(&values[20..]).is_empty();
    assert_near(normal(2, 70 * 10_000).chunks(70).filter(has_alarm).count() as f64 / 1e4, 0.1, 0.01);
}

#[test]
fn head_start_applies_again_after_reset() {
    let mut monitor = Cusum::new(0.5).side(Side::Upper).head_start(0.5).known(0.0, 1.0).unwrap().monitor();
    assert_eq!(monitor.statistic(), [2.5, 0.0]);
    assert_eq!([-9.0, 3.5].map(|value| monitor.push(value).len()), [0, 0]);
    monitor.reset();
    assert_eq!((monitor.push(3.5).len(), monitor.statistic()), (1, [5.5, 0.0]));
}

#[test]
fn subgroup_charts_match_r() {
    let values = read_numbers(&CHART_REFERENCE["subgroups"]);
    let ewma = Ewma::new(0.2).subgroups(Spread::Pooled).fit(values[..100].chunks(5)).unwrap();
    assert_all_relative(
        &ewma.statistics(values.chunks(5)).unwrap(),
        &CHART_REFERENCE["subgroup_ewma"],
        1e-12,
    );
    assert_relative(
        ewma.means_chart().limits().upper,
        read_number(&CHART_REFERENCE["subgroup_ewma_limit"]),
        1e-12,
    );
    let cusum =
        Cusum::new(0.5).head_start(0.5).subgroups(Spread::Pooled).fit(values[..100].chunks(5)).unwrap();
    let sums = cusum.statistics(values.chunks(5)).unwrap();
    assert_all_relative(sums.as_flattened(), &CHART_REFERENCE["subgroup_cusum"], 1e-10);
}

#[test]
fn phase_one_of_subgroups_signals_a_dispersed_subgroup() {
    let mut readings = normal(5, 100);
    readings[35..40].copy_from_slice(&[-30.0, 30.0, 0.0, -10.0, 10.0]);
    let signals = Ewma::new(0.2).subgroups(Spread::Pooled).phase_one(readings.chunks(5)).unwrap().signals;
    assert_eq!((collect_indices(&signals), signals[0].side), (vec![7], Side::Both));
}

#[test]
fn mewma_matches_r() {
    for case in CHART_REFERENCE["mewma"].as_array().unwrap() {
        let [dim, lambda, threshold] = ["dim", "lambda", "threshold"].map(|key| read_number(&case[key]));
        let dim = dim as usize;
        assert_relative(RunLength::mewma(dim, lambda, threshold).unwrap().mean(), 200.0, 1e-5);
        let identity = Vec::from_fn(dim * dim, |cell| f64::from(cell % (dim + 1) == 0));
        let chart = Mewma::new(dim, lambda).limit(Limit::RunLength(200.0)).known(&vec![0.0; dim], &identity);
        assert_relative(chart.unwrap().limit(), threshold, 1e-5);
    }
    let rows = read_numbers(&CHART_REFERENCE["rows"]);
    let statistics = Mewma::new(3, 0.2).fit(&rows).unwrap().statistics(&rows).unwrap();
    assert_all_relative(&statistics, &CHART_REFERENCE["mewma_statistics"], 1e-10);
}

#[test]
fn mewma_reduces_to_ewma_and_to_hotelling() {
    let expected = RunLength::ewma(0.1, 2.7, 0.0).unwrap().mean();
    assert_relative(RunLength::mewma(1, 0.1, 2.7 * 2.7).unwrap().mean(), expected, 1e-6);
    let rows = normal(4, 90);
    assert_relative(
        Mewma::new(3, 1.0).fit(&rows).unwrap().limit(),
        Hotelling::new(3).fit(&rows).unwrap().limit(),
        1e-8,
    );
}

#[test]
fn mewma_rate_is_conservative_over_short_baselines() {
    let options = Mewma::new(3, 0.1);
    let limit = Limit::FalseAlarm { probability: 0.1, readings: 100 };
    let fixed = options.threshold(options.limit(limit).fit(&normal(1, 150)).unwrap().limit());
    let has_alarm =
        |rows: &&[f64]| !fixed.fit(&rows[..150]).unwrap().signals(&rows[150..]).unwrap().is_empty();
    let rate = normal(2, 450 * 4000).chunks(450).filter(has_alarm).count() as f64 / 4000.0;
    assert!((0.05..0.11).contains(&rate), "{rate}");
}

#[test]
fn invalid_input_is_rejected() {
    assert_error_contains(Cusum::new(0.5).head_start(1.0).known(0.0, 1.0), "head_start is 1");
    assert_error_contains(
        Cusum::new(0.5).head_start(0.7).limit(Limit::RunLength(99.0)).known(0.0, 1.0),
        "above 0.5",
    );
    let subgroups = Ewma::new(0.2).subgroups(Spread::Pooled);
    assert_error_contains(subgroups.fit([[1.0], [2.0]]), "two or more");
    assert_error_contains(subgroups.known(0.0, 1.0, 0), "too few readings");
    assert_error_contains(
        subgroups.known(0.0, 1.0, 2).unwrap().signals([[0.0], [f64::INFINITY]]),
        "subgroup 1",
    );
    let residuals = Ewma::new(0.2).autocorrelation(Autocorrelation::Residuals).subgroups(Spread::Pooled);
    assert_error_contains(residuals.fit([[1.0, 2.0]]), "autocorrelation");
    assert_error_contains(Mewma::new(0, 0.1).fit(&[]), "too few variables");
    assert_error_contains(Mewma::new(2, 0.0).fit(&[]), "lambda is 0");
    assert_error_contains(Mewma::new(2, 0.1).threshold(GAP).fit(&[]), "threshold is NaN");
    assert_error_contains(Mewma::new(2, 0.1).fit(&[1.0, 2.0, 2.0, 4.0, 4.0, 8.0]), "variable 1");
    assert_error_contains(RunLength::mewma(2, 1e-6, 10.0), "above the limit of 100");

    let (chart, mut rows) = (Mewma::new(2, 0.1).fit(&normal(1, 40)).unwrap(), normal(2, 64));
    assert_error_contains(chart.monitor().push(&[1.0]), "expected 2 values");
    rows[18..22].fill(f64::MAX);
    assert_eq!(collect_indices(&chart.signals(&rows).unwrap()), Vec::from_iter(9..32));
    rows[41] = f64::INFINITY;
    assert_error_contains(chart.signals(&rows), "row 20 is inf");
}

/// Readings rounded to quarters, with gaps and a slow drift.
fn create_series(seed: u64, length: usize) -> Vec<f64> {
    let to_reading = |(index, z): (usize, f64)| match index % 53 {
        17 => GAP,
        _ => (4.0 * (z + (index as f64 / 90.0).sin())).round() / 4.0,
    };
    normal(seed, length).into_iter().enumerate().map(to_reading).collect()
}

proptest! {
    #![proptest_config(config(48))]

    #[test]
    fn cusum_variants_match_naive_recursion(
        seed: u64,
        length in 0..3000usize,
        side in prop::sample::select(&[Side::Upper, Side::Lower, Side::Both]),
        head_start in prop::sample::select(&[0.0, 0.25, 0.5, 0.75]),
    ) {
        let values = create_series(seed, length);
        let chart = Cusum::new(0.5).side(side).head_start(head_start).known(0.0, 1.0).unwrap();
        let weights = [Side::Lower, Side::Upper].map(|other| f64::from(side != other));
        let (mut sums, mut expected) = (weights.map(|weight| weight * 5.0 * head_start), Vec::new());
        for (index, (&z, actual)) in values.iter().zip(chart.statistics(&values)).enumerate() {
            if !z.is_nan() {
                sums = [weights[0] * (sums[0] + z - 0.5).max(0.0), weights[1] * (sums[1] - z - 0.5).max(0.0)];
                expected.extend((sums[0] > 5.0 || sums[1] > 5.0).then_some(index));
            }
            prop_assert_eq!(actual, sums);
        }
        prop_assert_eq!(collect_indices(&chart.signals(&values)), expected);
    }

    #[test]
    fn unequal_subgroups_signal_as_their_standard_scores(seed: u64, sizes in prop::collection::vec(0..7usize, 0..200)) {
        let mut readings = create_series(seed, 1400).into_iter();
        let subgroups: Vec<Vec<f64>> = sizes.iter().map(|&size| readings.by_ref().take(size).collect()).collect();
        let standardise = |subgroup: &Vec<f64>| {
            let moments = spc::Moments::of(subgroup);
            moments.mean().map_or(GAP, |mean| (mean - 0.1) * (moments.count() as f64).sqrt() / 1.1)
        };
        let scores: Vec<f64> = subgroups.iter().map(standardise).collect();
        let chart = Ewma::new(0.2).subgroups(Spread::Pooled).known(0.1, 1.1, 3).unwrap();
        let expected = Ewma::new(0.2).known(0.0, 1.0).unwrap().signals(&scores);
        let mut monitor = chart.monitor();
        let pushed: Vec<Signal> = subgroups.iter().flat_map(|subgroup| monitor.push(subgroup).unwrap()).collect();
        prop_assert_eq!(&chart.signals(&subgroups).unwrap(), &expected);
        prop_assert_eq!(pushed, expected);
    }

    #[test]
    fn mewma_matches_its_monitor_and_is_affine_invariant(seed: u64, dim in 1..6usize, row_count in 0..200usize) {
        let (baseline, rows) = (normal(seed ^ 1, 30 * dim), create_series(seed, row_count * dim));
        let options = Mewma::new(dim, 0.3).threshold(6.0);
        let chart = options.fit(&baseline).unwrap();
        let mut monitor = chart.monitor();
        let pushed: Vec<Signal> = rows.chunks(dim).flat_map(|row| monitor.push(row).unwrap()).collect();
        prop_assert_eq!(chart.signals(&rows).unwrap(), pushed);

        let transform = |table: &[f64]| -> Vec<f64> {
            table.chunks(dim).flat_map(|row| row.iter().map(|value| 1e3 + 3.0 * value - row[0])).collect()
        };
        let transformed = options.fit(&transform(&baseline)).unwrap().statistics(&transform(&rows)).unwrap();
        for (actual, expected) in transformed.into_iter().zip(chart.statistics(&rows).unwrap()) {
            prop_assert!((actual.is_nan() && expected.is_nan()) || (actual - expected).abs() < 1e-8);
        }
    }
}
