//! One seed's story: a database is made, and then lives several lives that mostly end badly.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::sync::Arc;

use fastrand::Rng;
use futures_util::future::{join, join_all};
use nucmon_engine::api::database;
use nucmon_engine::block::Device;
use nucmon_engine::data::records::Records;
use nucmon_engine::error::Error;
use nucmon_engine::machine::Machine;
use nucmon_engine::machine::unreliable::{DiskImage, Faults, Unreliable};
use nucmon_engine::storage::folder::{FORMAT, Label};
use nucmon_engine::user::UserKind;

use crate::oracle::Oracle;
use crate::{clerk, operator};

pub type Engine = nucmon_engine::api::engine::Engine<Unreliable, Records>;

/// Anything that has not finished by then never will.
const FOREVER_NS: u64 = 60_000_000_000;

const SITUATIONS: [&str; 13] = [
    "crashes during a restart",
    "crashes during a flush",
    "failed writes",
    "blocks restored",
    "transactions undone",
    "transactions redone",
    "unanswered commits found",
    "takeovers",
    "clean ends",
    "structure_full",
    "directory_reclaims",
    "deadlocks",
    "logged_transactions",
];

/// How often each situation came up, to show that the stories reach it.
#[derive(Debug, Default, PartialEq)]
pub struct Coverage(BTreeMap<&'static str, u64>);

impl Coverage {
    fn note(&mut self, situation: &'static str, times: impl TryInto<u64>) {
        *self.0.entry(situation).or_default() += times.try_into().unwrap_or(0);
    }

    pub fn add(&mut self, other: &Self) {
        other.0.iter().for_each(|(situation, times)| self.note(situation, *times));
    }

    pub fn never_met(&self) -> Vec<&str> {
        SITUATIONS.into_iter().filter(|it| self.0.get(it).is_none_or(|&times| times == 0)).collect()
    }
}

pub async fn pause(engine: &Engine, rng: &mut Rng, most_ns: u64) {
    let machine = &engine.cluster().machine;
    machine.sleep_until(machine.now_ns() + rng.u64(..most_ns)).await;
}

struct Story {
    rng: Rng,
    label: Label,
    storage: DiskImage,
    oracle: RefCell<Oracle>,
    coverage: Coverage,
    forget_sync: Option<&'static str>,
}

pub fn tell(seed: u64, forget_sync: Option<&'static str>) -> Result<Coverage, String> {
    let mut rng = Rng::with_seed(seed).fork();
    let warehouses = (rng.u8(..6) == 0).then_some(1);
    let label =
        Label { format: FORMAT, device: [3380, 3390, 3390, 8393][rng.usize(..4)], warehouses };
    let (machine, mut simulation) =
        Unreliable::start(DiskImage::default(), Faults::default(), seed);
    simulation.run(FOREVER_NS, database::load(&machine, label, seed)).unwrap().unwrap();
    let (storage, oracle, coverage) =
        (machine.take_storage(), RefCell::default(), Coverage::default());
    let mut story = Story { rng, label, storage, oracle, coverage, forget_sync };
    for life in 1..=story.rng.usize(3..8) {
        story
            .live(false)
            .and_then(|()| story.verify())
            .map_err(|why| format!("life {life}: {why}"))?;
    }
    story.live(true).and_then(|()| story.verify()).map_err(|why| format!("last life: {why}"))?;
    Ok(story.coverage)
}

impl Story {
    /// The last life is left in peace, and must end by itself.
    fn live(&mut self, last: bool) -> Result<(), String> {
        let rng = &mut self.rng;
        let kind = if rng.bool() { ErrorKind::StorageFull } else { ErrorKind::Other };
        let failure = (!last && rng.u8(..5) == 0).then(|| (rng.u64(..150), kind));
        let lasts_ns = match rng.u8(..8) {
            _ if last => FOREVER_NS,
            0 => FOREVER_NS,
            1 | 2 => rng.u64(..15_000_000),
            _ => rng.u64(..400_000_000),
        };
        let faults = Faults { failure, forget_sync: self.forget_sync };
        let (machine, mut simulation) =
            Unreliable::start(std::mem::take(&mut self.storage), faults, rng.u64(..));
        let (engine, found_in_doubt) = (std::cell::OnceCell::new(), Cell::new(0));
        let rng = self.rng.fork();
        let outcome = simulation.run(lasts_ns, self.run(&machine, &engine, &found_in_doubt, rng));
        self.coverage.note("unanswered commits found", found_in_doubt.get());
        self.coverage.note("crashes during a restart", engine.get().is_none() && outcome.is_none());
        engine.get().inspect(|engine| self.take_notes(engine));
        self.storage = machine.take_storage();
        // Otherwise only the process is killed, and what it wrote is still in the system's cache.
        if self.rng.u8(..4) > 0 {
            self.storage.cut_power(&mut self.rng);
        }
        match (outcome, engine.get().and_then(|engine| engine.finished().err())) {
            (Some(Err(error)), _) | (_, Some(error)) => {
                let injected = failure.is_some() && error.to_string().starts_with("cannot write");
                self.coverage.note("failed writes", injected);
                if injected { Ok(()) } else { Err(error.to_string()) }
            }
            (None, _) if lasts_ns == FOREVER_NS => Err("the engine hangs".into()),
            (outcome, _) => {
                self.coverage.note("clean ends", outcome.is_some());
                Ok(())
            }
        }
    }

    async fn run(
        &self,
        machine: &Arc<Unreliable>,
        slot: &std::cell::OnceCell<Engine>,
        found_in_doubt: &Cell<u32>,
        mut rng: Rng,
    ) -> Result<(), Error> {
        let data = Records::new(Device::new(self.label.device)?);
        let mut calm = operator::settings(&mut rng, self.label);
        calm.nuclei.iter_mut().for_each(|it| (it.nc, it.tnaa_ms) = (200, 900_000));
        let opened = Engine::open(Arc::clone(machine), data, calm, rng.u64(..)).await?;
        let engine = slot.get_or_init(|| opened);
        let things = || engine.files().find(|file| file.definition == clerk::definition());
        if things().is_none() {
            engine.define_file(clerk::definition()).await?;
        }
        let (file, mut reader) = (
            things().unwrap(),
            engine.user(UserKind::Access, Vec::new(), Default::default()).await?,
        );
        let found = clerk::read_all(&mut reader, file).await.map_err(|it| engine.explain(it))?;
        found_in_doubt.set(self.oracle.borrow_mut().settle(found).map_err(Error::Failure)?);

        let clerks =
            (0..rng.usize(1..=6)).map(|_| clerk::work(engine, file, &self.oracle, rng.fork()));
        let work = join(join_all(clerks), operator::meddle(engine, self.label, rng.fork()));
        let end = async {
            pause(engine, &mut rng, 1_000_000_000).await;
            engine.close().await
        };
        join(work, end).await.1
    }

    fn take_notes(&mut self, engine: &Engine) {
        let (sample, recovery) = (engine.sample(false), engine.recovery().unwrap_or_default());
        let takeovers =
            engine.events().iter().filter(|event| event.text.contains("failed nucleus")).count();
        let notes = &mut self.coverage;
        notes.note("crashes during a flush", engine.cluster().flusher.doing() != "idle");
        notes.note("blocks restored", recovery.blocks_restored);
        notes.note("transactions undone", recovery.backed_out);
        notes.note("transactions redone", recovery.redone);
        notes.note("takeovers", takeovers);
        for column in ["structure_full", "directory_reclaims", "deadlocks", "logged_transactions"] {
            notes.note(column, sample.total(column));
        }
    }

    /// `nucmon verify`, on a copy.
    fn verify(&self) -> Result<(), String> {
        let (machine, mut simulation) =
            Unreliable::start(self.storage.clone(), Faults::default(), 0);
        let findings = simulation.run(u64::MAX, database::check(&machine, self.label)).unwrap();
        findings.map_err(|error| error.to_string())?.problems.into_iter().next().map_or(Ok(()), Err)
    }
}
