//! `workload.routing=shared` in a nucleus: it takes a transaction from the cluster's one queue
//! whenever it has room, and gives back those that it cannot end.
//!
//! A modelled queue is in the same structure as the shared cache, so a request costs the same.

use std::sync::atomic::Ordering::Relaxed;

use futures_lite::FutureExt;

use super::Nucleus;
use super::backlog::unless;
use super::queue::Ticket;
use super::session::Session;
use crate::cluster::roster::Mode;
use crate::config::Routing;
use crate::data::Data;
use crate::machine::{Account, Machine, Operation};

/// The assumed size of a transaction's message.
const MESSAGE_BYTES: usize = 1000;

impl<M: Machine, D: Data> Nucleus<'_, M, D> {
    /// Sets the rate of the shared queue. Under fixed routing, it deals whatever still waits there
    /// to the `active` nuclei.
    pub fn follow_shared_rate(&self, active: &[usize]) {
        let (cluster, now_ns) = (self.cluster, self.scheduler.now_ns());
        let mut backlog = cluster.shared_queue.backlog.lock();
        // Every nucleus does this. Reading the settings under the lock lets the latest win.
        let workload = cluster.config().workload.unwrap_or_default();
        let shares = workload.routing == Routing::Shared;
        let open = shares && workload.users > 0 && !active.is_empty();
        if backlog.set_rate(if open { workload.rate } else { 0.0 }, !cluster.seed, now_ns) {
            cluster.shared_queue.refilled.notify(usize::MAX);
        }
        if workload.rate == 0.0 {
            backlog.drop_all(now_ns);
        } else if !shares && !active.is_empty() && backlog.waiting() > 0 {
            let arrivals_ns = backlog.hand_over(now_ns);
            drop(backlog);
            for (turn, &nucleus) in active.iter().enumerate() {
                let dealt_ns = arrivals_ns.iter().copied().skip(turn).step_by(active.len());
                cluster.member(nucleus).backlog.lock().adopt(dealt_ns, now_ns);
                cluster.member(nucleus).wake_users();
            }
        }
    }

    /// Deletes a transaction that has ended from the queue, which has kept it until now.
    pub fn delete_shared(&self) {
        self.ask_queue(|| self.cluster.machine.charge(Operation::CacheWrite { bytes: 0 }));
    }

    /// Returns a transaction that has not committed, and never will here, for another user to run.
    pub fn requeue_shared(&self, arrival_ns: u64) {
        let queue = &self.cluster.shared_queue;
        queue.backlog.lock().put_back(arrival_ns, self.scheduler.now_ns());
        queue.requeued.fetch_add(1, Relaxed);
        queue.refilled.notify(usize::MAX);
    }

    /// Waits until the queue has a transaction. Another nucleus may yet take it first.
    async fn shared_arrival(&self) {
        let queue = &self.cluster.shared_queue;
        loop {
            let refilled = queue.refilled.listen();
            let due = self.scheduler.sleep_until(|| queue.backlog.lock().due_ns());
            let arrived = async {
                due.await;
                true
            };
            let look_again = async {
                refilled.await;
                false
            };
            if arrived.or(look_again).await {
                return;
            }
        }
    }

    fn take_shared(&self) -> Option<u64> {
        let (queue, machine) = (&self.cluster.shared_queue, &self.cluster.machine);
        self.ask_queue(|| {
            let arrival_ns = queue.backlog.lock().take(self.scheduler.now_ns());
            if arrival_ns.is_some() {
                // One request put the message there, and one reads it and marks it as taken.
                machine.charge(Operation::CacheWrite { bytes: MESSAGE_BYTES });
                machine.charge(Operation::CacheWrite { bytes: MESSAGE_BYTES });
            } else {
                machine.charge(Operation::CacheRead { bytes: 0 });
            }
            arrival_ns
        })
    }

    /// Makes requests to the queue, and counts their processor time.
    fn ask_queue<T>(&self, requests: impl FnOnce() -> T) -> T {
        let (queue, machine) = (&self.cluster.shared_queue, &self.cluster.machine);
        self.member.meter.during(Account::CACHE, || {
            let before_ns = machine.task_cpu_ns();
            let result = requests();
            queue.cpu_ns.fetch_add(machine.task_cpu_ns() - before_ns, Relaxed);
            result
        })
    }
}

impl<M: Machine, D: Data> Session<'_, M, D> {
    /// Waits for a transaction of the shared queue, and returns when it arrived.
    ///
    /// The outer None means that the user must leave, as for [`Session::idle`]. The inner None
    /// means that `give_up` has become true.
    pub async fn next_shared_arrival(
        &mut self,
        give_up: impl Fn() -> bool,
        unwanted: impl Fn() -> bool,
    ) -> Option<Option<u64>> {
        let nucleus = self.nucleus;
        // Only one free user of each nucleus watches the queue.
        let turn = unless(&give_up, nucleus.next_to_start.acquire());
        let Some(_turn) = self.idle(turn, &unwanted).await? else { return Some(None) };
        loop {
            let arrival = unless(&give_up, nucleus.shared_arrival());
            if self.idle(arrival, &unwanted).await?.is_none() {
                return Some(None);
            }
            self.wait_for_room().await;
            if nucleus.mode.get() != Mode::Active {
                return None;
            }
            if let Some(arrival_ns) = nucleus.take_shared() {
                return Some(Some(arrival_ns));
            }
        }
    }

    /// Goes through the command queue without a command. A nucleus that is short of threads or of
    /// processor time takes longer over that, and so leaves more transactions to the others.
    async fn wait_for_room(&self) {
        let (queue, future) = (&self.nucleus.queue, self.nucleus.scheduler.current());
        let ticket = Ticket { future, under_way: false, counted: false, rank: self.rank() };
        queue.free_thread(queue.wait_for_thread(ticket).await);
    }
}
