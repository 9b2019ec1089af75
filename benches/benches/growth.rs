//! The growth workflow, from points in memory to the forecast.
#![allow(missing_docs)]

use std::f64::consts::TAU;

use criterion::{Criterion, criterion_group, criterion_main};
use shm_pipeline::growth::simulate::{self, Crack, Evolution, Figure};
use shm_pipeline::growth::{Backtest, Defect, Fleet, Forecaster, Method, Observations};

/// A growing ellipse, every point of which is a vertex of its hull.
fn make_outlines(inspections: u32, points: u32) -> Defect {
    let outline = |step: u32| {
        let size = 1.0 + 0.05 * f64::from(step);
        let turns = (0..points).map(|point| (TAU * f64::from(point) / f64::from(points)).sin_cos());
        turns.map(|(sin, cos)| [3.0 * size * cos, size * sin]).collect()
    };
    let times = (0..inspections).map(f64::from).collect();
    Defect::new(times, Observations::Flat((0..inspections).map(outline).collect()))
}

fn benchmark_growth(c: &mut Criterion) {
    let crack = |pixel| Crack { first_length: 6.5, last_length: 9.5, pixel, ..Crack::default() }.pixels(1);
    let defects = [
        ("lengths 30", Crack::default().lengths(1)),
        ("lengths 100000", Crack { inspections: 100_000, ..Crack::default() }.lengths(1)),
        ("polygon 20 x 14", simulate::grid(Figure::Polygon, Evolution::NonUniform, 20, 0.02, 1)),
        ("crack 30 x 12000", crack(0.01)),
        ("crack 30 x 120000", crack(0.0032)),
        ("outline 30 x 12000", make_outlines(30, 12_000)),
        ("pit 30 x 12000", simulate::pit(30, 12_000, 0.01, 1)),
    ];
    let forecaster = Forecaster::new().critical_length(40.0);
    for (name, defect) in &defects {
        c.bench_function(&format!("growth/default/{name}"), |b| b.iter(|| forecaster.forecast(defect)));
    }
    let fleet = Fleet::new(&Vec::from_fn(100, |index| Crack::default().lengths(2 + index as u64)));
    let with_fleet = forecaster.fleet(fleet.expect("simulated cracks are valid"));
    c.bench_function("growth/fleet/lengths 30, fleet 100", |b| b.iter(|| with_fleet.forecast(&defects[0].1)));
    for (name, defect) in &defects[2..4] {
        for method in [Method::Paper, Method::PaperVar] {
            let forecaster = Forecaster::new().method(method);
            c.bench_function(&format!("growth/{}/{name}", method.name()), |b| {
                b.iter(|| forecaster.forecast(defect))
            });
        }
        let (registering, backtest) = (Forecaster::new().register(true), Backtest::new(Forecaster::new()));
        c.bench_function(&format!("growth/register/{name}"), |b| b.iter(|| registering.forecast(defect)));
        c.bench_function(&format!("growth/separate/{name}"), |b| b.iter(|| defect.separate(None)));
        c.bench_function(&format!("growth/evaluate/{name}"), |b| b.iter(|| backtest.run(defect)));
    }
}

criterion_group!(benches, benchmark_growth);
criterion_main!(benches);
