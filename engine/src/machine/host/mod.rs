//! This computer: an OS thread a task, real files, real fsync.

mod files;
mod memory;
mod profiler;
#[cfg_attr(not(target_os = "linux"), path = "no_ring.rs")]
mod ring;
mod space;
mod task;
mod workers;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread;

use super::{Account, Buffer, Extent, Machine, MachineUsage, Meter};
use memory::MemoryWatch;
use profiler::Profiler;
pub use space::DiskSpace;
use workers::Workers;

pub struct Host {
    folder: PathBuf,
    clock: quanta::Clock,
    started: u64,
    processors: usize,
    workers: Workers,
    profiler: Profiler,
    memory: MemoryWatch,
}

impl Host {
    /// A machine whose files lie in `folder`.
    pub fn new(folder: &Path) -> Self {
        let clock = quanta::Clock::new();
        Self {
            folder: folder.into(),
            started: clock.raw(),
            clock,
            processors: thread::available_parallelism().map_or(1, usize::from),
            workers: Workers::default(),
            profiler: Profiler::start(),
            memory: MemoryWatch::start(),
        }
    }

    /// Ends the machine's own threads. Its meters can still be read.
    pub fn switch_off(&self) {
        self.workers.stop();
        self.profiler.stop();
        self.memory.stop();
    }

    /// Whether reads of this file go to the disk, past the operating system's cache.
    pub fn is_direct(file: &<Self as Machine>::File) -> bool {
        file.direct
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        self.switch_off();
    }
}

impl Machine for Host {
    type File = Arc<files::File>;

    const LOG_GATHER_NS: u64 = 2_000_000;
    const PROCESSOR_CACHE_BYTES: u64 = 16 << 20;

    #[inline]
    fn now_ns(&self) -> u64 {
        self.clock.delta_as_nanos(self.started, self.clock.raw())
    }

    fn processors(&self) -> usize {
        self.processors
    }

    fn spawn<F>(
        &self,
        name: &str,
        _: usize,
        meter: Arc<Meter>,
        task: impl FnOnce() -> F + Send + 'static,
    ) -> io::Result<()>
    where
        F: Future<Output = ()> + 'static,
    {
        let probe = self.profiler.watch(meter);
        let pipe_waker = task::PipeWaker::new()?;
        start_thread(name, move || {
            ring::install();
            task::run(task(), pipe_waker, &probe);
        })
    }

    fn sleep_until(&self, deadline_ns: u64) -> impl Future<Output = ()> {
        task::sleep(move || deadline_ns.saturating_sub(self.now_ns()))
    }

    #[inline]
    async fn spend(&self, meter: &Meter) {
        meter.during(Account::IO, || ring::poll_completions(|| self.now_ns()));
    }

    fn task_cpu_ns(&self) -> u64 {
        thread_cpu_ns()
    }

    fn settle(&self) -> MachineUsage {
        let (io_ns, monitor_ns) = (self.workers.cpu_ns(), self.profiler.settle());
        MachineUsage { io_ns, monitor_ns, ..MachineUsage::default() }
    }

    fn open(&self, name: &str, create: bool) -> io::Result<Self::File> {
        files::File::open(&self.folder, name, create).map(Arc::new)
    }

    fn size_bytes(&self, file: &Self::File) -> u64 {
        file.size_bytes()
    }

    async fn read(&self, file: &Self::File, offset: u64, length: usize) -> io::Result<Buffer> {
        if let Some(buffer) = ring::read(file, offset, length).await {
            return Ok(buffer);
        }
        let file = Arc::clone(file);
        self.workers.run(move || file.read(offset, length)).await
    }

    async fn write(&self, file: &Self::File, extents: Vec<Extent>, sync: bool) -> io::Result<()> {
        let file = Arc::clone(file);
        self.workers.run(move || file.write(&extents, sync)).await
    }
}

fn start_thread(name: &str, work: impl FnOnce() + Send + 'static) -> io::Result<()> {
    thread::Builder::new().name(format!("nucmon-{name}")).spawn(work).map(drop)
}

/// The processor time that the calling thread has used.
fn thread_cpu_ns() -> u64 {
    let time = rustix::time::clock_gettime(rustix::time::ClockId::ThreadCPUTime);
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}
