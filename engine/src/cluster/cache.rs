//! The shared cache: a directory of which nucleus has which block, and data elements that keep
//! changed blocks until a flush has cast them out.
//!
//! With CLUSTER=NO the same structure keeps the changed blocks, in room taken from the pool.

use std::collections::VecDeque;
use std::collections::hash_map::Entry::Occupied;

use rustc_hash::FxHashMap;

use crate::block::{BlockId, Device};
use crate::config::{Config, MAX_NUCLEI};
use crate::metrics::Gauge;

/// How many busy entries a reclaim examines before it gives up and leaves the directory oversize.
const RECLAIM_TRIES: usize = 32;
/// How many unchanged blocks each try examines first, looking for one that is in no pool.
const SPARE_TRIES: usize = 8;

struct DirectoryEntry<I> {
    /// A bit for each nucleus with a valid copy in its pool.
    holders: u32,
    /// Commands under way that fetched the block. Reclaiming it could starve them.
    pins: u16,
    image: Option<I>,
    /// Changed since the last flush began.
    due: bool,
    /// Being written by the present flush.
    casting_out: bool,
    /// Used since replacement last looked at it.
    referenced: bool,
    /// It has a place in `unchanged`.
    listed: bool,
}

impl<I> DirectoryEntry<I> {
    const EMPTY: Self = Self {
        holders: 0,
        pins: 0,
        image: None,
        due: false,
        casting_out: false,
        referenced: false,
        listed: false,
    };

    fn is_changed(&self) -> bool {
        self.due || self.casting_out
    }

    fn has_purpose(&self) -> bool {
        self.holders != 0 || self.pins != 0 || self.image.is_some()
    }
}

pub struct Cache<I> {
    device: Device,
    keep_unchanged: bool,
    element_bytes: u64,
    pub flush_scale: u64,
    directory: FxHashMap<BlockId, DirectoryEntry<I>>,
    /// The entries that this round of reclaiming has yet to look at.
    round: Vec<BlockId>,
    /// The entries whose image may be dropped, in CLOCK order, and some that have changed since.
    unchanged: VecDeque<BlockId>,
    due: Vec<BlockId>,
    casting_out: usize,
    /// For each nucleus, the copies that it must drop before it next looks at its pool.
    invalid: [Vec<BlockId>; MAX_NUCLEI],
    /// A bit for each nucleus that has not been told of an addition to its list.
    unannounced: u32,
    pub entries: Gauge,
    pub data_bytes: Gauge,
    pub due_bytes: u64,
    /// What is due and what is being cast out. A block that is both needs room twice.
    pub changed_bytes: Gauge,
    pub blocks_changed: u64,
    pub reclaims: u64,
}

impl<I: Clone> Cache<I> {
    pub fn new(device: Device) -> Self {
        Self {
            device,
            keep_unchanged: false,
            element_bytes: 1,
            flush_scale: 1,
            directory: FxHashMap::default(),
            round: Vec::new(),
            unchanged: VecDeque::new(),
            due: Vec::new(),
            casting_out: 0,
            invalid: Default::default(),
            unannounced: 0,
            entries: Gauge::default(),
            data_bytes: Gauge::default(),
            due_bytes: 0,
            changed_bytes: Gauge::default(),
            blocks_changed: 0,
            reclaims: 0,
        }
    }

    pub fn configure(&mut self, config: &Config) {
        let (entries, data_bytes) = match config.cluster {
            Some(cluster) => {
                (cluster.entries as u64, cluster.elements as u64 * config.element_bytes)
            }
            None => (u64::MAX, config.nuclei[0].lbp_bytes / 2),
        };
        self.entries.resize(entries.max(1));
        self.data_bytes.resize(data_bytes.max(config.element_bytes) * config.flush_scale);
        self.changed_bytes.resize(self.data_bytes.size());
        (self.element_bytes, self.flush_scale) = (config.element_bytes, config.flush_scale);
        self.keep_unchanged = config.cluster.is_some_and(|cluster| cluster.keep_unchanged);
        while !self.keep_unchanged && self.drop_an_image() {}
        self.make_room(2 * self.directory.len());
    }

    /// Registers and pins a nucleus's copy of a block, and returns the block if it is here.
    pub fn fetch(&mut self, nucleus: usize, block: BlockId) -> Option<I> {
        let entry = self.entry(block);
        entry.holders |= 1 << nucleus;
        entry.pins += 1;
        entry.referenced = entry.image.is_some() || entry.holders != 1 << nucleus;
        let image = entry.image.clone();
        self.make_room(RECLAIM_TRIES);
        image
    }

    /// Keeps a block that a nucleus has read from disk, and whose registration still holds.
    /// Returns whether it did.
    pub fn offer(&mut self, block: BlockId, image: &I) -> bool {
        if !self.keep_unchanged || self.entry(block).image.is_some() {
            return false;
        }
        let used_bytes = self.make_data_room(self.room_bytes(block));
        let fits = used_bytes <= self.data_bytes.size();
        if fits {
            self.data_bytes.set(used_bytes);
            self.entry(block).image = Some(image.clone());
            self.list(block);
        }
        fits
    }

    pub fn unpin(&mut self, block: BlockId) {
        self.update(block, |entry| entry.pins -= 1);
    }

    pub fn deregister(&mut self, nucleus: usize, block: BlockId) {
        self.update(block, |entry| entry.holders &= !(1 << nucleus));
    }

    /// Deregisters everything of a nucleus that has ended.
    pub fn disconnect(&mut self, nucleus: usize) {
        let blocks: Vec<_> = self.directory.keys().copied().collect();
        blocks.into_iter().for_each(|block| self.deregister(nucleus, block));
        self.invalid[nucleus].clear();
    }

    /// Whether these blocks can be written. Only changed blocks cannot be reclaimed, so the
    /// structure is full when they fill its data elements or its directory.
    pub fn has_room(&self, blocks: &[(BlockId, I)]) -> bool {
        let fits = |entries: usize, bytes: u64| {
            self.changed_bytes.used() + bytes <= self.data_bytes.size()
                && (self.due.len() + self.casting_out + entries) as u64 / self.flush_scale
                    <= self.entries.size()
        };
        let need =
            |(entries, bytes), &(block, _): &_| (entries + 1, bytes + self.room_bytes(block));
        let is_new = |(block, _): &&_| !self.directory.get(block).is_some_and(|entry| entry.due);
        let (all, all_bytes) = blocks.iter().fold((0, 0), need);
        // An update larger than the whole structure goes through when it has it to itself.
        self.changed_bytes.used() == 0 || fits(all, all_bytes) || {
            let (new, new_bytes) = blocks.iter().filter(is_new).fold((0, 0), need);
            fits(new, new_bytes)
        }
    }

    /// False only while a flush is under way and has yet to free room for a block.
    pub fn may_have_room(&self) -> bool {
        let wanted_bytes = self.changed_bytes.used() + self.room_bytes(BlockId::data(1));
        self.casting_out == 0 || wanted_bytes <= self.data_bytes.size()
    }

    /// Takes a changed block, and invalidates every other nucleus's copy. Returns the old image.
    pub fn write(&mut self, nucleus: usize, block: BlockId, image: I) -> Option<I> {
        let entry = self.entry(block);
        let others = std::mem::replace(&mut entry.holders, 1 << nucleus) & !(1 << nucleus);
        let was_unchanged = entry.image.is_some() && !entry.is_changed();
        let old = entry.image.replace(image);
        if !std::mem::replace(&mut entry.due, true) {
            let room_bytes = self.room_bytes(block);
            self.due.push(block);
            self.due_bytes += room_bytes;
            self.changed_bytes.take(room_bytes);
            self.blocks_changed += 1;
            if !was_unchanged {
                let used_bytes = self.make_data_room(room_bytes);
                self.data_bytes.set(used_bytes);
            }
        }
        self.invalidate(block, others);
        old
    }

    /// Hands every due block to a flush.
    pub fn begin_cast_out(&mut self) -> Vec<(BlockId, I)> {
        self.casting_out = self.due.len();
        self.due_bytes = 0;
        let take = |block| {
            let entry = self.directory.get_mut(&block).expect("a changed block has an entry");
            (entry.due, entry.casting_out) = (false, true);
            (block, entry.image.clone().expect("a changed block has an image"))
        };
        self.due.drain(..).map(take).collect()
    }

    /// Frees the room of a block that the flush has written.
    pub fn end_cast_out(&mut self, block: BlockId) {
        let (room_bytes, keep) = (self.room_bytes(block), self.keep_unchanged);
        self.casting_out -= 1;
        self.changed_bytes.give(room_bytes);
        let mut kept = false;
        self.update(block, |entry| {
            entry.casting_out = false;
            kept = keep && !entry.due;
            entry.image.take_if(|_| !keep && !entry.due);
        });
        if kept {
            self.list(block);
        } else {
            self.data_bytes.give(room_bytes);
        }
    }

    pub fn invalidations(&mut self, nucleus: usize) -> impl Iterator<Item = BlockId> {
        self.unannounced &= !(1 << nucleus);
        self.invalid[nucleus].drain(..)
    }

    /// The nuclei that have new invalidations.
    pub fn announcements(&mut self) -> impl Iterator<Item = usize> + use<I> {
        bits(std::mem::take(&mut self.unannounced))
    }

    /// Brings the directory and the data back within their sizes, as far as it can.
    #[inline]
    fn make_room(&mut self, mut tries: usize) {
        while self.directory.len() as u64 > self.entries.size() && tries > 0 {
            if !self.reclaim_entry() {
                tries -= 1;
            }
        }
        self.entries.set(self.directory.len() as u64);
        if self.data_bytes.used() > self.data_bytes.size() {
            self.make_data_room(0);
        }
    }

    pub fn tidy(&mut self) {
        self.make_room(RECLAIM_TRIES);
    }

    fn room_bytes(&self, block: BlockId) -> u64 {
        (self.device.block_bytes(block) as u64).next_multiple_of(self.element_bytes)
    }

    /// Returns the data in use once `more_bytes` have been added.
    fn make_data_room(&mut self, more_bytes: u64) -> u64 {
        while self.data_bytes.used() + more_bytes > self.data_bytes.size() && self.drop_an_image() {
        }
        self.data_bytes.used() + more_bytes
    }

    fn list(&mut self, block: BlockId) {
        if !std::mem::replace(&mut self.entry(block).listed, true) {
            self.unchanged.push_back(block);
        }
    }

    /// False if every image is of a changed block.
    fn drop_an_image(&mut self) -> bool {
        while !self.unchanged.is_empty() {
            if self.try_to_drop_image(|_| true) {
                return true;
            }
        }
        false
    }

    /// Moves the clock on by one, and drops that image if it is idle and `may_go`.
    fn try_to_drop_image(&mut self, may_go: impl Fn(&DirectoryEntry<I>) -> bool) -> bool {
        let Some(block) = self.unchanged.pop_front() else { return false };
        let (mut dropped, mut stays) = (false, false);
        self.update(block, |entry| {
            if entry.listed && entry.image.is_some() && !entry.is_changed() {
                stays = std::mem::take(&mut entry.referenced) || !may_go(entry);
                dropped = entry.image.take_if(|_| !stays).is_some();
            }
            entry.listed = stays;
        });
        self.unchanged.extend(stays.then_some(block));
        self.data_bytes.give(if dropped { self.room_bytes(block) } else { 0 });
        dropped
    }

    /// Tries to free an entry, by preference one that no pool depends on.
    fn reclaim_entry(&mut self) -> bool {
        let is_spare = |entry: &DirectoryEntry<I>| entry.holders == 0 && entry.pins == 0;
        if (0..SPARE_TRIES).any(|_| self.try_to_drop_image(is_spare)) {
            return true;
        }
        if self.round.is_empty() {
            self.round.extend(self.directory.keys());
        }
        let Some(block) = self.round.pop() else { return false };
        let Occupied(mut place) = self.directory.entry(block) else { return false };
        let entry = place.get_mut();
        if entry.is_changed() || entry.pins > 0 || std::mem::take(&mut entry.referenced) {
            return false;
        }
        let DirectoryEntry { holders, image, .. } = place.remove();
        self.data_bytes.give(image.map_or(0, |_| self.room_bytes(block)));
        self.reclaims += u64::from(holders != 0);
        self.invalidate(block, holders);
        true
    }

    fn invalidate(&mut self, block: BlockId, holders: u32) {
        bits(holders).for_each(|nucleus| self.invalid[nucleus].push(block));
        self.unannounced |= holders;
    }

    #[inline]
    fn entry(&mut self, block: BlockId) -> &mut DirectoryEntry<I> {
        self.directory.entry(block).or_insert(DirectoryEntry::EMPTY)
    }

    /// Changes an entry if there is one, and frees it if that leaves it with no purpose.
    #[inline]
    fn update(&mut self, block: BlockId, change: impl FnOnce(&mut DirectoryEntry<I>)) {
        let Occupied(mut place) = self.directory.entry(block) else { return };
        change(place.get_mut());
        if !place.get().has_purpose() {
            place.remove();
            self.entries.set(self.directory.len() as u64);
        }
    }
}

fn bits(mut mask: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        bit
    })
}
