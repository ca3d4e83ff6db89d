//! What a sample says about the jobs of the `mixed` workload.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde_json::json;

use super::{Row, row};
use crate::cluster::Cluster;
use crate::data::Data;
use crate::machine::{Job, Machine, Phase};
use crate::user::{Class, UserNo};

const JOB_ROWS: usize = 40;

/// Processor time, transactions and response time.
type Amounts = [u64; 3];

pub type JobTotals = BTreeMap<UserNo, Amounts>;

fn amounts(job: &Job) -> Amounts {
    [job.cpu_ns.get() / 1000, job.transactions.get(), job.response_ns.get() / 1000]
}

/// The columns of `system`. Response times leave out the heavy jobs, for whom nobody waits.
pub fn totals<M: Machine, D: Data>(cluster: &Cluster<M, D>) -> Row {
    let mut sums = [Amounts::default(); Class::ALL.len()];
    cluster.jobs.each(|job, _| {
        sums[job.class as usize].iter_mut().zip(amounts(job)).for_each(|(sum, it)| *sum += it);
    });
    let [interactive, favoured, heavy, batch] = sums;
    row(json!({
        "interactive_us": interactive[0] + heavy[0],
        "favoured_us": favoured[0],
        "batch_us": batch[0],
        "interactive_transactions": interactive[1],
        "interactive_response_us": interactive[2],
    }))
}

/// What the busiest jobs, and any that the operator has touched, have done since `seen`.
pub fn busy<M: Machine, D: Data>(cluster: &Cluster<M, D>, seen: &mut JobTotals) -> Vec<Row> {
    rows(cluster, seen, JOB_ROWS)
}

pub fn all<M: Machine, D: Data>(cluster: &Cluster<M, D>, most: usize) -> Vec<Row> {
    rows(cluster, &mut JobTotals::new(), most)
}

fn rows<M: Machine, D: Data>(
    cluster: &Cluster<M, D>,
    seen: &mut JobTotals,
    most: usize,
) -> Vec<Row> {
    let (policy, mut jobs) = (cluster.policy(), Vec::new());
    cluster.jobs.each(|job, active| {
        let (mut recent, phase) = (amounts(job), job.phase());
        let before = seen.insert(job.number, recent).unwrap_or_default();
        recent.iter_mut().zip(before).for_each(|(amount, before)| *amount -= before);
        let touched = job.is_held() || job.priority() != job.class.usual_priority();
        // A starving batch job has used nothing, and is the one to see.
        let notable = touched || !job.class.rests();
        let order = (!notable, Reverse(recent[0]), phase == Phase::Think, job.number);
        if active {
            jobs.push((
                order,
                job.class,
                job.priority(),
                job.running_priority(policy),
                phase,
                recent,
            ));
        }
    });
    jobs.sort_unstable_by_key(|job| job.0);
    jobs.truncate(most);
    let rows = jobs.into_iter().map(|((.., number), class, priority, running, phase, recent)| {
        let (stem, word) = match class {
            Class::Interactive => ("USER", "interactive"),
            Class::Favoured => ("FAVOURED", "favoured"),
            Class::Heavy => ("HEAVY", "interactive"),
            Class::Batch => ("BATCH", "batch"),
        };
        row(json!({
            "job": number,
            "name": format!("{stem}{:03}", number - class.base()),
            "class": word,
            "priority": priority,
            "running_priority": running,
            "state": phase,
            "cpu_us": recent[0],
            "transactions": recent[1],
            "response_us": recent[2],
        }))
    });
    rows.collect()
}
