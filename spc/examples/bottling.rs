//! A simulated bottling line: clean a trial run, rate the filler, then watch it as a valve wears.

use rand::SeedableRng;
use rand_distr::{Distribution, Normal};
use rand_pcg::Pcg64Mcg;
use spc::{Cusum, Limit, Specification};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut fills = Normal::new(500.0, 1.2)?.sample_iter(Pcg64Mcg::seed_from_u64(1));
    let mut trial: Vec<f64> = fills.by_ref().take(200).collect();
    trial[57] = 471.0;

    for index in spc::calibrated_esd(&trial, 10, 0.01)?.outliers {
        println!("bottle {index} of the trial held {:.1} ml, and is set aside", trial[index]);
        trial[index] = f64::NAN;
    }

    let cpk = Specification::new().lower(494.0).upper(506.0).fit(&trial)?.cpk;
    println!("Cpk is {:.2} (95% interval {:.2} to {:.2})", cpk.estimate, cpk.lower, cpk.upper);

    let limit = Limit::FalseAlarm { probability: 0.05, readings: 2000 };
    let mut monitor = Cusum::new(0.5).limit(limit).fit(&trial)?.monitor();
    println!("from bottle 1500 on, the filler gives 1.5 ml too little");
    for (bottle, fill) in fills.take(2000).enumerate() {
        let shortfall = if bottle >= 1500 { 1.5 } else { 0.0 };
        if let Some(signal) = monitor.push(fill - shortfall).next() {
            println!("the chart stops the line at bottle {} ({:?} side)", signal.index, signal.side);
            break;
        }
    }
    Ok(())
}
