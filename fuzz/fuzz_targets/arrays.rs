//! Arbitrary bytes in a MAT or TDMS file give an error or a table with columns of equal length, without a panic or a hang.

#![no_main]

use libfuzzer_sys::fuzz_target;
use shm_cli::input::{ArrayFormat, Inputs, Kind, Selection};

fuzz_target!(|bytes: &[u8]| {
    let inputs = Inputs::default();
    for format in [ArrayFormat::Mat4, ArrayFormat::Mat5, ArrayFormat::Tdms] {
        let Ok(table) = inputs.open_table_from_arrays("fuzz", bytes.to_vec(), format) else { continue };
        let columns = table.columns();
        let (texts, numbers) = (0..columns.len()).partition(|&index| columns[index].kind == Kind::Text);
        let selection = Selection { numbers, texts, ..Selection::default() };
        let rows = table.select(selection).and_then(|rows| rows.read_all()).expect("the table is in memory");
        assert!(rows.numbers.iter().all(|column| column.len() == rows.len()));
        assert!(rows.texts.iter().all(|column| column.iter().count() == rows.len()));
    }
});
