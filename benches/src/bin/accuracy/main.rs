//! Prints the accuracy tables on simulated data, in Markdown.
//!
//! `cargo run --release -p shm-benches --bin accuracy [WORKFLOW]...`

mod charts;
mod growth;
mod strain;
mod ultrasonic;

use std::process::ExitCode;

const WORKFLOWS: &[(&str, fn())] = &[
    ("ultrasonic", ultrasonic::run),
    ("strain", strain::run),
    ("growth", growth::run),
    ("charts", charts::run),
];

fn main() -> ExitCode {
    let asked: Vec<String> = std::env::args().skip(1).collect();
    let names: Vec<&str> = WORKFLOWS.iter().map(|workflow| workflow.0).collect();
    if let Some(unknown) = asked.iter().find(|name| !names.contains(&name.as_str())) {
        eprintln!("error: there is no workflow \"{unknown}\"; choose from {}", names.join(", "));
        return ExitCode::from(2);
    }
    for (_, run) in
        WORKFLOWS.iter().filter(|(name, _)| asked.is_empty() || asked.iter().any(|asked| asked == name))
    {
        run();
    }
    ExitCode::SUCCESS
}
