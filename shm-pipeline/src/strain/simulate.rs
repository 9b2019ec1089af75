//! Simulated gauge networks on a plate in tension, with the strain field of a real crack.
//!
//! Lengths are in mm, strains in microstrain, loads in kN and temperatures in °C. The load and the
//! gauges lie along y, and cracks along x.

use std::f64::consts::TAU;

use nalgebra::Complex;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;

use super::Readings;
use crate::random::normal;

/// The distance between neighbouring gauges, in mm.
pub const PITCH: f64 = 40.0;
const POISSON: f64 = 0.3;
/// Microstrain per kN, before each gauge's own 20% either way.
const COMPLIANCE: f64 = 5.0;
/// Rows in a day.
const DAY: f64 = 2880.0;

/// How the gauges are laid out, at [`PITCH`] from the origin on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    /// So many along x.
    Line(usize),
    /// So many along x, by so many along y.
    Grid(usize, usize),
}

impl Layout {
    /// Each gauge's `[x, y]`.
    pub fn positions(self) -> Vec<[f64; 2]> {
        let (across, up) = match self {
            Self::Line(gauges) => (gauges, 1),
            Self::Grid(across, up) => (across, up),
        };
        (0..across * up)
            .map(|gauge| [(gauge % across) as f64 * PITCH, (gauge / across) as f64 * PITCH])
            .collect()
    }
}

/// How the load varies.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Loading {
    /// About 100 kN with a standard deviation of 20, as an AR(1) process with this coefficient.
    Random(f64),
    /// 100 kN, with a vehicle of up to 150 kN more now and then, crossing in 40 rows.
    Traffic,
    /// 100 kN throughout.
    Constant,
    /// From 0, rising by this much in each row.
    Rising(f64),
}

#[derive(Clone, Debug, PartialEq)]
enum Damage {
    Crack { centre: [f64; 2], lengths: [f64; 2], rows: [usize; 2] },
    Gain { gauge: usize, change: f64, row: usize },
}

/// The options of a simulation. By default: 20,000 rows of random load, with daily and seasonal
/// temperature, autocorrelated noise of 5 microstrain, drifting zeros, and no damage.
#[derive(Clone, Debug, PartialEq)]
pub struct Scenario {
    layout: Layout,
    rows: usize,
    loading: Loading,
    noise: f64,
    persistence: f64,
    drift: f64,
    swing: f64,
    damage: Vec<Damage>,
}

/// A simulated record.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Record {
    /// Each gauge's readings, to 0.01 microstrain.
    pub gauges: Vec<Vec<f64>>,
    /// The load, as a load cell with 0.2 kN of noise reads it.
    pub load: Vec<f64>,
    /// The temperature, as a sensor with 0.1 °C of noise reads it.
    pub temperature: Vec<f64>,
    /// Each gauge's `[x, y]`.
    pub positions: Vec<[f64; 2]>,
}

impl Record {
    /// The gauges, the load and the temperature.
    pub fn readings(&self) -> Readings<'_> {
        self.gauges_alone().load(&self.load).temperature(&self.temperature)
    }

    /// The gauges, as if nothing else had been measured.
    pub fn gauges_alone(&self) -> Readings<'_> {
        Readings::new(self.gauges.iter().map(Vec::as_slice))
    }
}

impl Scenario {
    /// The defaults, on this layout.
    pub fn new(layout: Layout) -> Self {
        let (loading, damage) = (Loading::Random(0.8), Vec::new());
        Self { layout, rows: 20_000, loading, noise: 5.0, persistence: 0.5, drift: 20.0, swing: 8.0, damage }
    }

    /// The length of the record.
    #[must_use]
    pub fn rows(self, rows: usize) -> Self {
        Self { rows, ..self }
    }

    /// How the load varies.
    #[must_use]
    pub fn loading(self, loading: Loading) -> Self {
        Self { loading, ..self }
    }

    /// The gauges' typical noise, and its AR(1) coefficient. Each gauge differs by up to 30%.
    #[must_use]
    pub fn noise(self, std_dev: f64, persistence: f64) -> Self {
        Self { noise: std_dev, persistence: persistence.clamp(-1.0, 1.0), ..self }
    }

    /// How far a zero typically moves in 10,000 rows, by a steady creep and again by a random walk.
    #[must_use]
    pub fn drift(self, drift: f64) -> Self {
        Self { drift, ..self }
    }

    /// The amplitude of the daily temperature cycle, which is 2,880 rows long. The season adds as much again.
    #[must_use]
    pub fn temperature_swing(self, swing: f64) -> Self {
        Self { swing, ..self }
    }

    /// A crack that has this length from `row` on. A later call with the same centre lengthens it.
    #[must_use]
    pub fn crack(self, centre: [f64; 2], length: f64, row: usize) -> Self {
        self.growing_crack(centre, [length; 2], [row; 2])
    }

    /// A crack that grows steadily from the first length at the first row to the second at the second.
    #[must_use]
    pub fn growing_crack(mut self, centre: [f64; 2], lengths: [f64; 2], rows: [usize; 2]) -> Self {
        self.damage.push(Damage::Crack { centre, lengths, rows });
        self
    }

    /// Changes one gauge's response to load by this fraction, from `row` on.
    #[must_use]
    pub fn gain_change(mut self, gauge: usize, change: f64, row: usize) -> Self {
        self.damage.push(Damage::Gain { gauge, change, row });
        self
    }

    /// Simulates the record. The same seed gives the same record.
    pub fn run(&self, seed: u64) -> Record {
        let mut random = Pcg64Mcg::seed_from_u64(seed);
        let load = self.generate_loads(&mut random);
        let phase = TAU * random.random::<f64>();
        let wave = |row: usize, days: f64| self.swing * (TAU * row as f64 / (days * DAY) + phase).sin();
        let temperatures: Vec<f64> = (0..self.rows).map(|row| wave(row, 1.0) + wave(row, 30.0)).collect();
        let positions = self.layout.positions();
        let mut gauges = Vec::new();
        for (gauge, &position) in positions.iter().enumerate() {
            let compliance = COMPLIANCE * random.random_range(0.8..1.2);
            let (expansion, size) =
                (random.random_range(1.0..3.0), self.noise * random.random_range(0.7..1.3));
            let (mut zero, creep) =
                (random.random_range(-200.0..200.0), self.drift * normal(&mut random) / 1e4);
            let (mut noise, innovation_scale) =
                (normal(&mut random), (1.0 - self.persistence.powi(2)).sqrt());
            let mut factor = 1.0;
            let reading = |row: usize| {
                if self.damage.iter().any(|damage| damage.changes_at(row)) {
                    factor = self.compute_gain(gauge, position, row);
                }
                zero += creep + 0.01 * self.drift * normal(&mut random);
                noise = self.persistence * noise + innovation_scale * normal(&mut random);
                quantise(
                    zero + compliance * factor * load[row] + expansion * temperatures[row] + size * noise,
                )
            };
            gauges.push((0..self.rows).map(reading).collect());
        }
        let mut measure = |values: Vec<f64>, offset: f64, noise: f64| -> Vec<f64> {
            values.into_iter().map(|value| quantise(offset + value + noise * normal(&mut random))).collect()
        };
        Record {
            gauges,
            load: measure(load, 0.0, 0.2),
            temperature: measure(temperatures, 15.0, 0.1),
            positions,
        }
    }

    fn generate_loads(&self, random: &mut Pcg64Mcg) -> Vec<f64> {
        const CROSSING: usize = 40;
        let (mut state, mut crossed) = (normal(random), CROSSING);
        let load = |row: usize| match self.loading {
            Loading::Random(persistence) => {
                state =
                    persistence * state + (1.0 - persistence * persistence).max(0.0).sqrt() * normal(random);
                100.0 + 20.0 * state
            }
            Loading::Traffic => {
                if crossed == CROSSING && random.random_bool(0.003) {
                    (state, crossed) = (150.0 * random.random::<f64>().powi(2), 0);
                }
                crossed = (crossed + 1).min(CROSSING);
                100.0 + state * (0.5 * TAU * crossed as f64 / CROSSING as f64).sin()
            }
            Loading::Constant => 100.0,
            Loading::Rising(step) => step * row as f64,
        };
        (0..self.rows).map(load).collect()
    }

    /// A gauge's strain over that of the uncracked plate.
    fn compute_gain(&self, gauge: usize, position: [f64; 2], row: usize) -> f64 {
        let mut cracks: Vec<([f64; 2], f64)> = Vec::new();
        let mut factor = 1.0;
        for damage in &self.damage {
            match *damage {
                Damage::Gain { gauge: changed, change, row: from } if changed == gauge && row >= from => {
                    factor += change
                }
                Damage::Crack { centre, lengths, rows } if row >= rows[0] => {
                    let progress = ((row - rows[0]) as f64 / rows[1].saturating_sub(rows[0]) as f64).min(1.0);
                    cracks.retain(|(other, _)| *other != centre);
                    cracks.push((centre, lengths[0] + progress * (lengths[1] - lengths[0])));
                }
                _ => {}
            }
        }
        let change =
            |([x, y], length): ([f64; 2], f64)| westergaard([position[0] - x, position[1] - y], length) - 1.0;
        factor + cracks.into_iter().map(change).sum::<f64>()
    }
}

impl Damage {
    fn changes_at(&self, row: usize) -> bool {
        match *self {
            Self::Crack { rows, .. } => row == rows[0] || (rows[0]..=rows[1]).contains(&row),
            Self::Gain { row: from, .. } => row == from,
        }
    }
}

/// The strain along y at `offset` from the centre of a crack along x, over the strain far from it.
///
/// This is Westergaard's solution for a plate in uniaxial tension and plane stress. At a tip, where
/// it is infinite, it is cut off at 10.
pub fn westergaard(offset: [f64; 2], length: f64) -> f64 {
    let (z, half) = (Complex::new(offset[0].abs(), offset[1].abs()), 0.5 * length);
    let root = (z - half).sqrt() * (z + half).sqrt();
    let (stress, slope) = (z / root, -half * half / (root * root * root));
    let across = stress.re - z.im * slope.im - 1.0;
    let along = stress.re + z.im * slope.im;
    if half > 0.0 { (along - POISSON * across).min(10.0) } else { 1.0 }
}

fn quantise(value: f64) -> f64 {
    (100.0 * value).round() / 100.0
}
