//! MATLAB files of version 4: a sequence of matrices, each after a header of five 32-bit integers.

use std::io::Read;

use anyhow::{Context, Result, ensure};

use super::SampleType;
use super::variable::{Content, MAX_VARIABLE_COUNT, Variable};
use crate::input::source::ByteSource;

const HEADER_SIZE: u64 = 20;
/// Indexed by the tens digit of the type code.
const SAMPLE_TYPES: [&str; 6] = ["f64", "f32", "i32", "i16", "u16", "u8"];

pub(super) fn read_variables(source: &ByteSource) -> Result<Vec<Variable>> {
    let (mut variables, mut offset) = (Vec::new(), 0);
    while offset < source.size() {
        ensure!(
            variables.len() < MAX_VARIABLE_COUNT,
            "the file exceeds the limit of {MAX_VARIABLE_COUNT} variables"
        );
        let (variable, size) =
            read_matrix(source, offset).with_context(|| format!("MAT matrix at byte {offset}"))?;
        variables.push(variable);
        offset += size;
    }
    Ok(variables)
}

/// Returns the matrix at `offset`, and its size in bytes.
fn read_matrix(source: &ByteSource, offset: u64) -> Result<(Variable, u64)> {
    let mut reader = source.clone_at(offset);
    let mut words = [[0; 4]; 5];
    reader.read_exact(words.as_flattened_mut()).ok().context("the header is truncated")?;
    // The thousands digit of the type code is 0 for little-endian and 1 for big-endian.
    let is_big_endian = u32::from_le_bytes(words[0]) >= 1000;
    let [type_code, row_count, column_count, is_complex, name_size] = words.map(|word| {
        u64::from(if is_big_endian { u32::from_be_bytes(word) } else { u32::from_le_bytes(word) })
    });
    let (type_index, class) = (type_code / 10 % 10, type_code % 10);
    let type_name = SAMPLE_TYPES
        .get(type_index as usize)
        .filter(|_| type_code / 100 == 10 * u64::from(is_big_endian) && class <= 2 && is_complex <= 1)
        .with_context(|| format!("the type code {type_code} is not valid"))?;
    let sample_type = SampleType::from_name(type_name, is_big_endian)?;
    let data_size = (row_count * column_count).saturating_mul(sample_type.size as u64 * (1 + is_complex));
    let (size, available_size) = (data_size.saturating_add(HEADER_SIZE + name_size), source.size() - offset);
    ensure!(size <= available_size, "the header declares {size} bytes, but {available_size} remain");

    let mut name = vec![0; name_size as usize];
    reader.read_exact(&mut name)?;
    let name = String::from_utf8_lossy(&name).trim_end_matches('\0').to_owned();
    let mut shape = vec![row_count as usize, column_count as usize];
    let content = match (class, is_complex) {
        (0, 0) => Content::Numbers(Box::new(move || {
            Ok(sample_type.stream(Box::new(reader.clone().take(data_size))))
        })),
        (0, _) => Content::Unsupported("a complex array".to_owned()),
        (1, _) => {
            let codes = super::concatenate(sample_type.stream(Box::new(reader.take(data_size))))?;
            let rows = super::split_character_matrix(&codes, shape[0]);
            shape = vec![rows.len()];
            Content::Texts(rows)
        }
        _ => Content::Unsupported("a sparse matrix".to_owned()),
    };
    Ok((Variable { is_column_major: true, ..Variable::new(name, shape, content) }, size))
}
