//! Everything that the nuclei share.

pub mod cache;
pub mod catalog;
pub mod flush;
pub mod jobs;
pub mod ledger;
pub mod locks;
pub mod roster;
pub mod user;

use std::panic::AssertUnwindSafe;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use crossbeam_utils::CachePadded;
use event_listener::Event;
use futures_lite::FutureExt;
use parking_lot::Mutex;
use slab::Slab;

pub use user::UserNo;

use crate::config::{Config, MAX_NUCLEI};
use crate::data::Data;
use crate::error::Error;
use crate::machine::{Machine, Meter, Policy};
use crate::metrics::console::{Console, Topic};
use crate::metrics::{NucleusCounters, Word};
use crate::storage::checkpoint::Checkpoint;
use crate::storage::disks::Disks;
use crate::storage::log::WorkPosition;
use crate::workload::Pace;
use cache::Cache;
use catalog::Catalog;
use flush::{Flusher, Reason};
use jobs::Jobs;
use ledger::Ledger;
use locks::Locks;
use roster::{Mode, Roster};
use user::User;

/// What one latch guards, so that an update is published whole or not at all.
pub struct Structure<I> {
    pub cache: Cache<I>,
    pub ledger: Ledger,
    /// Why the next flush is to begin, once someone wants it to.
    pub flush_wanted: Option<Reason>,
    /// A synchronous flush is running, and nothing may be changed.
    pub suspended: bool,
}

/// The part of a nucleus that others can see, and that outlasts it.
#[derive(Default)]
pub struct Member {
    /// The cache has invalidations for it.
    pub stale: CachePadded<AtomicBool>,
    pub meter: Arc<Meter>,
    pub counters: NucleusCounters,
    pub users: Mutex<Slab<Arc<User>>>,
    pub work: Mutex<WorkPosition>,
}

pub struct Cluster<M: Machine, D: Data> {
    pub machine: Arc<M>,
    pub data: D,
    pub disks: Disks<M>,
    pub catalog: Catalog,
    pub structure: CachePadded<Mutex<Structure<D::Image>>>,
    pub locks: CachePadded<Mutex<Locks>>,
    pub roster: Mutex<Roster>,
    pub jobs: Jobs,
    pub pace: Mutex<Pace>,
    pub flusher: Flusher,
    pub console: Console,
    pub seed: u64,
    /// The machine's time at which the run's own clock starts.
    pub started_ns: u64,
    /// User commands that may still be started, if their number is limited.
    pub budget: Option<CachePadded<AtomicU64>>,
    /// Counts FEOFPL commands.
    pub plog_switches_wanted: AtomicU64,
    /// How many nuclei have ever had WORK files.
    pub work_files: AtomicU64,
    /// Set once the flush has stopped too, and the files are at rest.
    pub closed: Word,
    /// Rung when the settings, the roster or a nucleus's arrivals change.
    pub news: Event,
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
            structure: Mutex::new(Structure {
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
            pace: Mutex::default(),
            flusher: Flusher::new(state.epoch),
            console: Console::default(),
            seed,
            budget: config.command_limit.map(|limit| AtomicU64::new(limit).into()),
            plog_switches_wanted: AtomicU64::new(0),
            work_files: AtomicU64::new(state.work_files),
            closed: Word::default(),
            news: Event::new(),
            config: Mutex::new(Arc::new(config.clone())),
            members: [const { OnceLock::new() }; _],
            failure: OnceLock::new(),
        };
        cluster.configure(config);
        cluster
    }

    /// The run's own clock, which is at full size whatever the machine's scale.
    pub fn elapsed_s(&self) -> f64 {
        self.full_size(self.machine.now_ns().saturating_sub(self.started_ns)) as f64 / 1e9
    }

    /// An amount or a stretch of the run as it would be without the machine's scale.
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
        self.flusher.openings.add(1);
        drop(structure);
        self.locks.lock().configure(&config);
        self.flusher.io_pool_bytes.resize(config.flush.lfiop_bytes);
        *self.config.lock() = Arc::new(config);
        self.news.notify(usize::MAX);
        self.flusher.progress.notify(usize::MAX);
    }

    pub fn member(&self, nucleus: usize) -> &Arc<Member> {
        self.members[nucleus].get_or_init(Arc::default)
    }

    /// Every nucleus that has run, with its index.
    pub fn members(&self) -> impl Iterator<Item = (usize, &Member)> {
        self.members.iter().enumerate().filter_map(|(index, it)| Some((index, &**it.get()?)))
    }

    /// Tells nuclei of their new invalidations. It must be done before the latch is let go.
    pub fn announce(&self, structure: &mut Structure<D::Image>) {
        for nucleus in structure.cache.announcements() {
            self.member(nucleus).stale.store(true, Ordering::Release);
        }
    }

    /// Puts a message on the console. `nucleus` is an index.
    pub fn say(&self, topic: Topic, nucleus: Option<usize>, text: String) {
        self.console.say(self.elapsed_s(), topic, nucleus.map(|index| index + 1), text);
    }

    /// Stops everything, and writes nothing more. The first failure is the one reported.
    pub fn fail(&self, error: &Error) {
        if self.failure.set(error.to_string()).is_ok() {
            self.say(Topic::FAILED, None, format!("The engine has stopped: {error}"));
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
    pub fn enlist(&self, nuclei: std::ops::Range<usize>) -> Vec<usize> {
        let (config, mut roster) = (self.config(), self.roster.lock());
        let over = roster.ended.is_some() || self.failure().is_some();
        let new: Vec<_> = nuclei.filter(|&index| !over && roster.start(index)).collect();
        for &index in &new {
            self.member(index).counters.pools.resize(&config.nuclei[index], self.data.device());
        }
        new
    }

    /// Notes that a nucleus has ended. Returns whether its task is to run it again.
    pub fn discharge(&self, nucleus: usize) -> bool {
        let again = self.roster.lock().exit(nucleus);
        self.news.notify(usize::MAX);
        self.flusher.wanted.notify(usize::MAX);
        again
    }

    pub fn stop_all(&self, mode: Mode) {
        let mut roster = self.roster.lock();
        (0..MAX_NUCLEI).for_each(|nucleus| roster.stop(nucleus, mode));
        drop(roster);
        self.news.notify(usize::MAX);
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

/// Waits until `ready` gives a value, asking again each time that `event` is rung.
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
