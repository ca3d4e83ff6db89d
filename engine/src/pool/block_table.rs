//! A map keyed by block. A real database indexes by RABN, because blocks that are used together
//! have neighbouring RABNs and so share lines of the processor's cache. A model uses a hash table,
//! because its pools hold a few blocks from all over a huge database.

use rustc_hash::FxHashMap;

use super::prefetch::prefetch;
use crate::block::BlockId;

const RUN: usize = 8;

/// The values of neighbouring blocks. It exists only while it has one.
type Run<T> = Option<Box<[Option<T>; RUN]>>;

pub enum BlockTable<T> {
    Indexed([Vec<Run<T>>; 2]),
    Hashed(FxHashMap<BlockId, T>),
}

#[inline]
fn place(block: BlockId) -> (usize, usize, usize) {
    (block.container() as usize, block.rabn() as usize / RUN, block.rabn() as usize % RUN)
}

impl<T> BlockTable<T> {
    pub fn new(scattered: bool) -> Self {
        if scattered {
            Self::Hashed(FxHashMap::default())
        } else {
            Self::Indexed(Default::default())
        }
    }

    #[inline]
    pub fn get(&self, block: BlockId) -> Option<&T> {
        let (container, run, slot) = place(block);
        match self {
            Self::Indexed(containers) => containers[container].get(run)?.as_ref()?[slot].as_ref(),
            Self::Hashed(map) => map.get(&block),
        }
    }

    #[inline]
    pub fn prefetch(&self, block: BlockId) {
        let (container, run, slot) = place(block);
        if let Self::Indexed(containers) = self
            && let Some(Some(values)) = containers[container].get(run)
        {
            // A value may straddle two lines.
            let value = values[slot..=slot].as_ptr_range();
            prefetch(value.start);
            prefetch(value.end.wrapping_byte_sub(1));
        }
    }

    #[inline]
    pub fn get_mut(&mut self, block: BlockId) -> Option<&mut T> {
        let (container, run, slot) = place(block);
        match self {
            Self::Indexed(containers) => {
                containers[container].get_mut(run)?.as_mut()?[slot].as_mut()
            }
            Self::Hashed(map) => map.get_mut(&block),
        }
    }

    #[inline]
    pub fn get_or_insert_with(&mut self, block: BlockId, make: impl FnOnce() -> T) -> &mut T {
        let (container, run, slot) = place(block);
        let runs = match self {
            Self::Indexed(containers) => &mut containers[container],
            Self::Hashed(map) => return map.entry(block).or_insert_with(make),
        };
        if run >= runs.len() {
            runs.resize_with(run + 1, || None);
        }
        runs[run].get_or_insert_with(Box::default)[slot].get_or_insert_with(make)
    }

    #[inline]
    pub fn remove(&mut self, block: BlockId) -> Option<T> {
        let (container, run, slot) = place(block);
        let run = match self {
            Self::Indexed(containers) => containers[container].get_mut(run)?,
            Self::Hashed(map) => return map.remove(&block),
        };
        let value = run.as_mut()?[slot].take();
        run.take_if(|values| values.iter().all(Option::is_none));
        value
    }
}
