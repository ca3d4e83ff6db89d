//! Commands and their time, counted for a user, a program or a kind of command.

use std::ops::{AddAssign, Sub};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use parking_lot::Mutex;

use super::{Activity, Counter, State, Timer};
use crate::data::FileNo;

#[derive(Default)]
pub struct Usage {
    commands: Counter,
    /// Queued time that only the nucleus adds to, and so without the lock on its waits.
    batched: Timer,
    /// By [`State`]. `Cpu` has all the time in which a command was not waiting.
    time: [Timer; State::ALL.len()],
}

impl Usage {
    #[inline]
    pub fn add_command(&self, running_ns: u64, batched_ns: u64) {
        self.commands.add(1);
        self.batched.add_ns(batched_ns);
        self.add_time(State::Cpu, running_ns);
    }

    #[inline]
    pub fn add_time(&self, state: State, ns: u64) {
        self.time[state as usize].add_ns(ns);
    }

    pub fn amounts(&self) -> Amounts {
        let mut time_ns = self.time.each_ref().map(Timer::ns);
        time_ns[State::Queued as usize] += self.batched.ns();
        Amounts { commands: self.commands.get(), time_ns }
    }
}

/// The values of a [`Usage`] at one moment.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Amounts {
    pub commands: u64,
    pub time_ns: [u64; State::ALL.len()],
}

impl Amounts {
    /// The time for which commands were queued, waiting or running.
    pub fn active_ns(&self) -> u64 {
        self.time_ns.iter().sum()
    }
}

impl AddAssign for Amounts {
    fn add_assign(&mut self, other: Self) {
        self.commands += other.commands;
        self.time_ns.iter_mut().zip(other.time_ns).for_each(|(own, other)| *own += other);
    }
}

impl Sub for Amounts {
    type Output = Self;

    fn sub(self, earlier: Self) -> Self {
        let time_ns = std::array::from_fn(|state| self.time_ns[state] - earlier.time_ns[state]);
        Self { commands: self.commands - earlier.commands, time_ns }
    }
}

/// A bit for each file number.
#[derive(Clone, Copy, Default)]
pub struct FileSet([u64; 4]);

impl FileSet {
    pub fn merge(&mut self, other: Self) {
        self.0.iter_mut().zip(other.0).for_each(|(own, other)| *own |= other);
    }

    pub fn iter(self) -> impl Iterator<Item = FileNo> {
        (0..4).zip(self.0).flat_map(|(word, mut bits)| {
            std::iter::from_fn(move || {
                let file = (bits != 0).then(|| word * 64 + bits.trailing_zeros() as FileNo);
                bits &= bits.wrapping_sub(1);
                file.filter(|&file| file != Activity::NO_FILE)
            })
        })
    }
}

/// What one user has done. Samples report it for each interval, not as a total.
#[derive(Default)]
pub struct UserUsage {
    pub usage: Usage,
    files: [AtomicU64; 4],
    reported: Mutex<Amounts>,
}

impl UserUsage {
    #[inline]
    pub fn note_file(&self, file: FileNo) {
        let (word, bit) = (&self.files[usize::from(file / 64)], 1 << (file % 64));
        if word.load(Relaxed) & bit == 0 {
            word.fetch_or(bit, Relaxed);
        }
    }

    /// What the user has done since the last `restart`, and on which files. None if nothing.
    pub fn recent(&self, restart: bool) -> Option<(Amounts, FileSet)> {
        let (mut reported, amounts) = (self.reported.lock(), self.usage.amounts());
        let recent = Some(amounts - *reported).filter(|it| *it != Amounts::default())?;
        if restart {
            *reported = amounts;
        }
        let read =
            |word: &AtomicU64| if restart { word.swap(0, Relaxed) } else { word.load(Relaxed) };
        Some((recent, FileSet(self.files.each_ref().map(read))))
    }
}
