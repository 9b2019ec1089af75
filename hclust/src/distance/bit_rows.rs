//! Hamming and Jaccard distances, by population counts on rows packed 64 columns to a word.

use fearless_simd::Simd;

use crate::input::points::Points;
use crate::metric::Norm;
use crate::storage::simd::{LANES, Lanes, dispatch_up_to_avx2};

const WORD_BITS: usize = u64::BITS as usize;

/// Each value has an integer code, and a *plane* holds one bit of the codes of 64 columns. Only the bits that
/// vary have planes, so binary data has one, and four categories have two.
pub(crate) struct BitRows {
    /// For each row and each group of 64 columns, `plane_count` words.
    words: Vec<u64>,
    plane_count: usize,
    words_per_row: usize,
    dim: usize,
    is_jaccard: bool,
}

/// Returns a code for each of `values`, such that codes are equal where the values count as equal.
#[inline(always)]
fn encode_values(values: &[f64], is_jaccard: bool) -> Vec<u64> {
    // Adding this to a small integer leaves it in the low mantissa bits.
    const BIAS: f64 = (3u64 << 51) as f64;
    let mut codes = vec![0; values.len()];
    let mut are_integers = true;
    for (code, &value) in codes.iter_mut().zip(values) {
        let value = if is_jaccard { f64::from(value != 0.0) } else { value };
        are_integers &= (value + BIAS - BIAS == value) & (value.abs() < 1e15);
        *code = (value + BIAS).to_bits();
    }
    if are_integers {
        let min_code = codes.iter().copied().fold(u64::MAX, u64::min);
        codes.iter_mut().for_each(|code| *code -= min_code);
    } else {
        // Adding zero converts -0.0 to 0.0.
        codes.iter_mut().zip(values).for_each(|(code, value)| *code = (value + 0.0).to_bits());
    }
    codes
}

impl BitRows {
    /// Returns `None` unless `points.norm` is Hamming or Jaccard.
    pub fn new(points: &Points) -> Option<Self> {
        matches!(points.norm, Norm::Hamming | Norm::Jaccard)
            .then(|| dispatch_up_to_avx2!(_simd => Self::pack(points)))
    }

    #[inline(always)]
    fn pack(points: &Points) -> Self {
        let (dim, is_jaccard) = (points.dim, points.norm == Norm::Jaccard);
        let codes = encode_values(&points.values, is_jaccard);
        let mut varying_bits = 0;
        for code in &codes {
            varying_bits |= code ^ codes[0];
        }
        let planes: Vec<u32> = (0..u64::BITS).filter(|bit| varying_bits.max(1) >> bit & 1 == 1).collect();
        let words_per_row = dim.div_ceil(WORD_BITS) * planes.len();
        let mut words = Vec::with_capacity(points.len() * words_per_row);
        for row in codes.chunks_exact(dim) {
            for group in row.chunks(WORD_BITS) {
                for &bit in &planes {
                    let mut word = 0;
                    for (column, code) in group.iter().enumerate() {
                        word |= (code >> bit & 1) << column;
                    }
                    words.push(word);
                }
            }
        }
        Self { words, plane_count: planes.len(), words_per_row, dim, is_jaccard }
    }

    /// Writes the distances from row `id` to each of `others`, padded with infinity.
    pub fn write_keys(&self, id: u32, others: &[u32], keys: &mut [Lanes]) {
        // The dispatch enables the processor's population count. Constant arguments unroll the loop over the planes.
        dispatch_up_to_avx2!(simd => match (self.is_jaccard, self.plane_count) {
            (true, _) => self.write_keys_with(simd, (true, 1), id, others, keys),
            (_, 2) => self.write_keys_with(simd, (false, 2), id, others, keys),
            (_, plane_count) => self.write_keys_with(simd, (false, plane_count), id, others, keys),
        })
    }

    #[inline(always)]
    fn write_keys_with<S: Simd>(
        &self,
        simd: S,
        (is_jaccard, plane_count): (bool, usize),
        id: u32,
        others: &[u32],
        keys: &mut [Lanes],
    ) {
        let get_row = |id: u32| &self.words[id as usize * self.words_per_row..][..self.words_per_row];
        let row = get_row(id);
        for (others, keys) in others.chunks(LANES).zip(keys) {
            let (mut mismatches, mut totals) = (Lanes::INFINITY, Lanes([self.dim as f64; LANES]));
            for (lane, &other) in others.iter().enumerate() {
                let (mut mismatch_count, mut union_count) = (0, 0);
                let (mut first, mut second) = (row, get_row(other));
                while let (Some(a), Some(b)) =
                    (first.split_off(..plane_count), second.split_off(..plane_count))
                {
                    mismatch_count +=
                        a.iter().zip(b).fold(0, |bits, (a, b)| bits | (a ^ b)).count_ones() as i64;
                    union_count += (a[0] | b[0]).count_ones() as i64;
                }
                mismatches.0[lane] = mismatch_count as f64;
                if is_jaccard {
                    totals.0[lane] = union_count.max(1) as f64;
                }
            }
            keys.store(mismatches.load(simd) / totals.load(simd));
        }
    }
}
