//! The Kalman filter on undifferenced values: for gaps, for forecasts and for new observations.

use crate::arima::likelihood::arma::Arma;
use crate::arima::model::method::Method;
use crate::arima::model::order::Order;
use crate::numeric::linear_algebra::dot_long;
use crate::numeric::simd::{Real, resize_buffer};

/// The relative excess of the state's variance over its limit below which the gain is constant to rounding.
const STEADY_STATE_TOLERANCE: f64 = 1e-15;

/// Harvey's state-space form, with the differences folded into the AR polynomial.
#[derive(Clone, Debug)]
pub(crate) struct Kalman<V> {
    /// `1, -φ₁, -φ₂, …` of the stationary part alone.
    stationary: Vec<V>,
    ar: Vec<V>,
    /// `1, θ₁, θ₂, …`
    noise_loadings: Vec<V>,
    /// The upper triangle of the state's covariance, with an extra row and column of zeros.
    covariance: Vec<V>,
    state: Vec<V>,
    gain: Vec<V>,
    first_row: Vec<V>,
    /// Whether the covariance and the gain have converged since the last gap.
    is_steady: bool,
    /// The prediction errors of the last row that was not a gap.
    pub errors: Vec<V>,
}

impl<V: Real> Kalman<V> {
    /// Creates a filter of `width` columns with a zero state, and the state covariance of `arma` for the
    /// differenced series.
    #[inline(always)]
    pub fn new(arma: &Arma<V>, differencing: &[f64], width: usize) -> Self {
        arma.variance.call_outlined(
            #[inline(always)]
            || Self::new_inline(arma, differencing, width),
        )
    }

    #[inline(always)]
    fn new_inline(arma: &Arma<V>, differencing: &[f64], width: usize) -> Self {
        let (zero, one, lags) = (arma.variance.splat_like(0.0), arma.variance.splat_like(1.0), arma.ar.len());
        let degree = arma.ar_lags();
        let size = (degree + differencing.len()).max(lags + 1);
        let (mut stationary, mut ar, mut noise_loadings) =
            (allocate(degree + 1, zero), allocate(size, zero), allocate(size, zero));
        (stationary[0], noise_loadings[0]) = (one, one);
        noise_loadings[1..=lags].copy_from_slice(&arma.ma);
        for i in 0..degree {
            (stationary[i + 1], ar[i]) = (-arma.ar[i], arma.ar[i]);
        }
        add_convolution(&mut ar, &stationary, differencing);

        // Equating one Chandrasekhar step with one Kalman step gives a backward recursion along each
        // diagonal.
        let (stride, inverse) = (size + 1, one / arma.variance);
        let mut covariance = allocate(stride * stride, zero);
        for i in (0..lags + 1).rev() {
            for j in i..lags + 1 {
                let mut value = covariance[(i + 1) * stride + j + 1] + noise_loadings[i] * noise_loadings[j];
                if j < lags {
                    value += (arma.change[i] * arma.change[j] - arma.gain[i] * arma.gain[j]) * inverse;
                }
                covariance[i * stride + j] = value;
            }
        }
        let (state, errors) = (allocate(width * size, zero), allocate(width, zero));
        Self {
            stationary,
            ar,
            noise_loadings,
            covariance,
            state,
            gain: allocate(size, zero),
            first_row: allocate(size, zero),
            is_steady: false,
            errors,
        }
    }

    /// The variance of the next prediction error.
    #[inline(always)]
    pub fn variance(&self) -> V {
        self.covariance[0]
    }

    /// Filters one `row`, whose last value is NaN at a gap. `diffuse_gain` is given for an observation of the
    /// diffuse initialisation.
    #[inline(always)]
    pub fn step_inline(&mut self, row: &[f64], diffuse_gain: Option<&[f64]>) {
        let (size, is_gap) = (self.ar.len(), row[row.len() - 1].is_nan());
        let is_regular = !is_gap && diffuse_gain.is_none();
        if !(is_regular && self.is_steady) {
            self.is_steady = is_regular && self.has_converged();
            self.update_covariance(is_gap, diffuse_gain);
        }
        for (column, &value) in row.iter().enumerate() {
            // With a gain of `-ar`, a gap is equivalent to an observation of zero.
            let (state, value) = (&mut self.state[column * size..][..size], if is_gap { 0.0 } else { value });
            let error = state[0].splat_like(value) - state[0];
            advance_state(state, &self.ar, &self.gain, value, error);
            self.errors[column] = error;
        }
    }

    /// Whether the state's covariance is that of the next innovation alone. The excess is positive
    /// semidefinite, so its trace bounds every entry.
    #[inline(always)]
    fn has_converged(&self) -> bool {
        if self.variance().any_exceeds(1.0 + STEADY_STATE_TOLERANCE) {
            return false;
        }
        let mut excess = self.variance().splat_like(0.0);
        for (i, &loading) in self.noise_loadings.iter().enumerate() {
            excess +=
                self.covariance[i * (self.ar.len() + 2)] - loading * loading * (1.0 + STEADY_STATE_TOLERANCE);
        }
        !excess.any_exceeds(0.0)
    }

    /// Computes this step's gain, and the next step's covariance.
    #[inline(always)]
    fn update_covariance(&mut self, is_gap: bool, diffuse_gain: Option<&[f64]>) {
        let (size, variance) = (self.ar.len(), self.variance());
        let inverse = variance.splat_like(1.0) / variance;
        for i in 0..size {
            self.first_row[i] = self.covariance[i + 1];
            self.gain[i] = if is_gap { -self.ar[i] } else { self.first_row[i] * inverse };
        }
        if let (false, Some(diffuse)) = (is_gap, diffuse_gain) {
            self.gain.fill(variance.splat_like(0.0));
            add_convolution(&mut self.gain, &self.stationary, diffuse);
            self.gain.copy_within(1.., 0);
            self.gain[size - 1] = variance.splat_like(0.0);
        }
        for i in 0..size {
            let (row, next_row) = self.covariance[i * (size + 2)..].split_at_mut(size + 2);
            let (row, next_row) = (&mut row[..size - i], &next_row[..size - i]);
            let (noise_loadings, gain, first_row) =
                (&self.noise_loadings[i..size], &self.gain[i..size], &self.first_row[i..size]);
            let excess = gain[0] * variance - first_row[0];
            for j in 0..size - i {
                row[j] = next_row[j] + noise_loadings[0] * noise_loadings[j] + excess * gain[j]
                    - gain[0] * first_row[j];
            }
        }
    }
}

impl Kalman<f64> {
    /// [`step_inline`](Self::step_inline), compiled once for all scalar callers.
    #[inline(never)]
    pub fn step(&mut self, row: &[f64], diffuse_gain: Option<&[f64]>) {
        self.step_inline(row, diffuse_gain);
    }

    /// Creates the filter of a series that `differencing` reduces to zero, with an identity initial
    /// covariance.
    pub fn for_diffuse_start(differencing: &[f64]) -> Self {
        let mut filter = Self::for_white_noise(differencing, 1);
        filter.noise_loadings.fill(0.0);
        for i in 0..differencing.len() {
            filter.covariance[i * (filter.ar.len() + 2)] = 1.0;
        }
        filter
    }

    /// Creates the filter of a series that `differencing` reduces to white noise.
    pub fn for_white_noise(differencing: &[f64], width: usize) -> Self {
        let mut arma = Arma::new(0.0);
        arma.set_parameters(Order::WHITE_NOISE, Method::ConditionalSumOfSquares, &[]);
        Self::new(&arma, differencing, width)
    }

    /// Sets the state from the `state` of the differenced series and the preceding undifferenced `levels`.
    pub fn resume(&mut self, state: &[f64], differencing: &[f64], levels: &[f64]) {
        let level_terms: Vec<f64> = (0..differencing.len())
            .map(|i| {
                differencing[i..].iter().zip(levels.iter().rev()).map(|(weight, level)| weight * level).sum()
            })
            .collect();
        self.state[..state.len()].copy_from_slice(state);
        add_convolution(&mut self.state, &self.stationary, &level_terms);
    }

    /// Returns the mean and the variance of each of the next `steps` values.
    ///
    /// State `j` enters the value `j` steps ahead, so a value is the state's convolution with the impulse
    /// response of the AR polynomial, plus that of the later innovations.
    pub fn forecast(&self, steps: usize) -> (Vec<f64>, Vec<f64>) {
        let mut ar_indices = Vec::new();
        ar_indices.extend((0..self.ar.len()).filter(|&index| self.ar[index] != 0.0));
        let apply_ar_filter = |input: &[f64]| {
            let mut output = input.to_vec();
            resize_buffer(&mut output, steps, 0.0);
            for step in 1..steps {
                for &index in ar_indices.iter().take_while(|&&index| index < step) {
                    output[step] += self.ar[index] * output[step - 1 - index];
                }
            }
            output
        };
        let (mut variances, has_converged) = (apply_ar_filter(&self.noise_loadings), self.has_converged());
        let mut reversed_response = if has_converged { Vec::new() } else { apply_ar_filter(&[1.0]) };
        reversed_response.reverse();
        let mut innovation_variance = 0.0;
        for (step, variance) in variances.iter_mut().enumerate() {
            let squared_weight = *variance * *variance;
            let state_variance = if has_converged {
                squared_weight
            } else {
                self.compute_quadratic_form(&reversed_response[steps - 1 - step..])
            };
            *variance = state_variance + innovation_variance;
            innovation_variance += squared_weight;
        }
        (apply_ar_filter(&self.state), variances)
    }

    /// Returns the variance of the dot product of the state with `weights`.
    fn compute_quadratic_form(&self, weights: &[f64]) -> f64 {
        let (size, mut sum) = (self.ar.len(), 0.0);
        for (i, &weight) in weights.iter().take(size).enumerate() {
            let row = &self.covariance[i * (size + 2)..][..size - i];
            sum += weight * (weight * row[0] + 2.0 * dot_long(&row[1..], &weights[i + 1..]));
        }
        sum
    }

    /// Returns the number of steps that take a few seconds. Each step reads the whole covariance matrix.
    pub fn max_forecast_steps(&self) -> usize {
        usize::try_from(20_000_000_000 / self.covariance.len() as u64).unwrap_or(usize::MAX)
    }

    /// The AR coefficients, including the differences. There is one per state.
    pub fn ar(&self) -> &[f64] {
        &self.ar
    }

    /// The gain of the last step.
    pub fn gain(&self) -> &[f64] {
        &self.gain
    }

    pub fn prediction(&self) -> f64 {
        self.state[0]
    }

    /// The covariance of the first `len` states with the next value.
    pub fn covariances(&self, len: usize) -> &[f64] {
        &self.covariance[..len]
    }

    pub fn total_variance(&self) -> f64 {
        self.covariance.iter().step_by(self.ar.len() + 2).sum()
    }
}

#[inline(always)]
fn allocate<V: Copy>(len: usize, value: V) -> Vec<V> {
    let mut values = Vec::new();
    resize_buffer(&mut values, len, value);
    values
}

/// Advances `state` by one step, given the observed `value` and its prediction `error`.
#[inline(always)]
pub(crate) fn advance_state<V: Real>(state: &mut [V], ar: &[V], gain: &[V], value: f64, error: V) {
    let (len, ar, gain) = (state.len(), &ar[..state.len()], &gain[..state.len()]);
    for i in 1..len {
        state[i - 1] = state[i] + ar[i - 1] * value + gain[i - 1] * error;
    }
    state[len - 1] = ar[len - 1] * value + gain[len - 1] * error;
}

/// Adds the convolution of `a` and `b` to `sum`.
#[inline(always)]
fn add_convolution<V: Real>(sum: &mut [V], a: &[V], b: &[f64]) {
    for (shift, &factor) in b.iter().enumerate() {
        for (term, &value) in sum[shift..].iter_mut().zip(a) {
            *term += value * factor;
        }
    }
}
