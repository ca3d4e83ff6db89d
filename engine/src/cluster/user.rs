//! A user's state: [`User`] is visible to other threads, and [`UserContext`] moves between nuclei.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::Waker;

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::locks::RecordId;
use crate::config::NucleusConfig;
use crate::data::FileNo;
use crate::metrics::{SharedU64, UserUsage};
use crate::protocol::remote::Connection;
use crate::response::Response;
use crate::user::{ProgramNo, UserKind, UserNo};

/// The user queue element. Its nucleus writes it.
pub struct User {
    pub number: UserNo,
    pub kind: UserKind,
    pub name: Option<Arc<str>>,
    /// A [`ProgramNo`]. A built-in user's changes with each transaction.
    pub program: SharedU64,
    pub usage: Arc<UserUsage>,
    /// A packed [`crate::metrics::Activity`].
    pub activity: SharedU64,
    /// 1 from OP until CL or a timeout.
    pub open: SharedU64,
    pub held: SharedU64,
    pub last_reply_ns: SharedU64,
    /// When it took the first of the records that it holds.
    pub first_hold_ns: SharedU64,
    /// When its present or last wait began.
    pub wait_began_ns: SharedU64,
    stopped: AtomicBool,
    waker: Waker,
}

impl User {
    pub fn new(context: &UserContext, waker: Waker) -> Self {
        let user = Self {
            number: context.number,
            kind: context.kind,
            name: context.name.clone(),
            program: SharedU64::default(),
            usage: Arc::default(),
            activity: SharedU64::default(),
            open: SharedU64::default(),
            held: SharedU64::default(),
            last_reply_ns: SharedU64::default(),
            first_hold_ns: SharedU64::default(),
            wait_began_ns: SharedU64::default(),
            stopped: AtomicBool::new(false),
            waker,
        };
        user.program.set(context.program.into());
        user
    }

    pub fn waker(&self) -> &Waker {
        &self.waker
    }

    /// STOPU: ends the user's session when it next waits.
    pub fn stop(&self) {
        self.stopped.store(true, Ordering::Release);
        self.waker.wake_by_ref();
    }

    pub fn take_stop(&self) -> bool {
        self.stopped.load(Ordering::Relaxed) && self.stopped.swap(false, Ordering::Acquire)
    }

    /// The time limit that runs out first, and when. A user with a command in progress is not idle.
    pub fn deadline_ns(&self, limits: &NucleusConfig, idle: bool, now_ns: u64) -> (Limit, u64) {
        let (limit, idle_ms) = match self.kind {
            UserKind::Access => (Limit::Tnaa, limits.tnaa_ms),
            UserKind::Update => (Limit::Tnae, limits.tnae_ms),
            UserKind::Exclusive => (Limit::Tnax, limits.tnax_ms),
        };
        let idle_ns = if idle { self.last_reply_ns.get() } else { now_ns } + idle_ms * 1_000_000;
        let transaction_ns = self.first_hold_ns.get() + limits.tt_ms * 1_000_000;
        if self.held.get() > 0 && transaction_ns <= idle_ns {
            (Limit::Tt, transaction_ns)
        } else {
            (limit, idle_ns)
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Limit {
    Tt,
    Tnaa,
    Tnae,
    Tnax,
}

/// All that a nucleus needs to take a user over from another.
pub struct UserContext {
    pub number: UserNo,
    pub kind: UserKind,
    pub name: Option<Arc<str>>,
    pub program: ProgramNo,
    pub exclusive_files: Vec<FileNo>,
    /// It arrives with its session open, and so within reach of its time limits and of STOPU.
    pub open: bool,
    /// The records that it holds, and whether it has changed each.
    pub holds: FxHashMap<RecordId, bool>,
    /// The answer to its next command, whatever that is.
    pub pending: Option<Response>,
    /// The channel to the user's program. A built-in user has none.
    pub connection: Option<Connection>,
}

impl UserContext {
    pub fn new(number: UserNo, kind: UserKind, connection: Option<Connection>) -> Self {
        let holds = FxHashMap::default();
        Self {
            number,
            kind,
            name: None,
            program: 0,
            exclusive_files: Vec::new(),
            open: false,
            holds,
            pending: None,
            connection,
        }
    }
}
