//! The database engine inside nucmon.
//!
//! The nucleus is written once, over two seams: a [`machine::Machine`] gives it time, processors
//! and disks, and a [`data::Data`] says what its commands do to blocks. [`database::Database`] is
//! the engine on this computer with real records, and `modelled::Modelled` the same engine on a
//! modelled mainframe with block shapes.

#![deny(unsafe_code)]

pub mod block;
mod block_table;
pub mod cluster;
pub mod commands;
pub mod config;
pub mod data;
pub mod database;
pub mod engine;
pub mod error;
pub mod machine;
pub mod metrics;
#[cfg(feature = "python")]
mod modelled;
mod nucleus;
pub mod pool;
#[cfg(feature = "python")]
mod python;
mod quantity;
pub mod remote;
pub mod response;
pub mod storage;
pub mod workload;

/// Blocks are made by one thread and freed by another all the time, which this does cheaply.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;
