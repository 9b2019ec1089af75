//! `tsforecast`'s transformations, subset models, simulation, baselines and multivariate models beside their
//! peers, each at a small and a large size.

use anofox_forecast::core::TimeSeries;
use anofox_forecast::models::Forecaster;
use anofox_forecast::models::baseline::{Naive, RandomWalkWithDrift, SeasonalNaive};
use anofox_forecast::{seasonality, transform};
use chrono::DateTime;
use shm_benches::series::{airline, arima, system};
use shm_benches::{Script, Table};
use tsforecast::{
    Arima, Backtest, BoxCox, Deterministic, Johansen, Lambda, Simulation, Var, Vecm, fourier_terms,
};

const TARGET: f64 = 2.0;
const PYTHON_PEERS: &str = "tsforecast_workflows.py";
const R_PEERS: &str = "tsforecast_workflows.R";
const VALID_INPUT: &str = "the simulated input is valid";

pub fn run(table: &Table) {
    for len in [144, 100_000] {
        compare_guerrero(table, len);
        compare_transform(table, len);
    }
    for len in [144, 2400] {
        compare_box_cox_forecast(table, len);
        compare_baselines(table, len);
    }
    compare_fourier_terms(table, 144, 12.0, 3);
    compare_fourier_terms(table, 100_000, 365.25, 10);
    compare_subset_fit(table, 200);
    compare_subset_fit(table, 10_000);
    compare_simulation(table, 12, 100);
    compare_simulation(table, 120, 1000);
    for (dim, len, lags) in [(3, 200, 2), (10, 10_000, 4)] {
        compare_var(table, dim, len, lags);
        compare_cointegration(table, dim, len, lags);
    }
}

/// Returns a positive monthly series whose season and noise are proportional to its level.
fn simulate_sales(len: usize) -> Vec<f64> {
    let noise = arima(&[0.7], &[], &[], len, 1);
    Vec::from_fn(len, |t| {
        (4.0 + 2.0 * t as f64 / len as f64 + 0.03 * (t % 12) as f64 + 0.03 * noise[t]).exp()
    })
}

fn split_columns(rows: &[f64], width: usize) -> Vec<Vec<f64>> {
    Vec::from_fn(width, |column| rows[column..].iter().step_by(width).copied().collect())
}

fn compare_guerrero(table: &Table, len: usize) {
    let Some(row) = table.row(&format!("tsforecast/Box-Cox lambda, {len}"), TARGET) else { return };
    let y = simulate_sales(len);
    row.ours(|| BoxCox::guerrero(&y, 12).expect(VALID_INPUT), |box_cox| vec![box_cox.lambda()])
        .script(Script::new(PYTHON_PEERS, "guerrero").array("y", &y))
        .agree_within(1e-3);
}

fn compare_transform(table: &Table, len: usize) {
    const LAMBDA: f64 = 0.3;
    let Some(row) = table.row(&format!("tsforecast/Box-Cox and its inverse, {len}"), TARGET) else { return };
    let (y, box_cox) = (simulate_sales(len), BoxCox::new(LAMBDA));
    let ours = || {
        let transformed = box_cox.transform(&y).expect(VALID_INPUT);
        [box_cox.invert(&transformed).expect(VALID_INPUT), transformed]
    };
    let theirs = || {
        let transformed = transform::boxcox(&y, LAMBDA);
        [transform::inv_boxcox(&transformed, LAMBDA), transformed]
    };
    row.ours(ours, |values| values.concat())
        .peer("anofox-forecast", theirs, |values| values.concat())
        .script(Script::new(PYTHON_PEERS, "transform").array("y", &y).option("lambda", LAMBDA))
        .agree_within(1e-12);
}

fn compare_box_cox_forecast(table: &Table, len: usize) {
    let Some(row) = table.row(&format!("tsforecast/Box-Cox airline forecast, {len}"), TARGET) else { return };
    let (y, model) = (simulate_sales(len), Arima::new(0, 1, 1).seasonal(0, 1, 1, 12).box_cox(Lambda::Auto));
    row.ours(|| model.fit(&y).and_then(|fit| fit.forecast(12)).expect(VALID_INPUT), |forecast| forecast.mean)
        .script(Script::new(R_PEERS, "box_cox_forecast").array("y", &y))
        .agree_within(2e-3);
}

fn compare_fourier_terms(table: &Table, len: usize, period: f64, harmonics: usize) {
    let job = format!("tsforecast/Fourier terms, {harmonics} harmonics of {period}, {len} rows");
    let Some(row) = table.row(&job, TARGET) else { return };
    let times = Vec::from_fn(len, |index| (index + 1) as f64);
    let ours = || fourier_terms(&[(period, harmonics)], 0..len).expect(VALID_INPUT);
    let theirs = || seasonality::fourier_terms(&times, period, harmonics).expect(VALID_INPUT);
    row.ours(ours, |terms| split_columns(&terms, terms.columns()).concat())
        .peer("anofox-forecast", theirs, |columns| columns.concat())
        .agree_within(1e-9);
}

/// R agrees unless it finds a higher likelihood. statsmodels is slower at both sizes.
fn compare_subset_fit(table: &Table, len: usize) {
    let Some(row) = table.row(&format!("tsforecast/subset AR 1, 7 and MA 4, {len}"), TARGET) else { return };
    let y = arima(&[0.4, 0.0, 0.0, 0.0, 0.0, 0.0, 0.3], &[0.0, 0.0, 0.0, 0.4], &[], len, 1);
    let model = Arima::new(0, 0, 0).ar_lags(&[1, 7]).ma_lags(&[4]);
    row.ours(|| model.fit(&y).expect(VALID_INPUT), |fit| vec![fit.log_likelihood()])
        .script(Script::new(R_PEERS, "subset").array("y", &y))
        .agree_if(|ours, theirs| ours[0] > theirs[0] - 0.01);
}

/// The answer is the mean and the spread of the last step, in units of the forecast's standard deviation.
/// R's `simulate` is slower than statsmodels at both sizes.
fn compare_simulation(table: &Table, steps: usize, path_count: usize) {
    let job = format!("tsforecast/simulation, {path_count} paths of {steps}");
    let Some(row) = table.row(&job, TARGET) else { return };
    let y = airline(144, 1);
    let fit = Arima::new(0, 1, 1).seasonal(0, 1, 1, 12).fit(&y).expect(VALID_INPUT);
    let forecast = fit.forecast(steps).expect(VALID_INPUT);
    let summarise = |paths: tsforecast::Paths| {
        let scores = || {
            paths
                .iter()
                .map(|path| (path[steps - 1] - forecast.mean[steps - 1]) / forecast.std_dev[steps - 1])
        };
        let mean_square = scores().map(|score| score * score).sum::<f64>() / path_count as f64;
        vec![scores().sum::<f64>() / path_count as f64, mean_square.sqrt()]
    };
    row.ours(|| fit.simulate(Simulation::new(steps, path_count)).expect(VALID_INPUT), summarise)
        .script(
            Script::new(PYTHON_PEERS, "simulation")
                .array("y", &y)
                .option("steps", steps)
                .option("paths", path_count),
        )
        .agree_within(6.0 / (path_count as f64).sqrt());
}

/// anofox-forecast's `cross_validate` stops at five origins, so its models are refitted in a loop.
fn compare_baselines(table: &Table, len: usize) {
    const HORIZON: usize = 6;
    let Some(row) = table.row(&format!("tsforecast/backtest of three baselines, {len}"), TARGET) else {
        return;
    };
    let y = simulate_sales(len);
    let days = (0..len as i64).filter_map(|day| DateTime::from_timestamp(86_400 * day, 0));
    let dated = TimeSeries::univariate(days.collect(), y.clone()).expect(VALID_INPUT);
    let theirs = || {
        let (mut sums, mut count) = ([0.0; 3], 0);
        for origin in len / 2..len {
            let (past, steps) = (dated.slice(0, origin).expect(VALID_INPUT), HORIZON.min(len - origin));
            let models: [&mut dyn Forecaster; 3] =
                [&mut Naive::new(), &mut SeasonalNaive::new(12), &mut RandomWalkWithDrift::new()];
            for (sum, model) in sums.iter_mut().zip(models) {
                let forecast = model.fit(&past).and_then(|()| model.predict_with_intervals(steps, 0.95));
                let errors = forecast.as_ref().expect(VALID_INPUT).primary().iter().zip(&y[origin..]);
                *sum += errors.map(|(mean, actual)| (actual - mean).abs()).sum::<f64>();
            }
            count += steps;
        }
        sums.map(|sum| sum / count as f64)
    };
    let ours = || Backtest::new(len / 2).horizon(HORIZON).period(12).run_baselines(&y).expect(VALID_INPUT);
    row.ours(ours, |results| results.iter().map(|(_, result)| result.overall.mae).collect())
        .peer("anofox-forecast", theirs, Vec::from)
        .agree_within(1e-9);
}

fn compare_var(table: &Table, dim: usize, len: usize, lags: usize) {
    const COLUMNS: usize = 2;
    let (rows, regressors) = (system(dim, len), arima(&[], &[], &[], COLUMNS * len, 2));
    let start_row = |job: &str| table.row(&format!("tsforecast/VAR {job}, {dim} series of {len}"), TARGET);
    let script = |job| {
        Script::new(PYTHON_PEERS, job)
            .array("rows", &rows)
            .array("regressors", &regressors)
            .option("dim", dim)
            .option("lags", lags)
    };
    let fit_var = || Var::new(lags).fit_with(&rows, dim, &regressors, COLUMNS).expect(VALID_INPUT);
    if let Some(row) = start_row("with regressors") {
        let series = split_columns(&rows, dim);
        let regressor_rows: Vec<Vec<f64>> =
            regressors.as_chunks::<COLUMNS>().0.iter().map(Vec::from).collect();
        let theirs =
            || inferust::time_series::Varmax::new(lags).fit(&series, &regressor_rows).expect(VALID_INPUT);
        row.ours(fit_var, |fit| fit.regressor_coefficients())
            .peer("inferust", theirs, |fit| {
                fit.coefficients.iter().flat_map(|equation| equation[1 + lags * dim..].to_vec()).collect()
            })
            .script(script("var"))
            .agree_within(1e-8);
    }
    if let Some(row) = start_row("with standard errors") {
        row.ours(
            || fit_var().coefficient_table(),
            |table| {
                table
                    .iter()
                    .flat_map(|equation| &equation[..lags * dim])
                    .filter_map(|row| row.std_error)
                    .collect()
            },
        )
        .script(script("var_std_errors"))
        .agree_within(1e-8);
    }
    if let Some(row) = start_row("variance decomposition") {
        let fit = fit_var();
        row.ours(|| fit.variance_decomposition(24).expect(VALID_INPUT), |fractions| fractions.concat())
            .script(script("variance_decomposition"))
            .agree_within(1e-8);
    }
}

/// inferust's `Vecm` is no peer: it symmetrises Johansen's eigenproblem, which changes the answer.
fn compare_cointegration(table: &Table, dim: usize, len: usize, lags: usize) {
    // Every series is its own stationary process plus a multiple of one random walk.
    let (walk, mut rows) = (arima(&[], &[], &[1], len, 2), system(dim, len));
    rows.iter_mut()
        .enumerate()
        .for_each(|(index, value)| *value += (1 + index % dim) as f64 * walk[index / dim]);
    let start_row = |job: &str| table.row(&format!("tsforecast/{job}, {dim} series of {len}"), TARGET);
    let script =
        |job| Script::new(PYTHON_PEERS, job).array("rows", &rows).option("dim", dim).option("lags", lags);
    if let Some(row) = start_row("Johansen") {
        let ours = || Johansen::new(lags, Deterministic::Constant).test(&rows, dim).expect(VALID_INPUT);
        row.ours(ours, |test| test.trace.iter().map(|test| test.statistic).collect())
            .script(script("johansen"))
            .agree_within(1e-6);
    }
    if let Some(row) = start_row("VECM") {
        let ours = || Vecm::new(lags, dim - 1, Deterministic::Constant).fit(&rows, dim).expect(VALID_INPUT);
        row.ours(ours, |fit| fit.cointegrating_vectors().concat()).script(script("vecm")).agree_within(1e-6);
    }
}
