//! The crate's error type.

/// The reason that an input was rejected.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A coordinate or value is NaN or infinite.
    #[error("{what} {index} is not finite")]
    NonFinite {
        /// The kind of item, such as `"point"` or `"direction"`.
        what: &'static str,
        /// The index of the first non-finite item.
        index: usize,
    },
    /// There are too few points.
    #[error("too few {what}: needed {needed}, found {found}")]
    TooFew {
        /// The kind of item counted.
        what: &'static str,
        /// The minimum count.
        needed: usize,
        /// The actual count.
        found: usize,
    },
    /// There are more points than the algorithm can index.
    #[error("{what} is {found}, above the limit of {limit}")]
    TooLarge {
        /// The quantity that exceeds the limit.
        what: &'static str,
        /// The maximum accepted value.
        limit: usize,
        /// The actual count.
        found: usize,
    },
    /// Two slices that must have equal lengths do not.
    #[error("expected {expected} {what}, found {found}")]
    LengthMismatch {
        /// The kind of item counted.
        what: &'static str,
        /// The length of the first list.
        expected: usize,
        /// The length of the second.
        found: usize,
    },
    /// An option is out of range.
    #[error("{name} is {value}, expected {expected}")]
    InvalidParameter {
        /// The option's name.
        name: &'static str,
        /// The value given.
        value: f64,
        /// The values accepted.
        expected: &'static str,
    },
    /// A direction is the zero vector.
    #[error("direction {index} is zero")]
    ZeroDirection {
        /// The index of the direction.
        index: usize,
    },
    /// A ring crosses or touches itself.
    #[error("the ring meets itself at vertex {index} or on the edge that leaves it")]
    NotSimple {
        /// The index of the vertex.
        index: usize,
    },
    /// A hole has no area, or starts outside the exterior or inside another hole.
    #[error("hole {index} {reason}")]
    InvalidHole {
        /// The index of the hole.
        index: usize,
        /// The defect.
        reason: &'static str,
    },
    /// Two rings of a polygon with holes cross or touch.
    #[error("two rings meet at the vertex {point:?} or on the edge that leaves it")]
    RingsMeet {
        /// The coordinates of the vertex.
        point: [f64; 2],
    },
    /// The shape has too few dimensions to have the requested faces or edges.
    #[error("the points span {found} dimensions, needed {needed}")]
    Degenerate {
        /// The dimension that the call needs.
        needed: usize,
        /// The dimension of the shape.
        found: usize,
    },
    /// A part of a shape is too small, relative to the largest coordinate, for its direction to be computed.
    #[error("{what} {index} underflows relative to the largest coordinate")]
    Underflow {
        /// The quantity that underflows.
        what: &'static str,
        /// The index of the face or edge.
        index: usize,
    },
    /// The intersection of the half-spaces is unbounded.
    #[error("the directions do not surround the origin, so they bound no shape")]
    Unbounded,
}

/// The result of a fallible call in this crate.
pub type Result<T> = std::result::Result<T, Error>;

/// Returns [`Error::InvalidParameter`] for `name` and `value` unless `is_valid`.
pub(crate) fn check_parameter(
    is_valid: bool,
    name: &'static str,
    value: f64,
    expected: &'static str,
) -> Result<()> {
    if is_valid { Ok(()) } else { Err(Error::InvalidParameter { name, value, expected }) }
}
