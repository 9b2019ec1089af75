//! Options that several subcommands share.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use shm_pipeline::Verdict;

/// How the result is printed.
#[derive(Args, Debug)]
#[command(next_help_heading = "Output")]
pub struct PrintArgs {
    /// Print the result as JSON, alone on standard output
    #[arg(long)]
    pub json: bool,
}

/// Where the report goes, and its title block.
#[derive(Args, Debug)]
#[command(next_help_heading = "Output")]
pub struct ReportArgs {
    /// Write a self-contained report, which prints on A4
    #[arg(long, value_name = "FILE.html")]
    pub report: Option<PathBuf>,
    /// Title of the report
    #[arg(long, value_name = "TEXT", requires = "report")]
    pub title: Option<String>,
    /// Field of the report's title block, such as asset, client, author or date; repeatable
    #[arg(long, value_name = "KEY=VALUE", requires = "report", value_parser = parse_field)]
    pub meta: Vec<(String, String)>,
}

fn parse_field(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) = (text.split_once('=').filter(|(key, _)| !key.trim().is_empty()))
        .ok_or("expected KEY=VALUE, such as client=Acme")?;
    Ok((key.trim().to_owned(), value.trim().to_owned()))
}

/// Where the monitor is kept between runs.
#[derive(Args, Debug)]
pub struct StateArgs {
    /// Continue from the last run and save this one: seen input is skipped, and an alarm stays raised
    #[arg(id = "state", long = "state", value_name = "FILE")]
    pub path: Option<PathBuf>,
}

/// Whether the exit status reflects the verdict.
#[derive(Args, Debug)]
#[command(next_help_heading = "Output")]
pub struct CheckArgs {
    /// Exit with status 1 unless the verdict is no_alarm
    #[arg(long)]
    pub check: bool,
}

impl CheckArgs {
    /// Returns the exit status of a run that reached `verdict`.
    pub fn get_exit_code(&self, verdict: Verdict) -> ExitCode {
        if self.check && verdict != Verdict::NoAlarm { ExitCode::FAILURE } else { ExitCode::SUCCESS }
    }
}
