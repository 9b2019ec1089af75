//! The points of one inspection: a table of coordinates, a point cloud, a mesh or a mask.

mod from_table;
mod image;
mod las;
mod mask;
mod ply;
mod raster;
mod stl;

use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::{Format, Inputs};
use from_table::Geometry;

/// Finite points, in the file's own units.
#[derive(Clone, Debug, PartialEq)]
pub enum Points {
    /// The defect in a mask.
    Pixels {
        /// The centres of the defect pixels, as `[column, row]` from the top left. It may be empty. A defect of over
        /// a million pixels is represented by the pixels on its boundary.
        points: Vec<[f64; 2]>,
        /// The least and the greatest `[column, row]` that the image shows. Where the defect meets a transparent
        /// margin, the bound on that side is the point of contact.
        bounds: [[usize; 2]; 2],
    },
    /// A cloud without z, or with the same z throughout.
    Flat(Vec<[f64; 2]>),
    /// A three-dimensional cloud.
    Solid(Vec<[f64; 3]>),
}

impl Inputs {
    /// Reads a mask, point cloud or mesh. Points with a missing coordinate are skipped, with a warning.
    ///
    /// # Errors
    /// If the file is corrupt or ambiguous, has another format, or is a cloud without points.
    pub fn read_points(&self, path: &Path) -> Result<Points> {
        let source = path.display().to_string();
        let threshold = self.options.mask_threshold;
        let geometry = match Format::detect(path)? {
            Format::Text | Format::Workbook | Format::Arrays(_) => {
                Ok(from_table::read_geometry(self.open_table(path)?, threshold.is_some())?)
            }
            Format::Image => {
                image::decode_image(self.open_binary(path)?, self.options.page).map(Geometry::Matrix)
            }
            Format::Ply => ply::read_points(self.open_binary(path)?).map(Geometry::Points),
            Format::Las => las::read_points(self.open_binary(path)?).map(Geometry::Points),
            Format::Stl => stl::read_points(self.open_binary(path)?.read_all()?).map(Geometry::Points),
        };
        let mut points = match geometry.with_context(|| source.clone())? {
            Geometry::Points(points) => points,
            Geometry::Matrix(raster) => {
                return mask::find_defect_pixels(&raster, threshold).context(source);
            }
        };
        let total_count = points.len();
        points.retain(|point| point.iter().all(|value| value.is_finite()));
        ensure!(!points.is_empty(), "{source} holds no points");
        if points.len() < total_count {
            self.warn(format!(
                "{source}: {} points lack a coordinate and were skipped",
                total_count - points.len()
            ));
        }
        Ok(if points.iter().all(|point| point[2] == points[0][2]) {
            Points::Flat(points.iter().map(|&[x, y, _]| [x, y]).collect())
        } else {
            Points::Solid(points)
        })
    }
}
