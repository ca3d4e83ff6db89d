//! The command queue, and the NT threads that its commands wait for.
//!
//! A thread is a numbered place that one command occupies while it runs or waits for I/O. The
//! lowest free one is always taken, so work falls off with thread number as it does in Adabas.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::future::poll_fn;
use std::task::Poll;

use super::budget::Budget;
use super::executor::FutureId;
use crate::machine::Rank;
use crate::metrics::Gauge;

/// A thread's index.
pub type Thread = u8;

/// A command's claim to a thread.
#[derive(Clone, Copy)]
pub struct Ticket {
    pub future: FutureId,
    /// It is part of a transaction under way. Those go first, so that records are held briefly.
    pub under_way: bool,
    /// It counts towards the run's number of commands.
    pub counted: bool,
    /// The rank of the user's job, if it has one. Commands of equal rank are served in order.
    pub rank: Rank,
}

pub struct CommandQueue<'a> {
    threads: &'a Gauge,
    busy: [Cell<u64>; 4],
    /// Two queues: commands of transactions under way, then commands that begin one.
    waiting: RefCell<[VecDeque<Ticket>; 2]>,
    granted: Cell<Option<(FutureId, Thread)>>,
    pub budget: Budget<'a>,
}

impl<'a> CommandQueue<'a> {
    pub fn new(threads: &'a Gauge, budget: Budget<'a>) -> Self {
        Self {
            threads,
            busy: Default::default(),
            waiting: RefCell::default(),
            granted: Cell::new(None),
            budget,
        }
    }

    #[inline]
    pub fn take_thread(&self, counted: bool) -> Option<Thread> {
        if self.threads.is_full() || (counted && !self.budget.admit()) {
            return None;
        }
        self.threads.take(1);
        let word = self.busy.iter().position(|word| word.get() != u64::MAX)?;
        let bit = self.busy[word].get().trailing_ones();
        self.busy[word].update(|word| word | 1 << bit);
        Some((word as u32 * u64::BITS + bit) as Thread)
    }

    #[inline]
    pub fn free_thread(&self, thread: Thread) {
        self.threads.give(1);
        self.busy[usize::from(thread / 64)].update(|word| word & !(1 << (thread % 64)));
    }

    pub async fn wait_for_thread(&self, ticket: Ticket) -> Thread {
        self.enqueue(ticket);
        poll_fn(|_| match self.granted.get() {
            Some((future, thread)) if future == ticket.future => {
                self.granted.set(None);
                Poll::Ready(thread)
            }
            _ => Poll::Pending,
        })
        .await
    }

    fn enqueue(&self, ticket: Ticket) {
        let queue = &mut self.waiting.borrow_mut()[usize::from(!ticket.under_way)];
        if queue.back().is_none_or(|last| last.rank <= ticket.rank) {
            queue.push_back(ticket);
        } else {
            queue.insert(queue.partition_point(|other| other.rank <= ticket.rank), ticket);
        }
    }

    pub fn has_waiting(&self) -> bool {
        self.waiting.borrow().iter().any(|queue| !queue.is_empty())
    }

    /// Whether commands are waiting for the processor: some are queued, and most threads are free.
    #[inline]
    pub fn is_busy(&self) -> bool {
        self.has_waiting() && self.threads.used() < self.threads.size() / 2
    }

    /// Gives a thread to the next command, whose future must be polled at once.
    #[inline]
    pub fn dispatch(&self) -> Option<FutureId> {
        let mut waiting = self.waiting.borrow_mut();
        let queue = waiting.iter_mut().find(|queue| !queue.is_empty())?;
        let thread = self.take_thread(queue[0].counted)?;
        let future = queue.pop_front()?.future;
        self.granted.set(Some((future, thread)));
        Some(future)
    }
}
