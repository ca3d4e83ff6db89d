//! This computer: an OS thread a task, real files, real fsync.

mod files;
mod profiler;
mod task;
mod workers;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread;

pub use task::block_on;

use super::{Buffer, Extent, Machine, Meter, Services};
use profiler::Profiler;
use workers::Workers;

pub struct Host {
    folder: PathBuf,
    clock: quanta::Clock,
    started: u64,
    workers: Workers,
    profiler: Profiler,
}

impl Host {
    /// A machine whose files lie in `folder`.
    pub fn new(folder: &Path) -> Self {
        let clock = quanta::Clock::new();
        Self {
            folder: folder.into(),
            started: clock.raw(),
            clock,
            workers: Workers::default(),
            profiler: Profiler::start(),
        }
    }

    /// Whether reads of this file go to the disk, past the operating system's cache.
    pub fn is_direct(file: &<Self as Machine>::File) -> bool {
        file.direct
    }
}

impl Machine for Host {
    type File = Arc<files::File>;

    #[inline]
    fn now_ns(&self) -> u64 {
        self.clock.delta_as_nanos(self.started, self.clock.raw())
    }

    fn processors(&self) -> usize {
        thread::available_parallelism().map_or(1, usize::from)
    }

    fn spawn<F>(&self, name: &str, meter: Arc<Meter>, task: impl FnOnce() -> F + Send + 'static)
    where
        F: Future<Output = ()> + 'static,
    {
        let probe = self.profiler.watch(meter);
        start_thread(name, move || task::run(task(), Some(&probe)));
    }

    fn sleep_until(&self, deadline_ns: u64) -> impl Future<Output = ()> {
        task::sleep(move || deadline_ns.saturating_sub(self.now_ns()))
    }

    #[inline]
    async fn spend(&self) {}

    fn settle(&self) -> Services {
        Services { io_ns: self.workers.cpu_ns(), monitor_ns: self.profiler.settle() }
    }

    fn open(&self, name: &str, create: bool) -> io::Result<Self::File> {
        files::File::open(&self.folder, name, create).map(Arc::new)
    }

    fn size_bytes(&self, file: &Self::File) -> u64 {
        file.size_bytes()
    }

    async fn read(&self, file: &Self::File, offset: u64, length: usize) -> io::Result<Buffer> {
        let file = Arc::clone(file);
        self.workers.run(move || file.read(offset, length)).await
    }

    async fn write(&self, file: &Self::File, extents: Vec<Extent>, sync: bool) -> io::Result<()> {
        let file = Arc::clone(file);
        self.workers.run(move || file.write(&extents, sync)).await
    }
}

fn start_thread(name: &str, work: impl FnOnce() + Send + 'static) {
    let thread = thread::Builder::new().name(format!("nucmon-{name}")).spawn(work);
    thread.expect("the operating system refused to start a thread");
}

/// The processor time that the calling thread has used.
fn thread_cpu_ns() -> u64 {
    let time = rustix::time::clock_gettime(rustix::time::ClockId::ThreadCPUTime);
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}
