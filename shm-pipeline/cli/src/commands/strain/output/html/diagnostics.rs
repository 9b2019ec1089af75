//! The diagnostic plots of an indication: dendrograms and normal probability plots.

use hclust::Tree;
use shm_pipeline::strain::{Crack, Residual, paper};

use super::plots::get_display_unit;
use crate::commands::strain::outcome::Outcome;
use crate::output::html::{Axis, Plot, SeriesColour};
use crate::sort::sort_indices;

const MAX_LEAF_COUNT: usize = 40;

pub fn plot_default_crack(outcome: &Outcome, crack: &Crack) -> Vec<Plot> {
    let lead_gauge = outcome.roles.gauge(crack.gauges[0]);
    let (name, (scale, unit)) =
        (&lead_gauge.name, get_display_unit(crack.quantity, lead_gauge.unit.as_deref()));
    let find_level = |leaf: usize| {
        let row = crack.series[leaf].from_row;
        crack.levels.iter().position(|level| (level.from_row..=level.to_row).contains(&row))
    };
    let tree = crack.tree.as_ref().map(|tree| {
        let height = Axis::with_unit("Ward distance", unit);
        plot_dendrogram(name, tree, scale, height, &|leaf| crack.series[leaf].from_row, &find_level).caption(
            "Only neighbours in time are merged. Grey links join different clusters, or rows that are in none.",
        )
    });
    let outliers = plot_normal_probability(
        name,
        &crack.residuals,
        Axis::with_unit("residual", lead_gauge.unit.as_deref()),
    )
    .caption("Normal residuals lie on a straight line. The outliers are those of the generalized ESD test.");
    [tree, Some(outliers)].into_iter().flatten().collect()
}

pub fn plot_paper_crack(outcome: &Outcome, crack: &paper::Crack) -> Vec<Plot> {
    let lead_gauge = outcome.roles.gauge(crack.gauges[0]);
    let (name, unit) = (&lead_gauge.name, lead_gauge.unit.as_deref());
    let tree = crack.tree.as_ref().map(|tree| {
        let labels = tree.cut(crack.levels.len()).unwrap_or_default();
        let height = Axis::with_unit("Chebyshev distance", unit);
        plot_dendrogram(name, tree, 1.0, height, &|leaf| crack.clustered_rows[leaf], &|leaf| {
            labels.get(leaf).copied()
        })
        .caption("Complete linkage of the rows, cut at the largest step between link heights.")
    });
    let steps = crack.quadratic.map(|[a, b, c]| {
        let enumerate_steps = || (1..).map(f64::from).zip(&crack.link_steps);
        Plot::new(
            "Steps between link heights",
            Axis::new("link").integer_ticks(),
            Axis::with_unit("step", unit),
        )
        .points("step", SeriesColour::Data, enumerate_steps().map(|(link, &step)| [link, step]).collect())
        .line(
            "quadratic fit",
            SeriesColour::Second,
            enumerate_steps().map(|(link, _)| [link, a + link * (b + link * c)]).collect(),
        )
    });
    let outliers = plot_normal_probability(name, &crack.readings, Axis::with_unit("reading", unit))
        .caption("The outliers are those that iterated Grubbs rejects at 0.05.");
    [tree, steps, Some(outliers)].into_iter().flatten().collect()
}

fn plot_dendrogram(
    gauge_name: &str,
    tree: &Tree,
    scale: f64,
    height: Axis,
    get_first_row: &dyn Fn(usize) -> usize,
    find_level: &dyn Fn(usize) -> Option<usize>,
) -> Plot {
    let mut levels: Vec<Option<usize>> = (0..tree.observations()).map(find_level).collect();
    for merge in tree.merges() {
        levels.push(levels[merge.left].filter(|&level| levels[merge.right] == Some(level)));
    }
    let dendrogram_layout = tree.dendrogram_top(MAX_LEAF_COUNT);
    let ticks =
        dendrogram_layout.leaves.iter().enumerate().step_by(dendrogram_layout.leaves.len().div_ceil(6));
    let x = Axis::new("first row of a branch").named_ticks(
        ticks.map(|(position, leaf)| (position as f64, get_first_row(leaf.first).to_string())).collect(),
    );
    let mut plot = Plot::new(&format!("{gauge_name}: dendrogram"), x, height);
    let colours = [
        SeriesColour::Data,
        SeriesColour::Alarm,
        SeriesColour::Second,
        SeriesColour::Third,
        SeriesColour::Caution,
    ];
    let choose_style = |node: usize| match levels[node] {
        Some(level) if level < colours.len() => (format!("cluster {}", level + 1), colours[level]),
        Some(_) => ("other clusters".to_owned(), SeriesColour::Limit),
        None => (String::new(), SeriesColour::Muted),
    };
    let links = &dendrogram_layout.links;
    for index in sort_indices(links.len(), &|a, b| levels[links[a].node].cmp(&levels[links[b].node])) {
        let link = &links[index];
        let (name, colour) = choose_style(link.node);
        plot = plot.line(&name, colour, link.polyline().map(|[x, y]| [x, scale * y]).into());
    }
    plot
}

fn plot_normal_probability(gauge_name: &str, residuals: &[Residual], value_axis: Axis) -> Plot {
    let select_points = |is_critical: bool| {
        residuals
            .iter()
            .filter(move |residual| residual.is_critical == is_critical)
            .map(|residual| [residual.normal_score, residual.value])
            .collect()
    };
    let quartiles =
        [-0.674, 0.674].map(|score| residuals.iter().rfind(|residual| residual.normal_score <= score));
    let line = match quartiles {
        [Some(low), Some(high)] if low.normal_score < high.normal_score => {
            let slope = (high.value - low.value) / (high.normal_score - low.normal_score);
            let ends = residuals.first().into_iter().chain(residuals.last());
            ends.map(|end| [end.normal_score, low.value + slope * (end.normal_score - low.normal_score)])
                .collect()
        }
        _ => Vec::new(),
    };
    Plot::new(
        &format!("{gauge_name}: normal probability plot"),
        Axis::new("normal score [standard deviations]"),
        value_axis,
    )
    .dashed_line("normal, through the quartiles", SeriesColour::Muted, line)
    .points("reading", SeriesColour::Data, select_points(false))
    .points("outlier", SeriesColour::Alarm, select_points(true))
}
