//! `shm strain train`.

use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use serde_json::json;
use shm_pipeline::model_file;
use shm_pipeline::strain::{Baseline, Role, TrainedModel};

use super::args::TrainArgs;
use super::input::{ColumnBatch, ColumnRoles, LogFiles, LogReader, read_positions};
use super::output::text;
use crate::input::Inputs;
use crate::output::{TerminalText, format_count, print_json, save_model};
use crate::state::SeenFiles;

pub fn run(TrainArgs { model: path, baseline, log }: &TrainArgs) -> Result<ExitCode> {
    log.validate_alpha()?;
    let inputs = Inputs::new(log.read.clone());
    let mut files = LogFiles::list(&inputs, log, None, &SeenFiles::default())?;
    if log.columns.gauges.is_empty() {
        files.check_width()?;
    }
    let first = files.open_first()?;
    let roles = ColumnRoles::assign(&first.0, &log.columns, None)?;
    let positions = log.positions.as_ref().map(|path| read_positions(path, &inputs, &roles)).transpose()?;
    let mut reader = LogReader::new(files, first, &roles, None, log.ignore_order)?;
    let mut columns = reader.read_rows(ColumnBatch::default(), baseline.unwrap_or(usize::MAX))?;
    let (row_count, source) = (baseline.unwrap_or(columns.row_count()), reader.files.name.clone());
    ensure!(
        row_count <= columns.row_count(),
        "{source} has only {}, and --baseline is {row_count}",
        format_count(columns.row_count(), "row")
    );
    columns.0.iter_mut().for_each(|column| column.truncate(row_count));
    let readings = columns.to_readings(&roles);

    let mut warnings = reader.list_warnings();
    let method = log.method.unwrap_or_default();
    let baseline = Baseline::fit(method, log.build_detector(), &readings).with_context(|| source.clone())?;
    let basis = match &baseline {
        Baseline::Paper(_) => {
            warnings.push(text::PAPER_WARNING.to_owned());
            text::PAPER_BASIS.to_owned()
        }
        Baseline::Default(model) => {
            warnings.extend(text::describe_faults(&roles, model.faults().iter().copied()));
            warnings.extend(text::describe_unloaded_gauges(&roles, model));
            warnings.extend(text::describe_unsupported_gauges(&roles, &model.find_unsupported_gauges()?));
            text::describe_basis(model, &roles)
        }
    };
    let channels = roles.list_model_columns();
    save_model(path, &inputs, &model_file::encode_strain(&TrainedModel::new(baseline, channels, positions)))?;
    drop(reader);
    warnings.extend(inputs.warnings());

    if log.print.json {
        let result =
            json!({ "model": path.to_string_lossy(), "baseline_rows": row_count, "columns": roles.channels });
        print_json(method.name(), &warnings, &result)?;
    } else {
        let gauges = format_count(roles.iter_channels(Role::Gauge).count(), "gauge");
        TerminalText::default()
            .add_heading(&format!(
                "Saved the baseline of {gauges}, from {}, to {}",
                format_count(row_count, "row"),
                path.display()
            ))
            .add_line(&basis)
            .add_table(text::build_role_table(&roles))
            .print(&warnings)?;
    }
    Ok(ExitCode::SUCCESS)
}
