//! Forecasts a defect's outline and length from its inspections, and when it will reach a critical length.
//!
//! ```
//! use shm_pipeline::growth::{Forecaster, Horizon, Status, simulate::Crack};
//!
//! // Twenty inspections of a simulated crack, 2,000 cycles apart, as it grows from 4 to about 7 mm.
//! let crack = Crack { inspections: 20, last_length: 7.0, ..Crack::default() }.pixels(1);
//! let prognosis = Forecaster::new().horizon(Horizon::Steps(3)).critical_length(12.0).forecast(&crack)?;
//!
//! let next = &prognosis.forecasts[0];
//! assert_eq!(next.time, 40_000.0);
//! assert!(next.length > prognosis.history.lengths()[19]);
//! assert_eq!(prognosis.critical.status, Status::Forecast);
//! assert!(prognosis.critical.earliest < prognosis.critical.expected);
//! # Ok::<(), shm_pipeline::growth::Error>(())
//! ```

mod assessment;
mod caution;
mod error;
mod evaluate;
mod forecaster;
mod history;
mod input;
mod length;
mod options;
pub mod paper;
mod parameters;
mod preparation;
mod result;
pub mod simulate;

pub use caution::{Caution, Reason};
pub use error::{Error, Result};
pub use evaluate::{Backtest, BacktestResult, Comparison, LifeScore, LifeTrial, Score, Trial};
pub use history::{History, Specks};
pub use hull::ConvexShape as Outline;
pub use input::{Defect, Fleet, Observations};
pub use options::{Forecaster, Geometry, Horizon, Method};
pub use result::{Basis, Critical, Depth, Estimate, FleetComparison, Forecast, Law, Prognosis, Status};
