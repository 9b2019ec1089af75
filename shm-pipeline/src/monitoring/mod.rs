//! Monitoring over many files and runs: which input is new, and the log of what it showed.
//!
//! [`SeenRows`] and [`SeenRecords`] remove the input that a monitor has already taken, and a [`Journal`] keeps the
//! alarms until they are acknowledged. Each has a bounded size, and can be saved with the `serde` feature.
//!
//! ```
//! use shm_pipeline::monitoring::{SeenRows, TimeRules};
//!
//! // One gauge and the time. The second file repeats the last row of the first.
//! let (mut seen, rules) = (SeenRows::default(), TimeRules { has_times: true, ..TimeRules::default() });
//! let mut new_times = Vec::new();
//! for (name, mut columns) in [("a", [vec![5.0, 6.0], vec![1.0, 2.0]]), ("b", [vec![6.0, 4.0], vec![2.0, 3.0]])] {
//!     let mut file = seen.open_file(name, &columns, rules);
//!     seen.remove_seen(&mut file, &mut columns, false)?;
//!     seen.close_file(&file)?;
//!     new_times.append(&mut columns[1]);
//! }
//! assert_eq!(new_times, [1.0, 2.0, 3.0]);
//! # Ok::<(), shm_pipeline::monitoring::Error>(())
//! ```

mod checksum;
mod error;
mod journal;
mod seen_records;
mod seen_rows;

pub use checksum::MAX_FILE_COUNT;
pub use error::{Error, Result};
pub use journal::{Entry, EntryKind, Finding, History, HistoryPoint, Journal, Status, Subject};
pub use seen_records::{RecordFile, SeenRecords};
pub use seen_rows::{Join, RowFile, SeenRows, TimeRules};
