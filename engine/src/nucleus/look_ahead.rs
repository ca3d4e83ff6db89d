//! Lets the searches of several commands wait for memory together.
//!
//! A search of a large index spends most of its time waiting for a few lines of memory, one after
//! another. So on a busy nucleus, such a command steps back into the command queue, and others run
//! until a batch of searches has gathered. [`Data::look_ahead`] takes the whole batch through each
//! step in turn, and the commands then find what they need in the processor's cache.

use std::cell::{Cell, RefCell};
use std::future::poll_fn;
use std::task::Poll;

use super::Nucleus;
use super::executor::FutureId;
use crate::data::{Data, Hint, Search};
use crate::machine::{Account, Machine};

/// Enough searches to keep the memory busy, and few enough for their lines to stay in the cache.
const BATCH: usize = 16;

#[derive(Default)]
pub struct LookAhead {
    /// The batch that is gathering, and whose each search is.
    searches: RefCell<Vec<Search>>,
    futures: RefCell<Vec<FutureId>>,
    /// How many commands have left the queue since it began. Not all of them join it.
    dispatched: Cell<usize>,
    /// How many batches have ended, and the results of the last. Its commands have all taken theirs
    /// before the next one ends.
    batches: Cell<u64>,
    ended: RefCell<Vec<Search>>,
}

impl<M: Machine, D: Data> Nucleus<'_, M, D> {
    /// Whether searches wait for memory, and there are other commands to run meanwhile.
    #[inline]
    pub fn batches_searches(&self) -> bool {
        self.counters().pools.lbp.used() >= M::PROCESSOR_CACHE_BYTES && self.queue.is_busy()
    }

    /// Adds the current future's search to the batch, and returns the wait for its result.
    #[inline]
    pub fn join_batch(&self, search: Search) -> impl Future<Output = Hint> {
        let LookAhead { searches, futures, batches, ended, .. } = &self.look_ahead;
        let (batch, place) = (batches.get(), searches.borrow().len());
        searches.borrow_mut().push(search);
        futures.borrow_mut().push(self.scheduler.current());
        poll_fn(move |_| match batches.get() > batch {
            true => Poll::Ready(ended.borrow()[place].hint),
            false => Poll::Pending,
        })
    }

    /// The next future to run when none has been woken: one from the queue while the batch has
    /// room and threads are plentiful, and otherwise the first of the batch.
    #[inline]
    pub fn dispatch(&self) -> Option<FutureId> {
        let (gathered, dispatched) =
            (self.look_ahead.searches.borrow().len(), &self.look_ahead.dispatched);
        if gathered == 0 {
            return self.queue.dispatch();
        }
        if gathered.max(dispatched.get()) < BATCH
            && self.queue.is_busy()
            && let Some(future) = self.queue.dispatch()
        {
            dispatched.update(|count| count + 1);
            return Some(future);
        }
        self.end_batch();
        self.scheduler.next()
    }

    fn end_batch(&self) {
        let LookAhead { searches, futures, dispatched, batches, ended } = &self.look_ahead;
        searches.swap(ended);
        searches.borrow_mut().clear();
        // This is the commands' own work, so its time is booked to a thread.
        if let Some(thread) = self.queue.take_thread(false) {
            self.member.meter.during(Account::thread(thread), || {
                self.cluster.data.look_ahead(&self.current_pool(), &mut ended.borrow_mut());
            });
            self.queue.free_thread(thread);
        }
        dispatched.set(0);
        batches.update(|count| count + 1);
        futures.borrow_mut().drain(..).for_each(|future| self.scheduler.wake(future));
    }
}
