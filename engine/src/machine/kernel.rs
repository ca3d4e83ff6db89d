//! Virtual time: runs any number of tasks on one OS thread, the same way every time.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};
use std::future::poll_fn;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::task::{Context, Poll, Wake, Waker};

use futures_lite::future::BoxedLocal;
use parking_lot::Mutex;
use slab::Slab;

type Starter = Box<dyn FnOnce() -> BoxedLocal<()> + Send>;

/// The future given to [`Simulation::run`], which is no task of the machine's.
const CALLER: usize = u32::MAX as usize;

/// When, the order among equals, and a key, packed so that they sort quickly.
type Timer = Reverse<u128>;

#[derive(Default)]
struct Schedule {
    ready: VecDeque<usize>,
    /// The timers of sleeping tasks, keyed by task. They are few, due soon and set very often, so
    /// they are kept apart from the thousands of others.
    task_timers: BinaryHeap<Timer>,
    /// The timers of futures inside tasks, keyed by their place in `wakers`.
    timers: BinaryHeap<Timer>,
    wakers: Slab<Waker>,
    timers_set: u32,
    starters: VecDeque<Starter>,
}

impl Schedule {
    fn timer(&mut self, deadline_ns: u64, key: usize) -> Timer {
        self.timers_set = self.timers_set.wrapping_add(1);
        Reverse(u128::from(deadline_ns) << 64 | u128::from(self.timers_set) << 32 | key as u128)
    }
}

/// The clock, and what is due when.
#[derive(Default)]
pub struct Kernel {
    now_ns: AtomicU64,
    /// The task that is running, and the address by which its waker is known.
    running: AtomicUsize,
    running_waker: AtomicUsize,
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
        let key = schedule.wakers.insert(waker);
        let timer = schedule.timer(deadline_ns, key);
        schedule.timers.push(timer);
    }

    fn set_timer(&self, deadline_ns: u64, waker: &Waker) {
        if waker.data().addr() != self.running_waker.load(Relaxed) {
            return self.wake_at(deadline_ns, waker.clone());
        }
        let mut schedule = self.schedule.lock();
        let timer = schedule.timer(deadline_ns, self.running.load(Relaxed));
        schedule.task_timers.push(timer);
    }

    fn context<'a>(&self, task: usize, waker: &'a Waker) -> Context<'a> {
        self.running.store(task, Relaxed);
        self.running_waker.store(waker.data().addr(), Relaxed);
        Context::from_waker(waker)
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
                self.set_timer(deadline_ns, context.waker());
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
                        future.as_mut().poll(&mut self.kernel.context(CALLER, &waker))
                    {
                        return Some(value);
                    }
                }
                id => {
                    if let Some((task, waker)) = self.tasks.get_mut(id)
                        && task.as_mut().poll(&mut self.kernel.context(id, waker)).is_ready()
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
            let (of_task, other) = (schedule.task_timers.peek(), schedule.timers.peek());
            let (is_of_task, Reverse(timer)) = (of_task > other, *of_task.max(other)?);
            let (due_ns, key) = ((timer >> 64) as u64, timer as u32 as usize);
            self.kernel.now_ns.store(due_ns.min(deadline_ns).max(self.kernel.now_ns()), Relaxed);
            if due_ns > deadline_ns {
                return None;
            }
            if is_of_task {
                schedule.task_timers.pop();
                return Some(key);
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
