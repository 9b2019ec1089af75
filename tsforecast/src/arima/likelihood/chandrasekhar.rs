//! The exact filter for a series without gaps, by the Chandrasekhar recursions (Morf, Sidhu and Kailath,
//! 1974). They update two vectors where the Kalman filter updates a matrix, and stop at the steady state.

use crate::arima::likelihood::arma::Arma;
use crate::numeric::simd::{Real, resize_buffer};

/// The squared norm of `change / variance` below which later steps change the gain by less than rounding.
const STEADY_STATE_TOLERANCE: f64 = 1e-17;
/// The number of steps between two tests for the steady state.
const STEADY_STATE_TEST_INTERVAL: usize = 8;

/// The logarithm of a product of variances. It takes a logarithm only when the product nears overflow.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LogProduct<V> {
    product: V,
    log: V,
}

impl<V: Real> LogProduct<V> {
    #[inline(always)]
    pub fn new(prototype: V) -> Self {
        Self { product: prototype.splat_like(1.0), log: prototype.splat_like(0.0) }
    }

    #[inline(always)]
    pub fn multiply(&mut self, factor: V) {
        self.product *= factor;
        if self.product.any_exceeds(1e150) {
            self.log += self.product.log();
            self.product = factor.splat_like(1.0);
        }
    }

    #[inline(always)]
    fn multiply_repeatedly(&mut self, factor: V, count: usize) {
        let excess = factor - factor.splat_like(1.0);
        let log = if (excess * excess).any_exceeds(1e-18) { factor.log() } else { excess };
        self.log += log * count as f64;
    }

    #[inline(always)]
    pub fn log(self) -> V {
        self.log + self.product.log()
    }
}

/// Filters several columns with one process, and accumulates the Gram matrix of their prediction errors.
pub(crate) struct Chandrasekhar<V> {
    /// The state vectors of the columns, concatenated. Each is followed by one scratch element.
    pub state: Vec<V>,
    /// The upper triangle of the errors' products, each divided by its variance.
    pub gram: Vec<V>,
    /// The determinant of the rows' covariance.
    pub determinant: LogProduct<V>,
    /// If present, a scalar filter appends the standardised errors of its last column.
    pub residuals: Option<Vec<f64>>,
    errors: Vec<V>,
}

impl<V: Real> Chandrasekhar<V> {
    #[inline(always)]
    pub fn new(prototype: V) -> Self {
        let determinant = LogProduct::new(prototype);
        Self { state: Vec::new(), gram: Vec::new(), determinant, residuals: None, errors: Vec::new() }
    }

    /// Prepares to filter `width` columns from their first row.
    #[inline(always)]
    pub fn reset(&mut self, arma: &Arma<V>, width: usize) {
        self.determinant = LogProduct::new(arma.variance);
        self.start_segment(arma, width);
        self.state.fill(arma.variance.splat_like(0.0));
    }

    /// Clears the Gram matrix, and adds zero states until there are `width` columns.
    #[inline(always)]
    pub fn start_segment(&mut self, arma: &Arma<V>, width: usize) {
        let zero = arma.variance.splat_like(0.0);
        resize_buffer(&mut self.state, width * (arma.ar.len() + 1), zero);
        resize_buffer(&mut self.errors, width, zero);
        resize_buffer(&mut self.gram, width * width, zero);
        self.gram.fill(zero);
    }

    /// Sets the zero state to that after the first `arma.ar_lags()` of `rows`, with their errors taken as
    /// zero. Returns the other rows.
    #[inline(always)]
    pub fn condition_on_first_rows<'a>(&mut self, arma: &Arma<V>, rows: &'a [f64]) -> &'a [f64] {
        let (width, count, stride) = (self.errors.len(), arma.ar_lags(), arma.ar.len() + 1);
        for column in 0..width {
            for &index in &arma.ar_indices {
                for i in 0..index + 1 {
                    self.state[column * stride + i] +=
                        arma.ar[index] * rows[(count + i - 1 - index) * width + column];
                }
            }
        }
        &rows[count * width..]
    }

    /// Filters `rows`, from the current state of `self` and of `arma`.
    #[inline(always)]
    pub fn run(&mut self, arma: &mut Arma<V>, rows: &[f64]) {
        if const { V::HAS_FIXED_SIZE_KERNELS } {
            match (arma.ar.len(), self.errors.len()) {
                (1, 1) => return self.run_fixed_size::<1, 2, 1>(arma, rows),
                (1, 2) => return self.run_fixed_size::<1, 2, 2>(arma, rows),
                (2, 1) => return self.run_fixed_size::<2, 3, 1>(arma, rows),
                (2, 2) => return self.run_fixed_size::<2, 3, 2>(arma, rows),
                (3, 1) => return self.run_fixed_size::<3, 4, 1>(arma, rows),
                (3, 2) => return self.run_fixed_size::<3, 4, 2>(arma, rows),
                _ => {}
            }
        }
        arma.variance.call_outlined(
            #[inline(always)]
            || {
                let Arma { ar, ar_indices, variance, gain, change, .. } = arma;
                let Self { state, gram, determinant, residuals, errors } = self;
                let ar_indices = ar_indices.iter().copied();
                Recursion { ar, ar_indices, gain, change, state, gram, errors }.run(
                    rows,
                    variance,
                    determinant,
                    residuals,
                );
            },
        );
    }

    /// Runs the recursion on fixed-size arrays, which the compiler unrolls and keeps in registers. `STRIDE`
    /// is `LAGS + 1`.
    #[inline(always)]
    fn run_fixed_size<const LAGS: usize, const STRIDE: usize, const WIDTH: usize>(
        &mut self,
        arma: &mut Arma<V>,
        rows: &[f64],
    ) {
        arma.variance.call_outlined(
            #[inline(always)]
            || {
                let zero = arma.variance.splat_like(0.0);
                let (mut ar, mut gain, mut change) = ([zero; LAGS], [zero; LAGS], [zero; LAGS]);
                let (mut state, mut gram) = ([[zero; STRIDE]; WIDTH], [[zero; WIDTH]; WIDTH]);
                let (state, gram) = (state.as_flattened_mut(), gram.as_flattened_mut());
                ar.copy_from_slice(&arma.ar);
                gain.copy_from_slice(&arma.gain);
                change.copy_from_slice(&arma.change);
                state.copy_from_slice(&self.state);
                let errors = &mut [zero; WIDTH];
                Recursion {
                    ar: &ar,
                    ar_indices: 0..LAGS,
                    gain: &mut gain,
                    change: &mut change,
                    state,
                    gram,
                    errors,
                }
                .run(rows, &mut arma.variance, &mut self.determinant, &mut self.residuals);
                arma.gain.copy_from_slice(&gain);
                arma.change.copy_from_slice(&change);
                for column in 0..WIDTH {
                    self.state[column * STRIDE..][..LAGS].copy_from_slice(&state[column * STRIDE..][..LAGS]);
                }
                self.gram.copy_from_slice(gram);
            },
        );
    }
}

struct Recursion<'a, V, I> {
    ar: &'a [V],
    ar_indices: I,
    gain: &'a mut [V],
    change: &'a mut [V],
    state: &'a mut [V],
    gram: &'a mut [V],
    errors: &'a mut [V],
}

impl<V: Real, I: Iterator<Item = usize> + Clone> Recursion<'_, V, I> {
    #[inline(always)]
    fn run(
        mut self,
        mut rows: &[f64],
        next_variance: &mut V,
        determinant: &mut LogProduct<V>,
        residuals: &mut Option<Vec<f64>>,
    ) {
        let (width, mut variance) = (self.errors.len(), *next_variance);
        let one = variance.splat_like(1.0);
        let mut inverse = one / variance;
        while !rows.is_empty() && !self.is_steady_state(variance) {
            let chunk;
            (chunk, rows) = rows.split_at(rows.len().min(STEADY_STATE_TEST_INTERVAL * width));
            let mut product = one;
            for row in chunk.chunks_exact(width) {
                // This form of the next reciprocal does not depend on the current one, so two divisions overlap.
                let first_change = self.change[0];
                let next_inverse = variance / ((variance - first_change) * (variance + first_change));
                self.filter_row(row, Some(inverse));
                if let (Some(error), Some(variance), Some(residuals)) =
                    (self.errors[width - 1].to_scalar(), variance.to_scalar(), &mut *residuals)
                {
                    residuals.push(error / prediction_std_dev(variance));
                }
                product *= variance;
                variance -= first_change * inverse * first_change;
                inverse = next_inverse;
            }
            determinant.multiply(product);
        }
        *next_variance = variance;
        if !rows.is_empty() {
            // In the steady state the variance is constant, so the division is hoisted out of the loop.
            inverse = one / variance;
            let weight = variance.to_scalar().map_or(0.0, |variance| prediction_std_dev(variance).recip());
            scale_in_place(self.gain, inverse);
            scale_in_place(self.gram, variance);
            for row in rows.chunks_exact(width) {
                self.filter_row(row, None);
                if let (Some(error), Some(residuals)) = (self.errors[width - 1].to_scalar(), &mut *residuals)
                {
                    residuals.push(error * weight);
                }
            }
            scale_in_place(self.gain, variance);
            scale_in_place(self.gram, inverse);
            determinant.multiply_repeatedly(variance, rows.len() / width);
        }
    }

    #[inline(always)]
    fn is_steady_state(&self, variance: V) -> bool {
        let mut squared_norm = variance.splat_like(0.0);
        for &change in self.change.iter() {
            squared_norm += change * change;
        }
        !(squared_norm - variance * variance * STEADY_STATE_TOLERANCE).any_exceeds(0.0)
    }

    /// Filters one `row`. Before the steady state it takes the `inverse_variance`, and updates the gain too.
    #[inline(always)]
    fn filter_row(&mut self, row: &[f64], inverse_variance: Option<V>) {
        let (width, lags) = (self.errors.len(), self.gain.len());
        let (gain, change) = (&mut self.gain[..lags], &mut self.change[..lags]);
        for (column, &value) in row[..width].iter().enumerate() {
            let state = &mut self.state[column * (lags + 1)..][..lags + 1];
            let error = state[0].splat_like(value) - state[0];
            let weighted = match inverse_variance {
                Some(inverse) => error * inverse,
                None => error,
            };
            // Negative zero is the identity of addition, so the compiler can drop the sum.
            state[lags] = error.splat_like(-0.0);
            for index in self.ar_indices.clone() {
                state[index + 1] += self.ar[index] * value;
            }
            match inverse_variance {
                // The last column shares its pass over the gain with the gain's update.
                Some(inverse) if column + 1 == width => {
                    let reflection = change[0] * inverse;
                    for i in 1..lags {
                        let (old_gain, next) = (gain[i - 1], change[i]);
                        state[i - 1] = state[i] + old_gain * weighted;
                        gain[i - 1] = old_gain - reflection * next;
                        change[i - 1] = next - reflection * old_gain;
                    }
                    state[lags - 1] = state[lags] + gain[lags - 1] * weighted;
                    change[lags - 1] = -reflection * gain[lags - 1];
                }
                _ => {
                    for i in 0..lags {
                        state[i] = state[i + 1] + gain[i] * weighted;
                    }
                }
            }
            self.errors[column] = error;
            for other_column in 0..column + 1 {
                self.gram[other_column * width + column] += self.errors[other_column] * weighted;
            }
        }
    }
}

/// Returns the square root of a prediction `variance`, clamped to the innovation variance of 1. Rounding near
/// an AR unit root can give a smaller value.
#[inline]
pub(crate) fn prediction_std_dev(variance: f64) -> f64 {
    if variance < 1.0 { 1.0 } else { variance.sqrt() }
}

#[inline(always)]
fn scale_in_place<V: Real>(values: &mut [V], factor: V) {
    for value in values {
        *value *= factor;
    }
}
