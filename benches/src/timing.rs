//! Best-of timing.

use std::hint::black_box;
use std::time::Instant;

/// A job slower than this is run once: noise is small beside it.
const SLOW_SECONDS: f64 = 1.0;
/// A tiny job is repeated until a batch lasts this long, so that the clock's own cost vanishes.
const BATCH_SECONDS: f64 = 1e-3;
const BUDGET_SECONDS: f64 = 0.15;
const MIN_BATCHES: usize = 2;

/// The shortest time that `job` takes, in seconds, and what it returns.
pub fn best_of<T>(mut job: impl FnMut() -> T) -> (f64, T) {
    let start = Instant::now();
    let output = black_box(job());
    let mut best = start.elapsed().as_secs_f64();
    let mut batches = 0;
    while best < SLOW_SECONDS && (batches < MIN_BATCHES || start.elapsed().as_secs_f64() < BUDGET_SECONDS) {
        let repeats = (BATCH_SECONDS / best.max(1e-9)).ceil() as u32;
        let batch = Instant::now();
        for _ in 0..repeats {
            black_box(black_box(&mut job)());
        }
        best = best.min(batch.elapsed().as_secs_f64() / f64::from(repeats));
        batches += 1;
    }
    (best, output)
}

/// Runs `job` with rayon held to `threads` threads.
pub fn on_threads<T: Send>(threads: usize, job: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().expect("threads can be started").install(job)
}
