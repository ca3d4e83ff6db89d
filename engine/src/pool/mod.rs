//! The buffer pool (LBP), and the view of it that one attempt at a command gets.
//!
//! A command never waits while it looks at blocks. It runs against a [`View`]; a block that is not
//! there ends the attempt with a [`Miss`], and the command starts again once the block has come.
//! Changes go to private copies in a [`Draft`], so an abandoned attempt leaves no trace.

mod block_table;
mod prefetch;

use std::cell::Cell;
use std::collections::VecDeque;

use crate::block::{BlockId, Device};
use block_table::BlockTable;

pub use prefetch::prefetch;

/// The attempt needs this block.
#[derive(Debug)]
pub struct Miss(pub BlockId);

/// One step of an attempt.
pub type Step<T> = Result<T, Miss>;

struct BufferFrame<I> {
    /// None while the block is being read, or after it was invalidated.
    image: Option<I>,
    referenced: Cell<bool>,
    pins: u16,
    /// The clock hand passed it while it was pinned. It rejoins the clock when it is unpinned.
    set_aside: bool,
}

/// Block images, replaced in CLOCK order.
pub struct Pool<I> {
    device: Device,
    frames: BlockTable<BufferFrame<I>>,
    /// Every block in `frames` that is not set aside, once.
    clock: VecDeque<BlockId>,
    images: usize,
    bytes: u64,
}

impl<I> Pool<I> {
    pub fn new(device: Device) -> Self {
        // Only a model has empty images, and its blocks are scattered over a huge database.
        let frames = BlockTable::new(size_of::<I>() == 0);
        Self { device, frames, clock: VecDeque::new(), images: 0, bytes: 0 }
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

    /// The same for prefetching, which does not count as a use.
    #[inline]
    pub fn peek(&self, block: BlockId) -> Option<&I> {
        self.frames.get(block)?.image.as_ref()
    }

    /// Prefetches what it takes to find a block.
    #[inline]
    pub fn prefetch_frame(&self, block: BlockId) {
        self.frames.prefetch(block);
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

    /// Keeps a block from being replaced, so that the command that fetched it finds it on its next
    /// attempt.
    pub fn pin(&mut self, block: BlockId) {
        self.frame(block).pins += 1;
    }

    pub fn unpin(&mut self, block: BlockId) {
        let frame = self.frame(block);
        frame.pins -= 1;
        if frame.pins == 0 && std::mem::take(&mut frame.set_aside) {
            self.clock.push_back(block);
        }
    }

    /// Replaces blocks until the rest fit in `limit_bytes` or are pinned.
    pub fn trim(&mut self, limit_bytes: u64, mut replaced: impl FnMut(BlockId, I)) {
        while self.bytes > limit_bytes
            && let Some(block) = self.clock.pop_front()
        {
            let frame = self.frame(block);
            if frame.pins > 0 {
                frame.set_aside = true;
            } else if frame.referenced.take() && frame.image.is_some() {
                self.clock.push_back(block);
            } else if let Some(image) = self.frames.remove(block).and_then(|frame| frame.image) {
                self.images -= 1;
                self.bytes -= self.device.block_bytes(block) as u64;
                replaced(block, image);
            }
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

    #[inline]
    fn frame(&mut self, block: BlockId) -> &mut BufferFrame<I> {
        self.frames.get_or_insert_with(block, || {
            self.clock.push_back(block);
            BufferFrame { image: None, referenced: Cell::new(false), pins: 0, set_aside: false }
        })
    }
}

/// What an attempt read, and what it would change.
pub struct Draft<I> {
    pub read: Vec<BlockId>,
    /// Logical reads that are not in `read`: of blocks that the model assumes are always in the
    /// pool, and of those that were read ahead of the command.
    pub resident_reads: u64,
    pub changed: Vec<(BlockId, I)>,
}

impl<I> Default for Draft<I> {
    fn default() -> Self {
        Self { read: Vec::new(), resident_reads: 0, changed: Vec::new() }
    }
}

/// The blocks as one attempt sees them: its own changed copies first, then the pool.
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
    pub fn pool(&self) -> &'a Pool<I> {
        self.pool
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
