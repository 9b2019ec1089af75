//! Seeded simulations of stated rates and coverages. `--nocapture` prints the figures.

use spc::{
    Autocorrelation, Cusum, Estimator, Ewma, Hotelling, Individuals, Interval, Limit, Rule, Rules, RunLength,
    Signal, Specification, Spread, XBar,
};

use crate::support::{autoregressive, normal};

const RECORD: usize = 200;
const ONE_IN_TEN: Limit = Limit::FalseAlarm { probability: 0.1, readings: RECORD };

/// Asserts that the rate of `is_event` over `runs` seeds equals `nominal`, within 3.5 standard errors plus
/// `relative_tolerance` of it.
#[track_caller]
fn assert_rate(name: &str, nominal: f64, runs: u64, relative_tolerance: f64, is_event: impl Fn(u64) -> bool) {
    let actual = (0..runs).filter(|&seed| is_event(seed)).count() as f64 / runs as f64;
    let error = (nominal * (1.0 - nominal) / runs as f64).sqrt();
    println!("{name}: stated {nominal:.4}, found {actual:.4} +- {error:.4}");
    assert!(
        (actual - nominal).abs() <= 3.5 * error + relative_tolerance * nominal,
        "{name}: stated {nominal}, found {actual}"
    );
}

/// Fits a chart on a fresh baseline for each run, and sees whether a fresh record alarms.
#[track_caller]
fn check_records(
    name: &str,
    phi: f64,
    baseline: usize,
    runs: u64,
    signals: impl Fn(&[f64], &[f64]) -> Vec<Signal>,
) {
    assert_rate(&format!("{name}, phi {phi}, baseline {baseline}"), 0.1, runs, 0.05, |seed| {
        let series = |seed, count| autoregressive(seed, phi).take(count).collect::<Vec<_>>();
        !signals(&series(2 * seed, baseline), &series(2 * seed + 1, RECORD)).is_empty()
    });
}

#[test]
fn run_lengths_match_the_charts() {
    let rules = Rules::NELSON.without(Rule::Trend).without(Rule::Alternation);
    let (shewhart, ewma) =
        (Individuals::new().rules(rules).known(0.0, 1.0).unwrap(), Ewma::new(0.1).known(0.0, 1.0).unwrap());
    let cusum = Cusum::new(0.1).limit(Limit::Sigmas(8.0)).known(0.0, 1.0).unwrap();
    let check =
        |name: &str, shift: f64, run: spc::Result<RunLength>, signals: &dyn Fn(&[f64]) -> Vec<Signal>| {
            assert_rate(name, run.unwrap().probability_within(40), 20_000, 0.0, |seed| {
                !signals(&normal(seed, 40).iter().map(|z| z + shift).collect::<Vec<_>>()).is_empty()
            });
        };
    for shift in [0.0, 0.4] {
        check("six rules within 40", shift, RunLength::shewhart(rules, 3.0, shift), &|x| shewhart.signals(x));
        check("EWMA within 40", shift, RunLength::ewma(0.1, 3.0, shift), &|x| ewma.signals(x));
        check("CUSUM within 40", shift, RunLength::cusum(0.1, 8.0, shift), &|x| cusum.signals(x));
    }
}

#[test]
fn run_length_on_a_short_baseline_is_the_prediction_limit() {
    for count in [2, 5, 30] {
        let baseline = normal(1, count);
        let options =
            Individuals::new().autocorrelation(Autocorrelation::Ignore).limit(Limit::RunLength(500.0));
        let upper = options.fit(&baseline).unwrap().limits().upper;
        crate::support::assert_relative(upper, spc::prediction_limit(&baseline, 0.001).unwrap(), 1e-3);
    }
}

/// On independent readings the design depends on the baseline's length alone, so it is made once.
#[test]
fn designs_meet_rate_on_short_independent_baselines() {
    let zone_rules = Rules::LIMITS.with(Rule::TwoOfThree).with(Rule::FourOfFive);
    let shewharts = [
        (10, Estimator::StdDev, Rules::LIMITS),
        (30, Estimator::MovingRange, Rules::LIMITS),
        (30, Estimator::Robust, Rules::LIMITS),
        (30, Estimator::StdDev, zone_rules),
    ];
    for (count, estimator, rules) in shewharts {
        let options =
            Individuals::new().estimator(estimator).rules(rules).autocorrelation(Autocorrelation::Ignore);
        let designed = options.limit(ONE_IN_TEN).fit(&normal(0, count)).unwrap();
        let sigmas = (designed.limits().upper - designed.limits().centre) / designed.sigma();
        let name = format!(
            "individuals by {estimator:?}{}",
            if rules == zone_rules { " with zone rules" } else { "" }
        );
        check_records(&name, 0.0, count, 20_000, |baseline, x| {
            options.limit(Limit::Sigmas(sigmas)).fit(baseline).unwrap().signals(x)
        });
    }

    let ewma = Ewma::new(0.2).estimator(Estimator::StdDev).autocorrelation(Autocorrelation::Ignore);
    let sigmas = ewma.limit(ONE_IN_TEN).fit(&normal(0, 30)).unwrap().sigmas();
    check_records("EWMA", 0.0, 30, 20_000, |baseline, x| {
        ewma.limit(Limit::Sigmas(sigmas)).fit(baseline).unwrap().signals(x)
    });
    let cusum = Cusum::new(0.5).estimator(Estimator::StdDev).autocorrelation(Autocorrelation::Ignore);
    let h = cusum.limit(ONE_IN_TEN).fit(&normal(0, 30)).unwrap().decision_interval();
    check_records("CUSUM", 0.0, 30, 20_000, |baseline, x| {
        cusum.limit(Limit::Sigmas(h)).fit(baseline).unwrap().signals(x)
    });

    let slow = Cusum::new(0.1).estimator(Estimator::StdDev).autocorrelation(Autocorrelation::Ignore);
    let h = slow.limit(ONE_IN_TEN).fit(&normal(0, 100)).unwrap().decision_interval();
    check_records("CUSUM with k 0.1", 0.0, 100, 20_000, |baseline, x| {
        slow.limit(Limit::Sigmas(h)).fit(baseline).unwrap().signals(x)
    });

    for spread in [Spread::Pooled, Spread::StdDev, Spread::Range] {
        let options = XBar::new().spread(spread);
        let limit = Limit::FalseAlarm { probability: 0.1, readings: RECORD / 4 };
        let designed = options.limit(limit).fit(normal(0, 20).chunks(4)).unwrap();
        let limits = designed.limits(1).unwrap();
        let options = options.limit(Limit::Sigmas((limits.upper - limits.centre) / designed.sigma()));
        check_records(&format!("X-bar by {spread:?}"), 0.0, 20, 10_000, |baseline, x| {
            options.fit(baseline.chunks(4)).unwrap().signals(x.chunks(4)).unwrap()
        });
    }
    assert_rate("T2 of 3 variables, baseline 8", 0.05, 20_000, 0.0, |seed| {
        let rows = normal(seed, 27);
        !Hotelling::new(3)
            .limit(Limit::RunLength(20.0))
            .fit(&rows[3..])
            .unwrap()
            .signals(&rows[..3])
            .unwrap()
            .is_empty()
    });
}

/// Designs a chart for each of `designs` AR(1) baselines, and tries each on `records` fresh records.
/// Estimating phi from a short baseline is allowed for only approximately, hence the added tolerance.
#[track_caller]
fn check_designs<C>(
    name: &str,
    (phi, baseline): (f64, usize),
    (designs, records): (u64, u64),
    fit: impl Fn(&[f64]) -> spc::Result<C>,
    signals: fn(&C, &[f64]) -> Vec<Signal>,
) {
    let series = |seed, count| autoregressive(seed, phi).take(count).collect::<Vec<_>>();
    let alarm_rate = |design: u64| {
        let chart = fit(&series(design << 32, baseline)).unwrap();
        let alarms = |record: &u64| !signals(&chart, &series(design << 32 | record, RECORD)).is_empty();
        (1..=records).filter(alarms).count() as f64 / records as f64
    };
    let alarm_rates: spc::Moments = (0..designs).map(alarm_rate).collect();
    let (actual, error) =
        (alarm_rates.mean().unwrap(), alarm_rates.std_dev().unwrap() / (designs as f64).sqrt());
    println!("{name}, phi {phi}, baseline {baseline}: stated 0.1000, found {actual:.4} +- {error:.4}");
    assert!((actual - 0.1).abs() <= 3.0 * error + 0.01, "{name}, phi {phi}: found {actual}");
}

#[test]
fn default_design_meets_rate_on_short_autocorrelated_baselines() {
    for phi in [-0.5, 0.0, 0.2, 0.5, 0.9, 0.95] {
        let fit = |baseline: &[f64]| Individuals::new().limit(ONE_IN_TEN).fit(baseline);
        check_designs("individuals", (phi, 100), (2000, 15), fit, spc::IndividualsChart::signals);
    }
}

#[test]
fn designs_meet_rate_on_long_autocorrelated_baselines() {
    for phi in [0.5, 0.95] {
        let baseline: Vec<f64> = autoregressive(u64::MAX, phi).take(2_000_000).collect();
        let check = |name: &str, signals: &dyn Fn(&[f64]) -> Vec<Signal>| {
            assert_rate(&format!("{name}, phi {phi}, long baseline"), 0.1, 10_000, 0.02, |seed| {
                !signals(&autoregressive(seed, phi).take(RECORD).collect::<Vec<_>>()).is_empty()
            });
        };
        let widened = Individuals::new()
            .autocorrelation(Autocorrelation::Widen)
            .limit(ONE_IN_TEN)
            .fit(&baseline)
            .unwrap();
        check("widened individuals", &|x| widened.signals(x));
        let ewma = Ewma::new(0.2).limit(ONE_IN_TEN).fit(&baseline).unwrap();
        check("EWMA", &|x| ewma.signals(x));
        let cusum = Cusum::new(0.5).limit(ONE_IN_TEN).fit(&baseline).unwrap();
        check("CUSUM", &|x| cusum.signals(x));
    }
}

#[test]
fn rosners_critical_values_reject_too_often_in_small_samples() {
    for (count, size) in [(10, 0.133), (25, 0.060)] {
        assert_rate(&format!("Rosner's ESD at 5%, n {count}, up to 5"), size, 10_000, 0.0, |seed| {
            !spc::generalized_esd(&normal(seed, count), 5, 0.05).unwrap().outliers.is_empty()
        });
    }
}

#[test]
fn calibrated_esd_has_nominal_size() {
    let cases = [
        (4, 2, 0.05),
        (10, 5, 0.05),
        (11, 3, 0.01),
        (13, 6, 0.1),
        (18, 9, 0.05),
        (25, 5, 0.05),
        (150, 4, 0.1),
    ];
    for (count, max_outliers, alpha) in cases {
        assert_rate(
            &format!("calibrated ESD, n {count}, up to {max_outliers}"),
            alpha,
            10_000,
            0.03,
            |seed| {
                !spc::calibrated_esd(&normal(seed, count), max_outliers, alpha).unwrap().outliers.is_empty()
            },
        );
    }
}

#[test]
fn capability_intervals_have_nominal_coverage() {
    // A process at 0 with sigma 1.
    let specification = Specification::new().lower(-4.0).upper(5.0).target(0.5).level(0.9);
    let capabilities: Vec<_> = (0..4000).map(|seed| specification.fit(&normal(seed, 50)).unwrap()).collect();
    let check = |name: &str, truth: f64, index: fn(&spc::Capability) -> Interval| {
        assert_rate(&format!("{name} missed"), 0.1, 4000, 0.05, |seed| {
            let interval = index(&capabilities[seed as usize]);
            !(interval.lower..interval.upper).contains(&truth)
        });
    };
    check("Cp", 1.5, |capability| capability.cp.unwrap());
    check("Pp", 1.5, |capability| capability.pp.unwrap());
    check("Cpk", 4.0 / 3.0, |capability| capability.cpk);
    check("Ppk", 4.0 / 3.0, |capability| capability.ppk);
    check("Cpm", 1.5 / 1.25f64.sqrt(), |capability| capability.cpm.unwrap());
}
