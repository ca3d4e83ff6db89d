//! A map from blocks, indexed by RABN.
//!
//! Blocks that are used together have neighbouring RABNs. A hash table would scatter them, and a
//! lookup would cost two misses in the processor's cache where this costs less than one.

use crate::block::BlockId;

const RUN: usize = 8;

/// The values of neighbouring blocks. It exists only while it has one.
type Run<T> = Option<Box<[Option<T>; RUN]>>;

pub struct BlockTable<T> {
    containers: [Vec<Run<T>>; 2],
}

impl<T> Default for BlockTable<T> {
    fn default() -> Self {
        Self { containers: Default::default() }
    }
}

#[inline]
fn place(block: BlockId) -> (usize, usize, usize) {
    (block.container() as usize, block.rabn() as usize / RUN, block.rabn() as usize % RUN)
}

impl<T> BlockTable<T> {
    #[inline]
    pub fn get(&self, block: BlockId) -> Option<&T> {
        let (container, run, slot) = place(block);
        self.containers[container].get(run)?.as_ref()?[slot].as_ref()
    }

    pub fn get_mut(&mut self, block: BlockId) -> Option<&mut T> {
        let (container, run, slot) = place(block);
        self.containers[container].get_mut(run)?.as_mut()?[slot].as_mut()
    }

    pub fn get_or_insert_with(&mut self, block: BlockId, make: impl FnOnce() -> T) -> &mut T {
        let (container, run, slot) = place(block);
        let runs = &mut self.containers[container];
        if run >= runs.len() {
            runs.resize_with(run + 1, || None);
        }
        runs[run].get_or_insert_with(Box::default)[slot].get_or_insert_with(make)
    }

    pub fn remove(&mut self, block: BlockId) {
        let (container, run, slot) = place(block);
        if let Some(run) = self.containers[container].get_mut(run) {
            run.take_if(|values| {
                values[slot] = None;
                values.iter().all(Option::is_none)
            });
        }
    }
}
