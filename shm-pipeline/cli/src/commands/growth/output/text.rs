//! The terminal output, and the sentences and tables that the HTML pages share with it.

use shm_pipeline::growth::{Basis, Caution, Estimate, LifeScore, Outline, Prognosis, Reason, Score, Status};

use super::summary::{summarise_evaluation, summarise_forecast};
use crate::commands::growth::input::Inspections;
use crate::commands::growth::outcome::{EvaluateOutcome, ForecastOutcome};
use crate::output::{
    TerminalText, TextTable, format_count, format_label, format_number, format_optional_number,
    format_percent, format_quantity, format_range, format_verdict,
};

/// With more defects than this, the terminal shows only one line for each.
const MAX_DETAILED_DEFECT_COUNT: usize = 3;

/// Returns the warnings about the input and about each defect, the most urgent defect's first.
pub fn list_warnings(outcome: &ForecastOutcome) -> Vec<String> {
    let order = outcome.rank_defects();
    let cautions = order
        .iter()
        .flat_map(|&index| outcome.prognoses[index].cautions.iter().map(move |caution| (index, caution)));
    let mut warnings = outcome.input.collect_warnings(cautions.collect(), &outcome.prognoses);
    for &index in order.iter().filter(|_| order.len() > MAX_DETAILED_DEFECT_COUNT && outcome.has_criterion())
    {
        let reason = outcome.prognoses[index].critical.reason;
        warnings.extend(
            reason.map(|reason| {
                outcome.input.prefix_defect_name(index, &format!("cannot be cleared: {reason}"))
            }),
        );
    }
    for &index in order.iter().filter(|&&index| outcome.prognoses[index].forecasts.is_empty()) {
        let inspections = format_count(outcome.prognoses[index].history.len(), "inspection");
        warnings.push(
            outcome.input.prefix_defect_name(index, &format!("nothing can be forecast from {inspections}")),
        );
    }
    warnings
}

/// Formats the length at inspection `index`, which is a lower bound if it touches the image's border.
pub fn format_measured_length(
    input: &Inspections,
    Prognosis { history, .. }: &Prognosis,
    index: usize,
) -> String {
    let prefix = if history.is_censored(index) { "at least " } else { "" };
    format!("{prefix}{}", input.format_length(history.lengths()[index]))
}

/// Gives the first and the last measurement of defect `index`.
pub fn describe_history(ForecastOutcome { input, prognoses, .. }: &ForecastOutcome, index: usize) -> String {
    let prognosis @ Prognosis { history, .. } = &prognoses[index];
    let describe = |index: usize| {
        format!(
            "{} at {}",
            format_measured_length(input, prognosis, index),
            input.axis.format_with_unit(history.times()[index])
        )
    };
    match history.len() {
        0 => "No inspection shows it.".to_owned(),
        1 => format!("1 inspection: length {}.", describe(0)),
        count => format!("{count} inspections: length {}, and {}.", describe(0), describe(count - 1)),
    }
}

/// Describes the model behind `prognosis`.
pub fn describe_model(prognosis: &Prognosis) -> String {
    match &prognosis.basis {
        Basis::Laws(laws) => {
            let laws = laws
                .iter()
                .filter(|law| law.1 >= 0.02)
                .map(|(law, weight)| format!("{} {:.0}%", law.name(), 100.0 * weight));
            format!("Posterior weights of the growth laws: {}.", Vec::from_iter(laws).join(", "))
        }
        Basis::Tracks(tracks) => format!(
            "{} ({} distinct, {} vertices untracked); {} on {} series; mean ADF p-value {}.",
            format_count(tracks.started, "track"),
            tracks.distinct,
            tracks.untracked,
            tracks.var_lags.map_or("ARIMA".to_owned(), |lags| format!("VAR({lags})")),
            tracks.series,
            format_optional_number(tracks.adf_p_value)
        ),
        _ => "No growth law was fitted.".to_owned(),
    }
}

/// Returns the one statement on whether a defect grows or is already critical.
pub fn format_status(prognosis: &Prognosis) -> &'static str {
    let estimates = [prognosis.estimate, prognosis.depth.and_then(|depth| depth.estimate)];
    match (prognosis.critical.status, estimates.iter().flatten().map(|estimate| estimate.is_growing).max()) {
        (Status::Reached, _) => "critical",
        _ if prognosis.critical.reason == Some(Reason::Shrinking) => "shrinking",
        (_, Some(true)) => "growing",
        (Status::Never, _) => "no significant growth",
        (_, Some(false)) => "rate uncertain",
        (_, None) => "unknown",
    }
}

/// Returns a sentence each on the remaining life, rate, fleet and depth of defect `index`, where they are known.
pub fn describe_plan(outcome: &ForecastOutcome, index: usize) -> Vec<String> {
    let (input, prognosis, mut lines) = (&outcome.input, &outcome.prognoses[index], Vec::new());
    if outcome.prognoses.len() > 1 && outcome.has_criterion() {
        let reason = prognosis.critical.reason.map_or_default(|reason| format!(": {reason}"));
        lines.push(format!("{}{reason}.", format_verdict(prognosis.verdict)));
    }
    let spans = outcome.compute_remaining_life(index);
    if let Some(time) = prognosis.next_inspection {
        let [earliest, expected, latest] =
            spans.map(|span| span.map_or("unbounded".to_owned(), |span| input.format_span(span)));
        let level = format_percent(outcome.args.input.level);
        lines.push(format!("Remaining life after the last inspection: expected {expected}; {level} interval {earliest} to {latest}."));
        if outcome.prognoses.len() > 1 {
            lines.push(format!("Inspect again by {}.", input.axis.format_with_unit(time)));
        }
    }
    let (span_unit, span_size) = input.get_span_unit();
    let time_unit =
        span_unit.map_or("unit of time", |unit| if unit.len() > 3 { unit.trim_suffix('s') } else { unit });
    let format_rate = |estimate: &Estimate, unit| {
        format!("{} per {time_unit}", format_quantity(estimate.rate * span_size, unit))
    };
    if prognosis.critical.status == Status::Never {
        lines.push("It shows no significant growth.".to_owned());
    } else if prognosis.estimate.is_some_and(|estimate| !estimate.is_growing) {
        lines.push("The growth rate at the last inspection cannot be distinguished from zero.".to_owned());
    } else if let Some(estimate) = &prognosis.estimate {
        let exponent = estimate.exponent.map_or_default(|[lower, median, upper]| {
            format!("; Paris exponent {median:.1} ({lower:.1} to {upper:.1})")
        });
        let symbol = if time_unit.eq_ignore_ascii_case("cycle") { "da/dN" } else { "da/dt" };
        lines.push(format!(
            "Growth rate at the last inspection, {symbol}: {}{exponent}.",
            format_rate(estimate, input.unit.as_deref())
        ));
        lines.extend(estimate.fleet.map(|fleet| {
            format!(
                "It has grown {:.2} times as fast as its fleet of {}.",
                fleet.rate_ratio, fleet.member_count
            )
        }));
    }
    if let Some(depth) = &prognosis.depth {
        let rate = depth.estimate.map_or_default(|estimate| match estimate.is_growing {
            true => format!(", growing by {}", format_rate(&estimate, input.get_depth_unit())),
            false => ", with no significant growth rate".to_owned(),
        });
        lines.push(format!("Depth: {}{rate}.", format_quantity(depth.last, input.get_depth_unit())));
    }
    lines
}

/// Lists the columns that were read, each with its role where the name differs from it.
pub fn describe_columns(input: &Inspections) -> Option<String> {
    let describe = |(name, role): &(String, &str)| {
        if name == role { name.clone() } else { format!("{name} ({})", role.replace('_', " ")) }
    };
    (!input.columns.is_empty()).then(|| input.columns.iter().map(describe).collect::<Vec<_>>().join(", "))
}

/// Reports how often `earliest` was late in the backtest.
pub fn describe_life_score(outcome: &EvaluateOutcome) -> Option<String> {
    let score = LifeScore::new(&outcome.life_trials.concat())?;
    let format_ratio =
        |ratio: f64| if ratio < 1e9 { format_fraction(Some(ratio)) } else { "unbounded".to_owned() };
    Some(format!(
        "Remaining life, by the default method: the earliest critical time was too late in {} of {}. The median minimum life was {} of the true life, and the median error of the expected life was {}. A history that ends below the critical length is scored on its largest length.",
        score.late_count,
        format_count(score.forecasts, "forecast"),
        format_ratio(score.median_earliest),
        format_ratio(score.median_error)
    ))
}

/// Returns the critical length if the growth may run away, since a longer forecast may then be only a cap.
pub fn find_runaway_limit(prognosis: &Prognosis) -> Option<f64> {
    let is_running_away =
        prognosis.cautions.contains(&Caution::Runaway) && prognosis.critical.status != Status::Reached;
    prognosis.critical_length.filter(|_| is_running_away)
}

/// Whether `upper_bound` of a length is only the cap on a growth that may run away.
pub fn is_capped(prognosis: &Prognosis, upper_bound: f64) -> bool {
    let last_interval = prognosis.forecasts.last().and_then(|forecast| forecast.length_interval);
    prognosis.cautions.contains(&Caution::Runaway) && last_interval.is_some_and(|[_, cap]| upper_bound >= cap)
}

/// Returns a row for each time of one defect's forecast.
pub fn build_forecast_table(outcome: &ForecastOutcome, index: usize) -> TextTable {
    let (input, level) = (&outcome.input, format_percent(outcome.args.input.level));
    let forecasts = &outcome.prognoses[index].forecasts;
    let is_solid = forecasts.iter().any(|forecast| matches!(forecast.outline, Some(Outline::Solid(_))));
    let (content, power) = if is_solid { ("volume", "³") } else { ("area", "²") };
    let header = [
        input.axis.format_heading(),
        input.format_heading("length", ""),
        input.format_heading(&format!("{level} interval"), ""),
        input.format_heading(content, power),
        input.format_heading(&format!("outer {content}"), power),
        input.format_depth_heading(),
        format_label("depth, upper bound", input.get_depth_unit()),
    ];
    let rows = forecasts.iter().map(|forecast| {
        let is_capped =
            forecast.length_interval.is_some_and(|[_, high]| is_capped(&outcome.prognoses[index], high));
        let interval = forecast.length_interval.map_or("-".to_owned(), |[low, high]| match is_capped {
            true => format!("{} or more", format_number(low)),
            false => format_range([low, high], None),
        });
        let [inner, outer] = [&forecast.outline, &forecast.outer]
            .map(|shape| shape.as_ref().map_or(f64::NAN, Outline::content));
        let [_, depth, max_depth] = forecast.depth.unwrap_or([f64::NAN; 3]);
        let length = find_runaway_limit(&outcome.prognoses[index])
            .filter(|&limit| forecast.length > limit)
            .map_or_else(|| format_number(forecast.length), |limit| format!("over {}", format_number(limit)));
        let outer = if is_capped { f64::NAN } else { outer };
        [input.axis.format_rounded(forecast.time), length, interval]
            .into_iter()
            .chain([inner, outer, depth, max_depth].map(format_number))
            .collect()
    });
    TextTable { header: header.into(), rows: rows.collect() }.without_empty_columns()
}

/// Returns a row for each defect: its last length, and its critical times or else its forecast length.
pub fn build_defect_table(outcome: &ForecastOutcome) -> TextTable {
    let (input, has_criterion) = (&outcome.input, outcome.has_criterion());
    let label_time =
        |name: &str| format_label(name, input.get_span_unit().0.filter(|_| !input.axis.kind.is_time()));
    let header = [
        "defect".to_owned(),
        "verdict".to_owned(),
        "status".to_owned(),
        input.format_heading("last length", ""),
        input.format_heading("critical length", ""),
        label_time("inspect by"),
        label_time("critical: earliest"),
        label_time("expected"),
        label_time("latest"),
        input.format_heading("forecast length", ""),
        label_time("forecast for"),
    ];
    let has_one_limit = outcome
        .prognoses
        .iter()
        .all(|prognosis| prognosis.critical_length == outcome.prognoses[0].critical_length);
    let build_row = |index: usize| {
        let prognosis @ Prognosis { history, forecasts, critical, .. } = &outcome.prognoses[index];
        let format_time = |time: Option<f64>, missing: &str| {
            time.map_or(missing.to_owned(), |time| input.axis.format_rounded(time))
        };
        let is_open_ended = critical.status == Status::Forecast && critical.earliest.is_some();
        let unbounded_text = if is_open_ended { "unbounded" } else { "-" };
        let forecast = forecasts.last().filter(|_| !has_criterion);
        vec![
            input.names[index].clone(),
            if has_criterion { format_verdict(prognosis.verdict).to_lowercase() } else { "-".to_owned() },
            format_status(prognosis).to_owned(),
            format_optional_number(history.lengths().last().copied()),
            format_optional_number(prognosis.critical_length.filter(|_| !has_one_limit)),
            format_time(prognosis.next_inspection, "-"),
            format_time(critical.earliest, "-"),
            format_time(critical.expected, unbounded_text),
            format_time(critical.latest, unbounded_text),
            format_optional_number(forecast.map(|forecast| forecast.length)),
            format_time(forecast.map(|forecast| forecast.time), "-"),
        ]
    };
    TextTable { header: header.into(), rows: outcome.rank_defects().into_iter().map(build_row).collect() }
        .without_empty_columns()
}

pub fn render_forecast(outcome: &ForecastOutcome) -> TerminalText {
    let mut text = TerminalText::with_summary(&summarise_forecast(outcome));
    if outcome.prognoses.len() > 1 {
        text.add_table(build_defect_table(outcome));
    }
    if let Some(columns) = describe_columns(&outcome.input) {
        text.add_line("").add_line(&format!("Columns: {columns}."));
    }
    if outcome.prognoses.len() > MAX_DETAILED_DEFECT_COUNT {
        text.add_line("")
            .add_line("--json and --report give each defect's forecasts, intervals and warnings.");
        return text;
    }
    for index in outcome.rank_defects() {
        text.add_heading(&outcome.input.names[index]).add_line(&describe_history(outcome, index));
        for line in describe_plan(outcome, index) {
            text.add_line(&line);
        }
        if let Basis::Tracks(_) = outcome.prognoses[index].basis {
            text.add_line(&describe_model(&outcome.prognoses[index]));
        }
        if !outcome.prognoses[index].forecasts.is_empty() {
            text.add_table(build_forecast_table(outcome, index));
        }
    }
    text
}

pub fn render_evaluation(outcome: &EvaluateOutcome) -> TerminalText {
    let mut text = TerminalText::with_summary(&summarise_evaluation(outcome));
    text.add_table(build_method_table(outcome));
    text.add_line("").add_line(describe_scores(outcome));
    let columns = describe_columns(&outcome.input).map(|columns| format!("Columns: {columns}."));
    for line in describe_life_score(outcome).into_iter().chain(columns) {
        text.add_line("").add_line(&line);
    }
    text
}

pub fn describe_scores(outcome: &EvaluateOutcome) -> &'static str {
    if outcome.has_shapes() {
        "IoU is the intersection of the forecast and measured shapes over their union. Overlap is the fraction of the measured shape that the forecast covers, so too large a forecast scores 100%. Bias is the mean signed error, and is negative if the forecast is too small."
    } else {
        "Bias is the mean signed error, and is negative if the forecast is too short."
    }
}

/// Returns a row for each method at each number of steps.
pub fn build_method_table(outcome: &EvaluateOutcome) -> TextTable {
    let cases = outcome.list_cases().into_iter();
    let rows = cases.map(|(method, steps)| (method.name(), steps, outcome.compute_score(method, steps)));
    build_score_table(outcome, "method", rows.collect())
}

/// Returns a row for each defect at each number of steps, for the selected method.
pub fn build_defect_score_table(outcome: &EvaluateOutcome) -> TextTable {
    let cases = outcome.input.names.iter().zip(&outcome.trials).flat_map(|(name, trials)| {
        outcome
            .steps
            .iter()
            .map(move |&steps| (name.as_str(), steps, Score::of(trials, outcome.args.method(), steps)))
    });
    build_score_table(outcome, "defect", cases.filter(|case| case.2.forecasts > 0).collect())
}

fn build_score_table(outcome: &EvaluateOutcome, subject: &str, rows: Vec<(&str, usize, Score)>) -> TextTable {
    let (tip_heading, coverage_heading) = (
        outcome.input.format_heading("length bias", ""),
        format!("{} interval coverage", format_percent(outcome.args.level)),
    );
    let header = [
        subject,
        "ahead",
        "forecasts",
        "IoU",
        "overlap",
        "area bias",
        "area error",
        "length error",
        &tip_heading,
        &coverage_heading,
    ];
    let build_row = |(name, steps, score): (&str, usize, Score)| {
        let fractions =
            [score.iou, score.overlap, score.area_error, score.area_difference, score.length_difference]
                .map(format_fraction);
        let last = [format_optional_number(score.tip_error), format_fraction(score.coverage)];
        [name.to_owned(), steps.to_string(), score.forecasts.to_string()]
            .into_iter()
            .chain(fractions)
            .chain(last)
            .collect()
    };
    TextTable::new(&header, rows.into_iter().map(build_row).collect()).without_empty_columns()
}

pub fn format_fraction(fraction: Option<f64>) -> String {
    match fraction.unwrap_or(f64::NAN) {
        large if large.abs() >= 10.0 => format!("{}%", format_number(100.0 * large)),
        fraction => format_percent((1e3 * fraction).round() / 1e3),
    }
}
