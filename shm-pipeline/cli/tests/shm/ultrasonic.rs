use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use serde_json::{Value, json};
use shm_pipeline::ultrasonic::Specimen;
use shm_pipeline::ultrasonic::simulate::{FatigueTest, Rig};

use crate::support::TestDirectory;

mod channels;
mod sizing;

const SAMPLES: usize = 400;

fn simulate_specimens(rig: Rig, count: usize) -> Vec<Specimen> {
    FatigueTest::new(rig).samples(SAMPLES).records(30).specimens(count, 4)
}

fn format_waveform(record: &[f64], step: f64) -> String {
    let rows =
        record.iter().enumerate().map(|(index, value)| format!("{:.3},0,{value:.4}\n", step * index as f64));
    format!("time [us],drive [V],echo [V]\n{}", rows.collect::<String>())
}

fn format_column<'a>(records: impl IntoIterator<Item = &'a Vec<f64>>) -> String {
    records.into_iter().flatten().map(|value| format!("{value:.4}\n")).collect()
}

/// Writes a directory per specimen, and `all.csv` with its rows in reverse order of time.
fn create_fixtures(specimens: &[Specimen]) -> TestDirectory {
    let (directory, mut rows) = (TestDirectory::new(), Vec::new());
    for Specimen { name, records, labels } in specimens {
        for (index, (record, label)) in records.iter().zip(labels).enumerate() {
            directory.write(&format!("{name}/{index}.csv"), format_waveform(record, 0.01));
            let (cycles, cracked) = (label.time.unwrap(), u8::from(label.cracked.unwrap()));
            rows.push(format!(
                "{name},{cycles},{name}/{index}.csv,{cracked},{:.4}\n",
                label.crack_length.unwrap()
            ));
        }
    }
    rows.reverse();
    directory.write("all.csv", format!("Specimen,Cycles,File,Cracked,Crack length (mm)\n{}", rows.concat()));
    directory
}

fn get_scores(result: &Value) -> Vec<f64> {
    result["specimens"][0]["records"]
        .as_array()
        .unwrap()
        .iter()
        .map(|record| record["score"].as_f64().unwrap())
        .collect()
}

#[test]
fn every_record_layout_gives_same_scores() {
    let specimen = simulate_specimens(Rig::PulseEcho, 1).remove(0);
    let directory = create_fixtures(std::slice::from_ref(&specimen));
    let detect = |records: &str| directory.run_json(&format!("ultrasonic detect {records} --baseline 10"));
    let result = detect("all.csv --channel echo");
    assert_eq!(
        (&result["verdict"], &result["method"], &result["warnings"]),
        (&json!("alarm"), &json!("default"), &json!([]))
    );
    let specimen_result = &result["specimens"][0];
    assert_eq!(
        (&specimen_result["name"], &specimen_result["threshold"], &specimen_result["records"][9]["source"]),
        (&json!("S1"), &json!(1.0), &json!("S1/9.csv"))
    );
    assert_eq!(
        (&specimen_result["records"][9]["baseline"], &specimen_result["records"][10]["baseline"]),
        (&json!(true), &json!(false))
    );
    assert!(specimen_result["first_alarm"]["index"].as_u64() > Some(10));

    let mut lexicographic_paths: Vec<String> = (0..30).map(|index| format!("S1/{index}.csv")).collect();
    lexicographic_paths.sort();
    directory.write("long.txt", format_column(&specimen.records));
    directory.write(
        "rows.csv",
        specimen
            .records
            .iter()
            .map(|record| format_column([record]).trim().replace('\n', ",") + "\n")
            .collect::<String>(),
    );
    let files = lexicographic_paths.join(" ") + " --channel ECHO";
    for records in ["S1 --channel echo", &files, "long.txt --window 400", "rows.csv"] {
        assert_eq!(get_scores(&detect(records)), get_scores(&result), "{records}");
    }

    // The same files, as a German spreadsheet saves them.
    for name in lexicographic_paths.iter().map(String::as_str).chain(["all.csv"]) {
        let text = directory
            .read(name)
            .replace(',', ";")
            .replace('.', ",")
            .replace(",csv", ".csv")
            .replace('\n', ";\r\n");
        directory.write(
            name,
            format!("\u{feff}Prüfstand 3\r\n\r\n{text}")
                .encode_utf16()
                .flat_map(u16::to_le_bytes)
                .collect::<Vec<_>>(),
        );
    }
    assert_eq!(detect("all.csv --channel echo")["specimens"], result["specimens"]);
}

#[test]
fn standard_input_is_scored_incrementally() {
    let records = simulate_specimens(Rig::PulseEcho, 1).remove(0).records;
    let mut shm = Command::new(env!("CARGO_BIN_EXE_shm"))
        .args("ultrasonic detect - --window 400 --baseline 10 --json --check".split(' '))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let (mut input, output) = (shm.stdin.take().unwrap(), BufReader::new(shm.stdout.take().unwrap()));
    let mut lines = output.lines().map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
    input.write_all(format_column(&records[..10]).as_bytes()).unwrap();
    assert!(lines.by_ref().take(10).all(|line| line["baseline"] == true));
    for (index, record) in records.iter().enumerate().skip(10) {
        input.write_all(format_column([record]).as_bytes()).unwrap();
        assert_eq!(lines.next().unwrap()["index"], index);
    }
    input.write_all(b"0.5\n").unwrap();
    drop(input);
    let summary = lines.next().unwrap();
    assert_eq!(
        (&summary["verdict"], &summary["specimens"][0]["record_count"]),
        (&json!("alarm"), &json!(30))
    );
    assert!(summary["warnings"][0].as_str().unwrap().contains("truncated, with 1 sample of 400"));
    assert_eq!(shm.wait().unwrap().code(), Some(1));
}

#[test]
fn short_baseline_reports_required_record_count() {
    let directory = create_fixtures(&simulate_specimens(Rig::PulseEcho, 1));
    let line = "ultrasonic detect S1 --channel echo --baseline 3";
    let text = directory.run_text(line);
    assert!(
        text.starts_with("CANNOT ASSESS") && text.contains("needs at least 8 usable records, and has 3"),
        "{text}"
    );
    directory.create_command(&format!("{line} --check")).assert().code(1);
}

#[test]
fn flawed_records_are_named_with_their_files() {
    let mut specimen = simulate_specimens(Rig::ThroughTransmission, 1).remove(0);
    specimen.records[12].fill(0.0);
    specimen.records[13].truncate(100);
    specimen.records[14].iter_mut().for_each(|sample| *sample = sample.clamp(-0.2, 0.2));
    specimen.records[15][5] = f64::NAN;
    let directory = create_fixtures(&[specimen]);
    let text = directory.run_text("ultrasonic detect all.csv --channel echo --baseline 10");
    for part in
        ["flat (S1/12.csv)", "truncated (S1/13.csv)", "clipped (S1/14.csv)", "missing samples (S1/15.csv)"]
    {
        assert!(text.contains(part), "{text}");
    }
}

#[test]
fn trained_model_detects_and_rejects_incompatible_records() {
    let all = simulate_specimens(Rig::ThroughTransmission, 4);
    let directory = create_fixtures(&all);
    for (index, record) in all[0].records.iter().enumerate() {
        directory.write(&format!("slow/{index}.csv"), format_waveform(record, 0.02));
        directory.write(&format!("short/{index}.csv"), format_waveform(&record[..300], 0.01));
    }
    for method in ["default", "paper"] {
        directory.run_text(&format!(
            "ultrasonic train all.csv --channel echo --baseline 2 --model m.json --method {method}"
        ));
        let result = directory.run_json("ultrasonic detect all.csv --channel echo --model m.json");
        assert_eq!((&result["verdict"], &result["method"]), (&json!("alarm"), &json!(method)));
        directory.assert_refused(
            "ultrasonic detect slow --channel echo --model m.json",
            &["0.csv", "sample rate", "2e-8 s", "1e-8 s"],
        );
        directory
            .assert_refused("ultrasonic detect short --channel echo --model m.json", &["300 samples", "400"]);
        directory.assert_refused(
            "ultrasonic detect S1 --channel echo --model m.json --symbols 6",
            &["other settings"],
        );
    }
    directory.assert_refused(
        "ultrasonic detect S1 --channel echo --model m.json --method default",
        &["paper method"],
    );
    directory.write("m.json", &directory.read("m.json")[..300]);
    directory.assert_refused("ultrasonic detect S1 --channel echo --model m.json", &["m.json is damaged"]);
}

#[test]
fn version_1_models_load() {
    // A burst that loses half its amplitude from record 12 on. The models were trained on similar bursts.
    let burst = |record: usize, sample: usize| {
        let (gain, time) = (if record < 12 { 1.0 } else { 0.5 }, sample as f64 - 32.0);
        let noise = ((record * 64 + sample) as f64).powi(2).sin();
        format!("{:.3}\n", gain * (-time * time / 200.0).exp() * (0.7 * time).sin() + 0.01 * noise)
    };
    let directory = TestDirectory::new();
    directory.write(
        "bursts.txt",
        (0..16).flat_map(|record| (0..64).map(move |sample| burst(record, sample))).collect::<String>(),
    );
    for (model, first_alarm) in [
        (include_str!("../../../tests/fixtures/models/ultrasonic-v1-limits.json"), 14),
        (include_str!("../../../tests/fixtures/models/ultrasonic-v1-baseline.json"), 14),
        (include_str!("../../../tests/fixtures/models/ultrasonic-v1-paper.json"), 12),
    ] {
        directory.write("model.json", model);
        let result = directory.run_json("ultrasonic detect bursts.txt --window 64 --model model.json");
        assert_eq!(result["specimens"][0]["first_alarm"]["index"], first_alarm);
    }
}

#[test]
fn evaluate_scores_both_methods_and_applies_cracked_at() {
    let directory = create_fixtures(&simulate_specimens(Rig::ThroughTransmission, 5));
    let evaluate = |extra_arguments: &str| {
        directory
            .run_json(&format!("ultrasonic evaluate all.csv --channel echo --baseline 8 {extra_arguments}"))
    };
    let result = evaluate("");
    assert_eq!(
        (&result["methods"][0]["method"], &result["methods"][1]["method"]),
        (&json!("default"), &json!("paper"))
    );
    assert_eq!((&result["training_specimens"], &result["testing_specimens"]), (&json!(3), &json!(2)));
    assert_eq!(result, evaluate(""));
    let paper =
        |extra_arguments: &str| evaluate(&format!("--method paper {extra_arguments}"))["methods"][0].clone();
    assert_eq!(paper(""), result["methods"][1]);
    assert!(paper("--cracked-at 1")["auc"]["value"].as_f64() > result["methods"][1]["auc"]["value"].as_f64());
    assert_ne!(paper("--seed 1")["testing_accuracy"], paper("")["testing_accuracy"]);
}

#[test]
fn reports_contain_plots_and_escape_names() {
    let directory = create_fixtures(&simulate_specimens(Rig::ThroughTransmission, 3));
    directory.write("all.csv", directory.read("all.csv").replace("\nS1,", "\n<b>S1,"));
    for (command, titles) in [
        (
            "detect",
            ["Detection curve", "Residual against position and time", "change in the transition matrix"],
        ),
        ("evaluate", ["ROC curves", "Accuracy over the splits", "Probability of detection"]),
    ] {
        let line = format!("ultrasonic {command} all.csv --channel echo --baseline 8 --report page.html");
        directory.run_text(&line);
        let page = directory.read("page.html");
        assert!(
            titles.iter().all(|title| page.contains(title))
                && page.contains("&lt;b&gt;S1")
                && !page.contains("<b>S1")
        );
        directory.run_text(&line);
        assert_eq!(directory.read("page.html"), page);
    }
}

#[test]
fn invalid_input_prints_one_error_line() {
    let directory = create_fixtures(&simulate_specimens(Rig::PulseEcho, 1));
    directory.write("lost.csv", "file\nS1/0.csv\nS1/99.csv\n");
    directory.write("labels.csv", "file,cracked\nS1/0.csv,0\nS1/1.csv,maybe\n");
    directory.write("times.csv", "file,cycles\nS1/0.csv,0\nS1/1.csv,\n");
    directory.write("tiny.txt", "1\n2\n1\n3\n");
    directory.write("mV/0.csv", directory.read("S1/0.csv"));
    directory.write("mV/1.csv", directory.read("S1/1.csv").replace("[V]", "[mV]"));
    for (line, expected_substrings) in [
        ("detect S1 --channel echo", &["--baseline", "--model"][..]),
        ("detect S1 --baseline 10", &["several channels", "drive, echo"]),
        ("detect S1 --baseline 10 --channel ch9", &["ch9", "echo"]),
        ("detect S1 --channel echo --baseline 0", &["baseline is 0"]),
        ("detect S1 --channel echo --baseline 10 --false-alarm-rate 2", &["false-alarm rate is 2"]),
        ("detect S1 --channel echo --baseline 10 --depth 9", &["depth is 9"]),
        ("detect lost.csv --channel echo --baseline 1", &["99.csv"]),
        ("detect times.csv --channel echo --baseline 1", &["times.csv, line 3", "time is missing"]),
        ("detect mV --channel echo --baseline 1", &["1.csv is in mV"]),
        ("detect tiny.txt --baseline 1", &["32 needed, 4 found"]),
        ("detect tiny.txt --baseline 1 --window 100", &["4 samples", "window of 100"]),
        ("train labels.csv --channel echo --model m.json", &["labels.csv, line 3", "maybe"]),
        (
            "train all.csv --channel echo --model m.json --baseline 25",
            &["specimen S1", "labelled as cracked"],
        ),
        ("train all.csv --channel echo --model all.csv", &["would replace"]),
        ("evaluate lost.csv --channel echo", &["no column \"cracked\""]),
        ("evaluate all.csv --channel echo --cracked-at 50", &["no crack reaches"]),
    ] {
        directory.assert_refused(&format!("ultrasonic {line}"), expected_substrings);
    }
    // Only train and evaluate read labels.
    assert_eq!(
        directory.run_json("ultrasonic detect labels.csv --channel echo --baseline 1")["verdict"],
        "cannot_assess"
    );
}

#[test]
fn index_is_sorted_by_time_and_unknown_label_column_is_rejected() {
    let directory = create_fixtures(&simulate_specimens(Rig::PulseEcho, 1));
    let expected = get_scores(&directory.run_json("ultrasonic detect S1 --channel echo --baseline 10"));
    let newest_first = |header: &str, prefix: &str| {
        let rows = (0..30).rev().map(|index| format!("S1/{index}.csv,{prefix}{:02}\n", index + 1));
        directory.write("index.csv", format!("file,{header}\n{}", rows.collect::<String>()));
    };
    for (header, prefix) in [("hours", "1"), ("Recorded", "2030-01-")] {
        newest_first(header, prefix);
        assert_eq!(
            get_scores(&directory.run_json("ultrasonic detect index.csv --channel echo --baseline 10")),
            expected
        );
    }
    newest_first("label", "");
    directory.assert_refused(
        "ultrasonic train index.csv --channel echo --model m.json",
        &["\"label\"", "healthy"],
    );

    let row = |row: u32| {
        (0..32).map(|index| format!("{:.3}", f64::from(row * index).sin())).collect::<Vec<_>>().join(",")
    };
    directory.write("tall.csv", (1..200).map(|index| row(index) + "\n").collect::<String>());
    assert!(directory.run_text("ultrasonic detect tall.csv --baseline 10").contains("transpose"));
}

#[test]
fn transposed_matrix_is_rejected() {
    let records = FatigueTest::new(Rig::PulseEcho)
        .healthy()
        .samples(SAMPLES)
        .records(450)
        .specimens(1, 4)
        .remove(0)
        .records;
    let line = |values: Vec<f64>| {
        values.iter().map(|value| format!("{value:.4}")).collect::<Vec<_>>().join(",") + "\n"
    };
    let format_sample_row = |sample: usize| line(records[..40].iter().map(|record| record[sample]).collect());
    let directory = TestDirectory::new();
    directory.write("columns.csv", (0..SAMPLES).map(format_sample_row).collect::<String>());
    directory.assert_refused(
        "ultrasonic detect columns.csv --baseline 15",
        &["columns.csv", "each column", "--window 40"],
    );
    assert_eq!(
        get_scores(&directory.run_json("ultrasonic detect columns.csv --baseline 15 --window 40")).len(),
        SAMPLES
    );
    // More records than samples do not imply a transposed matrix.
    directory.write("rows.csv", records.iter().cloned().map(line).collect::<String>());
    assert_eq!(directory.run_json("ultrasonic detect rows.csv --baseline 40")["verdict"], "no_alarm");
}
