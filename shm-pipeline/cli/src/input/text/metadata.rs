//! The key-value pairs that an instrument writes above or beside the data.

use super::number;
use super::units::{get_seconds_per_unit, split_unit, to_alphanumeric};

const INTERVAL_KEYS: [&str; 8] = [
    "sampleinterval",
    "samplinginterval",
    "sampleperiod",
    "deltax",
    "increment",
    "xincrement",
    "dt",
    "tinterval",
];
const RATE_KEYS: [&str; 4] = ["samplerate", "samplingrate", "samplingfrequency", "fs"];

/// Normalised keys, each with its value followed by the key's unit.
#[derive(Clone, Debug, Default)]
pub struct Metadata(Vec<(String, String)>);

impl Metadata {
    /// Adds `key, value` from the first two cells of a row, or `key = value` from its first cell.
    pub fn insert_cells(&mut self, first: &str, second: &str) {
        let (key, value) = first.split_once(['=', ':']).unwrap_or((first, ""));
        self.insert(key, if value.trim().is_empty() { second } else { value });
    }

    pub fn insert(&mut self, key: &str, value: &str) {
        let (key, unit) = split_unit(key);
        self.0.push((to_alphanumeric(&key), format!("{} {}", value.trim(), unit.unwrap_or_default())));
    }

    /// Returns the value of the first entry that has one of `keys`.
    pub fn get(&self, keys: &[&str]) -> Option<&str> {
        self.0.iter().find(|(key, _)| keys.contains(&key.as_str())).map(|(_, value)| value.trim())
    }

    /// Returns each key that names a limit, such as `criticallength`, with its positive value.
    pub fn list_limits(&self) -> Vec<(&str, f64)> {
        let entries = self.0.iter().filter(|(key, _)| is_limit_name(key));
        entries.filter_map(|(key, value)| Some((key.as_str(), parse_quantity(value.trim())?.0))).collect()
    }

    /// Returns the sample interval in seconds, from an interval or a rate.
    pub fn find_sample_interval(&self) -> Option<f64> {
        if let Some((interval, unit)) = self.get_quantity(&INTERVAL_KEYS) {
            return Some(interval * if unit.is_empty() { 1.0 } else { get_seconds_per_unit(unit)? });
        }
        let (rate, unit) = self.get_quantity(&RATE_KEYS)?;
        let prefix =
            [("G", 1e9), ("M", 1e6), ("k", 1e3)].into_iter().find(|(prefix, _)| unit.starts_with(prefix));
        Some((rate * prefix.map_or(1.0, |(_, scale)| scale)).recip())
    }

    /// Returns a positive number and its unit.
    fn get_quantity(&self, keys: &[&str]) -> Option<(f64, &str)> {
        parse_quantity(self.get(keys)?)
    }
}

pub fn is_limit_name(name: &str) -> bool {
    name.to_lowercase().contains("crit")
}

fn parse_quantity(text: &str) -> Option<(f64, &str)> {
    let (value, unit) = (number::split_quantity(text).or_else(|| text.split_once(' '))).unwrap_or((text, ""));
    Some((number::parse_cell(value, None).ok().filter(|value| value.is_normal() && *value > 0.0)?, unit))
}
