//! The machine seam: clock, processors and disks. Nothing else in the engine touches them.

mod buffer;
pub mod host;
mod meter;
pub mod model;

use std::io;
use std::sync::Arc;

pub use buffer::Buffer;
pub use meter::{Account, Meter, Shares};

/// Bytes to write, and the offset to write them at.
pub type Extent = (u64, Buffer);

/// Processor time that the machine spends on the engine's behalf, outside its tasks.
#[derive(Clone, Copy, Debug, Default)]
pub struct Services {
    pub io_ns: u64,
    pub monitor_ns: u64,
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
    fn spawn<F>(
        &self,
        name: &str,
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
}
