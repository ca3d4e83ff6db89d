//! The writes that a controller has taken, and has yet to destage: to pass on to its arms.
//!
//! Only so many are at the arms at once, and each waits there among the reads. So the more reads
//! there are, the less is written.

use std::collections::VecDeque;

use super::arms::ArmWork;
use super::constants::Io;
use super::ns;

/// The pace of destaging is a running average over about this many writes.
const PACE_WRITES: f64 = 64.0;

pub struct WriteCache {
    waiting: VecDeque<ArmWork>,
    /// The arm time that they need, and how much of that there is room for.
    held_ns: u64,
    room_ns: u64,
    /// When the next may go.
    turn_ns: u64,
    /// How long the arms have lately taken over a nanosecond of that work.
    pace: f64,
    arms: f64,
    destages_per_arm: Option<f64>,
}

impl WriteCache {
    pub fn new(io: &Io, scale: f64) -> Self {
        let arms = f64::from(io.arms.get());
        Self {
            waiting: VecDeque::new(),
            held_ns: 0,
            room_ns: ns(*io.backlog_ms * 1000.0 * scale * arms),
            turn_ns: 0,
            pace: arms.recip(),
            arms,
            destages_per_arm: io.destages_per_arm.map(|it| *it),
        }
    }

    /// Takes a write, and returns when there is room for it.
    pub fn take(&mut self, work: ArmWork, now_ns: u64) -> u64 {
        let excess_ns = self.held_ns.saturating_sub(self.room_ns);
        self.turn_ns = self.turn_ns.max(now_ns);
        self.held_ns += work.total_ns();
        self.waiting.push_back(work);
        now_ns + (excess_ns as f64 * self.pace) as u64
    }

    /// Gives `write` each write whose turn has come, and the time of that turn. It returns how long
    /// the write stays at its arms.
    pub fn destage(&mut self, now_ns: u64, mut write: impl FnMut(ArmWork, u64) -> u64) {
        while self.turn_ns <= now_ns
            && let Some(work) = self.waiting.pop_front()
        {
            let (work_ns, stay_ns) = (work.total_ns(), write(work, self.turn_ns));
            let gap_ns = match self.destages_per_arm {
                Some(places) => stay_ns as f64 / (places * self.arms),
                None => work_ns as f64 / self.arms,
            };
            self.turn_ns += gap_ns as u64;
            self.held_ns -= work_ns;
            self.pace += (gap_ns / work_ns.max(1) as f64 - self.pace) / PACE_WRITES;
        }
    }
}
