//! The crate's public API: starting an engine, operating it and connecting users to it.

pub mod database;
pub mod engine;
#[cfg(feature = "python")]
mod modelled;
#[cfg(feature = "python")]
mod python;
