//! The results of cluster validation.

/// The silhouette of a flat clustering.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Silhouette {
    /// For each observation, (b - a) / max(a, b), from -1 to 1, where a is its mean distance to the rest of
    /// its cluster and b is that to the nearest other cluster. It is 0 in a singleton cluster.
    pub scores: Vec<f64>,
    /// The mean score. The higher, the better the clusters are separated.
    pub mean: f64,
}

/// The statistics of the heights of a merge and its descendants: a row of SciPy's `inconsistent`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Inconsistency {
    /// The mean height of the merges compared, this one included.
    pub mean: f64,
    /// Their sample standard deviation; 0 for a single merge.
    pub std_dev: f64,
    /// Their number.
    pub count: usize,
    /// By how many standard deviations this merge is above the mean; 0 if they are all equal.
    pub coefficient: f64,
}
