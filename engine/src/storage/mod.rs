//! The database on disk: its files, checkpoints and logs, and getting it back after a crash.

pub mod checkpoint;
pub mod disks;
pub mod folder;
mod frame;
pub mod log;
pub mod restart;
pub mod workspace;
