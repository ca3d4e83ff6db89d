//! Runs one future on the calling OS thread, which sleeps while the future waits.

use std::cell::Cell;
use std::future::poll_fn;
use std::pin::pin;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use super::profiler::Probe;
use super::thread_cpu_ns;
use crate::machine::Account;

thread_local! {
    /// The shortest sleep that the last poll asked for.
    static ALARM_NS: Cell<u64> = const { Cell::new(u64::MAX) };
}

/// Waits for a future of an engine on the host, from any thread.
pub fn block_on<T>(future: impl Future<Output = T>) -> T {
    run(future, None)
}

pub fn run<T>(future: impl Future<Output = T>, probe: Option<&Probe>) -> T {
    let mut future = pin!(future);
    let (parker, unparker) = parking::pair();
    let waker = Waker::from(unparker);
    let mut booked_ns = 0;
    let mut lap_ns = || {
        let used_ns = thread_cpu_ns();
        used_ns - std::mem::replace(&mut booked_ns, used_ns)
    };
    loop {
        if let Some(probe) = probe {
            // Falling asleep and waking are timed exactly, because no tick could see them.
            probe.meter.book(Account::DISPATCH, lap_ns());
            probe.meter.enter(Account::DISPATCH);
        }
        let poll = future.as_mut().poll(&mut Context::from_waker(&waker));
        if let Some(probe) = probe {
            probe.meter.enter(Account::IDLE);
            probe.worked(lap_ns());
        }
        match (poll, ALARM_NS.replace(u64::MAX)) {
            (Poll::Ready(result), _) => return result,
            (Poll::Pending, u64::MAX) => parker.park(),
            (Poll::Pending, ns) => drop(parker.park_timeout(Duration::from_nanos(ns))),
        }
    }
}

/// Waits until `left_ns` says that no time is left.
pub fn sleep(left_ns: impl Fn() -> u64) -> impl Future<Output = ()> {
    poll_fn(move |_| match left_ns() {
        0 => Poll::Ready(()),
        ns => {
            ALARM_NS.set(ALARM_NS.get().min(ns));
            Poll::Pending
        }
    })
}
