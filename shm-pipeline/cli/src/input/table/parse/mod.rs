//! Parses a block of text rows into columns.

mod batch;
mod delimiter_index;
mod fast_path;
mod line_class;
mod row_parser;
mod schema;
mod sentinels;
mod simd_decimal;

use fearless_simd::Level;

pub use batch::{Batch, Labels};
pub(super) use delimiter_index::DelimiterIndex;
pub(super) use row_parser::{ParsedBlock, RowError};
pub(super) use schema::Schema;
pub use schema::Selection;
pub(super) use sentinels::SentinelStats;

/// Parses `text`, which consists of complete records, on the fast path if it is regular.
pub(super) fn parse_block(
    schema: &Schema,
    text: &str,
    index: &mut DelimiterIndex,
) -> Result<ParsedBlock, RowError> {
    match fast_path::parse_block(schema, text, index, Level::new()) {
        Some(batch) => Ok(ParsedBlock { line_count: batch.len() as u64, batch, ..ParsedBlock::default() }),
        None => row_parser::parse_block(schema, text),
    }
}

/// Returns every SIMD level that the host supports.
#[cfg(test)]
fn list_simd_levels() -> Vec<Level> {
    let mut levels = vec![Level::baseline(), Level::new()];
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    {
        levels.extend(Level::new().as_sse4_2().map(Level::Sse4_2));
        levels.extend(Level::new().as_avx2().map(Level::Avx2));
    }
    levels
}

#[cfg(test)]
mod tests {
    use super::{Schema, Selection, fast_path, list_simd_levels, row_parser};
    use crate::input::ReadOptions;
    use crate::input::table::layout::{Dialect, Layout};

    #[test]
    fn fast_path_matches_row_parser_at_every_simd_level() {
        for (delimiter, terminator) in [(",", "\n"), (";", "\r\n"), ("  ", "\r"), ("\t", "\n")] {
            let format_row = |row: i32| {
                let value = f64::from(row * 37 % 101) / 7.0 - 5.0;
                [format!("{row}"), format!("{value:.3}"), format!("\"{value}\""), format!("{value:.4}E-02")]
                    .join(delimiter)
                    + terminator
            };
            let text: String = (0..300).map(format_row).collect();
            let (layout, columns) =
                Layout::infer(&text, Dialect::default(), &ReadOptions::default()).unwrap();
            let schema =
                Schema::new(layout, columns, Selection { numbers: vec![0, 1, 2, 3], ..Selection::default() });
            let expected = row_parser::parse_block(&schema, &text).ok().unwrap().batch;
            assert_eq!(expected.len(), 300);
            for level in list_simd_levels() {
                let actual = fast_path::parse_block(&schema, &text, &mut Default::default(), level).unwrap();
                assert_eq!(
                    (&actual.numbers, &actual.lines),
                    (&expected.numbers, &expected.lines),
                    "{level:?}"
                );
            }
        }
    }
}
