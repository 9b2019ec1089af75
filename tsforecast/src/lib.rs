#![doc = include_str!("../README.md")]

mod arima;
mod backtest;
mod criterion;
mod diagnostics;
mod error;
mod forecast;
mod local_trend;
mod numeric;
mod parallel;
mod var;

pub use arima::auto::differencing::{differences_needed, seasonal_strength};
pub use arima::auto::options::{AutoArima, Strategy};
pub use arima::auto::result::{Candidate, Rejection, Search};
pub use arima::fit::ArimaFit;
pub use arima::fit::coefficients::{Coefficient, Term};
pub use arima::model::method::Method;
pub use arima::model::order::Order;
pub use arima::options::Arima;
pub use backtest::Backtest;
pub use backtest::result::{Accuracy, BacktestResult};
pub use criterion::Criterion;
pub use diagnostics::adf::Adf;
pub use diagnostics::autocorrelation::{acf, ljung_box, pacf};
pub use diagnostics::deterministic_terms::Trend;
pub use diagnostics::kpss::Kpss;
pub use diagnostics::result::{AdfTest, KpssTest, LjungBoxTest, Outcome};
pub use error::{Error, Result};
pub use forecast::{Forecast, Interval};
pub use local_trend::{LocalTrend, TrendFit, TrendNoise};
pub use numeric::termination::Termination;
pub use var::fit::VarFit;
pub use var::options::{Var, VarEstimator};
pub use var::result::GrangerTest;
