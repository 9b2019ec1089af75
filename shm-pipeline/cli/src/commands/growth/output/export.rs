//! The forecast shapes as CSV, DXF or PLY, for a finite-element model.

use std::io::Write;
use std::path::Path;

use anyhow::{Result, bail, ensure};
use shm_pipeline::growth::Outline;

use crate::commands::growth::args::ForecastArgs;
use crate::commands::growth::outcome::ForecastOutcome;
use crate::input::Inputs;
use crate::output::{EXPORT_MARKER, write_file};
use crate::sanitise::escape_spreadsheet_cell;

#[derive(Clone, Copy)]
enum Format {
    Csv,
    Dxf,
    Ply,
}

pub struct Export<'a> {
    path: &'a Path,
    format: Format,
    is_outer: bool,
}

struct Shape<'a> {
    defect: &'a str,
    time: String,
    outline: &'a Outline,
    /// The open polyline that replaces the outline of a thin, curved crack.
    path: Option<&'a [[f64; 2]]>,
}

impl Shape<'_> {
    fn list_vertices(&self) -> Vec<&[f64]> {
        self.path
            .map_or_else(|| self.outline.vertices(), |path| path.iter().map(|vertex| &vertex[..]).collect())
    }
}

impl<'a> Export<'a> {
    /// Validates the extension of `path`. Call it before reading any input.
    pub fn new(path: &'a Path, args: &ForecastArgs) -> Result<Self> {
        let format = match path.extension().unwrap_or_default().to_string_lossy().to_lowercase().as_str() {
            "csv" => Format::Csv,
            "dxf" => Format::Dxf,
            "ply" => Format::Ply,
            _ => bail!(
                "cannot export to {}: its name must end in .csv, .dxf (2-D) or .ply (3-D)",
                path.display()
            ),
        };
        ensure!(args.report.report.as_deref() != Some(path), "--export and --report name the same file");
        Ok(Self { path, format, is_outer: args.export_outer })
    }

    pub fn write(&self, outcome: &ForecastOutcome, inputs: &Inputs) -> Result<()> {
        let mut shapes = Vec::new();
        for (defect, prognosis) in outcome.input.names.iter().zip(&outcome.prognoses) {
            for forecast in &prognosis.forecasts {
                let time = outcome.input.axis.to_value(forecast.time).map_or_default(|time| time.to_string());
                let outline = if self.is_outer { &forecast.outer } else { &forecast.outline };
                let path = forecast.paths.as_ref().map(|paths| &paths[usize::from(self.is_outer)][..]);
                shapes.extend(outline.as_ref().map(|outline| Shape { defect, time, outline, path }));
            }
        }
        let Some(dimension) = shapes.first().map(|shape| shape.outline.dimension()) else {
            let requirement = if self.is_outer {
                "the default method, and points or masks from 4 inspections"
            } else {
                "points or masks from 2 inspections"
            };
            bail!("there are no shapes to export: shapes need {requirement}");
        };
        ensure!(
            shapes.iter().all(|shape| shape.outline.dimension() == dimension),
            "cannot export 2-D and 3-D defects to one file"
        );
        let write_shapes = match (self.format, dimension) {
            (Format::Csv, _) => write_csv,
            (Format::Dxf, 2) => write_dxf,
            (Format::Ply, 3) => write_ply,
            (Format::Dxf, _) => bail!("DXF is for 2-D outlines, and these are 3-D; export to .ply or .csv"),
            (Format::Ply, _) => bail!("PLY is for 3-D shapes, and these are 2-D; export to .dxf or .csv"),
        };
        write_file(self.path, inputs, &|out| write_shapes(out, &shapes))
    }
}

/// Writes a row per vertex, in the layout that `shm growth` reads. The last column tells paths from outlines.
fn write_csv(out: &mut dyn Write, shapes: &[Shape]) -> Result<()> {
    let mut table = csv::Writer::from_writer(out);
    let header = ["defect", "time", "x", "y", "z"].into_iter().take(2 + shapes[0].outline.dimension());
    table.write_record(header.chain([EXPORT_MARKER]))?;
    for shape in shapes {
        let kind = if shape.path.is_some() { "path" } else { "outline" };
        for vertex in shape.list_vertices() {
            let cells = [escape_spreadsheet_cell(shape.defect), shape.time.clone()].into_iter();
            table.write_record(cells.chain(vertex.iter().map(f64::to_string)).chain([kind.to_owned()]))?;
        }
    }
    Ok(table.flush()?)
}

/// Writes a polyline per shape, closed unless it is a path, each on its own layer, in the R12 dialect.
fn write_dxf(out: &mut dyn Write, shapes: &[Shape]) -> Result<()> {
    writeln!(out, "0\nSECTION\n2\nHEADER\n9\n$ACADVER\n1\nAC1009\n0\nENDSEC\n0\nSECTION\n2\nENTITIES")?;
    for (index, shape) in shapes.iter().enumerate() {
        // R12 limits a layer name to 31 ASCII characters. The index keeps truncated names unique.
        let layer: String = format!("{index}_{}", format_ascii_name(shape)).chars().take(31).collect();
        let closed_flag = u8::from(shape.path.is_none());
        writeln!(out, "0\nPOLYLINE\n8\n{layer}\n66\n1\n10\n0.0\n20\n0.0\n30\n0.0\n70\n{closed_flag}")?;
        for vertex in shape.list_vertices() {
            writeln!(out, "0\nVERTEX\n8\n{layer}\n10\n{:?}\n20\n{:?}\n30\n0.0", vertex[0], vertex[1])?;
        }
        writeln!(out, "0\nSEQEND\n8\n{layer}")?;
    }
    Ok(writeln!(out, "0\nENDSEC\n0\nEOF")?)
}

/// Writes a closed, outward-facing surface of triangles per shape. Each face carries its shape's index.
fn write_ply(out: &mut dyn Write, shapes: &[Shape]) -> Result<()> {
    let solids: Vec<_> = shapes
        .iter()
        .filter_map(|shape| if let Outline::Solid(solid) = shape.outline { Some(solid) } else { None })
        .collect();
    writeln!(out, "ply\nformat ascii 1.0")?;
    for (index, shape) in shapes.iter().enumerate() {
        writeln!(out, "comment shape {index} is {}", format_ascii_name(shape))?;
    }
    writeln!(out, "element vertex {}", solids.iter().map(|solid| solid.vertices().len()).sum::<usize>())?;
    writeln!(out, "property double x\nproperty double y\nproperty double z")?;
    writeln!(out, "element face {}", solids.iter().map(|solid| solid.faces().len()).sum::<usize>())?;
    writeln!(out, "property list uchar int vertex_indices\nproperty int shape\nend_header")?;
    for [x, y, z] in solids.iter().flat_map(|solid| solid.vertices()) {
        writeln!(out, "{x:?} {y:?} {z:?}")?;
    }
    let mut first_vertex_index = 0;
    for (index, solid) in solids.iter().enumerate() {
        for [a, b, c] in solid.faces().iter().map(|face| face.map(|vertex| first_vertex_index + vertex)) {
            writeln!(out, "3 {a} {b} {c} {index}")?;
        }
        first_vertex_index += solid.vertices().len();
    }
    Ok(())
}

fn format_ascii_name(shape: &Shape) -> String {
    format!("{}_{}", shape.defect, shape.time)
        .replace(|c: char| !(c.is_ascii_alphanumeric() || c == '-'), "_")
}
