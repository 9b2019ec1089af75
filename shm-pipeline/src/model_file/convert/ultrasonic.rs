//! Conversions of ultrasonic models.

use super::Convert;
use crate::model_file::v2::ultrasonic as stored;
use crate::model_file::{Error, Result};
use crate::ultrasonic::decision::rule::Rule;
use crate::ultrasonic::model::{Contents, Learnt, StoredBaseline, StoredRecord};
use crate::ultrasonic::packing::Samples;
use crate::ultrasonic::{self, Model, TrainedModel, paper};

convert_identical!(Samples);
convert_struct!(ultrasonic::Acquisition => Acquisition { channel, sample_interval, interval_unit, sample_unit });
convert_struct!(ultrasonic::Settings => Settings {
    false_alarm_rate, run, gain_drift, symbols, depth, records_per_window
});
convert_struct!(Rule => Rule { chosen, raised });
convert_struct!(ultrasonic::Limit => Limit { feature, scale, value });
convert_enum!(ultrasonic::Feature => Feature {
    AmplitudeDrop, AmplitudeRise, Residual, Resonance, Spectrum, Symbolic, Decorrelation, Envelope, Delay, Rho
});
convert_enum!(ultrasonic::Scale => Scale { Raw, Calibrated });
convert_struct!(ultrasonic::Sizing => Sizing { best, constant });
convert_struct!(ultrasonic::LengthRegression => LengthRegression { feature, intercept, slope, saturation, half_width, rmse });
convert_struct!(StoredBaseline => Baseline { name, records });
convert_struct!(StoredRecord => Record { channels, temperature });
convert_struct!(paper::Classifier => Classifier { machine, healthy, threshold });
serialise_as!(Model => Model);

impl Convert<stored::TrainedModel> for TrainedModel {
    fn to_stored(self) -> stored::TrainedModel {
        let Self { model, acquisition, length_unit } = self;
        stored::TrainedModel {
            acquisition: acquisition.to_stored(),
            length_unit,
            detector: model.to_stored(),
        }
    }

    fn from_stored(stored: stored::TrainedModel) -> Result<Self> {
        let trained =
            Self::new(Convert::from_stored(stored.detector)?, Convert::from_stored(stored.acquisition)?);
        Ok(Self { length_unit: stored.length_unit, ..trained })
    }
}

impl Convert<stored::Model> for Model {
    fn to_stored(self) -> stored::Model {
        let Contents { settings, record_length, channels, specimens, balanced_accuracy, learnt } = self.0;
        let learnt = match learnt {
            Learnt::Limits { baseline, rule, sizing } => {
                let sizing = sizing.map(|sizing| Box::new((*sizing).to_stored()));
                stored::Learnt::ChannelLimits { channels, baseline, rule: rule.to_stored(), sizing }
            }
            Learnt::Baselines(baselines) => {
                stored::Learnt::ChannelBaselines { channels, baselines: baselines.to_stored() }
            }
            Learnt::Paper(classifier) => stored::Learnt::Paper(Box::new(classifier.to_stored())),
        };
        stored::Model { settings: settings.to_stored(), record_length, specimens, balanced_accuracy, learnt }
    }

    fn from_stored(stored: stored::Model) -> Result<Self> {
        let stored::Model { settings, record_length, specimens, balanced_accuracy, learnt } = stored;
        let (channels, learnt) = convert_learnt(learnt)?;
        let settings = Convert::from_stored(settings)?;
        Contents { settings, record_length, channels, specimens, balanced_accuracy, learnt }
            .try_into()
            .map_err(Error::damaged)
    }
}

/// Returns the names of the channels, and what was learnt on them.
fn convert_learnt(learnt: stored::Learnt) -> Result<(Vec<String>, Learnt)> {
    match learnt {
        stored::Learnt::Limits { baseline, rule } => convert_learnt(stored::Learnt::ChannelLimits {
            channels: Vec::new(),
            baseline,
            rule: rule.into(),
            sizing: None,
        }),
        stored::Learnt::Baselines(baselines) => {
            let baselines = baselines.into_iter().map(Into::into).collect();
            convert_learnt(stored::Learnt::ChannelBaselines { channels: Vec::new(), baselines })
        }
        stored::Learnt::Paper(classifier) => {
            Ok((Vec::new(), Learnt::Paper(Box::new(Convert::from_stored(*classifier)?))))
        }
        stored::Learnt::ChannelLimits { channels, baseline, rule, sizing } => {
            let sizing = sizing.map(|sizing| Convert::from_stored(*sizing).map(Box::new)).transpose()?;
            Ok((channels, Learnt::Limits { baseline, rule: Convert::from_stored(rule)?, sizing }))
        }
        stored::Learnt::ChannelBaselines { channels, baselines } => {
            Ok((channels, Learnt::Baselines(Convert::from_stored(baselines)?)))
        }
    }
}
