//! The likelihood of each hypothesis, and the posterior that follows.

use tsforecast::{LocalTrend, TrendFit, TrendNoise};

use super::clock::Warp;
use super::episodes::list_episodes;
use super::posterior::{Branch, Component, Posterior};
use super::prior::{Context, Hypothesis, list_laws};
use super::rate_curve::RateCurve;
use crate::growth::error::{Error, Result};
use crate::growth::history::Series;
use crate::growth::parameters::*;
use crate::growth::result::Law;

/// Returns the posterior for `series`, which has at least three readings.
pub(in crate::growth) fn fit_posterior(series: &Series, context: Context) -> Result<Posterior> {
    let unit = series.find_max();
    let make_noise = |scatter: f64, drift: f64| TrendNoise {
        reading: 1.0,
        level: scatter.powi(2),
        slope: (scatter * drift).powi(2),
    };
    let has_repeats = series.values.array_windows().any(|[first, second]| first == second);
    let readings = Readings {
        times: &series.times,
        log_sizes: series.values.iter().map(|value| (value / unit).ln()).collect(),
        log_mean: (series.values.iter().map(|value| value / unit).sum::<f64>() / series.len() as f64).ln(),
        min_noise: MIN_READING_NOISE[usize::from(has_repeats)],
        noises: [0.0, DRIFT_RATIO].map(|drift| SCATTER_RATIOS.map(|scatter| make_noise(scatter, drift))),
    };
    let tempering = EFFECTIVE_SAMPLE_SIZE / (EFFECTIVE_SAMPLE_SIZE + series.len() as f64 - 2.0);
    let mut hypotheses = list_laws(series, context);
    if series.len() >= MIN_EPISODE_INSPECTION_COUNT {
        hypotheses.extend(list_episodes(series, context.load, &hypotheses, tempering));
    }
    // A law whose rate overflows over the range of the readings has no likelihood.
    let mut fits: Vec<(f64, Branch)> =
        hypotheses.into_iter().filter_map(|hypothesis| readings.fit(hypothesis, context)).collect();
    Error::require(!fits.is_empty(), "the history's span", series.compute_span(), "within the range of f64")?;
    fits.push(readings.fit_constant());
    let max_evidence = fits.iter().map(|fit| fit.0).fold(f64::MIN, f64::max);
    let weigh = |(evidence, mut branch): (f64, Branch)| {
        branch.weight = branch.hypothesis.prior * (tempering * (evidence - max_evidence)).exp();
        branch
    };
    let mut branches: Vec<Branch> = fits.into_iter().map(weigh).collect();
    // An episode that lasts to the present may also end now.
    for index in 0..branches.len() {
        if let Warp::Episode { start, end: f64::INFINITY, factor } = branches[index].hypothesis.warp {
            let mut ended = branches[index].clone();
            ended.hypothesis.warp = Warp::Episode { start, end: 1.0, factor };
            ended.weight *= if factor < 1.0 { FASTER_FUTURE_PRIOR } else { 1.0 - FASTER_FUTURE_PRIOR };
            branches[index].weight -= ended.weight;
            branches.push(ended);
        }
    }
    Ok(Posterior::new(branches, series, context.load, unit))
}

struct Readings<'a> {
    times: &'a [f64],
    log_sizes: Vec<f64>,
    log_mean: f64,
    min_noise: f64,
    /// The grid of variances without and with drift, in units of a reading's and of the history's span.
    noises: [[TrendNoise; 8]; 2],
}

impl Readings<'_> {
    /// As [`Self::fit`], for a size that does not grow.
    fn fit_constant(&self) -> (f64, Branch) {
        let (count, level) = (self.times.len() as f64, self.log_mean.exp());
        let squares: f64 = self.log_sizes.iter().map(|size| (size.exp() - level).powi(2)).sum();
        let variance = squares / (count - 1.0) + self.min_noise.powi(2);
        let prior = READING_NOISE.compute_density(0.5 * variance.ln() - self.log_mean);
        let evidence = prior.ln() - 0.5 * (count.ln() + (count - 1.0) * variance.ln());
        let (curve, variances) =
            (RateCurve::from_power(0.0), [variance * (1.0 + 1.0 / count), 0.0, 0.0, 0.0]);
        let components = vec![Component {
            weight: 1.0,
            level: curve.compute_coordinate(self.log_mean),
            slope: 0.0,
            variances,
        }];
        let hypothesis = Hypothesis {
            law: Law::NoGrowth,
            prior: NO_GROWTH_PRIOR,
            curve,
            exponent: PARIS_EXPONENT.median,
            warp: Warp::Identity,
        };
        (evidence, Branch { hypothesis, weight: 0.0, span: 1.0, components })
    }

    /// Returns the log marginal likelihood of `hypothesis`, and its forecast.
    fn fit(&self, hypothesis: Hypothesis, context: Context) -> Option<(f64, Branch)> {
        let (Hypothesis { curve, warp, .. }, count) = (&hypothesis, self.times.len());
        let mut clock = context.load.accumulate(self.times, hypothesis.exponent);
        let (span, warped_span) = (clock[count - 1], warp.apply(1.0));
        for index in 1..count {
            clock[index] = (warp.apply(clock[index] / span) / warped_span).max(clock[index - 1] + 1e-12);
        }
        let coordinates: Vec<f64> =
            self.log_sizes.iter().map(|&size| curve.compute_coordinate(size)).collect();
        let log_rates: Vec<f64> = self.log_sizes.iter().map(|&size| curve.compute_log_rate(size)).collect();
        // A reading's error in the coordinate is its error in size over the rate.
        let log_mean_rate = log_rates.iter().sum::<f64>() / count as f64;
        let factors: Vec<f64> =
            log_rates.iter().map(|log_rate| (2.0 * (log_mean_rate - log_rate)).exp()).collect();
        let fits = LocalTrend::new(&clock, &coordinates)
            .reading_factors(&factors)
            .fit_each(self.noises.as_flattened())
            .ok()?;

        let scatter_prior = match hypothesis.law {
            Law::Linear => WEAR_SCATTER,
            Law::Geometric => GEOMETRIC_SCATTER,
            _ => CRACK_SCATTER,
        };
        let min_variance = (self.min_noise * (-log_mean_rate).exp()).powi(2);
        // The common scale of the variances is profiled out, and the priors are evaluated at its estimate. The rate
        // has a log-uniform prior, so that the normalisation of a law does not matter.
        let evaluate = |fit: &TrendFit| {
            let (TrendNoise { level, slope, .. }, count) = (fit.noise, count as f64);
            let variance = fit.residual_squares / (count - 2.0)
                + min_variance / (1.0 + level / count + slope / count.powi(3));
            let squared_rate = fit.slope.powi(2) + variance * fit.slope_variance;
            let (log_deviation, log_rate) = (0.5 * variance.ln(), 0.5 * squared_rate.ln());
            let compute_density = |prior: LogPrior, ratio: f64| {
                prior.compute_density(log_deviation + 0.5 * ratio.ln() - log_rate)
            };
            let drift_density =
                if slope > 0.0 { DRIFT_ODDS * compute_density(RATE_DRIFT, slope) } else { 1.0 };
            let prior = READING_NOISE.compute_density(log_deviation + log_mean_rate - self.log_mean)
                * compute_density(scatter_prior, level)
                * drift_density;
            (-0.5 * fit.log_determinant - (count - 2.0) * log_deviation - log_rate, prior, variance)
        };
        let scores: Vec<(f64, f64, f64)> = fits.iter().map(evaluate).collect();
        let max_score = scores.iter().map(|score| score.0).fold(f64::MIN, f64::max);
        let make_component = |(fit, &(score, prior, variance)): (&TrendFit, &(f64, f64, f64))| Component {
            weight: prior * (score - max_score).exp(),
            level: fit.level,
            slope: fit.slope,
            variances: [
                variance * (fit.level_variance + factors[count - 1]),
                variance * (2.0 * fit.covariance + fit.noise.level),
                variance * fit.slope_variance + (FUTURE_RATE_SPREAD * fit.slope).powi(2),
                variance * fit.noise.slope / 3.0,
            ],
        };
        let mut components: Vec<Component> = fits.iter().zip(&scores).map(make_component).collect();
        let total: f64 = components.iter().map(|component| component.weight).sum();
        components.iter_mut().for_each(|component| component.weight /= total);
        let components = components.chunks(SCATTER_RATIOS.len()).filter_map(Component::merge).collect();
        let evidence = max_score + total.ln() - log_rates[1..].iter().sum::<f64>();
        evidence.is_finite().then_some((evidence, Branch { hypothesis, weight: 0.0, span, components }))
    }
}
