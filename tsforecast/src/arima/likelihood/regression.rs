//! The regression part of an ARIMA model: its constant and regressors.

use crate::arima::likelihood::design_matrix::DesignMatrix;
use crate::arima::likelihood::gaps::ImputedRows;
use crate::arima::model::normalisation::Normalisation;
use crate::arima::model::observations::Observations;
use crate::arima::model::order::Order;
use crate::error::{Error, Result, require_observations};
use crate::numeric::least_squares::QrFactor;
use crate::numeric::linear_algebra::dot;
use crate::numeric::scale::ROUNDING_ERROR;

/// A least-squares fit to the differenced series. Its design matrix holds orthonormal regressors and the
/// residuals, so that the generalised least-squares step is a small, well-conditioned correction.
#[derive(Clone, Debug)]
pub(crate) struct Regression {
    pub normalisation: Normalisation,
    pub design: DesignMatrix,
    /// The optimiser's copy of `design`, with the residuals scaled to unit norm and rounded to seven digits.
    /// It is bit-identical after a change of unit or origin, so rounding cannot lead the optimiser to another
    /// local maximum.
    pub canonical: DesignMatrix,
    factor: QrFactor,
    coefficients: Vec<f64>,
}

impl Regression {
    pub fn new(
        observations: &Observations,
        normalisation: Normalisation,
        differencing: Vec<f64>,
    ) -> Result<Self> {
        let terms = normalisation.terms();
        let (mut design, factor) = factorise_design(observations, &normalisation, differencing)?;
        if let Some(column) = (0..terms).find(|&column| factor.is_dependent(column)) {
            let retained_index = column.saturating_sub(usize::from(normalisation.trend_degree.is_some()));
            let index = normalisation.retained_regressors().nth(retained_index).map_or(0, |(index, _)| index);
            return Err(Error::CollinearRegressor { index });
        }
        let coefficients = factor.regress(terms, terms);
        if terms > 0 {
            for row in design.rows.chunks_exact_mut(terms + 1) {
                row[terms] -= dot(&coefficients, row);
                factor.solve_transposed(&mut row[..terms]);
            }
        }
        let canonical = canonicalise_residuals(&design, factor.at(terms, terms));
        Ok(Self { normalisation, design, canonical, factor, coefficients })
    }

    /// Returns the residual sum of squares, which is zero if the regression fits the series to rounding.
    pub fn sum_of_squares(&self) -> f64 {
        let series = self.normalisation.terms();
        self.factor.residual_product(series, series, series)
    }

    /// Converts `correction` from the orthonormal regressors to the normalised regressors.
    pub fn undo_orthonormalisation(&self, correction: &mut [f64]) {
        self.factor.solve(correction);
    }

    /// Returns the least-squares coefficients plus a `correction` on the orthonormal regressors.
    pub fn apply_correction(&self, mut correction: Vec<f64>) -> Vec<f64> {
        self.undo_orthonormalisation(&mut correction);
        correction.iter_mut().zip(&self.coefficients).for_each(|(value, base)| *value += base);
        correction
    }
}

/// Marks as dropped each regressor that, after the differences of `order`, is a linear combination of the
/// constant and the earlier regressors.
pub(crate) fn drop_collinear_regressors(
    observations: &mut Observations,
    order: Order,
    constant: bool,
) -> Result<()> {
    if observations.regressor_count == 0 {
        return Ok(());
    }
    let normalisation = Normalisation::new(observations, order, constant);
    let (design, factor) = factorise_design(observations, &normalisation, order.differencing())?;
    // With fewer rows than columns, independent regressors would also be dependent.
    let differencing_degree = design.differencing.len();
    require_observations(
        normalisation.terms() + differencing_degree,
        design.observation_count + differencing_degree,
    )?;
    for (column, (index, _)) in (usize::from(constant)..).zip(normalisation.retained_regressors()) {
        if factor.is_dependent(column) {
            observations.dropped.push(index);
        }
    }
    Ok(())
}

/// Returns the design matrix, and the QR factor of its differenced columns.
fn factorise_design(
    observations: &Observations,
    normalisation: &Normalisation,
    differencing: Vec<f64>,
) -> Result<(DesignMatrix, QrFactor)> {
    let rounding_error = ROUNDING_ERROR * (1.0 + differencing.iter().map(|weight| weight.abs()).sum::<f64>());
    let design =
        DesignMatrix::new(&normalisation.build_rows(observations), normalisation.terms() + 1, differencing)?;
    let factor =
        QrFactor::from_column_major(&design.differenced_columns(), design.observation_count, rounding_error);
    Ok((design, factor))
}

fn canonicalise_residuals(design: &DesignMatrix, norm: f64) -> DesignMatrix {
    /// Adding and subtracting this constant rounds a much smaller number to an integer.
    const SHIFT: f64 = 1.5 * (1_u64 << 52) as f64;
    let levels = f64::from(1 << 24) * (design.observation_count as f64).sqrt();
    let (to_levels, from_levels) = (if norm > 0.0 { levels / norm } else { 0.0 }, levels.recip());
    let mut canonical = design.clone();
    for row in canonical.rows.chunks_exact_mut(design.width) {
        row[design.width - 1] = (row[design.width - 1] * to_levels + SHIFT - SHIFT) * from_levels;
    }
    canonical.imputed = ImputedRows::new(&canonical);
    canonical
}
