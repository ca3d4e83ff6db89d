//! Working on a database while no nucleus runs: to load it, recover it or verify it.

use std::collections::BTreeSet;

use futures_util::future::try_join_all;

use super::disks::{Disks, damaged};
use crate::block::BlockId;
use crate::config::FlushConfig;
use crate::data::Data;
use crate::error::Result;
use crate::machine::Machine;
use crate::pool::{Draft, Miss, Pool, Step, View};

/// Flush settings for loading and recovery, when no user competes for the disks.
pub const FULL_SPEED: FlushConfig = FlushConfig { lfiop_bytes: 0, fmxio: 8, asytvs: true };
const PARALLEL_READS: usize = 32;

/// A pool without a limit, which remembers what was changed.
pub struct Workspace<'a, M: Machine, D: Data> {
    pub disks: &'a Disks<M>,
    pub data: &'a D,
    pool: Pool<D::Image>,
    draft: Draft<D::Image>,
    changed: BTreeSet<BlockId>,
}

impl<'a, M: Machine, D: Data> Workspace<'a, M, D> {
    pub fn new(disks: &'a Disks<M>, data: &'a D) -> Self {
        let pool = Pool::new(data.device());
        Self { disks, data, pool, draft: Draft::default(), changed: BTreeSet::new() }
    }

    pub fn size_bytes(&self) -> u64 {
        self.pool.bytes()
    }

    /// Runs a step to its end, and keeps its changes.
    pub async fn run<T>(
        &mut self,
        mut step: impl FnMut(&mut View<D::Image>) -> Step<T>,
    ) -> Result<T> {
        loop {
            match step(&mut View::new(&self.pool, &mut self.draft)) {
                Ok(value) => {
                    let mut changed = std::mem::take(&mut self.draft.changed);
                    changed.drain(..).for_each(|(block, image)| self.put(block, image));
                    self.draft.changed = changed;
                    return Ok(value);
                }
                Err(Miss(block)) => self.fetch(&[block]).await?,
            }
        }
    }

    /// Reads, many at a time, the blocks that running `step` on each item would need.
    pub async fn prefetch<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        step: impl Fn(&mut View<D::Image>, &T) -> Step<()>,
    ) -> Result<()> {
        let mut waiting: Vec<_> = items.into_iter().collect();
        while !waiting.is_empty() {
            let mut missing = BTreeSet::new();
            waiting.retain(|item| {
                let miss = step(&mut View::new(&self.pool, &mut self.draft), item).err();
                miss.map(|Miss(block)| missing.insert(block)).is_some()
            });
            for blocks in Vec::from_iter(missing).chunks(PARALLEL_READS) {
                self.fetch(blocks).await?;
            }
        }
        Ok(())
    }

    pub fn put(&mut self, block: BlockId, image: D::Image) {
        if self.changed.insert(block) {
            self.pool.pin(block);
        }
        self.pool.put(block, image);
    }

    pub fn is_changed(&self, block: BlockId) -> bool {
        self.changed.contains(&block)
    }

    /// The changed blocks in order, which from now on count as being on disk.
    pub fn take_changed(&mut self) -> Vec<(BlockId, D::Image)> {
        let take = |block| {
            self.pool.unpin(block);
            (block, self.pool.get(block).expect("a changed block is pinned").clone())
        };
        std::mem::take(&mut self.changed).into_iter().map(take).collect()
    }

    /// Forgets unchanged blocks beyond a size.
    pub fn trim(&mut self, limit_bytes: u64) {
        let changed_bytes = (self.changed.len() * self.data.device().data_bytes) as u64;
        self.pool.trim(limit_bytes + changed_bytes, |_, _| ());
    }

    async fn fetch(&mut self, blocks: &[BlockId]) -> Result<()> {
        let slots = try_join_all(blocks.iter().map(|&block| self.disks.read_slot(block))).await?;
        for (&block, slot) in blocks.iter().zip(slots) {
            self.pool.put(block, self.data.decode(block, &slot).ok_or_else(|| damaged(block))?.0);
        }
        Ok(())
    }
}
