//! The bar chart of the defects in order of urgency.

use shm_pipeline::Verdict;
use shm_pipeline::growth::{Prognosis, Status};

use crate::commands::growth::outcome::ForecastOutcome;
use crate::commands::growth::output::text;
use crate::output::format_percent;
use crate::output::html::{Axis, MAX_BAR_COUNT, Plot, SeriesColour};

/// Plots the first defects of `order`: their critical times, or their lengths if there is no critical size.
pub fn plot_ranking(outcome: &ForecastOutcome, order: &[usize]) -> Plot {
    let shown = &order[..order.len().min(MAX_BAR_COUNT)];
    let names = shown.iter().map(|&index| outcome.input.names[index].clone()).collect();
    let prognoses: Vec<&Prognosis> = shown.iter().map(|&index| &outcome.prognoses[index]).collect();
    let omission = match shown.len() < order.len() {
        true => format!(" The first {} of {} defects are shown.", shown.len(), order.len()),
        false => String::new(),
    };
    if outcome.has_criterion() {
        plot_critical_times(outcome, &prognoses, names).caption(&format!(
            "Each bar is the {} interval of the time at which the defect becomes critical, or the time between the two inspections that found it so. A bar that reaches the right edge continues beyond it.{omission}",
            format_percent(outcome.args.input.level)
        ))
    } else {
        plot_lengths(outcome, &prognoses, names).caption(omission.trim_start())
    }
}

fn plot_critical_times(outcome: &ForecastOutcome, prognoses: &[&Prognosis], names: Vec<String>) -> Plot {
    let list_times = |get_time: fn(&Prognosis) -> Option<f64>| {
        Vec::from_iter(prognoses.iter().filter_map(|prognosis| get_time(prognosis)))
    };
    let starts = list_times(|prognosis| {
        prognosis
            .critical
            .earliest
            .into_iter()
            .chain(prognosis.history.times().last().copied())
            .reduce(f64::min)
    });
    let start = starts.into_iter().fold(f64::NAN, f64::min);
    let horizon =
        list_times(|prognosis| Some(prognosis.forecasts.last()?.time)).into_iter().fold(start, f64::max);
    // One distant time would compress the others, so the axis ends at a multiple of the middle row's span.
    let earliest_times = list_times(|prognosis| prognosis.critical.earliest);
    let limit = earliest_times
        .get(earliest_times.len() / 2)
        .map_or(horizon, |time| horizon.max(start + 3.0 * (time - start)));
    let x = Axis::for_times(&outcome.input.axis).covering(start, start);
    let mut plot = Plot::with_rows("Defects by urgency", x, names);
    let (mut expected, mut alarms, mut inspections) = (Vec::new(), Vec::new(), Vec::new());
    for (row, prognosis) in prognoses.iter().enumerate() {
        let (times, y) = (prognosis.critical, row as f64);
        let locate = |time: Option<f64>| time.filter(|&time| time <= limit).map(|time| [time, y]);
        let (name, colour) = match prognosis.verdict {
            Verdict::Alarm => ("alarm", SeriesColour::Alarm),
            Verdict::CannotAssess => ("cannot assess", SeriesColour::Caution),
            Verdict::NoAlarm => ("no alarm", SeriesColour::Data),
        };
        let earliest = locate(times.earliest.or(times.expected));
        plot = match (earliest, times.earliest) {
            (Some([from, _]), Some(_)) => {
                plot.bar(name, colour, row, [from, locate(times.latest).map_or(f64::INFINITY, |end| end[0])])
            }
            (Some(_), None) => plot,
            (None, Some(time)) => {
                plot.note([start, y], &format!("not before {}", outcome.input.axis.format_with_unit(time)))
            }
            (None, None) => plot.note([start, y], text::format_status(prognosis)),
        };
        alarms.extend(earliest.filter(|_| prognosis.verdict == Verdict::Alarm));
        expected.extend(locate(times.expected).filter(|_| times.status == Status::Forecast));
        inspections.extend(earliest.and(locate(prognosis.next_inspection)));
    }
    plot.points("expected critical time", SeriesColour::Limit, expected)
        .points("earliest time of an alarm", SeriesColour::Alarm, alarms)
        .points("inspect by", SeriesColour::Second, inspections)
}

fn plot_lengths(outcome: &ForecastOutcome, prognoses: &[&Prognosis], names: Vec<String>) -> Plot {
    let mut plot = Plot::with_rows(
        "Defects by forecast length",
        Axis::new(&outcome.input.format_heading("length", "")),
        names,
    );
    let interval_name = format!("{} interval", format_percent(outcome.args.input.level));
    let (mut measured, mut forecasts) = (Vec::new(), Vec::new());
    for (row, prognosis) in prognoses.iter().enumerate() {
        measured.extend(prognosis.history.lengths().last().map(|&length| [length, row as f64]));
        let Some(forecast) = prognosis.forecasts.last() else { continue };
        forecasts.push([forecast.length, row as f64]);
        if let Some([low, high]) = forecast.length_interval {
            let high = if text::is_capped(prognosis, high) { f64::INFINITY } else { high };
            plot = plot.bar(&interval_name, SeriesColour::Second, row, [low, high]);
        }
    }
    plot.points("last inspection", SeriesColour::Data, measured).points(
        "end of the forecast",
        SeriesColour::Second,
        forecasts,
    )
}
