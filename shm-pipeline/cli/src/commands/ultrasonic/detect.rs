//! `shm ultrasonic detect`.

use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result, anyhow, bail, ensure};
use shm_pipeline::ultrasonic::{Detector, Doubt, Judgement, Method, Summary, TrainedModel};
use shm_pipeline::{Verdict, model_file};

use super::args::DetectArgs;
use super::input::{LabelPolicy, ReadContext, SpecimenSource, resolve_sources};
use super::journal::{continue_sources, record_progress, record_score, record_summary};
use super::outcome::SpecimenOutcome;
use super::output::events::print_record_event;
use super::output::json::DetectionJson;
use super::output::{descriptions, html, lengths, text};
use crate::input::{Inputs, is_standard_input, to_name_key};
use crate::output::{format_count, format_list, load_model, print_json};
use crate::state::{StateFile, add_state_json};

pub fn run(args: &DetectArgs) -> Result<ExitCode> {
    ensure!(
        args.records.baseline.is_some() || args.model.is_some(),
        "no healthy reference: pass --baseline N for the first N records, --model FILE, or both"
    );
    if let Some(velocity) = args.velocity {
        ensure!(
            velocity > 0.0 && velocity.is_finite(),
            "--velocity is {velocity}, but must be a speed above 0"
        );
    }
    ensure!(
        args.export_lengths.is_none() || args.state.path.is_none(),
        "--export-lengths needs every record, and --state skips those that it has seen; export in a run without --state"
    );
    let inputs = Inputs::new(args.read.clone());
    let trained_model =
        args.model.as_deref().map(|path| load_compatible_model(path, args, &inputs)).transpose()?;
    let model = trained_model.as_ref().map(|trained_model| &trained_model.model);
    let mut context = ReadContext::new(&inputs, &args.records, &args.read);
    (context.request.model, context.velocity) = (trained_model.as_ref(), args.velocity);
    context.expected = trained_model.as_ref().zip(args.model.as_ref()).map(|(trained_model, path)| {
        (
            trained_model.get_required_acquisition(args.records.baseline.is_some()),
            format!("the model {}", path.display()),
        )
    });
    context.state_path = args.state.path.as_deref();
    let mut state_file =
        context.state_path.map(|path| StateFile::open(path, Some("ultrasonic"))).transpose()?;
    let mut sources = resolve_sources(&mut context, &args.paths.paths, LabelPolicy::Ignored)?;
    if let Some(file) = &mut state_file {
        continue_sources(file, &mut sources, &context, args)?;
    }
    let mut detector = args.settings.build_detector(&args.records).channels(context.selection.list_names());
    if let Some(model) = model {
        detector = detector.model(model.clone());
        // The model records the unit of its first channel alone.
        if model.channels().len() > 1 && model.channels().first() != sources[0].channels.first() {
            context.expected.iter_mut().for_each(|(expected, _)| expected.sample_unit = None);
        }
    }
    let is_streaming = is_standard_input(&args.paths.paths[0]);
    let outcomes = sources
        .into_iter()
        .map(|source| analyse_specimen(source, &detector, &context, args, is_streaming, state_file.as_mut()))
        .collect::<Result<Vec<_>>>()?;

    let verdict = Verdict::worst(outcomes.iter().map(|outcome| outcome.summary.verdict));
    let mut warnings = trained_model
        .as_ref()
        .map_or_default(|trained_model| list_model_warnings(trained_model, args, &outcomes));
    warnings.extend(outcomes.iter().flat_map(list_specimen_warnings));
    let method = outcomes[0].summary.method;
    warnings.extend((method == Method::Paper).then(|| descriptions::PAPER_WARNING.to_owned()));
    if let Some(path) = &args.export_lengths {
        lengths::write_lengths(path, &inputs, &outcomes, outcomes[0].source.length_unit.as_deref())?;
        let omitted = outcomes.iter().filter(|outcome| outcome.summary.alarms == 0);
        warnings.extend(
            omitted.map(|outcome| format!("{}: no alarm, so no lengths were exported", outcome.source.name)),
        );
    }
    warnings.extend(inputs.warnings());

    let settings = detector.settings()?;
    let rule = descriptions::describe_alarm_rule(&outcomes[0].summary, &settings, model);
    if args.report.report.is_some() {
        html::build_detection_page(verdict, &outcomes, &rule, &settings).write(
            &args.report,
            &inputs,
            &warnings,
        )?;
    }
    state_file.iter_mut().try_for_each(StateFile::save)?;
    if args.print.json {
        let result = DetectionJson::new(verdict, &outcomes, !is_streaming);
        print_json(method.name(), &warnings, &add_state_json(result, state_file.as_ref()))?;
    } else {
        let mut text = text::render_detection(verdict, &outcomes, &rule);
        state_file.iter().for_each(|file| file.add_text(&mut text));
        text.print(&warnings)?;
    }
    Ok(args.check.get_exit_code(verdict))
}

/// Loads the model at `path`, and checks that it can honour `args`.
fn load_compatible_model(path: &Path, args: &DetectArgs, inputs: &Inputs) -> Result<TrainedModel> {
    let trained_model = load_model(path, inputs, "ultrasonic", model_file::decode_ultrasonic)?;
    if let Some(flag) = args.settings.find_conflict(trained_model.model.settings()) {
        bail!(
            "{} was trained with other settings, and its limits hold only for those; pass {flag} to `train` instead",
            path.display()
        );
    }
    ensure!(
        args.export_lengths.is_none() || trained_model.model.sizing().is_some(),
        "--export-lengths needs a model that was trained with crack_length on at least 2 specimens, and {} was not",
        path.display()
    );
    Ok(trained_model)
}

fn analyse_specimen<'a>(
    mut source: SpecimenSource<'a>,
    detector: &Detector,
    context: &ReadContext<'a>,
    args: &DetectArgs,
    is_streaming: bool,
    mut state_file: Option<&mut StateFile>,
) -> Result<SpecimenOutcome<'a>> {
    let error_context = format!("specimen {}", source.name);
    let mut monitor = match source.get_saved_monitor().zip(state_file.as_ref()) {
        Some((saved, file)) => detector
            .resume(&source.name, saved.clone())
            .map_err(|error| anyhow!("{}: {error}; {}", file.path.display(), file.describe_rebaseline()))?,
        None => detector.monitor(&source.name).context(error_context.clone())?,
    };
    source.record_length = monitor.exhibit().map_or(0, |exhibit| exhibit.record.len());
    let keeps_records =
        args.report.report.is_some() || args.export_lengths.is_some() || (args.print.json && !is_streaming);
    let (mut records, mut crack_length, mut baseline_outliers) = (Vec::new(), None, Vec::new());
    let mut consume_judgements = |source: &SpecimenSource, summary: &Summary, judgements: Vec<Judgement>| {
        for (index, judgement) in (summary.records - judgements.len()..).zip(judgements) {
            if is_streaming {
                print_record_event(source, index, &judgement, summary.threshold, args.print.json)?;
            }
            baseline_outliers
                .extend((judgement.baseline && judgement.score > Some(summary.threshold)).then_some(index));
            crack_length = judgement.crack_length.or(crack_length);
            records.extend(keeps_records.then_some(judgement));
        }
        anyhow::Ok(())
    };
    let mut has_alarm = monitor.summary().alarms > 0;
    source.read_batches(context, &mut |source, batch| {
        let indices = source.record_count() - batch.len()..source.record_count();
        let temperatures: Vec<_> = indices.map(|index| source.get_label(index).temperature).collect();
        let judgements =
            monitor.push_with_temperatures(&batch, &temperatures).context(error_context.clone())?;
        let summary = monitor.summary();
        if let Some(file) = &mut state_file {
            for (index, judgement) in (summary.records - judgements.len()..).zip(&judgements) {
                record_score(file, source, index, judgement, summary.threshold);
            }
            let is_new_alarm = summary.alarms > 0 && !std::mem::replace(&mut has_alarm, true);
            if is_streaming && (is_new_alarm || file.is_checkpoint_due()) {
                record_progress(file, source, &monitor);
                record_summary(file, source, &summary);
                file.save()?;
            }
        }
        consume_judgements(source, &summary, judgements)
    })?;
    // A state keeps an incomplete baseline open, so it is stored before the flush.
    state_file.iter_mut().for_each(|file| record_progress(file, &source, &monitor));
    let judgements = monitor.flush().context(error_context)?;
    consume_judgements(&source, &monitor.summary(), judgements)?;
    state_file.iter_mut().for_each(|file| record_summary(file, &source, &monitor.summary()));
    let exhibit = args.report.report.as_ref().and_then(|_| monitor.exhibit());
    let mut summary = monitor.summary();
    // The transducer is at the origin of the axis, which may lie in the middle of the trace.
    summary.indications =
        monitor.find_indications(source.axis.as_ref().map_or(0.0, |axis| -axis.start / axis.step));
    source.length_unit = context.request.model.and_then(|trained_model| trained_model.length_unit.clone());
    let residual_map = args.report.report.as_ref().map_or_default(|_| monitor.residual_map().clone());
    Ok(SpecimenOutcome { source, summary, records, exhibit, residual_map, baseline_outliers, crack_length })
}

fn list_model_warnings(
    trained_model: &TrainedModel,
    args: &DetectArgs,
    outcomes: &[SpecimenOutcome],
) -> Vec<String> {
    let source = &outcomes[0].source;
    let (model, trained, found) = (
        &trained_model.model,
        &trained_model.acquisition,
        source.acquisitions.first().cloned().unwrap_or_default(),
    );
    let baseline = match (args.records.baseline, model.baseline()) {
        (None, Some(trained)) => Some(format!(
            "with no --baseline, the first {} of each specimen were taken as healthy, as in training",
            format_count(trained, "record")
        )),
        (Some(requested), Some(trained)) if requested != trained => {
            Some(format!("the model's limits were learnt with --baseline {trained}, not {requested}"))
        }
        (Some(_), None) if !model.baselines().is_empty() => {
            Some("--baseline was given, so the healthy records in the model were not used".to_owned())
        }
        (None, None) if outcomes.len() > 1 && model.baselines().len() == 1 => Some(format!(
            "with no --baseline, every specimen was compared with the healthy records of {}",
            model.baselines()[0]
        )),
        _ => None,
    };
    let rate = (trained.sample_interval.is_some() != found.sample_interval.is_some()).then(|| {
        format!(
            "only one of --model and the records of {} has a sample rate, so the rates could not be compared",
            source.name
        )
    });
    let channels = trained
        .channel
        .as_ref()
        .zip(found.channel.as_ref())
        .filter(|(a, b)| model.channels().len() <= 1 && to_name_key(a) != to_name_key(b));
    let channel = channels.map(|(trained, requested)| {
        format!("the model was trained on channel \"{trained}\", not \"{requested}\"")
    });
    [
        baseline,
        rate,
        channel,
        descriptions::describe_weak_model(model),
        descriptions::describe_weak_sizing(model),
    ]
    .into_iter()
    .flatten()
    .collect()
}

fn list_specimen_warnings(
    outcome @ SpecimenOutcome { source, summary, .. }: &SpecimenOutcome,
) -> Vec<String> {
    let mut warnings = source.warnings.clone();
    warnings.extend(source.describe_skipped());
    warnings.extend(summary.flaws.iter().map(|flaw| source.describe_flaw(flaw)));
    for (channels, problem) in [
        (&summary.unused_channels, "has no usable signal in the baseline, and was left out"),
        (&summary.dead_channels, "has no usable signal in the latest record"),
    ] {
        let names = channels.iter().filter_map(|&channel| source.get_channel_name(channel));
        warnings.extend(names.map(|name| format!("{}: channel \"{name}\" {problem}", source.name)));
    }
    if summary.baseline_outliers > 0 {
        let outliers = format_count(summary.baseline_outliers, "record");
        let files =
            Vec::from_iter(outcome.baseline_outliers.iter().map(|&index| source.format_origin(index)));
        let files = if files.is_empty() { "read in an earlier run".to_owned() } else { format_list(&files) };
        warnings.push(format!(
            "{}: the baseline has {outliers} unlike the rest ({files}); check that all of it is healthy",
            source.name
        ));
    }
    let advice = match summary.doubt {
        _ if source.is_single_record() && summary.baseline > 0 => {
            "; if the file is one long recording, cut it with --window N"
        }
        Some(Doubt::ShortBaseline { .. }) => {
            "; raise --baseline, or give a --model trained with one this short"
        }
        Some(Doubt::Intermittent { .. }) => "; --run 1 alarms on each",
        Some(Doubt::DeadChannel { .. }) => " with --channel",
        _ => "",
    };
    let subject = match summary.doubt {
        Some(
            Doubt::LatestUnusable
            | Doubt::Frozen
            | Doubt::Intermittent { .. }
            | Doubt::Unconfirmed { .. }
            | Doubt::BeyondBaseline { .. },
        ) => {
            format!("{}, at {}", source.name, descriptions::describe_record(source, summary.records - 1))
        }
        _ => source.name.clone(),
    };
    warnings.extend(descriptions::describe_doubt(outcome).map(|doubt| format!("{subject}: {doubt}{advice}")));
    warnings
}
