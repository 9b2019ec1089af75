//! EWMA and CUSUM charts of subgroup means.

use crate::charts::phase_one::collect_candidates;
use crate::detection::monitor::sealed::Sealed;
use crate::detection::recursive_scan::RecursionState;
use crate::detection::scan::{BUFFER_LENGTH, Detector};
use crate::error::{Result, check_min_count, check_positive};
use crate::estimation::subgroups::{
    Subgroup, SubgroupEstimate, SubgroupSummary, compute_complete_mean, summarise_subgroups,
};
use crate::{
    Chart, Cusum, CusumChart, Ewma, EwmaChart, Monitor, PhaseOne, Reading, Readings, Screening, Signal,
    Signals, Spread, XBar,
};

/// The options of an EWMA or CUSUM chart of subgroup means, from [`Ewma::subgroups`] or [`Cusum::subgroups`].
/// Subgroups may differ in size, and NaN is a gap.
///
/// ```
/// use spc::{Ewma, Spread};
///
/// let baseline = [[9.8, 10.1, 10.2], [10.0, 9.7, 10.1], [10.3, 9.9, 9.9]];
/// let chart = Ewma::new(0.2).subgroups(Spread::Pooled).fit(baseline)?;
/// assert_eq!(chart.signals([[10.2, 10.3, 10.4]; 5])?[0].index, 2);
/// # Ok::<(), spc::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Subgroups<O> {
    options: O,
    spread: Spread,
}

/// An EWMA or CUSUM chart of subgroup means, made by [`Subgroups`]. A subgroup without a reading is a gap.
///
/// The deviation of a mean of `n` readings from the centre is multiplied by `sqrt(n / size)`, where `size` is the
/// baseline's mean subgroup size. One set of limits therefore gives the same false-alarm rate for every `n`.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct SubgroupChart<C> {
    means: C,
    #[cfg_attr(feature = "serde", serde(deserialize_with = "crate::serde_checks::deserialize_positive"))]
    size: f64,
}

impl<C: Chart> Sealed for SubgroupChart<C> {
    type State = C::State;
}

impl<C> SubgroupChart<C> {
    /// The underlying chart of means of [`size`](Self::size) readings, which holds the centre and the limits.
    pub fn means_chart(&self) -> &C {
        &self.means
    }

    /// The subgroup size to which means are scaled.
    pub fn size(&self) -> f64 {
        self.size
    }

    /// Returns the mean of `self.size` readings with the same standard score as a `mean` of `size` readings.
    #[inline]
    fn scale_mean(&self, centre: f64, size: usize, mean: f64) -> f64 {
        let size = size as f64;
        if size == self.size {
            return mean;
        }
        // Otherwise the compiler evaluates the square root for every subgroup, to avoid the branch.
        std::hint::cold_path();
        centre + (mean - centre) * (size / self.size).sqrt()
    }

    /// Calls `consume` with the scaled means of each run of consecutive `subgroups`, and the index of its first.
    fn for_each_run<T: Reading>(
        &self,
        centre: f64,
        mut subgroups: impl Iterator<Item: AsRef<[T]>>,
        consume: &mut dyn FnMut(&[f64], usize),
    ) -> Result<()> {
        let length_hint = subgroups.size_hint().1.unwrap_or(usize::MAX).min(BUFFER_LENGTH - 1);
        let (mut batches, mut first_index) = (vec![[f64::NAN; 4]; length_hint / 4 + 1], 0);
        // No subgroup has this length if the baseline's mean size is not an integer.
        let length = if self.size as usize as f64 == self.size { self.size as usize } else { usize::MAX };
        loop {
            'batches: for offset in 0..batches.len() {
                let index = first_index + 4 * offset;
                // Four subgroups at a time share one validation, so that their sums vectorise.
                let incomplete_batch = 'batch: {
                    let Some(a) = subgroups.next() else { break 'batch [None, None, None] };
                    let Some(b) = subgroups.next() else { break 'batch [Some(a), None, None] };
                    let Some(c) = subgroups.next() else { break 'batch [Some(a), Some(b), None] };
                    let Some(d) = subgroups.next() else { break 'batch [Some(a), Some(b), Some(c)] };
                    let (a, b, c, d) = (a.as_ref(), b.as_ref(), c.as_ref(), d.as_ref());
                    if a.len() == length && b.len() == length && c.len() == length && d.len() == length {
                        let means = [
                            compute_complete_mean(a),
                            compute_complete_mean(b),
                            compute_complete_mean(c),
                            compute_complete_mean(d),
                        ];
                        if ((means[0] + means[2]) + (means[1] + means[3])).abs() < f64::MAX {
                            batches[offset] = means;
                            continue 'batches;
                        }
                    }
                    for (lane, values) in [a, b, c, d].into_iter().enumerate() {
                        batches[offset][lane] = self.compute_point(centre, values, index + lane)?;
                    }
                    continue 'batches;
                };
                let mut count = 0;
                for values in incomplete_batch.iter().flatten() {
                    batches[offset][count] = self.compute_point(centre, values.as_ref(), index + count)?;
                    count += 1;
                }
                consume(&batches.as_flattened()[..4 * offset + count], first_index);
                return Ok(());
            }
            consume(batches.as_flattened(), first_index);
            first_index += 4 * batches.len();
        }
    }

    /// Returns the scaled mean of subgroup `index`, which may have any size and gaps.
    #[inline(never)]
    fn compute_point<T: Reading>(&self, centre: f64, values: &[T], index: usize) -> Result<f64> {
        let Subgroup { size, mean, .. } = Subgroup::new(values, index)?;
        Ok(self.scale_mean(centre, size, mean))
    }
}

macro_rules! subgroup_chart {
    ($builder:ident => $chart:ident, $statistic:ty) => {
        impl $builder {
            /// Charts subgroup means, with sigma estimated from the `spread` within subgroups. Set the other
            /// options first. The estimator is not used.
            pub fn subgroups(self, spread: Spread) -> Subgroups<Self> {
                Subgroups { options: self, spread }
            }
        }

        impl Subgroups<$builder> {
            /// Creates the chart from in-control subgroups, which fixes its limits.
            ///
            /// # Errors
            /// As for [`XBar::fit`], or if an option allows for autocorrelation.
            pub fn fit<T: Reading>(
                &self,
                baseline: impl IntoIterator<Item: AsRef<[T]>>,
            ) -> Result<SubgroupChart<$chart>> {
                self.fit_summaries(&summarise_subgroups(baseline, self.spread)?, false)
            }

            /// Creates the chart for subgroups of `size`, where the centre and the sigma of single readings are known.
            ///
            /// # Errors
            /// If `sigma` or `size` is not positive, an option is out of range, or no limit gives the rate requested.
            pub fn known(&self, centre: f64, sigma: f64, size: usize) -> Result<SubgroupChart<$chart>> {
                check_min_count("readings in a subgroup", 1, size)?;
                let standard_error = check_positive("sigma", sigma)? / (size as f64).sqrt();
                Ok(SubgroupChart { means: self.options.known(centre, standard_error)?, size: size as f64 })
            }

            /// Tests `baseline` against its own Phase I limits, which treat the estimates as known. As in
            /// [`XBar::phase_one`], a subgroup with too wide a spread signals on both sides.
            ///
            /// # Errors
            /// As for [`fit`](Self::fit).
            pub fn phase_one<T: Reading>(
                &self,
                baseline: impl IntoIterator<Item: AsRef<[T]>>,
            ) -> Result<PhaseOne<SubgroupChart<$chart>>> {
                let summaries = summarise_subgroups(baseline, self.spread)?;
                let (PhaseOne { chart, signals }, _) = self.test_summaries(&summaries)?;
                Ok(PhaseOne { chart, signals: self.to_shewhart().add_spread_signals(&summaries, &signals)? })
            }

            /// Fits the chart to `baseline` without the subgroups that signal on it or that [`XBar::screen`] excludes.
            ///
            /// # Errors
            /// As for [`fit`](Self::fit), or if half of the subgroups are excluded.
            pub fn screen<T: Reading>(
                &self,
                baseline: impl IntoIterator<Item: AsRef<[T]>>,
            ) -> Result<Screening<SubgroupChart<$chart>>> {
                self.screen_summaries(summarise_subgroups(baseline, self.spread)?)
            }

            fn to_shewhart(self) -> XBar {
                XBar::new().spread(self.spread).limit(self.options.options.limit.to_shewhart())
            }

            fn fit_summaries(
                &self,
                summaries: &[SubgroupSummary],
                is_phase_one: bool,
            ) -> Result<SubgroupChart<$chart>> {
                self.options.check_memory_weight()?;
                let estimate = SubgroupEstimate::fit(summaries, self.spread)?;
                let size = estimate.reading_count as f64 / estimate.subgroup_count as f64;
                let (mut process, _) =
                    self.options.options.known(estimate.centre, estimate.sigma.value / size.sqrt())?;
                process.count = estimate.reading_count;
                let uncertainty = (!is_phase_one).then(|| estimate.to_uncertainty());
                Ok(SubgroupChart { means: self.options.build((process, uncertainty))?, size })
            }

            /// Also returns the scaled means.
            fn test_summaries(
                &self,
                summaries: &[SubgroupSummary],
            ) -> Result<(PhaseOne<SubgroupChart<$chart>>, Vec<f64>)> {
                let chart = self.fit_summaries(summaries, true)?;
                let centre = chart.means.process().centre;
                let points: Vec<f64> = summaries
                    .iter()
                    .map(|summary| chart.scale_mean(centre, summary.size, summary.mean))
                    .collect();
                Ok((PhaseOne { signals: chart.means.signals(&points), chart }, points))
            }

            fn screen_summaries(
                &self,
                mut summaries: Vec<SubgroupSummary>,
            ) -> Result<Screening<SubgroupChart<$chart>>> {
                let excluded = self.to_shewhart().exclude_subgroups(&mut summaries, &|summaries| {
                    let (PhaseOne { chart, signals }, points) = self.test_summaries(summaries)?;
                    Ok(collect_candidates(&signals, &|index| points[index] - chart.means.process().centre))
                })?;
                Ok(Screening { chart: self.fit_summaries(&summaries, false)?, excluded })
            }
        }

        impl SubgroupChart<$chart> {
            /// The statistic of the [`means_chart`](Self::means_chart) after each subgroup.
            ///
            /// # Errors
            /// If a reading is infinite.
            pub fn statistics<T: Reading>(
                &self,
                subgroups: impl IntoIterator<Item: AsRef<[T]>>,
            ) -> Result<Vec<$statistic>> {
                let (centre, mut points) = (self.means.process().centre, Vec::new());
                self.for_each_run(centre, subgroups.into_iter(), &mut |run, _| {
                    points.extend_from_slice(run)
                })?;
                Ok(self.means.statistics(&points))
            }

            /// The signals of `subgroups`.
            ///
            /// # Errors
            /// If a reading is infinite.
            pub fn signals<T: Reading>(
                &self,
                subgroups: impl IntoIterator<Item: AsRef<[T]>>,
            ) -> Result<Vec<Signal>> {
                let (mut state, mut signals) = (RecursionState::default(), Vec::new());
                self.for_each_run(
                    self.means.process().centre,
                    subgroups.into_iter(),
                    &mut |points, first_index| {
                        self.scan_points(&mut state, points, first_index, &mut signals);
                    },
                )?;
                Ok(signals)
            }

            /// A monitor that gives the same signals one subgroup at a time.
            pub fn monitor(&self) -> Monitor<Self> {
                Monitor::new(self.clone())
            }

            /// Not generic, so that the scan is compiled once.
            #[inline(never)]
            fn scan_points(
                &self,
                state: &mut RecursionState,
                points: &[f64],
                first_index: usize,
                signals: &mut Vec<Signal>,
            ) {
                self.means.detector.scan(state, points, first_index, signals);
            }
        }

        impl Monitor<SubgroupChart<$chart>> {
            /// Evaluates the next subgroup.
            ///
            /// # Errors
            /// If a reading is infinite; the monitor is then unchanged.
            pub fn push<M>(&mut self, subgroup: &(impl Readings<M> + ?Sized)) -> Result<Signals> {
                let centre = self.chart.means.process().centre;
                let point = self.chart.compute_point(centre, &subgroup.to_f64_slice(), self.count)?;
                let index = self.advance_index();
                Ok(self.chart.means.step(&mut self.state, point, index))
            }
        }
    };
}
subgroup_chart!(Ewma => EwmaChart, f64);
subgroup_chart!(Cusum => CusumChart, [f64; 2]);
