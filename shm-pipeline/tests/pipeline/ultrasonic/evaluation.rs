//! Crack lengths and the probability of detection.

use shm_pipeline::ultrasonic::simulate::{FatigueTest, Rig};
use shm_pipeline::ultrasonic::{Detector, Pod, PodRefusal, Splits};

use super::RIGS;

#[test]
fn length_error_is_under_half_of_a_constants_and_the_interval_covers() {
    for rig in RIGS {
        let specimens = FatigueTest::new(rig).records(40).specimens(12, 3);
        let model = Detector::new().baseline(10).train(&specimens[..8]).unwrap();
        let sizing = *model.sizing().unwrap();
        let (detector, mut sums) = (Detector::new().model(model), [0.0; 3]);
        for specimen in &specimens[8..] {
            for (record, label) in
                detector.detect(&specimen.records).unwrap().records.iter().zip(&specimen.labels).skip(10)
            {
                let (found, expected) = (record.crack_length.unwrap(), label.crack_length.unwrap());
                sums[0] += (found.estimate - expected).powi(2);
                sums[1] += (sizing.constant.intercept - expected).powi(2);
                sums[2] += f64::from((found.interval[0]..=found.interval[1]).contains(&expected));
            }
        }
        assert!(
            sizing.is_better_than_constant() && sums[0] < 0.25 * sums[1] && sums[2] >= 0.85 * 120.0,
            "{rig:?}: {sums:?}"
        );
    }
}

#[test]
fn lengths_that_the_records_do_not_show_are_no_better_than_a_constant() {
    let mut specimens = FatigueTest::new(Rig::ThroughTransmission).records(30).specimens(4, 3);
    let labels = specimens.iter_mut().flat_map(|specimen| &mut specimen.labels);
    labels.enumerate().for_each(|(index, label)| label.crack_length = Some((index * 7 % 5) as f64));
    let train = |count: usize| Detector::new().baseline(8).train(&specimens[..count]).unwrap();
    assert!(!train(4).sizing().unwrap().is_better_than_constant());
    assert_eq!(train(1).sizing(), None);
}

/// Returns the trials of `tests/fixtures/make_pod_reference.R`.
fn list_trials() -> Vec<(f64, f64, usize)> {
    Vec::from_fn(120, |index| {
        let length = 0.1 * 1.03_f64.powi(index as i32);
        (
            length,
            f64::from((index * 37 % 100) as f64 / 100.0 < (1.0 + (0.5 / length).powi(3)).recip()),
            index % 6,
        )
    })
}

#[test]
fn pod_matches_r() {
    let pod = Pod::fit(&list_trials()).unwrap();
    for (length, expected) in [(pod.a50, 0.5), (pod.a90, 0.9), (pod.a50 * pod.a50 / pod.a90, 0.1)] {
        assert!((pod.compute_probability(length) - expected).abs() < 1e-12);
    }
    for (found, expected) in
        [(pod.a50, 0.456452027758), (pod.a90, 1.017746500004), (pod.a90_95, 1.349327162104)]
    {
        assert!((found / expected - 1.0).abs() < 1e-6, "{pod:?}");
    }
}

#[test]
fn pod_is_refused_where_the_data_cannot_support_it() {
    let trials = list_trials();
    let fit_with = |get_hit: &dyn Fn(usize) -> bool| {
        Pod::fit(&Vec::from_fn(120, |index| (trials[index].0, get_hit(index).into(), index % 6)))
    };
    assert_eq!(Pod::fit(&trials[..59]), Err(PodRefusal::TooFewCracks { records: 59, specimens: 6 }));
    assert_eq!(fit_with(&|index| index > 60), Err(PodRefusal::NoOverlap));
    assert_eq!(fit_with(&|index| index % 5 == 2), Err(PodRefusal::NoTrend));
    assert_eq!(Pod::fit(&trials[..70]), Err(PodRefusal::Extrapolated));
}

#[test]
fn evaluation_gives_a_pod_that_its_own_bins_confirm() {
    let specimens = FatigueTest::new(Rig::ThroughTransmission).records(60).specimens(8, 1);
    let performance = Detector::new().evaluate(&specimens, Splits::default()).unwrap().methods.remove(0);
    let pod = performance.pod.unwrap();
    assert!(pod.a50 < pod.a90 && pod.a90 < pod.a90_95);
    for bin in performance.detection_by_length {
        assert!(bin.crack_length[0] < pod.a90_95 || bin.probability.value >= 0.9, "{bin:?} {pod:?}");
        assert!(bin.crack_length[1] > pod.a50 || bin.probability.value <= 0.5, "{bin:?} {pod:?}");
    }
}
