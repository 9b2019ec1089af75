//! Peers in Python and R, run on the very input that our side gets.
//!
//! A script receives a directory holding `request.json` and a file of little-endian doubles per array,
//! and appends a line per peer to `results.jsonl` there. `peers/harness.py` and `peers/harness.R` do
//! that side.

use std::error::Error;
use std::fs;
use std::path::Path;
use std::process::Command;

use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::simd_level::SimdLevel;

const THREAD_LIMITS: [&str; 5] =
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS", "RAYON_NUM_THREADS"];

/// One implementation's time and answer.
pub(crate) struct Measured {
    pub name: String,
    pub seconds: f64,
    pub answer: Vec<f64>,
}

/// JSON has no NaN, so a number that is not finite arrives as `null`.
#[derive(Deserialize)]
struct Reported {
    name: String,
    seconds: f64,
    answer: Vec<Option<f64>>,
}

/// A job for a script in `benches/peers`, which may time several peers.
pub struct Script<'a> {
    file: &'a str,
    job: &'a str,
    arrays: Vec<(&'a str, &'a [f64])>,
    options: Map<String, Value>,
}

impl<'a> Script<'a> {
    /// Asks `file`, which ends in `.py` or `.R`, for `job`.
    pub fn new(file: &'a str, job: &'a str) -> Self {
        Self { file, job, arrays: Vec::new(), options: Map::new() }
    }

    /// Passes an array, bit for bit.
    pub fn array(mut self, name: &'a str, values: &'a [f64]) -> Self {
        self.arrays.push((name, values));
        self
    }

    /// Passes a number, a text or a short list.
    pub fn option(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.options.insert(name.to_owned(), value.into());
        self
    }

    pub(crate) fn run(&self) -> Result<Vec<Measured>, String> {
        self.exchange().map_err(|cause| format!("{} ({}) failed: {cause}", self.file, self.job))
    }

    fn exchange(&self) -> Result<Vec<Measured>, Box<dyn Error>> {
        let directory = tempfile::tempdir()?;
        let request = json!({ "job": self.job, "options": self.options });
        fs::write(directory.path().join("request.json"), request.to_string())?;
        for (name, values) in &self.arrays {
            let bytes: Vec<u8> = values.iter().flat_map(|value| value.to_le_bytes()).collect();
            fs::write(directory.path().join(format!("{name}.f64")), bytes)?;
        }

        let interpreter = if self.file.ends_with(".R") { "Rscript" } else { "python3" };
        let status = Command::new(interpreter)
            .current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("peers"))
            .envs(THREAD_LIMITS.map(|name| (name, "1")))
            .envs(SimdLevel::detect().peer_environment.iter().copied())
            .arg(self.file)
            .arg(directory.path())
            .stdout(std::io::stderr())
            .status()
            .map_err(|cause| format!("cannot start {interpreter}: {cause}"))?;
        if !status.success() {
            return Err(status.to_string().into());
        }

        let results = fs::read_to_string(directory.path().join("results.jsonl"))?;
        let measured = results.lines().map(|line| {
            let Reported { name, seconds, answer } = serde_json::from_str(line)?;
            let answer = answer.into_iter().map(|value| value.unwrap_or(f64::NAN)).collect();
            Ok(Measured { name, seconds, answer })
        });
        measured.collect()
    }
}
