mod alarms;
mod channels;
mod doubts;
mod environment;
mod evaluation;
mod models;
mod properties;
mod resuming;

use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_pcg::Pcg64Mcg;
use shm_pipeline::ultrasonic::simulate::{FatigueTest, Rig};
use shm_pipeline::ultrasonic::{Detection, Detector, Specimen};

const RIGS: [Rig; 3] = [Rig::ThroughTransmission, Rig::PulseEcho, Rig::Vibration];

fn simulate_specimen(test: FatigueTest) -> Specimen {
    test.records(60).specimens(1, 5).remove(0)
}

fn simulate_healthy(rig: Rig) -> Vec<Vec<f64>> {
    simulate_specimen(FatigueTest::new(rig).healthy()).records
}

fn detect(records: &[Vec<f64>]) -> Detection {
    Detector::new().baseline(15).detect(records).unwrap()
}

fn get_scores(found: &Detection) -> Vec<f64> {
    found.records.iter().map(|record| record.score.unwrap()).collect()
}

fn map_samples(records: &[Vec<f64>], change: impl Fn(f64) -> f64) -> Vec<Vec<f64>> {
    records.iter().map(|record| record.iter().copied().map(&change).collect()).collect()
}

/// A Gaussian burst with a period of 10 samples.
#[derive(Clone, Copy)]
struct Echo {
    time: f64,
    amplitude: f64,
}

impl Echo {
    fn new(time: f64, amplitude: f64) -> Self {
        Self { time, amplitude }
    }
}

/// Returns `count` records of 1,000 samples: the echoes that `list_echoes` gives for each index, and noise of 0.003.
fn simulate_echoes(count: usize, seed: u64, list_echoes: impl Fn(usize) -> Vec<Echo>) -> Vec<Vec<f64>> {
    let mut rng = Pcg64Mcg::seed_from_u64(seed);
    Vec::from_fn(count, |index| {
        let mut record = Vec::from_fn(1000, |_| 0.003 * rng.sample::<f64, _>(StandardNormal));
        for Echo { time, amplitude } in list_echoes(index) {
            for (index, sample) in record.iter_mut().enumerate().skip((time - 80.0) as usize).take(160) {
                let cycles = (index as f64 - time) / 10.0;
                *sample += amplitude
                    * (-0.5 * (cycles / 1.2).powi(2)).exp()
                    * (std::f64::consts::TAU * cycles).cos();
            }
        }
        record
    })
}
