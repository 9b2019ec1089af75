//! The hit/miss probability of detection of MIL-HDBK-1823A: a logistic curve in the logarithm of the crack length.

use std::collections::BTreeSet;
use std::fmt;

use crate::ultrasonic::numeric::find_range;
use crate::ultrasonic::parameters::{MIN_POD_RECORD_COUNT, MIN_POD_SPECIMEN_COUNT};

/// The crack lengths at which a record is in alarm with a given probability, in the labels' unit.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Pod {
    /// The length that is detected half of the time.
    pub a50: f64,
    /// The length that is detected nine times in ten.
    pub a90: f64,
    /// The upper 95% confidence bound on `a90`: the larger of the Wald bounds for independent records and for
    /// records clustered by specimen.
    pub a90_95: f64,
}

/// Why the data cannot support a [`Pod`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize), serde(into = "String"))]
#[non_exhaustive]
pub enum PodRefusal {
    /// Too few records or specimens have a crack length above 0.
    TooFewCracks {
        /// The records that have one.
        records: usize,
        /// The specimens that they belong to.
        specimens: usize,
    },
    /// The hits and the misses do not overlap in length, so the likelihood has no maximum.
    NoOverlap,
    /// Detection does not rise significantly with the length.
    NoTrend,
    /// `a90` is below the shortest crack, or its bound is above the longest.
    Extrapolated,
}

impl fmt::Display for PodRefusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TooFewCracks { records, specimens } => write!(
                f,
                "it needs {MIN_POD_RECORD_COUNT} records with a crack length from {MIN_POD_SPECIMEN_COUNT} specimens, and has {records} from {specimens}"
            ),
            Self::NoOverlap => {
                f.write_str("the hits and the misses do not overlap in length, so no curve can be fitted")
            }
            Self::NoTrend => f.write_str("detection does not rise significantly with the crack length"),
            Self::Extrapolated => {
                f.write_str("a90 or its bound lies outside the crack lengths that were tested")
            }
        }
    }
}

impl From<PodRefusal> for String {
    fn from(refusal: PodRefusal) -> Self {
        refusal.to_string()
    }
}

impl Pod {
    /// Returns the fitted probability of detecting a crack of `length`, which must be above 0.
    pub fn compute_probability(&self, length: f64) -> f64 {
        // The odds are 1 at `a50` and 9 at `a90`, and their logarithm is linear in that of the length.
        (1.0 + 9_f64.powf((self.a50 / length).ln() / (self.a90 / self.a50).ln())).recip()
    }

    /// Fits the curve to one trial per record: its crack's length above 0, the fraction of tests in which it was in
    /// alarm, and the index of its specimen.
    ///
    /// # Errors
    /// When the trials cannot support the figures.
    pub fn fit(trials: &[(f64, f64, usize)]) -> Result<Self, PodRefusal> {
        let trials = trials.iter().filter(|(length, ..)| *length > 0.0 && length.is_finite());
        let (x, hits, clusters): (Vec<f64>, Vec<f64>, Vec<usize>) =
            trials.map(|&(length, hit, specimen)| (length.ln(), hit, specimen)).collect();
        let (records, specimens) = (x.len(), BTreeSet::from_iter(&clusters).len());
        (records >= MIN_POD_RECORD_COUNT && specimens >= MIN_POD_SPECIMEN_COUNT)
            .ok_or(PodRefusal::TooFewCracks { records, specimens })?;
        let estimate = || -> spc::Result<_> {
            let independent = spc::logistic_fit(&x, &hits)?;
            let clustered = independent.with_clustered_covariance(&x, &hits, &clusters)?;
            // The sandwich rests on few clusters, so its quantile is Student's.
            let quantile = spc::Distribution::StudentT((specimens - 1) as f64).quantile(0.95)?;
            if independent.slope
                <= (1.645 * independent.covariance[1][1].sqrt())
                    .max(quantile * clustered.covariance[1][1].sqrt())
            {
                return Ok(None);
            }
            let (x90, standard_error) = clustered.invert(0.9)?;
            let bound = independent.compute_upper_bound(0.9, 0.95)?.max(x90 + quantile * standard_error);
            Ok(Some([independent.invert(0.5)?.0, x90, bound]))
        };
        let [x50, x90, bound] = estimate().map_err(|_| PodRefusal::NoOverlap)?.ok_or(PodRefusal::NoTrend)?;
        let (shortest, longest) = find_range(&x);
        (shortest <= x90 && bound <= longest).ok_or(PodRefusal::Extrapolated)?;
        Ok(Self { a50: x50.exp(), a90: x90.exp(), a90_95: bound.exp() })
    }
}
