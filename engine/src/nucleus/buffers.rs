//! How a nucleus keeps its buffer pool coherent with the cluster.
//!
//! Invalidations are applied before an attempt and never during one, so an attempt sees the
//! database as it was at one instant. An update is published only if nothing that it read has been
//! invalidated since; otherwise it is redone.

use std::cell::{Cell, Ref, RefCell};

use std::sync::atomic::Ordering;

use rustc_hash::FxHashMap;

use super::Nucleus;
use super::executor::FutureId;
use super::private_cache::PrivateCache;
use crate::block::{BlockId, Device};
use crate::cluster::CacheStructure;
use crate::cluster::flush::Reason;
use crate::cluster::ledger::Ledger;
use crate::data::Data;
use crate::error::Result;
use crate::machine::{Account, Machine, Operation};
use crate::metrics::{Gauge, METERED, MissCurve, State};
use crate::pool::{Draft, Pool, Step, View};
use crate::response::Reply;
use crate::storage::disks::damaged;

#[derive(Default)]
struct PendingRead {
    /// The block was changed, so what the disk returns may be old or half written.
    stale: bool,
    waiters: Vec<FutureId>,
}

pub struct Buffers<'a, I> {
    pool: RefCell<Pool<I>>,
    private: PrivateCache<'a, I>,
    curve: RefCell<MissCurve>,
    draft: RefCell<Draft<I>>,
    reads: RefCell<FxHashMap<BlockId, PendingRead>>,
    /// What to tell the cache the next time that its latch is taken.
    replaced: RefCell<Vec<BlockId>>,
    unpinned: RefCell<Vec<BlockId>>,
    /// With CLUSTER=NO, the part of LBP that changed blocks take.
    set_aside_bytes: Cell<u64>,
}

impl<'a, I> Buffers<'a, I> {
    pub fn new(device: Device, private_bytes: &'a [Gauge; 2]) -> Self {
        Self {
            pool: Pool::new(device).into(),
            private: PrivateCache::new(device, private_bytes),
            curve: MissCurve::new(device).into(),
            draft: RefCell::default(),
            reads: RefCell::default(),
            replaced: RefCell::default(),
            unpinned: RefCell::default(),
            set_aside_bytes: Cell::new(0),
        }
    }
}

/// A command's claim to a block that it fetched: in the pool, and maybe in the shared cache too.
pub struct Pin {
    block: BlockId,
    shared: bool,
}

impl Pin {
    pub fn shared(block: BlockId) -> Self {
        Self { block, shared: true }
    }
}

/// Where a missing block is to come from.
pub enum BlockSource {
    /// It came from the Caching Facility or the shared cache.
    Memory(Pin),
    /// The caller must [`Nucleus::read_from_disk`]. It is pinned.
    Disk,
    /// Another thread is reading it.
    OtherThread,
}

pub enum Publication {
    /// This many blocks were published.
    Done(usize),
    Redo,
    /// Try again once [`crate::cluster::flush::Flusher::room_generation`] has moved on from this value.
    Stalled(State, u64),
}

impl<M: Machine, D: Data> Nucleus<'_, M, D> {
    /// The pool, without the blocks that have been invalidated.
    #[inline]
    pub fn current_pool(&self) -> Ref<'_, Pool<D::Image>> {
        if self.member.stale.load(Ordering::Acquire) {
            self.catch_up();
        }
        self.buffers.pool.borrow()
    }

    #[inline]
    pub fn attempt<T>(&self, step: impl FnOnce(&mut View<D::Image>) -> Step<T>) -> Step<T> {
        let (pool, mut draft) = (self.current_pool(), self.buffers.draft.borrow_mut());
        let value = step(&mut View::new(&pool, &mut draft))?;
        self.counters().work.logical_reads.add(draft.read.len() as u64 + draft.resident_reads);
        if METERED {
            self.buffers.curve.borrow_mut().watch(&draft.read, &self.counters().misses);
        }
        Ok(value)
    }

    /// Writes the last attempt's blocks to the shared cache. Under the same latch, `note` records
    /// the change in the ledger or refuses it.
    pub fn publish(&self, note: impl FnOnce(&mut Ledger) -> Reply<()>) -> Reply<Publication> {
        let (cluster, mut draft) = (self.cluster, self.buffers.draft.borrow_mut());
        let config = self.config.borrow();
        let images_before = self.buffers.pool.borrow().bytes();
        let publication = self.with_cache(|structure| {
            let pool = self.buffers.pool.borrow();
            if pool.bytes() != images_before && draft.read.iter().any(|&it| pool.get(it).is_none())
            {
                return Ok(Publication::Redo);
            }
            let stalled =
                |state| Ok(Publication::Stalled(state, cluster.flusher.room_generation.get()));
            if structure.suspended {
                return stalled(State::Flush);
            }
            if !structure.cache.has_room(&draft.changed) {
                let (state, reason) = match config.cluster {
                    Some(_) => (State::Full, Reason::StructureFull),
                    None => (State::Flush, Reason::Pool),
                };
                if structure.cache.due_bytes > 0 {
                    cluster.want_flush(structure, reason);
                }
                return stalled(state);
            }
            note(&mut structure.ledger)?;
            for (block, image) in &draft.changed {
                structure.cache.write(self.index, *block, image.clone());
            }
            structure.cache.tidy();
            cluster.flush_if_due(structure, &config);
            Ok(Publication::Done(draft.changed.len()))
        })?;
        if let Publication::Done(blocks) = publication {
            self.counters().work.cache_writes.add(blocks as u64);
            cluster.machine.charge(Operation::Update);
            for &(block, _) in &draft.changed {
                cluster.machine.charge(Operation::CacheWrite { bytes: self.bytes_of(block) });
                // A block can be given new contents without having been read.
                self.buffers.private.take(block);
            }
            self.keep(draft.changed.drain(..));
        }
        Ok(publication)
    }

    /// Starts to get a block that an attempt missed.
    pub fn request(&self, block: BlockId) -> BlockSource {
        if self.buffers.reads.borrow().contains_key(&block) {
            return BlockSource::OtherThread;
        }
        let (machine, bytes) = (&self.cluster.machine, self.bytes_of(block));
        if let Some(image) = self.buffers.private.take(block) {
            machine.charge(Operation::Copy { bytes });
            self.buffers.pool.borrow_mut().pin(block);
            self.counters().work.private_hits.add(1);
            self.keep([(block, image)]);
            return BlockSource::Memory(Pin { block, shared: false });
        }
        let image = self.with_cache(|structure| structure.cache.fetch(self.index, block));
        machine.charge(Operation::CacheRead { bytes: if image.is_some() { bytes } else { 0 } });
        self.buffers.pool.borrow_mut().pin(block);
        let Some(image) = image else {
            self.counters().cache_misses.add(1);
            self.buffers.reads.borrow_mut().insert(block, PendingRead::default());
            self.share_early(block);
            return BlockSource::Disk;
        };
        self.counters().work.cache_hits.add(1);
        self.keep([(block, image)]);
        BlockSource::Memory(Pin::shared(block))
    }

    /// At a scale, other nuclei would often ask for a block while it is being read, and read it
    /// again. At full size they hardly ever do. So a scaled block is shared as its read begins.
    fn share_early(&self, block: BlockId) {
        if self.cluster.machine.scale() < 1.0
            && let Some((image, _)) = self.cluster.data.decode(block, &[])
        {
            self.with_cache(|structure| self.offer(structure, block, &image));
        }
    }

    fn offer(&self, structure: &mut CacheStructure<D::Image>, block: BlockId, image: &D::Image) {
        if structure.cache.offer(block, image) {
            self.cluster.machine.charge(Operation::CacheWrite { bytes: self.bytes_of(block) });
        }
    }

    fn bytes_of(&self, block: BlockId) -> usize {
        self.cluster.disks.device.block_bytes(block)
    }

    pub async fn read_from_disk(&self, block: BlockId) -> Result<()> {
        self.member.meter.enter(Account::IO);
        let slot = self.cluster.disks.read_slot(block).await;
        self.member.meter.enter(Account::IO);
        self.counters().work.physical_reads.add(1);
        let image =
            slot.and_then(|slot| self.cluster.data.decode(block, &slot).ok_or(damaged(block)));
        let read = self.with_cache(|structure| {
            let read = self.buffers.reads.borrow_mut().remove(&block).unwrap_or_default();
            if let (false, Ok((image, _))) = (read.stale, &image) {
                self.offer(structure, block, image);
            }
            read
        });
        read.waiters.into_iter().for_each(|future| self.scheduler.wake(future));
        if !read.stale {
            self.keep([(block, image?.0)]);
        }
        Ok(())
    }

    /// Waits until no other thread is reading a block.
    pub fn wait_for_other_reader(&self, block: BlockId) -> impl Future<Output = ()> {
        std::future::poll_fn(move |_| match self.buffers.reads.borrow_mut().get_mut(&block) {
            Some(read) => {
                read.waiters.push(self.scheduler.current());
                std::task::Poll::Pending
            }
            None => std::task::Poll::Ready(()),
        })
    }

    pub fn unpin(&self, pins: &mut Vec<Pin>) {
        let (mut pool, mut unpinned) =
            (self.buffers.pool.borrow_mut(), self.buffers.unpinned.borrow_mut());
        for Pin { block, shared } in pins.drain(..) {
            pool.unpin(block);
            unpinned.extend(shared.then_some(block));
        }
    }

    /// Follows new sizes of LBP and of the Caching Facility.
    pub fn resize_buffers(&self) {
        // A scaled pool has few blocks and many misses, which would make watching it dear.
        let least_shift = if self.cluster.machine.scale() < 1.0 { 4 } else { 2 };
        self.buffers.curve.borrow_mut().resize(self.counters().pools.lbp.size(), least_shift);
        self.buffers.private.trim(|block| self.buffers.replaced.borrow_mut().push(block));
        self.tidy_pool();
    }

    /// Trims the pool to LBP, and tells the shared cache which blocks were replaced or unpinned.
    pub fn tidy_pool(&self) {
        self.keep([]);
        self.with_cache(|structure| structure.cache.tidy());
    }

    /// Runs `work` under the cache's latch, with the pool brought up to date first.
    pub fn with_cache<T>(&self, work: impl FnOnce(&mut CacheStructure<D::Image>) -> T) -> T {
        self.latched(Account::CACHE, &self.cluster.structure, |structure| {
            let Buffers { pool, private, curve, reads, replaced, unpinned, .. } = &self.buffers;
            let cache = &mut structure.cache;
            replaced.borrow_mut().drain(..).for_each(|block| cache.deregister(self.index, block));
            unpinned.borrow_mut().drain(..).for_each(|block| cache.unpin(block));
            if self.member.stale.load(Ordering::Relaxed) {
                self.member.stale.store(false, Ordering::Relaxed);
                for block in cache.invalidations(self.index) {
                    curve.borrow_mut().invalidate(block);
                    let copy = pool.borrow_mut().invalidate(block);
                    if copy.or_else(|| private.take(block)).is_some() {
                        self.counters().work.invalidations.add(1);
                    } else if let Some(read) = reads.borrow_mut().get_mut(&block) {
                        read.stale = true;
                    }
                }
            }
            let result = work(structure);
            let alone = self.config.borrow().cluster.is_none();
            self.buffers.set_aside_bytes.set(if alone {
                structure.cache.changed_bytes.used()
            } else {
                0
            });
            self.cluster.announce(structure);
            result
        })
    }

    #[cold]
    fn catch_up(&self) {
        self.with_cache(|_| ());
    }

    fn keep(&self, blocks: impl IntoIterator<Item = (BlockId, D::Image)>) {
        let (mut pool, lbp) = (self.buffers.pool.borrow_mut(), &self.counters().pools.lbp);
        blocks.into_iter().for_each(|(block, image)| drop(pool.put(block, image)));
        let set_aside_bytes = self.buffers.set_aside_bytes.get();
        let mut replaced = self.buffers.replaced.borrow_mut();
        pool.trim(lbp.size().saturating_sub(set_aside_bytes), |block, image| {
            self.buffers.private.store(block, image, |block| replaced.push(block));
        });
        lbp.set(pool.bytes() + set_aside_bytes);
    }
}
