//! `shm demo`: writes simulated inputs, and runs the ordinary commands on them.

mod growth;
mod monitoring;
mod plan;
mod strain;
mod ultrasonic;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::Args;

use crate::invocation::{format_command_line, run_with_arguments};
use crate::output::TerminalText;
use plan::{DemoPlan, DemoStep};

#[derive(Args)]
#[command(after_help = "Examples:\n  shm demo\n  shm demo --out trial")]
pub struct DemoArgs {
    /// Directory for the simulated inputs and the reports
    #[arg(long, value_name = "DIR", default_value = "shm-demo")]
    out: PathBuf,
}

type WriteInputs = fn(&Path) -> Result<DemoPlan>;

const WORKFLOWS: [(&str, WriteInputs); 4] = [
    ("ultrasonic", ultrasonic::write_inputs),
    ("strain", strain::write_inputs),
    ("monitoring", monitoring::write_inputs),
    ("growth", growth::write_inputs),
];

/// Runs the demo. `run_command` parses and runs the arguments that follow `shm`.
pub fn run(args: &DemoArgs, run_command: fn(&[String]) -> Result<ExitCode>) -> Result<ExitCode> {
    let mut report_list = TerminalText::default();
    report_list.add_line("").add_heading("Reports");
    report_list.add_line("All the data above is simulated. Open these in a browser:");
    for (name, write_inputs) in WORKFLOWS {
        let directory = args.out.join(name);
        std::fs::create_dir_all(&directory)
            .with_context(|| format!("cannot create {}", directory.display()))?;
        let mut plan = write_inputs(&directory)?;
        for step in
            plan.steps.iter_mut().filter(|step| step.arguments.iter().any(|argument| argument == "--report"))
        {
            step.arguments.extend(["--title", plan.title, "--meta", "data=simulated"].map(str::to_owned));
        }
        TerminalText::default()
            .add_heading(&format!("== {name}: {} (simulated) ==", plan.subject))
            .print(&[])?;
        for DemoStep { arguments, ground_truth } in &plan.steps {
            // No step passes `--check`, so the exit status is always success.
            let _ = run_with_arguments(arguments, || {
                let prompt = format!("$ {}", format_command_line());
                TerminalText::default().add_line("").add_heading(&prompt).print(&[])?;
                run_command(arguments)
            })?;
            if let Some(ground_truth) = ground_truth {
                TerminalText::default().add_heading(&format!("Simulated truth: {ground_truth}")).print(&[])?;
            }
            if let Some([_, path]) = arguments.array_windows().find(|[flag, _]| flag == "--report") {
                report_list.add_line(&format!("  {path}"));
            }
        }
        TerminalText::default().add_line("").print(&[])?;
    }
    report_list.print(&[])?;
    Ok(ExitCode::SUCCESS)
}
