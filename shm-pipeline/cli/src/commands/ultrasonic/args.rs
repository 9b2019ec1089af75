//! The arguments of `shm ultrasonic`.

use std::path::PathBuf;

use clap::{Args, Subcommand, ValueEnum};
use shm_pipeline::ultrasonic::{self, Detector, MIN_RECORD_LENGTH, Splits};

use crate::input::ReadOptions;
use crate::options::{CheckArgs, PrintArgs, ReportArgs, StateArgs};

#[derive(Subcommand)]
pub enum Command {
    /// Judge each record against its specimen's healthy ones
    Detect(DetectArgs),
    /// Learn limits from labelled specimens, or store a specimen's healthy records
    Train(TrainArgs),
    /// Score the default and the paper's method on held-out labelled specimens
    Evaluate(EvaluateArgs),
}

#[derive(Args)]
#[command(after_help = "Examples:
  shm ultrasonic detect index.csv --channel ch2 --baseline 20 --report page.html
  shm ultrasonic detect ring/ --channel all --baseline 20 --velocity 3260
  shm ultrasonic detect new-part/ --model model.json --check
  shm ultrasonic detect incoming/ --model model.json --state pipe.state --check
  shm ultrasonic detect long.wav --window 4096 --baseline 30
  acquire | shm ultrasonic detect - --window 4096 --baseline 30 --json")]
pub struct DetectArgs {
    #[command(flatten)]
    pub paths: PathArgs,
    #[command(flatten)]
    pub records: RecordArgs,
    /// A model from `shm ultrasonic train`
    #[arg(long, value_name = "FILE")]
    pub model: Option<PathBuf>,
    #[command(flatten)]
    pub state: StateArgs,
    /// Take a new record as the next even if its time or name is earlier than the state's latest
    #[arg(long, requires = "state")]
    pub ignore_order: bool,
    /// Wave speed in m/s; positions become a reflector's distance, half of speed times time
    #[arg(long, value_name = "V", allow_negative_numbers = true)]
    pub velocity: Option<f64>,
    /// Write the estimated crack lengths as a table for `shm growth`
    #[arg(long, value_name = "FILE.csv", requires = "model")]
    pub export_lengths: Option<PathBuf>,
    #[command(flatten)]
    pub settings: MethodArgs,
    #[command(flatten)]
    pub print: PrintArgs,
    #[command(flatten)]
    pub report: ReportArgs,
    #[command(flatten)]
    pub check: CheckArgs,
    #[command(flatten)]
    pub read: ReadOptions,
}

#[derive(Args)]
#[command(after_help = "Examples:
  shm ultrasonic train index.csv --channel ch2 --baseline 2 --model model.json
  shm ultrasonic train index.csv --cracked-at 0.2 --method paper --model paper.json
  shm ultrasonic train healthy-records/ --model baseline.json")]
pub struct TrainArgs {
    #[command(flatten)]
    pub paths: PathArgs,
    #[command(flatten)]
    pub records: RecordArgs,
    #[command(flatten)]
    pub labelling: LabelArgs,
    /// Where to save the model
    #[arg(long, value_name = "FILE")]
    pub model: PathBuf,
    #[command(flatten)]
    pub settings: MethodArgs,
    #[command(flatten)]
    pub print: PrintArgs,
    #[command(flatten)]
    pub read: ReadOptions,
}

#[derive(Args)]
#[command(after_help = "Examples:
  shm ultrasonic evaluate index.csv --channel ch2 --baseline 2 --report page.html
  shm ultrasonic evaluate index.csv --cracked-at 1 --method paper --records-per-window 20")]
pub struct EvaluateArgs {
    /// A table with file, specimen, cracked or crack_length, and optionally cycles or time
    #[arg(value_name = "INDEX")]
    pub index: PathBuf,
    #[command(flatten)]
    pub records: RecordArgs,
    #[command(flatten)]
    pub labelling: LabelArgs,
    /// Number of random 60/40 splits by specimen
    #[arg(long, value_name = "N", default_value_t = Splits::default().count)]
    pub splits: usize,
    /// Seed of those splits
    #[arg(long, value_name = "N", default_value_t = Splits::default().seed)]
    pub seed: u64,
    #[command(flatten)]
    pub settings: MethodArgs,
    #[command(flatten)]
    pub print: PrintArgs,
    #[command(flatten)]
    pub report: ReportArgs,
    #[command(flatten)]
    pub read: ReadOptions,
}

/// Which records count as cracked.
#[derive(Args)]
pub struct LabelArgs {
    /// Count as cracked the records whose crack_length is at least this, whatever the cracked column says
    #[arg(long, value_name = "LENGTH", allow_negative_numbers = true)]
    pub cracked_at: Option<f64>,
}

/// Which samples make up the records.
#[derive(Args)]
pub struct RecordArgs {
    /// Columns or channels to judge together, or all of them; --sheet takes such a list too
    #[arg(long, value_name = "A,B|all")]
    pub channel: Option<String>,
    /// Cut a long recording into records of N samples
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(MIN_RECORD_LENGTH as i64..=1 << 24))]
    pub window: Option<u32>,
    /// The first N records of each specimen are healthy
    #[arg(long, value_name = "N")]
    pub baseline: Option<usize>,
}

#[derive(Clone, Copy, ValueEnum)]
enum MethodArg {
    /// A model of gain, temperature and noise, fitted to each specimen's own baseline
    Default,
    /// The published procedure, with its errata corrected
    Paper,
}

/// How records are scored. A model keeps those that it was trained with.
#[derive(Args)]
#[command(next_help_heading = "Method")]
pub struct MethodArgs {
    /// Which procedure to use
    #[arg(long)]
    method: Option<MethodArg>,
    /// Fraction of healthy records that may score above a baseline's own limit [default: 0.01]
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

impl MethodArgs {
    pub fn build_detector(&self, records: &RecordArgs) -> Detector {
        let settings = self.override_settings(ultrasonic::Settings::default());
        let method = self.method.map(|method| match method {
            MethodArg::Default => ultrasonic::Method::Default,
            MethodArg::Paper => ultrasonic::Method::Paper,
        });
        let detector = Detector::new()
            .false_alarm_rate(settings.false_alarm_rate)
            .run(settings.run)
            .gain_drift(settings.gain_drift)
            .symbols(settings.symbols)
            .depth(settings.depth)
            .records_per_window(settings.records_per_window);
        let detector = method.into_iter().fold(detector, Detector::method);
        records.baseline.into_iter().fold(detector, Detector::baseline)
    }

    /// Returns the flag of the first given setting that differs from `trained`.
    pub fn find_conflict(&self, trained: ultrasonic::Settings) -> Option<&'static str> {
        let given = self.override_settings(trained);
        let differences = [
            ("--false-alarm-rate", given.false_alarm_rate != trained.false_alarm_rate),
            ("--run", given.run != trained.run),
            ("--gain-drift", given.gain_drift != trained.gain_drift),
            ("--symbols", given.symbols != trained.symbols),
            ("--depth", given.depth != trained.depth),
            ("--records-per-window", given.records_per_window != trained.records_per_window),
        ];
        differences.into_iter().find_map(|(flag, differs)| differs.then_some(flag))
    }

    /// Returns `settings`, overridden by those given on the command line.
    fn override_settings(&self, mut settings: ultrasonic::Settings) -> ultrasonic::Settings {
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
pub struct PathArgs {
    /// An index (file, and optionally specimen, cycles or time, and temperature), waveform files, a directory, or - for standard input
    #[arg(required = true, value_name = "RECORDS")]
    pub paths: Vec<PathBuf>,
}
