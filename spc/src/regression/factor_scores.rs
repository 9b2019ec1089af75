//! Estimation of factor scores from the observed variables.

use nalgebra::{SMatrix, SVector};

use crate::error::{Result, check_in_range, check_length, check_no_infinity};
use crate::numeric::{add_scaled, with_simd};
use crate::{Loading, MAX_FACTORS};

/// A factor is not identified if less than this fraction of its information is independent of the earlier
/// factors.
const MIN_UNIQUE_FRACTION: f64 = 1e-10;

type Vector = SVector<f64, MAX_FACTORS>;
type Matrix = SMatrix<f64, MAX_FACTORS, MAX_FACTORS>;

/// Weighted least squares onto the factors, from one set of variables. Made by [`FactorModel::projection`](crate::FactorModel::projection).
#[derive(Clone, Debug)]
pub struct Projection {
    count: usize,
    is_identified: bool,
    is_observed: Vec<bool>,
    variables: Vec<Variable>,
    freedoms: Vec<f64>,
}

/// All zero for a variable that is not observed.
#[derive(Clone, Debug)]
struct Variable {
    mix: Vector,
    noise: f64,
    /// The coefficient of the variable in each score.
    weights: Vector,
    /// The inner product of two of these is an entry of the hat matrix.
    basis: Vector,
}

impl Projection {
    pub(crate) fn new(count: usize, loadings: &[Loading], is_observed: Vec<bool>) -> Self {
        let loadings = || {
            let all = loadings.iter().zip(&is_observed);
            all.map(|(variable, &is_observed)| {
                (Vector::from(variable.mix) * f64::from(is_observed), variable.noise)
            })
        };
        let mut normal: Matrix =
            loadings().map(|(mix, noise)| (mix / noise) * (mix / noise).transpose()).sum();
        let information = normal.diagonal();
        normal.set_diagonal(&information.map(|entry| if entry > 0.0 { entry * (1.0 + 1e-12) } else { 1.0 }));
        let inverse_factor =
            normal.cholesky().and_then(|factor| factor.l().solve_lower_triangular(&Matrix::identity()));
        let inverse_factor = inverse_factor.unwrap_or_else(Matrix::zeros);
        let is_distinct = |factor: usize| {
            (0.5..MIN_UNIQUE_FRACTION.recip())
                .contains(&(information[factor] * inverse_factor[(factor, factor)].powi(2)))
        };
        let is_identified = is_observed.iter().filter(|&&is_observed| is_observed).count() > count
            && (0..count).all(is_distinct);
        let variable = |(mix, noise): (Vector, f64)| {
            let basis = inverse_factor * (mix / noise);
            Variable { mix, noise, weights: inverse_factor.tr_mul(&basis) / noise, basis }
        };
        let variables: Vec<Variable> = loadings().map(variable).collect();
        let freedoms =
            variables.iter().map(|variable| (1.0 - variable.basis.norm_squared()).max(1e-9)).collect();
        Self { count, is_identified, is_observed, variables, freedoms }
    }

    /// For each variable, whether it is observed.
    pub fn is_observed(&self) -> &[bool] {
        &self.is_observed
    }

    /// For each variable, the fraction of its noise or of a change in it that stays in its own residual: 1 less its
    /// leverage, and at least 10⁻⁹.
    pub fn freedoms(&self) -> &[f64] {
        &self.freedoms
    }

    /// The fraction of a change in one variable that the fit passes on to another, each in units of its noise: an entry
    /// of the hat matrix. It is 0 unless both are observed.
    pub fn leak(&self, from: usize, to: usize) -> f64 {
        self.variables
            .get(from)
            .zip(self.variables.get(to))
            .map_or(0.0, |(from, to)| from.basis.dot(&to.basis))
    }

    /// The factors in one row of deviations, in which NaN is a gap. They are NaN unless more variables remain than
    /// there are factors, and those tell the factors apart. Past the model's count they are 0.
    ///
    /// # Errors
    /// If there is not one value for each variable, or one is infinite or too large.
    pub fn scores(&self, row: &[f64]) -> Result<[f64; MAX_FACTORS]> {
        check_length("values in the row", self.variables.len(), row.len())?;
        let (mut sums, mut gaps) = (Vector::zeros(), Vec::new());
        for (index, variable) in self.iterate_observed() {
            if row[index].is_nan() {
                gaps.push(index);
            } else {
                sums += variable.weights * row[index];
            }
        }
        check_in_range("the sum of the factor scores", sums.sum())
            .or_else(|error| check_no_infinity("value", row).and(Err(error)))?;
        if !self.is_identified || self.iterate_observed().count() - gaps.len() <= self.count {
            return Ok(std::array::from_fn(|factor| if factor < self.count { f64::NAN } else { 0.0 }));
        }
        match self.correct_for_gaps(sums, &gaps) {
            Some(scores) => Ok(scores.into()),
            None => {
                let loading =
                    |variable: &Variable| Loading { mix: variable.mix.into(), noise: variable.noise };
                let is_observed = self
                    .is_observed
                    .iter()
                    .zip(row)
                    .map(|(&was_observed, value)| was_observed && !value.is_nan());
                Self::new(
                    self.count,
                    &self.variables.iter().map(loading).collect::<Vec<_>>(),
                    is_observed.collect(),
                )
                .scores(row)
            }
        }
    }

    /// [`scores`](Self::scores) for a column of each variable, into a column for each factor. Tells whether an
    /// observed variable has a gap.
    ///
    /// # Errors
    /// If there is not one column for each variable, their lengths differ, or a value is infinite or too large.
    pub fn scores_of_columns<C: AsRef<[f64]>>(
        &self,
        columns: &[C],
        scores: &mut Vec<Vec<f64>>,
    ) -> Result<bool> {
        self.score_slices(&columns.iter().map(AsRef::as_ref).collect::<Vec<_>>(), scores)
    }

    /// Not generic, so that the SIMD code is compiled once and not in each caller's crate.
    fn score_slices(&self, columns: &[&[f64]], scores: &mut Vec<Vec<f64>>) -> Result<bool> {
        check_length("columns", self.variables.len(), columns.len())?;
        let row_count = columns.first().map_or(0, |column| column.len());
        columns
            .iter()
            .try_for_each(|column| check_length("values in each column", row_count, column.len()))?;
        let start = if self.is_identified { 0.0 } else { f64::NAN };
        scores.resize(self.count, Vec::new());
        let mut is_complete = true;
        for (factor, column) in scores.iter_mut().enumerate() {
            column.clear();
            column.resize(row_count, start);
            is_complete &= with_simd(
                #[inline(always)]
                || {
                    for (index, variable) in self.iterate_observed() {
                        add_scaled(column, variable.weights[factor], columns[index]);
                    }
                    column.iter().fold(true, |all, score| all & score.is_finite())
                },
            );
        }
        let (mut row, mut has_gaps) = (Vec::new(), false);
        for row_index in 0..if is_complete { 0 } else { row_count } {
            if scores.iter().any(|column| !column[row_index].is_finite()) {
                row.clear();
                row.extend(columns.iter().map(|column| column[row_index]));
                has_gaps |= self.iterate_observed().any(|(index, _)| row[index].is_nan());
                scores
                    .iter_mut()
                    .zip(self.scores(&row)?)
                    .for_each(|(column, score)| column[row_index] = score);
            }
        }
        Ok(has_gaps)
    }

    #[inline(always)]
    fn iterate_observed(&self) -> impl Iterator<Item = (usize, &Variable)> {
        self.variables.iter().enumerate().filter(|(index, _)| self.is_observed[*index])
    }

    /// Corrects `sums`, computed with each gap as zero, to the scores that impute the `gaps`. Returns `None`
    /// if the gaps hold nearly all the information about some factor.
    fn correct_for_gaps(&self, sums: Vector, gaps: &[usize]) -> Option<Vector> {
        const MIN_DETERMINANT: f64 = 1e-6;
        if gaps.is_empty() {
            return Some(sums);
        }
        let missing = gaps.iter().map(|&index| &self.variables[index]);
        let system = missing.fold(Matrix::identity(), |system, variable| {
            system - variable.weights * variable.mix.transpose()
        });
        if self.count == 1 {
            return (system[0] > MIN_DETERMINANT).then(|| sums / system[0]);
        }
        let system = system.lu();
        system.solve(&sums).filter(|_| system.determinant() > MIN_DETERMINANT)
    }
}
