//! The Phase I analyses, chart variants and process studies of `spc` beside their peers, at two sizes.

use rand::SeedableRng;
use rand_distr::{Distribution, StandardNormal};
use rand_pcg::Pcg64Mcg;
use shm_benches::{Script, Table};
use spc::{
    Cusum, Ewma, Family, GaugeStudy, Hotelling, Individuals, Limit, Mewma, RareEvents, RunLength, Side,
    Signal, Specification, Spread,
};
use u_analytics::capability::{CapabilityModel, percentile_capability};
use u_analytics::{detection, msa, testing};

const SUBGROUP_SIZE: usize = 5;

fn draw_normal(count: usize) -> Vec<f64> {
    StandardNormal.sample_iter(Pcg64Mcg::seed_from_u64(23)).take(count).collect()
}

fn to_numbers(indices: Vec<usize>) -> Vec<f64> {
    indices.into_iter().map(|index| index as f64).collect()
}

fn collect_indices(signals: Vec<Signal>) -> Vec<f64> {
    signals.iter().map(|signal| signal.index as f64).collect()
}

fn create_script<'a>(job: &'a str, x: &'a [f64]) -> Script<'a> {
    Script::new("spc_studies.py", job).array("x", x)
}

pub fn run(table: &Table) {
    for count in [100, 100_000] {
        compare_phase_one(table, count);
        compare_subgroups(table, count);
        compare_memory_charts(table, count);
        compare_rare_events(table, count);
        compare_capability(table, count);
    }
    compare_threshold_capability(table, 100);
    compare_threshold_capability(table, 10_000);
    compare_normality(table);
    compare_design(table);
    compare_gauge_study(table, (10, 3, 3));
    compare_gauge_study(table, (1000, 10, 10));
}

fn compare_phase_one(table: &Table, count: usize) {
    if let Some(row) = table.row(&format!("spc/study, Phase I T², {count} x 8"), 2.0) {
        let (x, options) = (draw_normal(8 * count), Hotelling::new(8).limit(Limit::RunLength(100.0)));
        row.ours(|| options.phase_one(&x).unwrap().signals, collect_indices)
            .script(create_script("hotelling", &x))
            .agree_within(0.0);
    }
    if let Some(row) = table.row(&format!("spc/study, screening, {count}"), 2.0) {
        let mut x = draw_normal(count);
        x.iter_mut().skip(7).step_by(41).for_each(|value| *value *= 20.0);
        row.ours(|| Individuals::new().screen(&x).unwrap().excluded, to_numbers)
            .script(create_script("screen", &x))
            .agree_within(0.0);
    }
}

fn compare_subgroups(table: &Table, count: usize) {
    let x = draw_normal(SUBGROUP_SIZE * count);
    let (subgroups, standard_error) =
        (x.as_chunks::<SUBGROUP_SIZE>().0, (SUBGROUP_SIZE as f64).sqrt().recip());
    let compute_means = || {
        subgroups
            .iter()
            .map(|subgroup| subgroup.iter().sum::<f64>() / SUBGROUP_SIZE as f64)
            .collect::<Vec<_>>()
    };
    if let Some(row) = table.row(&format!("spc/study, EWMA of subgroups, {count} x 5"), 2.0) {
        let options = Ewma::new(0.2).start_up_limits(true).subgroups(Spread::Pooled);
        let chart = options.known(0.0, 1.0, SUBGROUP_SIZE).unwrap();
        let peer = detection::Ewma::new(0.0, standard_error).unwrap();
        row.ours(|| chart.signals(subgroups).unwrap(), collect_indices)
            .peer("u-analytics", || peer.signal_points(&compute_means()), to_numbers)
            .script(create_script("subgroup_ewma", &x))
            .agree_within(0.0);
    }
    if let Some(row) = table.row(&format!("spc/study, CUSUM of subgroups, {count} x 5"), 2.0) {
        let chart = Cusum::new(0.5).subgroups(Spread::Pooled).known(0.0, 1.0, SUBGROUP_SIZE).unwrap();
        let peer = detection::Cusum::new(0.0, standard_error).unwrap();
        row.ours(|| chart.signals(subgroups).unwrap(), collect_indices)
            .peer("u-analytics", || peer.signal_points(&compute_means()), to_numbers)
            .script(create_script("subgroup_cusum", &x))
            .agree_within(0.0);
    }
}

fn compare_memory_charts(table: &Table, count: usize) {
    if let Some(row) = table.row(&format!("spc/study, one-sided head-start CUSUM, {count}"), 2.0) {
        let (x, chart) =
            (draw_normal(count), Cusum::new(0.5).side(Side::Upper).head_start(0.5).known(0.0, 1.0).unwrap());
        row.ours(|| chart.signals(&x), collect_indices)
            .script(create_script("upper_cusum", &x))
            .agree_within(0.0);
    }
    if let Some(row) = table.row(&format!("spc/study, MEWMA, {count} x 8"), 2.0) {
        let (x, baseline) = (draw_normal(8 * count), draw_normal(8 * 500));
        let chart = Mewma::new(8, 0.1).threshold(21.0).fit(&baseline).unwrap();
        row.ours(|| chart.statistics(&x).unwrap(), |statistics| statistics)
            .script(create_script("mewma", &x).array("baseline", &baseline))
            .agree_within(1e-9);
    }
}

/// Each side fits its chart and tests the same intervals. The answer is the median, which both can give.
fn compare_rare_events(table: &Table, count: usize) {
    let times: Vec<f64> =
        draw_normal(2 * count).chunks(2).map(|z| 500.0 * (z[0] * z[0] + z[1] * z[1])).collect();
    let analyse = |options: RareEvents, intervals: &[f64]| {
        let chart = options.fit(intervals).unwrap();
        (chart.limits().centre, chart.signals(intervals).unwrap())
    };
    if let Some(row) = table.row(&format!("spc/study, t chart, {count}"), 2.0) {
        row.ours(|| analyse(RareEvents::t(), &times), |(median, _)| vec![median])
            .peer(
                "u-analytics",
                || u_analytics::spc::t_chart(&times).unwrap(),
                |chart| vec![chart.t_bar * 2f64.ln()],
            )
            .agree_within(1e-9);
    }
    if let Some(row) = table.row(&format!("spc/study, g chart, {count}"), 2.0) {
        let counts: Vec<f64> = times.iter().map(|time| time.floor()).collect();
        let compute_median = |mean: f64| vec![(2f64.ln() / mean.recip().ln_1p()).floor()];
        row.ours(|| analyse(RareEvents::g(), &counts), |(median, _)| vec![median])
            .peer(
                "u-analytics",
                || u_analytics::spc::g_chart(&counts).unwrap(),
                |chart| compute_median(chart.g_bar),
            )
            .agree_within(0.0);
    }
}

fn compare_capability(table: &Table, count: usize) {
    let to_weibull = |z| (-spc::Distribution::Normal.tail(z).unwrap().ln()).powf(0.4);
    // Each family gets readings that it fits, since ours refuses others. The last is Wilson and Hilferty's cube.
    let cases = [
        (Family::LogNormal, CapabilityModel::LogNormal, (|z| (0.4 * z).exp()) as fn(f64) -> f64),
        (Family::Weibull, CapabilityModel::Weibull, to_weibull),
        (Family::Gamma, CapabilityModel::Gamma, |z| (1.0 + z / 8.0).powi(3)),
    ];
    for (family, model, transform) in cases {
        if let Some(row) = table.row(&format!("spc/study, {family:?} capability, {count}"), 2.0) {
            let x: Vec<f64> = draw_normal(count).into_iter().map(transform).collect();
            let run_peer = || percentile_capability(&x, None, Some(5.0), model).unwrap();
            row.ours(
                || Specification::new().upper(5.0).fit_non_normal(&x, family).unwrap(),
                |result| vec![result.ppk],
            )
            .peer("u-analytics", run_peer, |result| Vec::from_iter(result.cpk_star))
            .agree_within(1e-4);
        }
    }
}

/// Each side fits four families with a threshold. Ours penalises a threshold near the least reading, so the indices
/// differ slightly.
fn compare_threshold_capability(table: &Table, count: usize) {
    if let Some(row) = table.row(&format!("spc/study, capability with a threshold, {count}"), 2.0) {
        let x: Vec<f64> = draw_normal(count).iter().map(|z| 25.0 + (0.4 * z).exp()).collect();
        row.ours(
            || Specification::new().upper(30.0).fit_non_normal(&x, Family::Auto).unwrap(),
            |result| vec![result.ppk],
        )
        .script(create_script("threshold", &x))
        .agree_within(0.05);
    }
}

fn compare_normality(table: &Table) {
    for count in [100, 5000] {
        if let Some(row) = table.row(&format!("spc/study, Shapiro-Wilk, {count}"), 2.0) {
            let x = draw_normal(count);
            row.ours(|| spc::shapiro_wilk(&x).unwrap(), |test| vec![test.statistic])
                .peer("u-analytics", || testing::shapiro_wilk_test(&x).unwrap(), |test| vec![test.w])
                .script(create_script("shapiro", &x))
                .agree_within(1e-4);
        }
    }
    for count in [100, 100_000] {
        if let Some(row) = table.row(&format!("spc/study, Anderson-Darling, {count}"), 2.0) {
            let x = draw_normal(count);
            row.ours(|| spc::anderson_darling(&x).unwrap(), |test| vec![test.statistic])
                .peer(
                    "u-analytics",
                    || testing::anderson_darling_test(&x).unwrap(),
                    |test| vec![test.statistic],
                )
                .script(create_script("anderson", &x))
                .agree_within(1e-4);
        }
    }
}

fn compare_design(table: &Table) {
    for dim in [2, 10] {
        if let Some(row) = table.row(&format!("spc/study, MEWMA limit, {dim} variables"), 2.0) {
            let (mean, identity) =
                (vec![0.0; dim], Vec::from_fn(dim * dim, |cell| f64::from(cell % (dim + 1) == 0)));
            let options = Mewma::new(dim, 0.1).limit(Limit::RunLength(200.0));
            row.ours(|| options.known(&mean, &identity).unwrap(), |chart| vec![chart.limit()])
                .script(Script::new("spc.R", "mewma").option("dim", dim))
                .agree_within(1e-3);
        }
    }
    for h in [4.0, 12.0] {
        if let Some(row) = table.row(&format!("spc/study, head-start run length, h = {h}"), 2.0) {
            row.ours(
                || RunLength::cusum_on_side(2.0 / h, h, 0.0, Side::Upper, 0.5).unwrap().mean(),
                |mean| vec![mean],
            )
            .script(Script::new("spc.R", "cusum").option("h", h))
            .agree_within(1e-6);
        }
    }
}

fn compare_gauge_study(table: &Table, (parts, operators, replicates): (usize, usize, usize)) {
    if let Some(row) = table.row(&format!("spc/study, gauge R&R, {parts} x {operators} x {replicates}"), 2.0)
    {
        let mut x = draw_normal(parts * operators * replicates);
        x.iter_mut()
            .enumerate()
            .for_each(|(index, value)| *value += 2.0 * ((index / replicates) as f64).sin());
        let to_cells = |part: &[f64]| part.chunks(replicates).map(Vec::from).collect();
        let input = msa::GageRRInput {
            measurements: x.chunks(operators * replicates).map(to_cells).collect(),
            tolerance: None,
        };
        row.ours(
            || GaugeStudy::new(parts, operators).fit(&x).unwrap(),
            |study| vec![study.gauge_variance.sqrt()],
        )
        .peer("u-analytics", || msa::gage_rr_anova(&input).unwrap(), |study| vec![study.grr])
        .agree_within(1e-9);
    }
}
