//! Chooses features and their limits from labelled specimens.

use stsa::Roc;

use crate::ultrasonic::calibration::Baseline;
use crate::ultrasonic::decision::rule::{Limit, Rule};
use crate::ultrasonic::decision::sizing::SizedRecords;
use crate::ultrasonic::error::{Error, Result, check_min_count};
use crate::ultrasonic::evidence::{Evidence, Feature, Scale};
use crate::ultrasonic::input::Specimen;
use crate::ultrasonic::options::Settings;
use crate::ultrasonic::parameters::{BACKSTOP_HEADROOM, LIMIT_HEADROOM, MIN_BASELINE, MIN_RAW_LIMIT};

/// A specimen's records, compared with its own baseline.
pub struct SpecimenEvidence<'a> {
    specimen: &'a Specimen,
    baseline: usize,
    pub evidence: Vec<Option<Evidence>>,
}

impl<'a> SpecimenEvidence<'a> {
    pub fn new(
        specimen: &'a Specimen,
        baseline: usize,
        channel_count: usize,
        length: usize,
        settings: &Settings,
    ) -> Result<Self> {
        if let Some(index) = specimen.first_cracked().filter(|&index| index < baseline) {
            return Err(Error::CrackedBaseline { index, baseline });
        }
        check_min_count("records for the baseline", baseline, specimen.records.len())?;
        let records = specimen.screen(channel_count, length);
        let (healthy, later) = records.split_at(baseline);
        let usable_count = healthy.iter().filter(|record| record.find_usable_samples().is_some()).count();
        check_min_count("usable records in the baseline", 1, usable_count)?;
        let min_count = if usable_count < MIN_BASELINE { 1 } else { MIN_BASELINE };
        let (fitted, mut evidence) = Baseline::fit(healthy, length, settings, min_count, true)?;
        evidence.extend(fitted.evaluate(later, &mut Vec::new())?);
        evidence.iter_mut().flatten().for_each(|evidence| evidence.channel_profiles = Vec::new());
        Ok(Self { specimen, baseline, evidence })
    }

    pub fn list_sized_records(&self) -> SizedRecords<'_> {
        let records = self.evidence.iter().zip(&self.specimen.labels).skip(self.baseline);
        records
            .filter_map(|(evidence, label)| {
                evidence.as_ref().zip(label.crack_length.filter(|length| length.is_finite()))
            })
            .collect()
    }

    fn list_cases(&self) -> impl Iterator<Item = Case<'_>> {
        self.evidence.iter().zip(&self.specimen.labels).enumerate().filter_map(
            |(index, (evidence, label))| {
                let baseline = index < self.baseline;
                Some(Case { evidence: evidence.as_ref()?, cracked: !baseline && label.cracked?, baseline })
            },
        )
    }
}

struct Case<'a> {
    evidence: &'a Evidence,
    cracked: bool,
    baseline: bool,
}

impl Case<'_> {
    fn get_value(&self, feature: Feature, scale: Scale) -> f64 {
        self.evidence.get(feature, scale).map_or(0.0, |reading| reading.value)
    }
}

#[derive(Clone, Copy)]
struct Candidate {
    limit: Limit,
    balanced_accuracy: f64,
    standard_error: f64,
}

/// The rule, and its balanced accuracy on the records that it was learnt from.
///
/// Features are added one at a time. Each is the simplest that comes within a standard error of the best, and
/// has to gain more than that, so that a few labels cannot choose a feature by chance.
pub fn learn_rule(specimens: &[&SpecimenEvidence], run: usize) -> Result<(Rule, f64)> {
    let mut cases: Vec<Case> = specimens.iter().flat_map(|specimen| specimen.list_cases()).collect();
    let mut available: Vec<(Feature, Scale)> = cases
        .iter()
        .take(1)
        .flat_map(|case| case.evidence.readings.iter().map(|reading| (reading.cause.feature, reading.scale)))
        .collect();
    available
        .retain(|&(feature, scale)| cases.iter().all(|case| case.evidence.get(feature, scale).is_some()));
    available.sort_unstable();
    let floors: Vec<Limit> =
        available.iter().map(|&(feature, scale)| find_lowest_limit(specimens, feature, scale, run)).collect();

    // A baseline is too like itself to show how healthy records differ later, so it serves only as a last resort.
    if cases.iter().any(|case| !case.cracked && !case.baseline) {
        cases.retain(|case| !case.baseline);
    }
    let labels: Vec<bool> = cases.iter().map(|case| case.cracked).collect();
    let cracked = labels.iter().filter(|&&cracked| cracked).count();
    check_min_count("usable records labelled as cracked", 1, cracked)?;
    check_min_count("healthy records to compare with a baseline", 1, labels.len() - cracked)?;

    let (mut rule, mut accuracy) = (Rule::default(), 0.5);
    loop {
        let unused =
            floors.iter().filter(|floor| rule.chosen.iter().all(|limit| limit.feature != floor.feature));
        let candidates = unused.map(|floor| find_best_limit(&cases, &labels, &rule.chosen, *floor));
        let candidates = candidates.collect::<Result<Vec<_>>>()?;
        let best = candidates.iter().max_by(|a, b| a.balanced_accuracy.total_cmp(&b.balanced_accuracy));
        let min_accuracy = best.map_or(0.0, |best| best.balanced_accuracy - best.standard_error);
        match candidates.iter().find(|candidate| candidate.balanced_accuracy >= min_accuracy) {
            Some(next)
                if rule.chosen.is_empty() || next.balanced_accuracy > accuracy + next.standard_error =>
            {
                rule.chosen.push(next.limit);
                accuracy = next.balanced_accuracy;
            }
            _ => break,
        }
    }
    let calibrated = floors.iter().filter(|floor| floor.scale == Scale::Calibrated);
    let raised = calibrated.map(|floor| {
        let is_chosen = rule.chosen.iter().any(|limit| limit.feature == floor.feature) && floor.value > 1.0;
        Limit { value: floor.value * if is_chosen { BACKSTOP_HEADROOM } else { LIMIT_HEADROOM }, ..*floor }
    });
    rule.raised = raised.filter(|limit| limit.value > 1.0).collect();
    Ok((rule, accuracy))
}

/// The lowest limit at which no training specimen alarms while healthy, and a repeated record does not either.
fn find_lowest_limit(specimens: &[&SpecimenEvidence], feature: Feature, scale: Scale, run: usize) -> Limit {
    let (mut value, mut repeats) = (MIN_RAW_LIMIT, Vec::new());
    for specimen in specimens {
        let healthy: Vec<f64> = specimen
            .list_cases()
            .filter(|case| !case.cracked)
            .map(|case| case.get_value(feature, scale))
            .collect();
        let held = healthy.windows(run).map(|run| run.iter().copied().fold(f64::INFINITY, f64::min));
        value = held.fold(value, f64::max);
        repeats.extend(
            specimen
                .list_cases()
                .filter(|case| case.baseline)
                .map(|case| case.get_value(feature, scale).abs()),
        );
    }
    Limit { feature, scale, value: value.max(spc::median(&repeats).unwrap_or(0.0)) }
}

/// The limit at or above `floor` with the best balanced accuracy, beside those already `chosen`.
fn find_best_limit(cases: &[Case], labels: &[bool], chosen: &[Limit], floor: Limit) -> Result<Candidate> {
    let is_detected =
        |case: &Case| chosen.iter().any(|limit| case.get_value(limit.feature, limit.scale) > limit.value);
    let values: Vec<f64> =
        cases.iter().map(|case| case.get_value(floor.feature, floor.scale).max(floor.value)).collect();
    let highest = values.iter().copied().fold(floor.value, f64::max);
    let scores: Vec<f64> = cases
        .iter()
        .zip(values)
        .map(|(case, value)| if is_detected(case) { 2.0 * highest } else { value })
        .collect();
    let roc = Roc::new(&scores, labels)?;
    let allowed = roc.points().iter().filter(|point| point.threshold >= floor.value);
    let best = allowed.fold(roc.points()[0], |best, point| {
        if point.balanced_accuracy() > best.balanced_accuracy() { *point } else { best }
    });
    // In a wide gap between the classes lie cracks smaller than any labelled, so the limit keeps to the healthy side.
    let highest_passed =
        scores.iter().copied().filter(|&score| score <= best.threshold).fold(floor.value, f64::max);
    // Two extra cases of each outcome keep a perfect score on a few records from looking certain.
    let variance = |hits: usize, class: bool| {
        let count = labels.iter().filter(|&&label| label == class).count() as f64 + 4.0;
        let fraction = (hits as f64 + 2.0) / count;
        fraction * (1.0 - fraction) / count
    };
    Ok(Candidate {
        limit: Limit { value: best.threshold.min(LIMIT_HEADROOM * highest_passed), ..floor },
        balanced_accuracy: best.balanced_accuracy(),
        standard_error: 0.5
            * (variance(best.true_positives, true) + variance(best.false_positives, false)).sqrt(),
    })
}
