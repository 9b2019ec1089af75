//! Reads the inputs of `shm strain`: the log, the roles of its columns and the gauges' positions.

mod joins;
mod log_files;
mod log_reader;
mod positions;
mod role_inference;
mod roles;
mod row_times;

pub use log_files::LogFiles;
pub use log_reader::{ColumnBatch, LogReader};
pub use positions::read_positions;
pub use roles::{ColumnRoles, narrow_model};
pub use row_times::RowTimes;
