//! A sequence of headings, paragraphs, tables and plots: the body of a report, or its appendix.

use anyhow::Result;
use maud::{Html, html};

use super::plot::{Mark, Plot, SeriesColour, Shape};
use super::svg::{Resolution, render_svg};
use crate::output::number_format::format_count;
use crate::output::table::TextTable;

/// A longer table is truncated, with a note.
const MAX_ROW_COUNT: usize = 500;
/// On a phone, each row of a table with a long cell, or with more columns, becomes a card of labelled values.
const MAX_PHONE_COLUMN_COUNT: usize = 4;
/// A longer cell may wrap within a word.
const MAX_SHORT_CELL_LENGTH: usize = 28;
/// A cell up to this long, such as a date, is kept on one line.
const MAX_UNBROKEN_CELL_LENGTH: usize = 14;

enum Block {
    Text(Html),
    Plots(Vec<Plot>),
}

/// The contents of one part of a report. All text passed to it is HTML-escaped.
#[derive(Default)]
pub struct Sections(Vec<Block>);

impl Sections {
    /// Starts a section.
    pub fn add_heading(&mut self, title: &str) -> &mut Self {
        self.add_markup(html! { h2 { (title) } })
    }

    /// Adds a paragraph.
    pub fn add_paragraph(&mut self, text: &str) -> &mut Self {
        self.add_markup(html! { p { (render_text(text)) } })
    }

    /// Adds a table. A long one is truncated, so order the rows by importance.
    pub fn add_table(&mut self, mut table: TextTable) -> &mut Self {
        let omitted_count = table.truncate_rows(MAX_ROW_COUNT);
        let is_numeric = table.find_numeric_columns();
        let TextTable { header, rows } = table;
        let has_long_cell = rows.iter().flatten().any(|cell| cell.len() > MAX_SHORT_CELL_LENGTH);
        let is_wide = header.len() > MAX_PHONE_COLUMN_COUNT || (header.len() > 2 && has_long_cell);
        let verdict_index = header.iter().position(|name| name == "verdict" || name == "state");
        let get_class = |index: usize, cell: &str| match cell.len() {
            _ if is_numeric[index] => Some("n"),
            _ if Some(index) == verdict_index && cell == "alarm" => Some("flagged"),
            ..=MAX_UNBROKEN_CELL_LENGTH => Some("unbroken"),
            length => (length > MAX_SHORT_CELL_LENGTH).then_some("long"),
        };
        self.add_markup(html! {
            div.table.wide[is_wide] { table {
                thead { tr { @for (index, name) in header.iter().enumerate() { th.n[is_numeric[index]] { (name) } } } }
                tbody { @for row in &rows {
                    tr { @for (index, cell) in row.iter().enumerate() {
                        td class=[get_class(index, cell)] title=[header.get(index).filter(|_| is_wide)] { (render_text(cell)) }
                    } }
                } }
            } }
            @if omitted_count > 0 { p { "Not shown: " (format_count(omitted_count, "more row")) ", which the JSON output lists." } }
        })
    }

    /// Adds a plot. Consecutive plots of half width are laid out in two columns.
    pub fn add_plot(&mut self, plot: Plot) -> &mut Self {
        match self.0.last_mut() {
            Some(Block::Plots(plots)) => plots.push(plot),
            _ => self.0.push(Block::Plots(vec![plot])),
        }
        self
    }

    /// Adds each of `plots`. If that would leave half a row empty, the first plot of half width is widened.
    pub fn add_plots(&mut self, mut plots: Vec<Plot>) -> &mut Self {
        let half_width_count = plots.iter().filter(|plot| !plot.is_full_width).count();
        // A matrix, which has no margin, is not stretched.
        if let Some(first) =
            plots.iter_mut().find(|plot| !plot.is_full_width).filter(|plot| plot.margin > 0.0)
        {
            first.is_full_width = half_width_count % 2 == 1;
        }
        plots.into_iter().fold(self, Self::add_plot)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn list_plots(&self) -> Vec<&Plot> {
        let mut all_plots = Vec::new();
        for block in &self.0 {
            if let Block::Plots(plots) = block {
                all_plots.extend(plots);
            }
        }
        all_plots
    }

    /// Renders the blocks, taking the markup of each plot from `figures`.
    pub(super) fn render(&self, figures: &mut dyn Iterator<Item = Result<Html>>) -> Result<Html> {
        Ok(html! {
            @for block in &self.0 {
                @match block {
                    Block::Text(markup) => (markup),
                    Block::Plots(plots) => div.figures { @for figure in (&mut *figures).take(plots.len()) { (figure?) } },
                }
            }
        })
    }

    fn add_markup(&mut self, markup: Html) -> &mut Self {
        self.0.push(Block::Text(markup));
        self
    }
}

/// Renders `text` so that no line breaks within a date, or within an option such as `--steps`.
pub(super) fn render_text(text: &str) -> Html {
    let is_unbroken = |word: &str| word.len() <= MAX_SHORT_CELL_LENGTH && word.matches('-').count() >= 2;
    html! {
        @for (index, word) in text.split(' ').enumerate() {
            @if index > 0 { " " }
            @if is_unbroken(word) { span.token { (word) } } @else { (word) }
        }
    }
}

pub(super) fn render_figure(plot: &Plot, resolution: Resolution) -> Result<Html> {
    let mut legend: Vec<&Mark> = Vec::new();
    for mark in plot.marks.iter().filter(|mark| !mark.name.is_empty()) {
        if legend.iter().all(|listed| listed.name != mark.name) {
            legend.push(mark);
        }
    }
    Ok(html! {
        figure.full[plot.is_full_width] {
            h3 { (plot.title) }
            div role="img" aria-label=(plot.title) { (Html::from_already_escaped(render_svg(plot, resolution)?)) }
            figcaption {
                ul.legend { @for mark in legend { li { (render_swatch(mark)) (mark.name) } } }
                (plot.caption)
            }
        }
    })
}

fn render_swatch(mark: &Mark) -> Html {
    let class = match (&mark.shape, mark.colour) {
        (Shape::Line { is_dashed: false, .. }, _) => "line",
        (Shape::Line { .. } | Shape::Rule { .. }, _) => "dashed",
        (Shape::Points(_), SeriesColour::Alarm) => "triangle",
        (Shape::Points(_), SeriesColour::Caution) => "cross",
        (Shape::Points(_), _) => "dot",
        (Shape::Cells(_), _) => "solid",
        _ => "tint",
    };
    let [red, green, blue] = mark.colour.to_rgb();
    html! { i class=(class) style={ "color:" (format!("#{red:02x}{green:02x}{blue:02x}")) } {} }
}
