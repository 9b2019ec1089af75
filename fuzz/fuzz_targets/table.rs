//! Arbitrary bytes give an error or a table with columns of equal length, without a panic or a hang.

#![no_main]

use std::io::Cursor;

use libfuzzer_sys::fuzz_target;
use shm_cli::input::{Inputs, Kind, Selection};

fuzz_target!(|bytes: &[u8]| {
    let inputs = Inputs::default();
    let open = |is_live| inputs.open_table_from("fuzz", Cursor::new(bytes.to_vec()), is_live);
    if let Ok(table) = open(false) {
        let columns = table.columns();
        let (texts, numbers) = (0..columns.len()).partition(|&index| columns[index].kind == Kind::Text);
        let selection = Selection { numbers, texts, ..Selection::default() };
        if let Ok(rows) = table.select(selection).expect("each column has one role").read_all() {
            assert!(rows.numbers.iter().all(|column| column.len() == rows.len()));
            assert!(rows.texts.iter().all(|column| column.iter().count() == rows.len()));
            assert!(rows.lines.is_sorted_by(|a, b| a < b));
        }
    }
    let _ = open(true).and_then(|table| table.into_recording(None)?.into_records());
});
