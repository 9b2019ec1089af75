//! Every chart's monitor: the signals of a slice, no allocation, and saving in mid-run.

use spc::{Attributes, Autocorrelation, Cusum, Ewma, Hotelling, Individuals, Rules, Spread, XBar};

use crate::support::{GAP, autoregressive, normal};

/// In control, then shifted and wider, with gaps.
fn readings() -> Vec<f64> {
    let perturb = |(i, z): (usize, f64)| {
        if i % 41 == 40 {
            GAP
        } else if i > 300 {
            1.0 + 2.0 * z
        } else {
            z
        }
    };
    normal(1, 600).into_iter().enumerate().map(perturb).collect()
}

#[cfg(feature = "serde")]
fn round_trip<T: serde::Serialize + serde::de::DeserializeOwned>(monitor: T) -> T {
    serde_json::from_str(&serde_json::to_string(&monitor).unwrap()).unwrap()
}

#[cfg(not(feature = "serde"))]
fn round_trip<T>(monitor: T) -> T {
    monitor
}

/// Pushes every point, saving and resuming the monitor after each, and compares with `$expected`.
macro_rules! check_monitor {
    ($chart:expr, $points:expr, $expected:expr $(, $unwrap:ident)?) => {{
        let (mut monitor, mut signals) = ($chart.monitor(), Vec::with_capacity(10_000));
        for point in $points {
            let allocations = allocation_counter::measure(|| signals.extend(monitor.push(point)$(.$unwrap())?));
            assert_eq!(allocations.count_total, 0);
            monitor = round_trip(monitor);
        }
        assert!(signals.len() > 3);
        assert_eq!(signals, $expected);
    }};
}

#[test]
fn single_reading_monitors_match_batch_signals() {
    let baseline: Vec<f64> = autoregressive(2, 0.4).take(200).collect();
    let mut values = readings();
    values[500..503].copy_from_slice(&[f64::INFINITY, f64::INFINITY, f64::NEG_INFINITY]);
    for mode in [Autocorrelation::Ignore, Autocorrelation::Residuals] {
        let chart = Individuals::new().rules(Rules::NELSON).autocorrelation(mode).fit(&baseline).unwrap();
        check_monitor!(chart, values.clone(), chart.signals(&values));
        let ranges = chart.moving_range_chart(3.0).unwrap();
        check_monitor!(ranges, values.clone(), ranges.signals(&values));
        let ewma = Ewma::new(0.3).start_up_limits(true).autocorrelation(mode).fit(&baseline).unwrap();
        check_monitor!(ewma, values.clone(), ewma.signals(&values));
        let cusum = Cusum::new(0.5).autocorrelation(mode).fit(&baseline).unwrap();
        check_monitor!(cusum, values.clone(), cusum.signals(&values));
        for signals in [chart.signals(&values), ewma.signals(&values), cusum.signals(&values)] {
            assert!(signals.iter().any(|signal| signal.index == 500));
        }
    }
}

#[test]
fn subgroup_count_and_row_monitors_match_batch_signals() {
    let values = readings();
    for spread in [Spread::Pooled, Spread::StdDev, Spread::Range] {
        let chart = XBar::new().spread(spread).rules(Rules::NELSON).fit(values[..300].chunks(4)).unwrap();
        check_monitor!(chart, values.chunks(7), chart.signals(values.chunks(7)).unwrap(), unwrap);
        let spreads = chart.spread_chart(3.0).unwrap();
        check_monitor!(spreads, values.chunks(7), spreads.signals(values.chunks(7)).unwrap(), unwrap);
    }
    let counts: Vec<f64> = values.iter().map(|z| (50.0 + 7.0 * z).round()).collect();
    let chart =
        Attributes::c().laney(true).rules(Rules::WESTERN_ELECTRIC).fit(counts[..300].to_vec()).unwrap();
    check_monitor!(chart, counts.clone(), chart.signals(counts.clone()).unwrap(), unwrap);
    let chart = Hotelling::new(3).fit(&values[..300]).unwrap();
    check_monitor!(chart, values.chunks(3), chart.signals(&values).unwrap(), unwrap);
}

#[test]
fn reset_clears_the_sums_and_keeps_the_count() {
    let mut monitor = Cusum::new(0.5).known(0.0, 1.0).unwrap().monitor();
    assert_eq!((monitor.push(9.0).len(), monitor.statistic()), (1, [8.5, 0.0]));
    monitor.reset();
    assert_eq!((monitor.push(0.0).len(), monitor.count()), (0, 2));
}

#[cfg(feature = "serde")]
#[test]
fn deserialisation_rejects_invalid_chart() {
    fn assert_rejected<T: serde::Serialize + serde::de::DeserializeOwned>(
        chart: T,
        pointer: &str,
        invalid_value: serde_json::Value,
    ) {
        let mut saved = serde_json::to_value(chart).unwrap();
        *saved.pointer_mut(pointer).unwrap() = invalid_value;
        assert!(serde_json::from_value::<T>(saved).is_err(), "{pointer}");
    }
    let chart = Individuals::new().rules(Rules::NELSON).known(0.0, 1.0).unwrap();
    assert_rejected(chart.monitor(), "/chart/detector/rules/trend", 0.into());
    assert_rejected(chart.clone(), "/detector/width", (-1).into());
    assert_rejected(chart, "/process/phi", 1.into());
    assert_rejected(Ewma::new(0.2).known(0.0, 1.0).unwrap(), "/detector/recursion/lambda", 2.into());
    assert_rejected(Attributes::p().known(0.1).unwrap(), "/model/1", 1.5.into());
    let chart = Hotelling::new(2).known(&[0.0; 2], &[1.0, 0.5, 0.5, 1.0]).unwrap();
    assert_rejected(chart.clone(), "/whitening/0", serde_json::json!([]));
    assert_rejected(chart, "/whitening/1/1", serde_json::json!([1.0]));
}
