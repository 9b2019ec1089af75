#![doc = include_str!("../README.md")]

mod algorithm;
mod distance;
mod error;
mod index;
mod input;
mod linkage;
mod method;
mod metric;
mod names;
mod parallel;
mod storage;
mod tree;
mod validation;

pub use distance::pairwise::distances;
pub use error::{Error, Result};
pub use input::observations::{Observations, Row};
pub use input::square::to_condensed;
pub use linkage::{
    constrained_linkage, linkage, linkage_by, linkage_condensed, linkage_square, mutual_reachability_linkage,
    ordered_linkage,
};
pub use method::Method;
pub use metric::Metric;
pub use tree::cut::runs;
pub use tree::dendrogram::{Dendrogram, Leaf, Link};
pub use tree::leaders::Leader;
pub use tree::{Merge, Tree};
pub use validation::rand_index::adjusted_rand_index;
pub use validation::result::{Inconsistency, Silhouette};
pub use validation::silhouette::{silhouette, silhouette_condensed};
