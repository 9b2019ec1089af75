//! The arguments of `shm growth`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::{Args, Subcommand, ValueEnum};
use shm_pipeline::growth::{Forecaster, Geometry, Method};

use crate::input::ReadOptions;
use crate::options::{CheckArgs, PrintArgs, ReportArgs};

#[derive(Subcommand)]
pub enum Command {
    /// Forecast each defect's outline and length, and when it reaches a critical length
    #[command(after_help = "Examples:
  shm growth forecast lengths.csv --critical-length 25 --at 180000
  shm growth forecast lengths.csv --critical-length 25 --geometry edge --width 50 --fleet others.csv
  shm growth forecast outlines.csv --steps 3 --export forecast.dxf --report growth.html
  shm growth forecast masks/ --pixel-size 0.01mm --register --separate")]
    Forecast(ForecastArgs),
    /// Backtest the default beside the published methods, no change and linear drift
    #[command(after_help = "Examples:
  shm growth evaluate outlines.csv
  shm growth evaluate outlines.csv --steps 1,5,10 --from 20 --report backtest.html")]
    Evaluate(EvaluateArgs),
}

#[derive(Args)]
pub struct ForecastArgs {
    /// Times to forecast, on the inspections' own axis: numbers or dates
    #[arg(
        long,
        value_name = "T,T",
        value_delimiter = ',',
        allow_negative_numbers = true,
        conflicts_with = "steps"
    )]
    pub at: Vec<String>,
    /// Forecast this many inspections ahead, at the median interval
    #[arg(long, value_name = "N", default_value_t = 5)]
    pub steps: usize,
    #[command(flatten)]
    pub input: InspectionArgs,
    /// Write the forecast shapes: .csv, or .dxf in 2-D, or .ply in 3-D
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    pub export: Option<PathBuf>,
    /// Export the outer outlines at --level in place of the forecasts
    #[arg(long, requires = "export", help_heading = "Output")]
    pub export_outer: bool,
    #[command(flatten)]
    pub print: PrintArgs,
    #[command(flatten)]
    pub report: ReportArgs,
    #[command(flatten)]
    pub check: CheckArgs,
    #[command(flatten)]
    pub read: ReadOptions,
}

#[derive(Args)]
pub struct EvaluateArgs {
    /// How many inspections ahead to forecast
    #[arg(long, value_name = "N,N", value_delimiter = ',', default_value = "1,5")]
    pub steps: Vec<usize>,
    /// Inspections to make the first forecast from [default: 10, or two thirds of a short history]
    #[arg(long, value_name = "N")]
    pub from: Option<usize>,
    #[command(flatten)]
    pub input: InspectionArgs,
    #[command(flatten)]
    pub print: PrintArgs,
    #[command(flatten)]
    pub report: ReportArgs,
    #[command(flatten)]
    pub read: ReadOptions,
}

/// The inspections, and how to treat them.
#[derive(Args)]
pub struct InspectionArgs {
    /// A table with cycles or time, optionally defect, and x,y[,z] or length or file; or a directory of masks or
    /// point clouds named by their time
    pub inspections: PathBuf,
    /// Forecasting method
    #[arg(long, value_enum, default_value_t = MethodArg::Default)]
    method: MethodArg,
    /// Coverage of the intervals and of the outer outline
    #[arg(long, value_name = "P", default_value_t = 0.9)]
    pub level: f64,
    /// Length at which a defect becomes critical, unless a column critical_length gives its own
    #[arg(long, value_name = "L", allow_negative_numbers = true, help_heading = "Part")]
    pub critical_length: Option<f64>,
    /// Depth at which a defect becomes critical; a growing depth is never cleared without it
    #[arg(long, value_name = "D", allow_negative_numbers = true, help_heading = "Part")]
    pub critical_depth: Option<f64>,
    /// Stress range from the last inspection on [default: the last one in the column stress_range]
    #[arg(long, value_name = "S", allow_negative_numbers = true, help_heading = "Part")]
    pub stress_range: Option<f64>,
    /// Geometry of the cracked part [default: any that is plausible]
    #[arg(long, value_enum, help_heading = "Part")]
    geometry: Option<GeometryArg>,
    /// Length at which the crack would sever the part
    #[arg(
        long,
        value_name = "W",
        allow_negative_numbers = true,
        requires = "geometry",
        help_heading = "Part"
    )]
    pub width: Option<f64>,
    /// Inspections of similar parts under similar load, complete or not, as the prior
    #[arg(long, value_name = "FILE", help_heading = "Part")]
    pub fleet: Option<PathBuf>,
    /// Column of times, if it is not called cycles, time or date
    #[arg(long, value_name = "COL", help_heading = "Inspections")]
    pub time: Option<String>,
    /// Column of lengths, if it is not called length
    #[arg(long, value_name = "COL", help_heading = "Inspections")]
    pub length: Option<String>,
    /// Column of depths, if it is not called depth
    #[arg(long, value_name = "COL", help_heading = "Inspections")]
    pub depth: Option<String>,
    /// Column that tells defects apart, if it is not called defect; repeat it for several
    #[arg(long, value_name = "COL", help_heading = "Inspections")]
    pub defect: Vec<String>,
    /// Column or setting that has no bearing on the forecast, whatever its name; repeatable
    #[arg(long, value_name = "COL", help_heading = "Inspections")]
    pub ignore: Vec<String>,
    /// Size of a pixel with its unit, such as 0.02mm, by which masks, coordinates and lengths are multiplied
    #[arg(long, value_name = "SIZE", allow_hyphen_values = true, value_parser = parse_pixel_size, help_heading = "Inspections")]
    pub pixel_size: Option<PixelSize>,
    /// Align the inspections with the last, if the camera or scanner moved
    #[arg(long, help_heading = "Inspections")]
    pub register: bool,
    /// Sides of the masks that are the part's own edge, so that a defect cannot continue beyond them
    #[arg(long, value_enum, value_name = "SIDE,SIDE", value_delimiter = ',', help_heading = "Inspections")]
    pub part_edge: Vec<ImageSide>,
    /// Count stray points as part of the defect
    #[arg(long, help_heading = "Inspections")]
    pub keep_specks: bool,
    /// Follow separately the defects that lie apart at the last inspection
    #[arg(long, help_heading = "Inspections")]
    pub separate: bool,
    /// Minimum distance between separate defects [default: 8 times the spacing of the points]
    #[arg(long, value_name = "DISTANCE", requires = "separate", help_heading = "Inspections")]
    pub gap: Option<f64>,
}

/// The value of `--pixel-size`.
#[derive(Clone)]
pub struct PixelSize {
    pub size: f64,
    pub unit: Option<&'static str>,
}

/// Parses a number with an optional unit of length: `0.02mm`, `20 µm/px` or `0.02`.
fn parse_pixel_size(text: &str) -> Result<PixelSize, &'static str> {
    let text = text.trim().trim_suffix("/px").trim_suffix("/pixel");
    let number = text.trim_end_matches(char::is_alphabetic);
    let usage = "expected a number with a unit (nm, um, mm, cm, m, in or mil), such as 0.02mm";
    let unit = match &text[number.len()..] {
        "" => None,
        unit => Some(normalise_length_unit(unit).ok_or(usage)?),
    };
    Ok(PixelSize { size: number.trim().parse().map_err(|_| usage)?, unit })
}

/// Returns the standard symbol of `unit`, if it is a unit of length.
pub fn normalise_length_unit(unit: &str) -> Option<&'static str> {
    match unit.to_lowercase().as_str() {
        "um" | "µm" | "μm" | "micron" | "microns" => Some("µm"),
        "inch" | "inches" => Some("in"),
        unit => ["nm", "mm", "cm", "m", "in", "mil"].into_iter().find(|&symbol| symbol == unit),
    }
}

#[derive(Clone, Copy, ValueEnum)]
enum MethodArg {
    /// One Bayesian model over growth laws
    Default,
    /// As published: vertex tracks and ARIMA
    Paper,
    /// As published: vertex tracks and VAR
    PaperVar,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum GeometryArg {
    /// A crack that is small beside the part
    Infinite,
    /// A centre crack in a plate
    #[value(alias = "center")]
    Centre,
    /// A single edge crack in a plate
    Edge,
    /// A compact-tension specimen
    Compact,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum ImageSide {
    Left,
    Right,
    Top,
    Bottom,
}

impl InspectionArgs {
    pub fn get_geometry_name(&self) -> Option<String> {
        Some(self.geometry?.to_possible_value()?.get_name().to_owned())
    }

    pub fn method(&self) -> Method {
        match self.method {
            MethodArg::Default => Method::Default,
            MethodArg::Paper => Method::Paper,
            MethodArg::PaperVar => Method::PaperVar,
        }
    }

    /// Returns the forecaster, without its fleet.
    pub fn build_forecaster(&self) -> Result<Forecaster> {
        let get_width = || {
            self.width.context("--geometry needs --width, the length at which the crack would sever the part")
        };
        let geometry = match self.geometry {
            None => None,
            Some(GeometryArg::Infinite) => Some(Geometry::Infinite),
            Some(GeometryArg::Centre) => Some(Geometry::Centre { width: get_width()? }),
            Some(GeometryArg::Edge) => Some(Geometry::Edge { width: get_width()? }),
            Some(GeometryArg::Compact) => Some(Geometry::Compact { width: get_width()? }),
        };
        Ok(Forecaster::new()
            .method(self.method())
            .level(self.level)
            .critical_length(self.critical_length)
            .critical_depth(self.critical_depth)
            .stress_range(self.stress_range)
            .geometry(geometry)
            .register(self.register)
            .keep_specks(self.keep_specks))
    }
}
