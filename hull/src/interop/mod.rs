//! Conversions from and to the types of other crates, each behind the feature of the same name.

#[cfg(feature = "geo-types")]
mod geo_types;
#[cfg(feature = "nalgebra")]
mod nalgebra;
#[cfg(feature = "ndarray")]
mod ndarray;

/// Returns the rows of a matrix of `shape`, which must have `D` columns.
#[cfg(any(feature = "nalgebra", feature = "ndarray"))]
fn collect_rows<const D: usize>(
    (row_count, found): (usize, usize),
    get_entry: impl Fn(usize, usize) -> f64,
) -> crate::Result<Vec<[f64; D]>> {
    if found != D {
        return Err(crate::Error::LengthMismatch { what: "columns", expected: D, found });
    }
    Ok(Vec::from_fn(row_count, |row| std::array::from_fn(|column| get_entry(row, column))))
}
