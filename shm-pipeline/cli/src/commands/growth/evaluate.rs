//! `shm growth evaluate`.

use std::process::ExitCode;

use anyhow::{Result, bail, ensure};
use shm_pipeline::growth::{Backtest, Error};

use super::args::EvaluateArgs;
use super::input::read_input;
use super::outcome::EvaluateOutcome;
use super::output::json::EvaluationJson;
use super::output::{html, text};
use crate::input::Inputs;
use crate::output::print_json;
use crate::parallel::map_parallel;
use crate::progress::start_progress;

pub fn run(args: &EvaluateArgs) -> Result<ExitCode> {
    let inputs = Inputs::new(args.read.clone());
    let (input, forecaster) = read_input(&args.input, &inputs, args.read.date_order)?;
    let mut backtest = Backtest::new(forecaster).steps(&args.steps);
    if let Some(from) = args.from {
        backtest = backtest.seen(from..=usize::MAX);
    }
    let progress = start_progress("backtesting", input.defects.len() as u64);
    let results = map_parallel(input.defects.len(), &|index| {
        backtest.run(&input.defects[index]).inspect(|_| progress.inc(1))
    });
    drop(progress);

    let cautions = results
        .iter()
        .enumerate()
        .filter_map(|(index, result)| Some((index, &result.as_ref().ok()?.cautions)));
    let cautions =
        cautions.flat_map(|(index, cautions)| cautions.iter().map(move |caution| (index, caution)));
    let mut warnings = [inputs.warnings(), input.collect_warnings(cautions.collect(), &[])].concat();
    let (mut trials, mut life_trials, mut too_few_error) = (Vec::new(), Vec::new(), None);
    for (index, result) in results.into_iter().enumerate() {
        match result {
            Ok(result) => {
                trials.push(result.trials);
                life_trials.push(result.life_trials);
            }
            Err(error @ Error::TooFew { .. }) => {
                warnings.push(input.prefix_defect_name(index, &format!("left out: {error}")));
                too_few_error = Some(error);
                trials.push(Vec::new());
                life_trials.push(Vec::new());
            }
            Err(error) => return Err(input.convert_error(index, error)),
        }
    }
    if let Some(error) = too_few_error.filter(|_| trials.iter().all(Vec::is_empty)) {
        bail!("{}: {error}", args.input.inspections.display());
    }
    ensure!(
        trials.iter().any(|trials| !trials.is_empty()),
        "{}: the defect touches the image's border in every inspection that could be scored, so its true length is unknown; --part-edge names a side that is the part's own edge",
        args.input.inspections.display()
    );
    warnings.extend(args.input.stress_range.map(|_| {
        "--stress-range starts after the last row, so the backtest is under the recorded load".to_owned()
    }));
    let mut requested_steps = args.steps.clone();
    requested_steps.sort_unstable();
    requested_steps.dedup();
    let (steps, untested_steps): (Vec<usize>, Vec<usize>) = requested_steps
        .into_iter()
        .partition(|&steps| trials.iter().flatten().any(|trial| trial.steps == steps));
    warnings.extend(untested_steps.iter().map(|steps| {
        format!(
            "--steps {steps}: no history has an exact length to test a forecast {steps} inspections ahead"
        )
    }));
    let outcome = EvaluateOutcome { args: &args.input, input, trials, life_trials, steps };

    if args.report.report.is_some() {
        html::build_evaluation_page(&outcome).write(&args.report, &inputs, &warnings)?;
    }
    if args.print.json {
        print_json(args.input.method().name(), &warnings, &EvaluationJson::new(&outcome))?;
    } else {
        text::render_evaluation(&outcome).print(&warnings)?;
    }
    Ok(ExitCode::SUCCESS)
}
