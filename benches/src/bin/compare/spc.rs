//! `spc` beside its peers.

use rand::SeedableRng;
use rand_distr::{Distribution, Normal};
use rand_pcg::Pcg64Mcg;
use shm_benches::{Script, Table};
use spc::{Cusum, Ewma, Individuals, Rules, Signal};
use u_analytics::detection;
use u_analytics::spc::{ChartPoint, ControlLimits, NelsonRules, RunRule, ViolationType};

mod studies;

const CENTRE: f64 = 50.0;
const SIGMA: f64 = 2.0;

fn readings(count: usize) -> Vec<f64> {
    let normal = Normal::new(CENTRE, SIGMA).expect("sigma is positive");
    normal.sample_iter(Pcg64Mcg::seed_from_u64(6)).take(count).collect()
}

/// Eight times the index, plus the rule, for each signal.
fn codes(signals: Vec<Signal>) -> Vec<f64> {
    signals.iter().map(|signal| (8 * signal.index + signal.rule as usize) as f64).collect()
}

fn limit_codes(indices: Vec<usize>) -> Vec<f64> {
    indices.into_iter().map(|index| (8 * index) as f64).collect()
}

/// u-analytics repeats a "two of three" or "four of five" on a next point that is not part of it.
fn violation_codes(x: &[f64], violations: Vec<(usize, ViolationType)>) -> Vec<f64> {
    let takes_part = |index: usize, window: usize, edge: f64| {
        let sign = (x[index] - CENTRE).signum();
        let beyond = |value: &f64| sign * (value - CENTRE) > edge * SIGMA;
        beyond(&x[index]) && x[index + 1 - window..=index].iter().filter(|x| beyond(x)).count() + 1 >= window
    };
    let kept = violations.into_iter().filter(|&(index, rule)| match rule {
        ViolationType::TwoOfThreeBeyond2Sigma => takes_part(index, 3, 2.0),
        ViolationType::FourOfFiveBeyond1Sigma => takes_part(index, 5, 1.0),
        _ => true,
    });
    let mut codes: Vec<f64> = kept.map(|(index, rule)| (8 * index + rule as usize) as f64).collect();
    codes.sort_by(f64::total_cmp);
    codes
}

fn numba<'a>(job: &'a str, x: &'a [f64]) -> Script<'a> {
    Script::new("spc.py", job).array("x", x).option("centre", CENTRE).option("sigma", SIGMA)
}

pub fn run(table: &Table) {
    let nelson = Individuals::new().rules(Rules::NELSON).known(CENTRE, SIGMA).expect("valid options");
    let ewma = Ewma::new(0.2).known(CENTRE, SIGMA).expect("valid options");
    let cusum = Cusum::new(0.5).known(CENTRE, SIGMA).expect("valid options");

    if let Some(row) = table.row("spc/8 Nelson rules, 10^6", 4.0) {
        let x = readings(1_000_000);
        let point = |(index, &value)| ChartPoint { value, index, violations: Vec::new() };
        let points: Vec<ChartPoint> = x.iter().enumerate().map(point).collect();
        let limits = ControlLimits { ucl: CENTRE + 3.0 * SIGMA, cl: CENTRE, lcl: CENTRE - 3.0 * SIGMA };
        row.ours(|| nelson.signals(&x), codes)
            .peer("u-analytics", || NelsonRules.check(&points, &limits), |found| violation_codes(&x, found))
            .script(numba("nelson", &x))
            .agree_within(0.0);
    }
    if let Some(row) = table.row("spc/EWMA, 10^6", 2.0) {
        let (x, peer) = (readings(1_000_000), detection::Ewma::new(CENTRE, SIGMA).expect("valid options"));
        row.ours(|| ewma.signals(&x), codes)
            .peer("u-analytics", || peer.signal_points(&x), limit_codes)
            .script(numba("ewma", &x))
            .agree_within(0.0);
    }
    if let Some(row) = table.row("spc/CUSUM, 10^6", 2.0) {
        let (x, peer) = (readings(1_000_000), detection::Cusum::new(CENTRE, SIGMA).expect("valid options"));
        row.ours(|| cusum.signals(&x), codes)
            .peer("u-analytics", || peer.signal_points(&x), limit_codes)
            .script(numba("cusum", &x))
            .agree_within(0.0);
    }
    if let Some(row) = table.row("spc/generalized ESD, 10^5, up to 200", 100.0) {
        let mut x = readings(100_000);
        x.iter_mut().step_by(2003).for_each(|value| *value += 8.0 * SIGMA);
        let sorted = |mut outliers: Vec<usize>| {
            outliers.sort_unstable();
            outliers.into_iter().map(|index| index as f64).collect()
        };
        row.ours(|| spc::generalized_esd(&x, 200, 0.05).expect("finite readings").outliers, sorted)
            .script(Script::new("spc.py", "esd").array("x", &x).option("most", 200))
            .agree_within(0.0);
    }
    studies::run(table);

    let jobs =
        ["spc/two threads, Nelson, 10^7", "spc/two threads, EWMA, 10^7", "spc/two threads, CUSUM, 10^7"];
    if jobs.iter().any(|job| table.wants(job)) {
        let x = readings(10_000_000);
        table.scaling(jobs[0], || nelson.signals(&x));
        table.scaling(jobs[1], || ewma.signals(&x));
        table.scaling(jobs[2], || cusum.signals(&x));
    }
}
