//! The published procedure, with its errata corrected: a Shewhart chart of each gauge's raw readings,
//! clustering of the deviant gauges' readings, and iterated Grubbs tests.
//!
//! It takes no account of load or temperature, and alarms on every long healthy record.

use hclust::{Method, Metric, Tree};
use spc::{Distribution, Individuals, IndividualsChart, Limit, Moments};

use super::diagnosis::location::{Map, embed_positions};
use super::error::{Error, Result, check_count, check_gauge_indices};
use super::input::{Readings, sanitise_reading};
use super::result::{Residual, State};
use crate::Verdict;

/// The control limits lie this many standard deviations from the mean.
pub const SIGMAS: f64 = 3.0;
/// The levels of the two Grubbs tests.
pub const ALPHAS: [f64; 2] = [0.05, 0.10];
/// A longer record is clustered at evenly spaced rows.
pub const MOST_CLUSTERED_ROWS: usize = 2000;

/// Each gauge's healthy mean and standard deviation.
#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    pub(crate) limits: Vec<Option<Limits>>,
}

/// A Shewhart chart's lines.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Limits {
    /// The lower control limit.
    pub lower: f64,
    /// The healthy mean.
    pub centre: f64,
    /// The upper control limit.
    pub upper: f64,
}

/// What the published procedure finds.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Assessment {
    /// `Alarm` if any reading lies beyond its gauge's limits.
    pub verdict: Verdict,
    /// In the order of the readings.
    pub gauges: Vec<Gauge>,
    /// The procedure knows of one crack, among all the gauges that left their limits.
    pub crack: Option<Crack>,
}

/// One gauge's chart and features.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Gauge {
    /// `CannotAssess` if its baseline does not vary, or it has no later reading.
    pub state: State,
    /// The first row beyond its limits.
    pub first_alarm_row: Option<usize>,
    /// How many rows are.
    pub rows_beyond: usize,
    /// The mean of all its readings.
    pub mean: Option<f64>,
    /// Their sample standard deviation.
    pub std_dev: Option<f64>,
    /// Its chart's lines.
    pub limits: Option<Limits>,
    /// Of its readings after the baseline.
    pub features: Option<Features>,
}

/// Features of readings normalised by their gauge's healthy mean and standard deviation.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Features {
    /// Their mean.
    pub mean: f64,
    /// The one furthest from zero.
    pub peak: f64,
    /// The paper's C: their mean over its standard error, `1 / sqrt(n)`.
    pub shift: f64,
}

/// The crack, and the paper's checks on it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Crack {
    /// The gauges that left their limits, the furthest first. The outlier tests and the normal fit are of that one.
    pub gauges: Vec<usize>,
    /// The centroid of those gauges, if positions were given.
    pub centre: Option<[f64; 2]>,
    /// The distance from there to the furthest of them.
    pub radius: Option<f64>,
    /// The rows that were clustered: those after the baseline in which none of these gauges has a gap.
    pub clustered_rows: Vec<usize>,
    /// Their complete linkage under the Chebyshev distance; `None` for fewer than two rows.
    pub tree: Option<Tree>,
    /// The clusters below the largest step between link heights, by their first row.
    pub levels: Vec<Level>,
    /// The steps from each link's height to the next.
    pub link_steps: Vec<f64>,
    /// The quadratic through the steps against their number, constant first; `None` for fewer than three.
    pub quadratic: Option<[f64; 3]>,
    /// That fit's R².
    pub r_squared: Option<f64>,
    /// The fraction of the readings' histogram that lies under their fitted normal curve.
    pub normal_coverage: Option<f64>,
    /// The rows that iterated Grubbs rejects at each of [`ALPHAS`], ascending.
    pub critical_rows: [Vec<usize>; 2],
    /// A normal probability plot of the readings, with those rejected at the first level marked.
    pub readings: Vec<Residual>,
}

/// A cluster of rows, which need not be neighbours in time.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Level {
    /// Its first row.
    pub from_row: usize,
    /// Its last row.
    pub to_row: usize,
    /// How many of the clustered rows it holds.
    pub rows: usize,
    /// The first gauge's mean in them, less its healthy mean.
    pub change: f64,
}

/// Evaluates a record whose first `baseline` rows are healthy.
///
/// # Errors
/// As for [`Model::fit`] and [`Model::assess`].
pub fn detect(record: &Readings, baseline: usize, positions: Option<&[[f64; 2]]>) -> Result<Assessment> {
    Model::fit(&record.split_at(baseline).0)?.assess(record, baseline, positions)
}

/// Returns the minimum and maximum of `values`, without the NaNs.
fn find_range(values: &[f64]) -> [f64; 2] {
    values
        .iter()
        .fold([f64::INFINITY, f64::NEG_INFINITY], |[low, high], &value| [low.min(value), high.max(value)])
}

fn sanitise_column(column: &[f64]) -> Vec<f64> {
    column.iter().copied().map(sanitise_reading).collect()
}

impl Model {
    /// Sets each gauge's limits from healthy readings.
    ///
    /// # Errors
    /// If there is no gauge, the columns differ in length, or there are fewer than two rows.
    pub fn fit(baseline: &Readings) -> Result<Self> {
        baseline.validate()?;
        if baseline.rows() < 2 {
            return Err(Error::TooFew { needed: 2, found: baseline.rows() });
        }
        let limits = |column: &&[f64]| {
            let moments = Moments::of(&sanitise_column(column));
            let chart = build_chart(moments.mean().ok()?, moments.std_dev().ok()?)?;
            let spc::Limits { lower, centre, upper, .. } = chart.limits();
            Some(Limits { lower, centre, upper })
        };
        Ok(Self { limits: baseline.gauges.iter().map(limits).collect() })
    }

    /// Each gauge's limits; `None` where its baseline does not vary.
    pub fn limits(&self) -> &[Option<Limits>] {
        &self.limits
    }

    /// Returns the model of the gauges at `indices` alone, in that order.
    ///
    /// # Errors
    /// If `indices` is empty, or one is out of range or repeated.
    pub fn select_gauges(&self, indices: &[usize]) -> Result<Self> {
        check_gauge_indices(indices, self.limits.len())?;
        Ok(Self { limits: indices.iter().map(|&index| self.limits[index]).collect() })
    }

    /// Evaluates the rows of a record from `first_row` on.
    ///
    /// # Errors
    /// If the record has other gauges than the baseline, its columns differ in length, or there is
    /// not one finite position for each gauge.
    pub fn assess(
        &self,
        record: &Readings,
        first_row: usize,
        positions: Option<&[[f64; 2]]>,
    ) -> Result<Assessment> {
        record.validate()?;
        check_count("gauges", self.limits.len(), record.gauges.len())?;
        Map::new(embed_positions(positions).as_deref(), self.limits.len())?;
        let first_row = first_row.min(record.rows());
        let chart = |(column, limits): (&&[f64], &Option<Limits>)| {
            evaluate_gauge(&sanitise_column(column), *limits, first_row)
        };
        let gauges: Vec<Gauge> = record.gauges.iter().zip(&self.limits).map(chart).collect();
        let peak = |gauge: usize| gauges[gauge].features.map_or(0.0, |features| features.peak.abs());
        let mut deviant: Vec<usize> =
            (0..gauges.len()).filter(|&gauge| gauges[gauge].state == State::Alarm).collect();
        deviant.sort_by(|&a, &b| peak(b).total_cmp(&peak(a)));
        let crack = match deviant.first() {
            Some(&lead) => {
                let healthy = self.limits[lead].map_or(0.0, |limits| limits.centre);
                Some(describe_crack(record, deviant, healthy, first_row, positions)?)
            }
            None => None,
        };
        Ok(Assessment {
            verdict: Verdict::worst(gauges.iter().map(|gauge| gauge.state.verdict())),
            gauges,
            crack,
        })
    }
}

/// Returns the Shewhart chart with limits at [`SIGMAS`]; `None` unless `std_dev` is positive.
fn build_chart(mean: f64, std_dev: f64) -> Option<IndividualsChart> {
    Individuals::new().limit(Limit::Sigmas(SIGMAS)).known(mean, std_dev).ok()
}

fn evaluate_gauge(values: &[f64], limits: Option<Limits>, first_row: usize) -> Gauge {
    let (all, later) = (Moments::of(values), &values[first_row..]);
    let (moments, [low, high]) = (Moments::of(later), find_range(later));
    let usable = limits.filter(|limits| moments.count() > 0 && limits.lower < limits.upper);
    let chart = usable.and_then(|limits| build_chart(limits.centre, (limits.upper - limits.centre) / SIGMAS));
    let signals = chart.map_or_default(|chart| chart.signals(later));
    let first_alarm_row = signals.first().map(|signal| first_row + signal.index);
    let features = usable.map(|Limits { centre, upper, .. }| {
        let [low, mean, high] = [low, moments.mean().unwrap_or(centre), high]
            .map(|value| SIGMAS * (value - centre) / (upper - centre));
        Features {
            mean,
            peak: if high > -low { high } else { low },
            shift: mean * (moments.count() as f64).sqrt(),
        }
    });
    Gauge {
        state: match (first_alarm_row, usable) {
            (Some(_), _) => State::Alarm,
            (None, Some(_)) => State::InControl,
            (None, None) => State::CannotAssess,
        },
        first_alarm_row,
        rows_beyond: signals.len(),
        mean: all.mean().ok(),
        std_dev: all.std_dev().ok(),
        limits,
        features,
    }
}

fn describe_crack(
    record: &Readings,
    gauges: Vec<usize>,
    healthy: f64,
    first_row: usize,
    positions: Option<&[[f64; 2]]>,
) -> Result<Crack> {
    let deviant_positions = positions.map(|all| gauges.iter().map(|&gauge| all[gauge]).collect::<Vec<_>>());
    let centre = deviant_positions.as_ref().map(|deviant_positions| {
        [0, 1].map(|axis| {
            deviant_positions.iter().map(|point| point[axis]).sum::<f64>() / deviant_positions.len() as f64
        })
    });
    let radius = deviant_positions.zip(centre).map(|(deviant_positions, [x, y])| {
        deviant_positions.iter().map(|point| (point[0] - x).hypot(point[1] - y)).fold(0.0, f64::max)
    });

    let point = |row: usize| gauges.iter().map(move |&gauge| sanitise_reading(record.gauges[gauge][row]));
    let rows = (first_row..record.rows()).step_by((record.rows() - first_row).div_ceil(MOST_CLUSTERED_ROWS));
    let clustered_rows: Vec<usize> = rows.filter(|&row| !point(row).any(f64::is_nan)).collect();
    let points: Vec<f64> = clustered_rows.iter().flat_map(|&row| point(row)).collect();
    let tree = match clustered_rows.len() {
        0 | 1 => None,
        _ => Some(hclust::linkage(&points, gauges.len(), Method::Complete, Metric::Chebyshev)?),
    };
    let heights: Vec<f64> = tree.iter().flat_map(Tree::heights).collect();
    let link_steps: Vec<f64> = heights.windows(2).map(|pair| pair[1] - pair[0]).collect();
    let widest = (0..link_steps.len()).max_by(|&a, &b| link_steps[a].total_cmp(&link_steps[b]));
    let labels = match tree.as_ref().zip(widest) {
        Some((tree, widest)) => tree.cut(heights.len() - widest)?,
        None => vec![0; clustered_rows.len()],
    };
    let values = sanitise_column(record.gauges[gauges[0]]);
    let mut levels: Vec<Level> = Vec::new();
    for (&row, label) in clustered_rows.iter().zip(labels) {
        levels
            .resize(levels.len().max(label + 1), Level { from_row: row, to_row: row, rows: 0, change: 0.0 });
        let level = &mut levels[label];
        (level.to_row, level.rows) = (row, level.rows + 1);
        level.change += (values[row] - healthy - level.change) / level.rows as f64;
    }
    let numbers: Vec<f64> = (1..=link_steps.len()).map(|number| number as f64).collect();
    let fit = spc::polynomial_fit(&numbers, &link_steps, 2).ok();

    let mut critical_rows = [Vec::new(), Vec::new()];
    if Moments::of(&values).count() >= 3 {
        for (rows, alpha) in critical_rows.iter_mut().zip(ALPHAS) {
            *rows = spc::iterated_grubbs(&values, alpha)?.outliers;
            rows.sort_unstable();
        }
    }
    Ok(Crack {
        readings: build_probability_plot(&values, &critical_rows[0])?,
        normal_coverage: compute_normal_coverage(&values),
        quadratic: fit.as_ref().and_then(|fit| fit.coefficients[..].try_into().ok()),
        r_squared: fit.map(|fit| fit.r_squared),
        gauges,
        centre,
        radius,
        clustered_rows,
        tree,
        levels,
        link_steps,
        critical_rows,
    })
}

/// The bins follow Sturges' rule.
fn compute_normal_coverage(values: &[f64]) -> Option<f64> {
    let (moments, [low, high]) = (Moments::of(values), find_range(values));
    let count = moments.count();
    let (mean, std_dev) = (moments.mean().ok()?, moments.std_dev().ok()?);
    let mut bins = vec![0_usize; (count as f64).log2().ceil() as usize + 1];
    let (width, last) = ((high - low) / bins.len() as f64, bins.len() - 1);
    for value in values.iter().filter(|value| !value.is_nan()) {
        bins[(((value - low) / width) as usize).min(last)] += 1;
    }
    let below = |edge: usize| Distribution::Normal.cdf((low + edge as f64 * width - mean) / std_dev).ok();
    let covered =
        |(bin, &held): (usize, &usize)| Some((below(bin + 1)? - below(bin)?).min(held as f64 / count as f64));
    bins.iter().enumerate().map(covered).sum()
}

/// Every reading in the two tails, and evenly spaced ranks between them.
fn build_probability_plot(values: &[f64], critical: &[usize]) -> Result<Vec<Residual>> {
    const TAIL: usize = 150;
    let mut sorted: Vec<f64> = values.iter().copied().filter(|value| !value.is_nan()).collect();
    sorted.sort_unstable_by(f64::total_cmp);
    let mut rejected: Vec<f64> = critical.iter().map(|&row| values[row]).collect();
    rejected.sort_unstable_by(f64::total_cmp);
    let count = sorted.len();
    let is_shown =
        |rank: &usize| *rank < TAIL || rank + TAIL >= count || rank.is_multiple_of(count.div_ceil(2 * TAIL));
    let point = |rank: usize| {
        let normal_score = Distribution::Normal.quantile((rank as f64 + 0.625) / (count as f64 + 0.25))?;
        let is_critical = rejected.binary_search_by(|value| value.total_cmp(&sorted[rank])).is_ok();
        Ok(Residual { normal_score, value: sorted[rank], is_critical })
    };
    (0..count).filter(is_shown).map(point).collect()
}
