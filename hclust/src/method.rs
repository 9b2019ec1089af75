/// The linkage criterion: the distance between two clusters as a function of those between their members.
///
/// The definitions and heights are SciPy's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
pub enum Method {
    /// The distance between the closest members.
    Single,
    /// The distance between the farthest members.
    Complete,
    /// The mean distance between members (UPGMA).
    Average,
    /// The mean of the distances to a cluster's two children, regardless of their sizes (WPGMA).
    Weighted,
    /// The square root of twice the increase in the within-cluster sum of squares. Euclidean only.
    Ward,
    /// The distance between the means (UPGMC). Euclidean only; heights may decrease.
    Centroid,
    /// The distance between centres, each the midpoint of its two children's centres (WPGMC). Euclidean only;
    /// heights may decrease.
    Median,
}

impl Method {
    pub(crate) fn uses_centres(self) -> bool {
        matches!(self, Self::Ward | Self::Centroid | Self::Median)
    }

    /// Whether a merged cluster is never nearer to a third than both its children were. If so, reciprocal
    /// nearest neighbours can merge immediately, and the merges can be sorted afterwards.
    pub(crate) fn is_reducible(self) -> bool {
        !matches!(self, Self::Centroid | Self::Median)
    }

    /// Returns the weight of the second of two clusters in their merged distances or centre.
    pub(crate) fn weight_of_second(self, first_size: f64, second_size: f64) -> f64 {
        match self {
            Self::Weighted | Self::Median => 0.5,
            _ => second_size / (first_size + second_size),
        }
    }
}
