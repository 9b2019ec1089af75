//! The g and t charts on discrete intervals.

use spc::{Distribution, RareEvents, Rule, Rules, Side, Signal, Ties};

use crate::support::{assert_error_contains, collect_indices, normal};

fn draw_exponential(count: usize) -> Vec<f64> {
    normal(11, count).iter().map(|&z| -Distribution::Normal.tail(z).unwrap().ln()).collect()
}

#[test]
fn no_rule_alarms_more_than_on_a_normal_chart() {
    // The probability that a normal point completes each rule.
    const NORMAL_RATES: [f64; 8] = [0.0027, 0.0039, 0.0028, 0.0046, 0.0020, 0.0045, 0.0033, 0.0001];
    let exponential = draw_exponential(200_000);
    for mean in [1.0f64, 2.0, 3.0, 5.0, 10.0] {
        let counts: Vec<f64> = exponential.iter().map(|time| (time / mean.recip().ln_1p()).floor()).collect();
        let times: Vec<f64> = exponential.iter().map(|time| (mean * time).round()).collect();
        for (chart, intervals) in [
            (RareEvents::g().rules(Rules::NELSON).known(mean).unwrap(), &counts),
            (RareEvents::t().rules(Rules::NELSON).fit(&times).unwrap(), &times),
        ] {
            let (signals, mut monitor) = (chart.signals(intervals).unwrap(), chart.monitor());
            for (rule, max_rate) in Rule::ALL.into_iter().zip(NORMAL_RATES) {
                let rate = signals.iter().filter(|signal| signal.rule == rule).count() as f64 / 200_000.0;
                assert!(rate <= max_rate, "{rule} has the rate {rate} at the mean {mean}");
            }
            let pushed: Vec<Signal> =
                intervals.iter().flat_map(|&value| monitor.push(value).unwrap()).collect();
            assert_eq!(pushed, signals);
        }
    }
}

#[test]
fn stratified_counts_still_signal() {
    let chart = RareEvents::g().rules(Rules::NELSON).known(5.0).unwrap();
    let signals = chart.signals(&[2, 5, 4].repeat(5)).unwrap();
    assert_eq!(
        Vec::from_iter(signals.iter().map(|signal| (signal.index, signal.rule))),
        [(14, Rule::Stratification)]
    );
}

#[test]
fn time_rounded_to_zero_signals_only_at_a_fine_resolution() {
    let exponential = draw_exponential(50 * 100);
    for unit in [1.0, 0.1, 1.0 / 24.0, 86_400.0] {
        let times: Vec<f64> = exponential.iter().map(|time| (10.0 * time).round() * unit).collect();
        for baseline in times.chunks(50) {
            let signals = RareEvents::t().phase_one(baseline).unwrap().signals;
            assert!(signals.iter().all(|signal| signal.side == Side::Upper));
            let chart = RareEvents::t().fit(baseline).unwrap();
            assert_eq!(chart.signals(&[0.0]), Ok(vec![]));
            assert_eq!(chart.statistics(&[0.0, unit]), Ok(vec![chart.limits().lower, unit]));
        }
    }
    let seconds: Vec<f64> = exponential.iter().map(|time| (1e4 * time).round()).collect();
    for baseline in seconds.chunks(50).chain(exponential.chunks(50)) {
        assert_eq!(collect_indices(&RareEvents::t().fit(baseline).unwrap().signals(&[0.0]).unwrap()), [0]);
    }
}

#[test]
fn known_t_chart_needs_a_resolution_for_a_time_of_zero() {
    let get_signals = |options: RareEvents| options.known(10.0)?.signals(&[4.0, 0.0]);
    assert_error_contains(get_signals(RareEvents::t()), "value 1 is 0, expected a time above 0");
    assert_eq!(get_signals(RareEvents::t().resolution(1.0)), Ok(vec![]));
    assert_eq!(collect_indices(&get_signals(RareEvents::t().resolution(0.0)).unwrap()), [1]);
    assert_error_contains(get_signals(RareEvents::t().resolution(-1.0)), "resolution is -1");
}

#[test]
fn times_of_very_different_magnitudes_have_no_resolution() {
    let chart = RareEvents::t_weibull().fit(&[1e-30, 1e30, 3e-20, 7e10]).unwrap();
    assert_eq!(chart.statistics(&[0.0]), Ok(vec![0.0]));
}

#[test]
fn skipping_frequent_ties_is_rejected() {
    let options = RareEvents::g().rules(Rules::NELSON.ties(Ties::Skip));
    assert_error_contains(options.known(1.0), "Ties::Skip");
    assert!(options.known(10.0).is_ok());
}
