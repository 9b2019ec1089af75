//! Groups simulated genes by the shape of their expression over time, regardless of its amplitude.

use hclust::{Method, Metric, distances, linkage, silhouette};
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_pcg::Pcg64Mcg;

const HOURS: usize = 8;
const PROFILES: [(&str, [f64; HOURS]); 3] = [
    ("early", [0.0, 4.0, 3.0, 1.0, 0.5, 0.0, 0.0, 0.0]),
    ("late", [0.0, 0.0, 0.0, 0.5, 1.0, 2.0, 3.0, 4.0]),
    ("cyclic", [0.0, 3.0, 0.0, 3.0, 0.0, 3.0, 0.0, 3.0]),
];

fn main() -> hclust::Result<()> {
    let mut rng = Pcg64Mcg::seed_from_u64(1);
    let (mut names, mut expression) = (Vec::new(), Vec::new());
    for replicate in 1..=4 {
        for (kind, profile) in PROFILES {
            names.push(format!("{kind}{replicate}"));
            let amplitude: f64 = rng.random_range(1.0..10.0);
            expression.extend(profile.map(|level| amplitude * level + rng.sample::<f64, _>(StandardNormal)));
        }
    }

    let tree = linkage(&expression, HOURS, Method::Average, Metric::Correlation)?;
    let labels = tree.cut_at_height(0.25)?;
    let fit = silhouette(&expression, HOURS, Metric::Correlation, &labels)?;
    for gene in tree.leaf_order() {
        println!("{:8} cluster {}  silhouette {:.2}", names[gene], labels[gene], fit.scores[gene]);
    }
    let correlation = tree.cophenetic_correlation(&distances(&expression, HOURS, Metric::Correlation)?)?;
    println!("cophenetic correlation {correlation:.3}");
    println!("{}", tree.to_newick_named(&names)?);
    Ok(())
}
