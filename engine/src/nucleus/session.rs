//! One user on one nucleus, and the life of each of its commands: queued, run, timed and answered.

use std::future::poll_fn;
use std::sync::Arc;
use std::task::{Poll, Waker};

use super::Nucleus;
use super::buffers::{BlockSource, Pin, Publication};
use super::queue::{Thread, Ticket};
use crate::block::BlockId;
use crate::cluster::ledger::Ledger;
use crate::cluster::roster::Mode;
use crate::cluster::user::{User, UserContext};
use crate::data::{Cursor, Data, File, FileNo, Hint, Isn, Record, Search};
use crate::machine::{Account, Job, Machine, Operation, Policy, Rank};
use crate::metrics::{Activity, Code, METERED, SlowCommand, State, Wait};
use crate::pool::{Miss, Step, View};
use crate::response::{Reply, Response};

/// The most users who have left that a nucleus remembers between two samples.
const MOST_DEPARTED: usize = 4096;

pub struct Session<'a, M: Machine, D: Data> {
    pub nucleus: &'a Nucleus<'a, M, D>,
    pub context: UserContext,
    pub user: Arc<User>,
    /// Only under the `mixed` workload.
    pub job: Option<Arc<Job>>,
    /// How many commands it has given.
    pub commands: u64,
    /// The record that the last read returned.
    pub record: Record,
    /// What the open transaction will write to WORK.
    pub log_bytes: u64,
    /// The next command begins a piece of work, and so queues behind those that are waiting.
    pub begins_work: bool,
    /// The commands are the engine's own: they are not counted as users', nor bound by their limits.
    pub internal: bool,
    /// The record that the present command is working on, or 0.
    pub isn: Isn,
    /// How long the transaction waited in the backlog. It is part of its first command's response.
    pub backlog_ns: u64,
    activity: Activity,
    thread: Option<Thread>,
    started_ns: u64,
    /// The sum of the present command's waits, and the longest of them.
    waited_ns: u64,
    longest_wait: (u64, State),
    /// Its wait for a batch of searches. That is too short to be counted while it lasts.
    batched_ns: u64,
    pins: Vec<Pin>,
    registration: usize,
}

impl<'a, M: Machine, D: Data> Session<'a, M, D> {
    pub fn new(nucleus: &'a Nucleus<'a, M, D>, context: UserContext, waker: Waker) -> Self {
        let user = Arc::new(User::new(&context, waker));
        nucleus.counters().pools.nh.take(context.holds.len() as u64);
        Self {
            nucleus,
            registration: nucleus.member.users.lock().insert(Arc::clone(&user)),
            activity: Activity {
                user: context.number,
                code: Code::OP,
                file: Activity::NO_FILE,
                state: State::Idle,
            },
            context,
            user,
            job: None,
            commands: 0,
            record: Record::default(),
            log_bytes: 0,
            begins_work: true,
            internal: false,
            thread: None,
            isn: 0,
            backlog_ns: 0,
            started_ns: 0,
            waited_ns: 0,
            longest_wait: (0, State::Cpu),
            batched_ns: 0,
            pins: Vec::new(),
        }
    }

    /// Leaves the nucleus, with whatever it still holds.
    pub fn into_context(mut self) -> UserContext {
        let nucleus = self.nucleus;
        self.set_open(false);
        nucleus.counters().pools.nh.give(self.context.holds.len() as u64);
        nucleus.member.users.lock().remove(self.registration);
        let mut departed = nucleus.member.departed.lock();
        if departed.len() < MOST_DEPARTED {
            departed.push(self.user);
        }
        nucleus.users.update(|users| users - 1);
        self.context
    }

    pub fn is_open(&self) -> bool {
        self.user.open.get() != 0
    }

    /// Takes or gives back a place in the user queue.
    pub fn set_open(&mut self, open: bool) {
        let nu = &self.nucleus.counters().pools.nu;
        nu.set(nu.used() + u64::from(open) - self.user.open.get());
        self.user.open.set(open.into());
    }

    /// Resolves to the session's next [`Nucleus::interruption`]. It checks only when it is woken.
    pub fn watch(&self, idle: bool) -> impl Future<Output = Response> + use<'a, M, D> {
        let (nucleus, user) = (self.nucleus, Arc::clone(&self.user));
        poll_fn(move |_| nucleus.interruption(&user, idle).map_or(Poll::Pending, Poll::Ready))
    }

    /// Runs `body` as one command.
    #[inline]
    pub async fn command<T>(
        &mut self,
        code: Code,
        file: FileNo,
        body: impl AsyncFnOnce(&mut Self) -> Reply<T>,
    ) -> Reply<T> {
        if !self.admit(code, file)? {
            Box::pin(self.queue_and_check()).await;
        }
        let reply = match self.pending_response() {
            None => body(self).await,
            Some(response) => Err(response),
        };
        self.finish(reply.as_ref().err().copied());
        reply
    }

    /// Enters the command queue. Returns whether the command got a thread straight away.
    #[inline]
    fn admit(&mut self, code: Code, file: FileNo) -> Reply<bool> {
        let (nucleus, counters) = (self.nucleus, self.nucleus.counters());
        let backlog_ns = std::mem::take(&mut self.backlog_ns);
        if counters.pools.nc.is_full() && !self.internal {
            counters.responses[Response::CommandQueueFull as usize].add(1);
            return Err(Response::CommandQueueFull);
        }
        counters.pools.nc.take(1);
        (self.activity.code, self.activity.file) = (code, file);
        self.started_ns = nucleus.scheduler.now_ns() - backlog_ns;
        (self.isn, self.waited_ns, self.batched_ns) = (0, backlog_ns, 0);
        self.longest_wait = (backlog_ns, if backlog_ns > 0 { State::Queued } else { State::Cpu });
        if !self.begins_work {
            self.thread = nucleus.queue.take_thread(!self.internal);
            self.publish_state(State::Cpu);
        }
        Ok(self.thread.is_some())
    }

    async fn queue_and_check(&mut self) {
        self.queue().await;
        let interruption = self.nucleus.interruption(&self.user, false);
        if let Some(response) = interruption.filter(|&it| it != Response::NucleusDown) {
            self.expire(response).await;
        }
    }

    /// Waits in the command queue for a thread.
    pub async fn queue(&mut self) {
        let (queue, future) = (&self.nucleus.queue, self.nucleus.scheduler.current());
        let under_way = !std::mem::take(&mut self.begins_work) || !self.context.holds.is_empty();
        let ticket = Ticket { future, under_way, counted: !self.internal, rank: self.rank() };
        self.thread = Some(self.wait(State::Queued, queue.wait_for_thread(ticket)).await);
        self.publish_state(State::Cpu);
    }

    /// The search that a command is about to make, if it should [join a batch](super::look_ahead).
    /// A job's never does, because that would let jobs of lower rank go first.
    #[inline]
    pub fn search_to_batch(&self, file: &File, cursor: &Cursor) -> Option<Search> {
        let search = self.nucleus.cluster.data.search(file, cursor);
        search.filter(|_| self.job.is_none() && self.nucleus.batches_searches())
    }

    /// Waits without a thread until the batch has been searched.
    #[inline(always)]
    pub async fn look_ahead(&mut self, search: Search) -> Hint {
        let nucleus = self.nucleus;
        let since_ns = nucleus.scheduler.now_ns();
        self.give_up_thread();
        self.publish_state(State::Queued);
        let hint = nucleus.join_batch(search).await;
        self.batched_ns = nucleus.scheduler.now_ns() - since_ns;
        self.note_wait(State::Queued, self.batched_ns);
        self.thread = nucleus.queue.take_thread(!self.internal);
        match self.thread {
            Some(_) => self.publish_state(State::Cpu),
            None => Box::pin(self.queue()).await,
        }
        hint
    }

    pub fn rank(&self) -> Rank {
        let (nucleus, Some(job)) = (self.nucleus, &self.job) else { return Rank::default() };
        let dynamic = nucleus.config.borrow().dynamic_priorities;
        let policy = Policy { dynamic, bands_dropped: nucleus.cluster.machine.bands_dropped() };
        job.rank(policy, nucleus.scheduler.now_ns())
    }

    /// Gives up the thread, but not the place in the command queue.
    pub fn give_up_thread(&mut self) {
        if !self.internal {
            self.nucleus.queue.budget.refund();
        }
        self.free_thread();
    }

    #[inline]
    fn pending_response(&mut self) -> Option<Response> {
        if self.nucleus.mode.get() >= Mode::Halting {
            return Some(Response::NucleusDown);
        }
        self.context.pending.take()
    }

    #[inline]
    fn finish(&mut self, refusal: Option<Response>) {
        let (nucleus, counters) = (self.nucleus, self.nucleus.counters());
        self.commands += 1;
        nucleus.cluster.machine.charge(Operation::Command { queued: counters.pools.nc.used() });
        if let Some(thread) = self.thread {
            if self.internal {
                counters.rare.internal_commands.add(1);
            } else if refusal == Some(Response::NucleusDown) {
                // Another nucleus will take the command, and count it.
                nucleus.queue.budget.refund();
            } else if nucleus.queue.budget.complete() {
                counters.threads[usize::from(thread)].commands.add(1);
                refusal.inspect(|&response| counters.responses[response as usize].add(1));
                if METERED {
                    self.count_command();
                }
            }
        }
        self.user.last_reply_ns.set(nucleus.scheduler.now_ns());
        counters.pools.nc.give(1);
        self.free_thread();
    }

    /// Counts a command that has ended. Its other waits have been counted already.
    #[inline]
    fn count_command(&self) {
        let (nucleus, counters) = (self.nucleus, self.nucleus.counters());
        let response_ns = nucleus.scheduler.read_clock(&*nucleus.cluster.machine) - self.started_ns;
        let (running_ns, program) = (response_ns - self.waited_ns, self.context.program);
        let of_command = counters.of_command(self.activity);
        of_command.response_times.record(response_ns);
        of_command.usage.add_command(running_ns, self.batched_ns);
        counters.programs[usize::from(program)].add_command(running_ns, self.batched_ns);
        self.user.usage.note_file(self.activity.file);
        self.user.usage.usage.add_command(running_ns, self.batched_ns);
        if counters.is_slow(response_ns) {
            let activity = Activity { state: self.longest_wait.1, ..self.activity };
            let (name, isn) = (self.context.name.clone(), self.isn);
            counters.note_slow(SlowCommand { activity, name, program, isn, response_ns });
        }
    }

    #[inline]
    fn free_thread(&mut self) {
        self.unpin();
        self.publish_state(State::Idle);
        if let Some(thread) = self.thread.take() {
            self.nucleus.queue.free_thread(thread);
        }
    }

    /// Publishes what the user and its thread are doing, and where processor time is going.
    #[inline]
    pub fn publish_state(&mut self, state: State) {
        let (member, word) = (self.nucleus.member, Activity { state, ..self.activity }.pack());
        self.user.activity.set(word);
        if METERED {
            let mut account = Account::USERS;
            if let Some(thread) = self.thread {
                member.counters.threads[usize::from(thread)].activity.set(word);
                account = if state == State::Idle { account } else { Account::thread(thread) };
            }
            member.meter.enter(account);
        }
    }

    /// Waits for something, and books the time to `state`.
    pub async fn wait<T>(&mut self, state: State, event: impl Future<Output = T>) -> T {
        let (scheduler, counters) = (&self.nucleus.scheduler, self.nucleus.counters());
        let since_ns = scheduler.now_ns();
        let wait = counters.begin_wait(Wait {
            activity: Activity { state, ..self.activity },
            thread: self.thread,
            user: (!self.internal).then(|| (Arc::clone(&self.user.usage), self.context.program)),
            counted_until_ns: since_ns,
        });
        self.user.wait_began_ns.set(since_ns);
        self.publish_state(state);
        self.nucleus.member.meter.enter(Account::DISPATCH);
        let value = event.await;
        let waited_ns = scheduler.now_ns() - since_ns;
        counters.end_wait(wait, scheduler.now_ns());
        self.note_wait(state, waited_ns);
        self.publish_state(State::Cpu);
        value
    }

    #[inline]
    fn note_wait(&mut self, state: State, waited_ns: u64) {
        self.waited_ns += waited_ns;
        if waited_ns > self.longest_wait.0 {
            self.longest_wait = (waited_ns, state);
        }
    }

    /// Attempts `step` until the pool has every block that it needs.
    #[inline]
    pub async fn read_blocks<T>(
        &mut self,
        mut step: impl FnMut(&mut View<D::Image>, &mut Record) -> Step<T>,
    ) -> Reply<T> {
        loop {
            match self.nucleus.attempt(|view| step(view, &mut self.record)) {
                Ok(value) => return Ok(value),
                Err(Miss(block)) => match self.nucleus.request(block) {
                    BlockSource::Memory(pin) => self.pins.push(pin),
                    source => Box::pin(self.wait_for_block(block, source)).await?,
                },
            }
        }
    }

    async fn wait_for_block(&mut self, block: BlockId, source: BlockSource) -> Reply<()> {
        let nucleus = self.nucleus;
        if let BlockSource::OtherThread = source {
            self.wait(State::Read, nucleus.wait_for_other_reader(block)).await;
            return Ok(());
        }
        self.pins.push(Pin::shared(block));
        if let Some(thread) = self.thread {
            nucleus.counters().threads[usize::from(thread)].sync_io.add(1);
        }
        self.wait(State::Read, nucleus.read_from_disk(block)).await.map_err(|error| {
            nucleus.cluster.fail(&error);
            Response::NucleusDown
        })
    }

    /// Lets go of the blocks fetched so far.
    #[inline]
    pub fn unpin(&mut self) {
        if !self.pins.is_empty() {
            self.nucleus.unpin(&mut self.pins);
        }
    }

    /// Attempts `step` until its blocks are published, together with what `note` makes of its result.
    pub async fn modify<T>(
        &mut self,
        mut step: impl FnMut(&mut View<D::Image>) -> Step<Reply<T>>,
        mut note: impl FnMut(&mut Ledger, T) -> Reply<()>,
    ) -> Reply<()> {
        let (nucleus, counters) = (self.nucleus, self.nucleus.counters());
        let mut counted_until = None;
        loop {
            let value = self.read_blocks(|view, _| step(view)).await??;
            match nucleus.publish(|ledger| note(ledger, value))? {
                Publication::Done(blocks) => {
                    if let Some(thread) = self.thread {
                        counters.threads[usize::from(thread)].async_io.add(blocks as u64);
                    }
                    return Ok(());
                }
                Publication::Redo => counters.rare.updates_redone.add(1),
                Publication::Stalled(state, seen) => {
                    let cluster = nucleus.cluster;
                    let flushes = || cluster.flusher.counters.flushes.get();
                    if state == State::Full && counted_until.is_none() {
                        counters.work.structure_full.add(1);
                        counted_until = Some(flushes() + 1);
                    }
                    let opening = cluster.flush_progress(|| {
                        cluster.flusher.room_generation.get() != seen
                            && cluster.structure.lock().cache.may_have_room()
                    });
                    Box::pin(self.wait(state, opening)).await?;
                    // A scaled flush frees room for few of the writers that wait. At full size each
                    // would have gone on, and another would have waited in the next flush.
                    if let Some(until) = &mut counted_until
                        && cluster.machine.scale() < 1.0
                    {
                        counters.work.structure_full.add(flushes().saturating_sub(*until));
                        *until = flushes().max(*until);
                    }
                }
            }
        }
    }
}
