//! Automatic order selection.

pub(crate) mod differencing;
pub(crate) mod options;
pub(crate) mod result;
mod search;

use crate::arima::auto::options::AutoArima;
use crate::arima::auto::result::Search;
use crate::arima::estimation::Estimator;
use crate::arima::fit::{ArimaFit, fit_each_series};
use crate::arima::model::observations::Observations;
use crate::error::Result;
use crate::sample::{AcceptsRegressors, Sample, to_f64};

impl AutoArima {
    /// Fits the best order to `y`, in which NaN is a gap.
    ///
    /// # Errors
    /// If a value is infinite, if there are too few observations for the requested differences or hold-out,
    /// or if an option exceeds the [limits](crate#conventions-and-limits).
    pub fn fit<T: Sample>(&self, y: &[T]) -> Result<ArimaFit> {
        self.fit_with::<T, f64>(y, &[], 0)
    }

    /// Fits a regression with ARIMA errors. `regressors` is row-major, with `columns` values for each of `y`.
    /// A row with a NaN is a gap. A collinear regressor is [dropped](ArimaFit::dropped_regressors).
    ///
    /// # Errors
    /// As for [`fit`](Self::fit), and if the regressors have the wrong length or an infinite value.
    pub fn fit_with<T: Sample + AcceptsRegressors<U>, U: Sample>(
        &self,
        y: &[T],
        regressors: &[U],
        columns: usize,
    ) -> Result<ArimaFit> {
        Ok(self.search_with(y, regressors, columns)?.best)
    }

    /// Fits each of many series, in parallel with the `rayon` feature.
    pub fn fit_each<Y: AsRef<[T]> + Sync, T: Sample>(&self, series: &[Y]) -> Vec<Result<ArimaFit>> {
        fit_each_series(&series.iter().map(|y| to_f64(y.as_ref())).collect::<Vec<_>>(), &|y| self.fit(y))
    }

    /// As [`fit`](Self::fit), and also returns every candidate tried.
    ///
    /// # Errors
    /// As for [`fit`](Self::fit).
    pub fn search<T: Sample>(&self, y: &[T]) -> Result<Search> {
        self.search_with::<T, f64>(y, &[], 0)
    }

    /// As [`fit_with`](Self::fit_with), and also returns every candidate tried.
    ///
    /// # Errors
    /// As for [`fit_with`](Self::fit_with).
    pub fn search_with<T: Sample + AcceptsRegressors<U>, U: Sample>(
        &self,
        y: &[T],
        regressors: &[U],
        columns: usize,
    ) -> Result<Search> {
        self.search_f64(&to_f64(y), &to_f64(regressors), columns)
    }

    fn search_f64(&self, y: &[f64], regressors: &[f64], columns: usize) -> Result<Search> {
        let observations = Observations::new(y, regressors, columns)?;
        Estimator::with_thread_local(search::MAX_CANDIDATE_ITERATIONS, |estimator| {
            search::search_orders(self, observations, estimator)
        })
    }
}
