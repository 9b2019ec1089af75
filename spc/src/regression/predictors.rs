//! The nonlinear and lagged terms of a regression, computed from a stream in real time.

use crate::error::{Error, Result, check_length, check_no_infinity};
use crate::{FirstOrderLag, Moments, quantile};

/// The ratio of successive time constants. Two neighbours interpolate any lag between them.
const LAG_RATIO: f64 = 3.0;
const MAX_LAG_COUNT: i32 = 7;
/// The baseline's length over the longest time constant, so that it covers that lag's transient many times.
const MIN_LAGS_PER_BASELINE: usize = 8;
/// An interval is a pause beyond this multiple of the baseline's 95th percentile.
const PAUSE_FACTOR: f64 = 4.0;
/// Quantiles are estimated from at most this many evenly spaced values.
const MAX_SAMPLE_LENGTH: usize = 16_384;

/// The terms of a regression on some inputs, and their state after the latest row.
///
/// An *immediate* input, such as a load, offers its square, its cube and its product with the first lagging input.
/// A *lagging* input, such as a temperature, offers its square and a bank of first-order lags. Pass the columns from
/// [`advance`](Self::advance) to [`select_columns`](crate::select_columns), and keep the `terms` that it selects.
/// Times are in units of the baseline's mean interval.
///
/// ```
/// let air: Vec<f64> = (0..80).map(|hour| (f64::from(hour) / 4.0).sin()).collect();
/// let mut predictors = spc::Predictors::new(&[&air], 0, &[])?;
/// let block = predictors.advance(&[&air], &[f64::NAN; 80])?;
/// assert_eq!(block.columns.len(), 5); // the input, its square, and lags of 10, 3.3 and 1.1 rows
/// # Ok::<(), spc::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Predictors {
    /// The baseline's mean interval on the caller's axis; `None` if it had no times.
    pub interval: Option<f64>,
    /// A longer interval is a pause.
    pub max_interval: f64,
    /// The latest row's time on the caller's axis.
    pub last_time: Option<f64>,
    /// The sum of the intervals so far.
    pub elapsed: f64,
    /// The number of immediate inputs.
    pub immediate_count: usize,
    /// The immediate inputs, then the lagging ones.
    pub inputs: Vec<PredictorInput>,
    /// The first power of each input, in order, then any other terms.
    pub terms: Vec<Term>,
}

/// An input of [`Predictors`]. Terms use it standardised by `centre` and `scale`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct PredictorInput {
    /// The baseline's winsorised mean.
    pub centre: f64,
    /// Its winsorised standard deviation, or 1 if that is 0.
    pub scale: f64,
    /// The standardised 0.2% quantile of the baseline.
    pub low: f64,
    /// The standardised 99.8% quantile.
    pub high: f64,
    /// The latest value.
    pub held_value: f64,
    /// The number of gaps that it has replaced.
    pub held_rows: usize,
    /// The most that it may replace: 0 for an immediate input, else 4 times the baseline's longest gap and at least 16.
    pub max_held_rows: usize,
}

/// A term of [`Predictors`]. Each `usize` is the index of an input.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
pub enum Term {
    /// A power from 1 to 3, continued along its tangent outside the baseline's range.
    Power(usize, i32),
    /// The product of two inputs.
    Product(usize, usize),
    /// A lagged input, and the fraction of its history that fell in pauses.
    Lag(usize, FirstOrderLag, f64),
}

/// The terms' values in some rows, from [`Predictors::advance`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct PredictorBlock {
    /// One column per term.
    pub columns: Vec<Vec<f64>>,
    /// For each term, the mean fraction of its history that fell in pauses.
    pub unobserved: Vec<f64>,
    /// The rows' mean of [`Predictors::elapsed`].
    pub time: f64,
}

/// Returns the quantile of an evenly spaced sample of `values`; `None` if they are all NaN.
fn estimate_quantile(values: &[f64], probability: f64) -> Option<f64> {
    let sample: Vec<f64> = values.iter().copied().step_by(values.len() / MAX_SAMPLE_LENGTH + 1).collect();
    quantile(&sample, probability).ok()
}

impl Predictors {
    /// Creates every candidate term, in its state before the first row of the baseline's `inputs`.
    ///
    /// The first `immediate_count` inputs are immediate. `times` is empty for evenly spaced rows. NaN is a gap.
    ///
    /// # Errors
    /// If `immediate_count` exceeds the number of inputs, or a value is infinite.
    pub fn new(inputs: &[&[f64]], immediate_count: usize, times: &[f64]) -> Result<Self> {
        inputs.iter().chain([&times]).try_for_each(|column| check_no_infinity("value", column))?;
        let steps: Vec<f64> = times.array_windows().map(|[a, b]| b - a).filter(|&step| step >= 0.0).collect();
        let interval = Moments::of(&steps).mean().ok().filter(|&mean| mean > 0.0);
        let long_step = estimate_quantile(&steps, 0.95).zip(interval).map_or(1.0, |(step, mean)| step / mean);
        let mut predictors = Self {
            interval,
            max_interval: PAUSE_FACTOR * long_step.max(1.0),
            last_time: None,
            elapsed: 0.0,
            immediate_count,
            inputs: Vec::from_fn(inputs.len(), |index| {
                PredictorInput::new(inputs[index], index >= immediate_count)
            }),
            terms: Vec::from_fn(inputs.len(), |index| Term::Power(index, 1)),
        };
        for (index, (column, input)) in inputs.iter().zip(&predictors.inputs).enumerate() {
            let terms = &mut predictors.terms;
            terms.push(Term::Power(index, 2));
            if index < immediate_count {
                terms.push(Term::Power(index, 3));
                terms.extend(
                    (immediate_count < inputs.len()).then_some(Term::Product(index, immediate_count)),
                );
                continue;
            }
            let longest = (column.len() / MIN_LAGS_PER_BASELINE) as f64;
            let time_constants = (0..MAX_LAG_COUNT).map(|step| longest / LAG_RATIO.powi(step));
            for time_constant in time_constants.take_while(|&time_constant| time_constant >= 0.5) {
                let start =
                    estimate_quantile(&column[..=time_constant as usize], 0.5).unwrap_or(input.centre);
                terms.push(Term::Lag(
                    index,
                    FirstOrderLag::new(time_constant, input.standardise(start))?,
                    0.0,
                ));
            }
        }
        predictors.validate()?;
        Ok(predictors)
    }

    /// Advances the state over some rows, given as one column per input, and returns the terms' values.
    ///
    /// A row whose time is NaN, or earlier than the previous row's, follows it by the mean interval.
    ///
    /// # Errors
    /// If the columns differ from the inputs in number or from `times` in length, a value is infinite, or as for
    /// [`validate`](Self::validate).
    pub fn advance(&mut self, inputs: &[&[f64]], times: &[f64]) -> Result<PredictorBlock> {
        self.validate()?;
        check_length("inputs", self.inputs.len(), inputs.len())?;
        for column in inputs.iter().chain([&times]) {
            check_length("values in each column", times.len(), column.len())?;
            if column.iter().fold(false, |any, value| any | value.is_infinite()) {
                check_no_infinity("value", column)?;
            }
        }
        let (mut intervals, mut time_sum) = (Vec::with_capacity(times.len()), 0.0);
        let (interval, mut last_time) =
            (self.interval.unwrap_or(f64::NAN), self.last_time.unwrap_or(f64::NAN));
        for &time in times {
            let step = (time - last_time) / interval;
            let step = if step >= 0.0 { step } else { 1.0 };
            last_time = if time.is_nan() { last_time + interval } else { time };
            self.elapsed += step;
            time_sum += self.elapsed;
            intervals.push(step);
        }
        self.last_time = (!(last_time + interval).is_nan()).then_some(last_time);

        let inputs = self.inputs.iter_mut().zip(inputs);
        let mut columns: Vec<Vec<f64>> = inputs.map(|(input, column)| input.advance(column)).collect();
        let mut unobserved = vec![0.0; self.terms.len()];
        for (term, mean_fraction) in self.terms.iter_mut().zip(&mut unobserved).skip(columns.len()) {
            let column = match term {
                &mut Term::Power(index, power) => {
                    let PredictorInput { low, high, .. } = self.inputs[index];
                    let evaluate = |&x: &f64| {
                        let knot = x.max(low).min(high);
                        (if power == 2 { knot } else { knot * knot }) * (knot + f64::from(power) * (x - knot))
                    };
                    columns[index].iter().map(evaluate).collect()
                }
                Term::Product(a, b) => columns[*a].iter().zip(&columns[*b]).map(|(a, b)| a * b).collect(),
                Term::Lag(index, filter, fraction) => {
                    if *fraction > 1e-3 || intervals.iter().any(|&step| step > self.max_interval) {
                        for &step in &intervals {
                            let decay = (-step / filter.time_constant()).exp();
                            *fraction =
                                decay * *fraction + if step > self.max_interval { 1.0 - decay } else { 0.0 };
                            *mean_fraction += *fraction / times.len() as f64;
                        }
                    }
                    filter.filter(&intervals, &columns[*index])?
                }
            };
            columns.push(column);
        }
        Ok(PredictorBlock { columns, unobserved, time: time_sum / times.len().max(1) as f64 })
    }

    /// Checks the invariants of the public fields.
    ///
    /// # Errors
    /// If the terms do not start with each input's first power, an index or a power is out of range, or a scale,
    /// interval or time constant is not positive.
    pub fn validate(&self) -> Result<()> {
        let count = self.inputs.len();
        let is_valid_term = |(position, term): (usize, &Term)| match *term {
            _ if position < count => *term == Term::Power(position, 1),
            Term::Power(index, power) => index < count && (2..=3).contains(&power),
            Term::Product(a, b) => a.max(b) < count,
            Term::Lag(index, filter, _) => index < count && filter.time_constant() > 0.0,
        };
        let is_valid = (self.immediate_count..=self.terms.len()).contains(&count)
            && self.interval.is_none_or(|interval| interval > 0.0)
            && self.inputs.iter().all(|input| input.scale > 0.0)
            && self.terms.iter().enumerate().all(is_valid_term);
        is_valid.ok_or(Error::Unsupported { reason: "the predictors' terms do not match their inputs" })
    }
}

impl PredictorInput {
    fn new(column: &[f64], is_lagging: bool) -> Self {
        let [low, high] =
            [0.002, 0.998].map(|probability| estimate_quantile(column, probability).unwrap_or(0.0));
        let sample = column.iter().step_by(column.len() / MAX_SAMPLE_LENGTH + 1);
        let moments: Moments = sample.map(|value| value.clamp(low, high.max(low))).collect();
        let scale = moments.std_dev().ok().filter(|&scale| scale > 0.0).unwrap_or(1.0);
        let centre = moments.mean().unwrap_or(0.0);
        let longest_gap = || column.split(|value| !value.is_nan()).map(<[f64]>::len).max().unwrap_or(0);
        let max_held_rows = if is_lagging { (4 * longest_gap()).max(16) } else { 0 };
        let [low, high] = [low, high].map(|value| (value - centre) / scale);
        Self { centre, scale, low, high, held_value: centre, held_rows: max_held_rows, max_held_rows }
    }

    fn standardise(&self, value: f64) -> f64 {
        (value - self.centre) * self.scale.recip()
    }

    /// Returns `values` standardised, with short gaps filled.
    fn advance(&mut self, values: &[f64]) -> Vec<f64> {
        let mut standardised: Vec<f64> = values.iter().map(|&value| self.standardise(value)).collect();
        let filled_count = if self.max_held_rows > 0 { values.len() } else { 0 };
        for (target, &value) in standardised.iter_mut().zip(&values[..filled_count]) {
            if !value.is_nan() {
                (self.held_value, self.held_rows) = (value, 0);
            } else if self.held_rows < self.max_held_rows {
                self.held_rows += 1;
                *target = (self.held_value - self.centre) * self.scale.recip();
            }
        }
        standardised
    }
}
