//! The size limits of a machine.

/// The largest alphabet: a symbol is a `u8`.
pub const MAX_SYMBOLS: usize = 256;
/// The maximum number of cells, states times symbols, in a machine.
pub const MAX_CELLS: usize = 1 << 24;
