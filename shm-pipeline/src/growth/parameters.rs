//! Every threshold and prior of the default method, with its unit and origin.
//!
//! "Calibrated" marks a value that was chosen with the measured and simulated sets of `docs/accuracy.md` in view.

/// A Student t prior, with 4 degrees of freedom, on the logarithm of a positive quantity.
#[derive(Clone, Copy)]
pub(super) struct LogPrior {
    pub median: f64,
    /// The scale, in natural logarithms.
    pub scale: f64,
}

// Limits, in inspections unless stated. They bound time and memory.

/// Two readings fix the line, and two more the noise.
pub(super) const MIN_INSPECTION_COUNT: usize = 4;
/// A longer history is thinned to this many even inspections, plus a geometric series of the latest.
pub(super) const MAX_FITTED_COUNT: usize = 64;
pub(super) const MAX_FORECAST_COUNT: usize = 1000;
/// In median intervals.
pub(super) const MAX_STEPS_AHEAD: usize = 1_000_000_000;
pub(super) const MAX_BACKTEST_ORIGIN_COUNT: usize = 40;
/// A backtest runs the published methods on at most this many values, summed over their series and origins, and
/// VAR, whose time is cubic in them, on at most this many series.
pub(super) const MAX_BACKTEST_VALUE_COUNT: usize = 120_000;
pub(super) const MAX_BACKTEST_VAR_SERIES_COUNT: usize = 400;
/// In points of the earlier and the later cloud of one registration.
pub(super) const REGISTRATION_SAMPLE_SIZES: [usize; 2] = [5000, 100_000];

// Prior probabilities of the growth laws, relative to each other. Calibrated.

pub(super) const NO_GROWTH_PRIOR: f64 = 2.5;
pub(super) const PARIS_PRIOR: f64 = 0.65;
pub(super) const LINEAR_PRIOR: f64 = 0.4;
pub(super) const SLOWING_PRIOR: f64 = 0.002;
pub(super) const GEOMETRIC_PRIOR: f64 = 0.1;
/// The priors of the last three are multiplied by the growth over the first length, within this range: wear and
/// corrosion are recorded from near zero, and a crack from a size that is already detectable. For the geometric law,
/// which accelerates as a crack does, the factor is at most 1.
pub(super) const RELATIVE_GROWTH_RANGE: [f64; 2] = [0.2, 20.0];
/// The prior odds that the history holds one retardation, as after an overload, and that it ends in a surge.
pub(super) const RETARDATION_PRIOR: f64 = 0.4;
pub(super) const SURGE_PRIOR: f64 = 0.1;
/// The probability that a retardation that lasts to the present ends now, and that a surge lasts. It errs on the
/// safe side.
pub(super) const FASTER_FUTURE_PRIOR: f64 = 0.7;
/// The rate during such an episode, over the law's.
pub(super) const RETARDATION_FACTORS: [f64; 2] = [0.1, 0.35];
pub(super) const SURGE_FACTORS: [f64; 5] = [2.0, 4.0, 10.0, 30.0, 100.0];
/// With fewer inspections an episode, which has three parameters, fits anything.
pub(super) const MIN_EPISODE_INSPECTION_COUNT: usize = 7;

// Parameters of the laws.

/// The Paris exponent. Structural steels and aluminium alloys have 2.5 to 4; the tails admit the whole range.
pub(super) const PARIS_EXPONENT: LogPrior = LogPrior { median: 3.1, scale: 0.16 };
/// Its second mode, for brittle alloys and growth near the threshold, and that peak over the first. Calibrated.
pub(super) const STEEP_EXPONENT: LogPrior = LogPrior { median: 8.0, scale: 0.15 };
pub(super) const STEEP_EXPONENT_WEIGHT: f64 = 0.22;
pub(super) const PARIS_EXPONENT_RANGE: [f64; 2] = [1.7, 10.0];
/// The Paris laws that are evaluated for a size with a criterion, and for the mean width, which only shapes outlines.
pub(super) const PARIS_LAW_COUNTS: [usize; 2] = [128, 40];
/// For an infinite plate and a centre, edge and compact crack: the relative prior, and the largest critical length
/// over the width. From the least such fraction to that, the density falls as a fourth root. Calibrated.
pub(super) const GEOMETRY_PRIORS: [[f64; 2]; 4] = [[1.0, 0.9], [1.5, 0.95], [1.0, 0.88], [1.5, 0.85]];
pub(super) const MIN_CRITICAL_FRACTION: f64 = 0.2;
/// The multiple of the largest length that stands in for a missing critical length.
pub(super) const ASSUMED_CRITICAL_MULTIPLE: f64 = 3.0;
/// The powers of length in the rate of a slowing defect. -1 is diffusion-limited corrosion.
pub(super) const SLOWING_POWERS: [f64; 4] = [-0.4, -1.0, -2.0, -4.0];
/// The logarithm of the factor by which a geometric rate rises over the history.
pub(super) const GROWTH_RATES: [f64; 8] = [0.3, 0.6, 0.9, 1.2, 1.5, 1.8, 2.2, 2.7];
/// The powers of the stress range in the rate of a law other than Paris's: wear, fatigue, and a steep S-N curve.
pub(super) const LOAD_EXPONENTS: [f64; 3] = [1.0, 3.0, 5.0];

// Noise.

/// The standard deviation of a reading, over the mean length. From a microscope's 0.1% to a field method's 10%.
pub(super) const READING_NOISE: LogPrior = LogPrior { median: 0.01, scale: 2.0 };
/// Its floor, over the largest length: in general, and where equal readings show that they are rounded.
pub(super) const MIN_READING_NOISE: [f64; 2] = [1e-4, 3e-3];
/// The standard deviation of the random walk in length over the history, as a fraction of the growth: for a crack,
/// and for linear wear, which comes in bursts. Calibrated.
pub(super) const CRACK_SCATTER: LogPrior = LogPrior { median: 0.06, scale: 1.0 };
pub(super) const WEAR_SCATTER: LogPrior = LogPrior { median: 0.2, scale: 1.0 };
/// The geometric law mimics a crack and then forecasts it late, so it is credited only where it fits smoothly.
pub(super) const GEOMETRIC_SCATTER: LogPrior = LogPrior { median: 0.001, scale: 1.0 };
/// The odds that the rate also drifts, and the relative size of that drift over the history. Calibrated.
pub(super) const DRIFT_ODDS: f64 = 0.4;
pub(super) const RATE_DRIFT: LogPrior = LogPrior { median: 0.15, scale: 1.0 };
/// The grid of standard deviations: the random walk's over a reading's, and a drift's over the random walk's.
pub(super) const SCATTER_RATIOS: [f64; 8] = [0.11, 0.33, 1.0, 3.0, 9.0, 27.0, 81.0, 243.0];
pub(super) const DRIFT_RATIO: f64 = 6.0;
/// The relative scale of a change in the future rate that the history cannot show. Calibrated.
pub(super) const FUTURE_RATE_SPREAD: f64 = 0.07;
/// Measured rates deviate smoothly from every law, so a history holds at most this many independent increments,
/// however densely it is read. The evidence for a law is tempered accordingly. Calibrated.
pub(super) const EFFECTIVE_SAMPLE_SIZE: f64 = 10.0;
/// Hypotheses with less posterior weight are dropped.
pub(super) const MIN_BRANCH_WEIGHT: f64 = 2e-5;

// Fleet. Standard deviations are of the logarithm of a rate.

/// The bins of length in which the fleet's rate is averaged.
pub(super) const FLEET_BIN_COUNT: usize = 24;
/// Members whose readings amount to fewer equal steps in log size cannot show how their rates vary between stages.
pub(super) const MIN_RESOLVING_INTERVAL_COUNT: f64 = 6.0;
/// The laws that are sampled from their posterior given the fleet. It bounds the time.
pub(super) const FLEET_LAW_COUNT: usize = 32;
/// As [`EFFECTIVE_SAMPLE_SIZE`], for a whole fleet.
pub(super) const FLEET_SAMPLE_SIZE: f64 = 12.0;
/// A part contradicts its fleet if the posterior probability that it is like the fleet is below this.
pub(super) const MIN_FLEET_PROBABILITY: f64 = 0.5;
/// The standard deviations between parts, and between the stages of one part's life, that count as one extra member.
/// Replicate fatigue tests scatter by 0.1 to 0.3.
pub(super) const FLEET_SPREADS: [f64; 2] = [0.18, 0.09];
/// A part is like its fleet, differs by a constant factor, is unrelated, or differs by a power of size, as another
/// geometry does. Each row has the relative prior, and the standard deviations that the case adds to all stages
/// alike, to each stage alone, and to that power. Calibrated.
pub(super) const FLEET_RELATIONS: [[f64; 4]; 4] =
    [[0.8, 0.0, 0.0, 0.0], [0.16, 0.4, 0.0, 0.0], [0.04, 1.0, 0.5, 0.0], [0.4, 0.0, 0.0, 0.7]];
/// The fraction of the history's duration that forms its recent stage.
pub(super) const RECENT_FRACTION: f64 = 0.2;
/// The fraction of a stage that a member must cover to be compared on it.
pub(super) const MIN_STAGE_COVERAGE: f64 = 0.25;
/// The scale of a Student t with 4 degrees of freedom whose 90% interval is that of a standard normal, plus a sixth
/// for the skew of measured rates towards the fast side.
pub(super) const FLEET_STUDENT_SCALE: f64 = 0.9;

// Assessment.

/// The posterior probability of a positive rate above which a length counts as growing, and a depth.
pub(super) const GROWTH_PROBABILITIES: [f64; 2] = [0.95, 0.85];
/// A defect is dormant if its upper bound takes this many times the history to become critical.
pub(super) const DORMANT_HISTORY_MULTIPLE: f64 = 20.0;
/// The next inspection falls at this fraction of the span to `earliest`, as damage-tolerance practice has it.
pub(super) const INSPECTION_FRACTION: f64 = 0.5;
/// Paris's law diverges in finite time. Lengths are capped at these multiples of the largest seen, or of the mean
/// rate if that gives more: the first for the forecast, the second for its bounds.
pub(super) const LENGTH_CAPS: [f64; 2] = [3.0, 10.0];
/// A reading is an outlier if it departs from its neighbours by this many median second differences, and by this
/// fraction of the length. A Gaussian likelihood would otherwise let one misreading delay the forecast.
pub(super) const OUTLIER_LIMITS: [f64; 2] = [8.0, 0.1];
/// A defect shrinks if its last third is shorter than this fraction of its first.
pub(super) const SHRINKAGE_RATIO: f64 = 0.9;
/// Readings at one time that differ by more than this fraction of the longest are of different defects.
pub(super) const MAX_REPEAT_DIFFERENCE: f64 = 0.2;

// Shapes.

/// The mean retreat of an outline between inspections, as a fraction of its size, at which a trend that predicts
/// no better than no change is halved. Calibrated.
pub(super) const JITTER_SCALE: f64 = 0.0004;
/// That comparison is made this many median intervals ahead.
pub(super) const JITTER_HORIZON: f64 = 8.0;
/// A width is forecast as well if it has grown this many times as much as the length, which it may overtake.
pub(super) const OVERTAKING_RATIO: f64 = 1.5;
/// A mask has shifted if the earlier outline protrudes from the later by this fraction of its width that way, and
/// by this many pixels. A defect cannot heal, and segmentation moves an edge by a pixel or two.
pub(super) const SHIFT_LIMITS: [f64; 2] = [0.1, 3.0];
/// A crack has a path if no point is farther from its centre line, and no gap along it is longer, than these
/// fractions of its length.
pub(super) const PATH_LIMITS: [f64; 2] = [0.04, 0.15];
/// The path replaces the hull once the hull's area is this many times the crack's length times its width.
pub(super) const MIN_HULL_EXCESS: f64 = 2.0;
