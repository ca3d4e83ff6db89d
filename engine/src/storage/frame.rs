//! Frames: runs of sectors that are written together, with a checksum that reveals a torn write.

use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::block::SECTOR_BYTES;
use crate::data::Data;
use crate::machine::Buffer;

/// A checksum of the rest, the epoch, and the length of the payload.
const HEADER_BYTES: usize = 24;

pub struct Frame<'a> {
    pub epoch: u64,
    pub payload: &'a [u8],
}

impl<'a> Frame<'a> {
    /// A frame is valid only at the offset that it was made for, so bytes inside a user's record
    /// cannot pass for one.
    pub fn encode(&self, offset: u64) -> Buffer {
        let mut buffer = Buffer::new(HEADER_BYTES + self.payload.len());
        buffer[8..16].copy_from_slice(&self.epoch.to_le_bytes());
        buffer[16..24].copy_from_slice(&(self.payload.len() as u64).to_le_bytes());
        buffer[HEADER_BYTES..][..self.payload.len()].copy_from_slice(self.payload);
        let checksum = xxh3_64_with_seed(&buffer[8..], offset);
        buffer[..8].copy_from_slice(&checksum.to_le_bytes());
        buffer
    }

    /// Encodes the frame for a log. For a model it returns a buffer that has only the size.
    pub fn for_log<D: Data>(&self, offset: u64) -> Buffer {
        let size_bytes = (HEADER_BYTES + self.payload.len()).next_multiple_of(SECTOR_BYTES);
        if D::HAS_BYTES { self.encode(offset) } else { Buffer::size_only(size_bytes) }
    }

    /// The epoch that the bytes claim, unchecked.
    pub fn claimed_epoch(bytes: &[u8]) -> Option<u64> {
        word(bytes, 8)
    }

    /// The frame at an offset of a file's contents, and the offset after it.
    pub fn decode(file: &'a [u8], offset: usize) -> Option<(Self, usize)> {
        let bytes = file.get(offset..)?;
        let length = usize::try_from(word(bytes, 16)?).ok()?;
        let end = length.checked_add(HEADER_BYTES)?;
        let bytes = bytes.get(..end.checked_next_multiple_of(SECTOR_BYTES)?)?;
        let frame = Self { epoch: word(bytes, 8)?, payload: &bytes[HEADER_BYTES..end] };
        (word(bytes, 0)? == xxh3_64_with_seed(&bytes[8..], offset as u64))
            .then_some((frame, offset + bytes.len()))
    }
}

fn word(bytes: &[u8], offset: usize) -> Option<u64> {
    Some(u64::from_le_bytes(*bytes.get(offset..)?.first_chunk()?))
}
