//! Every threshold of the default method, with its unit and origin.
//!
//! "Fitted" marks a value chosen on the measured sets and simulations that `docs/accuracy.md` lists. A cell is one
//! sample of the complex envelope, about a fifth of a pulse. The local scale is the baseline's running maximum
//! envelope, combined in quadrature with its median.

// Input.
/// The fewest samples that a record may have.
pub const MIN_RECORD_LENGTH: usize = 32;
/// The fewest usable baseline records from which limits are set without a trained model.
pub const MIN_BASELINE: usize = 8;
/// Records. A longer baseline is thinned evenly, which bounds the work and a model's size.
pub const MAX_BASELINE: usize = 128;
/// Fraction of its samples that a record may lack and still be scored.
pub const MAX_MISSING_FRACTION: f64 = 0.01;

// Kind of record.
/// Correlation between consecutive records above which pulses share a trigger. Fitted.
pub const SYNCHRONISED_CORRELATION: f64 = 0.6;
/// Correlation above which a record has no random part. Lightly damped ringing reaches less by chance.
pub const DETERMINISTIC_CORRELATION: f64 = 0.9;
/// Ratio of the strongest gate's amplitude to the weakest's below which a signal is steady, not pulsed.
pub const STEADY_AMPLITUDE_RATIO: f64 = 3.0;
/// Delay, as a fraction of the record, above which the gates of the raw amplitude follow the trigger.
pub const MIN_TRIGGER_SLIP: f64 = 0.1;
/// Ratio of band powers below which a spectrum is white.
pub const WHITE_POWER_RATIO: f64 = 2.0;
/// Ratio of a resonance's power to that of the valleys beside it.
pub const RESONANCE_PROMINENCE: f64 = 3.0;
/// RMS of the dither under which symbols are counted, relative to the record's, so that noise does not set them.
pub const DITHER_LEVEL: f64 = 0.2;

// Environment.
/// Relative stretch of the time axis that is searched: 60 K in carbon composite, 200 K in aluminium.
pub const MAX_STRETCH: f64 = 0.03;
/// Relative stretch per kelvin: the least (steel) and the most (composites).
pub const STRETCH_PER_KELVIN: [f64; 2] = [1e-4, 5e-4];
/// Kelvin by which a logged temperature may differ from the part's.
pub const TEMPERATURE_TOLERANCE: f64 = 5.0;
/// Error of the compensation, as a fraction of the local envelope, per unit of stretch beyond the baseline. Fitted.
pub const ERROR_PER_STRETCH: f64 = 8.0;
/// Stretch beyond the baseline above which that error grows as its square. Fitted.
pub const LINEAR_STRETCH: f64 = 0.004;
/// Stretch beyond the baseline at which interfering modes may change an echo by 1 neper, as its square. Fitted.
pub const GAIN_STRETCH_SCALE: f64 = 0.012;
/// Multiple of the baseline's slope of gain against stretch that is allowed beyond its range. Fitted.
pub const GAIN_SLOPE_MARGIN: f64 = 3.5;
/// Delay of a whole trace that counts as trigger jitter: cells, plus this multiple of the baseline's half range.
pub const TRIGGER_DRIFT: f64 = 1.0;
pub const TRIGGER_JITTER_MARGIN: f64 = 3.0;
/// Amplitude ratio (12 dB) by which the limit may widen before the verdict is `cannot_assess`.
pub const MAX_WIDENING: f64 = 4.0;

// Residual model.
/// Cells on each side of the centre of the window, which then spans one pulse.
pub const PULSE_HALF_WIDTH: usize = 3;
/// Most knots of the smooth gain, and the fewest cells per knot. Fitted.
pub const MAX_KNOT_COUNT: usize = 5;
pub const CELLS_PER_KNOT: usize = 40;
/// Most complex principal components, and the fewest cells per component. Fitted; 3 to 6 score alike.
pub const MAX_COMPONENT_COUNT: usize = 4;
pub const CELLS_PER_COMPONENT: usize = 16;
/// Multiple of its range in the baseline that a component may reach at a temperature within the baseline's.
pub const MAX_COMPONENT_EXTRAPOLATION: f64 = 2.0;
/// Residual, as a fraction of the local scale, that counts as much as the noise in the weighted fit.
pub const TYPICAL_RESIDUAL: f64 = 0.05;
/// Consecutive records share their environment, so they are held out together, in this many blocks.
pub const BLOCK_COUNT: usize = 5;

// Limits.
/// Real degrees of freedom of the noise power in one window, from the filter's bandwidth, rounded down for the tail.
pub const WINDOW_FREEDOM: f64 = 4.4;
/// Statistics that share the false-alarm rate equally.
pub const STATISTIC_COUNT: f64 = 8.0;
/// Ratio of the noise's mean power to the lower quartile of its estimates along the trace.
pub const NOISE_QUARTILE_RATIO: f64 = 1.1;
/// Ratio of the largest local power of coherent model error to its typical power, in one channel. Fitted.
pub const COHERENT_PEAK_RATIO: f64 = 40.0;
/// Weight of the residual power that persists between baseline records, as coherent model error. Fitted.
pub const BASELINE_DRIFT_WEIGHT: f64 = 0.85;
/// Typical change of a healthy echo, as a fraction of the local envelope. Fitted.
pub const ECHO_DRIFT: f64 = 0.01;
/// Typical spurious echo, as a fraction of the strongest echo, per unit of relative change that the environment
/// makes. Imperfect direction and mode control cause it. Fitted.
pub const SPURIOUS_ECHO_RATIO: f64 = 0.065;
/// Power of that relative change beyond which spurious echoes grow no more. Fitted.
pub const MAX_SPURIOUS_CHANGE: f64 = 0.02;
/// Fraction of their power that is allowed in a record whose background shows no model error. Fitted.
pub const MIN_SPURIOUS_FRACTION: f64 = 0.25;
/// Quantile of the residual along the trace that is the record's background. A defect can shadow half of it.
pub const BACKGROUND_QUANTILE: f64 = 0.4;
/// Quantile of the residual power along the trace that measures decorrelation. A local echo does not move it.
pub const DECORRELATION_QUANTILE: f64 = 0.3;
/// Decorrelation of a healthy trace over time, as a fraction of the local scale. Fitted.
pub const DECORRELATION_DRIFT: f64 = 0.035;
/// Fraction of the power that the compensation removes which it may leave behind: the baseline shows it, within
/// these bounds. Fitted.
pub const MIN_COMPENSATION_ERROR: f64 = 0.05;
pub const MAX_COMPENSATION_ERROR: f64 = 0.2;
/// The further fraction once the stretch beyond the baseline reaches [`LINEAR_STRETCH`]. Fitted.
pub const NONLINEAR_COMPENSATION_ERROR: f64 = 0.5;
/// Power ratio of the decorrelation limit to a healthy record's highest value, in one channel. Fitted.
pub const DECORRELATION_MARGIN: f64 = 2.0;
/// Amplitude, as a fraction of the strongest echo, below which an echo's gain is not tracked. Fitted.
pub const MIN_TRACKED_ECHO: f64 = 0.3;
/// Power over the noise (15 dB) above which an arrival is an echo.
pub const MIN_ECHO_POWER: f64 = 30.0;
/// Change of the wideband envelope of a healthy trace, as fractions of the local envelope and of the strongest echo.
pub const ENVELOPE_DRIFT: [f64; 2] = [0.35, 0.02];
/// Multiple of `gain_drift` for unsynchronised records, whose excitation is not controlled.
pub const UNSYNCHRONISED_GAIN_DRIFT: f64 = 3.0;
/// Relative shift of a natural frequency: 40 K in aluminium.
pub const FREQUENCY_DRIFT: f64 = 0.01;
pub const FREQUENCY_SHIFT_PER_KELVIN: f64 = 2.5e-4;
/// Change of a band's log power (2 dB) that a change of excitation may bring.
pub const BAND_DRIFT: f64 = 0.46;
/// Distance between two rows of a transition matrix that [`FREQUENCY_DRIFT`] causes, with a margin.
pub const TRANSITION_ROW_DRIFT: f64 = 0.03;
/// Multiple of the 90th percentile of the deviations at which baseline values are winsorised.
pub const WINSORISING_RATIO: f64 = 10.0;
/// Multiple of the median at which a baseline record's residual power is winsorised. Fitted.
pub const RESIDUAL_WINSORISING_RATIO: f64 = 2.0;

// Verdict.
/// Amplitude relative to the baseline (-20 dB) below which one channel among live ones is dead.
pub const DEAD_CHANNEL_GAIN: f64 = 0.1;
/// Loss in dB (97%). A synchronised signal that may lose more within its limit cannot be assessed.
pub const MAX_UNDETECTED_LOSS: f64 = 30.0;
/// Identical consecutive records that mean a frozen logger.
pub const FROZEN_RECORD_COUNT: usize = 3;
/// Confidence that scores pass the limit more often than the false-alarm rate allows.
pub const INTERMITTENT_CONFIDENCE: f64 = 0.99;
/// Fraction of single healthy scores that may pass limits from labels, which only rule out runs.
pub const LEARNT_FALSE_ALARM_RATE: f64 = 0.1;
/// Fraction of the positions along the trace at which the stated echo is detected.
pub const SENSITIVITY_COVERAGE: f64 = 0.9;
/// Ratio of the first arrival's envelope to the strongest echo above which the stated echo is masked.
pub const DEAD_ZONE_RATIO: f64 = 3.0;
/// Power relative to the strongest indication (-6 dB) above which the nearest indication is ranked first.
pub const DOMINANT_INDICATION_POWER: f64 = 0.25;
/// Power over the limit (-8 dB) that an indication needs. Noise peaks reach about -11 dB.
pub const MIN_INDICATION_POWER: f64 = 0.16;
/// Records over which indications are averaged, and after which they expire without an alarm.
pub const INDICATION_MEMORY: usize = 64;

// Training.
/// Balanced accuracy below which a model is reported as weak, and below which it clears no specimen.
pub const WEAK_MODEL_ACCURACY: f64 = 0.75;
pub const MIN_CLEARING_ACCURACY: f64 = 0.6;
/// Least raw limit. No raw feature repeats better between two mountings of a rig.
pub const MIN_RAW_LIMIT: f64 = 0.005;
/// Ratio of a learnt limit to the highest value that healthy records reached.
pub const LIMIT_HEADROOM: f64 = 1.25;
/// The same for the baseline's own limit on a feature that the labels chose. It varies with each specimen's noise.
pub const BACKSTOP_HEADROOM: f64 = 2.0;
/// Coverage of the crack length's interval.
pub const LENGTH_INTERVAL_LEVEL: f64 = 0.9;
/// Quantiles of a feature at which the length may saturate. Held-out specimens choose among them.
pub const SATURATION_QUANTILES: [f64; 3] = [1.0, 0.9, 0.75];
/// Fraction of the estimate by which saturation may understate a length before it is marked.
pub const MAX_SATURATION_ERROR: f64 = 0.05;
/// Ratio of held-out errors above which sizing is no better than a constant.
pub const MAX_USEFUL_ERROR_RATIO: f64 = 0.9;
/// Fewest records and specimens for a probability of detection. MIL-HDBK-1823A asks for 60 hit/miss targets.
pub const MIN_POD_RECORD_COUNT: usize = 60;
pub const MIN_POD_SPECIMEN_COUNT: usize = 3;
