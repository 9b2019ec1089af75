//! Tails and quantiles of the four sampling distributions of normal theory.

use crate::error::{Result, check_in_range, check_probability, require};
use crate::numeric::special::{
    beta_kernel, beta_tails, chi_squared_tails, ln_gamma_ratio, normal_density, normal_tail,
    normal_upper_quantile,
};
use crate::positive_root;

/// A sampling distribution, with its degrees of freedom, which start at 10⁻⁹ and need not be whole.
///
/// Each tail is computed on its own, so a probability of 10⁻¹⁰⁰ keeps its digits: at least five, where both
/// degrees of freedom of F are 10¹⁰. Bad arguments give an error, and no number of degrees of freedom makes a call slow.
///
/// ```
/// use spc::Distribution;
///
/// assert!((Distribution::StudentT(4.0).upper_quantile(0.025)? - 2.776445).abs() < 1e-6);
/// assert!((Distribution::StudentT(1e8).quantile(0.975)? - 1.959964).abs() < 1e-6);
/// # Ok::<(), spc::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Distribution {
    /// The standard normal.
    Normal,
    /// Student's t. Infinite degrees of freedom give the normal.
    StudentT(f64),
    /// Chi-squared, with up to 10¹² degrees of freedom.
    ChiSquared(f64),
    /// Fisher's F, with up to 10¹⁰ degrees of freedom in the numerator and in the denominator.
    F(f64, f64),
}

impl Distribution {
    /// `P(X <= x)`.
    ///
    /// # Errors
    /// If `x` is NaN or the degrees of freedom are out of range.
    pub fn cdf(self, x: f64) -> Result<f64> {
        Ok(self.validate()?.compute_tails(check_not_nan(x)?).0)
    }

    /// `P(X > x)`: a one-sided p-value.
    ///
    /// # Errors
    /// If `x` is NaN or the degrees of freedom are out of range.
    pub fn tail(self, x: f64) -> Result<f64> {
        Ok(self.validate()?.compute_tails(check_not_nan(x)?).1)
    }

    /// The probability density at `x`; for chi-squared and F it is 0 unless `x` is positive.
    ///
    /// # Errors
    /// If `x` is NaN or the degrees of freedom are out of range.
    pub fn density(self, x: f64) -> Result<f64> {
        check_not_nan(x)?;
        Ok(match self.validate()? {
            Self::Normal => normal_density(x),
            Self::StudentT(df) => {
                let ln_shape = ln_gamma_ratio(0.5 * df, 0.5) - 0.5 * (df + 1.0) * (x * x / df).ln_1p();
                ln_shape.exp() / (df * std::f64::consts::PI).sqrt()
            }
            _ if x <= 0.0 || x.is_infinite() => 0.0,
            Self::ChiSquared(df) => (0.5 * (df * (0.5 * x).ln() - x) - libm::lgamma(0.5 * df)).exp() / x,
            Self::F(numerator_df, denominator_df) => {
                beta_kernel(0.5 * numerator_df, 0.5 * denominator_df, x * numerator_df / denominator_df) / x
            }
        })
    }

    /// The `x` with `P(X <= x) = p`.
    ///
    /// # Errors
    /// Unless `0 < p < 1`, the degrees of freedom are in range and the result fits an `f64`.
    pub fn quantile(self, p: f64) -> Result<f64> {
        self.validate()?.invert(check_probability("probability", p)?, 1.0 - p)
    }

    /// The `x` with `P(X > x) = p`: a critical value. Exact where `1 - p` would round to 1.
    ///
    /// # Errors
    /// Unless `0 < p < 1`, the degrees of freedom are in range and the result fits an `f64`.
    pub fn upper_quantile(self, p: f64) -> Result<f64> {
        self.validate()?.invert(1.0 - p, check_probability("probability", p)?)
    }

    fn validate(self) -> Result<Self> {
        let check = |df: f64, max_df: f64, expected| {
            require((1e-9..=max_df).contains(&df), "degrees of freedom", df, expected)
        };
        match self {
            Self::Normal => return Ok(self),
            Self::StudentT(df) if df > 1e30 => return Ok(Self::Normal),
            Self::StudentT(df) => check(df, f64::INFINITY, "a number from 1e-9")?,
            Self::ChiSquared(df) => check(df, 1e12, "a number from 1e-9 to 1e12")?,
            Self::F(numerator_df, denominator_df) => {
                check(numerator_df, 1e10, "a number from 1e-9 to 1e10")?;
                check(denominator_df, 1e10, "a number from 1e-9 to 1e10")?
            }
        };
        Ok(self)
    }

    fn compute_tails(self, x: f64) -> (f64, f64) {
        let mirrored =
            |far_tail: f64| if x < 0.0 { (far_tail, 1.0 - far_tail) } else { (1.0 - far_tail, far_tail) };
        match self {
            Self::Normal => mirrored(normal_tail(x.abs())),
            Self::StudentT(df) => mirrored(compute_t_tail(df, x.abs())),
            Self::ChiSquared(df) => chi_squared_tails(df, x),
            Self::F(numerator_df, denominator_df) => compute_beta_tails(
                0.5 * numerator_df,
                0.5 * denominator_df,
                [x.max(0.0), numerator_df / denominator_df],
            ),
        }
    }

    /// The point with these two tails, solved from the smaller, which has all its digits.
    fn invert(self, lower: f64, upper: f64) -> Result<f64> {
        let smaller_tail = lower.min(upper);
        let z = normal_upper_quantile(smaller_tail).copysign(lower - upper);
        let solve = |guess: f64, from_below: bool| {
            positive_root(guess, 4e-15, |x| {
                let (below, above) = self.compute_tails(x);
                Ok(if from_below { (below / smaller_tail).ln() } else { (smaller_tail / above).ln() })
            })
        };
        check_in_range(
            "the quantile",
            match self {
                Self::Normal => z,
                Self::StudentT(df) if z == 0.0 || df > 100.0 * (z * z + 3.0) => approximate_t_quantile(df, z),
                Self::StudentT(df) if df > 3.0 * (z * z + 3.0) && smaller_tail > 1e-100 => {
                    // The expansion still has five digits, which one second-order step makes fifteen.
                    let t = approximate_t_quantile(df, z.abs());
                    let step = (compute_t_tail(df, t) - smaller_tail) / self.density(t)?;
                    (t + step * (1.0 + step * t * (df + 1.0) / (2.0 * (t * t + df)))).copysign(z)
                }
                Self::StudentT(df) => {
                    let guess =
                        (df * (z * z * (df - 1.5).max(0.5) / (df - 1.0).max(1.0).powi(2)).exp_m1()).sqrt();
                    solve(guess, false)?.copysign(z)
                }
                Self::ChiSquared(df) => {
                    let variance = 2.0 / (9.0 * df);
                    let guess = df * (1.0 - variance + z * variance.sqrt()).max(0.05).powi(3);
                    refine_chi_squared_quantile(df, guess, lower, upper)
                        .map_or_else(|| solve(guess, lower < upper), Ok)?
                }
                Self::F(numerator_df, denominator_df) => {
                    solve((z * (2.0 / numerator_df + 2.0 / denominator_df).sqrt()).exp(), lower < upper)?
                }
            },
        )
    }
}

/// Applies Halley's method to the estimate `x` of the point with tails `lower` and `upper`. Returns `None` if `x` is
/// too far from that point, or `df` is too large for an accurate density.
fn refine_chi_squared_quantile(df: f64, mut x: f64, lower: f64, upper: f64) -> Option<f64> {
    let log_normaliser = (df <= 1e4).then(|| libm::lgamma(0.5 * df))?;
    for _ in 0..5 {
        let (below, above) = chi_squared_tails(df, x);
        let density = (0.5 * (df * (0.5 * x).ln() - x) - log_normaliser).exp() / x;
        let step = if lower < upper { lower - below } else { above - upper } / density;
        let log_slope = (0.5 * df - 1.0) / x - 0.5;
        // The step relative to the distance over which the density changes; its cube bounds the remaining error.
        let relative_step = step.abs() * (log_slope.abs() + (1.0 + df).sqrt() / x);
        (relative_step < 0.9 && density > 1e-280).then_some(())?;
        x += step / (1.0 + 0.5 * step * log_slope);
        if relative_step < 2e-5 {
            return Some(x);
        }
    }
    None
}

fn check_not_nan(x: f64) -> Result<f64> {
    require(!x.is_nan(), "x", x, "a number")
}

/// As [`beta_tails`], where the odds are the product of `factors`, which may overflow or underflow. That far out, the
/// smaller tail is a power of the odds.
fn compute_beta_tails<const N: usize>(a: f64, b: f64, factors: [f64; N]) -> (f64, f64) {
    const MAX_ODDS: f64 = 1e280;
    let odds: f64 = factors.iter().product();
    if (MAX_ODDS.recip()..=MAX_ODDS).contains(&odds) {
        return beta_tails(a, b, odds);
    }
    let log_odds: f64 = factors.iter().map(|factor| factor.ln()).sum();
    let extrapolate = |(far, near): (f64, f64), power: f64| {
        let change = -power * (log_odds.abs() - MAX_ODDS.ln());
        (far * change.exp(), near - far * change.exp_m1())
    };
    if log_odds < 0.0 {
        return extrapolate(beta_tails(a, b, MAX_ODDS.recip()), a);
    }
    let (upper, lower) = extrapolate(beta_tails(b, a, MAX_ODDS.recip()), b);
    (lower, upper)
}

/// `P(T > t)` for `t >= 0`.
fn compute_t_tail(df: f64, t: f64) -> f64 {
    if df < 1e5 {
        return 0.5 * compute_beta_tails(0.5, 0.5 * df, [t, t, df.recip()]).1;
    }
    // Hill's normalising transformation (1970); the tail has underflowed long before the cap.
    let y = ((df - 0.5) * (t * t / df).ln_1p()).min(1e4);
    let b = 48.0 * (df - 0.5).powi(2);
    let second_order = (((0.4 * y + 3.3) * y + 24.0) * y + 85.5) / b;
    normal_tail(y.sqrt() * (1.0 + (y + 3.0 - second_order) / b))
}

/// The Cornish-Fisher expansion of a t quantile (Abramowitz and Stegun 26.7.5).
fn approximate_t_quantile(df: f64, z: f64) -> f64 {
    let y = z * z;
    let terms = [
        (y + 1.0) / 4.0,
        ((5.0 * y + 16.0) * y + 3.0) / 96.0,
        (((3.0 * y + 19.0) * y + 17.0) * y - 15.0) / 384.0,
        ((((79.0 * y + 776.0) * y + 1482.0) * y - 1920.0) * y - 945.0) / 92160.0,
    ];
    z * (1.0 + terms.iter().rev().fold(0.0, |sum, term| (sum + term) / df))
}
