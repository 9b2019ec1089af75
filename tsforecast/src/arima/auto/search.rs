//! The stepwise, grid and hold-out searches of [`AutoArima`].

use crate::arima::auto::differencing;
use crate::arima::auto::options::{AutoArima, Strategy};
use crate::arima::auto::result::{Candidate, Rejection, Search};
use crate::arima::estimation::Estimator;
use crate::arima::estimation::noise_free;
use crate::arima::fit::ArimaFit;
use crate::arima::likelihood::regression::{Regression, drop_collinear_regressors};
use crate::arima::model::method::Method;
use crate::arima::model::normalisation::Normalisation;
use crate::arima::model::observations::Observations;
use crate::arima::model::order::Order;
use crate::arima::model::{Model, cost_to_log_likelihood};
use crate::error::{Error, Result, require_at_most, require_observations, require_positive};
use crate::numeric::scale::count_observed;
use crate::numeric::trust_region::Minimum;

const METHOD: Method = Method::MaximumLikelihood;
/// The maximum number of Newton iterations per candidate. Almost all that need more approach a unit root.
pub(crate) const MAX_CANDIDATE_ITERATIONS: usize = 40;
/// R's limit on the number of candidates in a stepwise search.
const MAX_STEPWISE_CANDIDATES: usize = 94;
const MAX_GRID_CANDIDATES: usize = 10_000;
/// The offsets from an (AR, MA) order to its neighbours, in the order in which R evaluates them.
const NEIGHBOUR_OFFSETS: [(isize, isize); 8] =
    [(-1, 0), (0, -1), (1, 0), (0, 1), (-1, -1), (-1, 1), (1, -1), (1, 1)];

pub(crate) fn search_orders(
    options: &AutoArima,
    mut observations: Observations,
    estimator: &mut Estimator,
) -> Result<Search> {
    let (d, seasonal_d) = (options.d.unwrap_or(options.max_d), options.seasonal_d.unwrap_or(0));
    Order { d, seasonal_d, period: options.period, ..Order::WHITE_NOISE }.validate()?;
    let observed_count = count_observed(&observations.y);
    require_observations(observations.regressor_count + 1, observed_count)?;
    // Every candidate has at least these differences, or else a mean.
    let min_order =
        Order { d: options.d.unwrap_or(0), seasonal_d, period: options.period, ..Order::WHITE_NOISE };
    let has_mean = min_order.difference_count() == 0;
    drop_collinear_regressors(&mut observations, min_order, has_mean)?;
    let observations = &observations;
    let hold_out_len = match options.strategy {
        Strategy::HoldOut { len } => require_positive("the hold-out length", len).map(|()| len)?,
        Strategy::Stepwise | Strategy::Grid => 0,
    };
    let without_search =
        |model| Ok(Search { best: ArimaFit::new(model, observations)?, candidates: Vec::new() });
    if observed_count <= 3 {
        return without_search(fit_from_start(estimator, observations, min_order, has_mean, Vec::new())?);
    }
    if let Some(model) = find_noise_free_model(options, observations, observed_count) {
        return without_search(model);
    }

    let base = differencing::select_differences(options, observations)?;
    // The hold-out set ends at the last observation, so that it never consists only of gaps.
    let end = observations.y.iter().rposition(|value| !value.is_nan()).map_or(0, |last| last + 1);
    let mut training = observations.head(if hold_out_len > 0 {
        end.saturating_sub(hold_out_len)
    } else {
        observations.y.len()
    });
    let training_count = count_observed(&training.y);
    require_observations(
        hold_out_len.max(observed_count - training_count).saturating_add(2),
        observed_count,
    )?;
    if hold_out_len > 0 {
        // A regressor may vary only within the hold-out set.
        drop_collinear_regressors(&mut training, min_order, has_mean)?;
    }
    let mut search = OrderSearch {
        options,
        limits: compute_order_limits(options, base, training_count),
        observations,
        training,
        estimator,
        regressions: Vec::new(),
        candidates: Vec::new(),
        best: None,
    };
    match (options.strategy, options.d) {
        (Strategy::Stepwise, _) => search.search_stepwise(base, observed_count),
        (Strategy::HoldOut { .. }, None) => {
            (0..=options.max_d).try_for_each(|d| search.search_grid(Order { d, ..base }))?
        }
        _ => search.search_grid(base)?,
    }
    let model = match search.best.take() {
        Some(ScoredModel { order, constant, minimum, .. }) if hold_out_len > 0 => {
            fit_from_start(search.estimator, observations, order, constant, minimum.parameters)?
        }
        Some(ScoredModel { order, regression, minimum, .. }) => {
            let regression = search.regressions[regression].1.as_ref().map_err(Error::clone)?;
            search.estimator.build_model(regression, order, METHOD, Some(minimum))?
        }
        None => {
            fit_from_start(search.estimator, observations, base, base.difference_count() == 0, Vec::new())?
        }
    };
    Ok(Search { best: ArimaFit::new(model, observations)?, candidates: search.candidates })
}

fn build_regression(observations: &Observations, order: Order, constant: bool) -> Result<Regression> {
    Regression::new(observations, Normalisation::new(observations, order, constant), order.differencing())
}

fn fit_from_start(
    estimator: &mut Estimator,
    observations: &Observations,
    order: Order,
    constant: bool,
    start: Vec<f64>,
) -> Result<Model> {
    let regression = build_regression(observations, order, constant)?;
    if regression.sum_of_squares() == 0.0 {
        return Ok(noise_free::build_exact_model(&regression, order, METHOD, Vec::new()));
    }
    let minimum = estimator.minimise(&regression, order, METHOD, start);
    estimator.build_model(&regression, order, METHOD, minimum)
}

/// Returns the exact model of the lowest AR order, if the series is noise-free.
fn find_noise_free_model(
    options: &AutoArima,
    observations: &Observations,
    observed_count: usize,
) -> Option<Model> {
    let season_count = usize::from(options.period > 1 && observed_count / 2 >= options.period);
    let max_order = options.max_p.min(noise_free::max_recurrence_order(&observations.y, observed_count));
    let mut best: Option<Model> = None;
    for seasonal_d in options.seasonal_d.map_or(0..=season_count, |fixed| fixed..=fixed) {
        for d in options.d.map_or(0..=options.max_d, |fixed| fixed..=fixed) {
            let p = match &best {
                Some(model) if model.order.p == 0 => return best,
                Some(model) => model.order.p - 1,
                None => max_order,
            };
            let order = Order { p, d, seasonal_d, period: options.period, ..Order::WHITE_NOISE };
            let constant = options.drift || order.difference_count() == 0;
            if order.validate().is_ok()
                && let Some(mut model) = noise_free::find_exact_model(
                    observations,
                    &Normalisation::new(observations, order, constant),
                    order,
                    METHOD,
                )
            {
                model.order.p = model.recurrence.as_ref().map_or(0, Vec::len);
                model.parameters.truncate(model.order.p);
                best = Some(model);
            }
        }
    }
    best
}

/// Returns the maximum AR and MA orders for `observation_count` observations, by R's rules.
fn compute_order_limits(options: &AutoArima, base: Order, count: usize) -> Order {
    let season_count = if base.period > 1 { count / 3 / base.period } else { 0 };
    let (seasonal_p, seasonal_q) =
        (options.max_seasonal_p.min(season_count), options.max_seasonal_q.min(season_count));
    let non_seasonal = |max_order: usize, seasonal: usize| {
        max_order.min(count / 3).min(if seasonal > 0 { base.period - 1 } else { max_order })
    };
    Order {
        p: non_seasonal(options.max_p, seasonal_p),
        q: non_seasonal(options.max_q, seasonal_q),
        seasonal_p,
        seasonal_q,
        ..base
    }
}

struct ScoredModel {
    order: Order,
    constant: bool,
    regression: usize,
    minimum: Minimum,
    score: f64,
}

struct OrderSearch<'a> {
    options: &'a AutoArima,
    limits: Order,
    observations: &'a Observations<'a>,
    training: Observations<'a>,
    estimator: &'a mut Estimator,
    /// A cache of regressions, keyed by the number of differences and the presence of a constant.
    regressions: Vec<((usize, bool), Result<Regression>)>,
    candidates: Vec<Candidate>,
    best: Option<ScoredModel>,
}

impl OrderSearch<'_> {
    /// Returns the permitted values of `constant` for `order`, the initial one first.
    fn constant_options(&self, order: Order) -> &'static [bool] {
        match order.difference_count() {
            0 => &[true],
            1 if self.options.drift => &[true, false],
            _ => &[false],
        }
    }

    fn search_stepwise(&mut self, base: Order, count: usize) {
        let (limits, constants) = (self.limits, self.constant_options(base));
        let capped = |p: usize, q: usize, seasonal_p: usize, seasonal_q: usize| Order {
            p: p.min(limits.p),
            q: q.min(limits.q),
            seasonal_p: seasonal_p.min(limits.seasonal_p),
            seasonal_q: seasonal_q.min(limits.seasonal_q),
            ..base
        };
        let first = if count < 10 { capped(1, 1, 0, 0) } else { capped(2, 2, 1, 1) };
        for order in [first, base, capped(1, 0, 1, 0), capped(0, 1, 0, 1)] {
            self.try_candidate(order, constants[0]);
        }

        for &other in &constants[1..] {
            self.try_candidate(base, other);
        }
        // R keeps the constant for the first neighbours even if the model without one has the lower score.
        let mut constant =
            self.candidates.iter().any(|candidate| candidate.constant && candidate.score.is_ok());
        while let Some(order) = self.best.as_ref().map(|best| best.order)
            && self.candidates.len() < MAX_STEPWISE_CANDIDATES
        {
            let offset_order = |value: usize, offset: isize, limit: usize| {
                value.checked_add_signed(offset).filter(|&order| order <= limit)
            };
            let seasonal = NEIGHBOUR_OFFSETS.iter().filter_map(|&(ar, ma)| {
                let seasonal_p = offset_order(order.seasonal_p, ar, limits.seasonal_p)?;
                Some(Order {
                    seasonal_p,
                    seasonal_q: offset_order(order.seasonal_q, ma, limits.seasonal_q)?,
                    ..order
                })
            });
            let non_seasonal = NEIGHBOUR_OFFSETS.iter().filter_map(|&(ar, ma)| {
                Some(Order {
                    p: offset_order(order.p, ar, limits.p)?,
                    q: offset_order(order.q, ma, limits.q)?,
                    ..order
                })
            });
            if seasonal.chain(non_seasonal).any(|neighbour| self.try_candidate(neighbour, constant)) {
                continue;
            }
            if constants.len() == 1 || !self.try_candidate(order, !constant) {
                break;
            }
            constant = !constant;
        }
    }

    fn search_grid(&mut self, base: Order) -> Result<()> {
        let (limits, max_terms) = (self.limits, self.options.max_terms);
        let [p, q, seasonal_p, seasonal_q] =
            [limits.p, limits.q, limits.seasonal_p, limits.seasonal_q].map(|limit| limit.min(max_terms) + 1);
        let size = [q, seasonal_p, seasonal_q].into_iter().fold(p, usize::saturating_mul);
        require_at_most("the number of orders in the grid", MAX_GRID_CANDIDATES, size)?;
        let order_at = |index: usize| Order {
            p: index % p,
            q: index / p % q,
            seasonal_p: index / (p * q) % seasonal_p,
            seasonal_q: index / (p * q * seasonal_p),
            ..base
        };
        for order in (0..size).map(order_at).filter(|order| order.terms() <= max_terms) {
            for &constant in self.constant_options(order) {
                self.try_candidate(order, constant);
            }
        }
        Ok(())
    }

    /// Evaluates a candidate, unless it is already evaluated, and returns whether it became the best.
    fn try_candidate(&mut self, order: Order, constant: bool) -> bool {
        if self.candidates.iter().any(|candidate| candidate.order == order && candidate.constant == constant)
        {
            return false;
        }
        let outcome = self.evaluate_candidate(order, constant);
        self.candidates.push(Candidate {
            order,
            constant,
            score: outcome.as_ref().map(|model| model.score).map_err(|rejection| *rejection),
        });
        let Ok(model) = outcome else { return false };
        // The margin prevents rounding from reordering equivalent models.
        let margin =
            if let Strategy::HoldOut { .. } = self.options.strategy { 1e-7 * model.score } else { 1e-7 };
        let is_better = self.best.as_ref().is_none_or(|best| model.score + margin < best.score);
        if is_better {
            self.best = Some(model);
        }
        is_better
    }

    fn evaluate_candidate(
        &mut self,
        order: Order,
        constant: bool,
    ) -> std::result::Result<ScoredModel, Rejection> {
        order.validate().map_err(|_| Rejection::NotEstimable)?;
        let key = (order.d, constant);
        let index =
            self.regressions.iter().position(|(cached_key, _)| *cached_key == key).unwrap_or_else(|| {
                self.regressions.push((key, build_regression(&self.training, order, constant)));
                self.regressions.len() - 1
            });
        let regression = self.regressions[index].1.as_ref().map_err(|error| match error {
            Error::TooFew { .. } => Rejection::TooFew,
            _ => Rejection::NotEstimable,
        })?;
        let (count, terms) =
            (regression.design.observation_count, order.terms() + regression.normalisation.terms());
        let uses_hold_out = matches!(self.options.strategy, Strategy::HoldOut { .. });
        let penalty = if uses_hold_out { 0.0 } else { self.options.criterion.penalty(terms + 1, count) };
        if count <= terms || !penalty.is_finite() {
            return Err(Rejection::TooFew);
        }
        if regression.sum_of_squares() == 0.0 && order.terms() > 0 {
            return Err(Rejection::NotEstimable);
        }
        let start =
            self.estimator.estimate_conditional_start(regression, order).unwrap_or(vec![0.0; order.terms()]);
        // R rejects a model whose conditional estimate is not stationary. Here that estimate lies on the
        // boundary.
        if start.iter().enumerate().any(|(index, value)| order.is_partial(index) && value.abs() > 0.9995) {
            return Err(Rejection::RootNearUnitCircle);
        }
        let minimum =
            self.estimator.minimise(regression, order, METHOD, start).ok_or(Rejection::NotEstimable)?;
        if order.has_root_near_unit_circle(&order.coefficients(&minimum.parameters)) {
            return Err(Rejection::RootNearUnitCircle);
        }
        let score = if uses_hold_out {
            (self.estimator.build_model(regression, order, METHOD, Some(minimum.clone())))
                .and_then(|model| self.compute_hold_out_rmse(model))
                .map_err(|_| Rejection::NotEstimable)?
        } else {
            penalty
                - 2.0
                    * cost_to_log_likelihood(
                        minimum.cost + regression.sum_of_squares().ln(),
                        count,
                        regression.normalisation.scale.unit,
                    )
        };
        Ok(ScoredModel { order, constant, regression: index, minimum, score })
    }

    fn compute_hold_out_rmse(&self, model: Model) -> Result<f64> {
        let (start, unit) = (self.training.y.len(), model.normalisation.scale.unit);
        let (actual, regressors) = (&self.observations.y[start..], &self.observations.regressors);
        let fit = ArimaFit::new(model, &self.training)?;
        // A row with a NaN regressor is a gap, so its forecast is not scored.
        let future = &regressors[start * self.training.regressor_count..];
        let future: Vec<f64> = future.iter().map(|&x| if x.is_nan() { 0.0 } else { x }).collect();
        let forecast = fit.forecast_with(actual.len(), &future)?;
        let errors = actual.iter().zip(&forecast.mean).map(|(actual, mean)| actual / unit - mean / unit);
        let sum_of_squares: f64 = errors.filter(|error| !error.is_nan()).map(|error| error * error).sum();
        Ok((sum_of_squares / count_observed(actual) as f64).sqrt() * unit)
    }
}
