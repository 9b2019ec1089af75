//! Run-length distributions of control charts.
//!
//! The distribution of the state conditional on no signal is propagated point by point until the hazard (the
//! conditional probability of a signal) converges. The mean of a continuous statistic's run length needs only one
//! linear system. Probabilities are summed from normal tails and never computed as one minus a sum, so run lengths of
//! 10¹² keep their precision.

use std::collections::HashMap;
use std::sync::OnceLock;

use crate::design::nystrom::{BASE_STATE, NystromChain, StateDistribution};
use crate::error::{
    Error, Result, check_allowance, check_finite, check_head_start, check_lambda, check_max_count,
    check_positive,
};
use crate::numeric::quadrature::fill_gauss_legendre;
use crate::numeric::special::{normal_between, normal_density, normal_tail};
use crate::rules::bit_patterns::{History, ZoneMasks};
use crate::{Rule, Rules, Side};

/// The widest limits, in steps of the statistic, for which a run length is computed.
const MAX_WIDTH: usize = 160;

/// The distribution of the number of points up to and including a chart's first signal.
///
/// ```
/// let run = spc::RunLength::cusum(0.5, 4.0, 0.0)?;
/// assert_eq!(run.mean().round(), 168.0);
/// assert!(run.probability_within(20) < 0.1);
/// # Ok::<(), spc::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct RunLength {
    model: Model,
    /// The number of points that each step of the model covers: 1, except under `Precision::Approximate`.
    stride: f64,
}

impl PartialEq for RunLength {
    fn eq(&self, other: &Self) -> bool {
        (self.stride, self.get_hazards()) == (other.stride, other.get_hazards())
    }
}

#[derive(Clone, Debug)]
enum Model {
    Hazards(Hazards),
    Chain {
        chain: NystromChain,
        /// The lower sum of a two-sided CUSUM, whose upper sum is `chain`. When one signals the other is 0, so the
        /// two marginal distributions are exact without the joint one.
        lower_chain: Option<NystromChain>,
        precision: Precision,
        hazards: OnceLock<Hazards>,
    },
}

#[derive(Clone, Debug, PartialEq)]
struct Hazards {
    /// The probability that each of the first points signals, given that no earlier point has.
    initial: Vec<f64>,
    /// The hazard of every later point.
    steady: f64,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Precision {
    Full,
    Approximate,
}

/// The sums that a CUSUM chart keeps, and their initial value.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct CusumVariant {
    pub side: Side,
    /// As a fraction of the decision interval.
    #[cfg_attr(feature = "serde", serde(deserialize_with = "crate::serde_checks::deserialize_head_start"))]
    pub head_start: f64,
}

impl CusumVariant {
    pub const STANDARD: Self = Self { side: Side::Both, head_start: 0.0 };

    /// Checks that the run length can be computed. Above half of `h`, both sums can be positive at a signal.
    pub fn check_run_length_is_known(self) -> Result<Self> {
        if check_head_start(self.head_start)? > 0.5 && self.side == Side::Both {
            let reason = "the run length of a two-sided CUSUM is not known for a head start above 0.5";
            return Err(Error::Unsupported { reason });
        }
        Ok(self)
    }
}

impl RunLength {
    /// Of a Shewhart chart with limits at `sigmas` and zones at thirds of that, on normal points
    /// whose mean is `shift` sigmas from the centre.
    ///
    /// # Errors
    /// If an argument is out of range, or `rules` has the trend or the alternation rule.
    pub fn shewhart(rules: Rules, sigmas: f64, shift: f64) -> Result<Self> {
        let chain = ZoneChain::new(rules.validate()?)?;
        Ok(chain.compute_run_length(
            check_positive("sigmas", sigmas)?,
            check_finite("shift", shift)?,
            Precision::Full,
        ))
    }

    /// Of a two-sided EWMA chart that starts at the centre, with steady limits at `sigmas`.
    ///
    /// # Errors
    /// If an argument is out of range, or the limits are over 160 of the average's steps apart.
    pub fn ewma(lambda: f64, sigmas: f64, shift: f64) -> Result<Self> {
        compute_ewma(
            check_lambda(lambda)?,
            check_positive("sigmas", sigmas)?,
            check_finite("shift", shift)?,
            Precision::Full,
        )
    }

    /// Of a two-sided CUSUM chart that starts at 0, with allowance `k` and decision interval `h`.
    ///
    /// # Errors
    /// If an argument is out of range, or `h` is over 160.
    pub fn cusum(k: f64, h: f64, shift: f64) -> Result<Self> {
        Self::cusum_on_side(k, h, shift, Side::Both, 0.0)
    }

    /// Of a CUSUM chart that signals on `side`, and whose sums start at `head_start * h`.
    ///
    /// # Errors
    /// As for [`cusum`](Self::cusum), or if `head_start` is above 0.5 on a two-sided chart.
    pub fn cusum_on_side(k: f64, h: f64, shift: f64, side: Side, head_start: f64) -> Result<Self> {
        compute_cusum(
            CusumVariant { side, head_start }.check_run_length_is_known()?,
            check_allowance(k)?,
            check_positive("h", h)?,
            check_finite("shift", shift)?,
            Precision::Full,
        )
    }

    /// The average run length; infinite if it is beyond an `f64`.
    pub fn mean(&self) -> f64 {
        self.stride
            * match &self.model {
                Model::Hazards(Hazards { initial, steady }) => {
                    let (sum, survival) = initial.iter().fold((0.0, 1.0), |(sum, survival), hazard| {
                        (sum + survival, survival * (1.0 - hazard))
                    });
                    if survival > 0.0 { sum + survival / steady } else { sum }
                }
                Model::Chain { chain, lower_chain: None, .. } => chain.solve_mean().compute_mean(),
                Model::Chain { chain, lower_chain: Some(lower_chain), .. } => {
                    // Lucas and Crosier (1982), in each side's run length relative to that from a sum of 0.
                    let [upper, lower] = [chain, lower_chain].map(NystromChain::solve_mean);
                    let [upper_ratio, lower_ratio] = [&upper, &lower]
                        .map(|side| side.initial_steps / side.base_mean + side.base_probability);
                    (upper_ratio + lower_ratio - 1.0) / (upper.base_mean.recip() + lower.base_mean.recip())
                }
            }
    }

    /// The probability of a signal within the first `points`.
    pub fn probability_within(&self, points: usize) -> f64 {
        let (Hazards { initial, steady }, steps) = (self.get_hazards(), points as f64 / self.stride);
        let whole_steps = (steps as usize).min(initial.len());
        let mut log_survival: f64 = initial[..whole_steps].iter().map(|hazard| (-hazard).ln_1p()).sum();
        if steps > whole_steps as f64 {
            log_survival +=
                (steps - whole_steps as f64) * (-initial.get(whole_steps).unwrap_or(steady)).ln_1p();
        }
        log_survival.exp_m1().abs()
    }

    fn from_constant_hazard(hazard: f64) -> Self {
        Self { model: Model::Hazards(Hazards { initial: Vec::new(), steady: hazard }), stride: 1.0 }
    }

    pub(super) fn from_chains(
        chain: NystromChain,
        lower_chain: Option<NystromChain>,
        precision: Precision,
    ) -> Self {
        Self { model: Model::Chain { chain, lower_chain, precision, hazards: OnceLock::new() }, stride: 1.0 }
    }

    fn get_hazards(&self) -> &Hazards {
        match &self.model {
            Model::Hazards(hazards) => hazards,
            Model::Chain { chain, lower_chain, precision, hazards } => hazards.get_or_init(|| {
                let (mut state, mut lower_state) =
                    (StateDistribution::new(chain), lower_chain.as_ref().map(StateDistribution::new));
                Hazards::collect(*precision, &mut || {
                    let hazard = state.advance();
                    let Some(lower_state) = &mut lower_state else { return hazard };
                    let lower_hazard = lower_state.advance();
                    for (side, other_hazard) in [(&mut state, lower_hazard), (lower_state, hazard)] {
                        side.masses[BASE_STATE] = (side.masses[BASE_STATE] - other_hazard).max(0.0);
                    }
                    hazard + lower_hazard
                })
            }),
        }
    }
}

impl Hazards {
    fn collect(precision: Precision, next_hazard: &mut dyn FnMut() -> f64) -> Self {
        // No rule's pattern is longer, so a hazard that is constant for this many points has converged.
        const STEADY_POINTS: usize = 17;
        let (tolerance, min_survival) = match precision {
            Precision::Full => (1e-12, 1e-16),
            Precision::Approximate => (1e-5, 1e-5),
        };
        let (mut initial_hazards, mut survival, mut steady_count, mut previous) = (Vec::new(), 1.0, 0, 0.0);
        loop {
            let hazard = next_hazard().min(1.0);
            steady_count = if (hazard - previous).abs() <= tolerance * hazard { steady_count + 1 } else { 0 };
            survival *= 1.0 - hazard;
            let min_steady_count = if hazard > 0.0 { STEADY_POINTS } else { 500 };
            if steady_count >= min_steady_count || survival < min_survival || initial_hazards.len() >= 200_000
            {
                return Self { initial: initial_hazards, steady: hazard };
            }
            initial_hazards.push(hazard);
            previous = hazard;
        }
    }
}

/// The Markov chain of the zone rules, built by applying the rules to every reachable history.
pub(crate) struct ZoneChain {
    /// For each state and each zone from the lowest, the next state; `None` is a signal.
    next: Vec<[Option<usize>; 8]>,
}

impl ZoneChain {
    pub fn new(rules: Rules) -> Result<Self> {
        if rules.contains(Rule::Trend) || rules.contains(Rule::Alternation) {
            return Err(Error::Unsupported {
                reason: "run lengths are not known for the trend and alternation rules",
            });
        }
        let mut states = vec![History::default()];
        let mut state_indices = HashMap::from([(states[0], 0)]);
        let mut next = Vec::new();
        while let Some(&state) = states.get(next.len()) {
            next.push(std::array::from_fn(|zone| {
                let masks = ZoneMasks {
                    above: std::array::from_fn(|edge| (zone >= 4 + edge).into()),
                    below: std::array::from_fn(|edge| (zone + edge < 4).into()),
                    present: 1,
                    ..ZoneMasks::default()
                };
                let mut next_state = state;
                (next_state.advance(rules, &masks, 1).any() == 0).then(|| {
                    *state_indices.entry(next_state.canonicalise(rules)).or_insert_with_key(|&new| {
                        states.push(new);
                        states.len() - 1
                    })
                })
            }));
        }
        Ok(Self { next })
    }

    pub fn compute_run_length(&self, sigmas: f64, shift: f64, precision: Precision) -> RunLength {
        if self.next.len() == 1 {
            return RunLength::from_constant_hazard(compute_exit_probability(-sigmas, sigmas, shift));
        }
        let edge = |edge_index: usize| match edge_index {
            0 => f64::NEG_INFINITY,
            8 => f64::INFINITY,
            _ => (edge_index as f64 - 4.0) * (sigmas / 3.0) - shift,
        };
        let zones: [f64; 8] = std::array::from_fn(|zone| normal_between(edge(zone), edge(zone + 1)));
        let (mut distribution, mut scratch) = (vec![0.0; self.next.len()], vec![0.0; self.next.len()]);
        distribution[0] = 1.0;
        let hazards = Hazards::collect(precision, &mut || {
            let mut hazard = 0.0;
            scratch.fill(0.0);
            for (mass, targets) in distribution.iter().zip(&self.next) {
                for (target, zone) in targets.iter().zip(zones) {
                    *target.map_or(&mut hazard, |state| &mut scratch[state]) += mass * zone;
                }
            }
            std::mem::swap(&mut distribution, &mut scratch);
            normalise(&mut distribution);
            hazard
        });
        RunLength { model: Model::Hazards(hazards), stride: 1.0 }
    }
}

pub(crate) fn compute_ewma(lambda: f64, sigmas: f64, shift: f64, precision: Precision) -> Result<RunLength> {
    compute_autoregressive(
        1.0 - lambda,
        sigmas / (lambda * (2.0 - lambda)).sqrt(),
        shift,
        (shift, 1.0),
        precision,
    )
}

/// Of a Shewhart chart on a stationary AR(1) process, with `sigmas` and `shift` in its own sigmas.
pub(crate) fn compute_stationary(
    phi: f64,
    sigmas: f64,
    shift: f64,
    precision: Precision,
) -> Result<RunLength> {
    let std_dev = (1.0 - phi * phi).sqrt().recip();
    compute_autoregressive(
        phi,
        sigmas * std_dev,
        shift * std_dev * (1.0 - phi),
        (shift * std_dev, std_dev),
        precision,
    )
}

/// Returns the run length until `y = phi * y + drift + noise` leaves `±limit`. `first` holds the mean and
/// standard deviation of the first point.
fn compute_autoregressive(
    phi: f64,
    limit: f64,
    drift: f64,
    first: (f64, f64),
    precision: Precision,
) -> Result<RunLength> {
    if matches!(precision, Precision::Approximate) {
        // Limits this wide contribute nothing to an average alarm probability, but their chains would
        // dominate its cost.
        let inverse_std_dev = (1.0 - phi * phi).sqrt();
        let steady_hazard = compute_exit_probability(
            -limit * inverse_std_dev,
            limit * inverse_std_dev,
            drift / (1.0 - phi) * inverse_std_dev,
        );
        if steady_hazard < 1e-40 {
            return Ok(RunLength::from_constant_hazard(steady_hazard));
        }
    }
    let nodes = create_nodes(-limit, limit, precision)?;
    let means: Vec<f64> = nodes.iter().map(|(y, _)| phi * y + drift).collect();
    let (first_mean, std_dev) = first;
    let mut transitions = Vec::with_capacity(nodes.len() * (nodes.len() + 1));
    for &node @ (y, weight) in &nodes {
        transitions.push(weight * normal_density((y - first_mean) / std_dev) / std_dev);
        append_transitions(&mut transitions, node, &means);
    }
    let mut exit_probabilities =
        vec![compute_exit_probability(-limit / std_dev, limit / std_dev, first_mean / std_dev)];
    exit_probabilities.extend(means.iter().map(|&mean| compute_exit_probability(-limit, limit, mean)));
    Ok(RunLength::from_chains(NystromChain { transitions, exit_probabilities }, None, precision))
}

pub(crate) fn compute_cusum(
    variant: CusumVariant,
    k: f64,
    h: f64,
    shift: f64,
    precision: Precision,
) -> Result<RunLength> {
    const MAX_APPROXIMATE_H: f64 = 12.0;
    if matches!(precision, Precision::Approximate) && h > MAX_APPROXIMATE_H && h <= MAX_WIDTH as f64 {
        // With Siegmund's allowance for overshoot, a sum this long is a Brownian motion, which fewer
        // and larger steps describe as well.
        const OVERSHOOT: f64 = 1.166;
        let step = (h + OVERSHOOT) / (MAX_APPROXIMATE_H + OVERSHOOT);
        let start = ((variant.head_start * h + 0.5 * OVERSHOOT) / step - 0.5 * OVERSHOOT).max(0.0);
        let variant = CusumVariant { head_start: start / MAX_APPROXIMATE_H, ..variant };
        return Ok(RunLength {
            stride: step * step,
            ..compute_cusum(variant, k * step, MAX_APPROXIMATE_H, shift * step, precision)?
        });
    }
    let nodes = create_nodes(0.0, h, precision)?;
    let create_chain = |drift: f64| {
        let sums = [variant.head_start * h, 0.0].into_iter().chain(nodes.iter().map(|node| node.0));
        let means: Vec<f64> = sums.map(|sum| sum + drift).collect();
        let mut transitions = Vec::with_capacity((nodes.len() + 1) * means.len());
        transitions.extend(means.iter().map(|&mean| normal_tail(mean)));
        nodes.iter().for_each(|&node| append_transitions(&mut transitions, node, &means));
        NystromChain {
            transitions,
            exit_probabilities: means.iter().map(|mean| normal_tail(h - mean)).collect(),
        }
    };
    let chain = create_chain(if variant.side == Side::Lower { -shift - k } else { shift - k });
    let lower_chain = (variant.side == Side::Both).then(|| create_chain(-shift - k));
    Ok(RunLength::from_chains(chain, lower_chain, precision))
}

pub(super) fn create_nodes(
    lower_bound: f64,
    upper_bound: f64,
    precision: Precision,
) -> Result<Vec<(f64, f64)>> {
    check_max_count(
        "the width of the limits, in steps of the statistic,",
        MAX_WIDTH,
        (upper_bound - lower_bound).ceil() as usize,
    )?;
    let count = match precision {
        Precision::Full => 2.0 * (upper_bound - lower_bound) + 12.0,
        Precision::Approximate => 1.3 * (upper_bound - lower_bound) + 5.0,
    };
    let mut nodes = vec![(0.0, 0.0); count as usize];
    fill_gauss_legendre(&mut nodes, lower_bound, upper_bound);
    Ok(nodes)
}

/// Appends the probability that a unit normal step from each of `means` reaches the node at `y`.
fn append_transitions(transitions: &mut Vec<f64>, (y, weight): (f64, f64), means: &[f64]) {
    transitions.extend(means.iter().map(|mean| weight * normal_density(y - mean)));
}

fn compute_exit_probability(low: f64, high: f64, mean: f64) -> f64 {
    (normal_tail(high - mean) + normal_tail(mean - low)).min(1.0)
}

fn normalise(distribution: &mut [f64]) {
    let scale = distribution.iter().sum::<f64>().max(f64::MIN_POSITIVE).recip();
    distribution.iter_mut().for_each(|mass| *mass *= scale);
}
