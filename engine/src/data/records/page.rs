//! The bytes of a block, and the header that every kind of block starts with.

use std::sync::Arc;

use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::block::{BlockId, Rabn};
use crate::pool::prefetch;

// Offsets in the header. The first eight bytes are the checksum, which only a slot on disk has.
const ROLE: usize = 8;
const LEVEL: usize = 9;
const COUNT: usize = 10;
const HEAP: usize = 12;
const OWNER: usize = 14;
const LINK: usize = 16;
const LISTED: usize = 20;
pub const HEADER_BYTES: usize = 24;

const CACHE_LINE_BYTES: usize = 64;

/// What a block is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Free = 1,
    Control,
    Converter,
    Index,
    Records,
}

/// A block's contents, shared until someone changes them.
#[derive(Clone)]
pub struct Page(Arc<[u8]>);

impl Page {
    pub fn new(size_bytes: usize, role: Role, owner: u16, level: usize) -> Self {
        let mut page = Self(std::iter::repeat_n(0, size_bytes).collect());
        page.bytes_mut()[ROLE] = role as u8;
        page.set_level(level);
        page.set_u16(OWNER, owner.into());
        page.set_heap(size_bytes);
        page
    }

    /// The checksum covers the slot's padding and the block's name, so it also catches a block
    /// that was written to the wrong place.
    pub fn encode(&self, block: BlockId, slot: &mut [u8]) -> u64 {
        slot[..self.0.len()].copy_from_slice(&self.0);
        let checksum = xxh3_64_with_seed(&slot[ROLE..], block.ordinal());
        slot[..ROLE].copy_from_slice(&checksum.to_le_bytes());
        checksum
    }

    pub fn decode(block: BlockId, slot: &[u8], size_bytes: usize) -> Option<(Self, u64)> {
        let checksum = xxh3_64_with_seed(&slot[ROLE..], block.ordinal());
        (slot[..ROLE] == checksum.to_le_bytes())
            .then(|| (Self(slot[..size_bytes].into()), checksum))
    }

    #[inline]
    pub fn bytes(&self) -> &[u8] {
        &self.0
    }

    #[inline]
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        Arc::make_mut(&mut self.0)
    }

    /// Starts to bring a byte's line of memory into the processor's cache, so that the wait for it
    /// overlaps other work.
    #[inline]
    pub fn prefetch(&self, offset: usize) {
        if cfg!(target_arch = "x86_64") {
            prefetch(self.0.as_ptr().wrapping_add(offset));
        } else {
            std::hint::black_box(self.0.get(offset).copied());
        }
    }

    #[inline(always)]
    pub fn prefetch_range(&self, offset: usize, length: usize) {
        for line in 0..length.div_ceil(CACHE_LINE_BYTES) {
            self.prefetch(offset + line * CACHE_LINE_BYTES);
        }
    }

    #[inline]
    pub fn is(&self, role: Role, owner: u16) -> bool {
        self.0[ROLE] == role as u8 && self.owner() == owner
    }

    /// The file, and for an index the field, that the block belongs to.
    #[inline]
    pub fn owner(&self) -> u16 {
        self.u16(OWNER) as u16
    }

    /// Height in its tree; a leaf is 0.
    #[inline]
    pub fn level(&self) -> usize {
        self.0[LEVEL].into()
    }

    pub fn set_level(&mut self, level: usize) {
        self.bytes_mut()[LEVEL] = level as u8;
    }

    #[inline]
    pub fn count(&self) -> usize {
        self.u16(COUNT)
    }

    pub fn set_count(&mut self, count: usize) {
        self.set_u16(COUNT, count);
    }

    /// Where the bytes that grow down from the end of the block begin.
    pub fn heap(&self) -> usize {
        self.u16(HEAP)
    }

    pub fn set_heap(&mut self, offset: usize) {
        self.set_u16(HEAP, offset);
    }

    /// The next block of a chain, or 0.
    pub fn link(&self) -> Rabn {
        self.u32(LINK)
    }

    pub fn set_link(&mut self, rabn: Rabn) {
        self.set_u32(LINK, rabn);
    }

    /// Whether a DATA block is on its file's chain of blocks with room.
    pub fn listed(&self) -> bool {
        self.0[LISTED] != 0
    }

    pub fn set_listed(&mut self, listed: bool) {
        self.bytes_mut()[LISTED] = listed.into();
    }

    #[inline]
    pub fn u16(&self, offset: usize) -> usize {
        u16::from_le_bytes(self.array(offset)).into()
    }

    #[inline]
    pub fn u32(&self, offset: usize) -> u32 {
        u32::from_le_bytes(self.array(offset))
    }

    #[inline]
    pub fn u64(&self, offset: usize) -> u64 {
        u64::from_le_bytes(self.array(offset))
    }

    pub fn set_u16(&mut self, offset: usize, value: usize) {
        self.put(offset, &(value as u16).to_le_bytes());
    }

    pub fn set_u32(&mut self, offset: usize, value: u32) {
        self.put(offset, &value.to_le_bytes());
    }

    #[inline]
    pub fn put(&mut self, offset: usize, bytes: &[u8]) {
        self.bytes_mut()[offset..offset + bytes.len()].copy_from_slice(bytes);
    }

    #[inline]
    fn array<const N: usize>(&self, offset: usize) -> [u8; N] {
        self.0[offset..offset + N].try_into().expect("the slice has N bytes")
    }
}
