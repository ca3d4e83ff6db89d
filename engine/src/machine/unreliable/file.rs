//! A file on a modelled disk, which promises no more than a real one: what has been synced stays,
//! and of the rest a power cut keeps any sectors, in any combination.

use fastrand::Rng;

/// What a disk writes atomically. The engine's own sectors are eight of these, so they can tear.
const ATOMIC_BYTES: usize = 512;

#[derive(Clone, Default)]
pub struct SimulatedFile {
    /// What a read sees.
    current: Vec<u8>,
    durable: Vec<u8>,
    /// The writes since, oldest first, and how many came before those.
    volatile: Vec<(usize, Vec<u8>)>,
    synced_writes: usize,
}

impl SimulatedFile {
    pub fn size_bytes(&self) -> u64 {
        self.current.len() as u64
    }

    pub fn read(&self, offset: u64, out: &mut [u8]) {
        let stored = self.current.get(offset as usize..).unwrap_or_default();
        let length = stored.len().min(out.len());
        out[..length].copy_from_slice(&stored[..length]);
    }

    pub fn write(&mut self, offset: u64, bytes: &[u8]) {
        put(&mut self.current, offset as usize, bytes);
        self.volatile.push((offset as usize, bytes.to_vec()));
    }

    /// How many writes there have been. A sync covers those made before it began.
    pub fn writes(&self) -> usize {
        self.synced_writes + self.volatile.len()
    }

    pub fn sync(&mut self, writes: usize) {
        let count = writes.saturating_sub(self.synced_writes);
        for (offset, bytes) in self.volatile.drain(..count) {
            put(&mut self.durable, offset, &bytes);
        }
        self.synced_writes += count;
    }

    pub fn cut_power(&mut self, rng: &mut Rng) {
        for (offset, bytes) in self.volatile.drain(..) {
            let survival = [0.0, 0.5, 0.95, 1.0][rng.usize(..4)];
            for (index, sector) in bytes.chunks(ATOMIC_BYTES).enumerate() {
                if rng.f64() < survival {
                    put(&mut self.durable, offset + index * ATOMIC_BYTES, sector);
                }
            }
        }
        self.current.clone_from(&self.durable);
    }
}

fn put(file: &mut Vec<u8>, offset: usize, bytes: &[u8]) {
    file.resize(file.len().max(offset + bytes.len()), 0);
    file[offset..offset + bytes.len()].copy_from_slice(bytes);
}
