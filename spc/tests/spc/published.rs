//! Values printed in handbooks, and by R's `qcc` and `spc` packages.

use spc::{
    Cusum, Ewma, Limit, Rule, Rules, RunLength, Side, Specification, Spread, XBar, c4, d2, d3,
    generalized_esd, grubbs_on_side, tolerance_factor,
};

use crate::support::{assert_near, assert_relative};

/// Montgomery's piston rings (Introduction to Statistical Quality Control), in micrometres from 74 mm.
#[rustfmt::skip]
const RINGS: [[i8; 5]; 40] = [
    [30, 2, 19, -8, 8], [-5, -8, 1, 11, 4], [-12, 24, 21, 5, 2], [2, -4, -7, 15, 9], [-8, 7, 15, -11, 14],
    [9, -6, -3, -15, -7], [-5, 6, -6, 0, 5], [-15, 3, -7, 15, -12], [8, -5, 9, 5, 4], [-2, 0, -10, 7, -5],
    [-6, -2, -6, -5, -10], [4, 0, 7, 0, -4], [-17, 2, -2, -3, 12], [6, -33, -6, 0, -16], [12, 14, -2, -1, 7],
    [0, -16, 5, -2, -4], [-6, 12, -14, 5, 7], [6, 10, 18, 3, 0], [-16, 2, 3, 5, -3], [0, 10, 13, 20, 3],
    [-12, 1, 9, 5, -4], [4, -1, -10, 6, 9], [10, -11, -10, 9, 14], [15, 8, -7, 0, 10], [-18, -16, -5, 17, 13],
    [12, 15, 30, -14, 0], [-5, 10, -10, 15, 1], [-13, -1, -15, 0, -10], [8, 10, 3, -9, 6], [3, 0, 1, -14, -3],
    [-6, 3, 15, 20, 4], [8, 2, 18, -5, 5], [1, 4, -10, -4, -2], [15, 0, 16, 25, 0], [30, 5, 0, 16, 12],
    [1, -10, -5, 10, 24], [15, 20, 24, 5, 19], [35, 10, 12, 15, 26], [17, 13, 36, 25, 26], [10, 5, 29, 0, 20],
];

#[test]
fn xbar_and_capability_match_piston_ring_example() {
    let rings = RINGS.map(|subgroup| subgroup.map(|micrometres| 74.0 + f64::from(micrometres) / 1000.0));
    let chart = XBar::new().spread(Spread::Range).fit(&rings[..25]).unwrap();
    let limits = chart.limits(5).unwrap();
    assert_near(limits.centre, 74.00118, 1e-5);
    assert_near(limits.lower, 73.98805, 1e-5);
    assert_near(limits.upper, 74.01430, 1e-5);
    assert_near(chart.sigma(), 0.009785, 5e-7);
    assert_eq!(chart.signals(rings).unwrap().iter().map(|s| s.index).collect::<Vec<_>>(), [36, 37, 38]);

    let capability =
        Specification::new().lower(73.95).upper(74.05).fit_subgroups(&rings[..25], Spread::Range).unwrap();
    assert_near(capability.cp.unwrap().estimate, 1.70, 0.005);
    assert_near(capability.cpk.estimate, 1.66, 0.005);
    assert_near(capability.cpm.unwrap().estimate, 0.1 / (6.0 * 0.009785f64.hypot(0.001176)), 1e-4);
}

#[test]
fn grubbs_matches_nist_example() {
    let isotope = [199.31, 199.53, 200.19, 200.82, 201.92, 201.95, 202.18, 245.57];
    for (values, side) in [(isotope, Side::Upper), (isotope.map(|value| -value), Side::Lower)] {
        let test = grubbs_on_side(&values, 0.05, side).unwrap();
        assert_eq!(test.outliers, [7]);
        assert_near(test.steps[0].statistic, 2.4687, 1e-3);
        assert_near(test.steps[0].critical, 2.032, 1e-3);
    }
    assert!(grubbs_on_side(&isotope, 0.05, Side::Lower).unwrap().outliers.is_empty());
}

#[test]
fn esd_matches_nist_example() {
    let values = [
        -0.25, 0.68, 0.94, 1.15, 1.20, 1.26, 1.26, 1.34, 1.38, 1.43, 1.49, 1.49, 1.55, 1.56, 1.58, 1.65,
        1.69, 1.70, 1.76, 1.77, 1.81, 1.91, 1.94, 1.96, 1.99, 2.06, 2.09, 2.10, 2.14, 2.15, 2.23, 2.24, 2.26,
        2.35, 2.37, 2.40, 2.47, 2.54, 2.62, 2.64, 2.90, 2.92, 2.92, 2.93, 3.21, 3.26, 3.30, 3.59, 3.68, 4.30,
        4.64, 5.34, 5.42, 6.01,
    ];
    let test = generalized_esd(&values, 10, 0.05).unwrap();
    assert_eq!(test.outliers, [53, 52, 51]);
    for (step, (statistic, critical)) in
        test.steps.iter().zip([(3.118, 3.158), (2.942, 3.151), (3.179, 3.143)])
    {
        assert_near(step.statistic, statistic, 1e-3);
        assert_near(step.critical, critical, 1e-3);
    }
}

#[test]
fn cusum_and_ewma_run_lengths_match_tables() {
    for (shift, cusum, ewma) in [(0.0, 168.0, 500.0), (0.5, 26.6, 88.8), (1.0, 8.38, 17.5), (2.0, 3.34, 3.63)]
    {
        assert_relative(RunLength::cusum(0.5, 4.0, shift).unwrap().mean(), cusum, 2e-3);
        assert_relative(RunLength::ewma(0.5, 3.071, shift).unwrap().mean(), ewma, 2e-3);
    }
    assert_near(Ewma::new(0.5).limit(Limit::RunLength(500.0)).known(0.0, 1.0).unwrap().sigmas(), 3.071, 1e-3);
    let cusum = Cusum::new(0.5).limit(Limit::RunLength(168.0)).known(0.0, 1.0).unwrap();
    assert_near(cusum.decision_interval(), 4.0, 3e-3);
}

#[test]
fn shewhart_run_lengths_match_tables() {
    let rules = Rules::LIMITS.run_of(8);
    let expected = [
        (Rule::BeyondLimits, 370.40),
        (Rule::TwoOfThree, 225.44),
        (Rule::FourOfFive, 166.05),
        (Rule::Run, 152.73),
    ];
    for (rule, mean) in expected {
        assert_near(RunLength::shewhart(rules.with(rule), 3.0, 0.0).unwrap().mean(), mean, 0.005);
    }
}

#[test]
fn two_sided_tolerance_factors_match_tables() {
    for (count, factor) in [(2, 36.519), (5, 5.077), (10, 3.393)] {
        assert_near(tolerance_factor(count, 0.95, 0.95, Side::Both).unwrap(), factor, 5e-4);
    }
}

#[test]
fn constants_for_size_five_match_tables() {
    assert_near(d2(5).unwrap(), 2.325928947, 1e-9);
    assert_near(d3(5).unwrap(), 0.864081941, 1e-9);
    assert_near(c4(5).unwrap(), 0.939985603, 1e-9);
    // The tables' D4 and B4.
    for (spread, factor) in [(Spread::Range, 2.114), (Spread::StdDev, 2.089)] {
        let limits =
            XBar::new().spread(spread).known(0.0, 1.0).unwrap().spread_chart(3.0).unwrap().limits(5).unwrap();
        assert_near(limits.upper / limits.centre, factor, 1e-3);
        assert_eq!(limits.lower, 0.0);
    }
}
