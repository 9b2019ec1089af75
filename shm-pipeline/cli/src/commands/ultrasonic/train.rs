//! `shm ultrasonic train`.

use std::process::ExitCode;

use anyhow::Result;
use shm_pipeline::model_file;
use shm_pipeline::ultrasonic::{Method, TrainedModel};

use super::args::TrainArgs;
use super::input::{LabelPolicy, LabelledSpecimens, ReadContext};
use super::outcome::TrainingOutcome;
use super::output::{descriptions, text};
use crate::input::Inputs;
use crate::output::{print_json, save_model};

pub fn run(args: &TrainArgs) -> Result<ExitCode> {
    let inputs = Inputs::new(args.read.clone());
    let LabelledSpecimens { specimens, acquisition, channels, length_unit, mut warnings, .. } =
        LabelledSpecimens::read(
            &args.paths.paths,
            ReadContext::new(&inputs, &args.records, &args.read),
            LabelPolicy::Optional,
            &args.labelling,
        )?;
    let mut trained_model = TrainedModel::new(
        args.settings.build_detector(&args.records).channels(channels).train(&specimens)?,
        acquisition,
    );
    trained_model.length_unit = length_unit;
    save_model(&args.model, &inputs, &model_file::encode_ultrasonic(&trained_model))?;

    let model = &trained_model.model;
    warnings.extend(descriptions::describe_weak_model(model));
    warnings.extend(descriptions::describe_weak_sizing(model));
    let has_lengths =
        specimens.iter().flat_map(|specimen| &specimen.labels).any(|label| label.crack_length > Some(0.0));
    if has_lengths && model.baseline().is_some() && model.sizing().is_none() {
        warnings.push(
            "the model cannot estimate crack lengths: that needs lengths on at least 2 specimens".to_owned(),
        );
    }
    warnings.extend((model.method() == Method::Paper).then(|| descriptions::PAPER_WARNING.to_owned()));
    let outcome = TrainingOutcome {
        model: args.model.display().to_string(),
        specimens: model.specimens(),
        records: specimens.iter().map(|specimen| specimen.records.len()).sum(),
        record_length: model.record_length(),
        channels: model.channels(),
        sizing: model.sizing(),
        length_unit: trained_model.length_unit.as_deref(),
        baseline: model.baseline(),
        limits: model.limits(),
        threshold: model.threshold(),
        stored_baselines: model.baselines(),
        training_balanced_accuracy: model.balanced_accuracy(),
    };
    if args.print.json {
        print_json(model.method().name(), &warnings, &outcome)?;
    } else {
        text::render_training(&outcome).print(&warnings)?;
    }
    Ok(ExitCode::SUCCESS)
}
