//! The false-alarm rates of control charts designed on short autocorrelated baselines.

use rand::SeedableRng;
use rand_distr::{Distribution, StandardNormal};
use rand_pcg::Pcg64Mcg;
use spc::{Autocorrelation, Cusum, Ewma, Individuals, Limit, Moments, Signal};

const RECORD: usize = 200;
const ONE_IN_TEN: Limit = Limit::FalseAlarm { probability: 0.1, readings: RECORD };
const DESIGNS: u64 = 200;
const RECORDS_PER_DESIGN: u64 = 200;

pub fn run() {
    println!("## Control charts designed for a 10% chance of a false alarm in {RECORD} AR(1) readings\n");
    println!("| Chart | Baseline | phi 0.5 | phi 0.95 |\n|---|--:|--:|--:|");
    row("EWMA", 300, |x| Ewma::new(0.2).limit(ONE_IN_TEN).fit(x), spc::EwmaChart::signals);
    row("CUSUM", 300, |x| Cusum::new(0.5).limit(ONE_IN_TEN).fit(x), spc::CusumChart::signals);
    let widened = Individuals::new().autocorrelation(Autocorrelation::Widen).limit(ONE_IN_TEN);
    row("Individuals, widened", 1500, |x| widened.fit(x), spc::IndividualsChart::signals);
    println!();
}

fn row<C>(
    name: &str,
    baseline: usize,
    fit: impl Fn(&[f64]) -> spc::Result<C>,
    signals: fn(&C, &[f64]) -> Vec<Signal>,
) {
    let [low, high] = [0.5, 0.95].map(|phi| {
        let percent = |design: u64| {
            let chart = fit(&series(design << 32, phi, baseline)).expect("the baseline is long enough");
            let alarms =
                |record: &u64| !signals(&chart, &series(design << 32 | record, phi, RECORD)).is_empty();
            100.0 * (1..=RECORDS_PER_DESIGN).filter(alarms).count() as f64 / RECORDS_PER_DESIGN as f64
        };
        let percents: Moments = (0..DESIGNS).map(percent).collect();
        let [mean, std_dev] = [percents.mean(), percents.std_dev()].map(|x| x.expect("there are designs"));
        format!("{mean:.1} ± {:.1}%", std_dev / (DESIGNS as f64).sqrt())
    });
    println!("| {name} | {baseline} | {low} | {high} |");
}

/// Stationary AR(1) readings of unit variance.
fn series(seed: u64, phi: f64, count: usize) -> Vec<f64> {
    let mut noise = StandardNormal.sample_iter(Pcg64Mcg::seed_from_u64(seed));
    let share = (1.0 - phi * phi).sqrt();
    std::iter::successors(noise.next(), |last: &f64| Some(phi * last + share * noise.next()?))
        .take(count)
        .collect()
}
