//! `shm state acknowledge` and `shm state rebaseline`.

use anyhow::{Result, anyhow, ensure};

use super::args::NoteArgs;
use super::show::{StateJson, render_state};
use crate::output::{format_list, print_json};
use crate::state::{StateFile, get_clock_time};

/// In characters. It bounds the size of the log.
const MAX_NOTE_LENGTH: usize = 2000;

pub fn acknowledge_alarms(args: &NoteArgs) -> Result<()> {
    let mut file = open_for_note(args)?;
    let state = &mut file.state;
    let names = state.journal.acknowledge(&args.note, get_clock_time());
    if let Some(monitor) =
        state.log.as_mut().and_then(|log| log.monitor.as_mut()).filter(|_| !names.is_empty())
    {
        monitor.acknowledge()?;
    }
    for specimen in state.specimens.iter_mut().filter(|specimen| names.contains(&specimen.name)) {
        specimen.monitor.iter_mut().for_each(|monitor| monitor.acknowledge());
    }
    if names.is_empty() {
        return save_and_print(file, args, "Logged the note.", &["no alarm or fault was raised".to_owned()]);
    }
    let summary = format!("Acknowledged {}. A change that persists will alarm again.", format_list(&names));
    save_and_print(file, args, &summary, &[])
}

pub fn replace_baseline(args: &NoteArgs) -> Result<()> {
    let mut file = open_for_note(args)?;
    let state = &mut file.state;
    state.journal.replace_baseline(&args.note, get_clock_time()).map_err(|error| {
        let path = shell_words::quote(&args.file.to_string_lossy()).into_owned();
        anyhow!("{error}; run `shm state acknowledge {path} --note TEXT` first")
    })?;
    state.options = None;
    if let Some(log) = &mut state.log {
        (log.monitor, log.partial_baseline) = (None, Vec::new());
    }
    for specimen in &mut state.specimens {
        specimen.earlier_record_count += std::mem::take(&mut specimen.record_count);
        (specimen.monitor, specimen.axis, specimen.origins, specimen.acquisitions) = Default::default();
    }
    save_and_print(
        file,
        args,
        "The next run sets the baseline: its --model, or its first new input with --baseline N.",
        &[],
    )
}

fn open_for_note(NoteArgs { file, note, .. }: &NoteArgs) -> Result<StateFile> {
    let length = note.chars().count();
    ensure!(!note.trim().is_empty(), "--note is empty; say what was found or done");
    ensure!(
        length <= MAX_NOTE_LENGTH,
        "--note has {length} characters, but the maximum is {MAX_NOTE_LENGTH}"
    );
    StateFile::open(file, None)
}

fn save_and_print(mut file: StateFile, args: &NoteArgs, summary: &str, warnings: &[String]) -> Result<()> {
    file.save()?;
    if args.print.json {
        print_json(&file.state.method, warnings, &StateJson::new(&file.state, false))
    } else {
        render_state(&file.state).add_heading(summary).print(warnings)
    }
}
