//! Drives a peer as fast as it will go.
//!
//! A peer has one writer. It commits a batch when every user has an updating transaction waiting,
//! which is the largest batch that so many users could ever form. Transactions that only read run
//! beside it on the other threads, as many as keep the mix right.

use std::sync::atomic::{AtomicBool, AtomicI64, AtomicU64, Ordering::Relaxed};

use anyhow::{Context, Result};
use futures_lite::future::block_on;
use nucmon_engine::config::{Mix, WorkloadConfig};
use nucmon_engine::data::{FieldNo, FileNo, Record};
use nucmon_engine::metrics::{Counts, Histogram};
use nucmon_engine::workload::schema::{customer, orders, warehouse};
use nucmon_engine::workload::{Terminal, population};

use crate::session::{Session, Tally};
use crate::window::{Figures, System};
use crate::{Case, SEED};

/// Reading transactions that share one snapshot, to spread the cost of taking it.
const READ_BATCH: i64 = 128;

/// The one descriptor that a file may have besides its key.
pub fn secondary(file: FileNo) -> Option<FieldNo> {
    match file {
        customer::FILE => Some(customer::SURNAME),
        orders::FILE => Some(orders::CUSTOMER),
        _ => None,
    }
}

/// Inside one of a peer's transactions. Records are clustered by key, which stands in for the ISN.
pub trait Tables {
    fn get(&mut self, file: FileNo, key: i64, record: &mut Record) -> bool;
    fn scan(&mut self, file: FileNo, first: i64, last: i64, each: impl FnMut(&[u8]));
    /// Passes on the value and the key of each record.
    fn scan_secondary(&mut self, file: FileNo, first: i64, last: i64, each: impl FnMut(i64, i64));
    fn insert(&mut self, file: FileNo, record: &Record);
    /// The application never changes a descriptor.
    fn update(&mut self, file: FileNo, record: &Record);
    fn delete(&mut self, file: FileNo, record: &Record);
}

/// Something to do in one of a peer's transactions.
pub trait Job {
    fn run(self, tables: &mut impl Tables);
}

pub trait Peer: Sync {
    /// One thread's way in.
    type Connection;

    fn connect(&self) -> Result<Self::Connection>;

    /// With `write`, the job is durable on return.
    fn batch(&self, connection: &mut Self::Connection, write: bool, job: impl Job) -> Result<()>;

    /// See [`System::checkpoints`].
    fn checkpoints(&self) -> u64;

    /// See [`System::checkpoint`].
    fn checkpoint(&self) -> Result<()>;
}

/// Loads the database unless it is loaded already.
struct Load(u32);

impl Job for Load {
    fn run(self, tables: &mut impl Tables) {
        if !tables.get(warehouse::FILE, 1, &mut Record::default()) {
            population::records(self.0, SEED).for_each(|(file, it)| tables.insert(file, &it));
        }
    }
}

#[derive(Default)]
struct Progress {
    commands: AtomicU64,
    commit_times: Histogram,
    /// Reading transactions that the writer has drawn and left to others.
    reads_owed: AtomicI64,
    stop: AtomicBool,
}

struct Running<'a, P>(&'a P, &'a Progress);

impl<P: Peer> System for Running<'_, P> {
    fn commands(&self) -> u64 {
        self.1.commands.load(Relaxed)
    }

    fn commit_times(&self) -> Counts {
        self.1.commit_times.counts()
    }

    fn checkpoints(&self) -> u64 {
        self.0.checkpoints()
    }

    fn checkpoint(&self) -> Result<()> {
        self.0.checkpoint()
    }
}

struct Batch<'a> {
    terminal: &'a mut Terminal,
    workload: &'a WorkloadConfig,
    write: bool,
    tally: &'a mut Tally,
    passed_over: &'a mut i64,
}

impl Job for Batch<'_> {
    fn run(self, tables: &mut impl Tables) {
        let mut session = Session::new(tables, self.tally);
        let mut left = if self.write { self.workload.users.into() } else { READ_BATCH };
        while left > 0 {
            let transaction = self.terminal.draw(self.workload.mix);
            if transaction.updates(self.workload.mix) != self.write {
                *self.passed_over += 1;
                continue;
            }
            let work = self.terminal.run(transaction, &mut session, self.workload);
            block_on(work).expect("one transaction at a time meets no refusal");
            left -= 1;
        }
    }
}

pub fn run(case: &Case, peer: &impl Peer) -> Result<Figures> {
    let workload = case.config.workload.context("the case has no workload")?;
    peer.batch(&mut peer.connect()?, true, Load(workload.warehouses))?;
    let progress = &Progress::default();
    std::thread::scope(|scope| {
        let start = |number| scope.spawn(move || drive(peer, number, &workload, progress));
        let threads: Vec<_> = (0..case.config.nuclei.len() as u32).map(start).collect();
        let figures = case.timing.measure(&Running(peer, progress));
        progress.stop.store(true, Relaxed);
        threads.into_iter().try_for_each(|thread| thread.join().expect("a driver panicked"))?;
        figures
    })
}

fn drive(
    peer: &impl Peer,
    number: u32,
    workload: &WorkloadConfig,
    progress: &Progress,
) -> Result<()> {
    let (mut connection, mut terminal) = (peer.connect()?, Terminal::new(SEED, number));
    let (read_only, most_owed) = (workload.mix == Mix::ReadOnly, 8 * i64::from(workload.users));
    while !progress.stop.load(Relaxed) {
        // The writer helps with the reading only when the others fall behind.
        let owed = progress.reads_owed.load(Relaxed);
        let write = !read_only && number == 0 && owed < most_owed;
        if !write && !read_only && owed <= 0 {
            std::thread::sleep(std::time::Duration::from_micros(200));
            continue;
        }
        let (terminal, tally, passed_over) = (&mut terminal, &mut Tally::default(), &mut 0);
        peer.batch(
            &mut connection,
            write,
            Batch { terminal, workload, write, tally, passed_over },
        )?;
        for commit in &tally.commits {
            progress.commit_times.record(commit.elapsed().as_nanos() as u64);
        }
        progress.reads_owed.fetch_add(if write { *passed_over } else { -READ_BATCH }, Relaxed);
        progress.commands.fetch_add(tally.commands, Relaxed);
    }
    Ok(())
}
