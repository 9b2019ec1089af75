//! The metrics of an evaluation, with intervals that allow for records of one specimen being alike.

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;
use stsa::{ClusterBootstrap, ClusteredRoc, ScoredCase};

use super::pod::{Pod, PodRefusal};
use crate::ultrasonic::error::Result;
use crate::ultrasonic::input::Specimen;
use crate::ultrasonic::method::Method;
use crate::ultrasonic::numeric::select_evenly;

const LEVEL: f64 = 0.95;
const RESAMPLE_COUNT: usize = 400;
/// With fewer specimens than this, blocks of consecutive records are resampled instead of whole specimens.
const MIN_CLUSTER_COUNT: usize = 3;
const BLOCKS_PER_SPECIMEN: usize = 20;
const MAX_BIN_COUNT: usize = 12;
const RECORDS_PER_BIN: usize = 15;
const ROC_POINTS: usize = 200;

/// A metric with its 95% interval.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Estimate {
    /// The metric.
    pub value: f64,
    /// Its lower and upper bounds.
    pub interval: [f64; 2],
}

/// The probability of an alarm for cracks of similar length.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct LengthBin {
    /// The shortest and the longest crack in the bin.
    pub crack_length: [f64; 2],
    /// The fraction of their records that were in alarm.
    pub probability: Estimate,
}

/// One specimen's metrics, averaged over the splits that tested it.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct SpecimenPerformance {
    /// Its name.
    pub name: String,
    /// The number of splits that tested it.
    pub tests: usize,
    /// The number of separate alarms that began while it was healthy.
    pub false_alarms: f64,
    /// The fraction of tests with any such alarm, if it has healthy records after its baseline.
    pub falsely_alarmed: Option<f64>,
    /// The fraction of tests in which a cracked record alarmed, if it has any.
    pub detected: Option<f64>,
    /// The records from its first cracked one to the first of them in alarm, when detected.
    pub delay_records: Option<f64>,
    /// The same delay in the labels' time.
    pub delay_time: Option<f64>,
}

/// One method's metrics on held-out specimens, each of which counts once however often it was tested.
///
/// The accuracies compare each score with the threshold. The other metrics count alarms, which may need a run.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Performance {
    /// The method.
    pub method: Method,
    /// The probability that a cracked record outscores a healthy one.
    pub auc: Option<Estimate>,
    /// The fraction of records classified correctly.
    pub accuracy: Option<Estimate>,
    /// The mean of that fraction among cracked and among healthy records.
    pub balanced_accuracy: Option<Estimate>,
    /// The fraction of cracked records in alarm.
    pub cracked_alarmed: Option<Estimate>,
    /// The fraction of healthy records in alarm.
    pub healthy_alarmed: Option<Estimate>,
    /// The mean number of false alarms on a specimen that has healthy records after its baseline.
    pub false_alarms_per_specimen: Option<f64>,
    /// The fraction of those specimens with any.
    pub specimens_falsely_alarmed: Option<Estimate>,
    /// The fraction of cracked specimens that alarmed.
    pub specimens_detected: Option<Estimate>,
    /// The median delay of detection, in records.
    pub delay_records: Option<f64>,
    /// The median delay of detection, in the labels' time.
    pub delay_time: Option<f64>,
    /// The accuracy on the training specimens of each split.
    pub training_accuracy: Vec<f64>,
    /// The accuracy on the testing specimens of each split.
    pub testing_accuracy: Vec<f64>,
    /// The ROC curve, as false and true positive rates.
    pub roc: Vec<[f64; 2]>,
    /// The probability of detection, by rising crack length. Empty without lengths.
    pub detection_by_length: Vec<LengthBin>,
    /// The hit/miss curve, when the data support one.
    pub pod: Option<Pod>,
    /// Otherwise, why they do not.
    pub pod_refusal: Option<PodRefusal>,
    /// Each specimen that was tested.
    pub specimens: Vec<SpecimenPerformance>,
}

#[derive(Clone, Copy)]
struct Outcome {
    index: usize,
    ratio: f64,
    alarm: bool,
    cracked: bool,
    crack_length: Option<f64>,
}

/// One specimen's labelled records after the baseline, judged once.
pub(super) struct Trial {
    pub specimen: usize,
    outcomes: Vec<Outcome>,
}

pub(super) struct Round {
    pub training: Vec<Trial>,
    pub testing: Vec<Trial>,
}

impl Trial {
    /// `scores` start after the `baseline`. A record without a score counts as one that found nothing.
    pub fn new(index: usize, specimen: &Specimen, scores: &[Option<(f64, bool)>], baseline: usize) -> Self {
        let outcomes = specimen.labels.iter().enumerate().skip(baseline).zip(scores).filter_map(
            |((index, label), score)| {
                let ((ratio, alarm), crack_length) =
                    (score.unwrap_or_default(), label.crack_length.filter(|&length| length > 0.0));
                Some(Outcome { index, ratio, alarm, cracked: label.cracked?, crack_length })
            },
        );
        Self { specimen: index, outcomes: outcomes.collect() }
    }
}

impl Outcome {
    fn is_correct(&self) -> bool {
        (self.ratio > 1.0) == self.cracked
    }
}

/// All held-out outcomes, each with its weight and the cluster that it is resampled in.
struct Pool {
    outcomes: Vec<(Outcome, f64, usize)>,
    bootstrap: ClusterBootstrap,
}

impl Pool {
    fn new(tests: &[Vec<&Trial>], seed: u64) -> Result<Self> {
        let parts = if tests.len() < MIN_CLUSTER_COUNT { BLOCKS_PER_SPECIMEN } else { 1 };
        let mut outcomes = Vec::new();
        for (specimen, trials) in tests.iter().enumerate() {
            for trial in trials {
                let cluster = |position| specimen * parts + position * parts / trial.outcomes.len();
                let add_weight = |(position, outcome): (usize, &Outcome)| {
                    (*outcome, (trials.len() as f64).recip(), cluster(position))
                };
                outcomes.extend(trial.outcomes.iter().enumerate().map(add_weight));
            }
        }
        let mut rng = Pcg64Mcg::seed_from_u64(seed);
        let bootstrap = ClusterBootstrap::new(tests.len() * parts, RESAMPLE_COUNT, &mut |count| {
            rng.random_range(0..count)
        })?;
        Ok(Self { outcomes, bootstrap })
    }

    /// `statistic` takes each cluster's count, and is NaN where a class is missing.
    fn estimate(&self, statistic: &dyn Fn(&[f64]) -> f64) -> Option<Estimate> {
        self.bootstrap.estimate(LEVEL, statistic).map(|(value, interval)| Estimate { value, interval })
    }

    /// Each cluster's weight of hits and of all, among the outcomes for which `hit` has an answer.
    fn tally(&self, hit: impl Fn(&Outcome) -> Option<bool>) -> Vec<[f64; 2]> {
        let mut clusters = vec![[0.0; 2]; self.bootstrap.cluster_count()];
        for (outcome, weight, cluster) in &self.outcomes {
            if let Some(hit) = hit(outcome) {
                clusters[*cluster][0] += weight * f64::from(hit);
                clusters[*cluster][1] += weight;
            }
        }
        clusters
    }

    /// The mean of the tallies' fractions. Resampling cannot doubt a perfect score, so Wilson's bounds widen it.
    fn estimate_fraction(&self, tallies: &[Vec<[f64; 2]>]) -> Option<Estimate> {
        let totals = |tally: &[[f64; 2]], counts: &[f64]| {
            [0, 1].map(|part| {
                tally.iter().zip(counts).map(|(cluster, count)| cluster[part] * count).sum::<f64>()
            })
        };
        let weight = (tallies.len() as f64).recip();
        let mut estimate = self.estimate(&|counts| {
            tallies.iter().map(|tally| totals(tally, counts)).map(|[hits, all]| weight * hits / all).sum()
        })?;
        let mut bounds = [0.0; 2];
        for tally in tallies {
            let [hits, all] = totals(tally, &vec![1.0; tally.len()]);
            let [lower, upper] = estimate_proportion(hits, all)?.interval;
            bounds = [bounds[0] + weight * lower, bounds[1] + weight * upper];
        }
        estimate.interval = [estimate.interval[0].min(bounds[0]), estimate.interval[1].max(bounds[1])];
        Some(estimate)
    }

    fn build_roc(&self) -> Result<ClusteredRoc> {
        let cases = self.outcomes.iter().map(|&(outcome, weight, cluster)| ScoredCase {
            score: outcome.ratio.min(f64::MAX),
            is_positive: outcome.cracked,
            weight,
            cluster,
        });
        Ok(ClusteredRoc::new(&cases.collect::<Vec<_>>())?)
    }

    fn bin_by_length(&self, specimens: &[Specimen]) -> Vec<LengthBin> {
        let labels = specimens.iter().flat_map(|specimen| &specimen.labels);
        let mut lengths: Vec<f64> =
            labels.filter_map(|label| label.crack_length).filter(|&length| length > 0.0).collect();
        lengths.sort_by(f64::total_cmp);
        let mut starts: Vec<f64> =
            select_evenly(lengths.len(), (lengths.len() / RECORDS_PER_BIN).clamp(1, MAX_BIN_COUNT))
                .map(|at| lengths[at])
                .collect();
        starts.dedup();
        let ends = starts.iter().skip(1).copied().chain([f64::INFINITY]);
        let bin = |(&start, end): (&f64, f64)| {
            let inside = |length: &f64| (start..end).contains(length);
            let probability = self.estimate_fraction(&[
                self.tally(|outcome| outcome.crack_length.filter(inside).map(|_| outcome.alarm))
            ])?;
            Some(LengthBin { crack_length: [start, lengths.iter().copied().rfind(inside)?], probability })
        };
        starts.iter().zip(ends).filter_map(bin).collect()
    }
}

impl Performance {
    pub(super) fn new(method: Method, specimens: &[Specimen], rounds: &[Round], seed: u64) -> Result<Self> {
        let mut tests = vec![Vec::new(); specimens.len()];
        rounds.iter().flat_map(|round| &round.testing).for_each(|trial| tests[trial.specimen].push(trial));
        tests.retain(|trials| !trials.is_empty());
        let pool = Pool::new(&tests, seed)?;
        let roc = pool.build_roc()?;
        let mut points = roc.compute_points();
        points.dedup_by_key(|[x, y]| ((*x + *y) * (ROC_POINTS / 2) as f64) as usize);
        // Each record is one trial, however many splits tested it.
        let pod_trials = tests.iter().flat_map(|trials| {
            trials[0].outcomes.iter().enumerate().filter_map(|(position, outcome)| {
                let hit_fraction =
                    compute_mean(trials.iter().map(|trial| trial.outcomes[position].alarm.into()))?;
                Some((outcome.crack_length?, hit_fraction, trials[0].specimen))
            })
        });
        let pod = Pod::fit(&pod_trials.collect::<Vec<_>>());
        let among = |cracked: bool, hit: fn(&Outcome) -> bool| {
            pool.tally(|outcome| (outcome.cracked == cracked).then(|| hit(outcome)))
        };
        let accuracy = |trials: &[Trial]| {
            compute_mean(
                trials.iter().flat_map(|trial| &trial.outcomes).map(|outcome| outcome.is_correct().into()),
            )
        };

        let per_specimen: Vec<_> = tests
            .iter()
            .map(|trials| SpecimenPerformance::new(&specimens[trials[0].specimen], trials))
            .collect();
        let known = |metric: fn(&SpecimenPerformance) -> Option<f64>| -> Vec<f64> {
            per_specimen.iter().filter_map(metric).collect()
        };
        let estimate_proportion_of =
            |fractions: Vec<f64>| estimate_proportion(fractions.iter().sum(), fractions.len() as f64);
        Ok(Self {
            method,
            pod: pod.ok(),
            pod_refusal: pod.err(),
            auc: pool.estimate(&|counts| roc.compute_auc(counts)),
            accuracy: pool.estimate_fraction(&[pool.tally(|outcome| Some(outcome.is_correct()))]),
            balanced_accuracy: pool
                .estimate_fraction(&[among(true, Outcome::is_correct), among(false, Outcome::is_correct)]),
            cracked_alarmed: pool.estimate_fraction(&[among(true, |outcome| outcome.alarm)]),
            healthy_alarmed: pool.estimate_fraction(&[among(false, |outcome| outcome.alarm)]),
            false_alarms_per_specimen: compute_mean(known(|specimen| {
                specimen.falsely_alarmed.map(|_| specimen.false_alarms)
            })),
            specimens_falsely_alarmed: estimate_proportion_of(known(|specimen| specimen.falsely_alarmed)),
            specimens_detected: estimate_proportion_of(known(|specimen| specimen.detected)),
            delay_records: spc::median(&known(|specimen| specimen.delay_records)).ok(),
            delay_time: spc::median(&known(|specimen| specimen.delay_time)).ok(),
            training_accuracy: rounds.iter().filter_map(|round| accuracy(&round.training)).collect(),
            testing_accuracy: rounds.iter().filter_map(|round| accuracy(&round.testing)).collect(),
            roc: points,
            detection_by_length: pool.bin_by_length(specimens),
            specimens: per_specimen,
        })
    }
}

impl SpecimenPerformance {
    fn new(specimen: &Specimen, trials: &[&Trial]) -> Self {
        let false_alarms = |trial: &&Trial| {
            let alarms = trial.outcomes.chunk_by(|a, b| a.alarm == b.alarm);
            alarms.filter(|records| records[0].alarm && !records[0].cracked).count() as f64
        };
        let first = |cracked: bool| trials[0].outcomes.iter().find(|outcome| outcome.cracked == cracked);
        let onset = first(true).map(|outcome| outcome.index);
        let found = trials
            .iter()
            .filter_map(|trial| trial.outcomes.iter().find(|outcome| outcome.cracked && outcome.alarm));
        let found: Vec<usize> = found.map(|outcome| outcome.index).collect();
        let time = |index: usize| specimen.labels[index].time;
        Self {
            name: specimen.name.clone(),
            tests: trials.len(),
            false_alarms: compute_mean(trials.iter().map(false_alarms)).unwrap_or(0.0),
            falsely_alarmed: first(false)
                .and(compute_mean(trials.iter().map(|trial| false_alarms(trial).min(1.0)))),
            detected: onset.map(|_| found.len() as f64 / trials.len() as f64),
            delay_records: compute_mean(found.iter().filter_map(|index| Some((index - onset?) as f64))),
            delay_time: compute_mean(found.iter().filter_map(|&index| Some(time(index)? - time(onset?)?))),
        }
    }
}

fn compute_mean(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    spc::Moments::of(&values.into_iter().collect::<Vec<_>>()).mean().ok()
}

/// Wilson's interval, for hits that may be averages over several tests.
fn estimate_proportion(hits: f64, all: f64) -> Option<Estimate> {
    let (value, trials) = ((hits / all).min(1.0), all.round() as usize);
    let wilson = spc::proportion_interval((hits.round() as usize).min(trials), trials, LEVEL).ok()?;
    Some(Estimate { value, interval: [wilson.lower.min(value), wilson.upper.max(value)] })
}
