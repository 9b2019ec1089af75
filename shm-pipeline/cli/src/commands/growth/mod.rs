//! `shm growth`.

mod args;
mod evaluate;
mod forecast;
mod input;
mod outcome;
mod output;

use std::process::ExitCode;

use anyhow::Result;

pub use args::Command;

pub fn run(command: Command) -> Result<ExitCode> {
    match command {
        Command::Forecast(args) => forecast::run(&args),
        Command::Evaluate(args) => evaluate::run(&args),
    }
}
