//! `workload.rate` in a nucleus: its share of the arrivals, and how its users take them.

use std::future::poll_fn;
use std::task::Poll;

use futures_lite::FutureExt;

use super::Nucleus;
use crate::config::{Routing, WorkloadConfig};
use crate::data::Data;
use crate::machine::Machine;
use crate::user::Class;

impl<M: Machine, D: Data> Nucleus<'_, M, D> {
    /// Gives this nucleus the same share of the rate as it has of the users. If it has no users, it
    /// passes its backlog to the first of the `active` nuclei. Under shared routing, the shared
    /// queue gets both instead. Returns whether its users must look at the backlog again.
    pub fn follow_rate(&self, workload: WorkloadConfig, active: &[usize]) -> bool {
        self.follow_shared_rate(active);
        let (cluster, now_ns) = (self.cluster, self.scheduler.now_ns());
        let shares = workload.routing == Routing::Shared;
        let users = if shares { 0 } else { self.quotas[Class::Interactive as usize].get() };
        let per_s = workload.rate * f64::from(users) / f64::from(workload.users.max(1));
        let mut backlog = self.member.backlog.lock();
        let changed = backlog.set_rate(per_s, cluster.seed ^ !(self.index as u64), now_ns);
        if workload.rate == 0.0 {
            backlog.drop_all(now_ns);
        } else if shares && backlog.waiting() > 0 {
            let arrivals_ns = backlog.hand_over(now_ns);
            drop(backlog);
            cluster.shared_queue.backlog.lock().adopt(arrivals_ns, now_ns);
            cluster.shared_queue.refilled.notify(usize::MAX);
        } else if let Some(&heir) = active.first().filter(|&&heir| heir != self.index)
            && users == 0
            && backlog.waiting() > 0
        {
            let arrivals_ns = backlog.hand_over(now_ns);
            drop(backlog);
            let heir = cluster.member(heir);
            heir.backlog.lock().adopt(arrivals_ns, now_ns);
            heir.wake_users();
        }
        changed
    }

    /// Waits for a transaction to start, and returns when it arrived. Returns None as soon as
    /// `give_up` is true.
    pub async fn next_arrival(&self, give_up: impl Fn() -> bool) -> Option<u64> {
        let backlog = &self.member.backlog;
        let arrival = async {
            // Only one free user watches the clock, so an arrival does not wake them all.
            let _turn = self.next_to_start.acquire().await;
            self.scheduler.sleep_until(|| backlog.lock().due_ns()).await;
            backlog.lock().take(self.scheduler.now_ns())
        };
        unless(give_up, arrival).await.flatten()
    }
}

/// Waits for `event`, or returns None as soon as `give_up` is true when the future is woken.
pub async fn unless<T>(give_up: impl Fn() -> bool, event: impl Future<Output = T>) -> Option<T> {
    let given_up = poll_fn(|_| if give_up() { Poll::Ready(None) } else { Poll::Pending });
    given_up.or(async { Some(event.await) }).await
}
