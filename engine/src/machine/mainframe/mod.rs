//! A mainframe in virtual time: processors, real storage, disks, a coupling facility and lines,
//! each a queue with service times from a profile. It keeps no data.

mod arms;
mod constants;
mod coupling;
mod dedicated;
mod disks;
mod dispatcher;
mod governor;
mod latch;
mod logic;
mod servers;
mod setup;
mod storage;
mod tasks;
mod write_cache;

use std::future::poll_fn;
use std::io;
use std::sync::{Arc, Weak};
use std::task::Poll;

use futures_lite::future::yield_now;
use parking_lot::Mutex;

pub use constants::Constants;
pub use coupling::{Loss, StructureKind};
pub use setup::Setup;

use super::kernel::Kernel;
use super::{Buffer, Extent, Machine, MachineUsage, Meter, Operation, Simulation, UserWork};
use crate::metrics::{Occupancy, SharedU64};
use crate::user::Class;
use coupling::Facilities;
use disks::{Controller, IoRequest, Volume};
use dispatcher::Dispatcher;
use governor::Governor;
use latch::Latch;
use servers::Servers;
use setup::Sharing;
use storage::RealStorage;
use tasks::Burst;

const GB: f64 = (1u64 << 30) as f64;
/// A task that has this much work behind it ends its burst, and lets the others catch up.
const BURST_NS: u64 = 50_000;

fn ns(us: f64) -> u64 {
    (us * 1000.0) as u64
}

#[derive(Default)]
struct Totals {
    users_ns: u64,
    line_ns: u64,
    interrupt_ns: u64,
    /// For each processor.
    knee_ns: Vec<u64>,
    /// The processors that there are, and the nuclei that are running.
    processors: Occupancy,
    nuclei: Occupancy,
    /// The nuclei that are waiting for a page, a processor or a lost structure.
    wait_page: Occupancy,
    wait_processor: Occupancy,
    wait_rebuild: Occupancy,
}

struct Hardware {
    setup: Setup,
    burst: Burst,
    dispatcher: Dispatcher,
    governor: Governor,
    storage: RealStorage,
    latch: Latch,
    controller: Controller,
    facilities: Facilities,
    line: Servers,
    /// Processor time that is owed. It is run once it reaches a useful amount.
    interrupts_due_ns: u64,
    knee_due_ns: u64,
    totals: Totals,
}

impl Hardware {
    fn system_of(&self, place: usize) -> usize {
        place % usize::from(self.setup.systems.get())
    }
}

pub struct Mainframe {
    this: Weak<Self>,
    kernel: Arc<Kernel>,
    constants: Constants,
    scale: f64,
    /// How far the work of the burst under way reaches past the kernel's clock.
    ahead_ns: SharedU64,
    state: Mutex<Hardware>,
}

impl Mainframe {
    pub fn new(constants: Constants, setup: Setup, scale: f64) -> Arc<Self> {
        let mut totals = Totals::default();
        totals.processors.change(0, setup.processors() as i64);
        let state = Hardware {
            setup,
            burst: Burst::default(),
            dispatcher: Dispatcher::default(),
            governor: Governor::default(),
            storage: RealStorage::default(),
            latch: Latch::default(),
            controller: Controller::new(constants.io, scale),
            facilities: Facilities::new(constants.coupling),
            line: Servers::default(),
            interrupts_due_ns: 0,
            knee_due_ns: 0,
            totals,
        };
        let machine = Arc::new_cyclic(|this| Self {
            this: this.clone(),
            kernel: Arc::default(),
            constants,
            scale,
            ahead_ns: SharedU64::default(),
            state: state.into(),
        });
        machine.set_up(setup);
        machine
    }

    /// What runs the machine. There must be only one.
    pub fn simulation(&self) -> Simulation {
        Simulation::new(Arc::clone(&self.kernel))
    }

    /// The kernel, for tasks that observe the machine and use none of its processors.
    pub fn kernel(&self) -> &Kernel {
        &self.kernel
    }

    pub fn set_up(&self, setup: Setup) {
        let state = &mut *self.state.lock();
        let added = setup.processors() as i64 - state.setup.processors() as i64;
        state.totals.processors.change(self.kernel.now_ns(), added);
        state.setup = setup;
        state.dispatcher.resize(setup.systems.get().into(), setup.cps.get().into());
        let knee_ns = &mut state.totals.knee_ns;
        knee_ns.resize(knee_ns.len().max(setup.processors()), 0);
    }

    /// Tells it how much memory the nuclei's pools and the shared cache take, at full size.
    pub fn occupy_storage(&self, private_bytes: u64, cache_bytes: u64) {
        let Hardware { setup, storage, .. } = &mut *self.state.lock();
        let shared_bytes = if setup.cluster == Sharing::Local { cache_bytes } else { 0 };
        storage.occupy(private_bytes, shared_bytes, setup, &self.constants.paging);
    }

    /// Makes changed priorities count for the jobs that are waiting.
    pub fn rerank(&self) {
        self.state.lock().dispatcher.rerank();
    }

    /// QDYNPTYADJ's look at the last period. Returns [`Machine::bands_dropped`].
    pub fn review_priorities(&self, period_ns: u64) -> u8 {
        let Hardware { setup, governor, dispatcher, .. } = &mut *self.state.lock();
        governor.review(setup.governor.as_ref(), setup.processors(), period_ns);
        dispatcher.policy.bands_dropped = governor.bands_dropped;
        governor.bands_dropped
    }

    /// None if the cluster uses no facility.
    pub fn fail_facility(&self, changed_bytes: u64) -> Option<Loss> {
        let Hardware { setup, facilities, .. } = &mut *self.state.lock();
        let fail = || facilities.fail(changed_bytes, setup, self.kernel.now_ns(), self.scale);
        (setup.cluster == Sharing::Sysplex).then(fail)
    }

    pub fn has_both_facilities(&self) -> bool {
        self.state.lock().facilities.is_whole(self.kernel.now_ns())
    }

    fn handle(&self) -> Arc<Self> {
        self.this.upgrade().expect("the machine is in use")
    }

    /// Nanoseconds for a microsecond of the profile.
    fn ns_per_us(&self, setup: &Setup) -> f64 {
        1000.0 / (*self.constants.processor.speed * *setup.speed)
    }

    /// Starts a request on the calling task's time, and waits for its end.
    async fn transfer(
        &self,
        request: IoRequest<'_>,
        start: fn(&mut Controller, &IoRequest, &Setup, u64) -> u64,
    ) {
        let _path = request.volume.paths.acquire().await;
        let ends_ns = {
            let (state, io) = (&mut *self.state.lock(), &self.constants.io);
            let start_us = if state.setup.zhpf { io.zhpf_start_us } else { io.start_us };
            let log_us = if request.volume.is_log { *self.constants.processor.log_us } else { 0.0 };
            self.work_for(state, None, *start_us / request.chained + log_us);
            self.owe_interrupt(state, *io.interrupt_us / request.chained);
            // Queues are joined by the kernel's clock, the only one that never runs backwards.
            start(&mut state.controller, &request, &state.setup, self.kernel.now_ns())
        };
        self.kernel.sleep_until(ends_ns + self.ahead_ns.get()).await;
    }
}

impl Machine for Mainframe {
    type File = Arc<Volume>;

    const LOG_GATHER_NS: u64 = 0;

    #[inline]
    fn now_ns(&self) -> u64 {
        self.kernel.now_ns() + self.ahead_ns.get()
    }

    fn processors(&self) -> usize {
        self.state.lock().setup.processors()
    }

    fn spawn<F>(
        &self,
        name: &str,
        place: usize,
        meter: Arc<Meter>,
        task: impl FnOnce() -> F + Send + 'static,
    ) -> io::Result<()>
    where
        F: Future<Output = ()> + 'static,
    {
        let (machine, is_nucleus) = (self.handle(), name.starts_with("nuc"));
        self.kernel.spawn(async move || machine.run_task(place, is_nucleus, meter, task()).await);
        Ok(())
    }

    fn sleep_until(&self, deadline_ns: u64) -> impl Future<Output = ()> {
        poll_fn(move |_| {
            if self.now_ns() >= deadline_ns {
                return Poll::Ready(());
            }
            let alarm_ns = &mut self.state.lock().burst.alarm_ns;
            *alarm_ns = Some(alarm_ns.map_or(deadline_ns, |it| it.min(deadline_ns)));
            Poll::Pending
        })
    }

    #[inline]
    async fn spend(&self, _: &Meter) {
        if self.ahead_ns.get() >= BURST_NS {
            yield_now().await;
        }
    }

    fn task_cpu_ns(&self) -> u64 {
        self.ahead_ns.get()
    }

    fn settle(&self) -> MachineUsage {
        let (state, now_ns) = (&mut *self.state.lock(), self.kernel.now_ns());
        let Hardware { totals, controller, facilities, storage, setup, .. } = state;
        controller.destage(setup.raid, now_ns);
        let mut columns = vec![
            ("users_us", totals.users_ns / 1000),
            ("line_us", totals.line_ns / 1000),
            ("knee_us", totals.knee_ns.iter().sum::<u64>() / 1000),
            ("pages", storage.faults),
            ("latch_waits", state.latch.waits as u64),
            ("wait_page_us", totals.wait_page.total_ns(now_ns) / 1000),
            ("wait_rebuild_us", totals.wait_rebuild.total_ns(now_ns) / 1000),
            ("wait_processor_us", totals.wait_processor.total_ns(now_ns) / 1000),
            ("cf_us", facilities.busy_ns(now_ns) / 1000),
            ("cf_requests", facilities.requests),
            ("channel_us", controller.channel_ns(now_ns) / 1000),
            ("log_channel_us", controller.log_channel_ns(setup, now_ns) / 1000),
            ("arm_us", controller.arms.in_use.total_ns(now_ns) / 1000),
            ("processors_us", totals.processors.total_ns(now_ns) / 1000),
            ("nuclei_us", totals.nuclei.total_ns(now_ns) / 1000),
            ("controller_reads", controller.reads),
            ("controller_hits", controller.hits),
            ("cf_processors", self.constants.coupling.processors.get().into()),
            ("channels", self.constants.io.channels.get().into()),
            ("log_channels", setup.log_channels.into()),
            ("arms", self.constants.io.arms.get().into()),
            ("storage_used_bytes", storage.used_bytes),
        ];
        let mut tasks = vec![("jobs", 0, totals.users_ns), ("line", 0, totals.line_ns)];
        if let Some(knee) = setup.governor {
            let ppm = |pct: f64| (pct * 1e4).round() as u64;
            columns.extend([
                ("knee_ppm", ppm(*knee.knee_pct)),
                ("maximum_ppm", ppm(*knee.maximum_pct)),
                ("bands_dropped", state.governor.bands_dropped.into()),
                ("other_rating_ppm", knee.other_rating_pct.map_or(0, |pct| ppm(*pct))),
            ]);
            tasks.extend((1..).zip(&totals.knee_ns).map(|(number, &ns)| ("cfint", number, ns)));
        }
        MachineUsage { io_ns: totals.interrupt_ns, monitor_ns: 0, columns, tasks }
    }

    fn open(&self, name: &str, _: bool) -> io::Result<Self::File> {
        Ok(self.state.lock().controller.volume(name))
    }

    fn size_bytes(&self, _: &Self::File) -> u64 {
        0
    }

    async fn read(&self, volume: &Self::File, offset: u64, bytes: usize) -> io::Result<Buffer> {
        self.transfer(IoRequest { volume, offset, bytes, chained: 1.0 }, Controller::read).await;
        Ok(Buffer::size_only(bytes))
    }

    async fn write(&self, volume: &Self::File, extents: Vec<Extent>, _: bool) -> io::Result<()> {
        let chained =
            if volume.is_log { 1.0 } else { self.constants.io.chained_writes.get().into() };
        for (offset, buffer) in extents {
            let (_turn, bytes) = (volume.writes.acquire().await, buffer.size_bytes());
            self.transfer(IoRequest { volume, offset, bytes, chained }, Controller::write).await;
        }
        Ok(())
    }

    fn scale(&self) -> f64 {
        self.scale
    }

    #[inline]
    fn charge(&self, work: Operation) {
        self.price(work);
    }

    fn run_logic(&self, turn: impl FnOnce() -> UserWork) -> Option<oneshot::AsyncReceiver<()>> {
        let (machine, turn, begins_ns) = (self.handle(), turn(), self.now_ns());
        let (done, over) = oneshot::async_channel();
        self.kernel.spawn(async move || {
            machine.kernel.sleep_until(begins_ns).await;
            machine.run_user_work(turn).await;
            // The user may have left meanwhile.
            done.send(()).ok();
        });
        Some(over)
    }

    fn logic_ns(&self, class: Class) -> u64 {
        (self.logic_us(class) * self.ns_per_us(&self.state.lock().setup)) as u64
    }

    fn bands_dropped(&self) -> u8 {
        self.state.lock().governor.bands_dropped
    }
}
