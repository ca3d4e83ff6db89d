//! The database engine inside nucmon.
//!
//! The nucleus is generic over two traits. A [`machine::Machine`] gives it time, processors and
//! disks, and a [`data::Data`] says what its commands do to blocks. Start reading in [`api`].
//! `docs/reference/engine.md` maps the modules, and [`cluster`] gives the order of the locks.

#![deny(unsafe_code)]

pub mod api;
pub mod audit;
pub mod block;
pub mod cluster;
pub mod config;
pub mod data;
pub mod error;
pub mod machine;
pub mod metrics;
mod nucleus;
pub mod pool;
pub mod protocol;
mod quantity;
pub mod response;
pub mod sampling;
pub mod storage;
pub mod user;
pub mod workload;

/// Blocks are made by one thread and freed by another all the time, which this does cheaply.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;
