//! Accounts for a task's processor time. The task stores its current [`Account`] in an atomic,
//! which costs one store, and the machine adds time to that account.

use std::sync::atomic::{AtomicBool, AtomicU16, AtomicU64, Ordering::Relaxed};
use std::time::Instant;

use crossbeam_utils::CachePadded;
use parking_lot::Mutex;

use crate::config::MAX_THREADS;

/// What a task is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Account(u16);

impl Account {
    /// Using no processor.
    pub const IDLE: Self = Self(0);
    pub const DISPATCH: Self = Self(1);
    pub const IO: Self = Self(2);
    pub const CACHE: Self = Self(3);
    pub const LOCK: Self = Self(4);
    pub const LOG: Self = Self(5);
    /// The users' own logic, and backouts done for them.
    pub const USERS: Self = Self(6);
    const FIRST_THREAD: u16 = 7;
    pub const COUNT: usize = Self::FIRST_THREAD as usize + MAX_THREADS;

    /// A command on the thread with this index.
    #[inline]
    pub fn thread(index: u8) -> Self {
        Self(Self::FIRST_THREAD + u16::from(index))
    }

    pub fn all() -> impl Iterator<Item = Self> {
        (0..Self::COUNT as u16).map(Self)
    }

    pub fn index(self) -> usize {
        self.0.into()
    }
}

/// A number for each account.
pub type Shares = [u64; Account::COUNT];

pub struct Meter {
    current: CachePadded<AtomicU16>,
    spent_ns: [AtomicU64; Account::COUNT],
    /// While the machine has it on, every change of account is timed.
    timing: AtomicBool,
    stopwatch: Mutex<(Instant, Shares)>,
}

impl Default for Meter {
    fn default() -> Self {
        Self {
            current: CachePadded::default(),
            spent_ns: [const { AtomicU64::new(0) }; _],
            timing: false.into(),
            stopwatch: (Instant::now(), [0; _]).into(),
        }
    }
}

impl Meter {
    #[inline]
    pub fn enter(&self, account: Account) {
        if self.is_timing() {
            self.lap();
        }
        self.current.store(account.0, Relaxed);
    }

    #[inline]
    pub(super) fn is_timing(&self) -> bool {
        self.timing.load(Relaxed)
    }

    /// For the task itself to call, while its account is idle.
    pub(super) fn set_timing(&self, timing: bool) {
        self.timing.store(timing, Relaxed);
    }

    /// The nanoseconds timed since the last call.
    pub(super) fn take_timed(&self) -> Shares {
        std::mem::replace(&mut self.stopwatch.lock().1, [0; _])
    }

    #[cold]
    fn lap(&self) {
        let ((since, timed_ns), now) = (&mut *self.stopwatch.lock(), Instant::now());
        timed_ns[self.current().index()] += (now - std::mem::replace(since, now)).as_nanos() as u64;
    }

    /// Does `work` on another account.
    #[inline]
    pub fn during<T>(&self, account: Account, work: impl FnOnce() -> T) -> T {
        let outer = self.current();
        self.enter(account);
        let result = work();
        self.enter(outer);
        result
    }

    #[inline]
    pub fn current(&self) -> Account {
        Account(self.current.load(Relaxed))
    }

    pub fn book(&self, account: Account, ns: u64) {
        self.spent_ns[account.index()].fetch_add(ns, Relaxed);
    }

    /// The same for a machine that books from one thread only, which is much cheaper.
    #[inline]
    pub(super) fn book_alone(&self, account: Account, ns: u64) {
        self.spent_ns[account.index()].store(self.spent_ns(account) + ns, Relaxed);
    }

    #[inline]
    pub fn spent_ns(&self, account: Account) -> u64 {
        self.spent_ns[account.index()].load(Relaxed)
    }

    pub fn total_ns(&self) -> u64 {
        self.spent_ns.iter().map(|ns| ns.load(Relaxed)).sum()
    }
}
