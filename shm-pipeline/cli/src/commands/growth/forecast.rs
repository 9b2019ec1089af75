//! `shm growth forecast`.

use std::process::ExitCode;

use anyhow::{Result, bail};
use shm_pipeline::Verdict;
use shm_pipeline::growth::{Error, Horizon, Method, Prognosis};

use super::args::ForecastArgs;
use super::input::read_input;
use super::outcome::ForecastOutcome;
use super::output::export::Export;
use super::output::json::ForecastResultJson;
use super::output::{html, text};
use crate::input::Inputs;
use crate::output::print_json;

pub fn run(args: &ForecastArgs) -> Result<ExitCode> {
    let export = args.export.as_deref().map(|path| Export::new(path, args)).transpose()?;
    let inputs = Inputs::new(args.read.clone());
    let (input, forecaster) = read_input(&args.input, &inputs, args.read.date_order)?;
    let horizon = match &args.at[..] {
        [] => Horizon::Steps(args.steps),
        times => Horizon::At(input.axis.parse_times("--at", times, args.read.date_order)?),
    };
    let forecaster = forecaster.horizon(horizon);
    let results = forecaster.forecast_all(&input.defects).into_iter().enumerate();
    let prognoses: Vec<Prognosis> = results
        .map(|(index, result)| result.map_err(|error| input.convert_error(index, error)))
        .collect::<Result<_>>()?;

    // With a critical length, the default method still gives a status: `reached` or `cannot_assess`.
    let method = args.input.method();
    let has_answer = method == Method::Default
        && (args.input.critical_depth.is_some()
            || prognoses.iter().any(|prognosis| prognosis.critical_length.is_some()));
    if !has_answer && prognoses.iter().all(|prognosis| prognosis.forecasts.is_empty()) {
        let found = prognoses.iter().map(|prognosis| prognosis.history.len()).max().unwrap_or(0);
        bail!("{}: {}", args.input.inspections.display(), Error::TooFew { needed: method.fewest(), found });
    }
    let verdict = Verdict::worst(prognoses.iter().map(|prognosis| prognosis.verdict));
    let outcome = ForecastOutcome { args, input, prognoses, verdict };
    let warnings = [inputs.warnings(), text::list_warnings(&outcome)].concat();

    if let Some(export) = export {
        export.write(&outcome, &inputs)?;
    }
    if args.report.report.is_some() {
        html::build_forecast_page(&outcome, &forecaster).write(&args.report, &inputs, &warnings)?;
    }
    if args.print.json {
        print_json(method.name(), &warnings, &ForecastResultJson::new(&outcome))?;
    } else {
        text::render_forecast(&outcome).print(&warnings)?;
    }
    Ok(args.check.get_exit_code(verdict))
}
