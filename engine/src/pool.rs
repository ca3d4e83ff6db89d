//! The buffer pool (LBP), and the view of it that one attempt at a command gets.
//!
//! A command never waits while it looks at blocks. It runs against a [`View`]; a block that is not
//! there ends the attempt with a [`Miss`], and the command starts again once the block has come.
//! Changes go to private copies in a [`Draft`], so an abandoned attempt leaves no trace.

use std::cell::Cell;
use std::collections::VecDeque;

use crate::block::{BlockId, Device};
use crate::block_table::BlockTable;

/// The attempt needs this block.
#[derive(Debug)]
pub struct Miss(pub BlockId);

/// One step of an attempt.
pub type Step<T> = Result<T, Miss>;

struct Frame<I> {
    /// None while the block is being read, or after it was invalidated.
    image: Option<I>,
    referenced: Cell<bool>,
    pins: u16,
}

/// Block images, replaced in CLOCK order.
pub struct Pool<I> {
    device: Device,
    frames: BlockTable<Frame<I>>,
    /// Every block in `frames`, once.
    clock: VecDeque<BlockId>,
    images: usize,
    bytes: u64,
}

impl<I> Pool<I> {
    pub fn new(device: Device) -> Self {
        Self { device, frames: BlockTable::default(), clock: VecDeque::new(), images: 0, bytes: 0 }
    }

    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    #[inline]
    pub fn get(&self, block: BlockId) -> Option<&I> {
        let frame = self.frames.get(block)?;
        if !frame.referenced.get() {
            frame.referenced.set(true);
        }
        frame.image.as_ref()
    }

    /// Returns the image that this one replaces.
    pub fn put(&mut self, block: BlockId, image: I) -> Option<I> {
        let old = self.frame(block).image.replace(image);
        if old.is_none() {
            self.images += 1;
            self.bytes += self.device.block_bytes(block) as u64;
        }
        old
    }

    pub fn invalidate(&mut self, block: BlockId) -> Option<I> {
        let image = self.frames.get_mut(block)?.image.take()?;
        self.images -= 1;
        self.bytes -= self.device.block_bytes(block) as u64;
        Some(image)
    }

    /// Keeps a block from being replaced, so that a command that fetched it is sure to get on.
    pub fn pin(&mut self, block: BlockId) {
        self.frame(block).pins += 1;
    }

    pub fn unpin(&mut self, block: BlockId) {
        self.frame(block).pins -= 1;
    }

    /// Replaces blocks until the rest fit in `limit_bytes` or are pinned.
    pub fn trim(&mut self, limit_bytes: u64, mut replaced: impl FnMut(BlockId, I)) {
        // Two turns of the clock clear every reference bit.
        for _ in 0..2 * self.clock.len() {
            if self.bytes <= limit_bytes {
                break;
            }
            let Some(block) = self.clock.pop_front() else { break };
            let frame = self.frame(block);
            if frame.pins > 0 || (frame.referenced.take() && frame.image.is_some()) {
                self.clock.push_back(block);
                continue;
            }
            if let Some(image) = self.invalidate(block) {
                replaced(block, image);
            }
            self.frames.remove(block);
        }
        if self.clock.len() > 2 * self.images + 4096 {
            self.clock.retain(|&block| {
                let wanted =
                    self.frames.get(block).is_some_and(|it| it.image.is_some() || it.pins > 0);
                if !wanted {
                    self.frames.remove(block);
                }
                wanted
            });
        }
    }

    fn frame(&mut self, block: BlockId) -> &mut Frame<I> {
        self.frames.get_or_insert_with(block, || {
            self.clock.push_back(block);
            Frame { image: None, referenced: Cell::new(false), pins: 0 }
        })
    }
}

/// What an attempt read, and what it would change.
pub struct Draft<I> {
    pub read: Vec<BlockId>,
    /// Further reads, of blocks that are taken never to leave the pool.
    pub resident_reads: u64,
    pub changed: Vec<(BlockId, I)>,
}

impl<I> Default for Draft<I> {
    fn default() -> Self {
        Self { read: Vec::new(), resident_reads: 0, changed: Vec::new() }
    }
}

/// The blocks as one attempt sees them: the pool, under its own changes.
pub struct View<'a, I> {
    pool: &'a Pool<I>,
    draft: &'a mut Draft<I>,
}

impl<'a, I: Clone> View<'a, I> {
    #[inline]
    pub fn new(pool: &'a Pool<I>, draft: &'a mut Draft<I>) -> Self {
        draft.read.clear();
        draft.resident_reads = 0;
        draft.changed.clear();
        Self { pool, draft }
    }

    #[inline(always)]
    pub fn read(&mut self, block: BlockId) -> Step<&I> {
        if let Some(index) = self.position(block) {
            return Ok(&self.draft.changed[index].1);
        }
        let image = self.pool.get(block).ok_or(Miss(block))?;
        if self.draft.read.last() != Some(&block) {
            self.draft.read.push(block);
        }
        Ok(image)
    }

    #[inline]
    pub fn read_resident(&mut self, blocks: u64) {
        self.draft.resident_reads += blocks;
    }

    pub fn change(&mut self, block: BlockId) -> Step<&mut I> {
        if let Some(index) = self.position(block) {
            return Ok(&mut self.draft.changed[index].1);
        }
        let image = self.pool.get(block).ok_or(Miss(block))?.clone();
        if !self.draft.read.contains(&block) {
            self.draft.read.push(block);
        }
        Ok(self.create(block, image))
    }

    /// Gives a block new contents, whatever it held.
    pub fn create(&mut self, block: BlockId, image: I) -> &mut I {
        self.draft.changed.retain(|(other, _)| *other != block);
        self.draft.changed.push((block, image));
        let last = self.draft.changed.len() - 1;
        &mut self.draft.changed[last].1
    }

    #[inline]
    fn position(&self, block: BlockId) -> Option<usize> {
        self.draft.changed.iter().position(|(other, _)| *other == block)
    }
}
