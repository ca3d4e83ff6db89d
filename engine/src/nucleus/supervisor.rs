//! The supervisor of a nucleus. It applies new settings, takes in users, enforces time limits and
//! reports refusals and structure-full events.

use std::sync::Arc;

use futures_lite::FutureExt;

use super::Nucleus;
use crate::cluster::roster::Mode;
use crate::cluster::user::{Limit, User, UserContext};
use crate::data::Data;
use crate::machine::{Account, Machine};
use crate::metrics::messages::{MessageKind, plural};
use crate::metrics::{Activity, State};
use crate::response::Response;
use crate::user::Class;

const ROUND_NS: u64 = 200_000_000;
const REPORT_GAP_NS: u64 = 5_000_000_000;

/// The trouble that has been reported, and when more may be.
#[derive(Default)]
struct Reported {
    structure_full: u64,
    responses: [u64; Response::ALL.len()],
    quiet_until_ns: u64,
}

impl<M: Machine, D: Data> Nucleus<'_, M, D> {
    pub async fn supervise(&self) {
        let mut reported = Reported::default();
        self.trouble_since(&mut reported);
        let mut plog_switches =
            self.cluster.plog_switches_wanted.load(std::sync::atomic::Ordering::Relaxed);
        let mut round_ns = 0;
        self.resize();
        let with = if self.limits.get().nplog == 0 { "without" } else { "with" };
        self.emit(MessageKind::NUCLEUS_ACTIVE, format!("is active, {with} a protection log"));
        loop {
            let state_changed = self.cluster.state_changed.listen();
            self.member.meter.enter(Account::DISPATCH);
            self.follow_cluster();
            self.switch_plog_if_wanted(&mut plog_switches);
            if self.mode.get() != Mode::Active && self.users.get() == 0 {
                break;
            }
            if self.scheduler.now_ns() >= round_ns {
                round_ns = self.scheduler.now_ns() + ROUND_NS;
                self.wake_overdue_users();
                self.tidy_pool();
                self.work_has_room();
                if self.cluster.full_size(self.scheduler.now_ns()) >= reported.quiet_until_ns {
                    self.report(&mut reported);
                }
            }
            state_changed.or(self.scheduler.sleep_until(|| Some(round_ns))).await;
        }
        self.report(&mut reported);
        self.work.close(&self.scheduler);
        self.plog.close(&self.scheduler);
        match self.mode.get() {
            Mode::Cancelled if self.cluster.failure().is_some() => {}
            Mode::Cancelled => self.emit(MessageKind::NUCLEUS_CANCELLED, "was cancelled"),
            _ => self.emit(MessageKind::NUCLEUS_ENDED, "has ended"),
        }
    }

    fn follow_cluster(&self) {
        let config = self.cluster.config();
        let mut roster = self.cluster.roster.lock();
        let mode = roster.mode(self.index).unwrap_or(Mode::Active);
        let mut arrivals = roster.arrivals(self.index);
        for context in arrivals.iter().filter(|context| context.connection.is_none()) {
            self.terminals[Class::of(context.number) as usize].update(|terminals| terminals + 1);
        }
        let mut fewer_wanted = false;
        for class in Class::ALL {
            let users = config.workload.map_or(0, |workload| workload.count(class));
            let (terminals, quota) =
                (&self.terminals[class as usize], roster.quota(self.index, users));
            fewer_wanted |= self.quotas[class as usize].replace(quota) > quota;
            while terminals.get() < quota
                && let Some(workload) = config.workload
                && let Some(number) = roster.take_terminal(class, users)
            {
                arrivals.push(UserContext::new(number, workload.mix.user_kind(), None));
                terminals.update(|terminals| terminals + 1);
            }
        }
        let active: Vec<_> = roster.active().collect();
        drop(roster);
        let new_rate = self.follow_rate(config.workload.unwrap_or_default(), &active);

        let orphans = arrivals.iter().filter(|context| !context.holds.is_empty()).count();
        if orphans > 0 && mode != Mode::Cancelled {
            let what = plural(orphans, "open transaction");
            self.emit(MessageKind::TAKEOVER, format!("is backing out {what} of a failed nucleus"));
        }
        self.users.update(|users| users + arrivals.len() as u32);
        self.arrivals.borrow_mut().extend(arrivals.into_iter().rev());

        let old = self.config.replace(Arc::clone(&config));
        if !Arc::ptr_eq(&old, &config) {
            self.resize();
        }
        if mode != Mode::Active {
            self.queue.budget.allow_overdraft();
        }
        let new_mode = self.mode.replace(mode) != mode;
        if new_mode || new_rate || old.workload != config.workload || fewer_wanted {
            self.member.wake_users();
        }
    }

    /// Applies new sizes. When a pool shrinks, what is in use stays in use until it is released.
    fn resize(&self) {
        let limits =
            self.config.borrow().nuclei.get(self.index).copied().unwrap_or(self.limits.get());
        self.limits.set(limits);
        self.counters().pools.resize(&limits, self.cluster.data.device());
        self.resize_buffers();
        // Commits that wait for room in WORK listen to the flush.
        self.flush_asked_for.set(0);
        self.cluster.flusher.progress.notify(usize::MAX);
    }

    /// Returns a response if the session must be interrupted: its nucleus is stopping, the operator
    /// has stopped it, or it has passed a time limit.
    pub fn interruption(&self, user: &User, idle: bool) -> Option<Response> {
        let now_ns = self.scheduler.now_ns();
        // After a failure nothing can be backed out, so no time limit could ever be settled.
        if self.mode.get() >= Mode::Halting || self.cluster.failure().is_some() {
            return Some(Response::NucleusDown);
        }
        if user.take_stop() {
            return Some(Response::Stopped);
        }
        match user.deadline_ns(&self.limits.get(), idle, now_ns) {
            (_, deadline_ns) if deadline_ns > now_ns || user.open.get() == 0 => None,
            (Limit::Tt, _) => Some(Response::TransactionTimeout),
            _ => Some(Response::IdleTimeout),
        }
    }

    /// A session checks its own limits whenever it is woken.
    fn wake_overdue_users(&self) {
        let (limits, now_ns) = (self.limits.get(), self.scheduler.now_ns());
        for (_, user) in self.member.users.lock().iter().filter(|(_, user)| user.open.get() != 0) {
            let idle =
                Activity::unpack(user.activity.get()).is_none_or(|it| it.state == State::Idle);
            if user.deadline_ns(&limits, idle, now_ns).1 <= now_ns {
                user.waker().wake_by_ref();
            }
        }
    }

    fn report(&self, reported: &mut Reported) {
        for (kind, rest) in self.trouble_since(reported) {
            self.emit(kind, rest);
            reported.quiet_until_ns =
                self.cluster.full_size(self.scheduler.now_ns()) + REPORT_GAP_NS;
        }
    }

    fn trouble_since(&self, reported: &mut Reported) -> Vec<(MessageKind, String)> {
        let (counters, mut trouble) = (self.counters(), Vec::new());
        let growth = |seen: &mut u64, now: u64| now - std::mem::replace(seen, now);
        let full = growth(&mut reported.structure_full, counters.work.structure_full.get());
        if full > 0 {
            let writes = plural(full, "write");
            let text = format!(
                "found the shared cache full (structure full): {writes} waited for a flush"
            );
            trouble.push((MessageKind::STRUCTURE_FULL, text));
        }
        for (&response, seen) in Response::ALL.iter().zip(&mut reported.responses) {
            let count = growth(seen, counters.responses[response as usize].get());
            let ((code, subcode), parameter) = (response.codes(), response.parameter());
            if count > 0 && !response.is_stop() && (code == 9 || !parameter.is_empty()) {
                let see =
                    if parameter.is_empty() { String::new() } else { format!("; see {parameter}") };
                let commands = plural(self.cluster.full_size(count), "command");
                let text = format!("gave response {code}/{subcode} to {commands}: {response}{see}");
                trouble.push((MessageKind::RESPONSES, text));
            }
        }
        trouble
    }
}
