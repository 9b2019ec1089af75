//! The ultrasonic tables: held-out accuracy beside the paper's figures, false alarms without labels, and sizing.

use shm_pipeline::Verdict;
use shm_pipeline::ultrasonic::simulate::{FatigueTest, Rig};
use shm_pipeline::ultrasonic::{Detector, Estimate, Performance, Result, Splits};

const RIGS: [(&str, Rig); 3] = [
    ("Through-transmission", Rig::ThroughTransmission),
    ("Pulse-echo", Rig::PulseEcho),
    ("Vibration", Rig::Vibration),
];
/// As many as the paper tested of each notch.
const SPECIMEN_COUNT: usize = 15;
/// Independent sets of that many specimens, over which each figure is averaged.
const SET_COUNT: u64 = 5;
const UNLABELLED_SPECIMEN_COUNT: usize = 200;
const BASELINE: usize = 20;

pub fn run() {
    for print_table in [print_labelled_table, print_unlabelled_table, print_sizing_table] {
        print_table().expect("simulated specimens are valid input");
    }
}

fn print_labelled_table() -> Result<()> {
    println!("## Ultrasonic\n");
    println!(
        "| Rig | Coupling varies by | Crack | Paper's own accuracy, U / V notch | `--method paper` | Default | Specimens with a false alarm, paper / default |"
    );
    println!("|---|---|---|---|---|---|---|");
    for (rig, spread, length, published) in [
        (0, 0.0, 0.2, "82% / 86%"),
        (0, 0.1, 0.2, ""),
        (0, 0.2, 0.2, ""),
        (0, 0.0, 1.0, "90% / 91%"),
        (0, 0.2, 1.0, ""),
        (1, 0.2, 0.2, ""),
        (2, 0.2, 0.2, ""),
    ] {
        let (name, rig) = RIGS[rig];
        let mut sets = Vec::new();
        for seed in 100..100 + SET_COUNT {
            let mut specimens = FatigueTest::new(rig).coupling_spread(spread).specimens(SPECIMEN_COUNT, seed);
            specimens.iter_mut().for_each(|specimen| specimen.relabel(length));
            sets.push(Detector::new().baseline(BASELINE).evaluate(&specimens, Splits::default())?.methods);
        }
        let mean = |get_metric: fn(&Performance) -> Option<Estimate>| {
            let value = |methods: &Vec<Performance>, method: usize| {
                get_metric(&methods[method]).map_or(f64::NAN, |metrics| metrics.value)
            };
            [0, 1].map(|method| {
                100.0 * sets.iter().map(|methods| value(methods, method)).sum::<f64>() / SET_COUNT as f64
            })
        };
        let ([default, paper], [default_false, paper_false]) =
            (mean(|metrics| metrics.balanced_accuracy), mean(|metrics| metrics.specimens_falsely_alarmed));
        println!(
            "| {name} | {:.0}% | {length} mm | {published} | {paper:.1}% | {default:.1}% | {paper_false:.0}% / {default_false:.0}% |",
            100.0 * spread
        );
    }

    Ok(())
}

fn print_unlabelled_table() -> Result<()> {
    println!(
        "\n| Rig, with no labels | Healthy records above the limit | Healthy lives alarmed | Cracked lives alarmed | Median crack at the first alarm |"
    );
    println!("|---|---|---|---|---|");
    let detector = Detector::new().baseline(BASELINE);
    for (name, rig) in RIGS {
        let (mut above, mut judged, mut false_alarms, mut lengths) = (0, 0, 0, Vec::new());
        for seed in 0..UNLABELLED_SPECIMEN_COUNT as u64 {
            let found =
                detector.detect(&FatigueTest::new(rig).healthy().specimens(1, 1000 + seed)[0].records)?;
            above += found.records[BASELINE..].iter().filter(|record| record.score > Some(1.0)).count();
            judged += found.summary.judged;
            false_alarms += usize::from(found.summary.verdict == Verdict::Alarm);

            let cracking = FatigueTest::new(rig).specimens(1, 2000 + seed).remove(0);
            let first_alarm = detector.detect(&cracking.records)?.summary.first_alarm;
            lengths.extend(
                first_alarm
                    .and_then(|(index, _)| cracking.labels[index].crack_length)
                    .filter(|&length| length > 0.0),
            );
        }
        println!(
            "| {name} | {above} of {judged} | {false_alarms} of {UNLABELLED_SPECIMEN_COUNT} | {} of {UNLABELLED_SPECIMEN_COUNT} | {:.2} mm |",
            lengths.len(),
            spc::median(&lengths)?
        );
    }
    Ok(())
}

fn print_sizing_table() -> Result<()> {
    println!(
        "\n| Rig | RMSE of the length | RMSE of a constant | 90% interval covers | a50 / a90 / a90/95 |"
    );
    println!("|---|---|---|---|---|");
    for (name, rig) in RIGS {
        let specimens = FatigueTest::new(rig).specimens(2 * SPECIMEN_COUNT, 3000);
        let (training, testing) = specimens.split_at(SPECIMEN_COUNT);
        let detector = Detector::new().baseline(BASELINE);
        let pod = detector.evaluate(training, Splits::default())?.methods[0].pod;
        let model = detector.train(training)?;
        let constant = model.sizing().map_or(f64::NAN, |sizing| sizing.constant.intercept);
        let (detector, mut sums, mut count) = (detector.model(model), [0.0; 3], 0.0);
        for specimen in testing {
            let records = detector.detect(&specimen.records)?.records;
            let lengths = records.iter().zip(&specimen.labels).skip(BASELINE);
            for (found, expected) in
                lengths.filter_map(|(record, label)| record.crack_length.zip(label.crack_length))
            {
                sums[0] += (found.estimate - expected).powi(2);
                sums[1] += (constant - expected).powi(2);
                sums[2] += f64::from((found.interval[0]..=found.interval[1]).contains(&expected));
                count += 1.0;
            }
        }
        let [error, constant_error, coverage] = sums.map(|sum| sum / count);
        println!(
            "| {name} | {:.3} mm | {:.3} mm | {:.0}% | {} |",
            error.sqrt(),
            constant_error.sqrt(),
            100.0 * coverage,
            pod.map_or("refused".to_owned(), |pod| format!(
                "{:.2} / {:.2} / {:.2} mm",
                pod.a50, pod.a90, pod.a90_95
            ))
        );
    }
    Ok(())
}
