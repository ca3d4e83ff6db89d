//! Memory aligned for direct I/O.

use std::ops::{Deref, DerefMut};

use crate::block::SECTOR_BYTES;

/// Whole sectors of zeroed bytes that start on a sector boundary.
pub struct Buffer {
    memory: Vec<u8>,
    start: usize,
    size_bytes: usize,
}

impl Buffer {
    pub fn new(least_bytes: usize) -> Self {
        let length = least_bytes.next_multiple_of(SECTOR_BYTES);
        let mut memory = vec![0; length + SECTOR_BYTES];
        let start = memory.as_ptr().addr().wrapping_neg() % SECTOR_BYTES;
        memory.truncate(start + length);
        Self { memory, start, size_bytes: length }
    }

    /// A buffer with a size and no contents, for a modelled machine, which only times its
    /// transfers.
    pub fn size_only(size_bytes: usize) -> Self {
        Self { memory: Vec::new(), start: 0, size_bytes }
    }

    pub fn size_bytes(&self) -> usize {
        self.size_bytes
    }
}

impl Deref for Buffer {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.memory[self.start..]
    }
}

impl DerefMut for Buffer {
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut self.memory[self.start..]
    }
}
