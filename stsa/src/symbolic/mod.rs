//! Symbolic methods that need no fitted machine: ordinal patterns, SAX and transfer entropy.

mod g_test;
pub(crate) mod histogram;
pub(crate) mod ordinal;
pub(crate) mod sax;
pub(crate) mod transfer_entropy;
