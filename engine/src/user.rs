//! User and program numbers, and the kinds and job classes of users.

use serde::{Deserialize, Serialize};

/// Built-in users are numbered from 1, and a program's from [`FIRST_REMOTE_USER`].
pub type UserNo = u32;
pub const FIRST_REMOTE_USER: UserNo = 1_000_001;

/// A program's position in the cluster's list. Program 0 is that of users who name none.
pub type ProgramNo = u8;
/// The last of these stands for all programs beyond it.
pub const MAX_PROGRAMS: usize = 100;

/// What a program's user is called in samples. Either part may be empty.
#[derive(Clone, Copy, Default)]
pub struct Identity<'a> {
    pub name: &'a str,
    pub program: &'a str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum UserKind {
    /// Only reads. TNAA limits its idle time.
    Access,
    /// Updates in transactions. TNAE.
    Update,
    /// Has the sole right to update some files. TNAX.
    Exclusive,
}

/// The job class of a built-in user. The `mixed` workload has them all.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Interactive,
    /// The kind of work that a dedicated server gives its whole capacity to.
    Favoured,
    /// Interactive by its priority and to a governor, but it never pauses.
    Heavy,
    Batch,
}

impl Class {
    pub const ALL: [Self; 4] = [Self::Interactive, Self::Favoured, Self::Heavy, Self::Batch];

    /// The first user of this class has this number plus 1.
    pub fn base(self) -> UserNo {
        [0, 700_000, 800_000, 900_000][self as usize]
    }

    pub fn of(user: UserNo) -> Self {
        Self::ALL.into_iter().rfind(|class| user > class.base()).unwrap_or(Self::Interactive)
    }

    pub fn is_interactive(self) -> bool {
        matches!(self, Self::Interactive | Self::Heavy)
    }

    /// Whether it runs short transactions with pauses between them.
    pub fn rests(self) -> bool {
        matches!(self, Self::Interactive | Self::Favoured)
    }

    pub fn usual_priority(self) -> u8 {
        if self == Self::Batch { 50 } else { 20 }
    }
}
