//! Stands in for the ring on systems without io_uring, where worker threads do all I/O.

use std::io;
use std::os::fd::BorrowedFd;
use std::sync::Arc;

use super::files::File;
use crate::machine::{Buffer, Extent};

pub fn install(_: &std::fs::File) {}

pub fn is_installed() -> bool {
    false
}

pub async fn read(_: &Arc<File>, _: u64, _: usize) -> io::Result<Buffer> {
    Err(io::ErrorKind::Unsupported.into())
}

pub async fn write(_: &Arc<File>, _: Extent, _: bool) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

pub fn attend(_: impl Fn() -> u64) {}

pub fn start_gathered() {}

pub fn while_idle(sleep: impl FnOnce(Option<BorrowedFd>)) {
    sleep(None);
}
