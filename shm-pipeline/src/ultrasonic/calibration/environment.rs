//! How far a record lies outside the conditions that the baseline saw.

use crate::ultrasonic::features::Echoes;
use crate::ultrasonic::parameters::*;

/// The range of a covariate over the baseline.
#[derive(Clone, Copy)]
pub struct Extent {
    pub centre: f64,
    pub half_width: f64,
}

impl Extent {
    /// Leaves out `trim_count` values at each end. No values count as one 0.
    fn fit(mut values: Vec<f64>, trim_count: usize, min_half_width: f64) -> Self {
        values.resize(values.len().max(1), 0.0);
        values.sort_by(f64::total_cmp);
        let trim_count = trim_count.min((values.len() - 1) / 4);
        let (low, high) = (values[trim_count], values[values.len() - 1 - trim_count]);
        Self { centre: low.midpoint(high), half_width: high.midpoint(-low).max(min_half_width) }
    }

    fn compute_excess(self, value: f64) -> f64 {
        ((value - self.centre).abs() - self.half_width).max(0.0)
    }
}

pub struct Environment {
    pub stretch: Extent,
    shift: Extent,
    /// Present when at least half of the baseline records have a temperature.
    temperature: Option<Extent>,
}

/// The default is a record within the baseline's range.
#[derive(Clone, Copy, Default)]
pub struct Extrapolation {
    /// The distance beyond the baseline's range, in half-widths of that range.
    pub distance: f64,
    /// The part of the stretch that lies beyond that range.
    pub stretch: f64,
    /// The logged temperature's distance beyond that range, in kelvin.
    pub kelvin: f64,
    /// With a logged temperature: the stretch over the largest that it can explain.
    pub delay_ratio: Option<f64>,
}

impl Environment {
    /// Takes each baseline record's temperature, and its `echoes` if it is synchronised.
    pub fn fit(echoes: &[&Echoes], temperatures: &[Option<f64>]) -> Self {
        let logged: Vec<f64> = temperatures.iter().flatten().copied().collect();
        let (shifts, stretches) = echoes.iter().map(|echoes| (echoes.shift, echoes.stretch)).unzip();
        // A corrupt record has an arbitrary alignment, so the extremes are left out.
        let trim_count = 1 + echoes.len() / 64;
        Self {
            temperature: (2 * logged.len() >= temperatures.len()).then(|| Extent::fit(logged, 0, 1.0)),
            stretch: Extent::fit(stretches, trim_count, STRETCH_PER_KELVIN[0]),
            shift: Extent::fit(shifts, trim_count, 0.0),
        }
    }

    /// Returns the delay of a whole trace, as a fraction of its length, if it is more than trigger jitter and
    /// `stretch` explain.
    pub fn find_delay(&self, echoes: &Echoes, stretch: f64) -> Option<f64> {
        let (delay, cell_count) = (echoes.shift - self.shift.centre, echoes.baseband.len() as f64);
        // The time from which the arrivals stretch is unknown, and may be a trace's length from the strongest.
        let stretch_delay = (stretch - self.stretch.centre).abs() * cell_count;
        let limit = TRIGGER_DRIFT + TRIGGER_JITTER_MARGIN * self.shift.half_width + stretch_delay;
        (delay.abs() > limit).then_some(delay / cell_count)
    }

    pub fn locate(&self, stretch: f64, temperature: Option<f64>) -> Extrapolation {
        let Some((extent, temperature)) = self.temperature.zip(temperature) else {
            let excess = self.stretch.compute_excess(stretch);
            return Extrapolation {
                distance: excess / self.stretch.half_width,
                stretch: excess,
                ..Default::default()
            };
        };
        let kelvin = extent.compute_excess(temperature).min(1e6);
        let (distance, deviation) = (kelvin / extent.half_width, (stretch - self.stretch.centre).abs());
        let max_deviation = 2.0 * self.stretch.half_width * (1.0 + distance)
            + STRETCH_PER_KELVIN[1] * (kelvin + TEMPERATURE_TOLERANCE);
        Extrapolation {
            distance,
            stretch: (deviation * distance / (1.0 + distance)).max(STRETCH_PER_KELVIN[0] * kelvin),
            kelvin,
            delay_ratio: Some(deviation / max_deviation),
        }
    }
}
