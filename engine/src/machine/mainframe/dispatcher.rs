//! The processors of each system, and who gets the next that comes free.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::machine::{Job, Policy, Rank};
use crate::user::Class;

/// Who wants a processor.
#[derive(Clone)]
pub enum Claimant {
    Interrupt,
    Server,
    /// A user outside the `mixed` workload.
    User,
    Job(Arc<Job>),
}

impl Claimant {
    pub fn rank(&self, policy: Policy, since_ns: u64) -> Rank {
        match self {
            Self::Interrupt => Rank::interrupt(since_ns),
            Self::Server => Rank::server(since_ns),
            Self::User => Rank::job(Class::Interactive.usual_priority(), since_ns),
            Self::Job(job) => job.rank(policy, since_ns),
        }
    }
}

struct Waiter {
    claimant: Claimant,
    since_ns: u64,
    go: oneshot::Sender<()>,
}

#[derive(Default)]
struct System {
    busy: usize,
    /// By rank, then by arrival.
    ready: BTreeMap<(Rank, u64), Waiter>,
}

#[derive(Default)]
pub struct Dispatcher {
    systems: Vec<System>,
    cps: usize,
    arrivals: u64,
    pub policy: Policy,
}

impl Dispatcher {
    /// A system that is no longer wanted stays, for those who are on it.
    pub fn resize(&mut self, systems: usize, cps: usize) {
        self.systems.resize_with(systems.max(self.systems.len()), System::default);
        self.cps = cps;
        (0..self.systems.len()).for_each(|system| self.dispatch(system));
    }

    pub fn busy(&self, system: usize) -> usize {
        self.systems[system].busy
    }

    /// Takes a processor, or returns what to wait on for one.
    #[inline]
    pub fn claim(
        &mut self,
        system: usize,
        claimant: &Claimant,
        since_ns: u64,
    ) -> Option<oneshot::AsyncReceiver<()>> {
        let System { busy, ready } = &mut self.systems[system];
        if *busy < self.cps {
            *busy += 1;
            return None;
        }
        let (go, turn) = oneshot::async_channel();
        self.arrivals += 1;
        let place = (claimant.rank(self.policy, since_ns), self.arrivals);
        ready.insert(place, Waiter { claimant: claimant.clone(), since_ns, go });
        Some(turn)
    }

    #[inline]
    pub fn release(&mut self, system: usize) {
        self.systems[system].busy -= 1;
        self.dispatch(system);
    }

    /// Whether someone who has a processor must give it up.
    #[inline]
    pub fn is_outranked(&self, system: usize, claimant: &Claimant, since_ns: u64) -> bool {
        let System { busy, ready } = &self.systems[system];
        let best = ready.first_key_value().map(|((rank, _), _)| *rank);
        *busy > self.cps || best.is_some_and(|best| best < claimant.rank(self.policy, since_ns))
    }

    /// Puts the queues in order again, as priorities may have changed.
    pub fn rerank(&mut self) {
        for System { ready, .. } in &mut self.systems {
            let rank = |((_, arrival), it): (_, Waiter)| {
                ((it.claimant.rank(self.policy, it.since_ns), arrival), it)
            };
            *ready = std::mem::take(ready).into_iter().map(rank).collect();
        }
    }

    #[inline]
    fn dispatch(&mut self, system: usize) {
        let System { busy, ready } = &mut self.systems[system];
        while *busy < self.cps
            && let Some((_, waiter)) = ready.pop_first()
        {
            *busy += usize::from(waiter.go.send(()).is_ok());
        }
    }
}
