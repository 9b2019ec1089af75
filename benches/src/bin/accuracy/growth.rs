//! The growth paper's tables, on simulated defects.

use shm_pipeline::growth::simulate::{self, Crack, Evolution, Figure, Specimen};
use shm_pipeline::growth::{Backtest, Defect, Fleet, Forecaster, Geometry, Horizon, Method, Score, Trial};

const SEED_COUNT: u64 = 50;
const HISTORY_LENGTH: usize = 20;
/// The area differences in % of the paper's Tables 2 (ARIMA) and 3 (VAR): a row per evolution, a column per shape.
const PUBLISHED: [[[f64; 4]; 5]; 2] = [
    [[0.0; 4], [0.0; 4], [15.0, 10.0, 19.0, 15.0], [4.0, 5.0, 8.0, 11.0], [7.0, 5.0, 4.5, 17.0]],
    [[0.0; 4], [0.0; 4], [16.0, 19.0, 19.0, 16.5], [6.0, 7.5, 9.0, 19.0], [8.0, 21.0, 9.0, 25.0]],
];

pub fn run() {
    print_grid_tables();
    print_crack_table();
    print_kink_table();
    print_exponent_table();
    print_finite_width_table();
}

fn run_backtest(defects: &[Defect], seen: std::ops::RangeInclusive<usize>, steps: &[usize]) -> Vec<Trial> {
    let results = Backtest::new(Forecaster::new()).seen(seen).steps(steps).run_all(defects);
    results
        .into_iter()
        .flat_map(|result| result.expect("a simulated defect can be forecast").trials)
        .collect()
}

fn format_percent(fraction: Option<f64>) -> String {
    match fraction {
        None => "-".into(),
        Some(fraction) if fraction.abs() >= 10.0 => "over 1,000".into(),
        Some(fraction) => format!("{:.1}", 100.0 * fraction),
    }
}

/// One measure at each number of steps, between slashes.
fn format_by_steps(
    trials: &[Trial],
    method: Method,
    steps: &[usize],
    measure: fn(Score) -> String,
) -> String {
    steps.iter().map(|&steps| measure(Score::of(trials, method, steps))).collect::<Vec<_>>().join(" / ")
}

fn print_grid_tables() {
    println!("\n### Growth: the paper's grid, area difference in % one step ahead\n");
    println!("Triangle / rectangle / circle / polygon, {SEED_COUNT} seeds a cell.\n");
    println!(
        "| Evolution | Table 2 (ARIMA) | `paper` | Table 3 (VAR) | `paper-var` | Default |\n|---|---|---|---|---|---|"
    );
    let mut all = Vec::new();
    for (row, evolution) in Evolution::ALL.into_iter().enumerate() {
        let cell = |figure: Figure| {
            let first = SEED_COUNT * (4 * row as u64 + figure as u64);
            let defects: Vec<Defect> = (first..first + SEED_COUNT)
                .map(|seed| simulate::grid(figure, evolution, HISTORY_LENGTH + 5, 0.02, seed))
                .collect();
            run_backtest(&defects, HISTORY_LENGTH..=HISTORY_LENGTH, &[1, 5])
        };
        let cells = Figure::ALL.map(cell);
        let format_cells = |method| {
            cells
                .each_ref()
                .map(|cell| format_percent(Score::of(cell, method, 1).area_difference))
                .join(" / ")
        };
        let [arima, var] = PUBLISHED.map(|table| table[row].map(|value| value.to_string()).join(" / "));
        println!(
            "| {evolution:?} | {arima} | {} | {var} | {} | {} |",
            format_cells(Method::Paper),
            format_cells(Method::PaperVar),
            format_cells(Method::Default)
        );
        all.extend(cells.concat());
    }
    println!("\nOver all cells, 1 / 5 steps ahead, in %:\n");
    print_summary(&all, &[1, 5]);
}

fn print_summary(trials: &[Trial], steps: &[usize]) {
    println!(
        "| Method | IoU | Overlap | Tip error (length units) | 90% interval covers | Outer outline holds |\n|---|---|---|---|---|---|"
    );
    let measures: [fn(Score) -> String; 5] = [
        |score| format_percent(score.iou),
        |score| format_percent(score.overlap),
        |score| format!("{:+.2}", score.tip_error.unwrap_or(f64::NAN)),
        |score| format_percent(score.coverage),
        |score| format_percent(score.containment),
    ];
    for method in Method::ALL {
        println!(
            "| {} | {} |",
            method.name(),
            measures.map(|measure| format_by_steps(trials, method, steps, measure)).join(" | ")
        );
    }
}

fn print_crack_table() {
    println!("\n### Growth: a Paris crack, 1 / 5 / 10 steps ahead, in % and mm\n");
    println!(
        "{} seeds. The paper's Table 5, on its own measured crack, has an overlap of 100 / 96 / 91.\n",
        4 * SEED_COUNT
    );
    let cracks: Vec<Defect> = (0..4 * SEED_COUNT).map(|seed| Crack::default().pixels(seed)).collect();
    print_summary(&run_backtest(&cracks, HISTORY_LENGTH..=HISTORY_LENGTH, &[1, 5, 10]), &[1, 5, 10]);
}

fn print_kink_table() {
    println!("\n### Growth: one-step overlap in % after a kink of 35 degrees\n");
    println!("| Inspection after the kink | 1 | 2 | 3 | 4 | 5 |\n|---|---|---|---|---|---|");
    println!(
        "| Table 6 (ARIMA), measured crack | 83 | 96 | 95 | 99 | 95 |\n| Table 7 (VAR), measured crack | 63 | 70 | 66 | 92 | 70 |"
    );
    let kinked = Crack { kink: Some((HISTORY_LENGTH - 1, 35_f64.to_radians())), ..Crack::default() };
    let trials = run_backtest(
        &(0..SEED_COUNT).map(|seed| kinked.pixels(seed)).collect::<Vec<_>>(),
        HISTORY_LENGTH..=HISTORY_LENGTH + 4,
        &[1],
    );
    for method in Method::ALL {
        let overlap = |seen| {
            format_percent(Score::of(trials.iter().filter(|trial| trial.seen == seen), method, 1).overlap)
        };
        println!(
            "| {} | {} |",
            method.name(),
            (HISTORY_LENGTH..HISTORY_LENGTH + 5).map(overlap).collect::<Vec<_>>().join(" | ")
        );
    }
}

fn print_exponent_table() {
    println!(
        "\n### Growth: remaining life of a Paris crack from 4 to 16 mm, from lengths at half its life\n"
    );
    println!("Medians of forecast over true remaining life. Above 1 is late.\n");
    println!(
        "| Paris exponent | Earliest | Expected | Latest | 90% interval covers, % |\n|---|---|---|---|---|"
    );
    for exponent in [2.0, 3.0, 4.0, 5.0, 6.0, 8.0] {
        let life = |seed| {
            let crack =
                Crack { exponent, inspections: 2 * HISTORY_LENGTH, last_length: 16.0, ..Crack::default() }
                    .lengths(seed);
            let history = Forecaster::new().forecast(&crack).ok()?.history;
            // The simulator stops a crack that runs away, so take the first time at the final length.
            let end = history
                .lengths()
                .iter()
                .position(|&length| length == history.lengths()[history.len() - 1])?;
            let critical = Forecaster::new()
                .critical_length(history.lengths()[end])
                .forecast(&crack.first(HISTORY_LENGTH))
                .ok()?
                .critical;
            let (now, end) = (history.times()[HISTORY_LENGTH - 1], history.times()[end]);
            Some(
                [critical.earliest, critical.expected, critical.latest]
                    .map(|time| time.map_or(f64::MAX, |time| (time - now) / (end - now))),
            )
        };
        let lives: Vec<[f64; 3]> =
            (0..4 * SEED_COUNT).map(|seed| life(seed).expect("a simulated crack can be forecast")).collect();
        let median = |k: usize| {
            let middle = spc::median(&lives.iter().map(|life| life[k].min(99.0)).collect::<Vec<_>>())
                .expect("there are lives");
            if middle < 99.0 { format!("{middle:.2}") } else { "over 99".to_owned() }
        };
        let covered =
            lives.iter().filter(|life| life[0] <= 1.0 && 1.0 <= life[2]).count() as f64 / lives.len() as f64;
        println!(
            "| {exponent} | {} | {} | {} | {} |",
            median(0),
            median(1),
            median(2),
            format_percent(Some(covered))
        );
    }
}

fn make_fleet(specimen: &Specimen) -> Fleet {
    let make_member = |index: usize| {
        let mut member = specimen.inspect(20, 1.0, 1000 + index as u64);
        member.times.iter_mut().for_each(|time| *time *= 0.855 + 0.01 * index as f64);
        member
    };
    Fleet::new(&Vec::from_fn(30, make_member)).expect("simulated cracks are valid")
}

fn print_finite_width_table() {
    println!("\n### Growth: remaining life in a part of finite width\n");
    println!(
        "| Crack | Life used | Geometry unknown | Geometry given | Fleet of 30 | Fleet of another geometry |\n|---|---|---|---|---|---|"
    );
    let width = 50.0;
    for (name, geometry, lengths, exponent) in [
        ("Centre", Geometry::Centre { width }, [5.0, 40.0], 3.0),
        ("Edge", Geometry::Edge { width }, [5.0, 30.0], 3.0),
        ("Compact", Geometry::Compact { width }, [12.5, 35.0], 3.0),
        ("Edge, exponent 4", Geometry::Edge { width }, [5.0, 30.0], 4.0),
    ] {
        let specimen = Specimen { geometry, lengths, exponent, scatter: 0.1, noise: 0.05 };
        let fleet = make_fleet(&specimen);
        let (other, other_lengths) = match geometry {
            Geometry::Centre { .. } => (Geometry::Edge { width }, [5.0, 30.0]),
            _ => (Geometry::Centre { width }, [5.0, 40.0]),
        };
        let other_fleet = make_fleet(&Specimen { geometry: other, lengths: other_lengths, ..specimen });
        let base = Forecaster::new().critical_length(lengths[1]).horizon(Horizon::Steps(1));
        for end_time in [0.5, 0.9] {
            let cracks: Vec<Defect> =
                (0..4 * SEED_COUNT).map(|seed| specimen.inspect(12, end_time, seed)).collect();
            let cells = [
                base.clone(),
                base.clone().geometry(geometry),
                base.clone().fleet(fleet.clone()),
                base.clone().fleet(other_fleet.clone()),
            ]
            .map(|forecaster| {
                let to_ratio =
                    |time: Option<f64>| time.map_or(99.0, |time| (time - end_time) / (1.0 - end_time));
                let (earliest, errors): (Vec<f64>, Vec<f64>) = (forecaster.forecast_all(&cracks).into_iter())
                    .map(|result| result.expect("a simulated crack can be forecast").critical)
                    .map(|critical| (to_ratio(critical.earliest), (to_ratio(critical.expected) - 1.0).abs()))
                    .unzip();
                let late_fraction =
                    earliest.iter().filter(|&&ratio| ratio > 1.0).count() as f64 / cracks.len() as f64;
                let [earliest, error] =
                    [earliest, errors].map(|values| spc::median(&values).expect("there are cracks"));
                format!("{:.1} / {earliest:.2} / {:.0}", 100.0 * late_fraction, 100.0 * error)
            });
            println!("| {name} | {:.0}% | {} |", 100.0 * end_time, cells.join(" | "));
        }
    }
}
