//! A running engine, as its operator sees it.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use parking_lot::Mutex;

use crate::cluster::flush::Reason;
use crate::cluster::roster::Mode;
use crate::cluster::user::{User, UserContext};
use crate::cluster::{Cluster, until};
use crate::config::{Config, MAX_NUCLEI};
use crate::data::{Data, Definition, File, FileNo, MAX_FILES};
use crate::error::{Error, Result};
use crate::machine::{Job, Machine};
use crate::metrics::messages::{Message, MessageKind, milliseconds, plural};
use crate::nucleus;
use crate::protocol::remote::{Remote, Request};
use crate::response::Response;
use crate::sampling::{Row, Sample, Sampler, jobs, threads, users};
use crate::storage::checkpoint::Checkpoint;
use crate::storage::disks::Disks;
use crate::storage::restart::{Recovery, restart};
use crate::user::{Identity, UserKind, UserNo};
use crate::workload::Application;

pub struct Engine<M: Machine, D: Data> {
    cluster: Arc<Cluster<M, D>>,
    sampler: Mutex<Sampler>,
    first_sample: Sample,
    command_limit: Option<u64>,
    recovery: Option<Recovery>,
}

impl<M: Machine, D: Data + Application> Engine<M, D> {
    /// Opens the database on a machine, recovers it if need be, and starts the nuclei.
    pub async fn open(machine: Arc<M>, data: D, config: Config, seed: u64) -> Result<Self> {
        config.check()?;
        let since_ns = machine.now_ns();
        let disks = Disks::open(machine, data.device(), false)?;
        let (state, recovery) = restart(&disks, &data).await?;
        let cluster = Cluster::new(disks, data, state, config, seed);
        if let Some(Recovery { blocks_restored, backed_out, redone, changes_redone }) = recovery {
            let text = format!(
                "Autorestart took {}: {} restored from JOURNAL, {} undone, {} with {} redone from WORK",
                milliseconds(cluster.started_ns - since_ns),
                plural(blocks_restored, "block"),
                plural(backed_out, "open transaction"),
                plural(redone, "committed transaction"),
                plural(changes_redone, "change"),
            );
            cluster.emit(MessageKind::AUTORESTART, None, text);
        }
        Self::start(cluster.into(), recovery).await
    }

    /// Starts the nuclei on a database that needs no recovery.
    pub async fn resume(
        disks: Disks<M>,
        data: D,
        state: Checkpoint,
        config: Config,
        seed: u64,
    ) -> Result<Self> {
        config.check()?;
        Self::start(Cluster::new(disks, data, state, config, seed).into(), None).await
    }

    async fn start(cluster: Arc<Cluster<M, D>>, recovery: Option<Recovery>) -> Result<Self> {
        let (nuclei, command_limit) =
            (cluster.config().nuclei.len(), cluster.config().command_limit);
        let new = cluster.register_nuclei(0..nuclei);
        let mut sampler = Sampler::default();
        let first_sample = Sample { t: 0.0, ..sampler.sample(&cluster, true) };
        let engine =
            Self { cluster, sampler: sampler.into(), first_sample, command_limit, recovery };
        let cluster = Arc::clone(&engine.cluster);
        let meter = Arc::clone(&cluster.flusher.meter);
        let flushes = async move || cluster.run_flushes().await;
        engine.cluster.machine.spawn("flush", 0, meter, flushes).map_err(cannot_start)?;
        if engine.launch(new).is_err() {
            engine.close().await?;
        }
        Ok(engine)
    }

    pub fn cluster(&self) -> &Cluster<M, D> {
        &self.cluster
    }

    /// What the autorestart did, if the database needed one.
    pub fn recovery(&self) -> Option<Recovery> {
        self.recovery
    }

    pub fn configure(&self, config: Config) -> Result<()> {
        config.check()?;
        let (before, after) = (self.cluster.config().nuclei.len(), config.nuclei.len());
        let mut roster = self.cluster.roster.lock();
        if !roster.accepts_users() {
            return Err(Error::Input("the engine is ending, so nothing can be changed".into()));
        }
        if after < before && !roster.active().any(|nucleus| nucleus < after) {
            let text = format!("nuclei={after} would end every active nucleus; START 1 first");
            return Err(Error::Input(text));
        }
        (after..MAX_NUCLEI).for_each(|nucleus| roster.stop(nucleus, Mode::Ending));
        drop(roster);
        self.cluster.configure(config);
        self.launch(self.cluster.register_nuclei(before..after))
    }

    /// Starts a nucleus that was ended or cancelled. Nuclei are numbered from 1.
    pub fn start_nucleus(&self, number: usize) -> Result<()> {
        let index = self.index_of(number)?;
        let roster = self.cluster.roster.lock();
        if roster.active().any(|active| active == index) {
            return Err(Error::Input(format!("nucleus {number} is already active")));
        }
        if !roster.accepts_users() {
            return Err(Error::Input("the engine is ending, so no nucleus can start".into()));
        }
        drop(roster);
        self.launch(self.cluster.register_nuclei(index..index + 1))
    }

    /// Begins to end one nucleus, or all. The engine ends with the last.
    pub fn end(&self, mode: Mode, number: Option<usize>) -> Result<()> {
        let Some(number) = number else {
            self.cluster.stop_all(mode);
            return Ok(());
        };
        let index = self.index_of(number)?;
        let mut roster = self.cluster.roster.lock();
        if !roster.is_running(index) {
            return Err(Error::Input(format!("nucleus {number} is not running")));
        }
        roster.stop(index, mode);
        self.cluster.state_changed.notify(usize::MAX);
        Ok(())
    }

    /// Halts the engine, unless it has ended already. Returns once nothing more will be written.
    pub async fn close(&self) -> Result<()> {
        self.cluster.stop_all(Mode::Halting);
        until(&self.cluster.state_changed, || (self.cluster.closed.get() != 0).then_some(())).await;
        self.cluster.failure().map_or(Ok(()), Err)
    }

    /// Whether the engine has ended, or has served the commands that it was limited to.
    pub fn finished(&self) -> Result<bool> {
        let served = self.command_limit.is_some_and(|limit| self.commands() >= limit);
        self.cluster.failure().map_or(Ok(served || self.cluster.closed.get() != 0), Err)
    }

    /// User commands so far.
    pub fn commands(&self) -> u64 {
        self.cluster.members().map(|(_, member)| member.counters.commands()).sum()
    }

    pub fn flush(&self) {
        self.cluster.want_flush(&mut self.cluster.structure.lock(), Reason::Operator);
    }

    /// FEOFPL.
    pub fn switch_plog(&self) -> Result<()> {
        if self.cluster.config().nuclei.iter().all(|nucleus| nucleus.nplog == 0) {
            return Err(Error::Input("there is no protection log; set NPLOG and PLOGSIZE".into()));
        }
        self.cluster.plog_switches_wanted.fetch_add(1, Ordering::Relaxed);
        self.cluster.state_changed.notify(usize::MAX);
        Ok(())
    }

    /// SYNCC: lets the open transactions end and no new one begin, then takes a checkpoint.
    pub fn synchronise(&self) -> Result<()> {
        if std::mem::replace(&mut self.cluster.locks.lock().paused, true) {
            return Err(Error::Input("an earlier SYNCC is still waiting for transactions".into()));
        }
        let (cluster, meter) = (Arc::clone(&self.cluster), &self.cluster.flusher.helper_meter);
        let task = async move || cluster.reach_commit_point().await;
        let started = self.cluster.machine.spawn("syncc", 0, Arc::clone(meter), task);
        started.map_err(cannot_start).inspect_err(|_| self.cluster.resume_holds())
    }

    /// STOPU: backs out a user's transaction and ends its session.
    pub fn stop_user(&self, number: UserNo) -> Result<()> {
        let user = self.find_user(number).filter(|user| user.open.get() != 0);
        user.map(|user| user.stop()).ok_or_else(|| {
            Error::Input(format!("user {number} has no session; DUQ lists those who have"))
        })
    }

    /// HANG: the next built-in user that holds a record of the most contended file stops there.
    /// Returns the name of that file.
    pub fn hang(&self) -> Result<&str> {
        let no_users = || Error::Input("this database has no built-in users".into());
        let mix = self.cluster.config().workload.ok_or_else(no_users)?.mix;
        let file = self.cluster.data.most_contended_file(mix).ok_or_else(|| {
            Error::Input(format!(
                "HANG needs a user that holds a record, and workload={mix} takes no holds"
            ))
        })?;
        self.cluster.want_hang(file);
        Ok(&self.cluster.catalog.file(file).map_err(Error::Response)?.definition.name)
    }

    pub fn set_priority(&self, job: UserNo, priority: u8) -> Result<()> {
        if priority > Job::WORST_PRIORITY {
            return Err(Error::Input(format!("a priority is 0 to {}", Job::WORST_PRIORITY)));
        }
        self.cluster.jobs.active(job).map(|job| job.set_priority(priority))
    }

    /// A held job ends its transaction, and begins no other until it is released.
    pub fn hold_job(&self, job: UserNo, held: bool) -> Result<()> {
        self.cluster.jobs.active(job)?.set_held(held);
        self.find_user(job).inspect(|user| user.waker().wake_by_ref());
        Ok(())
    }

    fn find_user(&self, number: UserNo) -> Option<Arc<User>> {
        self.cluster.members().find_map(|(_, member)| {
            let users = member.users.lock();
            users.iter().map(|(_, user)| user).find(|user| user.number == number).cloned()
        })
    }

    pub fn files(&self) -> impl Iterator<Item = &File> {
        self.cluster.catalog.files()
    }

    pub async fn define_file(&self, definition: Definition) -> Result<()> {
        definition.check(self.cluster.data.record_limit_bytes())?;
        let name = definition.name.clone();
        match self
            .connect(UserKind::Update, Vec::new(), Identity::default())
            .call(Request::Define(definition))
            .await
        {
            Err(Response::FileUnavailable) if self.files().count() == MAX_FILES => Err(
                Error::Input(format!("no room for file {name:?}: a database holds {MAX_FILES}")),
            ),
            Err(Response::FileUnavailable) => {
                Err(Error::Input(format!("file {name:?} exists already")))
            }
            reply => reply.map(drop).map_err(|response| self.explain(response)),
        }
    }

    /// Opens a session (OP) for the calling program. Users go to the active nuclei in turn.
    pub async fn user(
        &self,
        kind: UserKind,
        exclusive_files: Vec<FileNo>,
        identity: Identity<'_>,
    ) -> Result<Remote> {
        let mut remote = self.connect(kind, exclusive_files, identity);
        remote.call(Request::Open).await.map_err(|response| self.explain(response))?;
        Ok(remote)
    }

    /// Turns a response into an error. If the engine has failed, the error gives that failure
    /// instead of response 148.
    pub fn explain(&self, response: Response) -> Error {
        let failure = self.cluster.failure().filter(|_| response == Response::NucleusDown);
        failure.unwrap_or(Error::Response(response))
    }

    /// The counters as they were before the first command.
    pub fn first_sample(&self) -> &Sample {
        &self.first_sample
    }

    /// Takes a sample. With `consume`, the columns that cover one interval start again from zero.
    pub fn sample(&self, consume: bool) -> Sample {
        self.sampler.lock().sample(&self.cluster, consume)
    }

    /// More rows of `threads`, `users`, `holds` or `jobs` than a sample has.
    pub fn inspect(&self, table: &str, most: usize) -> Result<Vec<Row>> {
        self.cluster.machine.settle();
        let now_ns = self.cluster.machine.now_ns();
        self.cluster.members().for_each(|(_, member)| member.counters.settle_waits(now_ns));
        match table {
            "threads" => Ok(threads::all(&self.cluster, most)),
            "users" => Ok(users::Snapshot::take(&self.cluster).users(most)),
            "holds" => Ok(users::Snapshot::take(&self.cluster).holds(most)),
            "jobs" => Ok(jobs::all(&self.cluster, most)),
            _ => Err(Error::Input(format!("there is no table {table:?} to inspect"))),
        }
    }

    pub fn events(&self) -> Vec<Message> {
        self.cluster.messages.collect()
    }

    fn connect(
        &self,
        kind: UserKind,
        exclusive_files: Vec<FileNo>,
        identity: Identity<'_>,
    ) -> Remote {
        let name = (!identity.name.is_empty()).then(|| identity.name.into());
        let program = self.cluster.programs.number(identity.program);
        let mut roster = self.cluster.roster.lock();
        let (remote, connection) = Remote::new(roster.next_remote_user());
        roster.place(UserContext {
            name,
            program,
            exclusive_files,
            ..UserContext::new(remote.number, kind, Some(connection))
        });
        self.cluster.state_changed.notify(usize::MAX);
        remote
    }

    /// Starts the tasks of newly registered nuclei. Users may already have been sent to them, so
    /// the engine fails if one cannot start.
    fn launch(&self, new: Vec<usize>) -> Result<()> {
        for index in new {
            let (cluster, meter) = (Arc::clone(&self.cluster), &self.cluster.member(index).meter);
            let (name, task) =
                (format!("nuc{:02}", index + 1), move || nucleus::run(cluster, index));
            if let Err(error) = self.cluster.machine.spawn(&name, index, Arc::clone(meter), task) {
                self.cluster.fail(&cannot_start(error));
                self.cluster.unregister_nucleus(index);
            }
        }
        self.cluster.state_changed.notify(usize::MAX);
        self.cluster.failure().map_or(Ok(()), Err)
    }

    fn index_of(&self, number: usize) -> Result<usize> {
        let nuclei = self.cluster.config().nuclei.len();
        match number {
            1.. if number <= nuclei => Ok(number - 1),
            _ => Err(Error::Input(format!("there is no nucleus {number}; they are 1 to {nuclei}"))),
        }
    }
}

fn cannot_start(error: std::io::Error) -> Error {
    Error::Failure(format!(
        "cannot start a task: {error}. Raise the limit on open files or threads"
    ))
}
