//! The posterior of one size over time. Sizes and critical times are quantiles of one exceedance probability.

use super::clock::{Load, Warp};
use super::prior::Hypothesis;
use super::quantile::find_quantiles;
use crate::growth::history::Series;
use crate::growth::parameters::{GROWTH_PROBABILITIES, MIN_BRANCH_WEIGHT};
use crate::growth::result::{Estimate, FleetComparison, Law};

/// A Student t forecast of the coordinate, with 4 degrees of freedom, for one setting of the noise.
#[derive(Clone, Copy, Debug)]
pub(super) struct Component {
    /// The weight within its branch.
    pub weight: f64,
    pub level: f64,
    pub slope: f64,
    /// The coefficients of the squared scale, as a polynomial in the clock's advance.
    pub variances: [f64; 4],
}

impl Component {
    /// Returns the component with the total weight, mean and variance of `parts`, unless that weight is negligible.
    pub fn merge(parts: &[Self]) -> Option<Self> {
        let weight: f64 = parts.iter().map(|part| part.weight).sum();
        let average = |get: &dyn Fn(&Self) -> f64| {
            parts.iter().map(|part| part.weight * get(part)).sum::<f64>() / weight
        };
        let (level, slope) = (average(&|part| part.level), average(&|part| part.slope));
        // The variance is twice the squared scale.
        let get_variance = |part: &Self, power: usize| {
            let (offset, tilt) = (part.level - level, part.slope - slope);
            part.variances[power] + 0.5 * [offset * offset, 2.0 * offset * tilt, tilt * tilt, 0.0][power]
        };
        let variances = std::array::from_fn(|power| average(&|part| get_variance(part, power)));
        (weight > 1e-9).then_some(Self { weight, level, slope, variances })
    }
}

/// The forecast under one hypothesis.
#[derive(Clone, Debug)]
pub(super) struct Branch {
    pub hypothesis: Hypothesis,
    pub weight: f64,
    /// The equivalent time that is one unit of the clock.
    pub span: f64,
    pub components: Vec<Component>,
}

#[derive(Clone, Debug)]
pub(in crate::growth) struct Posterior {
    pub(super) branches: Vec<Branch>,
    pub(super) fleet: Option<FleetComparison>,
    load: Load,
    last_time: f64,
    span: f64,
    unit: f64,
}

impl Posterior {
    /// Normalises the weights of `branches` and drops the negligible ones.
    pub(super) fn new(mut branches: Vec<Branch>, series: &Series, load: &Load, unit: f64) -> Self {
        let total: f64 = branches.iter().map(|branch| branch.weight).sum();
        branches.retain(|branch| branch.weight > MIN_BRANCH_WEIGHT * total);
        let total: f64 = branches.iter().map(|branch| branch.weight).sum();
        branches.iter_mut().for_each(|branch| branch.weight /= total);
        let (last_time, span) = (series.times[series.len() - 1], series.compute_span());
        Self { branches, fleet: None, load: load.clone(), last_time, span, unit }
    }

    /// Returns the sizes that a reading at `time` stays below with `probabilities`, each at most `max_size`.
    pub fn find_sizes<const N: usize>(&self, time: f64, probabilities: [f64; N], max_size: f64) -> [f64; N] {
        let advances = self.compute_advances(time);
        let compute_cdf =
            |log_size| 1.0 - self.compute_exceedance(&advances, &self.compute_coordinates(log_size));
        let max_log_size = (max_size / self.unit).ln();
        let bounds = [-12.0, -0.5, -0.03, 0.1, 0.4, max_log_size].map(|bound| bound.min(max_log_size));
        find_quantiles(&compute_cdf, &bounds, probabilities)
            .map(|log_size| log_size.map_or(max_size, |log_size| self.unit * log_size.exp()))
    }

    /// Returns the first time at which a reading exceeds `size` with each of `probabilities`.
    pub fn find_times(&self, size: f64, probabilities: [f64; 3]) -> [Option<f64>; 3] {
        let coordinates = self.compute_coordinates((size / self.unit).ln());
        let compute_cdf = |time| self.compute_exceedance(&self.compute_advances(time), &coordinates);
        // The brackets triple, from a ninth of the history's span to 10^9 times it.
        let bounds = Vec::from_fn(23, |index| {
            self.last_time + f64::from(index > 0) * self.span * 3_f64.powi(index as i32 - 3)
        });
        find_quantiles(&compute_cdf, &bounds, probabilities)
    }

    /// Returns the probability that the rate is positive.
    pub fn compute_growth_probability(&self) -> f64 {
        self.average(|branch, component| {
            f64::from(branch.hypothesis.law != Law::NoGrowth)
                * compute_student_cdf(component.slope, component.variances[2])
        })
    }

    /// Returns whether growth is significant, or a change of rate is more likely than not.
    pub fn is_growing(&self) -> bool {
        self.compute_growth_probability() > GROWTH_PROBABILITIES[0]
            || self.weigh_episodes().iter().any(|&probability| probability > 0.5)
    }

    /// Returns the probability of each family that has any, the likeliest first.
    pub fn weigh_laws(&self) -> Vec<(Law, f64)> {
        let weigh = |law| (law, self.average(|branch, _| f64::from(branch.hypothesis.law == law)));
        let mut weights: Vec<(Law, f64)> =
            Law::ALL.map(weigh).into_iter().filter(|pair| pair.1 > 0.0).collect();
        weights.sort_by(|a, b| b.1.total_cmp(&a.1));
        weights
    }

    /// Returns the probabilities of a retardation and of a surge.
    pub fn weigh_episodes(&self) -> [f64; 2] {
        let has_episode = |branch: &Branch, is_surge: bool| match branch.hypothesis.warp {
            Warp::Episode { factor, .. } => (factor > 1.0) == is_surge,
            _ => false,
        };
        [false, true].map(|is_surge| self.average(|branch, _| f64::from(has_episode(branch, is_surge))))
    }

    /// Returns the size and rate at the last reading, with the exponent's quantiles at `probabilities`.
    pub fn estimate(&self, probabilities: [f64; 3]) -> Estimate {
        let [size] = self.find_sizes(self.last_time, [0.5], 2.0 * self.unit);
        let time = self.last_time + 1e-3 * self.span;
        let (mut rates, mut exponents) = (Vec::new(), Vec::new());
        for (branch, advance) in self.branches.iter().zip(self.compute_advances(time)) {
            let log_rate = branch.hypothesis.curve.compute_log_rate((size / self.unit).max(1e-6).ln());
            let factor = self.unit * log_rate.exp() * advance / (time - self.last_time);
            rates.extend(
                branch.components.iter().map(|part| [factor * part.slope, branch.weight * part.weight]),
            );
            exponents.extend(
                (branch.hypothesis.law == Law::Paris).then_some([branch.hypothesis.exponent, branch.weight]),
            );
        }
        let is_growing = self.is_growing();
        let is_paris = is_growing && self.weigh_laws()[0].0 == Law::Paris;
        let exponent = is_paris
            .then(|| probabilities.map(|probability| find_weighted_quantile(&mut exponents, probability)));
        let rate = find_weighted_quantile(&mut rates, 0.5).max(0.0);
        Estimate { size, is_growing, rate, exponent, fleet: self.fleet }
    }

    fn average(&self, evaluate: impl Fn(&Branch, &Component) -> f64) -> f64 {
        let sum = |branch: &Branch| {
            branch.components.iter().map(|part| part.weight * evaluate(branch, part)).sum::<f64>()
        };
        self.branches.iter().map(|branch| branch.weight * sum(branch)).sum()
    }

    /// Returns the advance of each branch's clock from the last reading to `time`.
    fn compute_advances(&self, time: f64) -> Vec<f64> {
        let compute_advance =
            |Branch { hypothesis: Hypothesis { exponent, warp, .. }, span, .. }: &Branch| {
                warp.apply(1.0 + self.load.integrate(self.last_time, time, *exponent) / span)
                    / warp.apply(1.0)
                    - 1.0
            };
        self.branches.iter().map(compute_advance).collect()
    }

    fn compute_coordinates(&self, log_size: f64) -> Vec<f64> {
        self.branches.iter().map(|branch| branch.hypothesis.curve.compute_coordinate(log_size)).collect()
    }

    /// Returns the probability that a reading exceeds the size at `coordinates` after `advances`, one of each per branch.
    fn compute_exceedance(&self, advances: &[f64], coordinates: &[f64]) -> f64 {
        let mut total = 0.0;
        for ((branch, &advance), coordinate) in self.branches.iter().zip(advances).zip(coordinates) {
            for &Component { weight, level, slope, variances: [constant, linear, quadratic, cubic] } in
                &branch.components
            {
                // The rate drifts no further in the future than it may have over the history.
                let variance =
                    constant + advance * (linear + advance * (quadratic + advance.min(1.0) * cubic));
                total += branch.weight
                    * weight
                    * compute_student_cdf(level + slope * advance - coordinate, variance);
            }
        }
        total
    }
}

/// Returns the distribution function at `value` of a Student t with 4 degrees of freedom and this squared scale.
fn compute_student_cdf(value: f64, squared_scale: f64) -> f64 {
    let sine = value / (value * value + 4.0 * squared_scale + f64::MIN_POSITIVE).sqrt();
    0.5 + sine * (0.75 - 0.25 * sine * sine)
}

/// Sorts `[value, weight]` pairs and returns their weighted quantile.
fn find_weighted_quantile(pairs: &mut [[f64; 2]], probability: f64) -> f64 {
    pairs.sort_unstable_by(|a, b| a[0].total_cmp(&b[0]));
    let mut remainder = probability * pairs.iter().map(|pair| pair[1]).sum::<f64>();
    let found = pairs.iter().find(|pair| {
        remainder -= pair[1];
        remainder <= 0.0
    });
    found.map_or(0.0, |pair| pair[0])
}
