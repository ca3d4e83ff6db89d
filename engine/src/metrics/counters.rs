//! The counters of a nucleus, of its threads and of the buffer flush.

use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use serde::Serialize;
use slab::Slab;

use super::miss_curve::SIZES_PCT;
use super::{Activity, Code, Counter, Gauge, Histogram, SharedU64, State, Timer, Usage, UserUsage};
use crate::block::Device;
use crate::config::{MAX_THREADS, NucleusConfig};
use crate::data::{FileNo, Isn};
use crate::response::Response;
use crate::user::{MAX_PROGRAMS, ProgramNo};

const SLOW_COMMANDS: usize = 5;

#[derive(Default)]
pub struct ThreadCounters {
    /// A packed [`Activity`].
    pub activity: SharedU64,
    pub commands: SharedU64,
    pub sync_io: Counter,
    pub async_io: Counter,
    pub waits: [Timer; State::ALL.len()],
}

/// The counters that a sample gives for each nucleus, under these field names.
#[derive(Default, Serialize)]
pub struct WorkCounters {
    pub transactions: Counter,
    pub logical_reads: Counter,
    pub physical_reads: Counter,
    pub structure_full: Counter,
    pub private_hits: Counter,
    pub cache_hits: Counter,
    pub cache_writes: Counter,
    pub invalidations: Counter,
    pub holds: Counter,
    pub hold_waits: Counter,
    pub started_transactions: Counter,
}

/// The counters that a sample gives only as totals for the cluster.
#[derive(Default, Serialize)]
pub struct RareCounters {
    pub internal_commands: Counter,
    pub backouts: Counter,
    pub deadlocks: Counter,
    pub updates_redone: Counter,
    pub latch_waits: Counter,
    pub logged_transactions: Counter,
    pub plog_switches: Counter,
}

/// The pools and queues of one nucleus, named for their parameters.
#[derive(Default)]
pub struct Pools {
    pub lbp: Gauge,
    /// The Caching Facility, for ASSO and for DATA.
    pub private: [Gauge; 2],
    pub nt: Gauge,
    pub nc: Gauge,
    pub nu: Gauge,
    pub nh: Gauge,
    pub lp: Gauge,
}

impl Pools {
    pub fn resize(&self, limits: &NucleusConfig, device: Device) {
        self.lbp.resize(limits.lbp_bytes);
        self.private[0].resize(limits.asso_cache_bytes);
        self.private[1].resize(limits.data_cache_bytes);
        self.nt.resize(limits.nt.into());
        self.nc.resize(limits.nc.into());
        self.nu.resize(limits.nu.into());
        self.nh.resize(limits.nh.into());
        self.lp.resize(u64::from(limits.lp_blocks) * device.log_bytes as u64);
    }
}

#[derive(Clone)]
pub struct SlowCommand {
    /// Its state is its longest wait.
    pub activity: Activity,
    pub name: Option<Arc<str>>,
    pub program: ProgramNo,
    /// The record that it read, changed or waited for, or 0.
    pub isn: Isn,
    pub response_ns: u64,
}

/// A wait in progress, and what its time counts towards.
pub struct Wait {
    pub activity: Activity,
    pub thread: Option<u8>,
    /// None for housekeeping, whose waits count only for the thread.
    pub user: Option<(Arc<UserUsage>, ProgramNo)>,
    /// The time before this has been counted.
    pub counted_until_ns: u64,
}

/// The counters of one command code on one file.
#[derive(Default)]
pub struct CommandCounters {
    pub response_times: Histogram,
    pub usage: Usage,
}

pub struct NucleusCounters {
    pub work: WorkCounters,
    pub rare: RareCounters,
    pub pools: Pools,
    /// A sample adds these to `cache_hits` and to `hold_waits`, to get the numbers of requests. A
    /// separate count of requests could be read a moment apart, and be less than its own part.
    pub cache_misses: Counter,
    pub holds_without_wait: Counter,
    /// By program number. Their sum is the nucleus's total.
    pub programs: [Usage; MAX_PROGRAMS],
    pub responses: [Counter; Response::ALL.len()],
    /// What pools of other sizes would have missed.
    pub misses: [Counter; SIZES_PCT.len()],
    pub waiting_for_hold: Gauge,
    pub log_writes: Counter,
    pub log_writes_in_progress: Gauge,
    pub threads: [ThreadCounters; MAX_THREADS],
    /// By file number, then by command code.
    by_command: [OnceLock<Box<[CommandCounters; Code::ALL.len()]>>; 256],
    /// The waits in progress. The nucleus and the sampler both add waiting time to the counters,
    /// and each holds this lock while it does.
    waits: Mutex<Slab<Wait>>,
    slowest: Mutex<Vec<SlowCommand>>,
    /// A command faster than this is not among the slowest.
    slow_floor_ns: SharedU64,
}

impl Default for NucleusCounters {
    fn default() -> Self {
        Self {
            work: WorkCounters::default(),
            rare: RareCounters::default(),
            pools: Pools::default(),
            cache_misses: Counter::default(),
            holds_without_wait: Counter::default(),
            programs: std::array::from_fn(|_| Usage::default()),
            waits: Mutex::default(),
            responses: Default::default(),
            misses: Default::default(),
            waiting_for_hold: Gauge::default(),
            log_writes: Counter::default(),
            log_writes_in_progress: Gauge::default(),
            threads: std::array::from_fn(|_| ThreadCounters::default()),
            by_command: [const { OnceLock::new() }; _],
            slowest: Mutex::default(),
            slow_floor_ns: SharedU64::default(),
        }
    }
}

impl NucleusCounters {
    pub fn commands(&self) -> u64 {
        self.threads.iter().map(|thread| thread.commands.get()).sum()
    }

    #[inline]
    pub fn of_command(&self, Activity { code, file, .. }: Activity) -> &CommandCounters {
        &self.by_command[usize::from(file)].get_or_init(Box::default)[code as usize]
    }

    /// Returns the key for [`NucleusCounters::end_wait`].
    pub fn begin_wait(&self, wait: Wait) -> usize {
        self.waits.lock().insert(wait)
    }

    pub fn end_wait(&self, key: usize, now_ns: u64) {
        let mut waits = self.waits.lock();
        self.count_wait(&mut waits.remove(key), now_ns);
    }

    /// Counts the waits in progress up to now, so that each interval gets its own part of them.
    pub fn settle_waits(&self, now_ns: u64) {
        self.waits.lock().iter_mut().for_each(|(_, wait)| self.count_wait(wait, now_ns));
    }

    fn count_wait(&self, wait: &mut Wait, now_ns: u64) {
        let (state, ns) = (wait.activity.state, now_ns.saturating_sub(wait.counted_until_ns));
        wait.counted_until_ns += ns;
        if let Some(thread) = wait.thread {
            self.threads[usize::from(thread)].waits[state as usize].add_ns(ns);
        }
        if let Some((user, program)) = &wait.user {
            user.note_file(wait.activity.file);
            user.usage.add_time(state, ns);
            self.programs[usize::from(*program)].add_time(state, ns);
            self.of_command(wait.activity).usage.add_time(state, ns);
        }
    }

    /// Whether a command that took this long is among the slowest since the last sample.
    #[inline]
    pub fn is_slow(&self, response_ns: u64) -> bool {
        response_ns > self.slow_floor_ns.get()
    }

    #[cold]
    pub fn note_slow(&self, command: SlowCommand) {
        let mut slowest = self.slowest.lock();
        slowest.push(command);
        keep_slowest(&mut slowest, |command| command.response_ns);
        if let Some(last) = slowest.get(SLOW_COMMANDS - 1) {
            self.slow_floor_ns.set(last.response_ns);
        }
    }

    /// The slowest commands since they were last forgotten.
    pub fn slowest(&self, forget: bool) -> Vec<SlowCommand> {
        let mut slowest = self.slowest.lock();
        if !forget {
            return slowest.clone();
        }
        self.slow_floor_ns.set(0);
        std::mem::take(&mut slowest)
    }

    pub fn by_command(&self) -> impl Iterator<Item = (Code, FileNo, &CommandCounters)> {
        let files = (0..=u8::MAX).zip(&self.by_command);
        files.filter_map(|(file, codes)| Some((file, codes.get()?))).flat_map(|(file, codes)| {
            Code::ALL.into_iter().zip(codes.iter()).map(move |(code, it)| (code, file, it))
        })
    }
}

pub fn keep_slowest<T>(commands: &mut Vec<T>, response_ns: impl Fn(&T) -> u64) {
    commands.sort_by_key(|command| std::cmp::Reverse(response_ns(command)));
    commands.truncate(SLOW_COMMANDS);
}

/// The counters of the buffer flush.
#[derive(Default, Serialize)]
pub struct FlushCounters {
    pub blocks_flushed: Counter,
    pub flushes: Counter,
    pub flush_phases: Counter,
}
