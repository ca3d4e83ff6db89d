//! Adabas response codes, with the mainframe's subcodes.

/// The outcome of a command.
pub type Reply<T> = Result<T, Response>;

macro_rules! responses {
    ($($name:ident = $code:literal / $subcode:literal, $parameter:literal, $meaning:literal;)*) => {
        /// Why a command was refused.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
        pub enum Response {
            $(#[doc = $meaning] #[error($meaning)] $name,)*
        }

        impl Response {
            pub const ALL: &[Self] = &[$(Self::$name,)*];

            /// The response code and its subcode.
            pub fn codes(self) -> (u8, u8) {
                match self { $(Self::$name => ($code, $subcode),)* }
            }

            /// The setting that brought it about, or an empty string.
            pub fn parameter(self) -> &'static str {
                match self { $(Self::$name => $parameter,)* }
            }
        }
    };
}

responses! {
    TransactionTimeout = 9 / 2, "TT", "transaction backed out: it ran past its time limit";
    IdleTimeout = 9 / 3, "TNAA TNAE TNAX", "session ended: idle too long";
    Stopped = 9 / 3, "", "session ended: stopped by the operator";
    TransactionTooLarge = 9 / 15, "LP", "transaction backed out: it would overflow WORK";
    NucleusFailed = 9 / 18, "", "transaction backed out: its nucleus failed";
    TimeoutWhileWaiting = 9 / 21, "TT", "transaction backed out: timed out waiting for a record";
    StoppedWhileWaiting = 9 / 21, "", "transaction backed out: stopped while waiting for a record";
    FileUnavailable = 17 / 0, "", "the file is unknown, or under another user's exclusive control";
    AccessOnly = 22 / 2, "", "an access-only user cannot hold or change records";
    ReadOnly = 22 / 3, "READONLY", "the database is read-only";
    UserHoldLimit = 47 / 0, "NISNHQ", "the user holds too many records";
    FileInUse = 48 / 0, "", "another user is updating a file that was asked for exclusively";
    RecordTooLong = 49 / 0, "DEVICE", "the record does not fit in a DATA block";
    ValueTooLong = 56 / 0, "", "a descriptor value is longer than 253 bytes";
    UserQueueFull = 72 / 0, "NU", "the user queue is full";
    NoSuchRecord = 113 / 0, "", "there is no record with that ISN";
    NotHeld = 144 / 0, "", "the record must be in hold before it is updated";
    HoldQueueFull = 145 / 1, "NH", "the hold queue, or the lock structure (CLULOCKSIZE), is full";
    LockStructureFull = 145 / 1, "CLULOCKSIZE", "the lock structure is full";
    Deadlock = 145 / 9, "", "waiting for the record would deadlock; back out and try again";
    NucleusDown = 148 / 0, "", "no nucleus is running";
    CommandQueueFull = 151 / 0, "NC", "the command queue is full";
    DuplicateKey = 198 / 0, "", "another record has that value of a unique descriptor";
}

impl Response {
    /// The refusals for want of room in a queue, which [`Response::parameter`] names.
    pub const QUEUE_FULL: [Self; 5] = [
        Self::CommandQueueFull,
        Self::UserQueueFull,
        Self::HoldQueueFull,
        Self::UserHoldLimit,
        Self::LockStructureFull,
    ];

    /// Whether STOPU or HALT caused it. Adabas gives those the same codes as timeouts.
    pub fn is_stop(self) -> bool {
        matches!(self, Self::Stopped | Self::StoppedWhileWaiting)
    }
}
