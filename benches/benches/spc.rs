//! Every feature of `spc`, on a small and a large input.

use std::hint::black_box;

use criterion::{BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};
use rand::SeedableRng;
use rand_distr::{Distribution as _, StandardNormal};
use rand_pcg::Pcg64Mcg;
use spc::{
    Attributes, Autocorrelation, Cusum, Distribution, Estimator, Ewma, Family, GaugeStudy, Hotelling,
    Individuals, Limit, Mewma, Moments, RareEvents, Rules, RunLength, Side, Specification, Spread, Tails,
    XBar,
};

fn normal(count: usize) -> Vec<f64> {
    StandardNormal.sample_iter(Pcg64Mcg::seed_from_u64(6)).take(count).collect()
}

/// Times `work` on 200 and on a million normal readings, each first passed through `shape`.
fn shaped<T>(c: &mut Criterion, name: &str, shape: fn(usize, f64) -> f64, work: impl Fn(&[f64]) -> T) {
    let mut group = c.benchmark_group("spc");
    for count in [200, 1_000_000] {
        let x: Vec<f64> = normal(count).into_iter().enumerate().map(|(i, z)| shape(i, z)).collect();
        group.throughput(Throughput::Elements(count as u64));
        group.bench_function(BenchmarkId::new(name, count), |b| b.iter(|| work(black_box(&x))));
    }
}

fn sized<T>(c: &mut Criterion, name: &str, work: impl Fn(&[f64]) -> T) {
    shaped(c, name, |_, z| z, work);
}

fn once<T>(c: &mut Criterion, name: &str, work: impl Fn() -> spc::Result<T>) {
    c.bench_function(&format!("spc/{name}"), |b| b.iter(|| work().unwrap()));
}

fn statistics(c: &mut Criterion) {
    sized(c, "moments", Moments::of);
    sized(c, "moments pushed", |x| x.iter().copied().collect::<Moments>());
    sized(c, "median", |x| spc::median(x).unwrap());
    sized(c, "robust estimate", |x| spc::robust_estimate(x).unwrap());
    sized(c, "autocorrelation", |x| spc::autocorrelation(x).unwrap());
    sized(c, "normal scores", |x| spc::normal_scores(x.len()).collect::<Vec<_>>());
    sized(c, "quadratic", |x| spc::polynomial_fit(&x[1..], &x[..x.len() - 1], 2).unwrap());
    sized(c, "capability", |x| Specification::new().lower(-5.0).upper(5.0).fit(x).unwrap());
    sized(c, "tolerance", |x| spc::tolerance_interval(x, 0.99, 0.95, Side::Both).unwrap());
    sized(c, "proportion", |x| spc::proportion_interval(x.len() / 3, x.len(), 0.95).unwrap());
    once(c, "t quantile", || Distribution::StudentT(black_box(12.0)).upper_quantile(1e-3));
    once(c, "range constants", || spc::d3(black_box(5000)));
}

fn outliers(c: &mut Criterion) {
    sized(c, "grubbs", |x| spc::grubbs(x, 0.05).unwrap());
    sized(c, "iterated grubbs", |x| spc::iterated_grubbs(x, 0.05).unwrap());
    sized(c, "calibrated esd", |x| spc::calibrated_esd(x, 20, 0.05).unwrap());
    shaped(c, "esd of a ramp", |i, z| i as f64 + z, |x| spc::generalized_esd(x, 20, 0.05).unwrap());
    shaped(
        c,
        "esd of three levels",
        |_, z| z.clamp(-1.0, 1.0).round(),
        |x| spc::generalized_esd(x, 20, 0.05).unwrap(),
    );
    sized(c, "streamed esd", |x| {
        let mut tails = Tails::new(20);
        x.chunks(200).enumerate().for_each(|(number, block)| tails.extend(200 * number, block));
        tails.calibrated_esd(0.05).unwrap()
    });
}

fn charts(c: &mut Criterion) {
    sized(c, "fit", |x| Individuals::new().fit(x).unwrap());
    sized(c, "fit robust", |x| Individuals::new().estimator(Estimator::Robust).fit(x).unwrap());
    let limits = Individuals::new().known(0.0, 1.0).unwrap();
    sized(c, "limits", |x| limits.signals(x));
    let ranges = limits.moving_range_chart(3.0).unwrap();
    sized(c, "moving range", |x| ranges.signals(x));
    let residuals =
        Individuals::new().autocorrelation(Autocorrelation::Residuals).fit(&normal(5000)).unwrap();
    sized(c, "residuals", |x| residuals.signals(x));

    macro_rules! slice_and_monitor {
        ($name:literal, $options:expr) => {
            let chart = $options.known(0.0, 1.0).unwrap();
            sized(c, $name, |x| chart.signals(x));
            shaped(c, concat!($name, " shifted"), |_, z| z + 2.0, |x| chart.signals(x));
            sized(c, concat!($name, " pushed"), |x| {
                let mut monitor = chart.monitor();
                x.iter().map(|&value| monitor.push(value).len()).sum::<usize>()
            });
        };
    }
    slice_and_monitor!("nelson", Individuals::new().rules(Rules::NELSON));
    slice_and_monitor!("ewma", Ewma::new(0.2));
    slice_and_monitor!("cusum", Cusum::new(0.5));

    sized(c, "x-bar fit", |x| XBar::new().spread(Spread::Range).fit(x.chunks(5)).unwrap());
    let means = XBar::new().rules(Rules::WESTERN_ELECTRIC).known(0.0, 1.0).unwrap();
    sized(c, "x-bar", |x| means.signals(x.chunks(5)).unwrap());
    let spreads = means.spread_chart(3.0).unwrap();
    sized(c, "s chart", |x| spreads.signals(x.chunks(5)).unwrap());
    let shares = Attributes::p().known(0.1).unwrap();
    let counts = |_, z: f64| (100.0 + 9.5 * z).round();
    shaped(c, "p chart", counts, |x| shares.signals(x.iter().map(|&count| (count, 1000.0))).unwrap());
    sized(c, "hotelling fit", |x| Hotelling::new(10).fit(x).unwrap());
    let hotelling = Hotelling::new(10).fit(&normal(5000)).unwrap();
    sized(c, "hotelling", |x| hotelling.signals(x).unwrap());
}

fn design(c: &mut Criterion) {
    once(c, "run length/western electric", || RunLength::shewhart(Rules::WESTERN_ELECTRIC, 3.0, 0.0));
    once(c, "run length/ewma", || RunLength::ewma(0.1, 2.8, 0.0));
    once(c, "run length/cusum", || RunLength::cusum(0.5, 5.0, 0.0));
    let limit = Limit::FalseAlarm { probability: 0.05, readings: 1000 };
    sized(c, "design individuals", |x| Individuals::new().limit(limit).fit(x).unwrap());
    sized(c, "design ewma", |x| Ewma::new(0.2).limit(limit).fit(x).unwrap());
    sized(c, "design cusum", |x| Cusum::new(0.5).limit(limit).fit(x).unwrap());
}

fn studies(c: &mut Criterion) {
    sized(c, "screen individuals", |x| Individuals::new().screen(x).unwrap());
    sized(c, "screen ewma", |x| Ewma::new(0.2).screen(x).unwrap());
    sized(c, "screen cusum", |x| Cusum::new(0.5).screen(x).unwrap());
    sized(c, "screen x-bar", |x| XBar::new().screen(x.chunks(5)).unwrap());
    sized(c, "screen hotelling", |x| Hotelling::new(4).screen(x).unwrap());
    sized(c, "screen mewma", |x| Mewma::new(4, 0.1).screen(x).unwrap());
    let to_count = |_, z: f64| (100.0 + 10.0 * z).round();
    shaped(c, "screen c chart", to_count, |x| Attributes::c().screen(x.iter().copied()).unwrap());
    let to_time = |_, z: f64| -Distribution::Normal.tail(z).unwrap().ln();
    shaped(c, "screen t chart", to_time, |x| RareEvents::t().screen(x).unwrap());
    shaped(c, "non-normal capability", to_time, |x| {
        Specification::new().upper(9.0).fit_non_normal(x, Family::Auto).unwrap()
    });
    let means = Ewma::new(0.2).subgroups(Spread::Pooled);
    sized(c, "ewma of subgroups", |x| means.phase_one(x.chunks(5)).unwrap());
    let mewma = Mewma::new(10, 0.1).threshold(25.0).fit(&normal(5000)).unwrap();
    sized(c, "mewma", |x| mewma.signals(x).unwrap());
    sized(c, "anderson-darling", |x| spc::anderson_darling(x).unwrap());
    sized(c, "shapiro-wilk", |x| spc::shapiro_wilk(&x[..x.len().min(5000)]).unwrap());
    sized(c, "gauge study", |x| GaugeStudy::new(x.len() / 10, 5).fit(x).unwrap());
    once(c, "design mewma", || Mewma::new(2, 0.1).known(&[0.0; 2], &[1.0, 0.0, 0.0, 1.0]));
}

criterion_group!(benches, statistics, outliers, charts, design, studies);
criterion_main!(benches);
