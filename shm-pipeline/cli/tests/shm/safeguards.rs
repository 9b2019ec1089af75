//! No output destroys a file, and no gauge is left unmonitored because of its name.

use crate::support::TestDirectory;

const OUTLINES: &str =
    "time,x,y\n0,0,0\n0,1,0\n0,0,1\n1,0,0\n1,2,0\n1,0,1\n2,0,0\n2,3,0\n2,0,1\n3,0,0\n3,4,0\n3,0,1\n";

/// Returns a log of 60 rows under `header`, in which each of the `time_count` first columns is a clock.
fn create_log(header: &str, time_count: usize) -> String {
    let format_row = |row: usize| {
        let format_cell = |column: usize| match column < time_count {
            true => format!("{}", row as f64 * 0.5),
            false => format!("{}.5", 100 * column + (row * row * (column + 3) + row / 3) % 11),
        };
        Vec::from_fn(header.split(',').count(), format_cell).join(",") + "\n"
    };
    format!("{header}\n{}", (0..60).map(format_row).collect::<String>())
}

#[test]
fn output_replaces_only_a_file_of_its_own_kind() {
    let directory = TestDirectory::new();
    directory.write("outlines.csv", OUTLINES);
    directory.write("log.csv", create_log("time,G1,G2", 1));
    let scan = "ply\nformat ascii 1.0\nelement vertex 0\nend_header\n";
    for (command, name, content) in [
        ("strain train log.csv --model", "record.csv", "0.5\n0.25\n"),
        ("strain train log.csv --model", "settings.json", "{\"gain\": 2}"),
        ("growth forecast outlines.csv --report", "scan.ply", scan),
        ("growth forecast outlines.csv --export", "lengths.csv", "defect,time,length\nA,0,1\n"),
        ("growth forecast outlines.csv --export", "measured.csv", "defect,time,x,y\nA,0,1,2\n"),
        ("growth forecast outlines.csv --report", "notes.html", "<!DOCTYPE html><html><p>Notes</p></html>"),
        (
            "growth forecast outlines.csv --export",
            "r12.dxf",
            "0\nSECTION\n2\nHEADER\n9\n$ACADVER\n1\nAC1009\n0\nENDSEC\n0\nEOF\n",
        ),
        (
            "growth forecast outlines.csv --export",
            "drawing.dxf",
            "0\nSECTION\n2\nENTITIES\n0\nENDSEC\n0\nEOF\n",
        ),
    ] {
        let path = directory.write(name, content);
        directory.assert_refused(&format!("{command} {name}"), &[name, "another kind of file"]);
        assert_eq!(directory.read(name), content);
        std::fs::write(path, "").unwrap();
        for _ in 0..2 {
            directory.run_text(&format!("{command} {name}"));
            assert!(!directory.read(name).is_empty());
        }
    }
}

#[test]
fn two_outputs_may_not_share_a_path() {
    let directory = TestDirectory::new();
    directory.write("data/outlines.csv", OUTLINES);
    let command = "growth forecast data/outlines.csv --export both.csv --report data/../both.csv";
    directory.assert_refused(command, &["--export and --report"]);
    assert!(!directory.path("both.csv").exists());
}

#[test]
fn no_inspection_is_dropped_or_merged() {
    let directory = TestDirectory::new();
    directory.write("short.csv", "cycles,length,remark\n0,3,ok\n1,3.1,ok\n2,3.2,ok\n3,3.3,ok\n4,13");
    assert_eq!(directory.run_json("growth forecast short.csv --critical-length 12")["verdict"], "alarm");
    let block = "cycles,length\n0,3\n1,4\n2,5\n3,6\n";
    directory.write("titled.csv", format!("Crack A\n{block}Crack B\n{block}"));
    directory.assert_refused("growth forecast titled.csv", &["line 7", "Crack B"]);
}

#[test]
fn gauges_are_told_from_other_columns() {
    let directory = TestDirectory::new();
    for (header, time_count, expected) in [
        ("time,G1 (A),G2 (C),G3 (N)", 1, &["G1", "G2", "G3"][..]),
        ("time,G1 [um/m],G2 [MPa],G3 [N],G4 [°C]", 1, &["G1", "G2"]),
        ("time,Disp_1,Disp_2", 1, &["Disp_1", "Disp_2"]),
        ("X_Value,X_Value,Zähler,S1,S2", 3, &["S1", "S2"]),
    ] {
        directory.write("log.csv", create_log(header, time_count));
        let result = directory.run_json("strain detect log.csv --baseline 40 --method paper");
        let names: Vec<_> = result["gauges"].as_array().unwrap().iter().map(|gauge| &gauge["name"]).collect();
        assert_eq!(names, expected, "{header}");
    }
}

#[test]
fn column_excluded_by_its_unit_is_named_in_a_warning() {
    let directory = TestDirectory::new();
    directory.write("log.csv", create_log("time,G1 [um/m],G2 [um/m],Aux [V]", 1));
    let warnings = directory.run_json("strain detect log.csv --baseline 40")["warnings"].to_string();
    assert!(warnings.contains("not judged: Aux"), "{warnings}");
}
