//! The time scale on which a growth law runs: weighted by load, and warped by changes of rate.

/// The stress range over time, relative to a reference.
#[derive(Clone, Debug)]
pub(in crate::growth) struct Load {
    /// `[start time, ratio]` in time order. The first starts at minus infinity.
    steps: Vec<[f64; 2]>,
    pub reference: Option<f64>,
}

impl Load {
    /// Takes sorted `[time, stress range]` rows. The `reference` is by default the first positive stress range.
    pub fn new(stress_ranges: &[[f64; 2]], reference: Option<f64>) -> Self {
        let reference = reference.or(stress_ranges.iter().map(|row| row[1]).find(|&stress| stress > 0.0));
        let to_step = |&[time, stress]: &[f64; 2]| [time, stress / reference.unwrap_or(1.0)];
        let mut steps: Vec<[f64; 2]> = stress_ranges.iter().map(to_step).collect();
        steps.insert(0, [f64::NEG_INFINITY, steps.first().map_or(1.0, |step| step[1])]);
        steps.dedup_by_key(|step| step[1]);
        Self { steps, reference }
    }

    pub fn is_constant(&self) -> bool {
        self.steps.len() == 1
    }

    /// Returns whether the stress range from `time` on exceeds every one before it.
    pub fn has_new_peak(&self, time: f64) -> bool {
        let (past, future) = self.steps.split_at(self.steps.partition_point(|step| step[0] < time));
        future.iter().any(|later| past.iter().all(|earlier| later[1] > earlier[1]))
    }

    /// Returns the integral of `ratio^exponent` from time `from` to time `to`: the equivalent time at the reference.
    pub fn integrate(&self, from: f64, to: f64, exponent: f64) -> f64 {
        if let [[_, 1.0]] = self.steps[..] {
            return to - from;
        }
        let first = self.steps.partition_point(|step| step[0] <= from) - 1;
        let integrate_step = |index: usize| {
            let ([start, ratio], end) =
                (self.steps[index], self.steps.get(index + 1).map_or(to, |next| next[0]));
            // The floor keeps the clock running through an idle period.
            let factor = if ratio == 1.0 { 1.0 } else { ratio.powf(exponent).clamp(1e-12, 1e12) };
            factor * (end.min(to) - start.max(from))
        };
        (first..self.steps.len()).take_while(|&index| self.steps[index][0] < to).map(integrate_step).sum()
    }

    /// Returns the equivalent time from the first of `times` to each.
    pub fn accumulate(&self, times: &[f64], exponent: f64) -> Vec<f64> {
        let mut exposures = vec![0.0; times.len()];
        for index in 1..times.len() {
            exposures[index] =
                exposures[index - 1] + self.integrate(times[index - 1], times[index], exponent);
        }
        exposures
    }
}

/// A change of rate over equivalent time, which runs from 0 at the first reading to 1 at the last.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Warp {
    Identity,
    /// The rate is proportional to `exp(rate * time)`.
    Exponential {
        rate: f64,
    },
    /// The rate is multiplied by `factor` from `start` to `end`.
    Episode {
        start: f64,
        end: f64,
        factor: f64,
    },
}

impl Warp {
    pub fn apply(self, time: f64) -> f64 {
        match self {
            Self::Identity => time,
            Self::Exponential { rate } => (rate * time).min(100.0).exp_m1() / rate,
            Self::Episode { start, end, factor } => time + (factor - 1.0) * (time.clamp(start, end) - start),
        }
    }
}
