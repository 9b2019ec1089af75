//! Charts each block's gain and level, in memory that does not grow with the record.

mod comparison;
mod engine;
mod evaluate;
mod gain;
mod level;
mod state;

use spc::DyadicWindows;

use super::diagnosis::location::{Map, embed_positions};
use super::diagnosis::{self, history::History};
use super::error::{Result, check_count};
use super::faults::residuals::is_spiking;
use super::input::{Block, Readings};
use super::parameters::{BLOCK_ROWS, WINDOW_LEVEL_COUNT};
use super::regression::fit::FittedBaseline;
use super::regression::model::Model;
use super::result::{Assessment, Change, Event, Fault, FaultKind, Gauge, Quantity, Reason, State};
use crate::Verdict;
use engine::Engine;
use state::{GaugeState, MonitorState};

/// A record being evaluated. How its rows are divided among calls of [`push`](Self::push) makes no difference.
///
/// With the `serde` feature it can be saved, with its model and in bounded size, and it resumes exactly.
#[derive(Clone, Debug)]
pub struct Monitor {
    engine: Engine,
    /// The rows of the incomplete block.
    pending: Block,
}

impl Model {
    /// Starts to monitor a new record, whose rows count from 0.
    ///
    /// It is compared with the baseline itself, allowing for the time that [`Readings::time`] shows to have passed.
    ///
    /// # Errors
    /// If the model was deserialised from damaged data.
    pub fn monitor(&self) -> Result<Monitor> {
        self.monitor_from(0)
    }

    /// Starts to monitor a new record, as [`monitor`](Self::monitor) does, whose rows count from `first_row`.
    ///
    /// # Errors
    /// If the model was deserialised from damaged data.
    pub fn monitor_from(&self, first_row: usize) -> Result<Monitor> {
        Monitor::new(self.clone(), first_row)
    }
}

impl Monitor {
    fn new(model: Model, first_row: usize) -> Result<Self> {
        model.validate()?;
        let mut state = MonitorState {
            first_row,
            block_count: 0,
            design: model.design.clone(),
            anchors: model.anchors.iter().map(|anchor| (anchor.clone(), first_row..first_row)).collect(),
            windows: DyadicWindows::new(gain::count_sums(&model), WINDOW_LEVEL_COUNT)?,
            twin_sums: Vec::new(),
            gauges: vec![GaugeState::new(first_row); model.gauges.len()],
            history: History::default(),
            unassessed: Vec::new(),
            events: Vec::new(),
        };
        for (index, fault) in model.faults().into_iter().enumerate() {
            fault.into_iter().for_each(|fault| {
                state.record_fault(index, Fault { row: fault.row.min(first_row), ..fault }, 0)
            });
        }
        let pending = Block::new(model.gauges.len(), model.design.inputs.len(), first_row);
        Ok(Self { engine: Engine::new(model, state)?, pending })
    }

    /// Starts to monitor the rows that follow `baseline` in its own record.
    pub(super) fn continue_baseline(baseline: FittedBaseline) -> Result<Self> {
        let first_row = baseline.model.baseline_rows;
        let mut monitor = Self::new(baseline.model, first_row)?;
        let gauges = &mut monitor.engine.state.gauges;
        gauges.iter_mut().zip(baseline.moments).for_each(|(gauge, moments)| gauge.moments = moments);
        // As in the paper, a static test's critical readings stand out from the healthy ones too.
        gauges
            .iter_mut()
            .zip(baseline.residuals)
            .for_each(|(gauge, residuals)| gauge.residuals.extend(0, &residuals));
        Ok(monitor)
    }

    /// The baseline that it compares with.
    pub fn model(&self) -> &Model {
        &self.engine.model
    }

    /// The rows pushed so far.
    pub fn rows(&self) -> std::ops::Range<usize> {
        self.engine.state.first_row..self.pending.rows().end
    }

    /// Takes the next rows, and returns the alarms and faults that they show.
    ///
    /// # Errors
    /// If the columns differ in length, or in number from the baseline's. The monitor is then unchanged.
    pub fn push(&mut self, readings: &Readings) -> Result<Vec<Event>> {
        let Model { design, gauges, .. } = self.model();
        readings.validate()?;
        check_count("gauges", gauges.len(), readings.gauges.len())?;
        check_count("load columns", design.immediate_count, readings.loads.len())?;
        check_count(
            "temperature columns",
            design.inputs.len() - design.immediate_count,
            readings.temperatures.len(),
        )?;
        let mut start = 0;
        while start < readings.rows() {
            let block_rows = self.model().compute_block_rows(self.pending.first_row - self.rows().start);
            let end = readings.rows().min(start + block_rows - self.pending.len());
            self.pending.extend(readings, start..end);
            if self.pending.len() == block_rows {
                self.engine.evaluate_block(&mut self.pending)?;
                self.pending.reset(self.pending.rows().end);
            }
            start = end;
        }
        Ok(std::mem::take(&mut self.engine.state.events))
    }

    /// Clears the alarms and faults, so that only later rows count. A change that persists alarms again.
    ///
    /// # Errors
    /// If the monitor was deserialised from damaged data. It is then unchanged.
    pub fn acknowledge(&mut self) -> Result<()> {
        let mut restarted = self.model().monitor_from(self.rows().end)?;
        restarted.engine.state.design = self.engine.state.design.clone();
        self.pending.advance_design(&mut restarted.engine.state.design, 0..self.pending.len())?;
        *self = restarted;
        Ok(())
    }

    /// Ends the record. It is [`assess`](Self::assess) with each gauge's `[x, y]`.
    ///
    /// # Errors
    /// If there is not one finite position for each gauge.
    pub fn finish(self, positions: Option<&[[f64; 2]]>) -> Result<Assessment> {
        self.into_assessment(embed_positions(positions).as_deref())
    }

    /// Returns the assessment of the rows so far, as if the record ended here. The monitor is unchanged.
    ///
    /// `positions` are the gauges' `[x, y, z]`. Without them no crack gets a region, and gauges that change at the
    /// same time form one crack.
    ///
    /// # Errors
    /// If there is not one finite position for each gauge.
    pub fn assess(&self, positions: Option<&[[f64; 3]]>) -> Result<Assessment> {
        self.clone().into_assessment(positions)
    }

    fn into_assessment(self, positions: Option<&[[f64; 3]]>) -> Result<Assessment> {
        let (rows, Self { mut engine, mut pending }) = (self.rows(), self);
        let map = Map::new(positions, engine.model.gauges.len())?;
        // A change needs two blocks to confirm it, so a record shorter than one block is halved.
        if engine.state.block_count == 0 && pending.len() >= 2 * BLOCK_ROWS.start() {
            let second_half = pending.split_off(pending.len() / 2);
            engine.evaluate_block(&mut pending)?;
            pending = second_half;
        }
        if pending.len() > 0 {
            engine.evaluate_block(&mut pending)?;
        }
        if !rows.is_empty() {
            engine.resolve_twins()?;
            engine.resolve_open_signals(rows.end)?;
        }
        let Engine { model, mut state, critical_values, .. } = engine;
        let is_cleared =
            Vec::from_fn(model.gauges.len(), |index| state.resolve_gauge(&model, index, rows.end));

        let evidence: Vec<_> = state
            .gauges
            .iter()
            .map(|gauge| diagnosis::GaugeEvidence {
                alarm: gauge.alarm,
                is_faulty: gauge.fault.is_some(),
                residuals: &gauge.residuals,
            })
            .collect();
        let findings = diagnosis::diagnose_alarms(&model, &state.history, &evidence, map.as_ref())?;
        let describe_gauge = |(index, gauge): (usize, &GaugeState)| {
            let others = state
                .gauges
                .iter()
                .enumerate()
                .filter(|(other, _)| *other != index)
                .map(|(_, other)| other.spikes.map_or(0, |spikes| spikes.1));
            let spikes = gauge.spikes.filter(|&(_, count)| is_spiking(count, others, rows.len()));
            let fault = gauge.fault.or(spikes.map(|(row, _)| Fault { kind: FaultKind::Spiking, row }));
            let state_of_gauge = match (gauge.alarm, fault) {
                (Some(_), _) => State::Alarm,
                (None, Some(_)) => State::Faulty,
                (None, None) if is_cleared[index] => State::InControl,
                (None, None) => State::CannotAssess,
            };
            let watches_gain = model.gauges[index].watches_gain;
            let resolution = match watches_gain {
                true => Change {
                    of: Quantity::Gain,
                    by: model.gauges[index]
                        .compute_gain_limit(Some(gauge.total_gain), critical_values[index][0]),
                },
                false => Change { of: Quantity::Level, by: gauge.level.map_or(f64::NAN, |(_, limit)| limit) },
            };
            Gauge {
                state: state_of_gauge,
                first_alarm_row: gauge.alarm.map(|alarm| alarm.row),
                mean: gauge.moments.mean().ok(),
                std_dev: gauge.moments.std_dev().ok(),
                change: findings.changes[index].filter(|change| change.by.is_finite()),
                resolution: (resolution.by.is_finite() && fault.is_none() && gauge.alarm.is_none())
                    .then_some(resolution),
                zero_shift: gauge
                    .level
                    .map(|(change, _)| change)
                    .filter(|_| watches_gain && state_of_gauge == State::InControl),
                fault,
                chart: state.history.build_chart(index),
                predictions: gauge.residuals.predictions.clone(),
            }
        };
        let gauges: Vec<Gauge> = state.gauges.iter().enumerate().map(describe_gauge).collect();
        let verdict = Verdict::worst(gauges.iter().map(|gauge| gauge.state.verdict()));
        // The first block of a large step passes for a drift, until the alarm explains it.
        state.unassessed.retain_mut(|range| {
            range.gauges.retain(|&index| {
                range.reason != Reason::Drift
                    || gauges.get(index).is_none_or(|gauge| gauge.state != State::Alarm)
            });
            !range.gauges.is_empty()
        });
        state.unassessed.sort_by_key(|range| (range.from_row, range.reason != Reason::PatternChange));
        Ok(Assessment {
            verdict,
            gauges,
            cracks: findings.cracks,
            other_changes: findings.other_changes,
            unassessed: state.unassessed,
            rows,
        })
    }
}

#[cfg(feature = "serde")]
impl serde::Serialize for Monitor {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        (self.model(), &self.engine.state, &self.pending).serialize(serializer)
    }
}

#[cfg(feature = "serde")]
impl<'de> serde::Deserialize<'de> for Monitor {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        let (model, state, pending) = <(Model, MonitorState, Block)>::deserialize(deserializer)?;
        let is_valid = model.validate().is_ok()
            && [state.gauges.len(), pending.gauges.len()] == [model.gauges.len(); 2]
            && state.design.validate().is_ok()
            && (state.design.immediate_count, state.design.terms.len())
                == (model.design.immediate_count, model.design.terms.len())
            && [state.design.inputs.len(), pending.conditions.len()] == [model.design.inputs.len(); 2]
            && (1..=super::regression::model::ANCHOR_COUNT + 1).contains(&state.anchors.len())
            && state.anchors.iter().all(|(anchor, _)| anchor.is_valid(&model))
            && state.windows.dimension() == gain::count_sums(&model)
            && [0, gain::count_sums(&model)].contains(&state.twin_sums.len())
            && state.history.is_valid(model.gauges.len())
            && (state.first_row..usize::MAX / 4).contains(&pending.first_row)
            && state.block_count <= pending.first_row
            && pending.len() < model.compute_block_rows(pending.first_row - state.first_row)
            && pending.gauges.iter().chain(&pending.conditions).all(|column| column.0.len() == pending.len());
        let engine = is_valid.ok_or(super::Error::DamagedModel).and_then(|()| Engine::new(model, state));
        Ok(Self { engine: engine.map_err(serde::de::Error::custom)?, pending })
    }
}
