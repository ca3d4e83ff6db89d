//! DATA blocks: records in numbered slots, and each file's chain of blocks with room.

use super::page::{HEADER_BYTES, Page, Role};
use super::space;
use crate::block::{BlockId, Rabn};
use crate::data::{Isn, Record};
use crate::pool::{Step, View};

/// A slot holds its record's offset, which is 0 if it is free, and its length.
const SLOT_BYTES: usize = 4;
const ISN_BYTES: usize = 8;
/// How many full blocks one insert takes off the chain before it gives up and adds a block.
const TRIES: usize = 3;
/// The processor finds the rest of a longer record for itself.
const MOST_PREFETCHED_BYTES: usize = 256;

/// Where a record is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Address {
    pub rabn: Rabn,
    pub slot: usize,
    /// Where in the block it was put. It may have moved since, so this is only good for a guess.
    pub offset: usize,
}

impl Address {
    /// Of a whole block, such as a child in a tree.
    pub const fn of(rabn: Rabn) -> Self {
        Self { rabn, slot: 0, offset: 0 }
    }

    #[inline]
    pub fn pack(self) -> u64 {
        u64::from(self.rabn) | (self.slot as u64) << 32 | (self.offset as u64) << 48
    }

    #[inline]
    pub fn unpack(word: u64) -> Self {
        Self {
            rabn: word as Rabn,
            slot: usize::from((word >> 32) as u16),
            offset: (word >> 48) as usize,
        }
    }

    #[inline]
    pub fn block(self) -> BlockId {
        BlockId::data(self.rabn)
    }
}

pub fn record_limit_bytes(data_bytes: usize) -> usize {
    data_bytes - HEADER_BYTES - SLOT_BYTES - ISN_BYTES
}

/// The ISN and the bytes of the record in a slot.
#[inline(always)]
pub fn record(page: &Page, slot: usize) -> Option<(Isn, &[u8])> {
    let (offset, length) = if slot < page.count() { extent(page, slot) } else { (0, 0) };
    (offset != 0).then(|| (page.u64(offset), &page.bytes()[offset + ISN_BYTES..offset + length]))
}

/// Prefetches all at once what [`load`] reads in turn: the header, the slot and the record's start.
#[inline(always)]
pub fn prefetch(page: &Page, at: Address) {
    for offset in [0, HEADER_BYTES + at.slot * SLOT_BYTES, at.offset, at.offset + 64] {
        page.prefetch(offset);
    }
}

/// Prefetches the record in a slot, from where it really is.
#[inline(always)]
pub fn prefetch_slot(page: &Page, slot: usize) {
    let (offset, length) = extent(page, slot);
    // Five points that span it, whatever its length, need no branch.
    for quarters in 0..=4 {
        page.prefetch(offset + length.min(MOST_PREFETCHED_BYTES) * quarters / 4);
    }
}

/// Copies the record at an address into `record`, if it is the one with this ISN.
#[inline(always)]
pub fn load(view: &mut View<Page>, at: Address, isn: Isn, record: &mut Record) -> Step<bool> {
    let page = view.read(at.block())?;
    prefetch(page, at);
    let stored = self::record(page, at.slot).filter(|&(stored, _)| stored == isn);
    Ok(stored.map(|(_, bytes)| record.load(bytes)).is_some())
}

/// The DATA blocks of one file.
pub struct DataBlocks {
    /// The file control block, whose link heads the chain.
    pub control: BlockId,
    pub owner: u16,
    pub data_bytes: usize,
}

impl DataBlocks {
    pub fn insert(&self, view: &mut View<Page>, isn: Isn, bytes: &[u8]) -> Step<Address> {
        let rabn = self.block_with_room(view, bytes)?;
        let page = view.change(BlockId::data(rabn))?;
        let slot =
            (0..page.count()).find(|&slot| extent(page, slot).0 == 0).unwrap_or(page.count());
        page.set_count(page.count().max(slot + 1));
        fill(page, slot, isn, bytes);
        Ok(Address { rabn, slot, offset: page.heap() })
    }

    /// Rewrites a record, and moves it to another block if it has outgrown its own.
    pub fn update(
        &self,
        view: &mut View<Page>,
        at: Address,
        isn: Isn,
        bytes: &[u8],
    ) -> Step<Address> {
        let page = view.change(at.block())?;
        let (offset, length) = extent(page, at.slot);
        if ISN_BYTES + bytes.len() == length {
            page.put(offset + ISN_BYTES, bytes);
        } else if ISN_BYTES + bytes.len() <= length + room(page) {
            vacate(page, at.slot);
            fill(page, at.slot, isn, bytes);
            self.offer(view, at.rabn)?;
        } else {
            self.delete(view, at)?;
            return self.insert(view, isn, bytes);
        }
        Ok(at)
    }

    pub fn delete(&self, view: &mut View<Page>, at: Address) -> Step<()> {
        let page = view.change(at.block())?;
        vacate(page, at.slot);
        let used = (0..page.count()).rfind(|&slot| extent(page, slot).0 != 0);
        page.set_count(used.map_or(0, |slot| slot + 1));
        self.offer(view, at.rabn)
    }

    fn block_with_room(&self, view: &mut View<Page>, bytes: &[u8]) -> Step<Rabn> {
        for _ in 0..TRIES {
            let first = view.read(self.control)?.link();
            if first == 0 {
                break;
            }
            if room(view.read(BlockId::data(first))?) >= SLOT_BYTES + ISN_BYTES + bytes.len() {
                return Ok(first);
            }
            let full = view.change(BlockId::data(first))?;
            full.set_listed(false);
            let next = full.link();
            view.change(self.control)?.set_link(next);
        }
        let rabn = space::add_data(view, Page::new(self.data_bytes, Role::Records, self.owner, 0))?;
        self.offer(view, rabn)?;
        Ok(rabn)
    }

    /// Puts a block on the chain once a third of it is free.
    fn offer(&self, view: &mut View<Page>, rabn: Rabn) -> Step<()> {
        let page = view.read(BlockId::data(rabn))?;
        if page.listed() || room(page) < self.data_bytes / 3 {
            return Ok(());
        }
        let control = view.change(self.control)?;
        let next = control.link();
        control.set_link(rabn);
        let page = view.change(BlockId::data(rabn))?;
        page.set_listed(true);
        page.set_link(next);
        Ok(())
    }
}

#[inline]
fn extent(page: &Page, slot: usize) -> (usize, usize) {
    let at = HEADER_BYTES + slot * SLOT_BYTES;
    (page.u16(at), page.u16(at + 2))
}

fn set_extent(page: &mut Page, slot: usize, offset: usize, length: usize) {
    page.set_u32(HEADER_BYTES + slot * SLOT_BYTES, (length << 16 | offset) as u32);
}

fn room(page: &Page) -> usize {
    page.heap() - HEADER_BYTES - page.count() * SLOT_BYTES
}

fn fill(page: &mut Page, slot: usize, isn: Isn, bytes: &[u8]) {
    let length = ISN_BYTES + bytes.len();
    let offset = page.heap() - length;
    page.put(offset, &isn.to_le_bytes());
    page.put(offset + ISN_BYTES, bytes);
    page.set_heap(offset);
    set_extent(page, slot, offset, length);
}

/// Frees a slot and closes the gap, so that a block's room is always in one piece.
fn vacate(page: &mut Page, slot: usize) {
    let (gap, length) = extent(page, slot);
    let (heap, count) = (page.heap(), page.count());
    set_extent(page, slot, 0, 0);
    page.set_heap(heap + length);
    let bytes = page.bytes_mut();
    bytes.copy_within(heap..gap, heap + length);
    for slot in bytes[HEADER_BYTES..][..count * SLOT_BYTES].chunks_exact_mut(SLOT_BYTES) {
        let offset = usize::from(u16::from_le_bytes([slot[0], slot[1]]));
        if offset != 0 && offset < gap {
            slot[..2].copy_from_slice(&((offset + length) as u16).to_le_bytes());
        }
    }
}
