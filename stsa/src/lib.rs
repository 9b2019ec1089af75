#![doc = include_str!("../README.md")]

mod bootstrap;
#[cfg(any(feature = "nalgebra", feature = "ndarray"))]
mod conversion;
mod counting;
mod error;
#[cfg(any(feature = "hilbert", feature = "signal"))]
mod fft;
mod limits;
mod machine;
mod markov;
mod parallel;
mod partition;
mod prefetch;
mod roc;
mod sample;
#[cfg(feature = "signal")]
pub mod signal;
mod simd;
mod sort;
mod summary;
mod symbolic;

pub use bootstrap::{ClusterBootstrap, ClusteredRoc, ScoredCase};
#[cfg(any(feature = "nalgebra", feature = "ndarray"))]
pub use conversion::{Samples, Windows};
pub use counting::counts::Counts;
pub use counting::smoothing::Smoothing;
pub use error::{Error, Result};
pub use limits::{MAX_CELLS, MAX_SYMBOLS};
pub use machine::Machine;
pub use machine::features::Features;
pub use machine::multivariate::{MultivariateMachine, joint_symbols};
pub use machine::options::{DMarkov, Normalisation};
pub use machine::selection::{Candidate, Search};
pub use machine::sliding::Sliding;
pub use machine::state_splitting::StateSplitting;
pub use machine::stream::Stream;
pub use machine::variable_depth::VariableDepth;
pub use machine::wavelet::WaveletMachine;
pub use markov::distance::Distance;
pub use markov::matrix::StochasticMatrix;
pub use partition::Partition;
pub use partition::wavelet::{Wavelet, WaveletTransform};
pub use roc::{Roc, RocPoint};
pub use sample::Sample;
pub use symbolic::ordinal::Ordinal;
pub use symbolic::sax::{Sax, SaxWord, paa};
pub use symbolic::transfer_entropy::{InformationTransfer, TransferEntropy};
