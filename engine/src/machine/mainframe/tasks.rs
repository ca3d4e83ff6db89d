//! Runs the engine's tasks on the modelled processors.
//!
//! A task's code runs at one instant of virtual time, and reports the operations that it did. The
//! task then keeps its processor for as long as they take. That is one burst.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::task::{Context, Poll, Wake, Waker};

use super::coupling::StructureKind::{self, Cache, Lock};
use super::dispatcher::Claimant;
use super::setup::Sharing;
use super::{Hardware, Mainframe};
use crate::machine::{Account, Meter, Operation};

/// The burst under way.
#[derive(Default)]
pub struct Burst {
    meter: Option<Arc<Meter>>,
    pub system: usize,
    /// Nanoseconds for a microsecond of the profile, on this processor at this moment.
    ns_per_us: f64,
    /// The pages that it will stand still for, without a processor.
    faults: u64,
    /// The earliest time at which the task has asked to be woken.
    pub alarm_ns: Option<u64>,
}

/// Records that a task was woken, and wakes it in the kernel only if it is asleep.
struct TaskWaker {
    woken: AtomicBool,
    asleep: AtomicBool,
    sleeper: Waker,
}

impl Wake for TaskWaker {
    fn wake(self: Arc<Self>) {
        self.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        self.woken.store(true, Relaxed);
        if self.asleep.load(Relaxed) {
            self.asleep.store(false, Relaxed);
            self.sleeper.wake_by_ref();
        }
    }
}

impl TaskWaker {
    fn wait(&self) -> impl Future<Output = ()> {
        poll_fn(|_| {
            let woken = self.woken.load(Relaxed);
            self.asleep.store(!woken, Relaxed);
            if woken { Poll::Ready(()) } else { Poll::Pending }
        })
    }
}

/// [`f64::ceil`] is a call into the C library, which is too slow for every operation.
#[inline]
fn round_up(ns: f64) -> u64 {
    let whole = ns as i64;
    whole as u64 + u64::from((whole as f64) < ns)
}

impl Mainframe {
    pub(super) async fn run_task(
        &self,
        place: usize,
        is_nucleus: bool,
        meter: Arc<Meter>,
        task: impl Future<Output = ()>,
    ) {
        let sleeper = poll_fn(|context| Poll::Ready(context.waker().clone())).await;
        let task_waker = Arc::new(TaskWaker { woken: false.into(), asleep: false.into(), sleeper });
        let (waker, mut task) = (Waker::from(Arc::clone(&task_waker)), pin!(task));
        let (mut meter, mut alarm_set_ns, mut slept) = (Some(meter), None, true);
        let count_nucleus = |change| {
            if is_nucleus {
                let state = &mut *self.state.lock();
                state.totals.nuclei.change(self.kernel.now_ns(), change);
                state.latch.nuclei += change;
            }
        };
        count_nucleus(1);
        // The other task is the flush, which is woken once for a chain of writes.
        let chained = if is_nucleus { 1 } else { self.constants.io.chained_writes.get() };
        let wake_us = *self.constants.processor.wake_us / f64::from(chained);
        loop {
            let system = self.claim_for_task(place, is_nucleus).await;
            let stall_until_ns = loop {
                task_waker.woken.store(false, Relaxed);
                self.begin_burst(
                    system,
                    meter.take(),
                    std::mem::take(&mut slept).then_some(wake_us),
                );
                let ended = task.as_mut().poll(&mut Context::from_waker(&waker)).is_ready();
                let (burst, ends_ns, stall_until_ns) = self.end_burst(is_nucleus);
                meter = burst.meter;
                if let Some(alarm_ns) =
                    burst.alarm_ns.filter(|&it| alarm_set_ns.replace(it) != Some(it))
                {
                    self.kernel.wake_at(alarm_ns, waker.clone());
                }
                self.kernel.sleep_until(ends_ns).await;
                let dispatcher = &mut self.state.lock().dispatcher;
                if ended
                    || stall_until_ns > ends_ns
                    || !task_waker.woken.load(Relaxed)
                    || dispatcher.is_outranked(system, &Claimant::Server, ends_ns)
                {
                    dispatcher.release(system);
                    break (!ended).then_some(stall_until_ns);
                }
            };
            let Some(stall_until_ns) = stall_until_ns else { return count_nucleus(-1) };
            self.kernel.sleep_until(stall_until_ns).await;
            slept = !task_waker.woken.load(Relaxed);
            task_waker.wait().await;
        }
    }

    async fn claim_for_task(&self, place: usize, is_nucleus: bool) -> usize {
        let since_ns = self.kernel.now_ns();
        let (system, turn) = {
            let state = &mut *self.state.lock();
            let system = state.system_of(place);
            (system, state.dispatcher.claim(system, &Claimant::Server, since_ns))
        };
        if let Some(turn) = turn {
            let count_wait = |change: i64| {
                let (waiting, now_ns) =
                    (&mut self.state.lock().totals.wait_processor, self.kernel.now_ns());
                waiting.prune(now_ns);
                waiting.change(now_ns, change * i64::from(is_nucleus));
            };
            count_wait(1);
            turn.await.ok();
            count_wait(-1);
        }
        system
    }

    fn begin_burst(&self, system: usize, meter: Option<Arc<Meter>>, wake_us: Option<f64>) {
        let (state, it) = (&mut *self.state.lock(), &self.constants.processor);
        let others = state.dispatcher.busy(system).saturating_sub(1) as f64;
        let ns_per_us =
            self.ns_per_us(&state.setup) * (1.0 + others * *it.interference_pct / 100.0);
        state.burst = Burst { meter, system, ns_per_us, faults: 0, alarm_ns: None };
        if let Some(wake_us) = wake_us {
            self.work_for(state, Some(Account::DISPATCH), wake_us);
        }
    }

    /// Returns the burst, when it ends, and when the task can go on after it.
    fn end_burst(&self, is_nucleus: bool) -> (Burst, u64, u64) {
        let (state, now_ns) = (&mut *self.state.lock(), self.kernel.now_ns());
        let queued_ns = state.facilities.settle(now_ns);
        self.occupy(state, Some(Account::CACHE), queued_ns);
        let (burst, ends_ns) = (std::mem::take(&mut state.burst), now_ns + self.ahead_ns.get());
        self.ahead_ns.set(0);
        let rebuilt_ns = std::mem::take(&mut state.facilities.stalled_until_ns);
        let paging = &self.constants.paging;
        let paged_ns = ends_ns + state.storage.page_in(burst.faults, &state.setup, paging, now_ns);
        if is_nucleus && paged_ns > ends_ns {
            state.totals.wait_page.prune(now_ns);
            state.totals.wait_page.occupy(ends_ns, paged_ns);
        }
        if is_nucleus && rebuilt_ns > paged_ns {
            state.totals.wait_rebuild.occupy(paged_ns, rebuilt_ns);
        }
        (burst, ends_ns, paged_ns.max(rebuilt_ns))
    }

    /// Adds the time that work takes to the burst under way.
    #[inline]
    pub(super) fn price(&self, work: Operation) {
        let (state, it) = (&mut *self.state.lock(), &self.constants.processor);
        match work {
            Operation::Command { queued } => {
                let scan_us = queued as f64 * *it.queue_scan_ns / 1000.0;
                self.work_for(state, None, *it.command_us + scan_us);
                let faults = state.storage.touch_pool();
                self.page_in(state, faults);
            }
            Operation::Update => self.work_for(state, None, *it.update_us),
            Operation::Copy { bytes } => self.copy(state, bytes),
            Operation::CacheRead { bytes } => self.share(state, Cache, false, bytes, 1.0),
            Operation::CacheWrite { bytes } => self.share(state, Cache, true, bytes, 1.0),
            Operation::CastOut { bytes } => {
                let chained = f64::from(self.constants.io.chained_writes.get());
                self.share(state, Cache, false, bytes, 1.0 / chained);
            }
            Operation::Lock => self.share(state, Lock, true, 0, 1.0),
        }
    }

    /// Prices an access to a shared structure, which takes this part of a request.
    fn share(
        &self,
        state: &mut Hardware,
        structure: StructureKind,
        changes: bool,
        bytes: usize,
        part: f64,
    ) {
        let memory = &self.constants.shared_memory;
        let (account, local_us) = match structure {
            Cache => (Account::CACHE, *memory.access_us + *memory.pages_us.of(state.setup.pages)),
            Lock => (Account::LOCK, *memory.lock_us),
        };
        let others = (state.latch.nuclei - 1).max(0) as f64;
        let part = part * (1.0 + others * *self.constants.processor.sharing_pct / 100.0);
        match state.setup.cluster {
            Sharing::No => {}
            Sharing::Local => {
                self.work_for(state, Some(account), local_us * part);
                if structure == Cache {
                    self.take_latch(state);
                }
                self.copy(state, bytes);
            }
            Sharing::Sysplex => {
                self.work_for(state, Some(account), *self.constants.coupling.request_us * part);
                let (setup, now_ns) = (&state.setup, self.kernel.now_ns());
                let spin_ns = state.facilities.request(structure, changes, bytes, setup, now_ns);
                self.occupy(state, Some(account), spin_ns);
            }
        }
    }

    fn take_latch(&self, state: &mut Hardware) {
        let Some(latch_ns) = &self.constants.shared_memory.latch_ns else { return };
        let hold_ns = *latch_ns.of(state.setup.pages) / 1000.0 * state.burst.ns_per_us;
        let ns = state.latch.take(hold_ns, self.kernel.now_ns());
        self.occupy(state, Some(Account::CACHE), round_up(ns));
    }

    fn copy(&self, state: &mut Hardware, bytes: usize) {
        let copy_us = bytes as f64 / 1024.0 * *self.constants.processor.copy_ns_per_kb / 1000.0;
        self.work_for(state, Some(Account::CACHE), copy_us);
        let faults = state.storage.touch(bytes);
        self.page_in(state, faults);
    }

    #[inline]
    fn page_in(&self, state: &mut Hardware, faults: u64) {
        if faults > 0 {
            let it = &self.constants.paging;
            self.work_for(state, Some(Account::DISPATCH), faults as f64 * *it.fault_us);
            self.owe_interrupt(state, faults as f64 * *it.steal_us);
            state.burst.faults += faults;
        }
    }

    /// Charges `us` microseconds of the profile to `account`, or to the task's current account.
    #[inline]
    pub(super) fn work_for(&self, state: &mut Hardware, account: Option<Account>, us: f64) {
        self.occupy(state, account, round_up(us * state.burst.ns_per_us));
    }

    #[inline]
    fn occupy(&self, state: &mut Hardware, account: Option<Account>, ns: u64) {
        if let Some(meter) = &state.burst.meter {
            meter.book_alone(account.unwrap_or(meter.current()), ns);
            self.ahead_ns.add(ns);
        }
    }
}
