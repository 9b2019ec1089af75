//! Typed tables and restarted logs: no row or cell is dropped or reinterpreted on a guess.

use shm_cli::input::{Decimal, Inputs, ReadOptions, Selection, Values};

use super::{MISSING, TIMESTAMP, assert_rejected, read_table, read_with};

/// Reads `text` as a table of inspections, and returns its `defect` labels and its lengths.
fn read_inspections(text: &str) -> Result<(Vec<String>, Vec<f64>), String> {
    let inputs = Inputs::default();
    let read = || {
        let table = inputs.open_table_from("t.csv", std::io::Cursor::new(text.to_owned()), false)?;
        let (numbers, texts) = (vec![table.require("length")?], Vec::from_iter(table.find(&["defect"])?));
        let mut rows = table.select(Selection { numbers, texts, values: Values::Inspections })?.read_all()?;
        let labels = rows.texts.first().map_or_default(|labels| labels.iter().map(str::to_owned).collect());
        anyhow::Ok((labels, rows.numbers.remove(0)))
    };
    read().map_err(|error| format!("{error:#}"))
}

#[track_caller]
fn assert_inspections_rejected(text: &str, expected_parts: &[&str]) {
    let message = read_inspections(text).unwrap_err();
    assert!(expected_parts.iter().all(|part| message.contains(part)), "{message}");
}

#[test]
fn label_with_hash_or_statistic_name_is_data() {
    let text = "defect,cycles,length\n1,0,3\n1,1,4\n# repainted\n#2,0,9\nMax,0,7\n1,2,5\n1,3,6\n1,4,8\n";
    let (labels, lengths) = read_inspections(text).unwrap();
    assert_eq!(labels, ["1", "1", "#2", "Max", "1", "1", "1"]);
    assert_eq!(lengths, [3.0, 4.0, 9.0, 7.0, 5.0, 6.0, 8.0]);
}

#[test]
fn trailing_remark_may_be_omitted() {
    let text = "cycles,length,remark\n0,3,ok\n1,4\n2,5,ok\n3,6,ok\n4,7,ok\n5,13";
    assert_eq!(read_inspections(text).unwrap().1, [3.0, 4.0, 5.0, 6.0, 7.0, 13.0]);
}

#[test]
fn incomplete_last_inspection_is_an_error() {
    assert_inspections_rejected("cycles,length,depth\n0,3,1\n1,4,1\n2,5,1\n3,13", &["line 5", "2 cells"]);
    let text = format!("cycles,length\n{}60,13", "1,3.25\n".repeat(60));
    assert_inspections_rejected(&text, &["line 62", "line break"]);
    assert_eq!(read_inspections(&(text + "\n")).unwrap().1[60], 13.0);
}

#[test]
fn title_between_inspections_is_an_error() {
    let block = "cycles,length\n0,3\n1,4\n2,5\n3,6\n";
    for [first, second] in
        [["Crack A", "Crack B"], ["Crack 1,", "Crack 2,"], ["# A", "# B"], ["", "Weld toe"]]
    {
        assert_inspections_rejected(
            &format!("{first}\n{block}\n{second}\n{block}"),
            &["line 8", second, "column"],
        );
    }
    assert_eq!(read_inspections(&format!("Panel\n{block}Panel\n{block}End of test\n")).unwrap().1.len(), 8);
}

#[test]
fn segment_headers_in_a_log_are_skipped() {
    let segment = |start: usize| {
        let rows: String = (start..start + 20).map(|row| format!("{row}\t{}\n", row * 2)).collect();
        format!("\nAcquisition\t\tTime:\t{start}\ts\nClock\tGauge\ns\tmm\n{rows}")
    };
    // Enough segments that some headers straddle the boundary between two blocks.
    let result = read_table((0..4000).map(|index| segment(20 * index)).collect::<String>());
    assert!(result.rows.numbers[1].iter().copied().eq((0..80_000).map(|row| f64::from(2 * row))));
    assert!(result.warnings[0].contains("11997 lines"), "{:?}", result.warnings);
}

#[test]
fn statistics_footer_is_skipped() {
    let text = format!(
        "t,a,b\n{}\nStatistics\nStd. Dev.,0,0\nMedian:,2,3\n,RMS,3\nCount,20,20\n",
        "1,2,3\n".repeat(20)
    );
    let result = read_table(text);
    assert_eq!(result.rows.len(), 20);
    assert!(result.warnings[0].contains("5 lines, from line 23"));
    assert_eq!(read_table(format!("t a b\n{}Std Dev -0.5 0\n", "1 2 3\n".repeat(20))).rows.len(), 20);
}

#[test]
fn date_that_resembles_the_title_is_data() {
    let result = read_table(format!("Mar 2024\ntime;g\n{}", "Mar 15, 2024 08:00;1\n".repeat(6)));
    result.assert_content(&["time", "g"], &[&[TIMESTAMP; 6], &[1.0; 6]]);
}

#[test]
fn unit_in_cell_becomes_the_column_unit() {
    let expected: [&[f64]; 2] = [&[0.0, 1.0, 2.0], &[4.0, 4.5, 6.0]];
    for text in [
        "t,a\n0,4 mm\n1,4.5mm\n2,6 mm\n",
        "t;a\n0;4 mm\n1;4,5 mm\n2;6 mm\n",
        "t,a [mm]\n0,4\n1,4.5 mm\n2,6\n",
    ] {
        read_table(text).assert_content(&["t", "a [mm]"], &expected);
    }
    assert_rejected("t,a\n0,4 mm\n1,5 mm\n2,0.6 cm\n", &["line 4", "is in cm, but its column is in mm"]);
    assert_rejected("t,a\n0,4\n1,5\n2,6\n3,0.7 cm\n", &["line 5", "[cm]"]);
    read_table("t,10 mm,20 mm\n0,1,2\n1,1,2\n")
        .assert_content(&["t", "10 mm", "20 mm"], &[&[0.0, 1.0], &[1.0; 2], &[2.0; 2]]);
}

#[test]
fn spreadsheet_errors_and_detection_limits_are_missing_values() {
    let result = read_table("t,a\n0,<1\n1,< 0.5 mm\n2,#DIV/0!\n3,2\n4,3\n");
    result.assert_content(&["t", "a"], &[&[0.0, 1.0, 2.0, 3.0, 4.0], &[MISSING, MISSING, MISSING, 2.0, 3.0]]);
    assert!(result.warnings[0].contains("3 cells, from line 2"));
    assert_rejected("t,a\n0,1\n1,2\n2,3\n3,>50\n", &["line 5", ">50"]);
}

#[test]
fn point_that_could_group_thousands_requires_the_decimal_option() {
    let late = format!("n;a\n{}1.000;2\n", "900;2\n".repeat(200));
    for text in ["n;a\n800;1\n900;1\n1.000;2\n", "n;a\n1.000;1\n2.500;2\n", "n\ta\n900\t1\n1.100\t2\n", &late]
    {
        assert_rejected(text, &["thousands", "--decimal"]);
    }
    let options = ReadOptions { decimal: Some(Decimal::Comma), ..ReadOptions::default() };
    assert_eq!(read_with(&late, options).unwrap().rows.numbers[0][200], 1000.0);
    read_table("n;a\n900;0.5\n1.000;2\n").assert_content(&["n", "a"], &[&[900.0, 1.0], &[0.5, 2.0]]);
}

#[test]
fn latin_1_units_and_named_encodings_are_decoded() {
    read_table(b"a [\xb5m/m]\tb [\xb5m/m]\n1\t2\n")
        .assert_content(&["a [µm/m]", "b [µm/m]"], &[&[1.0], &[2.0]]);
    let options = ReadOptions { encoding: Some(encoding_rs::SHIFT_JIS), ..ReadOptions::default() };
    let text = encoding_rs::SHIFT_JIS.encode("ひずみ,荷重\n1,2\n").0;
    read_with(text, options).unwrap().assert_content(&["ひずみ", "荷重"], &[&[1.0], &[2.0]]);
}

#[test]
fn offset_in_whole_hours_is_applied() {
    read_table("time,g\n2024-03-15 09:00:00+01,1\n").assert_content(&["time", "g"], &[&[TIMESTAMP], &[1.0]]);
}

#[test]
fn letter_suffix_is_a_label_beside_letters_that_are_not_units() {
    read_table("G1 (A),G2 (B),G3 (C)\n1,2,3\n")
        .assert_content(&["G1 (A)", "G2 (B)", "G3 (C)"], &[&[1.0], &[2.0], &[3.0]]);
    read_table("T1 (C),C1 in V\n1,2\n").assert_content(&["T1 [C]", "C1 [V]"], &[&[1.0], &[2.0]]);
}

#[test]
fn labelled_rows_below_the_names_of_a_log_are_skipped() {
    let rows = "2024-03-15 08:00:00\tstrain\t1\t2\t3\n".repeat(6);
    let result = read_table(format!("Name\t\tA\tB\tC\nTare\tstrain\t0.5\t0.25\t0.75\n{rows}"));
    assert_eq!((result.columns[2].name.as_str(), &result.rows.numbers[1][..]), ("A", &[1.0; 6][..]));
    assert!(result.warnings[0].contains("line 2"));
}

#[test]
fn sample_count_above_the_samples_is_rejected() {
    let text = format!("5.000\n100\n{}", "0.125\n-0.250\n".repeat(50));
    assert_rejected(&text, &["\"100\"", "--skip-lines"]);
    assert_eq!(
        read_with(&text, ReadOptions { skip_lines: 2, ..ReadOptions::default() }).unwrap().rows.len(),
        100
    );
}
