//! Training, evaluation and the published method.

use shm_pipeline::ultrasonic::simulate::{FatigueTest, Rig};
use shm_pipeline::ultrasonic::{Detector, Error, Feature, Method, Specimen, Splits};

use super::{detect, get_scores, simulate_healthy, simulate_specimen};

fn simulate_training_set() -> Vec<Specimen> {
    FatigueTest::new(Rig::ThroughTransmission).records(50).samples(640).specimens(5, 9)
}

#[test]
fn records_of_unknown_state_are_not_stored_as_healthy() {
    let mut specimen = simulate_specimen(FatigueTest::new(Rig::PulseEcho));
    specimen.labels[15..].iter_mut().for_each(|label| label.cracked = None);
    let train = |detector: Detector| detector.train(std::slice::from_ref(&specimen)).unwrap();
    assert_eq!(train(Detector::new()), train(Detector::new().baseline(15)));
}

#[test]
fn labels_from_other_specimens_let_two_records_be_a_baseline() {
    let model = Detector::new().baseline(2).train(&simulate_training_set()).unwrap();
    assert_eq!(model.limits()[0].feature, Feature::AmplitudeDrop);
    let detector = Detector::new().model(model);
    let specimen = simulate_specimen(FatigueTest::new(Rig::ThroughTransmission).samples(640));
    let (index, _) = detector.detect(&specimen.records).unwrap().summary.first_alarm.unwrap();
    assert!((0.1..0.6).contains(&specimen.labels[index].crack_length.unwrap()));

    let longer = simulate_healthy(Rig::ThroughTransmission);
    assert_eq!(detector.detect(&longer), Err(Error::LengthMismatch { expected: 640, found: 1000 }));
    let mismatch = Error::MethodMismatch { expected: Method::Paper, found: Method::Default };
    assert_eq!(detector.method(Method::Paper).detect(&specimen.records), Err(mismatch));
}

#[test]
fn a_model_of_healthy_records_stands_in_for_the_baseline() {
    let specimen = simulate_specimen(FatigueTest::new(Rig::PulseEcho));
    let start = Specimen {
        records: specimen.records[..15].to_vec(),
        labels: specimen.labels[..15].to_vec(),
        ..specimen.clone()
    };
    let detector = Detector::new().model(Detector::new().train(&[start]).unwrap());
    // The stored records are rounded.
    let expected = get_scores(&detect(&specimen.records));
    for (found, expected) in
        get_scores(&detector.detect(&specimen.records[15..]).unwrap()).iter().zip(&expected[15..])
    {
        assert!((found / expected - 1.0).abs() < 0.05, "{found} for {expected}");
    }
    let halves: Vec<&[f64]> = specimen.records.iter().map(|record| &record[..500]).collect();
    assert_eq!(detector.detect(&halves), Err(Error::LengthMismatch { expected: 1000, found: 500 }));
}

#[test]
fn a_baseline_with_a_cracked_record_is_refused() {
    let error = Detector::new().baseline(45).train(&simulate_training_set()).unwrap_err();
    assert!(
        matches!(error, Error::InSpecimen { cause, .. } if matches!(*cause, Error::CrackedBaseline { .. }))
    );
}

#[test]
fn the_papers_rho_is_the_distance_from_the_mean_healthy_features() {
    let records = simulate_specimen(FatigueTest::new(Rig::ThroughTransmission)).records;
    let machine = stsa::DMarkov::new(10).fit_windows(&records[..15]).unwrap();
    let features: Vec<_> = records.iter().map(|record| machine.features(record).unwrap()).collect();
    let healthy = stsa::Features::average(&features[..15]).unwrap();
    let found = Detector::new().method(Method::Paper).baseline(15).detect(&records).unwrap();
    for (features, score) in features.iter().zip(get_scores(&found)) {
        let morph: f64 = features.morph.iter().zip(healthy.morph.iter()).map(|(a, b)| (a - b).powi(2)).sum();
        let moments = (features.std_dev - healthy.std_dev).powi(2) + (features.mean - healthy.mean).powi(2);
        assert!((score - (morph + moments / healthy.std_dev.powi(2)).sqrt()).abs() < 1e-12);
    }
}

#[test]
fn the_default_beats_the_paper_when_coupling_varies() {
    let specimens = FatigueTest::new(Rig::ThroughTransmission).specimens(15, 1);
    let evaluation = Detector::new().evaluate(&specimens, Splits::default()).unwrap();
    assert_eq!((evaluation.training_specimens, evaluation.testing_specimens), (9, 6));
    let [default, paper] = &evaluation.methods[..] else { panic!("two methods") };
    assert!(default.balanced_accuracy.unwrap().value >= 0.93, "{:?}", default.balanced_accuracy);
    assert!(paper.balanced_accuracy.unwrap().interval[1] < default.balanced_accuracy.unwrap().interval[0]);
    assert_eq!((paper.training_accuracy.len(), paper.testing_accuracy.len()), (20, 20));
    let detection: Vec<f64> = default.detection_by_length.iter().map(|bin| bin.probability.value).collect();
    assert!(detection[0] < 0.05 && detection[detection.len() - 1] > 0.99, "{detection:?}");
}

#[test]
fn a_lone_specimens_figures_are_those_of_its_detection() {
    let specimen = simulate_specimen(FatigueTest::new(Rig::ThroughTransmission));
    let found = detect(&specimen.records);
    let labels: Vec<bool> = specimen.labels[15..].iter().map(|label| label.cracked.unwrap()).collect();
    let scores = &get_scores(&found)[15..];
    let right = scores.iter().zip(&labels).filter(|(score, cracked)| (**score > 1.0) == **cracked).count();
    let delay = (found.summary.first_alarm.unwrap().0 - specimen.first_cracked().unwrap()) as f64;

    let figures =
        Detector::new().baseline(15).evaluate(&[specimen], Splits::default()).unwrap().methods.remove(0);
    assert!((figures.auc.unwrap().value - stsa::Roc::new(scores, &labels).unwrap().auc()).abs() < 1e-12);
    assert!((figures.accuracy.unwrap().value - right as f64 / 45.0).abs() < 1e-12);
    assert_eq!((figures.delay_records, figures.delay_time), (Some(delay), Some(500.0 * delay)));
    assert_eq!(figures.false_alarms_per_specimen, Some(0.0));
}

#[cfg(feature = "serde")]
#[test]
fn serde_round_trip_preserves_model_and_rejects_damage() {
    use shm_pipeline::ultrasonic::Model;
    for (method, field) in [
        (Method::Default, "/learnt/channel_limits/rule/chosen/0/value"),
        (Method::Paper, "/learnt/paper/threshold"),
    ] {
        let model = Detector::new().method(method).train(&simulate_training_set()).unwrap();
        let mut stored = serde_json::to_value(&model).unwrap();
        assert_eq!(serde_json::from_value::<Model>(stored.clone()).unwrap(), model);
        *stored.pointer_mut(field).unwrap() = (-1.0).into();
        assert!(serde_json::from_value::<Model>(stored).unwrap_err().to_string().contains("damaged"));
    }
}
