//! The result of `shm strain`, as the writers receive it.

use std::cmp::Reverse;

use shm_pipeline::Verdict;
use shm_pipeline::strain::{Assessment, Model, Positions, State, paper};

use super::input::{ColumnBatch, ColumnRoles, RowTimes};
use crate::sort::sort_indices;

/// The result of `detect`, with the description of its input.
pub struct Outcome {
    pub roles: ColumnRoles,
    pub positions: Option<Positions>,
    pub row_times: RowTimes,
    /// The rows before this one are the baseline.
    pub first_row: usize,
    pub result: MethodResult,
}

pub enum MethodResult {
    Default(Assessment, Box<Model>),
    /// With the readings, which its charts show.
    Paper(Box<paper::Assessment>, ColumnBatch),
}

impl MethodResult {
    pub fn verdict(&self) -> Verdict {
        match self {
            Self::Default(assessment, _) => assessment.verdict,
            Self::Paper(assessment, _) => assessment.verdict,
        }
    }

    pub fn list_states(&self) -> Vec<State> {
        match self {
            Self::Default(assessment, _) => assessment.gauges.iter().map(|gauge| gauge.state).collect(),
            Self::Paper(assessment, _) => assessment.gauges.iter().map(|gauge| gauge.state).collect(),
        }
    }

    /// Returns the gauges' indices: the worst verdict first, and faulty gauges first within a verdict.
    pub fn rank_gauges(&self) -> Vec<usize> {
        let states = self.list_states();
        let get_key = |gauge: usize| (Reverse(states[gauge].verdict()), states[gauge] != State::Faulty);
        sort_indices(states.len(), &|a, b| get_key(a).cmp(&get_key(b)))
    }
}
