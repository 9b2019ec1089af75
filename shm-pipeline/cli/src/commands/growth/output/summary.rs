//! The summaries that open the terminal text and the reports.

use shm_pipeline::Verdict;
use shm_pipeline::growth::{Caution, LifeScore, Method, Prognosis, Reason, Status};

use super::text;
use crate::commands::growth::input::Inspections;
use crate::commands::growth::outcome::{EvaluateOutcome, ForecastOutcome};
use crate::output::{
    PAPER_ACTION, Summary, format_count, format_list, format_percent, format_quantity, format_range,
};

pub fn summarise_forecast(outcome: &ForecastOutcome) -> Summary {
    let (order, input) = (outcome.rank_defects(), &outcome.input);
    let (index, mut finding) = (order[0], describe_finding(outcome, order[0]));
    let select_names = |verdict: Verdict| {
        let indices = order.iter().filter(|&&index| outcome.prognoses[index].verdict == verdict);
        Vec::from_iter(indices.map(|&index| &input.names[index]))
    };
    let [alarmed, unassessed] = [Verdict::Alarm, Verdict::CannotAssess].map(select_names);
    let (mut location, mut action) =
        (describe_extent(input, &outcome.prognoses[index]), describe_action(outcome, index));
    if order.len() > 1 && outcome.has_criterion() {
        let counts = match (alarmed.len(), unassessed.len()) {
            (0, 0) => "none is in alarm".to_owned(),
            (count, 0) => format!("{count} in alarm"),
            (0, count) => format!("{count} without a verdict"),
            (alarm_count, count) => format!("{alarm_count} in alarm, {count} without a verdict"),
        };
        finding += &format!(" It is the most urgent of {} defects: {counts}.", order.len());
        location = match alarmed.len() {
            0 | 1 => format!("{}: {}", input.names[index], location.to_lowercase()),
            _ => format!("In alarm, the most urgent first: {}.", format_list(&alarmed)),
        };
        action += &describe_other_actions(outcome, index);
    } else if order.len() > 1 {
        location = format!("{}: {}", input.names[index], location.to_lowercase());
    }
    Summary {
        verdict: Some(outcome.verdict),
        finding,
        scope: describe_scope(outcome),
        location,
        confidence: describe_confidence(outcome, index),
        action: if outcome.args.input.method() == Method::Default { action } else { PAPER_ACTION.to_owned() },
    }
}

fn describe_scope(ForecastOutcome { input, prognoses, .. }: &ForecastOutcome) -> String {
    let times = || prognoses.iter().flat_map(|prognosis| prognosis.history.times().iter().copied());
    let period = times().reduce(f64::min).zip(times().reduce(f64::max)).map_or_default(|(first, last)| {
        format!(", from {} to {}", input.axis.format_with_unit(first), input.axis.format_with_unit(last))
    });
    let subject = match &input.names[..] {
        [name] => format!("Defect \"{name}\""),
        names => format_count(names.len(), "defect"),
    };
    let last_length = match &prognoses[..] {
        [only] if !only.history.is_empty() => {
            format!(
                " Its last length is {}.",
                text::format_measured_length(input, only, only.history.len() - 1)
            )
        }
        _ => String::new(),
    };
    let unit_note = last_length + describe_missing_units(input);
    format!("{subject}: {}{period}.{unit_note}", format_count(times().count(), "inspection"))
}

/// Returns the name of defect `index` for a sentence, where a number or a file's name would mislead.
fn format_name(input: &Inspections, index: usize) -> String {
    let name = &input.names[index];
    match input.names.len() {
        1 => "the defect".to_owned(),
        _ if name.starts_with(char::is_numeric) => format!("defect {name}"),
        _ => name.clone(),
    }
}

/// Returns a sentence on the units that `input` lacks, after a space.
fn describe_missing_units(input: &Inspections) -> &'static str {
    match (input.unit.is_some(), input.get_span_unit().0.is_some()) {
        (true, true) => "",
        (true, false) => " The input does not name the unit of time.",
        (false, true) => " The input does not name the unit of length.",
        (false, false) => " The input does not name the units of length and time.",
    }
}

/// Explains the verdict on defect `index`.
fn describe_finding(outcome: &ForecastOutcome, index: usize) -> String {
    let (input, axis) = (&outcome.input, &outcome.input.axis);
    let (name, prognosis) = (format_name(input, index), &outcome.prognoses[index]);
    let format_time =
        |time: Option<f64>| time.map_or("no foreseeable time".to_owned(), |time| axis.format_with_unit(time));
    let (times, horizon) =
        (prognosis.critical, format_time(prognosis.forecasts.last().map(|forecast| forecast.time)));
    if !outcome.has_criterion() {
        let forecast = prognosis.forecasts.last().map_or_default(|forecast| {
            let rank = if input.names.len() > 1 { ", the longest," } else { "" };
            format!(
                " The forecast length of {name}{rank} is {} at {horizon}.",
                input.format_length(forecast.length)
            )
        });
        return format!("no critical length was given, so there is no verdict.{forecast}");
    }
    let is_depth = prognosis.depth.is_some_and(|depth| depth.is_governing);
    let critical = match outcome.args.input.critical_depth.filter(|_| is_depth) {
        Some(depth) => format!("the critical depth of {}", format_quantity(depth, input.get_depth_unit())),
        None => prognosis.critical_length.map_or("its critical length".to_owned(), |length| {
            format!("the critical length of {}", input.format_length(length))
        }),
    };
    let (earliest, expected) = (format_time(times.earliest), format_time(times.expected));
    match (times.reason, times.status, prognosis.verdict) {
        (Some(reason @ Reason::NoCriticalDepth), _, Verdict::CannotAssess) => {
            format!("{name} cannot be cleared: {reason}; pass --critical-depth.")
        }
        (Some(reason), Status::Forecast, Verdict::CannotAssess) => {
            format!("{name} cannot be cleared: {reason}.")
        }
        (Some(reason), Status::CannotAssess, _) => {
            format!("when {name} reaches {critical} is unknown: {reason}.")
        }
        (_, Status::Reached, _) => format!("{name} had reached {critical} by {}.", format_time(times.latest)),
        (_, _, Verdict::NoAlarm)
            if times.earliest.is_none() && prognosis.cautions.contains(&Caution::ZeroLoad) =>
        {
            format!(
                "{name} is forecast to stay below {critical} up to {horizon}, but only while its stress range stays 0."
            )
        }
        (_, Status::Never, _) => format!(
            "{name} shows no significant growth, and is forecast to stay below {critical} up to {horizon}. It is still a defect, and may start to grow."
        ),
        _ if times.earliest.is_none() && times.expected.is_some() => format!(
            "{name} is forecast to reach {critical} at {expected}, with no interval to say how much earlier it could be."
        ),
        (_, _, Verdict::Alarm) => {
            format!(
                "{name} may reach {critical} as early as {earliest}, within the forecast period to {horizon}."
            )
        }
        _ => format!(
            "{name} is forecast to stay below {critical} up to {horizon}. It may reach it as early as {earliest}."
        ),
    }
}

/// Gives the bounding box of the last outline.
fn describe_extent(input: &Inspections, prognosis: &Prognosis) -> String {
    let Some(outline) = prognosis.history.outlines().last() else {
        return "The input gives sizes but no coordinates.".to_owned();
    };
    let vertices = outline.vertices();
    let ranges = ["x", "y", "z"].into_iter().enumerate().take(outline.dimension()).map(|(axis, name)| {
        let bounds = [f64::min, f64::max]
            .map(|extreme| vertices.iter().map(|vertex| vertex[axis]).fold(f64::NAN, extreme));
        format!("{name} = {}", format_range(bounds, input.unit.as_deref()))
    });
    format!("{} at the last inspection.", Vec::from_iter(ranges).join(", "))
}

fn describe_confidence(outcome: &ForecastOutcome, index: usize) -> String {
    let (input, prognosis, level) =
        (&outcome.input, &outcome.prognoses[index], format_percent(outcome.args.input.level));
    let format_time =
        |time: Option<f64>| time.map_or("unbounded".to_owned(), |time| input.axis.format_with_unit(time));
    let times = prognosis.critical;
    let last_interval =
        prognosis.forecasts.last().and_then(|forecast| Some((forecast.time, forecast.length_interval?)));
    let text = match (times.status, last_interval) {
        (Status::Reached, _) if times.earliest < times.latest => format!(
            "Measured, not forecast. It was last found below the critical size at {}.",
            format_time(times.earliest)
        ),
        (Status::Reached, _) => {
            "Measured, not forecast. It was already critical at its first inspection.".to_owned()
        }
        _ if prognosis.verdict == Verdict::CannotAssess
            && times.reason.is_some_and(|reason| reason != Reason::NoCriticalLength) =>
        {
            "The forecast cannot be relied on, for the reason above.".to_owned()
        }
        (Status::Forecast, _) if times.earliest.is_some() && times.expected.is_none() => format!(
            "It may never become critical. The {level} interval of the critical time starts at {}.",
            format_time(times.earliest)
        ),
        (Status::Forecast, _) if times.earliest.is_some() => format!(
            "The critical time is expected at {}, with a {level} interval from {} {}.",
            format_time(times.expected),
            format_time(times.earliest),
            times
                .latest
                .map_or("with no upper bound".to_owned(), |time| format!("to {}", format_time(Some(time))))
        ),
        (_, Some((time, [low, high]))) => {
            let unit = input.unit.as_deref();
            let range = match text::is_capped(prognosis, high) {
                true => format!("from {}, with no upper bound", format_quantity(low, unit)),
                false => format_range([low, high], unit),
            };
            format!("The {level} interval of the length at {} is {range}.", format_time(Some(time)))
        }
        _ => "The forecast has no interval.".to_owned(),
    };
    input.prefix_defect_name(index, &text)
}

/// Returns the latest date of any inspection, which has certainly passed. It is NaN on an axis of numbers.
fn find_latest_date(ForecastOutcome { input, prognoses, .. }: &ForecastOutcome) -> f64 {
    let times = prognoses
        .iter()
        .filter(|_| input.axis.is_date())
        .filter_map(|prognosis| prognosis.history.times().last());
    times.copied().fold(f64::NAN, f64::max)
}

/// Says what to do about defect `index`, and by when.
fn describe_action(outcome: &ForecastOutcome, index: usize) -> String {
    let (input, prognosis) = (&outcome.input, &outcome.prognoses[index]);
    let format_time = |time: f64| input.axis.format_with_unit(time);
    let name = format_name(input, index);
    let horizon = prognosis.forecasts.last().map(|forecast| forecast.time);
    let inspection = match prognosis.next_inspection {
        Some(time) if time < find_latest_date(outcome) => {
            format!("Inspect {name} now: an inspection was due by {}, and is overdue.", format_time(time))
        }
        Some(time) if let Some(horizon) = horizon.filter(|&horizon| horizon < time) => format!(
            "Inspect {name} again by {}, when the forecast period ends. No longer period would allow more than {}.",
            format_time(horizon),
            format_time(time)
        ),
        Some(time) if prognosis.cautions.contains(&Caution::InspectionOverdue) => {
            format!(
                "Inspect {name} now: an inspection was due by {}, before the last row.",
                format_time(time)
            )
        }
        Some(time) => format!("Inspect {name} again by {}.", format_time(time)),
        None => format!("Inspect {name} again now."),
    };
    match (prognosis.verdict, prognosis.critical.earliest) {
        _ if !outcome.has_criterion() => {
            "Establish the critical length, and pass it to --critical-length for a verdict and an inspection date.".to_owned()
        }
        _ if prognosis.critical.status == Status::Reached => format!("Repair {name}, or withdraw the part from service, now."),
        (_, Some(earliest)) if earliest < find_latest_date(outcome) => format!(
            "{inspection} It may already be critical, since the input runs to {}. Withdraw the part until it is inspected.",
            format_time(find_latest_date(outcome))
        ),
        (Verdict::Alarm, Some(earliest)) => format!(
            "{inspection} Repair it or withdraw the part before {}, unless that inspection gives a later time.",
            format_time(earliest)
        ),
        (Verdict::NoAlarm, _) if prognosis.next_inspection.is_some() => inspection,
        (Verdict::NoAlarm, _) => prognosis.forecasts.last().map_or(inspection, |forecast| {
            format!("Inspect {name} again by {}, when the forecast ends.", format_time(forecast.time))
        }),
        _ => format!("Do not clear the part on these data. Before further service, resolve the cause or inspect {name} again."),
    }
}

/// Adds the deadlines that the action on the most urgent defect, `index`, does not cover.
fn describe_other_actions(
    ForecastOutcome { input, prognoses, verdict, .. }: &ForecastOutcome,
    index: usize,
) -> String {
    let others = || prognoses.iter().enumerate().filter(|&(other, _)| other != index);
    let list_names = |is_selected: fn(&Prognosis) -> bool| {
        let names = Vec::from_iter(
            others().filter(|(_, other)| is_selected(other)).map(|(other, _)| &input.names[other]),
        );
        (!names.is_empty()).then(|| format_list(&names))
    };
    let mut text = list_names(|other| other.critical.status == Status::Reached)
        .map_or_default(|names| format!(" Also critical, and to be repaired now: {names}."));
    text += &list_names(|other| other.verdict == Verdict::Alarm && other.critical.status != Status::Reached)
        .map_or_default(|names| {
            format!(" Also to be repaired before the earliest critical time in the table: {names}.")
        });
    text += &list_names(|other| other.verdict == Verdict::CannotAssess)
        .map_or_default(|names| format!(" Not to be cleared on these data: {names}."));
    let due_times = others().filter_map(|(other, prognosis)| Some((other, prognosis.next_inspection?)));
    if let Some((other, time)) = due_times.min_by(|a, b| a.1.total_cmp(&b.1)) {
        text += &format!(
            " Among the other defects, the first inspection is due by {} ({}).",
            input.axis.format_with_unit(time),
            input.names[other]
        );
    }
    if let Some(time) = ForecastOutcome::find_valid_until(prognoses).filter(|_| *verdict == Verdict::NoAlarm)
    {
        text += &format!(" The verdict holds for all up to {}.", input.axis.format_with_unit(time));
    }
    text
}

/// Compares the selected method with the no-change forecast.
pub fn summarise_evaluation(outcome: &EvaluateOutcome) -> Summary {
    let (method, has_shapes) = (outcome.args.method(), outcome.has_shapes());
    let get_metric = |method: Method, steps: usize| {
        let score = outcome.compute_score(method, steps);
        if has_shapes { score.iou } else { score.length_difference }
    };
    let comparisons = outcome.steps.iter().map(|&steps| {
        let [selected, no_change] =
            [method, Method::NoChange].map(|method| text::format_fraction(get_metric(method, steps)));
        format!("{selected} at {} ahead (no change: {no_change})", format_count(steps, "inspection"))
    });
    let is_better = outcome.steps.iter().all(|&steps| {
        let metrics = get_metric(method, steps).zip(get_metric(Method::NoChange, steps));
        metrics.is_some_and(
            |(selected, no_change)| if has_shapes { selected > no_change } else { selected < no_change },
        )
    });
    let forecast_count = outcome.trials.iter().flatten().filter(|trial| trial.method == method).count();
    let defect_count = outcome.trials.iter().filter(|trials| !trials.is_empty()).count();
    let coverages = outcome.steps.iter().filter_map(|&steps| {
        let coverage = outcome.compute_score(method, steps).coverage?;
        Some(format!("{} of forecasts at {steps} ahead", text::format_fraction(Some(coverage))))
    });
    let coverages = Vec::from_iter(coverages);
    let coverage = (!coverages.is_empty()).then(|| {
        format!(
            "The {} interval held the measured length in {}.",
            format_percent(outcome.args.level),
            coverages.join(", and ")
        )
    });
    let life_score = LifeScore::new(&outcome.life_trials.concat());
    let is_often_late = life_score.is_some_and(|score| score.late_fraction > 1.0 - outcome.args.level);
    let action = match method {
        Method::Default if is_often_late => {
            "The earliest critical time was too late more often than its level allows. Do not plan on it without a further margin."
        }
        Method::Default if is_better => {
            "Plan on the earliest critical time, and repeat this backtest as inspections are added."
        }
        Method::Default => {
            "The forecast is not better than no change at every horizon, so plan on its intervals alone."
        }
        _ => PAPER_ACTION,
    };
    Summary {
        finding: format!(
            "The {} method's {} is {}.",
            method.name(),
            if has_shapes { "mean overlap with the measured shape (IoU)" } else { "mean error in length" },
            Vec::from_iter(comparisons).join(", and ")
        ),
        scope: format!(
            "{}, with {}, each made only from the inspections before it.{}",
            format_count(defect_count, "defect"),
            format_count(forecast_count, "forecast"),
            describe_missing_units(&outcome.input)
        ),
        confidence: coverage.unwrap_or_default(),
        action: action.to_owned(),
        ..Summary::default()
    }
}
