//! The Markdown table of ratios.

use std::cell::Cell;
use std::process::ExitCode;

use clap::Parser;

use crate::script::{Measured, Script};
use crate::simd_level::SimdLevel;
use crate::timing::{best_of, on_threads};

const TWO_THREAD_TARGET: f64 = 1.7;

/// Times each crate beside its peers, and checks that the answers agree.
#[derive(Parser)]
pub struct Table {
    /// Run only the jobs whose name contains one of these
    filters: Vec<String>,
    /// Time our side alone
    #[arg(long)]
    ours_only: bool,
    #[arg(skip)]
    failed: Cell<bool>,
}

impl Table {
    /// Reads the command line and prints the table's head.
    pub fn from_args() -> Self {
        let table = Self::parse();
        println!("SIMD level: {}\n", SimdLevel::detect().name);
        println!("| Job | Ours | Fastest peer | Ratio | Target | Result | Answers agree |");
        println!("|---|--:|---|--:|--:|---|---|");
        table
    }

    /// Whether the command line selects `job`. Ask before making a costly input.
    pub fn wants(&self, job: &str) -> bool {
        self.filters.is_empty() || self.filters.iter().any(|filter| job.contains(filter))
    }

    /// Starts the row of `job`, named `crate/what`, which should be `target` times as fast as its
    /// fastest peer. `None` when the command line leaves it out.
    pub fn row(&self, job: &str, target: f64) -> Option<Row<'_>> {
        self.wants(job).then(|| Row {
            table: self,
            job: job.to_owned(),
            target,
            ours: None,
            peers: Vec::new(),
        })
    }

    /// Prints the gain from a second thread, which must leave the output exactly as it was.
    pub fn scaling<T: PartialEq + Send>(&self, job: &str, work: impl Fn() -> T + Sync) {
        if self.wants(job) {
            let [(one, expected), (two, found)] =
                [1, 2].map(|threads| on_threads(threads, || best_of(&work)));
            self.print(job, two, ("one thread", one), TWO_THREAD_TARGET, found == expected);
        }
    }

    /// Failure when answers disagreed or a peer could not be run. A short ratio is only reported.
    pub fn exit_code(&self) -> ExitCode {
        if self.failed.get() { ExitCode::FAILURE } else { ExitCode::SUCCESS }
    }

    fn print(&self, job: &str, ours: f64, (peer, theirs): (&str, f64), target: f64, agree: bool) -> f64 {
        let ratio = theirs / ours;
        let result = if ratio >= target { "met" } else { "**short**" };
        let agreement = if agree { "yes" } else { "**no**" };
        let (ours, theirs) = (duration(ours), duration(theirs));
        println!("| {job} | {ours} | {theirs} {peer} | {ratio:.2}x | {target}x | {result} | {agreement} |");
        self.failed.set(self.failed.get() || !agree);
        ratio
    }
}

/// One job: our side, then its peers, then `agree_within` or `agree_if`, which prints it.
///
/// Each side has a `work`, timed on one thread, and an untimed `answer` that turns its output into
/// numbers to compare.
#[must_use = "a row is printed by `agree_within` or `agree_if`"]
pub struct Row<'a> {
    table: &'a Table,
    job: String,
    target: f64,
    ours: Option<Measured>,
    peers: Vec<Measured>,
}

impl Row<'_> {
    /// Times our side.
    pub fn ours<T: Send>(
        mut self,
        work: impl FnMut() -> T + Send,
        answer: impl FnOnce(T) -> Vec<f64>,
    ) -> Self {
        self.ours = Some(measure("ours", work, answer));
        self
    }

    /// Times a peer written in Rust.
    pub fn peer<T: Send>(
        mut self,
        name: &str,
        work: impl FnMut() -> T + Send,
        answer: impl FnOnce(T) -> Vec<f64>,
    ) -> Self {
        if !self.table.ours_only {
            self.peers.push(measure(name, work, answer));
        }
        self
    }

    /// Times the peers of a Python or R script.
    pub fn script(mut self, script: Script<'_>) -> Self {
        if !self.table.ours_only {
            match script.run() {
                Ok(peers) => self.peers.extend(peers),
                Err(cause) => {
                    eprintln!("{}: {cause}", self.job);
                    self.table.failed.set(true);
                }
            }
        }
        self
    }

    /// As [`Row::agree_if`], where each number must match within `tolerance`, relative above 1.
    pub fn agree_within(self, tolerance: f64) -> Option<f64> {
        let close = |(a, b): (&f64, &f64)| (a - b).abs() <= tolerance * a.abs().max(1.0);
        self.agree_if(|ours, theirs| ours.len() == theirs.len() && ours.iter().zip(theirs).all(close))
    }

    /// Prints the row, judging each peer by `agree(our answer, its answer)`, and returns the ratio
    /// to the fastest peer, if any ran.
    pub fn agree_if(self, agree: impl Fn(&[f64], &[f64]) -> bool) -> Option<f64> {
        let Self { table, job, target, ours, peers } = self;
        let ours = ours.expect("every row times our side");
        let Some(fastest) = peers.iter().min_by(|a, b| a.seconds.total_cmp(&b.seconds)) else {
            println!("| {job} | {} | | | {target}x | | |", duration(ours.seconds));
            return None;
        };
        let mut all_agree = true;
        for peer in peers.iter().filter(|peer| !agree(&ours.answer, &peer.answer)) {
            let [theirs, ours] = [peer, &ours].map(|side| &side.answer[..side.answer.len().min(6)]);
            eprintln!("{job}: {} disagrees; its answer starts {theirs:?}, ours {ours:?}", peer.name);
            all_agree = false;
        }
        Some(table.print(&job, ours.seconds, (&fastest.name, fastest.seconds), target, all_agree))
    }
}

fn measure<T: Send>(
    name: &str,
    work: impl FnMut() -> T + Send,
    answer: impl FnOnce(T) -> Vec<f64>,
) -> Measured {
    let (seconds, output) = on_threads(1, || best_of(work));
    Measured { name: name.to_owned(), seconds, answer: answer(output) }
}

/// Three significant digits in a fitting unit.
fn duration(seconds: f64) -> String {
    let (value, unit) = match seconds {
        1.0.. => (seconds, "s"),
        1e-3.. => (seconds * 1e3, "ms"),
        _ => (seconds * 1e6, "µs"),
    };
    let decimals = (2.0 - value.log10().floor()).clamp(0.0, 3.0) as usize;
    format!("{value:.decimals$} {unit}")
}
