//! Which nuclei are running, and which of them serves each user.

use std::collections::BTreeSet;

use super::user::{FIRST_REMOTE_USER, Seat, UserNo};
use crate::config::MAX_NUCLEI;
use crate::machine::Class;

/// How far a nucleus has been told to stop. It only ever moves down this list.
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
struct Place {
    /// None if it has never been started.
    mode: Option<Mode>,
    running: bool,
    /// It was asked to start while it was still ending.
    start_again: bool,
    arrivals: Vec<Seat>,
}

/// The built-in users of one class: as many as were ever numbered, less the ones who have left.
#[derive(Default)]
struct Terminals {
    numbered: u32,
    left: BTreeSet<UserNo>,
}

#[derive(Default)]
pub struct Roster {
    places: [Place; MAX_NUCLEI],
    turn: usize,
    /// Users who wait for a nucleus that is about to start again.
    stranded: Vec<Seat>,
    terminals: [Terminals; Class::ALL.len()],
    remote_users: UserNo,
    /// The last nucleus has ended, in this mode.
    pub ended: Option<Mode>,
}

impl Roster {
    pub fn mode(&self, nucleus: usize) -> Option<Mode> {
        self.places[nucleus].mode
    }

    pub fn is_running(&self, nucleus: usize) -> bool {
        self.places[nucleus].running
    }

    pub fn active(&self) -> impl Iterator<Item = usize> {
        (0..MAX_NUCLEI).filter(|&it| self.is_running(it) && self.mode(it) == Some(Mode::Active))
    }

    /// Whether some nucleus is active, or will be once it has started again.
    pub fn has_future(&self) -> bool {
        self.active().next().is_some() || self.places.iter().any(|place| place.start_again)
    }

    /// Returns whether the caller must now start the nucleus's task.
    pub fn start(&mut self, nucleus: usize) -> bool {
        let place = &mut self.places[nucleus];
        if place.running {
            place.start_again = place.mode != Some(Mode::Active);
            return false;
        }
        *place = Place { mode: Some(Mode::Active), running: true, ..Place::default() };
        place.arrivals = std::mem::take(&mut self.stranded);
        true
    }

    pub fn stop(&mut self, nucleus: usize, mode: Mode) {
        let place = &mut self.places[nucleus];
        place.start_again = false;
        if place.running {
            place.mode = place.mode.max(Some(mode));
        }
    }

    /// Notes that a nucleus has ended. Returns whether its task is to run it again.
    pub fn exit(&mut self, nucleus: usize) -> bool {
        let place = &mut self.places[nucleus];
        let (again, mode) = (place.start_again, place.mode);
        place.running = false;
        for seat in std::mem::take(&mut place.arrivals) {
            self.place(seat);
        }
        if again {
            return self.start(nucleus);
        }
        if !self.places.iter().any(|place| place.running) {
            // Transactions that nobody was left to back out need an autorestart.
            let orphans = self.stranded.drain(..).any(|seat| !seat.holds.is_empty());
            self.ended = if orphans { Some(Mode::Cancelled) } else { mode };
        }
        false
    }

    /// Sends a user to the active nuclei in turn. With none to go to, its line is cut.
    pub fn place(&mut self, mut seat: Seat) {
        let next = self.active().find(|&it| it >= self.turn).or_else(|| self.active().next());
        match next {
            Some(nucleus) => {
                self.turn = nucleus + 1;
                self.places[nucleus].arrivals.push(seat);
            }
            None => {
                seat.line.take_if(|_| !self.has_future());
                self.stranded.push(seat);
            }
        }
    }

    /// The users sent to a nucleus. One that is stopping gets those that nobody else will back
    /// out, since its own users may be waiting for their records.
    pub fn arrivals(&mut self, nucleus: usize) -> Vec<Seat> {
        let mut seats = std::mem::take(&mut self.places[nucleus].arrivals);
        if self.mode(nucleus) == Some(Mode::Ending) {
            seats.extend(self.stranded.extract_if(.., |seat| !seat.holds.is_empty()));
        }
        seats
    }

    /// How many of the built-in users a nucleus should serve.
    pub fn quota(&self, nucleus: usize, users: u32) -> u32 {
        let count = self.active().count() as u32;
        let rank = self.active().position(|it| it == nucleus);
        rank.map_or(0, |rank| users / count + u32::from((rank as u32) < users % count))
    }

    /// A built-in user whom no nucleus serves, while fewer than `users` are being served.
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
