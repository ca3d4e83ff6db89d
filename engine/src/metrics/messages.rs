//! Messages for the operator.

use std::collections::VecDeque;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use serde::Serialize;

/// The most messages kept for a console that does not collect them.
const BACKLOG: usize = 10_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Info,
    Warning,
    Error,
}

/// A kind of message: its id and its severity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct MessageKind {
    pub id: &'static str,
    pub level: Level,
}

impl MessageKind {
    pub const OPENED: Self = Self::new("NUC001", Level::Info);
    pub const NUCLEUS_ACTIVE: Self = Self::new("NUC002", Level::Info);
    pub const NUCLEUS_ENDED: Self = Self::new("NUC003", Level::Info);
    pub const NUCLEUS_CANCELLED: Self = Self::new("NUC004", Level::Error);
    pub const ENDED: Self = Self::new("NUC005", Level::Info);
    pub const FAILED: Self = Self::new("NUC006", Level::Error);
    pub const AUTORESTART: Self = Self::new("NUC010", Level::Warning);
    pub const TAKEOVER: Self = Self::new("NUC011", Level::Warning);
    pub const FLUSH: Self = Self::new("NUC020", Level::Info);
    pub const FLUSH_ON_REQUEST: Self = Self::new("NUC021", Level::Info);
    pub const STRUCTURE_FULL: Self = Self::new("NUC022", Level::Warning);
    pub const SYNCHRONISED: Self = Self::new("NUC023", Level::Info);
    pub const PLOG_SWITCH: Self = Self::new("NUC030", Level::Info);
    pub const RESPONSES: Self = Self::new("NUC040", Level::Warning);
    pub const FACILITY_LOST: Self = Self::new("NUC050", Level::Error);
    pub const FACILITY_BACK: Self = Self::new("NUC051", Level::Info);
    pub const PRIORITIES: Self = Self::new("NUC060", Level::Info);
    pub const HANG: Self = Self::new("NUC070", Level::Info);

    const fn new(id: &'static str, level: Level) -> Self {
        Self { id, level }
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Message {
    pub t: f64,
    #[serde(flatten)]
    pub kind: MessageKind,
    pub text: String,
    pub nucleus: Option<usize>,
}

#[derive(Default)]
pub struct MessageLog {
    events: Mutex<VecDeque<Message>>,
    quiet_until_ns: Mutex<FxHashMap<&'static str, u64>>,
}

impl MessageLog {
    pub fn emit(&self, t: f64, kind: MessageKind, nucleus: Option<usize>, text: String) {
        let mut events = self.events.lock();
        if events.len() == BACKLOG {
            events.pop_front();
        }
        events.push_back(Message { t, kind, text, nucleus });
    }

    /// Limits the rate of one kind of message: returns true at most once every `gap_ns`.
    pub fn is_due(&self, now_ns: u64, kind: MessageKind, gap_ns: u64) -> bool {
        let mut quiet_until_ns = self.quiet_until_ns.lock();
        let until_ns = quiet_until_ns.entry(kind.id).or_default();
        let due = now_ns >= *until_ns;
        if due {
            *until_ns = now_ns + gap_ns;
        }
        due
    }

    pub fn collect(&self) -> Vec<Message> {
        self.events.lock().drain(..).collect()
    }
}

/// "1 block", "2 blocks".
pub fn plural(count: impl TryInto<u64>, noun: &str) -> String {
    let count = count.try_into().unwrap_or(u64::MAX);
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub fn milliseconds(ns: u64) -> String {
    format!("{:.1} ms", ns as f64 / 1e6)
}
