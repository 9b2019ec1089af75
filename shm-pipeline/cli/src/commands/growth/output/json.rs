//! The JSON of `shm growth`.

use serde::Serialize;
use shm_pipeline::Verdict;
use shm_pipeline::growth::paper::Tracks;
use shm_pipeline::growth::{
    self, Basis, Critical, FleetComparison, Law, LifeScore, Outline, Prognosis, Score, Status, Trial,
};

use crate::commands::growth::input::Inspections;
use crate::commands::growth::outcome::{EvaluateOutcome, ForecastOutcome};
use crate::input::{TimeAxis, TimeValue};

#[derive(Serialize)]
pub struct ForecastResultJson<'a> {
    verdict: Verdict,
    valid_until: Option<TimeValue>,
    columns: Vec<ColumnJson<'a>>,
    time_axis: TimeAxisJson<'a>,
    length_unit: Option<&'a str>,
    level: f64,
    critical_length: Option<f64>,
    critical_depth: Option<f64>,
    defects: Vec<DefectJson<'a>>,
}

#[derive(Serialize)]
struct ColumnJson<'a> {
    name: &'a str,
    role: &'a str,
}

fn list_columns(input: &Inspections) -> Vec<ColumnJson<'_>> {
    input.columns.iter().map(|(name, role)| ColumnJson { name, role }).collect()
}

#[derive(Serialize)]
struct TimeAxisJson<'a> {
    name: &'a str,
    unit: Option<&'a str>,
    dates: bool,
}

#[derive(Serialize)]
struct DefectJson<'a> {
    name: &'a str,
    verdict: Verdict,
    inspections: usize,
    last: Option<InspectionJson>,
    forecasts: Vec<ForecastJson<'a>>,
    critical_length: Option<f64>,
    critical: CriticalJson,
    remaining_life: SpansJson,
    next_inspection: Option<TimeValue>,
    length_now: Option<f64>,
    rate: Option<f64>,
    exponent: Option<IntervalJson>,
    fleet: Option<FleetComparison>,
    depth: Option<DepthJson>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    laws: Vec<LawWeightJson>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tracks: Option<&'a Tracks>,
    specks: Vec<SpecksJson<'a>>,
    warnings: Vec<String>,
}

#[derive(Serialize)]
struct SpansJson {
    earliest: Option<f64>,
    expected: Option<f64>,
    latest: Option<f64>,
}

#[derive(Serialize)]
struct IntervalJson {
    estimate: f64,
    interval: [f64; 2],
}

#[derive(Serialize)]
struct DepthJson {
    last: f64,
    rate: Option<f64>,
    critical: CriticalJson,
    governs: bool,
}

#[derive(Serialize)]
struct InspectionJson {
    time: Option<TimeValue>,
    length: f64,
}

#[derive(Serialize)]
struct ForecastJson<'a> {
    time: Option<TimeValue>,
    #[serde(flatten)]
    shape: ShapeJson<'a>,
    length: f64,
    length_interval: Option<[f64; 2]>,
    depth: Option<f64>,
    depth_interval: Option<[f64; 2]>,
    outer: Option<ShapeJson<'a>>,
}

#[derive(Default, Serialize)]
struct ShapeJson<'a> {
    outline: Option<Vec<&'a [f64]>>,
    area: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    faces: Option<&'a [[usize; 3]]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    volume: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    path: Option<&'a [[f64; 2]]>,
}

#[derive(Serialize)]
struct CriticalJson {
    status: Status,
    earliest: Option<TimeValue>,
    expected: Option<TimeValue>,
    latest: Option<TimeValue>,
    reason: Option<String>,
}

#[derive(Serialize)]
struct LawWeightJson {
    law: Law,
    weight: f64,
}

#[derive(Serialize)]
struct SpecksJson<'a> {
    time: Option<TimeValue>,
    points: Vec<&'a [f64]>,
    length_with: f64,
}

impl<'a> ForecastResultJson<'a> {
    pub fn new(outcome: &'a ForecastOutcome) -> Self {
        let ForecastOutcome { args, input, prognoses, verdict } = outcome;
        Self {
            verdict: *verdict,
            valid_until: ForecastOutcome::find_valid_until(prognoses)
                .and_then(|time| input.axis.to_value(time)),
            columns: list_columns(input),
            time_axis: TimeAxisJson {
                name: &input.axis.name,
                unit: input.axis.unit.as_deref(),
                dates: input.axis.is_date(),
            },
            length_unit: input.unit.as_deref(),
            level: args.input.level,
            critical_length: args.input.critical_length,
            critical_depth: args.input.critical_depth,
            defects: (0..prognoses.len()).map(|index| DefectJson::new(outcome, index)).collect(),
        }
    }
}

impl<'a> DefectJson<'a> {
    fn new(outcome: &'a ForecastOutcome, index: usize) -> Self {
        let (name, prognosis, axis) =
            (&outcome.input.names[index], &outcome.prognoses[index], &outcome.input.axis);
        let Prognosis { history, critical, basis, estimate, .. } = prognosis;
        let convert_forecast = |forecast: &'a growth::Forecast| {
            let convert_shape = |outline: &'a Option<Outline>, slot: usize| {
                Some(ShapeJson::new(outline.as_ref()?, forecast.paths.as_ref().map(|paths| &paths[slot][..])))
            };
            ForecastJson {
                time: axis.to_value(forecast.time),
                shape: convert_shape(&forecast.outline, 0).unwrap_or_default(),
                length: forecast.length,
                length_interval: forecast.length_interval,
                depth: forecast.depth.map(|depths| depths[1]),
                depth_interval: forecast.depth.map(|[lower, _, upper]| [lower, upper]),
                outer: convert_shape(&forecast.outer, 1),
            }
        };
        let dimension = history.outlines().first().map_or(2, Outline::dimension);
        let convert_specks = |specks: &'a growth::Specks| SpecksJson {
            time: axis.to_value(specks.time),
            points: specks.points.iter().map(|point| &point[..dimension]).collect(),
            length_with: specks.length_with,
        };
        let [earliest, expected, latest] = outcome.compute_remaining_life(index);
        let last = history.times().last().zip(history.lengths().last());
        Self {
            name,
            verdict: prognosis.verdict,
            inspections: history.len(),
            last: last.map(|(&time, &length)| InspectionJson { time: axis.to_value(time), length }),
            forecasts: prognosis.forecasts.iter().map(convert_forecast).collect(),
            critical_length: prognosis.critical_length,
            critical: CriticalJson::new(critical, axis),
            remaining_life: SpansJson { earliest, expected, latest },
            next_inspection: prognosis.next_inspection.and_then(|time| axis.to_value(time)),
            length_now: estimate.map(|estimate| estimate.size),
            rate: estimate.map(|estimate| estimate.rate),
            exponent: estimate
                .and_then(|estimate| estimate.exponent)
                .map(|[lower, estimate, upper]| IntervalJson { estimate, interval: [lower, upper] }),
            fleet: estimate.and_then(|estimate| estimate.fleet),
            depth: prognosis.depth.map(|depth| DepthJson {
                last: depth.last,
                rate: depth.estimate.map(|estimate| estimate.rate),
                critical: CriticalJson::new(&depth.critical, axis),
                governs: depth.is_governing,
            }),
            laws: if let Basis::Laws(laws) = basis {
                laws.iter().map(|&(law, weight)| LawWeightJson { law, weight }).collect()
            } else {
                Vec::new()
            },
            tracks: if let Basis::Tracks(tracks) = basis { Some(tracks) } else { None },
            specks: history.specks().iter().map(convert_specks).collect(),
            warnings: prognosis.cautions.iter().map(ToString::to_string).collect(),
        }
    }
}

impl CriticalJson {
    fn new(critical: &Critical, axis: &TimeAxis) -> Self {
        let [earliest, expected, latest] =
            [critical.earliest, critical.expected, critical.latest].map(|time| axis.to_value(time?));
        Self {
            status: critical.status,
            earliest,
            expected,
            latest,
            reason: critical.reason.map(|reason| reason.to_string()),
        }
    }
}

impl<'a> ShapeJson<'a> {
    fn new(outline: &'a Outline, path: Option<&'a [[f64; 2]]>) -> Self {
        let solid = if let Outline::Solid(solid) = outline { Some(solid) } else { None };
        Self {
            outline: Some(outline.vertices()),
            area: Some(outline.area()),
            faces: solid.map(|solid| solid.faces()),
            volume: solid.map(|solid| solid.volume()),
            path,
        }
    }
}

#[derive(Serialize)]
pub struct EvaluationJson<'a> {
    columns: Vec<ColumnJson<'a>>,
    level: f64,
    length_unit: Option<&'a str>,
    scores: Vec<ScoreJson>,
    remaining_life: Option<LifeScore>,
    defects: Vec<DefectScoresJson<'a>>,
}

#[derive(Serialize)]
struct DefectScoresJson<'a> {
    name: &'a str,
    scores: Vec<ScoreJson>,
    remaining_life: Option<LifeScore>,
}

#[derive(Serialize)]
struct ScoreJson {
    method: &'static str,
    steps: usize,
    #[serde(flatten)]
    score: Score,
}

impl<'a> EvaluationJson<'a> {
    pub fn new(outcome: &'a EvaluateOutcome) -> Self {
        let compute_scores = |trials: &[Vec<Trial>]| {
            let compute_score = |(method, steps): (growth::Method, usize)| ScoreJson {
                method: method.name(),
                steps,
                score: Score::of(trials.iter().flatten(), method, steps),
            };
            outcome.list_cases().into_iter().map(compute_score).collect()
        };
        let defects = outcome.input.names.iter().zip(outcome.trials.chunks(1)).zip(&outcome.life_trials);
        Self {
            columns: list_columns(&outcome.input),
            remaining_life: LifeScore::new(&outcome.life_trials.concat()),
            level: outcome.args.level,
            length_unit: outcome.input.unit.as_deref(),
            scores: compute_scores(&outcome.trials),
            defects: defects
                .map(|((name, trials), life_trials)| DefectScoresJson {
                    name,
                    scores: compute_scores(trials),
                    remaining_life: LifeScore::new(life_trials),
                })
                .collect(),
        }
    }
}
