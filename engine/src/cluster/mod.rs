//! Everything that the nuclei share.
//!
//! # Lock order
//!
//! A thread that holds a lock may only take locks from further down this list. No lock of levels
//! 2 to 5 is held across an `await`.
//!
//! 1. The locks in `api`: a Python user's connection, the model's driver and the sampler.
//! 2. [`Member::work`].
//! 3. At most one of [`Cluster::structure`] (the cache latch), [`Cluster::locks`],
//!    [`Cluster::roster`], [`Cluster::jobs`], [`Cluster::pace`], [`Member::users`],
//!    [`Member::backlog`], the backlog of [`Cluster::shared_queue`] and the list of volumes in
//!    [`Disks`].
//! 4. The configuration, the message log, the programs, [`Member::departed`], counters, a machine's
//!    own state, and a volume's traffic. Only [`Disks::traffic`] holds several, in volume order.
//! 5. The locks inside wakers and events, so a future may be woken under any other lock.

pub mod cache;
pub mod catalog;
pub mod flush;
pub mod jobs;
pub mod ledger;
pub mod locks;
pub mod programs;
pub mod roster;
pub mod user;

use std::panic::AssertUnwindSafe;
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use crossbeam_utils::CachePadded;
use event_listener::Event;
use futures_lite::FutureExt;
use parking_lot::Mutex;
use slab::Slab;

use crate::config::{Config, MAX_NUCLEI};
use crate::data::{Data, FileNo};
use crate::error::Error;
use crate::machine::{Machine, Meter, Policy};
use crate::metrics::messages::{MessageKind, MessageLog};
use crate::metrics::{Activity, NucleusCounters, SharedU64};
use crate::storage::checkpoint::Checkpoint;
use crate::storage::disks::Disks;
use crate::storage::log::WorkPosition;
use crate::user::Class;
use crate::workload::{Backlog, Pace, SharedQueue};
use cache::Cache;
use catalog::Catalog;
use flush::{Flusher, Reason};
use jobs::Jobs;
use ledger::Ledger;
use locks::Locks;
use programs::Programs;
use roster::{Mode, Roster};
use user::User;

/// Everything under the cache latch. One latch makes an update visible whole or not at all.
pub struct CacheStructure<I> {
    pub cache: Cache<I>,
    pub ledger: Ledger,
    /// Why the next flush is to begin, once someone wants it to.
    pub flush_wanted: Option<Reason>,
    /// A synchronous flush is running, and nothing may be changed.
    pub suspended: bool,
}

/// The part of a nucleus that other threads read. It is kept when the nucleus ends.
#[derive(Default)]
pub struct Member {
    /// The cache has invalidations for it.
    pub stale: CachePadded<AtomicBool>,
    pub meter: Arc<Meter>,
    pub counters: NucleusCounters,
    pub users: Mutex<Slab<Arc<User>>>,
    /// Users who have left since the last sample, which must still report what they did.
    pub departed: Mutex<Vec<Arc<User>>>,
    pub work: Mutex<WorkPosition>,
    pub backlog: Mutex<Backlog>,
}

impl Member {
    /// Makes each of its users look at the settings again.
    pub fn wake_users(&self) {
        self.users.lock().iter().for_each(|(_, user)| user.waker().wake_by_ref());
    }
}

pub struct Cluster<M: Machine, D: Data> {
    pub machine: Arc<M>,
    pub data: D,
    pub disks: Disks<M>,
    pub catalog: Catalog,
    pub structure: CachePadded<Mutex<CacheStructure<D::Image>>>,
    pub locks: CachePadded<Mutex<Locks>>,
    pub roster: Mutex<Roster>,
    pub jobs: Jobs,
    pub programs: Programs,
    pub pace: Mutex<[Pace; Class::ALL.len()]>,
    pub shared_queue: SharedQueue,
    pub flusher: Flusher,
    pub messages: MessageLog,
    pub seed: u64,
    /// The machine's time at which the run's own clock starts.
    pub started_ns: u64,
    /// User commands that may still be started, if their number is limited.
    pub budget: Option<CachePadded<AtomicU64>>,
    /// Counts FEOFPL commands.
    pub plog_switches_wanted: AtomicU64,
    /// How many nuclei have ever had WORK files.
    pub work_files: AtomicU64,
    /// Set to 1 once the nuclei and the flush have ended, and nothing more will be written.
    pub closed: SharedU64,
    /// Notified when the settings, the roster or a nucleus's arrivals change.
    pub state_changed: Event,
    /// The file on which the next built-in user is to hang, or [`Activity::NO_FILE`].
    hang_on: AtomicU8,
    config: Mutex<Arc<Config>>,
    members: [OnceLock<Arc<Member>>; MAX_NUCLEI],
    failure: OnceLock<String>,
}

impl<M: Machine, D: Data> Cluster<M, D> {
    pub fn new(disks: Disks<M>, data: D, state: Checkpoint, config: Config, seed: u64) -> Self {
        let cluster = Self {
            machine: Arc::clone(&disks.machine),
            started_ns: disks.machine.now_ns(),
            catalog: Catalog::new(&state.files, &state.top_isns),
            structure: Mutex::new(CacheStructure {
                cache: Cache::new(data.device()),
                ledger: Ledger::new(state.epoch, state.files),
                flush_wanted: None,
                suspended: false,
            })
            .into(),
            data,
            disks,
            locks: CachePadded::default(),
            roster: Mutex::default(),
            jobs: Jobs::default(),
            programs: Programs::default(),
            pace: Mutex::default(),
            shared_queue: SharedQueue::default(),
            flusher: Flusher::new(state.epoch),
            messages: MessageLog::default(),
            seed,
            budget: config.command_limit.map(|limit| AtomicU64::new(limit).into()),
            plog_switches_wanted: AtomicU64::new(0),
            work_files: AtomicU64::new(state.work_files),
            closed: SharedU64::default(),
            state_changed: Event::new(),
            hang_on: AtomicU8::new(Activity::NO_FILE),
            config: Mutex::new(Arc::new(config.clone())),
            members: [const { OnceLock::new() }; _],
            failure: OnceLock::new(),
        };
        cluster.configure(config);
        cluster
    }

    /// The run's own clock, which is at full size whatever the machine's scale.
    pub fn elapsed_s(&self) -> f64 {
        self.run_time_s(self.machine.now_ns())
    }

    /// A time of the machine's clock, on the run's.
    pub fn run_time_s(&self, machine_ns: u64) -> f64 {
        self.full_size(machine_ns.saturating_sub(self.started_ns)) as f64 / 1e9
    }

    /// Converts a count, a size or a duration of a scaled model to full size. Everything that leaves
    /// the engine has been through this, so its callers never see the scale.
    pub fn full_size(&self, amount: u64) -> u64 {
        (amount as f64 / self.machine.scale()).round() as u64
    }

    pub fn policy(&self) -> Policy {
        let dynamic = self.config().dynamic_priorities;
        Policy { dynamic, bands_dropped: self.machine.bands_dropped() }
    }

    pub fn config(&self) -> Arc<Config> {
        Arc::clone(&self.config.lock())
    }

    /// Resizes the shared structures, and tells the nuclei to resize their own.
    pub fn configure(&self, config: Config) {
        let mut structure = self.structure.lock();
        structure.cache.configure(&config);
        self.announce(&mut structure);
        self.flush_if_due(&mut structure, &config);
        self.flusher.room_generation.add(1);
        drop(structure);
        self.locks.lock().configure(&config);
        self.flusher.io_pool_bytes.resize(config.flush.lfiop_bytes);
        *self.config.lock() = Arc::new(config);
        self.state_changed.notify(usize::MAX);
        self.flusher.progress.notify(usize::MAX);
    }

    /// Asks the next built-in user that is about to update a record of `file` to hang.
    pub fn want_hang(&self, file: FileNo) {
        self.hang_on.store(file, Ordering::Relaxed);
    }

    /// Returns true to one caller for each [`Cluster::want_hang`].
    #[inline]
    pub fn claim_hang(&self, file: FileNo) -> bool {
        let (wanted, order) = (&self.hang_on, Ordering::Relaxed);
        wanted.load(order) == file
            && wanted.compare_exchange(file, Activity::NO_FILE, order, order).is_ok()
    }

    pub fn member(&self, nucleus: usize) -> &Arc<Member> {
        self.members[nucleus].get_or_init(Arc::default)
    }

    /// Every nucleus that has run, with its index.
    pub fn members(&self) -> impl Iterator<Item = (usize, &Member)> {
        self.members.iter().enumerate().filter_map(|(index, it)| Some((index, &**it.get()?)))
    }

    /// Tells nuclei of their new invalidations. It must be done before the latch is let go.
    pub fn announce(&self, structure: &mut CacheStructure<D::Image>) {
        for nucleus in structure.cache.announcements() {
            self.member(nucleus).stale.store(true, Ordering::Release);
        }
    }

    /// Adds a message to the message log. `nucleus` is an index from 0.
    pub fn emit(&self, kind: MessageKind, nucleus: Option<usize>, text: String) {
        self.messages.emit(self.elapsed_s(), kind, nucleus.map(|index| index + 1), text);
    }

    /// Stops everything, and writes nothing more. The first failure is the one reported.
    pub fn fail(&self, error: &Error) {
        if self.failure.set(error.to_string()).is_ok() {
            self.emit(MessageKind::FAILED, None, format!("The engine has stopped: {error}"));
        }
        self.stop_all(Mode::Cancelled);
        self.flusher.progress.notify(usize::MAX);
        self.flusher.wanted.notify(usize::MAX);
    }

    pub fn failure(&self) -> Option<Error> {
        self.failure.get().cloned().map(Error::Failure)
    }

    /// Enters nuclei in the roster, all at once so that each finds its true share of the users.
    /// Returns those whose tasks must now be started.
    pub fn register_nuclei(&self, nuclei: std::ops::Range<usize>) -> Vec<usize> {
        let (config, mut roster) = (self.config(), self.roster.lock());
        let over = roster.ended.is_some() || self.failure().is_some();
        let new: Vec<_> = nuclei.filter(|&index| !over && roster.start(index)).collect();
        for &index in &new {
            self.member(index).counters.pools.resize(&config.nuclei[index], self.data.device());
        }
        new
    }

    /// Notes that a nucleus has ended. Returns whether its task is to run it again.
    pub fn unregister_nucleus(&self, nucleus: usize) -> bool {
        let again = self.roster.lock().exit(nucleus);
        self.state_changed.notify(usize::MAX);
        self.flusher.wanted.notify(usize::MAX);
        again
    }

    pub fn stop_all(&self, mode: Mode) {
        let mut roster = self.roster.lock();
        (0..MAX_NUCLEI).for_each(|nucleus| roster.stop(nucleus, mode));
        drop(roster);
        self.state_changed.notify(usize::MAX);
    }

    /// Runs part of the engine, and turns its error or panic into the engine's failure.
    pub async fn guard(&self, work: impl Future<Output = Result<(), Error>>) {
        match AssertUnwindSafe(work).catch_unwind().await {
            Ok(Ok(())) => {}
            Ok(Err(error)) => self.fail(&error),
            Err(panic) => self.fail(&Error::from_panic(&*panic)),
        }
    }
}

/// Waits until `ready` returns a value, calling it again each time that `event` is notified.
pub async fn until<T>(event: &Event, mut ready: impl FnMut() -> Option<T>) -> T {
    loop {
        if let Some(value) = ready() {
            return value;
        }
        let listener = event.listen();
        if let Some(value) = ready() {
            return value;
        }
        listener.await;
    }
}
