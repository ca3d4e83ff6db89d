//! The way to the disks: a volume's queue, a channel, the controller's processors and cache, and
//! the arms.

use std::sync::Arc;

use async_lock::Semaphore;
use fastrand::Rng;

use super::constants::Io;
use super::servers::Servers;
use super::setup::{Raid, Setup};
use super::{GB, ns};
use crate::metrics::Occupancy;

/// Arms in a RAID array.
const ARRAY: usize = 8;

pub struct Volume {
    index: usize,
    /// WORK and PLOG are written in sequence, and nothing reads them back.
    pub is_log: bool,
    pub paths: Semaphore,
    pub writes: Semaphore,
}

/// One request to a volume.
pub struct IoRequest<'a> {
    pub volume: &'a Volume,
    pub offset: u64,
    pub bytes: usize,
    /// It is one of so many that share a start, a connection and an interrupt.
    pub chained: f64,
}

impl IoRequest<'_> {
    fn slot(&self) -> usize {
        (self.offset / self.bytes.max(1) as u64) as usize
    }
}

#[derive(Clone, Copy, Default)]
struct Staged {
    /// The bytes that had entered the cache before. It is gone once a whole cache has followed it.
    after_bytes: u64,
    /// When the block arrives from its arm. Another read before then is also a miss, because at
    /// full size it would nearly always be for another block.
    ready_ns: u64,
}

pub struct Controller {
    constants: Io,
    names: Vec<(String, Arc<Volume>)>,
    channels: Servers,
    log_channels: Servers,
    processors: Servers,
    /// The writes that the cache holds, as the arm time that they still need, and how much of that
    /// it has room for.
    destages: Servers,
    room_ns: u64,
    arms: Vec<Servers>,
    rng: Rng,
    cache_bytes: u64,
    /// The bytes that have ever entered the cache.
    staged_bytes: u64,
    staged: Vec<Vec<Staged>>,
    pub arms_in_use: Occupancy,
    /// Reads of ASSO and DATA, and those that the cache answered. Both count when a read begins.
    pub reads: u64,
    pub hits: u64,
}

impl Controller {
    pub fn new(constants: Io, scale: f64) -> Self {
        let cache_bytes = (*constants.cache_gb * GB * scale) as u64;
        Self {
            constants,
            names: Vec::new(),
            channels: Servers::default(),
            log_channels: Servers::default(),
            processors: Servers::default(),
            destages: Servers::default(),
            room_ns: ns(*constants.backlog_ms * 1000.0 * scale),
            arms: vec![Servers::default(); constants.arms.get().into()],
            rng: Rng::with_seed(0),
            cache_bytes,
            staged_bytes: cache_bytes,
            staged: Vec::new(),
            arms_in_use: Occupancy::default(),
            reads: 0,
            hits: 0,
        }
    }

    /// The volume of a data set. Those of one log, such as WORK03.1 and WORK03.2, share one.
    pub fn volume(&mut self, data_set: &str) -> Arc<Volume> {
        let name = data_set.split('.').next().unwrap_or(data_set);
        if let Some((_, volume)) = self.names.iter().rfind(|(other, _)| other == name) {
            return Arc::clone(volume);
        }
        let volume = Arc::new(Volume {
            index: self.names.len(),
            is_log: name.starts_with("WORK") || name.starts_with("PLOG"),
            paths: Semaphore::new(self.constants.volume_paths.get().into()),
            writes: Semaphore::new(self.constants.volume_writes.get().into()),
        });
        self.names.push((name.into(), Arc::clone(&volume)));
        self.staged.push(Vec::new());
        volume
    }

    /// Returns when the read ends.
    pub fn read(&mut self, request: &IoRequest, setup: &Setup, now_ns: u64) -> u64 {
        let (asked_ns, read_ns) =
            (self.transfer(request, setup, now_ns), ns(*self.constants.read_us));
        let at_ns =
            self.processors.book(asked_ns, read_ns, self.constants.read_processors.get()) + read_ns;
        if request.volume.is_log {
            return at_ns;
        }
        self.reads += 1;
        let staged_ns = self.stage(request);
        if staged_ns.is_some_and(|ready_ns| ready_ns <= now_ns) {
            self.hits += 1;
            return at_ns;
        }
        let ready_ns = self.read_from_arm(setup, at_ns);
        if staged_ns.is_none() {
            self.staged[request.volume.index][request.slot()].ready_ns = ready_ns;
        }
        ready_ns
    }

    fn read_from_arm(&mut self, setup: &Setup, at_ns: u64) -> u64 {
        let (arm, arm_ns) = (self.any_arm(), ns(*self.constants.arm_us));
        if setup.raid == Raid::Exposed && arm % ARRAY == 0 {
            // What was on the failed arm is worked out from all the others of its array.
            let ends = (1..ARRAY).map(|other| self.use_arm(arm + other, at_ns, arm_ns));
            return ends.max().unwrap_or(at_ns);
        }
        self.use_arm(arm, at_ns, arm_ns)
    }

    /// Returns when the write ends, which is once the controller's cache has it. The arms follow.
    pub fn write(&mut self, request: &IoRequest, setup: &Setup, now_ns: u64) -> u64 {
        let asked_ns = self.transfer(request, setup, now_ns);
        let at_ns = self.process_write(request, asked_ns);
        let (arm, it) = (self.any_arm(), self.constants);
        let arm_ns = if request.volume.is_log {
            self.use_arm(arm, at_ns, ns(*it.log_destage_us));
            ns(*it.log_destage_us)
        } else {
            self.stage(request);
            self.destage(arm, setup.raid, at_ns)
        };
        let share = it.destage_pct.map_or(1.0, |pct| (*pct / 100.0).min(1.0));
        let turn_ns = self.destages.book(asked_ns, (arm_ns as f64 / share) as u64, it.arms.get());
        at_ns.max(turn_ns.saturating_sub(self.room_ns)) + ns(*it.write_us)
    }

    /// Returns when the processors have taken a write. They share their time among all requests, so
    /// a write that needs less of it than a read also waits less. It does not wait for their work
    /// on its destage.
    fn process_write(&mut self, request: &IoRequest, now_ns: u64) -> u64 {
        let Io { read_us, write_work_us, destage_work_us, read_processors, .. } = self.constants;
        let later_us = if request.volume.is_log { 0.0 } else { *destage_work_us };
        let work_ns = ns(*write_work_us + later_us);
        if work_ns == 0 {
            return now_ns;
        }
        let queue_ns = self.processors.book(now_ns, work_ns, read_processors.get()) - now_ns;
        let share = if *write_work_us < *read_us { *write_work_us / *read_us } else { 1.0 };
        now_ns + (queue_ns as f64 * share) as u64 + ns(*write_work_us)
    }

    /// Gives the arms the work of writing a block, and returns how much that is.
    fn destage(&mut self, first_arm: usize, raid: Raid, at_ns: u64) -> u64 {
        // RAID-5 reads and writes both the block and its parity.
        let (arms, steps) = match raid {
            Raid::None => (1, 1),
            Raid::Mirror => (2, 1),
            Raid::Parity | Raid::Exposed => (2, 2),
        };
        let block_ns = steps * ns(*self.constants.destage_us);
        for arm in first_arm..first_arm + arms {
            let spare = usize::from(raid == Raid::Exposed && arm % ARRAY == 0);
            self.use_arm(arm + spare, at_ns, block_ns);
        }
        arms as u64 * block_ns
    }

    pub fn channel_ns(&self, now_ns: u64) -> u64 {
        self.channels.worked_ns(now_ns, self.constants.channels.get())
    }

    pub fn log_channel_ns(&self, setup: &Setup, now_ns: u64) -> u64 {
        self.log_channels.worked_ns(now_ns, setup.log_channels)
    }

    fn transfer(&mut self, request: &IoRequest, setup: &Setup, now_ns: u64) -> u64 {
        let Io { connect_us, zhpf_connect_us, channel_mb_per_s, channels, .. } = self.constants;
        let connect_us = if setup.zhpf { zhpf_connect_us } else { connect_us };
        let work_ns = ns(*connect_us / request.chained + request.bytes as f64 / *channel_mb_per_s);
        self.arms_in_use.prune(now_ns);
        if request.volume.is_log && setup.log_channels > 0 {
            return self.log_channels.book(now_ns, work_ns, setup.log_channels) + work_ns;
        }
        self.channels.book(now_ns, work_ns, channels.get()) + work_ns
    }

    /// Puts a block in the cache, and if it was there, returns from when.
    fn stage(&mut self, request: &IoRequest) -> Option<u64> {
        let (stamps, slot) = (&mut self.staged[request.volume.index], request.slot());
        if slot >= stamps.len() {
            stamps.resize(slot + 1, Staged::default());
        }
        let age_bytes = self.staged_bytes - stamps[slot].after_bytes;
        // A block that is still young keeps its place, so a hot one does not push others out.
        if age_bytes >= self.cache_bytes / 2 {
            stamps[slot].after_bytes = self.staged_bytes;
            self.staged_bytes += request.bytes as u64;
        }
        (age_bytes < self.cache_bytes).then_some(stamps[slot].ready_ns)
    }

    /// Not chosen by address, as a scale crowds many blocks' requests onto one address.
    fn any_arm(&mut self) -> usize {
        self.rng.usize(..self.arms.len())
    }

    fn use_arm(&mut self, arm: usize, at_ns: u64, work_ns: u64) -> u64 {
        let count = self.arms.len();
        let begins_ns = self.arms[arm % count].book(at_ns, work_ns, 1);
        self.arms_in_use.occupy(begins_ns, begins_ns + work_ns);
        begins_ns + work_ns
    }
}
