//! `shm strain`.

mod args;
mod detect;
mod input;
mod journal;
mod outcome;
mod output;
mod train;

use std::process::ExitCode;

use anyhow::Result;

pub use args::Command;

pub fn run(command: Command) -> Result<ExitCode> {
    match command {
        Command::Detect(args) => detect::run(&args),
        Command::Train(args) => train::run(&args),
    }
}
