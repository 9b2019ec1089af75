//! The state file of `--state`: its format, its lock, and the wording that its commands share.

mod descriptions;
mod file;
mod seen_files;
mod stored;

pub use descriptions::{EntryJson, FindingJson, describe_entry_kind, describe_position, format_clock_time};
pub use file::{StateFile, add_state_json, get_clock_time, hash_model, read_state};
pub use seen_files::{FileStamp, SeenFiles};
pub use stored::{LogProgress, RecordOrigin, SpecimenProgress, State, StoredColumn};
