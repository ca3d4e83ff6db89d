//! Taking and releasing holds. A command that must wait for a record gives up its thread.

use std::future::poll_fn;
use std::task::{Poll, Waker};

use futures_lite::FutureExt as _;
use futures_util::FutureExt as _;

use super::session::Session;
use crate::cluster::locks::{Grant, Locks, RecordId};
use crate::cluster::until;
use crate::cluster::user::UserKind;
use crate::data::Data;
use crate::machine::{Account, Machine};
use crate::metrics::State;
use crate::response::{Reply, Response};

impl<M: Machine, D: Data> Session<'_, M, D> {
    pub fn with_locks<T>(&self, work: impl FnOnce(&mut Locks) -> T) -> T {
        self.nucleus.latched(Account::LOCK, &self.nucleus.cluster.locks, work)
    }

    /// Puts a record in hold. Returns false if the user had it already.
    pub async fn hold(&mut self, record: RecordId) -> Reply<bool> {
        if self.seat.holds.contains_key(&record) {
            return Ok(false);
        }
        loop {
            self.check_may_hold()?;
            let (user, first) = (&self.user, self.seat.holds.is_empty());
            let grant =
                self.with_locks(|locks| locks.request(user.number, record, first, user.waker()));
            if grant == Err(Response::Deadlock) {
                self.nucleus.counters().rare.deadlocks.add(1);
            }
            match grant? {
                Grant::Held => {
                    self.nucleus.counters().pools.nh.take(1);
                    self.note_held(record);
                }
                grant => Box::pin(self.wait_for(record, grant)).await?,
            }
            if self.seat.holds.contains_key(&record) {
                return Ok(true);
            }
        }
    }

    fn check_may_hold(&self) -> Reply<()> {
        let nucleus = self.nucleus;
        if self.seat.kind == UserKind::Access {
            Err(Response::AccessOnly)
        } else if nucleus.config.borrow().read_only {
            Err(Response::ReadOnly)
        } else if self.internal {
            Ok(())
        } else if self.seat.holds.len() >= nucleus.limits.get().nisnhq as usize {
            Err(Response::UserHoldLimit)
        } else if nucleus.counters().pools.nh.is_full() {
            Err(Response::HoldQueueFull)
        } else {
            Ok(())
        }
    }

    fn note_held(&mut self, record: RecordId) {
        if self.seat.holds.is_empty() {
            self.user.first_hold_ns.set(self.nucleus.scheduler.now_ns());
        }
        self.seat.holds.insert(record, false);
        self.user.held.add(1);
        self.nucleus.counters().work.holds.add(1);
    }

    /// Waits until the record is the user's or, if holds were paused, until they no longer are.
    async fn wait_for(&mut self, record: RecordId, grant: Grant) -> Reply<()> {
        let (nucleus, counters, number) = (self.nucleus, self.nucleus.counters(), self.seat.number);
        let (cluster, queued) = (nucleus.cluster, grant == Grant::Queued);
        counters.work.hold_waits.add(1);
        counters.waiting_for_hold.take(1);
        counters.pools.nh.take(queued.into());
        self.throw_back();

        let granted = poll_fn(|_| {
            match nucleus.latched(Account::LOCK, &cluster.locks, |it| it.is_waiting(number)) {
                true => Poll::Pending,
                false => Poll::Ready(()),
            }
        });
        let resumed = until(&cluster.news, || (!cluster.locks.lock().paused).then_some(()));
        let over = async { if queued { granted.await } else { resumed.await } };
        let interruption = self.watch(false);
        let outcome = over.map(Ok).or(interruption.map(Err));
        let outcome = self.wait(State::Hold, outcome).await;

        counters.waiting_for_hold.give(1);
        if queued && (outcome.is_ok() || !self.with_locks(|locks| locks.withdraw(number))) {
            self.note_held(record);
        } else {
            counters.pools.nh.give(queued.into());
        }
        if let Err(Response::SessionStopped | Response::TransactionTimeout) = outcome {
            self.expire(outcome.unwrap_err()).await;
            self.seat.pending = None;
            self.queue().await;
            return Err(Response::StoppedWhileWaiting);
        }
        self.queue().await;
        outcome
    }

    pub fn release(&mut self, record: RecordId) {
        self.seat.holds.remove(&record);
        self.user.held.set(self.seat.holds.len() as u64);
        self.nucleus.counters().pools.nh.give(1);
        self.with_locks(|locks| locks.release(record)).into_iter().for_each(Waker::wake);
    }

    pub fn release_all(&mut self) {
        if self.seat.holds.is_empty() {
            return;
        }
        let holds = self.seat.holds.keys();
        let successors: Vec<_> =
            self.with_locks(|locks| holds.filter_map(|&it| locks.release(it)).collect());
        successors.into_iter().for_each(Waker::wake);
        self.nucleus.counters().pools.nh.give(self.seat.holds.len() as u64);
        self.seat.holds.clear();
        self.user.held.set(0);
    }
}
