//! The regressors and the series, in the layout that the filters read.

use std::borrow::Cow;
use std::ops::Range;

use crate::arima::likelihood::gaps::ImputedRows;
use crate::arima::likelihood::kalman::Kalman;
use crate::error::{Error, Result, require_observations};
use crate::numeric::lag_polynomial::apply_lag_polynomial;
use crate::numeric::scale::{count_observed, extract_column};

/// An observation that initialises the diffuse state, and so is excluded from the likelihood.
#[derive(Clone, Debug)]
pub(crate) struct DiffuseStep {
    pub row: usize,
    pub gain: Vec<f64>,
    /// The coefficient of the infinite part of its prediction variance.
    pub variance: f64,
}

#[derive(Clone, Debug)]
pub(crate) struct DesignMatrix {
    /// Row-major, with the series in the last column: differenced if it has no interior gap, otherwise
    /// undifferenced.
    pub rows: Vec<f64>,
    pub width: usize,
    pub differencing: Vec<f64>,
    /// `None` if there is no gap between the first and last observation.
    pub diffuse_steps: Option<Vec<DiffuseStep>>,
    /// A form of `rows` with gaps whose likelihood is faster to evaluate. Only the optimiser's copy has one.
    pub imputed: Option<ImputedRows>,
    /// The index range of the input from the first to the last observation.
    pub span: Range<usize>,
    /// The number of observations minus the degree of `differencing`.
    pub observation_count: usize,
}

impl DesignMatrix {
    pub fn new(levels: &[f64], width: usize, differencing: Vec<f64>) -> Result<Self> {
        let observed = || levels.chunks_exact(width).map(|row| !row[width - 1].is_nan());
        // Only the series can hold a NaN.
        let observed_count = levels.len() / width - (levels.len() - count_observed(levels));
        let differencing_degree = differencing.len();
        require_observations(differencing_degree + 1, observed_count)?;
        let first = observed().position(|is_observed| is_observed).unwrap_or(0);
        let span = first..observed().rposition(|is_observed| is_observed).unwrap_or(0) + 1;
        let levels = &levels[span.start * width..span.end * width];
        let (rows, diffuse_steps) = if observed_count == span.len() {
            (apply_lag_polynomial(levels, width, &differencing), None)
        } else {
            (levels.to_vec(), Some(find_diffuse_steps(levels, width, &differencing)?))
        };
        Ok(Self {
            rows,
            width,
            differencing,
            diffuse_steps,
            imputed: None,
            span,
            observation_count: observed_count - differencing_degree,
        })
    }

    /// Returns the number of gaps between the first and last observation.
    pub fn gap_count(&self) -> usize {
        self.span.len() - self.differencing.len() - self.observation_count
    }

    /// Whether over 5% of the rows are gaps. Fewer leave the shape of the likelihood as it is without them.
    pub fn has_many_gaps(&self) -> bool {
        20 * self.gap_count() > self.observation_count + self.gap_count()
    }

    /// Returns each row with its diffuse gain, if it is a diffuse step.
    pub fn rows_with_gains(&self) -> impl Iterator<Item = (&[f64], Option<&[f64]>)> {
        let mut diffuse_steps = self.diffuse_steps.iter().flatten().peekable();
        self.rows.chunks_exact(self.width).enumerate().map(move |(index, row)| {
            (
                row,
                diffuse_steps
                    .next_if(|diffuse_step| diffuse_step.row == index)
                    .map(|diffuse_step| &diffuse_step.gain[..]),
            )
        })
    }

    /// Returns the differenced series, with a few gaps imputed and many omitted.
    pub fn differenced_series(&self) -> Cow<'_, [f64]> {
        let rows = match &self.imputed {
            _ if self.diffuse_steps.is_none() => &self.rows,
            Some(imputed) if !self.has_many_gaps() => &imputed.rows,
            _ => {
                return self
                    .differenced_columns()
                    .split_off((self.width - 1) * self.observation_count)
                    .into();
            }
        };
        if self.width == 1 {
            Cow::Borrowed(rows)
        } else {
            extract_column(rows, self.width, self.width - 1).into()
        }
    }

    /// Returns the differenced columns, column-major. A difference across a gap is scaled to unit variance.
    pub fn differenced_columns(&self) -> Vec<f64> {
        let mut columns = Vec::with_capacity(self.observation_count * self.width);
        if self.diffuse_steps.is_none() {
            for column in 0..self.width {
                columns.extend((0..self.observation_count).map(|row| self.rows[row * self.width + column]));
            }
            return columns;
        }
        columns.resize(self.observation_count * self.width, 0.0);
        let mut filter = Kalman::for_white_noise(&self.differencing, self.width);
        let mut output_row = 0;
        for (row, gain) in self.rows_with_gains() {
            let std_dev = filter.variance().sqrt();
            filter.step(row, gain);
            if gain.is_none() && !row[self.width - 1].is_nan() {
                for (column, error) in filter.errors.iter().enumerate() {
                    columns[column * self.observation_count + output_row] = error / std_dev;
                }
                output_row += 1;
            }
        }
        columns
    }
}

/// Computes Durbin and Koopman's exact diffuse initialisation, which depends on the positions of the gaps but
/// not on the coefficients.
fn find_diffuse_steps(levels: &[f64], width: usize, differencing: &[f64]) -> Result<Vec<DiffuseStep>> {
    let mut filter = Kalman::for_diffuse_start(differencing);
    let mut diffuse_steps = Vec::new();
    for (row, values) in levels.chunks_exact(width).enumerate() {
        if diffuse_steps.len() == differencing.len() {
            break;
        }
        let variance = filter.variance();
        if !values[width - 1].is_nan() && variance > 1e-9 * filter.total_variance() {
            let gain = filter.covariances(differencing.len()).iter().map(|value| value / variance).collect();
            diffuse_steps.push(DiffuseStep { row, gain, variance });
            filter.step(&[0.0], None);
        } else {
            filter.step(&[f64::NAN], None);
        }
    }
    if diffuse_steps.len() == differencing.len() { Ok(diffuse_steps) } else { Err(Error::UnobservedSeason) }
}
