//! `shm ultrasonic evaluate`.

use std::process::ExitCode;

use anyhow::Result;
use shm_pipeline::ultrasonic::Splits;

use super::args::EvaluateArgs;
use super::input::{LabelPolicy, LabelledSpecimens, ReadContext};
use super::output::{html, text};
use crate::input::Inputs;
use crate::output::{format_count, format_quantity, print_json};

/// With fewer specimens than this, resampling them understates the uncertainty.
const MIN_RELIABLE_SPECIMEN_COUNT: usize = 10;

pub fn run(args: &EvaluateArgs) -> Result<ExitCode> {
    let inputs = Inputs::new(args.read.clone());
    let LabelledSpecimens { specimens, channels, time, length_unit, mut warnings, .. } =
        LabelledSpecimens::read(
            std::slice::from_ref(&args.index),
            ReadContext::new(&inputs, &args.records, &args.read),
            LabelPolicy::Required,
            &args.labelling,
        )?;
    let detector = args.settings.build_detector(&args.records).channels(channels);
    let evaluation = detector.evaluate(&specimens, Splits { count: args.splits, seed: args.seed })?;
    if specimens.len() < MIN_RELIABLE_SPECIMEN_COUNT {
        warnings.push(format!(
            "{} has only {}, so the metrics are approximate and their intervals too narrow",
            args.index.display(),
            format_count(specimens.len(), "specimen")
        ));
    }
    if evaluation.skipped_splits > 0 {
        let skipped = format_count(evaluation.skipped_splits, "split");
        warnings.push(format!(
            "--splits: left out {skipped} in which no training specimen had both healthy and cracked records"
        ));
    }
    if args.report.report.is_some() {
        let mut page = html::build_evaluation_page(
            &evaluation,
            time.as_ref(),
            length_unit.as_deref(),
            &detector.settings()?,
        );
        page.add_setting("Seed", &args.seed).add_setting(
            "Cracked at",
            &args
                .labelling
                .cracked_at
                .map_or("as labelled".to_owned(), |length| format_quantity(length, length_unit.as_deref())),
        );
        page.write(&args.report, &inputs, &warnings)?;
    }
    if args.print.json {
        print_json(evaluation.methods[0].method.name(), &warnings, &evaluation)?;
    } else {
        text::render_evaluation(&evaluation, time.as_ref(), length_unit.as_deref()).print(&warnings)?;
    }
    Ok(ExitCode::SUCCESS)
}
