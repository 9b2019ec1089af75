//! Every public feature of `stsa`, at a small and a large size.

use criterion::{Criterion, Throughput};
use rand::SeedableRng;
use rand_distr::{Distribution, StandardNormal};
use rand_pcg::Pcg64Mcg;
use stsa::{
    Counts, DMarkov, Distance, Normalisation, Ordinal, Partition, Roc, Sax, Search, StateSplitting,
    StochasticMatrix, TransferEntropy, Wavelet, WaveletTransform,
};

const SIZES: [usize; 2] = [200, 1_000_000];

fn autoregression(length: usize) -> Vec<f64> {
    let step = |level: &mut f64, shock: f64| {
        *level = 0.9 * *level + shock;
        Some(*level)
    };
    StandardNormal.sample_iter(Pcg64Mcg::seed_from_u64(1)).take(length).scan(0.0, step).collect()
}

/// Times `job`, which handles `elements` samples or cells.
fn time<R>(criterion: &mut Criterion, name: &str, elements: usize, mut job: impl FnMut() -> R) {
    let mut group = criterion.benchmark_group(format!("stsa/{name}"));
    group.throughput(Throughput::Elements(elements as u64));
    group.bench_function(elements.to_string(), |bencher| bencher.iter(&mut job));
}

fn partitions(criterion: &mut Criterion, signal: &[f64]) {
    let size = signal.len();
    let analytic = Partition::Analytic { sectors: 5 };
    for partition in
        [Partition::MaxEntropy, Partition::Uniform, Partition::KMeans, Partition::Gaussian, analytic]
    {
        let options = DMarkov::new(10).partition(partition);
        time(criterion, &format!("fit {partition:?}"), size, || options.fit(signal).unwrap());
    }
    let rectified: Vec<f64> = signal.iter().map(|value| value.max(0.0)).collect();
    time(criterion, "fit MaxEntropy, half tied", size, || DMarkov::new(10).fit(&rectified).unwrap());
    let machine = DMarkov::new(10).partition(analytic).fit(signal).unwrap();
    time(criterion, "features, analytic", size, || machine.features(signal).unwrap());
}

fn windows(criterion: &mut Criterion, signal: &[f64]) {
    let size = signal.len();
    let machine = DMarkov::new(10).fit(signal).unwrap();
    let deep = DMarkov::new(32).depth(3).fit(signal).unwrap();
    let integers: Vec<i16> = signal.iter().map(|value| (value * 100.0) as i16).collect();
    let sequence = machine.symbolise(signal).unwrap();
    time(criterion, "fit MaxEntropy, i16", size, || DMarkov::new(10).fit(&integers).unwrap());
    time(criterion, "features, f64", size, || machine.features(signal).unwrap());
    let singles: Vec<f32> = signal.iter().map(|&value| value as f32).collect();
    time(criterion, "features, f32", size, || machine.features(&singles).unwrap());
    time(criterion, "features, i16", size, || machine.features(&integers).unwrap());
    time(criterion, "features, deep", size, || deep.features(signal).unwrap());
    time(criterion, "symbolise", size, || machine.symbolise(signal).unwrap());
    time(criterion, "count symbols", size, || Counts::from_symbols(&sequence, 10, 2).unwrap());
    time(criterion, "cross", size, || machine.cross(signal, &machine, &integers).unwrap());
}

fn streams(criterion: &mut Criterion, signal: &[f64]) {
    let size = signal.len();
    let machine = DMarkov::new(10).normalisation(Normalisation::Baseline).fit(signal).unwrap();
    time(criterion, "stream", size, || {
        let mut stream = machine.stream();
        signal.chunks(1000).try_for_each(|chunk| stream.push(chunk)).and_then(|()| stream.features()).unwrap()
    });
    for window in [1000, 100_000].into_iter().filter(|&window| window < size).chain([100]) {
        time(criterion, &format!("sliding {window} by 100"), size, || {
            machine
                .sliding(window, 100)
                .unwrap()
                .push_with(signal, |features| drop(std::hint::black_box(features)))
        });
    }
}

fn learning(criterion: &mut Criterion, signal: &[f64]) {
    let size = signal.len();
    let labels: Vec<bool> = (0..size).map(|index| signal[index / 2] > 0.0 || index == 0).collect();
    time(criterion, "roc", size, || Roc::new(signal, &labels).unwrap().auc());
    let counts = DMarkov::new(8).depth(4).fit(signal).unwrap().counts(signal).unwrap();
    time(criterion, "split and merge", size, || StateSplitting::new().fit(&counts).unwrap());
    let windows: Vec<&[f64]> = signal.chunks(size / 20).collect();
    time(criterion, "search", size, || Search::new().rank(&windows).unwrap());
    time(criterion, "search with labels", size, || {
        Search::new().rank_labelled(&windows[..10], &windows[10..]).unwrap()
    });
}

fn symbolic(criterion: &mut Criterion, signal: &[f64]) {
    let size = signal.len();
    for order in [3, 6, 10] {
        time(criterion, &format!("permutation entropy {order}"), size, || {
            Ordinal::new(order).entropy(signal).unwrap()
        });
    }
    time(criterion, "paa, split samples", size, || stsa::paa(signal, size / 7 + 1).unwrap());
    let sax = Sax::new(size / 10, 8).unwrap();
    time(criterion, "sax word", size, || sax.word(signal).unwrap());
    for scales in [[2.0, 4.0], [64.0, 256.0]] {
        let transform = WaveletTransform::new(Wavelet::MexicanHat, &scales).unwrap();
        time(criterion, &format!("scale series {scales:?}"), size, || {
            transform.scale_series(signal).unwrap()
        });
    }
    let channels = [&signal[1..], &signal[..size - 1]];
    let joint = DMarkov::new(4).fit_channels(&channels).unwrap();
    time(criterion, "joint morph", size, || joint.morph(&channels).unwrap());
    let symbols = joint.channels()[0].symbolise(signal).unwrap();
    for depth in [1, 5] {
        let options = TransferEntropy::new().target_depth(depth).source_depth(depth);
        time(criterion, &format!("transfer entropy {depth}"), size, || {
            options.between((&symbols[1..], 4), (&symbols[..size - 1], 4)).unwrap()
        });
    }
}

fn matrices(criterion: &mut Criterion, signal: &[f64], symbols: usize, depth: usize) {
    let machine = DMarkov::new(symbols).depth(depth).fit(signal).unwrap();
    let morphs =
        machine.map_windows(&signal.chunks(2000).take(50).collect::<Vec<_>>(), |f| Ok(f.morph)).unwrap();
    let (cells, whole) = (machine.states() * symbols, machine.features(signal).unwrap().morph);
    time(criterion, "average of 50", cells, || StochasticMatrix::average(&morphs).unwrap());
    for distance in [Distance::Euclidean, Distance::KullbackLeibler, Distance::Angle] {
        time(criterion, &format!("{distance:?}"), cells, || {
            distance.between(&morphs[0], &morphs[1]).unwrap()
        });
    }
    time(criterion, "Euclidean from a long window", cells, || {
        Distance::Euclidean.between(&morphs[0], &whole).unwrap()
    });
    time(criterion, "transition matrix", cells, || whole.transition_matrix().unwrap());
    time(criterion, "entropy rate", cells, || whole.entropy_rate().unwrap());
}

fn main() {
    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    let signal = autoregression(SIZES[1]);
    for size in SIZES {
        for benchmarks in [partitions, windows, streams, learning, symbolic] {
            benchmarks(&mut criterion, &signal[..size]);
        }
    }
    for (symbols, depth) in [(10, 1), (10, 3), (32, 3)] {
        matrices(&mut criterion, &signal, symbols, depth);
    }
    criterion.final_summary();
}
