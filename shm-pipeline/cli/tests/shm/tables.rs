//! The table reader on each layout, on invalid input, and in a round trip through a naive writer.

mod irregular_rows;

use std::io::Read;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use shm_cli::input::{Batch, Column, DateOrder, Decimal, Inputs, Kind, ReadOptions, Selection};

const MISSING: f64 = f64::NAN;
/// 2024-03-15 08:00:00.
const TIMESTAMP: f64 = 1_710_489_600.0;

struct ReadResult {
    columns: Vec<Column>,
    rows: Batch,
    interval: Option<f64>,
    warnings: Vec<String>,
}

impl ReadResult {
    #[track_caller]
    fn assert_content(&self, headings: &[&str], numbers: &[&[f64]]) -> &Self {
        let heading =
            |c: &Column| c.unit.as_ref().map_or(c.name.clone(), |unit| format!("{} [{unit}]", c.name));
        assert_eq!(self.columns.iter().map(heading).collect::<Vec<_>>(), headings);
        assert_eq!(format!("{:?}", self.rows.numbers), format!("{numbers:?}"));
        self
    }
}

fn read_from(
    text: impl Read + Send + 'static,
    is_live: bool,
    options: ReadOptions,
) -> Result<ReadResult, String> {
    let inputs = Inputs::new(options);
    let read_table = || {
        let table = inputs.open_table_from("t.csv", text, is_live)?;
        let (columns, interval) = (table.columns().to_vec(), table.sample_interval());
        let (texts, numbers) = (0..columns.len()).partition(|&index| columns[index].kind == Kind::Text);
        let rows = table.select(Selection { numbers, texts, ..Selection::default() })?.read_all()?;
        anyhow::Ok(ReadResult { columns, rows, interval, warnings: inputs.warnings() })
    };
    read_table().map_err(|error| format!("{error:#}"))
}

fn read_with(text: impl AsRef<[u8]>, options: ReadOptions) -> Result<ReadResult, String> {
    read_from(std::io::Cursor::new(text.as_ref().to_vec()), false, options)
}

#[track_caller]
fn read_table(text: impl AsRef<[u8]>) -> ReadResult {
    read_with(text, ReadOptions::default()).unwrap()
}

#[track_caller]
fn assert_rejected(text: impl AsRef<[u8]>, expected_parts: &[&str]) {
    let message = read_with(text, ReadOptions::default()).err().expect("expected an error");
    assert!(
        expected_parts.iter().all(|part| message.contains(part)),
        "{message} lacks one of {expected_parts:?}"
    );
}

#[test]
fn table_dialects_give_the_same_values() {
    for text in [
        "t [s],g (µm/m)\n0,1.5\n1,-2.25\n2,1200\n",
        "t [s];g (µm/m);\r\n0;1,5;\r\n;;\r\n1;−2,25;\r\n2;1.200,0;\r\n;;\r\n",
        "t\tg\r(s)\t(µm/m)\r\r0\t1,5\r1\t-2,25\r2\t1\u{a0}200",
        "\u{feff}sep=,\n\"t [s]\",\"g\n(µm/m)\"\n\"0\",\"1.5\"\n\"1\",\"-2.25\"\n\"2\",\"1,200.0\"\n",
        "t [s],g [µm/m]\n0,\"1,5\"\n1,\"-2,25\"\n2,1200\n",
        "# t (s)   g (µm/m)\n  0   1.5\n  1  -2.25 \n  2\t1.2e3\n",
        "Panel 4, \"left\" side\nOperator,Kim\nRate,100\n\nt, g\ns, µm/m\n0, 1.5\n   \n1, -2.25\n2, +1200\n",
        "Clock,Gauges\nt [s],g [µm/m]\n0,1.5\n# paused\n1,-2.25\nt [s],g [µm/m]\n2,1200\nTotal,1199.25\n",
        "```csv\n,t [s],g [µm/m]\n,0,1.5\n,1,-2.25\n,2,1200\n```\n",
    ] {
        println!("{text}");
        read_table(text).assert_content(&["t [s]", "g [µm/m]"], &[&[0.0, 1.0, 2.0], &[1.5, -2.25, 1200.0]]);
    }
}

#[test]
fn encodings_give_the_same_text() {
    let text = "Brücke [°C];g [µm/m]\n1,5;2\n";
    let utf16 =
        |bytes: fn(u16) -> [u8; 2]| format!("\u{feff}{text}").encode_utf16().flat_map(bytes).collect();
    let windows_1252 = encoding_rs::WINDOWS_1252.encode(text).0.into_owned();
    for bytes in [text.as_bytes().to_vec(), windows_1252, utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)] {
        read_table(bytes).assert_content(&["Brücke [°C]", "g [µm/m]"], &[&[1.5], &[2.0]]);
    }
    read_table(b"g [\xb5m]\n1\n").assert_content(&["g [µm]"], &[&[1.0]]);
}

#[test]
fn missing_markers_and_sentinels_become_nan() {
    let result = read_table("a,b\nNA,1\n2,\n#N/A,3\n4,NaN\n-1000000,5\n6,9.9E+37\n");
    result.assert_content(
        &["a", "b"],
        &[&[MISSING, 2.0, MISSING, 4.0, MISSING, 6.0], &[1.0, MISSING, 3.0, MISSING, 5.0, MISSING]],
    );
    assert!(result.warnings[0].contains("-1000000") && result.warnings[0].contains("2 cells"));
    read_table("a,b\nNA,NA\n1,2\n").assert_content(&["a", "b"], &[&[MISSING, 1.0], &[MISSING, 2.0]]);
    let options = ReadOptions { no_value: vec![-99.0], ..ReadOptions::default() };
    read_with("a\n-99\n1\n", options).unwrap().assert_content(&["a"], &[&[MISSING, 1.0]]);
}

#[test]
fn headerless_columns_are_numbered() {
    read_table("0.5 1\n1.5 2\n").assert_content(&["column 1", "column 2"], &[&[0.5, 1.5], &[1.0, 2.0]]);
    read_table("Run of the day\n0.5 1\n1.5 2\n")
        .assert_content(&["column 1", "column 2"], &[&[0.5, 1.5], &[1.0, 2.0]]);
    read_table("0,05\n1,5\n").assert_content(&["column 1"], &[&[0.05, 1.5]]);
    read_table("volts\n2,5\n1,5\n").assert_content(&["volts"], &[&[2.5, 1.5]]);
    read_table("x,y\n2,5\n1,5\n").assert_content(&["x", "y"], &[&[2.0, 1.0], &[5.0, 5.0]]);
}

#[test]
fn integer_column_names_are_recognised() {
    read_table("time,1,2\n0.0,0.5,0.25\n0.1,1.5,2\n")
        .assert_content(&["time", "1", "2"], &[&[0.0, 0.1], &[0.5, 1.5], &[0.25, 2.0]]);
    read_table("x-axis,1\nsecond,Volt\n0,+1.0E-03\n1,2\n")
        .assert_content(&["x-axis [second]", "1 [Volt]"], &[&[0.0, 1.0], &[1e-3, 2.0]]);
}

#[test]
fn partial_headers_stay_aligned_with_their_columns() {
    let rows = "1,0.5,1.5\n2,0.5,1.5\n3,0.5,1.5\n";
    for (header, names) in [
        ("t,,g", ["t", "column 2", "g"]),
        (",101,102", ["column 1", "101", "102"]),
        ("0,1,2", ["0", "1", "2"]),
        ("\"a\",\"b\"", ["column 1", "a", "b"]),
        ("t,a,b\nZero,13,11\ns,kN,mm", ["t", "a", "b"]),
    ] {
        read_table(format!("{header}\n{rows}"))
            .assert_content(&names, &[&[1.0, 2.0, 3.0], &[0.5; 3], &[1.5; 3]]);
    }
    assert_rejected("t,g\n0,1,5\n1,2,5\n", &["2 names for 3 columns"]);
}

#[test]
fn truncated_rows_and_footers_are_skipped_with_a_warning() {
    let log = format!("t,g\n{}", "1,100.52\n".repeat(60));
    for (end, rows, warnings) in
        [("2,10", 60, 1), ("2,100.50", 61, 0), ("2,1\0\0\0", 60, 1), ("Max,100.52\nEnd of test\n", 60, 1)]
    {
        let result = read_table(format!("{log}{end}"));
        assert_eq!((result.rows.len(), result.warnings.len()), (rows, warnings), "{end}");
    }
}

#[test]
fn elapsed_hours_and_year_month_dates_are_parsed() {
    read_table("t,g\n23:59:59,1\n125:00:00,1.#QNAN\n")
        .assert_content(&["t", "g"], &[&[86_399.0, 450_000.0], &[1.0, MISSING]]);
    read_table("t,g\n1970-01-01 24:00:00,1\n1970-02,2\n")
        .assert_content(&["t", "g"], &[&[86_400.0, 2_678_400.0], &[1.0, 2.0]]);
}

#[test]
fn channel_metadata_below_the_header_is_skipped() {
    let text = "LOG_1\n\n01.02.2025\nCHANNELS: 2\n\nZeit\tDMS 1\ns\tµm/m\n01.02.2025-12:04\t01.02.2025-12:04\n\t\n\
                dt =200 ms\tdt =200 ms\nSensor: none\tSensor: foil\n\n0\t0,5\t\n0,2000\t-1000000\t\n";
    let result = read_table(format!("{text}{}", "0,4\t1,25\t\n".repeat(12)));
    assert_eq!(format!("{:?}", &result.rows.numbers[1][..3]), "[0.5, NaN, 1.25]");
    assert_eq!((result.columns[1].name.as_str(), result.columns[1].unit.as_deref()), ("DMS 1", Some("µm/m")));
    assert_eq!((result.interval, result.rows.lines[0]), (Some(0.2), 13));
}

#[test]
fn labview_header_blocks_are_parsed() {
    let text = "Measurement\t\nSeparator\tTab\n***End***\t\n\t\nSamples\t3\t3\t\nTime\t09:51:40,727\t09:51:40,727\t\n\
                Y_Unit_Label\tNewtons\tm/s^2\t\nDelta_X\t2,5E-5\t2,5E-5\t\n***End***\t\t\t\nX_Value\tPush\tSway\tComment\n\
                \t0,5\t1,25\n\t0,75\t1,5\n\t1\t2\n";
    let result = read_table(text);
    let headings = ["X_Value", "Push [Newtons]", "Sway [m/s^2]", "Comment"];
    result.assert_content(&headings, &[&[MISSING; 3], &[0.5, 0.75, 1.0], &[1.25, 1.5, 2.0], &[MISSING; 3]]);
    assert_eq!(result.interval, Some(2.5e-5));
}

#[test]
fn metadata_beside_the_data_is_parsed() {
    let result = read_table(
        "Sample Interval,1e-3,,0.000,0.5,\nSource,CH2,,0.001,1.5,\nVertical Units,V,,0.002,2.5,\n,,,0.003,3,\n",
    );
    result.assert_content(&["column 1", "CH2 [V]"], &[&[0.0, 0.001, 0.002, 0.003], &[0.5, 1.5, 2.5, 3.0]]);
    assert_eq!(result.interval, Some(1e-3));
    let result = read_table("CH1,Start,Increment,\nVolt,0.0e+00,2.0e-08\n0.5,\n1.5,\n");
    result
        .assert_content(&["CH1 [Volt]", "Start", "Increment"], &[&[0.5, 1.5], &[MISSING; 2], &[MISSING; 2]]);
    assert_eq!(result.interval, Some(2e-8));
}

#[test]
fn toa5_header_is_parsed() {
    let text = "\"LOG\",\"Span\",\"M6\",\"12\",\"Table\"\n\"TIMESTAMP\",\"SG(1)\",\"SG(2)\"\n\"TS\",\"microstrain\",\"microstrain\"\n\
                \"\",\"Smp\",\"Smp\"\n\"2024-03-15 08:00:00\",1.5,\"NAN\"\n\"2024-03-15 08:00:01\",2.5,3\n";
    let headings = ["TIMESTAMP [TS]", "SG(1) [microstrain]", "SG(2) [microstrain]"];
    read_table(text)
        .assert_content(&headings, &[&[TIMESTAMP, TIMESTAMP + 1.0], &[1.5, 2.5], &[MISSING, 3.0]]);
}

#[test]
fn long_preamble_is_skipped() {
    let metadata: String =
        (0..300).map(|n| format!("Setting {n},{}\n", if n % 3 == 0 { "on" } else { "2" })).collect();
    let result = read_table(format!("{metadata}t,a,b\n{}", "1,2.5,3\n".repeat(20)));
    assert_eq!((result.columns[2].name.as_str(), result.rows.len()), ("b", 20));
}

#[test]
fn text_only_tables_are_read() {
    for text in [
        "file\nrun 1.csv\nrun 2.csv\n",
        "Trial\n\nfile,note\nrun 1.csv,index 20 deg\nrun 2.csv,index 30 deg\n",
    ] {
        let result = read_table(text);
        assert_eq!(result.columns[0].name, "file");
        assert_eq!(result.rows.texts[0].iter().collect::<Vec<_>>(), ["run 1.csv", "run 2.csv"]);
    }
    let result = read_table("specimen,file,cracked\n#1,\"a, \"\"b\"\"\",\n#1,c\n#2,d,1\n#2,e\n#2,f\n#2,g\n");
    assert_eq!(
        (&result.rows.texts[0][0], &result.rows.texts[1][0], result.rows.len()),
        ("#1", "a, \"b\"", 6)
    );
}

#[test]
fn common_date_formats_are_parsed() {
    for date in [
        "2024-03-15T08:00:00",
        "2024-03-15 08:00",
        "2024-03-15T09:00:00.000+01:00",
        "2024-03-15T08:00:00Z",
        "2024/03/15 08:00:00",
        "15.03.2024 08:00:00,000",
        "15/03/2024 08:00",
        "15/03/24 08:00",
        "3/15/2024 8:00:00 AM",
        "15-Mar-2024 08:00:00",
        "15 March 2024 08:00",
        "Mar 15, 2024 08:00",
        "2024-03-15_08-00-00",
        "20240315T080000",
    ] {
        println!("{date}");
        read_table(format!("time;g\n{date};1\n")).assert_content(&["time", "g"], &[&[TIMESTAMP], &[1.0]]);
    }
    read_table("Date,Time,g\n2024-03-15,08:00:00,1\n")
        .assert_content(&["Date", "g"], &[&[TIMESTAMP], &[1.0]]);
    read_table("time g\n2024-03-15 08:00:00 1\n").assert_content(&["time", "g"], &[&[TIMESTAMP], &[1.0]]);
    read_table("date,g\n20240315,1\n").assert_content(&["date", "g"], &[&[TIMESTAMP - 8.0 * 3600.0], &[1.0]]);
    read_table("date,g\n45366.25,1\n").assert_content(&["date", "g"], &[&[TIMESTAMP - 2.0 * 3600.0], &[1.0]]);
}

#[test]
fn date_order_is_inferred_beyond_the_sample() {
    let result = read_table(format!("time,g\n{}03/15/2024,2\n", "03/04/2024,1\n".repeat(5000)));
    assert_eq!(result.rows.numbers[0][5000] - result.rows.numbers[0][0], 11.0 * 86_400.0);
}

#[test]
fn ambiguity_errors_name_the_option() {
    let dates = "time,g\n03/04/2024,1\n03/05/2024,2\n";
    assert_rejected(dates, &["line 2", "03/04/2024", "--date-order"]);
    let options = ReadOptions { date_order: Some(DateOrder::MonthFirst), ..ReadOptions::default() };
    let days = read_with(dates, options).unwrap().rows.numbers.remove(0);
    assert_eq!(days[1] - days[0], 86_400.0);

    assert_rejected("a\tb\n1,234\t1\n", &["line 2", "1,234", "--decimal"]);
    assert_rejected("12,5\n13,5\n", &["12,5", "--decimal"]);
    for (mark, value) in [(Decimal::Comma, 1.234), (Decimal::Point, 1234.0)] {
        let options = ReadOptions { decimal: Some(mark), ..ReadOptions::default() };
        read_with("a\tb\n1,234\t1\n", options).unwrap().assert_content(&["a", "b"], &[&[value], &[1.0]]);
    }
}

#[test]
fn row_errors_give_line_and_column() {
    assert_rejected("a,b\n1,oops\n2,3\n4,5\n", &["t.csv, line 2, column \"b\"", "\"oops\" is not a number"]);
    assert_rejected("a,b\noops,1\n2,3\n4,5\n", &["line 2, column \"a\""]);
    assert_rejected("a,b\n1,2\nlost,lost\n2,3\n4,5\n", &["line 3, column \"a\""]);
    assert_rejected("a,b\n1,2\n3,4,5\n6,7\n8,9\n1,2\n3,4\n", &["line 3, column 3", "belongs to no column"]);
    assert_rejected("a,b,c\n1,2,3\n4,5\n6,7,8\n", &["line 3", "2 cells"]);
    assert_rejected("a,b\n1,2\n\"3,4\n5,6\n7,8\n", &["line 3", "quote"]);
    assert_rejected(
        format!("a,b\r\n{}3,x\r\n", "1,2\r\n".repeat(1_200_000)),
        &["line 1200002, column \"b\""],
    );
    assert_rejected("", &["empty"]);
    assert_rejected("a,b\n", &["no rows"]);
    assert_rejected(b"\x01\x00\x02\x03", &["not text", "--raw"]);
    assert_rejected("1,".repeat(100_001), &["100000 columns"]);
    let unbounded = read_from(std::io::repeat(b'1'), false, ReadOptions::default());
    assert!(unbounded.err().unwrap().contains("16 MB"));
}

#[test]
fn truncated_last_row_gives_a_warning() {
    let result = read_table("a,b,c\n1,2,3\n4,5,6\n1,2,3\n7,8");
    assert_eq!(result.rows.len(), 3);
    assert!(result.warnings[0].contains("line 5"));
}

#[test]
fn name_lookup_normalises_names_and_rejects_ambiguity() {
    let inputs = Inputs::default();
    let text = " Crack Length [mm],SG(1),SG(2),Response (Trigger),G,G\n1,2,3,4,5,6\n";
    let table = inputs.open_table_from("t.csv", text.as_bytes(), false).unwrap();
    let result = ["crack_length", "CRACK LENGTH (mm)", "sg(2)", "response", "G #2"]
        .map(|name| table.require(name).unwrap());
    assert_eq!(result, [0, 0, 2, 3, 5]);
    assert!(table.require("SG(3)").unwrap_err().to_string().contains("its columns are Crack Length, SG(1)"));
    assert!(table.require("g").unwrap_err().to_string().contains("\"G #1\" or \"G #2\""));
}

/// Returns at most the given number of bytes per read, like a slow pipe.
struct ChunkedReader(std::io::Cursor<Vec<u8>>, usize);

impl Read for ChunkedReader {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        let length = self.1.min(buffer.len());
        self.0.read(&mut buffer[..length])
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn table_round_trips_in_any_chunk_size(
        rows in prop::collection::vec([-1e4..1e4f64, -1e-3..1e-3f64, 1e9..1e25f64], 1..150),
        delimiter in prop::sample::select(vec![",", ";", "\t", " ", "   ", ", ", "|"]),
        line_end in prop::sample::select(vec!["\n", "\r\n", "\r"]),
        (comma, quoted, named, exponent) in any::<(bool, bool, bool, bool)>(),
        chunk_size in 1..300usize,
    ) {
        let cell = |value: &f64| {
            let text = if exponent { format!("{value:e}") } else { value.to_string() };
            let text = if comma && !delimiter.contains(',') { text.replace('.', ",") } else { text };
            if quoted { format!("\"{text}\"") } else { text }
        };
        let header = named.then(|| ["a", "b", "c"].join(delimiter));
        let lines = header.into_iter().chain(rows.iter().map(|row| row.each_ref().map(cell).join(delimiter)));
        let text: String = lines.map(|line| line + line_end).collect();
        let expected: Vec<Vec<f64>> = (0..3).map(|index| rows.iter().map(|row| row[index]).collect()).collect();
        let unchunked = read_table(&text).rows;
        prop_assert_eq!(&unchunked.numbers, &expected);
        let reader = ChunkedReader(std::io::Cursor::new(text.into_bytes()), chunk_size);
        let chunked = read_from(reader, true, ReadOptions::default()).unwrap().rows;
        prop_assert_eq!((chunked.numbers, chunked.lines), (expected, unchunked.lines));
    }
}

#[test]
fn single_point_among_decimal_commas_is_rejected() {
    let long = format!("a;b\n{}1.234;2\n", "1,25;2\n".repeat(500));
    assert_rejected(&long, &["line 502", "1.234", "--decimal"]);
    assert_rejected("a;b\n1,25;2\n1.234;2\n1,5;2\n0,5;2\n", &["line 3", "1.234"]);
    let options = ReadOptions { decimal: Some(Decimal::Comma), ..ReadOptions::default() };
    assert_eq!(read_with(&long, options).unwrap().rows.numbers[0][500], 1234.0);
    read_table("a;b\n500;1,5\n1.000;2,5\n").assert_content(&["a", "b"], &[&[500.0, 1000.0], &[1.5, 2.5]]);
    read_table("a;b\n999,5;1\n1.000;2\n1.000,5;3\n")
        .assert_content(&["a", "b"], &[&[999.5, 1000.0, 1000.5], &[1.0, 2.0, 3.0]]);
}

#[test]
fn fortran_exponents_are_parsed_and_truncated_ones_skipped() {
    read_table("a,b\n1.5D+02,-2.0d-01\n").assert_content(&["a", "b"], &[&[150.0], &[-0.2]]);
    for end in ["1.2e", "1.2E-"] {
        let result = read_table(format!("a,b\n1,1.5e-1\n2,2.5e-1\n3,{end}"));
        assert!(
            result.assert_content(&["a", "b"], &[&[1.0, 2.0], &[0.15, 0.25]]).warnings[0].contains("line 4")
        );
    }
}

#[test]
fn fast_path_parses_every_number_format() {
    let formats: [fn(f64) -> String; 5] = [
        |x| format!("{x:+}"),
        |x| format!("\"{x}\""),
        |x| format!("{x:>12.2}"),
        |x| format!("{:.5}E+02", x / 100.0),
        |x| format!("{:.18}e-01", x * 10.0),
    ];
    let value = |row: usize| (row % 977) as f64 * 0.25 - 100.0;
    let expected: [Vec<f64>; 2] = [0, 1].map(|shift| (0..30_000).map(|row| value(row + shift)).collect());
    for (format_value, (delimiter, end)) in formats.into_iter().flat_map(|format_value| {
        [(",", "\n"), (" \t ", "\r\n"), ("  ", "\r")].map(|style| (format_value, style))
    }) {
        let rows: String = (0..30_000)
            .map(|row| {
                format!("{}{delimiter}{}{end}", format_value(value(row)), format_value(value(row + 1)))
            })
            .collect();
        assert!(
            read_table(format!("a{delimiter}b{end}{rows}")).rows.numbers == expected,
            "{:?}",
            &rows[..40]
        );
    }
}
