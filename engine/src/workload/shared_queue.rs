//! The one queue from which all nuclei take their transactions under `workload.routing=shared`.

use std::sync::atomic::AtomicU64;

use event_listener::Event;
use parking_lot::Mutex;

use super::backlog::Backlog;

#[derive(Default)]
pub struct SharedQueue {
    pub backlog: Mutex<Backlog>,
    /// Notified when transactions join the queue that are older than the next arrival.
    pub refilled: Event,
    /// The transactions that a nucleus took and could not end, and that went back.
    pub requeued: AtomicU64,
    /// The processor time of the nuclei's requests to the queue.
    pub cpu_ns: AtomicU64,
}
