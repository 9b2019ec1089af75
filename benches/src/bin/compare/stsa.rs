//! `stsa` beside its peers.

use std::cell::LazyCell;

use rand::SeedableRng;
use rand_distr::{Distribution, StandardNormal};
use rand_pcg::Pcg64Mcg;
use shm_benches::{Row, Script, Table};
use stsa::{DMarkov, Features, Partition, Sample};

mod symbolic;

const SAMPLES: usize = 10_000_000;
const WINDOW: usize = 2000;
const TOLERANCE: f64 = 1e-9;

pub fn run(table: &Table) {
    let signal = LazyCell::new(noisy_tone);
    let counts = LazyCell::new(|| signal.iter().map(|value| (value * 4000.0) as i16).collect::<Vec<i16>>());
    for peer in ["plain", "tuned"] {
        if let Some(row) = table.row(&format!("stsa/f64, 10^7 in windows of 2,000, {peer} peer"), 2.0) {
            features(row, peer, &signal, WINDOW, 10, 1);
        }
        if let Some(row) = table.row(&format!("stsa/i16, 10^7 in windows of 2,000, {peer} peer"), 3.0) {
            features(row, peer, &counts, WINDOW, 10, 1);
        }
    }
    if let Some(row) = table.row("stsa/SAX symbols, 10^6", 2.0) {
        sax(row, &signal[..1_000_000]);
    }
    symbolic::run(table, || &signal);
    let short_windows = [(4, 1), (4, 3), (8, 2), (16, 1), (32, 3)].map(|shape| (WINDOW, 400_000, shape));
    let long_windows = [(10, 1), (16, 2)].map(|shape| (1_000_000, 4_000_000, shape));
    for (window, samples, (symbols, depth)) in short_windows.into_iter().chain(long_windows) {
        let job = format!("stsa/grid, windows of {window}, {symbols} symbols, depth {depth}");
        if let Some(row) = table.row(&job, 1.0) {
            features(row, "tuned", &signal[..samples], window, symbols, depth);
        }
    }
    for (job, window) in
        [("stsa/two threads, windows of 2,000", WINDOW), ("stsa/two threads, one window", SAMPLES)]
    {
        if table.wants(job) {
            let machine = DMarkov::new(10).fit(&signal[..WINDOW]).unwrap();
            let windows: Vec<&[f64]> = signal.chunks(window).collect();
            table.scaling(job, || machine.map_windows(&windows, probes).unwrap());
        }
    }
}

/// Ten samples a period, as from a 10 MHz probe at 100 MHz.
fn noisy_tone() -> Vec<f64> {
    let noise = StandardNormal.sample_iter(Pcg64Mcg::seed_from_u64(1));
    noise.zip(0..SAMPLES).map(|(noise, t): (f64, usize)| (0.63 * t as f64).sin() + 0.5 * noise).collect()
}

/// Both sides make each window's whole morph matrix, and keep these three numbers.
fn probes(features: Features) -> stsa::Result<[f64; 3]> {
    Ok([features.mean, features.std_dev, features.morph[(0, 0)]])
}

fn features<T: Sample + Into<f64>>(
    row: Row<'_>,
    peer: &str,
    signal: &[T],
    window: usize,
    symbols: usize,
    depth: usize,
) {
    let machine = DMarkov::new(symbols).depth(depth).fit(&signal[..50_000]).unwrap();
    let windows: Vec<&[T]> = signal.chunks(window).collect();
    let values: Vec<f64> = signal.iter().map(|&sample| sample.into()).collect();
    let numpy_type = std::any::type_name::<T>().replace('i', "int").replace('f', "float");
    let script = Script::new("stsa.py", peer).array("x", &values).array("edges", machine.edges());
    let script = script.option("type", numpy_type).option("window", window);
    let reduce = |window: &&[T]| machine.features(window).and_then(probes).unwrap();
    row.ours(|| windows.iter().map(reduce).collect::<Vec<_>>(), |probes| probes.concat())
        .script(script.option("symbols", symbols).option("depth", depth))
        .agree_within(TOLERANCE);
}

fn sax(row: Row<'_>, signal: &[f64]) {
    let machine = DMarkov::new(10).partition(Partition::Gaussian).fit(&signal[..WINDOW]).unwrap();
    let symbolise =
        || signal.chunks(WINDOW).map(|window| machine.symbolise(window).unwrap()).collect::<Vec<_>>();
    let sum = |sequence: &Vec<u8>| sequence.iter().map(|&symbol| f64::from(symbol)).sum();
    let script = Script::new("stsa.py", "sax").array("x", signal).option("type", "float64");
    row.ours(symbolise, |sequences| sequences.iter().map(sum).collect())
        .script(script.option("window", WINDOW).option("symbols", 10))
        .agree_within(TOLERANCE);
}
