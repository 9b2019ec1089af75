//! The demo's simulated crack, written in each input format of `shm growth`.

use std::io::Write;
use std::path::Path;

use anyhow::Result;
use shm_pipeline::growth::simulate::{self, Crack};
use shm_pipeline::growth::{Defect, Forecaster, Observations};

use super::plan::{DemoPlan, DemoStep};
use crate::input::Inputs;
use crate::output::{format_number, write_file};

const SEED: u64 = 1;
const INSPECTION_COUNT: usize = 20;
const CRITICAL_LENGTH: f64 = 9.0;

/// Writes the simulated inputs into `directory`.
pub fn write_inputs(directory: &Path) -> Result<DemoPlan> {
    let crack = Crack { pixel: 0.02, width: 0.2, ..Crack::default() };
    let full_history = crack.pixels(SEED);
    let observed_history = full_history.first(INSPECTION_COUNT);
    write_table(&directory.join("crack.csv"), "cycles,x [mm],y [mm]", &observed_history)?;
    write_table(
        &directory.join("lengths.csv"),
        "cycles,length [mm]",
        &crack.lengths(SEED).first(INSPECTION_COUNT),
    )?;
    write_table(
        &directory.join("pit.csv"),
        "time [days],x [mm],y [mm],z [mm]",
        &simulate::pit(12, 400, 0.01, SEED),
    )?;
    write_fleet(&directory.join("fleet.csv"), &crack)?;
    write_masks(&directory.join("masks"), &observed_history, crack.pixel)?;

    let ground_truth = Forecaster::new().critical_length(CRITICAL_LENGTH).forecast(&full_history)?;
    let (time, length) = (
        ground_truth.history.times()[INSPECTION_COUNT + 4],
        ground_truth.history.lengths()[INSPECTION_COUNT + 4],
    );
    let path = |name: &str| directory.join(name).display().to_string();
    let to_owned = |arguments: &[&str]| arguments.iter().map(|&argument| argument.to_owned()).collect();
    let forecast = DemoStep {
        arguments: to_owned(&[
            "growth",
            "forecast",
            &path("crack.csv"),
            "--critical-length",
            &CRITICAL_LENGTH.to_string(),
            "--report",
            &path("report.html"),
        ]),
        ground_truth: Some(format!(
            "the crack is {} mm long at {time} cycles, and reaches {CRITICAL_LENGTH} mm at {} cycles.",
            format_number(length),
            format_number(ground_truth.critical.expected.unwrap_or(f64::NAN))
        )),
    };
    let evaluate = DemoStep {
        arguments: to_owned(&["growth", "evaluate", &path("crack.csv"), "--report", &path("backtest.html")]),
        ground_truth: None,
    };
    Ok(DemoPlan {
        subject: format!("{INSPECTION_COUNT} inspections of a growing fatigue crack"),
        title: "Fatigue crack",
        steps: vec![forecast, evaluate],
    })
}

/// Writes the lengths of 20 other cracks, each under a load that scales its rate by up to 10% either way.
fn write_fleet(path: &Path, crack: &Crack) -> Result<()> {
    write_file(path, &Inputs::default(), &|out| {
        writeln!(out, "defect,cycles,length [mm]")?;
        for member in 0..20_u32 {
            let interval = crack.interval * (0.9 + 0.01 * f64::from(member));
            let defect =
                Crack { interval: interval.round(), last_length: 14.0, inspections: 38, ..crack.clone() }
                    .lengths(SEED + 1 + u64::from(member));
            if let Observations::Lengths(lengths) = &defect.observations {
                for (time, &length) in defect.times.iter().zip(lengths) {
                    writeln!(out, "part-{},{time},{}", member + 1, format_number(length))?;
                }
            }
        }
        Ok(())
    })
}

fn write_table(path: &Path, header: &str, defect: &Defect) -> Result<()> {
    fn write_rows<const D: usize>(
        out: &mut dyn Write,
        time: f64,
        points: &[[f64; D]],
    ) -> std::io::Result<()> {
        points.iter().try_for_each(|point| writeln!(out, "{time},{}", point.map(format_number).join(",")))
    }
    write_file(path, &Inputs::default(), &|out| {
        writeln!(out, "{header}")?;
        for (index, &time) in defect.times.iter().enumerate() {
            match &defect.observations {
                Observations::Lengths(lengths) => write_rows(out, time, &[[lengths[index]]])?,
                Observations::Flat(clouds) => write_rows(out, time, &clouds[index])?,
                Observations::Solid(clouds) => write_rows(out, time, &clouds[index])?,
            }
        }
        Ok(())
    })
}

/// Writes one PNG mask of 10 by 3 mm per inspection, named by its cycle count.
fn write_masks(directory: &Path, defect: &Defect, pixel_size: f64) -> Result<()> {
    let Observations::Flat(clouds) = &defect.observations else { return Ok(()) };
    std::fs::create_dir_all(directory)?;
    let to_pixels = |millimetres: f64| (millimetres / pixel_size).round() as u32;
    for (time, cloud) in defect.times.iter().zip(clouds) {
        let (width, height) = (to_pixels(10.0), to_pixels(3.0));
        let mut mask = vec![0; (width * height) as usize];
        for [x, y] in cloud {
            mask[(to_pixels(1.5 - y) * width + to_pixels(1.0 + x)) as usize] = u8::MAX;
        }
        write_file(&directory.join(format!("{time}.png")), &Inputs::default(), &|out| {
            // The encoder's default is 8-bit greyscale.
            let mut writer = png::Encoder::new(out, width, height).write_header()?;
            writer.write_image_data(&mask)?;
            Ok(writer.finish()?)
        })?;
    }
    Ok(())
}
