//! The plots of one specimen.

use std::ops::Range;

use shm_pipeline::ultrasonic::{Exhibit, Judgement, Method};

use crate::commands::ultrasonic::input::SpecimenSource;
use crate::commands::ultrasonic::outcome::SpecimenOutcome;
use crate::commands::ultrasonic::output::descriptions;
use crate::input::TimeAxis;
use crate::output::html::{Axis, Plot, SeriesColour};
use crate::output::{format_number, format_range, format_time};

/// A larger transition matrix has cells too small to see.
const MAX_CELL_COUNT: usize = 4096;
/// The colour of each class of the residual map: two below the limit, and three above it.
const CLASS_COLOURS: [[u8; 3]; 5] =
    [[222, 233, 243], [158, 194, 221], [253, 184, 99], [224, 100, 20], [127, 39, 4]];
const MAP_TICK_COUNT: usize = 6;

/// Returns the time axis, if every record of `outcome` has a time and they are not all equal.
fn find_time_axis<'a>(outcome @ SpecimenOutcome { source, .. }: &'a SpecimenOutcome) -> Option<&'a TimeAxis> {
    let times: Vec<f64> =
        outcome.iter_records().map(|(index, _)| source.get_label(index).time).collect::<Option<_>>()?;
    // The windows of one long file share its time, so they are plotted by index.
    source.time.as_ref().filter(|_| source.has_one_file_per_record() && times.first() != times.last())
}

/// Returns the axis of the records, and the coordinate of a record's index on it.
fn build_record_axis(outcome: &SpecimenOutcome) -> (Axis, impl Fn(usize) -> f64) {
    let time_axis = find_time_axis(outcome);
    let to_x = move |index: usize| match time_axis {
        Some(_) => outcome.source.get_label(index).time.unwrap_or(f64::NAN),
        None => index as f64,
    };
    (time_axis.map_or(Axis::new("record").integer_ticks(), Axis::for_times), to_x)
}

/// Returns the axis along a trace of `length` samples, and the coordinate of a sample on it.
fn build_position_axis(source: &SpecimenSource, length: usize) -> (Axis, impl Fn(usize) -> f64 + use<>) {
    let (axis, start, step) = source.axis.as_ref().map_or((Axis::new("sample"), 0.0, 1.0), |axis| {
        let (unit, scale) = descriptions::choose_axis_unit(axis, length);
        let name = if axis.unit.as_deref() == Some("s") { "time in the trace" } else { &axis.name };
        (Axis::with_unit(name, unit), axis.start * scale, axis.step * scale)
    });
    (axis, move |sample: usize| start + step * sample as f64)
}

/// Returns the lower bound of each class, in multiples of the limit. The first two follow the mean of `rows`, so that
/// a change below the limit shows against any background.
fn choose_class_bounds(rows: &[(Range<usize>, Vec<f64>)]) -> [f64; 5] {
    let ratios = rows.iter().flat_map(|(_, ratios)| ratios).filter(|ratio| ratio.is_finite());
    let (sum, count) = ratios.fold((0.0, 0.0), |(sum, count), ratio| (sum + ratio, count + 1.0));
    let scale_mean = |factor: f64, [min, max]: [f64; 2]| {
        ((100.0 * factor * sum / count).round() / 100.0).max(min).min(max)
    };
    [scale_mean(1.2, [0.01, 0.6]), scale_mean(1.7, [0.02, 0.8]), 1.0, 2.0, 4.0]
}

/// Plots the residual against position and record, with the indications.
pub fn plot_residual_map(outcome: &SpecimenOutcome, exhibit: &Exhibit) -> Option<Plot> {
    let SpecimenOutcome { source, summary, residual_map, .. } = outcome;
    let (rows, length) = (residual_map.list_rows(), exhibit.record.len());
    let records = rows.first()?.0.start..rows.last()?.0.end;
    let (x, to_x) = build_position_axis(source, length);
    let to_y = |record: usize| record as f64 - 0.5;
    let y = match find_time_axis(outcome) {
        Some(axis) => {
            let build_tick = |index: usize| {
                let time = source.get_label(index).time.unwrap_or(f64::NAN);
                (
                    index as f64,
                    if axis.kind.is_time() { format_time(axis, time) } else { format_number(time) },
                )
            };
            let ticks =
                records.clone().step_by(records.len().div_ceil(MAP_TICK_COUNT).max(1)).map(build_tick);
            Axis::for_times(axis).named_ticks(ticks.collect())
        }
        None => Axis::new("record").integer_ticks(),
    };
    let (bounds, mut cells) = (choose_class_bounds(&rows), CLASS_COLOURS.map(|_| Vec::new()));
    let classify = |ratio: f64| bounds.iter().rposition(|&bound| ratio >= bound);
    for (row_records, ratios) in &rows {
        let mut end = 0;
        for run in ratios.chunk_by(|&a, &b| classify(a) == classify(b)) {
            end += run.len();
            let [left, right] = [end - run.len(), end].map(|column| to_x(column * length / ratios.len()));
            if let Some(class) = classify(run[0]) {
                cells[class].push([[left, to_y(row_records.start)], [right, to_y(row_records.end)]]);
            }
        }
    }
    let (x, y) =
        (x.covering(to_x(0), to_x(length)), y.covering(to_y(records.start), to_y(records.end)).reversed());
    let mut plot = Plot::new("Residual against position and time", x, y).full_width().without_margin().caption(
        "The amplitude that the baseline does not explain, in multiples of the limit; white is below the first class. Each row is a record or a group of records, the latest at the bottom.",
    );
    for (class, corners) in cells.into_iter().enumerate() {
        let name = bounds
            .get(class + 1)
            .map_or(format!("over {}", bounds[class]), |&end| format_range([bounds[class], end], None));
        plot = plot.cells(&name, SeriesColour::Shade(CLASS_COLOURS[class]), corners);
    }
    let baseline_end = if summary.baseline > records.start { to_y(summary.baseline) } else { f64::NAN };
    plot = plot.horizontal_line("end of the baseline", SeriesColour::Muted, baseline_end);
    for (number, indication) in (1..).zip(&summary.indications) {
        let [left, right] = [indication.samples.start, indication.samples.end].map(&to_x);
        let [top, bottom] = [indication.first_record.max(records.start), records.end].map(to_y);
        let outline = vec![[left, bottom], [left, top], [right, top], [right, bottom]];
        plot = plot
            .line("indication", SeriesColour::Limit, outline)
            .label([left.midpoint(right), top], &number.to_string());
    }
    Some(plot)
}

pub fn plot_scores(outcome @ SpecimenOutcome { summary, .. }: &SpecimenOutcome) -> Plot {
    let (x, to_x) = build_record_axis(outcome);
    let select_points = |is_selected: fn(&Judgement) -> bool| -> Vec<[f64; 2]> {
        let selected = outcome.iter_records().filter(|(_, record)| is_selected(record));
        selected.map(|(index, record)| [to_x(index), record.score.unwrap_or(summary.threshold)]).collect()
    };
    let y = Axis::new(if summary.method == Method::Paper { "rho" } else { "score / limit" }).log();
    let first_alarm = summary.first_alarm.as_ref().map_or(f64::NAN, |&(index, _)| to_x(index));
    Plot::new("Detection curve", x, y)
        .points(
            "baseline",
            SeriesColour::Muted,
            select_points(|record| record.score.is_some() && record.baseline),
        )
        .points(
            "not in alarm",
            SeriesColour::Data,
            select_points(|record| record.score.is_some() && !record.baseline && !record.alarm),
        )
        .points(
            "in alarm",
            SeriesColour::Alarm,
            select_points(|record| record.score.is_some() && record.alarm),
        )
        .points(
            "unusable",
            SeriesColour::Caution,
            select_points(|record| record.score.is_none() && record.flaw.is_some()),
        )
        .horizontal_line("limit", SeriesColour::Limit, summary.threshold)
        .vertical_line("first alarm", SeriesColour::Alarm, first_alarm)
        .caption(&descriptions::describe_run(summary.run))
}

/// Plots the estimated crack length of each record in alarm.
pub fn plot_crack_lengths(outcome: &SpecimenOutcome) -> Option<Plot> {
    let (x, to_x) = build_record_axis(outcome);
    let (mut estimates, mut lower_bounds, mut band) = (Vec::new(), Vec::new(), Vec::new());
    for (index, record) in outcome.iter_records() {
        let Some(length) = record.crack_length.filter(|_| record.alarm) else { continue };
        let [low, high] = length.interval;
        match length.saturated {
            true => lower_bounds.push([to_x(index), low]),
            false => estimates.push([to_x(index), length.estimate]),
        }
        band.push([to_x(index), low, if length.saturated { f64::INFINITY } else { high }]);
    }
    let y = Axis::with_unit("crack length", outcome.source.length_unit.as_deref()).covering(0.0, 0.0);
    (!estimates.is_empty()).then(|| {
        Plot::new("Estimated crack length", x, y)
            .band("90% interval", SeriesColour::Data, band)
            .points("estimate", SeriesColour::Data, estimates)
            .points("lower bound", SeriesColour::Caution, lower_bounds)
            .caption("For the records in alarm, from the model's labelled specimens.")
    })
}

/// Plots the exhibited record over a baseline record: whole, or around the samples of `gate`.
pub fn plot_waveforms(
    SpecimenOutcome { source, summary, .. }: &SpecimenOutcome,
    exhibit: &Exhibit,
    gate: Option<&Range<usize>>,
) -> Plot {
    let length = exhibit.record.len();
    let (x, to_x) = build_position_axis(source, length);
    let visible_range = gate
        .map_or(0..length, |gate| gate.start.saturating_sub(gate.len())..(gate.end + gate.len()).min(length));
    let select_trace = |samples: &[f64]| -> Vec<[f64; 2]> {
        visible_range.clone().filter_map(|index| Some([to_x(index), *samples.get(index)?])).collect()
    };
    let channel = exhibit.cause.channel;
    let unit = source.acquisitions.get(channel).and_then(|acquisition| acquisition.sample_unit.as_deref());
    let y = Axis::with_unit(source.get_channel_name(channel).unwrap_or("signal"), unit);
    let (record_name, colour) = if summary.alarms > 0 {
        ("first alarm", SeriesColour::Alarm)
    } else {
        ("highest score", SeriesColour::Data)
    };
    let (title, caption) = match gate {
        Some(_) => (
            "A-scans at the position of the first alarm",
            "Both are shown as recorded. A small delay alone is attributed to temperature.".to_owned(),
        ),
        None => (
            "A-scans",
            format!("The {record_name} is at {}.", descriptions::describe_record(source, exhibit.index)),
        ),
    };
    let gates = gate.map_or_else(
        || summary.indications.iter().map(|indication| &indication.samples).collect(),
        |gate| vec![gate],
    );
    let spans = gates.into_iter().map(|samples| [to_x(samples.start), to_x(samples.end)]).collect();
    Plot::new(title, x, y)
        .spans(if gate.is_some() { "largest change" } else { "indication" }, SeriesColour::Caution, spans)
        .line(
            "baseline record",
            SeriesColour::Muted,
            select_trace(exhibit.healthy.as_deref().unwrap_or_default()),
        )
        .line(record_name, colour, select_trace(&exhibit.record))
        .caption(&caption)
}

pub fn plot_transition_change(source: &SpecimenSource, exhibit: &Exhibit) -> Option<Plot> {
    let change = &exhibit.transition_change;
    let column_count = change.first()?.len();
    (column_count * change.len() <= MAX_CELL_COUNT).then(|| {
        Plot::new(
            &format!("{}: change in the transition matrix", source.name),
            Axis::new("next symbol").integer_ticks(),
            Axis::new("state").integer_ticks().reversed(),
        )
        .heat_map(&change.concat(), column_count)
        .caption(&format!(
            "The transition probabilities of record {} minus those of the baseline. Symbol 0 is the lowest signal level.",
            exhibit.index
        ))
    })
}
