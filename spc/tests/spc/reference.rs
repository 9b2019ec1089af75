//! Values from SciPy, statsmodels and scikit-posthocs, made by `fixtures/make_reference.py`.

use std::sync::LazyLock;

use serde_json::Value;
use spc::{Distribution, Hotelling, Limit, Side};

use crate::support::{assert_near, assert_relative, read_number, read_numbers};

static REFERENCE: LazyLock<Value> =
    LazyLock::new(|| serde_json::from_str(include_str!("../fixtures/reference.json")).unwrap());

fn read_rows<const N: usize>(value: &Value) -> impl Iterator<Item = [f64; N]> {
    value.as_array().unwrap().iter().map(|row| read_numbers(row).try_into().unwrap())
}

#[test]
fn distributions_match_reference() {
    for row in REFERENCE["distributions"].as_array().unwrap() {
        let df = read_numbers(&row["df"]);
        let distribution = match row["law"].as_str().unwrap() {
            "normal" => Distribution::Normal,
            "t" => Distribution::StudentT(df[0]),
            "chi2" => Distribution::ChiSquared(df[0]),
            _ => Distribution::F(df[0], df[1]),
        };
        let [x, cdf, tail, density] = ["x", "cdf", "tail", "pdf"].map(|key| read_number(&row[key]));
        let tolerance = if df.iter().any(|&df| df > 1e3) { 1e-8 } else { 1e-11 };
        // Only the smaller tail is compared: SciPy sometimes rounds the larger to 1.
        assert_relative(
            if cdf < tail { distribution.cdf(x) } else { distribution.tail(x) }.unwrap(),
            cdf.min(tail),
            tolerance,
        );
        assert_near(distribution.cdf(x).unwrap() + distribution.tail(x).unwrap(), 1.0, 1e-15);
        assert_relative(distribution.density(x).unwrap(), density, 10.0 * tolerance);
        assert_relative(
            if cdf < tail { distribution.quantile(cdf) } else { distribution.upper_quantile(tail) }.unwrap(),
            x,
            1e-10,
        );
    }
}

#[test]
fn range_constants_match_reference() {
    for [size, mean, std_dev] in read_rows(&REFERENCE["ranges"]) {
        assert_near(spc::d2(size as usize).unwrap(), mean, 1e-9);
        assert_near(spc::d3(size as usize).unwrap(), std_dev, 1e-8);
    }
}

#[test]
fn tolerance_factors_match_reference() {
    for [count, content, level, one_sided, two_sided] in read_rows(&REFERENCE["tolerance"]) {
        let factor = |side| spc::tolerance_factor(count as usize, content, level, side).unwrap();
        assert_relative(factor(Side::Upper), one_sided, 1e-7);
        assert_relative(factor(Side::Both), two_sided, 1e-7);
    }
    let interval = spc::tolerance_interval(&[1.0, 2.0, 3.0], 0.9, 0.9, Side::Lower).unwrap();
    assert_eq!(interval.lower, 2.0 - spc::tolerance_factor(3, 0.9, 0.9, Side::Lower).unwrap());
    assert_eq!(interval.upper, f64::INFINITY);
}

#[test]
fn proportion_intervals_match_reference() {
    for [successes, trials, lower, upper] in read_rows(&REFERENCE["proportions"]) {
        let interval = spc::proportion_interval(successes as usize, trials as usize, 0.9).unwrap();
        assert_relative(interval.lower, lower, 1e-9);
        assert_relative(interval.upper, upper, 1e-9);
    }
}

#[test]
fn sample_statistics_match_reference() {
    let sample = &REFERENCE["sample"];
    let values = read_numbers(&sample["values"]);
    let mut outliers = spc::generalized_esd(&values, 10, 0.05).unwrap().outliers;
    outliers.sort_unstable();
    assert_eq!(Value::from(outliers), sample["outliers"]);
    for [p, expected] in read_rows(&sample["quantiles"]) {
        assert_relative(spc::quantile(&values, p).unwrap(), expected, 1e-14);
    }
    assert_relative(
        spc::robust_estimate(&values).unwrap().std_dev,
        read_number(&sample["mad"]) * 300.0 / 299.2,
        1e-13,
    );

    let times: Vec<f64> = (0..300).map(|i| 1000.0 + f64::from(i).powf(1.1)).collect();
    let cubic = spc::polynomial_fit(&times, &values, 3).unwrap();
    assert_relative(cubic.r_squared, read_number(&sample["r_squared"]), 1e-10);
    for (actual, expected) in cubic.coefficients.iter().zip(read_numbers(&sample["coefficients"])) {
        assert_relative(*actual, expected, 1e-10);
    }
}

#[test]
fn normal_scores_match_r() {
    // qnorm(ppoints(5))
    for (actual, expected) in spc::normal_scores(5).zip([-1.1797611, -0.4972006, 0.0, 0.4972006, 1.1797611]) {
        assert_near(actual, expected, 1e-7);
    }
}

#[test]
fn hotelling_matches_reference() {
    let case = &REFERENCE["hotelling"];
    let chart =
        Hotelling::new(4).limit(Limit::RunLength(100.0)).fit(&read_numbers(&case["baseline"])).unwrap();
    let (row, t_squared) = (read_numbers(&case["row"]), read_number(&case["t_squared"]));
    assert_relative(chart.limit(), read_number(&case["limit"]), 1e-12);
    for statistic in chart.statistics(&row.repeat(11)).unwrap() {
        assert_relative(statistic, t_squared, 1e-10);
    }
    let contributions = chart.contributions(&row).unwrap();
    assert_relative(contributions.iter().map(|part| part.additive).sum(), t_squared, 1e-10);
    for (actual, expected) in contributions.iter().zip(read_numbers(&case["unique"])) {
        assert_near(actual.unique, expected, 1e-9);
    }
}

#[test]
fn regression_and_pca_match_reference() {
    let case = &REFERENCE["linear_models"];
    let columns: Vec<[f64; 12]> = read_rows(&case["columns"]).collect();
    let fit = spc::linear_fit(&columns, &read_numbers(&case["y"])).unwrap();
    assert_relative(fit.residual_squares, read_number(&case["residual_squares"]), 1e-10);
    let components = spc::principal_components(&columns, 3, 0.0).unwrap();
    let parts =
        components.remove_from(&mut read_numbers(&case["y"])).unwrap().into_iter().map(f64::abs).collect();
    for (actual, name) in [
        (fit.coefficients, "coefficients"),
        (fit.inverse, "inverse"),
        (components.squares, "squares"),
        (parts, "parts"),
    ] {
        assert_eq!(actual.len(), read_numbers(&case[name]).len());
        actual
            .into_iter()
            .zip(read_numbers(&case[name]))
            .for_each(|(actual, expected)| assert_near(actual, expected, 1e-10));
    }
}
