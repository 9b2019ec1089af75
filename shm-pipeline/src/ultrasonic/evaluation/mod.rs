//! Trains on some specimens and tests on the others, many times over.

pub mod performance;
pub mod pod;

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_pcg::Pcg64Mcg;

use super::decision::rule::{Rule, RunCounter};
use super::detector::Detector;
use super::error::{Result, check_min_count, require};
use super::input::Specimen;
use super::method::Method;
use super::options::Settings;
use super::paper::{Classifier, ScreenedSpecimen};
use super::parameters::MIN_BASELINE;
use super::training::limits::{SpecimenEvidence, learn_rule};
use crate::parallel::try_each;
use performance::{Performance, Round, Trial};

const TRAINING_FRACTION: f64 = 0.6;

/// How specimens are split, at random, into 60% for training and 40% for testing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Splits {
    /// How many times: 20 by default, as in the paper.
    pub count: usize,
    /// The seed of the draws.
    pub seed: u64,
}

impl Default for Splits {
    fn default() -> Self {
        Self { count: 20, seed: 0 }
    }
}

/// How well each method did on specimens that it was not trained on.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Evaluation {
    /// The records at the start of each specimen that neither method is scored on.
    pub baseline: usize,
    /// The number of specimens trained on in each split. It is 0 for a lone specimen, which is judged by its
    /// baseline alone.
    pub training_specimens: usize,
    /// The number of specimens tested in each split.
    pub testing_specimens: usize,
    /// The splits that were left out, because their training specimens lacked healthy or cracked records.
    pub skipped_splits: usize,
    /// The default method and then the paper's, or the paper's alone when that was asked for. The paper's
    /// method takes one channel, so it is left out for several.
    pub methods: Vec<Performance>,
}

/// For each record of each specimen after its baseline: the score over the threshold, and whether it is in alarm.
type Scores = Vec<Vec<Option<(f64, bool)>>>;

impl Detector {
    /// Scores the default method and the paper's on the same seeded splits of labelled specimens.
    ///
    /// # Errors
    /// As [`Detector::train`], and when the records after the baselines are not of both classes.
    pub fn evaluate(&self, specimens: &[Specimen], splits: Splits) -> Result<Evaluation> {
        let (settings, length) = (self.settings()?, self.find_common_length(specimens)?);
        require(
            (1..=10_000).contains(&splits.count),
            "the number of splits",
            splits.count as f64,
            "from 1 to 10000",
        )?;
        let baseline = self.choose_baseline(specimens);
        let count = |specimen: &Specimen, cracked| {
            specimen.labels.iter().skip(baseline).filter(|label| label.cracked == Some(cracked)).count()
        };
        let total = |cracked| specimens.iter().map(|specimen| count(specimen, cracked)).sum();
        check_min_count("records labelled as cracked after the baseline", 1, total(true))?;
        check_min_count("records labelled as healthy after the baseline", 1, total(false))?;

        let training =
            ((TRAINING_FRACTION * specimens.len() as f64).round() as usize).min(specimens.len() - 1);
        let mut draws =
            if training == 0 { vec![Vec::new()] } else { draw_splits(specimens.len(), training, splits) };
        let drawn = draws.len();
        if training == 0 {
            check_min_count("baseline records for a lone specimen", MIN_BASELINE, baseline)?;
        } else {
            let has_both_classes =
                |index: &usize| specimens[*index].first_cracked().is_some_and(|first| first > 0);
            draws.retain(|chosen| chosen.iter().any(has_both_classes));
            check_min_count(
                "splits that train on a specimen with healthy and cracked records",
                1,
                draws.len(),
            )?;
        }

        let mut methods = Vec::new();
        let mut measure = |method, scores: Vec<Scores>| {
            let round = |(chosen, scores): (&Vec<usize>, Scores)| {
                let trial = |(index, scores): (usize, Vec<_>)| {
                    Trial::new(index, &specimens[index], &scores, baseline)
                };
                let (training, testing) = scores
                    .into_iter()
                    .enumerate()
                    .map(trial)
                    .partition(|trial| chosen.contains(&trial.specimen));
                Round { training, testing }
            };
            let rounds: Vec<Round> = draws.iter().zip(scores).map(round).collect();
            Performance::new(method, specimens, &rounds, splits.seed)
                .map(|performance| methods.push(performance))
        };
        if self.resolve_method()? == Method::Default {
            let evidence = self.gather_evidence(specimens, baseline, length)?;
            measure(
                Method::Default,
                try_each(&draws, |chosen| score_by_default(&evidence, chosen, baseline, settings.run))?,
            )?;
        }
        if self.resolve_channels()?.len() <= 1 {
            let screened: Vec<_> =
                specimens.iter().map(|specimen| ScreenedSpecimen::new(specimen, length)).collect();
            measure(
                Method::Paper,
                try_each(&draws, |chosen| score_by_paper(&screened, chosen, baseline, &settings))?,
            )?;
        }
        Ok(Evaluation {
            baseline,
            training_specimens: training,
            testing_specimens: specimens.len() - training,
            skipped_splits: drawn - draws.len(),
            methods,
        })
    }
}

fn draw_splits(specimens: usize, training: usize, splits: Splits) -> Vec<Vec<usize>> {
    let (mut rng, mut order) = (Pcg64Mcg::seed_from_u64(splits.seed), (0..specimens).collect::<Vec<_>>());
    let mut split = || {
        order.shuffle(&mut rng);
        order[..training].to_vec()
    };
    (0..splits.count).map(|_| split()).collect()
}

fn score_by_default(
    specimens: &[SpecimenEvidence],
    chosen: &[usize],
    baseline: usize,
    run: usize,
) -> Result<Scores> {
    let training: Vec<_> = chosen.iter().map(|&index| &specimens[index]).collect();
    let rule = if chosen.is_empty() { Rule::default() } else { learn_rule(&training, run)?.0 };
    let score_specimen = |specimen: &SpecimenEvidence| {
        let mut runs = RunCounter::default();
        let scores = specimen.evidence.iter().skip(baseline).map(|evidence| rule.score(evidence.as_ref()?));
        scores.map(|score| score.map(|score| (score.value, runs.push(&score.exceedances) >= run))).collect()
    };
    Ok(specimens.iter().map(score_specimen).collect())
}

fn score_by_paper(
    specimens: &[ScreenedSpecimen],
    chosen: &[usize],
    baseline: usize,
    settings: &Settings,
) -> Result<Scores> {
    let classifier = if chosen.is_empty() {
        Classifier::from_healthy(&[specimens[0].select_first(baseline)], settings)?
    } else {
        Classifier::train(&chosen.iter().map(|&index| &specimens[index]).collect::<Vec<_>>(), settings)?.0
    };
    let score_specimen = |specimen| {
        let scores = classifier.score_specimen(specimen, settings)?.into_iter().skip(baseline);
        Ok(scores
            .map(|rho| rho.map(|rho| rho / classifier.threshold).map(|ratio| (ratio, ratio > 1.0)))
            .collect())
    };
    specimens.iter().map(score_specimen).collect()
}
