//! The outline, outer outline and path that go with a forecast of length.

use hull::{ShapeGrowth, ShapeSequence};

use super::size::{Measure, SizeModel};
use crate::growth::caution::Caution;
use crate::growth::error::Result;
use crate::growth::history::{History, Series};
use crate::growth::options::Forecaster;
use crate::growth::parameters::{JITTER_HORIZON, JITTER_SCALE};
use crate::growth::result::Forecast;

pub(super) struct ShapeModel<'a> {
    history: &'a History,
    growth: ShapeGrowth<'a>,
    /// The model of the mean width. With too few inspections for one, the width grows as the length does.
    width: Option<SizeModel>,
    /// The mean width's gain per unit of length over the history.
    width_per_length: f64,
    /// The fraction of the forecast growth that the outline takes.
    signal_fraction: f64,
    /// The number of inspections since the last change of direction.
    turn_age: Option<usize>,
}

impl<'a> ShapeModel<'a> {
    pub fn fit(
        options: &Forecaster,
        history: &'a History,
        sequence: &'a ShapeSequence,
        length: &SizeModel,
    ) -> Result<Self> {
        let widths = Series { times: length.series.times.clone(), values: sequence.mean_widths().to_vec() };
        let width_per_length =
            (widths.compute_growth() / length.series.compute_growth().max(f64::MIN_POSITIVE)).clamp(0.0, 1.0);
        let width = SizeModel::fit(options, history, Measure::MeanWidth, widths, None)?;
        // A defect cannot heal, so an outline's retreats are noise. They shrink the growth towards none, as far as
        // the forecast's squared error approaches that of assuming no change.
        let noise = width.as_ref().map_or(0.0, |width| {
            let time = history.last_time() + JITTER_HORIZON * history.compute_median_interval();
            let [lower, median, upper] =
                width.posterior.find_sizes(time, [0.19, 0.5, 0.81], 10.0 * width.series.find_max());
            let variance = (0.5 * (upper - lower)).powi(2);
            let relative_error =
                variance / (variance + (median - width.estimate.size).max(0.0).powi(2) + f64::MIN_POSITIVE);
            sequence.compute_mean_retreat() / JITTER_SCALE * relative_error.powi(2)
        });
        let signal_fraction = 1.0 / (1.0 + noise * noise);
        // The outer outline is one-sided, so its margin takes the probability of the upper bound.
        let growth = ShapeGrowth::fit(sequence, signal_fraction, options.level.midpoint(1.0))?;
        let turn_age = sequence.find_turn().map(|turn| length.series.len() - 1 - turn);
        Ok(Self { history, growth, width, width_per_length, signal_fraction, turn_age })
    }

    /// Adds the shapes to a `forecast` of length. The outline is no shorter than `min_length`.
    pub fn add_shapes(&self, forecast: Forecast, min_length: f64) -> Result<Forecast> {
        let ([lower, upper], growth) =
            (forecast.length_interval.unwrap_or([forecast.length; 2]), &self.growth);
        let [_, width, upper_width] = match &self.width {
            Some(model) => model.predict(forecast.time).0,
            None => [lower, forecast.length, upper]
                .map(|length| growth.mean_width() + self.width_per_length * (length - min_length)),
        };
        let shrink = |from: f64, to: f64| from + self.signal_fraction * (to - from);
        let grown = growth.extrapolate(shrink(growth.mean_width(), width))?;
        let outline = growth.stretch(&grown, shrink(grown.length(), forecast.length).max(min_length))?;
        let (length, upper) = (outline.length(), upper.max(outline.length()));
        // Each tip of a path moves in proportion to its advance over the later half of the history.
        let earlier = &self.history.outlines[(self.history.len() - 1) / 2];
        Ok(Forecast {
            length,
            length_interval: Some([lower.min(length), upper]),
            outer: Some(growth.enclose(&outline, upper_width, upper)?),
            outline: Some(outline),
            paths: (self.history.path.as_ref()).map(|path| {
                [length, upper].map(|length| path.extend_to_diameter(earlier, length).to_vertices())
            }),
            ..forecast
        })
    }

    pub fn list_cautions(&self) -> impl Iterator<Item = Caution> + use<> {
        let turned = self.turn_age.filter(|&age| age <= 3).map(|since| Caution::Turned { since });
        turned
            .into_iter()
            .chain((self.signal_fraction < 0.8).then_some(Caution::Noisy { kept: self.signal_fraction }))
    }
}
