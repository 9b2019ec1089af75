//! The demo's five-gauge panel.

use std::ops::Range;
use std::path::Path;

use anyhow::Result;
use shm_pipeline::strain::simulate::{Layout, Record, Scenario};

use super::plan::{DemoPlan, DemoStep};
use crate::input::Inputs;
use crate::output::write_file;

const ROW_COUNT: usize = 12_000;
const BASELINE_ROW_COUNT: usize = 5000;
const CRACK_POSITION: [f64; 2] = [97.0, 0.0];
/// Each crack length in mm, and the row at which it starts.
const CRACK_STAGES: [(f64, usize); 2] = [(10.0, 7500), (16.0, 10_000)];

/// Writes the simulated inputs into `directory`.
pub fn write_inputs(directory: &Path) -> Result<DemoPlan> {
    let healthy = Scenario::new(Layout::Line(5)).rows(ROW_COUNT);
    let record = CRACK_STAGES
        .iter()
        .fold(healthy, |panel, &(length, row)| panel.crack(CRACK_POSITION, length, row))
        .run(1);
    write_rows(&directory.join("panel.csv"), &record, 0..ROW_COUNT)?;
    write_rows(&directory.join("healthy.csv"), &record, 0..BASELINE_ROW_COUNT)?;
    write_rows(&directory.join("later.csv"), &record, BASELINE_ROW_COUNT..ROW_COUNT)?;
    write_file(&directory.join("positions.csv"), &Inputs::default(), &|out| {
        writeln!(out, "gauge,x [mm],y [mm]")?;
        Ok((1..).zip(&record.positions).try_for_each(|(gauge, [x, y])| writeln!(out, "G{gauge},{x},{y}"))?)
    })?;

    let path = |name: &str| directory.join(name).display().to_string();
    let (table, positions, report) = (path("panel.csv"), path("positions.csv"), path("report.html"));
    let baseline = BASELINE_ROW_COUNT.to_string();
    let arguments =
        ["strain", "detect", &table, "--baseline", &baseline, "--positions", &positions, "--report", &report];
    let [(first_length, first_row), (second_length, second_row)] = CRACK_STAGES;
    let ground_truth = format!(
        "a crack at x = {}, y = 0: {first_length} mm from row {first_row}, {second_length} mm from row {second_row}",
        CRACK_POSITION[0]
    );
    Ok(DemoPlan {
        subject: "a five-gauge panel under varying load and temperature, with drifting zeros".to_owned(),
        title: "Five-gauge panel",
        steps: vec![DemoStep {
            arguments: arguments.map(str::to_owned).into(),
            ground_truth: Some(ground_truth),
        }],
    })
}

fn write_rows(path: &Path, record: &Record, rows: Range<usize>) -> Result<()> {
    write_log(path, record, "time [s]", &Vec::from_iter(rows.map(|row| (row, (30 * row).to_string()))))
}

/// Writes `rows` of `record`, each an index with the text of its time.
pub fn write_log(path: &Path, record: &Record, time_heading: &str, rows: &[(usize, String)]) -> Result<()> {
    write_file(path, &Inputs::default(), &|out| {
        write!(out, "{time_heading},load [kN],temperature [degC]")?;
        (1..=record.gauges.len()).try_for_each(|gauge| write!(out, ",G{gauge} [um/m]"))?;
        for &(row, ref time) in rows {
            write!(out, "\n{time},{},{}", record.load[row], record.temperature[row])?;
            record.gauges.iter().try_for_each(|gauge| write!(out, ",{}", gauge[row]))?;
        }
        Ok(writeln!(out)?)
    })
}
