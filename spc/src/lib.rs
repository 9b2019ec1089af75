#![doc = include_str!("../README.md")]

mod charts;
mod design;
mod error;
mod estimation;
mod intervals;
mod numeric;
mod outliers;
mod regression;
mod rules;
#[cfg(feature = "serde")]
mod serde_checks;
mod signal;
mod statistics;
mod warning;

pub use charts::attributes::{Attributes, AttributesChart, Sample};
pub use charts::cusum::{Cusum, CusumChart};
pub use charts::ewma::{Ewma, EwmaChart};
pub use charts::hotelling::{Contribution, Hotelling, HotellingChart};
pub use charts::individuals::{Individuals, IndividualsChart, MovingRangeChart};
pub use charts::monitor::{Chart, Monitor};
pub use charts::xbar::{SpreadChart, XBar, XBarChart};
pub use design::Limit;
pub use design::run_length::RunLength;
pub use error::{Error, Result};
pub use estimation::constants::{c4, d2, d3};
pub use estimation::individuals::{Autocorrelation, Estimator};
pub use estimation::process::Process;
pub use estimation::subgroups::Spread;
pub use estimation::variance_shrinkage::{VarianceEstimate, moderate_variances};
pub use intervals::capability::{Capability, Specification};
pub use intervals::prediction::{Interval, prediction_factor, prediction_limit, proportion_interval};
pub use intervals::tolerance::{tolerance_factor, tolerance_interval};
pub use numeric::root::positive_root;
pub use outliers::streaming_esd::Tails;
pub use outliers::{
    OutlierStep, OutlierTest, calibrated_esd, generalized_esd, grubbs, grubbs_on_side, iterated_grubbs,
};
pub use regression::factor_analysis::{FactorModel, Loading, MAX_FACTORS, factor_analysis};
pub use regression::factor_scores::Projection;
pub use regression::linear::{LinearFit, linear_fit};
pub use regression::pca::{Components, principal_components};
pub use regression::polynomial::{PolynomialFit, polynomial_fit};
pub use rules::{Rules, Ties};
pub use signal::{Limits, Rule, Side, Signal, Signals};
pub use statistics::autocorrelation::autocorrelation;
pub use statistics::distribution::Distribution;
pub use statistics::moments::Moments;
pub use statistics::quantile::{RobustEstimate, median, normal_scores, quantile, robust_estimate};
pub use warning::Warning;
