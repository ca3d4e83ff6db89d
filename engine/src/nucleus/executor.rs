//! Interleaves the futures of one nucleus on its one task.

use std::cell::{Cell, RefCell};
use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};
use std::future::poll_fn;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll, Wake, Waker};

use futures_lite::FutureExt;
use parking_lot::Mutex;
use slab::Slab;

use crate::machine::Machine;

/// A future's index in its executor. Indexes are reused, so a future can be polled spuriously.
pub type FutureId = usize;

/// The futures that other threads have woken, and the waker of the nucleus if it is asleep.
#[derive(Default)]
struct WakeList {
    pending: AtomicBool,
    woken: Mutex<(Vec<FutureId>, Option<Waker>)>,
}

struct FutureWaker(FutureId, Arc<WakeList>);

impl Wake for FutureWaker {
    fn wake(self: Arc<Self>) {
        self.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        let mut woken = self.1.woken.lock();
        woken.0.push(self.0);
        self.1.pending.store(true, Ordering::Release);
        let sleeper = woken.1.take();
        drop(woken);
        sleeper.into_iter().for_each(Waker::wake);
    }
}

/// The part of the executor that its futures use.
#[derive(Default)]
pub struct Scheduler {
    now_ns: Cell<u64>,
    current: Cell<FutureId>,
    ready: RefCell<VecDeque<FutureId>>,
    timers: RefCell<BinaryHeap<Reverse<(u64, FutureId)>>>,
    wake_list: Arc<WakeList>,
}

impl Scheduler {
    /// The time when the clock was last read: at most one command ago.
    #[inline]
    pub fn now_ns(&self) -> u64 {
        self.now_ns.get()
    }

    #[inline]
    pub fn read_clock(&self, machine: &impl Machine) -> u64 {
        self.now_ns.set(machine.now_ns().max(self.now_ns()));
        self.now_ns()
    }

    pub fn current(&self) -> FutureId {
        self.current.get()
    }

    /// Wakes a future from within the nucleus, which needs no lock.
    pub fn wake(&self, future: FutureId) {
        self.ready.borrow_mut().push_back(future);
    }

    /// Sleeps until a time that is asked for again whenever the future is woken. None is never.
    pub fn sleep_until(&self, deadline_ns: impl Fn() -> Option<u64>) -> impl Future<Output = ()> {
        let mut set_for_ns = None;
        poll_fn(move |_| {
            let Some(deadline_ns) = deadline_ns() else { return Poll::Pending };
            if deadline_ns <= self.now_ns() {
                return Poll::Ready(());
            }
            if set_for_ns.replace(deadline_ns) != Some(deadline_ns) {
                self.timers.borrow_mut().push(Reverse((deadline_ns, self.current())));
            }
            Poll::Pending
        })
    }

    /// The next future that has been woken, or whose timer has run out.
    #[inline]
    pub fn next(&self) -> Option<FutureId> {
        let mut ready = self.ready.borrow_mut();
        if self.wake_list.pending.load(Ordering::Acquire) {
            let mut woken = self.wake_list.woken.lock();
            self.wake_list.pending.store(false, Ordering::Relaxed);
            ready.extend(woken.0.drain(..));
        }
        let mut timers = self.timers.borrow_mut();
        while let Some(&Reverse((deadline_ns, future))) = timers.peek()
            && deadline_ns <= self.now_ns()
        {
            timers.pop();
            ready.push_back(future);
        }
        ready.pop_front()
    }

    /// Gives up the processor until there may be something to do.
    pub async fn idle(&self, machine: &impl Machine) {
        let pending = poll_fn(|context| {
            let mut woken = self.wake_list.woken.lock();
            if !woken.0.is_empty() || !self.ready.borrow().is_empty() {
                return Poll::Ready(());
            }
            woken.1 = Some(context.waker().clone());
            Poll::Pending
        });
        let timer_ns = self.timers.borrow().peek().map(|timer| timer.0.0);
        match timer_ns {
            Some(deadline_ns) => pending.or(machine.sleep_until(deadline_ns)).await,
            None => pending.await,
        }
    }
}

type Boxed<'a> = std::pin::Pin<Box<dyn Future<Output = ()> + 'a>>;

pub struct Executor<'a> {
    scheduler: &'a Scheduler,
    futures: Slab<(Boxed<'a>, Waker)>,
}

impl<'a> Executor<'a> {
    pub fn new(scheduler: &'a Scheduler) -> Self {
        Self { scheduler, futures: Slab::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.futures.is_empty()
    }

    pub fn spawn(&mut self, future: impl Future<Output = ()> + 'a) {
        let place = self.futures.vacant_entry();
        self.scheduler.wake(place.key());
        let waker = FutureWaker(place.key(), Arc::clone(&self.scheduler.wake_list));
        place.insert((Box::pin(future), Arc::new(waker).into()));
    }

    #[inline]
    pub fn poll(&mut self, id: FutureId) {
        let Some((future, waker)) = self.futures.get_mut(id) else { return };
        self.scheduler.current.set(id);
        if future.as_mut().poll(&mut Context::from_waker(waker)).is_ready() {
            drop(self.futures.remove(id));
        }
    }
}
