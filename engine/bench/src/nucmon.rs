//! nucmon with its built-in users, sampled once a second as the console would sample it.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use anyhow::Result;
use futures_lite::future::block_on;
use nucmon_engine::api::database::Database;
use nucmon_engine::cluster::flush::Reason;
use nucmon_engine::metrics::{Code, Counts, METERED};

use crate::window::{Figures, System};
use crate::{Case, SEED};

const SAMPLE_GAP: Duration = Duration::from_secs(1);
/// An ET with nothing to log takes a fraction of a microsecond, and no durable write is this quick.
const LEAST_COMMIT_NS: u64 = 8192;

pub fn run(case: &Case) -> Result<Figures> {
    let database = &Database::open(&case.folder, case.config.clone(), true, SEED)?;
    let figures = std::thread::scope(|scope| {
        let (_measuring, ended) = mpsc::channel::<()>();
        scope.spawn(move || {
            while METERED && ended.recv_timeout(SAMPLE_GAP) == Err(RecvTimeoutError::Timeout) {
                std::hint::black_box(serde_json::to_string(&database.sample(true)).ok());
            }
        });
        case.timing.measure(&Nucmon(database))
    });
    database.close()?;
    figures
}

struct Nucmon<'a>(&'a Database);

impl System for Nucmon<'_> {
    fn commands(&self) -> u64 {
        self.0.commands()
    }

    fn commit_times(&self) -> Counts {
        let mut times = Counts::default();
        let commands = self.0.cluster().members().flat_map(|(_, it)| it.counters.by_command());
        for (.., counters) in commands.filter(|(code, ..)| *code == Code::ET) {
            times.add(&counters.response_times.counts());
        }
        times.at_least(LEAST_COMMIT_NS)
    }

    fn checkpoints(&self) -> u64 {
        self.0.cluster().flusher.completed_epoch()
    }

    fn checkpoint(&self) -> Result<()> {
        let cluster = self.0.cluster();
        block_on(cluster.checkpoint(Reason::Operator))?;
        let epoch = cluster.flusher.durable_epoch();
        Ok(block_on(cluster.flush_progress(|| cluster.flusher.completed_epoch() >= epoch))?)
    }
}
