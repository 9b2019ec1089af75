//! The table of `--export-lengths`, which `shm growth` reads.

use std::path::Path;

use anyhow::{Result, ensure};

use crate::commands::ultrasonic::outcome::SpecimenOutcome;
use crate::input::{Inputs, dates, to_name_key};
use crate::output::{EXPORT_MARKER, format_label, write_file};

/// Writes each specimen's crack lengths from the start of its first alarm. Records of one time are averaged.
pub fn write_lengths(
    path: &Path,
    inputs: &Inputs,
    outcomes: &[SpecimenOutcome],
    unit: Option<&str>,
) -> Result<()> {
    for SpecimenOutcome { source, summary, crack_length, .. } in outcomes {
        ensure!(
            summary.alarms == 0 || crack_length.is_none_or(|length| !length.saturated),
            "--export-lengths: the crack in {} is beyond the lengths that the model can size, so a forecast would take it for arrested; measure it directly, or train with longer cracks",
            source.name
        );
    }
    let time_axis = outcomes[0].source.time.as_ref();
    let is_date = time_axis.is_some_and(|axis| axis.is_date());
    let time_heading = match time_axis {
        Some(axis) if to_name_key(&axis.name).starts_with("cycle") => "cycles".to_owned(),
        axis => format_label("time", axis.filter(|_| !is_date).and_then(|axis| axis.duration_unit())),
    };
    write_file(path, inputs, &|out| {
        let mut writer = csv::Writer::from_writer(out);
        writer.write_record(["defect", &time_heading, &format_label("length", unit), EXPORT_MARKER])?;
        for SpecimenOutcome { source, summary, records, .. } in outcomes {
            let Some((first_alarm, _)) = summary.first_alarm else { continue };
            let lengths = records.iter().enumerate().skip((first_alarm + 1).saturating_sub(summary.run));
            let points: Vec<[f64; 2]> = lengths
                .filter_map(|(index, record)| {
                    Some([
                        source.get_label(index).time.unwrap_or(index as f64),
                        record.crack_length?.estimate,
                    ])
                })
                .filter(|point| point[1] > 0.0)
                .collect();
            // The apostrophe keeps a spreadsheet from evaluating the name as a formula.
            let prefix = if source.name.starts_with(['=', '+', '-', '@']) { "'" } else { "" };
            for repeats in points.chunk_by(|a, b| a[0] == b[0]) {
                let (time, length) =
                    (repeats[0][0], repeats.iter().map(|point| point[1]).sum::<f64>() / repeats.len() as f64);
                let time = if is_date { dates::format(time) } else { time.to_string() };
                writer.write_record([
                    format!("{prefix}{}", source.name),
                    time,
                    length.to_string(),
                    "estimate".to_owned(),
                ])?;
            }
        }
        Ok(writer.flush()?)
    })
}
