//! Logistic regression, against R 4.6.1's `glm` (`tests/fixtures/make_logistic_reference.R`).

use std::assert_matches;

use proptest::prelude::*;
use spc::{Error, logistic_fit};

use crate::support::{assert_near, assert_relative, config};

#[test]
fn fit_matches_r() {
    let x = Vec::from_fn(120, |index| (0.1 * 1.03_f64.powi(index as i32)).ln());
    let outcomes = Vec::from_fn(120, |index| {
        f64::from(
            (index * 37 % 100) as f64 / 100.0 < (1.0 + (-3.0 * (x[index] - 0.5_f64.ln())).exp()).recip(),
        )
    });
    let fit = logistic_fit(&x, &outcomes).unwrap();
    let clustered =
        fit.with_clustered_covariance(&x, &outcomes, &Vec::from_fn(120, |index| index % 6)).unwrap();
    for (found, expected) in [
        (fit.intercept, 2.14902293591),
        (fit.slope, 2.74015116691),
        (fit.covariance[0][0], 0.214579867697),
        (fit.covariance[0][1], 0.172512986648),
        (fit.covariance[1][1], 0.225397805719),
        (clustered.covariance[0][0], 0.0330081674886),
        (clustered.covariance[1][0], 0.0404663946127),
        (clustered.covariance[1][1], 0.1161592073237),
        (fit.invert(0.9).unwrap().0, 0.0175908694404),
        (fit.compute_upper_bound(0.9, 0.95).unwrap(), 0.299606069767),
    ] {
        assert_relative(found, expected, 1e-6);
    }
}

#[test]
fn separated_and_invalid_trials_are_rejected() {
    for outcomes in [[0.0, 0.0, 1.0, 1.0], [1.0, 1.0, 0.0, 0.0], [1.0; 4], [0.0, 0.5, 1.0, 1.0]] {
        assert_matches!(logistic_fit(&[1.0, 2.0, 3.0, 4.0], &outcomes), Err(Error::Unsupported { .. }));
    }
    assert_matches!(logistic_fit(&[1.0, f64::NAN], &[0.0, 1.0]), Err(Error::NonFinite { index: 1, .. }));
    assert_matches!(logistic_fit(&[1.0, 2.0], &[0.0, 2.0]), Err(Error::InvalidParameter { .. }));
    assert_matches!(logistic_fit(&[1.0, 2.0], &[0.0]), Err(Error::LengthMismatch { .. }));
}

proptest! {
    #![proptest_config(config(200))]

    #[test]
    fn score_equations_hold_at_the_fit(trials in prop::collection::vec((-5..5, 0..3), 2..40), offset in -1e3..1e3_f64) {
        let (x, outcomes): (Vec<f64>, Vec<f64>) = trials.iter().map(|&(x, y)| (offset + f64::from(x), f64::from(y) / 2.0)).unzip();
        if let Ok(fit) = logistic_fit(&x, &outcomes) {
            for power in 0..2 {
                let terms = x.iter().zip(&outcomes).map(|(&x, y)| (y - fit.predict(x)) * (x - offset).powi(power));
                assert_near(terms.sum(), 0.0, 1e-6);
            }
        }
    }
}
