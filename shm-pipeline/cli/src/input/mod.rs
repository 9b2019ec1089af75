//! File readers: tables, waveforms, point clouds and masks, as instruments write them.
//!
//! Every file is opened through one [`Inputs`], which records the paths read and the readers' warnings.

mod array;
mod column_names;
mod directory;
mod format;
mod geometry;
mod inputs;
mod options;
mod source;
mod table;
mod text;
mod time_axis;
mod waveform;

pub use column_names::{SPECIMEN_NAMES, TimeContext, is_time_name};
pub use directory::{
    compare_natural, is_same_series, list_data_files, list_data_files_except, resolve_relative_path,
};
pub use format::{ArrayFormat, Format};
pub use geometry::Points;
pub use inputs::{Inputs, is_standard_input};
pub use options::ReadOptions;
pub use table::{Batch, Bookmark, Column, Labels, Rows, Selection, Table, has_no_rows};
pub use text::dates::DateOrder;
pub use text::number::{Decimal, Values};
pub use text::units::{get_seconds_per_unit, to_name_key};
pub use text::{Kind, dates};
pub use time_axis::{TimeAxis, TimeValue, find_time_column};
pub use waveform::{Axis, Recording};

/// Reserves `additional` elements, so that an input too large for memory causes an error and not an abort.
fn reserve<T>(values: &mut Vec<T>, additional: usize) -> anyhow::Result<()> {
    let megabytes = values.len().saturating_add(additional).saturating_mul(size_of::<T>()) >> 20;
    values
        .try_reserve(additional)
        .map_err(|_| anyhow::anyhow!("not enough memory for {megabytes} MB of values"))
}

/// Locks `mutex`, ignoring poisoning.
fn lock<T: ?Sized>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}

/// Joins `names` for a message, abbreviating a long list.
fn list_names<'a>(names: impl Iterator<Item = &'a str>) -> String {
    const MAX_NAME_COUNT: usize = 60;
    let names: Vec<&str> = names.collect();
    match names.split_at_checked(MAX_NAME_COUNT) {
        Some((listed, omitted @ [_, ..])) => format!("{} and {} more", listed.join(", "), omitted.len()),
        _ => names.join(", "),
    }
}
