//! The frame of a report: its title block, summary, warnings, limitations and provenance.

use std::fmt::Display;

use anyhow::Result;
use maud::{DOCTYPE, Html, html};
use shm_pipeline::Verdict;

use super::section::{Sections, render_figure, render_text};
use super::svg::Resolution;
use crate::input::Inputs;
use crate::options::ReportArgs;
use crate::output::atomic_file::write_file;
use crate::output::number_format::format_count;
use crate::output::summary::Summary;
use crate::output::terminal::format_verdict;
use crate::parallel::map_parallel;
use crate::sanitise::replace_control_characters;

const MAX_INPUT_COUNT: usize = 3000;
/// A longer list of inputs starts collapsed.
const MAX_EXPANDED_INPUT_COUNT: usize = 12;
/// The number of characters of the title in the footer of a printed page.
const MAX_FOOTER_LENGTH: usize = 80;

/// A report. All text passed to it is HTML-escaped.
pub struct Page {
    /// The evidence that the decision rests on.
    pub body: Sections,
    /// The diagnostics of the method.
    pub appendix: Sections,
    /// The kind of report, which is also its title unless `--title` gives one.
    kind: &'static str,
    summary: Summary,
    basis: Vec<String>,
    limitations: Vec<String>,
    settings: Vec<(String, String)>,
}

impl Page {
    /// Creates a page that opens with `summary`.
    pub fn new(kind: &'static str, summary: Summary) -> Self {
        let caveat = "No alarm means that nothing in these data exceeded a limit. It does not show that the part is free of defects.";
        let limitations =
            Vec::from_iter((summary.verdict == Some(Verdict::NoAlarm)).then(|| caveat.to_owned()));
        let (body, appendix, basis, settings) = Default::default();
        Self { body, appendix, kind, summary, basis, limitations, settings }
    }

    /// Adds to the description of the method.
    pub fn add_basis(&mut self, text: &str) -> &mut Self {
        self.basis.push(text.to_owned());
        self
    }

    /// Adds to the limitations.
    pub fn add_limitation(&mut self, text: &str) -> &mut Self {
        self.limitations.push(text.to_owned());
        self
    }

    /// Records a setting in force, given or default.
    pub fn add_setting(&mut self, name: &str, value: &dyn Display) -> &mut Self {
        self.settings.push((name.to_owned(), value.to_string()));
        self
    }

    /// Writes the page to the path in `args`, with the run's warnings, command and inputs.
    ///
    /// # Errors
    /// As [`write_file`], and when an input can no longer be read for its hash.
    pub fn write(&self, args: &ReportArgs, inputs: &Inputs, warnings: &[String]) -> Result<()> {
        let Some(path) = &args.report else { return Ok(()) };
        let plots = [self.body.list_plots(), self.appendix.list_plots()].concat();
        let resolution = Resolution::for_plot_count(plots.len());
        let mut figures =
            map_parallel(plots.len(), &|index| render_figure(plots[index], resolution)).into_iter();
        let title = args.title.as_deref().filter(|title| !title.trim().is_empty()).unwrap_or(self.kind);
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
                    title { (title) }
                    style { (Html::from_already_escaped(build_style_sheet(title))) }
                }
                body {
                    (self.render_title_block(title, &args.meta))
                    (self.render_summary())
                    @if !warnings.is_empty() { (render_list("Warnings", warnings)) }
                    (self.body.render(&mut figures)?)
                    div.grounds { (render_list("Method", &self.basis)) (render_list("Limitations", &self.limitations)) }
                    div.appendix {
                        @if !self.appendix.is_empty() { (self.appendix.render(&mut figures)?) }
                        (self.render_provenance(inputs)?)
                    }
                }
            }
        };
        let page = replace_control_characters(&page.into_string());
        write_file(path, inputs, &|out| Ok(writeln!(out, "{page}")?))
    }

    fn render_title_block(&self, title: &str, fields: &[(String, String)]) -> Html {
        html! {
            header {
                h1 { bdi { (title) } }
                @if title != self.kind { p { (self.kind) } }
                @if !fields.is_empty() { dl { @for (key, value) in fields { div { dt { (key) } dd { (value) } } } } }
            }
        }
    }

    fn render_summary(&self) -> Html {
        let Summary { verdict, finding, .. } = &self.summary;
        html! {
            p.verdict.alarm[*verdict == Some(Verdict::Alarm)].unknown[*verdict == Some(Verdict::CannotAssess)] {
                @if let Some(verdict) = verdict { strong { (format_verdict(*verdict)) ": " } }
                (render_text(finding))
            }
            dl.summary { @for (label, text) in self.summary.list_fields() { dt { (label) } dd { (render_text(&text)) } } }
        }
    }

    fn render_provenance(&self, inputs: &Inputs) -> Result<Html> {
        let paths = inputs.paths();
        let hashes =
            map_parallel(paths.len().min(MAX_INPUT_COUNT), &|index| inputs.compute_hash(&paths[index]));
        Ok(html! {
            h2 { "Appendix: settings and inputs" }
            dl {
                dt { "Software" } dd { "shm " (env!("CARGO_PKG_VERSION")) }
                dt { "Command" } dd { code { (crate::invocation::format_report_command_line()) } }
                @for (name, value) in &self.settings { dt { (name) } dd { (value) } }
            }
            details open[paths.len() <= MAX_EXPANDED_INPUT_COUNT] {
                summary { (format_count(paths.len(), "input")) ", with SHA-256" }
                ul.inputs {
                    @for (path, hash) in paths.iter().zip(hashes) { li { (path.display()) " " code { (hash?) } } }
                    @if paths.len() > MAX_INPUT_COUNT { li { "and " (paths.len() - MAX_INPUT_COUNT) " more" } }
                }
            }
        })
    }
}

fn render_list(heading: &str, items: &[String]) -> Html {
    html! { @if !items.is_empty() { section { h2 { (heading) } ul { @for item in items { li { (render_text(item)) } } } } } }
}

/// Returns the style sheet, with `title` in the footer of each printed page. Every character of it is a CSS escape.
fn build_style_sheet(title: &str) -> String {
    let title = replace_control_characters(title);
    let escape = |character: char| format!("\\{:06x}", u32::from(character));
    let ellipsis = title.chars().nth(MAX_FOOTER_LENGTH).map(|_| '…');
    let footer: String = title.chars().take(MAX_FOOTER_LENGTH).chain(ellipsis).map(escape).collect();
    format!("{}@page {{ @bottom-left {{ content: \"{footer}\"; }} }}", include_str!("page.css"))
}
