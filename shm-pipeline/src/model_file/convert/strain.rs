//! Conversions of strain models.

use super::Convert;
use super::strain_migration::migrate_model;
use crate::model_file::v2::strain as stored;
use crate::model_file::{Error, Result, v1};
use crate::strain::input::Series;
use crate::strain::regression::model;
use crate::strain::{self, Baseline, paper};

convert_identical!([f64; 3], spc::SlopeChart, spc::DriftChart, spc::Predictors, spc::SensorProfile);
convert_struct!(strain::TrainedModel => TrainedModel { columns, positions, baseline });
convert_struct!(strain::Channel => Column { name, unit, role });
convert_enum!(strain::Role => Role { Gauge, Load, Temperature, Time, Counter, Unused });
convert_struct!(strain::Positions => Positions { points, unit });
convert_struct!(paper::Model => PaperModel { limits });
convert_struct!(paper::Limits => Limits { lower, centre, upper });
convert_struct!(strain::Model => Model {
    alpha, baseline_rows, block_rows, design, autocorrelation, factor_scales, level_factor_count, anchors, gauges
});
convert_struct!(model::LevelSample => LevelSample { time, terms, levels, extra_variances, excess_scatter });
convert_struct!(model::GaugeModel => GaugeModel {
    fault, values, intercept, coefficients, covariance, loading, noise, innovation, gain, max_block_squares,
    watches_gain, has_unknown_load, level
});
convert_struct!(model::LevelModel => LevelModel { loading, chart, freedom, loading_variance, scale });
convert_struct!(strain::Fault => Fault { kind, row });
convert_enum!(strain::FaultKind => FaultKind { Dead, Stuck, Saturated, Spiking, Noisy });
convert_struct!(spc::Loading => Loading { mix, noise });
serialise_as!(paper::Model => PaperModel);

impl Convert<stored::Baseline> for Baseline {
    fn to_stored(self) -> stored::Baseline {
        match self {
            Self::Default(model) => stored::Baseline::Default(Box::new(model.to_stored())),
            Self::Paper(model) => stored::Baseline::Paper(model.to_stored()),
        }
    }

    fn from_stored(stored: stored::Baseline) -> Result<Self> {
        Ok(match stored {
            stored::Baseline::Default(model) => Self::Default(Box::new(restore_model(*model)?)),
            stored::Baseline::Paper(model) => Self::Paper(Convert::from_stored(model)?),
        })
    }
}

impl Convert<Vec<Option<f64>>> for Series {
    fn to_stored(self) -> Vec<Option<f64>> {
        self.into()
    }

    fn from_stored(stored: Vec<Option<f64>>) -> Result<Self> {
        Ok(stored.into())
    }
}

fn restore_model(stored: stored::Model) -> Result<strain::Model> {
    let model = strain::Model::from_stored(stored)?;
    model.validate().map_err(Error::damaged)?;
    Ok(model)
}

impl serde::Serialize for strain::Model {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        self.clone().to_stored().serialize(serializer)
    }
}

impl<'de> serde::Deserialize<'de> for strain::Model {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        /// A model without its file has no version number, so its keys identify the version.
        #[derive(serde::Deserialize)]
        #[serde(untagged, expecting = "a strain model in format version 1 or 2")]
        enum AnyVersion {
            V2(stored::Model),
            V1(v1::strain::Model),
        }
        let stored = match AnyVersion::deserialize(deserializer)? {
            AnyVersion::V2(model) => Ok(model),
            AnyVersion::V1(model) => migrate_model(model),
        };
        stored.and_then(restore_model).map_err(serde::de::Error::custom)
    }
}
