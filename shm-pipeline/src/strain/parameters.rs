//! Every threshold of the default method, with its unit and origin.

// Input limits.

/// The maximum number of gauges. Grouping them into cracks takes quadratic time.
pub const MAX_GAUGE_COUNT: usize = 5000;
/// The maximum number of load columns.
pub const MAX_LOAD_COUNT: usize = 16;
/// The maximum number of temperature columns.
pub const MAX_TEMPERATURE_COUNT: usize = 16;
/// The range of `alpha` in which Student's quantiles are reliable.
pub const ALPHA_RANGE: std::ops::RangeInclusive<f64> = 1e-9..=0.5;
/// In any unit. Loggers mark an overload with values such as 9.9e37, and smaller values can be squared twice.
pub const OVERLOAD: f64 = 1e30;

// Regression.

/// Blocks. Fewer estimate their own scatter too poorly: Student's t at 15 degrees of freedom is 1.5 times normal.
pub const MIN_BLOCK_COUNT: usize = 16;
/// Rows per block. A baseline too short for the lower bound is charted row by row; the upper one bounds the latency.
pub const BLOCK_ROWS: std::ops::RangeInclusive<usize> = 8..=2048;
/// Blocks, and rows. A block doubles whenever the record has this many, up to this length, which bounds the cost per row.
/// The delay of two blocks is then under 0.4% of the record.
pub const BLOCK_GROWTH: [usize; 2] = [2 * MAX_HISTORY_LENGTH, 256];
/// Contiguous folds of the cross-validation and the jackknife, of at least 8 rows each.
pub const FOLD_COUNT: usize = 8;
/// Rows on which the regression and the factors are fitted, which bounds their cost. The charts use every row.
pub const SAMPLE_ROWS: [usize; 2] = [16_384, 4096];
/// Residual over load response, in standard deviations, above which the other gauges join the logged loads.
pub const UNEXPLAINED_FRACTION: f64 = 0.1;
/// Lag-one autocorrelation below which prewhitening gains under 10% in variance, and only doubles the cost of gaps.
pub const MIN_AUTOCORRELATION: f64 = 0.2;
/// Degrees of freedom below which gauges pool their noise in absolute terms, as static tests need.
pub const POOLING_FREEDOM: f64 = 20.0;

// Gain chart. Gains are fractions of the baseline's response.

/// The smallest alarm: the usual stability and linearity of a bonded gauge with its amplifier. Each factor adds as
/// much again, since it is estimated from such gauges; on a wind turbine with four factors, gains wander by 1.1%.
pub const GAIN_STABILITY: f64 = 0.005;
/// Added per standard deviation by which the mean load has moved: that of a gauge 3% nonlinear, with a margin.
pub const GAIN_TOLERANCE_PER_LOAD: f64 = 0.015;
/// Added per kelvin by which the mean temperature has moved: the spread of concrete's 0.3% between gauges. The
/// second applies if the baseline shows that gain depends on temperature or, without a logged load, cannot show it.
pub const GAIN_TOLERANCE_PER_KELVIN: [f64; 2] = [0.001, 0.002];
/// The extra weight of new scatter in a slope's variance: misfit grows with the load, as |x| does, for which it is 4.
pub const MISFIT_VARIANCE_FACTOR: f64 = 4.0;
/// The squared correlation of two gauges' residuals above which they are twins: a short window cannot tell which changed.
pub const TWIN_CORRELATION: f64 = 0.9;
/// Blocks after which twins are told apart. On a wind turbine, their gains' difference then has a standard error of 3%.
pub const MIN_TWIN_BLOCKS: f64 = 8.0;
/// A change up to this size that most gauges share is attributed to the season or the load cell.
pub const MAX_COMMON_GAIN: f64 = 0.03;
/// A gauge is cleared by its gain if a record as long as the baseline would show this change.
pub const GAIN_WATCH_RESOLUTION: f64 = 0.1;
/// A gain limit above this clears nothing.
pub const LARGE_GAIN_CHANGE: f64 = 0.2;
/// Response over noise, in variances, below which a block is idle: noise in the reference would bias its slope.
pub const MIN_SIGNAL_TO_NOISE: f64 = 2.0;
/// Standard deviation over mean reading below which an unlogged cause may be thermal, and cannot clear a gauge.
pub const MIN_RELATIVE_SIGNAL: f64 = 0.08;
/// Levels of `spc::DyadicWindows`, for windows of up to 192 blocks.
pub const WINDOW_LEVEL_COUNT: usize = 6;
/// The fractions of the other half's change and of the limit that each half of a window must show. A transient leaves one half at 0.
pub const MIN_HALF_FRACTIONS: [f64; 2] = [0.3, 0.5];

// Level chart.

/// A change of level is large above both of these multiples, of the gauge's reading and of its baseline range. A zeroed
/// gauge, a pendulum or a tiltmeter has only the second.
pub const LARGE_LEVEL_CHANGE: [f64; 2] = [0.45, 1.0];
/// Multiples of a level's limit, which is about 5 standard errors. The first is the one-sided 90% bound of an
/// equivalence test. A large change must reach the second, so that a limit wider than the reading clears nothing.
pub const CLEARING_FRACTIONS: [f64; 2] = [0.25, 0.5];
/// The smallest gradual change that alarms, in baseline ranges: without and with a gain chart that clears the gauge.
pub const MIN_DRIFT: [f64; 2] = [0.25, 1.0];
/// The multiple of its limit beyond which a drift is not the baseline's random walk, even with that walk's variance
/// underestimated ninefold. If it also exceeds the first of `MIN_DRIFT`, gain does not clear the gauge.
pub const MAX_DRIFT_FACTOR: f64 = 3.0;
/// The smallest alarm, in standard deviations of one row, since a block's mean resolves far less than a zero holds.
/// The second applies where gain clears the gauge, so that a jump must be beyond any drift.
pub const MIN_LEVEL_SIGMAS: [f64; 2] = [2.0, 5.0];
/// Multiples of a block's excess scatter. Sunshine's mean is about 1 times its scatter; a lasting step adds none.
pub const SCATTER_FACTOR: f64 = 3.0;
/// The same multiple, below which a jump must also last as long as a drift. Sunshine reaches 10 around noon.
pub const CLEAN_JUMP_FACTOR: f64 = 20.0;
/// The fraction of a jump common to all gauges that may remain in one, as when all are zeroed at once.
pub const COMMON_JUMP_TOLERANCE: f64 = 0.25;
/// The largest difference of a jump's outer and inner estimates, over their mean: 0 for a step, 2/3 for a ramp.
pub const MAX_JUMP_SLOPE: f64 = 0.4;
/// The fraction of the baseline's duration for which a gradual change must last: a night and a day in 10 days.
pub const MIN_DRIFT_DURATION: f64 = 0.1;
/// When most gauges change, the multiple of their median change at which one still alarms.
pub const PATTERN_FACTOR: f64 = 5.0;
/// Kurtosis above which residuals are passing loads. It is 3 for normal noise and 6 for Laplace noise.
pub const BURST_KURTOSIS: f64 = 8.0;
/// Residual standard deviation over mean reading above which a gauge that shares factors carries passing loads.
pub const DYNAMIC_FRACTION: f64 = 0.25;

// Sensor faults.

/// Standard deviations. Normal noise exceeds this once in 10^15 readings.
pub const SPIKE_SIGMAS: f64 = 8.0;
/// Rows. A longer run of outliers is a change, not a spike.
pub const MAX_SPIKE_ROWS: usize = 3;
/// The multiple of its baseline noise at which a gauge is noisy.
pub const NOISY_FACTOR: f64 = 5.0;
/// The fraction of its predicted response below which a gauge is dead. Beside a crack's face, 0.2 or more remains.
pub const DEAD_FRACTION: f64 = 0.1;
/// Blocks for which a gauge must be noisy or unresponsive.
pub const FAULT_BLOCKS: usize = 3;
/// The multiple of its baseline noise at which a gauge contradicts a constant load or temperature. Noise alone reaches
/// it in one block of 8 rows in 2,000.
pub const STUCK_CONDITION_FACTOR: f64 = 2.0;

// Diagnosis.

/// Multiples of the distance to the nearest gauge within which gauges are neighbours. It includes a grid's diagonals.
pub const NEIGHBOUR_RADIUS: f64 = 1.5;
/// A neighbour's change has no weight in a location if it is below both these standard errors (1% of unchanged gauges
/// exceed them) and this fraction of the peak's change (a crack within a fifth of a pitch of the peak).
pub const NEIGHBOUR_NOISE: [f64; 2] = [2.5, 0.05];
/// Gauge pitches. A crack's field falls with the square of the distance, so it cannot be uniform this far.
pub const MAX_CRACK_EXTENT: f64 = 2.5;
/// The maximum number of critical readings, and the significance level of their test, as in the paper.
pub const CRITICAL_READINGS: (usize, f64) = (50, 0.05);
/// Entries of the history, of the list of unassessed rows and of the probability plot, which bounds a monitor's size.
pub const MAX_HISTORY_LENGTH: usize = 512;
