//! The tables that say who holds what and who waits for whom: `users`, `holds` and `blockers`.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde_json::json;

use super::{Row, file_name, keep_first, row};
use crate::cluster::Cluster;
use crate::cluster::locks::RecordId;
use crate::cluster::user::User;
use crate::data::Data;
use crate::machine::Machine;
use crate::metrics::{Activity, State};
use crate::user::{ProgramNo, UserNo};

const WAITERS_NAMED: usize = 5;

/// A user's wait for a record.
struct HoldWait {
    record: RecordId,
    holder: UserNo,
}

/// The end of a chain of waits: a holder who waits for no record, and the record that it holds.
type Head = (UserNo, RecordId);

/// The users and their waits for records, at one moment.
pub struct Snapshot<'a, M: Machine, D: Data> {
    cluster: &'a Cluster<M, D>,
    now_ns: u64,
    /// With the index of each one's nucleus.
    users: Vec<(usize, Arc<User>)>,
    /// Where each user is in `users`.
    places: FxHashMap<UserNo, usize>,
    waits: FxHashMap<UserNo, HoldWait>,
    /// For each waiting user.
    heads: FxHashMap<UserNo, Head>,
}

impl<'a, M: Machine, D: Data> Snapshot<'a, M, D> {
    pub fn take(cluster: &'a Cluster<M, D>) -> Self {
        // Nuclei need these locks, so each is held only for a plain copy.
        let waits = Vec::from_iter(cluster.locks.lock().waits());
        let mut users = Vec::new();
        for (nucleus, member) in cluster.members() {
            users.extend(member.users.lock().iter().map(|(_, user)| (nucleus, Arc::clone(user))));
        }
        let wait = |(user, record, holder)| (user, HoldWait { record, holder });
        let waits = waits.into_iter().map(wait).collect();
        let places = users.iter().enumerate().map(|(place, it)| (it.1.number, place)).collect();
        let now_ns = cluster.machine.now_ns();
        Self { cluster, now_ns, users, places, heads: heads(&waits), waits }
    }

    pub fn present(&self) -> impl Iterator<Item = &User> {
        self.users.iter().map(|(_, user)| &**user)
    }

    fn find(&self, user: UserNo) -> Option<&(usize, Arc<User>)> {
        self.places.get(&user).map(|&place| &self.users[place])
    }

    /// Users with a session: those in a transaction first, then by the time that they have left.
    pub fn users(&self, most: usize) -> Vec<Row> {
        let config = self.cluster.config();
        let open = self.users.iter().filter(|(_, user)| user.open.get() != 0);
        let timed = open.filter_map(|(nucleus, user)| {
            let limits = &config.nuclei[(*nucleus).min(config.nuclei.len() - 1)];
            let idle = Activity::unpack(user.activity.get())?.state == State::Idle;
            let (limit, deadline_ns) = user.deadline_ns(limits, idle, self.now_ns);
            Some(((user.held.get() == 0, deadline_ns, user.number), user.kind, limit))
        });
        let mut users: Vec<_> = timed.collect();
        keep_first(&mut users, most, |user| user.0);
        let mut waiting = FxHashMap::<UserNo, u64>::default();
        self.waits.values().for_each(|wait| *waiting.entry(wait.holder).or_default() += 1);
        let rows = users.into_iter().map(|((_, deadline_ns, user), kind, limit)| {
            let (wait, activity) = (self.waits.get(&user), self.activity(user));
            let mut columns = self.transaction(user);
            columns.extend(row(json!({
                "kind": kind,
                "file": activity.map(|it| file_name(self.cluster, it.file)),
                "limit": limit,
                "left_ms": deadline_ns.saturating_sub(self.now_ns) / 1_000_000,
                "waiting": waiting.get(&user).unwrap_or(&0),
                "blocked_by": wait.map(|it| it.holder),
                "isn": wait.map(|it| it.record.isn),
            })));
            columns
        });
        rows.collect()
    }

    /// Held records, those with the longest queues first.
    pub fn holds(&self, most: usize) -> Vec<Row> {
        let locks = self.cluster.locks.lock();
        let mut holds: Vec<_> = locks.holds().collect();
        keep_first(&mut holds, most, |(record, hold)| (Reverse(hold.waiters.len()), **record));
        let copies = holds.into_iter().map(|(&record, hold)| {
            let first = hold.waiters.iter().take(WAITERS_NAMED).map(|(user, _)| user.to_string());
            (record, hold.user, hold.waiters.len(), first.collect::<Vec<_>>().join(" "))
        });
        let holds: Vec<_> = copies.collect();
        drop(locks);
        let rows = holds.into_iter().map(|(record, user, waiting, waiters)| {
            let mut columns = self.identity(user);
            columns.extend(row(json!({
                "file": file_name(self.cluster, record.file),
                "isn": record.isn,
                "waiting": waiting,
                "waiters": waiters,
                "head_user": self.heads.get(&user).map_or(user, |head| head.0),
            })));
            columns
        });
        rows.collect()
    }

    /// The users at the heads of the chains of waits, those with the most users behind them first.
    pub fn blockers(&self, most: usize) -> Vec<Row> {
        #[derive(Default)]
        struct Behind {
            by_record: BTreeMap<RecordId, u64>,
            users: u64,
            longest_wait_ms: u64,
        }
        let mut blockers = FxHashMap::<UserNo, Behind>::default();
        for (waiter, &(head, record)) in &self.heads {
            let behind = blockers.entry(head).or_default();
            *behind.by_record.entry(record).or_default() += 1;
            behind.users += 1;
            let began_ns = self.find(*waiter).map(|(_, user)| user.wait_began_ns.get());
            // A user joins a record's queue a moment before it publishes its wait.
            if self.activity(*waiter).is_some_and(|it| it.state == State::Hold) {
                let wait_ms = began_ns.map_or(0, |ns| self.age_ms(ns));
                behind.longest_wait_ms = behind.longest_wait_ms.max(wait_ms);
            }
        }
        let mut blockers = Vec::from_iter(blockers);
        keep_first(&mut blockers, most, |(user, behind)| (Reverse(behind.users), *user));
        let rows = blockers.into_iter().filter_map(|(user, behind)| {
            let (record, _) = behind.by_record.iter().min_by_key(|(_, users)| Reverse(**users))?;
            let mut columns = self.transaction(user);
            columns.extend(row(json!({
                "file": file_name(self.cluster, record.file),
                "isn": record.isn,
                "waiting": behind.users,
                "longest_wait_ms": behind.longest_wait_ms,
            })));
            Some(columns)
        });
        rows.collect()
    }

    /// Who a user is. Only its number is known while it moves between nuclei.
    fn identity(&self, number: UserNo) -> Row {
        let found = self.find(number);
        let program = |user: &User| self.cluster.programs.name(user.program.get() as ProgramNo);
        row(json!({
            "user": number,
            "nucleus": found.map(|(nucleus, _)| nucleus + 1),
            "name": found.map(|(_, user)| user.name.as_deref().unwrap_or_default()),
            "program": found.map(|(_, user)| program(user)),
        }))
    }

    /// Who a user is, what it is doing, and how old its transaction is.
    fn transaction(&self, number: UserNo) -> Row {
        let (user, activity) = (self.find(number).map(|it| &it.1), self.activity(number));
        let idle = activity.is_some_and(|it| it.state == State::Idle);
        let in_transaction = user.filter(|it| it.held.get() > 0);
        let mut columns = self.identity(number);
        columns.extend(row(json!({
            "state": activity.map(|it| it.state),
            "command": activity.map(|it| it.code),
            "held": user.map(|it| it.held.get()),
            "transaction_ms": in_transaction.map(|it| self.age_ms(it.first_hold_ns.get())),
            "idle_ms": user.map(|it| if idle { self.age_ms(it.last_reply_ns.get()) } else { 0 }),
        })));
        columns
    }

    fn activity(&self, user: UserNo) -> Option<Activity> {
        Activity::unpack(self.find(user)?.1.activity.get())
    }

    fn age_ms(&self, since_ns: u64) -> u64 {
        self.now_ns.saturating_sub(since_ns) / 1_000_000
    }
}

/// Follows every chain of waits to its head, visiting each user once. No chain is a circle, because
/// the lock structure refuses a wait that would deadlock.
fn heads(waits: &FxHashMap<UserNo, HoldWait>) -> FxHashMap<UserNo, Head> {
    let (mut heads, mut chain) = (FxHashMap::default(), Vec::new());
    heads.reserve(waits.len());
    for &first in waits.keys() {
        let mut user = first;
        let head = loop {
            if let Some(&head) = heads.get(&user) {
                break head;
            }
            chain.push(user);
            let HoldWait { record, holder } = waits[&user];
            if !waits.contains_key(&holder) {
                break (holder, record);
            }
            user = holder;
        };
        heads.extend(chain.drain(..).map(|user| (user, head)));
    }
    heads
}
