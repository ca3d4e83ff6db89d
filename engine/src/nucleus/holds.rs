//! Taking and releasing holds. A command that must wait for a record gives up its thread.

use std::future::poll_fn;
use std::task::{Poll, Waker};

use futures_lite::FutureExt as _;
use futures_util::FutureExt as _;

use super::session::Session;
use crate::cluster::locks::{Grant, Locks, RecordId};
use crate::cluster::roster::Mode;
use crate::cluster::until;
use crate::data::Data;
use crate::machine::{Account, Machine, Operation};
use crate::metrics::State;
use crate::response::{Reply, Response};
use crate::user::UserKind;

impl<M: Machine, D: Data> Session<'_, M, D> {
    pub fn with_locks<T>(&self, work: impl FnOnce(&mut Locks) -> T) -> T {
        self.nucleus.cluster.machine.charge(Operation::Lock);
        self.nucleus.latched(Account::LOCK, &self.nucleus.cluster.locks, work)
    }

    /// Puts a record in hold. Returns false if the user had it already.
    pub async fn hold(&mut self, record: RecordId) -> Reply<bool> {
        if self.context.holds.contains_key(&record) {
            return Ok(false);
        }
        loop {
            self.check_may_hold()?;
            let (user, first) = (&self.user, self.context.holds.is_empty());
            let grant =
                self.with_locks(|locks| locks.request(user.number, record, first, user.waker()));
            if matches!(grant, Ok(Grant::Held) | Err(_)) {
                self.nucleus.counters().holds_without_wait.add(1);
            }
            if grant == Err(Response::Deadlock) {
                self.nucleus.counters().rare.deadlocks.add(1);
            }
            match grant? {
                Grant::Held => {
                    self.nucleus.counters().pools.nh.take(1);
                    self.note_held(record);
                }
                Grant::Queued => Box::pin(self.wait_for_record(record)).await?,
                Grant::Paused => Box::pin(self.wait_for_syncc()).await?,
            }
            if self.context.holds.contains_key(&record) {
                return Ok(true);
            }
        }
    }

    fn check_may_hold(&self) -> Reply<()> {
        let nucleus = self.nucleus;
        if self.context.kind == UserKind::Access {
            Err(Response::AccessOnly)
        } else if nucleus.config.borrow().read_only {
            Err(Response::ReadOnly)
        } else if self.internal {
            Ok(())
        } else if self.context.holds.len() >= nucleus.limits.get().nisnhq as usize {
            Err(Response::UserHoldLimit)
        } else if nucleus.counters().pools.nh.is_full() {
            Err(Response::HoldQueueFull)
        } else {
            Ok(())
        }
    }

    fn note_held(&mut self, record: RecordId) {
        if self.context.holds.is_empty() {
            self.user.first_hold_ns.set(self.nucleus.scheduler.now_ns());
        }
        self.context.holds.insert(record, false);
        self.user.held.add(1);
        self.nucleus.counters().work.holds.add(1);
    }

    async fn wait_for_record(&mut self, record: RecordId) -> Reply<()> {
        let (nucleus, user, nh) =
            (self.nucleus, self.context.number, &self.nucleus.counters().pools.nh);
        let is_waiting =
            || nucleus.latched(Account::LOCK, &nucleus.cluster.locks, |it| it.is_waiting(user));
        nh.take(1);
        let granted = poll_fn(|_| if is_waiting() { Poll::Pending } else { Poll::Ready(()) });
        let outcome = self.wait_without_thread(granted).await;
        let withdrawn = outcome.is_err() && self.with_locks(|locks| locks.withdraw(user));
        if withdrawn {
            nh.give(1)
        } else {
            self.note_held(record)
        }
        self.regain_thread(outcome).await
    }

    async fn wait_for_syncc(&mut self) -> Reply<()> {
        let cluster = self.nucleus.cluster;
        let resumed =
            until(&cluster.state_changed, || (!cluster.locks.lock().paused).then_some(()));
        let outcome = self.wait_without_thread(resumed).await;
        self.regain_thread(outcome).await
    }

    /// Waits without a thread, until `event` or an interruption.
    async fn wait_without_thread(&mut self, event: impl Future<Output = ()>) -> Reply<()> {
        let (counters, interruption) = (self.nucleus.counters(), self.watch(false));
        counters.work.hold_waits.add(1);
        counters.waiting_for_hold.take(1);
        self.give_up_thread();
        let outcome = self.wait(State::Hold, event.map(Ok).or(interruption.map(Err))).await;
        counters.waiting_for_hold.give(1);
        outcome
    }

    /// Queues for a thread again after a wait for a record, and returns the outcome of that wait.
    async fn regain_thread(&mut self, mut outcome: Reply<()>) -> Reply<()> {
        if let Err(why @ (Response::Stopped | Response::TransactionTimeout)) = outcome {
            self.expire(why).await;
            outcome = Err(match why {
                Response::Stopped => Response::StoppedWhileWaiting,
                _ => Response::TimeoutWhileWaiting,
            });
        }
        self.queue().await;
        if self.nucleus.mode.get() >= Mode::Halting {
            // The nucleus that takes the command over must still tell of any backout.
            return Err(Response::NucleusDown);
        }
        self.context.pending = None;
        outcome
    }

    pub fn release(&mut self, record: RecordId) {
        self.context.holds.remove(&record);
        self.user.held.set(self.context.holds.len() as u64);
        self.nucleus.counters().pools.nh.give(1);
        self.with_locks(|locks| locks.release(record)).into_iter().for_each(Waker::wake);
    }

    pub fn release_all(&mut self) {
        if self.context.holds.is_empty() {
            return;
        }
        let holds = self.context.holds.keys();
        let successors: Vec<_> =
            self.with_locks(|locks| holds.filter_map(|&it| locks.release(it)).collect());
        successors.into_iter().for_each(Waker::wake);
        self.nucleus.counters().pools.nh.give(self.context.holds.len() as u64);
        self.context.holds.clear();
        self.user.held.set(0);
    }
}
