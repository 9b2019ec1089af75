//! Subset models, in which some AR or MA coefficients are fixed at zero.

use crate::arima::model::order::Order;
use crate::error::{Result, require};
use crate::numeric::lag_polynomial::{convert_from_partials, convert_to_partials};

/// The non-seasonal lags whose coefficients are zero: bit `k` stands for lag `k`. Bit 0 records that the
/// caller listed lag 0, which [`validate`](Self::validate) rejects.
///
/// The optimiser sees only the *free* parameters. A zero coefficient is not a zero partial autocorrelation,
/// so an AR part with excluded lags is optimised in its coefficients.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct ExcludedLags {
    pub ar: u64,
    pub ma: u64,
}

/// Returns the longest of `lags`, and the mask of the shorter lags that are absent.
pub(crate) fn build_exclusion_mask(lags: &[usize]) -> (usize, u64) {
    let max_lag = lags.iter().copied().max().unwrap_or(0);
    let absent = (1..max_lag.min(u64::BITS as usize)).filter(|lag| !lags.contains(lag));
    (max_lag, absent.fold(u64::from(lags.contains(&0)), |mask, lag| mask | 1 << lag))
}

impl ExcludedLags {
    #[inline]
    pub fn is_empty(self) -> bool {
        self == Self::default()
    }

    pub fn count(self) -> usize {
        (self.ar.count_ones() + self.ma.count_ones()) as usize
    }

    /// Checks the masks against an `order` that is itself valid.
    pub fn validate(self, order: Order) -> Result<()> {
        for (name, mask, max_lag) in [("an AR lag", self.ar, order.p), ("an MA lag", self.ma, order.q)] {
            require(mask & 1 == 0, name, 0.0, "at least 1")?;
            let is_within_order = mask.unbounded_shr(max_lag as u32) == 0;
            require(is_within_order, name, f64::from(mask.max(1).ilog2()), "below the order")?;
        }
        Ok(())
    }

    /// Whether the parameter at `index`, in the layout of [`Order::parameter_ranges`], is fixed at zero.
    pub fn contains(self, order: Order, index: usize) -> bool {
        let (mask, lag) = if index < order.p { (self.ar, index + 1) } else { (self.ma, index + 1 - order.p) };
        mask.unbounded_shr(lag as u32) & 1 == 1
    }

    /// Returns the indices of the free parameters among all parameters.
    pub fn free_indices(self, order: Order) -> impl Iterator<Item = usize> {
        (0..order.terms()).filter(move |&index| !self.contains(order, index))
    }

    /// Converts the `free` parameters to all parameters.
    pub fn expand(self, order: Order, free: &[f64]) -> Vec<f64> {
        let mut parameters = vec![0.0; order.terms()];
        self.free_indices(order).zip(free).for_each(|(index, &value)| parameters[index] = value);
        if self.ar != 0 {
            convert_to_partials(&mut parameters[..order.p]);
        }
        parameters
    }

    /// Converts all `parameters` to the free ones, discarding the excluded coefficients.
    pub fn restrict(self, order: Order, parameters: &[f64]) -> Vec<f64> {
        let mut parameters = parameters.to_vec();
        if self.ar != 0 {
            convert_from_partials(&mut parameters[..order.p]);
        }
        self.free_indices(order).map(|index| parameters[index]).collect()
    }
}
