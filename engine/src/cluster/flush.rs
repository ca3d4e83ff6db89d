//! The buffer flush: one task for the whole cluster, which writes a checkpoint and then casts the
//! changed blocks out in phases.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use event_listener::Event;
use parking_lot::Mutex;
use serde::Serialize;

use super::roster::Mode;
use super::{CacheStructure, Cluster, until};
use crate::block::BlockId;
use crate::config::Config;
use crate::data::Data;
use crate::error::Result;
use crate::machine::{Machine, Meter, Operation};
use crate::metrics::messages::{MessageKind, milliseconds, plural};
use crate::metrics::{FlushCounters, Gauge, Occupancy, SharedU64};
use crate::response::{Reply, Response};
use crate::storage::checkpoint::Checkpoint;

const MESSAGE_GAP_NS: u64 = 10_000_000_000;
/// The longest that the sampler is expected to take between reading the clock and the counters.
const SAMPLE_LAG_NS: u64 = 10_000_000_000;
/// How often SYNCC looks whether the open transactions have ended.
const SYNCC_POLL_NS: u64 = 5_000_000;

/// Why a flush begins. When several apply, the later in this list is recorded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(into = "&str")]
pub enum Reason {
    /// LFIOP bytes of changed blocks have gathered.
    Lfiop,
    /// They fill half of the cache's data elements.
    Cache,
    /// With CLUSTER=NO, they fill a quarter of the pool.
    Pool,
    /// A nucleus has used half of its LP.
    Work,
    StructureFull,
    /// A new file must be in a checkpoint before WORK can refer to it.
    File,
    Operator,
    Syncc,
    Shutdown,
}

impl From<Reason> for &str {
    fn from(reason: Reason) -> Self {
        match reason {
            Reason::Lfiop => "LFIOP",
            Reason::Cache => "cache",
            Reason::Pool => "pool",
            Reason::Work => "WORK",
            Reason::StructureFull => "structure full",
            Reason::File => "file",
            Reason::Operator => "operator",
            Reason::Syncc => "SYNCC",
            Reason::Shutdown => "shutdown",
        }
    }
}

/// What one flush is to write.
struct Snapshot<I> {
    reason: Reason,
    epoch: u64,
    checkpoint: Option<Checkpoint>,
    blocks: Vec<(BlockId, I)>,
}

/// The state of the flush task that nuclei and the sampler read.
#[derive(Default)]
pub struct Flusher {
    pub wanted: Event,
    /// Notified when a checkpoint is durable, when a phase ends and when a flush ends.
    pub progress: Event,
    /// Transactions of earlier epochs no longer need WORK.
    durable_epoch: AtomicU64,
    /// The epoch of the last flush that has ended, with all its blocks in their places.
    completed_epoch: SharedU64,
    /// Goes up whenever room may have been freed for a stalled update. Written under the cache
    /// latch.
    pub room_generation: SharedU64,
    pub meter: Arc<Meter>,
    /// For SYNCC, which waits beside the flush.
    pub helper_meter: Arc<Meter>,
    pub counters: FlushCounters,
    pub reasons: Mutex<BTreeMap<Reason, u64>>,
    /// The step that the present flush is at. None between flushes.
    step: Mutex<Option<String>>,
    busy: Mutex<Occupancy>,
    /// The blocks of the present phase.
    pub io_pool_bytes: Gauge,
}

impl Flusher {
    pub fn new(epoch: u64) -> Self {
        let flusher = Self { durable_epoch: epoch.into(), ..Self::default() };
        flusher.completed_epoch.set(epoch);
        flusher
    }

    pub fn doing(&self) -> String {
        self.step.lock().clone().unwrap_or_else(|| "idle".into())
    }

    /// For how long a flush has been running, in all.
    pub fn busy_ns(&self, now_ns: u64) -> u64 {
        self.busy.lock().total_ns(now_ns)
    }

    fn begin(&self, step: Option<String>, now_ns: u64) {
        let is_running = step.is_some();
        let was_running = std::mem::replace(&mut *self.step.lock(), step).is_some();
        if is_running != was_running {
            let mut busy = self.busy.lock();
            busy.prune(now_ns.saturating_sub(SAMPLE_LAG_NS));
            busy.change(now_ns, if is_running { 1 } else { -1 });
        }
    }

    pub fn cpu_ns(&self) -> u64 {
        self.meter.total_ns() + self.helper_meter.total_ns()
    }

    pub fn durable_epoch(&self) -> u64 {
        self.durable_epoch.load(Ordering::Acquire)
    }

    pub fn completed_epoch(&self) -> u64 {
        self.completed_epoch.get()
    }
}

impl<M: Machine, D: Data> Cluster<M, D> {
    pub fn want_flush(&self, structure: &mut CacheStructure<D::Image>, reason: Reason) {
        if structure.flush_wanted.is_none() {
            self.flusher.wanted.notify(1);
        }
        structure.flush_wanted = structure.flush_wanted.max(Some(reason));
    }

    #[inline]
    pub fn flush_if_due(&self, structure: &mut CacheStructure<D::Image>, config: &Config) {
        let (cache, lfiop_bytes) = (&structure.cache, config.flush.lfiop_bytes);
        if structure.flush_wanted.is_some() || cache.due_bytes == 0 {
            return;
        }
        if lfiop_bytes > 0 && cache.due_bytes >= lfiop_bytes {
            self.want_flush(structure, Reason::Lfiop);
        } else if cache.due_bytes >= cache.data_bytes.size() / 2 {
            self.want_flush(structure, config.cluster.map_or(Reason::Pool, |_| Reason::Cache));
        }
    }

    /// Returns once everything changed so far is in a durable checkpoint.
    pub async fn checkpoint(&self, reason: Reason) -> Reply<()> {
        let epoch = {
            let mut structure = self.structure.lock();
            self.want_flush(&mut structure, reason);
            structure.ledger.epoch
        };
        self.flush_progress(|| self.flusher.durable_epoch() > epoch).await
    }

    /// The rest of SYNCC, once new transactions have been paused.
    pub async fn reach_commit_point(&self) {
        let since_ns = self.machine.now_ns();
        while self.locks.lock().count.used() > 0 && self.closed.get() == 0 {
            self.machine.sleep_until(self.machine.now_ns() + SYNCC_POLL_NS).await;
        }
        if self.checkpoint(Reason::Syncc).await.is_ok() {
            let time = milliseconds(self.machine.now_ns() - since_ns);
            let text = format!(
                "SYNCC: all users reached a common commit point; updates paused for {time}"
            );
            self.emit(MessageKind::SYNCHRONISED, None, text);
        }
        self.resume_holds();
    }

    pub fn resume_holds(&self) {
        self.locks.lock().paused = false;
        self.state_changed.notify(usize::MAX);
    }

    /// Waits until `ready` is true, checking each time that the flush makes progress.
    pub async fn flush_progress(&self, mut ready: impl FnMut() -> bool) -> Reply<()> {
        let stopped = || self.failure().is_some() || self.closed.get() != 0;
        until(&self.flusher.progress, || match ready() {
            true => Some(Ok(())),
            false => stopped().then_some(Err(Response::NucleusDown)),
        })
        .await
    }

    /// The flush task. It outlives the nuclei, and closes the database after the last.
    pub async fn run_flushes(&self) {
        self.guard(self.flush_until_ended()).await;
        until(&self.state_changed, || self.roster.lock().ended).await;
        self.closed.set(1);
        self.flusher.progress.notify(usize::MAX);
        self.state_changed.notify(usize::MAX);
    }

    async fn flush_until_ended(&self) -> Result<()> {
        let ended = || self.roster.lock().ended;
        while self.failure().is_none() && ended().is_none() {
            let listener = self.flusher.wanted.listen();
            if self.structure.lock().flush_wanted.is_some() {
                self.flush().await?;
            } else if self.failure().is_none() && ended().is_none() {
                listener.await;
            }
        }
        if self.failure().is_some() {
            return Ok(());
        }
        if ended() == Some(Mode::Cancelled) {
            let text = "Cancelled without a flush; the next start will do an autorestart";
            self.emit(MessageKind::ENDED, None, text.into());
        } else {
            self.want_flush(&mut self.structure.lock(), Reason::Shutdown);
            if let Some(mut checkpoint) = self.flush().await? {
                checkpoint.close(&self.disks).await?;
            }
            self.emit(
                MessageKind::ENDED,
                None,
                "Ended normally; every change is in ASSO and DATA".into(),
            );
        }
        Ok(())
    }

    async fn flush(&self) -> Result<Option<Checkpoint>> {
        let (flusher, started_ns, flush_scale) =
            (&self.flusher, self.machine.now_ns(), self.config().flush_scale);
        let Snapshot { reason, epoch, mut checkpoint, mut blocks } = self.snapshot();
        *flusher.reasons.lock().entry(reason).or_default() += flush_scale;
        let lap = |doing: Option<String>| {
            flusher.begin(doing, self.machine.now_ns());
            flusher.progress.notify(usize::MAX);
        };

        flusher.begin(Some("checkpoint".into()), started_ns);
        blocks.sort_unstable_by_key(|(block, _)| *block);
        if let Some(checkpoint) = &mut checkpoint {
            checkpoint.commit(&self.disks, &self.data, &blocks).await?;
            flusher.durable_epoch.store(epoch, Ordering::Release);
        }

        let (count, mut phases) = (blocks.len(), 0);
        let mut rest = blocks.into_iter();
        while rest.len() > 0 {
            // Read afresh for each phase, so that a change of setting helps a flush under way.
            let Config { flush: config, merged_phase_bytes, .. } = *self.config();
            let (size, bytes) =
                self.phase_size(rest.as_slice(), config.lfiop_bytes.max(merged_phase_bytes));
            let merged = match merged_phase_bytes > config.lfiop_bytes {
                true => bytes.div_ceil(config.lfiop_bytes),
                false => 1,
            };
            flusher.io_pool_bytes.set(bytes / merged);
            let left = (rest.len() * merged as usize).div_ceil(size);
            lap(Some(format!("phase {}/{}", phases + 1, phases + left)));
            let mut phase: Vec<_> = rest.by_ref().take(size).collect();
            for (block, _) in &phase {
                let bytes = self.disks.device.block_bytes(*block);
                self.machine.charge(Operation::CastOut { bytes });
                self.machine.spend(&flusher.meter).await;
            }
            self.disks.write_blocks(&self.data, &mut phase, config).await?;
            for some in phase.chunks(256) {
                let mut structure = self.structure.lock();
                some.iter().for_each(|(block, _)| structure.cache.end_cast_out(*block));
                flusher.room_generation.add(1);
            }
            phases += merged as usize;
            flusher.io_pool_bytes.set(0);
            flusher.counters.flush_phases.add(flush_scale * merged);
            flusher.counters.blocks_flushed.add(size as u64);
        }
        lap(Some("sync".into()));
        if let Some(checkpoint) = &checkpoint {
            checkpoint.complete(&self.disks).await?;
        }
        flusher.durable_epoch.store(epoch, Ordering::Release);
        {
            let mut structure = self.structure.lock();
            flusher.room_generation.add(std::mem::take(&mut structure.suspended).into());
        }
        flusher.counters.flushes.add(flush_scale);
        flusher.completed_epoch.set(epoch);
        lap(None);
        self.report_flush(reason, count, phases, started_ns);
        Ok(checkpoint)
    }

    /// Takes the changed blocks and the ledger at one instant, and starts a new epoch.
    fn snapshot(&self) -> Snapshot<D::Image> {
        let synchronous = self.config().flush.lfiop_bytes == 0;
        let mut structure = self.structure.lock();
        structure.suspended = synchronous;
        structure.ledger.epoch += 1;
        let (ledger, epoch) = (&structure.ledger, structure.ledger.epoch);
        let checkpoint = D::HAS_BYTES.then(|| Checkpoint {
            epoch,
            files: ledger.files.clone(),
            top_isns: self.catalog.top_isns(ledger.files.len()),
            open: ledger.open_transactions(),
            work_files: self.work_files.load(Ordering::Acquire),
            ..Checkpoint::default()
        });
        let reason = structure.flush_wanted.take().expect("a flush has a reason");
        Snapshot { reason, epoch, checkpoint, blocks: structure.cache.begin_cast_out() }
    }

    /// How many of these blocks make a phase, and how much of LFIOP they take.
    fn phase_size(&self, blocks: &[(BlockId, D::Image)], lfiop_bytes: u64) -> (usize, u64) {
        if lfiop_bytes == 0 {
            return (blocks.len(), 0);
        }
        let (device, mut count, mut total_bytes) = (self.data.device(), 0, 0);
        for bytes in blocks.iter().map(|(block, _)| device.block_bytes(*block) as u64) {
            if count > 0 && total_bytes + bytes > lfiop_bytes {
                break;
            }
            (count, total_bytes) = (count + 1, total_bytes + bytes);
        }
        (count, total_bytes)
    }

    fn report_flush(&self, reason: Reason, blocks: usize, phases: usize, started_ns: u64) {
        let now_ns = self.machine.now_ns();
        let kind = if reason >= Reason::Operator {
            MessageKind::FLUSH_ON_REQUEST
        } else {
            MessageKind::FLUSH
        };
        let full_size = |amount| self.full_size(amount) / self.config().flush_scale;
        let is_due = || self.messages.is_due(self.full_size(now_ns), kind, MESSAGE_GAP_NS);
        if kind == MessageKind::FLUSH_ON_REQUEST || is_due() {
            let text = format!(
                "Buffer flush {} ({}): {} in {}, {}",
                self.flusher.counters.flushes.get(),
                <&str>::from(reason),
                plural(full_size(blocks as u64), "block"),
                plural(phases, "phase"),
                milliseconds(full_size(now_ns - started_ns)),
            );
            self.emit(kind, None, text);
        }
    }
}
