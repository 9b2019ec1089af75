//! Times each crate beside its peers and prints a Markdown table:
//! `cargo run --release -p shm-benches --features peers --bin compare -- [--ours-only] [FILTER]...`

use std::process::ExitCode;

use shm_benches::Table;

#[cfg(feature = "hclust-peers")]
mod hclust;
#[cfg(feature = "hull-peers")]
mod hull;
#[cfg(feature = "spc-peers")]
mod spc;
#[cfg(feature = "stsa-peers")]
mod stsa;
#[cfg(feature = "tsforecast-peers")]
mod tsforecast;

fn main() -> ExitCode {
    let table = Table::from_args();
    #[cfg(feature = "hclust-peers")]
    hclust::run(&table);
    #[cfg(feature = "hull-peers")]
    hull::run(&table);
    #[cfg(feature = "spc-peers")]
    spc::run(&table);
    #[cfg(feature = "stsa-peers")]
    stsa::run(&table);
    #[cfg(feature = "tsforecast-peers")]
    tsforecast::run(&table);
    table.exit_code()
}
