//! The arguments of `shm state`.

use std::path::PathBuf;

use clap::{Args, Subcommand};

use crate::options::{CheckArgs, PrintArgs, ReportArgs};

#[derive(Subcommand)]
pub enum Command {
    /// Print the verdict, the raised alarms and the log
    #[command(after_help = "Example:\n  shm state show bridge.state --report history.html")]
    Show(ShowArgs),
    /// Clear the alarms and faults; a change that persists alarms again
    #[command(
        after_help = "Example:\n  shm state acknowledge bridge.state --note \"Inspected G3: loose cable, refitted\""
    )]
    Acknowledge(NoteArgs),
    /// Let the next run bring a new baseline, model or selection of gauges, and keep the log
    #[command(after_help = "Example:\n  shm state rebaseline bridge.state --note \"Girder plated on 3 May\"")]
    Rebaseline(NoteArgs),
}

#[derive(Args)]
pub struct ShowArgs {
    /// A file written by `detect --state`
    pub file: PathBuf,
    #[command(flatten)]
    pub print: PrintArgs,
    #[command(flatten)]
    pub report: ReportArgs,
    #[command(flatten)]
    pub check: CheckArgs,
}

#[derive(Args)]
pub struct NoteArgs {
    /// A file written by `detect --state`
    pub file: PathBuf,
    /// What was found or done, and by whom, for the log
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub note: String,
    #[command(flatten)]
    pub print: PrintArgs,
}
