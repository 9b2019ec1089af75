//! Blocked regression, lags, fault isolation and the charts of slope and drift.

use std::assert_matches;

use proptest::prelude::*;
use serde_json::Value;
use spc::{
    AlphaSpending, CrossMoments, DriftChart, DyadicWindows, Error, FirstOrderLag, SlopeChart, SlopeSums,
};

use crate::support::{GAP, assert_near, assert_relative, autoregressive, config, normal};

fn read_reference(pointer: &str) -> Vec<f64> {
    let reference: Value =
        serde_json::from_str(include_str!("../fixtures/regression_reference.json")).unwrap();
    serde_json::from_value(reference.pointer(pointer).unwrap().clone()).unwrap()
}

fn list_indices(count: usize) -> Vec<f64> {
    Vec::from_fn(count, |index| index as f64)
}

#[test]
fn blocked_fit_matches_statsmodels() {
    let [a, b, y] = ["/columns/0", "/columns/1", "/y"].map(read_reference);
    let fit = spc::blocked_fit(&[&a, &b], &y, 4).unwrap();
    let covariance = fit.unscaled_covariance.iter().map(|entry| entry * fit.variance);
    let actual = fit.coefficients.iter().copied().chain([fit.variance]).chain(covariance);
    for (actual, expected) in
        actual.zip(["/coefficients", "/variance", "/covariance"].map(read_reference).concat())
    {
        assert_relative(actual, expected, 1e-9);
    }
    assert_eq!(fit.freedom, 54);
}

#[test]
fn blocked_fit_skips_gaps_and_distrusts_collinear_columns() {
    let (x, constant) = (normal(1, 40), vec![3.0; 40]);
    let mut y: Vec<f64> = x.iter().map(|x| 2.0 * x + 1.0).collect();
    y[7] = GAP;
    let fit = spc::blocked_fit(&[&x, &x, &constant], &y, 1).unwrap();
    assert_near(fit.coefficients[0], 2.0, 1e-12);
    assert_eq!((&fit.coefficients[1..], fit.freedom), (&[0.0, 0.0][..], 37));
    assert!(fit.unscaled_covariance[4] > 1e6 && fit.unscaled_covariance[8] > 1e6);
}

/// Forward selection by refitting every training set.
fn select_naively(columns: &[&[f64]], y: &[f64], fold_count: usize) -> Vec<usize> {
    let fold_length = y.len() / fold_count;
    let compute_errors = |selected: &[usize]| {
        let chosen: Vec<&[f64]> = selected.iter().map(|&index| columns[index]).collect();
        Vec::from_fn(fold_count, |fold| {
            let (rows, mut training) = (fold * fold_length..(fold + 1) * fold_length, y.to_vec());
            training[rows.clone()].fill(GAP);
            let slopes = spc::blocked_fit(&chosen, &training, fold_count).unwrap().coefficients;
            let predict = |row: usize| {
                chosen.iter().zip(&slopes).map(|(column, slope)| column[row] * slope).sum::<f64>()
            };
            rows.map(|row| y[row] - predict(row)).collect::<spc::Moments>().variance().unwrap()
        })
    };
    let mut selected = vec![0];
    loop {
        let errors = compute_errors(&selected);
        let scores = (0..columns.len()).filter(|index| !selected.contains(index)).filter_map(|index| {
            let reduced = compute_errors(&[&selected[..], &[index]].concat());
            let reductions: spc::Moments =
                errors.iter().zip(reduced).map(|(before, after)| before - after).collect();
            let mean = reductions.mean().unwrap();
            (mean > (reductions.variance().unwrap() / fold_count as f64).sqrt()).then_some((index, mean))
        });
        let Some((best, _)) = scores.max_by(|a, b| a.1.total_cmp(&b.1)) else { return selected };
        selected.push(best);
    }
}

#[test]
fn lag_matches_scipy_and_is_exact_at_uneven_intervals() {
    let (inputs, mut intervals) = (read_reference("/y"), vec![1.0; 60]);
    intervals[0] = 0.0;
    let outputs = FirstOrderLag::new(5.0, inputs[0]).unwrap().filter(&intervals, &inputs).unwrap();
    outputs
        .iter()
        .zip(read_reference("/lagged"))
        .for_each(|(&actual, expected)| assert_near(actual, expected, 1e-9));
    // The response to the ramp x = t is t - tau (1 - exp(-t / tau)).
    let outputs = FirstOrderLag::new(2.0, 0.0).unwrap().filter(&[0.5, 0.0, 6.5], &[0.5, 0.5, 7.0]).unwrap();
    assert_near(outputs[2], 7.0 - 2.0 * (1.0 - (-3.5_f64).exp()), 1e-12);
}

#[test]
fn drift_chart_is_close_to_statsmodels_and_errs_towards_more_drift() {
    let [noise, walk, level] = read_reference("/local_level")[..] else { panic!("expected three values") };
    let chart = DriftChart::fit(&list_indices(400), &read_reference("/levels")).unwrap();
    assert_relative(chart.noise_variance, noise, 0.2);
    assert!((0.9 * walk..2.0 * walk).contains(&chart.walk_variance), "{chart:?}");
    assert_near(chart.level, level, 0.3);
}

#[test]
fn drift_limits_cover_a_random_walk() {
    let is_covered = |&seed: &u64| {
        let walk = autoregressive(seed, 0.0).scan(0.0, |sum, step| Some(std::mem::replace(sum, *sum + step)));
        let values: Vec<f64> = walk.zip(normal(!seed, 200)).map(|(walk, noise)| walk + noise).collect();
        let chart = DriftChart::fit(&list_indices(40), &values[..40]).unwrap();
        (values[199] - chart.level).abs() <= chart.limit(160.0, 2.0)
    };
    let covered_count = (0..400).filter(is_covered).count();
    assert!((370..400).contains(&covered_count), "{covered_count}");
}

fn simulate_slopes(seed: u64, get_slope: impl Fn(usize) -> f64) -> Vec<SlopeSums> {
    let (x, noise) = (normal(seed, 4000), autoregressive(!seed, 0.5));
    let y: Vec<f64> =
        x.iter().zip(noise).enumerate().map(|(row, (x, noise))| get_slope(row / 50) * x + noise).collect();
    x.chunks(50)
        .zip(y.chunks(50))
        .map(|(x, y)| SlopeSums::new(&CrossMoments::of(x, y).unwrap(), 0.0))
        .collect()
}

#[test]
fn slope_chart_covers_later_windows_and_learns_a_wander() {
    let scores = (0..300).map(|seed| {
        let blocks = simulate_slopes(seed, |_| 2.0);
        let chart = SlopeChart::fit(&blocks[..60]).unwrap();
        let window = blocks[60..].iter().fold(SlopeSums::default(), |sum, &block| sum + block);
        chart.deviation(window) / chart.standard_error(window)
    });
    assert_near(scores.collect::<spc::Moments>().std_dev().unwrap(), 0.95, 0.15);
    let wandering = SlopeChart::fit(&simulate_slopes(1, |block| if block < 40 { 1.8 } else { 2.2 })).unwrap();
    assert_near(wandering.wander_variance.sqrt(), 0.2, 0.06);
}

#[test]
fn alpha_spending_sums_to_alpha() {
    let spending = AlphaSpending::new(0.05, 3).unwrap();
    // Ten epochs hold 3 (2^10 - 1) tests, and 1 - 1/11 of alpha.
    assert_relative(
        (0..3069).map(|index| spending.significance_level(index)).sum(),
        0.05 * 10.0 / 11.0,
        1e-12,
    );
    assert!(spending.significance_level(usize::MAX) > 0.0);
}

#[test]
fn indistinguishable_variables_both_keep_their_scores() {
    let changes =
        spc::isolate_faults(&[9.0, -9.0, GAP], &[3.0; 3], &|a, b| if a + b == 1 { -1.0 } else { 0.0 })
            .unwrap();
    assert!([changes[0].change, changes[1].change] == [9.0, -9.0] && changes[2].change.is_nan());
}

#[test]
fn invalid_input_is_rejected() {
    let (finite, infinite) = ([1.0, 2.0, 4.0], [1.0, f64::INFINITY, 4.0]);
    assert!(
        CrossMoments::of(&finite, &infinite).is_err()
            && CrossMoments::of(&infinite[1..], &finite[1..]).is_err()
    );
    assert!(spc::blocked_fit(&[&finite], &infinite, 1).is_err() && spc::ramp_fit(&infinite).is_err());
    assert_matches!(spc::blocked_fit(&[&finite[1..]], &finite, 1), Err(Error::LengthMismatch { .. }));
    assert_matches!(spc::select_columns(&[&finite], &[&finite], 2, 2), Err(Error::TooLarge { .. }));
    assert_matches!(
        DriftChart::fit(&[0.0, 2.0, 1.0], &finite),
        Err(Error::InvalidParameter { name: "time", .. })
    );
    assert_eq!(DriftChart::fit(&finite, &[5.0; 3]), Err(Error::NoSpread));
    assert_matches!(SlopeChart::fit(&[SlopeSums::default(); 5]), Err(Error::TooFew { found: 0, .. }));
    assert!(FirstOrderLag::new(1.0, 0.0).unwrap().filter(&[-1.0], &[0.0]).is_err());
    assert!(
        DyadicWindows::new(2, 1).unwrap().push(vec![1.0]).is_err() && AlphaSpending::new(0.05, 0).is_err()
    );
}

#[test]
fn predictors_extend_powers_linearly_hold_gaps_and_note_pauses() {
    let (load, air) = (Vec::from_fn(80, |row| [-1.0, 1.0][row % 2]), normal(2, 80));
    let mut predictors = spc::Predictors::new(&[&load, &air], 1, &list_indices(80)).unwrap();
    predictors.advance(&[&load, &air], &list_indices(80)).unwrap();
    let block = predictors.advance(&[&[3.0, GAP], &[0.5, GAP]], &[89.0, GAP]).unwrap();
    let (x, knot) = (block.columns[0][0], predictors.inputs[0].high);
    assert_near(block.columns[3][0], knot.powi(3) + 3.0 * knot * knot * (x - knot), 1e-12);
    assert!(block.columns[0][1].is_nan() && block.columns[1][1] == block.columns[1][0]);
    // The longest lag is 10 rows, as is the pause.
    assert_near(block.unobserved[6], (1.0 - (-1.0_f64).exp()) * (1.0 + (-0.1_f64).exp()) / 2.0, 1e-12);
    assert_eq!((block.time, predictors.last_time), (90.5, Some(90.0)));
    predictors.terms.push(spc::Term::Product(0, 2));
    assert_matches!(predictors.advance(&[&[], &[]], &[]), Err(Error::Unsupported { .. }));
}

#[test]
fn sensor_screen_passes_coarse_noise_and_finds_clipping_and_open_circuits() {
    use spc::SensorStatus::{Clipped, FrozenAtZero, Missing, Varying};
    let find_first_fault = |step: f64, map: &dyn Fn(usize, f64) -> f64| {
        let readings: Vec<f64> =
            normal(3, 20_000).iter().map(|noise| ((50.0 + noise) / step).round() * step).collect();
        let (mut profile, mut screen) =
            (spc::SensorProfile::new(&readings[..1000]), spc::SensorScreen::default());
        profile.set_noise(1.0);
        let mapped = Vec::from_fn(readings.len(), |index| map(index, readings[index]));
        let mut statuses = mapped
            .chunks(100)
            .zip((0..).step_by(100))
            .map(|(block, index)| screen.check(&profile, block, index, 1e-10));
        statuses.find(|&status| status != Varying)
    };
    for step in [0.001, 0.3, 2.0] {
        assert_eq!(find_first_fault(step, &|_, value| value), None, "{step}");
        assert_eq!(
            find_first_fault(step, &|index, value| if index < 4321 { value } else { 0.0 }),
            Some(FrozenAtZero(4321))
        );
    }
    assert_eq!(find_first_fault(0.01, &|_, _| GAP), Some(Missing));
    let clip_alternate_rows = |index: usize, value: f64| {
        value.min(if index.is_multiple_of(2) { 51.0 } else { 50.5 - 1e-3 * (index % 97) as f64 })
    };
    assert_eq!(find_first_fault(0.01, &clip_alternate_rows), Some(Clipped(0)));
}

proptest! {
    #![proptest_config(config(48))]

    #[test]
    fn column_selection_matches_refitting(seed: u64, weights in prop::array::uniform4(-0.6..0.6_f64)) {
        let values = normal(seed, 400);
        let columns: Vec<&[f64]> = values.chunks(80).collect();
        let y = Vec::from_fn(80, |row| columns[4][row] + (0..4).map(|index| weights[index] * columns[index][row]).sum::<f64>());
        prop_assert_eq!(spc::select_columns(&columns[..4], &[&y], 1, 5).unwrap(), select_naively(&columns[..4], &y, 5));
    }

    #[test]
    fn cross_moments_match_two_passes(pairs in prop::collection::vec((-3..3, prop::option::weighted(0.9, -3..3)), 0..40), phi in 0.0..1.0_f64) {
        let x: Vec<f64> = pairs.iter().map(|pair| 1e6 + f64::from(pair.0)).collect();
        let y: Vec<f64> = pairs.iter().map(|pair| pair.1.map_or(GAP, f64::from)).collect();
        let filtered = (1..x.len()).map(|row| [x[row] - phi * x[row - 1], y[row] - phi * y[row - 1]]);
        let complete: Vec<[f64; 2]> = filtered.filter(|pair| !pair[1].is_nan()).collect();
        let means = [0, 1].map(|axis| complete.iter().map(|pair| pair[axis]).sum::<f64>() / complete.len() as f64);
        let moments = CrossMoments::of_prewhitened(&x, &y, phi).unwrap();
        prop_assert_eq!(moments.count, complete.len());
        for (actual, [a, b]) in [(moments.xx, [0, 0]), (moments.xy, [0, 1]), (moments.yy, [1, 1])] {
            assert_near(actual, complete.iter().map(|pair| (pair[a] - means[a]) * (pair[b] - means[b])).sum(), 1e-6);
        }
    }

    #[test]
    fn dyadic_windows_match_direct_sums(values in prop::collection::vec(-9..9, 1..120)) {
        let mut windows = DyadicWindows::new(2, 4).unwrap();
        for (end, &value) in (1..).zip(&values) {
            for [older, newer] in windows.push(vec![1.0, f64::from(value)]).unwrap() {
                let half = newer[0] as usize;
                let sum = |start: usize| f64::from(values[start..start + half].iter().sum::<i32>());
                prop_assert_eq!([older[0], older[1], newer[1]], [newer[0], sum(end - 2 * half), sum(end - half)]);
            }
        }
    }

    #[test]
    fn two_faults_among_ten_variables_are_recovered(first in 0..5_usize, second in 5..10_usize, sizes in [10.0..90.0_f64, -90.0..-10.0_f64]) {
        let mut expected = [0.0; 10];
        (expected[first], expected[second]) = (sizes[0], sizes[1]);
        let scores = expected.map(|size| size - (sizes[0] + sizes[1] - size) / 9.0);
        for (isolated, expected) in spc::isolate_faults(&scores, &[3.0; 10], &|_, _| -1.0 / 9.0).unwrap().iter().zip(expected) {
            assert_near(isolated.change, expected, 1e-9);
        }
    }

    #[test]
    fn ramp_fit_recovers_a_noiseless_ramp(onset in 0..290_usize, power in 1..3, coefficient in 0.1..5.0_f64) {
        let values = Vec::from_fn(300, |index| coefficient * ((index + 1).saturating_sub(onset) as f64).powi(power));
        let fit = spc::ramp_fit(&values).unwrap();
        prop_assert_eq!((fit.onset, fit.power), (onset, power));
        assert_relative(fit.coefficient, coefficient, 1e-9);
    }
}
