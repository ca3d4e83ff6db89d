//! The lock structure: who holds which record, and who waits for it.

use std::collections::VecDeque;
use std::collections::hash_map::Entry;
use std::task::Waker;

use rustc_hash::FxHashMap;

use crate::config::Config;
use crate::data::{FileNo, Isn};
use crate::metrics::Gauge;
use crate::response::{Reply, Response};
use crate::user::UserNo;

pub const LOCK_BYTES: u64 = 128;

/// A record of some file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RecordId {
    pub file: FileNo,
    pub isn: Isn,
}

pub struct Hold {
    pub user: UserNo,
    /// Served in order.
    pub waiters: VecDeque<(UserNo, Waker)>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Grant {
    Held,
    /// The user is in the record's queue, and will be woken when it is the holder.
    Queued,
    /// SYNCC is waiting for the open transactions to end, and lets no new one start.
    Paused,
}

#[derive(Default)]
pub struct Locks {
    held: FxHashMap<RecordId, Hold>,
    awaited: FxHashMap<UserNo, RecordId>,
    exclusive: FxHashMap<FileNo, UserNo>,
    pub paused: bool,
    pub count: Gauge,
}

impl Locks {
    pub fn configure(&mut self, config: &Config) {
        self.count.resize(config.cluster.map_or(u64::MAX, |it| it.lock_bytes / LOCK_BYTES));
    }

    /// Asks for a record that the user does not hold yet. `first` starts a transaction.
    pub fn request(
        &mut self,
        user: UserNo,
        record: RecordId,
        first: bool,
        waker: &Waker,
    ) -> Reply<Grant> {
        if first && self.paused {
            return Ok(Grant::Paused);
        }
        if self.exclusive.get(&record.file).is_some_and(|&owner| owner != user) {
            return Err(Response::FileUnavailable);
        }
        match self.held.entry(record) {
            Entry::Vacant(_) if self.count.is_full() => Err(Response::LockStructureFull),
            Entry::Vacant(vacant) => {
                vacant.insert(Hold { user, waiters: VecDeque::new() });
                self.count.take(1);
                Ok(Grant::Held)
            }
            Entry::Occupied(_) => self.enqueue(user, record, waker),
        }
    }

    /// A user waits for one record at most, so a deadlock is a chain that leads back to it.
    fn enqueue(&mut self, user: UserNo, record: RecordId, waker: &Waker) -> Reply<Grant> {
        let holder = |record: &RecordId| self.held[record].user;
        let mut chain = std::iter::successors(Some(holder(&record)), |blocker| {
            self.awaited.get(blocker).map(holder)
        });
        if chain.any(|blocker| blocker == user) {
            return Err(Response::Deadlock);
        }
        self.awaited.insert(user, record);
        self.held.entry(record).and_modify(|hold| hold.waiters.push_back((user, waker.clone())));
        Ok(Grant::Queued)
    }

    pub fn is_waiting(&self, user: UserNo) -> bool {
        self.awaited.contains_key(&user)
    }

    /// Leaves a record's queue. False if it is too late: the user holds the record.
    pub fn withdraw(&mut self, user: UserNo) -> bool {
        let Some(record) = self.awaited.remove(&user) else { return false };
        self.held.entry(record).and_modify(|hold| hold.waiters.retain(|(other, _)| *other != user));
        true
    }

    /// Hands a record to the next in its queue, who is then to be woken.
    #[must_use]
    pub fn release(&mut self, record: RecordId) -> Option<Waker> {
        let Entry::Occupied(mut hold) = self.held.entry(record) else {
            unreachable!("{record:?} was released but not held");
        };
        let Some((user, waker)) = hold.get_mut().waiters.pop_front() else {
            hold.remove();
            self.count.give(1);
            return None;
        };
        hold.get_mut().user = user;
        self.awaited.remove(&user);
        Some(waker)
    }

    /// Gives a user the sole right to update these files.
    pub fn claim_files(&mut self, user: UserNo, files: &[FileNo]) -> Reply<()> {
        let claimed = files.iter().any(|file| self.exclusive.contains_key(file));
        if claimed || self.held.keys().any(|record| files.contains(&record.file)) {
            return Err(Response::FileInUse);
        }
        self.exclusive.extend(files.iter().map(|&file| (file, user)));
        Ok(())
    }

    pub fn release_files(&mut self, user: UserNo) {
        self.exclusive.retain(|_, owner| *owner != user);
    }

    /// Each waiting user, the record that it waits for, and that record's holder.
    pub fn waits(&self) -> impl Iterator<Item = (UserNo, RecordId, UserNo)> {
        self.awaited.iter().map(|(&waiter, &record)| (waiter, record, self.held[&record].user))
    }

    pub fn holds(&self) -> impl Iterator<Item = (&RecordId, &Hold)> {
        self.held.iter()
    }
}
