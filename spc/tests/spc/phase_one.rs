//! Phase I limits and the screening of baselines.

use std::assert_matches;

use proptest::prelude::*;
use spc::{
    Attributes, Cusum, Error, Estimator, Ewma, Hotelling, Individuals, Limit, Mewma, RareEvents, Side,
    Spread, XBar,
};

use crate::support::{
    CHART_REFERENCE, GAP, assert_error_contains, assert_near, assert_relative, collect_indices, config,
    normal, read_number, read_numbers,
};

/// Boiler temperatures less 500, from Mason and Young, Multivariate Statistical Process Control with Industrial
/// Applications (2002).
#[rustfmt::skip]
const BOILER: [[i8; 8]; 25] = [
    [7, 16, 27, 16, -1, 12, -28, -23], [12, 13, 33, 18, 2, 10, -24, -25], [20, 12, 37, 18, 3, 12, -20, -23],
    [20, 14, 38, 16, 4, 17, -20, -21], [30, 15, 42, 25, 4, 12, -19, -23], [28, 16, 41, 24, 5, 14, -18, -20],
    [22, 13, 37, 18, 3, 12, -21, -23], [27, 9, 37, 21, 4, 8, -22, -28], [33, 14, 28, 29, 8, 12, -18, -23],
    [30, 12, 38, 24, 7, 12, -18, -23], [30, 12, 41, 25, 7, 11, -18, -24], [27, 13, 41, 23, 6, 12, -19, -24],
    [29, 14, 42, 25, 6, 12, -19, -23], [22, 9, 39, 18, 1, 10, -24, -25], [32, 15, 45, 28, 7, 11, -19, -22],
    [31, 14, 43, 25, 7, 11, -18, -23], [35, 14, 42, 30, 9, 11, -17, -23], [16, 15, 37, 15, 1, 16, -24, -19],
    [14, 10, 32, 12, -3, 12, -29, -24], [36, 12, 40, 26, 9, 12, -18, -23], [22, 14, 40, 18, -3, 14, -25, -22],
    [20, 14, 40, 18, 1, 14, -25, -22], [26, 17, 46, 22, 2, 16, -23, -20], [27, 14, 43, 23, 2, 12, -25, -24],
    [29, 18, 44, 25, 4, 16, -21, -19],
];

/// Nonconformities in samples of 100 circuit boards, from Montgomery, Introduction to Statistical Quality Control.
const CIRCUIT_BOARDS: [u32; 26] =
    [21, 24, 16, 12, 15, 5, 28, 20, 31, 25, 20, 24, 16, 19, 10, 17, 13, 22, 18, 39, 30, 24, 16, 19, 17, 15];

#[test]
fn hotelling_finds_the_published_boiler_outlier() {
    let (table, options) = (BOILER.as_flattened(), Hotelling::new(8).limit(Limit::RunLength(1000.0)));
    let analysis = options.phase_one(table).unwrap();
    assert_near(analysis.chart.limit(), 17.42, 0.005);
    assert_near(analysis.chart.statistics(table).unwrap()[8], 17.58, 0.005);
    assert_eq!(collect_indices(&analysis.signals), [8]);

    let chart = options.fit(table).unwrap();
    assert_near(chart.limit(), 70.0, 0.05);
    assert_eq!(collect_indices(&chart.signals(table).unwrap()), [8]);
}

#[test]
fn hotelling_signals_on_an_outlier_in_its_own_baseline() {
    let mut table = normal(3, 80);
    table[28..32].fill(1000.0);
    let chart = Hotelling::new(4).fit(&table).unwrap();
    assert_eq!(chart.baseline_outliers().collect::<Vec<_>>(), [7]);
    assert_eq!(collect_indices(&chart.signals(&table).unwrap()), [7]);
    assert_eq!(collect_indices(&chart.signals(&table[20..36]).unwrap()), [2]);
    assert!(!chart.monitor().push(&[1000.0; 4]).unwrap().is_empty());
    assert!(chart.to_string().contains("above the Phase I limit: 7"));
    assert_eq!(Hotelling::new(4).screen(&table).unwrap().excluded, [7]);
    assert_eq!(Mewma::new(4, 0.1).screen(&table).unwrap().excluded, [7]);
}

#[test]
fn beta_limit_matches_r() {
    let rows = read_numbers(&CHART_REFERENCE["rows"]);
    let analysis = Hotelling::new(3).limit(Limit::RunLength(100.0)).phase_one(&rows).unwrap();
    assert_relative(analysis.chart.limit(), read_number(&CHART_REFERENCE["beta_limit"]), 1e-11);
}

#[test]
fn c_chart_accepts_any_constant_size() {
    let sized = CIRCUIT_BOARDS.map(|count| (count, 100u32));
    let (chart, unit_chart) =
        (Attributes::c().fit(sized).unwrap(), Attributes::c().fit(CIRCUIT_BOARDS).unwrap());
    assert_eq!(chart.limits(100.0), unit_chart.limits(1.0));
    assert_eq!(chart.signals(sized), unit_chart.signals(CIRCUIT_BOARDS));
    assert_eq!(collect_indices(&chart.signals(sized).unwrap()), [5, 19]);
    assert_error_contains(chart.signals([(20, 50)]), "the u chart");
    assert_error_contains(unit_chart.signals(sized), "the u chart");

    let known = Attributes::c().known(chart.rate()).unwrap();
    assert_eq!(known.signals(sized), chart.signals(sized));
    let mut monitor = known.monitor();
    assert!(monitor.push((20, 100)).unwrap().is_empty());
    assert_error_contains(monitor.push((20, 50)), "sample 1 has count 20 and size 50");
}

#[test]
fn screening_gives_the_published_revised_c_chart() {
    assert_eq!(collect_indices(&Attributes::c().phase_one(CIRCUIT_BOARDS).unwrap().signals), [5, 19]);
    let screening = Attributes::c().screen(CIRCUIT_BOARDS).unwrap();
    assert_eq!(screening.excluded, [5, 19]);
    let limits = screening.chart.limits(1.0).unwrap();
    for (actual, expected) in [(limits.lower, 6.36), (limits.centre, 19.67), (limits.upper, 32.97)] {
        assert_near(actual, expected, 0.005);
    }
}

#[test]
fn exact_phase_one_limits_hold_their_rate_on_short_baselines() {
    const POINT_COUNT: usize = 8;
    const BASELINE_COUNT: usize = 4000;
    let limit = Limit::RunLength(20.0);
    let mut signal_counts = [0; 4];
    for values in normal(9, 3 * POINT_COUNT * BASELINE_COUNT).chunks(3 * POINT_COUNT) {
        let times: Vec<f64> = values.chunks(3).map(|z| z[0] * z[0] + z[1] * z[1]).collect();
        let signals = [
            Individuals::new().limit(limit).phase_one(&values[..POINT_COUNT]).unwrap().signals,
            XBar::new().limit(limit).phase_one(values.chunks(3)).unwrap().signals,
            Hotelling::new(3).limit(limit).phase_one(values).unwrap().signals,
            RareEvents::t().limit(limit).phase_one(&times).unwrap().signals,
        ];
        signal_counts.iter_mut().zip(signals).for_each(|(count, signals)| *count += signals.len());
    }
    for count in signal_counts {
        assert_near(count as f64 / (POINT_COUNT * BASELINE_COUNT) as f64, 0.05, 0.004);
    }
}

#[test]
fn sustained_shift_is_excluded_from_the_baseline() {
    let mut values = normal(5, 400);
    values[320..].iter_mut().for_each(|value| *value += 2.0);
    let (ewma, cusum) = (Ewma::new(0.2).screen(&values).unwrap(), Cusum::new(0.5).screen(&values).unwrap());
    for (process, excluded) in
        [(ewma.chart.process(), &ewma.excluded), (cusum.chart.process(), &cusum.excluded)]
    {
        assert_near(process.centre, 0.0, 0.15);
        let valid_count = excluded.iter().filter(|&&index| index < 320).count();
        assert!(valid_count < 16 && excluded.len() - valid_count > 50, "{excluded:?}");
    }
}

#[test]
fn subgroup_with_inflated_spread_is_excluded() {
    let mut values = normal(6, 100);
    (values[50], values[51]) = (40.0, -40.0);
    for spread in [Spread::Pooled, Spread::StdDev, Spread::Range] {
        let screening = XBar::new().spread(spread).screen(values.chunks(5)).unwrap();
        assert_eq!(screening.excluded, [10]);
        assert_near(screening.chart.sigma(), 1.0, 0.2);
    }
}

#[test]
fn dispersed_subgroup_fails_phase_one() {
    let mut values = normal(6, 100);
    values[35..40].copy_from_slice(&[-30.0, 30.0, 0.0, -10.0, 10.0]);
    for spread in [Spread::Pooled, Spread::StdDev, Spread::Range] {
        let options = XBar::new().spread(spread);
        for limit in [Limit::Sigmas(3.0), Limit::RunLength(370.0)] {
            let signals = options.limit(limit).phase_one(values.chunks(5)).unwrap().signals;
            assert_eq!(
                Vec::from_iter(signals.iter().map(|signal| (signal.index, signal.side))),
                [(7, Side::Both)]
            );
        }
        let analysis = options.phase_one_spread(values.chunks(5), 3.0).unwrap();
        assert_eq!(collect_indices(&analysis.signals), [7]);
        assert_eq!(Ok(analysis.chart), options.fit(values.chunks(5)).unwrap().spread_chart(3.0));
        let screening = options.screen_spread(values.chunks(5), 3.0).unwrap();
        assert_eq!(screening.excluded, [7]);
        assert_eq!(Ok(screening.chart), options.screen(values.chunks(5)).unwrap().chart.spread_chart(3.0));
        assert_error_contains(options.screen_spread(values.chunks(5), GAP), "sigmas is NaN");
    }
}

#[test]
fn moving_range_screening_excludes_a_spike_and_not_its_neighbours() {
    let mut values = Vec::from_fn(40, |index| ((index * index) as f64).sin());
    values[12] = 30.0;
    let options = Individuals::new();
    assert_eq!(collect_indices(&options.phase_one_moving_range(&values, 3.0).unwrap().signals), [12, 13]);
    let screening = options.screen_moving_range(&values, 3.0).unwrap();
    assert_eq!(screening.excluded, [12]);
    values[12] = GAP;
    assert_eq!(Ok(screening.chart), options.fit(&values).unwrap().moving_range_chart(3.0));
}

#[test]
fn screening_keeps_small_in_control_counts() {
    for event_count in 1..10 {
        let mut counts = Vec::from_fn(50, |index| u32::from(index < event_count));
        for outliers in [vec![], vec![49]] {
            outliers.iter().for_each(|&index| counts[index] = 9);
            let defective = counts.iter().map(|&count| (count, 20u32));
            let acceptable = counts.iter().map(|&count| (20 - count, 20u32));
            for screening in [
                Attributes::c().screen(&counts),
                Attributes::u().laney(true).screen(defective.clone()),
                Attributes::p().screen(defective),
                Attributes::np().screen(acceptable),
            ] {
                assert_eq!(screening.unwrap().excluded, outliers);
            }
            assert_eq!(collect_indices(&Attributes::c().phase_one(&counts).unwrap().signals), outliers);
        }
    }
}

#[test]
fn degenerate_baselines_are_rejected() {
    let ramp: Vec<f64> = (0..200).map(f64::from).collect();
    assert_matches!(Individuals::new().screen(&ramp), Err(Error::UnstableBaseline { point_count: 200, .. }));
    assert_error_contains(Individuals::new().screen(&[]), "too few readings");
    assert_error_contains(Ewma::new(0.2).screen(&[1.0; 9]), "no spread");
    assert_error_contains(Cusum::new(0.5).phase_one(&[1.0, f64::INFINITY]), "value 1 is inf");
    assert_error_contains(Individuals::new().estimator(Estimator::StdDev).phase_one(&[1.0, 2.0]), "needed 3");
    assert_error_contains(XBar::new().phase_one([[1.0, 2.0]]), "too few subgroups");
    assert_error_contains(Hotelling::new(2).phase_one(&normal(1, 6)), "needed 4, found 3");
    assert_error_contains(Hotelling::new(0).screen(&[]), "too few variables");
    assert_eq!(Hotelling::new(2).fit(&normal(1, 6)).unwrap().baseline_outliers().len(), 0);
}

proptest! {
    #![proptest_config(config(48))]

    /// The outlier displaces the centre line so far that every point of an X-bar or c chart signals at first.
    #[test]
    fn gross_outlier_takes_few_valid_points_with_it(seed: u64, index in 0..60usize, size in 30.0..1e5f64) {
        let mut values = normal(seed, 240);
        let (mut readings, mut times) = (values[..60].to_vec(), values.chunks(4).map(|z| z[0].hypot(z[1]).powi(2)).collect::<Vec<_>>());
        let mut counts: Vec<f64> = readings.iter().map(|z| (100.0 + 10.0 * z).round()).collect();
        values[4 * index..][..4].iter_mut().for_each(|value| *value += size);
        (readings[index], counts[index], times[index]) = (size, (100.0 + 10.0 * size).round(), 2.0 * size);
        let (ewma, cusum) = (Ewma::new(0.2), Cusum::new(0.5));
        for excluded in [
            Individuals::new().screen(&readings).unwrap().excluded,
            ewma.screen(&readings).unwrap().excluded,
            cusum.estimator(Estimator::StdDev).screen(&readings).unwrap().excluded,
            XBar::new().screen(values.chunks(4)).unwrap().excluded,
            ewma.subgroups(Spread::Range).screen(values.chunks(4)).unwrap().excluded,
            cusum.subgroups(Spread::Pooled).screen(values.chunks(4)).unwrap().excluded,
            Hotelling::new(4).screen(&values).unwrap().excluded,
            Mewma::new(4, 0.2).threshold(16.0).screen(&values).unwrap().excluded,
            Attributes::c().screen(&counts).unwrap().excluded,
            RareEvents::t().screen(&times).unwrap().excluded,
        ] {
            prop_assert!(excluded.contains(&index) && excluded.len() <= 8, "{excluded:?}");
        }
    }

    #[test]
    fn screened_chart_is_the_fit_of_a_baseline_without_signals(seed: u64, length in 40..300usize) {
        let mut values: Vec<f64> = normal(seed, length).iter().map(|z| z * (0.2 * z * z).exp()).collect();
        values[length / 2] = GAP;
        let options = Cusum::new(0.5);
        let screening = options.screen(&values).unwrap();
        prop_assert!(screening.excluded.is_sorted_by(|a, b| a < b));
        screening.excluded.iter().for_each(|&index| values[index] = GAP);
        prop_assert_eq!(options.phase_one(&values).unwrap().signals, []);
        prop_assert_eq!(Individuals::new().phase_one(&values).unwrap().signals, []);
        prop_assert_eq!(screening.chart, options.fit(&values).unwrap());
    }
}

#[test]
fn screening_down_to_a_constant_names_the_cause() {
    let mut readings = [5.0; 30];
    assert_eq!(spc::Individuals::new().screen(&readings).unwrap_err(), spc::Error::NoSpread);
    readings[7] = 9.0;
    let errors = [
        spc::Individuals::new().screen(&readings).unwrap_err(),
        spc::Attributes::c().screen([0u32, 0, 0, 0, 0, 0, 0, 9, 0, 0]).unwrap_err(),
    ];
    assert!(errors.iter().all(|error| error.to_string().contains("without its outliers")));
}
