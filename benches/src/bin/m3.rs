//! Scores `AutoArima` on the M3 competition beside R's `auto.arima`, and prints a Markdown table:
//! `cargo run --release -p shm-benches --bin m3`. R's scores come from `peers/m3_auto_arima.R`.

use std::collections::HashMap;

use rayon::prelude::*;
use shm_benches::series::{M3Series, m3};
use tsforecast::{AutoArima, Order};

/// The MASE, and the model as `pdqPDQ`, with a `c` if it has a constant.
fn score(series: &M3Series) -> tsforecast::Result<(f64, String)> {
    let fit = AutoArima::new().period(series.period).fit(&series.train)?;
    let Order { p, d, q, seasonal_p, seasonal_d, seasonal_q, .. } = fit.order();
    let constant = fit.constant().map_or("", |_| "c");
    let mase = series.mase(&fit.forecast(series.test.len())?.mean);
    Ok((mase, format!("{p}{d}{q}{seasonal_p}{seasonal_d}{seasonal_q}{constant}")))
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut in_r = HashMap::new();
    for line in include_str!("../../peers/m3_auto_arima.csv").lines().skip(1) {
        let [name, model, mase] = line.split(',').collect::<Vec<_>>()[..] else { return Err(line.into()) };
        in_r.insert(name, (mase.parse::<f64>()?, model));
    }
    let all = m3();
    println!(
        "| Frequency | Series | MASE | Compared with R | Ours there | R there | Difference | Same model |"
    );
    println!("|---|--:|--:|--:|--:|--:|--:|--:|");
    for frequency in ["yearly", "quarterly", "monthly", "other"] {
        let group: Vec<&M3Series> = all.iter().filter(|series| series.frequency == frequency).collect();
        let scores = group.par_iter().map(|series| score(series)).collect::<tsforecast::Result<Vec<_>>>()?;
        let pairs: Vec<_> = group
            .iter()
            .zip(&scores)
            .filter_map(|(series, ours)| Some((ours, in_r.get(&*series.name)?)))
            .collect();
        let (count, compared) = (group.len(), pairs.len());
        let mase = scores.iter().map(|(mase, _)| mase).sum::<f64>() / count as f64;
        let ours = pairs.iter().map(|(ours, _)| ours.0).sum::<f64>() / compared as f64;
        let theirs = pairs.iter().map(|(_, theirs)| theirs.0).sum::<f64>() / compared as f64;
        let same = 100 * pairs.iter().filter(|(ours, theirs)| ours.1 == theirs.1).count() / compared;
        let difference = 100.0 * (ours / theirs - 1.0);
        println!(
            "| {frequency} | {count} | {mase:.3} | {compared} | {ours:.3} | {theirs:.3} | {difference:+.1}% | {same}% |"
        );
    }
    Ok(())
}
