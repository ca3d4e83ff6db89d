//! A file on a modelled disk, which promises no more than a real one: what has been synced stays,
//! and of the rest a power cut keeps any sectors, in any combination.

use std::sync::Arc;

use fastrand::Rng;

use crate::block::SECTOR_BYTES;
use crate::machine::Buffer;

/// What a disk writes atomically. The engine's own sectors are eight of these, so they can tear.
const ATOMIC_BYTES: usize = 512;

#[derive(Clone, Default)]
pub struct SimulatedFile {
    /// What a read sees.
    current: Contents,
    durable: Contents,
    /// The writes since, oldest first, and how many came before those.
    volatile: Vec<(usize, Arc<Buffer>)>,
    synced_writes: usize,
}

impl SimulatedFile {
    pub fn size_bytes(&self) -> u64 {
        self.current.size_bytes as u64
    }

    /// `out` holds zeros, which stay wherever nothing was written.
    pub fn read(&self, offset: u64, out: &mut [u8]) {
        self.current.read(offset as usize, out);
    }

    pub fn write(&mut self, offset: u64, bytes: Buffer) {
        let (offset, bytes) = (offset as usize, Arc::new(bytes));
        self.current.put(offset, &bytes, offset + bytes.len());
        self.volatile.push((offset, bytes));
    }

    /// How many writes there have been. A sync covers those made before it began.
    pub fn writes(&self) -> usize {
        self.synced_writes + self.volatile.len()
    }

    pub fn sync(&mut self, writes: usize) {
        let count = writes.saturating_sub(self.synced_writes);
        for (offset, bytes) in self.volatile.drain(..count) {
            self.durable.put(offset, &bytes, offset + bytes.len());
        }
        self.synced_writes += count;
    }

    pub fn cut_power(&mut self, rng: &mut Rng) {
        for (offset, bytes) in self.volatile.drain(..) {
            let survival = [0.0, 0.5, 0.95, 1.0][rng.usize(..4)];
            let (mut torn, mut end) = (Buffer::new(bytes.len()), 0);
            self.durable.read(offset, &mut torn);
            for start in (0..bytes.len()).step_by(ATOMIC_BYTES).filter(|_| rng.f64() < survival) {
                torn[start..][..ATOMIC_BYTES].copy_from_slice(&bytes[start..][..ATOMIC_BYTES]);
                end = offset + start + ATOMIC_BYTES;
            }
            self.durable.put(offset, &Arc::new(torn), end);
        }
        self.current.clone_from(&self.durable);
    }
}

/// Each sector refers to the buffer that wrote it, so no write, sync or clone copies any bytes.
#[derive(Clone, Default)]
struct Contents {
    /// The buffer, and where the sector starts in it.
    sectors: Vec<Option<(Arc<Buffer>, usize)>>,
    size_bytes: usize,
}

impl Contents {
    fn read(&self, mut offset: usize, mut out: &mut [u8]) {
        while !out.is_empty() {
            let within = offset % SECTOR_BYTES;
            let (part, rest) = out.split_at_mut(out.len().min(SECTOR_BYTES - within));
            if let Some(Some((buffer, start))) = self.sectors.get(offset / SECTOR_BYTES) {
                part.copy_from_slice(&buffer[start + within..][..part.len()]);
            }
            (offset, out) = (offset + part.len(), rest);
        }
    }

    /// Replaces whole sectors, and makes the file reach at least to `end`.
    fn put(&mut self, offset: usize, bytes: &Arc<Buffer>, end: usize) {
        assert!(offset.is_multiple_of(SECTOR_BYTES), "direct I/O would refuse this write");
        let (first, count) = (offset / SECTOR_BYTES, bytes.len() / SECTOR_BYTES);
        self.sectors.resize(self.sectors.len().max(first + count), None);
        for (index, sector) in self.sectors[first..][..count].iter_mut().enumerate() {
            *sector = Some((Arc::clone(bytes), index * SECTOR_BYTES));
        }
        self.size_bytes = self.size_bytes.max(end);
    }
}
