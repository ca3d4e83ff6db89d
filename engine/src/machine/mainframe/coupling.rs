//! The coupling facility of a sysplex: what a request to it takes, and what losing it does.

use super::constants::Coupling;
use super::ns;
use super::servers::Servers;
use super::setup::{Duplex, Setup};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StructureKind {
    Cache,
    Lock,
}

/// What follows the loss of a facility. The times are the machine's.
pub struct Loss {
    /// The structures that had no second copy.
    pub lost: Vec<StructureKind>,
    pub rebuilt_ns: u64,
    pub repaired_ns: u64,
}

pub struct Facilities {
    constants: Coupling,
    processors: Servers,
    /// The work that the running task has asked for.
    asked_ns: u64,
    /// When each structure can be used again, and when there is a second facility again.
    rebuilt_ns: [u64; 2],
    repaired_ns: u64,
    /// How long the running task must stand still for that.
    pub stalled_until_ns: u64,
    pub requests: u64,
}

impl Facilities {
    pub fn new(constants: Coupling) -> Self {
        Self {
            constants,
            processors: Servers::default(),
            asked_ns: 0,
            rebuilt_ns: [0; 2],
            repaired_ns: 0,
            stalled_until_ns: 0,
            requests: 0,
        }
    }

    /// Returns for how long the sender spins, apart from any queue at the facility.
    pub fn request(
        &mut self,
        structure: StructureKind,
        changes: bool,
        bytes: usize,
        setup: &Setup,
        now_ns: u64,
    ) -> u64 {
        let it = &self.constants;
        let (service_us, trips) = match structure {
            StructureKind::Cache => (*it.cache_us, *it.duplex_cache_trips),
            StructureKind::Lock => (*it.lock_us, *it.duplex_lock_trips),
        };
        // A change goes to both copies, whose facilities keep in step by signalling to each other.
        let duplexed = changes && self.is_duplexed(structure, setup, now_ns);
        let (link_us, trips) = (*it.link_us.of(setup.cf), if duplexed { trips } else { 0.0 });
        let work_us = service_us + bytes as f64 / *it.link_mb_per_s + trips * service_us;
        self.asked_ns += ns(work_us);
        self.requests += 1 + u64::from(duplexed);
        self.stalled_until_ns = self.stalled_until_ns.max(self.rebuilt_ns[structure as usize]);
        ns(work_us + (1.0 + trips) * link_us)
    }

    /// Queues what the running task has asked for, and returns how long it spins behind others.
    pub fn settle(&mut self, now_ns: u64) -> u64 {
        match std::mem::take(&mut self.asked_ns) {
            0 => 0,
            work_ns => {
                self.processors.book(now_ns, work_ns, self.constants.processors.get()) - now_ns
            }
        }
    }

    pub fn busy_ns(&self, now_ns: u64) -> u64 {
        self.processors.worked_ns(now_ns, self.constants.processors.get())
    }

    /// Loses the facility that holds the structures. `changed_bytes` is at full size.
    pub fn fail(&mut self, changed_bytes: u64, setup: &Setup, now_ns: u64, scale: f64) -> Loss {
        let it = self.constants;
        let mut lost = vec![StructureKind::Cache, StructureKind::Lock];
        lost.retain(|&structure| !self.is_duplexed(structure, setup, now_ns));
        let mut pause_us = if lost.is_empty() { 0.0 } else { *it.detect_s * 1e6 };
        if lost.contains(&StructureKind::Cache) {
            pause_us += changed_bytes as f64 / *it.rebuild_mb_per_s;
        }
        let rebuilt_ns = now_ns + ns(pause_us * scale);
        lost.iter().for_each(|&structure| self.rebuilt_ns[structure as usize] = rebuilt_ns);
        self.repaired_ns = rebuilt_ns + ns(*it.repair_s * 1e6 * scale);
        Loss { lost, rebuilt_ns, repaired_ns: self.repaired_ns }
    }

    pub fn is_whole(&self, now_ns: u64) -> bool {
        now_ns >= self.repaired_ns
    }

    fn is_duplexed(&self, structure: StructureKind, setup: &Setup, now_ns: u64) -> bool {
        let alone = if structure == StructureKind::Cache { Duplex::Cache } else { Duplex::Lock };
        (setup.duplex == Duplex::Both || setup.duplex == alone) && self.is_whole(now_ns)
    }
}
