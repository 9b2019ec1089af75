//! Fitted partitions against exhaustive searches.

use proptest::prelude::*;
use stsa::{DMarkov, Normalisation, Partition};

use crate::{NORMALISATIONS, assert_close, autoregression, cell_sizes, config, entropy};

/// The least total cost of `cells` runs of a sorted list, trying every start for every run.
fn find_min_cost(sorted: &[f64], cells: usize, cost: impl Fn(usize, usize) -> f64) -> f64 {
    let is_boundary =
        |&index: &usize| index == 0 || index == sorted.len() || sorted[index - 1] < sorted[index];
    let boundaries: Vec<usize> = (0..=sorted.len()).filter(is_boundary).collect();
    let mut min_costs = vec![f64::INFINITY; boundaries.len()];
    min_costs[0] = 0.0;
    for _ in 0..cells {
        let up_to = |end: usize| {
            (0..end)
                .map(|start| min_costs[start] + cost(boundaries[start], boundaries[end]))
                .fold(f64::INFINITY, f64::min)
        };
        min_costs = (0..boundaries.len()).map(up_to).collect();
    }
    min_costs[boundaries.len() - 1]
}

fn assert_optimal(mut values: Vec<f64>, cells: usize, normalisation: Normalisation) {
    values.sort_by(f64::total_cmp);
    let sizes = |partition| {
        let machine =
            DMarkov::new(cells).partition(partition).normalisation(normalisation).fit(&values).unwrap();
        cell_sizes(&machine.symbolise(&values).unwrap(), cells)
    };
    let total = values.len() as f64;
    let terms: Vec<f64> =
        (0..=values.len()).map(|size| size as f64 / total * (size as f64 / total).ln()).collect();
    let max_entropy = -find_min_cost(&values, cells, |start, end| terms[end - start]);
    assert_close([entropy(&sizes(Partition::MaxEntropy))], [max_entropy], 1e-12);

    let mut sums = vec![(0.0, 0.0)];
    for (index, value) in values.iter().enumerate() {
        sums.push((sums[index].0 + value, sums[index].1 + value * value));
    }
    let error = |start: usize, end: usize| {
        sums[end].1 - sums[start].1 - (sums[end].0 - sums[start].0).powi(2) / (end - start) as f64
    };
    let add_cell = |(start, sum), size| (start + size, sum + error(start, start + size));
    let (_, actual) = sizes(Partition::KMeans).into_iter().fold((0, 0.0), add_cell);
    assert_close([actual], [find_min_cost(&values, cells, error)], 1e-9);
}

#[test]
fn thousands_of_levels_around_a_heavy_tie_are_cut_optimally() {
    let skewed = autoregression(4500, 0.0, 1).into_iter().map(|value| value.powi(3));
    assert_optimal(skewed.chain([0.3; 3000]).collect(), 6, Normalisation::None);
}

#[test]
fn distinct_values_fill_the_cells_evenly() {
    let values = autoregression(100_000, 0.5, 2);
    for cells in [2, 10, 250] {
        let symbols = DMarkov::new(cells).fit(&values).unwrap().symbolise(&values).unwrap();
        assert_eq!(cell_sizes(&symbols, cells), vec![values.len() / cells; cells]);
    }
}

#[test]
fn dominant_tie_takes_one_symbol_and_other_cells_are_equal() {
    let signal = autoregression(180_000, 0.0, 3).into_iter().map(|value| 1.0 + value.abs());
    let values: Vec<f64> = signal.chain(vec![0.0; 300_000]).collect();
    let machine = DMarkov::new(10).normalisation(Normalisation::None).fit(&values).unwrap();
    assert_eq!(
        cell_sizes(&machine.symbolise(&values).unwrap(), 10),
        [vec![300_000], vec![20_000; 9]].concat()
    );
}

#[test]
fn k_means_edges_bisect_means_despite_outlier() {
    let options = DMarkov::new(4).partition(Partition::KMeans).normalisation(Normalisation::None);
    let machine = options.fit(&[-1e12, 0.0, 1.0, 10.0, 11.0, 12.0, 30.0, 32.0]).unwrap();
    assert_close(machine.edges().to_vec(), [-5e11 + 0.25, 5.75, 21.0], 1e-12);
}

#[test]
fn only_window_normalisation_is_gain_invariant() {
    let window = autoregression(2000, 0.5, 4);
    let weaker: Vec<f64> = window.iter().map(|value| value / 2.0).collect();
    let [per_window, by_baseline, raw] = NORMALISATIONS.map(|normalisation| {
        let machine = DMarkov::new(8).normalisation(normalisation).fit(&window).unwrap();
        [&window, &weaker].map(|samples| machine.features(samples).unwrap().morph)
    });
    assert_eq!(per_window[0], per_window[1]);
    assert_ne!(by_baseline[0], by_baseline[1]);
    assert_eq!(by_baseline, raw);
}

#[cfg(feature = "hilbert")]
#[test]
fn tone_cycles_through_analytic_sectors() {
    let tone: Vec<f64> = (0..400).map(|t| (std::f64::consts::TAU * f64::from(t) / 8.0).cos()).collect();
    let machine = DMarkov::new(4).partition(Partition::Analytic { sectors: 4 }).fit(&tone).unwrap();
    assert_eq!(machine.symbolise(&tone).unwrap(), [0, 0, 1, 1, 2, 2, 3, 3].repeat(50));
    assert_eq!(machine.symbolise(&[7; 5]).unwrap(), [0; 5]);
}

proptest! {
    #![proptest_config(config(400))]

    #[test]
    fn partitions_of_tied_samples_are_optimal(
        (weights, cells) in prop::collection::vec(prop_oneof![1usize..4, 1usize..200], 2..30)
            .prop_flat_map(|weights| (Just(weights.clone()), 2..=weights.len())),
        normalisation in prop::sample::select(&NORMALISATIONS),
        seed: u64,
    ) {
        let levels = autoregression(weights.len(), 0.0, seed);
        let values = levels.into_iter().zip(weights).flat_map(|(level, weight)| vec![level; weight]).collect();
        assert_optimal(values, cells, normalisation);
    }
}
