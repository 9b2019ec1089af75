//! The page of `shm ultrasonic detect`.

use shm_pipeline::Verdict;
use shm_pipeline::ultrasonic::{Method, Settings};

use super::settings::add_settings;
use super::specimen_plots::{
    plot_crack_lengths, plot_residual_map, plot_scores, plot_transition_change, plot_waveforms,
};
use crate::commands::ultrasonic::outcome::SpecimenOutcome;
use crate::commands::ultrasonic::output::summary::{rank_specimens, summarise_detection};
use crate::commands::ultrasonic::output::{descriptions, text};
use crate::output::format_verdict;
use crate::output::html::Page;

/// Only this many specimens, the most urgent, are plotted.
const MAX_PLOTTED_SPECIMEN_COUNT: usize = 24;

pub fn build_detection_page(
    verdict: Verdict,
    outcomes: &[SpecimenOutcome],
    rule: &str,
    settings: &Settings,
) -> Page {
    let mut page = Page::new("Ultrasonic inspection report", summarise_detection(verdict, outcomes));
    let method = outcomes[0].summary.method;
    page.add_basis(match method {
        Method::Default => "Each record is compared with the healthy baseline, allowing for gain and temperature. Its score is its largest change, as a multiple of the limit.",
        Method::Paper => "The published method: rho combines the changes in a record's transition matrix, standard deviation and mean.",
    });
    if outcomes.iter().any(|outcome| outcome.summary.judged > 0) {
        page.add_basis(rule);
    }
    page.add_limitation(
        "A crack that was present in the baseline, or lies outside the sound path, is not detected.",
    );
    if verdict == Verdict::Alarm {
        page.add_limitation(
            "An alarm shows that the signal changed. A loose transducer or cable also changes it.",
        );
    }
    let source = &outcomes[0].source;
    if source.axis.as_ref().is_some_and(|axis| axis.unit.is_none()) {
        page.add_limitation("The input does not name the unit of the position along a trace.");
    }
    if source.length_unit.is_none() && outcomes.iter().any(|outcome| outcome.crack_length.is_some()) {
        page.add_limitation("Crack lengths are in the unit of the model's labels, which did not name it.");
    }
    add_settings(&mut page, method, settings);
    let channels = descriptions::list_channel_names(source);
    if !channels.is_empty() {
        page.add_setting("Channels", &channels.join(", "));
    }

    let ranked = rank_specimens(outcomes);
    if outcomes.len() > 1 {
        page.body.add_heading("Specimens").add_table(text::build_specimen_table(&ranked));
    }
    if outcomes.len() > MAX_PLOTTED_SPECIMEN_COUNT {
        page.body.add_paragraph(&format!("The first {MAX_PLOTTED_SPECIMEN_COUNT} are plotted below."));
    }
    let mut diagnostics = Vec::new();
    for outcome in ranked.into_iter().take(MAX_PLOTTED_SPECIMEN_COUNT) {
        let SpecimenOutcome { source, summary, exhibit, .. } = outcome;
        let body = page.body.add_heading(&format!("Specimen {}", source.name));
        if outcomes.len() > 1 {
            let finding = descriptions::describe_specimen(outcome);
            let sensitivity = descriptions::describe_sensitivity(outcome).unwrap_or_default();
            body.add_paragraph(&format!("{}: {finding} {sensitivity}", format_verdict(summary.verdict)));
        }
        let Some(exhibit) = exhibit else {
            body.add_paragraph("No record after the baseline has a score, so there is nothing to plot.");
            continue;
        };
        let mut plots = Vec::from_iter(plot_residual_map(outcome, exhibit));
        if plots.is_empty() && method == Method::Default {
            body.add_paragraph("There is no residual against position, since the baseline does not repeat sample by sample or no record is new.");
        }
        plots.push(plot_scores(outcome));
        plots.extend(plot_crack_lengths(outcome));
        plots.push(plot_waveforms(outcome, exhibit, None));
        let gate = &exhibit.cause.samples;
        if summary.alarms > 0 && 2 * gate.len() < exhibit.record.len() {
            plots.push(plot_waveforms(outcome, exhibit, Some(gate)));
        }
        let transition_plot = plot_transition_change(source, exhibit);
        if method == Method::Paper { &mut plots } else { &mut diagnostics }.extend(transition_plot);
        if !summary.indications.is_empty() {
            body.add_table(text::build_indication_table(outcome));
        }
        body.add_plots(plots);
    }
    if !diagnostics.is_empty() {
        page.appendix.add_heading("Appendix: symbolic dynamics").add_plots(diagnostics);
    }
    page
}
