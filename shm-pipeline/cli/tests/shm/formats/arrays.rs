//! WAV, MAT, HDF5, TDMS and gzip files, as waveforms and as tables.

use shm_cli::input::{ArrayFormat, Decimal, Inputs, Kind, ReadOptions, Selection};

use super::{RECORDS, assert_rejected, get_fixture_path, read_records};
use crate::support::TestDirectory;

/// Returns the column names, the numeric columns and the text columns of a fixture.
fn describe_table(name: &str, options: ReadOptions) -> anyhow::Result<String> {
    let inputs = Inputs::new(options);
    let table = inputs.open_table(&get_fixture_path(name))?;
    let names = table.names();
    let (texts, numbers) =
        (0..table.columns().len()).partition(|&index| table.columns()[index].kind == Kind::Text);
    let rows = table.select(Selection { numbers, texts, ..Selection::default() })?.read_all()?;
    let labels: String = rows.texts.iter().flat_map(|labels| labels.iter()).collect();
    Ok(format!("{names} {:?}{labels}", rows.numbers))
}

fn read_step(path: &std::path::Path) -> f64 {
    Inputs::default().open_recording(path, None).unwrap().axis.unwrap().step
}

#[test]
fn wav_encodings_give_the_stored_values() {
    for name in ["pcm_u8.wav", "pcm_24.wav", "pcm_32.wav", "padded.wav", "double.wav"] {
        for (channel, expected) in ["1", "2"].into_iter().zip(RECORDS) {
            assert_eq!(read_records(&get_fixture_path(name), Some(channel)).unwrap(), [expected], "{name}");
        }
    }
}

#[test]
fn wav_samples_may_be_narrower_than_their_container() {
    let mut content = std::fs::read(get_fixture_path("stereo.wav")).unwrap();
    content[34] = 12;
    assert_eq!(read_records(&TestDirectory::new().write("a.wav", content), Some("1")).unwrap(), RECORDS[..1]);
}

#[test]
fn long_wav_is_deinterleaved_across_chunks() {
    const FRAME_COUNT: i16 = 30_000;
    let mut content = std::fs::read(get_fixture_path("stereo.wav")).unwrap()[..36].to_vec();
    (content[22], content[32]) = (3, 6);
    content.extend(b"note\x01\0\0\0!\0data");
    content.extend((6 * FRAME_COUNT as u32).to_le_bytes());
    content.extend((0..FRAME_COUNT).flat_map(|frame| [0, 1, frame]).flat_map(i16::to_le_bytes));
    let size = content.len() as u32 - 8;
    content[4..8].copy_from_slice(&size.to_le_bytes());
    let directory = TestDirectory::new();
    let records = read_records(&directory.write("long.wav", content), Some("3")).unwrap();
    assert!(records[0].iter().copied().eq((0..FRAME_COUNT).map(f64::from)));
}

#[test]
fn only_signal_is_read_with_its_sample_interval() {
    for (name, record_count) in [("struct.mat", 2), ("v4.mat", 2), ("records.h5", 2), ("record.tdms", 1)] {
        let path = get_fixture_path(name);
        assert_eq!(read_records(&path, None).unwrap(), RECORDS[..record_count], "{name}");
        assert_eq!(read_step(&path), 5e-7, "{name}");
    }
    assert_eq!(read_step(&get_fixture_path("rows.mat")), 1.0 / 5.0);
    assert_eq!(read_records(&get_fixture_path("rows.npy.gz"), None).unwrap(), RECORDS);
}

#[test]
fn struct_fields_and_cells_are_channels() {
    for name in ["nested.mat", "nested-v73.mat"] {
        let path = get_fixture_path(name);
        let mut channels = Inputs::default().list_channels(&path).unwrap();
        channels.sort();
        assert_eq!(channels, ["runs{1}", "runs{2}", "scope.signal", "spectrum"], "{name}");
        assert_rejected(read_records(&path, None), "--channel");
        assert_eq!(read_records(&path, Some("scope.signal")).unwrap(), RECORDS);
        assert_eq!(read_records(&path, Some("SIGNAL")).unwrap(), RECORDS);
        assert_eq!(read_records(&path, Some("runs{2}")).unwrap(), RECORDS[1..]);
        assert_rejected(read_records(&path, Some("spectrum")), "complex");
        assert_rejected(read_records(&path, Some("operator")), "is text");
    }
}

#[test]
fn tdms_may_be_interleaved_and_big_endian_but_not_daqmx() {
    let path = get_fixture_path("interleaved.tdms");
    for (channel, expected) in ["near", "scope/far"].into_iter().zip(RECORDS) {
        assert_eq!(read_records(&path, Some(channel)).unwrap(), [expected]);
    }
    let mut content = std::fs::read(path).unwrap();
    content[53..55].copy_from_slice(&[0x12, 0x69]);
    assert_rejected(read_records(&TestDirectory::new().write("raw.tdms", content), None), "DAQmx raw data");
}

#[test]
fn metadata_interval_overrides_a_sample_counter() {
    let directory = TestDirectory::new();
    let text = "X,CH1,Start,Increment,\nSequence,Volt,0e+00,2e-09\n0,0.5,\n1,0.25,\n2,0.5,\n";
    assert_eq!(read_step(&directory.write("a.csv", text)), 2e-9);
    assert_eq!(read_step(&directory.write("b.csv", "in s,C1 in V\n0,1\n0,3\n4,2\n")), 2.0);
}

#[test]
fn array_files_are_tables() {
    let gauges = "[10.5, 11.0, -12.0], [20.0, 21.0, 22.0]";
    let describe = |name| describe_table(name, ReadOptions::default()).unwrap();
    for name in ["log.mat", "log.csv.gz"] {
        assert_eq!(describe(name), format!("time, G1, G2 [[0.0, 0.5, 1.0], {gauges}]"));
    }
    assert_eq!(describe("log-matrix.mat"), format!("time, G(1), G(2) [[0.0, 0.5, 1.0], {gauges}]"));
    assert_eq!(
        describe("log.tdms"),
        format!("G1, G2, time [{gauges}, [1710489600.0, 1710489600.5, 1710489601.0]]")
    );
    assert_eq!(describe("inspections.mat"), "defect, length [[10.5, 11.0, -12.0]]AAB");
    assert_eq!(
        describe("columns.npy"),
        "column 1, column 2, column 3, column 4 [[1.0, 5.0], [-2.0, 6.0], [3.0, -7.0], [4.0, 8.0]]"
    );

    assert_rejected(
        describe_table("log.h5", ReadOptions::default()),
        "--variables: calibration/gain [2], log/G1 [3]",
    );
    let options = ReadOptions { variables: vec!["log".to_owned()], ..ReadOptions::default() };
    assert_eq!(
        describe_table("log.h5", options).unwrap(),
        format!("G1, G2, time [{gauges}, [0.0, 0.5, 1.0]]")
    );
}

#[test]
fn workbook_cells_keep_their_types() {
    let expected = "defect, date, length [[1710460800.0, 1710547200.0, 1710633600.0], [1.234, 2.5, NaN]]AAB";
    assert_eq!(describe_table("typed.xlsx", ReadOptions::default()).unwrap(), expected);
    assert_rejected(describe_table("grouped.xlsx", ReadOptions::default()), "row 3: the text \"2.000\"");
    let options = ReadOptions { decimal: Some(Decimal::Comma), ..ReadOptions::default() };
    assert_eq!(describe_table("grouped.xlsx", options).unwrap(), expected.replace("2.5", "2000.0"));
    assert_eq!(Inputs::default().list_sheets(&get_fixture_path("typed.xlsx")).unwrap(), ["Data"]);
    assert_eq!(describe_table("times.ods", ReadOptions::default()).unwrap(), "time [[91815.0]]");
}

#[test]
fn truncated_gzip_and_tdms_files_are_rejected() {
    let directory = TestDirectory::new();
    for name in ["log.csv.gz", "log.tdms"] {
        let content = std::fs::read(get_fixture_path(name)).unwrap();
        let path = directory.write(name, &content[..content.len() - 10]);
        let inputs = Inputs::default();
        let selection = Selection { numbers: vec![0], ..Selection::default() };
        assert_rejected(inputs.open_table(&path).and_then(|table| table.select(selection)?.read_all()), name);
    }
}

#[test]
fn corrupted_bytes_cause_no_panic() {
    let fixtures = [
        ("struct.mat", ArrayFormat::Mat5),
        ("inspections.mat", ArrayFormat::Mat5),
        ("v4.mat", ArrayFormat::Mat4),
        ("log.tdms", ArrayFormat::Tdms),
        ("padded.wav", ArrayFormat::Wav),
    ];
    for (name, format) in fixtures {
        let content = std::fs::read(get_fixture_path(name)).unwrap();
        let mut error_count = 0;
        for (offset, byte) in
            (0..content.len()).flat_map(|offset| [0, 1, 0x7f, 0xff].map(|byte| (offset, byte)))
        {
            let mut corrupted = content.clone();
            corrupted[offset] = byte;
            error_count +=
                usize::from(Inputs::default().open_table_from_arrays(name, corrupted, format).is_err());
        }
        assert!((1..4 * content.len()).contains(&error_count), "{name}: {error_count} errors");
    }
}
