//! The strain workflow on simulated gauge networks.

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;
use rayon::prelude::*;
use shm_pipeline::Verdict;
use shm_pipeline::strain::simulate::{Layout, Loading, PITCH, Scenario};
use shm_pipeline::strain::{Detector, State, paper};

const LINES: [Layout; 4] = [Layout::Line(5), Layout::Line(10), Layout::Line(20), Layout::Line(50)];
const GRIDS: [Layout; 4] = [Layout::Grid(3, 2), Layout::Grid(3, 3), Layout::Grid(5, 5), Layout::Grid(10, 5)];
const FEW: [Layout; 4] = [Layout::Line(5), Layout::Line(10), Layout::Grid(3, 3), Layout::Grid(4, 4)];

#[derive(Clone, Copy, PartialEq)]
enum Method {
    Paper,
    WithLoad,
    GaugesAlone,
}

impl Method {
    fn name(self) -> &'static str {
        match self {
            Self::Paper => "`--method paper`",
            Self::WithLoad => "default, load column",
            Self::GaugesAlone => "default, gauges alone",
        }
    }
}

/// A kind of record. Damage comes in the first half of the rows after the baseline.
struct Setting {
    name: &'static str,
    layouts: [Layout; 4],
    baseline: usize,
    later: usize,
    crack_length: f64,
    adjust: fn(Scenario) -> Scenario,
}

struct Detection {
    verdict: Verdict,
    alarmed: Vec<usize>,
    /// The centre and radius of each crack.
    regions: Vec<([f64; 2], f64)>,
}

struct Run {
    healthy: Verdict,
    /// The distance from the crack to the nearest one reported, and that one's radius.
    miss: Option<(f64, f64)>,
    finds_gain: bool,
    alarms_healthy_gauge: bool,
}

pub fn run() {
    let long = |name, layouts, adjust| Setting {
        name,
        layouts,
        baseline: 10_000,
        later: 10_000,
        crack_length: 10.0,
        adjust,
    };
    let short = |name, baseline, later, crack_length, adjust| Setting {
        name,
        layouts: FEW,
        baseline,
        later,
        crack_length,
        adjust,
    };
    println!("### Lines and grids of 5 to 50 gauges, 10 mm crack\n");
    let methods = [Method::Paper, Method::WithLoad, Method::GaugesAlone];
    print_table(&[long("Lines", LINES, |same| same), long("Grids", GRIDS, |same| same)], &methods, 200);

    println!("\n### Other records, 5 to 16 gauges\n");
    let others = [
        long("Noise x 3", FEW, |s| s.noise(15.0, 0.5)),
        long("Noise AR(1) 0.95", FEW, |s| s.noise(5.0, 0.95)),
        long("Slow load, AR(1) 0.99", FEW, |s| s.loading(Loading::Random(0.99))),
        long("Drift x 10", FEW, |s| s.drift(200.0)),
        long("Traffic", FEW, |s| s.loading(Loading::Traffic)),
        short("Constant load, 30 mm crack", 10_000, 10_000, 30.0, |s| s.loading(Loading::Constant)),
        short("500 + 5,000 rows", 500, 5000, 10.0, |same| same),
        short("100 + 100 rows, 20 mm crack", 100, 100, 20.0, |same| same),
        short("30 + 70 rows, 20 mm crack", 30, 70, 20.0, |same| same),
        short("Rising load, 6 + 6 rows, 20 mm crack", 6, 6, 20.0, |s| {
            s.loading(Loading::Rising(40.0)).noise(5.0, 0.0)
        }),
    ];
    print_table(&others, &methods[1..], 100);
}

fn print_table(settings: &[Setting], methods: &[Method], runs: u64) {
    println!(
        "| Record | Method | Healthy: alarm | Healthy: cannot assess | Crack found | Median miss, mm | \
         In its circle | 5% gain found | Healthy gauge alarmed |\n|---|---|--:|--:|--:|--:|--:|--:|--:|"
    );
    for setting in settings {
        let all: Vec<Vec<Run>> =
            (0..runs).into_par_iter().map(|seed| run_trial(setting, methods, seed)).collect();
        for (index, method) in methods.iter().enumerate() {
            let iter_runs = || all.iter().map(|runs| &runs[index]);
            let format_rate = |holds: fn(&Run) -> bool| {
                format_percent(iter_runs().filter(|run| holds(run)).count(), all.len())
            };
            let misses: Vec<f64> = iter_runs().filter_map(|run| Some(run.miss?.0)).collect();
            let inside =
                iter_runs().filter(|run| run.miss.is_some_and(|(miss, radius)| miss <= radius)).count();
            println!(
                "| {} | {} | {} | {} | {} | {:.1} | {} | {} | {} |",
                setting.name,
                method.name(),
                format_rate(|run| run.healthy == Verdict::Alarm),
                format_rate(|run| run.healthy == Verdict::CannotAssess),
                format_rate(|run| run.miss.is_some_and(|(miss, _)| miss <= PITCH)),
                spc::median(&misses).unwrap_or(f64::NAN),
                format_percent(inside, misses.len()),
                format_rate(|run| run.finds_gain),
                format_rate(|run| run.alarms_healthy_gauge),
            );
        }
    }
}

fn format_percent(count: usize, total: usize) -> String {
    format!("{:.1}%", 100.0 * count as f64 / total as f64).replace(".0%", "%")
}

fn run_trial(setting: &Setting, methods: &[Method], seed: u64) -> Vec<Run> {
    let layout = setting.layouts[seed as usize % setting.layouts.len()];
    let positions = layout.positions();
    let mut random = Pcg64Mcg::seed_from_u64(!seed);
    let centre = positions[positions.len() - 1].map(|end| end * random.random::<f64>());
    let onset = setting.baseline + random.random_range(0..setting.later / 2);
    let (changed, sign) = (random.random_range(0..positions.len()), if random.random() { 1.0 } else { -1.0 });

    let healthy = (setting.adjust)(Scenario::new(layout).rows(setting.baseline + setting.later));
    let cracked = healthy.clone().crack(centre, setting.crack_length, onset);
    let gain_changed = healthy.clone().gain_change(changed, 0.05 * sign, onset);
    let records = [healthy, cracked, gain_changed].map(|scenario| scenario.run(seed));
    let evaluate_method = |&method: &Method| {
        let [healthy, cracked, gain_changed] = records.each_ref().map(|record| {
            let readings = if method == Method::WithLoad { record.readings() } else { record.gauges_alone() };
            detect_cracks(method, &readings, setting.baseline, &positions)
                .expect("a simulated record is valid")
        });
        let misses =
            cracked.regions.iter().map(|&([x, y], radius)| ((x - centre[0]).hypot(y - centre[1]), radius));
        Run {
            healthy: healthy.verdict,
            miss: misses.min_by(|a, b| a.0.total_cmp(&b.0)),
            finds_gain: gain_changed.alarmed.contains(&changed),
            alarms_healthy_gauge: gain_changed.alarmed.iter().any(|&gauge| gauge != changed),
        }
    };
    methods.iter().map(evaluate_method).collect()
}

fn detect_cracks(
    method: Method,
    readings: &shm_pipeline::strain::Readings,
    baseline: usize,
    positions: &[[f64; 2]],
) -> shm_pipeline::strain::Result<Detection> {
    let alarmed =
        |states: Vec<State>| (0..states.len()).filter(|&gauge| states[gauge] == State::Alarm).collect();
    Ok(if method == Method::Paper {
        let assessment = paper::detect(readings, baseline, Some(positions))?;
        Detection {
            verdict: assessment.verdict,
            alarmed: alarmed(assessment.gauges.iter().map(|gauge| gauge.state).collect()),
            regions: assessment.crack.iter().filter_map(|crack| crack.centre.zip(crack.radius)).collect(),
        }
    } else {
        let assessment = Detector::new().detect(readings, baseline, Some(positions))?;
        Detection {
            verdict: assessment.verdict,
            alarmed: alarmed(assessment.gauges.iter().map(|gauge| gauge.state).collect()),
            regions: assessment
                .cracks
                .iter()
                .filter_map(|crack| crack.region)
                .map(|region| (region.centre, region.radius))
                .collect(),
        }
    })
}
