//! A prediction bound on one statistic.

use crate::ultrasonic::error::Result;
use crate::ultrasonic::numeric::{compute_mean, compute_quantile};
use crate::ultrasonic::parameters::{BLOCK_COUNT, WINSORISING_RATIO};

/// The healthy mean and standard deviation of a statistic.
#[derive(Clone, Copy)]
pub struct Chart {
    pub centre: f64,
    pub std_dev: f64,
}

impl Chart {
    /// Winsorises `values` in place, so that one corrupt record cannot disable the limit, and fits to them.
    pub fn fit(values: &mut [f64]) -> Self {
        let median = compute_quantile(values.iter().copied(), 0.5);
        let mut deviations: Vec<f64> = values.iter().map(|value| (value - median).abs()).collect();
        if values.len() > 2 {
            let deviation =
                deviations.select_nth_unstable_by((values.len() / 10).max(1), |a, b| b.total_cmp(a)).1;
            let bound = WINSORISING_RATIO * *deviation;
            values.iter_mut().for_each(|value| *value = value.clamp(median - bound, median + bound));
        }
        Self {
            centre: compute_mean(values.iter().copied()),
            std_dev: spc::Moments::of(values).std_dev().unwrap_or(0.0),
        }
    }
}

/// Applies `evaluate` to each block of `items` and the items outside it, and concatenates the results. A single
/// item is evaluated against itself.
pub fn cross_validate<T: Sync, R: Send>(
    items: &[T],
    evaluate: impl Fn(&[&T], &[T]) -> Result<Vec<R>> + Sync + Send,
) -> Result<Vec<R>> {
    let (count, block_count) = (items.len(), BLOCK_COUNT.min(items.len()));
    let blocks =
        Vec::from_fn(block_count, |block| block * count / block_count..(block + 1) * count / block_count);
    let results = crate::parallel::try_each(&blocks, |block| {
        let others = items.iter().enumerate().filter(|(index, _)| count == 1 || !block.contains(index));
        evaluate(&others.map(|(_, item)| item).collect::<Vec<_>>(), &items[block.clone()])
    })?;
    Ok(results.into_iter().flatten().collect())
}
