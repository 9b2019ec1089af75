//! Results at large offsets, after huge outliers, and on ten million readings.

use spc::{Cusum, Ewma, Hotelling, Individuals, Limit, Moments, Rules, Side, Specification, XBar};

use crate::support::{assert_near, assert_relative, normal};

#[test]
fn results_are_invariant_to_large_offset() {
    // Multiples of 2⁻²⁰, so that adding the offset is exact.
    let mut near: Vec<f64> =
        normal(3, 6000).iter().map(|z| (z * 1_048_576.0).round() / 1_048_576.0).collect();
    near[4000] = 9.0;
    let far: Vec<f64> = near.iter().map(|z| z + 1e9).collect();
    let signals = |x: &[f64]| {
        let baseline = &x[..3000];
        [
            Individuals::new().rules(Rules::NELSON).fit(baseline).unwrap().signals(x),
            Ewma::new(0.2).fit(baseline).unwrap().signals(x),
            Cusum::new(0.5).fit(baseline).unwrap().signals(x),
            XBar::new().rules(Rules::NELSON).fit(baseline.chunks(5)).unwrap().signals(x.chunks(5)).unwrap(),
            Hotelling::new(3).fit(baseline).unwrap().signals(x).unwrap(),
        ]
    };
    assert!(signals(&near).iter().all(|signals| !signals.is_empty()));
    assert_eq!(signals(&near), signals(&far));
    assert_eq!(spc::generalized_esd(&near, 20, 0.05).unwrap().outliers, [4000]);
    let statistics = |x: &[f64], offset: f64| {
        let esd = spc::generalized_esd(x, 20, 0.05).unwrap();
        let capability = Specification::new().lower(offset - 4.0).upper(offset + 5.0).fit(x).unwrap();
        [
            esd.steps[19].statistic,
            capability.cpk.lower,
            spc::robust_estimate(x).unwrap().std_dev,
            spc::autocorrelation(x).unwrap(),
        ]
    };
    for (far, near) in statistics(&far, 1e9).into_iter().zip(statistics(&near, 0.0)) {
        assert_near(far, near, 1e-7);
    }
}

#[test]
fn removed_outliers_leave_no_rounding_error() {
    for count in [12, 5000] {
        let clean = normal(4, count);
        let expected = spc::generalized_esd(&clean, 3, 0.05).unwrap();
        let values = [&[1e100, -1e15][..], &clean].concat();
        let actual = spc::generalized_esd(&values, 5, 0.05).unwrap();
        assert_eq!(actual.outliers, [0, 1]);
        for (actual, expected) in actual.steps[2..].iter().zip(&expected.steps) {
            assert_relative(actual.statistic, expected.statistic, 1e-13);
        }
    }
}

#[test]
fn ten_million_readings_give_expected_statistics() {
    let mut values: Vec<f64> = normal(5, 10_000_000).into_iter().map(|z| 1e9 + z).collect();
    assert_near(Moments::of(&values).std_dev().unwrap(), 1.0, 1e-3);
    let chart = Individuals::new().limit(Limit::RunLength(1000.0)).fit(&values).unwrap();
    assert_near(chart.signals(&values).len() as f64, 10_000.0, 300.0);

    values[1_234_567] = 1e9 + 6.5;
    values[9_999_999] = 1e15;
    for test in
        [spc::generalized_esd(&values, 200, 0.05).unwrap(), spc::iterated_grubbs(&values, 0.05).unwrap()]
    {
        assert_eq!(test.outliers, [9_999_999, 1_234_567]);
        // The normal quantile of 0.05 / 2e7, which t has all but reached.
        assert_near(test.steps[0].critical, 5.84717, 2e-5);
    }
    for side in [Side::Both, Side::Upper] {
        let z = if side == Side::Both { 1.959964 } else { 1.644854 };
        assert_near(spc::tolerance_factor(values.len(), 0.95, 0.95, side).unwrap(), z + 0.0007, 2e-4);
    }
}

#[cfg(feature = "rayon")]
#[test]
fn signals_are_independent_of_thread_count() {
    let mut values = normal(7, 700_000);
    // A shift and a constant segment that span the boundaries between the threads' ranges.
    values[340_000..360_000].iter_mut().for_each(|value| *value += 1.0);
    values[170_000..180_000].fill(0.0);
    let signals = |threads| {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
            let nelson = Individuals::new().rules(Rules::NELSON.ties(spc::Ties::Skip));
            [
                nelson.known(0.0, 1.0).unwrap().signals(&values),
                nelson
                    .autocorrelation(spc::Autocorrelation::Residuals)
                    .fit(&values)
                    .unwrap()
                    .signals(&values),
                Ewma::new(0.1).known(0.0, 1.0).unwrap().signals(&values),
                Cusum::new(0.5).known(0.0, 1.0).unwrap().signals(&values),
            ]
        })
    };
    assert!(signals(1) == signals(4));
}

#[test]
fn tails_are_exact_where_their_odds_overflow() {
    // With one degree of freedom, the far tail is `1 / (pi t)`.
    let (cauchy, pi) = (spc::Distribution::StudentT(1.0), std::f64::consts::PI);
    assert_relative(cauchy.tail(1e160).unwrap(), 1e-160 / pi, 1e-12);
    assert_relative(cauchy.upper_quantile(1e-200).unwrap(), 1e200 / pi, 1e-11);
    // With two degrees of freedom in the numerator, the tail is `(1 + 2 x / df)^(-df / 2)`.
    let expected = (-0.0005 * (2000f64.ln() + 1e307f64.ln())).exp();
    assert_relative(spc::Distribution::F(2.0, 0.001).tail(1e307).unwrap(), expected, 1e-12);
    assert_relative(spc::Distribution::F(0.001, 2.0).cdf(1e-307).unwrap(), expected, 1e-12);
}
