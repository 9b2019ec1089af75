//! The fitted model.

use spc::{
    AlphaSpending, Distribution, DriftChart, FactorModel, Loading, Predictors, Projection, SensorProfile,
    SlopeChart, SlopeSums, Term,
};

use crate::stored_keys::store_keys;
use crate::strain::error::{Error, Result};
use crate::strain::input::Series;
use crate::strain::parameters::{
    ALPHA_RANGE, BLOCK_GROWTH, BLOCK_ROWS, CLEARING_FRACTIONS, GAIN_STABILITY, LARGE_LEVEL_CHANGE,
    MIN_BLOCK_COUNT, MIN_DRIFT_DURATION,
};
use crate::strain::result::{Fault, Quantity, Reason};

/// The number of earlier blocks that a jump is measured against.
pub(crate) const ANCHOR_COUNT: usize = 4;

/// A healthy baseline: all that is needed to evaluate later readings.
#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    pub(crate) alpha: f64,
    pub(crate) baseline_rows: usize,
    pub(crate) block_rows: usize,
    /// The terms of the loads (immediate) and temperatures (lagging), in their state after the baseline's last row.
    pub(crate) design: Predictors,
    /// The residuals' AR(1) coefficient.
    pub(crate) autocorrelation: f64,
    /// The standard deviation of each factor that the gauges share from row to row.
    pub(crate) factor_scales: Vec<f64>,
    /// The number of factors that their block means share.
    pub(crate) level_factor_count: usize,
    /// The baseline's last blocks, oldest first.
    pub(crate) anchors: Vec<LevelSample>,
    pub(crate) gauges: Vec<GaugeModel>,
}

/// One gauge's regression and charts.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct GaugeModel {
    pub fault: Option<Fault>,
    pub values: SensorProfile,
    pub intercept: f64,
    /// One per term.
    pub coefficients: Vec<f64>,
    /// Their row-major covariance, in units of `noise` squared.
    pub covariance: Vec<f64>,
    pub loading: Loading,
    /// The standard deviation of one row's residual.
    pub noise: f64,
    /// The same after prewhitening.
    pub innovation: f64,
    pub gain: Option<SlopeChart>,
    /// The largest sum of squares of the response in a baseline block. No later block has more weight.
    pub max_block_squares: f64,
    /// The gain chart clears this gauge, so that its zero is free to drift.
    pub watches_gain: bool,
    /// It responds to passing loads that the regression does not predict.
    pub has_unknown_load: bool,
    pub level: Option<LevelModel>,
}

/// The chart of a gauge's block means.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct LevelModel {
    pub loading: Loading,
    /// Of the gauge's own noise, which excludes the factors' estimation error.
    pub chart: DriftChart,
    pub freedom: f64,
    /// The estimation variance of each entry of `loading.mix`.
    pub loading_variance: f64,
    /// Changes of level are divided by this to compare them between gauges, whatever their units.
    pub scale: f64,
}

/// The means of one block.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct LevelSample {
    pub time: f64,
    pub terms: Vec<f64>,
    /// Each gauge's reading less its intercept and terms.
    pub levels: Series,
    /// The variance that missing rows and unobserved temperatures add to each level.
    pub extra_variances: Vec<f64>,
    /// The variance of each gauge's residuals in excess of the baseline's.
    pub excess_scatter: Vec<f64>,
}
store_keys!(LevelSample => time, terms, levels, extra_variances, excess_scatter);

impl LevelSample {
    pub(in crate::strain) fn is_valid(&self, model: &Model) -> bool {
        self.terms.len() == model.design.terms.len()
            && [self.levels.0.len(), self.extra_variances.len(), self.excess_scatter.len()]
                == [model.gauges.len(); 3]
    }
}

impl GaugeModel {
    /// Returns its response to one standard deviation of each of `load_count` loads, then of each factor.
    pub(in crate::strain) fn iter_slopes(&self, load_count: usize) -> impl Iterator<Item = f64> {
        self.coefficients.iter().take(load_count).copied().chain(self.loading.mix)
    }

    /// Returns `noise`, raised if `projection` lacks gauges that predicted this one, at `index`, in the baseline.
    pub(in crate::strain) fn compute_noise(&self, projection: &Projection, index: usize) -> f64 {
        match projection.freedoms()[index] {
            1.0.. => self.noise,
            freedom => self.noise.max(self.loading.noise / freedom.sqrt()),
        }
    }

    /// Returns whether a `change` of level with `limit` rules out a large one, at a healthy reading of `predicted`.
    pub(in crate::strain) fn excludes_large_change(&self, change: f64, limit: f64, predicted: f64) -> bool {
        let ([of_reading, of_range], [margin, min_fraction]) = (LARGE_LEVEL_CHANGE, CLEARING_FRACTIONS);
        let large_change = (of_reading * self.values.magnitude().max(predicted.abs()))
            .max(of_range * (self.values.high - self.values.low));
        // A change beyond the limit is the chart's to confirm.
        (change.abs().min(limit) + margin * limit).max(min_fraction * limit) <= large_change
    }

    /// Returns the gain limit of `window`, or of a record like the baseline; infinite without a gain chart.
    pub(in crate::strain) fn compute_gain_limit(
        &self,
        window: Option<SlopeSums>,
        critical_value: f64,
    ) -> f64 {
        let Some(chart) = self.gain else { return f64::INFINITY };
        let window = window.unwrap_or(SlopeSums { xx: 1.0, xy: 0.0, xy_variance: chart.centre_variance });
        if window.xx > 0.0 {
            (critical_value * chart.standard_error(window)).max(GAIN_STABILITY)
        } else {
            f64::INFINITY
        }
    }
}

impl Model {
    /// The probability of any false alarm in a record.
    pub fn alpha(&self) -> f64 {
        self.alpha
    }

    /// The number of rows that it was fitted to.
    pub fn baseline_rows(&self) -> usize {
        self.baseline_rows
    }

    /// The time of the baseline's last row, if it had times.
    pub fn baseline_end_time(&self) -> Option<f64> {
        self.design.last_time
    }

    /// The number of rows that are evaluated together. After 1,024 blocks, short ones grow with the record.
    pub fn block_rows(&self) -> usize {
        self.block_rows
    }

    /// Returns the length of the block that follows `row_count` evaluated rows.
    pub(in crate::strain) fn compute_block_rows(&self, row_count: usize) -> usize {
        let [block_count, max_rows] = BLOCK_GROWTH;
        let multiple = (row_count / (block_count / 2)).min(max_rows) / self.block_rows;
        if self.block_rows > 1 { self.block_rows << multiple.max(1).ilog2() } else { 1 }
    }

    /// `Gain` if the baseline's load varied enough to clear most gauges by their gain, whatever their zeros do.
    pub fn watches(&self) -> Quantity {
        let usable = self.gauges.iter().filter(|gauge| gauge.fault.is_none());
        let gain_count = usable.clone().filter(|gauge| gauge.watches_gain).count();
        if 2 * gain_count > usable.count() { Quantity::Gain } else { Quantity::Level }
    }

    /// Whether gain is measured against logged loads alone. Otherwise it is relative to the other gauges.
    pub fn uses_load(&self) -> bool {
        self.design.immediate_count > 0 && self.factor_scales.is_empty()
    }

    /// The regressors beyond the linear ones, described with `names`: those of the loads, then the temperatures.
    pub fn describe_terms(&self, names: &[&str]) -> Vec<String> {
        let get_name = |index: usize| names.get(index).copied().unwrap_or("?");
        let describe_term = |term: &Term| match *term {
            Term::Power(index, power) => format!("{}^{power}", get_name(index)),
            Term::Product(a, b) => format!("{} x {}", get_name(a), get_name(b)),
            Term::Lag(index, filter, _) => {
                format!("{} lagged by {:.1} rows", get_name(index), filter.time_constant())
            }
        };
        self.design.terms.iter().skip(self.design.inputs.len()).map(describe_term).collect()
    }

    /// For each gauge, the fault that it already had in the baseline.
    pub fn faults(&self) -> Vec<Option<Fault>> {
        self.gauges.iter().map(|gauge| gauge.fault).collect()
    }

    /// The gauges that showed no response to a load that most others followed. Each lies on a neutral axis, is a
    /// dummy, or is not connected: the readings cannot tell which.
    pub fn unloaded_gauges(&self) -> Vec<usize> {
        let is_unloaded = |gauge: &GaugeModel| {
            let mut response = gauge.iter_slopes(self.design.immediate_count);
            gauge.fault.is_none() && response.all(|slope| slope.abs() < 0.25 * gauge.noise)
        };
        let watches_gain = self.watches() == Quantity::Gain;
        (0..self.gauges.len()).filter(|&index| watches_gain && is_unloaded(&self.gauges[index])).collect()
    }

    /// Returns the gauges without a fault that this baseline could not clear over a record as long as itself, and why.
    ///
    /// # Errors
    /// If the model was deserialised from damaged data.
    pub fn find_unsupported_gauges(&self) -> Result<Vec<(usize, Reason)>> {
        let find_reason = |(index, (gauge, [.., critical_value])): (usize, (&GaugeModel, [f64; 3]))| {
            let limit = gauge.level.map(|level| level.chart.limit(self.baseline_rows as f64, critical_value));
            let reason = match limit {
                _ if gauge.fault.is_some() || gauge.watches_gain => return None,
                _ if gauge.has_unknown_load => Reason::UnknownLoad,
                None => Reason::NoBaseline,
                Some(limit) => {
                    (!gauge.excludes_large_change(0.5 * limit, limit, 0.0)).then_some(Reason::WideLimits)?
                }
            };
            Some((index, reason))
        };
        Ok(self
            .gauges
            .iter()
            .zip(self.compute_critical_values(0)?)
            .enumerate()
            .filter_map(find_reason)
            .collect())
    }

    /// Returns the model of the gauges at `indices` alone, in that order, as when a dead one is left out.
    ///
    /// # Errors
    /// If `indices` is empty, or one is out of range or repeated.
    pub fn select_gauges(&self, indices: &[usize]) -> Result<Self> {
        crate::strain::error::check_gauge_indices(indices, self.gauges.len())?;
        let select = |values: &[f64]| indices.iter().map(|&index| values[index]).collect();
        let select_sample = |sample: &LevelSample| LevelSample {
            levels: Series(select(&sample.levels.0)),
            extra_variances: select(&sample.extra_variances),
            excess_scatter: select(&sample.excess_scatter),
            ..sample.clone()
        };
        let gauges = indices.iter().map(|&index| self.gauges[index].clone()).collect();
        Ok(Self { gauges, anchors: self.anchors.iter().map(select_sample).collect(), ..self.clone() })
    }

    /// Returns the factor models of the rows and of the block means.
    ///
    /// The first has one more variable per factor, which always reads 0. These are the factors' prior, with which
    /// the projection becomes the regression of each gauge on the others.
    pub(in crate::strain) fn build_factor_models(&self) -> Result<[FactorModel; 2]> {
        let unloaded = Loading { mix: [0.0; spc::MAX_FACTORS], noise: 1.0 };
        let levels = self.gauges.iter().map(|gauge| gauge.level.map_or(unloaded, |level| level.loading));
        let priors = (0..self.factor_scales.len()).map(|factor| Loading {
            mix: std::array::from_fn(|index| f64::from(index == factor)),
            ..unloaded
        });
        Ok([
            FactorModel::new(
                self.factor_scales.len(),
                self.gauges.iter().map(|gauge| gauge.loading).chain(priors).collect(),
            )?,
            FactorModel::new(self.level_factor_count, levels.collect())?,
        ])
    }

    /// Returns the false-alarm probability of each chart of each gauge, in the block at `block_index`.
    pub(in crate::strain) fn compute_significance(&self, block_index: usize) -> Result<f64> {
        let spending =
            AlphaSpending::new(self.alpha, (self.baseline_rows / self.block_rows).max(MIN_BLOCK_COUNT))?;
        Ok(spending.significance_level(block_index) / (2 * self.gauges.len()) as f64)
    }

    /// Returns each gauge's limits for gain, jumps and drift in standard errors, for the block at `block_index`.
    pub(in crate::strain) fn compute_critical_values(&self, block_index: usize) -> Result<Vec<[f64; 3]>> {
        let significance = self.compute_significance(block_index)?;
        let (mut values, mut cache) = (Vec::with_capacity(self.gauges.len()), [(None, 0.0); 3]);
        // Three windows are due per block. The level's two tests share its probability, and a drift must last several blocks.
        let drift_blocks = if self.block_rows > 1 {
            (MIN_DRIFT_DURATION * (self.baseline_rows / self.block_rows) as f64).max(3.0)
        } else {
            1.0
        };
        let tests_per_block = [3.0, 2.0, 2.0 / drift_blocks];
        for gauge in &self.gauges {
            let level_freedom = gauge.level.map(|level| level.freedom);
            let freedoms = [gauge.gain.map(|chart| chart.freedom), level_freedom, level_freedom];
            for ((cached, freedom), test_count) in cache.iter_mut().zip(freedoms).zip(tests_per_block) {
                if let Some(freedom) = freedom.filter(|_| freedom != cached.0) {
                    *cached = (
                        Some(freedom),
                        Distribution::StudentT(freedom).upper_quantile(0.5 * significance / test_count)?,
                    );
                }
            }
            values.push(cache.map(|(_, value)| value));
        }
        Ok(values)
    }

    /// Checks the invariants that a deserialised model may violate.
    pub(crate) fn validate(&self) -> Result<()> {
        let term_count = self.design.terms.len();
        let is_valid_gauge = |gauge: &GaugeModel| {
            gauge.coefficients.len() == term_count
                && gauge.covariance.len() == term_count * term_count
                && gauge.noise.min(gauge.innovation).min(gauge.values.resolution) > 0.0
                && gauge.max_block_squares >= 0.0
                && gauge.gain.is_none_or(|chart| {
                    chart.dispersion.min(chart.serial_inflation) > 0.0
                        && chart.centre_variance.min(chart.wander_variance) >= 0.0
                })
                && gauge.level.is_none_or(|LevelModel { chart, loading_variance, scale, .. }| {
                    chart.noise_variance.min(scale) > 0.0
                        && chart
                            .walk_variance
                            .min(chart.level_variance)
                            .min(chart.trend)
                            .min(loading_variance)
                            >= 0.0
                })
        };
        let is_valid = !self.gauges.is_empty()
            && ALPHA_RANGE.contains(&self.alpha)
            && (1..=*BLOCK_ROWS.end()).contains(&self.block_rows)
            && (self.block_rows..usize::MAX / 4).contains(&self.baseline_rows)
            && self.design.validate().is_ok()
            && (1..=ANCHOR_COUNT).contains(&self.anchors.len())
            && self.anchors.iter().all(|anchor| anchor.is_valid(self))
            && self.gauges.iter().all(is_valid_gauge)
            && self.build_factor_models().is_ok();
        is_valid.ok_or(Error::DamagedModel)
    }
}
