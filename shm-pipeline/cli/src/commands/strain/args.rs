//! The arguments of `shm strain`.

use std::path::PathBuf;

use anyhow::Result;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::{ArgGroup, Args, Subcommand};
use shm_pipeline::strain::{Detector, Method};

use crate::input::ReadOptions;
use crate::options::{CheckArgs, PrintArgs, ReportArgs, StateArgs};

#[derive(Subcommand)]
pub enum Command {
    /// Compare each gauge with its healthy baseline, and locate any cracks
    Detect(DetectArgs),
    /// Save a healthy baseline, to judge later files by
    Train(TrainArgs),
}

#[derive(Args)]
#[command(group = ArgGroup::new("reference").required(true), after_help = "Examples:
  shm strain detect log.csv --baseline 10000 --positions gauges.csv --report strain.html
  shm strain detect test.csv --baseline 4 --gauges G1..G5 --load force
  shm strain detect logs/ --model bridge.json --state bridge.state --check
  tail -n +1 -f today.csv | shm strain detect - --model bridge.json --json")]
pub struct DetectArgs {
    /// The first N rows are healthy
    #[arg(long, value_name = "N", group = "reference")]
    pub baseline: Option<usize>,
    /// A baseline saved by `shm strain train`
    #[arg(long, value_name = "FILE", group = "reference", conflicts_with = "alpha")]
    pub model: Option<PathBuf>,
    #[command(flatten)]
    pub state: StateArgs,
    #[command(flatten)]
    pub log: LogArgs,
    #[command(flatten)]
    pub report: ReportArgs,
    #[command(flatten)]
    pub check: CheckArgs,
}

#[derive(Args)]
#[command(after_help = "Examples:
  shm strain train healthy.csv --model bridge.json
  shm strain train log.csv --baseline 10000 --positions gauges.csv --model bridge.json")]
pub struct TrainArgs {
    /// Where to save the baseline
    #[arg(long, value_name = "FILE")]
    pub model: PathBuf,
    /// Only the first N rows are healthy [default: all]
    #[arg(long, value_name = "N")]
    pub baseline: Option<usize>,
    #[command(flatten)]
    pub log: LogArgs,
}

/// The arguments that `detect` and `train` share.
#[derive(Args, Debug)]
pub struct LogArgs {
    /// A row per reading, in time order, and a column per gauge. Several files or a directory are one log; - is standard input
    #[arg(required = true, value_name = "TABLE")]
    pub tables: Vec<PathBuf>,
    /// Take a file as the next even if its times are earlier, as after the logger's clock was reset
    #[arg(long)]
    pub ignore_order: bool,
    /// Table of the gauges' positions: gauge,x,y[,z]
    #[arg(long, value_name = "FILE")]
    pub positions: Option<PathBuf>,
    /// The procedure [default: default, or the model's]
    #[arg(long, value_parser = build_method_parser())]
    pub method: Option<Method>,
    /// Probability of any false alarm, over a whole record and all gauges [default: 0.01]
    #[arg(long, value_name = "P")]
    pub alpha: Option<f64>,
    #[command(flatten)]
    pub columns: ColumnArgs,
    #[command(flatten)]
    pub read: ReadOptions,
    #[command(flatten)]
    pub print: PrintArgs,
}

impl LogArgs {
    pub fn build_detector(&self) -> Detector {
        self.alpha.into_iter().fold(Detector::new(), Detector::alpha)
    }

    pub fn validate_alpha(&self) -> Result<()> {
        let is_paper = self.method == Some(Method::Paper);
        anyhow::ensure!(
            self.alpha.is_none() || !is_paper,
            "--alpha does not apply to --method paper, whose limits are fixed"
        );
        Ok(())
    }
}

/// Explicit column roles. The others are inferred from the columns' names and units.
#[derive(Args, Debug)]
#[command(next_help_heading = "Columns")]
pub struct ColumnArgs {
    /// The gauges, as names or as ranges such as G1..G8; with --model, some of its gauges [default: the number columns with no other role]
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    pub gauges: Vec<String>,
    /// Column of times, which must not go backwards
    #[arg(long, value_name = "COL")]
    pub time: Option<String>,
    /// Column of a measured load; repeat it for several
    #[arg(long, value_name = "COL")]
    pub load: Vec<String>,
    /// Column of a measured temperature; repeat it for several
    #[arg(long, value_name = "COL")]
    pub temperature: Vec<String>,
}

fn build_method_parser() -> impl TypedValueParser<Value = Method> {
    PossibleValuesParser::new([
        PossibleValue::new("default")
            .help("Charts of gain and level that allow for load, temperature and drift"),
        PossibleValue::new("paper")
            .help("The published procedure: 3 standard deviations on the raw readings"),
    ])
    .map(|name| if name == "paper" { Method::Paper } else { Method::Default })
}
