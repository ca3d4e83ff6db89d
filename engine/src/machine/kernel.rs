//! Virtual time: runs any number of tasks on one OS thread, the same way every time.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};
use std::future::poll_fn;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::task::{Context, Poll, Wake, Waker};

use futures_lite::future::BoxedLocal;
use parking_lot::Mutex;
use slab::Slab;

type Starter = Box<dyn FnOnce() -> BoxedLocal<()> + Send>;

/// The future given to [`Simulation::run`], which is no task of the machine's.
const CALLER: usize = usize::MAX;

#[derive(Default)]
struct Schedule {
    ready: VecDeque<usize>,
    /// When, the order among equals, and the key of the waker, packed so that they sort quickly.
    timers: BinaryHeap<Reverse<u128>>,
    wakers: Slab<Waker>,
    timers_set: u32,
    starters: VecDeque<Starter>,
}

/// The clock, and what is due when.
#[derive(Default)]
pub struct Kernel {
    now_ns: AtomicU64,
    schedule: Mutex<Schedule>,
}

impl Kernel {
    pub fn now_ns(&self) -> u64 {
        self.now_ns.load(Relaxed)
    }

    pub fn spawn<F: Future<Output = ()> + 'static>(
        &self,
        task: impl FnOnce() -> F + Send + 'static,
    ) {
        self.schedule.lock().starters.push_back(Box::new(|| Box::pin(task())));
    }

    pub fn wake_at(&self, deadline_ns: u64, waker: Waker) {
        let mut schedule = self.schedule.lock();
        schedule.timers_set = schedule.timers_set.wrapping_add(1);
        let (order, key) = (schedule.timers_set, schedule.wakers.insert(waker) as u32);
        let timer = u128::from(deadline_ns) << 64 | u128::from(order) << 32 | u128::from(key);
        schedule.timers.push(Reverse(timer));
    }

    pub fn sleep(&self, ns: u64) -> impl Future<Output = ()> {
        self.sleep_until(self.now_ns() + ns)
    }

    pub fn sleep_until(&self, deadline_ns: u64) -> impl Future<Output = ()> {
        let mut set = false;
        poll_fn(move |context| {
            if self.now_ns() >= deadline_ns {
                return Poll::Ready(());
            }
            if !std::mem::replace(&mut set, true) {
                self.wake_at(deadline_ns, context.waker().clone());
            }
            Poll::Pending
        })
    }
}

struct KernelWaker(usize, std::sync::Weak<Kernel>);

impl Wake for KernelWaker {
    fn wake(self: Arc<Self>) {
        self.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        if let Some(kernel) = self.1.upgrade() {
            kernel.schedule.lock().ready.push_back(self.0);
        }
    }
}

/// The tasks of a modelled machine. Dropping it stops them all where they are, as a power cut does.
pub struct Simulation {
    kernel: Arc<Kernel>,
    tasks: Slab<(BoxedLocal<()>, Waker)>,
}

impl Simulation {
    pub fn new(kernel: Arc<Kernel>) -> Self {
        Self { kernel, tasks: Slab::new() }
    }

    /// Runs the machine until `future` is done. None if the clock reaches `deadline_ns` first, or
    /// nothing is left that could wake it.
    pub fn run<T>(&mut self, deadline_ns: u64, future: impl Future<Output = T>) -> Option<T> {
        let (mut future, waker) = (pin!(future), self.waker(CALLER));
        waker.wake_by_ref();
        loop {
            match self.next(deadline_ns)? {
                CALLER => {
                    if let Poll::Ready(value) =
                        future.as_mut().poll(&mut Context::from_waker(&waker))
                    {
                        return Some(value);
                    }
                }
                id => {
                    if let Some((task, waker)) = self.tasks.get_mut(id)
                        && task.as_mut().poll(&mut Context::from_waker(waker)).is_ready()
                    {
                        drop(self.tasks.remove(id));
                    }
                }
            }
        }
    }

    fn next(&mut self, deadline_ns: u64) -> Option<usize> {
        loop {
            let mut schedule = self.kernel.schedule.lock();
            if let Some(starter) = schedule.starters.pop_front() {
                drop(schedule);
                let waker = self.waker(self.tasks.vacant_key());
                return Some(self.tasks.insert((starter(), waker)));
            }
            if let Some(id) = schedule.ready.pop_front() {
                return Some(id);
            }
            let Reverse(timer) = *schedule.timers.peek()?;
            let (due_ns, key) = ((timer >> 64) as u64, timer as u32 as usize);
            self.kernel.now_ns.store(due_ns.min(deadline_ns).max(self.kernel.now_ns()), Relaxed);
            if due_ns > deadline_ns {
                return None;
            }
            schedule.timers.pop();
            let waker = schedule.wakers.remove(key);
            drop(schedule);
            waker.wake();
        }
    }

    fn waker(&self, id: usize) -> Waker {
        Arc::new(KernelWaker(id, Arc::downgrade(&self.kernel))).into()
    }
}

impl Drop for Simulation {
    fn drop(&mut self) {
        // Tasks that never started own the machine, which owns them.
        let starters = std::mem::take(&mut self.kernel.schedule.lock().starters);
        drop(starters);
    }
}
