//! SIMD dispatch, and loading of points into native-width vectors.

use fearless_simd::prelude::*;

/// Evaluates `$kernel` with `$simd` bound to the best SIMD level of the CPU.
///
/// On x86-64 this compiles three copies of the kernel where `fearless_simd::dispatch!` compiles four: a CPU without
/// AVX2 runs the SSE2 copy. The level still comes from `dispatch!`, so its `disable_dispatch_*` cfgs apply.
#[cfg(target_arch = "x86_64")]
macro_rules! dispatch_simd {
    ($simd:ident => $kernel:expr) => {
        match $crate::kernel::simd::detect_level().as_avx512() {
            Some($simd) => fearless_simd::Simd::vectorize(
                $simd,
                #[inline(always)]
                || $kernel,
            ),
            None => $crate::kernel::simd::dispatch_up_to_avx2!($simd => $kernel),
        }
    };
}

/// As [`dispatch_simd`] without the AVX-512 copy, for a kernel that gains little from wider vectors.
#[cfg(target_arch = "x86_64")]
macro_rules! dispatch_up_to_avx2 {
    ($simd:ident => $kernel:expr) => {{
        let level = $crate::kernel::simd::detect_level();
        if let Some($simd) = level.as_avx2() {
            fearless_simd::Simd::vectorize(
                $simd,
                #[inline(always)]
                || $kernel,
            )
        } else {
            let $simd = level.as_sse2().expect("every x86-64 CPU has SSE2");
            $kernel
        }
    }};
}

/// Evaluates `$kernel` with `$simd` bound to the best SIMD level of the CPU.
#[cfg(not(target_arch = "x86_64"))]
macro_rules! dispatch_simd {
    ($simd:ident => $kernel:expr) => {
        fearless_simd::dispatch!(fearless_simd::Level::new(), $simd => $kernel)
    };
}

pub(crate) use dispatch_simd;
#[cfg(not(target_arch = "x86_64"))]
pub(crate) use dispatch_simd as dispatch_up_to_avx2;
#[cfg(target_arch = "x86_64")]
pub(crate) use dispatch_up_to_avx2;

/// Returns the best level that the CPU supports and no `disable_dispatch_*` cfg excludes.
#[cfg(target_arch = "x86_64")]
pub(crate) fn detect_level() -> fearless_simd::Level {
    fearless_simd::dispatch!(fearless_simd::Level::new(), simd => simd.level())
}

/// The maximum number of `f64` lanes at any SIMD level.
pub(crate) const MAX_LANES: usize = 8;

/// Returns the vector `[0.0, 1.0, 2.0, ...]`.
#[inline(always)]
pub(crate) fn lane_indices<S: Simd>(simd: S) -> S::f64s {
    S::f64s::from_slice(simd, &[0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0][..S::f64s::LEN])
}

/// Loads the points from `start` on as one vector per axis. Lanes past the end repeat the last point.
#[inline(always)]
pub(crate) fn load_points<S: Simd, const D: usize>(
    simd: S,
    points: &[[f64; D]],
    start: usize,
) -> [S::f64s; D] {
    let lanes = S::f64s::LEN;
    let tail;
    let block = match points.get(start..start + lanes) {
        Some(block) => block,
        None => {
            tail = pad_tail(points, start);
            &tail[..lanes]
        }
    };
    let mut axes = [S::f64s::splat(simd, 0.0); D];
    let mut column = [0.0; MAX_LANES];
    for k in 0..D {
        for lane in 0..lanes {
            column[lane] = block[lane][k];
        }
        axes[k] = S::f64s::from_slice(simd, &column[..lanes]);
    }
    axes
}

/// Returns the points from `start` on, padded with the last point.
#[cold]
#[inline(never)]
fn pad_tail<const D: usize>(points: &[[f64; D]], start: usize) -> [[f64; D]; MAX_LANES] {
    std::array::from_fn(|lane| points[(start + lane).min(points.len() - 1)])
}

/// The dot product of `direction` with each point's offset from `origin`.
#[inline(always)]
pub(crate) fn project<S: Simd, const D: usize>(
    axes: [S::f64s; D],
    origin: [f64; D],
    direction: [f64; D],
) -> S::f64s {
    let mut sum = (axes[0] - origin[0]) * direction[0];
    for k in 1..D {
        sum += (axes[k] - origin[k]) * direction[k];
    }
    sum
}

/// A growable point list in array-of-structures-of-arrays layout, padded to a multiple of [`MAX_LANES`].
pub(crate) struct PackedPoints<const D: usize> {
    packets: Vec<[[f64; MAX_LANES]; D]>,
}

impl<const D: usize> PackedPoints<D> {
    pub fn new() -> Self {
        Self { packets: Vec::new() }
    }

    /// Grows the list to at least `len` points. New points are NaN, so every ordered comparison with them is false.
    #[inline(always)]
    pub fn ensure_len(&mut self, len: usize) {
        if len > self.packets.len() * MAX_LANES {
            self.grow(len);
        }
    }

    #[inline(never)]
    fn grow(&mut self, len: usize) {
        self.packets.resize(len.div_ceil(MAX_LANES), [[f64::NAN; MAX_LANES]; D]);
    }

    #[inline(always)]
    pub fn set(&mut self, index: usize, point: [f64; D]) {
        let packet = &mut self.packets[index / MAX_LANES];
        for k in 0..D {
            packet[k][index % MAX_LANES] = point[k];
        }
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> [f64; D] {
        let packet = &self.packets[index / MAX_LANES];
        let mut point = [0.0; D];
        for k in 0..D {
            point[k] = packet[k][index % MAX_LANES];
        }
        point
    }

    /// Loads one vector per axis. `index` must be a multiple of the lane count.
    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S, index: usize) -> [S::f64s; D] {
        let (packet, first) =
            (&self.packets[index / MAX_LANES], index % MAX_LANES / S::f64s::LEN * S::f64s::LEN);
        let mut axes = [S::f64s::splat(simd, 0.0); D];
        for k in 0..D {
            axes[k] = S::f64s::from_slice(simd, &packet[k][first..first + S::f64s::LEN]);
        }
        axes
    }
}

/// Iterates over the indices of the set bits of `mask`, in increasing order.
#[inline(always)]
pub(crate) fn set_bits(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (mask != 0).then_some(mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        bit
    })
}

/// Returns the bounding box of `points`, or `None` if a coordinate is not finite.
#[inline(always)]
pub(crate) fn compute_finite_bounds<S: Simd, const D: usize>(
    simd: S,
    points: &[[f64; D]],
) -> Option<[[f64; D]; 2]> {
    let mut low = load_points(simd, points, 0);
    let mut high = low;
    let mut finite = low[0].is_finite();
    for start in (0..points.len()).step_by(S::f64s::LEN) {
        let axes = load_points(simd, points, start);
        for k in 0..D {
            low[k] = low[k].min(axes[k]);
            high[k] = high[k].max(axes[k]);
            finite &= axes[k].is_finite();
        }
    }
    let mut corners = [[0.0; D]; 2];
    for k in 0..D {
        corners[0][k] = low[k].reduce_min();
        corners[1][k] = high[k].reduce_max();
    }
    finite.all_true().then_some(corners)
}

/// A running argmax: the maximum score in each lane, and the first index with that score.
pub(crate) struct ArgMax<S: Simd> {
    score: S::f64s,
    index: S::f64s,
}

impl<S: Simd> ArgMax<S> {
    #[inline(always)]
    pub fn new(simd: S) -> Self {
        Self { score: S::f64s::splat(simd, f64::NEG_INFINITY), index: S::f64s::splat(simd, 0.0) }
    }

    #[inline(always)]
    pub fn update(&mut self, score: S::f64s, index: S::f64s, is_valid: <S::f64s as SimdBase<S>>::Mask) {
        let is_better = score.simd_gt(self.score) & is_valid;
        self.score = is_better.select(score, self.score);
        self.index = is_better.select(index, self.index);
    }

    /// Returns the lowest index with the maximum score.
    #[inline(always)]
    pub fn index(&self, simd: S) -> usize {
        let is_max = self.score.simd_eq(self.score.reduce_max());
        is_max.select(self.index, S::f64s::splat(simd, f64::INFINITY)).reduce_min() as u32 as usize
    }
}

#[cfg(all(test, target_arch = "x86_64"))]
mod tests {
    use fearless_simd::{Level, Simd, SimdBase, dispatch};

    fn count_lanes<S: Simd>(_: S) -> usize {
        S::f64s::LEN
    }

    #[test]
    fn dispatch_selects_the_same_width_as_fearless_simd() {
        assert_eq!(
            dispatch_simd!(simd => count_lanes(simd)),
            dispatch!(Level::new(), simd => count_lanes(simd))
        );
    }
}
