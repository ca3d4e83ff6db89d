//! The engine on a modelled mainframe, with block shapes. Its clock moves only when it is told to.

use std::collections::BTreeMap;
use std::ops::Deref;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::Ordering;
use std::sync::{Arc, mpsc};
use std::thread::{self, JoinHandle};

use futures_lite::future::block_on;
use parking_lot::Mutex;
use serde::Deserialize;

use crate::block::Device;
use crate::config::Config;
use crate::data::shapes::{Profile, Shapes};
use crate::error::{Error, Result};
use crate::machine::Machine;
use crate::machine::mainframe::{Constants, Loss, Mainframe, Setup, StructureKind};
use crate::metrics::messages::{MessageKind, plural};
use crate::sampling::{Row, Sample};
use crate::storage::checkpoint::Checkpoint;
use crate::storage::disks::Disks;

type Engine = super::engine::Engine<Mainframe, Shapes>;

/// How often to check whether the run has ended, before and after its last command has begun.
const WATCH_NS: [u64; 2] = [1_000_000, 100_000];
/// How often the machine is told of the memory in use, and of changed priorities.
const STORAGE_NS: u64 = 5_000_000;
const RERANK_NS: u64 = 250_000_000;
/// QDYNPTYADJ's period, at full size.
const REVIEW_S: f64 = 15.0;

/// A modelled machine and its database at full size, and the fraction of them to simulate.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Model {
    pub scale: f64,
    pub setup: Setup,
    pub constants: Constants,
    pub database: Profile,
    pub totals: Totals,
}

/// The columns of each table that add up over a run, and so shrink with its length.
pub type Totals = BTreeMap<String, Vec<String>>;

/// The OS thread that the simulation lives on. It stands still between deadlines.
struct Driver {
    deadlines: mpsc::Sender<(u64, oneshot::Sender<()>)>,
    thread: JoinHandle<()>,
}

pub struct Modelled {
    engine: Arc<Engine>,
    totals: Totals,
    driver: Mutex<Option<Driver>>,
    /// The last deadline given to `advance`, in machine nanoseconds and in full-size seconds.
    /// Keeping both avoids rounding errors in `now_s`.
    asked: Mutex<(u64, f64)>,
}

impl Modelled {
    pub fn start(config: Config, model: Model, seed: u64) -> Result<Self> {
        let Model { scale, setup, constants, database, totals } = model;
        if !(scale > 0.0 && scale <= 1.0) {
            return Err(Error::Input("machine.scale must be above 0 and at most 1".into()));
        }
        let device = Device::new(config.device)?;
        let shapes = Shapes::new(&database, device, scale)?;
        config.workload.map_or(Ok(()), |workload| shapes.check_runs(workload.mix))?;
        let (files, top_isns) = shapes.files().unzip();
        let state = Checkpoint { epoch: 1, files, top_isns, ..Checkpoint::default() };
        let disks =
            Disks::striped(Mainframe::new(constants, setup, scale), device, shapes.containers)?;
        let engine =
            Arc::new(block_on(Engine::resume(disks, shapes, state, config.scaled(scale), seed))?);
        start_periodic_tasks(&engine);

        let ((deadlines, orders), driven) = (mpsc::channel(), Arc::clone(&engine));
        let thread = thread::Builder::new()
            .name("nucmon-model".into())
            .spawn(move || drive(&driven, orders));
        let thread =
            thread.map_err(|error| Error::Failure(format!("cannot start the model: {error}")))?;
        Ok(Self {
            engine,
            totals,
            driver: Some(Driver { deadlines, thread }).into(),
            asked: Mutex::default(),
        })
    }

    /// Runs until [`Modelled::now_s`] is `until_s`, or until the engine has finished.
    pub fn advance(&self, until_s: f64) {
        let driver = self.driver.lock();
        let Some(driver) = driver.as_ref().filter(|_| until_s > self.now_s()) else { return };
        let deadline_ns = (until_s * self.machine().scale() * 1e9).round() as u64;
        let (done, over) = oneshot::channel();
        driver.deadlines.send((deadline_ns, done)).ok();
        over.recv().ok();
        *self.asked.lock() = (deadline_ns, until_s);
    }

    pub fn now_s(&self) -> f64 {
        let (asked_ns, asked_s) = *self.asked.lock();
        if self.machine().kernel().now_ns() == asked_ns {
            asked_s
        } else {
            self.cluster().elapsed_s()
        }
    }

    pub fn sample(&self, consume: bool) -> Sample {
        let mut sample = Sample { t: self.now_s(), ..self.engine.sample(consume) };
        sample.tables.iter_mut().for_each(|(table, rows)| self.bring_to_full_size(table, rows));
        sample
    }

    pub fn inspect(&self, table: &str, most: usize) -> Result<Vec<Row>> {
        let mut rows = self.engine.inspect(table, most)?;
        self.bring_to_full_size(table, &mut rows);
        Ok(rows)
    }

    fn bring_to_full_size(&self, table: &str, rows: &mut [Row]) {
        for column in self.totals.get(table).into_iter().flatten() {
            for value in rows.iter_mut().filter_map(|row| row.get_mut(column)) {
                *value = value.as_u64().map(|amount| self.cluster().full_size(amount)).into();
            }
        }
    }

    pub fn configure(&self, config: Config) -> Result<()> {
        config.workload.map_or(Ok(()), |workload| self.cluster().data.check_runs(workload.mix))?;
        self.engine.configure(config.scaled(self.machine().scale()))
    }

    pub fn machine(&self) -> &Mainframe {
        &self.cluster().machine
    }

    pub fn fail_coupling_facility(&self) -> Result<()> {
        let cluster = self.cluster();
        let changed_bytes = cluster.full_size(cluster.structure.lock().cache.changed_bytes.used());
        let refusal = || Error::Input("only CLUSTER=SYSPLEX uses a coupling facility".into());
        let Loss { lost, rebuilt_ns, repaired_ns } =
            self.machine().fail_facility(changed_bytes).ok_or_else(refusal)?;
        let consequence = match lost[..] {
            [] => "both structures were duplexed, and go on in the other without a pause",
            [StructureKind::Cache] => "the shared cache had no second copy, and must be rebuilt",
            [StructureKind::Lock] => "the lock structure had no second copy, and must be rebuilt",
            _ => "neither structure had a second copy, so both must be rebuilt",
        };
        cluster.emit(
            MessageKind::FACILITY_LOST,
            None,
            format!("A coupling facility is lost: {consequence}"),
        );
        let pause_s = cluster.full_size(rebuilt_ns - self.machine().now_ns()) as f64 / 1e9;
        let engine = Arc::clone(&self.engine);
        self.machine().kernel().spawn(async move || {
            let (cluster, machine) = (engine.cluster(), &engine.cluster().machine);
            if !lost.is_empty() {
                machine.kernel().sleep_until(rebuilt_ns).await;
                let text = format!(
                    "Rebuilt in the other facility; the nuclei stood still for {pause_s:.1} s"
                );
                cluster.emit(MessageKind::FACILITY_BACK, None, text);
            }
            machine.kernel().sleep_until(repaired_ns).await;
            if machine.has_both_facilities() {
                let text = "The lost facility is back, and structures can be duplexed again";
                cluster.emit(MessageKind::FACILITY_BACK, None, text.into());
            }
        });
        Ok(())
    }

    /// Stops where it is. There is nothing to save.
    pub fn close(&self) -> Result<()> {
        if let Some(Driver { deadlines, thread }) = self.driver.lock().take() {
            drop(deadlines);
            thread.join().ok();
        }
        self.cluster().closed.set(1);
        self.cluster().failure().map_or(Ok(()), Err)
    }
}

impl Deref for Modelled {
    type Target = Engine;

    fn deref(&self) -> &Engine {
        &self.engine
    }
}

impl Drop for Modelled {
    fn drop(&mut self) {
        self.close().ok();
    }
}

fn drive(engine: &Engine, deadlines: mpsc::Receiver<(u64, oneshot::Sender<()>)>) {
    let mut simulation = engine.cluster().machine.simulation();
    for (deadline_ns, done) in deadlines {
        let run = AssertUnwindSafe(|| simulation.run(deadline_ns, finish(engine)));
        if let Err(panic) = catch_unwind(run) {
            engine.cluster().fail(&Error::from_panic(&*panic));
        }
        done.send(()).ok();
    }
}

/// Waits until the engine has finished. It checks at fixed times on the clock, so the result does
/// not depend on how the run was divided into calls of `advance`.
async fn finish(engine: &Engine) {
    let (cluster, kernel) = (engine.cluster(), engine.cluster().machine.kernel());
    loop {
        let spent = cluster.budget.as_ref().is_some_and(|it| it.load(Ordering::Relaxed) == 0);
        let stopped = cluster.closed.get() != 0 || cluster.failure().is_some();
        if stopped || (spent && engine.finished() != Ok(false)) {
            return;
        }
        kernel
            .sleep_until((kernel.now_ns() + 1).next_multiple_of(WATCH_NS[usize::from(spent)]))
            .await;
    }
}

/// Starts the modelled operating system's periodic work: storage accounting and priorities.
fn start_periodic_tasks(engine: &Arc<Engine>) {
    let machine = &engine.cluster().machine;
    let every = |period_ns: u64, chore: Box<dyn Fn(&Engine) + Send>| {
        let engine = Arc::clone(engine);
        machine.kernel().spawn(async move || {
            loop {
                engine.cluster().machine.kernel().sleep(period_ns).await;
                chore(&engine);
            }
        });
    };
    let review_ns = ((REVIEW_S * machine.scale() * 1e9) as u64).max(STORAGE_NS);
    every(STORAGE_NS, Box::new(report_storage));
    every(RERANK_NS, Box::new(|engine| engine.cluster().machine.rerank()));
    every(review_ns, Box::new(move |engine| review_priorities(engine, review_ns)));
}

fn report_storage(engine: &Engine) {
    let cluster = engine.cluster();
    let pools = cluster.members().map(|(_, member)| &member.counters.pools);
    let private = pools.flat_map(|pools| pools.private.iter().chain([&pools.lbp]));
    // Pinned blocks can overfill a scaled pool, which they would not at full size.
    let private_bytes = private.map(|gauge| gauge.used().min(gauge.size())).sum();
    let entry_bytes = cluster.config().cluster.map_or(0, |it| it.entry_bytes);
    let cache = &cluster.structure.lock().cache;
    let cache_bytes =
        cache.data_bytes.used() / cache.flush_scale + cache.entries.used() * entry_bytes;
    cluster
        .machine
        .occupy_storage(cluster.full_size(private_bytes), cluster.full_size(cache_bytes));
}

fn review_priorities(engine: &Engine, period_ns: u64) {
    let (cluster, machine) = (engine.cluster(), &engine.cluster().machine);
    let (before, dropped) = (machine.bands_dropped(), machine.review_priorities(period_ns));
    let text = match (dropped, plural(dropped, "band")) {
        _ if dropped == before => return,
        (0, _) => "Interactive jobs are back at their own priorities".into(),
        (_, bands) if dropped > before => {
            format!("Past the knee: interactive jobs now run {bands} lower")
        }
        (_, bands) => format!("Below the knee: interactive jobs now run only {bands} lower"),
    };
    machine.rerank();
    cluster.emit(MessageKind::PRIORITIES, None, text);
}
