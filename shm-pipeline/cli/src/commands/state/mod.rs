//! `shm state`.

mod args;
mod edit;
mod show;

use std::process::ExitCode;

use anyhow::Result;

pub use args::Command;

pub fn run(command: Command) -> Result<ExitCode> {
    match command {
        Command::Show(args) => return show::run(&args),
        Command::Acknowledge(args) => edit::acknowledge_alarms(&args)?,
        Command::Rebaseline(args) => edit::replace_baseline(&args)?,
    }
    Ok(ExitCode::SUCCESS)
}
