//! The reasons for `cannot_assess`.

use std::fmt;

use super::evidence::Feature;

/// Why records that raised no alarm still support no verdict.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Doubt {
    /// The baseline is too short to set a limit.
    ShortBaseline {
        /// The usable records that it needs.
        needed: usize,
        /// Those that it has.
        found: usize,
    },
    /// The model judges by a feature that these records do not have.
    UnlikeTraining {
        /// That feature.
        feature: Feature,
    },
    /// The model could hardly tell its own cracked records from the healthy ones.
    WeakModel {
        /// Its balanced accuracy on them.
        balanced_accuracy: f64,
    },
    /// No record after the baseline could be scored.
    NothingJudged,
    /// The latest record could not be scored, so the present state is unknown.
    LatestUnusable,
    /// The baseline is noise with no echo or resonance in it.
    NoSignal,
    /// The baseline's amplitude varies so much that losing nearly all of the signal would pass for normal.
    UnsteadyBaseline {
        /// The drop that it takes to pass the limit, in dB.
        amplitude_db: f64,
    },
    /// The latest records are copies of each other, though the baseline's differ.
    Frozen,
    /// More of the latest scores are above the limit than chance explains, though never enough in a row.
    Intermittent {
        /// How many are above it.
        above: usize,
        /// Among how many.
        among: usize,
    },
    /// The latest scores are above the limit, but too few for an alarm.
    Unconfirmed {
        /// How many are above it.
        above: usize,
        /// How many in a row make an alarm.
        needed: usize,
    },
    /// The latest record lies so far outside the baseline's temperature or noise that the limit is too wide.
    BeyondBaseline {
        /// By how much the limit has widened, in dB.
        widening_db: f64,
    },
    /// The baseline is clipped, and too short for any limit but that on the amplitude.
    ClippedBaseline,
    /// A channel that had a signal in the baseline has none in the latest record.
    DeadChannel {
        /// Its index.
        channel: usize,
    },
    /// The whole trace has moved by more than the baseline's trigger jitter. A slipped trigger does that, and so
    /// does a slower or shorter path.
    Delayed {
        /// The delay, which is negative if the trace is earlier.
        samples: f64,
    },
}

impl fmt::Display for Doubt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::ShortBaseline { needed, found } => {
                write!(
                    f,
                    "the baseline is too short to set a limit: it needs at least {needed} usable records, and has {found}"
                )
            }
            Self::UnlikeTraining { feature } => {
                write!(
                    f,
                    "the model judges by {feature}, which these records do not have: they are of another kind"
                )
            }
            Self::WeakModel { balanced_accuracy } => write!(
                f,
                "the model hardly tells cracked records from healthy ones: its balanced accuracy in training was {:.0}%",
                100.0 * balanced_accuracy
            ),
            Self::NothingJudged => f.write_str("no record after the baseline could be scored"),
            Self::LatestUnusable => {
                f.write_str("the latest record could not be scored, so the present state is unknown")
            }
            Self::NoSignal => f.write_str(
                "the baseline is plain noise, with no echo or resonance: check the transducer and the channel",
            ),
            Self::UnsteadyBaseline { amplitude_db } => write!(
                f,
                "the baseline varies so much that the amplitude could drop by {amplitude_db:.0} dB unnoticed: check it for dead or badly coupled records"
            ),
            Self::Frozen => f.write_str("the latest records are exact copies of each other: check that the logger still measures"),
            Self::Intermittent { above, among } => write!(
                f,
                "{above} of the latest {among} scores are above the limit, though never enough in a row for an alarm; a crack that opens and closes does that, and so does interference"
            ),
            Self::BeyondBaseline { widening_db } => write!(
                f,
                "the latest record is so far outside the baseline's range of temperature or noise that the limit is {widening_db:.0} dB wider: measure again within that range, or inspect the part and extend the baseline"
            ),
            Self::ClippedBaseline => f.write_str(
                "the baseline is clipped, so a loss of amplitude is understated: lower the gain and take a new baseline",
            ),
            Self::DeadChannel { .. } => f.write_str(
                "a channel has lost its signal, so the area that it covers is not monitored: repair it, or leave it out",
            ),
            Self::Delayed { samples } => write!(
                f,
                "the whole trace has moved by {samples:+.0} samples, which the baseline's trigger never did: check the trigger, since a change in the part's thickness or wave speed looks the same"
            ),
            Self::Unconfirmed { above, needed } => write!(
                f,
                "the latest score is above the limit, but an alarm needs {needed} in a row: take {} more",
                needed - above
            ),
        }
    }
}
