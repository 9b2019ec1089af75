//! `shm growth`, end to end.

mod misreads;

use std::fmt::Write;

use serde_json::{Value, json};

use crate::support::TestDirectory;

/// A table of `header`, with the rows that `rows` gives for each of twelve inspections.
fn build_table(header: &str, rows: impl Fn(u32) -> String) -> String {
    (0..12).fold(format!("{header}\n"), |text, step| text + &rows(step))
}

/// A rectangle 2 high, whose right side moves out by 1 a step from a length of 10.
fn format_rectangle(time: impl std::fmt::Display, step: u32) -> String {
    [(0, 0), (10 + step, 0), (10 + step, 2), (0, 2)].map(|(x, y)| format!("{time},{x},{y}\n")).concat()
}

fn create_fixtures() -> TestDirectory {
    let directory = TestDirectory::new();
    directory
        .write("flat.csv", build_table("Cycles,X [mm],Y [mm]", |step| format_rectangle(100 * step, step)));
    directory
        .write("lengths.csv", build_table("cycles,length", |step| format!("{},{}\n", 100 * step, 10 + step)));
    let cube = |step: u32| {
        (0..8).map(|k| format!("{step},{},{},{}\n", (k & 1) * (10 + step), k & 2, k & 4)).collect()
    };
    directory.write("solid.csv", build_table("time,x,y,z", cube));
    directory
}

#[track_caller]
fn assert_near(value: &Value, expected: f64) {
    assert!((value.as_f64().unwrap() / expected - 1.0).abs() < 0.01, "{value} is not {expected}");
}

#[test]
fn every_method_forecasts_a_growing_rectangle() {
    let directory = create_fixtures();
    for method in ["default", "paper", "paper-var"] {
        let result =
            directory.run_json(&format!("growth forecast flat.csv --at 1500,1350 --method {method}"));
        assert_eq!((&result["method"], &result["verdict"]), (&json!(method), &json!("cannot_assess")));
        let forecasts = &result["defects"][0]["forecasts"];
        assert_eq!((&forecasts[0]["time"], &forecasts[1]["time"]), (&json!(1350.0), &json!(1500.0)));
        assert_near(&forecasts[1]["length"], 25_f64.hypot(2.0));
        assert_near(&forecasts[1]["area"], 50.0);
        assert_eq!(forecasts[1]["length_interval"].is_array(), method == "default");
    }
}

#[test]
fn forecast_is_invariant_to_row_order_and_constant_z() {
    let directory = create_fixtures();
    let clean = directory.read("flat.csv");
    let mut rows: Vec<String> =
        clean.lines().skip(1).map(|row| format!("flat;{};7\n", row.replace(',', ";"))).collect();
    rows.sort_by_key(|row| row.chars().rev().collect::<String>());
    directory.write("mixed.csv", format!("defect;cycles;x;y;z\n{}", rows.concat()));
    assert_eq!(
        directory.run_json("growth forecast mixed.csv")["defects"],
        directory.run_json("growth forecast flat.csv")["defects"]
    );
}

#[test]
fn check_flag_sets_exit_status_from_verdict() {
    let directory = create_fixtures();
    let critical =
        &directory.run_json("growth forecast lengths.csv --critical-length 40")["defects"][0]["critical"];
    assert_eq!(critical["status"], "forecast");
    assert_near(&critical["expected"], 3000.0);
    for (options, status, expected_prefix) in [
        (
            "--critical-length 40",
            0,
            "NO ALARM: the defect is forecast to stay below the critical length of 40 up to 1600 cycles",
        ),
        ("--critical-length 40 --at 2900", 1, "ALARM: the defect may reach the critical length of 40"),
        ("--critical-length 15", 1, "ALARM: the defect had reached the critical length of 15 by 500 cycles"),
        ("", 1, "CANNOT ASSESS: no critical length"),
    ] {
        let line = format!("growth forecast lengths.csv {options}");
        assert!(directory.run_text(&line).starts_with(expected_prefix), "{}", directory.run_text(&line));
        directory.create_command(&format!("{line} --check")).assert().code(status);
    }
}

#[test]
fn dated_input_gives_dated_output() {
    let directory = TestDirectory::new();
    directory.write(
        "dated.csv",
        build_table("time;length", |step| format!("{}.03.2030;{},5\n", 1 + 2 * step, 10 + step)),
    );
    let defect = &directory.run_json("growth forecast dated.csv --at 2030-03-31 --critical-length 30.75")["defects"]
        [0];
    assert_eq!(defect["forecasts"][0]["time"], "2030-03-31");
    assert_near(&defect["forecasts"][0]["length"], 25.5);
    assert!(defect["critical"]["expected"].as_str().unwrap().starts_with("2030-04-10T"));
    directory.assert_refused("growth forecast dated.csv --at 30", &["not a date"]);
    directory.assert_refused(
        "growth forecast dated.csv --at 2030-03-02",
        &["before its last inspection at 2030-03-23"],
    );
}

#[test]
fn short_history_gives_cannot_assess() {
    let directory = TestDirectory::new();
    directory.write(
        "two.csv",
        build_table("defect,time,length", |step| format!("old,{step},{}\n", 1 + step))
            + "new,11,1\nnew,12,NA\n",
    );
    let result = directory.run_json("growth forecast two.csv --critical-length 90");
    assert_eq!(result["verdict"], "cannot_assess");
    assert_eq!(result["defects"][0]["verdict"], "no_alarm");
    assert!(result["defects"][1]["critical"]["reason"].as_str().unwrap().contains("too few inspections"));
    assert!(
        result["warnings"][0].as_str().unwrap().contains("1 row with a missing value, the first on line 15")
    );
}

#[test]
fn masks_are_scaled_cleaned_and_separated() {
    let directory = TestDirectory::new();
    std::fs::create_dir(directory.path("masks")).unwrap();
    let mut index = "cycles,file\n".to_owned();
    for step in 0..8 {
        let is_defect = |x: u32, y: u32| {
            (20..=24).contains(&y)
                && ((70 - 2 * step..=90).contains(&x) || (120..=150 + 4 * step).contains(&x))
        };
        let pixels = Vec::from_fn(220 * 60, |offset| {
            let (x, y) = (offset as u32 % 220, offset as u32 / 220);
            if is_defect(x, y) || (x, y) == (200, 55) { 0 } else { 255 }
        });
        let file = std::fs::File::create(directory.path(&format!("masks/n{}.png", 500 * step))).unwrap();
        png::Encoder::new(file, 220, 60).write_header().unwrap().write_image_data(&pixels).unwrap();
        writeln!(index, "{},masks/n{0}.png", 500 * step).unwrap();
    }
    directory.write("masks.csv", index);
    let result = directory.run_json("growth forecast masks --pixel-size 0.1 --separate --steps 2");
    assert_eq!(
        result["defects"],
        directory.run_json("growth forecast masks.csv --pixel-size 0.1 --separate --steps 2")["defects"]
    );
    assert_near(&result["defects"][0]["forecasts"][1]["area"], 3.8 * 0.4);
    assert_near(&result["defects"][1]["forecasts"][1]["area"], 6.6 * 0.4);
    assert_eq!(result["defects"][1]["specks"][0]["points"], json!([[20.0, 5.5]]));
    let joined = directory.run_text("growth forecast masks");
    assert!(joined.contains("--separate follows each") && joined.contains("8 stray points"), "{joined}");
}

#[test]
fn exports_contain_forecast_shapes() {
    let directory = create_fixtures();
    let forecast = &directory.run_json("growth forecast flat.csv --steps 2 --export out.csv")["defects"][0]["forecasts"]
        [1];
    let read_back = &directory.run_json("growth forecast out.csv")["defects"][0]["last"];
    assert_eq!((&read_back["time"], &read_back["length"]), (&forecast["time"], &forecast["length"]));

    directory.run_text("growth forecast flat.csv --at 1300 --export out.dxf --export-outer");
    let dxf = directory.read("out.dxf");
    assert_eq!(dxf.matches("\nVERTEX\n").count(), forecast["outer"]["outline"].as_array().unwrap().len());
    assert!(dxf.contains("POLYLINE\n8\n0_flat_1300\n") && dxf.ends_with("0\nEOF\n"));

    std::fs::create_dir(directory.path("scans")).unwrap();
    let solid = &directory.run_json("growth forecast solid.csv --at 15 --export scans/15.ply")["defects"][0]
        ["forecasts"][0];
    assert_near(&solid["volume"], 200.0);
    assert_eq!(solid["faces"].as_array().unwrap().len(), 2 * solid["outline"].as_array().unwrap().len() - 4);
    assert_eq!(
        directory.run_json("growth forecast scans --critical-length 99")["defects"][0]["last"]["length"],
        solid["length"]
    );

    directory.assert_refused("growth forecast solid.csv --export out.dxf", &["3-D", ".ply"]);
    directory.assert_refused("growth forecast lengths.csv --export other.csv", &["no shapes"]);
    directory.assert_refused("growth forecast flat.csv --export flat.csv", &["replace the input"]);
    directory.assert_refused("growth forecast flat.csv --export out.step", &[".dxf"]);
}

#[test]
fn evaluate_scores_every_method() {
    let result = create_fixtures().run_json("growth evaluate flat.csv --steps 2 --from 10");
    let score = |method: &str| {
        result["scores"].as_array().unwrap().iter().find(|row| row["method"] == method).unwrap()
    };
    assert_near(&score("no-change")["iou"], 19.0 / 21.0);
    assert_near(&score("no-change")["tip_error"], -2.0);
    for method in ["default", "paper", "paper-var", "drift"] {
        assert_near(&score(method)["iou"], 1.0);
    }
    assert_eq!(score("default")["coverage"], 1.0);
}

#[test]
fn reports_are_deterministic_and_escape_names() {
    let directory = create_fixtures();
    directory.write(
        "odd.csv",
        build_table("defect,<i>time,x,y", |step| format_rectangle(format!("<b>pit,{step}"), step)),
    );
    for (command, figures) in [
        ("forecast odd.csv --time <i>time --critical-length 30", 3),
        ("evaluate odd.csv --time <i>time --steps 1,2", 3),
        ("forecast solid.csv", 6),
        ("forecast lengths.csv --method paper", 2),
    ] {
        let page = || {
            directory.run_text(&format!("growth {command} --report page.html"));
            directory.read("page.html")
        };
        let first = page();
        assert_eq!(first.matches("<svg").count(), figures, "{command}");
        assert!(!first.contains("<b>") && !first.contains("<i>time") && first == page(), "{command}");
    }
}

#[test]
fn invalid_input_prints_one_error_line() {
    let directory = create_fixtures();
    directory.write("one.csv", "time,length\n1,2\n");
    directory.write(
        "text.csv",
        build_table("time,length", |step| format!("{step},{}\n", if step == 5 { "long" } else { "2" })),
    );
    directory.write("negative.csv", "time,length\n1,2\n2,-3\n");
    directory.write("depth.csv", "time,depth\n1,2\n2,3\n");
    directory.write("index.csv", "time,file\n1,lost.png\n");
    for (line, expected_substrings) in [
        ("forecast nothing.csv", &["nothing.csv"][..]),
        ("forecast one.csv", &["one.csv", "too few"]),
        ("forecast depth.csv --length depth --method paper", &["too few", "6"]),
        ("evaluate one.csv", &["too few"]),
        ("forecast text.csv", &["line 7", "long"]),
        ("forecast negative.csv", &["line 3", "negative"]),
        ("forecast depth.csv", &["\"length\"", "time, depth"]),
        ("forecast index.csv", &["lost.png"]),
        ("forecast lengths.csv --time hours", &["hours", "cycles, length"]),
        ("forecast lengths.csv --level 90", &["level", "0.999"]),
        ("forecast lengths.csv --steps 99999999", &["1000"]),
        ("forecast flat.csv --pixel-size 0", &["--pixel-size"]),
    ] {
        directory.assert_refused(&format!("growth {line}"), expected_substrings);
    }
}

#[test]
fn large_dormant_crack_does_not_mask_growing_crack() {
    let directory = TestDirectory::new();
    let verdict = |header: &str, [first, second]: [&str; 2], options: &str| {
        let rows = |step: u32| format!("{first},{step},80\n{second},{step},{}\n", 10 + 6 * step);
        directory.write("two.csv", build_table(&format!("{header},cycles,length"), rows));
        directory.run_json(&format!("growth forecast two.csv --critical-length 90 {options}"))["verdict"]
            .clone()
    };
    assert_eq!(verdict("Crack ID", ["A", "B"], ""), "alarm");
    assert_eq!(verdict("specimen,defect", ["S1,1", "S2,1"], ""), "alarm");
    assert_eq!(verdict("location,defect", ["P1,1", "P2,1"], ""), "alarm");
    assert_eq!(verdict("part,defect", ["1,1", "2,1"], ""), "alarm");
    assert_eq!(verdict("weld,defect", ["A,1", "B,1"], "--defect weld --defect defect"), "alarm");
    assert_eq!(verdict("weld", ["A", "B"], "--ignore weld"), "cannot_assess");
    assert_eq!(verdict("weld", ["A", "B"], "--defect weld"), "alarm");
    directory.assert_refused("growth forecast two.csv", &["\"weld\"", "--defect"]);
}

#[test]
fn steps_count_from_last_inspection_with_missing_value() {
    let directory = create_fixtures();
    for (file, gap) in [("lengths.csv", "2500,NA"), ("lengths.csv", "2500,0"), ("flat.csv", "2500,,")] {
        directory.write("late.csv", format!("{}{gap}\n", directory.read(file)));
        let result = directory.run_json("growth forecast late.csv --critical-length 40");
        assert_eq!(result["defects"][0]["forecasts"][0]["time"], 2600.0);
        assert_eq!(result["verdict"], "alarm");
    }
    directory.write(
        "lost.csv",
        build_table("defect,time,length", |step| format!("A,{step},{}\nB,{step},NA\n", 1 + step)),
    );
    assert_eq!(
        directory.run_json("growth forecast lost.csv --critical-length 90")["verdict"],
        "cannot_assess"
    );
}

#[test]
fn coordinates_with_length_are_outline_only_when_rows_repeat() {
    let directory = TestDirectory::new();
    directory
        .write("placed.csv", build_table("time,x,y,length", |step| format!("{step},7,9,{}\n", 10 + step)));
    directory.write(
        "drawn.csv",
        build_table("time,length,x,y", |step| format_rectangle(format!("{step},{}", 10 + step), step)),
    );
    assert_eq!(directory.run_json("growth forecast placed.csv")["defects"][0]["last"]["length"], 21.0);
    assert_near(&directory.run_json("growth forecast drawn.csv")["defects"][0]["forecasts"][0]["area"], 44.0);
    directory.write(
        "apart.csv",
        build_table("time,length,date", |step| format!("09:30,5,2030-01-{}\n", 10 + step)),
    );
    directory.assert_refused("growth forecast apart.csv", &["times of day", "\"date\""]);
}

#[test]
fn optional_columns_are_used_and_others_are_listed() {
    let directory = TestDirectory::new();
    let format_rows = |step: u32| {
        let stress_range = if step == 11 { 100 } else { 50 };
        format!(
            "A,{step},{},{},{stress_range},500,ok\nB,{step},{},,50,15,ok\n",
            10 + step,
            1 + step,
            1 + step
        )
    };
    directory.write(
        "parts.csv",
        build_table("defect,cycles,length,Depth,Stress_Range,critical_length,remark", format_rows),
    );
    let result = directory.run_json("growth forecast parts.csv --steps 1 --critical-depth 18");
    let [first, second] = [0, 1].map(|index| &result["defects"][index]);
    assert_eq!((&first["verdict"], &first["depth"]["governs"]), (&json!("alarm"), &json!(true)));
    assert_eq!((&first["critical_length"], &second["critical_length"]), (&json!(500.0), &json!(15.0)));
    assert_near(&first["rate"], 8.0);
    assert_near(&second["remaining_life"]["expected"], 3.0);
    assert!(result["warnings"][0].as_str().unwrap().ends_with("1 column not used: \"remark\""));
    let unloaded = directory.run_json("growth forecast parts.csv --steps 1 --stress-range 50");
    assert_near(&unloaded["defects"][0]["rate"], 1.0);
    assert!(unloaded["defects"][0]["critical"]["reason"].as_str().unwrap().contains("no critical depth"));
}

#[test]
fn geometry_and_fleet_reach_both_subcommands() {
    let directory = create_fixtures();
    let format_rows = |step: u32| {
        (0..9).map(|part| format!("{part},{},{}\n", (96 + part) * 3 * step, 10 + 3 * step)).collect()
    };
    directory.write("fleet.csv", build_table("defect,cycles,length", format_rows));
    directory.write("new.csv", "cycles,length\n0,10\n500,15\n");
    let defect =
        &directory.run_json("growth forecast new.csv --fleet fleet.csv --critical-length 40")["defects"][0];
    assert_near(&defect["critical"]["expected"], 3000.0);
    assert_near(&defect["next_inspection"], defect["critical"]["earliest"].as_f64().unwrap().midpoint(500.0));
    let text = directory.run_text("growth forecast new.csv --fleet fleet.csv --critical-length 40");
    assert!(
        text.contains("Remaining life")
            && text.contains("Inspect the defect again by")
            && text.contains("da/dN"),
        "{text}"
    );
    let life = &directory
        .run_json("growth evaluate lengths.csv --fleet fleet.csv --geometry edge --width 200")["remaining_life"];
    assert_eq!((&life["forecasts"], &life["late_count"]), (&json!(4), &json!(0)));

    directory.write("hours.csv", "time [h],length\n0,10\n5,15\n");
    for (options, expected) in [
        ("--geometry edge", "--width"),
        ("--geometry edge --width 20", "width of 20"),
        ("--stress-range 80", "stress_range"),
        ("--fleet hours.csv", "times are in h"),
    ] {
        directory.assert_refused(&format!("growth forecast lengths.csv {options}"), &[expected]);
    }
}

#[test]
fn columns_that_hide_a_second_defect_are_read_or_refused() {
    let directory = TestDirectory::new();
    let write_interleaved = |name: &str| {
        let format_rows = |step: u32| format!("A,{},30\nB,{},{}\n", 10 * step, 10 * step + 1, 2 + step);
        directory.write("two.csv", build_table(&format!("{name},cycles,length"), format_rows));
    };
    write_interleaved("location");
    assert_eq!(directory.run_json("growth forecast two.csv")["defects"][1]["last"]["length"], 13.0);
    write_interleaved("weld");
    directory.assert_refused("growth forecast two.csv", &["\"weld\"", "--defect"]);

    directory
        .write("wide.csv", build_table("cycles,length,length 2", |step| format!("{step},3,{}\n", 1 + step)));
    directory.assert_refused("growth forecast wide.csv", &["\"length 2\"", "--length"]);

    directory.write("merged.csv", "defect,time,length\nA,0,1\n,1,2\nB,0,5\n,1,6\n");
    assert_eq!(directory.run_json("growth forecast merged.csv")["defects"][1]["last"]["length"], 6.0);
    directory.write("blank.csv", "defect,time,length\nA,0,1\nA,1,2\n,2,9\n");
    directory.assert_refused("growth forecast blank.csv", &["line 4", "names no defect"]);
}

#[test]
fn curved_crack_at_image_border_is_exported_as_a_path() {
    let directory = TestDirectory::new();
    std::fs::create_dir(directory.path("masks")).unwrap();
    for step in 0..6 {
        let pixels = Vec::from_fn(200 * 200, |offset| {
            let (x, y) = ((offset % 200) as f64, (offset / 200) as f64);
            if (x.hypot(y) - 180.0).abs() < 1.5 && x.atan2(y) < 1.0 + 0.05 * f64::from(step) {
                255
            } else {
                0
            }
        });
        let file = std::fs::File::create(directory.path(&format!("masks/{step}.png"))).unwrap();
        png::Encoder::new(file, 200, 200).write_header().unwrap().write_image_data(&pixels).unwrap();
    }
    let line = "growth forecast masks --critical-length 900 --steps 1";
    assert_eq!(directory.run_json(line)["verdict"], "cannot_assess");
    let result = directory.run_json(&format!("{line} --part-edge left --export path.dxf"));
    assert_eq!(result["verdict"], "no_alarm");
    let (dxf, path) =
        (directory.read("path.dxf"), result["defects"][0]["forecasts"][0]["path"].as_array().unwrap());
    assert!(dxf.contains("\n70\n0\n") && dxf.matches("\nVERTEX\n").count() == path.len());
}
