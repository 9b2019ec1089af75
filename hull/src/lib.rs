#![doc = include_str!("../README.md")]

mod cloud;
mod concave;
mod convex_2d;
mod convex_3d;
mod error;
mod extrapolation;
mod hull;
mod kernel;
mod parallel;
mod polygon;
mod polyhedron;
mod prefilter;
mod registration;
mod shape;

pub use cloud::connected_components::{Groups, groups};
pub use cloud::spacing::spacing;
pub use concave::{concave_hull, concave_hull_with, default_max_edge};
pub use error::{Error, Result};
pub use extrapolation::model::ShapeGrowth;
pub use extrapolation::sequence::ShapeSequence;
pub use hull::Hull;
pub use kernel::input::Coordinate;
pub use polygon::calipers::Rectangle;
pub use polygon::convex::ConvexPolygon;
pub use polygon::convex::convex_hull;
pub use polygon::simple::Polygon;
pub use polyhedron::ConvexPolyhedron;
pub use polyhedron::convex_hull_3d;
pub use registration::icp::{Icp, Registration};
pub use registration::rigid_motion::RigidMotion;
pub use registration::tracking::{nearest, track_vertices};
pub use shape::centre_line::CentreLine;
pub use shape::convex_shape::ConvexShape;
pub use shape::outliers::{TrimmedHull, find_major_components};
pub use shape::support::{directions, directions_3d};
