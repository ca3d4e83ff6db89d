//! The settings in force, already parsed and validated by the console.

use serde::{Deserialize, Serialize};

use crate::cluster::user::UserKind;
use crate::error::{Error, Result};

/// The most nuclei in a cluster.
pub const MAX_NUCLEI: usize = 32;
/// The most threads in a nucleus.
pub const MAX_THREADS: usize = 250;

/// The most warehouses that the order-entry keys have room for.
pub const MAX_WAREHOUSES: u32 = 65_535;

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
    pub flush: FlushConfig,
    /// READONLY=YES.
    pub read_only: bool,
    /// The built-in users. Absent when a program brings its own.
    pub workload: Option<WorkloadConfig>,
    /// Serve exactly this many user commands. Read at the start only.
    pub command_limit: Option<u64>,
}

impl Config {
    /// The limits that the engine's own tables depend on.
    pub fn check(&self) -> Result<()> {
        let most_nuclei = if self.cluster.is_some() { MAX_NUCLEI } else { 1 };
        let problem = if !(1..=most_nuclei).contains(&self.nuclei.len()) {
            format!("nuclei must be 1 to {MAX_NUCLEI}, and 1 with CLUSTER=NO")
        } else if self.nuclei.iter().any(|it| !(1..=MAX_THREADS).contains(&(it.nt as usize))) {
            format!("NT must be 1 to {MAX_THREADS}")
        } else if self.nuclei.iter().any(|it| it.lp_blocks < 2) {
            "LP must be at least 2".into()
        } else if self.cluster.is_some_and(|it| it.dirratio == 0 || it.elementratio == 0) {
            "DIRRATIO and ELEMENTRATIO must be at least 1".into()
        } else if self.workload.is_some_and(|it| !(1..=MAX_WAREHOUSES).contains(&it.warehouses)) {
            format!("workload.warehouses must be 1 to {MAX_WAREHOUSES}")
        } else {
            return Ok(());
        };
        Err(Error::Input(problem))
    }
}

/// What may differ from one nucleus to the next.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NucleusConfig {
    pub lbp_bytes: u64,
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
    pub cache_bytes: u64,
    pub lock_bytes: u64,
    /// CLUCACHEUNCHANGED=YES, which only CLUSTER=LOCAL honours.
    pub keep_unchanged: bool,
    pub dirratio: u32,
    pub elementratio: u32,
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

/// The order-entry users.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WorkloadConfig {
    pub mix: Mix,
    pub users: u32,
    /// Mean pause between transactions; 0 is flat out.
    pub think_us: u64,
    /// The share of transactions that go to the first warehouse, on top of its fair share.
    pub hot_pct: f64,
    /// The size of a new database.
    pub warehouses: u32,
}

/// Which transactions the users run, and how often.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Mix {
    Update,
    ReadOnly,
    UpdateHeavy,
}

impl Mix {
    pub fn user_kind(self) -> UserKind {
        if self == Self::ReadOnly { UserKind::Access } else { UserKind::Update }
    }
}
