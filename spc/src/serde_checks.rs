//! Validation of the fields of a stored chart during deserialisation.

use serde::de::Error as _;
use serde::{Deserialize, Deserializer};

use crate::Limits;
use crate::error::{self, require};

macro_rules! checked_fields {
    ($($name:ident: $type:ty = $check:expr;)*) => {$(
        pub(crate) fn $name<'de, D: Deserializer<'de>>(deserializer: D) -> Result<$type, D::Error> {
            let value = <$type>::deserialize(deserializer)?;
            let check: fn($type) -> error::Result<f64> = $check;
            check(value).map_err(D::Error::custom)?;
            Ok(value)
        }
    )*};
}

checked_fields! {
    deserialize_finite: f64 = |value| error::check_finite("a saved value", value);
    deserialize_finite_pair: [f64; 2] = |[first, second]| error::check_finite("a saved state", first + second);
    deserialize_positive: f64 = |value| error::check_positive("a saved scale", value);
    deserialize_optional_time: Option<f64> = |time| {
        let time = time.unwrap_or(0.0);
        require(time >= 0.0 && time.is_finite(), "a saved time", time, "a finite number of at least 0")
    };
    deserialize_correlation: f64 = |phi| require(phi.abs() < 1.0, "phi", phi, "a number between -1 and 1");
    deserialize_smoothing: f64 = error::check_lambda;
    deserialize_head_start: f64 = error::check_head_start;
    deserialize_zone_edges: [Limits; 4] = |edges| {
        let is_ordered = |edge: &Limits| edge.lower <= edge.upper && (edge.lower + edge.centre + edge.upper).is_finite();
        let is_nested = edges.array_windows().all(|[inner, outer]| outer.lower <= inner.lower && inner.upper <= outer.upper);
        let is_valid = edges.iter().all(is_ordered) && is_nested;
        require(is_valid, "a saved upper limit", edges[3].upper, "finite, ordered zone edges")
    };
    deserialize_pattern_length: usize = error::check_pattern_length;
    deserialize_limits: Limits = |limits| error::check_positive("the width of the saved limits", limits.upper - limits.lower);
}
