//! The plots that a decision on strain rests on.

use shm_pipeline::strain::{Assessment, Crack, Model, Positions, Quantity, State, paper};

use crate::commands::strain::input::{ColumnBatch, RowTimes};
use crate::commands::strain::outcome::{MethodResult, Outcome};
use crate::commands::strain::output::text;
use crate::output::html::{Axis, MAX_BAR_COUNT, Plot, SeriesColour};
use crate::sort::sort_indices;

/// The number of rows at which the order of the times is checked.
const ORDER_SAMPLE_COUNT: usize = 256;

/// The x axis of a chart: the log's times if they are known and rise, and otherwise its rows.
struct RowScale<'a> {
    axis: Axis,
    times: Option<&'a RowTimes>,
}

impl<'a> RowScale<'a> {
    /// Creates the scale of the rows from `first_row` on.
    fn new(row_times: &'a RowTimes, first_row: usize) -> Self {
        let last_row = row_times.row_count.saturating_sub(1);
        let rows = (first_row..last_row)
            .step_by(last_row.saturating_sub(first_row).div_ceil(ORDER_SAMPLE_COUNT).max(1));
        let times: Vec<f64> =
            rows.chain([last_row]).filter_map(|row| row_times.interpolate_time(row)).collect();
        match row_times.axis.as_ref().filter(|_| times.is_sorted() && times.first() < times.last()) {
            Some(axis) => Self {
                axis: Axis::for_times(axis).covering(times[0], times[times.len() - 1]),
                times: Some(row_times),
            },
            None => Self {
                axis: Axis::new("row").integer_ticks().covering(first_row as f64, last_row as f64),
                times: None,
            },
        }
    }

    fn locate(&self, row: usize) -> f64 {
        self.times.map_or(row as f64, |times| times.interpolate_time(row).unwrap_or(f64::NAN))
    }

    fn locate_optional(&self, row: Option<usize>) -> f64 {
        row.map_or(f64::NAN, |row| self.locate(row))
    }
}

/// Returns the factor that converts a change of `quantity` for display, and its unit.
pub fn get_display_unit(quantity: Quantity, gauge_unit: Option<&str>) -> (f64, Option<&str>) {
    if quantity == Quantity::Gain { (100.0, Some("%")) } else { (1.0, gauge_unit) }
}

pub fn plot_layout(outcome: &Outcome, Positions { points, unit }: &Positions) -> Plot {
    let (regions, changes): (Vec<_>, Vec<_>) = match &outcome.result {
        MethodResult::Default(assessment, _) => (
            assessment
                .cracks
                .iter()
                .map(|crack| crack.region.map(|region| (region.centre, region.radius)))
                .collect(),
            assessment.gauges.iter().map(|gauge| gauge.change).collect(),
        ),
        MethodResult::Paper(assessment, _) => {
            (assessment.crack.iter().map(|crack| crack.centre.zip(crack.radius)).collect(), Vec::new())
        }
    };
    let [x, y] = ["x", "y"].map(|name| Axis::with_unit(name, unit.as_deref()));
    let mut plot = Plot::new("Gauge layout", x, y).equal_scales().full_width();
    for (centre, radius) in regions.into_iter().flatten().filter(|(_, radius)| radius.is_finite()) {
        plot = plot.circle("probable region of a crack", SeriesColour::Alarm, centre, radius);
    }
    let (states, order) = (outcome.result.list_states(), outcome.result.rank_gauges());
    let project = |gauge: usize| [points[gauge][0], points[gauge][1]];
    for (state, colour) in [
        (State::InControl, SeriesColour::Data),
        (State::CannotAssess, SeriesColour::Muted),
        (State::Faulty, SeriesColour::Caution),
        (State::Alarm, SeriesColour::Alarm),
    ] {
        let gauges = (0..states.len()).filter(|&gauge| states[gauge] == state);
        plot = plot.points(text::format_state(state), colour, gauges.map(project).collect());
    }
    for gauge in order {
        let channel = outcome.roles.gauge(gauge);
        let change = changes.get(gauge).copied().flatten().map_or_default(|change| {
            format!(" {}", text::format_signed_change(change.of, change.by, channel.unit.as_deref()))
        });
        plot = plot.label(project(gauge), &format!("{}{change}", channel.name));
    }
    let caption = "Each gauge in alarm is labelled with its change at the end of the record.";
    plot.caption(if changes.iter().any(Option::is_some) { caption } else { "" })
}

/// Plots each changed gauge beside the detection limits of the others, unless the layout shows the changes.
///
/// There is one plot for each quantity and unit that has changed.
pub fn plot_gauge_changes(outcome: &Outcome, assessment: &Assessment, model: &Model) -> Vec<Plot> {
    let get_value = |gauge: usize| assessment.gauges[gauge].change.or(assessment.gauges[gauge].resolution);
    let get_kind = |gauge: usize| {
        get_value(gauge)
            .map(|value| (value.of, get_display_unit(value.of, outcome.roles.gauge(gauge).unit.as_deref())))
    };
    let get_size = |gauge: usize| assessment.gauges[gauge].change.map_or(0.0, |change| change.by.abs());
    let order = sort_indices(assessment.gauges.len(), &|a, b| get_size(b).total_cmp(&get_size(a)));
    let (mut kinds, mut plots) = (Vec::new(), Vec::new());
    for kind in order
        .iter()
        .filter(|&&gauge| outcome.positions.is_none() && get_size(gauge) > 0.0)
        .filter_map(|&gauge| get_kind(gauge))
    {
        if kinds.contains(&kind) {
            continue;
        }
        kinds.push(kind);
        let (quantity, (scale, unit)) = kind;
        let gauges: Vec<usize> = order
            .iter()
            .copied()
            .filter(|&gauge| get_kind(gauge) == Some(kind))
            .take(MAX_BAR_COUNT)
            .collect();
        let name = format!("Change in {}", text::get_quantity_name(quantity, model));
        let names = gauges.iter().map(|&gauge| outcome.roles.gauge(gauge).name.clone()).collect();
        let mut plot =
            Plot::with_rows(&format!("{name}, by gauge"), Axis::with_unit(&name.to_lowercase(), unit), names);
        for (row, &gauge) in gauges.iter().enumerate() {
            let value = scale * get_value(gauge).map_or(f64::NAN, |value| value.by);
            plot = match assessment.gauges[gauge].change {
                Some(_) => {
                    plot.bar("change at the end of the record", SeriesColour::Alarm, row, [0.0, value])
                }
                None => plot.bar(
                    "detection limit of a gauge that is not in alarm",
                    SeriesColour::Muted,
                    row,
                    [-value, value],
                ),
            };
        }
        plots.push(plot);
    }
    plots
}

/// Plots the change in the most changed gauge of `crack` against time.
pub fn plot_change_history(outcome: &Outcome, crack: &Crack, model: &Model) -> Plot {
    let (channel, rows) =
        (outcome.roles.gauge(crack.gauges[0]), RowScale::new(&outcome.row_times, outcome.first_row));
    let (scale, unit) = get_display_unit(crack.quantity, channel.unit.as_deref());
    let name = format!("change in {}", text::get_quantity_name(crack.quantity, model));
    let series = crack
        .series
        .iter()
        .map(|point| [rows.locate(point.from_row.midpoint(point.to_row)), scale * point.change]);
    let mut plot =
        Plot::new(&format!("{}: {name}", channel.name), rows.axis.clone(), Axis::with_unit(&name, unit))
            .horizontal_line("", SeriesColour::Muted, 0.0)
            .points("measured", SeriesColour::Data, series.collect())
            .vertical_line("onset", SeriesColour::Alarm, rows.locate(crack.began_row));
    for level in &crack.levels {
        let ends = [level.from_row, level.to_row].map(|row| [rows.locate(row), scale * level.change]);
        plot = plot.line("mean of a step", SeriesColour::Limit, ends.into());
    }
    plot
}

/// Plots gauge `index` against its prediction: as a scatter plot if its gain changed, and otherwise over time.
pub fn plot_prediction(outcome: &Outcome, assessment: &Assessment, index: usize, onset_row: usize) -> Plot {
    let (gauge, channel) = (&assessment.gauges[index], outcome.roles.gauge(index));
    let (title, unit) = (format!("{}: measured against predicted", channel.name), channel.unit.as_deref());
    if gauge.change.is_some_and(|change| change.of == Quantity::Gain) {
        let (mut before, mut after, mut range) = (Vec::new(), Vec::new(), [f64::INFINITY, f64::NEG_INFINITY]);
        for point in &gauge.predictions {
            if point.row < onset_row { &mut before } else { &mut after }
                .push([point.predicted, point.measured]);
            range = [range[0].min(point.predicted), range[1].max(point.predicted)];
        }
        return Plot::new(&title, Axis::with_unit("predicted", unit), Axis::with_unit("measured", unit))
            .points("before the onset", SeriesColour::Muted, before)
            .points("after the onset", SeriesColour::Data, after)
            .dashed_line("healthy response", SeriesColour::Limit, range.map(|value| [value; 2]).into())
            .caption("A change in gain is a slope other than that of the dashed line.");
    }
    let rows = RowScale::new(&outcome.row_times, outcome.first_row);
    let (predicted, measured) = (gauge.predictions.iter())
        .map(|point| ([rows.locate(point.row), point.predicted], [rows.locate(point.row), point.measured]))
        .unzip();
    Plot::new(&title, rows.axis.clone(), Axis::with_unit("reading", unit))
        .line("predicted", SeriesColour::Muted, predicted)
        .line("measured", SeriesColour::Data, measured)
        .vertical_line("first alarm", SeriesColour::Alarm, rows.locate_optional(gauge.first_alarm_row))
}

pub fn plot_control_chart(outcome: &Outcome, assessment: &Assessment, index: usize) -> Plot {
    let (gauge, rows) = (&assessment.gauges[index], RowScale::new(&outcome.row_times, outcome.first_row));
    let title = format!("{}: {}", outcome.roles.gauge(index).name, text::format_state(gauge.state));
    let row_ranges = assessment.unassessed.iter().filter(|range| range.gauges.binary_search(&index).is_ok());
    let extremes = gauge
        .chart
        .iter()
        .flat_map(|point| [point.low, point.high].map(|ratio| [rows.locate(point.row), ratio]));
    let sparse_points = gauge.chart.iter().filter(|point| gauge.chart.len() <= 30 && !point.high.is_nan());
    Plot::new(&title, rows.axis.clone(), Axis::new("change / limit"))
        .spans(
            "not assessed",
            SeriesColour::Caution,
            row_ranges.map(|range| [rows.locate(range.from_row), rows.locate(range.to_row)]).collect(),
        )
        .horizontal_line("limits", SeriesColour::Limit, 1.0)
        .horizontal_line("limits", SeriesColour::Limit, -1.0)
        .line("change", SeriesColour::Data, extremes.collect())
        .vertical_line("first alarm", SeriesColour::Alarm, rows.locate_optional(gauge.first_alarm_row))
        .vertical_line(
            "onset of the fault",
            SeriesColour::Caution,
            rows.locate_optional(gauge.fault.map(|fault| fault.row)),
        )
        .points(
            "",
            SeriesColour::Data,
            sparse_points.map(|point| [rows.locate(point.row), point.high]).collect(),
        )
}

pub fn plot_shewhart_chart(
    outcome: &Outcome,
    gauge: &paper::Gauge,
    columns: &ColumnBatch,
    index: usize,
) -> Plot {
    const BIN_COUNT: usize = 1000;
    let (channel, rows) = (outcome.roles.gauge(index), RowScale::new(&outcome.row_times, 0));
    let title = format!("{}: {}", channel.name, text::format_state(gauge.state));
    let rows_per_bin = columns.row_count().div_ceil(BIN_COUNT);
    let list_extremes = |(bin, values): (usize, &[f64])| {
        [f64::min, f64::max]
            .map(|extreme| [rows.locate(bin * rows_per_bin), values.iter().copied().fold(f64::NAN, extreme)])
    };
    let [lower, upper] = gauge.limits.map_or([f64::NAN; 2], |limits| [limits.lower, limits.upper]);
    let baseline = outcome.first_row.checked_sub(1).map(|last_row| [rows.locate(0), rows.locate(last_row)]);
    Plot::new(&title, rows.axis.clone(), Axis::with_unit("reading", channel.unit.as_deref()))
        .spans("baseline", SeriesColour::Muted, Vec::from_iter(baseline))
        .line(
            "reading",
            SeriesColour::Data,
            columns.0[index].chunks(rows_per_bin).enumerate().flat_map(list_extremes).collect(),
        )
        .horizontal_line("limits", SeriesColour::Limit, lower)
        .horizontal_line("limits", SeriesColour::Limit, upper)
        .vertical_line("first alarm", SeriesColour::Alarm, rows.locate_optional(gauge.first_alarm_row))
}
