//! What a sample says about the transactions that arrive under `workload.rate`.

use std::sync::atomic::Ordering::Relaxed;

use serde_json::json;

use super::{Row, row};
use crate::workload::{Backlog, SharedQueue};

/// The time that a backlog has waited, in those columns of commands that it counts for.
pub fn waits(backlog: &Backlog) -> Row {
    let waited_us = (backlog.waited_ns / 1000) as u64;
    row(json!({"active_us": waited_us, "wait_queued_us": waited_us}))
}

/// What a backlog adds to a row of `nuclei` or `system`.
pub fn of_backlog(backlog: &Backlog) -> Row {
    let mut columns = waits(backlog);
    columns.extend(row(json!({
        "offered_transactions": backlog.arrived,
        "dropped_transactions": backlog.dropped,
        "backlog_transactions": backlog.waiting(),
        "backlog_us": columns["active_us"],
    })));
    columns
}

/// What the shared queue adds to `system`.
pub fn of_shared_queue(queue: &SharedQueue) -> Row {
    let mut columns = of_backlog(&queue.backlog.lock());
    columns.extend(row(json!({
        "shared_queue_depth": columns["backlog_transactions"],
        "requeued_transactions": queue.requeued.load(Relaxed),
        "shared_queue_us": queue.cpu_ns.load(Relaxed) / 1000,
    })));
    columns
}
