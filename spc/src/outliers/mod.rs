//! Grubbs' test and the generalized extreme Studentized deviate (ESD) test.

pub(crate) mod esd_calibration;
pub(crate) mod multivariate;
pub(crate) mod result;
pub(crate) mod sensor_screen;
pub(crate) mod streaming_esd;
pub(crate) mod trimmed_sample;

use crate::error::{Result, check_probability, require};
use crate::outliers::esd_calibration::compute_nominal_alpha;
use crate::outliers::trimmed_sample::{RemovedReading, TrimmedSample};
use crate::{Distribution, OutlierStep, OutlierTest, Readings, Side, Warning};

/// Grubbs' two-sided test for a single outlier among normal readings. NaN is a gap.
///
/// ```
/// let test = spc::grubbs(&[5.1, 4.9, 5.0, 5.2, 9.0, 4.8], 0.05)?;
/// assert_eq!(test.outliers, [4]);
/// assert!(test.steps[0].p_value < 0.001);
/// # Ok::<(), spc::Error>(())
/// ```
///
/// # Errors
/// If there are fewer than three readings, one is infinite, or `alpha` is not between 0 and 1.
pub fn grubbs<M>(values: &(impl Readings<M> + ?Sized), alpha: f64) -> Result<OutlierTest> {
    grubbs_on_side(values, alpha, Side::Both)
}

/// Grubbs' test of the largest reading, the smallest, or whichever lies further out.
///
/// # Errors
/// As for [`grubbs`].
pub fn grubbs_on_side<M>(
    values: &(impl Readings<M> + ?Sized),
    alpha: f64,
    side: Side,
) -> Result<OutlierTest> {
    let values = &*values.to_f64_slice();
    EsdProcedure { alpha, side, max_outliers: 1, stops_when_not_significant: true }
        .run(TrimmedSample::new(values, 1)?)
}

/// Repeats [`grubbs`], removing each outlier, until a test finds none.
///
/// Several outliers can mask each other from it; they cannot from [`generalized_esd`].
///
/// # Errors
/// As for [`grubbs`].
pub fn iterated_grubbs<M>(values: &(impl Readings<M> + ?Sized), alpha: f64) -> Result<OutlierTest> {
    let values = &*values.to_f64_slice();
    let mut max_outliers = 32;
    loop {
        let procedure =
            EsdProcedure { alpha, side: Side::Both, max_outliers, stops_when_not_significant: true };
        let test = procedure.run(TrimmedSample::new(values, max_outliers)?)?;
        if test.outliers.len() < max_outliers {
            return Ok(test);
        }
        max_outliers *= 16;
    }
}

/// Rosner's two-sided test for up to `max_outliers` outliers among normal readings. NaN is a gap.
///
/// It removes the most extreme reading that many times, or until two remain. All readings removed
/// up to the last significant step are outliers. Rosner's critical values reject too often in small
/// samples (13% for a nominal 5% at `n = 10` with up to 5 outliers); see [`calibrated_esd`].
///
/// # Errors
/// As for [`grubbs`].
pub fn generalized_esd<M>(
    values: &(impl Readings<M> + ?Sized),
    max_outliers: usize,
    alpha: f64,
) -> Result<OutlierTest> {
    let values = &*values.to_f64_slice();
    run_rosner_test(TrimmedSample::new(values, max_outliers)?, max_outliers, alpha)
}

/// [`generalized_esd`] with critical values that reject a clean normal sample of any size with
/// probability `alpha`: to within 6% of it from 0.01 to 0.2, and 15% elsewhere. At most half of the
/// readings can be outliers, whatever `max_outliers` says.
///
/// # Errors
/// If there are fewer than three readings, one is infinite, or `alpha` is outside `[1e-6, 0.5]`.
pub fn calibrated_esd<M>(
    values: &(impl Readings<M> + ?Sized),
    max_outliers: usize,
    alpha: f64,
) -> Result<OutlierTest> {
    let values = &*values.to_f64_slice();
    run_calibrated_test(TrimmedSample::new(values, max_outliers.min(values.len() / 2))?, max_outliers, alpha)
}

pub(crate) fn run_rosner_test(sample: TrimmedSample, max_outliers: usize, alpha: f64) -> Result<OutlierTest> {
    EsdProcedure { alpha, side: Side::Both, max_outliers, stops_when_not_significant: false }.run(sample)
}

pub(crate) fn run_calibrated_test(
    sample: TrimmedSample,
    max_outliers: usize,
    alpha: f64,
) -> Result<OutlierTest> {
    require((1e-6..=0.5).contains(&alpha), "alpha", alpha, "a number from 1e-6 to 0.5")?;
    let max_outliers = max_outliers.min(sample.count() / 2);
    let alpha = compute_nominal_alpha(sample.count(), max_outliers, alpha);
    run_rosner_test(sample, max_outliers, alpha)
}

struct EsdProcedure {
    alpha: f64,
    side: Side,
    max_outliers: usize,
    stops_when_not_significant: bool,
}

impl EsdProcedure {
    fn run(&self, mut sample: TrimmedSample) -> Result<OutlierTest> {
        const SMALL_SAMPLE: usize = 7;
        check_probability("alpha", self.alpha)?;
        let count = sample.count();
        let mut warnings = Vec::from_iter((count < SMALL_SAMPLE).then_some(Warning::SmallSample { count }));
        let (mut steps, mut outlier_count) = (Vec::new(), 0);
        while steps.len() < self.max_outliers.min(count - 2) {
            let Some(removed) = sample.remove(self.side)? else {
                warnings.extend(steps.is_empty().then_some(Warning::NoSpread));
                break;
            };
            let step = self.evaluate_step(&removed)?;
            steps.push(step);
            if removed.t.is_infinite() {
                warnings.push(Warning::CoarseResolution);
            }
            if step.p_value < self.alpha {
                outlier_count = steps.len();
            } else if self.stops_when_not_significant {
                break;
            }
        }
        Ok(OutlierTest {
            outliers: steps[..outlier_count].iter().map(|step| step.index).collect(),
            steps,
            warnings,
        })
    }

    fn evaluate_step(&self, removed: &RemovedReading) -> Result<OutlierStep> {
        let n = removed.count as f64;
        let comparison_count = if self.side == Side::Both { 2.0 * n } else { n };
        let distribution = Distribution::StudentT(n - 2.0);
        let t = distribution.upper_quantile(self.alpha / comparison_count)?;
        Ok(OutlierStep {
            index: removed.index,
            value: removed.value,
            statistic: removed.statistic,
            critical: (n - 1.0) / (n * (1.0 + (n - 2.0) / (t * t))).sqrt(),
            p_value: (comparison_count * distribution.tail(removed.t)?).min(1.0),
        })
    }
}
