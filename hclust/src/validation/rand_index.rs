//! The adjusted Rand index of Hubert and Arabie (1985).

use num_traits::{AsPrimitive, PrimInt};

use crate::error::{Error, Result};
use crate::input::points::check_count;
use crate::storage::sort::sort_with_indices;

/// The agreement between two labellings of the same observations: 1 if they are the same partition, and 0 on
/// average if they are independent. Labels may be any integers of up to 64 bits, such as -1 for noise.
///
/// ```
/// assert_eq!(hclust::adjusted_rand_index(&[0, 0, 1, 1], &[7, 7, 3, 3])?, 1.0);
/// assert_eq!(hclust::adjusted_rand_index(&[0, 0, 1, 1], &[0, 1, 0, 1])?, -0.5);
/// # Ok::<(), hclust::Error>(())
/// ```
///
/// # Errors
/// If the lengths differ, or there are fewer than two observations.
pub fn adjusted_rand_index<A, B>(first: &[A], second: &[B]) -> Result<f64>
where
    A: PrimInt + AsPrimitive<u64>,
    B: PrimInt + AsPrimitive<u64>,
{
    const { assert!(size_of::<A>() <= 8 && size_of::<B>() <= 8, "labels have at most 64 bits") };
    compute_index(
        first.iter().map(|label| label.as_()).collect(),
        second.iter().map(|label| label.as_()).collect(),
    )
}

fn compute_index(first: Vec<u64>, second: Vec<u64>) -> Result<f64> {
    if first.len() != second.len() {
        return Err(Error::LengthMismatch { what: "labels", expected: first.len(), found: second.len() });
    }
    if first.len() < 2 {
        return Err(Error::TooFew { what: "observations", needed: 2, found: first.len() });
    }
    check_count(first.len())?;
    let (first, second) = (renumber_labels(first), renumber_labels(second));
    let label_count = second.iter().max().map_or(0, |max_label| max_label + 1);
    let cells = first.iter().zip(&second).map(|(a, b)| a * label_count + b).collect();
    let all_pairs = count_pairs(first.len());
    let [joint_pairs, first_pairs, second_pairs] = [cells, first, second].map(count_equal_pairs);
    // Both terms are multiplied by `2 * all_pairs`, which makes them exact integers.
    let numerator = 2 * (joint_pairs * all_pairs - first_pairs * second_pairs);
    let denominator = (first_pairs + second_pairs) * all_pairs - 2 * first_pairs * second_pairs;
    // The denominator is zero only if both are one cluster, or both are singletons.
    Ok(if denominator == 0 { 1.0 } else { numerator as f64 / denominator as f64 })
}

/// Returns labels of the same partition that are at most `labels.len()`.
fn renumber_labels(mut labels: Vec<u64>) -> Vec<u64> {
    if labels.iter().all(|&label| label <= labels.len() as u64) {
        return labels;
    }
    let order = sort_with_indices(labels.iter().copied());
    for (run, label) in order.chunk_by(|a, b| a.0 == b.0).zip(0..) {
        run.iter().for_each(|&(_, index)| labels[index as usize] = label);
    }
    labels
}

fn count_pairs(count: usize) -> i128 {
    i128::from(count as u64 * (count as u64).saturating_sub(1) / 2)
}

/// Returns the number of pairs of equal `values`.
fn count_equal_pairs(values: Vec<u64>) -> i128 {
    let max_value = values.iter().copied().max().unwrap_or(0);
    if max_value > 4 * values.len() as u64 {
        return sort_with_indices(values.into_iter())
            .chunk_by(|a, b| a.0 == b.0)
            .map(|run| count_pairs(run.len()))
            .sum();
    }
    let mut counts = vec![0u32; max_value as usize + 1];
    values.iter().for_each(|&value| counts[value as usize] += 1);
    counts.iter().map(|&count| count_pairs(count as usize)).sum()
}
