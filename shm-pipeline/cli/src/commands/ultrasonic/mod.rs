//! `shm ultrasonic`.

mod demo;
mod detect;
mod evaluate;
mod index;
mod json;
mod report;
mod source;
mod train;
mod words;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Args, Subcommand, ValueEnum};
use shm_pipeline::ultrasonic::{self, Detector, MIN_RECORD_LENGTH};

pub use demo::demo;

use crate::input::Inputs;
use source::Reader;

const WORKFLOW: &str = "ultrasonic";

#[derive(Subcommand)]
pub enum Command {
    /// Judge each record against its specimen's healthy ones
    Detect(detect::Options),
    /// Learn limits from labelled specimens, or store a specimen's healthy records
    Train(train::Options),
    /// Score the default and the paper's method on held-out labelled specimens
    Evaluate(evaluate::Options),
}

pub fn run(command: Command) -> Result<ExitCode> {
    match command {
        Command::Detect(options) => detect::run(&options),
        Command::Train(options) => train::run(&options),
        Command::Evaluate(options) => evaluate::run(&options),
    }
}

/// Which samples make up the records.
#[derive(Args)]
struct Records {
    /// Column or channel that holds the signal, if the files have several
    #[arg(long, value_name = "NAME")]
    channel: Option<String>,
    /// Cut a long recording into records of N samples
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(MIN_RECORD_LENGTH as i64..=1 << 24))]
    window: Option<u32>,
    /// The first N records of each specimen are healthy
    #[arg(long, value_name = "N")]
    baseline: Option<usize>,
}

impl Records {
    fn reader<'a>(&'a self, inputs: &'a Inputs) -> Reader<'a> {
        let window = self.window.map(|window| window as usize);
        Reader { inputs, channel: self.channel.as_deref(), window, expected: None }
    }
}

#[derive(Clone, Copy, ValueEnum)]
enum Method {
    /// Several dimensionless features, against each specimen's own baseline
    Default,
    /// The published procedure, with its errata mended
    Paper,
}

/// How records are scored. A model keeps those that it was trained with.
#[derive(Args)]
#[command(next_help_heading = "Method")]
struct Settings {
    /// Which procedure to use
    #[arg(long)]
    method: Option<Method>,
    /// Share of healthy records that may score above a baseline's own limit [default: 0.01]
    #[arg(long, value_name = "RATE", allow_negative_numbers = true)]
    false_alarm_rate: Option<f64>,
    /// Scores above the limit in a row that make an alarm; the paper's method alarms on one [default: 3]
    #[arg(long, value_name = "N")]
    run: Option<usize>,
    /// How far the gain may drift beyond what the baseline shows [default: 1]
    #[arg(long, value_name = "DB", allow_negative_numbers = true)]
    gain_drift: Option<f64>,
    /// Size of the symbolic alphabet [default: 10]
    #[arg(long, value_name = "N")]
    symbols: Option<usize>,
    /// Symbols that the Markov machine remembers [default: 1]
    #[arg(long, value_name = "N")]
    depth: Option<usize>,
    /// Records in the moving window of the paper's method [default: 1]
    #[arg(long, value_name = "N")]
    records_per_window: Option<usize>,
}

impl Settings {
    fn detector(&self, records: &Records) -> Detector {
        let given = self.over(ultrasonic::Settings::default());
        let method = self.method.map(|method| match method {
            Method::Default => ultrasonic::Method::Default,
            Method::Paper => ultrasonic::Method::Paper,
        });
        let detector = Detector::new()
            .false_alarm_rate(given.false_alarm_rate)
            .run(given.run)
            .gain_drift(given.gain_drift)
            .symbols(given.symbols)
            .depth(given.depth)
            .records_per_window(given.records_per_window);
        let detector = method.into_iter().fold(detector, Detector::method);
        records.baseline.into_iter().fold(detector, Detector::baseline)
    }

    /// `settings`, with those given on the command line in their place.
    fn over(&self, mut settings: ultrasonic::Settings) -> ultrasonic::Settings {
        settings.false_alarm_rate = self.false_alarm_rate.unwrap_or(settings.false_alarm_rate);
        settings.run = self.run.unwrap_or(settings.run);
        settings.gain_drift = self.gain_drift.unwrap_or(settings.gain_drift);
        settings.symbols = self.symbols.unwrap_or(settings.symbols);
        settings.depth = self.depth.unwrap_or(settings.depth);
        settings.records_per_window = self.records_per_window.unwrap_or(settings.records_per_window);
        settings
    }
}

/// The files that `detect` and `train` read.
#[derive(Args)]
struct Paths {
    /// An index (file, and optionally specimen and cycles or time), waveform files, a folder, or - for standard input
    #[arg(required = true, value_name = "RECORDS")]
    paths: Vec<PathBuf>,
}
