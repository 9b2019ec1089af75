//! The plots of the growth pages.

use shm_pipeline::growth::{
    Caution, Forecaster, History, Horizon, Method, Outline, Prognosis, Status, Trial,
};

use crate::commands::growth::input::Inspections;
use crate::commands::growth::outcome::EvaluateOutcome;
use crate::commands::growth::output::text::{find_runaway_limit, is_capped};
use crate::output::html::{Axis, Plot, SeriesColour};
use crate::output::{format_count, format_percent};

/// The maximum number of earlier outlines in one plot.
const MAX_OUTLINE_COUNT: usize = 10;
/// The number of time steps in the forecast length curve.
const CURVE_STEP_COUNT: u32 = 24;
/// The maximum number of a fleet's members in one plot.
const MAX_MEMBER_COUNT: usize = 30;

/// Whether the last outline is so thin along an axis that a plot with equal scales hides its detail.
pub fn is_elongated(prognosis: &Prognosis) -> bool {
    let vertices = prognosis.history.outlines().last().map_or_default(Outline::vertices);
    let [width, height] = [0, 1].map(|axis| {
        let values = vertices.iter().map(|vertex| vertex[axis]);
        values.clone().fold(f64::MIN, f64::max) - values.fold(f64::MAX, f64::min)
    });
    width.max(height) > 12.0 * width.min(height)
}

/// Plots past outlines, the last forecast and its outer bound, projected on the two axes of `plane`.
pub fn plot_outlines(
    input: &Inspections,
    prognosis: &Prognosis,
    plane: [usize; 2],
    level: f64,
    has_equal_scales: bool,
) -> Plot {
    let past = prognosis.history.outlines();
    let names = plane.map(|axis| ["x", "y", "z"][axis]);
    let title = match past[0].dimension() {
        2 if has_equal_scales => "Outlines, to scale".to_owned(),
        2 => "Outlines, not to scale".to_owned(),
        _ => format!("Outlines in the {}-{} plane, to scale", names[0], names[1]),
    };
    let [x, y] = names.map(|name| Axis::new(&input.format_heading(name, "")));
    let mut plot = Plot::new(&title, x, if input.is_from_masks { y.reversed() } else { y });
    if has_equal_scales {
        plot = plot.equal_scales();
    }
    let close_ring =
        |vertices: Vec<[f64; 2]>| vertices.last().copied().into_iter().chain(vertices).collect::<Vec<_>>();
    if let Some((outline, forecast)) =
        prognosis.forecasts.last().and_then(|last| Some((last.outline.as_ref()?, last)))
    {
        // A capped bound is not a bound, and would compress the other outlines.
        let is_bounded = forecast.length_interval.is_none_or(|[_, high]| !is_capped(prognosis, high));
        let outer = forecast
            .outer
            .as_ref()
            .filter(|_| is_bounded)
            .map_or_default(|outer| close_ring(outer.shadow(plane)));
        plot = plot
            .region(
                &format!("forecast for {}", input.axis.format_with_unit(forecast.time)),
                SeriesColour::Second,
                outline.shadow(plane),
            )
            .dashed_line(&format!("{} outer bound", format_percent(level)), SeriesColour::Second, outer);
        if let Some([path, _]) = &forecast.paths {
            plot = plot.line("forecast path", SeriesColour::Third, path.clone());
        }
    }
    let (earlier, last) = past.split_at(past.len() - 1);
    for outline in earlier.iter().step_by(earlier.len().div_ceil(MAX_OUTLINE_COUNT).max(1)) {
        plot = plot.line("earlier inspections", SeriesColour::Muted, close_ring(outline.shadow(plane)));
    }
    let specks = prognosis
        .history
        .specks()
        .last()
        .filter(|specks| Some(&specks.time) == prognosis.history.times().last());
    let specks =
        specks.into_iter().flat_map(|specks| &specks.points).map(|point| plane.map(|axis| point[axis]));
    plot.line("last inspection", SeriesColour::Data, close_ring(last[0].shadow(plane))).points(
        "stray points left out of it",
        SeriesColour::Caution,
        specks.collect(),
    )
}

/// Plots length over time. The forecast extends to the expected critical time if that is near enough.
pub fn plot_length(input: &Inspections, prognosis: &Prognosis, forecaster: &Forecaster, level: f64) -> Plot {
    let Prognosis { history, forecasts, critical: times, critical_length: critical, .. } = prognosis;
    let (first, last_time) = (history.times()[0], history.times()[history.len() - 1]);
    let horizon = forecasts.last().map_or(last_time, |forecast| forecast.time);
    let is_depth_governing = prognosis.depth.is_some_and(|depth| depth.is_governing);
    let is_in_view = |time: &f64| {
        times.status == Status::Forecast
            && !is_depth_governing
            && *time <= horizon.max(last_time + 3.0 * (last_time - first))
    };
    let end =
        [times.earliest, times.expected].into_iter().flatten().filter(is_in_view).fold(horizon, f64::max);
    let grid = (0..=CURVE_STEP_COUNT)
        .map(|step| last_time + (end - last_time) * f64::from(step) / f64::from(CURVE_STEP_COUNT))
        .collect();
    let curve = forecaster.clone().horizon(Horizon::At(grid)).forecast_from(history.clone());
    let curve = curve.map_or_else(|_| forecasts.clone(), |curve| curve.forecasts);

    // A diverging upper bound would compress the other series, so it is clipped.
    let lengths = history.lengths().iter().copied().chain(curve.iter().map(|forecast| forecast.length));
    let max_length = find_runaway_limit(prognosis)
        .map_or_else(|| 1.6 * lengths.chain(*critical).fold(0.0, f64::max), |limit| 1.3 * limit);
    let band = curve.iter().filter_map(|forecast| {
        let [low, high] = forecast.length_interval?;
        Some([forecast.time, low.min(max_length), if high > max_length { f64::INFINITY } else { high }])
    });
    let select_inspections = |is_censored: bool| -> Vec<[f64; 2]> {
        let indices = (0..history.len()).filter(|&index| history.is_censored(index) == is_censored);
        indices.map(|index| [history.times()[index], history.lengths()[index]]).collect()
    };
    let mut plot = Plot::new(
        "Length over time",
        Axis::for_times(&input.axis),
        Axis::new(&input.format_heading("length", "")),
    );
    let has_damped_outline =
        prognosis.cautions.iter().any(|caution| matches!(caution, Caution::Noisy { .. }));
    let members = forecaster.list_fleet_members(history);
    for member in members.iter().step_by(members.len().div_ceil(MAX_MEMBER_COUNT).max(1)) {
        let is_visible = |&[time, length]: &[f64; 2]| (first..=end).contains(&time) && length <= max_length;
        let points = align_member(member, history).into_iter().filter(is_visible);
        plot = plot.line("fleet", SeriesColour::Faint, points.collect()).caption(
            "Each part of the fleet is shifted in time to pass through the last inspection, or to start with the first if it never had that length.",
        );
    }
    plot = plot
        .band(&format!("{} interval", format_percent(level)), SeriesColour::Second, band.collect())
        .line(
            if has_damped_outline { "length of the forecast outline" } else { "forecast" },
            SeriesColour::Second,
            curve
                .iter()
                .map(|forecast| [forecast.time, forecast.length])
                .filter(|point| point[1] <= max_length)
                .collect(),
        )
        .points("inspections", SeriesColour::Data, select_inspections(false))
        .points("lower bound, at the image's border", SeriesColour::Caution, select_inspections(true))
        .horizontal_line("critical length", SeriesColour::Limit, critical.unwrap_or(f64::NAN))
        .vertical_line(
            "earliest critical time",
            SeriesColour::Alarm,
            times.earliest.filter(is_in_view).unwrap_or(f64::NAN),
        );
    plot.vertical_line(
        "inspect by",
        SeriesColour::Third,
        prognosis.next_inspection.filter(is_in_view).unwrap_or(f64::NAN),
    )
    .vertical_line(
        "end of the forecast period",
        SeriesColour::Muted,
        if end > horizon { horizon } else { f64::NAN },
    )
}

/// Returns the `[time, length]` points of `member`, shifted to reach the last length of `history` at its last time.
fn align_member(member: &History, history: &History) -> Vec<[f64; 2]> {
    let (times, lengths, last) = (member.times(), member.lengths(), history.len() - 1);
    let target = history.lengths()[last];
    let shift = match lengths.iter().position(|&length| length >= target) {
        Some(after @ 1..) => {
            let fraction = (lengths[after] - target) / (lengths[after] - lengths[after - 1]);
            history.times()[last] - times[after] + fraction * (times[after] - times[after - 1])
        }
        _ => history.times()[0] - times.first().unwrap_or(&0.0),
    };
    times.iter().zip(lengths).map(|(time, &length)| [time + shift, length]).collect()
}

/// Plots depth over time, if it was forecast.
pub fn plot_depth(
    input: &Inspections,
    prognosis: &Prognosis,
    critical: Option<f64>,
    level: f64,
) -> Option<Plot> {
    let forecasts = prognosis.forecasts.iter().map(|forecast| Some((forecast.time, forecast.depth?)));
    let forecasts: Vec<(f64, [f64; 3])> =
        forecasts.collect::<Option<_>>().filter(|rows: &Vec<_>| !rows.is_empty())?;
    let band = forecasts.iter().map(|&(time, [lower, _, upper])| [time, lower, upper]);
    let plot =
        Plot::new("Depth over time", Axis::for_times(&input.axis), Axis::new(&input.format_depth_heading()))
            .band(&format!("{} interval", format_percent(level)), SeriesColour::Second, band.collect())
            .line(
                "forecast",
                SeriesColour::Second,
                forecasts.iter().map(|&(time, depths)| [time, depths[1]]).collect(),
            )
            .points("inspections", SeriesColour::Data, prognosis.history.depths().collect())
            .horizontal_line("critical depth", SeriesColour::Limit, critical.unwrap_or(f64::NAN));
    let is_governing = prognosis.critical.status == Status::Forecast
        && prognosis.depth.is_some_and(|depth| depth.is_governing);
    let horizon = forecasts[forecasts.len() - 1].0;
    let locate = |time: Option<f64>| time.filter(|&time| is_governing && time <= horizon).unwrap_or(f64::NAN);
    let plot = plot.vertical_line(
        "earliest critical time",
        SeriesColour::Alarm,
        locate(prognosis.critical.earliest),
    );
    Some(plot.vertical_line("inspect by", SeriesColour::Third, locate(prognosis.next_inspection)))
}

fn add_method_series(plot: Plot, method: Method, points: Vec<[f64; 2]>) -> Plot {
    let colour = match method {
        Method::Default => SeriesColour::Data,
        Method::Paper => SeriesColour::Second,
        Method::PaperVar => SeriesColour::Third,
        Method::NoChange => SeriesColour::Limit,
        _ => SeriesColour::Muted,
    };
    match (points.len(), method) {
        (1, _) => plot.points(method.name(), colour, points),
        (_, Method::NoChange | Method::Drift) => plot.dashed_line(method.name(), colour, points),
        _ => plot.line(method.name(), colour, points),
    }
}

/// Returns the score's axis label and its explanation.
fn describe_score(has_shapes: bool) -> (&'static str, &'static str) {
    match has_shapes {
        true => (
            "IoU [%]",
            "Higher is better: IoU is the intersection of the forecast and measured shapes over their union.",
        ),
        false => ("error in length [%]", "Lower is better. Errors above 100% are drawn at 100%."),
    }
}

/// Plots each method's score on defect `index`, per inspection, at a horizon of `steps`.
pub fn plot_backtest(
    input: &Inspections,
    index: usize,
    trials: &[Trial],
    methods: &[Method],
    steps: usize,
) -> Plot {
    let has_shapes = trials.iter().any(|trial| trial.comparison.iou.is_some());
    let (label, explanation) = describe_score(has_shapes);
    let title = format!("{}: backtest, {} ahead", input.names[index], format_count(steps, "inspection"));
    methods.iter().fold(
        Plot::new(&title, Axis::for_times(&input.axis), Axis::new(label)).caption(explanation),
        |plot, &method| {
            let method_trials = trials.iter().filter(|trial| trial.method == method && trial.steps == steps);
            let score = |trial: &Trial| match has_shapes {
                true => trial.comparison.iou.unwrap_or(f64::NAN),
                false => trial.comparison.length_error.abs().min(1.0),
            };
            add_method_series(
                plot,
                method,
                method_trials.map(|trial| [trial.time, 100.0 * score(trial)]).collect(),
            )
        },
    )
}

/// Plots each method's mean score against the horizon.
pub fn plot_scores_by_horizon(outcome: &EvaluateOutcome) -> Plot {
    let has_shapes = outcome.has_shapes();
    let (label, explanation) = describe_score(has_shapes);
    let plot =
        Plot::new("Mean score by horizon", Axis::new("inspections ahead").integer_ticks(), Axis::new(label))
            .caption(explanation);
    Method::ALL.into_iter().fold(plot, |plot, method| {
        let point = |&steps: &usize| {
            let score = outcome.compute_score(method, steps);
            let score =
                if has_shapes { score.iou } else { score.length_difference.map(|error| error.min(1.0)) };
            [steps as f64, 100.0 * score.unwrap_or(f64::NAN)]
        };
        add_method_series(plot, method, outcome.steps.iter().map(point).collect())
    })
}
