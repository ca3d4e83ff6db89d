//! Which nuclei are running, and which of them serves each user.

use std::collections::BTreeSet;

use super::user::UserContext;
use crate::config::MAX_NUCLEI;
use crate::user::{Class, FIRST_REMOTE_USER, UserNo};

/// Whether a nucleus is active or has been told to stop. It only moves down this list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mode {
    Active,
    /// ADAEND: open transactions may finish.
    Ending,
    /// HALT: it backs them out.
    Halting,
    /// CANCEL: it drops everything, and leaves the backing out to others.
    Cancelled,
}

#[derive(Default)]
struct NucleusEntry {
    /// None if it has never been started.
    mode: Option<Mode>,
    running: bool,
    /// It was asked to start while it was still ending.
    start_again: bool,
    arrivals: Vec<UserContext>,
}

/// The numbers of the built-in users of one class: how many were issued, and which are free.
#[derive(Default)]
struct Terminals {
    numbered: u32,
    left: BTreeSet<UserNo>,
}

#[derive(Default)]
pub struct Roster {
    nuclei: [NucleusEntry; MAX_NUCLEI],
    turn: usize,
    /// Users who wait for a nucleus that is about to start again.
    stranded: Vec<UserContext>,
    terminals: [Terminals; Class::ALL.len()],
    remote_users: UserNo,
    /// The last nucleus has ended, in this mode.
    pub ended: Option<Mode>,
}

impl Roster {
    pub fn mode(&self, nucleus: usize) -> Option<Mode> {
        self.nuclei[nucleus].mode
    }

    pub fn is_running(&self, nucleus: usize) -> bool {
        self.nuclei[nucleus].running
    }

    pub fn active(&self) -> impl Iterator<Item = usize> {
        (0..MAX_NUCLEI).filter(|&it| self.is_running(it) && self.mode(it) == Some(Mode::Active))
    }

    /// Whether some nucleus is active, or will be once it has started again.
    pub fn accepts_users(&self) -> bool {
        self.active().next().is_some() || self.nuclei.iter().any(|place| place.start_again)
    }

    /// Returns whether the caller must now start the nucleus's task.
    pub fn start(&mut self, nucleus: usize) -> bool {
        let place = &mut self.nuclei[nucleus];
        if place.running {
            place.start_again = place.mode != Some(Mode::Active);
            return false;
        }
        *place =
            NucleusEntry { mode: Some(Mode::Active), running: true, ..NucleusEntry::default() };
        place.arrivals = std::mem::take(&mut self.stranded);
        true
    }

    pub fn stop(&mut self, nucleus: usize, mode: Mode) {
        let place = &mut self.nuclei[nucleus];
        place.start_again = false;
        if place.running {
            place.mode = place.mode.max(Some(mode));
        }
    }

    /// Notes that a nucleus has ended. Returns whether its task is to run it again.
    pub fn exit(&mut self, nucleus: usize) -> bool {
        let place = &mut self.nuclei[nucleus];
        let (again, mode) = (place.start_again, place.mode);
        place.running = false;
        for context in std::mem::take(&mut place.arrivals) {
            self.place(context);
        }
        if again {
            return self.start(nucleus);
        }
        if !self.nuclei.iter().any(|place| place.running) {
            // Transactions that nobody was left to back out need an autorestart.
            let orphans = self.stranded.drain(..).any(|context| !context.holds.is_empty());
            self.ended = if orphans { Some(Mode::Cancelled) } else { mode };
        }
        false
    }

    /// Sends a user to the next active nucleus in turn. If none is left, its connection is closed.
    pub fn place(&mut self, mut context: UserContext) {
        let next = self.active().find(|&it| it >= self.turn).or_else(|| self.active().next());
        match next {
            Some(nucleus) => {
                self.turn = nucleus + 1;
                self.nuclei[nucleus].arrivals.push(context);
            }
            None => {
                context.connection.take_if(|_| !self.accepts_users());
                self.stranded.push(context);
            }
        }
    }

    /// The users sent to a nucleus. One that is stopping gets those that nobody else will back
    /// out, since its own users may be waiting for their records.
    pub fn arrivals(&mut self, nucleus: usize) -> Vec<UserContext> {
        let mut contexts = std::mem::take(&mut self.nuclei[nucleus].arrivals);
        if self.mode(nucleus) == Some(Mode::Ending) {
            contexts.extend(self.stranded.extract_if(.., |context| !context.holds.is_empty()));
        }
        contexts
    }

    /// How many of the built-in users a nucleus should serve.
    pub fn quota(&self, nucleus: usize, users: u32) -> u32 {
        let count = self.active().count() as u32;
        let rank = self.active().position(|it| it == nucleus);
        rank.map_or(0, |rank| users / count + u32::from((rank as u32) < users % count))
    }

    /// Returns a free number for a built-in user, if fewer than `users` are being served.
    pub fn take_terminal(&mut self, class: Class, users: u32) -> Option<UserNo> {
        let Terminals { numbered, left } = &mut self.terminals[class as usize];
        (*numbered - (left.len() as u32) < users).then(|| {
            left.pop_first().unwrap_or_else(|| {
                *numbered += 1;
                class.base() + *numbered
            })
        })
    }

    pub fn return_terminal(&mut self, number: UserNo) {
        self.terminals[Class::of(number) as usize].left.insert(number);
    }

    pub fn next_remote_user(&mut self) -> UserNo {
        self.remote_users += 1;
        FIRST_REMOTE_USER - 1 + self.remote_users
    }
}
