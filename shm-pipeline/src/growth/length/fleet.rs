//! The histories of similar parts as the prior.
//!
//! The fleet gives the rate as a function of size. A part's log rate relative to that curve, in its earlier, recent
//! and future stages, is jointly normal with the members' mean and covariance, so the first two predict the third.

use nalgebra::{Matrix3, Vector3};

use super::clock::Load;
use super::members::{Member, count_effective_intervals, sample_laws};
use super::posterior::{Branch, Component, Posterior};
use super::prior::{Context, Hypothesis, list_laws};
use crate::growth::history::Series;
use crate::growth::parameters::*;
use crate::growth::result::{FleetComparison, Law};

/// A part's history beside its fleet. Sizes are in units of the part's largest reading.
struct Comparison<'a> {
    series: &'a Series,
    load: &'a Load,
    members: Vec<Member<'a>>,
    /// The least and the greatest log size in the fleet.
    range: [f64; 2],
    /// The index of the reading at which the recent stage starts.
    split: usize,
    /// The log sizes at the start and the end of the three stages.
    stages: [[f64; 2]; 3],
    /// The standard deviation of a reading.
    deviation: f64,
    /// The variance of a member's log rate between stages, as far as sparse readings hide it.
    hidden_variance: f64,
}

/// Returns the posterior of `series` given the `fleet`, or `None` if no member grows. `standalone` is its posterior without.
pub(in crate::growth) fn apply_fleet(
    series: &Series,
    context: Context,
    standalone: Option<&Posterior>,
    fleet: &[(&Series, Load)],
) -> Option<Posterior> {
    let (unit, last, load) = (series.find_max(), series.len() - 1, context.load);
    let growing = fleet
        .iter()
        .filter(|(member, _)| member.len() > 1 && member.compute_growth() > 1e-3 * member.find_max());
    let members: Vec<Member> = growing.map(|(member, load)| Member::new(member, load, unit)).collect();
    let range = members.iter().map(|member| member.range).reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])?;
    // The part must be wide enough for every member.
    let max_size = unit * range[1].exp();
    let critical_size =
        Some(context.critical_size.unwrap_or(ASSUMED_CRITICAL_MULTIPLE * max_size).max(max_size));
    let laws = sample_laws(list_laws(series, Context { critical_size, ..context }), &members, range);

    let sizes =
        standalone.map(|standalone| standalone.find_sizes(series.times[last], [0.5, 0.8], 2.0 * unit));
    let log_size = (sizes.map_or(series.values[last], |sizes| sizes[0]) / unit).max(1e-6).ln();
    let deviation = sizes.map_or(READING_NOISE.median, |[median, upper]| (upper - median) / unit);
    let recent_time = series.times[last] - RECENT_FRACTION * series.compute_span();
    let get_distance = |index: &usize| (series.times[*index] - recent_time).abs();
    let split = (1..last).min_by(|a, b| get_distance(a).total_cmp(&get_distance(b))).unwrap_or(0);
    let [first, middle, latest] = [0, split, last].map(|index| (series.values[index] / unit).ln());
    let target = context.critical_size.map_or(range[1], |size| (size / unit).ln()).max(log_size + 0.1);
    let stages = [[first, middle], [middle, latest], [log_size, target]];
    let is_sparse = count_effective_intervals(&members) < MIN_RESOLVING_INTERVAL_COUNT;
    let hidden_variance = f64::from(is_sparse) * FLEET_SPREADS[1].powi(2);
    let comparison = Comparison { series, load, members, range, split, stages, deviation, hidden_variance };

    let (mut branches, mut totals, mut rate_ratio) = (Vec::new(), [0.0; 4], 0.0);
    for law in laws {
        let Some((mut components, span, ratio)) = comparison.predict(&law) else { continue };
        for (component, total) in components.iter().zip(&mut totals) {
            *total += component.weight;
            rate_ratio += component.weight * ratio;
        }
        // An unrelated part is forecast from its own history, if that is long enough. The last relation only
        // tests the fleet: a part that contradicts it gets the more severe of this forecast and its own.
        components.truncate(if standalone.is_some() { 2 } else { 3 });
        let weight: f64 = components.iter().map(|component| component.weight).sum();
        components.iter_mut().for_each(|component| component.weight /= weight);
        branches.push(Branch { hypothesis: Hypothesis { law: Law::Fleet, ..law }, weight, span, components });
    }
    let unrelated = standalone.into_iter().flat_map(|standalone| &standalone.branches);
    branches.extend(unrelated.map(|branch| Branch { weight: totals[2] * branch.weight, ..branch.clone() }));
    let (mut posterior, total) = (Posterior::new(branches, series, load, unit), totals.iter().sum::<f64>());
    let (member_count, probability) = (comparison.members.len(), totals[0] / total);
    posterior.fleet = Some(FleetComparison { member_count, rate_ratio: rate_ratio / total, probability });
    Some(posterior).filter(|posterior| !posterior.branches.is_empty())
}

impl Comparison<'_> {
    /// Returns the forecast under `law` for each of `FLEET_RELATIONS`, weighted by its evidence; the unit of its
    /// clock; and the part's rate over the fleet's. Returns `None` if any of them overflows.
    fn predict(&self, law: &Hypothesis) -> Option<(Vec<Component>, f64, f64)> {
        let (&Self { series, split, stages, .. }, curve) = (self, &law.curve);
        let compute_variance =
            |log_size: f64| (self.deviation / curve.compute_log_rate(log_size).exp()).powi(2);
        // A stage without duration is given a variance that removes it from the regression.
        let (mut observed, mut noise, mut totals) = (Vector3::zeros(), Vector3::new(1e6, 1e6, 0.0), [0.0; 2]);
        for (stage, [from, to]) in
            [[0, split], [split, series.len() - 1]].into_iter().enumerate().skip(usize::from(split == 0))
        {
            let duration = self.load.integrate(series.times[from], series.times[to], law.exponent);
            let variance = compute_variance(stages[stage][0]) + compute_variance(stages[stage][1]);
            let distance = curve.compute_distance(stages[stage]).max(0.5 * variance.sqrt());
            (observed[stage], noise[stage]) =
                ((distance / duration).ln(), variance / distance.max(duration).powi(2));
            totals = [totals[0] + distance, totals[1] + duration];
        }
        let covered = stages.map(|stage| stage.map(|log_size| log_size.clamp(self.range[0], self.range[1])));
        let span = curve.compute_distance(stages[2]);
        noise[2] = (FUTURE_RATE_SPREAD / FLEET_STUDENT_SCALE
            * (1.0 - curve.compute_distance(covered[2]) / span))
            .powi(2);
        let (mean, covariance) =
            self.estimate_moments(law, [covered[usize::from(split == 0)], covered[1], covered[2]]);
        let centres = Vector3::from(stages.map(|[from, to]| from.midpoint(to) - stages[2][0]));

        let components = FLEET_RELATIONS.map(|[prior, common, separate, tilt]| {
            let joint = covariance.add_scalar(common * common)
                + Matrix3::from_diagonal(&noise.add_scalar(separate * separate + self.hidden_variance))
                + centres * centres.transpose() * (tilt * tilt);
            let past = joint.fixed_view::<2, 2>(0, 0).into_owned();
            let (precision, cross, error) =
                (past.try_inverse().unwrap_or_default(), joint.column(2).xy(), (observed - mean).xy());
            // A Student t with 30 degrees of freedom stands in for the normal density, which would underflow.
            let density =
                (1.0 + error.dot(&(precision * error)) / 30.0).powi(-16) / past.determinant().sqrt();
            let slope = span * (mean[2] + cross.dot(&(precision * error))).exp();
            // The clock's unit is the fleet's time to the target. There, half of the variance is due to the rate and
            // half to a random walk.
            let half = 0.5
                * (joint[(2, 2)] - cross.dot(&(precision * cross)))
                * (FLEET_STUDENT_SCALE * slope).powi(2);
            let (level, variances) =
                (curve.compute_coordinate(stages[2][0]), [compute_variance(stages[2][0]), half, half, 0.0]);
            Component { weight: law.prior * prior * density, level, slope, variances }
        });
        let is_finite = components.iter().all(|part| (part.weight.ln() + part.variances[1]).is_finite());
        is_finite.then(|| (components.into(), span, totals[0] / totals[1]))
    }

    /// Returns the mean and the predictive covariance of the log rate in the three `stages`, over the members that
    /// cover them all. The prior counts as one more member.
    fn estimate_moments(&self, law: &Hypothesis, stages: [[f64; 2]; 3]) -> (Vector3<f64>, Matrix3<f64>) {
        let min_distances = stages.map(|stage| MIN_STAGE_COVERAGE * law.curve.compute_distance(stage));
        let measure_stages = |member: &Member| {
            let passages = member.measure_passages(stages.as_flattened(), law);
            let log_rates = Vector3::from_fn(|stage, _| {
                let [duration, distance] = passages[2 * stage];
                if distance >= min_distances[stage] && distance > 0.0 {
                    (distance / duration).ln()
                } else {
                    f64::NAN
                }
            });
            log_rates.sum().is_finite().then_some(log_rates)
        };
        let rows: Vec<Vector3<f64>> = self.members.iter().filter_map(measure_stages).collect();
        let count = rows.len().max(1) as f64;
        let mean = rows.iter().sum::<Vector3<f64>>() / count;
        let prior = (Matrix3::identity() * FLEET_SPREADS[1].powi(2)).add_scalar(FLEET_SPREADS[0].powi(2));
        let scatter: Matrix3<f64> = rows.iter().map(|row| (row - mean) * (row - mean).transpose()).sum();
        // The last factor allows for the three regression coefficients being estimates.
        (mean, (scatter + prior) / count * (1.0 + 3.0 / count))
    }
}
