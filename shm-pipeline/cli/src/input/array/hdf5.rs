//! HDF5 files, and MATLAB files of version 7.3.

use std::collections::HashMap;
use std::io::Read;

use anyhow::{Context, Result, anyhow, bail, ensure};
use hdf5_pure::{AttrValue, DType, Dataset, Error, File, FormatError, Group, Object, Source};

use super::variable::{Content, MAX_DEPTH, MAX_VARIABLE_COUNT, Variable};
use super::{merge_text_cells, split_character_matrix};
use crate::input::source::{ByteSource, MAX_DECOMPRESSED_SIZE};
use crate::input::text::metadata::Metadata;

/// A chunked dataset can declare any size, whatever the size of its file.
const MAX_ELEMENT_COUNT: usize = MAX_DECOMPRESSED_SIZE as usize / size_of::<f64>();
/// Longer arrays of text are not read.
const MAX_TEXT_COUNT: usize = 1 << 22;

type Attributes = HashMap<String, AttrValue>;

impl Source for ByteSource {
    fn len(&self) -> u64 {
        self.size()
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> Result<(), FormatError> {
        self.clone_at(offset).read_exact(buffer).map_err(|error| FormatError::Source(error.to_string()))
    }
}

pub(super) fn read_variables(source: ByteSource, is_matlab: bool) -> Result<Vec<Variable>> {
    let file = File::from_source(source).context("the HDF5 structure is corrupt or not supported")?;
    let mut walker = Walker { is_matlab, variables: Vec::new(), node_count: 0 };
    walker.visit_group(&file.root(), "", None, 0)?;
    Ok(walker.variables)
}

struct Walker {
    is_matlab: bool,
    variables: Vec<Variable>,
    node_count: usize,
}

impl Walker {
    /// Appends the datasets under `group`. A sample interval in a group's attributes applies to its descendants.
    fn visit_group(
        &mut self,
        group: &Group,
        prefix: &str,
        sample_interval: Option<f64>,
        depth: usize,
    ) -> Result<()> {
        let sample_interval = find_sample_interval(&group.attrs().unwrap_or_default()).or(sample_interval);
        let list = |mut names: Vec<String>| {
            // MATLAB keeps the contents of cells and objects in groups whose names start with `#`.
            names.retain(|name| !(self.is_matlab && name.starts_with('#')));
            names.sort_by(|a, b| natord::compare(a, b));
            names
        };
        let (dataset_names, group_names) = (list(group.datasets()?), list(group.groups()?));
        self.node_count += dataset_names.len() + group_names.len();
        self.check_limits(depth)?;
        for name in dataset_names {
            self.visit_dataset(group.dataset(&name)?, &format!("{prefix}{name}"), sample_interval, depth)?;
        }
        for name in group_names {
            let child = group.group(&name)?;
            if self.is_matlab && child.attrs()?.contains_key("MATLAB_sparse") {
                let content = Content::Unsupported("a sparse matrix".to_owned());
                self.variables.push(Variable::new(format!("{prefix}{name}"), Vec::new(), content));
                continue;
            }
            let separator = if self.is_matlab { '.' } else { '/' };
            self.visit_group(&child, &format!("{prefix}{name}{separator}"), sample_interval, depth + 1)?;
        }
        Ok(())
    }

    /// Appends `dataset` or, for a MATLAB cell array, the objects that it refers to.
    fn visit_dataset(
        &mut self,
        dataset: Dataset,
        path: &str,
        sample_interval: Option<f64>,
        depth: usize,
    ) -> Result<()> {
        if !self.is_matlab || dataset.dtype()? != DType::ObjectReference {
            let variable =
                self.read_dataset(dataset, path.to_owned()).with_context(|| format!("dataset \"{path}\""))?;
            self.variables
                .push(Variable { sample_interval: variable.sample_interval.or(sample_interval), ..variable });
            return Ok(());
        }
        let count = dataset.shape()?.into_iter().fold(1, u64::saturating_mul) as usize;
        self.node_count = self.node_count.saturating_add(count);
        self.check_limits(depth)?;
        let first_index = self.variables.len();
        for (object, number) in dataset.dereference()?.into_iter().zip(1..) {
            let cell_path = format!("{path}{{{number}}}");
            match object {
                Object::Group(group) => {
                    self.visit_group(&group, &format!("{cell_path}."), None, depth + 1)?
                }
                Object::Dataset(cell) => self.visit_dataset(*cell, &cell_path, None, depth + 1)?,
                _ => bail!("cell \"{cell_path}\" is neither a group nor a dataset"),
            }
        }
        merge_text_cells(&mut self.variables, first_index, path, count);
        Ok(())
    }

    fn check_limits(&self, depth: usize) -> Result<()> {
        ensure!(depth < MAX_DEPTH, "groups are nested more than {MAX_DEPTH} deep, or are linked in a cycle");
        ensure!(
            self.node_count <= MAX_VARIABLE_COUNT,
            "the file exceeds the limit of {MAX_VARIABLE_COUNT} datasets and groups"
        );
        Ok(())
    }

    fn read_dataset(&self, dataset: Dataset, path: String) -> Result<Variable> {
        let attributes = dataset.attrs()?;
        let mut shape: Vec<usize> = dataset.shape()?.into_iter().map(|extent| extent as usize).collect();
        if self.is_matlab {
            // MATLAB writes its column-major arrays with the dimensions reversed.
            shape.reverse();
        }
        let count = shape.iter().fold(1, |count: usize, &extent| count.saturating_mul(extent));
        let get_text = |key: &str| attributes.get(key).and_then(AttrValue::as_str);
        let class = get_text("MATLAB_class").unwrap_or_default();
        let unsupported = |description: &str| Content::Unsupported(description.to_owned());
        let content = match dataset.dtype()? {
            _ if attributes.contains_key("MATLAB_empty") => {
                shape = vec![0];
                Content::Texts(Vec::new())
            }
            _ if attributes.contains_key("MATLAB_object_decode") => {
                shape.clear();
                Content::Unsupported(format!("a MATLAB {class} object"))
            }
            DType::U16 if class == "char" && count <= MAX_TEXT_COUNT => {
                let rows = split_character_matrix(&dataset.read_f64()?, shape.first().copied().unwrap_or(1));
                shape = vec![rows.len()];
                Content::Texts(rows)
            }
            DType::String | DType::VariableLengthString if count <= MAX_TEXT_COUNT => {
                Content::Texts(dataset.read_string()?)
            }
            DType::String | DType::VariableLengthString => unsupported("a long array of text"),
            DType::Compound(_) => unsupported("a complex or compound array"),
            DType::ObjectReference => unsupported("an array of references"),
            DType::Array(..) | DType::Other(_) => {
                unsupported("an array of a non-standard type, such as float16")
            }
            _ => Content::from_loader(create_loader(dataset, &attributes, count)),
        };
        Ok(Variable {
            is_column_major: self.is_matlab,
            unit: ["unit", "units", "Unit", "Units"].into_iter().find_map(get_text).map(str::to_owned),
            sample_interval: find_sample_interval(&attributes),
            ..Variable::new(path, shape, content)
        })
    }
}

/// Returns a function that reads `dataset` and applies the packing attributes of the netCDF conventions.
fn create_loader(
    dataset: Dataset,
    attributes: &Attributes,
    count: usize,
) -> impl Fn() -> Result<Vec<f64>> + use<> {
    let get_number = |key: &str| attributes.get(key)?.to_f64s()?.first().copied();
    let (scale, offset) =
        (get_number("scale_factor").unwrap_or(1.0), get_number("add_offset").unwrap_or(0.0));
    let fill_value = get_number("_FillValue");
    move || {
        ensure!(
            count <= MAX_ELEMENT_COUNT,
            "a dataset of {count} values exceeds the limit of {MAX_ELEMENT_COUNT}"
        );
        let mut values = dataset.read_f64().map_err(describe_read_error)?;
        for value in &mut values {
            *value = if Some(*value) == fill_value { f64::NAN } else { *value * scale + offset };
        }
        Ok(values)
    }
}

fn describe_read_error(error: Error) -> anyhow::Error {
    match error {
        Error::Format(FormatError::InvalidLayoutVersion(version)) => anyhow!(
            "the dataset has layout version {version}, which shm does not read; save it without compression, or without libver=\"latest\""
        ),
        error => anyhow!("cannot read the dataset: {error}"),
    }
}

fn find_sample_interval(attributes: &Attributes) -> Option<f64> {
    // Sorted, so that the result does not depend on the order of the hash map.
    let attributes: std::collections::BTreeMap<_, _> = attributes.iter().collect();
    let mut metadata = Metadata::default();
    for (key, value) in attributes {
        if let Some(number) = value.as_f64().or_else(|| value.as_i64().map(|integer| integer as f64)) {
            metadata.insert(key, &number.to_string());
        }
    }
    metadata.find_sample_interval()
}
