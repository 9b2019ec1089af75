//! Gauge repeatability and reproducibility, by a crossed random-effects analysis of variance.

use crate::error::{
    Error, Result, check_in_range, check_length, check_min_count, check_no_infinity, check_positive, require,
};
use crate::{Distribution, Readings};

/// The options of a crossed gauge R&R study, in which every operator measures every part equally often.
///
/// ```
/// // Three parts, each measured twice by each of two operators.
/// let readings = [
///     10.1, 10.2, 10.3, 10.2,
///     12.0, 12.1, 12.2, 12.2,
///     14.9, 15.0, 15.1, 15.0,
/// ];
/// let study = spc::GaugeStudy::new(3, 2).tolerance(8.0).fit(&readings)?;
/// assert!(study.study_variation < 0.1 && study.distinct_categories >= 5);
/// # Ok::<(), spc::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct GaugeStudy {
    part_count: usize,
    operator_count: usize,
    tolerance: Option<f64>,
    pooling_alpha: f64,
}

/// One source of variation in an analysis of variance.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct AnovaTerm {
    /// The degrees of freedom.
    pub df: usize,
    /// The sum of squares.
    pub sum_of_squares: f64,
    /// The p-value of its F test; `None` for the error term, or if the test has no degrees of freedom or no divisor.
    pub p_value: Option<f64>,
    /// Its variance component. A negative estimate, and that of a pooled interaction, is 0.
    pub variance: f64,
}

/// The result of a [`GaugeStudy`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct GaugeAnalysis {
    /// The differences between parts.
    pub part: AnovaTerm,
    /// The differences between operators.
    pub operator: AnovaTerm,
    /// The interaction of parts and operators, as tested before any pooling.
    pub interaction: AnovaTerm,
    /// The error term, which includes the interaction if that is pooled.
    pub repeatability: AnovaTerm,
    /// Whether the interaction is pooled with the error term.
    pub is_interaction_pooled: bool,
    /// The variance due to operators and the interaction.
    pub reproducibility_variance: f64,
    /// The variance of the measurement system: repeatability plus reproducibility.
    pub gauge_variance: f64,
    /// The variance of the measurement system plus that of the parts.
    pub total_variance: f64,
    /// The gauge's standard deviation as a fraction of the total one. Below 0.1 is usually accepted.
    pub study_variation: f64,
    /// Six standard deviations of the gauge as a fraction of the tolerance, if that is set.
    pub precision_to_tolerance: Option<f64>,
    /// The floor of √2 times the parts' standard deviation over the gauge's, and at least 1.
    pub distinct_categories: usize,
}

impl GaugeStudy {
    /// For at least two parts and at least one operator.
    pub fn new(part_count: usize, operator_count: usize) -> Self {
        Self { part_count, operator_count, tolerance: None, pooling_alpha: 0.05 }
    }

    /// Sets the width of the specification.
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance: Some(tolerance), ..self }
    }

    /// Sets the p-value above which the interaction is pooled with repeatability: 0.05 by default, and 1 for never.
    pub fn pooling_alpha(self, pooling_alpha: f64) -> Self {
        Self { pooling_alpha, ..self }
    }

    /// Analyses `readings`, ordered by part, then by operator, then by replicate.
    ///
    /// # Errors
    /// If a reading is not finite, the design is not balanced or has fewer than two replicates, the replicates never
    /// differ, or an option is out of range.
    pub fn fit<M>(&self, readings: &(impl Readings<M> + ?Sized)) -> Result<GaugeAnalysis> {
        self.analyse(&readings.to_f64_slice())
    }

    /// Validates the options and the layout of `reading_count` readings, and returns the number of replicates.
    fn check_design(&self, reading_count: usize) -> Result<usize> {
        check_min_count("parts", 2, self.part_count)?;
        check_min_count("operators", 1, self.operator_count)?;
        let alpha = self.pooling_alpha;
        require((0.0..=1.0).contains(&alpha), "pooling_alpha", alpha, "a number from 0 to 1")?;
        self.tolerance.map(|tolerance| check_positive("tolerance", tolerance)).transpose()?;
        let cell_count = self.part_count.saturating_mul(self.operator_count);
        check_min_count("replicates for each part and operator", 2, reading_count / cell_count)?;
        check_length(
            "readings in a balanced study",
            reading_count.next_multiple_of(cell_count),
            reading_count,
        )?;
        Ok(reading_count / cell_count)
    }

    /// Returns the sums of squares of parts, operators, their interaction and the error.
    fn compute_sums_of_squares(&self, readings: &[f64], replicate_count: usize) -> [f64; 4] {
        let [parts, operators, replicates] =
            [self.part_count, self.operator_count, replicate_count].map(|count| count as f64);
        let mut error_squares = 0.0;
        let compute_cell_mean = |cell: &[f64]| {
            let offset = cell.iter().map(|value| value - cell[0]).sum::<f64>() / replicates;
            error_squares += cell.iter().map(|value| (value - cell[0] - offset).powi(2)).sum::<f64>();
            cell[0] - readings[0] + offset
        };
        let cell_means: Vec<f64> = readings.chunks(replicate_count).map(compute_cell_mean).collect();
        let mut operator_means = vec![0.0; self.operator_count];
        for part in cell_means.chunks(self.operator_count) {
            crate::numeric::add_scaled(&mut operator_means, parts.recip(), part);
        }
        let grand_mean = operator_means.iter().sum::<f64>() / operators;
        let (mut part_squares, mut interaction_squares) = (0.0, 0.0);
        for part in cell_means.chunks(self.operator_count) {
            let effect = part.iter().sum::<f64>() / operators - grand_mean;
            part_squares += effect * effect;
            interaction_squares += part
                .iter()
                .zip(&operator_means)
                .map(|(cell, mean)| (cell - mean - effect).powi(2))
                .sum::<f64>();
        }
        let operator_squares: f64 = operator_means.iter().map(|mean| (mean - grand_mean).powi(2)).sum();
        [
            part_squares * operators * replicates,
            operator_squares * parts * replicates,
            if self.operator_count > 1 { interaction_squares * replicates } else { 0.0 },
            error_squares,
        ]
    }

    fn analyse(&self, readings: &[f64]) -> Result<GaugeAnalysis> {
        let replicate_count = self.check_design(readings.len())?;
        let squares = self.compute_sums_of_squares(readings, replicate_count);
        if let Err(overflow) = check_in_range("the total sum of squares", squares.iter().sum()) {
            check_no_infinity("value", readings)?;
            let expected = "a number, since a balanced study has no gaps";
            let gap = readings.iter().position(|value| value.is_nan());
            return Err(gap.map_or(overflow, |index| Error::InvalidReading {
                index,
                value: f64::NAN,
                expected,
            }));
        }
        let [part_squares, operator_squares, interaction_squares, error_squares] = squares;
        let total_squares: f64 = squares.iter().sum();
        let rounding_squares = f64::EPSILON.powi(2) * total_squares
            + readings.len() as f64 * (f64::EPSILON * readings[0]).powi(2);
        (error_squares >= rounding_squares.max(f64::MIN_POSITIVE)).ok_or(Error::Unsupported {
            reason: "the replicates never differ: the gauge's resolution is too coarse to estimate repeatability",
        })?;

        let (part_df, operator_df) = (self.part_count - 1, self.operator_count - 1);
        let error_df = readings.len() - readings.len() / replicate_count;
        let mut repeatability = create_error_term(error_df, error_squares);
        let mut interaction =
            test_term(part_df * operator_df, interaction_squares, replicate_count, &repeatability)?;
        let is_interaction_pooled = interaction.p_value.is_none_or(|p_value| p_value > self.pooling_alpha);
        let divisor = if is_interaction_pooled {
            interaction.variance = 0.0;
            repeatability = create_error_term(error_df + interaction.df, error_squares + interaction_squares);
            repeatability
        } else {
            interaction
        };
        let part = test_term(part_df, part_squares, self.operator_count * replicate_count, &divisor)?;
        let operator = test_term(operator_df, operator_squares, self.part_count * replicate_count, &divisor)?;

        let reproducibility_variance = operator.variance + interaction.variance;
        let gauge_variance = repeatability.variance + reproducibility_variance;
        let total_variance = gauge_variance + part.variance;
        Ok(GaugeAnalysis {
            part,
            operator,
            interaction,
            repeatability,
            is_interaction_pooled,
            reproducibility_variance,
            gauge_variance,
            total_variance,
            study_variation: (gauge_variance / total_variance).sqrt(),
            precision_to_tolerance: self
                .tolerance
                .map(|tolerance| {
                    check_in_range("precision_to_tolerance", 6.0 * gauge_variance.sqrt() / tolerance)
                })
                .transpose()?,
            distinct_categories: ((2.0 * part.variance / gauge_variance).sqrt() as usize).max(1),
        })
    }
}

fn create_error_term(df: usize, sum_of_squares: f64) -> AnovaTerm {
    AnovaTerm { df, sum_of_squares, p_value: None, variance: sum_of_squares / df as f64 }
}

/// Tests a term with `level_size` readings at each level against the mean square of `divisor`.
fn test_term(df: usize, sum_of_squares: f64, level_size: usize, divisor: &AnovaTerm) -> Result<AnovaTerm> {
    if df == 0 {
        return Ok(AnovaTerm { df, sum_of_squares, p_value: None, variance: 0.0 });
    }
    let (mean_square, divisor_mean_square) =
        (sum_of_squares / df as f64, divisor.sum_of_squares / divisor.df as f64);
    let ratio = mean_square / divisor_mean_square;
    let p_value =
        ratio.is_finite().then(|| Distribution::F(df as f64, divisor.df as f64).tail(ratio)).transpose()?;
    let variance = (mean_square - divisor_mean_square).max(0.0) / level_size as f64;
    Ok(AnovaTerm { df, sum_of_squares, p_value, variance })
}
