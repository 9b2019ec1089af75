//! The HTML pages of `shm growth`.

mod plots;
mod ranking;

use shm_pipeline::growth::{Backtest, Forecaster, Method, Observations, Outline};

use super::summary::{summarise_evaluation, summarise_forecast};
use super::text;
use crate::commands::growth::args::InspectionArgs;
use crate::commands::growth::input::Inspections;
use crate::commands::growth::outcome::{EvaluateOutcome, ForecastOutcome};
use crate::output::html::{Page, Plot};
use crate::output::{TextTable, format_percent, format_quantity};
use crate::parallel::map_parallel;

/// Only this many defects, the most urgent, are plotted.
const MAX_PLOTTED_DEFECT_COUNT: usize = 16;

/// Builds the page of `shm growth forecast`.
pub fn build_forecast_page(outcome: &ForecastOutcome, forecaster: &Forecaster) -> Page {
    let ForecastOutcome { args, input, prognoses, .. } = outcome;
    let (input_args, order) = (&args.input, outcome.rank_defects());
    let mut page = Page::new("Defect growth report", summarise_forecast(outcome));
    page.add_basis(describe_method(input_args.method()));
    if input_args.method() == Method::Default {
        page.add_basis("The verdict is an alarm when the earliest critical time falls within the forecast period. The next inspection is due halfway to that time.");
    }
    page.add_limitation(
        "The forecast assumes that the environment stays as it was, and the load too unless a stress range is given. It does not foresee a kink or a new crack.",
    );
    if prognoses.iter().any(|prognosis| !prognosis.history.outlines().is_empty()) {
        page.add_limitation(
            "A shape is the convex hull of what was seen, and its length is that hull's diameter.",
        );
    }
    add_settings(&mut page, input_args, input);
    for (name, value, unit) in [
        ("Critical depth", input_args.critical_depth, input.get_depth_unit()),
        ("Future stress range", input_args.stress_range, input.stress_unit.as_deref()),
    ] {
        if let Some(value) = value {
            page.add_setting(name, &format_quantity(value, unit));
        }
    }

    if order.len() > 1 {
        page.body
            .add_heading("Defects")
            .add_plot(ranking::plot_ranking(outcome, &order))
            .add_table(text::build_defect_table(outcome));
    }
    if order.len() > MAX_PLOTTED_DEFECT_COUNT {
        page.body.add_paragraph(&format!(
            "The first {MAX_PLOTTED_DEFECT_COUNT} of the {} defects are detailed below.",
            order.len()
        ));
    }
    let plotted_indices = &order[..order.len().min(MAX_PLOTTED_DEFECT_COUNT)];
    let defect_plots = map_parallel(plotted_indices.len(), &|rank| {
        (
            plot_defect(outcome, plotted_indices[rank], forecaster),
            plot_defect_backtest(outcome, plotted_indices[rank], forecaster),
        )
    });
    let (mut backtest_plots, mut model_rows) = (Vec::new(), Vec::new());
    for (&index, (plots, backtest_plot)) in plotted_indices.iter().zip(defect_plots) {
        let sentences =
            [vec![text::describe_history(outcome, index)], text::describe_plan(outcome, index)].concat();
        page.body.add_heading(&format!("Defect: {}", input.names[index])).add_paragraph(&sentences.join(" "));
        for caution in prognoses[index].cautions.iter().filter(|_| prognoses.len() > 1) {
            page.body.add_paragraph(&format!(
                "Note: {}.",
                input.describe_caution(index, Some(&prognoses[index]), caution)
            ));
        }
        page.body.add_plots(plots);
        if !prognoses[index].forecasts.is_empty() {
            page.body.add_table(text::build_forecast_table(outcome, index));
        }
        backtest_plots.extend(backtest_plot);
        model_rows.push(vec![input.names[index].clone(), text::describe_model(&prognoses[index])]);
    }
    page.appendix
        .add_heading("Appendix: models and backtests")
        .add_table(TextTable::new(&["defect", "model"], model_rows))
        .add_plots(backtest_plots);
    page
}

fn plot_defect(outcome: &ForecastOutcome, index: usize, forecaster: &Forecaster) -> Vec<Plot> {
    let (input, prognosis, input_args) = (&outcome.input, &outcome.prognoses[index], &outcome.args.input);
    if prognosis.history.is_empty() {
        return Vec::new();
    }
    let planes: &[[usize; 2]] = match prognosis.history.outlines().first() {
        None => &[],
        Some(Outline::Flat(_)) => &[[0, 1]],
        Some(Outline::Solid(_)) => &[[0, 1], [0, 2], [1, 2]],
    };
    let mut plots = vec![plots::plot_length(input, prognosis, forecaster, input_args.level)];
    plots.extend(plots::plot_depth(input, prognosis, input_args.critical_depth, input_args.level));
    plots.extend(
        planes.iter().map(|&plane| plots::plot_outlines(input, prognosis, plane, input_args.level, true)),
    );
    if planes.len() == 1 && plots::is_elongated(prognosis) {
        plots.push(plots::plot_outlines(input, prognosis, planes[0], input_args.level, false));
    }
    plots
}

fn plot_defect_backtest(outcome: &ForecastOutcome, index: usize, forecaster: &Forecaster) -> Option<Plot> {
    let methods = [outcome.args.input.method(), Method::NoChange];
    let backtest = Backtest::new(forecaster.clone()).methods(&methods).steps(&[1]);
    let trials = backtest
        .run_from(&outcome.prognoses[index].history)
        .ok()
        .filter(|trials| trials.len() > methods.len())?;
    Some(plots::plot_backtest(&outcome.input, index, &trials, &methods, 1))
}

/// Builds the page of `shm growth evaluate`.
pub fn build_evaluation_page(outcome: &EvaluateOutcome) -> Page {
    let (input, input_args) = (&outcome.input, outcome.args);
    let mut page = Page::new("Growth forecast backtest report", summarise_evaluation(outcome));
    page.add_basis(describe_method(input_args.method()))
        .add_limitation("Forecasts from one history share their data, so the means are less certain than their number suggests.")
        .add_limitation("A backtest shows how the methods did in the past, under the loads of the past.");
    add_settings(&mut page, input_args, input);

    page.body
        .add_heading("Methods")
        .add_table(text::build_method_table(outcome))
        .add_paragraph(text::describe_scores(outcome));
    if let Some(text) = text::describe_life_score(outcome) {
        page.body.add_paragraph(&text);
    }
    if outcome.steps.len() > 1 {
        page.body.add_plots(vec![plots::plot_scores_by_horizon(outcome)]);
    }
    let mut tested_indices: Vec<usize> =
        (0..input.names.len()).filter(|&index| !outcome.trials[index].is_empty()).collect();
    let sections = if input.names.len() > 1 {
        page.appendix.add_heading("Appendix: defects").add_table(text::build_defect_score_table(outcome))
    } else {
        &mut page.body
    };
    if tested_indices.len() > MAX_PLOTTED_DEFECT_COUNT {
        sections.add_paragraph(&format!("The first {MAX_PLOTTED_DEFECT_COUNT} defects are plotted."));
        tested_indices.truncate(MAX_PLOTTED_DEFECT_COUNT);
    }
    let mut plotted_steps: Vec<usize> =
        [outcome.steps.first(), outcome.steps.last()].into_iter().flatten().copied().collect();
    plotted_steps.dedup();
    for index in tested_indices {
        let trials = &outcome.trials[index];
        for &steps in plotted_steps.iter().filter(|&&steps| trials.iter().any(|trial| trial.steps == steps)) {
            sections.add_plot(plots::plot_backtest(input, index, trials, &Method::ALL, steps));
        }
    }
    page
}

fn describe_method(method: Method) -> &'static str {
    match method {
        Method::Paper => {
            "The published method: each hull vertex is followed to its nearest successor, and its steps are forecast by ARIMA."
        }
        Method::PaperVar => {
            "The published method: each hull vertex is followed to its nearest successor, and all steps are forecast by one VAR."
        }
        _ => {
            "One Bayesian model weighs accelerating, steady and slowing growth laws; its posterior gives the lengths, their intervals and the critical times."
        }
    }
}

fn add_settings(page: &mut Page, input_args: &InspectionArgs, input: &Inspections) {
    let choose = |is_set: bool, yes: &str, no: &str| Some(if is_set { yes } else { no }.to_owned());
    let has_shapes =
        input.defects.iter().any(|defect| !matches!(defect.observations, Observations::Lengths(_)));
    for (name, value) in [
        ("Method", Some(input_args.method().name().to_owned())),
        ("Interval level", Some(format_percent(input_args.level))),
        ("Columns", text::describe_columns(input)),
        ("Critical length", input_args.critical_length.map(|length| input.format_length(length))),
        ("Geometry", input_args.get_geometry_name().or(Some("any that is plausible".to_owned()))),
        ("Width", input_args.width.map(|width| input.format_length(width))),
        ("Fleet", input_args.fleet.as_ref().map(|path| path.display().to_string())),
        ("Pixel size", input_args.pixel_size.as_ref().map(|pixel| input.format_length(pixel.size))),
        (
            "Alignment",
            choose(input_args.register, "by ICP, to the last inspection", "as given").filter(|_| has_shapes),
        ),
        ("Stray points", choose(input_args.keep_specks, "kept", "left out").filter(|_| has_shapes)),
        (
            "Separate parts",
            choose(input_args.separate, "tracked separately", "taken as one defect").filter(|_| has_shapes),
        ),
    ] {
        if let Some(value) = value {
            page.add_setting(name, &value);
        }
    }
}
