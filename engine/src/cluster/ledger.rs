//! What a checkpoint needs besides blocks: the files, and how to undo each open transaction.
//!
//! It lives under the cache's latch, so it always agrees with the blocks there.

use rustc_hash::FxHashMap;

use crate::data::{Change, FieldNo, File, FileNo, Index, Key};
use crate::response::{Reply, Response};
use crate::user::UserNo;

type UniqueValue = (FileNo, FieldNo, Key);

#[derive(Default)]
pub struct OpenTransaction {
    pub changes: Vec<Change>,
    /// Unique values that it removed. No other user may take them until it ends, because a backout
    /// would restore them.
    pub reserved: Vec<UniqueValue>,
}

#[derive(Default)]
pub struct Ledger {
    /// Counts checkpoints. A transaction is logged under the epoch in which it commits.
    pub epoch: u64,
    pub files: Vec<File>,
    /// Orders commits across the cluster.
    sequence: u64,
    open: FxHashMap<UserNo, OpenTransaction>,
    reserved: FxHashMap<UniqueValue, UserNo>,
}

impl Ledger {
    pub fn new(epoch: u64, files: Vec<File>) -> Self {
        Self { epoch, files, ..Self::default() }
    }

    /// Adds a change to a user's transaction, unless it takes a value that another has reserved.
    pub fn record(&mut self, user: UserNo, file: &File, change: Change) -> Reply<()> {
        let unique = || file.definition.descriptors().filter(|(_, it)| it.index == Index::Unique);
        if !self.reserved.is_empty() {
            for (number, field) in unique() {
                let gained = change.keys(number, field.kind).1;
                let owner = gained.and_then(|key| self.reserved.get(&(file.number, number, key)));
                if owner.is_some_and(|&owner| owner != user) {
                    return Err(Response::DuplicateKey);
                }
            }
        }
        let transaction = self.open.entry(user).or_default();
        for (number, field) in unique() {
            if let (Some(lost), _) = change.keys(number, field.kind) {
                self.reserved.insert((file.number, number, lost.clone()), user);
                transaction.reserved.push((file.number, number, lost));
            }
        }
        transaction.changes.push(change);
        Ok(())
    }

    pub fn last_change(&self, user: UserNo) -> Option<Change> {
        self.open.get(&user)?.changes.last().cloned()
    }

    pub fn forget_last_change(&mut self, user: UserNo) {
        self.open.get_mut(&user).and_then(|transaction| transaction.changes.pop());
    }

    /// Removes a user's open transaction, and returns it with its commit sequence number.
    pub fn close(&mut self, user: UserNo) -> (u64, OpenTransaction) {
        self.sequence += 1;
        (self.sequence, self.open.remove(&user).unwrap_or_default())
    }

    pub fn unreserve(&mut self, transaction: &OpenTransaction) {
        for value in &transaction.reserved {
            self.reserved.remove(value);
        }
    }

    /// The changes of each open transaction, oldest first.
    pub fn open_transactions(&self) -> Vec<Vec<Change>> {
        self.open.values().map(|transaction| transaction.changes.clone()).collect()
    }
}
