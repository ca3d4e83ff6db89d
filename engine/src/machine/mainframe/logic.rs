//! The processor time outside the engine's tasks: the users' own jobs, the line servers, I/O
//! interrupts and CFINT.

use super::dispatcher::Claimant;
use super::{Hardware, Mainframe, ns};
use crate::machine::{Job, Phase, UserWork};
use crate::user::Class;

/// Interrupts and CFINT are gathered up to this, and then take a processor in one piece.
const LUMP_NS: u64 = 200_000;
/// With QDYNPTYSCD a job's place is reconsidered this many times as often.
const DYNAMIC_SLICES: u64 = 25;

impl Mainframe {
    pub(super) fn logic_us(&self, class: Class) -> f64 {
        let it = &self.constants.processor;
        1000.0
            * match class {
                Class::Interactive | Class::Favoured => *it.interactive_job_ms,
                Class::Heavy => *it.heavy_job_ms,
                Class::Batch => *it.batch_job_ms,
            }
    }

    /// A transaction's commands cross the line together, and its logic runs in one piece.
    pub(super) async fn run_user_work(&self, work: UserWork) {
        let setup = {
            let state = &mut *self.state.lock();
            state.dispatcher.policy.dynamic = work.dynamic_priorities;
            state.setup
        };
        let (commands, ns_per_us, mut place) =
            (work.commands as f64, self.ns_per_us(&setup), work.place);
        if let Some(line) = setup.line.map(|line| self.constants.lines.of(line)) {
            let server_ns = (commands * *line.cpu_us / 2.0 * ns_per_us) as u64;
            let book = |state: &mut Hardware, ns| state.totals.line_ns += ns;
            self.compute(place, Claimant::Server, server_ns, book).await;
            let (now_ns, line_ns) = (self.kernel.now_ns(), ns(commands * *line.line_us));
            let sent_ns = self.state.lock().line.book(now_ns, line_ns, 1) + line_ns;
            self.kernel.sleep_until(sent_ns + ns(commands * *line.latency_us)).await;
            place += 1;
            self.compute(place, Claimant::Server, server_ns, book).await;
        }
        let faults = self.page_in_for_user().await;
        let user_us = commands * *self.constants.processor.user_us
            + faults as f64 * (*self.constants.paging.fault_us + *self.constants.paging.steal_us);
        let Some(job) = work.job else {
            let book = |state: &mut Hardware, ns| state.totals.users_ns += ns;
            return self.compute(place, Claimant::User, (user_us * ns_per_us) as u64, book).await;
        };
        let logic_ns = ((user_us + self.logic_us(job.class)) * ns_per_us) as u64;
        job.enter(Phase::Ready);
        self.kernel.sleep(self.hold_back(&job, work.served_ns + logic_ns)).await;
        self.govern(&mut self.state.lock(), &job, work.served_ns);
        let book = |state: &mut Hardware, ns| {
            state.totals.users_ns += ns;
            job.cpu_ns.add(ns);
            self.govern(state, &job, ns);
        };
        self.compute(place, Claimant::Job(job.clone()), logic_ns, book).await;
    }

    /// Waits for those of a job's own pages that were stolen, and returns their number.
    async fn page_in_for_user(&self) -> u64 {
        let (faults, wait_ns) = {
            let (Hardware { storage, setup, .. }, it) =
                (&mut *self.state.lock(), &self.constants.paging);
            let faults = storage.touch_pages(*it.user_pages);
            (faults, storage.page_in(faults, setup, it, self.kernel.now_ns()))
        };
        self.kernel.sleep(wait_ns).await;
        faults
    }

    /// Uses a processor for so long, giving way at each tick to whoever outranks the claimant.
    async fn compute(
        &self,
        place: usize,
        claimant: Claimant,
        mut left_ns: u64,
        book: impl Fn(&mut Hardware, u64),
    ) {
        let it = &self.constants.processor;
        let (tick_ns, slice_ns) = (ns(*it.tick_us).max(1000), ns(*it.slice_ms * 1000.0));
        let enter = |phase| {
            if let Claimant::Job(job) = &claimant {
                job.enter(phase);
            }
        };
        // A preempted claimant keeps its place among its equals until its time slice is used up.
        let (mut since_ns, mut used_ns) = (self.kernel.now_ns(), 0);
        while left_ns > 0 {
            let (system, turn) = {
                let state = &mut *self.state.lock();
                let system = state.system_of(place);
                (system, state.dispatcher.claim(system, &claimant, since_ns))
            };
            if let Some(turn) = turn {
                enter(Phase::Ready);
                turn.await.ok();
            }
            enter(Phase::Cpu);
            loop {
                let piece_ns = left_ns.min(tick_ns);
                self.kernel.sleep(piece_ns).await;
                (left_ns, used_ns) = (left_ns - piece_ns, used_ns + piece_ns);
                let state = &mut *self.state.lock();
                book(state, piece_ns);
                let dispatcher = &mut state.dispatcher;
                if used_ns >= slice_ns / if dispatcher.policy.dynamic { DYNAMIC_SLICES } else { 1 }
                {
                    (since_ns, used_ns) = (self.kernel.now_ns(), 0);
                }
                if left_ns == 0 || dispatcher.is_outranked(system, &claimant, since_ns) {
                    dispatcher.release(system);
                    break;
                }
            }
        }
    }

    /// How long a job must wait for the governor's leave to do so much work.
    fn hold_back(&self, job: &Job, work_ns: u64) -> u64 {
        let Hardware { setup, governor, .. } = &mut *self.state.lock();
        let knee = setup.governor.filter(|knee| knee.holds_back && job.class.is_interactive());
        knee.map_or(0, |knee| {
            governor.admit(work_ns, &knee, setup.processors(), self.kernel.now_ns())
        })
    }

    /// Reports a job's processor time to the governor, and spreads any CFINT charge over all
    /// processors.
    fn govern(&self, state: &mut Hardware, job: &Job, used_ns: u64) {
        let Hardware { setup, governor, knee_due_ns, .. } = state;
        let (Some(knee), processors) = (setup.governor, setup.processors()) else { return };
        let batch_ns = self.logic_us(Class::Batch) * self.ns_per_us(setup);
        *knee_due_ns +=
            governor.charge(job, used_ns, &knee, processors, batch_ns, self.kernel.now_ns());
        let each_ns = *knee_due_ns / processors as u64;
        if each_ns >= LUMP_NS {
            *knee_due_ns %= processors as u64;
            for processor in 0..processors {
                self.interrupt(processor, each_ns, move |state, ns| {
                    state.totals.knee_ns[processor] += ns
                });
            }
        }
    }

    /// Notes processor time that the operating system will take, to end an I/O request or to steal
    /// a page.
    pub(super) fn owe_interrupt(&self, state: &mut Hardware, us: f64) {
        state.interrupts_due_ns += (us * self.ns_per_us(&state.setup)) as u64;
        if state.interrupts_due_ns >= LUMP_NS {
            let due_ns = std::mem::take(&mut state.interrupts_due_ns);
            self.interrupt(state.burst.system, due_ns, |state, ns| state.totals.interrupt_ns += ns);
        }
    }

    fn interrupt(&self, place: usize, ns: u64, book: impl Fn(&mut Hardware, u64) + Send + 'static) {
        let machine = self.handle();
        self.kernel
            .spawn(async move || machine.compute(place, Claimant::Interrupt, ns, book).await);
    }
}
