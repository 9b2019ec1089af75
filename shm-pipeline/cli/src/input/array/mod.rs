//! Binary files of named arrays: .npy, WAV, MAT, HDF5 and TDMS. Each reader returns a list of variables, which
//! the waveform and table readers interpret.

mod hdf5;
mod mat4;
mod mat5;
mod npy;
mod sample_type;
mod tdms;
mod variable;
mod wav;

use anyhow::{Result, bail};

use super::format::ArrayFormat;
use super::list_names;
use super::source::ByteSource;
use super::text::metadata::Metadata;
use super::text::units::to_alphanumeric;
pub use sample_type::{Chunks, SampleType, concatenate};
pub use variable::{Content, Variable};

/// Lists the non-empty variables of `source`.
pub fn read_variables(source: ByteSource, format: ArrayFormat) -> Result<Vec<Variable>> {
    let mut variables = match format {
        ArrayFormat::Npy => npy::read_variables(source),
        ArrayFormat::Wav => wav::read_variables(source),
        ArrayFormat::Mat4 => mat4::read_variables(&source),
        ArrayFormat::Mat5 => mat5::read_variables(source.read_all()?),
        ArrayFormat::Mat73 => hdf5::read_variables(source, true),
        ArrayFormat::Hdf5 => hdf5::read_variables(source, false),
        ArrayFormat::Tdms => tdms::read_variables(source),
    }?;
    variables.retain(|variable| variable.element_count() > 0);
    Ok(variables)
}

/// Returns the variable whose path, or else whose last component, is `name`. An exact match takes precedence over
/// one that ignores case and punctuation.
pub fn find_variable<'a>(variables: &'a [Variable], name: &str) -> Result<&'a Variable> {
    let key = to_alphanumeric(name);
    let matchers: [&dyn Fn(&Variable) -> bool; 4] = [
        &|variable| variable.path == name.trim(),
        &|variable| variable.name() == name.trim(),
        &|variable| to_alphanumeric(&variable.path) == key,
        &|variable| to_alphanumeric(variable.name()) == key,
    ];
    for is_match in matchers {
        match variables.iter().filter(|variable| is_match(variable)).collect::<Vec<_>>()[..] {
            [] => {}
            [variable] => return Ok(variable),
            [first, second, ..] => {
                bail!(
                    "\"{name}\" could be {} or {}; give the exact name",
                    first.describe(),
                    second.describe()
                )
            }
        }
    }
    bail!("the file has no variable \"{name}\"; its variables are {}", list_paths(variables.iter()))
}

pub fn list_paths<'a>(variables: impl Iterator<Item = &'a Variable>) -> String {
    list_names(variables.map(|variable| variable.path.as_str()))
}

/// Returns the sample interval of `variable` in seconds: its own, or else from a scalar such as `fs` or `dt` in
/// the nearest enclosing group that has one.
pub fn find_sample_interval(variables: &[Variable], variable: &Variable) -> Option<f64> {
    let mut scalars: Vec<&Variable> = (variables.iter())
        .filter(|scalar| scalar.element_count() == 1 && variable.path.starts_with(scalar.group()))
        .collect();
    scalars.sort_by_key(|scalar| std::cmp::Reverse(scalar.group().len()));
    variable.sample_interval.or_else(|| {
        scalars.into_iter().find_map(|scalar| {
            let value = scalar.read_values().ok()?[0];
            let mut metadata = Metadata::default();
            metadata
                .insert(scalar.name(), &format!("{value} {}", scalar.unit.as_deref().unwrap_or_default()));
            metadata.find_sample_interval()
        })
    })
}

/// Returns the rows of a column-major matrix of character codes, without their padding.
fn split_character_matrix(codes: &[f64], row_count: usize) -> Vec<String> {
    let decode_row = |row: usize| {
        let characters =
            codes[row..].iter().step_by(row_count).filter_map(|&code| char::from_u32(code as u32));
        characters.collect::<String>().trim_end_matches([' ', '\0']).to_owned()
    };
    Vec::from_fn(row_count.min(codes.len()), decode_row)
}

/// Replaces the `count` cells from `first_index` by one text vector named `path`, if each holds one string.
fn merge_text_cells(variables: &mut Vec<Variable>, first_index: usize, path: &str, count: usize) {
    let get_text = |variable: &Variable| match &variable.content {
        Content::Texts(texts) if texts.len() == 1 => Some(texts[0].clone()),
        _ => None,
    };
    let texts: Option<Vec<String>> = variables[first_index..].iter().map(get_text).collect();
    if let Some(texts) = texts.filter(|texts| texts.len() == count) {
        variables.truncate(first_index);
        variables.push(Variable::new(path.to_owned(), vec![count], Content::Texts(texts)));
    }
}
