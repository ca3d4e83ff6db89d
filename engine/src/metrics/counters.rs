//! The counters of a nucleus, of its threads and of the buffer flush.

use std::sync::OnceLock;

use parking_lot::Mutex;
use serde::Serialize;

use super::miss_curve::SIZES_PCT;
use super::{Activity, Code, Counter, Gauge, Histogram, SharedU64, State, Timer};
use crate::block::Device;
use crate::config::{MAX_THREADS, NucleusConfig};
use crate::response::Response;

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
    pub cache_reads: Counter,
    pub cache_hits: Counter,
    pub cache_writes: Counter,
    pub invalidations: Counter,
    pub holds: Counter,
    pub hold_waits: Counter,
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

#[derive(Clone, Copy)]
pub struct SlowCommand {
    /// Its state is its longest wait.
    pub activity: Activity,
    pub response_ns: u64,
}

type Histograms = [Histogram; Code::ALL.len()];

pub struct NucleusCounters {
    pub work: WorkCounters,
    pub rare: RareCounters,
    pub pools: Pools,
    pub waits: [Timer; State::ALL.len()],
    pub responses: [Counter; Response::ALL.len()],
    /// What pools of other sizes would have missed.
    pub misses: [Counter; SIZES_PCT.len()],
    pub waiting_for_hold: Gauge,
    pub log_writes: Counter,
    pub log_writes_in_progress: Gauge,
    pub threads: [ThreadCounters; MAX_THREADS],
    /// By file number, then by command code.
    times: [OnceLock<Box<Histograms>>; 256],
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
            waits: Default::default(),
            responses: Default::default(),
            misses: Default::default(),
            waiting_for_hold: Gauge::default(),
            log_writes: Counter::default(),
            log_writes_in_progress: Gauge::default(),
            threads: std::array::from_fn(|_| ThreadCounters::default()),
            times: [const { OnceLock::new() }; _],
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
    pub fn time(&self, command: SlowCommand) {
        let Activity { code, file, .. } = command.activity;
        self.times[usize::from(file)].get_or_init(Box::default)[code as usize]
            .record(command.response_ns);
        if command.response_ns > self.slow_floor_ns.get() {
            self.note_slow(command);
        }
    }

    #[cold]
    fn note_slow(&self, command: SlowCommand) {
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

    pub fn histograms(&self) -> impl Iterator<Item = (Code, u8, &Histogram)> {
        let files = (0..=u8::MAX).zip(&self.times);
        files.filter_map(|(file, times)| Some((file, times.get()?))).flat_map(|(file, times)| {
            Code::ALL.into_iter().zip(times.iter()).map(move |(code, time)| (code, file, time))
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
