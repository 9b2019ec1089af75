//! The page of `shm ultrasonic evaluate`.

use shm_pipeline::ultrasonic::{Evaluation, Method, Performance, Settings};

use super::settings::add_settings;
use crate::commands::ultrasonic::output::summary::summarise_evaluation;
use crate::commands::ultrasonic::output::{descriptions, text};
use crate::input::TimeAxis;
use crate::output::html::{Axis, Page, Plot, SeriesColour};
use crate::output::{TextTable, format_percent};

/// The number of segments in the fitted detection curve.
const CURVE_STEP_COUNT: u32 = 80;

pub fn build_evaluation_page(
    evaluation: &Evaluation,
    time_axis: Option<&TimeAxis>,
    length_unit: Option<&str>,
    settings: &Settings,
) -> Page {
    let methods = &evaluation.methods;
    let mut page =
        Page::new("Ultrasonic detection capability report", summarise_evaluation(evaluation, length_unit));
    page.add_basis("Accuracies compare each record's score with the limit. The other metrics count alarms, for which the default method needs consecutive scores above the limit.")
        .add_limitation("The metrics hold for specimens, rigs and cracks like these, and are no better than the labels.");
    add_settings(&mut page, methods[0].method, settings);
    if methods.len() > 1 {
        page.add_setting("Records per window", &settings.records_per_window);
    }
    if !methods[0].detection_by_length.is_empty() {
        page.add_basis("a50 and a90 are the crack lengths that are detected 50% and 90% of the time, by a hit/miss logistic fit. a90/95 is the upper 95% confidence bound on a90.");
        if length_unit.is_none() {
            page.add_limitation("The input does not name the unit of crack length.");
        }
        let descriptions: Vec<String> =
            methods.iter().map(|performance| text::describe_pod(performance, length_unit)).collect();
        page.body
            .add_heading("Probability of detection")
            .add_paragraph(&descriptions.join(" "))
            .add_plot(plot_detection_by_length(methods, length_unit));
        page.appendix
            .add_heading("Appendix: detection by crack length")
            .add_table(text::build_detection_table(evaluation, length_unit));
    }
    let rows = methods[0].specimens.iter().map(|specimen| {
        vec![
            specimen.name.clone(),
            specimen.tests.to_string(),
            text::format_rounded(specimen.false_alarms),
            format_percent(specimen.detected.unwrap_or(f64::NAN)),
            text::format_rounded(specimen.delay_records.unwrap_or(f64::NAN)),
        ]
    });
    page.body
        .add_heading("Performance")
        .add_table(text::build_metric_table(evaluation, time_axis))
        .add_heading(&format!("Specimens, by the {}", descriptions::format_method(methods[0].method)))
        .add_table(TextTable::new(
            &["specimen", "times tested", "false alarms", "detected", "delay [records]"],
            rows.collect(),
        ));
    page.appendix.add_heading("Appendix: classification").add_plot(plot_roc(methods));
    if evaluation.training_specimens > 0 {
        page.appendix.add_plot(plot_accuracies(methods));
    }
    page
}

fn get_method_colour(method: Method) -> SeriesColour {
    if method == Method::Default { SeriesColour::Data } else { SeriesColour::Third }
}

fn build_percent_axis(label: &str) -> Axis {
    Axis::with_unit(label, Some("%")).covering(0.0, 100.0)
}

fn plot_roc(methods: &[Performance]) -> Plot {
    let mut plot = Plot::new(
        "ROC curves",
        build_percent_axis("false positive rate"),
        build_percent_axis("true positive rate"),
    )
    .dashed_line("chance", SeriesColour::Muted, vec![[0.0; 2], [100.0; 2]])
    .caption("Held-out records, as the limit is lowered.");
    for Performance { method, auc, roc, .. } in methods {
        let name = format!("{method}{}", auc.map_or_default(|auc| format!(", AUC {:.3}", auc.value)));
        plot = plot.line(
            &name,
            get_method_colour(*method),
            roc.iter().map(|point| point.map(|rate| 100.0 * rate)).collect(),
        );
    }
    plot
}

fn plot_accuracies(methods: &[Performance]) -> Plot {
    let mut plot =
        Plot::new("Accuracy over the splits", Axis::new("split").integer_ticks(), Axis::new("accuracy [%]"));
    let list_points = |values: &[f64]| -> Vec<[f64; 2]> {
        values.iter().zip(1..).map(|(value, split)| [f64::from(split), 100.0 * value]).collect()
    };
    for Performance { method, training_accuracy, testing_accuracy, .. } in methods {
        let colour = get_method_colour(*method);
        plot = plot.dashed_line(&format!("{method}, training"), colour, list_points(training_accuracy)).line(
            &format!("{method}, held out"),
            colour,
            list_points(testing_accuracy),
        );
    }
    plot
}

fn plot_detection_by_length(methods: &[Performance], unit: Option<&str>) -> Plot {
    let bins = &methods[0].detection_by_length;
    let (min_length, max_length) = (bins[0].crack_length[0], bins[bins.len() - 1].crack_length[1]);
    let x = Axis::with_unit("crack length", unit);
    let x = if min_length > 0.0 && max_length > 20.0 * min_length { x.log() } else { x };
    let mut plot = Plot::new("Detection curve", x, build_percent_axis("probability of detection"))
        .full_width()
        .caption("Each point is the fraction of records in alarm among cracks of similar length, with its 95% interval.");
    for Performance { method, detection_by_length, pod, .. } in methods.iter().rev() {
        let (colour, mut points) = (get_method_colour(*method), Vec::new());
        for bin in detection_by_length {
            let length = bin.crack_length[0].midpoint(bin.crack_length[1]);
            points.push([length, 100.0 * bin.probability.value]);
            if *method == methods[0].method {
                plot = plot.line(
                    "",
                    colour,
                    bin.probability.interval.map(|bound| [length, 100.0 * bound]).into(),
                );
            }
        }
        plot = plot.points(descriptions::format_method(*method), colour, points);
        if let Some(pod) = pod.filter(|_| *method == methods[0].method) {
            let start = min_length.max(max_length / 1e3);
            let lengths = (0..=CURVE_STEP_COUNT)
                .map(|step| start * (max_length / start).powf(f64::from(step) / f64::from(CURVE_STEP_COUNT)));
            plot = plot
                .line(
                    "hit/miss fit",
                    SeriesColour::Limit,
                    lengths.map(|length| [length, 100.0 * pod.compute_probability(length)]).collect(),
                )
                .horizontal_line("90%", SeriesColour::Muted, 90.0)
                .vertical_line("a90/95", SeriesColour::Alarm, pod.a90_95);
        }
    }
    plot
}
