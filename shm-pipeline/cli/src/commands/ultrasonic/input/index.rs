//! Resolves the paths on the command line: an index, a directory, or waveform files.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use shm_pipeline::ultrasonic::Label;

use super::context::ReadContext;
use super::record_file::RecordFile;
use super::source::SpecimenSource;
use crate::input::{
    SPECIMEN_NAMES, Selection, Table, TimeAxis, compare_natural, find_time_column, is_standard_input,
    list_data_files_except, resolve_relative_path,
};
use crate::sort::sort_indices;

const FILE_COLUMN_NAMES: [&str; 3] = ["file", "filename", "path"];
const TEMPERATURE_NAMES: [&str; 2] = ["temperature", "temp"];
const LABEL_LIKE_NAMES: [&str; 6] = ["label", "class", "crack", "damage", "healthy", "condition"];

/// Whether an index's `cracked` and `crack_length` columns are read.
#[derive(Clone, Copy, PartialEq)]
pub enum LabelPolicy {
    Ignored,
    Optional,
    Required,
}

/// Returns the specimens that `paths` name, each with its files in time order, and resolves the channels of `context`.
pub fn resolve_sources<'a>(
    context: &mut ReadContext<'a>,
    paths: &[PathBuf],
    labels: LabelPolicy,
) -> Result<Vec<SpecimenSource<'a>>> {
    let mut sources = list_sources(context, paths, labels)?;
    context.selection = sources[0].resolve_channels(context)?;
    sources.iter_mut().for_each(|source| source.channels = context.selection.list_names());
    Ok(sources)
}

fn list_sources<'a>(
    context: &ReadContext<'a>,
    paths: &[PathBuf],
    labels: LabelPolicy,
) -> Result<Vec<SpecimenSource<'a>>> {
    let (inputs, mut files) = (context.inputs, Vec::new());
    for path in paths {
        files.extend(if path.is_dir() {
            list_directory(path, context.state_path)?
        } else {
            vec![path.clone()]
        });
    }
    ensure!(
        files.len() == 1 || !files.iter().any(|path| is_standard_input(path)),
        "`-` must be the only input"
    );
    let name = derive_specimen_name(paths);
    let mut open_table = None;
    if let [path] = &files[..]
        && inputs.is_table(path)?
    {
        let table = context.request.open_table(inputs, path)?;
        if let Some(file) = table.find(&FILE_COLUMN_NAMES)? {
            return read_index(table, file, path, &name, labels);
        }
        ensure!(
            labels != LabelPolicy::Required,
            "{} has no column \"file\", so it is not an index; its columns are {}",
            table.source(),
            table.names()
        );
        // Standard input cannot be opened a second time.
        open_table = table.sheet_name().is_none().then_some(table);
    }
    ensure!(
        labels != LabelPolicy::Required,
        "an index is needed here: a table with the columns file and cracked"
    );
    // A shell sorts 10.csv before 2.csv.
    if paths.iter().all(|path| !path.is_dir()) {
        let order = sort_indices(files.len(), &|a, b| compare_natural(&files[a], &files[b]));
        files = order.into_iter().map(|index| std::mem::take(&mut files[index])).collect();
    }
    let record_file = |path: PathBuf| RecordFile {
        display_path: path.display().to_string(),
        path,
        label: Label::default(),
    };
    Ok(vec![SpecimenSource::new(name, files.into_iter().map(record_file).collect(), None, open_table)])
}

/// Returns a directory's waveform files, or its index if it has one.
fn list_directory(path: &Path, state_path: Option<&Path>) -> Result<Vec<PathBuf>> {
    let files = list_data_files_except(path, state_path.as_slice())?;
    let index =
        files.iter().find(|file| file.file_stem().is_some_and(|stem| stem.eq_ignore_ascii_case("index")));
    Ok(index.map(|index| vec![index.clone()]).unwrap_or(files))
}

/// A specimen without a name takes that of its file, or of the directory that its files share.
fn derive_specimen_name(paths: &[PathBuf]) -> String {
    let name = match paths {
        [path] if is_standard_input(path) => return "standard input".to_owned(),
        [path] if path.file_stem().is_none_or(|stem| !stem.eq_ignore_ascii_case("index")) => path.file_stem(),
        _ => paths[0].parent().and_then(Path::file_name),
    };
    name.map_or("specimen".to_owned(), |name| name.to_string_lossy().into_owned())
}

fn read_index<'a>(
    table: Table<'a>,
    file: usize,
    path: &Path,
    default_name: &str,
    labels: LabelPolicy,
) -> Result<Vec<SpecimenSource<'a>>> {
    let (specimen, time) = (table.find(&SPECIMEN_NAMES)?, find_time_column(&table)?);
    let find_label_column =
        |names: &[&str]| if labels == LabelPolicy::Ignored { Ok(None) } else { table.find(names) };
    let (cracked, length) =
        (find_label_column(&["cracked", "damaged"])?, find_label_column(&["crack_length"])?);
    let table_name = table.source().to_owned();
    ensure!(
        labels != LabelPolicy::Required || cracked.or(length).is_some(),
        "{table_name} has no column \"cracked\" or \"crack_length\"; its columns are {}",
        table.names()
    );
    if cracked.or(length).is_none()
        && let Some(unused_column) = find_label_column(&LABEL_LIKE_NAMES)?
    {
        bail!(
            "{table_name}: column \"{}\" is not read, so every record would count as healthy; rename it cracked or crack_length, or remove it",
            table.columns()[unused_column].name
        );
    }
    let time_axis = time.map(|column| TimeAxis::from_column(&table.columns()[column]));
    let length_unit = length.and_then(|column| table.columns()[column].unit.clone());
    let temperature = table.find(&TEMPERATURE_NAMES)?;
    let temperature_unit = temperature.and_then(|column| table.columns()[column].unit.clone());
    let selection = Selection {
        numbers: [time, length, temperature].into_iter().flatten().collect(),
        texts: [Some(file), specimen, cracked].into_iter().flatten().collect(),
        ..Selection::default()
    };
    let rows = table.select(selection)?.read_all()?;
    let (mut numbers, mut texts) = (rows.numbers.iter(), rows.texts.iter().skip(1));
    let (times, lengths) = (time.and_then(|_| numbers.next()), length.and_then(|_| numbers.next()));
    let temperatures = numbers.next();
    let (names, states) = (specimen.and_then(|_| texts.next()), cracked.and_then(|_| texts.next()));

    let mut specimens: Vec<(&str, Vec<RecordFile>)> = Vec::new();
    let mut positions = HashMap::new();
    for (row, line) in rows.lines.iter().enumerate() {
        let name = names.map_or(default_name, |names| &names[row]);
        let parse_row = || {
            let (display_path, time) = (&rows.texts[0][row], times.map(|times| times[row]));
            ensure!(!display_path.is_empty(), "the file is missing; name it, or remove the row");
            ensure!(!name.is_empty(), "the specimen is missing; name it on every row");
            ensure!(time.is_none_or(f64::is_finite), "the time is missing, so the record cannot be ordered");
            let crack_length = lengths.map(|lengths| lengths[row]).filter(|length| length.is_finite());
            ensure!(crack_length.is_none_or(|length| length >= 0.0), "the crack length is negative");
            let cracked = match states {
                Some(states) => parse_cracked(&states[row])?,
                None => crack_length.map(|length| length > 0.0),
            };
            Ok(RecordFile {
                path: resolve_relative_path(path, display_path),
                display_path: display_path.to_owned(),
                label: Label {
                    time,
                    cracked,
                    crack_length,
                    temperature: temperatures
                        .and_then(|values| convert_to_celsius(values[row], temperature_unit.as_deref())),
                },
            })
        };
        let record_file = parse_row().with_context(|| format!("{table_name}, line {line}"))?;
        let position = *positions.entry(name).or_insert_with(|| {
            specimens.push((name, Vec::new()));
            specimens.len() - 1
        });
        specimens[position].1.push(record_file);
    }
    ensure!(!specimens.is_empty(), "{table_name} lists no records");
    let build_source = |(name, files): (&str, Vec<RecordFile>)| {
        let get_time = |index: usize| files[index].label.time.unwrap_or(0.0);
        let order = sort_indices(files.len(), &|a, b| get_time(a).total_cmp(&get_time(b)));
        let files = order.into_iter().map(|index| files[index].clone()).collect();
        let mut source = SpecimenSource::new(name.to_owned(), files, time_axis.clone(), None);
        (source.length_unit, source.has_index, source.is_named) =
            (length_unit.clone(), true, names.is_some());
        source
    };
    Ok(specimens.into_iter().map(build_source).collect())
}

/// Returns `None` for a missing `value`. A value without a `unit` is taken as it is.
fn convert_to_celsius(value: f64, unit: Option<&str>) -> Option<f64> {
    let celsius = match unit
        .map(|unit| unit.to_lowercase())
        .as_deref()
        .map(|unit| unit.trim_start_matches(['°', 'º']).trim_prefix("deg").trim())
    {
        Some("f" | "℉" | "fahrenheit") => (value - 32.0) / 1.8,
        Some("k" | "kelvin") => value - 273.15,
        _ => value,
    };
    celsius.is_finite().then_some(celsius)
}

fn parse_cracked(cell: &str) -> Result<Option<bool>> {
    Ok(match cell.to_lowercase().as_str() {
        "1" | "1.0" | "1,0" | "true" | "yes" | "y" | "cracked" | "damaged" => Some(true),
        "0" | "0.0" | "0,0" | "false" | "no" | "n" | "healthy" => Some(false),
        "" | "na" | "nan" | "n/a" | "#n/a" => None,
        _ => bail!("column \"cracked\" holds \"{cell}\"; write 1 or 0, or leave it empty if unknown"),
    })
}
