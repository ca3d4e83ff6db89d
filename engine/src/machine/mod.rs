//! The [`Machine`] trait: clock, processors and disks. The rest of the engine uses them only
//! through it.

mod buffer;
pub mod host;
mod job;
mod kernel;
pub mod mainframe;
mod meter;
pub mod unreliable;

use std::io;
use std::sync::Arc;

use crate::user::Class;
pub use buffer::Buffer;
pub use job::{Job, Phase, Policy, Rank};
pub use kernel::{Kernel, Simulation};
pub use meter::{Account, Meter, Shares};

/// Bytes to write, and the offset to write them at.
pub type Extent = (u64, Buffer);

/// The processor time and device counters that the machine keeps outside the engine's tasks.
#[derive(Clone, Debug, Default)]
pub struct MachineUsage {
    /// Processor time on the engine's behalf.
    pub io_ns: u64,
    pub monitor_ns: u64,
    /// Its own columns of a sample's `system`.
    pub columns: Vec<(&'static str, u64)>,
    /// Its own tasks: the kind, a number or 0, and the processor time.
    pub tasks: Vec<(&'static str, usize, u64)>,
}

/// An operation that a task has just done, for which a modelled machine charges processor time.
#[derive(Clone, Copy, Debug)]
pub enum Operation {
    /// A command, picked from a queue of so many.
    Command {
        queued: u64,
    },
    Update,
    /// A request to the shared cache, which brought so many bytes.
    CacheRead {
        bytes: usize,
    },
    CacheWrite {
        bytes: usize,
    },
    /// A block that a flush takes from the shared cache, with others in the same request.
    CastOut {
        bytes: usize,
    },
    /// A block moved within the nucleus's own memory.
    Copy {
        bytes: usize,
    },
    /// A request to the lock structure.
    Lock,
}

/// The work that a user does outside the nucleus for one transaction.
pub struct UserWork {
    /// The index of its nucleus.
    pub place: usize,
    pub commands: u64,
    /// The processor time that the nucleus gave those, if there is a `job`.
    pub served_ns: u64,
    pub job: Option<Arc<Job>>,
    pub dynamic_priorities: bool,
}

pub trait Machine: Send + Sync + 'static {
    type File: Send + Sync + 'static;

    /// How long a nucleus with other work to do lets commits gather before it logs them. It is
    /// worth a wait where starting a write takes much processor time.
    const LOG_GATHER_NS: u64;

    /// A pool that holds less than this is expected to stay in the processor's cache.
    const PROCESSOR_CACHE_BYTES: u64 = 0;

    /// Nanoseconds since the machine started.
    fn now_ns(&self) -> u64;

    fn processors(&self) -> usize;

    /// Starts a task, which uses one processor at a time and has its time booked to `meter`.
    /// On a model with several systems, `place` modulo their number chooses the system.
    fn spawn<F>(
        &self,
        name: &str,
        place: usize,
        meter: Arc<Meter>,
        task: impl FnOnce() -> F + Send + 'static,
    ) -> io::Result<()>
    where
        F: Future<Output = ()> + 'static;

    /// Only a task itself may sleep; futures inside a nucleus use its executor's timers.
    fn sleep_until(&self, deadline_ns: u64) -> impl Future<Output = ()>;

    /// Called between pieces of work. A modelled machine lets their virtual time pass, and the host
    /// starts and completes the task's reads.
    fn spend(&self, meter: &Meter) -> impl Future<Output = ()>;

    /// A clock that runs while the calling task uses a processor. It holds within one poll.
    fn task_cpu_ns(&self) -> u64;

    /// Brings every meter up to date.
    fn settle(&self) -> MachineUsage;

    /// Opens a file of the database. A file that `create` makes is durable, and empty.
    fn open(&self, name: &str, create: bool) -> io::Result<Self::File>;

    fn size_bytes(&self, file: &Self::File) -> u64;

    /// Reads whole sectors. What lies past the end of the file reads as zeros.
    fn read(
        &self,
        file: &Self::File,
        offset: u64,
        length: usize,
    ) -> impl Future<Output = io::Result<Buffer>>;

    /// Writes whole sectors, one extent after another. With `sync`, everything written to the file
    /// so far is durable on return; until then a power cut may keep any of its sectors.
    fn write(
        &self,
        file: &Self::File,
        extents: Vec<Extent>,
        sync: bool,
    ) -> impl Future<Output = io::Result<()>>;

    // Only a modelled machine needs the methods below. On the host, work takes real time.

    /// The share of its full size at which the database runs, and so of the time that a run takes.
    fn scale(&self) -> f64 {
        1.0
    }

    #[inline]
    fn charge(&self, _: Operation) {}

    /// The time that a user takes over a transaction outside the nucleus: its logic, and the line.
    #[inline]
    fn run_logic(&self, _: impl FnOnce() -> UserWork) -> Option<oneshot::AsyncReceiver<()>> {
        None
    }

    /// The processor time of that logic, for a job of the `mixed` workload.
    fn logic_ns(&self, _: Class) -> u64 {
        0
    }

    /// See [`Policy::bands_dropped`].
    fn bands_dropped(&self) -> u8 {
        0
    }
}
