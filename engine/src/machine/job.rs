//! The jobs of the `mixed` workload, and the order in which they get a processor.
//!
//! A modelled dispatcher and a nucleus's command queue both go by [`Job::rank`].

use serde::Serialize;

use crate::metrics::SharedU64;
use crate::user::Class;

/// The first priority of each band. Lower is better, and the first band is never overtaken.
const BANDS: [u8; 8] = [0, 10, 17, 23, 36, 47, 52, 90];
/// With QDYNPTYSCD, how long a job of each band waits before it goes ahead of any newcomer.
const PATIENCE_MS: [u64; 8] = [0, 20, 100, 500, 2000, 8000, 12_000, 30_000];
const PATIENCE_MS_A_STEP: u64 = 5;
/// A job that has used this much processor time without a pause waits so much longer for its turn.
const OVERUSE_NS: u64 = 250_000_000;
const OVERUSE_PATIENCE_MS: u64 = 2000;
/// QDYNPTYADJ moves jobs of these bands, and no further than the last of them.
const ADJUSTED_BANDS: std::ops::RangeInclusive<usize> = 2..=6;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Phase {
    Think,
    Database,
    Ready,
    Cpu,
    Held,
}

/// How priorities are being applied.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Policy {
    /// QDYNPTYSCD.
    pub dynamic: bool,
    /// How far QDYNPTYADJ has taken the interactive jobs down.
    pub bands_dropped: u8,
}

impl Policy {
    pub const MOST_BANDS_DROPPED: u8 = (*ADJUSTED_BANDS.end() - *ADJUSTED_BANDS.start()) as u8;
}

/// A place in a queue for a processor: by level, and within it by time. The lowest goes first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank(u8, u64);

impl Rank {
    const FIRST_JOB_LEVEL: u8 = 2;

    pub fn interrupt(since_ns: u64) -> Self {
        Self(0, since_ns)
    }

    /// The nuclei, the flush and the line servers.
    pub fn server(since_ns: u64) -> Self {
        Self(1, since_ns)
    }

    pub fn job(priority: u8, since_ns: u64) -> Self {
        Self(Self::FIRST_JOB_LEVEL + priority, since_ns)
    }
}

pub struct Job {
    pub number: u32,
    pub class: Class,
    priority: SharedU64,
    held: SharedU64,
    phase: SharedU64,
    pub cpu_ns: SharedU64,
    pub transactions: SharedU64,
    pub response_ns: SharedU64,
    /// What `cpu_ns` was at its last pause.
    rested_at_ns: SharedU64,
}

impl Job {
    pub const WORST_PRIORITY: u8 = 99;

    pub fn new(number: u32) -> Self {
        let class = Class::of(number);
        let [priority, held, phase, cpu_ns, transactions, response_ns, rested_at_ns] =
            <[SharedU64; 7]>::default();
        priority.set(class.usual_priority().into());
        Self {
            number,
            class,
            priority,
            held,
            phase,
            cpu_ns,
            transactions,
            response_ns,
            rested_at_ns,
        }
    }

    pub fn priority(&self) -> u8 {
        self.priority.get() as u8
    }

    pub fn set_priority(&self, priority: u8) {
        self.priority.set(priority.into());
    }

    pub fn is_held(&self) -> bool {
        self.held.get() != 0
    }

    pub fn set_held(&self, held: bool) {
        self.held.set(held.into());
    }

    pub fn phase(&self) -> Phase {
        use Phase::*;
        match [Think, Database, Ready, Cpu][self.phase.get() as usize] {
            Think if self.is_held() => Held,
            phase => phase,
        }
    }

    /// Any phase but [`Phase::Held`], which follows from [`Job::set_held`].
    pub fn enter(&self, phase: Phase) {
        self.phase.set(phase as u64);
        if phase == Phase::Think && self.class.rests() {
            self.rested_at_ns.set(self.cpu_ns.get());
        }
    }

    /// Its priority after QDYNPTYADJ has lowered it.
    pub fn running_priority(&self, policy: Policy) -> u8 {
        let (priority, band) = (self.priority(), band_of(self.priority()));
        if !self.class.is_interactive() || !ADJUSTED_BANDS.contains(&band) {
            return priority;
        }
        let lowered = (band + usize::from(policy.bands_dropped)).min(*ADJUSTED_BANDS.end());
        priority.max(BANDS[lowered])
    }

    /// With QDYNPTYSCD a priority is only a head start, so a job that waits long enough is served.
    pub fn rank(&self, policy: Policy, since_ns: u64) -> Rank {
        let priority = self.running_priority(policy);
        let band = band_of(priority);
        if !policy.dynamic || band == 0 {
            return Rank::job(priority, since_ns);
        }
        let overused = self.cpu_ns.get() - self.rested_at_ns.get() > OVERUSE_NS;
        let patience_ms = PATIENCE_MS[band]
            + PATIENCE_MS_A_STEP * u64::from(priority - BANDS[band])
            + OVERUSE_PATIENCE_MS * u64::from(overused);
        Rank::job(BANDS[1], since_ns + patience_ms * 1_000_000)
    }
}

fn band_of(priority: u8) -> usize {
    BANDS.partition_point(|&first| first <= priority) - 1
}
