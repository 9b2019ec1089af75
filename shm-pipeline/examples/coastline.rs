//! Yearly surveys of a simulated landslip on a coast: when will its scar be 60 m across?

use std::f64::consts::PI;

use shm_pipeline::growth::{Defect, Forecaster, Horizon, Observations, Result};

/// The scar's edge, as a half ellipse that widens by 2.5 m a year.
fn survey(year: i32) -> Vec<[f64; 2]> {
    let age = f64::from(year - 2015);
    let (half_width, depth) = (10.0 + 1.25 * age + 0.2 * (2.3 * age).sin(), 6.0 + 0.5 * age);
    let angles = (0..=40).map(|step| PI * f64::from(step) / 40.0);
    angles.map(|angle| [half_width * angle.cos(), depth * angle.sin()]).collect()
}

fn main() -> Result<()> {
    let years = 2015..=2026;
    let scar =
        Defect::new(years.clone().map(f64::from).collect(), Observations::Flat(years.map(survey).collect()));
    let prognosis = Forecaster::new().horizon(Horizon::Steps(3)).critical_length(60.0).forecast(&scar)?;

    for forecast in &prognosis.forecasts {
        let area = forecast.outline.as_ref().map_or(f64::NAN, |outline| outline.area());
        println!("{}: {:.1} m across, {area:.0} m²", forecast.time, forecast.length);
    }
    if let (Some(earliest), Some(expected)) = (prognosis.critical.earliest, prognosis.critical.expected) {
        println!("60 m is expected in {expected:.0}, and could come as early as {earliest:.0}");
    }
    Ok(())
}
