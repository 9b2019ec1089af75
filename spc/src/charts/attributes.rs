//! Charts of counts: p, np, c and u.

use crate::charts::phase_one::{collect_candidates, screen_points};
use crate::detection::monitor::sealed::Sealed;
use crate::detection::scan::Detector;
use crate::detection::zones::{ZoneState, Zones};
use crate::error::{
    Error, Result, check_in_range, check_min_count, check_positive, check_probability, check_sigmas,
};
use crate::estimation::individuals::IndividualsEstimate;
use crate::numeric::special::{beta_tails, chi_squared_tails, normal_tail};
use crate::readings::to_f64;
use crate::{Estimator, Limits, Monitor, PhaseOne, Reading, Rule, Rules, Screening, Side, Signal, Signals};

/// A count, and the size of the sample in which it was made. A NaN in either, or nothing counted in
/// a sample of size 0, is a gap. It converts from `(count, size)`, from a count alone (size 1), and
/// from a reference to any of these, so a chart reads a slice as it is. The numbers may be of any [`Reading`] type.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Sample {
    /// The number of defective items, or of events.
    pub count: f64,
    /// The number of items inspected, or the exposure: an area, a time, a number of units.
    pub size: f64,
}

impl Sample {
    const GAP: Self = Self { count: f64::NAN, size: f64::NAN };
}

impl<C: Reading, S: Reading> From<(C, S)> for Sample {
    fn from((count, size): (C, S)) -> Self {
        Self { count: to_f64(count), size: to_f64(size) }
    }
}

macro_rules! sample_from_count {
    ($($type:ty),*) => {$(
        impl From<$type> for Sample {
            fn from(count: $type) -> Self {
                Self { count: to_f64(count), size: 1.0 }
            }
        }
    )*};
}
sample_from_count!(f32, f64, i8, i16, i32, i64, u8, u16, u32, u64, usize);

impl<T: Copy + Into<Sample>> From<&T> for Sample {
    fn from(sample: &T) -> Self {
        (*sample).into()
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
enum ChartKind {
    P,
    Np,
    /// A c chart of samples of size 1.
    C,
    U,
    /// A c chart of samples of another size, which is `None` until the first sample.
    COfSize(Option<f64>),
}

impl ChartKind {
    fn is_binomial(self) -> bool {
        matches!(self, Self::P | Self::Np)
    }

    fn is_count(self) -> bool {
        matches!(self, Self::Np | Self::C | Self::COfSize(_))
    }

    fn check_rate(self, rate: f64) -> Result<f64> {
        if let Self::COfSize(Some(size)) = self {
            check_positive("size", size)?;
        }
        if self.is_binomial() { check_probability("rate", rate) } else { check_positive("rate", rate) }
    }

    /// Validates the sample at `index`, and returns it with NaN in both fields if it is a gap. A c chart
    /// records the size of its first sample, and returns every sample with size 1.
    #[inline]
    fn check_sample(&mut self, Sample { count, size }: Sample, index: usize) -> Result<Sample> {
        let is_integer = |value: f64| value as i64 as f64 == value;
        let expected = if count.is_nan() || size.is_nan() || (count == 0.0 && size == 0.0) {
            return Ok(Sample::GAP);
        } else if count < 0.0 || !is_integer(count) {
            "an integer count of at least 0"
        } else if size <= 0.0 || size.is_infinite() {
            "a finite size above 0"
        } else if self.is_binomial() && (count > size || !is_integer(size)) {
            "an integer size of at least the count"
        } else {
            match *self {
                Self::P | Self::Np | Self::U => return Ok(Sample { count, size }),
                Self::COfSize(None) => *self = if size == 1.0 { Self::C } else { Self::COfSize(Some(size)) },
                Self::C | Self::COfSize(Some(_)) => {}
            }
            if *self == Self::COfSize(Some(size)) || (*self == Self::C && size == 1.0) {
                return Ok(Sample { count, size: 1.0 });
            }
            "one size for all samples of a c chart; the u chart takes sizes that differ"
        };
        Err(Error::InvalidSample { index, count, size, expected })
    }
}

/// The options of a chart of counts. Samples may differ in size.
///
/// The limits are those of the normal approximation, so their false-alarm rate is only roughly the
/// usual one where fewer than about five counts are expected in a sample.
///
/// ```
/// let chart = spc::Attributes::p().fit([(12.0, 400.0), (9.0, 350.0), (15.0, 450.0)])?;
/// assert_eq!(chart.rate(), 0.03);
/// assert_eq!(chart.signals([(13.0, 400.0), (30.0, 380.0)])?[0].index, 1);
/// # Ok::<(), spc::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Attributes {
    kind: ChartKind,
    laney: bool,
    rules: Rules,
    sigmas: f64,
}

impl Attributes {
    /// The fraction of defective items.
    pub fn p() -> Self {
        Self::from_kind(ChartKind::P)
    }

    /// The number of defective items.
    pub fn np() -> Self {
        Self::from_kind(ChartKind::Np)
    }

    /// The number of events in samples of one size, whatever that is. Its rate is the count per sample.
    pub fn c() -> Self {
        Self::from_kind(ChartKind::COfSize(None))
    }

    /// The number of events per unit of exposure.
    pub fn u() -> Self {
        Self::from_kind(ChartKind::U)
    }

    fn from_kind(kind: ChartKind) -> Self {
        Self { kind, laney: false, rules: Rules::LIMITS, sigmas: 3.0 }
    }

    /// Sets whether sigma is scaled by the variation seen between the baseline's samples (Laney's p′
    /// and u′). Without that, very large samples nearly all signal.
    pub fn laney(self, laney: bool) -> Self {
        Self { laney, ..self }
    }

    /// Sets the rules that signal. They see each sample in units of its own standard error.
    pub fn rules(self, rules: Rules) -> Self {
        Self { rules, ..self }
    }

    /// Sets the distance of the limits from the centre line, in standard errors; 3 by default.
    pub fn sigmas(self, sigmas: f64) -> Self {
        Self { sigmas, ..self }
    }

    /// Creates the chart from in-control samples, which fixes its limits.
    ///
    /// # Errors
    /// If a sample is impossible, there is none, nothing was counted or every item was defective, or
    /// an option is out of range.
    pub fn fit(&self, baseline: impl IntoIterator<Item: Into<Sample>>) -> Result<AttributesChart> {
        let (options, samples) = self.read_baseline(baseline)?;
        options.fit_samples(&samples)
    }

    /// Tests `baseline` against its own limits, the textbook's trial limits. Those are too narrow for small counts, so a
    /// sample beyond one signals only if its binomial or Poisson tail is also below the nominal false-alarm rate, and
    /// never for a single event.
    ///
    /// # Errors
    /// As for [`fit`](Self::fit).
    pub fn phase_one(
        &self,
        baseline: impl IntoIterator<Item: Into<Sample>>,
    ) -> Result<PhaseOne<AttributesChart>> {
        let (options, samples) = self.read_baseline(baseline)?;
        let chart = options.fit_samples(&samples)?;
        Ok(PhaseOne { signals: chart.test_baseline(&samples), chart })
    }

    /// Fits the chart to `baseline` without the samples that fail [`phase_one`](Self::phase_one).
    ///
    /// # Errors
    /// As for [`fit`](Self::fit), or if half of the samples are excluded.
    pub fn screen(
        &self,
        baseline: impl IntoIterator<Item: Into<Sample>>,
    ) -> Result<Screening<AttributesChart>> {
        let (options, samples) = self.read_baseline(baseline)?;
        options.screen_samples(samples)
    }

    /// Returns the validated samples, and the options with the sample size of a c chart.
    fn read_baseline(
        mut self,
        baseline: impl IntoIterator<Item: Into<Sample>>,
    ) -> Result<(Self, Vec<Sample>)> {
        let indexed = baseline.into_iter().enumerate();
        let samples = indexed
            .map(|(index, sample)| self.kind.check_sample(sample.into(), index))
            .collect::<Result<_>>()?;
        Ok((self, samples))
    }

    fn screen_samples(&self, mut samples: Vec<Sample>) -> Result<Screening<AttributesChart>> {
        let present_count = samples.iter().filter(|sample| !sample.count.is_nan()).count();
        self.fit_samples(&samples)?;
        let excluded = screen_points(&mut samples, (1, Sample::GAP), present_count, &|samples| {
            let chart = self.rules(Rules::LIMITS).fit_samples(samples).map_err(|error| match error {
                Error::NoSpread => Error::Unsupported {
                    reason: "without its outliers the baseline's counts do not vary: it needs more or larger samples",
                },
                other => other,
            })?;
            Ok(collect_candidates(&chart.test_baseline(samples), &|index| chart.standardise(samples[index])))
        })?;
        Ok(Screening { chart: self.fit_samples(&samples)?, excluded })
    }

    fn fit_samples(&self, samples: &[Sample]) -> Result<AttributesChart> {
        let present = samples.iter().filter(|sample| !sample.count.is_nan());
        check_min_count("samples", 1, present.clone().count())?;
        let (count, size) =
            present.fold((0.0, 0.0), |sum, sample| (sum.0 + sample.count, sum.1 + sample.size));
        let rate = self
            .kind
            .check_rate(check_in_range("the rate", count / check_in_range("the total sample size", size)?)?)
            .map_err(|_| Error::NoSpread)?;
        let mut chart = self.laney(false).known(rate)?;
        if self.laney {
            let scores = chart.standardise_all(samples);
            chart.dispersion = IndividualsEstimate::fit(&scores, Estimator::MovingRange)?.sigma.value;
        }
        Ok(chart)
    }

    /// Creates the chart of a process whose count per item, or per unit of exposure, is known.
    ///
    /// # Errors
    /// If `rate` or an option is out of range, or Laney's correction is on.
    pub fn known(&self, rate: f64) -> Result<AttributesChart> {
        if self.laney {
            return Err(Error::Unsupported { reason: "the Laney correction needs a baseline" });
        }
        let zones = Zones::standardised(self.rules.validate()?, check_sigmas(self.sigmas)?);
        Ok(AttributesChart { model: RateModel::try_from((self.kind, rate))?, dispersion: 1.0, zones })
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(try_from = "(ChartKind, f64)"))]
struct RateModel(ChartKind, f64);

impl TryFrom<(ChartKind, f64)> for RateModel {
    type Error = Error;

    fn try_from((kind, rate): (ChartKind, f64)) -> Result<Self> {
        Ok(Self(kind, kind.check_rate(rate)?))
    }
}

/// A p, np, c or u chart, made by [`Attributes`].
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct AttributesChart {
    model: RateModel,
    #[cfg_attr(feature = "serde", serde(deserialize_with = "crate::serde_checks::deserialize_positive"))]
    dispersion: f64,
    zones: Zones,
}

impl Sealed for AttributesChart {
    type State = ZoneState;
}

impl AttributesChart {
    /// The count per item, or per unit of exposure, in control.
    pub fn rate(&self) -> f64 {
        self.model.1
    }

    /// Laney's factor on sigma; 1 without his correction.
    pub fn dispersion(&self) -> f64 {
        self.dispersion
    }

    /// The centre line and the limits for a sample of `size`, clamped to the range of the statistic. Those of
    /// a c chart do not depend on `size`.
    ///
    /// # Errors
    /// If `size` is not positive.
    pub fn limits(&self, size: f64) -> Result<Limits> {
        let RateModel(kind, rate) = self.model;
        check_positive("size", size)?;
        let size = if kind.is_count() && !kind.is_binomial() { 1.0 } else { size };
        let half_width = self.zones.limits().upper * self.compute_count_sigma(size);
        let divisor = if kind.is_count() { 1.0 } else { size };
        let max_value = if kind.is_binomial() { size / divisor } else { f64::MAX };
        Ok(Limits::from_half_width(rate * (size / divisor), half_width / divisor).clamp_to(0.0, max_value))
    }

    /// What is plotted for each sample: its count (np, c) or its count per size (p, u); NaN for a gap.
    ///
    /// # Errors
    /// If a sample is impossible.
    pub fn statistics(&self, samples: impl IntoIterator<Item: Into<Sample>>) -> Result<Vec<f64>> {
        let to_statistic =
            |Sample { count, size }| if self.model.0.is_count() { count } else { count / size };
        check_samples(self.model.0, samples).map(|sample| sample.map(to_statistic)).collect()
    }

    /// The signals of `samples`, by index and then by rule.
    ///
    /// # Errors
    /// If a sample is impossible.
    pub fn signals(&self, samples: impl IntoIterator<Item: Into<Sample>>) -> Result<Vec<Signal>> {
        let scores = check_samples(self.model.0, samples).map(|sample| Ok(self.standardise(sample?)));
        Ok(self.zones.signals(&scores.collect::<Result<Vec<f64>>>()?))
    }

    /// A monitor that gives the same signals one sample at a time.
    pub fn monitor(&self) -> Monitor<Self> {
        Monitor::new(self.clone())
    }

    pub(crate) fn get_name(&self) -> &'static str {
        match self.model.0 {
            ChartKind::P => "p",
            ChartKind::Np => "np",
            ChartKind::C | ChartKind::COfSize(_) => "c",
            ChartKind::U => "u",
        }
    }

    /// Returns the Phase I signals of `samples`.
    fn test_baseline(&self, samples: &[Sample]) -> Vec<Signal> {
        let alpha = 2.0 * normal_tail(self.zones.limits().upper);
        let mut signals = self.zones.signals(&self.standardise_all(samples));
        signals.retain(|signal| {
            signal.rule != Rule::BeyondLimits || self.compute_tail(samples[signal.index], signal.side) < alpha
        });
        signals
    }

    /// Returns the probability of a count at least as far out on `side` as that of `sample`. It is 1 for a single
    /// event, which must fall in some sample. Overdispersed counts are scaled to their effective size.
    fn compute_tail(&self, Sample { count, size }: Sample, side: Side) -> f64 {
        let (RateModel(kind, rate), weight) = (self.model, self.dispersion.max(1.0).powi(-2));
        // The lower tail of the defective items is the upper tail of the others.
        let (count, odds) = match side {
            Side::Lower if kind.is_binomial() => (size - count, (1.0 - rate) / rate),
            Side::Lower => {
                return chi_squared_tails(2.0 * (weight * count + 1.0), 2.0 * weight * rate * size).1;
            }
            _ => (count, rate / (1.0 - rate)),
        };
        if count < 2.0 {
            1.0
        } else if kind.is_binomial() {
            beta_tails(weight * count, weight * (size - count) + 1.0, odds).0
        } else {
            chi_squared_tails(2.0 * weight * count, 2.0 * weight * rate * size).0
        }
    }

    fn standardise_all(&self, samples: &[Sample]) -> Vec<f64> {
        samples.iter().map(|&sample| self.standardise(sample)).collect()
    }

    #[inline]
    fn compute_count_sigma(&self, size: f64) -> f64 {
        let RateModel(kind, rate) = self.model;
        self.dispersion * (size * rate * if kind.is_binomial() { 1.0 - rate } else { 1.0 }).sqrt()
    }

    #[inline]
    fn standardise(&self, Sample { count, size }: Sample) -> f64 {
        // Adding and subtracting this offset rounds the score to a multiple of 2^-30, so that rounding error
        // cannot move a sample that lies exactly on the centre line or a limit.
        const ROUNDING_OFFSET: f64 = 6_291_456.0;
        let score = (count - self.rate() * size) / self.compute_count_sigma(size);
        (score + ROUNDING_OFFSET) - ROUNDING_OFFSET
    }
}

impl Monitor<AttributesChart> {
    /// Evaluates the next sample.
    ///
    /// # Errors
    /// If the sample is impossible; the monitor is then unchanged.
    pub fn push(&mut self, sample: impl Into<Sample>) -> Result<Signals> {
        let sample = self.chart.model.0.check_sample(sample.into(), self.count)?;
        let point = self.chart.standardise(sample);
        let index = self.advance_index();
        Ok(self.chart.zones.step(&mut self.state, point, index))
    }
}

fn check_samples(
    mut kind: ChartKind,
    samples: impl IntoIterator<Item: Into<Sample>>,
) -> impl Iterator<Item = Result<Sample>> {
    samples.into_iter().enumerate().map(move |(index, sample)| kind.check_sample(sample.into(), index))
}
