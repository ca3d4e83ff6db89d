//! Splits each task's processor time among its accounts.
//!
//! The total is exact, because it comes from the thread's CPU clock. A task that mostly sleeps
//! times every change of account. That would slow a busy task, so a monitor thread samples its
//! current account instead. Sampling alone would miss the work of a mostly sleeping task, because
//! timers wake it at the same moments as the monitor.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::thread;
use std::time::Duration;

use parking_lot::Mutex;

use super::{start_thread, thread_cpu_ns};
use crate::machine::{Account, Meter, Shares};
use crate::metrics::METERED;

/// The sampling period. Each sample takes a processor from a busy task, so it is not shorter. It is
/// not a whole number of milliseconds, so that it does not fall in step with periodic work.
const TICK: Duration = Duration::from_micros(4637);

/// One task's meter, and what has been seen of it since it was last settled.
pub struct Probe {
    pub meter: Arc<Meter>,
    ticks: [AtomicU64; Account::COUNT],
    /// Processor time used while the task was looked at, and while it timed itself.
    worked_ns: [AtomicU64; 2],
}

impl Probe {
    pub fn worked(&self, ns: u64) {
        self.worked_ns[usize::from(self.meter.is_timing())].fetch_add(ns, Relaxed);
    }

    fn settle(&self) {
        let ticks = self.ticks.each_ref().map(|ticks| ticks.swap(0, Relaxed));
        self.share_out(&self.worked_ns[0], ticks);
        self.share_out(&self.worked_ns[1], self.meter.take_timed());
    }

    fn share_out(&self, worked_ns: &AtomicU64, mut shares: Shares) {
        shares[Account::IDLE.index()] = 0;
        let mut shares_left: u128 = shares.iter().map(|&share| u128::from(share)).sum();
        // If no account was sampled, the time is kept for the next call.
        let mut left_ns = if shares_left > 0 { worked_ns.swap(0, Relaxed) } else { 0 };
        for (account, share) in Account::all().zip(shares).filter(|&(_, share)| share > 0) {
            let ns = (u128::from(left_ns) * u128::from(share) / shares_left) as u64;
            self.meter.book(account, ns);
            left_ns -= ns;
            shares_left -= u128::from(share);
        }
    }
}

#[derive(Default)]
struct Probes {
    probes: Mutex<Vec<Arc<Probe>>>,
    own_ns: AtomicU64,
    stopped: AtomicBool,
}

pub struct Profiler(Arc<Probes>);

impl Profiler {
    pub fn start() -> Self {
        let shared = Arc::<Probes>::default();
        let monitor = Arc::clone(&shared);
        if METERED {
            start_thread("monitor", move || tick_until_stopped(&monitor))
                .expect("the system has no thread to spare");
        }
        Self(shared)
    }

    pub fn stop(&self) {
        self.0.stopped.store(true, Relaxed);
    }

    pub fn watch(&self, meter: Arc<Meter>) -> Arc<Probe> {
        let ticks = [const { AtomicU64::new(0) }; _];
        let probe = Arc::new(Probe { meter, ticks, worked_ns: Default::default() });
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

fn tick_until_stopped(shared: &Probes) {
    while !shared.stopped.load(Relaxed) {
        thread::sleep(TICK);
        for probe in shared.probes.lock().iter() {
            if Arc::strong_count(probe) > 1 && !probe.meter.is_timing() {
                probe.ticks[probe.meter.current().index()].fetch_add(1, Relaxed);
            }
        }
        shared.own_ns.store(thread_cpu_ns(), Relaxed);
    }
}
