//! The `Display` summaries of charts, fits, tests and capability results.

use std::fmt::{self, Display, Formatter};

use crate::{
    AttributesChart, Capability, CusumChart, EwmaChart, Family, FittedDistribution, GaugeAnalysis,
    HotellingChart, IndividualsChart, Interval, Limits, LinearFit, LogisticFit, MewmaChart, MovingRangeChart,
    NormalityMethod, NormalityTest, OutlierTest, PercentileCapability, PhaseOne, PolynomialFit,
    RareEventsChart, Screening, Side, SpreadChart, SubgroupChart, Warning, XBarChart,
};

/// The most indices or steps that a summary lists.
const MAX_LISTED_COUNT: usize = 20;

/// Formats `value` with `digit_count` significant digits and no trailing zeros.
fn format_significant(value: f64, digit_count: usize) -> String {
    let rounded: f64 = format!("{value:.*e}", digit_count - 1).parse().unwrap_or(value);
    if rounded == 0.0 || (1e-4..1e9).contains(&rounded.abs()) {
        rounded.to_string()
    } else {
        format!("{rounded:e}")
    }
}

/// Formats a value in the readings' units with seven significant digits or, after a large offset, enough to resolve a
/// hundredth of `spread`.
fn format_reading(value: f64, spread: f64) -> String {
    let offset_digit_count = if spread > 0.0 { (value.abs() / spread).log10().ceil() as usize } else { 0 };
    format_significant(value, offset_digit_count.clamp(4, 14) + 3)
}

/// Formats a value and its two bounds, so that they differ.
fn format_range(value: f64, lower: f64, upper: f64) -> [String; 3] {
    [value, lower, upper].map(|bound| format_reading(bound, 0.5 * (upper - lower)))
}

fn format_statistic(value: f64) -> String {
    format_significant(value, 4)
}

fn format_indices(indices: &[usize]) -> String {
    let listed: Vec<String> = indices.iter().take(MAX_LISTED_COUNT).map(usize::to_string).collect();
    match indices.len() {
        0 => "none".to_owned(),
        1..=MAX_LISTED_COUNT => listed.join(", "),
        count => format!("{} and {} more", listed.join(", "), count - MAX_LISTED_COUNT),
    }
}

fn write_warnings(f: &mut Formatter<'_>, warnings: &[Warning]) -> fmt::Result {
    warnings.iter().try_for_each(|warning| write!(f, "\nWarning: {warning}"))
}

/// Writes a table of named coefficients, each with its standard error if that is finite.
fn write_coefficients(f: &mut Formatter<'_>, rows: &[(String, f64, f64)]) -> fmt::Result {
    write!(f, "\n{:<12}{:>14}{:>14}", "", "estimate", "std. error")?;
    rows.iter().try_for_each(|(name, estimate, standard_error)| {
        // The standard error of an exact fit is rounding error, which the second term hides.
        let estimate = format_reading(*estimate, standard_error + 1e-9 * estimate.abs());
        let standard_error =
            if standard_error.is_finite() { format_statistic(*standard_error) } else { "-".into() };
        write!(f, "\n{name:<12} {estimate:>13}{standard_error:>14}")
    })
}

macro_rules! summaries {
    ($($type:ty: |$value:ident, $f:ident| $body:expr;)*) => {$(
        impl Display for $type {
            fn fmt(&self, $f: &mut Formatter<'_>) -> fmt::Result {
                let $value = self;
                $body
            }
        }
    )*};
}

summaries! {
    Limits: |limits, f| {
        let [centre, lower, upper] = format_range(limits.centre, limits.lower, limits.upper);
        write!(f, "centre {centre}, limits {lower} to {upper}")
    };
    Interval: |interval, f| {
        let [estimate, lower, upper] = format_range(interval.estimate, interval.lower, interval.upper);
        write!(f, "{estimate} [{lower}, {upper}]")
    };
    IndividualsChart: |chart, f| {
        write!(f, "Individuals chart: {}, sigma {}", chart.limits(), format_statistic(chart.sigma()))?;
        write_warnings(f, &chart.process().warnings)
    };
    MovingRangeChart: |chart, f| write!(f, "Moving-range chart: {}", chart.limits());
    EwmaChart: |chart, f| {
        let [lambda, sigmas] = [chart.lambda(), chart.sigmas()].map(format_statistic);
        write!(f, "EWMA chart: {}, lambda {lambda}, L {sigmas}", chart.limits())?;
        write_warnings(f, &chart.process().warnings)
    };
    CusumChart: |chart, f| {
        let process = chart.process();
        let [sigma, k, h] = [process.sigma, chart.allowance(), chart.decision_interval()].map(format_statistic);
        let centre = format_reading(process.centre, process.sigma);
        write!(f, "CUSUM chart: centre {centre}, sigma {sigma}, k {k}, h {h}")?;
        match chart.side() {
            Side::Upper => write!(f, ", upper side only")?,
            Side::Lower => write!(f, ", lower side only")?,
            Side::Both => {}
        }
        if chart.head_start() > 0.0 {
            write!(f, ", head start {} h", format_statistic(chart.head_start()))?;
        }
        write_warnings(f, &process.warnings)
    };
    XBarChart: |chart, f| {
        let limits = chart.limits(1).map_err(|_| fmt::Error)?;
        let [sigma, half_width] = [chart.sigma(), limits.upper - limits.centre].map(format_statistic);
        let centre = format_reading(limits.centre, chart.sigma());
        write!(f, "X-bar chart: centre {centre} ± {half_width} / √n, sigma {sigma}")
    };
    SpreadChart: |chart, f| {
        let name = if chart.spread == crate::Spread::Range { "R" } else { "S" };
        let [sigma, sigmas] = [chart.sigma, chart.sigmas].map(format_statistic);
        write!(f, "{name} chart: sigma {sigma}, limits at {sigmas} standard errors")
    };
    AttributesChart: |chart, f| {
        let [rate, dispersion] = [chart.rate(), chart.dispersion()].map(format_statistic);
        write!(f, "{} chart: rate {rate}, dispersion {dispersion}", chart.get_name())
    };
    RareEventsChart: |chart, f| write!(f, "Rare-events chart: {}", chart.limits());
    HotellingChart: |chart, f| {
        write!(f, "T² chart: {} variables, limit {}", chart.centre().len(), format_statistic(chart.limit()))?;
        match chart.baseline_outliers().collect::<Vec<_>>().as_slice() {
            [] => Ok(()),
            rows => write!(f, "\nWarning: baseline rows above the Phase I limit: {}", format_indices(rows)),
        }
    };
    MewmaChart: |chart, f| {
        let [lambda, limit] = [chart.lambda(), chart.limit()].map(format_statistic);
        write!(f, "MEWMA chart: {} variables, lambda {lambda}, limit {limit}", chart.centre().len())
    };
    NormalityTest: |test, f| {
        let (name, symbol) = match test.method {
            NormalityMethod::ShapiroWilk => ("Shapiro-Wilk", "W"),
            NormalityMethod::AndersonDarling => ("Anderson-Darling", "A²"),
        };
        let [statistic, p_value] = [test.statistic, test.p_value].map(format_statistic);
        write!(f, "{name} normality test: {symbol} = {statistic}, p-value = {p_value}, n = {}", test.count)
    };
    FittedDistribution: |fit, f| {
        let name = match fit.family {
            Family::Weibull => "Weibull",
            Family::Gamma => "gamma",
            Family::LogLogistic => "log-logistic",
            Family::LogNormal | Family::Auto => "log-normal",
        };
        let [shape, scale] = [fit.shape, fit.scale].map(|parameter| format_significant(parameter, 7));
        let prefix = if fit.is_mirrored { "mirrored " } else { "" };
        write!(f, "{prefix}{name} distribution, shape {shape}, scale {scale}")?;
        if fit.threshold != 0.0 {
            write!(f, ", threshold {}", format_reading(fit.threshold, 1e-3 * fit.scale))?;
        }
        Ok(())
    };
}

impl<C: Display> Display for SubgroupChart<C> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}, for means of {} readings", self.means_chart(), format_statistic(self.size()))
    }
}

impl<C: Display> Display for PhaseOne<C> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut indices: Vec<usize> = self.signals.iter().map(|signal| signal.index).collect();
        indices.dedup();
        write!(f, "{}\nPhase I signals: {}", self.chart, format_indices(&indices))
    }
}

impl<C: Display> Display for Screening<C> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}\nExcluded from the baseline: {}", self.chart, format_indices(&self.excluded))
    }
}

impl Display for OutlierTest {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "Outliers: {}", format_indices(&self.outliers))?;
        write!(f, "\n{:>8}{:>14}{:>11}{:>11}{:>12}", "index", "value", "statistic", "critical", "p-value")?;
        // The test does not record the spread, so each value is resolved against the others.
        let values = self.steps.iter().map(|step| step.value);
        let range = values.clone().fold(f64::MIN, f64::max) - values.fold(f64::MAX, f64::min);
        for step in self.steps.iter().take(MAX_LISTED_COUNT) {
            let [statistic, critical, p_value] =
                [step.statistic, step.critical, step.p_value].map(format_statistic);
            write!(
                f,
                "\n{:>8} {:>13}{statistic:>11}{critical:>11}{p_value:>12}",
                step.index,
                format_reading(step.value, if range > 0.0 { range } else { 1e-9 * step.value.abs() })
            )?;
        }
        if self.steps.len() > MAX_LISTED_COUNT {
            write!(f, "\nand {} more steps", self.steps.len() - MAX_LISTED_COUNT)?;
        }
        write_warnings(f, &self.warnings)
    }
}

impl Display for Capability {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let [sigma, std_dev] = [self.sigma, self.std_dev].map(format_statistic);
        write!(
            f,
            "Process capability: mean {}, sigma {sigma} within, {std_dev} overall",
            format_reading(self.mean, self.sigma)
        )?;
        write!(f, "\n{:<4}{:>10}{:>10}{:>10}", "", "estimate", "lower", "upper")?;
        let indices = [self.cp, Some(self.cpk), self.cpm, self.pp, Some(self.ppk)];
        for (name, interval) in ["Cp", "Cpk", "Cpm", "Pp", "Ppk"].into_iter().zip(indices) {
            if let Some(Interval { estimate, lower, upper }) = interval {
                write!(f, "\n{name:<4}{estimate:>10.3}{lower:>10.3}{upper:>10.3}")?;
            }
        }
        write!(f, "\nExpected outside: {} ppm", format_statistic(1e6 * self.expected_outside))
    }
}

impl Display for PercentileCapability {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "Process performance under a {}", self.distribution)?;
        write!(f, "\nMedian and central 99.73%: {}\n", self.process_range)?;
        self.pp.map_or(Ok(()), |pp| write!(f, "Pp {pp:.3}, "))?;
        let [expected, observed] =
            [self.expected_outside, self.observed_outside].map(|x| format_statistic(1e6 * x));
        write!(f, "Ppk {:.3}\nOutside: {expected} ppm expected, {observed} ppm observed", self.ppk)?;
        write_warnings(f, &self.warnings)
    }
}

impl Display for GaugeAnalysis {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{:<22}{:>7}{:>16}{:>12}{:>12}",
            "Gauge R&R", "df", "sum of squares", "p-value", "variance"
        )?;
        let interaction_name =
            if self.is_interaction_pooled { "Interaction (pooled)" } else { "Interaction" };
        for (name, term) in [
            ("Part", self.part),
            ("Operator", self.operator),
            (interaction_name, self.interaction),
            ("Repeatability", self.repeatability),
        ] {
            let [squares, variance] = [term.sum_of_squares, term.variance].map(format_statistic);
            let p_value = term.p_value.map_or("-".to_owned(), format_statistic);
            write!(f, "\n{name:<22}{:>7}{squares:>16}{p_value:>12}{variance:>12}", term.df)?;
        }
        write!(f, "\nGauge: {:.1}% of the study variation", 100.0 * self.study_variation)?;
        self.precision_to_tolerance
            .map_or(Ok(()), |ratio| write!(f, ", {:.1}% of the tolerance", 100.0 * ratio))?;
        write!(f, "\nDistinct categories: {}", self.distinct_categories)
    }
}

impl Display for LinearFit {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let variance = self.residual_squares / self.freedom as f64;
        let squares = format_statistic(self.residual_squares);
        write!(f, "Least squares: residual sum of squares {squares} on {} degrees of freedom", self.freedom)?;
        let diagonal = self.inverse.iter().step_by(self.coefficients.len() + 1);
        let to_row = |(index, (&estimate, factor))| {
            (format!("column {index}"), estimate, f64::sqrt(variance * factor))
        };
        write_coefficients(
            f,
            &self.coefficients.iter().zip(diagonal).enumerate().map(to_row).collect::<Vec<_>>(),
        )
    }
}

impl Display for PolynomialFit {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "Polynomial fit: {} points, R² {}", self.count, format_significant(self.r_squared, 6))?;
        let mut terms = self.coefficients.iter().enumerate();
        terms.try_for_each(|(power, &coefficient)| {
            write!(f, "\nx^{power:<3}{:>14}", format_significant(coefficient, 7))
        })
    }
}

impl Display for LogisticFit {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "Logistic regression")?;
        let intercept = ("intercept".to_owned(), self.intercept, self.covariance[0][0].sqrt());
        write_coefficients(f, &[intercept, ("slope".to_owned(), self.slope, self.covariance[1][1].sqrt())])
    }
}
