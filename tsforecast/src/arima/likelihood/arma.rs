//! A stationary ARMA process with unit innovation variance, and the initial state of its filter.

use crate::arima::model::method::Method;
use crate::arima::model::order::Order;
use crate::numeric::lag_polynomial::{coefficients_to_partials, partials_to_coefficients, step_up};
use crate::numeric::simd::{Real, reset_buffer};

/// The longest lag for which the set-up and the recursion have fixed-size instantiations.
const MAX_FIXED_LAGS: usize = 3;

/// `ar`, `ma`, `gain` and `change` are zero-padded to one length, the maximum lag.
pub(crate) struct Arma<V> {
    pub ar: Vec<V>,
    pub ma: Vec<V>,
    /// The ascending indices at which `ar` can be non-zero. A seasonal model has few.
    pub ar_indices: Vec<usize>,
    /// The variance of the next prediction error.
    pub variance: V,
    /// The covariance of that error with the rest of the state. It converges to `ma`.
    pub gain: Vec<V>,
    /// The next step subtracts `change changeᵀ / variance` from the state's covariance. It converges to zero.
    pub change: Vec<V>,
    /// The order for which the buffers are sized.
    order: Option<Order>,
    factors: Vec<V>,
    partials: Vec<V>,
    ar_covariances: Vec<V>,
}

impl<V: Real> Arma<V> {
    pub fn new(zero: V) -> Self {
        let empty = Vec::new;
        Self {
            ar: empty(),
            ma: empty(),
            ar_indices: Vec::new(),
            variance: zero,
            gain: empty(),
            change: empty(),
            order: None,
            factors: empty(),
            partials: empty(),
            ar_covariances: empty(),
        }
    }

    /// Returns the length of `ar` without its padding.
    #[inline]
    pub fn ar_lags(&self) -> usize {
        self.ar_indices.last().map_or(0, |index| index + 1)
    }

    /// Sets the process to `parameters`. Its initial state has the stationary distribution for maximum
    /// likelihood, and is known for the conditional sum of squares.
    #[inline(always)]
    pub fn set_parameters(&mut self, order: Order, method: Method, parameters: &[V]) {
        if self.order != Some(order) {
            self.resize_buffers(order);
        }
        if const { V::HAS_FIXED_SIZE_KERNELS } && order.seasonal_p + order.seasonal_q == 0 {
            match self.ar.len() {
                1 => return self.set_fixed_size::<1>(order, method, parameters),
                2 => return self.set_fixed_size::<2>(order, method, parameters),
                3 => return self.set_fixed_size::<3>(order, method, parameters),
                _ => {}
            }
        }
        self.variance.call_outlined(
            #[inline(always)]
            || self.set_any_size(order, method, parameters),
        );
    }

    #[inline(never)]
    fn resize_buffers(&mut self, order: Order) {
        let lags = order.ar_lags().max(order.ma_lags()).max(1);
        for values in [&mut self.ar, &mut self.ma, &mut self.gain, &mut self.change] {
            reset_buffer(values, lags, self.variance);
        }
        reset_buffer(&mut self.factors, order.terms(), self.variance);
        reset_buffer(&mut self.partials, order.ar_lags(), self.variance);
        reset_buffer(&mut self.ar_covariances, lags + order.ma_lags() + 1, self.variance);
        order.list_ar_indices(&mut self.ar_indices);
        self.order = Some(order);
    }

    /// Sets a non-seasonal process on zero-padded arrays, which the compiler unrolls. The padding changes no
    /// bit of the result.
    #[inline(always)]
    fn set_fixed_size<const LAGS: usize>(&mut self, order: Order, method: Method, parameters: &[V]) {
        self.variance.call_outlined(
            #[inline(always)]
            || {
                let zero = self.variance.splat_like(0.0);
                let (mut partials, mut ma, mut change) = ([zero; LAGS], [zero; LAGS], [zero; LAGS]);
                for i in 0..LAGS {
                    partials[i] = if i < order.p { parameters[i] } else { zero };
                    ma[i] = if i < order.q { parameters[order.p + i] } else { zero };
                }
                let (mut ar, mut gain) = (partials, ma);
                partials_to_coefficients(&mut ar);
                self.variance = zero.splat_like(1.0);
                if method == Method::MaximumLikelihood {
                    let covariances = &mut [zero; 2 * MAX_FIXED_LAGS + 1][..=2 * LAGS];
                    compute_ar_covariances(&mut partials, covariances);
                    self.variance = compute_stationary_state(&ar, &ma, covariances, &mut gain, &mut change);
                }
                self.ar[..LAGS].copy_from_slice(&ar);
                self.ma[..LAGS].copy_from_slice(&ma);
                self.gain[..LAGS].copy_from_slice(&gain);
                self.change[..LAGS].copy_from_slice(&change);
            },
        );
    }

    #[inline(always)]
    fn set_any_size(&mut self, order: Order, method: Method, parameters: &[V]) {
        let zero = self.variance.splat_like(0.0);
        let [ar, ma, seasonal_ar, seasonal_ma] = order.parameter_ranges();
        self.factors.copy_from_slice(parameters);
        for part in [&ar, &seasonal_ar] {
            partials_to_coefficients(&mut self.factors[part.clone()]);
        }
        self.ar.fill(zero);
        self.ma.fill(zero);
        self.change.fill(zero);
        multiply_seasonal(&self.factors[ar], &self.factors[seasonal_ar], order.period, -1.0, &mut self.ar);
        multiply_seasonal(&parameters[ma], &parameters[seasonal_ma], order.period, 1.0, &mut self.ma);
        if method == Method::ConditionalSumOfSquares {
            self.gain.copy_from_slice(&self.ma);
            self.variance = zero.splat_like(1.0);
            return;
        }
        let (ar, ma) = (&self.ar[..order.ar_lags()], &self.ma[..order.ma_lags()]);
        if order.seasonal_p == 0 {
            self.partials.copy_from_slice(&parameters[..ar.len()]);
        } else {
            self.partials.copy_from_slice(ar);
            coefficients_to_partials(&mut self.partials);
        }
        compute_ar_covariances(&mut self.partials, &mut self.ar_covariances);
        self.variance =
            compute_stationary_state(ar, ma, &self.ar_covariances, &mut self.gain, &mut self.change);
    }
}

/// Fills `covariances` with the autocovariances of an AR process from lag 0, by the Levinson recursion, which
/// converts its `partials` to coefficients.
#[inline(always)]
fn compute_ar_covariances<V: Real>(partials: &mut [V], covariances: &mut [V]) {
    let one = covariances[0].splat_like(1.0);
    let mut innovation_fraction = one;
    for &partial in partials.iter() {
        innovation_fraction *= (one - partial) * (one + partial);
    }
    covariances[0] = one / innovation_fraction;
    for lag in 1..covariances.len() {
        if lag <= partials.len() {
            step_up(partials, lag - 1);
        }
        let mut value = one.splat_like(0.0);
        for j in 0..lag.min(partials.len()) {
            value += partials[j] * covariances[lag - 1 - j];
        }
        covariances[lag] = value;
    }
}

/// Writes the initial `gain` and the zeroed `change`, and returns the variance of the process.
#[inline(always)]
fn compute_stationary_state<V: Real>(
    ar: &[V],
    ma: &[V],
    ar_covariances: &[V],
    gain: &mut [V],
    change: &mut [V],
) -> V {
    // The process is its AR part passed through the MA filter, so the two autocovariances convolve.
    let mut variance = ar_covariances[0].splat_like(0.0);
    for shift in 0..ma.len() + 1 {
        let mut weight = if shift == 0 { variance.splat_like(1.0) } else { ma[shift - 1] };
        for j in shift..ma.len() {
            weight += ma[j] * ma[j - shift];
        }
        if shift == 0 {
            weight = weight * 0.5;
        }
        variance += weight * ar_covariances[shift] * 2.0;
        if !ar.is_empty() {
            for lag in 1..change.len() + 1 {
                change[lag - 1] +=
                    weight * (ar_covariances[lag + shift] + ar_covariances[lag.abs_diff(shift)]);
            }
        } else if shift > 0 {
            // White noise has one autocovariance, so the convolution is a copy.
            change[shift - 1] = weight;
        }
    }
    for i in (0..change.len()).rev() {
        let mut value = change[i];
        for j in 0..i.min(ar.len()) {
            value -= ar[j] * change[i - 1 - j];
        }
        change[i] = value;
        gain[i] = if i < ar.len() { value - ar[i] * variance } else { value };
    }
    variance
}

/// Writes the product of a non-seasonal and a seasonal polynomial to the zeroed `product`. `sign` is the sign
/// of their terms.
#[inline(always)]
fn multiply_seasonal<V: Real>(
    non_seasonal: &[V],
    seasonal: &[V],
    period: usize,
    sign: f64,
    product: &mut [V],
) {
    product[..non_seasonal.len()].copy_from_slice(non_seasonal);
    for (season, &factor) in (1..).zip(seasonal) {
        product[season * period - 1] += factor;
        for (term, &value) in product[season * period..].iter_mut().zip(non_seasonal) {
            *term += factor * value * sign;
        }
    }
}
