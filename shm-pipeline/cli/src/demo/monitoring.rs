//! The demo's month of daily files from a strain logger.

use std::path::Path;

use anyhow::{Context, Result};
use shm_pipeline::strain::simulate::{Layout, Scenario};

use super::plan::{DemoPlan, DemoStep};
use super::strain::write_log;

const DAY_COUNT: usize = 31;
const BASELINE_DAY_COUNT: usize = 9;
/// The simulation has a row every 30 s, and the logger keeps one every 5 minutes.
const SIMULATED_ROWS_PER_DAY: usize = 2880;
const STRIDE: usize = 10;
const CRACK_DAY: usize = 24;

/// Writes the simulated inputs into `directory`.
pub fn write_inputs(directory: &Path) -> Result<DemoPlan> {
    let record = Scenario::new(Layout::Line(5))
        .rows(DAY_COUNT * SIMULATED_ROWS_PER_DAY)
        .drift(3.0)
        .crack([55.0, 0.0], 12.0, (CRACK_DAY - 1) * SIMULATED_ROWS_PER_DAY)
        .run(2);
    let logs = directory.join("logs");
    std::fs::create_dir_all(&logs).with_context(|| format!("cannot create {}", logs.display()))?;
    for day in 1..=DAY_COUNT {
        let (date, first_row) = (format!("2026-03-{day:02}"), (day - 1) * SIMULATED_ROWS_PER_DAY);
        let stamp_row = |offset: usize| {
            (first_row + offset, format!("{date} {:02}:{:02}", offset / 120, offset / 2 % 60))
        };
        let rows: Vec<_> = (0..SIMULATED_ROWS_PER_DAY).step_by(STRIDE).map(stamp_row).collect();
        write_log(&logs.join(format!("{date}.csv")), &record, "time", &rows)?;
    }
    let baseline = (BASELINE_DAY_COUNT * SIMULATED_ROWS_PER_DAY / STRIDE).to_string();
    let [logs, report] = [logs, directory.join("report.html")].map(|path| path.display().to_string());
    let arguments =
        ["strain", "detect", &logs, "--baseline", &baseline, "--report", &report].map(str::to_owned);
    Ok(DemoPlan {
        subject: "a month of daily files from a strain logger, as one log".to_owned(),
        title: "Girder, March 2026",
        steps: vec![DemoStep {
            arguments: arguments.into(),
            ground_truth: Some(format!("a 12 mm crack between G2 and G3, from 2026-03-{CRACK_DAY}")),
        }],
    })
}
