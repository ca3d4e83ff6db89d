//! Stands in for the ring on systems without io_uring, where worker threads do all I/O.

use std::os::fd::BorrowedFd;
use std::sync::Arc;

use super::files::File;
use crate::machine::Buffer;

pub fn install() {}

pub async fn read(_: &Arc<File>, _: u64, _: usize) -> Option<Buffer> {
    None
}

pub fn poll_completions(_: impl Fn() -> u64) {}

pub fn start_gathered() {}

pub fn while_idle(sleep: impl FnOnce(Option<BorrowedFd>)) {
    sleep(None);
}
