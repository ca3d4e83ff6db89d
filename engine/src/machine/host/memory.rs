//! Gives memory that the engine no longer uses back to the operating system.
//!
//! The allocator takes memory in huge pages of 2 MB, which make the engine faster, and it returns
//! only those that are wholly free. When pools shrink, or users and nuclei come and go, what
//! remains is spread over nearly all of them. The process would stay as large as it has ever been.
//!
//! So while use is well below that size, the free parts of huge pages are returned too, and the
//! process takes no new huge pages. Otherwise Linux would fill the holes again within minutes.

use std::collections::VecDeque;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use mimalloc::sys::mi_option_arena_purge_min_size as PURGE_UNIT_KB;
use serde::Deserialize;

use super::start_thread;

const READING_GAP: Duration = Duration::from_secs(1);
/// Use is the highest of so many readings, so that its rise and fall with each flush is ignored.
const READINGS: usize = 15;
/// This much of the peak, and a quarter of it, must be unused to be worth the loss of huge pages.
const LEAST_WASTE_BYTES: i64 = 64 << 20;
/// The smallest unit in which the allocator can return memory.
const SLICE_KB: std::ffi::c_long = 64;

/// Watches the process's memory until it is stopped.
pub struct MemoryWatch(Sender<()>);

impl MemoryWatch {
    pub fn start() -> Self {
        let (stop, stopped) = mpsc::channel();
        let watch = move || {
            let (mut policy, mut without_huge_pages) = (Policy::default(), None);
            while stopped.recv_timeout(READING_GAP) == Err(RecvTimeoutError::Timeout) {
                let Some(reading) = Reading::take() else { return };
                match policy.decide(reading) {
                    Action::None => {}
                    Action::AllowHugePages => without_huge_pages = None,
                    Action::Trim => {
                        without_huge_pages.get_or_insert_with(NoHugePages::begin);
                        trim();
                    }
                }
            }
        };
        start_thread("memory", watch).expect("the system has no thread to spare");
        Self(stop)
    }

    pub fn stop(&self) {
        self.0.send(()).ok();
    }
}

/// Hands a thread's empty pages back to the allocator. Only the thread that owns a page can, and
/// by itself it does so only after many allocations.
pub struct Tidier {
    due: Instant,
}

impl Tidier {
    pub fn new() -> Self {
        Self { due: Instant::now() + READING_GAP }
    }

    pub fn tidy_if_due(&mut self, now: Instant) {
        if now >= self.due {
            self.due = now + READING_GAP;
            mimalloc::collect(false);
        }
    }
}

#[derive(Clone, Copy)]
struct Reading {
    used_bytes: i64,
    /// What the allocator has from the system, whether it is in use or not.
    kept_bytes: i64,
}

impl Reading {
    fn take() -> Option<Self> {
        #[derive(Deserialize)]
        struct Statistics {
            allocated: Amount,
            committed: Amount,
        }
        #[derive(Deserialize)]
        struct Amount {
            current: i64,
        }
        let Statistics { allocated, committed } =
            serde_json::from_str(mimalloc::stats_json()?.as_str()).ok()?;
        Some(Self { used_bytes: allocated.current, kept_bytes: committed.current })
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Action {
    None,
    Trim,
    AllowHugePages,
}

#[derive(Default)]
struct Policy {
    /// What was used at the latest readings.
    recent_bytes: VecDeque<i64>,
    /// The most that was ever kept.
    peak_bytes: i64,
    /// The readings that must pass before another trim.
    pause: usize,
}

impl Policy {
    fn decide(&mut self, Reading { used_bytes, kept_bytes }: Reading) -> Action {
        self.recent_bytes.push_back(used_bytes);
        self.peak_bytes = self.peak_bytes.max(kept_bytes);
        self.pause = self.pause.saturating_sub(1);
        if self.recent_bytes.len() < READINGS {
            return Action::None;
        }
        let recent_bytes = self.recent_bytes.iter().copied().fold(0, i64::max);
        self.recent_bytes.pop_front();
        if self.peak_bytes - recent_bytes < LEAST_WASTE_BYTES.max(self.peak_bytes / 4) {
            Action::AllowHugePages
        } else if self.pause == 0 && kept_bytes - recent_bytes > LEAST_WASTE_BYTES {
            // It is repeated, because one that falls in the midst of a change returns little.
            self.pause = READINGS;
            Action::Trim
        } else {
            Action::None
        }
    }
}

fn trim() {
    let usual = mimalloc::option_get(PURGE_UNIT_KB);
    mimalloc::option_set(PURGE_UNIT_KB, SLICE_KB);
    // The allocator looks at its free memory only if some was freed since it last did.
    drop(std::hint::black_box(Vec::<u8>::with_capacity(1 << 20)));
    mimalloc::collect(true);
    mimalloc::option_set(PURGE_UNIT_KB, usual);
}

/// While this lives, the process gets no new huge pages. It keeps those that it has.
struct NoHugePages {
    were_allowed: bool,
}

impl NoHugePages {
    fn begin() -> Self {
        Self { were_allowed: allow_huge_pages(false) }
    }
}

impl Drop for NoHugePages {
    fn drop(&mut self) {
        if self.were_allowed {
            allow_huge_pages(true);
        }
    }
}

/// Returns whether they were allowed before.
#[cfg(target_os = "linux")]
fn allow_huge_pages(allow: bool) -> bool {
    let were_allowed = rustix::thread::transparent_huge_pages_are_disabled() == Ok(false);
    rustix::thread::disable_transparent_huge_pages(!allow).ok();
    were_allowed
}

#[cfg(not(target_os = "linux"))]
fn allow_huge_pages(_: bool) -> bool {
    false
}

#[cfg(test)]
mod tests {
    use super::Action::{AllowHugePages, Trim};
    use super::*;

    /// What the policy does over a round of readings, which are in megabytes.
    fn round(policy: &mut Policy, used: impl Fn(usize) -> i64, kept: i64) -> Vec<Action> {
        let reading = |it| Reading { used_bytes: used(it) << 20, kept_bytes: kept << 20 };
        let mut actions: Vec<_> = (0..READINGS).map(|it| policy.decide(reading(it))).collect();
        actions.retain(|&action| action != Action::None);
        actions.dedup_by(|a, b| (*a, *b) == (AllowHugePages, AllowHugePages));
        actions
    }

    #[test]
    fn a_lasting_fall_is_trimmed_until_little_is_wasted_and_a_flush_is_not() {
        let policy = &mut Policy::default();
        let flushing = |second: usize| if second % 10 == 3 { 400 } else { 200 };
        assert_eq!(round(policy, flushing, 450), [AllowHugePages]);
        assert_eq!(round(policy, flushing, 450), [AllowHugePages]);
        assert_eq!(round(policy, |_| 200, 450), [AllowHugePages, Trim]);
        assert_eq!(round(policy, |_| 200, 350), [Trim]);
        assert_eq!(round(policy, |_| 200, 250), []);
        assert_eq!(round(policy, |_| 100, 250), [Trim]);
        assert_eq!(round(policy, |_| 380, 430), [AllowHugePages]);
    }

    #[test]
    fn a_trim_returns_the_free_parts_of_huge_pages() {
        let kept_mb = || Reading::take().unwrap().kept_bytes >> 20;
        let mut blocks: Vec<_> = (0..24_000).map(|it| (it, vec![1_u8; 5000])).collect();
        let full_mb = kept_mb();
        blocks.retain(|(it, _)| it % 200 == 0);
        trim();
        assert!(kept_mb() < full_mb / 2, "{full_mb} MB became {} MB", kept_mb());
    }
}
