//! The database's data sets, with every request counted and timed and every error named.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;

use futures_util::future::try_join_all;
use parking_lot::Mutex;

use crate::block::{BlockId, Device};
use crate::config::FlushConfig;
use crate::data::Data;
use crate::error::{Error, Result};
use crate::machine::{Buffer, Extent, Machine};

/// The most blocks that one lane of a flush has ready in memory.
const BATCH_BLOCKS: usize = 64;

#[derive(Clone, Copy, Default)]
pub struct Transfers {
    pub requests: u64,
    pub bytes: u64,
    pub ns: u64,
}

/// The I/O of one container on one volume.
#[derive(Clone, Default)]
pub struct Traffic {
    pub reads: Transfers,
    pub writes: Transfers,
    pub queue: u64,
    busy_ns: u64,
    busy_since_ns: u64,
    sizes_bytes: BTreeMap<String, u64>,
}

impl Traffic {
    pub fn busy_ns(&self, now_ns: u64) -> u64 {
        self.busy_ns + if self.queue > 0 { now_ns.saturating_sub(self.busy_since_ns) } else { 0 }
    }

    pub fn size_bytes(&self) -> u64 {
        self.sizes_bytes.values().sum()
    }
}

pub struct DataSet<M: Machine> {
    pub name: String,
    pub file: M::File,
    machine: Arc<M>,
    traffic: Arc<Mutex<Traffic>>,
}

impl<M: Machine> DataSet<M> {
    pub fn size_bytes(&self) -> u64 {
        self.traffic.lock().sizes_bytes[&self.name]
    }

    pub async fn read(&self, offset: u64, length: usize) -> Result<Buffer> {
        let read = self.machine.read(&self.file, offset, length);
        let result = self.timed(|traffic| &mut traffic.reads, 1, length, read).await;
        result.map_err(|error| failure("read", &self.name, &error))
    }

    pub async fn read_all(&self) -> Result<Buffer> {
        self.read(0, self.size_bytes() as usize).await
    }

    pub async fn write(&self, extents: Vec<Extent>, sync: bool) -> Result<()> {
        let bytes = extents.iter().map(|(_, bytes)| bytes.size_bytes()).sum();
        let end = extents.iter().map(|(offset, bytes)| offset + bytes.size_bytes() as u64).max();
        // A model's buffers have no contents, and do not make a file grow.
        let grows = extents.iter().any(|(_, bytes)| !bytes.is_empty());
        let (requests, write) = (extents.len(), self.machine.write(&self.file, extents, sync));
        let result = self.timed(|traffic| &mut traffic.writes, requests, bytes, write).await;
        if grows && let Some(size_bytes) = self.traffic.lock().sizes_bytes.get_mut(&self.name) {
            *size_bytes = end.unwrap_or(0).max(*size_bytes);
        }
        result.map_err(|error| failure("write", &self.name, &error))
    }

    pub async fn sync(&self) -> Result<()> {
        self.write(Vec::new(), true).await
    }

    async fn timed<T>(
        &self,
        direction: fn(&mut Traffic) -> &mut Transfers,
        requests: usize,
        bytes: usize,
        request: impl Future<Output = T>,
    ) -> T {
        let step = |change: i64| {
            let mut traffic = self.traffic.lock();
            // Modelled tasks each run a little ahead of one another.
            let now_ns = self.machine.now_ns().max(traffic.busy_since_ns);
            (traffic.busy_ns, traffic.busy_since_ns) = (traffic.busy_ns(now_ns), now_ns);
            traffic.queue = traffic.queue.saturating_add_signed(change);
            (traffic, now_ns)
        };
        let started_ns = step(1).1;
        let result = request.await;
        let (mut traffic, now_ns) = step(-1);
        let transfers = direction(&mut traffic);
        transfers.requests += requests as u64;
        transfers.bytes += bytes as u64;
        transfers.ns += now_ns.saturating_sub(started_ns);
        result
    }
}

fn failure(verb: &str, name: &str, error: &io::Error) -> Error {
    let advice = match error.kind() {
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => "Free some space",
        io::ErrorKind::FileTooLarge => "Raise the limit on a file's size (ulimit -f)",
        io::ErrorKind::NotFound => "Put the file back",
        _ => "Check the disk",
    };
    Error::Failure(format!("cannot {verb} {name}: {error}. {advice}, then open the database again"))
}

/// A container, a volume and their traffic.
pub type VolumeTraffic = (&'static str, String, Traffic);

type Volumes = BTreeMap<(&'static str, String), Arc<Mutex<Traffic>>>;

pub struct Disks<M: Machine> {
    pub machine: Arc<M>,
    pub device: Device,
    /// The volumes of ASSO and of DATA. Blocks go to them in turn.
    containers: [Vec<DataSet<M>>; 2],
    pub journal: DataSet<M>,
    pub checkpoints: [DataSet<M>; 2],
    volumes: Mutex<Volumes>,
}

impl<M: Machine> Disks<M> {
    pub fn open(machine: Arc<M>, device: Device, create: bool) -> Result<Self> {
        let mut volumes = Volumes::new();
        let mut open = |container: &'static str, name: &str| {
            open(&machine, &mut volumes, (container, container.into()), name, create)
                .map_err(|error| failure("open", name, &error))
        };
        Ok(Self {
            containers: [vec![open("ASSO", "ASSO")?], vec![open("DATA", "DATA")?]],
            journal: open("JOURNAL", "JOURNAL")?,
            checkpoints: [open("JOURNAL", "CHECKPOINT.1")?, open("JOURNAL", "CHECKPOINT.2")?],
            volumes: Mutex::new(volumes),
            machine,
            device,
        })
    }

    /// A database whose ASSO and DATA have so many volumes and bytes, and no JOURNAL to report on.
    pub fn striped(machine: Arc<M>, device: Device, containers: [(usize, u64); 2]) -> Result<Self> {
        let mut volumes = Volumes::new();
        let mut stripe = |kind, (count, bytes): (usize, u64)| {
            let volume = |number| {
                let name = format!("{kind}{number:03}");
                let set = open(&machine, &mut volumes, (kind, name.clone()), &name, true)
                    .map_err(|error| failure("open", &name, &error))?;
                set.traffic.lock().sizes_bytes.insert(name, bytes / count as u64);
                Ok(set)
            };
            (1..=count).map(volume).collect::<Result<_>>()
        };
        let containers = [stripe("ASSO", containers[0])?, stripe("DATA", containers[1])?];
        Ok(Self { containers, volumes: volumes.into(), ..Self::open(machine, device, true)? })
    }

    /// Opens one of a nucleus's WORK or PLOG data sets, such as WORK03.1.
    pub fn log(
        &self,
        container: &'static str,
        nucleus: usize,
        index: usize,
        create: bool,
    ) -> Result<DataSet<M>> {
        let (volume, name) = log_names(container, nucleus, index);
        open(&self.machine, &mut self.volumes.lock(), (container, volume), &name, create)
            .map_err(|error| failure("open", &name, &error))
    }

    pub fn has_log(&self, container: &str, nucleus: usize, index: usize) -> bool {
        let file = self.machine.open(&log_names(container, nucleus, index).1, false);
        !file.is_err_and(|error| error.kind() == io::ErrorKind::NotFound)
    }

    /// The time, and the traffic of each container and volume. The clock is read while all volumes
    /// are locked, so no volume has counted any time past it.
    pub fn traffic(&self) -> (u64, Vec<VolumeTraffic>) {
        let volumes = self.volumes.lock();
        let locked: Vec<_> = volumes.iter().map(|(key, traffic)| (key, traffic.lock())).collect();
        let now_ns = self.machine.now_ns();
        let copies = locked.iter().map(|((kind, name), it)| (*kind, name.clone(), (**it).clone()));
        (now_ns, copies.collect())
    }

    pub fn volume(&self, block: BlockId) -> &DataSet<M> {
        let (container, volume) = self.place(block);
        &self.containers[container][volume]
    }

    fn place(&self, block: BlockId) -> (usize, usize) {
        let container = block.container() as usize;
        (container, (block.rabn() - 1) as usize % self.containers[container].len())
    }

    /// Where a block lies on its volume.
    pub fn offset(&self, block: BlockId) -> u64 {
        let volumes = self.containers[block.container() as usize].len() as u32;
        u64::from((block.rabn() - 1) / volumes) * self.device.slot_bytes(block) as u64
    }

    pub async fn read_slot(&self, block: BlockId) -> Result<Buffer> {
        self.volume(block).read(self.offset(block), self.device.slot_bytes(block)).await
    }

    /// Makes ASSO and DATA durable.
    pub async fn sync_blocks(&self) -> Result<()> {
        try_join_all(self.containers.iter().flatten().map(DataSet::sync)).await.map(drop)
    }

    /// Writes sorted blocks in place, FMXIO at a time: on each volume, or in all without ASYTVS.
    pub async fn write_blocks<D: Data>(
        &self,
        data: &D,
        blocks: &mut [(BlockId, D::Image)],
        config: FlushConfig,
    ) -> Result<()> {
        if config.asytvs {
            blocks.sort_by_cached_key(|(block, _)| self.place(*block));
        }
        let lanes = config.fmxio.max(1) as usize;
        let queues = blocks.chunk_by(|a, b| !config.asytvs || self.place(a.0) == self.place(b.0));
        let writers = queues.map(async |queue| {
            let size = queue.len().div_ceil(lanes).min(BATCH_BLOCKS);
            let batches = RefCell::new(queue.chunks(size));
            let next = || batches.borrow_mut().next();
            let lane = async |_| {
                while let Some(batch) = next() {
                    self.write_batch(data, batch).await?;
                }
                Ok::<_, Error>(())
            };
            try_join_all((0..lanes.min(queue.len())).map(lane)).await
        });
        try_join_all(writers).await.map(drop)
    }

    /// Neighbouring blocks go in one request.
    async fn write_batch<D: Data>(&self, data: &D, blocks: &[(BlockId, D::Image)]) -> Result<()> {
        for blocks in blocks.chunk_by(|a, b| self.place(a.0) == self.place(b.0)) {
            let extent = |run: &[(BlockId, _)]| (self.offset(run[0].0), pack(data, run, drop));
            let extents = blocks.chunk_by(|a, b| b.0.follows(a.0)).map(extent).collect();
            self.volume(blocks[0].0).write(extents, false).await?;
        }
        Ok(())
    }
}

/// A log's volume, and its file.
fn log_names(container: &str, nucleus: usize, index: usize) -> (String, String) {
    let volume = format!("{container}{:02}", nucleus + 1);
    let name = format!("{volume}.{}", index + 1);
    (volume, name)
}

fn open<M: Machine>(
    machine: &Arc<M>,
    volumes: &mut Volumes,
    volume: (&'static str, String),
    name: &str,
    create: bool,
) -> io::Result<DataSet<M>> {
    let file = machine.open(name, create)?;
    let traffic = Arc::clone(volumes.entry(volume).or_default());
    traffic.lock().sizes_bytes.insert(name.into(), machine.size_bytes(&file));
    Ok(DataSet { name: name.into(), file, machine: Arc::clone(machine), traffic })
}

/// Encodes blocks into one slot after another, reporting each one's checksum.
pub fn pack<D: Data>(
    data: &D,
    blocks: &[(BlockId, D::Image)],
    mut packed: impl FnMut((BlockId, u64)),
) -> Buffer {
    let device = data.device();
    let size_bytes = blocks.iter().map(|(block, _)| device.slot_bytes(*block)).sum();
    if !D::HAS_BYTES {
        return Buffer::size_only(size_bytes);
    }
    let mut buffer = Buffer::new(size_bytes);
    let mut rest = &mut buffer[..];
    for (block, image) in blocks {
        let slot =
            rest.split_off_mut(..device.slot_bytes(*block)).expect("there is a slot for each");
        packed((*block, data.encode(*block, image, slot)));
    }
    buffer
}

pub fn damaged(block: BlockId) -> Error {
    Error::Failure(format!(
        "{block} is damaged: its checksum is wrong. `nucmon verify` lists all damage; restore the \
         database from a copy"
    ))
}
