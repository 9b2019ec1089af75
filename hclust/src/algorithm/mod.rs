//! The clustering algorithms. Each returns a list of edges.

pub(crate) mod adjacent;
pub(crate) mod boruvka;
pub(crate) mod duplicates;
pub(crate) mod graph;
mod lance_williams;
pub(crate) mod lazy_matrix;
pub(crate) mod mutual_reachability;
pub(crate) mod nn_chain;
pub(crate) mod prim;
pub(crate) mod reciprocal_nn;
pub(crate) mod spatial;
pub(crate) mod square_chain;
pub(crate) mod square_closest;
