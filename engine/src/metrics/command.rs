//! The names of commands and of the things that they wait for.

use serde::Serialize;

use crate::data::FileNo;

/// An Adabas command code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[allow(clippy::upper_case_acronyms)]
pub enum Code {
    OP,
    CL,
    L1,
    L3,
    L4,
    L6,
    L9,
    S1,
    A1,
    N1,
    E1,
    RI,
    ET,
    BT,
}

impl Code {
    pub const ALL: [Self; 14] = {
        use Code::*;
        [OP, CL, L1, L3, L4, L6, L9, S1, A1, N1, E1, RI, ET, BT]
    };
}

/// What a thread or a user is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    Idle,
    Cpu,
    Queued,
    Read,
    Hold,
    Log,
    /// Waiting because the cache structure is full.
    Full,
    /// Waiting for a flush for any other reason.
    Flush,
}

impl State {
    pub const ALL: [Self; 8] = {
        use State::*;
        [Idle, Cpu, Queued, Read, Hold, Log, Full, Flush]
    };

    /// The states in which a command waits.
    pub const WAITS: [Self; 6] = {
        use State::*;
        [Queued, Read, Hold, Log, Full, Flush]
    };

    pub fn letter(self) -> char {
        b".CQRHLSF"[self as usize].into()
    }
}

/// Who is doing what, small enough to publish with one store.
#[derive(Clone, Copy, Debug)]
pub struct Activity {
    pub user: u32,
    pub code: Code,
    /// [`Activity::NO_FILE`] for a command on no file.
    pub file: FileNo,
    pub state: State,
}

impl Activity {
    pub const NO_FILE: FileNo = FileNo::MAX;

    #[inline]
    pub fn pack(self) -> u64 {
        u64::from(self.user) << 32
            | u64::from(self.file) << 16
            | (self.code as u64) << 8
            | self.state as u64
    }

    /// None for a word that nothing has been packed into.
    pub fn unpack(word: u64) -> Option<Self> {
        let [state, code, file, ..] = word.to_le_bytes();
        let (code, state) = (Code::ALL[usize::from(code)], State::ALL[usize::from(state)]);
        (word != 0).then_some(Self { user: (word >> 32) as u32, code, file, state })
    }
}
