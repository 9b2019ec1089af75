//! Inputs on which other libraries have failed their users.

use spc::{
    Attributes, Autocorrelation, Individuals, Moments, Rule, Rules, Side, Spread, Ties, Warning, XBar,
    generalized_esd, grubbs, iterated_grubbs,
};

use crate::support::{GAP, assert_near, autoregressive};

fn collect_signals(rules: Rules, values: &[f64]) -> Vec<(usize, Rule)> {
    let chart = Individuals::new().rules(rules).known(0.0, 1.0).unwrap();
    chart.signals(values).iter().map(|signal| (signal.index, signal.rule)).collect()
}

#[test]
fn constant_sample_has_no_outliers_and_warns() {
    for value in [7.0, 0.1, 1e9 + 0.1] {
        let values = [value; 4];
        for test in [grubbs(&values, 0.05), iterated_grubbs(&values, 0.05), generalized_esd(&values, 2, 0.05)]
        {
            let test = test.unwrap();
            assert!(test.outliers.is_empty() && test.steps.is_empty());
            assert!(test.warnings.contains(&Warning::NoSpread));
        }
    }
}

#[test]
fn removal_stops_when_remainder_is_constant() {
    let values = [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 4.0];
    for test in [iterated_grubbs(&values, 0.05).unwrap(), generalized_esd(&values, 4, 0.05).unwrap()] {
        assert_eq!((test.outliers, test.steps.len()), (vec![9], 1));
        assert_near(test.steps[0].statistic, 2.8460, 1e-4);
        assert_near(test.steps[0].critical, 2.2900, 1e-4);
    }
}

#[test]
fn two_sided_p_value_is_capped_at_one() {
    let test = grubbs(&(1..=20).map(f64::from).collect::<Vec<_>>(), 0.05).unwrap();
    assert_near(test.steps[0].statistic, 1.60579, 1e-5);
    assert_near(test.steps[0].critical, 2.7082, 1e-4);
    assert_eq!((test.steps[0].p_value, test.outliers), (1.0, vec![]));
}

#[test]
fn esd_detects_masked_outliers_up_to_last_significant_step() {
    let values = [10.0, 11.0, 25.0, 9.0, 10.0, 12.0, 8.0, 24.0, 10.0, 11.0, 9.0, 10.0];
    let test = generalized_esd(&values, 3, 0.05).unwrap();
    assert_eq!(test.outliers, [2, 7]);
    for (step, (statistic, critical)) in
        test.steps.iter().zip([(2.1907, 2.4116), (2.9184, 2.3547), (1.7321, 2.29)])
    {
        assert_near(step.statistic, statistic, 1e-4);
        assert_near(step.critical, critical, 1e-4);
    }
    assert!(iterated_grubbs(&values, 0.05).unwrap().outliers.is_empty());
}

#[test]
fn tiny_sample_is_reported_with_warnings() {
    let test = grubbs(&[7.0, 7.0, 7.1], 0.05).unwrap();
    assert_eq!(test.outliers, [2]);
    assert_near(test.steps[0].statistic, 1.1547, 1e-4);
    assert_near(test.steps[0].critical, 1.1543, 1e-4);
    assert_eq!(test.warnings, [Warning::SmallSample { count: 3 }, Warning::CoarseResolution]);
}

#[test]
fn no_moving_range_spans_a_gap() {
    let values = [10.0, 12.0, GAP, 20.0, 16.0, 18.0];
    let chart = Individuals::new().fit(&values).unwrap();
    assert_near(chart.limits().centre, 15.2, 1e-12);
    assert_near(chart.sigma(), 2.3632718012, 1e-10);
    let ranges = chart.moving_range_chart(3.0).unwrap().statistics(&values);
    assert_eq!(format!("{ranges:?}"), "[NaN, 2.0, NaN, NaN, 4.0, 2.0]");
}

#[test]
fn two_of_three_needs_one_side_and_counts_points_beyond_the_limit() {
    assert_eq!(collect_signals(Rules::NELSON, &[2.4, -2.4, 0.1]), []);
    assert_eq!(collect_signals(Rules::NELSON, &[2.4, 0.1, 2.4]), [(2, Rule::TwoOfThree)]);
    assert_eq!(
        collect_signals(Rules::NELSON, &[3.5, 0.1, 2.4]),
        [(0, Rule::BeyondLimits), (2, Rule::TwoOfThree)]
    );
    let chart = Individuals::new().rules(Rules::NELSON).known(0.0, 1.0).unwrap();
    assert_eq!(chart.signals(&[-2.4, 0.1, -2.4])[0].side, Side::Lower);
}

#[test]
fn ties_break_a_pattern_or_are_skipped() {
    let run = [0.5, 0.5, 0.5, 0.5, 0.0, 0.5, 0.5, 0.5, 0.5];
    assert_eq!(collect_signals(Rules::WESTERN_ELECTRIC, &run), []);
    assert_eq!(collect_signals(Rules::WESTERN_ELECTRIC.ties(Ties::Skip), &run), [(8, Rule::Run)]);
    let trend = [1.0, 2.0, 3.0, 3.0, 4.0, 5.0, 6.0];
    let rules = Rules::LIMITS.with(Rule::Trend).without(Rule::BeyondLimits);
    assert_eq!(collect_signals(rules, &trend), []);
    assert_eq!(collect_signals(rules.ties(Ties::Skip), &trend), [(6, Rule::Trend)]);
}

#[test]
fn offset_and_removed_outlier_preserve_precision() {
    let offset = [1.0, 2.0, 3.0, 4.0].map(|value| 1e9 + value);
    assert_near(Moments::of(&offset).variance().unwrap(), 5.0 / 3.0, 1e-15);
    assert_near(offset.into_iter().collect::<Moments>().variance().unwrap(), 5.0 / 3.0, 1e-15);
    let test = generalized_esd(&[1e15, 1.0, 2.0, 3.0, 4.0], 2, 0.05).unwrap();
    assert_eq!(test.outliers, [0]);
    assert_near((1.5 / test.steps[1].statistic).powi(2), 5.0 / 3.0, 1e-14);
}

#[test]
fn autocorrelation_warns_and_residuals_restore_false_alarm_rate() {
    for (phi, textbook_rate) in [(0.5, 0.0339), (0.9, 0.3428)] {
        let values: Vec<f64> = autoregressive(12, phi).take(1_000_000).collect();
        let textbook = Individuals::new().fit(&values).unwrap();
        assert_near(textbook.signals(&values).len() as f64 / 1e6, textbook_rate, 0.003);
        let warnings = &textbook.process().warnings;
        assert!(
            matches!(warnings[..], [Warning::Autocorrelated { phi: actual }] if (actual - phi).abs() < 0.01)
        );

        let residuals = Individuals::new().autocorrelation(Autocorrelation::Residuals).fit(&values).unwrap();
        assert_near(residuals.signals(&values).len() as f64 / 1e6, 0.0027, 0.0002);
        assert_eq!(residuals.process().warnings, []);
    }
}

#[test]
fn missing_count_is_not_zero() {
    assert_eq!(Attributes::c().fit([4.0, GAP, 6.0, 5.0]).unwrap().limits(1.0).unwrap().centre, 5.0);
}

#[test]
fn subgroups_are_weighted_by_size_including_size_one() {
    let chart = XBar::new().fit([&[9.0, 11.0][..], &[10.0, 12.0, 14.0], &[13.0]]).unwrap();
    assert_near(chart.sigma(), 1.9816636488, 1e-10);
    for (size, half_width) in [(2, 4.2037434123), (3, 3.4323421232), (1, 5.9449909464)] {
        let limits = chart.limits(size).unwrap();
        assert_eq!(limits.centre, 11.5);
        assert_near(limits.upper - 11.5, half_width, 1e-10);
    }
    assert_eq!(chart.signals([[17.4], [17.5]]).unwrap().iter().map(|s| s.index).collect::<Vec<_>>(), [1]);
}

#[test]
fn xbar_zones_use_standard_error() {
    let chart = XBar::new().rules(Rules::NELSON).known(100.0, 4.0).unwrap();
    let signals = chart.signals((0..15).map(|i| [if i % 2 == 0 { 103.0 } else { 97.0 }; 4])).unwrap();
    let count = |rule| signals.iter().filter(|signal| signal.rule == rule).count();
    assert_eq!([Rule::Stratification, Rule::Alternation, Rule::Mixture].map(count), [0, 2, 8]);
}

#[test]
fn monitoring_does_not_change_limits() {
    let subgroups = [[1.0, 3.0], [2.0, 4.0], [3.0, 5.0], [50.0, 52.0]];
    let mut monitor = XBar::new().spread(Spread::Range).fit(&subgroups[..3]).unwrap().monitor();
    assert_eq!(subgroups.map(|subgroup| monitor.push(&subgroup).unwrap().len()), [0, 0, 0, 1]);
    let limits = monitor.chart().limits(2).unwrap();
    assert_eq!(limits.centre, 3.0);
    assert_near(limits.upper, 3.0 + 3.759942, 1e-6);
}

#[test]
fn count_on_a_limit_is_inside() {
    // 20% of 100 has its limits at exactly 8 and 32.
    let samples = [7.0, 8.0, 32.0, 33.0].map(|count| (count, 100.0));
    for chart in [Attributes::p(), Attributes::np()] {
        let signals = chart.known(0.2).unwrap().signals(samples).unwrap();
        assert_eq!(signals.iter().map(|signal| signal.index).collect::<Vec<_>>(), [0, 3]);
    }
}
