//! MATLAB files of versions 5 to 7: a tree of tagged data elements. Structs and cells are flattened into variables
//! with names such as `scope.signal`, `runs(2).signal` and `records{3}`.

use std::ops::Range;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use flate2::bufread::ZlibDecoder;

use super::variable::{Content, MAX_DEPTH, MAX_VARIABLE_COUNT, Variable};
use super::{SampleType, merge_text_cells, split_character_matrix};
use crate::input::source::{MAX_DECOMPRESSED_SIZE, read_decompressed};

const HEADER_SIZE: usize = 128;
const TAG_SIZE: usize = 8;

// Element types.
const MATRIX: u32 = 14;
const COMPRESSED: u32 = 15;
const UTF8: u32 = 16;

// Array classes.
const CELL: u32 = 1;
const STRUCT: u32 = 2;
const CHAR: u32 = 4;
const SPARSE: u32 = 5;
const FIRST_NUMERIC: u32 = 6;
const LAST_NUMERIC: u32 = 15;
const OPAQUE: u32 = 17;

const COMPLEX_FLAG: u32 = 0x800;

pub(super) fn read_variables(bytes: Vec<u8>) -> Result<Vec<Variable>> {
    let is_big_endian = match bytes.get(HEADER_SIZE - 2..HEADER_SIZE) {
        Some(b"IM") => false,
        Some(b"MI") => true,
        _ => bail!("the MAT header is truncated, or has no byte-order mark"),
    };
    let mut file = ElementReader { range: HEADER_SIZE..bytes.len(), bytes: Arc::new(bytes), is_big_endian };
    let (mut variables, mut decompressed_size) = (Vec::new(), 0);
    while !file.range.is_empty() {
        let offset = file.range.start;
        let (element_type, element) = file.read_element()?;
        if element_type == COMPRESSED {
            let context = || format!("compressed MAT element at byte {offset}");
            let bytes = read_decompressed(&mut ZlibDecoder::new(element.data())).with_context(context)?;
            decompressed_size += bytes.len() as u64;
            ensure!(
                decompressed_size < MAX_DECOMPRESSED_SIZE,
                "the compressed data exceeds the limit of 1 GB; save it with -v7.3, or in several files"
            );
            let mut content = ElementReader { range: 0..bytes.len(), bytes: Arc::new(bytes), is_big_endian };
            content.read_child(None, 0, &mut variables).with_context(context)?;
        } else {
            ensure!(
                element_type == MATRIX,
                "MAT element at byte {offset} has type {element_type}, expected a matrix"
            );
            element.read_matrix(None, 0, &mut variables)?;
        }
    }
    // The unnamed variable at the end of a file holds the private data of MATLAB objects.
    variables.retain(|variable| !variable.path.is_empty());
    Ok(variables)
}

/// A cursor over the elements in `range` of a shared buffer.
#[derive(Clone)]
struct ElementReader {
    bytes: Arc<Vec<u8>>,
    range: Range<usize>,
    is_big_endian: bool,
}

impl ElementReader {
    fn data(&self) -> &[u8] {
        &self.bytes[self.range.clone()]
    }

    fn words(&self) -> impl Iterator<Item = u32> {
        let decode = if self.is_big_endian { u32::from_be_bytes } else { u32::from_le_bytes };
        self.data().as_chunks().0.iter().copied().map(decode)
    }

    /// Consumes the next element, and returns its type and a reader over its data.
    fn read_element(&mut self) -> Result<(u32, Self)> {
        let Range { start: offset, end } = self.range;
        let [first, second] = self.words().take(2).collect::<Vec<_>>()[..] else {
            bail!("MAT element at byte {offset} needs a tag of {TAG_SIZE} bytes, but {} remain", end - offset)
        };
        // The small format packs the size and type into the first word, and the data into the second.
        let (element_type, size, start, capacity) = match first >> 16 {
            0 => (first, second as usize, offset + TAG_SIZE, end - offset - TAG_SIZE),
            size => (first & 0xffff, size as usize, offset + 4, 4),
        };
        ensure!(
            size <= capacity,
            "MAT element at byte {offset} declares {size} bytes, but {capacity} remain"
        );
        let alignment = if element_type == COMPRESSED { 1 } else { TAG_SIZE };
        self.range.start =
            end.min(offset + (start + size - offset).next_multiple_of(alignment).max(TAG_SIZE));
        Ok((element_type, Self { range: start..start + size, ..self.clone() }))
    }

    fn read_name(&mut self) -> Result<String> {
        Ok(decode_name(self.read_element()?.1.data()))
    }

    /// Consumes a numeric element, and returns its storage type, which may be narrower than the array's class.
    fn read_numbers(&mut self) -> Result<(SampleType, Self)> {
        let offset = self.range.start;
        let (element_type, element) = self.read_element()?;
        let name = match element_type {
            1 => "i8",
            2 | UTF8 => "u8",
            3 => "i16",
            4 | 17 => "u16",
            5 => "i32",
            6 | 18 => "u32",
            7 => "f32",
            9 => "f64",
            12 => "i64",
            13 => "u64",
            _ => bail!("MAT element at byte {offset} has type {element_type}, expected numbers"),
        };
        Ok((SampleType::from_name(name, self.is_big_endian)?, element))
    }

    /// Consumes a matrix element, and appends its variables.
    fn read_child(
        &mut self,
        path: Option<String>,
        depth: usize,
        variables: &mut Vec<Variable>,
    ) -> Result<()> {
        let offset = self.range.start;
        let (element_type, element) = self.read_element()?;
        ensure!(
            element_type == MATRIX,
            "MAT element at byte {offset} has type {element_type}, expected a matrix"
        );
        element.read_matrix(path, depth, variables)
    }

    /// Appends the variables in the data of a matrix element. `path` is `None` at the top level.
    fn read_matrix(
        mut self,
        path: Option<String>,
        depth: usize,
        variables: &mut Vec<Variable>,
    ) -> Result<()> {
        ensure!(depth < MAX_DEPTH, "structs or cells are nested more than {MAX_DEPTH} deep");
        ensure!(
            variables.len() < MAX_VARIABLE_COUNT,
            "the file exceeds the limit of {MAX_VARIABLE_COUNT} variables"
        );
        if self.range.is_empty() {
            return Ok(());
        }
        let flags = self.read_element()?.1.words().next().unwrap_or(0);
        let class = flags & 0xff;
        let mut shape: Vec<usize> = match class {
            OPAQUE => Vec::new(),
            _ => self.read_element()?.1.words().map(|extent| extent as usize).collect(),
        };
        let name = self.read_name()?;
        let path = path.unwrap_or(name);
        let count = shape.iter().fold(1, |count: usize, &extent| count.saturating_mul(extent));
        let content = match class {
            CELL => {
                let first_index = variables.len();
                for number in 1..=count {
                    self.read_child(Some(format!("{path}{{{number}}}")), depth + 1, variables)?;
                }
                merge_text_cells(variables, first_index, &path, count);
                return Ok(());
            }
            STRUCT => return self.read_struct(&path, count, depth, variables),
            CHAR => {
                let rows = if count == 0 { vec![String::new()] } else { self.read_text_rows(shape.first())? };
                shape = vec![rows.len()];
                Content::Texts(rows)
            }
            FIRST_NUMERIC..=LAST_NUMERIC if flags & COMPLEX_FLAG == 0 => {
                let (sample_type, element) = self.read_numbers()?;
                let stored_count = element.range.len() / sample_type.size;
                ensure!(
                    stored_count == count,
                    "\"{path}\" has {stored_count} values, but its shape is {shape:?}"
                );
                Content::from_loader(move || sample_type.decode(element.data()))
            }
            FIRST_NUMERIC..=LAST_NUMERIC => Content::Unsupported("a complex array".to_owned()),
            SPARSE => Content::Unsupported("a sparse matrix".to_owned()),
            OPAQUE => {
                // The name of the type system precedes the name of the class.
                let class_name = self.read_name().and_then(|_| self.read_name()).unwrap_or_default();
                Content::Unsupported(format!("a MATLAB {class_name} object"))
            }
            _ => Content::Unsupported("a MATLAB object".to_owned()),
        };
        variables.push(Variable { is_column_major: true, ..Variable::new(path, shape, content) });
        Ok(())
    }

    fn read_struct(
        mut self,
        path: &str,
        count: usize,
        depth: usize,
        variables: &mut Vec<Variable>,
    ) -> Result<()> {
        let name_size = self.read_element()?.1.words().next().unwrap_or(0).max(1);
        let names = self.read_element()?.1;
        let fields: Vec<String> = names.data().chunks_exact(name_size as usize).map(decode_name).collect();
        for number in (1..=count).take_while(|_| !fields.is_empty()) {
            let subscript = if count == 1 { String::new() } else { format!("({number})") };
            for field in &fields {
                self.read_child(Some(format!("{path}{subscript}.{field}")), depth + 1, variables)?;
            }
        }
        Ok(())
    }

    fn read_text_rows(&mut self, row_count: Option<&usize>) -> Result<Vec<String>> {
        let is_utf8 = self.clone().read_element()?.0 == UTF8;
        let (sample_type, element) = self.read_numbers()?;
        let codes = if is_utf8 {
            String::from_utf8_lossy(element.data()).chars().map(|c| f64::from(u32::from(c))).collect()
        } else {
            sample_type.decode(element.data())?
        };
        Ok(split_character_matrix(&codes, row_count.copied().unwrap_or(1)))
    }
}

/// Decodes a NUL-padded name. Its length is bounded, because every nested path repeats it.
fn decode_name(bytes: &[u8]) -> String {
    const MAX_NAME_SIZE: usize = 255;
    let name = bytes[..bytes.len().min(MAX_NAME_SIZE)].split(|&byte| byte == 0).next().unwrap_or_default();
    String::from_utf8_lossy(name).into_owned()
}
