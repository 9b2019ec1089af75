mod accuracy;
mod cases;
mod invariance;
mod preparation;
mod remaining_life;

use shm_pipeline::growth::{Defect, Forecaster, Horizon, Observations, Outline, Prognosis};

fn make_lengths(times: impl IntoIterator<Item = f64>, length: impl Fn(f64) -> f64) -> Defect {
    let times: Vec<f64> = times.into_iter().collect();
    let lengths = times.iter().map(|&time| length(time)).collect();
    Defect::new(times, Observations::Lengths(lengths))
}

fn list_times(count: u32) -> impl Iterator<Item = f64> {
    (0..count).map(f64::from)
}

fn get_clouds(defect: &mut Defect) -> &mut Vec<Vec<[f64; 2]>> {
    let Observations::Flat(clouds) = &mut defect.observations else { panic!("not flat") };
    clouds
}

fn forecast_at(defect: &Defect, time: f64) -> Prognosis {
    Forecaster::new().horizon(Horizon::At(vec![time])).forecast(defect).unwrap()
}

fn get_outline(prognosis: &Prognosis) -> &Outline {
    prognosis.forecasts[0].outline.as_ref().unwrap()
}

#[track_caller]
fn assert_close(actual: f64, expected: f64, relative: f64) {
    assert!((actual - expected).abs() <= relative * expected.abs(), "actual {actual}, expected {expected}");
}
