//! A nucleus: one task that serves its users' commands, interleaving them wherever one must wait.
//!
//! Each user is a future. A command runs inside its user's future, on one of the NT threads.

mod backlog;
mod budget;
mod buffers;
mod clients;
mod commands;
mod executor;
mod hang;
mod holds;
mod logs;
mod look_ahead;
mod private_cache;
mod queue;
mod session;
mod shared_queue;
mod supervisor;
mod terminals;
mod transaction;

use std::cell::{Cell, RefCell};
use std::sync::Arc;
use std::sync::atomic::Ordering;

use async_lock::Semaphore;
use futures_lite::future::yield_now;
use parking_lot::Mutex;

use crate::cluster::roster::Mode;
use crate::cluster::user::UserContext;
use crate::cluster::{Cluster, Member};
use crate::config::{Config, NucleusConfig};
use crate::data::Data;
use crate::error::Result;
use crate::machine::{Account, Machine};
use crate::metrics::NucleusCounters;
use crate::metrics::messages::MessageKind;
use crate::storage::disks::DataSet;
use crate::user::{Class, ProgramNo};
use crate::workload::Application;
use budget::Budget;
use buffers::Buffers;
use executor::{Executor, Scheduler};
use logs::Log;
use look_ahead::LookAhead;
use queue::CommandQueue;

/// How long a busy nucleus runs before it lets the machine book its time.
const SLICE_NS: u64 = 2_000_000;
/// How often a nucleus tries a latch before it sleeps on it.
const SPINS: usize = 200;

/// The task of the nucleus with this index, from its start until it has ended for good.
pub async fn run<M: Machine, D: Data + Application>(cluster: Arc<Cluster<M, D>>, index: usize) {
    loop {
        cluster.guard(Nucleus::new(&cluster, index).serve()).await;
        cluster.structure.lock().cache.disconnect(index);
        if !cluster.unregister_nucleus(index) {
            return;
        }
    }
}

struct Nucleus<'a, M: Machine, D: Data> {
    cluster: &'a Cluster<M, D>,
    member: &'a Member,
    index: usize,
    /// The program number of each transaction of the built-in users.
    programs: Vec<ProgramNo>,
    scheduler: Scheduler,
    queue: CommandQueue<'a>,
    look_ahead: LookAhead,
    buffers: Buffers<'a, D::Image>,
    work: Log,
    plog: Log,
    plog_switch_wanted: Cell<bool>,
    /// The latest epoch whose WORK has grown enough to ask for a flush.
    flush_asked_for: Cell<u64>,
    // The supervisor keeps these in step with the cluster.
    config: RefCell<Arc<Config>>,
    limits: Cell<NucleusConfig>,
    mode: Cell<Mode>,
    /// How many built-in users of each class it is to serve.
    quotas: [Cell<u32>; Class::ALL.len()],
    /// Users who have arrived, and whose futures have not been spawned yet.
    arrivals: RefCell<Vec<UserContext>>,
    /// Users who have come and not left, and how many of them are built-in ones.
    users: Cell<u32>,
    terminals: [Cell<u32>; Class::ALL.len()],
    /// Held by the free user that will start the next transaction of the backlog.
    next_to_start: Semaphore,
}

impl<'a, M: Machine, D: Data> Nucleus<'a, M, D> {
    fn new(cluster: &'a Cluster<M, D>, index: usize) -> Self
    where
        D: Application,
    {
        let (member, config) = (&**cluster.member(index), cluster.config());
        Self {
            cluster,
            member,
            index,
            programs: cluster
                .data
                .transactions()
                .map(|name| cluster.programs.number(name))
                .collect(),
            scheduler: Scheduler::default(),
            queue: CommandQueue::new(
                &member.counters.pools.nt,
                Budget::new(cluster.budget.as_deref(), cluster.machine.scale() < 1.0),
            ),
            look_ahead: LookAhead::default(),
            buffers: Buffers::new(cluster.data.device(), &member.counters.pools.private),
            work: Log::default(),
            plog: Log::default(),
            plog_switch_wanted: Cell::new(false),
            flush_asked_for: Cell::new(0),
            limits: Cell::new(config.nuclei[index.min(config.nuclei.len() - 1)]),
            config: config.into(),
            mode: Cell::new(Mode::Active),
            quotas: Default::default(),
            arrivals: RefCell::default(),
            users: Cell::new(0),
            terminals: Default::default(),
            next_to_start: Semaphore::new(1),
        }
    }

    async fn serve(self) -> Result<()>
    where
        D: Application,
    {
        let (machine, meter) = (&*self.cluster.machine, &self.member.meter);
        let mut executor = Executor::new(&self.scheduler);
        executor.spawn(self.supervise());
        executor.spawn(self.write_work(self.open_work()?));
        executor.spawn(self.write_plog());
        let mut slice_ends_ns = 0;
        while !executor.is_empty() {
            let now_ns = self.scheduler.read_clock(machine);
            if let Some(future) = self.scheduler.next().or_else(|| self.dispatch()) {
                executor.poll(future);
                meter.enter(Account::DISPATCH);
                while let Some(context) = self.arrivals.borrow_mut().pop() {
                    executor.spawn(clients::serve(&self, context));
                }
                machine.spend(meter).await;
                if now_ns < slice_ends_ns {
                    continue;
                }
                yield_now().await;
            } else {
                self.queue.budget.return_credit();
                // With the queue empty, no more commits are about to join those that have gathered.
                if !self.queue.has_waiting() {
                    self.work.wake_writer(&self.scheduler);
                    self.plog.wake_writer(&self.scheduler);
                }
                self.scheduler.idle(machine).await;
            }
            slice_ends_ns = self.scheduler.read_clock(machine) + SLICE_NS;
        }
        self.queue.budget.return_credit();
        self.tidy_pool();
        let pools = &self.counters().pools;
        pools.private.iter().chain([&pools.lbp]).for_each(|gauge| gauge.set(0));
        Ok(())
    }

    fn open_work(&self) -> Result<[DataSet<M>; 2]> {
        let open = |nucleus, file| self.cluster.disks.log("WORK", nucleus, file, true);
        // Those of every lower nucleus too, so that a count says which files a restart must find.
        for nucleus in self.cluster.work_files.load(Ordering::Acquire) as usize..self.index {
            open(nucleus, 0).and_then(|_| open(nucleus, 1))?;
        }
        let files = [open(self.index, 0)?, open(self.index, 1)?];
        self.cluster.work_files.fetch_max(self.index as u64 + 1, Ordering::AcqRel);
        Ok(files)
    }

    #[inline]
    fn counters(&self) -> &'a NucleusCounters {
        &self.member.counters
    }

    /// Logs a message that starts with "Nucleus N" and goes on with `rest`.
    fn emit(&self, kind: MessageKind, rest: impl AsRef<str>) {
        let text = format!("Nucleus {} {}", self.index + 1, rest.as_ref());
        self.cluster.emit(kind, Some(self.index), text);
    }

    /// Runs `work` on a shared structure, booking the time to `account`.
    #[inline]
    fn latched<S, T>(
        &self,
        account: Account,
        latch: &Mutex<S>,
        work: impl FnOnce(&mut S) -> T,
    ) -> T {
        let meter = &self.member.meter;
        meter.during(account, || {
            let contended = || {
                self.counters().rare.latch_waits.add(1);
                let spin = |_| {
                    std::hint::spin_loop();
                    if latch.is_locked() { None } else { latch.try_lock() }
                };
                (0..SPINS)
                    .find_map(spin)
                    .unwrap_or_else(|| meter.during(Account::IDLE, || latch.lock()))
            };
            work(&mut latch.try_lock().unwrap_or_else(contended))
        })
    }
}
