//! The table of threads. A sample has only the busiest.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde_json::json;

use super::{Row, file_name, row};
use crate::cluster::{Cluster, Member};
use crate::data::Data;
use crate::machine::{Account, Machine};
use crate::metrics::{Activity, State};

const THREAD_ROWS: usize = 128;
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

pub fn all<M: Machine, D: Data>(cluster: &Cluster<M, D>, most: usize) -> Vec<Row> {
    threads(cluster).take(most).map(|thread| thread.row(cluster)).collect()
}

/// What the busiest threads have done since `seen`. Each nucleus's others are summed as thread 0.
pub fn busy<M: Machine, D: Data>(cluster: &Cluster<M, D>, seen: &mut ThreadTotals) -> Vec<Row> {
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
