//! How often a pool of another size would miss.
//!
//! A hash picks a fixed share of the blocks, and miniature pools of the same share of each size see
//! only those (SHARDS: Waldspurger and others, FAST 2015). Each of their misses stands for many.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::Counter;
use crate::block::{BlockId, Device};

/// The sizes tried, as percentages of LBP.
pub const SIZES_PCT: [u64; 4] = [50, 100, 200, 400];
/// The sample of blocks is as small as it can be while the smallest pool still holds about this
/// many.
const FEWEST_BLOCKS: u64 = 64;
const EVERY_SIZE: u8 = (1 << SIZES_PCT.len()) - 1;

/// A bit for each size.
#[derive(Default)]
struct Marks {
    resident: u8,
    referenced: u8,
    /// Another nucleus changed the block, so no size would have kept it.
    invalid: bool,
}

#[derive(Default)]
struct SampledPool {
    clock: VecDeque<BlockId>,
    bytes: u64,
    limit_bytes: u64,
}

pub struct MissCurve {
    device: Device,
    /// One block in 2 to this power is watched.
    shift: u32,
    blocks: FxHashMap<BlockId, Marks>,
    pools: [SampledPool; SIZES_PCT.len()],
}

impl MissCurve {
    pub fn new(device: Device) -> Self {
        Self { device, shift: 0, blocks: FxHashMap::default(), pools: Default::default() }
    }

    /// At most one block in 2 to the power of `least_shift` is watched, which bounds the cost.
    pub fn resize(&mut self, lbp_bytes: u64, least_shift: u32) {
        let block_bytes = (self.device.asso_bytes + self.device.data_bytes) as u64 / 2;
        let blocks = lbp_bytes * SIZES_PCT[0] / 100 / block_bytes;
        let shift = (blocks / FEWEST_BLOCKS).max(1).ilog2().clamp(least_shift, 8);
        if shift != self.shift {
            *self = Self { shift, ..Self::new(self.device) };
        }
        for (pool, pct) in self.pools.iter_mut().zip(SIZES_PCT) {
            pool.limit_bytes = (lbp_bytes * pct / 100) >> shift;
        }
    }

    #[inline]
    pub fn watch(&mut self, blocks: &[BlockId], misses: &[Counter; SIZES_PCT.len()]) {
        for &block in blocks {
            if self.is_watched(block) {
                self.touch(block, misses);
            }
        }
    }

    pub fn invalidate(&mut self, block: BlockId) {
        if self.is_watched(block) {
            self.blocks.entry(block).and_modify(|marks| marks.invalid = true);
        }
    }

    #[inline]
    fn is_watched(&self, block: BlockId) -> bool {
        (block.ordinal() as u32).wrapping_mul(0x9e37_79b9) <= u32::MAX >> self.shift
    }

    #[inline(never)]
    fn touch(&mut self, block: BlockId, misses: &[Counter; SIZES_PCT.len()]) {
        let fresh = Marks { resident: EVERY_SIZE, referenced: EVERY_SIZE, invalid: false };
        let old = std::mem::replace(self.blocks.entry(block).or_default(), fresh);
        if old.resident == EVERY_SIZE && !old.invalid {
            return;
        }
        for (size, misses) in misses.iter().enumerate() {
            let absent = old.resident & 1 << size == 0;
            misses.add(u64::from(absent || old.invalid) << self.shift);
            if absent {
                self.admit(size, block);
            }
        }
    }

    /// Replaces in CLOCK order, as the real pool does.
    fn admit(&mut self, size: usize, block: BlockId) {
        let (pool, bit) = (&mut self.pools[size], 1 << size);
        pool.bytes += self.device.block_bytes(block) as u64;
        while pool.bytes > pool.limit_bytes
            && let Some(oldest) = pool.clock.pop_front()
        {
            let marks = self.blocks.get_mut(&oldest).expect("a resident block has marks");
            if marks.referenced & bit != 0 {
                marks.referenced &= !bit;
                pool.clock.push_back(oldest);
                continue;
            }
            marks.resident &= !bit;
            pool.bytes -= self.device.block_bytes(oldest) as u64;
            if marks.resident == 0 {
                self.blocks.remove(&oldest);
            }
        }
        pool.clock.push_back(block);
    }
}
