//! Runs one future on the calling OS thread, which sleeps while the future waits.

use std::cell::Cell;
use std::future::poll_fn;
use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering::SeqCst};
use std::task::{Context, Poll, Wake, Waker};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec};

use super::memory::Tidier;
use super::profiler::Probe;
use super::{ring, thread_cpu_ns};
use crate::machine::Account;
use crate::metrics::METERED;

/// How long a task must have been busy, or idle, to count as such.
const MEMORY_NS: i64 = 20_000_000;

thread_local! {
    /// The shortest sleep that the last poll asked for.
    static ALARM_NS: Cell<Option<u64>> = const { Cell::new(None) };
}

/// Wakes a task through a pipe, so that it can wait for that and for its I/O at once.
pub struct PipeWaker {
    state: AtomicU8,
    pipe: (PipeReader, PipeWriter),
}

impl PipeWaker {
    const AWAKE: u8 = 0;
    const ASLEEP: u8 = 1;
    const WOKEN: u8 = 2;

    pub fn new() -> io::Result<Self> {
        Ok(Self { state: Self::AWAKE.into(), pipe: io::pipe()? })
    }

    fn sleep(&self, also: Option<BorrowedFd>, most_ns: Option<u64>) {
        if self.state.compare_exchange(Self::AWAKE, Self::ASLEEP, SeqCst, SeqCst).is_err() {
            return;
        }
        let readable = |fd| PollFd::from_borrowed_fd(fd, PollFlags::IN);
        let mut fds = [self.pipe.0.as_fd(), also.unwrap_or(self.pipe.0.as_fd())].map(readable);
        let timeout = most_ns.and_then(|ns| Timespec::try_from(Duration::from_nanos(ns)).ok());
        // An interrupted wait is only a wake-up for nothing.
        rustix::event::poll(&mut fds[..1 + usize::from(also.is_some())], timeout.as_ref()).ok();
        if self.state.swap(Self::AWAKE, SeqCst) == Self::WOKEN {
            (&self.pipe.0).read_exact(&mut [0]).expect("both ends of the pipe are open");
        }
    }
}

impl Wake for PipeWaker {
    fn wake(self: Arc<Self>) {
        self.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        if self.state.swap(Self::WOKEN, SeqCst) == Self::ASLEEP {
            (&self.pipe.1).write_all(&[0]).expect("both ends of the pipe are open");
        }
    }
}

pub fn run(future: impl Future<Output = ()>, pipe_waker: PipeWaker, probe: &Probe) {
    let (mut future, pipe_waker) = (pin!(future), Arc::new(pipe_waker));
    let waker = Waker::from(Arc::clone(&pipe_waker));
    let mut booked_ns = 0;
    let mut lap_ns = || {
        let used_ns = thread_cpu_ns();
        used_ns - std::mem::replace(&mut booked_ns, used_ns)
    };
    // Recent time asleep minus recent time at work. Above 0, the task counts as mostly sleeping.
    let mut idle_balance_ns = MEMORY_NS;
    let mut tidier = Tidier::new();
    loop {
        probe.meter.set_timing(METERED && idle_balance_ns > 0);
        let woke = Instant::now();
        probe.meter.enter(Account::DISPATCH);
        pipe_waker.state.swap(PipeWaker::AWAKE, SeqCst);
        let poll = future.as_mut().poll(&mut Context::from_waker(&waker));
        tidier.tidy_if_due(woke);
        probe.meter.enter(Account::IO);
        ring::start_gathered();
        probe.meter.enter(Account::IDLE);
        probe.worked(lap_ns());
        if poll.is_ready() {
            return;
        }
        // Falling asleep and waking are timed exactly, because no tick could see them.
        let done = Instant::now();
        ring::while_idle(|ring| pipe_waker.sleep(ring, ALARM_NS.take()));
        idle_balance_ns += done.elapsed().as_nanos() as i64 - (done - woke).as_nanos() as i64;
        idle_balance_ns = idle_balance_ns.clamp(-MEMORY_NS, MEMORY_NS);
        probe.meter.book(Account::DISPATCH, lap_ns());
    }
}

/// Waits until `left_ns` says that no time is left.
pub fn sleep(left_ns: impl Fn() -> u64) -> impl Future<Output = ()> {
    poll_fn(move |_| match left_ns() {
        0 => Poll::Ready(()),
        ns => {
            ALARM_NS.set(Some(ALARM_NS.get().map_or(ns, |alarm_ns| alarm_ns.min(ns))));
            Poll::Pending
        }
    })
}
