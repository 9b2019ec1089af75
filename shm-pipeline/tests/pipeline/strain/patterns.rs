//! Gauges under several independent loads.

use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_pcg::Pcg64Mcg;
use shm_pipeline::strain::{Detector, Readings};

use super::{BASELINE_ROWS, ONSET_ROW, format_states};

/// The gauges' format_states, when the gain of the second rises by `change` and only the first `logged` loads are known.
fn assess_network([gauges, loads, logged]: [usize; 3], change: f64, seed: u64) -> String {
    let mut rng = Pcg64Mcg::seed_from_u64(seed);
    let mut normal = |count: usize| -> Vec<f64> { (0..count).map(|_| rng.sample(StandardNormal)).collect() };
    let loads: Vec<Vec<f64>> = (0..loads).map(|_| normal(2 * BASELINE_ROWS)).collect();
    let column = |gauge: usize| -> Vec<f64> {
        let (weights, noise) = (normal(loads.len()), normal(2 * BASELINE_ROWS));
        let strain = |row: usize| {
            loads
                .iter()
                .zip(&weights)
                .map(|(load, weight)| load[row] * 60.0 * (weight + weight.signum()))
                .sum::<f64>()
        };
        let gain = |row: usize| if gauge == 1 && row >= ONSET_ROW { 1.0 + change } else { 1.0 };
        (0..2 * BASELINE_ROWS).map(|row| gain(row) * strain(row) + noise[row]).collect()
    };
    let columns: Vec<Vec<f64>> = (0..gauges).map(column).collect();
    let readings = loads[..logged]
        .iter()
        .map(Vec::as_slice)
        .fold(Readings::new(columns.iter().map(Vec::as_slice)), Readings::load);
    format_states(&Detector::new().detect(&readings, BASELINE_ROWS, None).unwrap())
}

#[test]
fn change_of_gain_alarms_and_makes_no_gauge_faulty() {
    for network in [[4, 2, 0], [8, 2, 1], [12, 3, 0], [16, 5, 0]] {
        for seed in 0..3 {
            assert_eq!(
                assess_network(network, 0.0, seed),
                ".".repeat(network[0]),
                "{network:?}, seed {seed}"
            );
            let assessment = assess_network(network, 0.1, seed);
            assert!(
                assessment[1..].starts_with('A') && !assessment.contains('F'),
                "{network:?}, seed {seed}: {assessment}"
            );
        }
    }
}

#[test]
fn more_load_patterns_than_factors_do_not_clear_a_changed_gauge() {
    for network in [[5, 3, 0], [16, 8, 0], [24, 10, 0], [30, 15, 0]] {
        for seed in 0..6 {
            let assessment = assess_network(network, 0.25, seed);
            assert!(!assessment[1..].starts_with('.'), "{network:?}, seed {seed}: {assessment}");
        }
    }
}
