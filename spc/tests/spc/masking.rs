//! The screening of multivariate baselines whose outliers mask each other or dominate the covariance.

use proptest::prelude::*;
use spc::{Error, Hotelling, Mewma};

use crate::support::{GAP, assert_near, config, normal};

#[test]
fn two_equal_outliers_are_excluded() {
    let mut table = normal(3, 84);
    table[..4].fill(1000.0);
    table[20..24].fill(1000.0);
    table[9] = GAP;
    let screening = Hotelling::new(4).screen(&table).unwrap();
    assert_eq!(screening.excluded, [0, 5]);
    assert_eq!(screening.chart.signals(&[500.0; 4]).unwrap().len(), 1);
    assert_eq!(Mewma::new(4, 0.1).screen(&table).unwrap().excluded, [0, 5]);
}

#[test]
fn row_that_makes_the_covariance_singular_is_named_and_excluded() {
    for (sigma, outlier) in [(1.0, 1e7), (0.001, -9999.0), (1.0, 1e100)] {
        let mut table: Vec<f64> = normal(3, 80).iter().map(|z| 1.0 + sigma * z).collect();
        table[20..24].fill(outlier);
        let (hotelling, mewma) = (Hotelling::new(4), Mewma::new(4, 0.1));
        for error in [hotelling.fit(&table).err(), hotelling.phase_one(&table).err(), mewma.fit(&table).err()]
        {
            assert_eq!(error, Some(Error::ExtremeRow { index: 5 }));
        }
        assert_eq!(hotelling.screen(&table).unwrap().excluded, [5]);
        assert_eq!(mewma.screen(&table).unwrap().excluded, [5]);
        table.chunks_mut(4).for_each(|row| row[2] = 2.0 * row[0]);
        assert!(matches!(hotelling.screen(&table), Err(Error::Collinear { .. })));
    }
}

#[test]
fn clean_baselines_keep_the_nominal_exclusion_rate() {
    const TOTAL_ROW_COUNT: usize = 30_000;
    for (row_count, dim, resolution) in [(10, 1, 1e-9), (20, 4, 1e-9), (100, 8, 1e-9), (40, 3, 1.0)] {
        let values: Vec<f64> =
            normal(8, TOTAL_ROW_COUNT * dim).iter().map(|z| (z / resolution).round()).collect();
        let count_excluded = |table| Hotelling::new(dim).screen(table).unwrap().excluded.len();
        let excluded_count: usize = values.chunks(row_count * dim).map(count_excluded).sum();
        assert_near(excluded_count as f64 / TOTAL_ROW_COUNT as f64, 0.0027, 0.0012);
    }
}

proptest! {
    #![proptest_config(config(64))]

    #[test]
    fn cluster_of_outliers_is_excluded(seed: u64, dim in 1..6usize, outlier_count in 2..20usize, log_shift in 4.0..30.0f64) {
        let mut table = normal(seed, 60 * dim);
        table[..outlier_count * dim].iter_mut().for_each(|value| *value += log_shift.exp());
        let excluded = Hotelling::new(dim).screen(&table).unwrap().excluded;
        prop_assert!(excluded.starts_with(&Vec::from_iter(0..outlier_count)) && excluded.len() <= outlier_count + 4);
    }

    #[test]
    fn cluster_that_only_violates_the_correlation_is_excluded(seed: u64, outlier_count in 2..9usize) {
        let mut table = normal(seed, 120);
        for (index, row) in table.chunks_mut(2).enumerate() {
            row[1] = row[0] + 0.01 * row[1] + if index < outlier_count { 0.5 } else { 0.0 };
        }
        let excluded = Hotelling::new(2).screen(&table).unwrap().excluded;
        prop_assert!(excluded.starts_with(&Vec::from_iter(0..outlier_count)) && excluded.len() <= outlier_count + 4);
    }
}

#[test]
fn mewma_design_beyond_its_range_names_the_cause() {
    crate::support::assert_error_contains(Mewma::new(2000, 0.1).fit(&[]), "use fewer variables");
}
