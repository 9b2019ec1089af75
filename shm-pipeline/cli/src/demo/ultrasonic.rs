//! The demo's fatigue test: labelled training specimens, and one unlabelled test specimen.

use std::fmt::Write as _;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use shm_pipeline::ultrasonic::Specimen;
use shm_pipeline::ultrasonic::simulate::{CRACKED_AT, FatigueTest, Rig, SAMPLE_INTERVAL};

use super::plan::{DemoPlan, DemoStep};
use crate::input::Inputs;
use crate::output::{format_number, write_file};
use crate::parallel::map_parallel;

const SEED: u64 = 1;
const LABELLED_SPECIMEN_COUNT: usize = 8;
const RECORD_COUNT: usize = 60;

/// Writes the simulated inputs into `directory`.
pub fn write_inputs(directory: &Path) -> Result<DemoPlan> {
    let specimens = FatigueTest::new(Rig::ThroughTransmission)
        .records(RECORD_COUNT)
        .specimens(LABELLED_SPECIMEN_COUNT + 1, SEED);
    let (labelled, unlabelled) = (&specimens[..LABELLED_SPECIMEN_COUNT], &specimens[LABELLED_SPECIMEN_COUNT]);
    map_parallel(specimens.len(), &|index| write_records(directory, &specimens[index]))
        .into_iter()
        .collect::<Result<()>>()?;
    write_text(&directory.join("labelled.csv"), &format_index(labelled, true)?)?;
    write_text(&directory.join("new-part.csv"), &format_index(std::slice::from_ref(unlabelled), false)?)?;
    let vibration = FatigueTest::new(Rig::Vibration).records(RECORD_COUNT).specimens(1, SEED).remove(0);
    let mut recording = "acceleration [g]\n".to_owned();
    vibration.records.iter().flatten().try_for_each(|sample| writeln!(recording, "{sample:.4}"))?;
    write_text(&directory.join("vibration.csv"), &recording)?;

    let make_step = |arguments: &str, ground_truth: Option<String>| {
        let resolve_path = |argument: &str| {
            if argument.contains('.') {
                directory.join(argument).display().to_string()
            } else {
                argument.to_owned()
            }
        };
        DemoStep { arguments: arguments.split(' ').map(resolve_path).collect(), ground_truth }
    };
    Ok(DemoPlan {
        subject: format!("a fatigue test of {} notched specimens", LABELLED_SPECIMEN_COUNT + 1),
        title: "Notched specimens",
        steps: vec![
            make_step("ultrasonic evaluate labelled.csv --baseline 10 --report evaluation.html", None),
            make_step("ultrasonic train labelled.csv --baseline 10 --model model.json", None),
            make_step(
                "ultrasonic detect new-part.csv --baseline 10 --model model.json --report report.html",
                Some(describe_ground_truth(unlabelled)?),
            ),
        ],
    })
}

fn describe_ground_truth(specimen: &Specimen) -> Result<String> {
    let describe_first_record_above = |length: f64| {
        let index = specimen.labels.iter().position(|label| label.crack_length > Some(length));
        index
            .and_then(|index| {
                Some(format!("record {index} ({} cycles)", format_number(specimen.labels[index].time?)))
            })
            .context("no crack was simulated")
    };
    Ok(format!(
        "the crack starts at {}, passes {CRACKED_AT} mm at {} and 1 mm at {}.",
        describe_first_record_above(0.0)?,
        describe_first_record_above(CRACKED_AT)?,
        describe_first_record_above(1.0)?
    ))
}

fn write_records(directory: &Path, specimen: &Specimen) -> Result<()> {
    let directory = directory.join(&specimen.name);
    fs::create_dir_all(&directory).with_context(|| format!("cannot create {}", directory.display()))?;
    for (index, record) in specimen.records.iter().enumerate() {
        let mut text = "time [us],signal [V]\n".to_owned();
        for (sample, value) in record.iter().enumerate() {
            writeln!(text, "{:.2},{value:.4}", sample as f64 * SAMPLE_INTERVAL * 1e6)?;
        }
        write_text(&directory.join(format!("{index}.csv")), &text)?;
    }
    Ok(())
}

fn format_index(specimens: &[Specimen], with_labels: bool) -> Result<String> {
    let mut text =
        format!("specimen,cycles,file{}\n", if with_labels { ",cracked,crack_length [mm]" } else { "" });
    for Specimen { name, labels, .. } in specimens {
        for (index, label) in labels.iter().enumerate() {
            write!(text, "{name},{},{name}/{index}.csv", label.time.unwrap_or_default())?;
            if with_labels {
                write!(
                    text,
                    ",{},{:.4}",
                    u8::from(label.cracked == Some(true)),
                    label.crack_length.unwrap_or_default()
                )?;
            }
            text.push('\n');
        }
    }
    Ok(text)
}

fn write_text(path: &Path, text: &str) -> Result<()> {
    write_file(path, &Inputs::default(), &|out| Ok(out.write_all(text.as_bytes())?))
}
