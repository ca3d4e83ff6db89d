//! A machine in virtual time whose disks can lose power, fill up and fail. Everything about it
//! follows from its seed.

mod file;

use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;

use fastrand::Rng;
use parking_lot::Mutex;

use super::kernel::Kernel;
use super::{Buffer, Extent, Machine, MachineUsage, Meter, Simulation};
use file::SimulatedFile;

/// The files of a machine that is switched off.
#[derive(Clone, Default)]
pub struct DiskImage(BTreeMap<String, SimulatedFile>);

impl DiskImage {
    /// Drops, tears or keeps each write that was never synced.
    pub fn cut_power(&mut self, rng: &mut Rng) {
        self.0.values_mut().for_each(|stored| stored.cut_power(rng));
    }
}

/// What goes wrong with the disks.
#[derive(Clone, Debug, Default)]
pub struct Faults {
    /// After so many requests to write, one fails in this way, having done part of its work.
    pub failure: Option<(u64, io::ErrorKind)>,
    /// A sync of a file whose name starts like this does nothing, as if the engine had left it out.
    pub forget_sync: Option<&'static str>,
}

struct Disk {
    storage: DiskImage,
    faults: Faults,
    rng: Rng,
}

pub struct Unreliable {
    kernel: Arc<Kernel>,
    state: Mutex<Disk>,
}

impl Unreliable {
    pub fn start(storage: DiskImage, faults: Faults, seed: u64) -> (Arc<Self>, Simulation) {
        let (kernel, rng) = (Arc::<Kernel>::default(), Rng::with_seed(seed));
        let machine =
            Self { kernel: Arc::clone(&kernel), state: Disk { storage, faults, rng }.into() };
        (Arc::new(machine), Simulation::new(kernel))
    }

    /// The files as a killed process would leave them, with nothing more synced than it had synced.
    pub fn take_storage(&self) -> DiskImage {
        std::mem::take(&mut self.state.lock().storage)
    }

    /// Mostly up to `usual_ns`, and now and then far longer, so that things overtake each other.
    async fn delay(&self, usual_ns: u64) {
        let ns = {
            let rng = &mut self.state.lock().rng;
            rng.u64(1..=usual_ns) * if rng.u8(..20) == 0 { 20 } else { 1 }
        };
        self.kernel.sleep_until(self.now_ns() + ns).await;
    }

    fn with_file<T>(&self, name: &str, work: impl FnOnce(&mut SimulatedFile) -> T) -> T {
        work(self.state.lock().storage.0.get_mut(name).expect("an open file exists"))
    }

    /// The error, if this request is the one to fail, and how many of its extents get written.
    fn injected_failure(&self, extents: usize) -> Option<(io::ErrorKind, usize)> {
        let state = &mut *self.state.lock();
        let (left, kind) = state.faults.failure?;
        state.faults.failure = left.checked_sub(1).map(|left| (left, kind));
        (left == 0).then(|| (kind, state.rng.usize(..=extents)))
    }
}

impl Machine for Unreliable {
    type File = String;

    const LOG_GATHER_NS: u64 = 100_000;

    fn now_ns(&self) -> u64 {
        self.kernel.now_ns()
    }

    fn processors(&self) -> usize {
        crate::config::MAX_NUCLEI
    }

    fn spawn<F>(
        &self,
        _: &str,
        _: usize,
        _: Arc<Meter>,
        task: impl FnOnce() -> F + Send + 'static,
    ) -> io::Result<()>
    where
        F: Future<Output = ()> + 'static,
    {
        self.kernel.spawn(task);
        Ok(())
    }

    fn sleep_until(&self, deadline_ns: u64) -> impl Future<Output = ()> {
        self.kernel.sleep_until(deadline_ns)
    }

    async fn spend(&self, _: &Meter) {
        self.delay(10_000).await;
    }

    fn task_cpu_ns(&self) -> u64 {
        0
    }

    fn settle(&self) -> MachineUsage {
        MachineUsage::default()
    }

    fn open(&self, name: &str, create: bool) -> io::Result<String> {
        let files = &mut self.state.lock().storage.0;
        if !create && !files.contains_key(name) {
            return Err(io::ErrorKind::NotFound.into());
        }
        files.entry(name.into()).or_default();
        Ok(name.into())
    }

    fn size_bytes(&self, file: &String) -> u64 {
        self.with_file(file, |stored| stored.size_bytes())
    }

    async fn read(&self, file: &String, offset: u64, length: usize) -> io::Result<Buffer> {
        // In two halves, so that a read which races a write can come back torn.
        let mut buffer = Buffer::new(length);
        let half = buffer.len() / 2;
        for (index, part) in buffer.chunks_mut(half.max(1)).enumerate() {
            self.delay(100_000).await;
            self.with_file(file, |stored| stored.read(offset + (index * half) as u64, part));
        }
        Ok(buffer)
    }

    async fn write(&self, file: &String, extents: Vec<Extent>, sync: bool) -> io::Result<()> {
        let injected_failure = self.injected_failure(extents.len());
        let done = injected_failure.map_or(usize::MAX, |(_, done)| done);
        for (offset, bytes) in extents.into_iter().take(done) {
            self.delay(100_000).await;
            self.with_file(file, |stored| stored.write(offset, bytes));
        }
        let writes = self.with_file(file, |stored| stored.writes());
        self.delay(if sync { 400_000 } else { 20_000 }).await;
        if let Some((kind, _)) = injected_failure {
            return Err(kind.into());
        }
        let forgotten = self.state.lock().faults.forget_sync.is_some_and(|it| file.starts_with(it));
        if sync && !forgotten {
            self.with_file(file, |stored| stored.sync(writes));
        }
        Ok(())
    }
}
