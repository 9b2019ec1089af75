//! Properties of every workflow: independence of the file dialect, and safe output.

use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::Value;

use crate::support::TestDirectory;

/// Returns the table `clean` in each dialect that the manual lists.
fn resave_variants(clean: &str) -> Vec<Vec<u8>> {
    let (header, rows) = clean.split_once('\n').unwrap();
    let comma_decimals = |text: &str| {
        let cell =
            |cell: &str| if cell.parse::<f64>().is_ok() { cell.replace('.', ",") } else { cell.to_owned() };
        text.lines()
            .map(|line| line.split(',').map(cell).collect::<Vec<_>>().join(";") + ";\r\n")
            .collect::<String>()
    };
    let titled = format!("Prüfung 7\nOperator,Kim\n\n{}\n{rows},,\n\n", header.to_uppercase());
    vec![
        comma_decimals(clean).into_bytes(),
        clean.replace(',', "\t").replace('\n', "\r").into_bytes(),
        format!("{header}\n{rows}").replace(',', "   ").into_bytes(),
        clean
            .lines()
            .map(|line| format!("\"{}\"\n", line.replace(',', "\",\"")))
            .collect::<String>()
            .into_bytes(),
        encoding_rs::WINDOWS_1252.encode(&titled).0.into_owned(),
        format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ]
}

fn to_lowercase_json(result: &Value) -> String {
    result.to_string().to_lowercase()
}

#[test]
fn demo_results_do_not_depend_on_file_encoding_or_delimiter() {
    let directory = TestDirectory::new();
    let printed = directory.run_text("demo --out d");
    assert_eq!(printed.matches("Simulated truth:").count(), 4);
    for workflow in ["ultrasonic", "strain", "growth"] {
        assert!(printed.contains(&format!("$ shm {workflow} ")));
        assert!(directory.read(&format!("d/{workflow}/report.html")).contains("<svg"));
    }

    let strain = "strain detect d/strain/panel.csv --baseline 5000 --positions d/strain/positions.csv";
    let ultrasonic = "ultrasonic detect d/ultrasonic/new-part.csv --baseline 15";
    for (file, command) in [
        ("d/ultrasonic/new-part.csv", ultrasonic),
        ("d/ultrasonic/S9/50.csv", ultrasonic),
        ("d/strain/panel.csv", strain),
        ("d/strain/positions.csv", strain),
        ("d/growth/lengths.csv", "growth forecast d/growth/lengths.csv --critical-length 8"),
        ("d/growth/crack.csv", "growth forecast d/growth/crack.csv --critical-length 8"),
    ] {
        let (clean, expected) = (directory.read(file), directory.run_json(command));
        assert_eq!(expected["verdict"], "alarm", "{command}");
        for (variant_index, bytes) in resave_variants(&clean).into_iter().enumerate() {
            directory.write(file, bytes);
            assert!(
                to_lowercase_json(&directory.run_json(command)) == to_lowercase_json(&expected),
                "{file}, variant {variant_index}"
            );
        }
        directory.write(file, clean);
    }
}

const LENGTHS: &str = "cycles,length\n0,1\n1,1.5\n2,2.1\n3,2.5\n4,3.1\n5,3.5\n";

#[test]
fn output_never_overwrites_input_through_any_path() {
    let directory = TestDirectory::new();
    let input = directory.write("in.csv", LENGTHS);
    std::fs::hard_link(input, directory.path("linked.html")).unwrap();
    for name in ["in.csv", "./in.csv", "linked.html"] {
        directory
            .assert_refused(&format!("growth forecast in.csv --report {name}"), &["would replace the input"]);
    }
    assert_eq!(directory.read("in.csv"), LENGTHS);
}

#[test]
fn failed_write_preserves_file_and_leaves_no_temporary() {
    let directory = TestDirectory::new();
    let path = directory.write("old.html", "old");
    let failed = shm_cli::output::write_file(&path, &shm_cli::input::Inputs::default(), &|out| {
        out.write_all(&[b'x'; 100_000])?;
        anyhow::bail!("the disk is full")
    });
    assert!(format!("{:#}", failed.unwrap_err()).contains("old.html: the disk is full"));
    assert_eq!(
        (directory.read("old.html").as_str(), std::fs::read_dir(directory.path("")).unwrap().count()),
        ("old", 1)
    );
}

#[test]
fn broken_pipe_prints_no_error_and_preserves_exit_status() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut shm = Command::new(env!("CARGO_BIN_EXE_shm"));
    shm.args(["growth", "forecast", "-", "--critical-length", "4", "--check", "--json"]);
    let mut child = shm.stdin(Stdio::piped()).stdout(writer).stderr(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(LENGTHS.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr.as_slice()), (Some(1), &b""[..]));
}

#[test]
fn newer_corrupt_or_other_workflow_model_is_rejected() {
    let directory = TestDirectory::new();
    directory.write("t.csv", "a,b\n1,2\n2,3\n");
    for (model, cause) in [
        (r#"{"format_version": 999, "workflow": "strain", "model": {}}"#, "newer"),
        (r#"{"format_version": 1, "workflow": "strain", "model": {}}"#, "damaged"),
        (r#"{"format_version": 1, "workflow": "str"#, "damaged"),
        (r#"{"format_version": 1, "workflow": "ultrasonic", "model": {}}"#, "for `shm ultrasonic`"),
    ] {
        directory.write("m.json", model);
        directory.assert_refused("strain detect t.csv --model m.json", &["m.json", cause]);
    }
}

#[test]
fn report_on_200_gauges_is_under_3_mb() {
    let directory = TestDirectory::new();
    let noise = |row: usize, gauge: usize| ((row * 200 + gauge) as f64).powf(1.5).sin();
    let names: Vec<String> = (0..200).map(|gauge| format!("G{gauge}")).collect();
    let line = |row: usize| {
        let load = 50.0 + 30.0 * (row as f64 / 7.0).sin();
        let gain = |gauge: usize| if gauge.is_multiple_of(9) && row > 3000 { 4.0 } else { 3.0 };
        (0..200).fold(format!("{load:.2}"), |line, gauge| {
            format!("{line},{:.2}", gain(gauge) * load + noise(row, gauge))
        }) + "\n"
    };
    directory
        .write("wide.csv", format!("load,{}\n{}", names.join(","), (0..4000).map(line).collect::<String>()));
    assert_eq!(
        directory.run_json("strain detect wide.csv --baseline 2000 --report r.html")["verdict"],
        "alarm"
    );
    assert!(directory.read("r.html").len() < 3_000_000);
}

#[test]
fn every_command_has_help_example_and_completion() {
    let directory = TestDirectory::new();
    let script = directory.run_text("completions bash");
    for command in [
        "demo",
        "ultrasonic detect",
        "ultrasonic train",
        "ultrasonic evaluate",
        "strain detect",
        "strain train",
        "growth forecast",
        "growth evaluate",
    ] {
        assert!(directory.run_text(&format!("{command} --help")).contains("Example"), "{command}");
        assert!(script.contains(command.rsplit(' ').next().unwrap()));
    }
}
