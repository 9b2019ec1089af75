use crate::method::Method;
use crate::metric::Metric;

/// The result of every fallible call in this crate.
pub type Result<T> = std::result::Result<T, Error>;

/// The error of any call in this crate. Rows, columns and merges are indexed from 0.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A coordinate is NaN or infinite.
    #[error("row {row}, column {column} is {value}, not a finite number")]
    NonFinite {
        /// The index in the slice of coordinates.
        index: usize,
        /// The observation.
        row: usize,
        /// The coordinate.
        column: usize,
        /// The value.
        value: f64,
    },
    /// A distance is NaN, infinite or negative.
    #[error("the distance between rows {first} and {second} is {value}, not a finite number of at least 0")]
    InvalidDistance {
        /// The earlier observation.
        first: usize,
        /// The later observation.
        second: usize,
        /// Their distance.
        value: f64,
    },
    /// There are not enough observations or clusters.
    #[error("too few {what}: needed {needed}, found {found}")]
    TooFew {
        /// The name of the counted items.
        what: &'static str,
        /// The minimum count.
        needed: usize,
        /// The actual count.
        found: usize,
    },
    /// The number of observations exceeds the range of the 32-bit node indices.
    #[error("{what} is {found}, above the limit of {limit}")]
    TooLarge {
        /// The name of the size.
        what: &'static str,
        /// The maximum supported value.
        limit: usize,
        /// The actual count.
        found: usize,
    },
    /// A slice does not have one entry per observation, or per pair of them.
    #[error("expected {expected} {what}, found {found}")]
    LengthMismatch {
        /// The name of the counted items.
        what: &'static str,
        /// The expected length.
        expected: usize,
        /// The actual length.
        found: usize,
    },
    /// The number of coordinates is not a multiple of `dim`.
    #[error("{len} values are not a multiple of dim = {dim}")]
    IncompleteRow {
        /// The number of values.
        len: usize,
        /// The length of a row.
        dim: usize,
    },
    /// The length of a condensed matrix is not a triangular number.
    #[error("{len} distances are not the n(n-1)/2 pairs of any n observations")]
    NotCondensed {
        /// The number of distances.
        len: usize,
    },
    /// A row's length differs from `dim`, or from that of the first row.
    #[error("row {row} has {found} values, expected {expected}")]
    RowLength {
        /// The observation.
        row: usize,
        /// The expected length.
        expected: usize,
        /// The actual length.
        found: usize,
    },
    /// A distance matrix does not have as many rows as columns.
    #[error("{len} distances in rows of {row_len} are not a square matrix")]
    NotSquare {
        /// The number of distances.
        len: usize,
        /// The length of a row. For a flat slice, it is the integer square root of `len`.
        row_len: usize,
    },
    /// A square distance matrix differs from its transpose by more than rounding error.
    #[error("the distance from row {first} to row {second} is {upper}, but the reverse is {lower}")]
    Asymmetric {
        /// The earlier observation.
        first: usize,
        /// The later observation.
        second: usize,
        /// The entry above the diagonal.
        upper: f64,
        /// The entry below the diagonal.
        lower: f64,
    },
    /// The diagonal of a square matrix is not zero, as in a matrix of similarities.
    #[error("the distance from row {row} to itself is {value}, expected 0")]
    NonZeroDiagonal {
        /// The observation.
        row: usize,
        /// The entry on the diagonal.
        value: f64,
    },
    /// An edge of a connectivity graph refers to an observation that does not exist.
    #[error("edge {index} refers to row {row}, but there are {observations} observations")]
    InvalidEdge {
        /// The index of the edge.
        index: usize,
        /// The end that is out of range.
        row: usize,
        /// The number of observations.
        observations: usize,
    },
    /// A connectivity graph is not connected, so no tree joins all observations.
    #[error("the graph has {components} components: no path joins rows 0 and {row}")]
    Disconnected {
        /// The number of connected components.
        components: usize,
        /// The first observation that is not in the component of observation 0.
        row: usize,
    },
    /// The observations that have one label are not a subtree.
    #[error("label {label} is not one subtree: it has the separate nodes {} and {}", nodes[0], nodes[1])]
    NotSubtree {
        /// The label.
        label: usize,
        /// Two of the maximal subtrees that have this label.
        nodes: [usize; 2],
    },
    /// A text is not the name of a method or metric.
    #[error("unknown {what} {name:?}, expected {expected}")]
    UnknownName {
        /// `"method"` or `"metric"`.
        what: &'static str,
        /// The text.
        name: String,
        /// The valid names.
        expected: &'static str,
    },
    /// An argument is outside its range.
    #[error("{name} is {value}, expected {expected}")]
    InvalidParameter {
        /// The argument.
        name: &'static str,
        /// Its value.
        value: f64,
        /// A description of the valid values.
        expected: &'static str,
    },
    /// The requested cluster count is 0, or exceeds the number of observations.
    #[error("cannot cut {observations} observations into {clusters} clusters")]
    InvalidClusterCount {
        /// The requested cluster count.
        clusters: usize,
        /// The number of observations.
        observations: usize,
    },
    /// The method works on cluster centres, which only Euclidean distances define.
    #[error("{method:?} linkage is defined only for the Euclidean metric")]
    NeedsEuclidean {
        /// The requested method.
        method: Method,
    },
    /// Ordered clustering has no O(n log n) form for this method and metric.
    #[error(
        "ordered clustering offers Ward, centroid and median linkage, and complete linkage under \
         Chebyshev, but not {method:?} under {metric:?}"
    )]
    UnsupportedOrdered {
        /// The requested method.
        method: Method,
        /// The requested metric.
        metric: Metric,
    },
    /// A row is all zero under the cosine metric, or constant under correlation.
    #[error("row {row} has no direction, so its {metric:?} distance is undefined")]
    NoDirection {
        /// The observation.
        row: usize,
        /// The requested metric.
        metric: Metric,
    },
    /// A distance or height is too large for an `f64`.
    #[error("the distance between rows {first} and {second}, or their clusters, is too large for an f64")]
    Overflow {
        /// An observation on one side.
        first: usize,
        /// An observation on the other.
        second: usize,
    },
    /// The difference between two rows, relative to the maximum magnitude, underflows an `f64`.
    #[error("the difference between rows {first} and {second} underflows relative to the largest value")]
    Underflow {
        /// One observation.
        first: usize,
        /// The other.
        second: usize,
    },
    /// The memory for a matrix could not be allocated.
    #[error(
        "cannot allocate {bytes} bytes for the distance matrix of {observations} observations; from points, \
         single, Ward, centroid and median linkage, and complete linkage under Chebyshev, need no matrix"
    )]
    MatrixTooLarge {
        /// The number of observations.
        observations: usize,
        /// The size of the matrix.
        bytes: u128,
    },
    /// An imported merge is inconsistent with the earlier merges.
    #[error("merge {index} {reason}")]
    InvalidMerge {
        /// The merge, or row of the linkage matrix.
        index: usize,
        /// The inconsistency.
        reason: &'static str,
    },
    /// A correlation is undefined because one variable is constant.
    #[error("the {what} are all equal, so their correlation is undefined")]
    Constant {
        /// The name of the constant variable.
        what: &'static str,
    },
}
