//! Measures a running system, in the same way whichever it is.

use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::Result;
use nucmon_engine::metrics::Counts;
use rustix::time::{ClockId, clock_gettime};
use serde::{Deserialize, Serialize};

/// A database with users at work in it.
pub trait System {
    /// The users' commands so far.
    fn commands(&self) -> u64;

    /// For each transaction that changed something, the time from its commit until it was durable.
    fn commit_times(&self) -> Counts;

    /// How many times all changed pages have been written to their places.
    fn checkpoints(&self) -> u64;

    /// Takes a checkpoint while the users go on, and returns when it is complete.
    fn checkpoint(&self) -> Result<()>;
}

#[derive(Deserialize)]
pub struct Timing {
    warm_up_s: f64,
    measure_s: f64,
    /// The time from the start of one checkpoint to the start of the next. Without it, checkpoints
    /// are left to the system.
    cycle_s: Option<f64>,
}

#[derive(Serialize)]
pub struct Figures {
    etr: f64,
    /// Of the whole process, in the kernel too.
    cpu_us_per_command: f64,
    /// Only Linux counts this.
    written_bytes_per_command: Option<f64>,
    commit_p50_ms: Option<f64>,
    commit_p99_ms: Option<f64>,
    checkpoints: u64,
}

/// The totals at one moment.
struct Reading {
    at: Instant,
    commands: u64,
    cpu_us: f64,
    written_bytes: Option<u64>,
    commit_times: Counts,
    checkpoints: u64,
}

impl Reading {
    fn of(system: &impl System) -> Self {
        let cpu = clock_gettime(ClockId::ProcessCPUTime);
        Self {
            at: Instant::now(),
            commands: system.commands(),
            cpu_us: cpu.tv_sec as f64 * 1e6 + cpu.tv_nsec as f64 / 1e3,
            written_bytes: written_bytes(),
            commit_times: system.commit_times(),
            checkpoints: system.checkpoints(),
        }
    }
}

/// What this process has passed to write calls. None of the systems writes through a map. The
/// kernel's count of bytes for the disk would overstate the peers', since it counts the whole of a
/// large page of its cache when any part changes.
fn written_bytes() -> Option<u64> {
    let io = std::fs::read_to_string("/proc/self/io").ok()?;
    io.lines().find_map(|line| line.strip_prefix("wchar: "))?.parse().ok()
}

impl Timing {
    pub fn measure(&self, system: &impl System) -> Result<Figures> {
        self.pass(system, self.warm_up_s)?;
        let first = Reading::of(system);
        self.pass(system, self.measure_s)?;
        let last = Reading::of(system);
        let commands = (last.commands - first.commands) as f64;
        let commit_times = last.commit_times.since(&first.commit_times);
        let commit_ms = |quantile| commit_times.quantile_ns(quantile).map(|ns| ns as f64 / 1e6);
        let written_bytes = last.written_bytes.zip(first.written_bytes).map(|(b, a)| b - a);
        Ok(Figures {
            etr: commands / (last.at - first.at).as_secs_f64(),
            cpu_us_per_command: (last.cpu_us - first.cpu_us) / commands,
            written_bytes_per_command: written_bytes.map(|bytes| bytes as f64 / commands),
            commit_p50_ms: commit_ms(0.5),
            commit_p99_ms: commit_ms(0.99),
            checkpoints: last.checkpoints - first.checkpoints,
        })
    }

    /// Lets about so much time pass, in whole cycles that each begin with a checkpoint. The window
    /// therefore starts with as much unwritten as it ends with.
    fn pass(&self, system: &impl System, seconds: f64) -> Result<()> {
        let Some(cycle_s) = self.cycle_s else {
            sleep(Duration::from_secs_f64(seconds));
            return Ok(());
        };
        for _ in 0..(seconds / cycle_s).ceil() as u32 {
            let ends = Instant::now() + Duration::from_secs_f64(cycle_s);
            system.checkpoint()?;
            sleep(ends.saturating_duration_since(Instant::now()));
        }
        Ok(())
    }
}
