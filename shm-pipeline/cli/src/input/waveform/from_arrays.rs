//! Selects a channel and its axis among the variables of a binary file.

use anyhow::{Result, bail};

use super::axis::Axis;
use super::recording::Recording;
use crate::input::array::{Content, Variable, find_sample_interval, find_variable, list_paths};
use crate::input::column_names::is_axis_name;

/// Returns the variables that could hold the signal, including those of a type that cannot be read.
pub(super) fn list_signals(variables: &[Variable]) -> impl Iterator<Item = &Variable> {
    variables.iter().filter(|variable| {
        variable.element_count() > 1 && !matches!(variable.content, Content::Texts(_)) && !is_axis(variable)
    })
}

fn is_axis(variable: &Variable) -> bool {
    variable.is_timestamp || is_axis_name(variable.name())
}

/// Opens `channel`, which is a number from 1 unless the format `has_names`.
pub(super) fn open_recording(
    source: String,
    variables: &[Variable],
    channel: Option<&str>,
    has_names: bool,
) -> Result<Recording<'static>> {
    let signal =
        if has_names { select_by_name(variables, channel) } else { select_by_number(variables, channel) }?;
    let record_len = signal.get_matrix_shape()?.map(|[_, column_count]| column_count);
    let mut recording = Recording::new(source, signal.stream_rows()?);
    recording.channel = (!signal.path.is_empty()).then(|| signal.path.clone());
    recording.unit = signal.unit.clone();
    recording.record_len = record_len;
    let fitted_axis = fit_axis(variables, signal, record_len.unwrap_or(signal.element_count()))?;
    recording.axis = Axis::select(fitted_axis, find_sample_interval(variables, signal));
    Ok(recording)
}

fn select_by_name<'a>(variables: &'a [Variable], channel: Option<&str>) -> Result<&'a Variable> {
    if let Some(name) = channel {
        return find_variable(variables, name);
    }
    match list_signals(variables).collect::<Vec<_>>()[..] {
        [signal] => Ok(signal),
        [] if variables.is_empty() => bail!("the file has no variables"),
        [] => match variables.iter().find(|variable| matches!(variable.content, Content::Unsupported(_))) {
            // Opening it reports its type.
            Some(unsupported) => Ok(unsupported),
            None => bail!(
                "the file has no array of samples; choose one of its variables with --channel: {}",
                list_paths(variables.iter())
            ),
        },
        _ => bail!(
            "the file has several arrays; choose one with --channel: {}",
            list_paths(list_signals(variables))
        ),
    }
}

fn select_by_number<'a>(variables: &'a [Variable], channel: Option<&str>) -> Result<&'a Variable> {
    let number = channel.and_then(|name| name.trim_start_matches(|c: char| !c.is_ascii_digit()).parse().ok());
    let count = variables.len();
    match (variables, number) {
        ([], _) => bail!("the file holds no samples"),
        ([signal], _) => Ok(signal),
        (_, Some(number @ 1..)) if number <= count => Ok(&variables[number - 1]),
        _ => bail!("the file has {count} channels; choose one of 1 to {count} with --channel"),
    }
}

/// Fits the axis to the vector of `length` positions in the nearest group that encloses `signal`.
fn fit_axis(variables: &[Variable], signal: &Variable, length: usize) -> Result<Option<Axis>> {
    let candidates = variables.iter().filter(|variable| {
        variable.path != signal.path
            && variable.is_numeric()
            && variable.element_count() == length
            && signal.path.starts_with(variable.group())
            && is_axis(variable)
    });
    let Some(axis) = candidates.min_by_key(|variable| std::cmp::Reverse(variable.group().len())) else {
        return Ok(None);
    };
    Ok(Axis::fit(axis.name(), axis.unit.as_deref(), &axis.read_values()?, axis.is_timestamp))
}
