//! The machine seam: clock, processors and disks. Nothing else in the engine touches them.

mod buffer;
pub mod host;
mod job;
mod kernel;
pub mod mainframe;
mod meter;
pub mod unreliable;

use std::io;
use std::sync::Arc;

pub use buffer::Buffer;
pub use job::{Class, Job, Phase, Policy, Rank};
pub use kernel::{Kernel, Simulation};
pub use meter::{Account, Meter, Shares};

/// Bytes to write, and the offset to write them at.
pub type Extent = (u64, Buffer);

/// What the machine has done outside the engine's tasks.
#[derive(Clone, Debug, Default)]
pub struct Services {
    /// Processor time on the engine's behalf.
    pub io_ns: u64,
    pub monitor_ns: u64,
    /// Its own columns of a sample's `system`.
    pub columns: Vec<(&'static str, u64)>,
    /// Its own tasks: the kind, a number or 0, and the processor time.
    pub tasks: Vec<(&'static str, usize, u64)>,
}

/// Something that a task has just done, for a modelled machine to put a price on.
#[derive(Clone, Copy, Debug)]
pub enum Work {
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
    /// A block moved within the nucleus's own memory.
    Copy {
        bytes: usize,
    },
    /// A request to the lock structure.
    Lock,
}

/// A transaction as its user's own job sees it.
pub struct Turn {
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

    /// Nanoseconds since the machine started.
    fn now_ns(&self) -> u64;

    fn processors(&self) -> usize;

    /// Starts a task, which uses one processor at a time and has its time booked to `meter`.
    /// Successive places are on successive systems, if there are several.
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

    /// Lets the time pass that the calling task's last piece of work took. On a real machine it
    /// already has, and this is the moment to see to the task's I/O.
    fn spend(&self, meter: &Meter) -> impl Future<Output = ()>;

    /// A clock that runs while the calling task uses a processor. It holds within one poll.
    fn task_cpu_ns(&self) -> u64;

    /// Brings every meter up to date.
    fn settle(&self) -> Services;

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

    // On a real machine work takes its own time and a user's logic really runs, so the rest is for
    // a modelled one alone.

    /// The share of its full size at which the database runs, and so of the time that a run takes.
    fn scale(&self) -> f64 {
        1.0
    }

    #[inline]
    fn charge(&self, _: Work) {}

    /// The time that a user takes over a transaction outside the nucleus: its logic, and the line.
    #[inline]
    fn run_logic(&self, _: impl FnOnce() -> Turn) -> Option<oneshot::AsyncReceiver<()>> {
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
