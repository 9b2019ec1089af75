//! Input that could clear a defect if it were dropped or reinterpreted.

use super::{assert_near, build_table, create_fixtures};
use crate::support::TestDirectory;

const FORECAST: &str = "growth forecast a.csv --critical-length 90";

/// Writes `a.csv`: a crack that stays far below 90, with a third column of `name`.
fn write_column(directory: &TestDirectory, name: &str, get_cell: impl Fn(u32) -> String) {
    let format_row = |step: u32| format!("{step},{},{}\n", 10 + step, get_cell(step));
    directory.write("a.csv", build_table(&format!("cycles,length,{name}"), format_row));
}

#[test]
fn unit_suffix_is_split_from_the_name() {
    let directory = TestDirectory::new();
    write_column(&directory, "critical_length_mm", |_| "22".into());
    let result = directory.run_json(FORECAST);
    assert_eq!((result["verdict"].as_str(), result["length_unit"].as_str()), (Some("alarm"), Some("mm")));
    write_column(&directory, "stress_range_MPa", |step| if step < 11 { "50" } else { "100" }.into());
    assert_near(&directory.run_json(FORECAST)["defects"][0]["rate"], 8.0);
    directory.write("fleet.csv", "cycles,length,stress_range (ksi)\n0,9,7\n9,20,7\n");
    directory.assert_refused(&format!("{FORECAST} --fleet fleet.csv"), &["stress ranges are in ksi", "MPa"]);
}

#[test]
fn unused_column_with_a_similar_name_is_refused() {
    let directory = TestDirectory::new();
    for (name, advice) in [
        ("rear length", "--length"),
        ("length (critical)", "critical_length"),
        ("critical depth", "--critical-depth"),
        ("nominal stress range", "stress_range"),
        ("maximum depth", "--depth"),
    ] {
        write_column(&directory, name, |step| (1 + step).to_string());
        directory.assert_refused(FORECAST, &[name, advice]);
        assert_eq!(directory.run_json(&format!("{FORECAST} --ignore '{name}'"))["verdict"], "no_alarm");
    }
    let result = directory.run_json(&format!("{FORECAST} --depth 'maximum depth' --critical-depth 14"));
    assert_eq!(result["verdict"], "alarm");
}

#[test]
fn depth_that_appears_is_not_cleared() {
    let directory = TestDirectory::new();
    for (before, onset) in [("0", 11), ("<0.5", 11), ("0", 6)] {
        write_column(&directory, "depth", |step| if step < onset { before } else { "5" }.into());
        assert_eq!(directory.run_json(FORECAST)["verdict"], "cannot_assess", "{before} until {onset}");
    }
}

#[test]
fn ambiguous_or_missing_times_are_refused() {
    let directory = TestDirectory::new();
    for (content, expected) in [
        ("date,length\n01.2019,2\n07.2019,3\n01.2020,4\n", "2031-05"),
        ("date,length\n2019.01,2\n2019.07,3\n2020.01,4\n", "2031-05"),
        ("date,length\n201901,2\n201907,3\n202001,4\n", "2031-05"),
        ("cycles,length\n1.000,2.1\n2.000,2.2\n3.000,2.4\n", "--decimal"),
        ("cycles,length\n0,2\n1,3\n2,4\n,95\n", "line 5 has a measurement but no time"),
    ] {
        directory.write("a.csv", content);
        directory.assert_refused(FORECAST, &[expected]);
    }
    directory.write("a.csv", "date,length\n2019,2\n2020,3\n");
    assert_eq!(directory.run_json(FORECAST)["defects"][0]["last"]["time"], 2020.0);
}

#[test]
fn limit_outside_the_columns_is_not_dropped() {
    let directory = create_fixtures();
    directory.write("a.csv", format!("critical_length,22\n\n{}", directory.read("lengths.csv")));
    directory.assert_refused(FORECAST, &["--critical-length 22"]);
    assert_eq!(directory.run_json("growth forecast a.csv --critical-length 22")["verdict"], "alarm");
    assert_eq!(directory.run_json(&format!("{FORECAST} --ignore critical_length"))["verdict"], "no_alarm");
}

#[test]
fn mat_files_are_refused_for_their_true_cause() {
    let directory = TestDirectory::new();
    // Each variable of a level 4 MAT file is a header of five integers, a name and the values.
    let encode_variable = |&(name, values): &(&str, &[f64])| {
        let header = [0, values.len(), 1, 0, name.len() + 1].map(|field| (field as u32).to_le_bytes());
        let values = values.iter().flat_map(|value| value.to_le_bytes());
        header.concat().into_iter().chain(name.bytes()).chain([0]).chain(values).collect::<Vec<u8>>()
    };
    let values = &[1.0, 2.0, 3.0][..];
    for (variables, expected) in [
        (&[("cycles", values), ("length", values), ("critical_length", &[2.5])][..], "--critical-length 2.5"),
        (&[("cycles", &[1.0][..]), ("length", &[2.0])], "only scalars"),
        (&[("A.cycles", values), ("B.cycles", values)], "--variables"),
    ] {
        directory.write("a.mat", variables.iter().flat_map(encode_variable).collect::<Vec<u8>>());
        directory.assert_refused("growth forecast a.mat --critical-length 90", &[expected]);
    }
}

#[test]
fn crack_that_meets_a_transparent_margin_is_a_lower_bound() {
    let directory = TestDirectory::new();
    let mut index = "cycles,file,critical_length (mm)\n".to_owned();
    for step in 0..6 {
        let get_pixel = |offset: usize| {
            let (x, y) = (offset % 100, offset / 100);
            let is_opaque = (10..90).contains(&x) && (5..35).contains(&y);
            let is_defect = (20..80 + 4 * step).contains(&x) && (18..22).contains(&y);
            [is_opaque && is_defect, is_opaque].map(|is_set| 255 * u8::from(is_set))
        };
        let file = std::fs::File::create(directory.write(&format!("masks/{step}.png"), "")).unwrap();
        let mut encoder = png::Encoder::new(file, 100, 40);
        encoder.set_color(png::ColorType::GrayscaleAlpha);
        encoder
            .write_header()
            .unwrap()
            .write_image_data(Vec::from_fn(4000, get_pixel).as_flattened())
            .unwrap();
        index.extend([format!("{step},masks/{step}.png,900\n")]);
    }
    let line = "growth forecast masks --critical-length 900 --steps 1";
    assert_eq!(directory.run_json(line)["verdict"], "cannot_assess");
    assert_eq!(directory.run_json(&format!("{line} --part-edge right"))["verdict"], "no_alarm");
    directory.write("a.csv", index);
    directory.assert_refused("growth forecast a.csv", &["in mm", "--pixel-size"]);
}

#[test]
fn evaluate_scores_the_life_to_the_critical_depth() {
    let directory = TestDirectory::new();
    let format_row = |step: u32| format!("{step},{},{},50\n", 10 + step, 1 + step);
    directory.write("a.csv", build_table("cycles,length,depth,stress_range", format_row));
    let evaluate = |options: &str| directory.run_json(&format!("growth evaluate a.csv --steps 1 {options}"));
    let plain = evaluate("");
    assert_eq!(plain["remaining_life"]["forecasts"], 4);
    assert_eq!(evaluate("--critical-depth 9.5")["remaining_life"]["forecasts"], 2);
    assert_eq!(evaluate("--stress-range 100")["scores"], plain["scores"]);
}

#[test]
fn messages_name_a_missing_reading_and_a_zero_load() {
    let directory = create_fixtures();
    directory.write("a.csv", directory.read("lengths.csv") + "9000,NA\n");
    let text = directory.run_text(FORECAST);
    assert!(text.contains("before the last row") && !text.contains("showing no defect"), "{text}");
    write_column(&directory, "stress_range", |step| if step < 11 { "50" } else { "0" }.into());
    let text = directory.run_text(FORECAST);
    assert!(text.contains("stress range stays 0") && !text.contains("foreseeable"), "{text}");
}
