//! The hypotheses about a defect's growth law, with their prior probabilities.

use std::f64::consts::{GOLDEN_RATIO, PI};

use super::clock::{Load, Warp};
use super::rate_curve::RateCurve;
use crate::growth::history::Series;
use crate::growth::options::Geometry;
use crate::growth::parameters::*;
use crate::growth::result::Law;

/// The knots at which a geometry factor is tabulated.
const KNOT_COUNT: usize = 32;

/// What is known of a size besides its readings.
#[derive(Clone, Copy)]
pub(in crate::growth) struct Context<'a> {
    pub load: &'a Load,
    pub geometry: Option<Geometry>,
    pub critical_size: Option<f64>,
    /// The number of Paris laws to evaluate.
    pub law_count: usize,
}

/// One growth law with every parameter but its rate.
#[derive(Clone, Debug)]
pub(super) struct Hypothesis {
    pub law: Law,
    pub prior: f64,
    pub curve: RateCurve,
    /// The power of the stress range in the rate. Under Paris's law it is the Paris exponent.
    pub exponent: f64,
    pub warp: Warp,
}

impl LogPrior {
    /// Returns the density at `log_value`, relative to that at the median.
    pub(super) fn compute_density(self, log_value: f64) -> f64 {
        let base = 1.0 + ((log_value - self.median.ln()) / self.scale).powi(2) / 4.0;
        (base * base * base.sqrt()).recip()
    }
}

/// Lists the laws for `series`, with sizes in units of its largest reading.
pub(super) fn list_laws(series: &Series, context: Context) -> Vec<Hypothesis> {
    let growth = series.compute_growth() / series.values[0];
    let wear_factor = growth.clamp(RELATIVE_GROWTH_RANGE[0], RELATIVE_GROWTH_RANGE[1]);
    let slowing_prior = wear_factor * SLOWING_PRIOR / SLOWING_POWERS.len() as f64;
    let geometric_prior = wear_factor.min(1.0) * GEOMETRIC_PRIOR / GROWTH_RATES.len() as f64;
    let others = [(Law::Linear, wear_factor * LINEAR_PRIOR, 0.0, Warp::Identity)]
        .into_iter()
        .chain(SLOWING_POWERS.map(|power| (Law::Slowing, slowing_prior, power, Warp::Identity)))
        .chain(GROWTH_RATES.map(|rate| (Law::Geometric, geometric_prior, 0.0, Warp::Exponential { rate })));
    let exponents = if context.load.is_constant() { &LOAD_EXPONENTS[1..2] } else { &LOAD_EXPONENTS };
    let mut laws = list_paris_laws(series, context);
    for (law, prior, power, warp) in others {
        let (prior, curve) = (prior / exponents.len() as f64, RateCurve::from_power(power));
        laws.extend(exponents.iter().map(|&exponent| Hypothesis {
            law,
            prior,
            curve: curve.clone(),
            exponent,
            warp,
        }));
    }
    laws
}

/// Lists Paris laws on a lattice of exponents and, if the geometry is unknown, of geometries and widths.
fn list_paris_laws(series: &Series, context: Context) -> Vec<Hypothesis> {
    let (unit, width) = (series.find_max(), 1.0);
    let any = [
        Geometry::Infinite,
        Geometry::Centre { width },
        Geometry::Edge { width },
        Geometry::Compact { width },
    ];
    let geometries = context.geometry.as_ref().map_or(&any[..], std::slice::from_ref);
    let critical_size =
        context.critical_size.map_or(ASSUMED_CRITICAL_MULTIPLE, |size| (size / unit).max(1.01));
    let life_range = [series.values[0] / unit, critical_size].map(f64::ln);
    let ([min_exponent, max_exponent], count) = (PARIS_EXPONENT_RANGE, context.law_count / geometries.len());
    let mut laws = Vec::new();
    for (row, &geometry) in geometries.iter().enumerate() {
        // Chebyshev spacing of length over width resolves both ends, where the factor bends.
        let knot_count = if geometry == Geometry::Infinite { 2 } else { KNOT_COUNT };
        let intensities = Vec::from_fn(knot_count, |index| {
            let ratio = 0.49 * (1.0 - (PI * (index as f64 + 0.5) / knot_count as f64).cos());
            [ratio, geometry.compute_factor(ratio * geometry.width().unwrap_or(1.0)) * ratio.sqrt()]
                .map(f64::ln)
        });
        for index in 0..count {
            let position = (index as f64 + (row as f64 + 0.5) / geometries.len() as f64) / count as f64;
            let exponent = min_exponent * (max_exponent / min_exponent).powf(position);
            let mut prior = PARIS_EXPONENT.compute_density(exponent.ln())
                + STEEP_EXPONENT_WEIGHT * STEEP_EXPONENT.compute_density(exponent.ln());
            let mut log_width = geometry.width().map_or(0.0, |width| (width / unit).ln());
            if context.geometry.is_none() {
                let ([weight, max_fraction], severity) =
                    (GEOMETRY_PRIORS[row], (index as f64 * GOLDEN_RATIO).fract());
                log_width = (critical_size
                    / (MIN_CRITICAL_FRACTION + severity * (max_fraction - MIN_CRITICAL_FRACTION)))
                    .ln();
                prior *= weight * (1.0 - severity).sqrt().sqrt();
            }
            let offset = intensities
                [intensities.partition_point(|knot| knot[0] + log_width < 0.0).min(knot_count - 1)][1];
            let curve = RateCurve::new(&Vec::from_fn(knot_count, |k| {
                [intensities[k][0] + log_width, exponent * (intensities[k][1] - offset)]
            }));
            // The present is equally likely to be any moment of the crack's life, so a law is as likely as the
            // fraction of that life which it spends at the present size.
            prior *= (-curve.compute_log_rate(0.0)).exp() / curve.compute_distance(life_range);
            laws.push(Hypothesis { law: Law::Paris, prior, curve, exponent, warp: Warp::Identity });
        }
    }
    let total: f64 = laws.iter().map(|law| law.prior).sum();
    laws.iter_mut().for_each(|law| law.prior *= PARIS_PRIOR / total);
    laws
}
