//! The method and its settings.

use stsa::DMarkov;

use super::error::{Result, require};

/// Each record's transition matrix is kept while a baseline is fitted, so its size is bounded.
const MAX_MATRIX_CELLS: f64 = 65_536.0;

/// The numbers that a [`Detector`](super::Detector) works with. Its setters of the same names say more.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Settings {
    /// The fraction of healthy records that may pass a baseline's own limit.
    pub false_alarm_rate: f64,
    /// The scores in a row that make an alarm.
    pub run: usize,
    /// The room for the gain to drift, in dB.
    pub gain_drift: f64,
    /// The size of the alphabet.
    pub symbols: usize,
    /// The depth of the machine.
    pub depth: usize,
    /// The records in the paper's moving window.
    pub records_per_window: usize,
}

impl Default for Settings {
    fn default() -> Self {
        Self { false_alarm_rate: 0.01, run: 3, gain_drift: 1.0, symbols: 10, depth: 1, records_per_window: 1 }
    }
}

impl Settings {
    pub(super) fn to_machine(self) -> DMarkov {
        DMarkov::new(self.symbols).depth(self.depth)
    }

    pub(super) fn validate(&self) -> Result<()> {
        let Self { false_alarm_rate, run, gain_drift, symbols, depth, records_per_window } = *self;
        require(
            (1e-9..=0.5).contains(&false_alarm_rate),
            "the false-alarm rate",
            false_alarm_rate,
            "from 1e-9 to 0.5",
        )?;
        require(run >= 1, "the run", run as f64, "at least 1")?;
        require((0.01..=60.0).contains(&gain_drift), "the gain drift", gain_drift, "from 0.01 to 60 dB")?;
        require((2..=256).contains(&symbols), "the number of symbols", symbols as f64, "from 2 to 256")?;
        let cells = (symbols as f64).powf(depth as f64 + 1.0);
        require(
            cells <= MAX_MATRIX_CELLS,
            "the depth",
            depth as f64,
            "so low that symbols^(depth + 1) is at most 65536",
        )?;
        require(
            records_per_window >= 1,
            "the number of records per window",
            records_per_window as f64,
            "at least 1",
        )
    }
}
