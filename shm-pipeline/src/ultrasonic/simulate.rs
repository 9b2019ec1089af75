//! Seeded fatigue tests, for the demo, the tests and the accuracy tables.

use std::f64::consts::TAU;

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;

use super::input::{Label, Specimen};
use crate::random::normal;

/// The time between a simulated ultrasonic record's samples, in seconds: the paper's 100 MHz.
pub const SAMPLE_INTERVAL: f64 = 1e-8;
/// The length, in mm, from which a simulated record is labelled as cracked.
pub const CRACKED_AT: f64 = 0.2;
/// Where in the trace, as a share of its length, a crack's echo arrives on the pulse-echo rig.
pub const CRACK_ECHO_AT: f64 = 0.47;

const CYCLES_PER_RECORD: f64 = 500.0;
const SAMPLES_PER_PERIOD: f64 = 10.0;
/// The crack length, in mm, that leaves 1/e of a beam's amplitude.
const SHADOW_LENGTH: f64 = 3.0;
// Aluminium's wave speed and natural frequencies, and a transducer's gain, as they change per kelvin.
const DELAY_PER_KELVIN: f64 = 2e-4;
const FREQUENCY_PER_KELVIN: f64 = -2.5e-4;
const GAIN_PER_KELVIN: f64 = -2e-3;

/// How a specimen is listened to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Rig {
    /// A burst crosses the specimen to a second transducer. A crack shadows it.
    ThroughTransmission,
    /// One transducer sends a burst and hears its echoes. A crack adds a weak one.
    PulseEcho,
    /// Random excitation rings three modes, so no two records look alike. A crack lowers their frequencies.
    Vibration,
}

/// A fatigue test with a record every 500 cycles.
///
/// As in the paper, a crack starts at about 35% of the life, is 0.2 mm long at about 55% and 1 mm at about
/// 80%. Throughout, the temperature swings and drifts, which delays arrivals and changes the gain.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct FatigueTest {
    rig: Rig,
    samples: usize,
    records: Option<usize>,
    coupling_spread: f64,
    temperature_drift: f64,
    noise: f64,
    cracks: bool,
}

/// The state of a specimen when a record is taken.
struct Condition {
    gain: f64,
    kelvin: f64,
    crack_length: f64,
}

impl FatigueTest {
    /// A test on `rig`, in which every specimen cracks.
    pub fn new(rig: Rig) -> Self {
        Self {
            rig,
            samples: if rig == Rig::Vibration { 4096 } else { 1000 },
            records: None,
            coupling_spread: 0.2,
            temperature_drift: 10.0,
            noise: 0.01,
            cracks: true,
        }
    }

    /// Samples per record: by default 1,000, or 4,096 of vibration.
    pub fn samples(self, samples: usize) -> Self {
        Self { samples, ..self }
    }

    /// Records per specimen: by default from 80 to 130, at random.
    pub fn records(self, records: usize) -> Self {
        Self { records: Some(records), ..self }
    }

    /// The relative standard deviation of the gain between specimens: 0.2 by default.
    pub fn coupling_spread(self, coupling_spread: f64) -> Self {
        Self { coupling_spread, ..self }
    }

    /// The largest drift in temperature over a life, on top of a 4 K swing: 10 K by default.
    pub fn temperature_drift(self, temperature_drift: f64) -> Self {
        Self { temperature_drift, ..self }
    }

    /// The noise's standard deviation, relative to the strongest arrival: 0.01 by default.
    pub fn noise(self, noise: f64) -> Self {
        Self { noise, ..self }
    }

    /// No specimen cracks.
    pub fn healthy(self) -> Self {
        Self { cracks: false, ..self }
    }

    /// Runs the test on `count` specimens, named `S1`, `S2` and so on.
    pub fn specimens(&self, count: usize, seed: u64) -> Vec<Specimen> {
        let mut rng = Pcg64Mcg::seed_from_u64(seed);
        (1..=count).map(|number| self.specimen(format!("S{number}"), &mut rng)).collect()
    }

    fn specimen(&self, name: String, rng: &mut Pcg64Mcg) -> Specimen {
        let count = self.records.unwrap_or_else(|| rng.random_range(80..=130));
        let coupling = (self.coupling_spread * normal(rng)).exp();
        let path = rng.random_range(0.98..1.02);
        let (swing_period, swing_phase) = (rng.random_range(30.0..90.0), rng.random_range(0.0..TAU));
        let drift = self.temperature_drift * rng.random_range(-1.0..1.0);
        let propagates_at = rng.random_range(0.5..0.6);

        let (records, labels) = (0..count)
            .map(|index| {
                let life = index as f64 / count as f64;
                let kelvin = 4.0 * (TAU * index as f64 / swing_period + swing_phase).sin() + drift * life;
                let started = self.cracks && life >= propagates_at - 0.2;
                let crack_length =
                    if started { CRACKED_AT * 5f64.powf((life - propagates_at) / 0.25) } else { 0.0 };
                let gain = coupling * (GAIN_PER_KELVIN * kelvin + 0.01 * normal(rng)).exp();
                let label = Label {
                    time: Some(CYCLES_PER_RECORD * index as f64),
                    cracked: Some(crack_length >= CRACKED_AT),
                    crack_length: Some(crack_length),
                    temperature: None,
                };
                (self.record(&Condition { gain, kelvin, crack_length }, path, rng), label)
            })
            .unzip();
        Specimen { name, records, labels }
    }

    fn record(&self, condition: &Condition, path: f64, rng: &mut Pcg64Mcg) -> Vec<f64> {
        let mut trace: Vec<f64> = (0..self.samples).map(|_| self.noise * normal(rng)).collect();
        let shadow = |share: f64| (-share * condition.crack_length / SHADOW_LENGTH).exp();
        let arrivals = match self.rig {
            Rig::ThroughTransmission => {
                [(0.25, shadow(1.0)), (0.45, 0.45 * shadow(0.7)), (0.62, 0.25 * shadow(1.3)), (0.8, 0.12)]
            }
            Rig::PulseEcho => [
                (0.06, 1.0),
                (0.28, 0.1),
                (CRACK_ECHO_AT, 0.5 * (1.0 - shadow(1.0))),
                (0.75, 0.5 * shadow(0.2)),
            ],
            Rig::Vibration => {
                add_modes(&mut trace, condition, path, rng);
                return trace;
            }
        };
        let length = self.samples as f64 * path * (1.0 + DELAY_PER_KELVIN * condition.kelvin);
        let trigger_jitter = 0.1 * normal(rng);
        for (at, amplitude) in arrivals {
            add_burst(&mut trace, at * length + trigger_jitter, condition.gain * amplitude);
        }
        trace
    }
}

fn add_burst(trace: &mut [f64], centre: f64, amplitude: f64) {
    let width = 1.2 * SAMPLES_PER_PERIOD;
    let (first, count) = ((centre - 6.0 * width) as usize, (12.0 * width) as usize);
    for (index, sample) in trace.iter_mut().enumerate().skip(first).take(count) {
        let time = index as f64 - centre;
        *sample +=
            amplitude * (-0.5 * (time / width).powi(2)).exp() * (TAU * time / SAMPLES_PER_PERIOD).sin();
    }
}

fn add_modes(trace: &mut [f64], condition: &Condition, size: f64, rng: &mut Pcg64Mcg) {
    const DAMPING: f64 = 0.02;
    const SETTLING_SAMPLES: usize = 1000;
    let excitation = condition.gain * (0.15 * normal(rng)).exp();
    // Cycles per sample, amplitude, and the share of its frequency that the mode loses per mm of crack.
    for (frequency, amplitude, softening) in [(0.04, 0.3, 0.04), (0.11, 0.2, 0.01), (0.23, 0.1, 0.06)] {
        let change = (FREQUENCY_PER_KELVIN * condition.kelvin - softening * condition.crack_length).exp();
        let angle = TAU * frequency * change / size;
        let radius = (-DAMPING * angle).exp();
        let feedback = 2.0 * radius * angle.cos();
        let force = excitation * amplitude * 2.0 * angle.sin() * (DAMPING * angle).sqrt();
        let (mut last, mut before) = (0.0, 0.0);
        let response = std::iter::repeat_with(|| {
            (last, before) = (feedback * last - radius * radius * before + force * normal(rng), last);
            last
        });
        trace.iter_mut().zip(response.skip(SETTLING_SAMPLES)).for_each(|(sample, value)| *sample += value);
    }
}
