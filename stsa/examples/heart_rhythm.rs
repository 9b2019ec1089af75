//! Finds an irregular rhythm in simulated intervals between heartbeats.
//!
//! A resting heart speeds up and slows down with each breath. In the irregular spell the intervals keep
//! their mean and spread but lose that order, so only their dynamics give it away.

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_distr::{Distribution, StandardNormal};
use rand_pcg::Pcg64Mcg;
use stsa::{Distance, Search};

const BEATS_PER_WINDOW: usize = 300;

fn main() -> stsa::Result<()> {
    let mut rng = Pcg64Mcg::seed_from_u64(1);
    let mut milliseconds: Vec<i16> = (0..6000)
        .map(|beat| {
            let noise: f64 = StandardNormal.sample(&mut rng);
            (850.0 + 50.0 * (0.9 * f64::from(beat)).sin() + 12.0 * noise) as i16
        })
        .collect();
    milliseconds[4200..5100].shuffle(&mut rng);

    let (baseline, later) = milliseconds.split_at(3000);
    let machine = Search::new().symbols(2..=6).depths(1..=2).rank(&[baseline])?.remove(0).machine;
    println!("chose {} symbols at depth {}, {:?}", machine.symbols(), machine.depth(), machine.partition());

    let reference = machine.features(baseline)?.morph;
    println!("beats       mean  spread  entropy  divergence");
    for (index, window) in later.chunks(BEATS_PER_WINDOW).enumerate() {
        let features = machine.features(window)?;
        let first = baseline.len() + index * BEATS_PER_WINDOW;
        let entropy = features.morph.entropy_rate()?;
        let divergence = Distance::KullbackLeibler.between(&features.morph, &reference)?;
        let note = if (4200..5100).contains(&first) { "  (simulated as irregular)" } else { "" };
        println!(
            "{first}-{}  {:5.0}  {:6.1}  {entropy:7.2}  {divergence:10.2}{note}",
            first + window.len(),
            features.mean,
            features.std_dev
        );
    }
    Ok(())
}
