//! Splits each task's processor time among its accounts.
//!
//! The total is exact: it is the thread's own CPU clock. The split is statistical: a thread looks
//! at what every task is doing about a thousand times a second.

use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Weak};
use std::thread;
use std::time::Duration;

use parking_lot::Mutex;

use super::{start_thread, thread_cpu_ns};
use crate::machine::{Account, Meter};
use crate::metrics::METERED;

/// Not a whole millisecond, so that it does not fall in step with anything periodic.
const TICK: Duration = Duration::from_micros(1037);

/// One task's meter, and what has been seen of it since it was last settled.
pub struct Probe {
    pub meter: Arc<Meter>,
    ticks: [AtomicU32; Account::COUNT],
    worked_ns: AtomicU64,
}

impl Probe {
    pub fn worked(&self, ns: u64) {
        self.worked_ns.fetch_add(ns, Relaxed);
    }

    fn settle(&self) {
        let busy = Account::all().filter(|&account| account != Account::IDLE);
        let seen: Vec<_> = busy.map(|at| (at, self.ticks[at.index()].swap(0, Relaxed))).collect();
        let mut ticks_left: u128 = seen.iter().map(|&(_, ticks)| u128::from(ticks)).sum();
        let mut left_ns = self.worked_ns.swap(0, Relaxed);
        for (account, ticks) in seen.into_iter().filter(|&(_, ticks)| ticks > 0) {
            let share_ns = (u128::from(left_ns) * u128::from(ticks) / ticks_left) as u64;
            self.meter.book(account, share_ns);
            left_ns -= share_ns;
            ticks_left -= u128::from(ticks);
        }
        // A task that no tick caught at work did little more than wake up.
        self.meter.book(Account::DISPATCH, left_ns);
    }
}

#[derive(Default)]
struct Shared {
    probes: Mutex<Vec<Arc<Probe>>>,
    own_ns: AtomicU64,
}

pub struct Profiler(Arc<Shared>);

impl Profiler {
    pub fn start() -> Self {
        let shared = Arc::default();
        let weak = Arc::downgrade(&shared);
        if METERED {
            start_thread("monitor", move || tick_while_alive(&weak));
        }
        Self(shared)
    }

    pub fn watch(&self, meter: Arc<Meter>) -> Arc<Probe> {
        let ticks = [const { AtomicU32::new(0) }; _];
        let probe = Arc::new(Probe { meter, ticks, worked_ns: AtomicU64::new(0) });
        self.0.probes.lock().push(Arc::clone(&probe));
        probe
    }

    /// Books all time so far, and returns what the profiler itself has used.
    pub fn settle(&self) -> u64 {
        self.0.probes.lock().retain(|probe| {
            let running = Arc::strong_count(probe) > 1;
            probe.settle();
            running
        });
        self.0.own_ns.load(Relaxed)
    }
}

fn tick_while_alive(shared: &Weak<Shared>) {
    while let Some(shared) = shared.upgrade() {
        for _ in 0..8 {
            thread::sleep(TICK);
            for probe in shared.probes.lock().iter().filter(|probe| Arc::strong_count(probe) > 1) {
                probe.ticks[probe.meter.current().index()].fetch_add(1, Relaxed);
            }
        }
        shared.own_ns.store(thread_cpu_ns(), Relaxed);
    }
}
