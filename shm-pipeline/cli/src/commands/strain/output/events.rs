//! Prints alarms and faults as they occur, when the log is standard input.

use anyhow::Result;
use shm_pipeline::strain::Event;

use super::{json, text};
use crate::commands::strain::input::{ColumnRoles, RowTimes};
use crate::output::{TerminalText, print_json_line};

pub struct EventWriter<'a> {
    roles: &'a ColumnRoles,
    /// Nothing is written unless this is set.
    is_streaming: bool,
    is_json: bool,
    written_events: Vec<Event>,
}

impl<'a> EventWriter<'a> {
    pub fn new(roles: &'a ColumnRoles, is_streaming: bool, is_json: bool) -> Self {
        Self { roles, is_streaming, is_json, written_events: Vec::new() }
    }

    pub fn write_events(&mut self, events: Vec<Event>, row_times: &RowTimes) -> Result<()> {
        for event in events.into_iter().filter(|_| self.is_streaming) {
            if self.is_json {
                print_json_line(&json::convert_event(event, self.roles, row_times))?;
            } else {
                TerminalText::default()
                    .add_line(&text::describe_event(event, self.roles, row_times))
                    .print_event()?;
            }
            self.written_events.push(event);
        }
        Ok(())
    }

    /// Writes the alarms among `first_alarm_rows`, one entry per gauge, that have not been written yet.
    pub fn write_remaining_alarms(
        &mut self,
        first_alarm_rows: impl Iterator<Item = Option<usize>>,
        row_times: &RowTimes,
    ) -> Result<()> {
        let alarms =
            first_alarm_rows.enumerate().filter_map(|(gauge, row)| Some(Event::Alarm { gauge, row: row? }));
        let remaining_alarms = alarms.filter(|alarm| !self.written_events.contains(alarm)).collect();
        self.write_events(remaining_alarms, row_times)
    }
}
