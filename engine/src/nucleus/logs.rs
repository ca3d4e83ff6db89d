//! The WORK and PLOG writers. Each has one write in flight, and the commits that gather meanwhile
//! share the next.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::future::poll_fn;
use std::sync::atomic::Ordering;
use std::task::Poll;

use super::Nucleus;
use super::executor::{FutureId, Scheduler};
use crate::cluster::flush::Reason;
use crate::data::{Change, Data};
use crate::error::Result;
use crate::machine::{Account, Machine};
use crate::metrics::messages::MessageKind;
use crate::response::{Reply, Response};
use crate::storage::disks::DataSet;
use crate::storage::log::{Plog, encode_for_plog, encode_for_work, write_frame};

const MESSAGE_GAP_NS: u64 = 1_000_000_000;

/// Commits of one epoch that go out in one write.
struct Group {
    epoch: u64,
    begun_ns: u64,
    bytes: Vec<u8>,
    waiters: Vec<FutureId>,
}

#[derive(Default)]
pub struct Log {
    groups: RefCell<VecDeque<Group>>,
    /// How many groups were ever begun, and how many of those are durable.
    begun: Cell<u64>,
    durable: Cell<u64>,
    failed: Cell<bool>,
    closed: Cell<bool>,
    idle_writer: Cell<Option<FutureId>>,
}

impl Log {
    /// Adds the current future's commit, and returns the number of its group.
    fn append(
        &self,
        scheduler: &Scheduler,
        epoch: u64,
        group_bytes: usize,
        encode: impl FnOnce(&mut Vec<u8>),
    ) -> u64 {
        let mut groups = self.groups.borrow_mut();
        if !groups.back().is_some_and(|last| last.epoch == epoch && last.bytes.len() < group_bytes)
        {
            self.begun.update(|begun| begun + 1);
            groups.push_back(Group {
                epoch,
                begun_ns: scheduler.now_ns(),
                bytes: Vec::with_capacity(1024),
                waiters: Vec::new(),
            });
        }
        let group = groups.back_mut().expect("there is a group by now");
        encode(&mut group.bytes);
        group.waiters.push(scheduler.current());
        drop(groups);
        self.wake_writer(scheduler);
        self.begun.get()
    }

    fn outcome(&self, group: u64) -> Poll<Reply<()>> {
        match (self.durable.get() >= group, self.failed.get()) {
            (true, _) => Poll::Ready(Ok(())),
            (false, true) => Poll::Ready(Err(Response::NucleusDown)),
            (false, false) => Poll::Pending,
        }
    }

    /// Lets the writer end once it has written everything.
    pub fn close(&self, scheduler: &Scheduler) {
        self.closed.set(true);
        self.wake_writer(scheduler);
    }

    /// Wakes the writer if it is idle and has a group to write, or must end.
    pub fn wake_writer(&self, scheduler: &Scheduler) {
        let wanted = self.closed.get() || !self.groups.borrow().is_empty();
        let writer = if wanted { self.idle_writer.take() } else { None };
        writer.into_iter().for_each(|writer| scheduler.wake(writer));
    }
}

impl<'a, M: Machine, D: Data> Nucleus<'a, M, D> {
    /// Queues a commit for both logs now, and returns the wait until it is durable in both.
    pub fn log(
        &self,
        epoch: u64,
        sequence: u64,
        changes: &[Change],
    ) -> impl Future<Output = Reply<()>> + use<'a, '_, M, D> {
        let (limits, block_bytes) = (self.limits.get(), self.cluster.data.device().log_bytes);
        let append = |log: &Log, buffers: u32, encode: fn(u64, &[Change], &mut Vec<u8>)| {
            let group_bytes = buffers as usize * block_bytes;
            log.append(&self.scheduler, epoch, group_bytes, |out| encode(sequence, changes, out))
        };
        self.member.meter.enter(Account::LOG);
        self.counters().rare.logged_transactions.add(1);
        let work = append(&self.work, limits.nwork1buffers, encode_for_work);
        let plog = match limits.nplog {
            0 => 0,
            // A model logs every ET to WORK, but the archive needs only changes.
            _ if changes.is_empty() && !D::HAS_BYTES => 0,
            _ => append(&self.plog, limits.nplogbuffers, encode_for_plog),
        };
        poll_fn(move |_| match self.work.outcome(work)? {
            Poll::Ready(()) => self.plog.outcome(plog),
            Poll::Pending => Poll::Pending,
        })
    }

    /// Whether WORK can take another commit. From half of LP on, it asks for a flush.
    pub fn work_has_room(&self) -> bool {
        let (lp, position) = (&self.counters().pools.lp, self.member.work.lock());
        let durable_epoch = self.cluster.flusher.durable_epoch();
        lp.set(position.used_bytes(durable_epoch));
        for epoch in [durable_epoch, durable_epoch + 1] {
            if position.bytes_of(epoch) >= lp.size() / 2 && self.flush_asked_for.get() < epoch {
                self.flush_asked_for.set(epoch);
                self.with_cache(|structure| {
                    if structure.ledger.epoch == epoch {
                        self.cluster.want_flush(structure, Reason::Work);
                    }
                });
            }
        }
        !lp.is_full()
    }

    pub async fn write_work(&self, files: [DataSet<M>; 2]) {
        self.write_groups(&self.work, async |group| {
            let (file, extent) = self.member.work.lock().append::<D>(group.epoch, &group.bytes);
            self.work_has_room();
            write_frame(&files[file], extent, self.counters().pools.lp.size()).await
        })
        .await;
    }

    pub async fn write_plog(&self) {
        let (cluster, mut current) = (self.cluster, None);
        self.write_groups(&self.plog, async |group| {
            let limits = self.limits.get();
            let count = limits.nplog.max(1) as usize;
            let size_bytes = u64::from(limits.plog_blocks) * cluster.data.device().log_bytes as u64;
            let plog = match &mut current {
                Some(plog) => plog,
                None => current.insert(Plog::open_oldest(&cluster.disks, self.index, count).await?),
            };
            let wanted = self.plog_switch_wanted.take();
            if wanted || !plog.has_room(&group.bytes, size_bytes) {
                *plog = Plog::open(&cluster.disks, self.index, (plog.index + 1) % count)?;
                self.counters().rare.plog_switches.add(1);
                let now_ns = cluster.full_size(self.scheduler.now_ns());
                if wanted
                    || cluster.messages.is_due(now_ns, MessageKind::PLOG_SWITCH, MESSAGE_GAP_NS)
                {
                    let why = if wanted { "FEOFPL" } else { "the previous log is full" };
                    self.emit(
                        MessageKind::PLOG_SWITCH,
                        format!("now logs to {}: {why}", plog.file.name),
                    );
                }
            }
            plog.write::<D>(group.epoch, &group.bytes, size_bytes).await
        })
        .await;
    }

    /// Carries out any FEOFPL since the last call, by writing an empty group to the next PLOG.
    pub fn switch_plog_if_wanted(&self, seen: &mut u64) {
        let wanted = self.cluster.plog_switches_wanted.load(Ordering::Relaxed);
        if std::mem::replace(seen, wanted) != wanted && self.limits.get().nplog > 0 {
            self.plog_switch_wanted.set(true);
            self.plog.append(&self.scheduler, self.cluster.flusher.durable_epoch(), 0, |_| ());
        }
    }

    /// Returns the next group to write. A group that is not full waits a little for more commits
    /// while other commands are queued and most threads are free.
    async fn next_group(&self, log: &Log) -> Option<Group> {
        let scheduler = &self.scheduler;
        let due_ns = || {
            log.idle_writer.set(Some(scheduler.current()));
            let groups = log.groups.borrow();
            let busy = self.queue.is_busy();
            match groups.front() {
                Some(group) if busy && groups.len() == 1 => Some(group.begun_ns + M::LOG_GATHER_NS),
                None if !log.closed.get() => None,
                _ => Some(0),
            }
        };
        scheduler.sleep_until(due_ns).await;
        log.idle_writer.set(None);
        log.groups.borrow_mut().pop_front()
    }

    /// After one failed write nothing more is written or acknowledged: what a failed fsync left on
    /// disk is unknown.
    async fn write_groups(&self, log: &Log, mut write: impl AsyncFnMut(&Group) -> Result<()>) {
        let counters = self.counters();
        while let Some(group) = self.next_group(log).await {
            self.member.meter.enter(Account::LOG);
            if !log.failed.get() {
                counters.log_writes_in_progress.take(1);
                let result = write(&group).await;
                self.member.meter.enter(Account::LOG);
                counters.log_writes_in_progress.give(1);
                counters.log_writes.add(1);
                match result {
                    Ok(()) => log.durable.update(|durable| durable + 1),
                    Err(error) => {
                        log.failed.set(true);
                        self.cluster.fail(&error);
                    }
                }
            }
            group.waiters.into_iter().for_each(|future| self.scheduler.wake(future));
        }
    }
}
