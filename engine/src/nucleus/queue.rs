//! The command queue, and the NT threads that its commands wait for.
//!
//! A thread is a numbered place that one command occupies while it runs or waits for I/O. The
//! lowest free one is always taken, so work falls off with thread number as it does in Adabas.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::future::poll_fn;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::task::Poll;

use super::executor::FutureId;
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
}

pub struct CommandQueue<'a> {
    threads: &'a Gauge,
    busy: [Cell<u64>; 4],
    /// Those under way, and the rest.
    waiting: RefCell<[VecDeque<Ticket>; 2]>,
    granted: Cell<Option<(FutureId, Thread)>>,
    /// What the cluster may still run, and the part of that which this nucleus has drawn.
    budget: Option<&'a AtomicU64>,
    credit: Cell<u64>,
    lifted: Cell<bool>,
}

impl<'a> CommandQueue<'a> {
    pub fn new(threads: &'a Gauge, budget: Option<&'a AtomicU64>) -> Self {
        Self {
            threads,
            busy: Default::default(),
            waiting: RefCell::default(),
            granted: Cell::new(None),
            budget,
            lifted: Cell::new(false),
            credit: Cell::new(0),
        }
    }

    #[inline]
    pub fn take_thread(&self, counted: bool) -> Option<Thread> {
        if self.threads.is_full() || (counted && !self.pay()) {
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
        self.waiting.borrow_mut()[usize::from(!ticket.under_way)].push_back(ticket);
        poll_fn(|_| match self.granted.get() {
            Some((future, thread)) if future == ticket.future => {
                self.granted.set(None);
                Poll::Ready(thread)
            }
            _ => Poll::Pending,
        })
        .await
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

    /// Takes back the payment for a command that did not complete.
    pub fn refund(&self) {
        self.credit.update(|credit| credit + 1);
    }

    /// Lets other nuclei have the commands that this one has drawn but cannot use now.
    pub fn return_credit(&self) {
        if let Some(budget) = self.budget {
            budget.fetch_add(self.credit.take(), Relaxed);
        }
    }

    /// Dispatches whatever is left, for a nucleus that is stopping.
    pub fn lift_budget(&self) {
        self.return_credit();
        self.lifted.set(true);
    }

    #[inline]
    fn pay(&self) -> bool {
        let Some(budget) = self.budget.filter(|_| !self.lifted.get()) else { return true };
        if self.credit.get() == 0 {
            // Many at a time to keep the nuclei off one cache line, and singly near the end.
            let lot = |left: u64| (left / 1024).clamp(1, 256);
            let drawn = budget.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(lot(left)));
            self.credit.set(drawn.map_or(0, lot));
        }
        self.credit.replace(self.credit.get().saturating_sub(1)) > 0
    }
}
