use std::fmt::Write;
use std::ops::Range;

use serde_json::{Value, json};
use shm_pipeline::strain::simulate::{Layout, Record, Scenario};

use crate::support::TestDirectory;

const POSITIONS: &str = "gauge,x,y\nG1,0,0\nG2,40,0\nG3,80,0\nG4,120,0\nG5,160,0\n";
const STATIC_TEST: &str = "step,G1,G2,G3,G4,G5
1,100.2,120.5,139.1,160.8,180.3
2,99.1,119.2,141.3,159.4,179.0
3,101.3,121.1,140.2,161.2,181.4
4,100.6,119.7,138.8,159.1,180.9
5,98.9,120.9,140.9,160.3,178.8
6,100.4,118.8,139.6,160.9,180.1
7,99.6,120.2,180.4,190.2,179.5
8,100.9,121.3,181.2,189.1,180.6
9,NA,119.5,179.3,190.8,181.1
10,99.3,120.8,240.6,231.4,179.2
11,101.1,,239.2,229.5,180.8
12,100.1,119.9,241.1,230.3,179.7
";

fn simulate_panel() -> Record {
    Scenario::new(Layout::Line(5)).rows(3000).crack([97.0, 0.0], 14.0, 2200).run(1)
}

fn format_csv(record: &Record, rows: Range<usize>) -> String {
    let mut text = "time,Load [kN],Temp,G1 [µε],G2 [µε],G3 [µε],G4 [µε],G5 [µε]\n".to_owned();
    for row in rows {
        write!(text, "{row},{},{}", record.load[row], record.temperature[row]).unwrap();
        record.gauges.iter().for_each(|gauge| write!(text, ",{}", gauge[row]).unwrap());
        text.push('\n');
    }
    text
}

fn create_fixtures() -> TestDirectory {
    let (directory, record) = (TestDirectory::new(), simulate_panel());
    directory.write("all.csv", format_csv(&record, 0..3000));
    directory.write("healthy.csv", format_csv(&record, 0..1500));
    directory.write("later.csv", format_csv(&record, 1500..3000));
    directory.write("test.csv", STATIC_TEST);
    directory.write("at.csv", POSITIONS);
    directory
}

fn collect_field(list: &Value, key: &str) -> Value {
    list.as_array().unwrap().iter().map(|item| item[key].clone()).collect()
}

#[test]
fn crack_is_detected_with_position_and_onset() {
    let directory = create_fixtures();
    let result = directory.run_json("strain detect all.csv --baseline 1500 --positions at.csv");
    assert_eq!((&result["verdict"], &result["method"]), (&json!("alarm"), &json!("default")));
    assert_eq!(collect_field(&result["cracks"], "gauges"), json!([["G3", "G4"]]));
    let crack = &result["cracks"][0];
    assert!((crack["x"].as_f64().unwrap() - 97.0).abs() < 3.0, "{crack}");
    assert!(crack["began_row"].as_u64().unwrap().abs_diff(2200) < 100 && crack["began_time"].is_number());
    let mean = simulate_panel().gauges[0].iter().sum::<f64>() / 3000.0;
    assert!((result["gauges"][0]["mean"].as_f64().unwrap() - mean).abs() < 1e-9);
    assert!(
        directory
            .run_text("strain detect all.csv --baseline 1500")
            .starts_with("ALARM: 1 crack indication near G3; 2 of 5 gauges")
    );
    directory.create_command("strain detect all.csv --baseline 1500 --check").assert().code(1);
    directory.create_command("strain detect healthy.csv --baseline 800 --check").assert().code(0);
}

#[test]
fn twelve_row_static_test_works_with_defaults() {
    let result = create_fixtures().run_json("strain detect test.csv --baseline 6 --positions at.csv");
    assert_eq!(collect_field(&result["gauges"], "first_alarm_row"), json!([null, null, 6, 6, null]));
    assert_eq!(
        collect_field(&result["gauges"], "state"),
        json!(["in_control", "in_control", "alarm", "alarm", "in_control"])
    );
    assert_eq!(collect_field(&result["cracks"][0]["levels"], "from_row"), json!([6, 9]));
    assert_eq!(collect_field(&result["unassessed"], "from_row"), json!([8, 10]));
}

#[test]
fn paper_method_runs_from_baseline_or_model() {
    let directory = create_fixtures();
    let result = directory.run_json("strain detect test.csv --baseline 6 --positions at.csv --method paper");
    assert_eq!((&result["method"], &result["cracks"][0]["x"]), (&json!("paper"), &json!(100.0)));
    assert_eq!(collect_field(&result["cracks"][0]["levels"], "from_row"), json!([6, 9]));
    directory.run_text("strain train test.csv --baseline 6 --method paper --model m.json");
    assert_eq!(
        directory.run_json("strain detect test.csv --model m.json")["gauges"][2]["first_alarm_row"],
        6
    );
    directory.assert_refused("strain detect test.csv --model m.json --method default", &["paper"]);
}

#[test]
fn saved_model_gives_same_result_on_files_and_streams() {
    let directory = create_fixtures();
    directory.run_text("strain train healthy.csv --positions at.csv --model m.json");
    let result = directory.run_json("strain detect later.csv --model m.json");
    let full_result = directory.run_json("strain detect all.csv --baseline 1500 --positions at.csv");
    assert_eq!(collect_field(&result["gauges"], "state"), collect_field(&full_result["gauges"], "state"));
    assert_eq!(result["cracks"][0]["x"], full_result["cracks"][0]["x"]);

    let run = directory
        .create_command("strain detect - --model m.json --json")
        .write_stdin(directory.read("later.csv"))
        .assert()
        .success();
    let text = String::from_utf8(run.get_output().stdout.clone()).unwrap();
    let lines: Vec<Value> = text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(collect_field(&json!(lines), "event"), json!(["alarm", "alarm", null]));
    assert_eq!(lines[2], result);
}

#[test]
fn version_1_models_load() {
    let directory = create_fixtures();
    directory.write("default.json", include_str!("../../../tests/fixtures/models/strain-v1-default.json"));
    directory.write("paper.json", include_str!("../../../tests/fixtures/models/strain-v1-paper.json"));
    let result = directory.run_json("strain detect later.csv --model default.json");
    assert_eq!(collect_field(&result["cracks"], "gauges"), json!([["G3", "G4"]]));
    assert!((result["cracks"][0]["x"].as_f64().unwrap() - 97.0).abs() < 3.0);
    assert_eq!(
        directory.run_json("strain detect test.csv --model paper.json")["gauges"][3]["first_alarm_row"],
        6
    );
}

#[test]
fn model_rejects_mismatched_input() {
    let directory = create_fixtures();
    directory.run_text("strain train healthy.csv --model m.json");
    directory.assert_refused("strain detect test.csv --model m.json", &["lacks", "Load"]);
    directory.write("volts.csv", directory.read("later.csv").replace("G2 [µε]", "G2 [mV/V]"));
    directory.assert_refused("strain detect volts.csv --model m.json", &["G2", "mV/V", "µε"]);
    directory.assert_refused(
        "strain detect later.csv --model m.json --load Load --load G1",
        &["G1", "train again"],
    );
    directory.assert_refused("strain train healthy.csv --model healthy.csv", &["would replace"]);
    let mut model: Value = serde_json::from_str(&directory.read("m.json")).unwrap();
    model["model"]["baseline"]["default"]["gauges"][0]["covariance"] = json!([1.0]);
    directory.write("m.json", model.to_string());
    directory.assert_refused("strain detect later.csv --model m.json", &["m.json", "damaged"]);
}

#[test]
fn gauges_option_narrows_a_model() {
    let (directory, mut record) = (create_fixtures(), simulate_panel());
    record.gauges[1][1700..].fill(0.0);
    directory.write("dead.csv", format_csv(&record, 1500..2100));
    for method in ["paper", "default"] {
        directory.run_text(&format!(
            "strain train healthy.csv --positions at.csv --method {method} --model m.json"
        ));
        let result = directory.run_json("strain detect later.csv --model m.json --gauges G1,G3..G5");
        assert_eq!(collect_field(&result["gauges"], "name"), json!(["G1", "G3", "G4", "G5"]));
        assert!(result["cracks"][0]["x"].is_number());
    }
    assert_eq!(directory.run_json("strain detect dead.csv --model m.json")["verdict"], "cannot_assess");
    assert_eq!(
        directory.run_json("strain detect dead.csv --model m.json --gauges G1,G3..G5")["verdict"],
        "no_alarm"
    );
    directory.assert_refused("strain detect dead.csv --model m.json --gauges Load", &["Load", "not a gauge"]);
}

#[test]
fn model_checks_the_time_axis() {
    let directory = create_fixtures();
    directory.write("seconds.csv", directory.read("healthy.csv").replace("time,", "time [s],"));
    directory.write("hours.csv", directory.read("later.csv").replace("time,", "time [h],"));
    directory.run_text("strain train seconds.csv --model m.json");
    directory.assert_refused("strain detect hours.csv --model m.json", &["time", "in h", "in s"]);
    assert_eq!(directory.run_json("strain detect later.csv --model m.json")["warnings"], json!([]));
    let warnings = directory.run_json("strain detect seconds.csv --model m.json")["warnings"].to_string();
    assert!(warnings.contains("before the baseline's end"), "{warnings}");
}

#[test]
fn temperature_option_repeats() {
    let directory = create_fixtures();
    let result =
        directory.run_json("strain train healthy.csv --temperature Temp --temperature G5 --model m.json");
    let roles = collect_field(&result["columns"], "role");
    assert_eq!([&roles[2], &roles[7]], ["temperature"; 2]);
    directory.assert_refused(
        "strain detect later.csv --model m.json --temperature Temp",
        &["--temperature", "G5"],
    );
}

#[test]
fn train_warns_when_the_baseline_cannot_support_a_verdict() {
    let directory = create_fixtures();
    directory.write("two.csv", "G1\n10.5\n12.1\n");
    let warnings = directory.run_json("strain train two.csv --model m.json")["warnings"].to_string();
    assert!(warnings.contains("cannot support") && warnings.contains("G1"), "{warnings}");
    assert_eq!(directory.run_json("strain train healthy.csv --model m.json")["warnings"], json!([]));
}

#[test]
fn output_names_the_reference_the_pattern_and_z() {
    let (directory, mut record) = (create_fixtures(), simulate_panel());
    directory.write("column.csv", POSITIONS.replace("gauge,x,y", "gauge,z,x"));
    let command = "strain detect all.csv --baseline 1500 --positions column.csv";
    assert!((directory.run_json(command)["cracks"][0]["z"].as_f64().unwrap() - 97.0).abs() < 3.0);
    record.gauges[0][1800..].iter_mut().for_each(|value| *value += 200.0);
    directory.write("slipped.csv", format_csv(&record, 0..2150));
    let result = directory.run_json("strain detect slipped.csv --baseline 1500");
    assert_eq!((&result["cracks"], &result["other_changes"][0]["pattern"]), (&json!([]), &json!("offset")));
    let text = directory.run_text("strain detect slipped.csv --baseline 1500 --report r.html");
    assert!(text.contains("without a crack's pattern") && directory.read("r.html").contains("Change 1"));
    let without_load = directory.read("all.csv").replace("Load [kN]", "battery");
    directory.write("unlogged.csv", without_load);
    assert!(
        directory
            .run_text("strain detect unlogged.csv --baseline 1500")
            .contains("response to the other gauges")
    );
}

#[test]
fn column_roles_are_inferred_from_names_units_and_values() {
    let cases = [
        ("TIMESTAMP,RECORD,SG(1),SG(2),BattV", "time counter gauge gauge unused"),
        ("t,Nr.,Kraft_A,Temperatur_Brücke,DMS_1", "time counter load temperature gauge"),
        ("Zeit [s],id,F [kN],Weg [mm],A [µm/m]", "time counter load gauge gauge"),
        ("time,step,crack width (mm),incl (deg),G1 (µm/m)", "time counter gauge gauge gauge"),
        ("time,step,stroke (mm),Disp_1,G1 (µm/m)", "time counter unused gauge gauge"),
        ("t_s,Day,F_kN,T_amb,G1", "time counter load temperature gauge"),
        ("Hours,n,P,LVDT,crack tip", "time counter load gauge gauge"),
        ("time,cycle,G3_crack,Wind brace,TS3", "time counter gauge gauge gauge"),
        ("time,step,N,S,F", "time counter gauge gauge gauge"),
        ("time,step,SG1 (N),SG2 (S),Strain at load", "time counter gauge gauge gauge"),
        ("time,step,G1 [ue],G2 [um],crack length", "time counter gauge gauge unused"),
        ("x,tick,1,2,T", "time counter gauge gauge temperature"),
    ];
    for (header, expected) in cases {
        let directory = TestDirectory::new();
        let row = |row: usize| {
            let noise = |column: usize| ((row * 37 + column * 11).pow(2) % 101) as f64 / 10.0;
            format!("{},{},{},{},{}\n", row as f64 * 0.5, row + 7, noise(1), noise(2), noise(3))
        };
        directory.write("t.csv", format!("{header}\n{}", (0..20).map(row).collect::<String>()));
        let roles =
            collect_field(&directory.run_json("strain detect t.csv --baseline 12")["columns"], "role");
        assert_eq!(roles, json!(expected.split(' ').collect::<Vec<_>>()), "{header}");
    }
    let chosen =
        create_fixtures().run_json("strain detect all.csv --baseline 1500 --gauges 'g5, g1..G2' --load G3");
    assert_eq!(collect_field(&chosen["gauges"], "name"), json!(["G5", "G1", "G2"]));
    assert_eq!(chosen["columns"][1]["role"], "unused");
}

#[test]
fn result_does_not_depend_on_file_dialect() {
    let directory = create_fixtures();
    let german =
        format!("Versuch 7\r\n\r\n{}", STATIC_TEST.replace(',', ";").replace('.', ",").replace('\n', "\r\n"));
    let utf16: Vec<u8> = format!("\u{feff}{}", STATIC_TEST.replace(',', "\t"))
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let marked = STATIC_TEST.replace("NA", "-1000000").replace('\n', ",\r");
    let clean = directory.run_json("strain detect test.csv --baseline 6");
    for content in [german.into_bytes(), utf16, marked.into_bytes()] {
        directory.write("other.txt", content);
        let result = directory.run_json("strain detect other.txt --baseline 6");
        assert_eq!((&result["gauges"], &result["cracks"]), (&clean["gauges"], &clean["cracks"]));
    }
}

#[test]
fn invalid_input_prints_one_error_line() {
    let directory = create_fixtures();
    directory.assert_refused("strain detect none.csv --baseline 3", &["none.csv"]);
    directory.assert_refused("strain detect test.csv --baseline 6 --load force", &["force", "G5"]);
    directory.assert_refused("strain detect test.csv --baseline 12", &["only 12 rows"]);
    directory.assert_refused("strain detect test.csv --baseline 1", &["at least 2 rows"]);
    directory.assert_refused("strain detect test.csv --baseline 6 --alpha 2", &["alpha"]);
    directory.write("text.csv", STATIC_TEST.replace("181.2", "loose"));
    directory.assert_refused("strain detect text.csv --baseline 6", &["line 9", "G3", "loose"]);
    directory
        .write("long.csv", "time,gauge,strain\n1,A,10.1\n1,B,20.3\n2,A,10.2\n2,B,20.1\n3,A,9.9\n3,B,20.2\n");
    directory.assert_refused("strain detect long.csv --baseline 4", &["a column of its own"]);
    directory.write("over.csv", "time,A,B\n1,10.1,5.2\n2,10.3,5.1\n3,10.2,OVER\n4,9.9,OVER\n5,10.4,OVER\n");
    directory.assert_refused("strain detect over.csv --baseline 2", &["line 4", "OVER"]);
    directory.write("few.csv", POSITIONS.replace("G4,120,0\n", ""));
    directory.assert_refused("strain detect test.csv --baseline 6 --positions few.csv", &["few.csv", "G4"]);
    let (header, rows) = STATIC_TEST.split_once('\n').unwrap();
    directory.write(
        "newest-first.csv",
        format!("{header}\n{}", rows.lines().rev().collect::<Vec<_>>().join("\n")),
    );
    directory.assert_refused("strain detect newest-first.csv --baseline 6", &["line 3", "backwards"]);
}

#[test]
fn header_with_far_too_many_gauges_is_refused() {
    let directory = TestDirectory::new();
    let header = Vec::from_fn(20_001, |index| format!("G{index}")).join(",");
    directory.write("wide.csv", header + "\n");
    directory.assert_refused("strain detect wide.csv --baseline 3", &["20001 columns", "5000", "--gauges"]);
}

#[test]
fn report_is_deterministic_and_escapes_markup() {
    let directory = create_fixtures();
    directory.write("marked.csv", directory.read("all.csv").replace("G3", "<b>G3</b>"));
    directory.write("at.csv", POSITIONS.replace("G3", "<b>G3</b>"));
    for (method, figure_count, is_in_appendix) in [("default", 11, true), ("paper", 9, false)] {
        let line = format!(
            "strain detect marked.csv --baseline 1500 --positions at.csv --method {method} --report r.html"
        );
        directory.run_text(&line);
        let page = directory.read("r.html");
        assert!(page.contains("&lt;b&gt;G3") && !page.contains("<b>G3"));
        assert_eq!(page.matches("<svg").count(), figure_count);
        let (body, appendix) = page.split_once("Appendix").unwrap();
        assert_eq!(
            [body, appendix].map(|part| part.contains("probability plot")),
            [!is_in_appendix, is_in_appendix]
        );
        assert_eq!(body.contains("G4: measured against predicted"), is_in_appendix);
        directory.run_text(&line);
        assert!(page == directory.read("r.html"));
    }
}

#[test]
fn stuck_load_or_temperature_column_is_named() {
    for (stuck_index, name) in ["load", "temp"].into_iter().enumerate() {
        let (directory, mut text) = (TestDirectory::new(), "load,temp,G1,G2,G3\n".to_owned());
        let compute_conditions =
            |row: usize| [70.0 + 20.0 * (row as f64).sin(), 15.0 + 6.0 * (row as f64 / 23.0).sin()];
        for row in 0..2880 {
            let [load, temperature] = compute_conditions(row);
            let mut logged = [load, temperature];
            logged[stuck_index] = compute_conditions(row.min(2016))[stuck_index];
            let [a, b, c] = [3, 4, 5]
                .map(|slope| slope as f64 * (load + temperature) + ((slope * row * row) as f64).sin());
            writeln!(text, "{},{},{a},{b},{c}", logged[0], logged[1]).unwrap();
        }
        directory.write("log.csv", text);
        let result = directory.run_json("strain detect log.csv --baseline 1440");
        let range = &result["unassessed"][0];
        assert_eq!(result["verdict"], "cannot_assess");
        assert_eq!([&range["kind"], &range["column"]], [&json!("stuck_column"), &json!(name)]);
        let output = directory.run_text("strain detect log.csv --baseline 1440");
        assert!(output.contains(&format!("column {name} is stuck")), "{output}");
    }
}
