//! Mean and standard deviation in one pass, at any magnitude.

use fearless_simd::{f64x8, i16x32, i32x16, prelude::*, u64x8};

use crate::error::{Result, check_all_finite};
use crate::parallel;
use crate::prefetch::{Pass, Prefetcher};
use crate::sample::{Sample, load_f64x8, load_i16x32, to_f64};
use crate::simd::dispatch_simd;

/// Samples are summed in blocks of this size, which are merged in order for any number of threads or stream
/// chunks. That makes the rounding deterministic, and bounds the cancellation.
pub(crate) const BLOCK: usize = 4096;
const LANES: usize = 32;
/// A sum of squares in this range has neither overflowed nor lost digits to underflow.
const SAFE_SQUARES: std::ops::Range<f64> = 1e-280..1e300;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Moments {
    pub count: usize,
    pub mean: f64,
    /// The root mean square deviation: unlike a variance, it cannot overflow.
    rms_deviation: f64,
}

impl Moments {
    pub fn from_samples<T: Sample>(samples: &[T]) -> Result<Self> {
        Self::default().with_samples(samples)
    }

    /// Returns the mean and the root mean square deviation, as they are stored.
    #[cfg(feature = "serde")]
    pub fn to_stored(self) -> [f64; 2] {
        [self.mean, self.rms_deviation]
    }

    /// Inverts [`to_stored`](Self::to_stored) for `count` samples.
    #[cfg(feature = "serde")]
    pub fn from_stored(count: usize, [mean, rms_deviation]: [f64; 2]) -> Result<Self> {
        check_all_finite([mean, rms_deviation])?;
        crate::error::require(rms_deviation >= 0.0, "stored deviation", rms_deviation, "at least 0")?;
        Ok(Self { count, mean, rms_deviation })
    }

    /// Returns the moments with `samples` added, a block at a time.
    pub fn with_samples<T: Sample>(self, samples: &[T]) -> Result<Self> {
        if samples.len() <= BLOCK {
            return Ok(self.merge(Self::from_block(samples)?));
        }
        let blocks = parallel::map(samples.len().div_ceil(BLOCK), samples.len(), |block| {
            let remainder = &samples[block * BLOCK..];
            Self::from_block(&remainder[..remainder.len().min(BLOCK)])
                .map_err(|error| error.with_offset(block * BLOCK))
        });
        blocks.into_iter().try_fold(self, |moments, block| Ok(moments.merge(block?)))
    }

    fn from_block<T: Sample>(samples: &[T]) -> Result<Self> {
        let Some(&first) = samples.first() else { return Ok(Self::default()) };
        let (count, pivot) = (samples.len(), to_f64(first));
        let (sum, squares) = dispatch_simd!(simd => accumulate_shifted_sums(simd, samples));
        if SAFE_SQUARES.contains(&squares) {
            let shift = sum / count as f64;
            let rms_deviation = (squares / count as f64 - shift * shift).max(0.0).sqrt();
            return Ok(Self { count, mean: pivot + shift, rms_deviation });
        }
        let values = samples.iter().map(|&sample| to_f64(sample));
        if values.clone().fold(pivot.is_finite(), |flat, value| flat & (value == pivot)) {
            return Ok(Self { count, mean: pivot, rms_deviation: 0.0 });
        }
        check_all_finite(values.clone())?;
        let peak = values.clone().fold(0.0, |peak, value| value.abs().max(peak));
        let scaled = Self::from_block(&values.map(|value| value / peak).collect::<Vec<f64>>())?;
        Ok(Self { count, mean: scaled.mean * peak, rms_deviation: scaled.rms_deviation * peak })
    }

    /// The moments of both sets together, by Chan's formula.
    pub fn merge(self, other: Self) -> Self {
        if self.count == 0 || other.count == 0 {
            return if self.count == 0 { other } else { self };
        }
        let count = self.count + other.count;
        let [left_weight, right_weight] = [self.count, other.count].map(|part| part as f64 / count as f64);
        let half_difference = other.mean / 2.0 - self.mean / 2.0;
        let unit =
            self.rms_deviation.max(other.rms_deviation).max(half_difference.abs()).max(f64::MIN_POSITIVE);
        let [a, b, difference] = [self.rms_deviation, other.rms_deviation, half_difference]
            .map(|term| (term / unit) * (term / unit));
        let rms_deviation = unit
            * (left_weight * a + right_weight * b + 4.0 * left_weight * right_weight * difference).sqrt();
        Self {
            count,
            mean: self.mean + half_difference * right_weight + half_difference * right_weight,
            rms_deviation,
        }
    }

    /// With n - 1 in the denominator; 0 for a single sample.
    pub fn std_dev(self) -> f64 {
        let count = self.count.max(2) as f64;
        (self.rms_deviation * (count / (count - 1.0)).sqrt()).min(f64::MAX)
    }

    pub fn is_flat(self) -> bool {
        self.rms_deviation == 0.0
    }
}

/// The sum and the sum of squares of the samples less the first.
#[inline(always)]
fn accumulate_shifted_sums<S: Simd, T: Sample>(simd: S, samples: &[T]) -> (f64, f64) {
    let (chunks, remainder) = samples.as_chunks::<LANES>();
    let mut padded = [samples[0]; LANES];
    if let Some(last) = samples.last_chunk::<LANES>() {
        // Unlike a copy of varying length, this stays in registers.
        for lane in 0..LANES {
            padded[lane] =
                if lane as u8 >= (LANES - remainder.len()) as u8 { last[lane] } else { padded[lane] };
        }
    } else {
        padded[..remainder.len()].copy_from_slice(remainder);
    }

    let mut prefetcher = Prefetcher::new(samples, Pass::Moments);
    if T::FITS_I16 {
        return accumulate_integer_sums(simd, [chunks, &[padded]], samples[0].as_(), prefetcher);
    }
    // `x * 1 - pivot` is rounded once whether it is fused or not. Fused, it leaves the adders to the sums.
    let (one, pivot) = (std::hint::black_box(1.0), to_f64(samples[0]));
    let mut sums = [f64x8::splat(simd, 0.0); 2];
    let mut squares = sums;
    for part in [chunks, &[padded]] {
        for chunk in part {
            prefetcher.advance();
            for vector in 0..LANES / 8 {
                let deviation = load_f64x8(simd, &chunk[8 * vector..]).mul_sub(one, pivot);
                sums[vector % 2] += deviation;
                squares[vector % 2] += deviation * deviation;
            }
        }
    }
    (sum_lanes(sums), sum_lanes(squares))
}

/// The same sums in integers. For such samples doubles are exact too, so the two agree to the bit.
#[inline(always)]
fn accumulate_integer_sums<S: Simd, T: Sample>(
    simd: S,
    parts: [&[[T; LANES]]; 2],
    pivot: i16,
    mut prefetcher: Prefetcher,
) -> (f64, f64) {
    let (mut sums, mut squares) = (i32x16::splat(simd, 0), u64x8::splat(simd, 0));
    for part in parts {
        for chunk in part {
            prefetcher.advance();
            let values = load_i16x32(simd, chunk);
            sums += values.pairwise_dot_product(i16x32::splat(simd, 1));
            squares += values.pairwise_dot_product(values).cast_unsigned().pairwise_widening_add();
        }
    }
    let (sum, pivot) = (i64::from(sums.reduce_sum()), i64::from(pivot));
    let shifted = sum - pivot * (LANES * (parts[0].len() + parts[1].len())) as i64;
    (shifted as f64, (squares.reduce_sum() as i64 - pivot * (sum + shifted)) as f64)
}

/// Adds the lanes in one order on every instruction set.
#[inline(always)]
fn sum_lanes<S: Simd>([a, b]: [f64x8<S>; 2]) -> f64 {
    let lanes = a + b;
    ((lanes[0] + lanes[4]) + (lanes[2] + lanes[6])) + ((lanes[1] + lanes[5]) + (lanes[3] + lanes[7]))
}
