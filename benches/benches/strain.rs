//! The strain workflow, per reading.

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use shm_pipeline::strain::simulate::{Layout, Loading, Scenario};
use shm_pipeline::strain::{Detector, paper};

fn strain(criterion: &mut Criterion) {
    let sizes = [
        ("static", Layout::Line(5), 12, 6),
        ("short baseline", Layout::Line(16), 20_000, 30),
        ("small", Layout::Line(5), 2000, 1000),
        ("large", Layout::Grid(5, 4), 500_000, 50_000),
    ];
    for (size, layout, rows, baseline) in sizes {
        let loading = if rows < 100 { Loading::Rising(40.0) } else { Loading::Random(0.8) };
        let scenario =
            Scenario::new(layout).rows(rows).loading(loading).crack([55.0, 0.0], 14.0, 3 * rows / 4);
        let record = scenario.run(1);
        let mut group = criterion.benchmark_group(format!("strain/{size}"));
        group.sample_size(10).throughput(Throughput::Elements((rows * record.gauges.len()) as u64));
        for (name, readings) in
            [("detect with load", record.readings()), ("detect from gauges", record.gauges_alone())]
        {
            group.bench_function(name, |bencher| {
                bencher
                    .iter(|| Detector::new().detect(&readings, baseline, Some(&record.positions)).unwrap());
            });
        }
        group.bench_function("fit", |bencher| {
            bencher.iter(|| Detector::new().fit(&record.readings()).unwrap())
        });
        group.bench_function("paper", |bencher| {
            bencher.iter(|| paper::detect(&record.readings(), baseline, None).unwrap())
        });
        group.bench_function("simulate", |bencher| bencher.iter(|| scenario.run(1)));
        group.finish();
    }
}

criterion_group!(benches, strain);
criterion_main!(benches);
