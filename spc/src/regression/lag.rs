//! A first-order lag at uneven times.

use crate::error::{Result, check_finite, check_length, check_positive, require};

/// A first-order low-pass filter in continuous time, such as a wall's temperature behind the air's.
///
/// Its outputs at a few time constants are the lagged terms of a regression. It is exact for an input that is
/// linear between samples, so the intervals may be uneven. NaN is a gap, across which the last input holds.
///
/// ```
/// let mut wall = spc::FirstOrderLag::new(2.0, 0.0)?;
/// let outputs = wall.filter(&[0.0, 2.0], &[10.0, 10.0])?;
/// assert!((outputs[1] - 10.0 * (1.0 - (-1.0_f64).exp())).abs() < 1e-12);
/// # Ok::<(), spc::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct FirstOrderLag {
    time_constant: f64,
    input: f64,
    output: f64,
}

impl FirstOrderLag {
    /// Creates a filter at equilibrium with `initial_value`.
    ///
    /// # Errors
    /// If `time_constant` is not positive or `initial_value` is not finite.
    pub fn new(time_constant: f64, initial_value: f64) -> Result<Self> {
        let value = check_finite("initial_value", initial_value)?;
        Ok(Self {
            time_constant: check_positive("time_constant", time_constant)?,
            input: value,
            output: value,
        })
    }

    /// The time in which the output covers 63% of a step.
    pub fn time_constant(&self) -> f64 {
        self.time_constant
    }

    /// Returns the output at each of `inputs`, where `intervals` holds the time since the previous input.
    ///
    /// # Errors
    /// If the lengths differ, an interval is negative or not finite, or an input is infinite. The state is then unchanged.
    pub fn filter(&mut self, intervals: &[f64], inputs: &[f64]) -> Result<Vec<f64>> {
        check_length("intervals", inputs.len(), intervals.len())?;
        let Self { time_constant, mut input, mut output } = *self;
        let (mut cached_interval, mut decay, mut mean_decay) = (0.0, 1.0, 1.0);
        let mut outputs = Vec::with_capacity(inputs.len());
        for (&interval, &value) in intervals.iter().zip(inputs) {
            if interval != cached_interval {
                require(
                    (0.0..f64::INFINITY).contains(&interval),
                    "interval",
                    interval,
                    "a finite number from 0 up",
                )?;
                let ratio = interval / time_constant;
                let rise = -(-ratio).exp_m1();
                (cached_interval, decay, mean_decay) =
                    (interval, 1.0 - rise, if ratio > 0.0 { rise / ratio } else { 1.0 });
            }
            let next = if value.is_nan() { input } else { value };
            output = decay * output + (next - decay * input - mean_decay * (next - input));
            input = next;
            outputs.push(output);
        }
        (self.output, self.input) = (check_finite("the filter's output", output)?, input);
        Ok(outputs)
    }
}
