//! Locks, reads and writes a state file.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, UNIX_EPOCH};

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use shm_pipeline::Verdict;
use shm_pipeline::monitoring::{Entry, EntryKind, Status};

use super::descriptions::{EntryJson, describe_entry_kind, describe_position};
use super::stored::{FORMAT_VERSION, State};
use crate::input::{Inputs, TimeAxis, is_standard_input};
use crate::output::{TerminalText, format_count, format_list, write_file};

/// How often a run on standard input saves its state, besides at each alarm.
const CHECKPOINT_INTERVAL: Duration = Duration::from_secs(10);

/// Returns the seconds since 1970.
pub fn get_clock_time() -> f64 {
    UNIX_EPOCH.elapsed().unwrap_or_default().as_secs() as f64
}

/// Returns the SHA-256 of the model file at `path`, without the white space and byte-order mark that an editor may change.
pub fn hash_model(path: &Path) -> Result<String> {
    ensure!(path.is_file(), "--state needs a model in a regular file, and {} is not one", path.display());
    let mut bytes = std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    bytes.retain(|byte| !byte.is_ascii_whitespace());
    let digest = Sha256::digest(bytes.trim_prefix("\u{feff}".as_bytes()));
    Ok(digest.iter().map(|byte| format!("{byte:02x}")).collect())
}

/// Reads the state at `path`. It needs no lock, since a state is replaced atomically.
pub fn read_state(path: &Path) -> Result<State> {
    #[derive(Deserialize)]
    struct Header {
        format_version: u64,
        model: Option<IgnoredAny>,
    }
    let name = path.display();
    ensure!(!path.exists() || path.is_file(), "{name} is not a regular file, so it cannot hold a state");
    let bytes = std::fs::read(path).with_context(|| format!("cannot open {name}"))?;
    let json = bytes.trim_prefix("\u{feff}".as_bytes());
    let reason = match serde_json::from_slice::<State>(json) {
        Ok(state) if state.format_version == FORMAT_VERSION => return Ok(state),
        Ok(state) => anyhow!("its format version is {}", state.format_version),
        Err(error) => error.into(),
    };
    match serde_json::from_slice(json) {
        Ok(Header { model: Some(_), .. }) => {
            bail!("{name} is a model, not a state; give the state a file of its own")
        }
        Ok(Header { format_version, .. }) if format_version > FORMAT_VERSION => bail!(
            "{name} has format version {format_version}, which is newer than this shm reads ({FORMAT_VERSION}); upgrade shm"
        ),
        _ => Err(reason.context(format!(
            "{name} is damaged or is not a state; restore it from a backup, or choose another name"
        ))),
    }
}

/// Locks a hidden file beside `path`, since `path` itself is replaced on saving. The lock ends with the process.
fn lock_state(path: &Path) -> Result<File> {
    let name = path.display();
    ensure!(!is_standard_input(path) && !path.is_dir(), "{name} cannot hold a state; name a file");
    let target = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let lock_name = [".".as_ref(), target.file_name().unwrap_or_default(), ".lock".as_ref()];
    let lock_path = target.with_file_name(OsString::from_iter(lock_name));
    // Another user may own the lock file.
    let lock = (File::options().create(true).append(true).open(&lock_path))
        .or_else(|error| File::open(&lock_path).map_err(|_| error))
        .with_context(|| format!("cannot lock {name}"))?;
    match lock.try_lock() {
        Ok(()) => Ok(lock),
        Err(TryLockError::WouldBlock) => {
            bail!("{name} is locked by another run of shm; try again when it has ended")
        }
        Err(TryLockError::Error(error)) => Err(error).with_context(|| format!("cannot lock {name}")),
    }
}

/// A state that this process has locked.
pub struct StateFile {
    pub state: State,
    pub path: PathBuf,
    /// The rows or records that this run has added.
    pub new_count: usize,
    /// What this run has logged.
    new_entries: Vec<Entry>,
    saved_at: Instant,
    _lock: File,
}

impl StateFile {
    /// Locks and reads the state at `path`. With a `workflow`, it must be for that one, and is created if it is missing.
    pub fn open(path: &Path, workflow: Option<&str>) -> Result<Self> {
        ensure!(workflow.is_some() || path.exists(), "{} does not exist", path.display());
        let lock = lock_state(path)?;
        let is_new =
            !path.exists() || path.metadata().is_ok_and(|metadata| metadata.is_file() && metadata.len() == 0);
        let state = match workflow.filter(|_| is_new) {
            Some(workflow) => {
                State { format_version: FORMAT_VERSION, workflow: workflow.to_owned(), ..State::default() }
            }
            None => read_state(path)?,
        };
        if let Some(expected) = workflow.filter(|&expected| expected != state.workflow) {
            bail!("{} is a state of `shm {}`, not `shm {expected}`", path.display(), state.workflow);
        }
        Ok(Self {
            state,
            path: path.to_owned(),
            new_count: 0,
            new_entries: Vec::new(),
            saved_at: Instant::now(),
            _lock: lock,
        })
    }

    /// Checks that `options`, each a flag with its value, are those of the earlier runs.
    pub fn check_options(&mut self, options: Vec<(&str, Option<String>)>) -> Result<()> {
        let given = options.iter().filter_map(|(flag, value)| Some(((*flag).to_owned(), value.clone()?)));
        let stored = self.state.options.get_or_insert_with(|| BTreeMap::from_iter(given));
        let Some((flag, value)) = options.iter().find(|(flag, value)| stored.get(*flag) != value.as_ref())
        else {
            return Ok(());
        };
        let difference = match (stored.get(*flag), value) {
            (Some(_), Some(_)) if *flag == "--model" => "with another model".to_owned(),
            (Some(_), None) if *flag == "--model" => "with --model".to_owned(),
            (Some(stored), _) => format!("with {flag} {stored}"),
            (None, _) => format!("without {flag}"),
        };
        bail!("{} was started {difference}; {}", self.path.display(), self.describe_rebaseline())
    }

    /// Says how to go on after the state has refused a model or an option.
    pub fn describe_rebaseline(&self) -> String {
        let path = shell_words::quote(&self.path.to_string_lossy()).into_owned();
        format!(
            "run it as before, or change over and keep the log with `shm state rebaseline {path} --note TEXT`"
        )
    }

    /// Checks that the times of this run lie on the same kind of `axis` as those of earlier runs.
    pub fn check_time_axis(&mut self, axis: Option<&TimeAxis>) -> Result<()> {
        let describe = |axis: Option<&TimeAxis>| match axis {
            None => "no times".to_owned(),
            Some(axis) if axis.is_date() => "dates".to_owned(),
            Some(axis) if axis.kind.is_time() => "times of day".to_owned(),
            Some(axis) => format!("times in {}", axis.unit.as_deref().unwrap_or("plain numbers")),
        };
        let (expected, found) = (describe(self.state.get_time_axis().as_ref()), describe(axis));
        ensure!(
            self.state.last_input_at.is_none() || expected == found,
            "the input has {found}, but {} has {expected}; export it as before, or start another state",
            self.path.display()
        );
        self.state.time_axis = axis.map(Into::into);
        Ok(())
    }

    pub fn update_status(&mut self, name: &str, status: Status) {
        self.new_entries.extend(self.state.journal.update_status(name, status, get_clock_time()));
    }

    pub fn is_checkpoint_due(&self) -> bool {
        self.saved_at.elapsed() >= CHECKPOINT_INTERVAL
    }

    /// Replaces the file atomically.
    pub fn save(&mut self) -> Result<()> {
        if self.new_count > 0 {
            self.state.last_input_at = Some(get_clock_time());
        }
        let json = serde_json::to_string(&self.state)?;
        // JSON has no infinity, so an overflow would otherwise leave a state that no later run can open.
        serde_json::from_slice::<State>(json.as_bytes()).with_context(|| {
            format!(
                "{} was left as it was, since the input gives a state that cannot be stored",
                self.path.display()
            )
        })?;
        write_file(&self.path, &Inputs::default(), &|out| Ok(writeln!(out, "{json}")?))?;
        self.saved_at = Instant::now();
        Ok(())
    }

    /// Returns a warning for each alarm that this run has withdrawn.
    pub fn describe_withdrawals(&self) -> impl Iterator<Item = String> {
        self.new_entries.iter().filter(|entry| entry.kind == EntryKind::AlarmWithdrawn).map(|entry| {
            format!(
                "the alarm on {} at {} was withdrawn: later rows show a sensor fault or a change in another gauge, or do not confirm it",
                format_list(&entry.subjects),
                describe_position(&self.state, &entry.finding).unwrap_or_default()
            )
        })
    }

    /// Adds what this run did to the state.
    pub fn add_text(&self, text: &mut TerminalText) {
        let path = self.path.to_string_lossy();
        let describe =
            |entry: &Entry| format!("{} ({})", format_list(&entry.subjects), describe_entry_kind(entry.kind));
        let entries: Vec<String> = self.new_entries.iter().map(describe).collect();
        let added = format_count(self.new_count, &format!("new {}", self.state.get_nouns()[1]));
        text.add_heading("State")
            .add_line(&format!("  Added {added} to {path}. Newly logged: {}.", format_list(&entries)));
        if self.state.journal.verdict() == Verdict::Alarm {
            let path = shell_words::quote(&path);
            text.add_line(&format!(
                "  The alarm stays raised until `shm state acknowledge {path} --note TEXT`."
            ));
        }
    }
}

/// Returns `result` with the key `state`, if the run has one.
pub fn add_state_json(result: impl Serialize, file: Option<&StateFile>) -> impl Serialize {
    #[derive(Serialize)]
    struct RunJson<'a> {
        path: String,
        new_count: usize,
        new_entries: Vec<EntryJson<'a>>,
    }
    #[derive(Serialize)]
    struct ResultJson<'a, T> {
        #[serde(flatten)]
        result: T,
        #[serde(skip_serializing_if = "Option::is_none")]
        state: Option<RunJson<'a>>,
    }
    let state = file.map(|StateFile { state, path, new_count, new_entries, .. }| RunJson {
        path: path.display().to_string(),
        new_count: *new_count,
        new_entries: new_entries.iter().map(|entry| EntryJson::new(state, entry)).collect(),
    });
    ResultJson { result, state }
}
