//! The built-in users: a pause or a wait for an arrival, a transaction, and on a modelled machine
//! the user's own logic.

use std::cell::Cell;
use std::future::poll_fn;
use std::pin::pin;
use std::sync::Arc;

use super::session::Session;
use crate::config::{Mix, Routing, WorkloadConfig};
use crate::data::Data;
use crate::machine::{Machine, Phase, UserWork};
use crate::protocol::commands::Commands;
use crate::response::{Reply, Response};
use crate::user::Class;
use crate::workload::{Application, Terminal};

/// The mean pause of a terminal after a refusal that will not go away at once.
const RETRY_NS: u64 = 500_000_000;
/// The mean pause after a refusal if the user still holds records, and must retry its BT.
const HASTY_RETRY_NS: u64 = 2_000_000;

/// What came of a transaction.
struct Outcome {
    reply: Reply<()>,
    /// It did not commit, through no fault of its own: its user or a nucleus had to stop.
    cut_off: bool,
    /// For a job, the processor time that the nucleus gave it.
    served_ns: u64,
}

impl<M: Machine, D: Data + Application> Session<'_, M, D> {
    pub async fn serve_terminal(&mut self) {
        let (nucleus, kind, number) = (self.nucleus, self.context.kind, self.context.number);
        let (cluster, class) = (nucleus.cluster, Class::of(number));
        let (terminals, quota) =
            (&nucleus.terminals[class as usize], &nucleus.quotas[class as usize]);
        let workload = || nucleus.config.borrow().workload;
        let is_mixed = || workload().is_some_and(|workload| workload.mix == Mix::Mixed);
        let job = is_mixed().then(|| cluster.jobs.of(number));
        let unwanted = || {
            terminals.get() > quota.get()
                || workload().is_none_or(|it| {
                    it.mix.user_kind() != kind || (it.mix == Mix::Mixed) != job.is_some()
                })
        };
        let is_held = || job.as_ref().is_some_and(|job| job.is_held());
        let takes_arrivals =
            || class == Class::Interactive && workload().is_some_and(|it| it.rate > 0.0);
        let routing = || workload().map(|it| it.routing);
        self.job.clone_from(&job);
        let seed = cluster.seed ^ nucleus.counters().work.logical_reads.get().rotate_left(32);
        let mut terminal = Terminal::new(seed, number);
        let (mut least_pause_ns, mut cost_ns) = (0, cluster.machine.logic_ns(class));
        let booking = Cell::new(None);
        let paced = |demand: f64, cost_ns| {
            let pace = &mut cluster.pace.lock()[class as usize];
            let share = demand * cluster.machine.processors() as f64;
            let own = booking.get().unwrap_or_else(|| pace.book(cost_ns));
            booking.set(Some(own));
            pace.start_ns(own, share, nucleus.scheduler.now_ns())
        };
        let settle = |used_ns| {
            booking.take().map(|own| cluster.pace.lock()[class as usize].settle(own, used_ns))
        };
        loop {
            let (since_ns, share) = (nucleus.scheduler.now_ns(), terminal.pause_share());
            let holding = !self.context.holds.is_empty();
            // The settings are looked up at each waking, so new ones take effect at once.
            let pause = nucleus.scheduler.sleep_until(|| {
                let think_ns = match workload().filter(|_| !holding) {
                    Some(_) if is_held() => return None,
                    Some(_) if takes_arrivals() => 0,
                    Some(it) => match it.demand(class) {
                        Some(demand) if least_pause_ns == 0 => return paced(demand, cost_ns),
                        _ if class == Class::Interactive => it.think_us * 1000,
                        _ => 0,
                    },
                    None => 0,
                };
                Some(since_ns + (think_ns.max(least_pause_ns) as f64 * share) as u64)
            });
            let Some(()) = self.idle(pause, unwanted).await else { break };
            let (mut began_ns, mut shared) = (nucleus.scheduler.now_ns(), false);
            if !holding && takes_arrivals() {
                let chosen = routing();
                let give_up = || is_held() || !takes_arrivals() || routing() != chosen;
                shared = chosen == Some(Routing::Shared);
                let arrival = if shared {
                    Box::pin(self.next_shared_arrival(give_up, unwanted)).await
                } else {
                    Box::pin(self.idle(nucleus.next_arrival(give_up), unwanted)).await
                };
                match arrival {
                    Some(Some(arrival_ns)) => began_ns = arrival_ns,
                    Some(None) => continue,
                    None => break,
                }
                nucleus.counters().work.started_transactions.add(1);
            }
            let Some(workload) = workload() else { break };
            self.backlog_ns = nucleus.scheduler.now_ns() - began_ns;
            let (cpu_before_ns, given) = (job.as_ref().map(|job| job.cpu_ns.get()), self.commands);
            let Outcome { reply, cut_off, served_ns } =
                self.transact(&mut terminal, &workload, unwanted).await;
            if shared && cut_off {
                nucleus.requeue_shared(began_ns);
            } else if shared {
                nucleus.delete_shared();
            }
            least_pause_ns = match reply {
                Err(_) if !self.context.holds.is_empty() => HASTY_RETRY_NS,
                Err(response) if response.codes().0 != 9 && response != Response::Deadlock => {
                    RETRY_NS
                }
                _ => 0,
            };
            let logic = cluster.machine.run_logic(|| UserWork {
                place: nucleus.index,
                commands: self.commands - given,
                served_ns,
                job: job.as_ref().map(Arc::clone),
                dynamic_priorities: nucleus.config.borrow().dynamic_priorities,
            });
            if let Some(logic) = logic
                && self.idle(logic, unwanted).await.is_none()
            {
                break;
            }
            if let (Some(job), Some(cpu_before_ns)) = (&job, cpu_before_ns) {
                job.transactions.add(1);
                job.response_ns.add(nucleus.scheduler.now_ns() - began_ns);
                job.enter(Phase::Think);
                cost_ns = job.cpu_ns.get() - cpu_before_ns;
                settle(cost_ns);
            }
        }
        settle(0);
        terminals.update(|terminals| terminals - 1);
        if self.is_open() && self.context.holds.is_empty() {
            // The CL goes ahead of users who are still arriving. Refused or not, the session ends.
            self.begins_work = false;
            self.close().await.ok();
        }
    }

    /// Runs a transaction, or backs out the last.
    async fn transact(
        &mut self,
        terminal: &mut Terminal,
        workload: &WorkloadConfig,
        unwanted: impl Fn() -> bool,
    ) -> Outcome {
        let (cluster, job, mut served_ns) = (self.nucleus.cluster, self.job.clone(), 0);
        let mut work = pin!(async {
            let (mut reply, mut committed) = (Ok(()), false);
            // A response that is still due for an earlier event refuses the first command.
            let mut never_began = self.context.pending.is_some();
            if !self.is_open() {
                reply = self.open().await;
                // The number of users may have been cut while the OP was in the command queue.
                if unwanted() {
                    return (reply, true);
                }
                never_began |= reply.is_err();
            }
            if reply.is_ok() && self.context.holds.is_empty() {
                reply = cluster.data.transact(terminal, self, workload).await;
                // Housekeeping follows the ET, so a refusal there does not undo the transaction.
                committed = std::mem::take(&mut self.internal);
            }
            if !self.context.holds.is_empty() {
                reply = self.backout().await.and(reply);
            }
            let stopped = reply.is_err_and(|it| it == Response::NucleusDown || it.is_stop());
            (reply, never_began || (stopped && !committed))
        });
        job.iter().for_each(|job| job.enter(Phase::Database));
        let cpu_ns = || if job.is_some() { cluster.machine.task_cpu_ns() } else { 0 };
        let timed = poll_fn(|context| {
            let before_ns = cpu_ns();
            let poll = work.as_mut().poll(context);
            let used_ns = cpu_ns() - before_ns;
            served_ns += used_ns;
            job.iter().for_each(|job| job.cpu_ns.add(used_ns));
            poll
        });
        let (reply, cut_off) = timed.await;
        Outcome { reply, cut_off, served_ns }
    }
}
