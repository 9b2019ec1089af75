//! Waveforms, workbooks, clouds and masks. `fixtures/formats/make.py` writes the binary files.

mod arrays;
mod geometry;

use std::path::{Path, PathBuf};

use shm_cli::input::{Axis, Inputs, Points, ReadOptions, Selection, list_data_files};

use crate::support::TestDirectory;

const RECORDS: [[f64; 4]; 2] = [[1.0, -2.0, 3.0, 4.0], [5.0, 6.0, -7.0, 8.0]];

fn get_fixture_path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/formats").join(name)
}

fn read_records(path: &Path, channel: Option<&str>) -> anyhow::Result<Vec<Vec<f64>>> {
    Inputs::default().open_recording(path, channel)?.into_records()
}

#[track_caller]
fn assert_rejected<T>(result: anyhow::Result<T>, expected_part: &str) {
    let message = format!("{:#}", result.err().expect("expected an error"));
    assert!(message.contains(expected_part), "{message}");
}

#[test]
fn matrix_rows_are_records() {
    for name in ["rows.npy", "columns.npy", "rows.mat"] {
        assert_eq!(read_records(&get_fixture_path(name), None).unwrap(), RECORDS, "{name}");
    }
    assert_eq!(read_records(&get_fixture_path("upright.npy"), None).unwrap(), RECORDS[..1]);
    let directory = TestDirectory::new();
    let rows = read_records(
        &directory.write("directory.csv", format!("{}1\n{}2\n", "0.5,".repeat(39), "1.5,".repeat(39))),
        None,
    )
    .unwrap();
    assert_eq!((rows.len(), rows[0].len(), rows[1][0], rows[1][39]), (2, 40, 1.5, 2.0));
}

#[test]
fn multichannel_files_require_a_channel() {
    let directory = TestDirectory::new();
    let table = directory.write("scope.csv", "Time (µs),A (mV),B (mV)\n2,1,5\n4,-2,6\nNA,3,-7\n8,4,8\n");
    for (path, channel, choices) in [
        (get_fixture_path("two.mat"), "FAR", "near, far"),
        (get_fixture_path("stereo.wav"), "ch2", "1 to 2"),
        (table.clone(), "b", "A, B"),
    ] {
        assert_eq!(read_records(&path, Some(channel)).unwrap(), RECORDS[1..]);
        assert_rejected(read_records(&path, None), choices);
    }
    let inputs = Inputs::default();
    let scope = inputs.open_recording(&table, Some("A")).unwrap();
    assert_eq!(scope.unit.as_deref(), Some("mV"));
    assert_eq!(
        scope.axis,
        Some(Axis { name: "Time".into(), unit: Some("s".into()), start: 2e-6, step: 2e-6 })
    );
    assert_eq!(
        inputs.open_recording(&get_fixture_path("stereo.wav"), Some("1")).unwrap().axis.unwrap().step,
        1.0 / 8000.0
    );
}

#[test]
fn time_column_is_not_a_channel() {
    let directory = TestDirectory::new();
    assert_rejected(
        read_records(&directory.write("a.csv", "time,ch1\n0,\n1,\n"), None),
        "no column of samples",
    );
    assert_rejected(read_records(&directory.write("a.csv", "time\n0\n1\n"), None), "no column of samples");
    assert_rejected(
        read_records(&directory.write("a.csv", "time,ch1\n0,high\n1,low\n"), None),
        "line 2, column \"ch1\"",
    );
}

#[test]
fn logger_sentinels_are_valid_samples() {
    let directory = TestDirectory::new();
    assert_eq!(
        read_records(&directory.write("a.txt", "0 5\n1 -9999\n2 7\n"), None).unwrap(),
        [[5.0, -9999.0, 7.0]]
    );
}

#[test]
fn raw_sample_type_comes_from_extension_or_option() {
    let directory = TestDirectory::new();
    let bytes = |encode: fn(i16) -> [u8; 2]| RECORDS[0].map(|sample| encode(sample as i16)).concat();
    assert_eq!(read_records(&directory.write("a.i16", bytes(i16::to_le_bytes)), None).unwrap(), RECORDS[..1]);
    let big_endian = directory.write("a.bin", bytes(i16::to_be_bytes));
    assert_rejected(read_records(&big_endian, None), "--raw");
    let inputs = Inputs::new(ReadOptions { raw: "i16be".parse().ok(), ..ReadOptions::default() });
    assert_eq!(inputs.open_recording(&big_endian, None).unwrap().into_records().unwrap(), RECORDS[..1]);
    assert_rejected(read_records(&directory.write("odd.i16", [1, 0, 2]), None), "inside a 2-byte sample");
}

#[test]
fn workbook_sheets_are_selected_and_read() {
    let read = |name: &str, sheet: Option<&str>| {
        let inputs = Inputs::new(ReadOptions { sheet: sheet.map(str::to_owned), ..ReadOptions::default() });
        let table = inputs.open_table(&get_fixture_path(name))?;
        let (names, numbers) = (table.names(), (0..table.columns().len()).collect());
        let rows = table.select(Selection { numbers, ..Selection::default() })?.read_all()?;
        anyhow::Ok(format!("{names} {:?} {:?}", rows.numbers, rows.lines))
    };
    assert_eq!(
        read("one.xlsx", None).unwrap(),
        "time, g [[1710489600.0, 1710547200.0], [1.234, NaN]] [4, 5]"
    );
    assert_eq!(read("two.xls", Some("second")).unwrap(), "g [[2.5]] [2]");
    assert_eq!(read("two.xls", Some("1")).unwrap(), "g [[1.5]] [2]");
    assert_rejected(read("two.xls", None), "--sheet: \"First\", \"Second\"");
    assert_rejected(read("stray.xlsx", None), "stray cells");
}

#[test]
fn cloud_formats_give_the_same_points() {
    let directory = TestDirectory::new();
    let rows = "0.5 0 1\n2 0.25 1.5\n1 3 -1\n";
    let header = "ply\nformat ascii 1.0\nelement vertex 3\nproperty float x\nproperty float y\nproperty double z\nend_header\n";
    for path in [
        get_fixture_path("binary.ply"),
        get_fixture_path("cloud.las"),
        directory.write("text.ply", format!("{header}{rows}")),
        directory.write("plain.xyz", rows),
        directory.write("coloured.xyz", format!("3\n{}", rows.replace('\n', " 255 0 0\n"))),
        directory.write("named.csv", "Z,Y,X\n1,0,0.5\n1.5,0.25,2\n-1,3,1\n"),
    ] {
        let expected = Points::Solid(vec![[0.5, 0.0, 1.0], [2.0, 0.25, 1.5], [1.0, 3.0, -1.0]]);
        assert_eq!(Inputs::default().read_points(&path).unwrap(), expected, "{path:?}");
    }
    let planar = Inputs::default().read_points(&directory.write("planar.xyz", "-9999 0 7\n2 1 7\n")).unwrap();
    assert_eq!(planar, Points::Flat(vec![[-9999.0, 0.0], [2.0, 1.0]]));
}

#[test]
fn mask_encodings_give_the_same_pixels() {
    let inputs = Inputs::default();
    for name in ["light.png", "dark.png", "labels.tif", "layer.png"] {
        let expected =
            Points::Pixels { points: vec![[1.0, 1.0], [2.0, 1.0], [4.0, 2.0]], bounds: [[0, 0], [4, 3]] };
        assert_eq!(inputs.read_points(&get_fixture_path(name)).unwrap(), expected, "{name}");
    }
    assert_rejected(inputs.read_points(&get_fixture_path("photo.png")), "too many grey levels");
    assert_rejected(inputs.read_points(&get_fixture_path("huge.png")), "100 megapixels");
}

#[test]
fn truncated_files_are_rejected_without_panic() {
    let directory = TestDirectory::new();
    for name in ["rows.npy", "two.mat", "stereo.wav", "binary.ply", "cloud.las", "light.png", "labels.tif"] {
        let content = std::fs::read(get_fixture_path(name)).unwrap();
        for length in 0..content.len() {
            let path = directory.write(name, &content[..length]);
            let is_read =
                read_records(&path, Some("2")).is_ok() || Inputs::default().read_points(&path).is_ok();
            let is_image = name.ends_with("png") || name.ends_with("tif");
            assert!(!is_read || is_image, "{name} was read from {length} of {} bytes", content.len());
        }
    }
}

#[test]
fn declared_size_beyond_the_file_size_is_rejected() {
    let directory = TestDirectory::new();
    let write_patched = |name: &str, offset: usize, bytes: &[u8]| {
        let mut content = std::fs::read(get_fixture_path(name)).unwrap();
        content[offset..offset + bytes.len()].copy_from_slice(bytes);
        directory.write(name, content)
    };
    assert_rejected(read_records(&write_patched("rows.npy", 60, b"(2, 4000000000000), }"), None), "declares");
    assert_rejected(read_records(&write_patched("stereo.wav", 40, &[0, 0, 0, 0x7f]), Some("1")), "declares");
    assert_rejected(Inputs::default().read_points(&write_patched("cloud.las", 107, &[0xff; 4])), "declares");
    let ply = "ply\nformat ascii 1.0\nelement vertex 9000000000\nproperty float x\nend_header\n1\n";
    assert_rejected(Inputs::default().read_points(&directory.write("a.ply", ply)), "declares");
}

#[test]
fn unsupported_formats_are_named_in_the_error() {
    let directory = TestDirectory::new();
    let parquet = directory.write("log.dat", b"PAR1\x15\0");
    assert_rejected(read_records(&parquet, None), "Parquet file, which shm does not read; export");
    assert_rejected(read_records(&get_fixture_path("light.png"), None), "is an image, expected a waveform");
}

#[test]
fn directory_listing_is_sorted_and_excludes_non_data_files() {
    let directory = TestDirectory::new();
    for name in ["r10.csv", "R2.csv", "r1.csv", ".DS_Store", "README.txt", "report.html", "old/r0.csv"] {
        directory.write(name, "1\n");
    }
    assert_eq!(
        list_data_files(&directory.path("")).unwrap(),
        ["r1.csv", "R2.csv", "r10.csv"].map(|name| directory.path(name))
    );
}
