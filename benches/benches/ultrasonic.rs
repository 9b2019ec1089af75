//! The ultrasonic workflow: fitting a baseline, scoring records, training and evaluating.

use criterion::{BenchmarkId, Criterion, Throughput};
use shm_pipeline::ultrasonic::simulate::{FatigueTest, Rig};
use shm_pipeline::ultrasonic::{Detector, Method, Splits};

const BASELINE: usize = 32;

fn bench_monitoring(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("ultrasonic");
    for (name, rig, method) in [
        ("pulses", Rig::PulseEcho, Method::Default),
        ("vibration", Rig::Vibration, Method::Default),
        ("paper", Rig::ThroughTransmission, Method::Paper),
    ] {
        for samples in [1000, 50_000] {
            let records = FatigueTest::new(rig)
                .samples(samples)
                .records(2 * BASELINE)
                .specimens(1, 0)
                .remove(0)
                .records;
            let (healthy, later) = records.split_at(BASELINE);
            let detector = Detector::new().method(method).baseline(BASELINE);
            group.throughput(Throughput::Elements((BASELINE * samples) as u64));
            group.bench_function(BenchmarkId::new(format!("baseline/{name}"), samples), |bencher| {
                bencher.iter(|| detector.detect(healthy).unwrap());
            });
            let mut monitor = detector.monitor("").unwrap();
            monitor.push(healthy).unwrap();
            group.bench_function(BenchmarkId::new(format!("score/{name}"), samples), |bencher| {
                bencher.iter(|| monitor.push(later).unwrap());
            });
        }
    }
}

/// Records of 16 channels of 4,096 samples, counted in records.
fn bench_channels(criterion: &mut Criterion) {
    let channels =
        FatigueTest::new(Rig::PulseEcho).healthy().samples(4096).records(2 * BASELINE).specimens(16, 0);
    let records = Vec::from_fn(2 * BASELINE, |index| -> Vec<f64> {
        channels.iter().flat_map(|channel| &channel.records[index]).copied().collect()
    });
    let (healthy, later) = records.split_at(BASELINE);
    let detector = Detector::new().channels(channels.iter().map(|channel| &channel.name)).baseline(BASELINE);
    let mut monitor = detector.monitor("").unwrap();
    monitor.push(healthy).unwrap();
    let mut group = criterion.benchmark_group("ultrasonic");
    group.throughput(Throughput::Elements(BASELINE as u64));
    group.bench_function("score/16 channels", |bencher| bencher.iter(|| monitor.push(later).unwrap()));
}

fn bench_learning(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("ultrasonic");
    for count in [5, 50] {
        let (specimens, detector) =
            (FatigueTest::new(Rig::ThroughTransmission).specimens(count, 0), Detector::new());
        group.bench_function(BenchmarkId::new("train", count), |bencher| {
            bencher.iter(|| detector.train(&specimens).unwrap())
        });
        group.bench_function(BenchmarkId::new("evaluate", count), |bencher| {
            bencher.iter(|| detector.evaluate(&specimens, Splits::default()).unwrap());
        });
    }
}

fn main() {
    let mut criterion = Criterion::default().sample_size(20).configure_from_args();
    bench_channels(&mut criterion);
    bench_monitoring(&mut criterion);
    bench_learning(&mut criterion);
    criterion.final_summary();
}
