//! The harness that times each crate beside its peers.
//!
//! ```no_run
//! use shm_benches::{Script, Table};
//!
//! let table = Table::from_args();
//! if let Some(row) = table.row("example/sum of 1,000", 2.0) {
//!     let x = vec![0.5; 1000];
//!     row.ours(|| x.iter().sum::<f64>(), |sum| vec![sum])
//!         .peer("backwards", || x.iter().rev().sum::<f64>(), |sum| vec![sum])
//!         .script(Script::new("example.py", "sum").array("x", &x))
//!         .agree_within(1e-12);
//! }
//! ```

#[cfg(feature = "hull")]
pub mod clouds;
#[cfg(feature = "hclust")]
pub mod points;
mod script;
#[cfg(feature = "tsforecast")]
pub mod series;
mod simd_level;
mod table;
mod timing;

pub use script::Script;
pub use table::{Row, Table};
pub use timing::{best_of, on_threads};
