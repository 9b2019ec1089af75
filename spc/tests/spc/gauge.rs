//! Gauge R&R studies.

use proptest::prelude::*;
use spc::GaugeStudy;

use crate::support::{
    CHART_REFERENCE, GAP, assert_all_relative, assert_error_contains, assert_relative, config, normal,
    read_numbers,
};

#[test]
fn analysis_of_variance_matches_r() {
    for (case, is_pooled) in CHART_REFERENCE["gauge"].as_array().unwrap().iter().zip([true, false]) {
        let study = GaugeStudy::new(10, 3).tolerance(8.0).fit(&read_numbers(&case["values"])).unwrap();
        assert!(case["is_pooled"] == is_pooled && study.is_interaction_pooled == is_pooled);
        let terms = [study.part, study.operator, study.interaction, study.repeatability];
        assert_all_relative(&terms.map(|term| term.sum_of_squares)[..3], &case["squares"], 1e-10);
        assert_all_relative(&terms.map(|term| term.p_value.unwrap_or(GAP))[..3], &case["p_values"], 1e-8);
        assert_all_relative(&terms.map(|term| term.variance), &case["variances"], 1e-10);

        let variances = read_numbers(&case["variances"]);
        let (part, gauge) = (variances[0], variances[1..].iter().sum::<f64>());
        assert_relative(study.study_variation, (gauge / (part + gauge)).sqrt(), 1e-10);
        assert_relative(study.precision_to_tolerance.unwrap(), 6.0 * gauge.sqrt() / 8.0, 1e-10);
        assert_eq!(study.distinct_categories, (2.0 * part / gauge).sqrt() as usize);
    }
}

#[test]
fn degenerate_studies_are_rejected() {
    let (study, mut values) = (GaugeStudy::new(3, 2), normal(1, 12));
    assert_error_contains(GaugeStudy::new(1, 2).fit(&values), "too few parts");
    assert_error_contains(GaugeStudy::new(3, 0).fit(&values), "too few operators");
    assert_error_contains(GaugeStudy::new(usize::MAX, 9).fit(&values), "too few replicates");
    assert_error_contains(study.fit(&normal(1, 13)), "balanced study, found 13");
    assert_error_contains(study.tolerance(0.0).fit(&values), "tolerance is 0");
    assert_error_contains(study.pooling_alpha(GAP).fit(&values), "pooling_alpha is NaN");
    assert_error_contains(study.fit(&[1, 1, 1, 1, 2, 2, 3, 3, 5, 5, 5, 5]), "resolution is too coarse");
    values[7] = GAP;
    assert_error_contains(study.fit(&values), "value 7 is NaN");
    values[9] = f64::INFINITY;
    assert_error_contains(study.fit(&values), "value 9 is inf");
}

proptest! {
    #![proptest_config(config(128))]

    #[test]
    fn sums_of_squares_add_up_at_any_offset(
        seed: u64,
        (parts, operators, replicates) in (2..9usize, 1..5usize, 2..5usize),
        pooling_alpha in prop::sample::select(&[0.0, 0.25, 1.0]),
    ) {
        let values: Vec<f64> =
            normal(seed, parts * operators * replicates).iter().map(|z| 1e12 + (100.0 * z).round()).collect();
        let study = GaugeStudy::new(parts, operators).pooling_alpha(pooling_alpha).fit(&values).unwrap();
        let mut terms = vec![study.part, study.operator, study.repeatability];
        terms.extend((!study.is_interaction_pooled).then_some(study.interaction));
        let df = values.len() - 1;
        prop_assert_eq!(terms.iter().map(|term| term.df).sum::<usize>(), df);
        let total = spc::Moments::of(&values).variance().unwrap() * df as f64;
        assert_relative(terms.iter().map(|term| term.sum_of_squares).sum(), total, 1e-10);
        assert_relative(terms.iter().map(|term| term.variance).sum(), study.total_variance, 1e-12);
        prop_assert!(study.study_variation > 0.0 && study.study_variation <= 1.0);
    }
}

#[test]
fn replicates_that_differ_only_by_rounding_are_rejected() {
    let result = spc::GaugeStudy::new(2, 2).fit(&[0.1, 0.1, 0.1, 0.1, 0.3, 0.3, 0.3, 0.1 + 0.2]);
    assert!(result.unwrap_err().to_string().contains("never differ"));
}
