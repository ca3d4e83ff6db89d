//! The way to the disks: a volume's queue, a channel, the controller's processors and cache, and
//! the arms.

use std::sync::Arc;

use async_lock::Semaphore;

use super::arms::{ArmWork, Arms};
use super::constants::Io;
use super::servers::Servers;
use super::setup::{Raid, Setup};
use super::write_cache::WriteCache;
use super::{GB, ns};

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

pub struct Controller {
    constants: Io,
    names: Vec<(String, Arc<Volume>)>,
    channels: Servers,
    log_channels: Servers,
    processors: Servers,
    write_cache: WriteCache,
    pub arms: Arms,
    cache_bytes: u64,
    /// The bytes that have ever entered the cache.
    staged_bytes: u64,
    /// For each volume and block, what `staged_bytes` was when it entered. It is gone once a whole
    /// cache has followed it.
    staged: Vec<Vec<u64>>,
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
            write_cache: WriteCache::new(&constants, scale),
            arms: Arms::new(constants.arms.get()),
            cache_bytes,
            staged_bytes: cache_bytes,
            staged: Vec::new(),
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
        if self.stage(request) {
            self.hits += 1;
            return at_ns;
        }
        self.arms.read(setup.raid, at_ns, ns(*self.constants.arm_us))
    }

    /// Returns when the write ends, which is once the controller's cache has it. The arms follow.
    pub fn write(&mut self, request: &IoRequest, setup: &Setup, now_ns: u64) -> u64 {
        let asked_ns = self.transfer(request, setup, now_ns);
        let at_ns = self.process_write(asked_ns);
        let io = self.constants;
        let room_ns = if !request.volume.is_log {
            self.stage(request);
            self.write_cache.take(ArmWork::of_block(&io, setup.raid), now_ns)
        } else if io.keeps_room_for_logs {
            // It waits only if its own arm is too far behind.
            let stay_ns = self.arms.write(setup.raid, at_ns, ArmWork::of_log(&io));
            at_ns + stay_ns.saturating_sub(ns(*io.backlog_ms * 1000.0))
        } else {
            self.write_cache.take(ArmWork::of_log(&io), now_ns)
        };
        at_ns.max(room_ns) + ns(*io.write_us)
    }

    /// Returns when the processors have taken a write. They share their time among all requests, so
    /// a write that needs less of it than a read also waits less.
    fn process_write(&mut self, now_ns: u64) -> u64 {
        let Io { read_us, write_work_us, read_processors, .. } = self.constants;
        let work_ns = ns(*write_work_us);
        if work_ns == 0 {
            return now_ns;
        }
        let queue_ns = self.processors.book(now_ns, work_ns, read_processors.get()) - now_ns;
        let share = if *write_work_us < *read_us { *write_work_us / *read_us } else { 1.0 };
        now_ns + (queue_ns as f64 * share) as u64 + work_ns
    }

    /// Passes on to the arms the writes whose turn has come.
    pub fn destage(&mut self, raid: Raid, now_ns: u64) {
        let Io { destage_work_us, read_processors, .. } = self.constants;
        self.write_cache.destage(now_ns, |work, turn_ns| {
            let work_ns = if work.is_log { 0 } else { ns(*destage_work_us) };
            let at_ns = self.processors.book(turn_ns, work_ns, read_processors.get()) + work_ns;
            self.arms.write(raid, at_ns, work)
        });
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
        self.destage(setup.raid, now_ns);
        self.arms.in_use.prune(now_ns);
        if request.volume.is_log && setup.log_channels > 0 {
            return self.log_channels.book(now_ns, work_ns, setup.log_channels) + work_ns;
        }
        self.channels.book(now_ns, work_ns, channels.get()) + work_ns
    }

    /// Puts a block in the cache, and returns whether it was there. One that is still on its way
    /// from an arm counts, because at full size two requests hardly ever come so close together.
    fn stage(&mut self, request: &IoRequest) -> bool {
        let (stamps, slot) = (&mut self.staged[request.volume.index], request.slot());
        if slot >= stamps.len() {
            stamps.resize(slot + 1, 0);
        }
        let age_bytes = self.staged_bytes - stamps[slot];
        // A block that is still young keeps its place, so a hot one does not push others out.
        if age_bytes >= self.cache_bytes / 2 {
            stamps[slot] = self.staged_bytes;
            self.staged_bytes += request.bytes as u64;
        }
        age_bytes < self.cache_bytes
    }
}
