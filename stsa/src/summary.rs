//! The `Display` summaries of machines and results.

use std::fmt::{self, Display, Formatter};

use crate::{
    Features, InformationTransfer, Machine, MultivariateMachine, Roc, StochasticMatrix, WaveletMachine,
};

/// The most rows, columns or edges that a summary lists.
const MAX_LISTED_COUNT: usize = 16;

/// Formats `value` with five significant digits and no trailing zeros.
fn format_number(value: f64) -> String {
    let rounded: f64 = format!("{value:.4e}").parse().unwrap_or(value);
    if rounded == 0.0 || (1e-4..1e9).contains(&rounded.abs()) {
        rounded.to_string()
    } else {
        format!("{rounded:e}")
    }
}

fn join_leading(items: impl ExactSizeIterator<Item = String>, separator: &str) -> String {
    let ellipsis = (items.len() > MAX_LISTED_COUNT).then(|| "...".to_owned());
    items.take(MAX_LISTED_COUNT).chain(ellipsis).collect::<Vec<_>>().join(separator)
}

impl Display for StochasticMatrix {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let precision = f.precision().unwrap_or(3);
        let format_row = |row| join_leading(self.row(row).map(|value| format!("{value:.precision$}")), " ");
        f.write_str(&join_leading((0..self.rows()).map(format_row), "\n"))
    }
}

impl Display for Features {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let [mean, std_dev] = [self.mean, self.std_dev].map(format_number);
        let (rows, columns) = (self.morph.rows(), self.morph.columns());
        writeln!(f, "Mean {mean}, standard deviation {std_dev}, morph matrix {rows} x {columns}")?;
        self.morph.fmt(f)
    }
}

impl Display for Machine {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "D-Markov machine: {} symbols, depth {}, {} states",
            self.symbols(),
            self.depth(),
            self.states()
        )?;
        let edges = join_leading(self.edges().iter().copied().map(format_number), ", ");
        write!(
            f,
            "Partition {:?}, normalisation {:?}, edges {edges}",
            self.partition(),
            self.options().normalisation
        )
    }
}

impl Display for WaveletMachine {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let scales = join_leading(self.transform().scales().iter().copied().map(format_number), ", ");
        write!(f, "{}\nWavelet {:?}, scales {scales}", self.machine(), self.transform().wavelet())
    }
}

impl Display for MultivariateMachine {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{} channels, {} joint symbols", self.channels().len(), self.symbols())?;
        self.channels()
            .iter()
            .enumerate()
            .try_for_each(|(index, machine)| write!(f, "\nChannel {index}: {machine}"))
    }
}

impl Display for InformationTransfer {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (entropy, count) = (format_number(self.entropy), self.transition_count);
        write!(f, "Transfer entropy {entropy} nats over {count} transitions, df = {}", self.df)
    }
}

impl Display for Roc {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let best = self.best_threshold();
        let [area, threshold, accuracy] = [self.auc(), best.threshold, best.accuracy].map(format_number);
        write!(f, "ROC curve: area {area}, best threshold {threshold} with accuracy {accuracy}")
    }
}
