//! JSON written by release 0.1.1 deserialises, and serialises back to the same value.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use stsa::{Counts, Features, Machine, RocPoint, VariableDepth};

#[track_caller]
fn assert_round_trip<T: Serialize + DeserializeOwned>(key: &str) {
    let samples: Value = serde_json::from_str(include_str!("../fixtures/serde_0_1_1.json")).unwrap();
    let value: T = serde_json::from_value(samples[key].clone()).unwrap();
    assert_eq!(serde_json::to_value(value).unwrap(), samples[key]);
}

#[test]
fn released_json_round_trips() {
    assert_round_trip::<Machine>("machine");
    assert_round_trip::<Features>("dense_features");
    assert_round_trip::<Features>("sparse_features");
    assert_round_trip::<Counts>("counts");
    assert_round_trip::<VariableDepth>("variable_depth");
    assert_round_trip::<RocPoint>("roc_point");
}
