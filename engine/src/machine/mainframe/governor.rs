//! The interactive governor of an AS/400 server model.
//!
//! Interactive work draws on a credit that grows at the knee's share of the machine. Work for which
//! there is no credit is either charged for, in CFINT time, or made to wait. A dedicated server
//! makes a [second charge](super::dedicated) beside that.

use super::dedicated::{Dedicated, Limits};
use super::setup::Knee;
use crate::machine::{Job, Policy};
use crate::user::Class;

/// How long unused credit keeps, and so how long a burst of work goes unnoticed.
const MEMORY_NS: f64 = 2e9;
/// A job counts as alone once no other has run for this long.
const ALONE_NS: u64 = 60_000_000_000;

#[derive(Default)]
pub struct Governor {
    credit_ns: f64,
    accrued_until_ns: u64,
    last_job: Option<u32>,
    alone_from_ns: u64,
    /// Interactive time since the priorities were last reviewed.
    recent_ns: u64,
    pub bands_dropped: u8,
    dedicated: Dedicated,
}

impl Governor {
    /// For a governor that delays work: returns how long this work must wait.
    pub fn admit(&mut self, work_ns: u64, knee: &Knee, processors: usize, now_ns: u64) -> u64 {
        let rate = self.draw(work_ns, knee, processors, now_ns);
        (-self.credit_ns / rate).max(0.0) as u64
    }

    /// Returns the CFINT time that is due for a job's work. `batch_ns` is the length of a batch
    /// job's transaction.
    pub fn charge(
        &mut self,
        job: &Job,
        work_ns: u64,
        knee: &Knee,
        processors: usize,
        batch_ns: f64,
        now_ns: u64,
    ) -> u64 {
        let mut due_ns = 0;
        if job.class.is_interactive() && !knee.holds_back {
            due_ns += self.charge_past_knee(job.number, work_ns, knee, processors, now_ns);
        }
        if let Some(rating_pct) = knee.other_rating_pct {
            let (rating, processors) = (*rating_pct / 100.0, processors as f64);
            let limits = Limits { rating, processors, burst_ns: batch_ns };
            match job.class {
                Class::Favoured => self.dedicated.note_favoured(work_ns, limits, now_ns),
                _ => due_ns += self.dedicated.charge(work_ns, limits, now_ns),
            }
        }
        due_ns
    }

    /// QDYNPTYADJ: a band down after a period past the knee, and one up after a period below it.
    pub fn review(&mut self, knee: Option<&Knee>, processors: usize, period_ns: u64) {
        let used_pct = 100.0 * self.recent_ns as f64 / (period_ns * processors as u64) as f64;
        self.recent_ns = 0;
        self.bands_dropped = match knee.filter(|knee| knee.adjusts_priorities) {
            Some(knee) if used_pct > *knee.knee_pct => self.bands_dropped + 1,
            Some(_) => self.bands_dropped.saturating_sub(1),
            None => 0,
        }
        .min(Policy::MOST_BANDS_DROPPED);
    }

    fn charge_past_knee(
        &mut self,
        job: u32,
        work_ns: u64,
        knee: &Knee,
        processors: usize,
        now_ns: u64,
    ) -> u64 {
        self.draw(work_ns, knee, processors, now_ns);
        if self.last_job.replace(job).is_some_and(|last| last != job) {
            self.alone_from_ns = now_ns + ALONE_NS;
        }
        let excess_ns = (-self.credit_ns).max(0.0);
        self.credit_ns += excess_ns;
        let (past_knee, left) = (*knee.maximum_pct - *knee.knee_pct, 100.0 - *knee.maximum_pct);
        if now_ns >= self.alone_from_ns || past_knee <= 0.0 {
            return 0;
        }
        (excess_ns * left / past_knee) as u64
    }

    /// Returns the rate at which credit grows.
    fn draw(&mut self, work_ns: u64, knee: &Knee, processors: usize, now_ns: u64) -> f64 {
        let rate = *knee.knee_pct / 100.0 * processors as f64;
        let idle_ns = now_ns - std::mem::replace(&mut self.accrued_until_ns, now_ns);
        self.credit_ns = (self.credit_ns + rate * idle_ns as f64).min(rate * MEMORY_NS);
        self.credit_ns -= work_ns as f64;
        self.recent_ns += work_ns;
        rate
    }
}
