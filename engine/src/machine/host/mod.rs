//! This computer: an OS thread a task, real files, real fsync.

mod files;
mod profiler;
#[cfg_attr(not(target_os = "linux"), path = "no_ring.rs")]
mod ring;
mod task;
mod workers;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;
use std::{fs, io};

use super::{Account, Buffer, Extent, Machine, Meter, Services};
use profiler::Profiler;
use workers::Workers;

pub struct Host {
    folder: PathBuf,
    lock: Arc<fs::File>,
    clock: quanta::Clock,
    started: u64,
    workers: Workers,
    profiler: Profiler,
}

impl Host {
    /// A machine whose files lie in `folder`. Its I/O keeps `lock` open for as long as it lasts.
    pub fn new(folder: &Path, lock: Arc<fs::File>) -> Self {
        let clock = quanta::Clock::new();
        Self {
            folder: folder.into(),
            lock,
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
        let (probe, lock) = (self.profiler.watch(meter), Arc::clone(&self.lock));
        let bell = task::Bell::new().expect("the operating system refused to open a pipe");
        start_thread(name, move || {
            ring::install(&lock);
            task::run(task(), bell, &probe);
        });
    }

    fn sleep_until(&self, deadline_ns: u64) -> impl Future<Output = ()> {
        task::sleep(move || deadline_ns.saturating_sub(self.now_ns()))
    }

    #[inline]
    async fn spend(&self, meter: &Meter) {
        meter.during(Account::IO, || ring::attend(|| self.now_ns()));
    }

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
        if ring::is_installed() {
            return ring::read(file, offset, length).await;
        }
        let file = Arc::clone(file);
        self.workers.run(move || file.read(offset, length)).await
    }

    async fn write(
        &self,
        file: &Self::File,
        mut extents: Vec<Extent>,
        sync: bool,
    ) -> io::Result<()> {
        // A log's writes are each durable by themselves, which saves it a trip to a worker.
        let durable = sync && extents.len() == 1 && !file.needs_sync.load(Relaxed);
        file.needs_sync.fetch_or(!durable, Relaxed);
        if ring::is_installed() {
            for extent in extents.drain(..) {
                ring::write(file, extent, durable).await?;
            }
            if durable || !sync {
                return Ok(());
            }
        }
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
