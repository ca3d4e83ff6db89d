//! Real storage, and the page faults that come of using more than there is.
//!
//! Pages are taken to be stolen at random, so the share of those touched that must be paged in is
//! the share that does not fit.

use super::constants::Paging;
use super::servers::Servers;
use super::setup::Setup;
use super::{GB, ns};

const PAGE_BYTES: f64 = 4096.0;

#[derive(Default)]
pub struct RealStorage {
    /// Of one system, at full size.
    pub used_bytes: u64,
    absent_share: f64,
    /// The nuclei's own pools, as a share of the engine's memory.
    private_share: f64,
    /// Part of a fault, carried to the next touch.
    owed: f64,
    pub faults: u64,
    device: Servers,
}

impl RealStorage {
    /// `private_bytes` is spread over the systems. Both are at full size.
    pub fn occupy(&mut self, private_bytes: u64, shared_bytes: u64, setup: &Setup, it: &Paging) {
        let private_bytes = private_bytes as f64 / f64::from(setup.systems.get());
        let (wanted_bytes, system_bytes) =
            (private_bytes + shared_bytes as f64, *it.system_gb * GB);
        let room_bytes = (setup.storage_bytes as f64 - system_bytes).max(0.0);
        self.used_bytes = (wanted_bytes + system_bytes) as u64;
        self.absent_share = (wanted_bytes - room_bytes).max(0.0) / wanted_bytes.max(1.0);
        self.private_share = private_bytes / wanted_bytes.max(1.0);
    }

    /// Returns how many faults come of touching a block.
    #[inline]
    pub fn touch(&mut self, bytes: usize) -> u64 {
        self.touch_pages(bytes as f64 / PAGE_BYTES)
    }

    /// The same for a command, which touches a page of the pool. A pool that is a small part of the
    /// memory is the most used part, and is the last to be paged out.
    #[inline]
    pub fn touch_pool(&mut self) -> u64 {
        self.touch_pages(self.private_share)
    }

    /// Returns how long a task waits for so many pages. Each takes the place of a stolen page, whose
    /// write the task does not wait for, but which keeps the device busy as well.
    pub fn page_in(&mut self, faults: u64, setup: &Setup, it: &Paging, now_ns: u64) -> u64 {
        let read_ns = faults * ns(*it.wait_us.of(setup.paging));
        let Some(paths) = it.paths.filter(|_| faults > 0) else { return read_ns };
        self.device.book(now_ns, 2 * read_ns, paths.get()) - now_ns + read_ns
    }

    #[inline]
    pub fn touch_pages(&mut self, pages: f64) -> u64 {
        self.owed += pages * self.absent_share;
        let faults = self.owed as u64;
        self.owed -= faults as f64;
        self.faults += faults;
        faults
    }
}
