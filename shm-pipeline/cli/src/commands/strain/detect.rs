//! `shm strain detect`.

use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use serde_json::json;
use shm_pipeline::strain::{Baseline, Channel, Method, Model, Monitor, Role, TrainedModel, paper};
use shm_pipeline::{Verdict, model_file};

use super::args::DetectArgs;
use super::input::{ColumnBatch, ColumnRoles, LogFiles, LogReader, RowTimes, narrow_model, read_positions};
use super::journal::{open_state, record_assessment};
use super::outcome::{MethodResult, Outcome};
use super::output::events::EventWriter;
use super::output::{html, json, summary, text};
use crate::input::{Inputs, TimeAxis, is_standard_input};
use crate::output::{TerminalText, format_count, load_model, print_json};
use crate::state::{LogProgress, SeenFiles, StateFile, StoredColumn, add_state_json};

pub fn run(args: &DetectArgs) -> Result<ExitCode> {
    let log = &args.log;
    log.validate_alpha()?;
    let inputs = Inputs::new(log.read.clone());
    let trained = args
        .model
        .as_ref()
        .map(|path| load_model(path, &inputs, "strain", model_file::decode_strain))
        .transpose()?;
    let method = Method::resolve(log.method, trained.as_ref().map(|trained| &trained.baseline))
        .context("train a model with the same --method")?;
    let mut state_file = args.state.path.as_deref().map(|path| open_state(path, args, method)).transpose()?;

    let mut warnings = Vec::new();
    let result = analyse_log(args, &inputs, trained, method, state_file.as_mut(), &mut warnings)?;
    warnings.extend(state_file.iter().flat_map(StateFile::describe_withdrawals));
    warnings.extend(inputs.warnings());

    if args.report.report.is_some() {
        let page = match &result {
            Ok(outcome) => html::build_detection_page(outcome, method.name()),
            Err(partial) => html::build_partial_baseline_page(&partial.description),
        };
        page.write(&args.report, &inputs, &warnings)?;
    }
    state_file.iter_mut().try_for_each(StateFile::save)?;
    if log.print.json {
        let object = result.as_ref().map_or_else(PartialBaseline::to_json, json::convert_outcome);
        print_json(method.name(), &warnings, &add_state_json(object, state_file.as_ref()))?;
    } else {
        let mut text = match &result {
            Ok(outcome) => text::render_detection(outcome),
            Err(partial) => {
                TerminalText::with_summary(&summary::summarise_partial_baseline(&partial.description))
            }
        };
        state_file.iter().for_each(|file| file.add_text(&mut text));
        text.print(&warnings)?;
    }
    Ok(args.check.get_exit_code(result.map_or(Verdict::CannotAssess, |outcome| outcome.result.verdict())))
}

/// The result of a run with `--state` that ends within the baseline.
struct PartialBaseline {
    description: String,
    roles: ColumnRoles,
    row_count: usize,
}

impl PartialBaseline {
    fn to_json(&self) -> serde_json::Value {
        let convert_gauge = |Channel { name, unit, .. }: &Channel| {
            json!({
                "name": name, "unit": unit, "state": "cannot_assess", "first_alarm_row": null, "mean": null, "std_dev": null,
            })
        };
        json!({
            "verdict": Verdict::CannotAssess,
            "reason": self.description,
            "rows": self.row_count,
            "columns": self.roles.channels,
            "gauges": Vec::from_iter(self.roles.iter_channels(Role::Gauge).map(convert_gauge)),
            "cracks": [],
            "unassessed": [],
        })
    }
}

fn analyse_log(
    args: &DetectArgs,
    inputs: &Inputs,
    trained: Option<TrainedModel>,
    method: Method,
    mut state_file: Option<&mut StateFile>,
    warnings: &mut Vec<String>,
) -> Result<Result<Outcome, PartialBaseline>> {
    let log = &args.log;
    let mut progress = state_file.as_mut().map(|file| file.state.log.take().unwrap_or_default());
    let no_files = SeenFiles::default();
    let seen_files = progress.as_ref().map_or(&no_files, |progress| &progress.files);
    let mut files = LogFiles::list(inputs, log, args.state.path.as_deref(), seen_files)?;
    if log.columns.gauges.is_empty() && trained.is_none() {
        files.check_width()?;
    }
    let first = files.open_first()?;
    let trained = trained.map(|trained| narrow_model(&first.0, &log.columns, trained)).transpose()?;
    let started = progress
        .as_ref()
        .filter(|progress| progress.monitor.is_some() || !progress.partial_baseline.is_empty());
    let stored_columns: Option<Vec<Channel>> =
        started.map(|progress| progress.columns.iter().map(Into::into).collect());
    let expected_columns = stored_columns.as_ref().or(trained.as_ref().map(|trained| &trained.columns));
    let roles = ColumnRoles::assign(&first.0, &log.columns, expected_columns.map(Vec::as_slice))?;
    if let Some((file, progress)) = state_file.as_mut().zip(progress.as_mut()) {
        let time_index = roles.time_index.filter(|_| roles.time_channel.is_some());
        file.check_time_axis(
            time_index.map(|index| TimeAxis::from_column(&first.0.columns()[index])).as_ref(),
        )?;
        let columns = roles.list_model_columns();
        if stored_columns.is_none()
            && !columns.iter().map(StoredColumn::from).eq(progress.columns.iter().cloned())
        {
            progress.rows.forget_values();
        }
    }
    let (trained_positions, baseline) =
        trained.map_or((None, None), |trained| (trained.positions, Some(trained.baseline)));
    let positions = log.positions.as_ref().map(|path| read_positions(path, inputs, &roles)).transpose()?;
    let positions = positions.or(trained_positions);
    let reader = LogReader::new(files, first, &roles, progress.as_ref(), log.ignore_order)?;

    warnings.extend(roles.warnings.clone());
    let mut analysis = Analysis {
        args,
        roles: &roles,
        points: positions.as_ref().map(|positions| positions.points.as_slice()),
        baseline_source: args
            .model
            .as_ref()
            .map_or(reader.files.name.clone(), |path| path.display().to_string()),
        earlier_row_count: reader.row_times.row_count
            + usize::from(
                progress.as_ref().is_some_and(|progress| progress.rows.get_provisional_row().is_some()),
            ),
        is_within_baseline: false,
        reader,
        event_writer: EventWriter::new(&roles, is_standard_input(&log.tables[0]), log.print.json),
        state_file,
        warnings,
    };
    let result = match (method, baseline) {
        (Method::Paper, baseline) => Ok(analysis.run_paper_method(baseline)?),
        (_, Some(Baseline::Default(model))) => analysis.run_default_method(Some(&model), progress)?,
        _ => analysis.run_default_method(None, progress)?,
    };
    analysis.warnings.extend(analysis.reader.list_warnings());
    Ok(result.map(|(result, row_times)| {
        let first_row = match &result {
            MethodResult::Default(assessment, _) => assessment.rows.start,
            MethodResult::Paper(..) => args.baseline.unwrap_or(0),
        };
        Outcome { roles: roles.clone(), positions: positions.clone(), row_times, first_row, result }
    }))
}

/// One run over a log whose columns are known.
struct Analysis<'a> {
    args: &'a DetectArgs,
    roles: &'a ColumnRoles,
    points: Option<&'a [[f64; 3]]>,
    /// The file to name when the baseline is at fault.
    baseline_source: String,
    /// The rows that earlier runs have taken.
    earlier_row_count: usize,
    /// No row has followed the model's baseline yet, so the next run starts the monitor again.
    is_within_baseline: bool,
    reader: LogReader<'a>,
    event_writer: EventWriter<'a>,
    state_file: Option<&'a mut StateFile>,
    warnings: &'a mut Vec<String>,
}

impl Analysis<'_> {
    fn check_row_count(&self, rows: &ColumnBatch) -> Result<()> {
        let first_row = self.args.baseline.unwrap_or(0);
        ensure!(
            rows.row_count() > first_row || self.state_file.is_some(),
            "{} has only {}, so a baseline of {first_row} leaves none to analyse",
            self.reader.files.name,
            format_count(rows.row_count(), "row")
        );
        Ok(())
    }

    fn run_paper_method(&mut self, baseline: Option<Baseline>) -> Result<(MethodResult, RowTimes)> {
        let rows = self.reader.read_rows(ColumnBatch::default(), usize::MAX)?;
        self.check_row_count(&rows)?;
        let readings = rows.to_readings(self.roles);
        let points: Option<Vec<[f64; 2]>> =
            self.points.map(|points| points.iter().map(|&[x, y, _]| [x, y]).collect());
        let assessment = match baseline {
            Some(Baseline::Paper(model)) => model.assess(&readings, 0, points.as_deref()),
            _ => paper::detect(&readings, self.args.baseline.unwrap_or(0), points.as_deref()),
        };
        let assessment = assessment.with_context(|| self.baseline_source.clone())?;
        let alarm_rows = assessment.gauges.iter().map(|gauge| gauge.first_alarm_row);
        self.event_writer.write_remaining_alarms(alarm_rows, &self.reader.row_times)?;
        self.warnings.push(text::PAPER_WARNING.to_owned());
        Ok((MethodResult::Paper(Box::new(assessment), rows), self.reader.row_times.clone()))
    }

    fn run_default_method(
        &mut self,
        model: Option<&Model>,
        progress: Option<LogProgress>,
    ) -> Result<Result<(MethodResult, RowTimes), PartialBaseline>> {
        let LogProgress { monitor, partial_baseline, rows, .. } = progress.unwrap_or_default();
        let (mut monitor, mut next_rows) = match (monitor, model) {
            (Some(monitor), _) => (monitor, self.reader.read_batch()?),
            (None, Some(model)) => self.start_from_model(model, rows.last_time())?,
            (None, None) => match self.start_from_baseline(partial_baseline)? {
                Ok(started) => started,
                Err(partial) => return Ok(Err(partial)),
            },
        };
        while let Some(rows) = next_rows {
            let events =
                monitor.push(&rows.to_readings(self.roles)).with_context(|| self.baseline_source.clone())?;
            let is_due = |file: &&mut StateFile| !events.is_empty() || file.is_checkpoint_due();
            if is_standard_input(&self.args.log.tables[0]) && self.state_file.as_ref().is_some_and(is_due) {
                self.assess_rows(monitor.clone())?;
                self.state_file.iter_mut().try_for_each(|file| file.save())?;
            }
            self.event_writer.write_events(events, &self.reader.row_times)?;
            drop(rows);
            next_rows = self.reader.read_batch()?;
        }
        let (result, row_times) = self.assess_rows(monitor)?;
        if let MethodResult::Default(assessment, model) = &result {
            let alarm_rows = assessment.gauges.iter().map(|gauge| gauge.first_alarm_row);
            self.event_writer.write_remaining_alarms(alarm_rows, &row_times)?;
            self.warnings
                .extend(text::describe_faults(self.roles, assessment.gauges.iter().map(|gauge| gauge.fault)));
            self.warnings.extend(text::describe_unloaded_gauges(self.roles, model));
            self.warnings.extend(text::describe_scale_mismatch(self.roles, assessment));
        }
        Ok(Ok((result, row_times)))
    }

    /// Returns a new monitor and its first rows. `last_time` is the latest time that the state had reached.
    fn start_from_model(
        &mut self,
        model: &Model,
        last_time: Option<f64>,
    ) -> Result<(Monitor, Option<ColumnBatch>)> {
        // A state's first rows may be the baseline's own, or precede a repair. Plain numbers may have restarted instead.
        let has_dates = self.reader.row_times.axis.as_ref().is_some_and(TimeAxis::is_date);
        let end_time = model
            .baseline_end_time()
            .filter(|_| self.state_file.is_some() && (has_dates || last_time.is_some()));
        let (mut rows, mut skipped_count) = (ColumnBatch::default(), 0);
        while rows.row_count() == 0 {
            let Some(batch) = self.reader.read_batch()? else { break };
            let times =
                batch.get_times(self.roles).zip(end_time).filter(|_| self.reader.joins.restarts.is_empty());
            let count = times.map_or(0, |(times, end)| {
                times.iter().take_while(|&&time| time <= end || time.is_nan()).count()
            });
            (rows, skipped_count) = (batch, skipped_count + count);
            rows.0.iter_mut().for_each(|column| drop(column.drain(..count)));
        }
        self.check_row_count(&rows)?;
        if skipped_count > 0 {
            let count = format_count(skipped_count, "row");
            self.warnings
                .push(format!("not evaluated: the first {count}, up to the end of the model's baseline"));
        }
        let first_row = self.reader.row_times.row_count - rows.row_count();
        self.is_within_baseline = rows.row_count() == 0;
        let rows = (!self.is_within_baseline).then_some(rows);
        self.warnings.extend(
            rows.as_ref().and_then(|rows| text::describe_unknown_age(model, rows.get_times(self.roles))),
        );
        Ok((model.monitor_from(first_row).with_context(|| self.baseline_source.clone())?, rows))
    }

    /// Fits the baseline that starts with the `stored` columns, and returns its monitor and the rows read after it.
    fn start_from_baseline(
        &mut self,
        stored: Vec<Vec<Option<f64>>>,
    ) -> Result<Result<(Monitor, Option<ColumnBatch>), PartialBaseline>> {
        let restore =
            |column: Vec<Option<f64>>| column.into_iter().map(|value| value.unwrap_or(f64::NAN)).collect();
        let baseline_count = self.args.baseline.unwrap_or(0);
        let stored = ColumnBatch(stored.into_iter().map(restore).collect());
        let mut rows = self.reader.read_rows(stored, baseline_count.saturating_add(1))?;
        self.check_row_count(&rows)?;
        let row_count = self.reader.row_times.row_count;
        if let Some(file) = self.state_file.as_mut().filter(|_| rows.row_count() < baseline_count) {
            let store =
                |column: &Vec<f64>| column.iter().map(|&value| value.is_finite().then_some(value)).collect();
            let partial_baseline = rows.0.iter().map(store).collect();
            file.state.log = Some(LogProgress { partial_baseline, ..self.reader.save_progress() });
            let row_count = row_count + usize::from(self.reader.get_provisional_row().is_some());
            file.new_count = row_count.saturating_sub(self.earlier_row_count);
            let description =
                format!("the baseline has {} of its {baseline_count} rows so far.", rows.row_count());
            return Ok(Err(PartialBaseline { description, roles: self.roles.clone(), row_count }));
        }
        let offset = row_count.saturating_sub(rows.row_count());
        let later = ColumnBatch(
            rows.0.iter_mut().map(|column| column.split_off(baseline_count.min(column.len()))).collect(),
        );
        let (detector, healthy) = (self.args.log.build_detector(), rows.to_readings(self.roles));
        let monitor = match offset {
            0 => detector.start(&healthy),
            _ => detector.fit(&healthy).and_then(|model| model.monitor_from(offset + baseline_count)),
        };
        Ok(Ok((monitor.with_context(|| self.baseline_source.clone())?, Some(later))))
    }

    /// Assesses the rows so far, with the provisional one, and brings the state up to date in memory.
    fn assess_rows(&mut self, mut monitor: Monitor) -> Result<(MethodResult, RowTimes)> {
        if let Some(file) = &mut self.state_file {
            let saved = (!self.is_within_baseline).then(|| monitor.clone());
            file.state.log = Some(LogProgress { monitor: saved, ..self.reader.save_progress() });
        }
        let mut row_times = self.reader.row_times.clone();
        if let Some(row) = self.reader.get_provisional_row() {
            row_times.add_rows(&row.0, "", &[]);
            monitor.push(&row.to_readings(self.roles))?;
        }
        let assessment = monitor.assess(self.points).with_context(|| self.baseline_source.clone())?;
        if let Some(file) = &mut self.state_file {
            file.new_count = row_times.row_count.saturating_sub(self.earlier_row_count);
            record_assessment(file, &assessment, self.roles, &row_times);
        }
        Ok((MethodResult::Default(assessment, Box::new(monitor.model().clone())), row_times))
    }
}
