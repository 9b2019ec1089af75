//! Simulated defects, from a seed: the paper's grid of shapes and evolutions, and a fatigue crack.

use std::f64::consts::TAU;

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;

use super::input::{Defect, Observations};
use super::options::Geometry;
use crate::random::normal;

/// The shapes of the paper's grid.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Figure {
    /// An equilateral triangle.
    Triangle,
    /// A rectangle with sides as 4 to 3.
    Rectangle,
    /// A circle of 36 vertices.
    Circle,
    /// An irregular heptagon.
    Polygon,
}

impl Figure {
    /// Every shape, in the order of the paper's tables.
    pub const ALL: [Self; 4] = [Self::Triangle, Self::Rectangle, Self::Circle, Self::Polygon];

    /// The headings of the vertices from the centre, in turns.
    fn headings(self) -> Vec<f64> {
        let corner = 0.75_f64.atan() / TAU;
        match self {
            Self::Triangle => vec![0.25, 0.25 + 1.0 / 3.0, 0.25 + 2.0 / 3.0],
            Self::Rectangle => vec![corner, 0.5 - corner, 0.5 + corner, 1.0 - corner],
            Self::Circle => (0..36).map(|vertex| f64::from(vertex) / 36.0).collect(),
            Self::Polygon => vec![0.02, 0.13, 0.31, 0.42, 0.58, 0.69, 0.87],
        }
    }
}

/// How far the vertices move outwards at each step of the paper's grid.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Evolution {
    /// By 0.5.
    Linear,
    /// By 0.2, and by a tenth more at each step. The paper calls this quadratic.
    Geometric,
    /// All by one draw from U(0, 1).
    RandomUniform,
    /// All by one draw from N(0.5, 0.15).
    RandomGauss,
    /// Each by its own draw from U(0, 1).
    NonUniform,
}

impl Evolution {
    /// Every evolution, in the order of the paper's tables.
    pub const ALL: [Self; 5] =
        [Self::Linear, Self::Geometric, Self::RandomUniform, Self::RandomGauss, Self::NonUniform];
}

/// One cell of the paper's grid: a figure of radius 5, inspected at times 0, 1, 2 and so on.
///
/// Each cloud holds the vertices and as many points inside, all moved by normal noise of standard deviation `noise`.
pub fn grid(figure: Figure, evolution: Evolution, inspections: usize, noise: f64, seed: u64) -> Defect {
    let mut rng = Pcg64Mcg::seed_from_u64(seed);
    let headings = figure.headings();
    let mut radii = vec![5.0; headings.len()];
    let mut clouds = Vec::with_capacity(inspections);
    for step in 0..inspections {
        let mut cloud = Vec::with_capacity(2 * radii.len());
        for (heading, radius) in headings.iter().zip(&radii) {
            let (sin, cos) = (TAU * heading).sin_cos();
            for distance in [*radius, 0.5 * radius] {
                cloud.push([cos, sin].map(|axis| distance * axis + noise * normal(&mut rng)));
            }
        }
        clouds.push(cloud);
        let shared = match evolution {
            Evolution::Linear => Some(0.5),
            Evolution::Geometric => Some(0.2 * 1.1_f64.powf(step as f64)),
            Evolution::RandomUniform => Some(rng.random()),
            Evolution::RandomGauss => Some(0.5 + 0.15 * normal(&mut rng)),
            Evolution::NonUniform => None,
        };
        radii.iter_mut().for_each(|radius| *radius += shared.unwrap_or_else(|| rng.random()));
    }
    Defect::new((0..inspections).map(|step| step as f64).collect(), Observations::Flat(clouds))
}

/// A fatigue crack that follows Paris's law along a wandering path, as the pixels of an image. Sizes are in mm.
#[derive(Clone, Debug, PartialEq)]
pub struct Crack {
    /// The number of inspections.
    pub inspections: usize,
    /// The load cycles between inspections.
    pub interval: f64,
    /// The length of the path at the first inspection.
    pub first_length: f64,
    /// The length of the path at the last inspection, but for scatter.
    pub last_length: f64,
    /// The Paris exponent: the rate goes with the length to half this power.
    pub exponent: f64,
    /// The standard deviation of the logarithm of the rate, drawn anew for each interval.
    pub scatter: f64,
    /// The standard deviation of the path's heading, in radians.
    pub wander: f64,
    /// The full opening, which it has from six times as far behind the tip.
    pub width: f64,
    /// The side of a pixel.
    pub pixel: f64,
    /// The inspection after which the path turns, and by how many radians.
    pub kink: Option<(usize, f64)>,
}

impl Default for Crack {
    /// From 4 to 10 mm in 30 inspections, with exponent 3 and 20% scatter, up to 0.16 mm wide in 10 µm pixels.
    fn default() -> Self {
        Self {
            inspections: 30,
            interval: 2000.0,
            first_length: 4.0,
            last_length: 10.0,
            exponent: 3.0,
            scatter: 0.2,
            wander: 0.05,
            width: 0.16,
            pixel: 0.01,
            kink: None,
        }
    }
}

impl Crack {
    /// The length of the path at each inspection.
    pub fn lengths(&self, seed: u64) -> Defect {
        Defect::new(self.times(), Observations::Lengths(self.path_lengths(seed)))
    }

    /// The centres of the crack's pixels at each inspection. The same seed gives the lengths of [`Self::lengths`].
    pub fn pixels(&self, seed: u64) -> Defect {
        let lengths = self.path_lengths(seed);
        let path = self.path(&lengths, seed);
        let image = |&length: &f64| {
            let mut cells = Vec::new();
            for (i, &([x, y], heading)) in path.iter().enumerate() {
                let behind_tip = length - i as f64 * self.stride();
                if behind_tip < 0.0 {
                    break;
                }
                // An elastic crack's opening goes with the root of the distance from its tip.
                let half = 0.5 * self.width * (behind_tip / (6.0 * self.width)).min(1.0).sqrt();
                let (half_count, (sin, cos)) = ((half / self.stride()) as i32, heading.sin_cos());
                cells.extend((-half_count..=half_count).map(|across| {
                    let across = f64::from(across) * self.stride();
                    [x - across * sin, y + across * cos].map(|axis| (axis / self.pixel).round() as i32)
                }));
            }
            cells.sort_unstable();
            cells.dedup();
            cells.into_iter().map(|cell| cell.map(|axis| f64::from(axis) * self.pixel)).collect()
        };
        Defect::new(self.times(), Observations::Flat(lengths.iter().map(image).collect()))
    }

    fn times(&self) -> Vec<f64> {
        (0..self.inspections).map(|step| step as f64 * self.interval).collect()
    }

    /// Short enough to leave no pixel out at any heading.
    fn stride(&self) -> f64 {
        0.7 * self.pixel
    }

    fn path_lengths(&self, seed: u64) -> Vec<f64> {
        let mut rng = Pcg64Mcg::seed_from_u64(seed);
        // Paris's law is a straight line in this power of the length; exponent 2 is its limit at 0.
        let power = if self.exponent == 2.0 { 1e-6 } else { 1.0 - self.exponent / 2.0 };
        let mut straight = self.first_length.powf(power);
        let step = (self.last_length.powf(power) - straight) / (self.inspections.max(2) - 1) as f64;
        let inspect = |_| {
            let length = straight.max(0.0).powf(power.recip()).min(3.0 * self.last_length);
            straight += step * (self.scatter * (normal(&mut rng) - self.scatter / 2.0)).exp();
            length
        };
        (0..self.inspections).map(inspect).collect()
    }

    /// Returns the position and heading at each stride. The heading's correlation length is half a millimetre.
    fn path(&self, lengths: &[f64], seed: u64) -> Vec<([f64; 2], f64)> {
        let mut rng = Pcg64Mcg::seed_from_u64(!seed);
        let kink = self.kink.and_then(|(after, turn)| Some((*lengths.get(after)?, turn)));
        let correlation = (-self.stride() / 0.5).exp();
        let (mut position, mut deviation) = ([0.0, 0.0], self.wander * normal(&mut rng));
        let strides = (lengths.last().unwrap_or(&0.0) / self.stride()) as usize;
        let walk = |i: usize| {
            let turn = kink.filter(|kink| i as f64 * self.stride() > kink.0).map_or(0.0, |kink| kink.1);
            let (here, heading) = (position, turn + deviation);
            position = [here[0] + self.stride() * heading.cos(), here[1] + self.stride() * heading.sin()];
            deviation = correlation * deviation
                + self.wander * (1.0 - correlation * correlation).sqrt() * normal(&mut rng);
            (here, heading)
        };
        (0..=strides).map(walk).collect()
    }
}

/// A crack in a part of finite width, which follows Paris's law and reaches its critical length at time 1.
#[derive(Clone, Debug, PartialEq)]
pub struct Specimen {
    /// The part.
    pub geometry: Geometry,
    /// The length at time 0, and the critical length.
    pub lengths: [f64; 2],
    /// The Paris exponent.
    pub exponent: f64,
    /// The standard deviation of the logarithm of the rate, drawn for each fortieth of the growth.
    pub scatter: f64,
    /// The standard deviation of a reading.
    pub noise: f64,
}

impl Specimen {
    /// Returns `count` evenly spaced readings from time 0 to `end_time`, which is at most 1.
    pub fn inspect(&self, count: usize, end_time: f64, seed: u64) -> Defect {
        const STEP_COUNT: usize = 1000;
        let mut rng = Pcg64Mcg::seed_from_u64(seed);
        let get_length =
            |step: f64| self.lengths[0] + (self.lengths[1] - self.lengths[0]) * step / STEP_COUNT as f64;
        let factors = Vec::from_fn(40, |_| (self.scatter * normal(&mut rng)).exp());
        let mut cycles = vec![0.0];
        for step in 0..STEP_COUNT {
            let length = get_length(step as f64 + 0.5);
            let rate = (self.geometry.compute_factor(length) * length.sqrt()).powf(self.exponent);
            cycles.push(cycles[step] + 1.0 / (rate * factors[step * factors.len() / STEP_COUNT]));
        }
        let times = Vec::from_fn(count, |index| end_time * index as f64 / (count.max(2) - 1) as f64);
        let read = |time: &f64| {
            let cycle = time * cycles[STEP_COUNT];
            let step = cycles[1..STEP_COUNT].partition_point(|&other| other <= cycle);
            let fraction = (cycle - cycles[step]) / (cycles[step + 1] - cycles[step]);
            get_length(step as f64 + fraction) + self.noise * normal(&mut rng)
        };
        let lengths = times.iter().map(read).collect();
        Defect::new(times, Observations::Lengths(lengths))
    }
}

/// A pit in 3-D: half an ellipsoid, whose semi-axes start at 3, 2 and 1 and grow by 0.15, 0.1 and 0.08 a step.
///
/// Each cloud has `points` on the pit's wall, moved by normal noise of standard deviation `noise`.
pub fn pit(inspections: usize, points: usize, noise: f64, seed: u64) -> Defect {
    let mut rng = Pcg64Mcg::seed_from_u64(seed);
    let golden_angle = TAU * (1.5 - 1.25_f64.sqrt());
    let scan = |step: usize| {
        let [a, b, c] =
            [(3.0, 0.15), (2.0, 0.1), (1.0, 0.08)].map(|(start, rate)| start + rate * step as f64);
        let point = |i: usize| {
            let depth = i as f64 / points as f64;
            let (ring, (sin, cos)) = ((1.0 - depth * depth).sqrt(), (golden_angle * i as f64).sin_cos());
            [a * ring * cos, b * ring * sin, -c * depth].map(|axis| axis + noise * normal(&mut rng))
        };
        (0..points).map(point).collect()
    };
    let clouds = (0..inspections).map(scan).collect();
    Defect::new((0..inspections).map(|step| step as f64).collect(), Observations::Solid(clouds))
}
