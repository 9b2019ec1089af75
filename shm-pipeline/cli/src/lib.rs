//! The implementation of the `shm` command. It is a library only so that the readers can be fuzzed, and has no stable
//! interface: programs should use `shm-pipeline`.

mod commands;
mod demo;
pub mod input;
mod invocation;
pub mod options;
pub mod output;
mod parallel;
mod progress;
mod sanitise;
mod sort;
mod state;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{ArgMatches, CommandFactory, FromArgMatches, Parser, Subcommand};

use commands::{growth, strain, ultrasonic};

const EXIT_BAD_INPUT: u8 = 2;

/// Structural health monitoring: detect a crack by ultrasound, locate one by strain, forecast a defect's growth.
#[derive(Parser)]
#[command(
    name = "shm",
    version,
    max_term_width = 110,
    after_help = "Examples:
  shm demo                  simulate and analyse all three workflows
  shm strain detect --help  the options of one command

Exit status: 0 when the analysis ran, 2 for bad input or usage; with --check, 1 unless the verdict is no_alarm."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Simulate all three workflows, and analyse them beside the simulated truth
    Demo(demo::DemoArgs),
    /// Detect a fatigue crack from ultrasonic records
    #[command(subcommand)]
    Ultrasonic(ultrasonic::Command),
    /// Locate a crack from strain gauges
    #[command(subcommand)]
    Strain(strain::Command),
    /// Forecast a defect's growth from its inspections
    #[command(subcommand)]
    Growth(growth::Command),
    /// Show or acknowledge the alarms and the log that `detect --state` keeps
    #[command(subcommand)]
    State(commands::state::Command),
    /// Print a completion script for a shell
    #[command(
        after_help = "Example:\n  shm completions bash > ~/.local/share/bash-completion/completions/shm"
    )]
    Completions {
        /// The shell to complete for
        shell: clap_complete::Shell,
    },
}

impl Command {
    fn run(self) -> Result<ExitCode> {
        match self {
            Self::Demo(args) => demo::run(&args, run_arguments),
            Self::Ultrasonic(command) => ultrasonic::run(command),
            Self::Strain(command) => strain::run(command),
            Self::Growth(command) => growth::run(command),
            Self::State(command) => commands::state::run(command),
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Cli::command(), "shm", &mut script);
                io::stdout().write_all(&script)?;
                Ok(ExitCode::SUCCESS)
            }
        }
    }
}

/// Parses and runs the `arguments` that follow `shm`.
fn run_arguments(arguments: &[String]) -> Result<ExitCode> {
    Cli::try_parse_from(std::iter::once("shm").chain(arguments.iter().map(String::as_str)))?.command.run()
}

/// Runs the command line of this process.
pub fn main() -> ExitCode {
    let matches = Cli::command().try_get_matches().unwrap_or_else(|error| exit_with_usage(&error));
    let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    // As one of the pool, this thread works while it waits, and no more threads run than there are cores.
    drop(rayon::ThreadPoolBuilder::new().use_current_thread().build_global());
    let result = output::check_distinct_paths(&list_output_paths(&matches)).and_then(|()| cli.command.run());
    result.unwrap_or_else(|error| {
        if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) {
            // The stream was not analysed to its end, so `--check` has not passed.
            return if has_check_flag(&matches) { ExitCode::FAILURE } else { ExitCode::SUCCESS };
        }
        let _ =
            writeln!(io::stderr(), "error: {}", sanitise::replace_control_characters(&format!("{error:#}")));
        ExitCode::from(EXIT_BAD_INPUT)
    })
}

/// Prints clap's help or usage `error`, and exits. An error may quote an argument, so its lines are sanitised.
fn exit_with_usage(error: &clap::Error) -> ! {
    let text = error.to_string();
    if !text.contains(|character| character != '\n' && sanitise::is_control_character(character)) {
        error.exit();
    }
    for line in text.lines() {
        let _ = writeln!(io::stderr(), "{}", sanitise::replace_control_characters(line));
    }
    std::process::exit(EXIT_BAD_INPUT.into())
}

/// Returns the flag and path of each option that names a file which some subcommand writes.
fn list_output_paths(matches: &ArgMatches) -> Vec<(String, PathBuf)> {
    const OUTPUT_OPTIONS: [&str; 5] = ["model", "state", "export", "export_lengths", "report"];
    if let Some((_, inner)) = matches.subcommand() {
        return list_output_paths(inner);
    }
    let get_path = |id: &str| Some((id.replace('_', "-"), matches.try_get_one::<PathBuf>(id).ok()??.clone()));
    OUTPUT_OPTIONS.into_iter().filter_map(get_path).collect()
}

fn has_check_flag(matches: &ArgMatches) -> bool {
    match matches.subcommand() {
        Some((_, inner)) => has_check_flag(inner),
        None => matches!(matches.try_get_one("check"), Ok(Some(&true))),
    }
}
