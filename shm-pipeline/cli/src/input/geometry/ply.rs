//! The vertices of a PLY file.

use std::io::{BufRead, BufReader, Read};

use anyhow::{Context, Result, anyhow, bail, ensure};
use ply_rs_bw::parser::{Parser, Reader};
use ply_rs_bw::ply::{ElementDef, Encoding, Property, PropertyAccess, PropertyAccessResult, PropertyType};

use crate::input::reserve;
use crate::input::source::ByteSource;
use crate::input::text::number::{self, Decimal};

struct Vertex([f64; 3]);

impl PropertyAccess for Vertex {
    fn new() -> Self {
        Self([f64::NAN, f64::NAN, 0.0])
    }

    fn set_property(&mut self, name: &str, property: Property) -> PropertyAccessResult {
        let Some(axis) = find_axis(name) else {
            return PropertyAccessResult::Ignored;
        };
        self.0[axis] = match property {
            Property::Double(value) => value,
            Property::Float(value) => value.into(),
            Property::Int(value) => value.into(),
            Property::UInt(value) => value.into(),
            Property::Short(value) => value.into(),
            Property::UShort(value) => value.into(),
            Property::Char(value) => value.into(),
            Property::UChar(value) => value.into(),
            _ => return PropertyAccessResult::UnsupportedType,
        };
        PropertyAccessResult::Set
    }
}

fn find_axis(name: &str) -> Option<usize> {
    ["x", "y", "z"].iter().position(|axis| name.eq_ignore_ascii_case(axis))
}

pub(super) fn read_points(source: ByteSource) -> Result<Vec<[f64; 3]>> {
    let file_size = source.size();
    let mut reader = BufReader::new(source);
    let parser = Parser::<Vertex>::new();
    let header_text = read_header_text(&mut reader)?;
    let header = parser.read_header(&mut Reader::new(header_text.as_bytes()));
    let header = header
        .map_err(|error| anyhow!("line {} of the PLY header is not valid", error.line().unwrap_or(1)))?;
    let mut line_count = header_text.lines().count();
    for (name, element) in &header.elements {
        let count = element.count;
        let min_size = count.saturating_mul(element.properties.len().max(1)) as u64;
        ensure!(
            min_size <= file_size,
            "the header declares {count} \"{name}\" elements, but the file has only {file_size} bytes"
        );
        let points = if header.encoding == Encoding::Ascii {
            read_ascii_elements(&mut reader, element, &mut line_count)?
        } else {
            let vertices = parser.read_payload_for_element(&mut Reader::new(&mut reader), element, &header);
            let vertices =
                vertices.ok().with_context(|| format!("the \"{name}\" elements are corrupt or truncated"))?;
            vertices.into_iter().map(|vertex| vertex.0).collect()
        };
        if name == "vertex" {
            return Ok(points);
        }
    }
    bail!("the file has no vertex element")
}

/// Reads the header, and replaces each property name other than x, y and z: ply-rs-bw rejects brackets in them.
fn read_header_text(reader: &mut impl BufRead) -> Result<String> {
    const MAX_HEADER_SIZE: u64 = 1 << 20;
    let mut text = String::new();
    for (index, line) in reader.take(MAX_HEADER_SIZE).split(b'\n').enumerate() {
        let line = String::from_utf8_lossy(&line?).trim().to_owned();
        text += &match line.split_whitespace().collect::<Vec<_>>()[..] {
            ["property", "list", count_type, item_type, ..] => {
                format!("property list {count_type} {item_type} p{index}\n")
            }
            ["property", _, name] if find_axis(name).is_some() => format!("{line}\n"),
            ["property", scalar_type, ..] => format!("property {scalar_type} p{index}\n"),
            _ => format!("{line}\n"),
        };
        if line == "end_header" {
            return Ok(text);
        }
    }
    bail!("the PLY header has no end_header line")
}

/// Reads the coordinates of text elements: ply-rs-bw rejects `nan` in any property.
fn read_ascii_elements(
    reader: &mut impl BufRead,
    element: &ElementDef,
    line_count: &mut usize,
) -> Result<Vec<[f64; 3]>> {
    let properties: Vec<(Option<usize>, bool)> = (element.properties.iter())
        .map(|(name, property)| (find_axis(name), matches!(property.data_type, PropertyType::List(..))))
        .collect();
    let parse_line = |line: &str| {
        let (mut fields, mut point) = (line.split_whitespace(), Vertex::new().0);
        for &(axis, is_list) in &properties {
            let field = fields.next()?;
            if is_list && let Some(last_index) = field.parse::<usize>().ok()?.checked_sub(1) {
                fields.nth(last_index)?;
            } else if let Some(axis) = axis {
                point[axis] = number::parse_cell(field, Some(Decimal::Point)).ok()?;
            }
        }
        Some(point)
    };
    let (mut points, mut line) = (Vec::new(), String::new());
    reserve(&mut points, element.count)?;
    while points.len() < element.count {
        line.clear();
        *line_count += 1;
        let (name, expected, actual) = (&element.name, element.count, points.len());
        ensure!(
            reader.read_line(&mut line)? > 0,
            "the header declares {expected} \"{name}\" elements, but the file has {actual}"
        );
        if !line.trim().is_empty() {
            points.push(
                parse_line(&line).with_context(|| {
                    format!("line {line_count} does not match the properties of \"{name}\"")
                })?,
            );
        }
    }
    Ok(points)
}
