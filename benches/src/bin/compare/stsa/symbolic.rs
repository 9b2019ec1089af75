//! Ordinal patterns, SAX, wavelets, joint symbols and transfer entropy beside their peers, at two sizes.

use shm_benches::{Script, Table};
use stsa::{DMarkov, Ordinal, Sax, TransferEntropy, Wavelet, WaveletTransform};

const SEGMENT_LENGTH: usize = 10;
const SYMBOL_COUNT: usize = 4;
const SCALES: [f64; 4] = [2.0, 4.0, 8.0, 16.0];

fn create_script<'a>(job: &'a str, x: &'a [f64], y: &'a [f64]) -> Script<'a> {
    Script::new("stsa_symbolic.py", job).array("x", x).array("y", y)
}

fn to_numbers(symbols: Vec<u8>) -> Vec<f64> {
    symbols.into_iter().map(f64::from).collect()
}

/// `get_signal` returns at least two million samples.
pub fn run<'a>(table: &Table, get_signal: impl Fn() -> &'a [f64]) {
    for length in [1000, 1_000_000] {
        let start_row = |name: &str| {
            let row = table.row(&format!("stsa/symbolic, {name}, {length}"), 2.0)?;
            Some((row, &get_signal()[..length], &get_signal()[length + 5..][..length]))
        };
        for order in [3, 6] {
            if let Some((row, x, _)) = start_row(&format!("permutation entropy of order {order}")) {
                row.ours(|| Ordinal::new(order).normalised_entropy(x).unwrap(), |entropy| vec![entropy])
                    .script(create_script("entropy", x, &[]).option("order", order))
                    .agree_within(1e-9);
            }
        }
        if let Some((row, x, _)) = start_row("PAA") {
            row.ours(|| stsa::paa(x, length / SEGMENT_LENGTH).unwrap(), |means| means)
                .script(create_script("paa", x, &[]))
                .agree_within(1e-9);
        }
        let sax = Sax::new(length / SEGMENT_LENGTH, SYMBOL_COUNT).unwrap();
        if let Some((row, x, _)) = start_row("SAX word") {
            row.ours(|| sax.word(x).unwrap().symbols, to_numbers)
                .script(create_script("sax", x, &[]))
                .agree_within(0.0);
        }
        if let Some((row, x, y)) = start_row("MINDIST") {
            // One symbol for each sample, so that the words differ.
            let sax = Sax::new(length, SYMBOL_COUNT).unwrap();
            let [first, second] = [x, y].map(|window| sax.word(window).unwrap());
            let [x, y] = [&first, &second].map(|word| to_numbers(word.symbols.clone()));
            row.ours(|| sax.mindist(&first, &second).unwrap(), |distance| vec![distance])
                .script(create_script("mindist", &x, &y).array("edges", sax.edges()))
                .agree_within(1e-9);
        }
        if let Some((row, x, _)) = start_row("wavelet transform") {
            let transform = WaveletTransform::new(Wavelet::MexicanHat, &SCALES).unwrap();
            // At its default precision, PyWavelets reads the wavelet from a table of 4,096 entries.
            row.ours(|| transform.coefficients(x).unwrap(), |rows| rows.iter().map(|row| row[500]).collect())
                .script(create_script("wavelet", x, &[]).array("scales", &SCALES))
                .agree_within(0.05);
        }
        let options = DMarkov::new(SYMBOL_COUNT);
        if let Some((row, x, y)) = start_row("joint symbols") {
            let machine = options.fit_channels(&[x, y]).unwrap();
            let edges: Vec<f64> =
                machine.channels().iter().flat_map(|channel| channel.edges().to_vec()).collect();
            row.ours(|| machine.symbolise(&[x, y]).unwrap(), to_numbers)
                .script(create_script("joint", x, y).array("edges", &edges))
                .agree_within(0.0);
        }
        if let Some((row, x, y)) = start_row("transfer entropy") {
            let [source, target] =
                [x, y].map(|window| options.fit(window).unwrap().symbolise(window).unwrap());
            let [x, y] = [&source, &target].map(|sequence| to_numbers(sequence.clone()));
            let estimate = || {
                TransferEntropy::new()
                    .target_depth(2)
                    .between((&source, SYMBOL_COUNT), (&target, SYMBOL_COUNT))
            };
            row.ours(estimate, |transfer| vec![transfer.unwrap().entropy / 2f64.ln()])
                .script(create_script("transfer", &x, &y))
                .agree_within(1e-9);
        }
    }
}
