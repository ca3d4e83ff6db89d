//! The tables with a row for each thread, user or held record. They can be long, so a sample has
//! only the rows that matter most.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use serde_json::json;

use super::{Row, row};
use crate::cluster::{Cluster, Member};
use crate::data::{Data, FileNo};
use crate::machine::{Account, Machine};
use crate::metrics::{Activity, State};

const THREAD_ROWS: usize = 128;
const WAITERS_NAMED: usize = 5;
const THREAD_COLUMNS: [&str; 8] = [
    "commands",
    "cpu_us",
    "sync_io",
    "async_io",
    "wait_read_us",
    "wait_log_us",
    "wait_full_us",
    "wait_flush_us",
];

type Amounts = [u64; THREAD_COLUMNS.len()];

/// The totals of each thread that has ever been used, by nucleus and thread number.
pub type ThreadTotals = BTreeMap<(usize, usize), Amounts>;

pub fn file_name<M: Machine, D: Data>(cluster: &Cluster<M, D>, file: FileNo) -> &str {
    cluster.catalog.file(file).map_or("", |file| &file.definition.name)
}

struct ThreadUsage {
    nucleus: usize,
    number: usize,
    activity: Option<Activity>,
    amounts: Amounts,
}

impl ThreadUsage {
    fn of(nucleus: usize, member: &Member, index: usize) -> Self {
        let counters = &member.counters.threads[index];
        let wait_us = |state: State| counters.waits[state as usize].us();
        let amounts = [
            counters.commands.get(),
            member.meter.spent_ns(Account::thread(index as u8)) / 1000,
            counters.sync_io.get(),
            counters.async_io.get(),
            wait_us(State::Read),
            wait_us(State::Log),
            wait_us(State::Full),
            wait_us(State::Flush),
        ];
        let activity = Activity::unpack(counters.activity.get());
        Self { nucleus: nucleus + 1, number: index + 1, activity, amounts }
    }

    fn state(&self) -> State {
        self.activity.map_or(State::Idle, |activity| activity.state)
    }

    fn busy_us(&self) -> u64 {
        self.amounts[1] + self.amounts[4..].iter().sum::<u64>()
    }

    fn row<M: Machine, D: Data>(&self, cluster: &Cluster<M, D>) -> Row {
        let mut row = row(json!({
            "nucleus": self.nucleus,
            "thread": self.number,
            "state": self.state(),
            "command": self.activity.map(|it| it.code),
            "file": self.activity.map(|it| file_name(cluster, it.file)),
            "user": self.activity.map(|it| it.user),
        }));
        row.extend(
            THREAD_COLUMNS.iter().zip(self.amounts).map(|(&name, it)| (name.into(), it.into())),
        );
        row
    }
}

/// Every thread there is now, and those that a smaller NT has done away with.
fn threads<M: Machine, D: Data>(cluster: &Cluster<M, D>) -> impl Iterator<Item = ThreadUsage> {
    cluster.members().flat_map(|(nucleus, member)| {
        let (counters, nt) = (&member.counters, member.counters.pools.nt.size() as usize);
        let exists =
            move |&index: &usize| index < nt || counters.threads[index].activity.get() != 0;
        (0..counters.threads.len())
            .filter(exists)
            .map(move |index| ThreadUsage::of(nucleus, member, index))
    })
}

pub fn all_threads<M: Machine, D: Data>(cluster: &Cluster<M, D>, most: usize) -> Vec<Row> {
    threads(cluster).take(most).map(|thread| thread.row(cluster)).collect()
}

/// What the busiest threads have done since `seen`. Each nucleus's others are summed as thread 0.
pub fn busy_threads<M: Machine, D: Data>(
    cluster: &Cluster<M, D>,
    seen: &mut ThreadTotals,
) -> Vec<Row> {
    let mut busy: Vec<_> = threads(cluster).filter(|thread| thread.activity.is_some()).collect();
    busy.retain_mut(|thread| {
        let before =
            seen.insert((thread.nucleus, thread.number), thread.amounts).unwrap_or_default();
        thread.amounts.iter_mut().zip(before).for_each(|(amount, before)| *amount -= before);
        thread.amounts != Amounts::default() || thread.state() != State::Idle
    });
    busy.sort_by_key(|thread| Reverse(thread.busy_us()));
    let mut others = BTreeMap::<usize, Amounts>::new();
    for thread in busy.split_off(busy.len().min(THREAD_ROWS)) {
        let sums = others.entry(thread.nucleus).or_default();
        sums.iter_mut().zip(thread.amounts).for_each(|(sum, amount)| *sum += amount);
    }
    let summed = |(nucleus, amounts)| ThreadUsage { nucleus, number: 0, activity: None, amounts };
    busy.extend(others.into_iter().map(summed));
    busy.sort_by_key(|thread| (thread.nucleus, thread.number));
    busy.iter().map(|thread| thread.row(cluster)).collect()
}

fn keep_first<T, K: Ord>(items: &mut Vec<T>, most: usize, key: impl Fn(&T) -> K) {
    if items.len() > most {
        items.select_nth_unstable_by_key(most, &key);
        items.truncate(most);
    }
    items.sort_unstable_by_key(key);
}

/// Users with a session: those in a transaction first, then by the time that they have left.
pub fn users<M: Machine, D: Data>(cluster: &Cluster<M, D>, most: usize) -> Vec<Row> {
    let (config, now_ns, mut users) = (cluster.config(), cluster.machine.now_ns(), Vec::new());
    for (nucleus, member) in cluster.members() {
        let limits = &config.nuclei[nucleus.min(config.nuclei.len() - 1)];
        for (_, user) in member.users.lock().iter().filter(|(_, user)| user.open.get() != 0) {
            let Some(activity) = Activity::unpack(user.activity.get()) else { continue };
            let (limit, deadline_ns) =
                user.deadline_ns(limits, activity.state == State::Idle, now_ns);
            let held = user.held.get();
            users.push((
                (held == 0, deadline_ns, user.number),
                nucleus,
                user.kind,
                activity,
                held,
                limit,
            ));
        }
    }
    keep_first(&mut users, most, |user| user.0);
    let rows =
        users.into_iter().map(|((_, deadline_ns, user), nucleus, kind, activity, held, limit)| {
            row(json!({
                "user": user,
                "nucleus": nucleus + 1,
                "kind": kind,
                "state": activity.state,
                "command": activity.code,
                "file": file_name(cluster, activity.file),
                "held": held,
                "limit": limit,
                "left_ms": deadline_ns.saturating_sub(now_ns) / 1_000_000,
            }))
        });
    rows.collect()
}

/// Held records, those with the longest queues first.
pub fn holds<M: Machine, D: Data>(cluster: &Cluster<M, D>, most: usize) -> Vec<Row> {
    let locks = cluster.locks.lock();
    let mut holds: Vec<_> = locks.holds().collect();
    keep_first(&mut holds, most, |(record, hold)| (Reverse(hold.waiters.len()), **record));
    let copy = |(record, hold): (&_, &crate::cluster::locks::Hold)| {
        let first = hold.waiters.iter().take(WAITERS_NAMED).map(|(user, _)| user.to_string());
        (*record, hold.user, hold.waiters.len(), first.collect::<Vec<_>>().join(" "))
    };
    let holds: Vec<(crate::cluster::locks::RecordId, _, _, _)> =
        holds.into_iter().map(copy).collect();
    drop(locks);
    let mut nuclei: FxHashMap<_, Option<usize>> = holds.iter().map(|hold| (hold.1, None)).collect();
    for (nucleus, member) in cluster.members().filter(|_| !holds.is_empty()) {
        for (_, user) in member.users.lock().iter() {
            nuclei.entry(user.number).and_modify(|it| *it = Some(nucleus + 1));
        }
    }
    let rows = holds.into_iter().map(|(record, user, waiting, waiters)| {
        row(json!({
            "file": file_name(cluster, record.file),
            "isn": record.isn,
            "user": user,
            "nucleus": nuclei[&user],
            "waiting": waiting,
            "waiters": waiters,
        }))
    });
    rows.collect()
}
