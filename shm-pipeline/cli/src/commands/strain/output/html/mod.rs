//! The HTML page of `shm strain detect`.

mod diagnostics;
mod plots;

use shm_pipeline::Verdict;
use shm_pipeline::strain::{Assessment, Model, Quantity};

use super::summary::{summarise_detection, summarise_partial_baseline};
use super::text;
use crate::commands::strain::outcome::{MethodResult, Outcome};
use crate::output::format_percent;
use crate::output::html::{Page, Plot, Sections};

const PAGE_KIND: &str = "Strain monitoring report";
/// More control charts than this would exceed the page's size limit. Alarmed gauges come first.
const MAX_CHART_COUNT: usize = 240;
const MAX_PLOTTED_CRACK_COUNT: usize = 20;
/// Besides the most changed gauge of each indication, this many gauges are plotted against their predictions.
const MAX_NEIGHBOUR_COUNT: usize = 24;

/// Builds the page of a run that ended within the baseline, as `finding` describes.
pub fn build_partial_baseline_page(finding: &str) -> Page {
    Page::new(PAGE_KIND, summarise_partial_baseline(finding))
}

pub fn build_detection_page(outcome: &Outcome, method: &str) -> Page {
    let mut page = Page::new(PAGE_KIND, summarise_detection(outcome));
    page.add_setting("Method", &method);
    for row in text::build_role_table(&outcome.roles).rows {
        page.add_setting(&format!("Columns: {}", row[0]), &row[1]);
    }
    page.add_limitation("A gauge responds to a crack only within a few crack lengths, and not to one that was present in the baseline.");
    match &outcome.positions {
        None => page.add_limitation("Without the gauges' positions, cracks are not located, and gauges that change together count as one indication."),
        Some(positions) if positions.unit.is_none() => page.add_limitation("The input does not name the unit of the positions."),
        Some(_) => &mut page,
    };
    let order = outcome.result.rank_gauges();
    if order.iter().any(|&gauge| outcome.roles.gauge(gauge).unit.is_none()) {
        page.add_limitation(
            "Where the input does not name a gauge's unit, its readings are shown as logged.",
        );
    }

    let mut overview =
        Vec::from_iter(outcome.positions.iter().map(|positions| plots::plot_layout(outcome, positions)));
    if let MethodResult::Default(assessment, model) = &outcome.result {
        overview.extend(plots::plot_gauge_changes(outcome, assessment, model));
    }
    if !overview.is_empty() {
        page.body.add_heading("Overview").add_plots(overview);
    }
    match &outcome.result {
        MethodResult::Default(assessment, model) => {
            add_method(&mut page, outcome, model);
            add_indications(&mut page, outcome, assessment, model);
            add_gauge_tables(&mut page.body, outcome);
            let (sections, heading) = match assessment.verdict {
                Verdict::Alarm => (&mut page.appendix, "Appendix: control charts"),
                _ => (&mut page.body, "Control charts"),
            };
            if !assessment.rows.is_empty() {
                sections.add_heading(heading).add_paragraph(
                    "Each chart shows a gauge's change from its baseline as a multiple of its limit, in whichever test comes \
                     closest to an alarm. A change beyond 1 or -1 is an alarm once later rows confirm it.",
                );
                add_charts(sections, &order, &|gauge| plots::plot_control_chart(outcome, assessment, gauge));
            }
        }
        MethodResult::Paper(assessment, columns) => {
            page.add_basis(text::PAPER_BASIS);
            for ((title, table), crack) in
                text::build_crack_tables(outcome).into_iter().zip(&assessment.crack)
            {
                page.body
                    .add_heading(&title)
                    .add_table(table)
                    .add_plots(diagnostics::plot_paper_crack(outcome, crack));
            }
            add_gauge_tables(&mut page.body, outcome);
            page.body
                .add_heading("Control charts")
                .add_paragraph("Each chart shows a gauge's raw readings and the limits from its baseline.");
            add_charts(&mut page.body, &order, &|gauge| {
                plots::plot_shewhart_chart(outcome, &assessment.gauges[gauge], columns, gauge)
            });
        }
    }
    page
}

fn add_gauge_tables(sections: &mut Sections, outcome: &Outcome) {
    for (title, table) in [
        ("Not assessed", text::build_unassessed_table(outcome)),
        ("Gauges", text::build_gauge_table(outcome)),
    ] {
        if !table.rows.is_empty() {
            sections.add_heading(title).add_table(table);
        }
    }
}

fn add_charts(sections: &mut Sections, gauges: &[usize], plot_chart: &dyn Fn(usize) -> Plot) {
    if gauges.len() > MAX_CHART_COUNT {
        sections.add_paragraph(&format!(
            "The first {MAX_CHART_COUNT} of the {} gauges are plotted.",
            gauges.len()
        ));
    }
    sections.add_plots(gauges.iter().take(MAX_CHART_COUNT).map(|&gauge| plot_chart(gauge)).collect());
}

fn add_indications(page: &mut Page, outcome: &Outcome, assessment: &Assessment, model: &Model) {
    let changes = assessment.cracks.iter().chain(&assessment.other_changes);
    let (mut neighbour_count, mut diagnostic_plots) = (0, Vec::new());
    for (index, ((title, table), change)) in
        text::build_crack_tables(outcome).into_iter().zip(changes).enumerate()
    {
        page.body.add_heading(&title).add_table(table);
        if index >= MAX_PLOTTED_CRACK_COUNT {
            continue;
        }
        let gauges = &change.gauges[..change.gauges.len().min(1 + MAX_NEIGHBOUR_COUNT - neighbour_count)];
        neighbour_count += gauges.len() - 1;
        let mut plots = vec![plots::plot_change_history(outcome, change, model)];
        plots.extend(
            gauges.iter().map(|&gauge| plots::plot_prediction(outcome, assessment, gauge, change.began_row)),
        );
        page.body.add_plots(plots);
        if gauges.len() < change.gauges.len() {
            page.body.add_paragraph(&format!(
                "The {} most changed of its {} gauges are plotted.",
                gauges.len(),
                change.gauges.len()
            ));
        }
        diagnostic_plots.extend(diagnostics::plot_default_crack(outcome, change));
    }
    if !diagnostic_plots.is_empty() {
        page.appendix.add_heading("Appendix: steps and outliers").add_plots(diagnostic_plots);
    }
}

fn add_method(page: &mut Page, outcome: &Outcome, model: &Model) {
    page.add_basis("The baseline is taken to be healthy. Each gauge is compared with the reading that the baseline predicts for the same conditions.")
        .add_basis(&text::describe_basis(model, &outcome.roles))
        .add_setting("False-alarm probability", &format_percent(model.alpha()))
        .add_setting("Rows in a block", &model.block_rows());
    if model.watches() == Quantity::Level {
        page.add_limitation(
            "The baseline is too short or its load too steady to clear the gauges by their gain. \
             A zero that drifts faster than it did there can alarm, and the allowance for drift can hide a slow change.",
        );
    }
}
