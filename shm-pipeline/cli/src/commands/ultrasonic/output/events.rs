//! Prints each record's result as it arrives, when the input is standard input.

use anyhow::Result;
use shm_pipeline::ultrasonic::Judgement;

use super::descriptions;
use super::json::{RecordEventJson, RecordJson};
use crate::commands::ultrasonic::input::SpecimenSource;
use crate::output::{TerminalText, format_optional_number, print_json_line};

pub fn print_record_event(
    source: &SpecimenSource,
    index: usize,
    judgement: &Judgement,
    threshold: f64,
    is_json: bool,
) -> Result<()> {
    if is_json {
        let record = RecordJson::new(source, index, judgement);
        return print_json_line(&RecordEventJson { specimen: &source.name, threshold, record });
    }
    let state = match &judgement.cause {
        _ if judgement.baseline => "baseline".to_owned(),
        Some(cause) if judgement.alarm => {
            format!("ALARM: {}", descriptions::describe_cause(source, cause))
        }
        Some(_) if judgement.score > Some(threshold) => "above the limit".to_owned(),
        Some(_) => "below the limit".to_owned(),
        None => "not scored".to_owned(),
    };
    let flaw = judgement.flaw.map_or_default(|flaw| format!(" ({flaw})"));
    let score = format_optional_number(judgement.score);
    TerminalText::default()
        .add_line(&format!("record {index:<6} score {score:<9} {state}{flaw}"))
        .print_event()
}
