//! Reads whole specimens with their labels, for `train` and `evaluate`.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use shm_pipeline::ultrasonic::{Acquisition, Specimen};

use super::context::ReadContext;
use super::index::{LabelPolicy, resolve_sources};
use crate::commands::ultrasonic::args::LabelArgs;
use crate::input::TimeAxis;
use crate::output::format_count;

/// Specimens read whole, with their labels.
pub struct LabelledSpecimens {
    pub specimens: Vec<Specimen>,
    pub acquisition: Acquisition,
    pub channels: Vec<String>,
    pub time: Option<TimeAxis>,
    pub length_unit: Option<String>,
    pub warnings: Vec<String>,
}

impl LabelledSpecimens {
    pub fn read(
        paths: &[PathBuf],
        mut context: ReadContext,
        labels: LabelPolicy,
        labelling: &LabelArgs,
    ) -> Result<Self> {
        let mut labelled = Self {
            specimens: Vec::new(),
            acquisition: Acquisition::default(),
            channels: Vec::new(),
            time: None,
            length_unit: None,
            warnings: Vec::new(),
        };
        for mut source in resolve_sources(&mut context, paths, labels)? {
            labelled.channels.clone_from(&source.channels);
            let specimen = source.read_all(&context)?;
            if let (None, Some(first)) = (&context.expected, source.acquisitions.first()) {
                (labelled.acquisition, labelled.time) = (first.clone(), source.time.clone());
                labelled.length_unit = source.length_unit.clone();
                context.expected = Some((first.clone(), source.format_origin(0)));
            }
            labelled.warnings.extend(
                specimen.count_flaws(source.channels.len()).iter().map(|flaw| source.describe_flaw(flaw)),
            );
            labelled.warnings.extend(source.warnings);
            labelled.specimens.push(specimen);
        }
        let collect_labels = |specimens: &[Specimen]| {
            specimens.iter().flat_map(|specimen| specimen.labels.clone()).collect::<Vec<_>>()
        };
        if let Some(length) = labelling.cracked_at {
            ensure!(length >= 0.0, "--cracked-at is {length}, but must be a length of 0 or more");
            let max_length = collect_labels(&labelled.specimens)
                .iter()
                .filter_map(|label| label.crack_length)
                .reduce(f64::max);
            let max_length = max_length.context("--cracked-at needs an index with a crack_length column")?;
            ensure!(
                max_length >= length,
                "no crack reaches --cracked-at {length}: the longest is {max_length}"
            );
            labelled.specimens.iter_mut().for_each(|specimen| specimen.relabel(length));
        }
        let labels = collect_labels(&labelled.specimens);
        let unlabelled_count = labels.iter().filter(|label| label.cracked.is_none()).count();
        if unlabelled_count > 0 && labels.iter().any(|label| label.cracked.is_some()) {
            let first = labelled.specimens.iter().find_map(|specimen| {
                let index = specimen.labels.iter().position(|label| label.cracked.is_none())?;
                Some(format!("record {index} of {}", specimen.name))
            });
            labelled.warnings.push(format!(
                "left out of learning and scoring: {} without a label, the first being {}",
                format_count(unlabelled_count, "record"),
                first.unwrap_or_default()
            ));
        }
        labelled.warnings.extend(context.inputs.warnings());
        Ok(labelled)
    }
}
