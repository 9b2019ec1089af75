//! Normality tests, non-normal capability, and the g and t charts.

use std::assert_matches;

use proptest::prelude::*;
use serde_json::Value;
use spc::{
    Distribution, Error, Family, Individuals, Limit, Limits, RareEvents, Rule, Rules, Signal, Specification,
    Warning, anderson_darling, normal_scores, shapiro_wilk,
};

use crate::support::{
    CHART_REFERENCE, GAP, assert_all_relative, assert_error_contains, assert_near, assert_relative, config,
    normal, read_numbers,
};

fn to_array(limits: Limits) -> [f64; 3] {
    [limits.lower, limits.centre, limits.upper]
}

#[test]
fn normality_tests_match_r() {
    for case in CHART_REFERENCE["normality"].as_array().unwrap() {
        let values = read_numbers(&case["values"]);
        let shapiro = shapiro_wilk(&values).unwrap();
        assert_all_relative(&[shapiro.statistic, shapiro.p_value], &case["shapiro"], 1e-8);
        let anderson = anderson_darling(&values).map_or_default(|test| vec![test.statistic, test.p_value]);
        assert_all_relative(&anderson, &case["anderson"], 1e-9);
    }
}

#[test]
fn anderson_darling_is_continuous_where_the_tail_underflows() {
    let compute_statistic = |count: usize| {
        let mut values = vec![0.0; count];
        values[0] = 1.0;
        anderson_darling(&values).unwrap().statistic
    };
    // The outlier's score is about the square root of the count, and passes 35 at 1,227.
    for counts in Vec::from_iter(1220..1235).array_windows::<3>() {
        let [before, middle, after] = counts.map(compute_statistic);
        assert_near(before.midpoint(after), middle, 1e-6);
    }
    assert!(compute_statistic(100_000).is_finite());
}

#[test]
fn non_normal_capability_matches_scipy() {
    let cases: Vec<Value> = serde_json::from_str(include_str!("../fixtures/family_reference.json")).unwrap();
    let specification = Specification::new().lower(0.5).upper(30.0);
    let families = [
        ("log_normal", Family::LogNormal),
        ("weibull", Family::Weibull),
        ("gamma", Family::Gamma),
        ("log_logistic", Family::LogLogistic),
    ];
    let tail = Distribution::Normal.tail(3.0).unwrap();
    for (case_index, case) in cases.iter().enumerate() {
        let values = read_numbers(&case["values"]);
        for (family_index, (name, family)) in families.into_iter().enumerate() {
            let fit = family.fit(&values).unwrap();
            let parameters = [fit.shape, fit.scale, fit.log_likelihood];
            let quantiles = [tail, 0.5, 1.0 - tail].map(|p| fit.quantile(p).unwrap());
            let expected = Value::from(&read_numbers(&case[name])[..6]);
            assert_all_relative([parameters, quantiles].as_flattened(), &expected, 1e-6);
            match specification.fit_non_normal(&values, family) {
                Ok(result) => {
                    let range = result.process_range;
                    let indices = [result.pp.unwrap(), result.ppk, result.expected_outside];
                    let actual = [parameters, [range.lower, range.estimate, range.upper], indices];
                    assert_all_relative(actual.as_flattened(), &case[name], 1e-6);
                }
                // Each case was drawn from the family with its index.
                Err(error) => assert!(matches!(error, Error::PoorFit { .. }) && case_index != family_index),
            }
        }
    }
}

/// Maps a standard normal score to the same quantile of another distribution.
type Transform = fn(f64) -> f64;

fn to_exponential(z: f64) -> f64 {
    -Distribution::Normal.tail(z).unwrap().ln()
}

#[test]
fn automatic_family_is_right_for_any_offset_and_direction() {
    let transforms: [Transform; 6] = [
        |z| (0.5 * z).exp(),
        |z| z,
        to_exponential,
        |z| to_exponential(z).sqrt(),
        |z| to_exponential(z).powi(2),
        |z| to_exponential(z).exp_m1().powf(0.15),
    ];
    for (transform, count) in
        transforms.into_iter().flat_map(|transform| [(transform, 1000), (transform, 5000)])
    {
        for (offset, sign) in [(0.0, 1.0), (25.0, 1.0), (-3.0, 1.0), (25.0, -1.0), (-1e4, -1.0)] {
            let to_reading = |z: f64| offset + sign * transform(sign * z);
            let values: Vec<f64> = normal_scores(count).map(to_reading).collect();
            let specification = Specification::new().lower(to_reading(-3.0)).upper(to_reading(3.0));
            let result = specification.fit_non_normal(&values, Family::Auto).unwrap();
            assert_near(result.pp.unwrap(), 1.0, 0.03);
            assert_near(result.ppk, 1.0, 0.03);
            assert_near(result.expected_outside, 0.0027, 0.0015);
        }
    }
}

#[test]
fn offset_does_not_pass_an_incapable_process() {
    for offset in [1.0, 5.0, 25.0, 1e7] {
        let values: Vec<f64> = normal_scores(200).map(|z| offset + (0.5 * z).exp()).collect();
        let specification = Specification::new().upper(offset + 4.0);
        let result = specification.fit_non_normal(&values, Family::Auto).unwrap();
        assert_near(result.ppk, 0.862, 0.02);
        assert_relative(result.expected_outside, 2780e-6, 0.1);
        assert_near(result.distribution.threshold, offset, 0.05);
        for family in [Family::LogNormal, Family::Weibull, Family::Gamma] {
            assert!(specification.fit_non_normal(&values, family).is_err());
        }
    }
    let passes = |scores: &&[f64]| {
        let values: Vec<f64> = scores.iter().map(|z| 25.0 + (0.5 * z).exp()).collect();
        Specification::new().upper(29.0).fit_non_normal(&values, Family::Auto).unwrap().ppk >= 1.33
    };
    assert!(normal(4, 100 * 200).chunks(100).filter(passes).count() <= 12);
}

#[test]
fn automatic_family_accepts_rounded_readings() {
    let values: Vec<f64> = normal(2, 5000).iter().map(|z| (2.0 * z).round()).collect();
    assert_near(
        Specification::new().upper(6.0).fit_non_normal(&values, Family::Auto).unwrap().ppk,
        1.0,
        0.06,
    );
}

#[test]
fn contradicted_distribution_is_rejected() {
    let fit = |transform: Transform, family| {
        let values: Vec<f64> = normal(1, 2000).into_iter().map(transform).collect();
        Specification::new().upper(30.0).fit_non_normal(&values, family)
    };
    assert_eq!(fit(f64::exp, Family::Auto).unwrap().warnings, []);
    for result in [
        fit(f64::exp, Family::Gamma),
        fit(f64::exp, Family::Weibull),
        fit(|z| z + 2.0 * z.signum(), Family::Auto),
        fit(|z| z.max(-0.5), Family::Auto),
        fit(|z| z.powi(3), Family::Auto),
        fit(|z| if z.abs() > 2.5 { (2.0 * z).exp() } else { z.exp() }, Family::LogNormal),
    ] {
        assert_matches!(result, Err(Error::PoorFit { .. }));
    }
}

#[test]
fn moderately_heavy_tails_warn() {
    let widen = |z: f64| if z.abs() > 2.75 { 1.2 * z } else { z };
    let values: Vec<f64> = normal_scores(2000).map(|z| widen(z).exp()).collect();
    let result = Specification::new().upper(100.0).fit_non_normal(&values, Family::LogNormal).unwrap();
    assert_eq!(result.warnings, [Warning::HeavyTails { count: 12 }]);
}

#[test]
fn rare_event_limits_match_r() {
    let [counts, times] = ["counts", "times"].map(|key| read_numbers(&CHART_REFERENCE[key]));
    for (chart, key) in [
        (RareEvents::g().fit(&counts), "g_limits"),
        (RareEvents::t().fit(&times), "t_limits"),
        (RareEvents::t().limit(Limit::RunLength(100.0)).fit(&times), "t_prediction_limits"),
        (RareEvents::t().phase_one(&times).map(|analysis| analysis.chart), "t_phase_one_limits"),
    ] {
        assert_all_relative(&to_array(chart.unwrap().limits()), &CHART_REFERENCE[key], 1e-10);
    }
    let range =
        Specification::new().upper(1e3).fit_non_normal(&times, Family::Weibull).unwrap().process_range;
    let limits = to_array(RareEvents::t_weibull().fit(&times).unwrap().limits());
    assert_all_relative(&limits, &Value::from([range.lower, range.estimate, range.upper]), 1e-10);
}

#[test]
fn g_chart_detects_frequent_events_by_a_run() {
    let chart = RareEvents::g().rules(Rules::LIMITS.with(Rule::Run)).known(50.0).unwrap();
    assert_eq!(chart.limits().lower, 0.0);
    let signals = chart.signals(&[3u32, 0, 7, 1, 12, 0, 5, 9, 2]).unwrap();
    assert_eq!(
        signals.iter().map(|signal| (signal.index, signal.rule)).collect::<Vec<_>>(),
        [(8, Rule::Run)]
    );
}

#[test]
fn degenerate_input_is_rejected() {
    assert_error_contains(shapiro_wilk(&[1.0, GAP, 2.0]), "needed 3, found 2");
    assert_error_contains(shapiro_wilk(&normal(1, 5001)), "above the limit of 5000");
    assert_error_contains(shapiro_wilk(&[0.1; 9]), "no spread");
    assert_error_contains(anderson_darling(&[0.1; 9]), "no spread");
    assert_error_contains(anderson_darling(&[1.0, f64::INFINITY]), "value 1 is inf");
    let specification = Specification::new().upper(9.0);
    assert_error_contains(specification.fit_non_normal(&[1.0, 2.0], Family::Gamma), "needed 10");
    assert_error_contains(specification.fit_non_normal(&normal(1, 49), Family::Auto), "needed 50");
    assert_error_contains(specification.fit_non_normal(&[0.1; 12], Family::Gamma), "no spread");
    assert_error_contains(specification.fit_non_normal(&[0.1; 60], Family::Auto), "no spread");
    assert_error_contains(specification.fit_non_normal(&[1, 2].repeat(30), Family::Auto), "too few distinct");
    assert_error_contains(specification.fit_non_normal(&[1.0, 0.0].repeat(6), Family::Gamma), "value 1 is 0");
    assert_error_contains(RareEvents::g().fit(&[4.0, 2.5]), "value 1 is 2.5, expected an integer");
    assert_error_contains(RareEvents::t().fit(&[4.0, -1.0]), "value 1 is -1");
    assert_error_contains(RareEvents::t().fit(&[4.0, GAP]), "too few intervals");
    assert_error_contains(RareEvents::g().fit(&[0, 0]), "no spread");
    assert_error_contains(RareEvents::t_weibull().known(1.0), "needs a baseline");
    assert_error_contains(
        RareEvents::t().rules(Rules::NELSON).limit(Limit::RunLength(99.0)).known(1.0),
        "sigmas only",
    );
    assert_error_contains(
        RareEvents::t().known(1.0).unwrap().monitor().push(f64::INFINITY),
        "value 0 is inf",
    );
}

proptest! {
    #![proptest_config(config(64))]

    #[test]
    fn normality_tests_ignore_order_gaps_and_affine_maps(seed: u64, length in 8..300usize, skew in 0.0..2.0f64) {
        let values: Vec<f64> = normal(seed, length).iter().map(|z| (16.0 * (z + skew * z * z)).round()).collect();
        let mapped: Vec<f64> = values.iter().rev().map(|value| 1e12 - 3.0 * value).chain([GAP]).collect();
        for run in [shapiro_wilk, anderson_darling] as [fn(&[f64]) -> _; 2] {
            let (actual, expected) = (run(&mapped).unwrap(), run(&values).unwrap());
            assert_relative(actual.statistic, expected.statistic, 1e-9);
            prop_assert!(actual.count == length && (0.0..=1.0).contains(&actual.p_value));
        }
    }

    #[test]
    fn likelihood_is_maximal_and_indices_are_scale_invariant(
        seed: u64,
        length in 10..200usize,
        log_spread in -8.0..1.5f64,
        log_unit in -50.0..50.0f64,
    ) {
        let values: Vec<f64> = normal(seed, length).iter().map(|z| (z * log_spread.exp()).exp()).collect();
        let scaled: Vec<f64> = values.iter().map(|value| value * log_unit.exp()).collect();
        let compute_likelihood = |shape: f64, scale: f64| -> f64 {
            values.iter().map(|x| (shape / x).ln() + shape * (x / scale).ln() - (x / scale).powf(shape)).sum()
        };
        let fit = Family::Weibull.fit(&values).unwrap();
        assert_near(compute_likelihood(fit.shape, fit.scale), fit.log_likelihood, 1e-7);
        for step in [-1e-3, 1e-3] {
            prop_assert!(compute_likelihood(fit.shape * (1.0 + step), fit.scale) < fit.log_likelihood);
            prop_assert!(compute_likelihood(fit.shape, fit.scale * (1.0 + step / fit.shape)) < fit.log_likelihood);
        }
        let compute_ppk = |values: &[f64], unit: f64, family| {
            Specification::new().upper(9.0 * unit).fit_non_normal(values, family).map(|result| result.ppk).ok()
        };
        for family in [Family::Auto, Family::LogNormal] {
            match (compute_ppk(&scaled, log_unit.exp(), family), compute_ppk(&values, 1.0, family)) {
                (Some(actual), Some(expected)) => assert_relative(actual, expected, 1e-6),
                results => prop_assert_eq!(results, (None, None)),
            }
        }
    }

    #[test]
    fn t_chart_signals_as_the_normal_scores_of_its_times(seed: u64, length in 0..400usize, shift in -1.5..1.5f64) {
        let to_score = |(index, z): (usize, f64)| if index % 41 == 7 { GAP } else { z + shift };
        let scores: Vec<f64> = normal(seed, length).into_iter().enumerate().map(to_score).collect();
        let to_time = |&z: &f64| Distribution::Normal.tail(z).map_or(GAP, |tail| -7.0 * tail.ln());
        let times: Vec<f64> = scores.iter().map(to_time).collect();
        let chart = RareEvents::t().rules(Rules::NELSON).known(7.0).unwrap();
        let expected = Individuals::new().rules(Rules::NELSON).known(0.0, 1.0).unwrap().signals(&scores);
        let mut monitor = chart.monitor();
        let pushed: Vec<Signal> = times.iter().flat_map(|&time| monitor.push(time).unwrap()).collect();
        prop_assert_eq!(&chart.signals(&times).unwrap(), &expected);
        prop_assert_eq!(pushed, expected);
    }

    #[test]
    fn g_limits_are_the_tightest_within_their_tail_probability(mean in 0.01..1e5f64) {
        let limits = RareEvents::g().known(mean).unwrap().limits();
        let tail = Distribution::Normal.tail(3.0).unwrap();
        let get_probability_from = |count: f64| (mean / (1.0 + mean)).powf(count);
        prop_assert!(get_probability_from(limits.upper + 1.0) <= tail && get_probability_from(limits.upper) > tail);
        prop_assert!(1.0 - get_probability_from(limits.lower) <= tail);
        prop_assert!(1.0 - get_probability_from(limits.lower + 1.0) > tail);
    }
}
