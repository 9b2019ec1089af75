//! Labelled records, for training and evaluation.

use super::error::Result;
use super::screening::{FlawCount, ScreenedRecord, find_usual_length, list_lengths, screen_records};

/// What is known about one record, apart from its samples.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Label {
    /// When the record was taken, in cycles or any unit of time.
    pub time: Option<f64>,
    /// Whether the specimen counts as cracked. A record without this takes no part in learning or scoring.
    pub cracked: Option<bool>,
    /// The crack's length, in any one unit.
    pub crack_length: Option<f64>,
    /// The part's temperature, in kelvin or degrees Celsius.
    pub temperature: Option<f64>,
}

/// One specimen's life: its records in time order, with what is known about each.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Specimen {
    /// The name that errors and results use.
    pub name: String,
    /// The waveforms, each with its channels one after another. NaN marks a gap.
    pub records: Vec<Vec<f64>>,
    /// A label per record.
    pub labels: Vec<Label>,
}

impl Specimen {
    /// Counts as cracked the records whose crack is at least `length` long, and no others.
    ///
    /// A record known only to be cracked, with no length, loses its label.
    pub fn relabel(&mut self, length: f64) {
        for label in &mut self.labels {
            label.cracked = match label.crack_length {
                Some(found) => Some(found > 0.0 && found >= length),
                None => label.cracked.filter(|cracked| !cracked),
            };
        }
    }

    /// What is wrong with the records themselves, if each has one channel.
    pub fn flaws(&self) -> Vec<FlawCount> {
        self.count_flaws(1)
    }

    /// What is wrong with the records themselves, if each has `channel_count` channels.
    pub fn count_flaws(&self, channel_count: usize) -> Vec<FlawCount> {
        let (channel_count, mut counts) = (channel_count.max(1), Vec::new());
        let length = self.list_lengths(channel_count).map_or(0, find_usual_length);
        for (index, record) in self.screen(channel_count, length).iter().enumerate() {
            if let Some(flaw) = record.find_worst_flaw() {
                FlawCount::add(&mut counts, flaw, index, record.find_usable_samples().is_some());
            }
        }
        counts
    }

    pub(super) fn list_lengths(&self, channel_count: usize) -> Result<Vec<usize>> {
        list_lengths(&self.records.iter().map(Vec::as_slice).collect::<Vec<_>>(), channel_count)
    }

    pub(super) fn screen(&self, channel_count: usize, length: usize) -> Vec<ScreenedRecord<'_>> {
        let temperatures: Vec<_> = self.labels.iter().map(|label| label.temperature).collect();
        screen_records(
            &self.records.iter().map(Vec::as_slice).collect::<Vec<_>>(),
            &temperatures,
            channel_count,
            length,
        )
    }

    /// The index of the first record labelled as cracked.
    pub fn first_cracked(&self) -> Option<usize> {
        self.labels.iter().position(|label| label.cracked == Some(true))
    }
}
