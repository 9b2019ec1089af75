//! The strain workflow, on simulated records.

mod charts;
mod cracks;
mod environment;
mod faults;
mod monitoring;
mod paper;
mod patterns;
mod properties;

use shm_pipeline::strain::simulate::{Layout, Record, Scenario};
use shm_pipeline::strain::{Assessment, Detector, State};

const BASELINE_ROWS: usize = 4000;
const ONSET_ROW: usize = 5500;

fn create_line(gauges: usize) -> Scenario {
    Scenario::new(Layout::Line(gauges)).rows(2 * BASELINE_ROWS)
}

fn assess_record(record: &Record, baseline: usize, has_load: bool) -> Assessment {
    let readings = if has_load { record.readings() } else { record.gauges_alone() };
    Detector::new().detect(&readings, baseline, Some(&record.positions)).unwrap()
}

/// With the load and temperature columns, and without.
fn assess_with_and_without_load(record: &Record) -> [Assessment; 2] {
    [true, false].map(|has_load| assess_record(record, BASELINE_ROWS, has_load))
}

/// A letter for each gauge: `.` in control, `A` alarm, `F` faulty, `?` cannot assess.
fn format_states(assessment: &Assessment) -> String {
    let letter = |state| match state {
        State::InControl => '.',
        State::Alarm => 'A',
        State::Faulty => 'F',
        State::CannotAssess => '?',
    };
    assessment.gauges.iter().map(|gauge| letter(gauge.state)).collect()
}
