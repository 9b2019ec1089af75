//! The types that the crate accepts, and its `Display` summaries.

use std::borrow::Cow;
use std::rc::Rc;

use spc::{Attributes, Cusum, Ewma, Family, GaugeStudy, Hotelling, Individuals, Specification, XBar, median};

use crate::support::normal;

#[test]
fn every_argument_that_coerces_to_an_f64_slice_is_accepted() {
    struct Log(Vec<f64>);
    impl std::ops::Deref for Log {
        type Target = Vec<f64>;
        fn deref(&self) -> &Vec<f64> {
            &self.0
        }
    }
    let mut values = vec![1.0, 2.0, 6.0];
    let as_pointer: fn(&[f64]) -> spc::Result<f64> = median;
    for result in [
        median(&[1.0, 2.0, 6.0]),
        median(&[2.0; 777]),
        median(&values),
        median(&values[..]),
        median(&&values[..]),
        median(&values.clone().into_boxed_slice()),
        median(&Rc::new(values.clone())),
        median(&Cow::from(&values)),
        median(&Log(values.clone())),
        median(&values.iter().map(|value| value * 1.0).collect::<Vec<_>>()),
        as_pointer(&values),
        median(values.as_mut_slice()),
    ] {
        assert_eq!(result, Ok(2.0));
    }
    assert!(median(&[]).is_err() && spc::grubbs(&[], 0.05).is_err() && Individuals::new().fit(&[]).is_err());
    assert_eq!(Ewma::new(0.2).known(0.0, 1.0).unwrap().signals(&[]), []);
    assert_eq!(Hotelling::new(1).known(&[0.0], &[1.0]).unwrap().signals(&[]), Ok(vec![]));
    assert!(XBar::new().known(0.0, 1.0).unwrap().monitor().push(&[]).unwrap().is_empty());
}

#[test]
fn f32_and_integer_readings_give_the_results_of_f64() {
    let narrow: Vec<f32> = normal(1, 120).iter().map(|&z| (z * z.abs()) as f32).collect();
    let wide: Vec<f64> = narrow.iter().map(|&value| value.into()).collect();
    let chart = Cusum::new(0.1).fit(&narrow).unwrap();
    assert_eq!(chart, Cusum::new(0.1).fit(&wide).unwrap());
    assert_eq!(chart.signals(&narrow), chart.signals(&wide));
    assert_eq!(XBar::new().fit(narrow.chunks(4)), XBar::new().fit(wide.chunks(4)));
    assert_eq!(Hotelling::new(3).fit(&narrow), Hotelling::new(3).fit(&wide));
    assert_eq!(spc::generalized_esd(&narrow, 5, 0.05), spc::generalized_esd(&wide, 5, 0.05));
    assert_eq!(Specification::new().upper(9.0).fit(&narrow), Specification::new().upper(9.0).fit(&wide));
    assert_eq!(
        [median(&[2f32; 256]), median(&[1, 2, 6]), median(&[2u16; 1000])],
        [Ok(2.0), Ok(2.0), Ok(2.0)]
    );

    let expected = Attributes::p().fit([(4.0, 100.0), (9.0, 120.0)]);
    assert_eq!(Attributes::p().fit([(4u32, 100u32), (9, 120)]), expected);
    assert_eq!(Attributes::p().fit([4u32, 9].into_iter().zip([100usize, 120])), expected);
    assert_eq!(Attributes::c().fit(&[4u32, 9][..]), Attributes::c().fit([4.0, 9.0]));
}

#[cfg(feature = "ndarray")]
#[test]
fn ndarray_arrays_are_read_in_logical_order() {
    let values = normal(1, 60);
    let array = ndarray::Array2::from_shape_vec((20, 3), values.clone()).unwrap();
    let column_major = array.t().as_standard_layout().into_owned().reversed_axes();
    let chart = Hotelling::new(3).fit(&values).unwrap();
    assert_eq!(Hotelling::new(3).fit(&array).unwrap(), chart);
    assert_eq!(chart.statistics(&column_major.view()), chart.statistics(&values));
    assert_eq!(chart.contributions(&column_major.row(1)), chart.contributions(&values[3..6]));
    assert_eq!(median(&array.column(1)), median(&array.column(1).to_vec()));
    assert_eq!(median(&ndarray::array![1f32, 2.0, 6.0]), Ok(2.0));
    crate::support::assert_error_contains(Hotelling::new(2).fit(&array), "expected 2 columns, found 3");
}

#[cfg(feature = "nalgebra")]
#[test]
fn nalgebra_matrices_are_read_by_row() {
    let values = normal(1, 60);
    let matrix = nalgebra::DMatrix::from_row_slice(20, 3, &values);
    let chart = Hotelling::new(3).fit(&values).unwrap();
    assert_eq!(Hotelling::new(3).fit(&matrix).unwrap(), chart);
    assert_eq!(chart.contributions(&matrix.row(1)), chart.contributions(&values[3..6]));
    assert_eq!(median(&matrix.column(1)), median(matrix.column(1).as_slice()));
    let known =
        Hotelling::new(2).known(&nalgebra::Vector2::new(0.0, 1.0), &nalgebra::Matrix2::<f32>::identity());
    assert_eq!(known, Hotelling::new(2).known(&[0.0, 1.0], &[1.0, 0.0, 0.0, 1.0]));
    crate::support::assert_error_contains(Hotelling::new(2).fit(&matrix), "expected 2 columns, found 3");
}

#[test]
fn summaries_state_the_results() {
    let values = [10.1, 9.8, 10.0, 25.0, 10.2, 9.9, 10.1, 9.7, 10.3, 10.0, 9.9, 10.0];
    assert_eq!(
        Individuals::new().screen(&values).unwrap().to_string(),
        "Individuals chart: centre 10, limits 9.261478 to 10.73852, sigma 0.2462\nExcluded from the baseline: 3"
    );
    let specification = Specification::new().lower(0.0).upper(40.0);
    for (summary, expected_text) in [
        (spc::grubbs(&values, 0.05).unwrap().to_string(), "Outliers: 3\n"),
        (spc::shapiro_wilk(&[1, 2, 4]).unwrap().to_string(), "W = 0.9643, p-value = 0.6369, n = 3"),
        (specification.fit(&values).unwrap().to_string(), "mean 11.25,"),
        (
            specification.fit_non_normal(&[9.0, 10.0, 11.0].repeat(4), Family::Gamma).unwrap().to_string(),
            "under a gamma distribution",
        ),
        (GaugeStudy::new(3, 2).fit(&values).unwrap().to_string(), "Interaction (pooled)"),
        (spc::linear_fit(&[[1.0; 3]], &[1.0, 2.0, 3.0]).unwrap().to_string(), "2        0.5774"),
        (spc::polynomial_fit(&[0.0, 1.0, 2.0], &[1.0, 3.0, 5.0], 1).unwrap().to_string(), "3 points, R² 1\n"),
        (Attributes::np().known(0.25).unwrap().to_string(), "np chart: rate 0.25"),
        (Cusum::new(0.5).known(50.0, 2.0).unwrap().to_string(), "centre 50, sigma 2, k 0.5, h 5"),
        (XBar::new().known(50.0, 2.0).unwrap().to_string(), "centre 50 ± 6 / √n"),
        (Individuals::new().known(1e7, 0.1).unwrap().to_string(), "limits 9999999.7 to 10000000.3"),
        (XBar::new().known(10_000_000.25, 0.1).unwrap().to_string(), "centre 10000000.25 ±"),
        (Cusum::new(0.5).known(10_000_000.25, 0.1).unwrap().to_string(), "centre 10000000.25,"),
        (specification.fit(&values.map(|value| 1e7 + value)).unwrap().to_string(), "mean 10000011.25,"),
        (spc::grubbs(&values.map(|value| 1e7 + value / 100.0), 0.05).unwrap().to_string(), " 10000000.25 "),
        (
            Cusum::new(0.5).side(spc::Side::Lower).head_start(0.5).known(0.0, 1.0).unwrap().to_string(),
            "h 5, lower side only, head start 0.5 h",
        ),
    ] {
        assert!(summary.contains(expected_text), "{summary}");
    }
}
