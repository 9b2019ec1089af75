//! Bad data and options give an error that names the cause, and never a panic or a NaN.

use std::assert_matches;

use proptest::prelude::*;
use spc::{
    Attributes, Autocorrelation, Cusum, Distribution, Error, Estimator, Ewma, Hotelling, Individuals, Limit,
    Rules, RunLength, Side, Specification, XBar,
};

use crate::support::{GAP, assert_error_contains, assert_near, config, normal};

#[test]
fn invalid_data_errors_name_the_cause() {
    let mut values = normal(1, 1000);
    values[777] = f64::NEG_INFINITY;
    assert_error_contains(Individuals::new().fit(&values), "value 777 is -inf");
    assert_error_contains(spc::generalized_esd(&values, 5, 0.05), "value 777 is -inf");
    assert_error_contains(spc::median(&values), "value 777 is -inf");
    assert_error_contains(XBar::new().fit(values.chunks(10)), "subgroup 77 is -inf");
    assert_error_contains(Hotelling::new(2).fit(&values), "row 388 is -inf");
    assert_error_contains(spc::grubbs(&[1.0, GAP, 2.0], 0.05), "needed 3, found 2");
    assert_error_contains(Individuals::new().fit(&[1.0, GAP, 2.0]), "pairs of neighbouring readings");
    assert_error_contains(Individuals::new().fit(&[0.1; 9]), "no spread");
    assert_error_contains(XBar::new().fit([[0.1; 3], [0.7; 3]]), "no spread");
    assert_error_contains(XBar::new().fit([[1.0], [2.0]]), "subgroups of two or more");
    assert_error_contains(Attributes::c().fit([0.0, 0.0]), "no spread");
    assert_error_contains(Attributes::p().fit([(1.0, 5.0), (6.0, 5.0)]), "sample 1 has count 6 and size 5");
    assert_error_contains(Attributes::p().fit([(0.03, 500.0)]), "an integer count");
    assert_error_contains(Attributes::c().fit([(3.0, 2.0), (3.0, 4.0)]), "the u chart");
    assert_error_contains(Hotelling::new(2).fit(&[1.0, 2.0, 3.0]), "expected 4 values, found 3");
    assert_error_contains(
        Hotelling::new(2).fit(&[1.0, 2.0, 2.0, 4.0, 4.0, 8.0]),
        "variable 1 is constant or",
    );
    assert_error_contains(Hotelling::new(2).known(&[0.0; 2], &[1.0, 0.2, 0.3, 1.0]), "symmetric");
    assert_error_contains(
        spc::polynomial_fit(&[1.0, 1.0, 2.0, 2.0], &[1.0, 2.0, 3.0, 4.0], 2),
        "distinct x values",
    );
    for scale in [1e200, 1e-200] {
        assert_matches!(spc::grubbs(&[scale, 2.0 * scale, 9.0 * scale], 0.05), Err(Error::OutOfRange { .. }));
        let scaled: Vec<f64> = normal(3, 40).iter().map(|value| value * scale).collect();
        assert_matches!(
            Individuals::new().estimator(Estimator::Robust).fit(&scaled),
            Err(Error::OutOfRange { .. })
        );
        assert_matches!(spc::Moments::of(&scaled).std_dev(), Err(Error::OutOfRange { .. }));
        assert_matches!(XBar::new().fit(scaled.chunks(4)), Err(Error::OutOfRange { .. }));
        assert_matches!(Hotelling::new(2).fit(&scaled), Err(Error::OutOfRange { .. }));
    }
    assert_error_contains(spc::grubbs(&[1e200, 2e200, 9e200], 0.05), "the variance is inf: the input is");
    assert_error_contains(spc::linear_fit(&[[1e-170, 0.0]], &[1.0, 2.0]), "a column's sum of squares is 0e0");
    assert_error_contains(spc::polynomial_fit(&[1.0, 2.0], &[1.0, f64::INFINITY], 1), "y value 1 is inf");
}

#[test]
fn invalid_option_errors_name_the_parameter() {
    let values = normal(1, 100);
    assert_error_contains(spc::grubbs(&values, 5.0), "alpha is 5");
    assert_error_contains(spc::calibrated_esd(&values, 5, 1e-9), "from 1e-6 to 0.5");
    assert_error_contains(Ewma::new(0.0).fit(&values), "lambda is 0");
    assert_error_contains(Ewma::new(1e-300).fit(&values), "from 1e-9 to 1");
    assert!(Distribution::StudentT(0.001).upper_quantile(0.025).is_err());
    assert!(Distribution::F(0.01, 10.0).quantile(0.01).is_err());
    assert_error_contains(Distribution::F(5e-324, 7.0).cdf(1.0), "from 1e-9");
    for sigmas in [5e-324, 1e300] {
        assert_error_contains(Ewma::new(0.2).limit(Limit::Sigmas(sigmas)).fit(&values), "from 1e-6 to 1e6");
        assert_error_contains(
            Individuals::new().limit(Limit::Sigmas(sigmas)).fit(&values),
            "from 1e-6 to 1e6",
        );
        assert_error_contains(Attributes::c().sigmas(sigmas).known(4.0), "from 1e-6 to 1e6");
    }
    assert_error_contains(Cusum::new(GAP).known(0.0, 1.0), "k is NaN");
    assert_error_contains(Individuals::new().known(0.0, 0.0), "sigma is 0");
    assert_error_contains(Individuals::new().rules(Rules::NELSON.run_of(17)).fit(&values), "from 2 to 16");
    assert_error_contains(
        Ewma::new(0.2).autocorrelation(Autocorrelation::Widen).fit(&values),
        "chart the residuals",
    );
    assert_error_contains(RunLength::shewhart(Rules::NELSON, 3.0, 0.0), "trend and alternation");
    assert_error_contains(RunLength::cusum(0.5, 1e9, 0.0), "above the limit of 160");
    assert_error_contains(Specification::new().lower(2.0).upper(1.0).fit(&values), "above the lower limit");
    assert_error_contains(Distribution::StudentT(0.0).quantile(0.5), "degrees of freedom is 0");
    // A run of eight comes once in 255 points, wherever the limits lie.
    let rare = Individuals::new().rules(Rules::WESTERN_ELECTRIC).limit(Limit::RunLength(300.0));
    assert_eq!(rare.known(0.0, 1.0), Err(Error::Unreachable));
    // With ten readings, the error of the centre can exceed the allowance, so the sum drifts without bound.
    let strict = Cusum::new(0.25).limit(Limit::FalseAlarm { probability: 0.001, readings: 100_000 });
    assert_eq!(strict.fit(&values[..10]), Err(Error::Unreachable));
}

#[test]
fn robust_estimate_ignores_outliers_and_handles_ties() {
    let mut values = normal(2, 2000);
    values.iter_mut().step_by(50).for_each(|value| *value = 1e6);
    values[1] = f64::MAX;
    let chart = Individuals::new().estimator(Estimator::Robust).fit(&values).unwrap();
    assert_near(chart.limits().centre, 0.0, 0.1);
    assert_near(chart.sigma(), 1.0, 0.1);
    assert!(spc::robust_estimate(&[5.0, 5.0, 5.0, 5.0, 6.0]).unwrap().std_dev > 0.0);
}

#[test]
fn short_drifting_baseline_gives_wide_limits_or_error() {
    let (ramp, limit) = ((0..18).map(f64::from).collect::<Vec<_>>(), Limit::RunLength(370.0));
    assert!(Ewma::new(0.3).limit(limit).fit(&ramp).unwrap().sigmas() > 10.0);
    assert_eq!(Cusum::new(0.3).limit(limit).fit(&ramp), Err(Error::Unreachable));
}

#[test]
fn counts_are_read_from_slices() {
    let (counts, samples) = ([4.0, GAP, 6.0, 5.0], [(4.0, 100.0), (6.0, 100.0)]);
    assert_eq!(Attributes::c().fit(&counts[..]).unwrap().rate(), 5.0);
    assert_eq!(Attributes::p().fit(&samples[..]).unwrap().rate(), 0.05);
}

#[test]
fn normal_scores_are_lazy() {
    assert!(spc::normal_scores(usize::MAX).next().is_some_and(|lowest| (-10.0..-9.0).contains(&lowest)));
}

proptest! {
    #![proptest_config(config(1500))]

    #[test]
    fn extreme_values_never_give_nan(values in prop::collection::vec(prop_oneof![
        4 => -3.0..3.0,
        1 => prop::sample::select(&[0.0, -0.0, 1.0, GAP, f64::INFINITY, f64::MAX, f64::MIN, 1e-310, 1e154, -1e-160][..]),
    ], 0..9)) {
        let [a, b] = [0, 1].map(|index| values.get(index).copied().unwrap_or(0.5));
        let results = format!(
            "{:?}",
            (
                (spc::generalized_esd(&values, usize::MAX, 0.05).ok(), spc::calibrated_esd(&values, 3, 0.05).ok()),
                (spc::robust_estimate(&values).ok(), spc::quantile(&values, b).ok(), spc::autocorrelation(&values).ok()),
                (spc::prediction_limit(&values, a).ok(), spc::tolerance_factor(3, a, b, Side::Upper).ok()),
                spc::polynomial_fit(&values, &values, 1).ok(),
                Individuals::new().fit(&values).ok().map(|chart| chart.limits()),
                Ewma::new(0.3).known(a, b).ok().map(|chart| chart.statistics(&values)),
                Cusum::new(a).known(0.0, 1.0).ok().map(|chart| chart.statistics(&values)),
                (XBar::new().fit(values.chunks(2)).ok(), Hotelling::new(2).fit(&values).ok()),
                Specification::new().lower(-1.0).upper(a).fit(&values).ok(),
                [Distribution::StudentT(a), Distribution::ChiSquared(a), Distribution::F(a, 2.0)]
                    .map(|distribution| (distribution.tail(b).ok(), distribution.density(b).ok(), distribution.quantile(b).ok())),
                [RunLength::cusum(0.5, a, b), RunLength::ewma(0.5, a, b)].map(|run| run.ok().map(|run| run.mean())),
            )
        );
        prop_assert!(!results.contains("NaN"), "{results}");

        // Moderate values must succeed.
        let mut moderate: Vec<f64> = values.into_iter().filter(|value| value.abs() < 3.0).collect();
        moderate.extend([4.0, -5.0, 6.0, 9.0, -7.0, 8.0]);
        prop_assert!(!spc::generalized_esd(&moderate, 2, 0.05).unwrap().steps.is_empty());
        prop_assert!(!spc::calibrated_esd(&moderate, 3, 0.05).unwrap().steps.is_empty());
        let results = [
            spc::robust_estimate(&moderate).unwrap().std_dev,
            spc::quantile(&moderate, 0.3).unwrap(),
            spc::autocorrelation(&moderate).unwrap(),
            spc::prediction_limit(&moderate, 0.01).unwrap(),
            spc::polynomial_fit(&moderate, &moderate, 1).unwrap().r_squared,
            Individuals::new().fit(&moderate).unwrap().sigma(),
            XBar::new().fit(moderate.chunks(2)).unwrap().sigma(),
            Hotelling::new(2).fit(&moderate[moderate.len() % 2..]).unwrap().limit(),
            Specification::new().lower(-1.0).upper(20.0).fit(&moderate).unwrap().cpk.lower,
        ];
        prop_assert!(results.iter().all(|value| value.is_finite()), "{results:?}");
    }
}
