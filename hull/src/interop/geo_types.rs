//! Clouds from `geo-types`, and polygons to it.

use std::borrow::Cow;

use geo_types::{Coord, CoordNum, LineString, MultiPoint};
use num_traits::AsPrimitive;

use crate::kernel::points::Converted;
use crate::{ConvexPolygon, Hull, Point, Points, Polygon, PolygonWithHoles, Result};

impl<T: CoordNum + AsPrimitive<f64>> Point<2> for Coord<T> {
    fn to_array(&self) -> [f64; 2] {
        self.x_y().to_array()
    }
}

impl<T: CoordNum + AsPrimitive<f64>> Point<2> for geo_types::Point<T> {
    fn to_array(&self) -> [f64; 2] {
        self.x_y().to_array()
    }
}

impl<T: CoordNum + AsPrimitive<f64>> Points<Converted, 2> for LineString<T> {
    type Value = f64;

    fn to_arrays(&self) -> Result<Cow<'_, [[f64; 2]]>> {
        Ok(self.coords().map(Point::to_array).collect())
    }
}

impl<T: CoordNum + AsPrimitive<f64>> Points<Converted, 2> for MultiPoint<T> {
    type Value = f64;

    fn to_arrays(&self) -> Result<Cow<'_, [[f64; 2]]>> {
        Ok(self.iter().map(Point::to_array).collect())
    }
}

fn to_line_string(ring: &[[f64; 2]]) -> LineString {
    ring.iter().copied().collect()
}

impl From<&ConvexPolygon> for geo_types::Polygon {
    fn from(polygon: &ConvexPolygon) -> Self {
        Self::new(to_line_string(polygon.vertices()), Vec::new())
    }
}

impl From<&Polygon> for geo_types::Polygon {
    fn from(polygon: &Polygon) -> Self {
        Self::new(to_line_string(polygon.vertices()), Vec::new())
    }
}

impl From<&Hull<ConvexPolygon>> for geo_types::Polygon {
    fn from(hull: &Hull<ConvexPolygon>) -> Self {
        Self::from(&hull.shape)
    }
}

impl From<&Hull<Polygon>> for geo_types::Polygon {
    fn from(hull: &Hull<Polygon>) -> Self {
        Self::from(&hull.shape)
    }
}

/// The exterior runs counter-clockwise, and the interiors clockwise.
impl From<&PolygonWithHoles> for geo_types::Polygon {
    fn from(polygon: &PolygonWithHoles) -> Self {
        let interiors = polygon.holes().iter().map(|hole| hole.vertices().iter().rev().copied().collect());
        Self::new(to_line_string(polygon.exterior().vertices()), interiors.collect())
    }
}
