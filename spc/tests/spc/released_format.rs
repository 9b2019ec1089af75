//! JSON written by release 0.1.1 deserialises, and serialises back to the same value. So do the later charts.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use spc::{Attributes, Cusum, CusumChart, Hotelling, Mewma, Monitor, RareEvents, Side, Spread};

use crate::support::normal;

#[track_caller]
fn assert_round_trip<T: Serialize + DeserializeOwned>(key: &str) {
    let samples: Value = serde_json::from_str(include_str!("../fixtures/serde_0_1_1.json")).unwrap();
    let value: T = serde_json::from_value(samples[key].clone()).unwrap();
    assert_eq!(serde_json::to_value(value).unwrap(), samples[key]);
}

#[test]
fn released_json_round_trips() {
    assert_round_trip::<Monitor<spc::IndividualsChart>>("individuals");
    assert_round_trip::<Monitor<spc::MovingRangeChart>>("moving_range");
    assert_round_trip::<Monitor<spc::EwmaChart>>("ewma");
    assert_round_trip::<Monitor<spc::CusumChart>>("cusum");
    assert_round_trip::<Monitor<spc::XBarChart>>("xbar");
    assert_round_trip::<Monitor<spc::SpreadChart>>("spread");
    assert_round_trip::<Monitor<spc::HotellingChart>>("hotelling");
    assert_round_trip::<Monitor<spc::AttributesChart>>("attributes");
    assert_round_trip::<spc::Moments>("moments");
    assert_round_trip::<spc::PolynomialFit>("polynomial_fit");
    assert_round_trip::<spc::LinearFit>("linear_fit");
    assert_round_trip::<spc::FactorModel>("factor_model");
    assert_round_trip::<spc::Components>("components");
    assert_round_trip::<spc::OutlierTest>("outlier_test");
    assert_round_trip::<spc::Capability>("capability");
    assert_round_trip::<spc::Limit>("limit");
    assert_round_trip::<spc::Signal>("signal");
}

#[track_caller]
fn assert_preserved<T: Serialize + DeserializeOwned + PartialEq + std::fmt::Debug>(value: &T) {
    assert_eq!(&serde_json::from_str::<T>(&serde_json::to_string(value).unwrap()).unwrap(), value);
}

#[test]
fn round_trip_preserves_options_and_monitor_states() {
    let mut values = normal(1, 80);
    values[28..32].fill(1000.0);
    assert_preserved(&Hotelling::new(4).fit(&values).unwrap());
    assert_preserved(&Attributes::c().screen([(4, 100), (6, 100)]).unwrap());
    assert_preserved(&RareEvents::g().known(50.0).unwrap().monitor());
    assert_preserved(&RareEvents::t().known(50.0).unwrap());
    let options = Cusum::new(0.5).side(Side::Lower).head_start(0.25).subgroups(Spread::Range);
    let mut cusum = options.known(0.0, 1.0, 4).unwrap().monitor();
    let mut mewma = Mewma::new(4, 0.2).fit(&values).unwrap().monitor();
    assert!(cusum.push(&values[..4]).is_ok() && mewma.push(&values[..4]).is_ok());
    assert_preserved(&cusum);
    assert_preserved(&mewma);
}

/// Formats such as bincode store a struct as the sequence of its fields.
#[test]
fn positional_cusum_is_read_with_and_without_its_variant() {
    let read = |recursion: Value| {
        let mut stored = serde_json::to_value(Cusum::new(0.5).known(0.0, 1.0).unwrap()).unwrap();
        stored["detector"]["recursion"] = recursion;
        serde_json::from_value::<CusumChart>(stored).ok()
    };
    assert_eq!(read(serde_json::json!([0.5, 5.0])), Cusum::new(0.5).known(0.0, 1.0).ok());
    let expected = Cusum::new(0.5).side(Side::Upper).head_start(0.5).known(0.0, 1.0).ok();
    assert_eq!(read(serde_json::json!([0.5, -5.0, ["upper", 0.5]])), expected);
    assert_eq!(read(serde_json::json!([0.5, -5.0])), None);
    assert_eq!(read(serde_json::json!([0.5, -5.0, ["upper", 1.5]])), None);
}
