//! The methods that the options of the individuals, EWMA and CUSUM charts share.

/// Implements the shared setters, `fit`, `known`, `phase_one` and `screen` for a builder with the field `options` and
/// the methods `check_memory_weight`, `build` and `build_phase_one`.
macro_rules! baseline_options {
    ($builder:ident => $chart:ident) => {
        impl $builder {
            /// Sets the distance of the limits from the centre, or the false-alarm rate that they must give.
            pub fn limit(mut self, limit: $crate::Limit) -> Self {
                self.options.limit = limit;
                self
            }

            /// Sets how the centre and sigma are estimated. The default is the textbook's moving range
            /// under [`Limit::Sigmas`](crate::Limit::Sigmas), and otherwise the standard deviation.
            pub fn estimator(mut self, estimator: $crate::Estimator) -> Self {
                self.options.estimator = Some(estimator);
                self
            }

            /// Sets what is done about autocorrelation.
            pub fn autocorrelation(mut self, autocorrelation: $crate::Autocorrelation) -> Self {
                self.options.autocorrelation = autocorrelation;
                self
            }

            /// Creates the chart from in-control readings, which fixes its limits. NaN is a gap.
            ///
            /// # Errors
            /// If the baseline is too short, constant or has an infinite reading, if an option is out
            /// of range, or if no limit gives the false-alarm rate requested.
            pub fn fit<M>(&self, baseline: &(impl $crate::Readings<M> + ?Sized)) -> $crate::Result<$chart> {
                self.build(self.options.fit(&baseline.to_f64_slice(), self.check_memory_weight()?)?)
            }

            /// Creates the chart of independent readings whose centre and sigma are known.
            ///
            /// # Errors
            /// If `sigma` is not positive, an option is out of range, or no limit gives the
            /// false-alarm rate requested.
            pub fn known(&self, centre: f64, sigma: f64) -> $crate::Result<$chart> {
                self.check_memory_weight()?;
                self.build(self.options.known(centre, sigma)?)
            }

            /// Tests `baseline` against its own Phase I limits. They treat the estimates as known, except on an
            /// individuals chart from the standard deviation without run rules, whose limits are exact.
            ///
            /// # Errors
            /// As for [`fit`](Self::fit).
            pub fn phase_one<M>(
                &self,
                baseline: &(impl $crate::Readings<M> + ?Sized),
            ) -> $crate::Result<$crate::PhaseOne<$chart>> {
                self.test_baseline(&baseline.to_f64_slice())
            }

            /// Fits the chart to `baseline` without its out-of-control readings. An EWMA or CUSUM chart also
            /// excludes the outliers of an individuals chart, which would otherwise inflate sigma.
            ///
            /// # Errors
            /// As for [`fit`](Self::fit), or if half of the readings are excluded.
            pub fn screen<M>(
                &self,
                baseline: &(impl $crate::Readings<M> + ?Sized),
            ) -> $crate::Result<$crate::Screening<$chart>> {
                self.screen_readings(baseline.to_f64_slice().into_owned())
            }

            fn test_baseline(&self, values: &[f64]) -> $crate::Result<$crate::PhaseOne<$chart>> {
                let chart = self.build_phase_one(self.options.fit(values, self.check_memory_weight()?)?.0)?;
                Ok($crate::PhaseOne { signals: chart.signals(values), chart })
            }

            pub(crate) fn find_candidates(
                &self,
                values: &[f64],
            ) -> $crate::Result<Vec<$crate::charts::phase_one::Candidate>> {
                let $crate::PhaseOne { chart, signals } = self.test_baseline(values)?;
                Ok($crate::charts::phase_one::collect_candidates(&signals, &|index| {
                    let previous = index.checked_sub(1).map_or(f64::NAN, |previous| values[previous]);
                    chart.process.compute_point(values[index], previous) - chart.process.centre
                }))
            }

            fn screen_readings(&self, mut values: Vec<f64>) -> $crate::Result<$crate::Screening<$chart>> {
                let has_memory = self.check_memory_weight()? > 0.0;
                let shewhart = $crate::Individuals::for_screening(self.options, has_memory);
                let present_count = $crate::numeric::kernels::count_present(&values);
                let find_candidates = |values: &[f64]| match shewhart.find_outliers(values)? {
                    outliers if outliers.is_empty() && has_memory => self.find_candidates(values),
                    outliers => Ok(outliers),
                };
                let excluded = $crate::charts::phase_one::screen_points(
                    &mut values,
                    (1, f64::NAN),
                    present_count,
                    &find_candidates,
                )?;
                Ok($crate::Screening { chart: self.fit(&values)?, excluded })
            }
        }
    };
}
pub(crate) use baseline_options;
