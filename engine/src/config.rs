//! The settings in force, already parsed and validated by the console.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::user::{Class, UserKind};

/// The most nuclei in a cluster.
pub const MAX_NUCLEI: usize = 32;
/// The most threads in a nucleus.
pub const MAX_THREADS: usize = 250;

/// The most warehouses that the order-entry keys have room for.
pub const MAX_WAREHOUSES: u32 = 65_535;

/// The most users of one class.
const MAX_USERS: u32 = 100_000;
/// Scaling never makes a log smaller than this, so that a transaction still fits.
const FEWEST_LOG_BLOCKS: u32 = 16;
/// [`Config::flush_scale`] is chosen to leave at least this much room for changed blocks.
const LEAST_CHANGED_BYTES: u64 = 24 << 20;
/// The most that [`Config::merged_phase_bytes`] is.
const MERGED_PHASE_BYTES: u64 = 24 << 20;

/// Everything that can be set. A live change replaces the whole of it.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Config {
    /// DEVICE. Only a new database takes it.
    pub device: u16,
    /// One entry a nucleus, so its length is the number of nuclei.
    pub nuclei: Vec<NucleusConfig>,
    /// Absent with CLUSTER=NO.
    pub cluster: Option<ClusterConfig>,
    /// A changed block takes a whole number of data elements of this size.
    pub element_bytes: u64,
    pub flush: FlushConfig,
    /// READONLY=YES.
    pub read_only: bool,
    /// The built-in users. Absent when a program brings its own.
    pub workload: Option<WorkloadConfig>,
    /// QDYNPTYSCD.
    #[serde(default)]
    pub dynamic_priorities: bool,
    /// On a scaled model, LFIOP and the room for changed blocks are multiplied by this after they
    /// are scaled down, because a very short flush cycle behaves unlike a real one. Each flush then
    /// counts as this many.
    #[serde(skip, default = "unscaled")]
    pub flush_scale: u64,
    /// On a scaled model, a flush may take this much in one phase, which then counts as several. A
    /// scaled LFIOP alone has too few blocks to keep FMXIO writes in flight on each volume.
    #[serde(skip)]
    pub merged_phase_bytes: u64,
    /// Serve exactly this many user commands. Read at the start only.
    pub command_limit: Option<u64>,
}

fn unscaled() -> u64 {
    1
}

impl Config {
    /// Refuses values that the engine's fixed-size tables have no room for.
    pub fn check(&self) -> Result<()> {
        let most_nuclei = if self.cluster.is_some() { MAX_NUCLEI } else { 1 };
        let problem = if !(1..=most_nuclei).contains(&self.nuclei.len()) {
            format!("nuclei must be 1 to {MAX_NUCLEI}, and 1 with CLUSTER=NO")
        } else if self.nuclei.iter().any(|it| !(1..=MAX_THREADS).contains(&(it.nt as usize))) {
            format!("NT must be 1 to {MAX_THREADS}")
        } else if self.nuclei.iter().any(|it| it.lp_blocks < 2) {
            "LP must be at least 2".into()
        } else if self.element_bytes == 0 {
            "a data element must have at least 1 byte".into()
        } else if self.workload.is_some_and(|it| !(1..=MAX_WAREHOUSES).contains(&it.warehouses)) {
            format!("workload.warehouses must be 1 to {MAX_WAREHOUSES}")
        } else if self
            .workload
            .is_some_and(|it| Class::ALL.iter().any(|&class| it.count(class) > MAX_USERS))
        {
            format!("there can be {MAX_USERS} users, and as many jobs of each kind")
        } else {
            return Ok(());
        };
        Err(Error::Input(problem))
    }

    /// Multiplies the sizes of memory and logs, and the run's length, by `scale`. The numbers of
    /// users and threads stay as they are.
    pub fn scaled(mut self, scale: f64) -> Self {
        let shrink = |amount: &mut u64| {
            *amount = ((*amount as f64 * scale).round() as u64).max((*amount).min(1));
        };
        for it in &mut self.nuclei {
            [&mut it.lbp_bytes, &mut it.asso_cache_bytes, &mut it.data_cache_bytes]
                .into_iter()
                .for_each(shrink);
            for blocks in [&mut it.lp_blocks, &mut it.plog_blocks] {
                let shrunk = (f64::from(*blocks) * scale).round() as u32;
                *blocks = shrunk.max(FEWEST_LOG_BLOCKS).min(*blocks);
            }
        }
        if let Some(cluster) = &mut self.cluster {
            cluster.entries *= scale;
            cluster.elements *= scale;
            let data_bytes = cluster.elements as u64 * self.element_bytes;
            if !cluster.keep_unchanged {
                let wanted = LEAST_CHANGED_BYTES.div_ceil(data_bytes.max(1));
                self.flush_scale = wanted.min((1.0 / scale) as u64);
            }
            if scale < 1.0 {
                let most_bytes = MERGED_PHASE_BYTES.min(self.flush.lfiop_bytes);
                self.merged_phase_bytes = (data_bytes * self.flush_scale / 2).min(most_bytes);
            }
        }
        self.command_limit.iter_mut().for_each(shrink);
        shrink(&mut self.flush.lfiop_bytes);
        self.flush.lfiop_bytes *= self.flush_scale;
        self
    }
}

/// The settings that each nucleus has for itself.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NucleusConfig {
    pub lbp_bytes: u64,
    /// The Caching Facility: CMAXCSPS times CASSOMAXS and CDATAMAXS, or 0 with CACHE=NO.
    #[serde(default)]
    pub asso_cache_bytes: u64,
    #[serde(default)]
    pub data_cache_bytes: u64,
    pub nt: u32,
    pub nc: u32,
    pub nu: u32,
    pub nh: u32,
    pub nisnhq: u32,
    pub tt_ms: u64,
    pub tnaa_ms: u64,
    pub tnae_ms: u64,
    pub tnax_ms: u64,
    pub lp_blocks: u32,
    pub nwork1buffers: u32,
    pub nplogbuffers: u32,
    /// NPLOG, or 2 with DUALPLS. With 0 there is no protection log.
    pub nplog: u32,
    /// PLOGSIZE or DUALPLS.
    pub plog_blocks: u32,
}

/// The shared cache and lock structure.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ClusterConfig {
    /// The directory entries and data elements that the console has divided CLUCACHESIZE into. They
    /// keep their fractions, so that a scaled model rounds them only once.
    pub entries: f64,
    pub elements: f64,
    /// The memory that a directory entry takes.
    pub entry_bytes: u64,
    pub lock_bytes: u64,
    /// CLUCACHEUNCHANGED=YES, which only CLUSTER=LOCAL honours.
    pub keep_unchanged: bool,
}

/// The buffer flush.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FlushConfig {
    /// 0 makes flushes synchronous. LFIOP=1 arrives as a quarter of LBP.
    pub lfiop_bytes: u64,
    pub fmxio: u32,
    pub asytvs: bool,
}

/// The built-in users.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WorkloadConfig {
    pub mix: Mix,
    pub users: u32,
    /// Mean pause between transactions; 0 is flat out.
    pub think_us: u64,
    /// Transactions a second that arrive whether or not a user is free. With 0 the users pause.
    #[serde(default)]
    pub rate: f64,
    #[serde(default)]
    pub routing: Routing,
    /// The share of transactions that go to the first warehouse, on top of its fair share.
    pub hot_pct: f64,
    /// The size of a new database.
    pub warehouses: u32,
    /// The rest are for [`Mix::Mixed`] only.
    #[serde(default)]
    pub batch_jobs: u32,
    #[serde(default)]
    pub heavy_jobs: u32,
    #[serde(default)]
    pub favoured_jobs: u32,
    /// The share of all processors that the users ask for, in place of a think time.
    #[serde(default)]
    pub interactive_pct: Option<f64>,
    /// The same for the favoured and the batch jobs, which otherwise never pause.
    #[serde(default)]
    pub favoured_pct: Option<f64>,
    #[serde(default)]
    pub batch_pct: Option<f64>,
}

impl WorkloadConfig {
    pub fn count(&self, class: Class) -> u32 {
        match class {
            Class::Interactive => self.users,
            _ if self.mix != Mix::Mixed => 0,
            Class::Favoured => self.favoured_jobs,
            Class::Heavy => self.heavy_jobs,
            Class::Batch => self.batch_jobs,
        }
    }

    /// The share of all processors that a class asks for, if that is what paces it.
    pub fn demand(&self, class: Class) -> Option<f64> {
        let pct = match class {
            Class::Interactive => self.interactive_pct,
            Class::Favoured => self.favoured_pct,
            Class::Heavy => None,
            Class::Batch => self.batch_pct,
        };
        pct.filter(|_| self.mix == Mix::Mixed).map(|pct| pct / 100.0)
    }
}

/// How a transaction that arrives under [`WorkloadConfig::rate`] finds its nucleus.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Routing {
    /// Each nucleus has a fixed share of the arrivals, and a backlog of its own.
    #[default]
    Fixed,
    /// All wait in one queue, and whichever nucleus has room takes the next.
    Shared,
}

/// Which transactions the users run, and how often.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Mix {
    #[default]
    Update,
    ReadOnly,
    UpdateHeavy,
    DebitCredit,
    /// Interactive users beside batch jobs, each with a priority.
    Mixed,
}

impl fmt::Display for Mix {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl Mix {
    pub const ALL: [Self; 5] =
        [Self::Update, Self::ReadOnly, Self::UpdateHeavy, Self::DebitCredit, Self::Mixed];

    /// The mix whose entry in a profile's `shares` applies to this one.
    pub fn shares_of(self) -> Self {
        if matches!(self, Self::ReadOnly | Self::Mixed) { Self::Update } else { self }
    }

    pub fn user_kind(self) -> UserKind {
        if self == Self::ReadOnly { UserKind::Access } else { UserKind::Update }
    }
}
