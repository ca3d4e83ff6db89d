//! The Caching Facility: space behind one nucleus's pool, for the blocks that the pool replaces.
//!
//! A block is here or in the pool, never in both. It stays registered with the shared cache, so a
//! change by another nucleus invalidates it here as it would there.

use std::cell::RefCell;

use crate::block::{BlockId, Device};
use crate::metrics::Gauge;
use crate::pool::Pool;

/// An area for ASSO and one for DATA.
pub struct PrivateCache<'a, I>([(RefCell<Pool<I>>, &'a Gauge); 2]);

impl<'a, I> PrivateCache<'a, I> {
    pub fn new(device: Device, gauges: &'a [Gauge; 2]) -> Self {
        Self(gauges.each_ref().map(|gauge| (Pool::new(device).into(), gauge)))
    }

    /// Keeps a block if there is any space, and names those that it has no room for.
    #[inline]
    pub fn store(&self, block: BlockId, image: I, mut dropped: impl FnMut(BlockId)) {
        let (area, gauge) = &self.0[block.container() as usize];
        if gauge.size() == 0 {
            return dropped(block);
        }
        let area = &mut area.borrow_mut();
        area.put(block, image);
        area.trim(gauge.size(), |block, _| dropped(block));
        gauge.set(area.bytes());
    }

    #[inline]
    pub fn take(&self, block: BlockId) -> Option<I> {
        let (area, gauge) = &self.0[block.container() as usize];
        let area = &mut area.borrow_mut();
        // `get` sets the frame's reference bit, which still applies if the block returns here.
        area.get(block)?;
        let image = area.invalidate(block);
        gauge.set(area.bytes());
        image
    }

    /// Fits the areas to their present sizes.
    pub fn trim(&self, mut dropped: impl FnMut(BlockId)) {
        for (area, gauge) in &self.0 {
            let area = &mut area.borrow_mut();
            area.trim(gauge.size(), |block, _| dropped(block));
            gauge.set(area.bytes());
        }
    }
}
